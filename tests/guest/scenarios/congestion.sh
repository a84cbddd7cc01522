#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A switch holds perftest back: with pauses or a lack of credits, and on RoCE then with ECN.
# Causes: direct=congestion
# Needs: samples
# Beds: mlx5-eth mlx5-ib
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

is_congested() { look -p "${PID[client]}" && job_is ib_write_bw state=slow cause=congestion "$1"; }

direct_pair
sample_ports
perftest_pair ib_write_bw --run_infinitely -t 4 -s 65536 -m 1024
await_traffic
fault 0 pause 5000
if [ "$MLX5" = ib,ib ]; then
	# The model's tick is long, so that it takes more than a glance for the waits to add up.
	start_service
	eventually is_congested port_xmit_wait
	end watch
else
	eventually is_congested "with pause frames (rx_pause_duration: "
	mend
	fault 0 mark 100
	eventually is_congested rp_cnp_handled
fi
end client
end server
