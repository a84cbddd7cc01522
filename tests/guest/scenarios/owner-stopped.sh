#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: perftest's server is stopped, and its client waits for ever.
# Causes: direct=owner-stopped
# Says: has been stopped by a signal
# Needs: history
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

# Neither has a job id, so the client is a job of its own, which waits for the other.
check_capture() {
	look -r "$CAPTURE" -p "${PID[client]}"
	expect_job ib_send_lat state=stalled cause=owner-stopped "pid=${PID[server]}"
}

direct_pair
perftest_pair ib_send_lat -e -n 1000000
await_traffic
kill -STOP "${PID[server]}"
eventually looks_like ib_send_lat state=stalled cause=owner-stopped
