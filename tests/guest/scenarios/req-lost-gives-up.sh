#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every REQ, and the client gives up after 10 s, as most do
#   long before the kernel would.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, then no event at all. cm_id_destroy, then
#             icm_send_rej from state REQ_SENT.
#   server:   Nothing.
#   MADs:     3 REQs, REJ (reason 4, timeout) from the client.
# Causes: active=no-answer
# Says: had answered none of 3 REQs
# Says: The request never arrived
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose req
server
client -T 1 -w 10000
expect client connecting "giving up"
expect_no server CONNECT_REQUEST
expect_cm "$DEV0" tx_msgs/req=3 tx_msgs/rej=1
expect_cm "$DEV1" rx_msgs/req=0
