# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A job on three guests, in which rank 0 writes to rank 1 and that to rank 2. Rank 2 is killed
# while rank 0's host is still to start. Then rank 1 fails of status 12, and so rank 0 does.
# With only the module loaded, `incidents` must name the origin. Only two guests run at any time, so
# two cores are enough.
# Kernels: 6.1 6.12
# Beds: mlx5-eth mlx5-ib
# Suite: long
# Slots: 2
# Timeout: 600
. "$TESTS/host/lib/hosts.sh"

test_each_guest_plays_its_part() {
	local middle status=0

	needs_bed
	host 1 "$TESTS/guest/lib/chain-host.sh" 1 &
	middle=$!
	host 2 "$TESTS/guest/lib/chain-host.sh" 2 && host 0 "$TESTS/guest/lib/chain-host.sh" 0 || status=1
	wait "$middle"
	((status == 0)) || fail "a guest has failed"
}

test_the_killed_rank_is_the_origin() {
	needs_bed
	incidents -r "$SHARED/job"
	expect_incidents "[[3,\"owner-died\",\"node2\",$(<"$SHARED/killed-pid")]]" \
		'map([.hosts, .origin.cause, .origin.host, .origin.pid])' -r "$SHARED/job"
}
