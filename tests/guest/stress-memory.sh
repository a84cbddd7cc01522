#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernels: debug
# Guest: --cpus 8 --memory 4096 --env FRESH_BOOT=1
# Suite: long
# Timeout: 4800
# Each allocation of the load path fails in turn; and 20,000 ids take no further memory.
. "$TESTS/lib/stress.sh"

tune_faults() { # KNOB VALUE
	echo "$2" | tee /sys/kernel/debug/fail{slab,_page_alloc}/"$1" >/dev/null || die "cannot set $1"
}

# faults_below FUNCTION require|reject: only, or all but, the allocations that it leads to.
faults_below() {
	local start end

	read -r start end < <(grep -m1 -A1 " T $1$" /proc/kallsyms | cut -d' ' -f1 | paste -s)
	[ -n "$end" ] || die "this kernel has no $1"
	tune_faults require-start 0
	tune_faults require-end 0xffffffffffffffff
	tune_faults reject-end 0
	tune_faults "$2-start" "0x$start"
	tune_faults "$2-end" "0x$end"
}

fail_in_turn() { # NAME STRIDE [FIRST]
	run "$1" failload "$KO" "buffer_kb=64 max_ids=64" "${3:-1}" "$2"
	echo "$1, after $SECONDS s: $(head -n 1 "$LOGS/$1")"
	expect "$1" faults= exit=0
}

tune_faults ignore-gfp-wait N
tune_faults verbose 0
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem

STRIDE=$(rounds 1 37)
fail_in_turn alone "$STRIDE"
expect_no alone refused=0

# Only the files come after attaching, so go on from shortly before that pass's end. Traffic
# would make each of these 1,500 tries several times slower; it starts after them.
covered=$(($(grep -oP 'faults=\K\d+' "$LOGS/alone") * STRIDE - 250))
roce_up
fabric_up connected
faults_below ftrace_set_filter_ip reject
too_early() { dmesg | grep -cE "rdmatrace: out of memory .*; lower (buffer_kb|max_ids)"; }
before=$(too_early)
fail_in_turn attaching "$STRIDE" "$covered"
(($(too_early) > before)) || fail "this pass began after the buffers and tables, so it may have a gap"
expect_no attaching refused=0

traffic_start
# ftrace copies its whole filter for every probe: thousands of allocations, at seconds a try.
faults_below ftrace_set_filter_ip require
fail_in_turn arming "$(rounds 97 9999)"
expect_no arming refused=0
# An interface that there was no memory for does not fail the load, but shows in `status`.
faults_below register_netdevice_notifier require
fail_in_turn interfaces "$(rounds 1 9999)"
expect_no interfaces admitted=0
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
