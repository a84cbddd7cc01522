#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network begins to lose everything under ib_write_bw, while a reader samples.
# Causes: direct=retry-exceeded
# Says: ib_write_bw[
# Says: (status 12)
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

sample_ports
direct_pair
perftest_pair ib_write_bw -D 600
await_traffic
lose all
finish client
end server
expect client "Failed status 12"
