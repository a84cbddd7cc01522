#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whose job a failure was, on cgroup v2 and v1, read when processes and cgroups are gone; and
# that no job erases another's failure.
# Thorough: 900
# Suite: long
. "$TESTS/guest/lib/trace.sh"

grep -qw cgroup2 /proc/filesystems || skip "this kernel has no cgroups"

V2=$WORK/v2 V1=$WORK/v1
UID_OF_POD=0b5f3c1e-7a42-4d0c-9e1b-5a6c7d8e9f01
CONTAINER=$(printf '0123456789abcdef%.0s' 1 2 3 4)
LONG=$(printf 'x%.0s' {1..100})
SLURM=/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0
SERVER=/system.slice/slurmstepd.scope/job_4710/step_0/user/task_0
POD=/kubepods.slice/kubepods-pod${UID_OF_POD//-/_}.slice/cri-containerd-$CONTAINER.scope
SLURM_V1=/slurm/uid_1000/job_4712/step_0
DEEP=/$LONG/$LONG/$LONG/docker/$CONTAINER/$LONG/$LONG

remove_cgroups() { find "$V2" "$V1" -mindepth 1 -depth -type d -delete; }

# in_cgroups 'DIRECTORY...' COMMAND...: runs it there as user 1000, in place of this shell.
in_cgroups() {
	local dir

	for dir in $1; do mkdir -p "$dir" && echo $BASHPID >"$dir/cgroup.procs" || exit; done
	exec setpriv --reuid 1000 "$WORK/${2}" "${@:3}"
}

# refused 'DIRECTORY...' PORT: a client there finds no listener.
refused() { (in_cgroups "$1" cmdrive client -s $A $B "$2") >>"$LOGS/refused" 2>&1; }

mkdir "$V2" "$V1"
mount -t cgroup2 none "$V2" || fail "cannot mount cgroup v2"
undo "umount $V2"
mount -t cgroup -o freezer none "$V1" || fail "cannot mount cgroup v1"
undo "umount $V1"
undo remove_cgroups
cp "$(command -v cmdrive)" "$(command -v verbsdrive)" "$(command -v cmmany)" "$WORK"
chmod a+rwx "$WORK"
tracer_load
roce_pair

refused "$V2$SLURM" 7001
refused "$V2$POD" 7002
refused "$V2/system.slice/slurmd.service $V1$SLURM_V1" 7003
refused "$V2$DEEP" 7004
refused "$V2/user.slice" 7005

# A healthy connection. Its passive end is made by a worker thread, for the listener's owner.
start server in_cgroups "$V2$SERVER" cmdrive server $B $PORT
await server listening
expect_in "$(grep -a -o '/system[ -~]*' $TRACER/raw/snapshot)" "$SERVER"
(in_cgroups "$V2$SLURM" cmdrive client -s $A $B $PORT) >"$LOGS/client" 2>&1 || fail "no connection"
finish server

# QPs that are connected by hand, one of whose owners is killed.
start target in_cgroups "$V2/slurm/job_4713" verbsdrive serve rxe1 "$WORK"/{target,initiator}
start sender in_cgroups "$V2/slurm/job_4714" verbsdrive send rxe0 "$WORK"/{initiator,target}
finish sender
expect sender exit=0
stop target

eventually remove_cgroups
snapshot
expect_line "cma.event REJECTED .*:7001 .* uid=1000 job=4711$"
expect_line "cma.event REJECTED .*:7005 .* uid=1000$"

snapshot_json
rejected='.event == "REJECTED" and .uid == 1000'
expect_json <<-END
	1 $rejected and .dport == 7001 and .job == "4711" and .cgroup == "$SLURM"
	1 $rejected and .dport == 7002 and .job == "$UID_OF_POD" and .cgroup == "$POD"
	1 $rejected and .dport == 7003 and .job == "4712" and .cgroup == "$SLURM_V1"
	1 $rejected and .dport == 7004 and .job == "$CONTAINER" and .cgroup == ".../$LONG/docker/$CONTAINER/..."
	1 $rejected and .dport == 7005 and .job == null and .cgroup == "/user.slice"
	# Of each healthy end, one record has the path.
	1 .role == "active" and .dport == $PORT and .cgroup
	1 .role == "passive" and .sport == $PORT and .cgroup
	1 .job == "4714"
	1 .job == "4714" and .qp_state == "RTR"
END

rdmatrace --dump -w "$WORK/capture" 2>/dev/null || fail "cannot save"
rdmatrace -r "$WORK/capture" -j --job "4712,${CONTAINER:0:12}" -e cma >"$WORK/json"
expect_json <<-END
	2 .call == "destroy_id" and .dport
	0 .dport and .dport != 7003 and .dport != 7004
END
rdmatrace conns -r "$WORK/capture" -j --job 4710,4711,4713 >"$WORK/json"
expect_json <<-END
	4 .uid == 1000
	1 .job == "4713" and .role == "direct"
	1 .job == "4711" and .cgroup == "$SLURM" and .cause == "no-listener"
	1 .job == "4711" and .outcome == "closed" and .role == "active"
	1 .job == "4710" and .cgroup == "$SERVER" and .outcome == "closed" and .role == "passive"
END
expect_in "$(rdmatrace conns -r "$WORK/capture" --port 7002)" "Job: $UID_OF_POD (uid 1000)"

# Jobs of one program and one uid are killed, and another is refused. Then comes a user's storm,
# under many names and from many cgroups, and healthy traffic. All share the rings of one CPU.
last=103 ranks=4 ports=16
[ "${THOROUGH:-}" != yes ] || last=200 ranks=150 ports=6
as_root_in() { mkdir -p "$1" && echo $BASHPID >"$1/cgroup.procs" && exec "${@:2}"; }
tracer_reload buffer_kb=64
taskset -cp 0 $$ >/dev/null
undo "taskset -cp 0,1 $$"
for job in $(seq 101 $last); do
	start "job$job" as_root_in "$V2/slurm/job_$job" qpmany rxe0 8
	await "job$job" holding
	stop "job$job"
done
refused "$V2/slurm/job_100" 7100
for rank in $(seq $ranks); do
	ln -s cmmany "$WORK/rank$rank"
	(in_cgroups "$V2/user.slice/$rank" "rank$rank" sweep $B $ports 7200 $A) || fail "not refused"
done
run churn cmchurn connect $A 20
eventually is_idle
eventually remove_cgroups

rdmatrace --dump -w "$WORK/history" 2>/dev/null || fail "cannot save"
rdmatrace --dump --errors -w "$WORK/errors" 2>/dev/null || fail "cannot save the errors"
for capture in history errors; do
	rdmatrace conns -j -r "$WORK/$capture" >"$WORK/json" 2>/dev/null
	expect_json <<-END
		1 .job == "100" and .cause == "no-listener"
		$((last - 100)) .job and .cause == "owner-died" and .unseen == 4
		$((4 * (last - 100))) .job and .cause == "owner-died"
	END
	for job in 100 101 102 $last; do
		for action in conns incidents; do
			rdmatrace $action -r "$WORK/$capture" --job "$job" --exit-code &>/dev/null
			expect_equal "status of $action for job $job in $capture" 3 $?
		done
	done
done
