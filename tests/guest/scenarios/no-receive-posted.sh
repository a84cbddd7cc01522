#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A send arrives before any receive is posted, and the sender allows no RNR
#   retry.
# Observed on Linux 6.1:
#   program:   Sender: status 13 (RNR_RETRY_EXC_ERR). Target: nothing.
#   kernel:    rxe_cq_post status 13. Sender: rcvd_rnr_err=1, retry_rnr_exceeded_err=1;
#              target: send_rnr_err=1.
# Causes: direct=receiver-not-ready
# Says: (status 13)
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target -e 0
initiator sender send -R 0
end target
expect sender "completion status=13"
