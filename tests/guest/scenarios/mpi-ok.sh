#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: three ranks of Open MPI exchange messages over UCX, and finish.
# Causes: none
# Errors: none
# Beds: soft mlx5-ib
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

check_capture() { expect_devx_ends 6; }

direct_pair
sample_ports
mpi_start 23
finish mpirun
expect_count 3 '^rank . is done' "$LOGS/mpirun"
expect mpirun exit=0
# Rank 0 sends 23 messages to rank 1, each of at least 16 packets.
eventually has_sent_more_than $((23 * 16))
