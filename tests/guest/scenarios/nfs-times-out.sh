#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: An NFS client's requests time out before its QP gives up, with only the module loaded.
# Causes: active=error-recovery
# Says: requests were still waiting for their replies
# Beds: mlx5-eth
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/storage.sh"

has_disconnected() { grep -q 'cma.call disconnect .*owner=rpcrdma' $TRACER/trace; }

roce_pair
NFS_TIMEOUT=15 nfs_up
lose transfers
start during dd if=/dev/zero of="$WORK/mnt/file" bs=64k count=1 oflag=direct
eventually has_disconnected
mend
finish during
