#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: an NFS client writes a file, reads it and unmounts.
# Causes: none
# Errors: none
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/storage.sh"

roce_pair
sample_ports
nfs_up
round_trip "$WORK/mnt/file"
umount "$WORK/mnt" || fail "cannot unmount"
eventually only_listeners_left
