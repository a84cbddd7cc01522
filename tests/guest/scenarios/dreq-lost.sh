#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every DREQ.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE, DISCONNECTED -110;
#             icm_mad_send_err with state DREQ_SENT.
#   server:   CONNECT_REQUEST, ESTABLISHED, and it stays so.
#   MADs:     REQ, REP, RTU, 16 DREQs, no DREP.
# Causes: active=close-unanswered
# Says: never acknowledged the disconnect: 16 DREQs
# Says: The DREQ never arrived
# Guest: --icount --cpus 1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose dreq
server -w $FOREVER
client -T 1 -w $FOREVER
expect client ESTABLISHED "DISCONNECTED status=-110"
expect_no server DISCONNECTED
expect_cm "$DEV0" tx_msgs/dreq=16
