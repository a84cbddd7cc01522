#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: One job's first write is lost, on a port with 50 healthy jobs. Of those, 30 run
#   all the time, and 20 come and go, some of them just as it fails. It hangs, and is started
#   again. The second time it exits at once, so that only the port's counters tell of it.
# Causes: direct=retry-exceeded
# Also true: port=retry-exceeded
# Needs: samples
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"

# The names tell the jobs apart in the verdicts.
as() { ln -s "$(command -v verbsdrive)" "$WORK/$1"; }

job_starts() { # NUMBER PROGRAM OPTION...
	start "target$1" "$WORK/$2" serve -i 500 -t 18 "$DEV1" "$WORK"/{t,i}"$1"
	start "job$1" "$WORK/$2" write -i 500 -t 18 "${@:3}" "$DEV0" "$WORK"/{i,t}"$1"
}

job_ends() { # NUMBER
	finish "job$1"
	end "target$1"
	expect "job$1" transferred exit=0
	rm "$LOGS"/{job,target}"$1"
}

short_jobs() { # NUMBER...
	for n; do job_starts "$n" healthy; done
	for n; do job_ends "$n"; done
}

as healthy
as unlucky
sample_ports
roce_pair
for n in {1..30}; do job_starts "$n" healthy -K; done
for n in {1..30}; do await "job$n" transferred; done

# Only its message is this long.
lose longer 900
job_starts 51 unlucky -s 1000 -t 16 -H
short_jobs {31..40}
await job51 "completion status=12"
eventually grep -q ' qp\.error ' $TRACER/trace
end job51
end target51

job_starts 52 unlucky -s 1000 -t 16 -i 10
short_jobs {41..50}
finish job52
end target52
expect job52 "completion status=12"

for n in {1..30}; do kill -TERM "${PID[job$n]}"; done
for n in {1..30}; do job_ends "$n"; done

check_capture() {
	rdmatrace conns -j -r "$CAPTURE" | grep '"owner":"healthy"' >"$WORK/ends"
	expect_count 100 '"outcome":"closed"' "$WORK/ends"
	expect_count 0 '"cause"' "$WORK/ends"
}
