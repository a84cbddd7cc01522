# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Three ranks pass data round a ring, on guests whose clocks are 20 s apart. Rank 1 is killed;
# in a second run its link is cut. Each time all ranks fail, and `incidents` must name the origin.
# With fewer than three cores, the three ranks share two guests.
# Kernels: 6.1 6.12
# Beds: soft mlx5-eth
# Suite: long
# Slots: 2
# Timeout: 600
. "$TESTS/host/lib/hosts.sh"

test_all_guests_play_their_part() { play_on_all_guests ring-host.sh; }
test_each_rank_has_a_guest_of_its_own() { expect_three_captures; }

test_the_killed_rank_is_the_origin() {
	needs_bed
	incidents -r "$SHARED/killed"
	expect_incidents "[[$HOSTS,\"owner-died\",\"node1\",$(<"$SHARED/killed-pid")]]" \
		'map([.hosts, .origin.cause, .origin.host, .origin.pid])' -r "$SHARED/killed"
}

test_without_its_capture_its_address_is() {
	needs_bed
	cp "$SHARED"/killed/node[02].pcapng .
	incidents -r .
	expect_incidents '[["likely",null,"192.0.2.2"]]' \
		'map([.certainty, .origin.host, .origin.addr])' -r .
}

test_the_cut_link_is_the_origin() {
	local device=mlx5_0

	needs_bed
	[ "$BED" != soft ] || device=rxe0
	incidents -r "$SHARED/cut"
	expect_incidents "[[$HOSTS,\"port-down\",\"node1\",\"$device\"]]" \
		'map([.hosts, .origin.cause, .origin.host, .origin.dev])' -r "$SHARED/cut"
}
