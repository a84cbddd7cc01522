#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A server has two adapters in one subnet, and the wrong one answers ARP.
# Observed on Linux 6.1:
#   program:   Ping works. Requests and transfers get no answer, although the server listens.
#   kernel:    The packets for 192.0.2.3 arrive at the device of 192.0.2.2, which drops them.
# Causes: active=no-answer direct=retry-exceeded
# Says: The wrong adapter answered ARP: the packets went to $DEV1/1
# Never says: UDP port 4791
# Needs: samples
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

OTHER=192.0.2.3

sample_ports
roce_pair
ip link add d1 type dummy
undo "ip link del d1"
ip addr add $OTHER/24 dev d1
ip link set d1 up
add_rxe rxe2 d1
ip neigh add $A lladdr 02:00:00:00:00:01 dev d1
run ping ping -c 1 -W 1 -I v0 $OTHER
expect_in "$(ip neigh show $OTHER dev v0)" 02:00:00:00:00:02

start server cmdrive server $OTHER $PORT
await server listening
run client cmdrive client -s $A -w 500 $OTHER $PORT
expect_no client ESTABLISHED
DEV1=rxe2 target
initiator sender send
end target
expect sender "completion status=12"
