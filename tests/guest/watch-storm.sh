#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# watch counts a storm as the module did, although it was held up, or was not running.
. "$TESTS/guest/lib/reader.sh"

# A storm of this size is several times what the rings hold.
SIZE=100
export RDMATRACE_STATE=$WORK/state

storm() { cmmany storm $A $SIZE 7480 >/dev/null || fail "cmmany failed"; }

# counted N: so many ends have been refused, and so many have refused.
counted() {
	[ "$(grep -c "^rdmatrace_failures_total.*no-listener.* $1\$" "$WORK/metrics")" = 2 ]
}

roce_pair
tracer_load buffer_kb=128
reader first watch --history --metrics "$WORK/metrics" -j
kill -STOP "${PID[first]}"
storm
kill -CONT "${PID[first]}"
eventually counted $SIZE
stop first
expect_line "events were lost" "$WORK/first.err"
expect_equal "verdicts" $((2 * SIZE)) "$(jq -s 'map(1 + .unseen) | add' "$WORK/first")"

storm
reader second watch --history --metrics "$WORK/metrics"
eventually counted $((2 * SIZE))
reader_ends second TERM
expect_line "events were lost" "$WORK/second.err"
counted $((2 * SIZE)) || fail "the counts have changed: $(<"$WORK/metrics")"
expect_equal "verdicts" $((2 * SIZE)) \
	"$(awk '{ n += $5 ~ /^x[0-9]+$/ ? substr($5, 2) : 1 } END { print n }' "$WORK/second")"
