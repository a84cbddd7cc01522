#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: One of three ranks of Open MPI is killed, and mpirun ends the others.
# Causes: direct=owner-died
# Also true: direct=peer-gone
# Says: was killed by SIGKILL
# Needs: samples
# Beds: soft mlx5-eth
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

sample_ports
direct_pair
mpi_start 1000000
kill -KILL "$(pid_of_rank 1)"
finish mpirun
expect mpirun "rank 1 with PID" "signal 9"
