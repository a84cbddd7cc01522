#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A process has all the files open that RLIMIT_NOFILE allows.
# Causes: call=resource-limit
# Says: it has all 23 files open
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

roce_up
run job prlimit --nofile=23 verbsdrive channels "$DEV0"
expect job "ibv_create_comp_channel failed errno=24"
