#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernels: debug
. "$TESTS/lib/trace.sh"

insmod "${KO%/*}/rdmatrace_kunit.ko" || die "cannot load the suites"
cat /sys/kernel/debug/kunit/rdmatrace_*/results >"$WORK/results"
rmmod rdmatrace_kunit

cat "$WORK/results"
expect_count 0 'not ok' "$WORK/results"
expect_count "$(cat "$TESTS"/kunit/*.c | grep -c KUNIT_CASE)" '^ +ok [0-9]+ ' "$WORK/results"
grep -qa kunit "$KO" && fail "the suites are in the module"
true
