#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A program registers addresses that have no pages, which is how a GPU's memory
#        looks to a kernel without a peer-memory module.
# Observed on Linux 6.1:
#   program:   ibv_reg_mr fails with EFAULT (14).
#   kernel:    ib_umem_get returns -14.
# Causes: call=memory-not-pinnable
# Says: no pages to pin in a range of 64 KiB
. "$TESTS/guest/lib/scenario.sh"

roce_up
run job verbsdrive reg -B "$DEV0"
expect job "ibv_reg_mr failed errno=14"
