#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The subnet administrator refuses IPoIB's broadcast group.
# Observed on Linux 6.1:
#   program:   ib0 stays NO-CARRIER.
#   kernel:    The kernel message "multicast join failed", status -22, repeated; the
#              administrator's answer.
# Causes: call=join-failed
# Says: ib0 join the broadcast group ff12:401b:ffff::ffff:ffff of P_Key 0xffff
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
undo ib_down
ib_load || fail "cannot load softib"
ib_fault joins refuse
mark_kernel_log
ib_configure ib0 datagram $IB_NEAR
eventually kernel_said "multicast join failed"
# The kernel takes up to a second to update a link's state.
has_no_carrier() { [[ $(ip link show ib0) == *NO-CARRIER* ]]; }
eventually has_no_carrier
