#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# When the table of ids is full, events lack their id, and status counts them.
. "$TESTS/guest/lib/trace.sh"

roce_up
tracer_load max_ids=64
start holder idhold 70
await holder holding
expect_equal "ids" 64 "$(tracer_status ids)"
run churn cmchurn connect $A 3
expect churn exit=0
snapshot
expect_count 21 " cma.event [A-Z_]+ src=$A:[0-9]+ dst=$A:"
expect_count 15 ' cm.send '
expect_equal "events without an id" "$(count ' cm\.| cma\.(event|call) [A-Za-z_]+ [^i]')" "$(tracer_status events_without_id)"
# A failure still names its owner, so that it counts for the right job.
run refused cmdrive client -s $A $A 7999
snapshot
expect_count 1 ' cma.event REJECTED .*owner=cmdrive\['

# Many more connections than entries: each is recycled, and no id comes twice.
stop holder
expect_equal "ids after their owner's end" 0 "$(tracer_status ids)"
run churn cmchurn connect $A 101
snapshot
expect_equal "ids" 202 "$(awk '$3 == "cma.event" && /owner=cmchurn/ { print $5 }' "$WORK/trace" | sort -u | wc -l)"
expect_count 505 ' cm.send [A-Z]+ id='
