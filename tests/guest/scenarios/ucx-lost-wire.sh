#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network begins to lose the transfers of Debian's ucx_perftest over rc_x.
# Causes: direct=retry-exceeded
# Also true: direct=owner-died
# Beds: mlx5-ib
# Packages: consumers
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

direct_pair
ucx_loses_its_wire
await client "Transport retry count exceeded"
end client
end server
