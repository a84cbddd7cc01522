#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server listens on the right port, but on an address of another RDMA device. The
#   client gets the same REJ as if nothing listened.
# Causes: active=no-listener passive=listener-mismatch
# Says: listens on 192.0.2.1:7471 of $DEV0
. "$TESTS/guest/lib/scenario.sh"

roce_pair
start server cmdrive server $A $PORT
await server listening
client
expect client "REJECTED status=8"
expect_no server CONNECT_REQUEST
