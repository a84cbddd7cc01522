#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every RTU, and the client stays connected until the server has
#   run out of retries.
# Causes: passive=half-open
# Also true: active=retransmitted
# Says: no RTU came for 16 REPs
# Says: The RTU was lost
# Guest: --icount --cpus 1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose rtu
server -w $FOREVER
client_bg -H -1 -w $FOREVER
finish server
expect client ESTABLISHED
expect server CONNECT_REQUEST "UNREACHABLE status=-110"
