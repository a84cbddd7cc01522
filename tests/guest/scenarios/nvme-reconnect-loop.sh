#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The NVMe target no longer admits this host, which tries again every second.
# Observed on Linux 6.1:
#   kernel:    Each attempt is established, refused above RDMA, and closed in good order.
# Causes: active=reconnect-loop
# Also true: active=no-listener passive=no-listener active=error-recovery
. "$TESTS/guest/lib/scenario.sh"

was_turned_away() { [[ $(dmesg) == *"$WORK"*"not allowed"*"Failed reconnect attempt"* ]]; }

t=/sys/kernel/config/nvmet
roce_pair
nvmet_up $B
nvme_connect
echo 1 | tee /sys/class/nvme/nvme*/reconnect_delay >/dev/null
mark_kernel_log
echo 0 >$t/subsystems/$NQN/attr_allow_any_host
rm $t/ports/1/subsystems/$NQN
ln -s $t/subsystems/$NQN $t/ports/1/subsystems/
# Newer kernels obey the target's "do not retry", and give up after the first attempt.
eventually was_turned_away
