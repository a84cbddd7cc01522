#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The target never polls a CQ of two entries.
# Observed on Linux 6.1:
#   program:   Target: asynchronous "CQ error". Sender: status 12.
#   kernel:    The CQ's event, and rxe_qp_error at the target.
# Causes: direct=cq-overrun
# Also true: direct=retry-exceeded direct=peer-gone
# Says: overflowed (CQ_ERR)
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target -c 2 -C
initiator sender send -n 16
await target "async 0 (CQ error)"
end target
