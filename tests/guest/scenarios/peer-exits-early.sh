#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The peer's process is killed; the other end, which nobody tells, sends again.
# Observed on Linux 6.1:
#   program:   One good send, then status 12.
#   kernel:    ib_destroy_qp_user in the dying target, 0.6 s before the sender's
#              rxe_cq_post status 12. Sender: retry_exceeded_err=1.
# Causes: direct=peer-gone direct=owner-died
# Says: was killed by SIGKILL
# Says: there was gone
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target
initiator_bg sender send -W
await sender transferred
stop target
poke sender
finish sender
expect sender transferred "completion status=12"
