#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server takes the request and never answers it. This lasts 1050 s, since the
#   server's MRA asks for 69 s and that applies to every retry.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, UNREACHABLE -110; icm_mad_send_err with
#             state MRA_REQ_RCVD.
#   server:   CONNECT_REQUEST and nothing more; it is not told that the client has gone.
#             Each repeated REQ fires icm_send_dup_req and, misleadingly,
#             icm_no_listener_err.
#   MADs:     16 REQs; an MRA for each of the 15 repeats; REJ
#             (reason 28) when the server is stopped.
# Causes: active=peer-not-accepting
# Says: its application did not accept in
# Says: (waiting for rdma_accept)
# Guest: --icount --cpus 1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server -m ignore -w $FOREVER
client -w $FOREVER
expect client "UNREACHABLE status=-110"
expect server CONNECT_REQUEST
expect_no server REJECTED
expect_cm "$DEV1" rx_duplicates/req=15 tx_retries/mra=15
