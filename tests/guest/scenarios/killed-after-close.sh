#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The client closes and exits, but its DREQ is lost. Later its server is killed,
#   which cannot be why the client's end closed.
# Causes: passive=owner-died
# Never says: (peer:
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose dreq
server
client_bg -H -1
await server ESTABLISHED
kill -TERM "${PID[client]}"
finish client
expect_no server DISCONNECTED
stop server
