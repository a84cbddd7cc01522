#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The sender's first PSN is not the one that the target expects.
# Observed on Linux 6.1:
#   program:   Status 12.
#   kernel:    Target: out_of_seq_request=1. Both PSNs pass through ib_modify_qp.
# Causes: direct=qp-mismatch
# Says: its first PSN is 4146, but the peer expects 4096
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target
initiator sender write -p 50
end target
expect sender "completion status=12"
