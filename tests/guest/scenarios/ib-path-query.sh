#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: On InfiniBand, the subnet administrator refuses one path query and ignores the
#   next.
# Causes: active=path-query-failed
# Says: gave no path to 198.51.100.2 from $IB_DEV0 (EINVAL)
# Says: did not answer the query for a path
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up datagram
for fault in refuse ignore; do
	ib_fault path_queries $fault
	kcm connect $fault $IB_FAR $PORT
	kcm_await $fault ROUTE_ERROR
done
