#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network begins to lose the transfers of conda-forge's ucx_perftest over rc_x.
# Causes: direct=retry-exceeded
# Also true: direct=owner-died
# Beds: mlx5-eth
# Packages: current-ucx
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

use_current_ucx
direct_pair
ucx_loses_its_wire
# This version prints nothing, and spins.
eventually has_exceeded_retries
end client
end server
