#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: Debian's ucx_perftest, on mlx5 over rc_x.
# Causes: none
# Errors: none
# Beds: soft mlx5-eth mlx5-ib
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

check_capture() { expect_devx_ends 2; }

direct_pair
sample_ports
ucx_runs_well
