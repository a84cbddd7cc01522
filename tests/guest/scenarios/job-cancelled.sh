#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing. A scheduler cancels a healthy job with SIGTERM, and nobody should be paged.
# Causes: none
# Errors: none
# Says: 2 connection ends: 2 closed
. "$TESTS/guest/lib/scenario.sh"

roce_pair
sample_ports
begun=$(date -u +%FT%T.%6NZ)
server
client_bg -H -1
await server ESTABLISHED
end client
finish server
expect client exit=143
expect server DISCONNECTED
expect_equal "the errors" "" "$(rdmatrace --dump --errors --since "$begun")"
