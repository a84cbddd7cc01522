#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Open MPI over UCX, with the module alone: a job that moves, hangs on a stopped rank, goes on, and
# loses a rank to the OOM killer. On mlx5 its QPs are DEVX's.
# Beds: soft mlx5-ib
# Packages: consumers
# Timeout: 500
. "$TESTS/guest/lib/guest.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

tracer_load
use_cgroups
direct_pair
limit_memory 4711/1 max || skip "this kernel cannot limit memory"
mkdir $SLURM/job_4711/{0,2}
# shellcheck disable=SC2016 # each rank expands this
# shellcheck disable=SC2034 # mpi_start reads it
IN_JOB=(sh -c 'echo $$ >"$0/$OMPI_COMM_WORLD_RANK/cgroup.procs" && exec "$@"' "$SLURM/job_4711")
mpi_start 1000000

eventually looks_like 4711 state=moving processes=3 hosts=1
expect_equal "the lines for a healthy job, with the heading" 2 "$(rdmatrace jobs | wc -l)"

kill -STOP "$(pid_of_rank 1)"
eventually looks_like 4711 state=stalled certainty=proven
expect_job 4711 cause=owner-stopped "pid=$(pid_of_rank 1)" "have not moved since"
rdmatrace jobs
kill -CONT "$(pid_of_rank 1)"
eventually looks_like 4711 state=moving

start_service
echo $(($(<$SLURM/job_4711/1/memory.current) + 20000000)) >$SLURM/job_4711/1/memory.max
kill -USR1 "$(pid_of_rank 1)"
finish mpirun
expect mpirun "rank 1 with PID" "signal 9"
expect_line "oom_kill 1" $SLURM/job_4711/1/memory.events
look
expect_job 4711 state=failed cause=owner-died killed_by=oom "pid=$(pid_of_rank 1)"
eventually service_said "owner-died .* job=4711 state=failed.* OOM killer"
end watch
expect_count 1 job=4711 "$LOGS/watch"
