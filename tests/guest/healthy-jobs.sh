#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Healthy jobs of many rhythms share two ports under the service. None may get a cause or a line.
# Beds: soft mlx5-eth
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/guest.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

expect_no_cause() {
	look "$@"
	expect_count 0 '"cause"|"state":"(slow|stalled|failed)"' "$WORK/jobs"
}

has_rounds() { (($(grep -c transferred "$LOGS/$1") >= $2)); }

tracer_load
use_cgroups
roce_pair
start_service

pair_job 1 write -K -P 100				# steady, in one direction
pair_job 2 read -K -P 300				# only reads
pair_job 3 write -K -n 20 -i 1 -P 4000			# bursts
pair_job 4 write -K -P 14000				# pauses that are long enough to be quiet
pair_job 5 write -W					# one message, and then it sleeps
SERVE="-y 1" pair_job 6 send -K -P 100			# sends, to a receiver that keeps up
SERVE="-y 30 -e 4 -N 18" pair_job 7 send -K -n 6 -i 1 -N 18 -P 1500	# a few short RNR waits
pair_job 8 write -K -P 200				# a profiler stops it for moments
start profiler sh -c "while kill -STOP ${PID[job-8]}; do kill -CONT ${PID[job-8]}; sleep 0.3; done"
start target-9 in_job 9/1 verbsdrive serve -i 100 "$DEV1" "$WORK"/{target,job}-9	# a slow start
for id in {1..8}; do await "job-$id" transferred; done

for id in {20..24}; do					# short jobs
	pair_job "$id" write -n 3
	finish "job-$id"
	end "target-$id"
done
for program in ib_send_bw ib_read_lat; do		# perftest
	perftest_pair $program -n 200
	finish client
	finish server
done
server							# rdma_cm
client
end server
eventually has_rounds job-4 2
start job-9 in_job 9/0 verbsdrive write -K -P 200 "$DEV0" "$WORK"/{job,target}-9
await job-9 transferred

expect_no_cause
for id in 1 2 6 8 9; do expect_job $id state=moving processes=2 ends=2; done
expect_job 5 state=quiet "Nothing in RDMA is wrong"
expect_job ib_send_bw state=ended
stop profiler
kill -CONT "${PID[job-8]}"
for id in {1..9}; do kill -TERM "${PID[job-$id]}"; done
poke job-5
for id in {1..9}; do finish "job-$id" && end "target-$id"; done
expect_no_cause
end watch
expect_no_cause -r "$WORK/service.pcapng"
expect_equal "the service's log" exit=0 "$(<"$LOGS/watch")"
expect_count 0 '^rdmatrace_failures_total' "$WORK/metrics"
