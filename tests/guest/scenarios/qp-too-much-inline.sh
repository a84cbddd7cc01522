#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A QP asks for more inline data than the device has.
# Observed on Linux 6.1:
#   program:   ibv_create_qp fails with EINVAL (22).
#   kernel:    rxe_qp_chk_init and ib_create_qp_user return -22. libmlx5 refuses in user
#              space, unseen by the kernel.
# Causes: call=call-failed
# Says: max_inline_data=1000
# Beds: soft
. "$TESTS/guest/lib/scenario.sh"

sample_ports
roce_pair
run fits verbsdrive connect -I 64 -D ::ffff:$B "$DEV0"
run job verbsdrive connect -I 1000 -D ::ffff:$B "$DEV0"
expect fits connected
expect job "ibv_create_qp failed errno=22"
