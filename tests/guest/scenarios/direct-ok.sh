#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing. Healthy programs fail some uverbs calls as a matter of course.
# Causes: none
# Never says: not observed
# Errors: none
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

direct_pair
sample_ports
run info ibv_devinfo -v
target
initiator sender send -n 23
end target
start server ib_write_bw -d "$DEV1" -x "$GID_INDEX" -F -n 23 -s 1024
eventually is_listening
run client ib_write_bw -d "$DEV0" -x "$GID_INDEX" -F -n 23 -s 1024 127.0.0.1
finish server
expect sender "transferred 23"
expect client exit=0
