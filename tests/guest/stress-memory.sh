#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernels: debug
# Guest: --cpus 8 --memory 4096 --env FRESH_BOOT=1
# Suite: long
# Timeout: 1200
# Each allocation of the load path fails in turn; and 20,000 ids take no further memory.
. "$TESTS/lib/stress.sh"

for fault in /sys/kernel/debug/fail{slab,_page_alloc}; do
	echo N >"$fault/ignore-gfp-wait"
	echo 0 >"$fault/verbose"
done
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem

fail_in_turn() { # NAME STRIDE
	run "$1" failload "$KO" "buffer_kb=64 max_ids=64" 1 "$2"
	expect "$1" faults= exit=0
	expect_no "$1" refused=0
}

fail_in_turn alone "$(rounds 1 37)"
traffic_start
# These thousands are the kernel's own, in kprobes and ftrace, and each try takes seconds.
fail_in_turn attaching "$(rounds 37 701)"
expect_count 0 . /sys/kernel/debug/kprobes/list

IDS=$(rounds 20000 500)
tracer_load
memory=$(tracer_status memory_kb)
start holder idhold "$IDS"
holding() { grep -q holding "$LOGS/holder" || ! kill -0 "${PID[holder]}"; }
until holding; do sleep 1; done
traffic_stop
expect_equal "ids" "$IDS" "$(tracer_status ids)"
expect_equal "events without an id" 0 "$(tracer_status events_without_id)"
expect_equal "memory" "$memory" "$(tracer_status memory_kb)"
((memory * 100 <= $(awk '/MemTotal/ { print $2 }' /proc/meminfo))) || fail "$memory KiB is more than 1% of RAM"
stop holder
