#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A program written for InfiniBand addresses its RoCE peer by LID alone.
# Observed on Linux 6.1:
#   program:   ibv_modify_qp to RTR fails with EINVAL (22).
#   kernel:    rdma_fill_sgid_attr returns -22, before any driver is called.
# Causes: direct=bad-gid
# Says: without a GRH
. "$TESTS/guest/lib/scenario.sh"

sample_ports
roce_pair
run client verbsdrive connect -L "$DEV0"
expect client "ibv_modify_qp RTR failed errno=22"
