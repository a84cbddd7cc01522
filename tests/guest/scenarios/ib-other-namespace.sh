#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server listens on all addresses, but outside the container that has the
#   requested one.
# Causes: active=rejected passive=listener-mismatch
# Says: listens on 0.0.0.0:7471
# Says: in network namespace
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up datagram
kcm listen server 0.0.0.0 $PORT
kcm connect client $IB_FAR $PORT
kcm_await client "REJECTED status=28"
