#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing lasting: the link flaps while a job is idle. It goes on, and ends well.
# Causes: none
# Beds: mlx5-eth
. "$TESTS/guest/lib/scenario.sh"

direct_pair
target
initiator_bg job write -W
await job transferred
link_down
await job "port error"
mend
await job "port active"
poke job
finish job
end target
expect job transferred "port error" transferred exit=0
