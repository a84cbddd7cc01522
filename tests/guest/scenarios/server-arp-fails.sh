#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The REQ reaches the server, which cannot resolve the client's MAC address.
# Observed on Linux 6.1:
#   client:   The same as in req-lost-gives-up.sh: no event after ROUTE_RESOLVED.
#   server:   No event and no rdma_cma or ib_cma tracepoint, although ib_cm counts 3
#             received REQs.
#   MADs:     3 REQs, no answer, REJ (reason 4) from the client.
# Causes: active=no-answer passive=neighbour-timeout
# Says: because 192.0.2.1 did not answer ARP
# Says: The request did arrive
. "$TESTS/guest/lib/scenario.sh"

roce_pair
ip neigh del $A dev v1
nft -f - <<END
add table arp noanswer
add chain arp noanswer in { type filter hook input priority 0; }
add rule arp noanswer in iif v0 drop
END
undo "nft delete table arp noanswer"
server
client -T 1 -w 10000
expect client connecting "giving up"
expect_no server CONNECT_REQUEST
expect_cm "$DEV1" rx_msgs/req=3 tx_msgs/rep=0 tx_msgs/mra=0 tx_msgs/rej=0
