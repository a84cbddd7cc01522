#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every RTU; the client disconnects after 10 s.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE, DISCONNECTED 0: it looks
#             healthy.
#   server:   CONNECT_REQUEST, DISCONNECTED 0, never ESTABLISHED.
#   MADs:     REQ, 3 times REP and RTU (lost), DREQ, DREP.
# Causes: passive=half-open
# Also true: active=retransmitted
# Says: no RTU came for 3 REPs
# Says: The RTU was lost
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose rtu
server
client -H 10000
finish server
expect client ESTABLISHED "DISCONNECTED status=0"
expect server CONNECT_REQUEST "DISCONNECTED status=0"
expect_no server ESTABLISHED
