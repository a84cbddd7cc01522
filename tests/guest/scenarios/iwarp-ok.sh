#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: a connection over iWARP, which has no CM messages.
# Causes: none
# Says: 2 connection ends: 2 closed
# Kernels: debug
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

iwarp_up
start server cmdrive server $A $PORT
await server listening
run client cmdrive client $A $PORT
finish server
expect client ESTABLISHED DISCONNECTED
