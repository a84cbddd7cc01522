#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: an NVMe host writes to a disk, reads from it and disconnects.
# Causes: none
# Errors: none
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/storage.sh"

roce_pair
sample_ports
nvmet_up $B
nvmet_add_disk
nvme_connect
eventually disk_of /sys/class/nvme-fabrics/ctl
round_trip "$(disk_of /sys/class/nvme-fabrics/ctl)"
run disconnect nvme disconnect -n $NQN
expect disconnect "1 controller"
eventually only_listeners_left
