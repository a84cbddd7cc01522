#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The two faults of the emulated ConnectX that take a minute: status 12 at NCCL's ACK time-out,
# which took real adapters 58 to 60 s (see connectx-measured.sh), and a command that gets no answer.
# Beds: mlx5-eth
# Suite: long
# Timeout: 300
. "$TESTS/guest/lib/connectx.sh"

tracer_load
roce_pair
mark_kernel_log
fault 1 stall CREATE_CQ
start stalled verbsdrive connect -D ::ffff:$A "$DEV1"
eventually has_stalled_command 1
fault 1 stall NOP	# from here on, CQs can be made again
lose all
PATIENCE=100 eventually gives_up_within 58000 60000 -t 20
finish stalled
expect stalled "ibv_create_cq failed"
kernel_said "CREATE_CQ(0x400) timeout" || fail "the driver did not tell of the time-out"
expect_count 1 " $DEV1 dev.event COMMAND_TIMEOUT .*CREATE_CQ" $TRACER/trace
expect_in "$(rdmatrace conns)" "the firmware of $DEV1 did not answer CREATE_CQ"
