#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A firewall drops RoCE from the start. UCX sends its QPs' addresses in datagrams, and aborts.
# Causes: direct=wire-up-failed
# Also true: direct=owner-died
# Says: never got as far as connecting it
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"

check_capture() {
	look -r "$CAPTURE" --errors
	expect_job mpiring state=failed cause=wire-up-failed killed_by=self "A firewall"
}

roce_pair
lose all
# The ranks never get to run, so there is nothing to wait for.
mpi_launch() { run mpirun mpirun "${MPI_OPTIONS[@]}" "${MPI_UCX[@]}" "${@:2}"; }
UCX_UD_TIMEOUT=6s mpi_start 10 2
expect mpirun "unhandled timeout error" exit=134
