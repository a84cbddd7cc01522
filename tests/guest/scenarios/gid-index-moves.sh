#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The address is removed and added again, as after a link flap, while a QP holds
#   its GID.
# Observed on Linux 6.1:
#   program:   "GID table change" twice. RTR with the remembered index 1 fails with
#              ENODATA (61); index 2 works.
#   kernel:    del_gid index 1, add_modify_gid index 2; then rdma_get_gid_attr returns
#              -61.
# Causes: direct=bad-gid
# Also true: direct=owner-died direct=peer-gone
# Says: 192.0.2.1 was removed, and came back at index $NEXT_GID_INDEX
. "$TESTS/guest/lib/scenario.sh"

export NEXT_GID_INDEX=$((GID_INDEX + 1))

sample_ports
roce_pair
target
initiator_bg job write -W
await job transferred
ip addr del $A/24 dev v0
ip addr add $A/24 dev v0
ip neigh replace $B lladdr 02:00:00:00:00:02 dev v0
await job "GID table change"
eventually grep -q ffff:c000:0201 "/sys/class/infiniband/$DEV0/ports/1/gids/$NEXT_GID_INDEX"
run stale verbsdrive connect -D ::ffff:$B "$DEV0"
run fresh verbsdrive connect -g $NEXT_GID_INDEX -D ::ffff:$B "$DEV0"
stop job
expect stale "ibv_modify_qp RTR failed errno=61"
expect fresh connected
