#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Over IPv6: a port on which nothing listens, and a peer that does not answer
#   neighbour discovery.
# Causes: active=no-listener passive=no-listener active=neighbour-timeout
# Says: Nothing listens on [2001:db8::1]:7471
# Says: 2001:db8::99 did not answer neighbour discovery on v0
. "$TESTS/guest/lib/scenario.sh"

roce_pair
ip address add $A6/64 dev v0 nodad
eventually grep -qs '^2001:0db8' -r /sys/class/infiniband/"$DEV0"/ports/1/gids
run closed cmdrive client $A6 $PORT
run absent cmdrive client -s $A6 -r 1000 2001:db8::99 $PORT
expect closed "REJECTED status=8"
expect absent "ADDR_ERROR status=-110"
