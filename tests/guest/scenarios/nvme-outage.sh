#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses all packets of an NVMe-oF controller, with only the module loaded.
# Observed on Linux 6.1:
#   kernel:    The keep-alive expires at the target, and times out at the host. No completion
#              fails: soft-RoCE retries for ever, and mlx5 for longer than that.
# Causes: active=error-recovery
# Also true: passive=error-recovery active=retry-exceeded
# Says: nvme_rdma gave up its connection to 192.0.2.2 in error recovery
. "$TESTS/guest/lib/scenario.sh"

is_reconnecting() { grep -q connecting /sys/class/nvme/nvme*/state; }

roce_pair
nvmet_up $B
nvme_connect
lose all
eventually is_reconnecting
mend
