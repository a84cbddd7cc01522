#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Bursts are longer than the receive queue, and each time the sender waits for 328 ms.
# Causes: direct=receiver-slow
# Says: the sender waits 328 ms (min_rnr_timer 30).
# Needs: samples
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/jobs.sh"

check_capture() {
	look -r "$CAPTURE"
	expect_job 7 "min_rnr_timer 30"
}

use_cgroups
direct_pair
sample_ports
SERVE="-e 4 -y 50 -N 30 -i 1" pair_job 7 send -K -n 4 -i 1 -N 30
await job-7 transferred
eventually looks_like 7 state=slow cause=receiver-slow '"since":'
end job-7
end target-7
expect job-7 exit=0
