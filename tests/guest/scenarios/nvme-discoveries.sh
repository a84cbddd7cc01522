#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: a monitor asks an NVMe target for its subsystems again and again.
# Causes: none
# Errors: none
# Says: 12 closed
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

id=00000000-0000-4000-8000-000000000001
roce_pair
nvmet_up $B
modprobe nvme-rdma
for _ in {1..6}; do
	run discover nvme discover -t rdma -w $A -a $B -s 4420 -q nqn.2014-08.org.nvmexpress:uuid:$id -I $id
done
expect_count 6 "subnqn: *$NQN" "$LOGS/discover"
eventually only_listeners_left
