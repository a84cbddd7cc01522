#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: a program moves its own QP to ERR while a request is pending, as a way to
#   close it. The peer is merely slow to post a receive.
# Causes: none
# Needs: samples
# Beds: soft mlx5-eth
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target -e 0
initiator sender send -E
end target
expect sender "completion status=5"
