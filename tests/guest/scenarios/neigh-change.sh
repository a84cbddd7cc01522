#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The peer's MAC address changes under an established connection, as in a
#   fail-over.
# Observed on Linux 6.1:
#   client:   ADDR_RESOLVED, ROUTE_RESOLVED, CONNECT_RESPONSE, then UNREACHABLE -110 at
#             once, although nothing timed out. No icm_mad_send_err.
#   server:   CONNECT_REQUEST, ESTABLISHED, DISCONNECTED 0.
#   MADs:     REQ, REP, RTU; DREQ when the client closes; no retries.
# Causes: active=neighbour-changed
# Says: The MAC address of 192.0.2.2 changed
. "$TESTS/guest/lib/scenario.sh"

load_modules
grep -q cma_netevent_callback /proc/kallsyms || skip "this rdma_cm does not watch neighbours"
roce_pair
server
client_bg -H -1
await server ESTABLISHED
ip link set v1 address 02:00:00:00:00:22
ip neigh replace $B lladdr 02:00:00:00:00:22 dev v0
finish client
expect client ESTABLISHED "UNREACHABLE status=-110"
expect_cm "$DEV0" tx_retries/req=0
