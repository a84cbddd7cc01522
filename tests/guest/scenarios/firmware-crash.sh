#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The firmware crashes under a job. The driver finds that, resets it and comes back.
# Causes: direct=adapter-fault
# Says: its firmware had a fault
# Beds: mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

was_removed() { rdmatrace --dump -e dev | grep DEVICE_REMOVE; }

direct_pair
mark_kernel_log
target
initiator_bg job write -W
await job transferred
fault 0 crash 1
await job "local catastrophic error"
# The driver destroys the job's QP as it removes the device, which is all that is left of that end.
eventually was_removed
stop job
end target
kernel_said "firmware internal error" || fail "the driver did not log the fault"
undo "eventually verbsdrive reg $DEV0"
