#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One process's threads take every instance of the return probe on QPs' changes. Others' QPs are
# still followed: a drain is no failure, and a failure is listed.
# Suite: long
. "$TESTS/guest/lib/trace.sh"

is_crowded() { (($(tracer_status missed) > 200)); }
has_no_record() { ! grep -q "qp.modify $1 owner=[a-z]*\[${PID[$2]}\]" $TRACER/trace; } # STATE NAME
cause_of() { rdmatrace conns -j -p "${PID[$1]}" | jq -r '.role + " " + (.cause // "none")'; }

# Now and then an instance is free for a moment, so these repeat until a change has found none.
drains_unseen() {
	start drained qpmany rxe0 1 err
	await drained holding
	has_no_record ERR drained || { stop drained; rm "$LOGS/drained"; return 1; }
}

fails_unseen() {
	target
	initiator_bg failed send -q 1 -T 1 -H
	await failed "completion status=12"
	has_no_record RTR failed || { stop failed; stop target; rm "$LOGS/failed"; return 1; }
}

roce_pair
tracer_load
start crowd qpmany rxe0 200 crowd
eventually is_crowded
eventually drains_unseen
eventually fails_unseen
rdma resource show qp >/dev/null
expect_equal "the drained QP" "direct none" "$(cause_of drained)"
expect_line '^direct (qp-error|qp-mismatch)$' <(cause_of failed)
