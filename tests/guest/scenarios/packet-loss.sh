#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses some of perftest's packets, and it crawls.
# Causes: direct=packet-loss
# Says: had to send packets again
# Says: a second, for
# Needs: samples
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

few_retries() { exec "$@"; }
is_slow() { look -p "${PID[client]}" && job_is ib_write_bw state=slow cause=packet-loss certainty=likely; }

direct_pair
sample_ports
start_service
perftest_pair ib_write_bw --run_infinitely -t 1 -s 64 -u 16
await_traffic
lose percent 10
eventually is_slow
eventually service_said "packet-loss ib_write_bw.* state=slow"
mend
PATIENCE=90 eventually service_said "recovered ib_write_bw.* state=moving"
end watch
end client
end server
