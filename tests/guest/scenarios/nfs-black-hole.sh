#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses the transfers of an NFS mount for a while.
# Observed on Linux 6.1:
#   program:   The write stalls, and the client reconnects.
#   kernel:    Status 12 on a kernel CQ.
# Causes: active=retry-exceeded|passive=retry-exceeded
# Also true: active=transfer-stalled passive=transfer-stalled active=error-recovery
# Needs: samples
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/storage.sh"

sample_ports
roce_pair
nfs_up
round_trip "$WORK/mnt/file"
lose transfers
start during dd if=/dev/zero of="$WORK/mnt/file" bs=64k count=8 oflag=direct
eventually has_exceeded_retries
mend
finish during
expect during exit=0
