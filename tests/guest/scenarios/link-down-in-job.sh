#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The link goes down under a QP that was connected by hand.
# Observed on Linux 6.1:
#   program:   Asynchronous "port error", then status 12.
#   kernel:    The port event; rxe_cq_post status 12; link_downed=1,
#              retry_exceeded_err=1.
# Causes: direct=port-down
# Says: $DEV0/1 lost its link
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target
initiator_bg job write -W
await job transferred
link_down
await job "port error"
poke job
finish job
end target
# Newer versions of soft-RoCE flush their QPs when the link goes, which is status 5.
expect job "port error"
expect_line 'completion status=(12|5) ' "$LOGS/job"
