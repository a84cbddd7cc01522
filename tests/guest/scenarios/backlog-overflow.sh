#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Two clients connect at once to a stalled listener with a backlog of 1.
# Observed on Linux 6.1:
#   client:   Both connect, one when the server resumes, the other after 6.2 s; no error.
#   server:   In the kernel: 3 CONNECT_REQUESTs, each with a new id, of which one ends
#             in cm_event_done with -12 (ENOMEM) and cm_id_destroy. The application
#             sees 2.
#   MADs:     3 REQs (one is a retry), no REJ and no MRA; 2 each of REP, RTU, DREQ, DREP.
# Causes: passive=backlog-full
# Also true: active=retransmitted
# Says: the backlog (1) of cmdrive[
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server -b 1 -n 2
kill -STOP "${PID[server]}"
client_bg -n 2
await client "#0 connecting"
await client "#1 connecting"
sleep 0.5
kill -CONT "${PID[server]}"
finish client
finish server
expect client ESTABLISHED ESTABLISHED
expect_cm "$DEV0" tx_retries/req=1 rx_msgs/rej=0 rx_msgs/mra=0
