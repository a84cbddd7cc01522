#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses every REP; the client gives up after 10 s. To the client alone
#   this looks like req-lost-gives-up.sh.
# Causes: active=no-answer passive=peer-gave-up
# Says: The request arrived, but the reply was lost
. "$TESTS/guest/lib/scenario.sh"

roce_pair
lose rep
server
client -T 1 -w 10000
finish server
expect client connecting "giving up"
expect server CONNECT_REQUEST "REJECTED status=4"
