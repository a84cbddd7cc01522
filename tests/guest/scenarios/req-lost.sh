#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every REQ.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, UNREACHABLE -110; icm_mad_send_err with
#             state REQ_SENT.
#   server:   Nothing.
#   MADs:     16 REQs, no answer. icm_send_req fires once: the MAD layer makes the
#             retries.
#   note:     The retry count and the 4.1 s response time-out are constants of rdma_cm.
#             The packet lifetime adds 2 s to each try.
# Causes: active=no-answer
# Says: did not answer 16 REQs
# Says: The request never arrived
# Guest: --icount --cpus 1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose req
server -w $FOREVER
client -w $FOREVER
expect client "UNREACHABLE status=-110"
expect_no server CONNECT_REQUEST
expect_cm "$DEV0" tx_msgs/req=16 tx_retries/req=15 rx_msgs/mra=0
