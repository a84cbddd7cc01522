#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The link of a target that only receives goes down, and comes back after the writer failed.
# Causes: direct=port-down direct=retry-exceeded
# Says: $DEV1/1 lost its link for
# Never says: path may be wrong
# Needs: samples
# Beds: mlx5-eth
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target
initiator_bg writer write -W
await writer transferred
fault 1 link down
await target "port error"
poke writer
finish writer
mend
eventually is_active "$DEV1"
end target
expect writer "completion status=12"
