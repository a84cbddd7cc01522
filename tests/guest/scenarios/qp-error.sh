#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The adapter reports a fatal error on the QP of an established connection.
#   Older kernels have no hook for the events of a kernel consumer's QP.
# Causes: passive=qp-error
# Says: reported QP_FATAL for the QP
# Kernels: 6.12 newest debug
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up datagram
kcm far listen server $IB_FAR $PORT
kcm connect client $IB_FAR $PORT
kcm_await server ESTABLISHED
ib_fault qp_error "$(rdma resource show qp link "$IB_DEV1/1" type RC | sed -n 's/.* lqpn \([0-9]*\) .*/\1/p')"
eventually grep -q QP_FATAL $TRACER/trace
