#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The client's link goes down under ib_write_bw, with only the module loaded.
# Causes: direct=port-down
# Says: ib_write_bw[
# Says: $DEV0/1 lost its link
# Beds: soft mlx5-eth mlx5-ib
# Needs: history
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

direct_pair
perftest_pair ib_write_bw -D 600
await_traffic
link_down
finish client
end server
# Newer versions of soft-RoCE flush their QPs when the link goes, which is status 5.
expect_line 'Failed status (12|5):' "$LOGS/client"
