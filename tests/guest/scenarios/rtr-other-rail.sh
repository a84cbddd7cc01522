#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The peer's GID is on another rail, which this port cannot reach.
# Observed on Linux 6.1:
#   program:   ibv_modify_qp to RTR fails with ETIMEDOUT (110) after 1 s. The same rail
#              works.
#   kernel:    fib_table_lookup on v0 finds no route, so the kernel takes the peer to be
#              on the link; neigh_timer_handler shows it incomplete, then failed;
#              rdma_addr_find_l2_eth_by_grh returns -110.
# Causes: direct=neighbour-timeout
# Says: 198.51.100.2 did not answer ARP on v0
. "$TESTS/guest/lib/scenario.sh"

sample_ports
roce_pair
ip link add d1 type dummy
undo "ip link del d1"
ip addr add 198.51.100.1/24 dev d1
ip link set d1 up
run same verbsdrive connect -D ::ffff:$B "$DEV0"
run cross verbsdrive connect -D ::ffff:198.51.100.2 "$DEV0"
expect same connected
expect cross "ibv_modify_qp RTR failed errno=110"
