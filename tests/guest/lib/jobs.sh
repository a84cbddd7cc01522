# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of `rdmatrace jobs`: jobs in cgroups that are named as Slurm names them, and
# questions about them. Source guest.sh first.

SLURM=/sys/fs/cgroup/system.slice/slurmstepd.scope

use_cgroups() {
	grep -qw cgroup2 /proc/filesystems || skip "this kernel has no cgroups"
	mountpoint -q /sys/fs/cgroup || { mount -t cgroup2 none /sys/fs/cgroup && undo "umount /sys/fs/cgroup"; }
	mkdir -p $SLURM || fail "cannot make cgroups"
	undo "find $SLURM -depth -type d -delete"
}

# in_job ID[/TASK] COMMAND...: runs it there, in place of this shell.
in_job() {
	mkdir -p "$SLURM/job_$1" && echo $BASHPID >"$SLURM/job_$1/cgroup.procs" && exec "${@:2}"
}

# limit_memory ID/TASK BYTES. Call it before the task is started.
limit_memory() {
	local dir

	grep -qw memory /sys/fs/cgroup/cgroup.controllers || return
	mkdir -p "$SLURM/job_$1"
	for dir in /sys/fs/cgroup "${SLURM%/*}" $SLURM "$SLURM/job_${1%/*}"; do
		echo +memory >"$dir/cgroup.subtree_control"
	done
	echo "$2" >"$SLURM/job_$1/memory.max"
}

# pair_job ID MODE [OPTION...]: two processes of verbsdrive, "target-ID" on $DEV1 and "job-ID" on
# $DEV0. The first gets the options in $SERVE.
pair_job() {
	local serve cards=("$WORK/target-$1" "$WORK/job-$1")

	read -ra serve <<<"${SERVE:-}"
	start "target-$1" in_job "$1/1" verbsdrive serve -i 100 "${serve[@]}" "$DEV1" "${cards[@]}"
	start "job-$1" in_job "$1/0" verbsdrive "$2" -i 50 "${@:3}" "$DEV0" "${cards[1]}" "${cards[0]}"
}

# look [OPTION...]: keeps the output of `jobs -j` for the next two, and prints it.
# shellcheck disable=SC2120 # the tests pass options
look() { rdmatrace jobs -j "$@" >"$WORK/jobs" && cat "$WORK/jobs"; }

# job_is NAME TEXT...: is there a job with this id or owner, whose object has all these texts?
# KEY=VALUE stands for that member.
job_is() {
	local object text

	object=$(grep -m1 -E "^[^{]*\{[^{]*\"(job|owner)\":\"$1\"" "$WORK/jobs") || return
	for text in "${@:2}"; do
		if [[ $text =~ ^([a-z_]+)=(.*) ]]; then
			[[ $object =~ \"${BASH_REMATCH[1]}\":\"?${BASH_REMATCH[2]}[\",}] ]] || return
		else
			[[ $object == *"$text"* ]] || return
		fi
	done
}

expect_job() { job_is "$@" || fail "job $1 is not: ${*:2}"; }
looks_like() { look >/dev/null && job_is "$@"; }

# The service, as "watch". It saves to $WORK/service.pcapng.
start_service() {
	export RDMATRACE_SAMPLES=$WORK/samples
	start watch rdmatrace watch --history -w "$WORK/service.pcapng" --metrics "$WORK/metrics"
	eventually test -s "$WORK/metrics"
}

has_metric() { grep -qx "rdmatrace_$1" "$WORK/metrics"; }
service_said() { grep -qE "$1" "$LOGS/watch"; }
