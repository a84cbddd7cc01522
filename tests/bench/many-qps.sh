#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest with mlx5: what it costs the service and the firmware to follow a job's 10,000 QPs.
. "$TESTS/bench/lib.sh"
. "$TESTS/guest/lib/jobs.sh"

RANKS=16 QPS=625 QUIET_SECONDS=100

roce_pair
tracer_load
use_cgroups
service_start
for ((rank = 0; rank < RANKS; rank++)); do
	start "rank$rank" in_job 7 qpmany "$DEV0" $QPS
	until has_logged "rank$rank" holding; do
		kill -0 "${PID[rank$rank]}" || fail "cannot connect the QPs"
		sleep 1
	done
done
sleep 60
before=$(commands_answered 0) begun=$SECONDS
measure mlx5_watched $QUIET_SECONDS sleep $QUIET_SECONDS
result mlx5_commands $((($(commands_answered 0) - before) / (SECONDS - begun)))
has_metric 'jobs{state="quiet"} 1' || fail "the service does not follow the job"
service_stop
measure mlx5_unwatched $QUIET_SECONDS sleep $QUIET_SECONDS
