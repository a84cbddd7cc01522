#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A process owns the ring of its CQ on mlx5. Whatever it writes there, and whatever it tells the
# firmware of the ring, it can mislead only about its own QPs, and none of its pages stays held.
# Beds: mlx5-ib
# Suite: long
# Thorough: 900
. "$TESTS/guest/lib/trace.sh"

qpn_of() { sed -n "s/^$2 //p" "$LOGS/$1"; } # PROCESS NAME
next_step() { poke "$1"; await "$1" "step $2"; }
failures() { sed -n 's/.* qp\.error .*qpn=\(0x[0-9a-f]*\|[0-9]*\).*/\1/p' $TRACER/trace | xargs -r printf '%d\n' | xargs; }
holds_nothing() { [ "$(tracer_status cqs) $(tracer_status cq_pages)" = "0 0" ]; }

# The kernel's own count: a huge page is free only when its last reference is gone.
HUGE=/sys/kernel/mm/hugepages/hugepages-2048kB
huge_page_is_free() { [[ ! -d $HUGE || $(<$HUGE/free_hugepages) == 1 ]]; }

start_devx() {
	rm -f "$LOGS/devx"
	start devx cqdrive devx "$DEV0"
	await devx "step 1"
	[ ! -d $HUGE ] || ! huge_page_is_free || fail "no huge page is in use"
}

if [ -d $HUGE ]; then
	echo 1 >$HUGE/nr_hugepages
	undo "echo 0 >$HUGE/nr_hugepages"
fi
tracer_load

echo "--- Entries about other QPs, and about earlier ones with the same number"
target
initiator_bg victim write -W
await victim transferred
start forger cqdrive forge "$DEV0" "$(sed -n 's/^connected qpn=\([0-9]*\).*/\1/p' "$LOGS/victim")"
await forger "step 1"
expect_equal "failed QPs" "" "$(failures)"
own=$(qpn_of forger own)
next_step forger 2
expect_equal "failed QPs" "$own" "$(failures)"
next_step forger 3
for _ in 1 2 3 4; do cat $TRACER/scan; done
expect_equal "failed QPs" "$own $own" "$(failures)"
next_step forger 4
for name in forger victim target; do stop $name; done
expect_equal "failed QPs" "$own $own $own" "$(failures)"
holds_nothing || fail "pages are still held"

echo "--- Rings of every form"
tracer_reload
start_devx
rdmatrace conns -j >"$WORK/json"
COLUMNS=0 rdmatrace conns
while read -r name qpn; do
	case $name in
	plain | offset | largest | huge-page) echo "1 .qpn == $qpn and .devx and .wc_status == \"RETRY_EXC_ERR\"" ;;
	dc) echo "1 .qpn == $qpn and .dc and .wc_status == \"RETRY_EXC_ERR\"" ;;
	step) ;;
	*) echo "1 .qpn == $qpn and .devx and .wc_status == null and .transfers == \"unseen\"" ;;
	esac
done <"$LOGS/devx" | expect_json
stop devx
{ holds_nothing && huge_page_is_free; } || fail "pages are still held after the process"

start_devx
tracer_reload
stop devx
huge_page_is_free || fail "a page is still held after the module"

if ! is_locked_down; then
	start_devx
	undo "echo 1 >/sys/kernel/debug/kprobes/enabled"
	echo 0 >/sys/kernel/debug/kprobes/enabled
	stop devx
	cat $TRACER/scan
	echo 1 >/sys/kernel/debug/kprobes/enabled
	eventually huge_page_is_free
	eventually holds_nothing
fi

echo "--- Random entries, while CQs are resized, processes die, and the module comes and goes"
# shellcheck disable=SC2016 # for the inner shell
start scanner bash -c 'while :; do read -r _ <"$0"; done 2>/dev/null' $TRACER/scan
for round in $(seq "$([ -n "${THOROUGH:-}" ] && echo 30 || echo 3)"); do
	start "churn$round" cqdrive churn "$DEV0"
	await "churn$round" churning
	if ((round % 3 == 2)); then
		kill -STOP "${PID[scanner]}"
		until rmmod rdmatrace 2>/dev/null; do kill -CONT "${PID[scanner]}"; kill -STOP "${PID[scanner]}"; done
		insmod "$KO" || fail "cannot load rdmatrace"
		kill -CONT "${PID[scanner]}"
	fi
	eventually traced " qp\.error .*owner=cqdrive.${PID[churn$round]}. "
	stop "churn$round"
	expect "churn$round" exit=137
	holds_nothing || fail "pages are still held after round $round"
done
