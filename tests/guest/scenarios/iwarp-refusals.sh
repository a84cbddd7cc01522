#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Over iWARP, nothing listens on one port, and the server on another refuses.
# Causes: active=no-listener active=rejected passive=refused
# Says: the TCP connection was refused
# Says: saying "no"
# Kernels: debug
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

iwarp_up
run closed cmdrive client $A $((PORT + 1))
start server cmdrive server -m reject -p 6e6f $A $PORT
await server listening
run client cmdrive client $A $PORT
finish server
expect closed "rdma_connect failed errno=111"
expect client REJECTED
