#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server has listened since before the tracer was loaded, but on another address.
# Causes: active=rejected passive=listener-mismatch
# Says: listens on 192.0.2.3:7471
. "$TESTS/guest/lib/scenario.sh"

rmmod rdmatrace || fail "cannot unload the tracer"
roce_pair
ip addr add 192.0.2.3/24 dev v1
start server cmdrive server 192.0.2.3 $PORT
await server listening
insmod "$KO" || fail "cannot load the tracer"
client
expect client "REJECTED status=28"
expect_success "cmdrive[${PID[server]}] listens on 192.0.2.3:$PORT of $DEV1" env COLUMNS=0 rdmatrace conns
