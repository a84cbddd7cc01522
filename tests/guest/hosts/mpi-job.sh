# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Three ranks of Open MPI over UCX, on guests that have only the module loaded. Rank 1 is killed; in
# a second run its link is cut. `incidents` must name the origin from what the modules have kept.
# With fewer than three cores, the three ranks share two guests.
# Kernels: 6.1 6.12
# Beds: mlx5-eth
# Packages: consumers
# Suite: long
# Slots: 2
# Timeout: 600
. "$TESTS/host/lib/hosts.sh"

test_all_guests_play_their_part() { play_on_all_guests mpi-host.sh; }
test_each_rank_has_a_guest_of_its_own() { expect_three_captures; }

test_the_killed_rank_is_the_origin() {
	needs_bed
	incidents -r "$SHARED/killed"
	expect_incidents "[[\"owner-died\",\"node1\",$(<"$SHARED/killed-pid")]]" \
		'map([.origin.cause, .origin.host, .origin.pid])' -r "$SHARED/killed"
}

test_the_cut_link_is_the_origin() {
	needs_bed
	incidents -r "$SHARED/cut"
	expect_incidents "[[$HOSTS,\"port-down\",\"node1\",\"mlx5_0\"]]" \
		'map([.hosts, .origin.cause, .origin.host, .origin.dev])' -r "$SHARED/cut"
}

test_its_qps_are_paired_across_hosts() {
	needs_bed
	expect_equal "the peers of node1's QPs" 2 "$(rdmatrace conns -j -r "$SHARED/cut" |
		jq -s 'map(select(.host == "node1" and .devx and .peer_host != "node1" and .peer_host)) | length')"
}
