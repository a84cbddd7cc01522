#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: NVMe-oF hosts have MTU 9000, and the network 1500.
# Observed on Linux 6.1:
#   program:   nvme connect fails with EIO after 60 s: keep-alive expired at the target,
#              Identify timed out at the host.
#   kernel:    Those kernel messages. Target: completer_retry_err=5; host:
#              out_of_seq_request=1. No error completion, because rxe takes 7 retries to
#              mean for ever. On mlx5 the target gets status 12, if it waits for 30 s.
# Causes: passive=retry-exceeded|active=transfer-stalled|passive=transfer-stalled
# Also true: active=retry-exceeded active=error-recovery passive=error-recovery
# Needs: samples
. "$TESTS/guest/lib/scenario.sh"

ADMIN_TIMEOUT=/sys/module/nvme_core/parameters/admin_timeout

sample_ports
roce_pair
ip link set v0 mtu 9000
ip link set v1 mtu 9000
lose longer 1500
nvmet_up $B
# Longer than the target's keep-alive, as the default of 60 s is. That lasts longer on 5.10.
modprobe nvme-core
undo "echo $(<$ADMIN_TIMEOUT) >$ADMIN_TIMEOUT"
if [ "$KERNEL" = 5.10 ]; then echo 35; else echo 15; fi >$ADMIN_TIMEOUT
nvme_connect
expect host "keep-alive timer" "QID 0 timeout"
