#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who ended a job, as `jobs`, `conns`, `incidents` and `watch` tell it; and that a job which is
# cancelled pages nobody. The shell's exit statuses and the cgroup's events are the witnesses.
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/guest.sh"
. "$TESTS/guest/lib/jobs.sh"

tracer_load
use_cgroups
direct_pair
start_service

declare -A DEEDS=([101]=abort [102]=crash [103]=exit [104]=grow)
limit_memory 104/0 40M || unset 'DEEDS[104]'
[ -e $SLURM/cgroup.kill ] && cgroup_job=108 || cgroup_job=''
JOBS="${!DEEDS[*]} 105 106 107 $cgroup_job"
for id in $JOBS; do pair_job "$id" write -W -X "${DEEDS[$id]:-exit}"; done
for id in $JOBS; do await "job-$id" transferred; done

for id in "${!DEEDS[@]}"; do kill -USR2 "${PID[job-$id]}"; done
kill -KILL "${PID[job-105]}"
kill -KILL "${PID[job-106]}" "${PID[target-106]}"
# This one ignores SIGTERM, and is killed when its time of grace is over.
kill -TERM "${PID[job-107]}"
kill -KILL "${PID[job-107]}"
[ -z "$cgroup_job" ] || echo 1 >$SLURM/job_108/cgroup.kill
for id in $JOBS; do finish "job-$id"; done
# The peer of 103 goes only after its job's failure has been told, which must not be told again.
for id in $JOBS; do [ "$id" = 103 ] || end "target-$id" 2>/dev/null; done
eventually service_said job=103
end target-103
expect job-101 exit=134
expect job-102 exit=139
expect job-103 exit=3
expect job-107 exit=137

look
expect_job 101 state=failed cause=owner-died killed_by=self "Read the log of verbsdrive"
! job_is 101 dmesg || fail "the advice on an abort is about signals"
expect_job 102 state=failed cause=owner-died killed_by=fault "crashed with SIGSEGV"
expect_job 103 state=failed cause=owner-died '"origin":{' "exited with status 3"
expect_job 105 state=failed cause=owner-died killed_by=process "killer_pid=$$" processes=2
expect_job 106 state=cancelled "All its processes were killed by"
expect_job 107 state=cancelled "It was told to stop by"
[ -z "$cgroup_job" ] || expect_job 108 state=cancelled "Its cgroup was killed by"
if [ -n "${DEEDS[104]:-}" ]; then
	expect_line "oom_kill 1" "$SLURM/job_104/0/memory.events"
	expect_job 104 state=failed cause=owner-died killed_by=oom "killed by the OOM killer"
	expect_in "$(rdmatrace conns -j --job 104 --errors)" '"killed_by":"oom"'
fi
expect_in "$(rdmatrace --dump -e qp.destroy --job 105)" "killed_by=process" "killer_pid=$$"
expect_in "$(rdmatrace incidents -j --job 103)" '"origin":{"cause":"owner-died"'
expect_exit 3 rdmatrace jobs --job 103 --exit-code
expect_exit 0 rdmatrace jobs --job 106,107 --exit-code
rdmatrace jobs -v

eventually has_metric "jobs{state=\"failed\"} $((${#DEEDS[@]} + 1))"
eventually has_metric "jobs{state=\"cancelled\"} $((cgroup_job ? 3 : 2))"
end watch
expect_no watch job=106
expect_no watch job=107
expect_count 1 "job=103" "$LOGS/watch"
# Each job that a signal has killed has one end that failed.
has_metric "failures_total{cause=\"owner-died\",dev=\"$DEV0\",role=\"direct\"} ${#DEEDS[@]}" ||
	fail "not every death was counted"
expect_count 1 '^rdmatrace_failures_total' "$WORK/metrics"
