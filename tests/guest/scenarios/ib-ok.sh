#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: kernel consumers connect over InfiniBand, by IP address and by GID.
# Causes: none
# Says: 4 connection ends: 2 established, 2 closed
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up datagram
kcm far listen ip-server $IB_FAR $PORT
kcm connect ip $IB_FAR $PORT
kcm_await ip-server ESTABLISHED
kcm disconnect ip
kcm_await ip-server DISCONNECTED
kcm listen gid-server "gid:$IB_FAR_GID" $((PORT + 1))
kcm connect gid "gid:$IB_FAR_GID" $((PORT + 1)) "gid:$IB_NEAR_GID"
kcm_await gid-server ESTABLISHED
