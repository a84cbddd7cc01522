#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The target registers its buffer anew; the peer goes on using the old key.
# Observed on Linux 6.1:
#   program:   Writer: status 10 (REM_ACCESS_ERR). Target: its receives are flushed.
#   kernel:    ib_dereg_mr_user with that key; rxe_qp_error on both QPs; rxe_cq_post
#              status 10. rxe has no counter for it and raises no event. (Hardware
#              raises QP_ACCESS_ERR at the target.)
# Causes: direct=qp-error|direct=remote-access
# Needs: samples
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

sample_ports
direct_pair
target
initiator_bg writer write -W
await writer transferred
poke target
await target "registered anew"
poke writer
finish writer
# The target lives on, with its QP in ERR, until the sampler has asked.
eventually grep -q ' qp\.error ' $TRACER/trace
end target
expect writer transferred "completion status=10"
