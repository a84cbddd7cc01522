#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A request names a key that the sender does not have. Only the module is loaded.
# Causes: direct=local-access
# Says: vendor error 0x52
# Beds: mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

direct_pair
target
initiator writer write -k 1
end target
expect writer "completion status=4 " vendor_err=0x52
