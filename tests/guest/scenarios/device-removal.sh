#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The client's RDMA device is removed under a connection.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE, DEVICE_REMOVAL 0, raised
#             in the context of the removing process; a kernel worker then destroys the
#             id.
#   server:   CONNECT_REQUEST, ESTABLISHED, DISCONNECTED 0.
#   MADs:     REQ, REP, RTU, DREQ, DREP.
# Causes: active=device-removed
# Says: The device $DEV0 was removed by $REMOVER[
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server
client_bg -H -1
await server ESTABLISHED
start removal remove_device
finish client
finish removal
finish server
expect client ESTABLISHED "DEVICE_REMOVAL status=0"
expect server ESTABLISHED "DISCONNECTED status=0"
