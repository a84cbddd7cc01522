#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: ranks of Open MPI connect to each other at once through libfabric, which rejects
#   one of each two requests that cross.
# Causes: none
# Beds: soft
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

# Hours later, only the error records are left.
check_capture() {
	rdmatrace -r "$CAPTURE" --errors -w "$WORK/errors.pcapng"
	expect_not_in "$(rdmatrace conns -r "$WORK/errors.pcapng" --errors)" failed
}

runs_and_crosses() {
	: >"$LOGS/mpirun"
	mpi_start 1 2
	finish mpirun
	expect mpirun exit=0
	grep -q 'cma.call reject .* private_data=020102' $TRACER/trace
}

export MPI_TRANSPORT="--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include verbs"
# libfabric sizes its CQ for 1,024 peers, which is too large for soft-RoCE.
export FI_VERBS_IFACE=d0 FI_UNIVERSE_SIZE=4
roce_up
eventually runs_and_crosses
