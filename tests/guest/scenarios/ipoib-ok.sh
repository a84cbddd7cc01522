#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: IPoIB in connected mode makes one connection in each direction, without
#   rdma_cm.
# Causes: none
# Says: ib_ipoib
# Says: 4 connection ends: 4 established
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up connected silent
ib_connect || fail "IPoIB did not connect"
