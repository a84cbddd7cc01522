#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server stalls for 8 s before accepting; the client gives up after 6 s.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, then no event. cm_id_destroy, then
#             icm_send_rej from state MRA_REQ_RCVD.
#   server:   In the kernel: CONNECT_REQUEST, REJECTED 4. The application never gets the
#             REJECTED (rdma_ucm drops events for an id that is not yet accepted); all
#             it sees is rdma_create_qp failing with EINVAL (icm_qp_init_err).
#   MADs:     REQ, REQ, MRA, REJ (reason 4, timeout) from the client.
# Causes: active=peer-not-accepting passive=peer-gave-up
# Says: had acknowledged the request (MRA)
# Says: withdrew after
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server -a 8000
client -T 1 -w 6000
finish server
expect client connecting "giving up"
expect server CONNECT_REQUEST "rdma_create_qp failed errno=22"
expect_no server REJECTED
expect_cm "$DEV1" rx_msgs/rej=1 tx_msgs/rep=0
