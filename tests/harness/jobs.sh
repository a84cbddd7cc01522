# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # "jobs" comes from plan.sh
# Runs the jobs that plan.sh made, $JOBS at a time.
. "$HARNESS/queue.sh"

SET_UP_LIMIT=900	# seconds to fetch and build what a job needs, on a stock kernel

declare -A running=()	# the slots that each job's process holds

# limited SECONDS COMMAND...: then ends whatever COMMAND left running. 0 is no limit.
limited() {
	local status=0

	# timeout makes a process group of its own.
	timeout -k 10 "$@" &
	child=$!
	wait "$child" || status=$?
	kill -- "-$child" 2>/dev/null || true
	child=
	return "$status"
}

# Compiling a kernel has no limit: its time depends too much on the machine.
set_up_limit() { if is_stock "$1"; then echo $SET_UP_LIMIT; else echo 0; fi; }

# Runs each case of a file of functions. They get a low priority, so that they do not
# starve a guest beside them, whose tests depend on real time-outs.
run_functions() {
	local job=$1 name path cases case status start
	local functions=(nice "$HARNESS/functions.sh")

	name=$(<"$job/name") path=$(<"$job/path")
	export KERNEL BED THOROUGH SHARED=$job/shared
	KERNEL=$(<"$job/kernel") BED=$(<"$job/bed") THOROUGH=$(<"$job/thorough")
	mkdir "$SHARED"
	limited "$(set_up_limit "$KERNEL")" "${functions[@]}" "$path" >"$job/list" ||
		{ tally failed "$name" "its set-up ended with exit $?"; return; }
	mapfile -t cases < <(grep -F -- "$(<"$job/cases")" "$job/list")
	((${#cases[@]})) || tally failed "$name" "it has no such case"
	for case in "${cases[@]}"; do
		status=0 start=$SECONDS
		limited "$(<"$job/limit")" "${functions[@]}" "$path" "$case" >"$job/log" 2>&1 || status=$?
		tally_exit $status "$name: $case" $((SECONDS - start)) "$job/log"
	done
}

run_job() {
	local child=

	trap '[ -z "$child" ] || { kill "$child"; wait; }; exit 143' TERM
	if [ -e "$1/options" ]; then run_queue "$1"; else run_functions "$1"; fi
}

# await_slots SLOTS: waits until running jobs hold at most that many. A job whose own
# process fails is counted as a failed test.
await_slots() {
	local pid slots taken

	while :; do
		taken=0
		for slots in "${running[@]}"; do taken=$((taken + slots)); done
		((taken > $1 && taken > 0)) || return 0
		for pid in "${!running[@]}"; do
			! kill -0 "$pid" 2>/dev/null || continue
			wait "$pid" || tally failed "a job of tests/run" "exit $?"
			unset "running[$pid]"
			continue 2
		done
		wait -n || true
	done
}

start_job() {
	local slots

	slots=$(<"$1/slots")
	await_slots $((${JOBS:-2} - slots))
	run_job "$1" &
	running[$!]=$slots
}

# Each job starts in one slot. Slots that then come free join the queues that
# still have tests, so a second guest is booted only when a core would be idle.
run_jobs() {
	local job i

	for job in "${jobs[@]}"; do start_job "$job"; done
	for job in "${jobs[@]}"; do
		[ -e "$job/options" ] || continue
		for ((i = 1; i < ${JOBS:-2}; i++)); do start_job "$job"; done
	done
	await_slots 0
	for job in "${jobs[@]}"; do
		[ ! -e "$job/options" ] || report_unfinished "$job"
	done
}

stop_jobs() {
	((${#running[@]} == 0)) || kill "${!running[@]}" 2>/dev/null || true
	wait
}
