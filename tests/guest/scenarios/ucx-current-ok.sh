#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: conda-forge's ucx_perftest over rc_x. Unlike Debian's, it makes its CQs
#   through DEVX too, and lets the port count its QPs.
# Causes: none
# Errors: none
# Beds: mlx5-eth mlx5-ib
# Packages: current-ucx
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

check_capture() { expect_devx_ends 2; }

use_current_ucx
direct_pair
sample_ports
ucx_runs_well
