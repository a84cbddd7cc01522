#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Both ends use the link-local GID, which the network between them does
#   not carry.
# Observed on Linux 6.1:
#   program:   Both QPs reach RTS; the first write ends with status 12 (RETRY_EXC_ERR).
#              With the IPv4 GID it works.
#   kernel:    rxe_cq_post status 12, then rxe_qp_error. Sender's hw_counters:
#              completer_retry_err=6, retry_exceeded_err=1; the target received nothing.
# Causes: direct=retry-exceeded
# Says: GID index $GID_LINK_LOCAL is link-local
# Says: GID index $GID_INDEX (192.0.2.1)
# Needs: samples
. "$TESTS/guest/lib/scenario.sh"

sample_ports
roce_pair
ip neigh add fe80::ff:fe00:2 lladdr 02:00:00:00:00:02 dev v0
ip neigh add fe80::ff:fe00:1 lladdr 02:00:00:00:00:01 dev v1
lose ipv6
target -g "$GID_LINK_LOCAL"
initiator link-local write -g "$GID_LINK_LOCAL"
end target
target
initiator routed write
end target
expect link-local connected "completion status=12"
expect routed transferred
