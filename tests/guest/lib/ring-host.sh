#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: ring-host.sh NUMBER HOSTS
#
# Runs in each guest of hosts/ring-job.sh. Rank N of three runs on host N modulo HOSTS, so
# host 1 always has rank 1 alone, and that is where things go wrong.
NUMBER=$1 HOSTS=$2 RANKS=3 VICTIM=1
. "$TESTS/guest/lib/hosts.sh"

mapfile -t OWN_RANKS < <(seq "$NUMBER" "$HOSTS" $((RANKS - 1)))

kill_the_rank() {
	echo "${PID[killed$VICTIM]}" >"$OUT/killed-pid"
	stop "killed$VICTIM"
}

cut_the_link() { link_down eth0; }

# run_job NAME FAULT: saves $OUT/NAME/nodeNUMBER.pcapng.
run_job() {
	local rank

	mkdir -p "$OUT/$1-cards"
	start_capture "$1"
	meet "$1-sampling"
	for rank in "${OWN_RANKS[@]}"; do
		start "$1$rank" ringrank "$DEV0" "$OUT/$1-cards" "$rank" $RANKS
	done
	for rank in "${OWN_RANKS[@]}"; do await "$1$rank" transferred; done
	meet "$1-running"
	((NUMBER != VICTIM)) || "$2"
	for rank in "${OWN_RANKS[@]}"; do
		[ -n "${PID[$1$rank]:-}" ] || continue
		await "$1$rank" "completion status="
		finish "$1$rank"
		# Without its interface, soft-RoCE may fail a request before it is sent.
		((rank == VICTIM)) || expect "$1$rank" "completion status=12" exit=1
	done
	meet "$1-over"
	end_capture "$1"
}

join_all_hosts
run_job killed kill_the_rank
run_job cut cut_the_link
meet finished
