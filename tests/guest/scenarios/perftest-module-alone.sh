#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: ib_write_bw dies of status 12, with only the module loaded. The proof is in its CQ.
# Causes: direct=retry-exceeded
# Beds: mlx5-ib
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

direct_pair
perftest_pair ib_write_bw -D 600
await_traffic
lose all
finish client
end server
expect client "Failed status 12"
