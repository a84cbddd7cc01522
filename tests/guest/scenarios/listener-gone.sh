#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A server that is older than the module ends under `watch`. Then a client is refused.
# Causes: active=no-listener passive=no-listener
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

rmmod rdmatrace || fail "cannot unload the tracer"
roce_pair
server
insmod "$KO" || fail "cannot load the tracer"
start watch rdmatrace watch --history -w "$WORK/watched.pcapng"
eventually grep -qsa cmdrive "$WORK/watched.pcapng"
end server
client
await watch "no-listener"
end watch
expect_no watch listener-mismatch
