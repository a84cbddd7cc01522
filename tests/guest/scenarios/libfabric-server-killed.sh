#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server of libfabric's fi_pingpong is killed while they exchange messages.
# Causes: passive=owner-died
# Also true: active=peer-gone
# Says: fi_pingpong[
# Says: was killed by SIGKILL
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

is_disconnected() { rdmatrace --dump -e cma.event | grep -q DISCONNECTED; }

sample_ports
roce_up
options=(-p verbs -e msg -d "$DEV0" -I 100000000 -S 1024)
start server fi_pingpong "${options[@]}"
eventually is_listening
start client fi_pingpong "${options[@]}" $A
await_traffic
stop server
eventually is_disconnected
end client
