#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Address handles for a peer that is down, for one on another network, from an empty
#        GID index, from a GID of the other family, and without a GRH.
# Observed on Linux 6.1:
#   program:   ibv_create_ah fails with ETIMEDOUT (110), ENETUNREACH (101), ENODATA (61),
#              and twice with EINVAL (22).
#   kernel:    Nothing is logged.
# Causes: call=neighbour-timeout call=no-route call=bad-gid
# Says: 192.0.2.99, or the router to it, did not answer ARP on v0
# Says: GID index 23 of $DEV0 is empty
# Says: are of different IP families
. "$TESTS/guest/lib/scenario.sh"

roce_pair
run good verbsdrive ah -D ::ffff:$B "$DEV0"
run down verbsdrive ah -D ::ffff:192.0.2.99 "$DEV0"
run elsewhere verbsdrive ah -D 2001:db8:99::1 -g "$GID_LINK_LOCAL" "$DEV0"
run empty verbsdrive ah -D ::ffff:$B -g 23 "$DEV0"
run family verbsdrive ah -D ::ffff:$B -g "$GID_LINK_LOCAL" "$DEV0"
run lid verbsdrive ah -L "$DEV0"
expect good exit=0
expect down "ibv_create_ah failed errno=110"
expect elsewhere "ibv_create_ah failed errno=101"
expect empty "ibv_create_ah failed errno=61"
expect family "ibv_create_ah failed errno=22"
expect lid "ibv_create_ah failed errno=22"
