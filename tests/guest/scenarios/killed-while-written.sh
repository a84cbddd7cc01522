#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The target is killed. The kernel takes its newest objects first, so its memory goes
#   before its QP, and a write that lands in between gets status 10. Real adapters gave that in
#   111 of 161 such kills (unionxic/rdma-fault-characterization). A slow command holds the gap open.
# Causes: direct=owner-died direct=peer-gone
# Says: was killed by SIGKILL
# Needs: samples
# Beds: mlx5-eth
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target -l
initiator_bg writer write -W
await writer transferred
fault 1 stall 2RST_QP
kill -KILL "${PID[target]}"
eventually has_stalled_command 1
poke writer
finish writer
mend
finish target
expect writer transferred "completion status=10"
