#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: an iSER initiator writes to a disk, reads from it and logs out.
# Causes: none
# Errors: none
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/storage.sh"

roce_pair
sample_ports
iser_target_up
iser_login
host=$(realpath /sys/class/iscsi_session/session*/device)
eventually disk_of "$host"
round_trip "$(disk_of "$host")"
iser_node --logout || fail "cannot log out"
eventually only_listeners_left
