# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two guests, wired to each other and with clocks a minute apart, make one good
# connection and three that fail. Their captures are then read together.
# Kernels: 6.1 6.12
# Suite: long
# Slots: 2
# Timeout: 400
. "$TESTS/host/lib/conns.sh"

set_up() {
	build_programs
	"$HARNESS/build.sh" "$KERNEL" >/dev/null
}

guest() { # ROLE PEER CLOCK
	"$HARNESS/guest.sh" -k "$KERNEL" --no-build --out "$SHARED" --clock "$3" --timeout 300 \
		--link "$WORK/$1,$WORK/$2" "$TESTS/guest/lib/one-of-two-hosts.sh" "$1"
}

test_both_guests_play_their_part() {
	local server

	guest server client -60 &
	server=$!
	guest client server 0
	wait "$server"
}

test_their_captures_are_paired() {
	check_two_hosts "$SHARED"
	[ -z "$KEEP" ] || install -m 644 -t "$KEPT/two-hosts" "$SHARED"/*.pcapng
}
