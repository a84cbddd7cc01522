#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses the first REP.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE 4.1 s late, DISCONNECTED
#             0.
#   server:   CONNECT_REQUEST, ESTABLISHED 4.1 s later, DISCONNECTED 0.
#   MADs:     REQ, REP (lost), REP, RTU, DREQ, DREP. No rdma_cma or ib_cma tracepoint
#             shows the retry.
# Causes: passive=retransmitted
# Says: answered only after 2 REPs
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose rep 1
server
client
finish server
expect client "ESTABLISHED status=0" "DISCONNECTED status=0"
expect server CONNECT_REQUEST ESTABLISHED DISCONNECTED
expect_cm "$DEV1" tx_retries/rep=1
