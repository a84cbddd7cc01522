#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The target's QP does not allow remote writes. Only the module is loaded.
# Causes: direct=invalid-request
# Also true: direct=qp-error
# Says: as invalid (status 9)
# Beds: mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

direct_pair
target -A 1
initiator writer write
end target
expect writer "completion status=9 "
