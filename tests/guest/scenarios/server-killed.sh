#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server process is killed while connected.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE, DISCONNECTED 0: the same
#             as for an orderly close.
#   server:   CONNECT_REQUEST, ESTABLISHED; then cm_id_destroy and icm_send_dreq, with
#             no cm_disconnect before them.
#   MADs:     REQ, REP, RTU, DREQ (from the server), DREP.
# Causes: passive=owner-died
# Says: was killed by SIGKILL
# Says: while connected to 192.0.2.1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server
client_bg -H -1
await server ESTABLISHED
stop server
finish client
expect client ESTABLISHED "DISCONNECTED status=0"
expect_no server DISCONNECTED
