#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: one-of-two-hosts.sh client|server
#
# Runs in each guest of two-hosts.sh. The guests meet through files in $OUT.
. "$TESTS/guest/lib/guest.sh"

HEALTHY=7471 REQ_LOST=7472 REP_LOST=7473 ELSEWHERE=7474

reached() { : >"$OUT/$1"; }
await_file() { eventually ls "$OUT/$1" 2>/dev/null; }

join() { # HOST ADDRESS
	echo "$1" >/proc/sys/kernel/hostname
	tracer_load
	roce_host "$2"
}

serve() { # PORT [ADDRESS]
	start "server$1" cmdrive server -w 200000 "${2:-$B}" "$1"
	await "server$1" listening
}

be_server() {
	join beta $B
	ip address add 192.0.2.3/24 dev eth0
	serve $HEALTHY
	serve $REQ_LOST
	serve $REP_LOST
	serve $ELSEWHERE 192.0.2.3
	reached listening
	await_file connected
	lose req
	reached dropping
	await_file gave-up
	mend
	reached passing
	await_file finished
	expect_no server$REQ_LOST CONNECT_REQUEST
	expect server$REP_LOST CONNECT_REQUEST
}

be_client() {
	join alpha $A
	await_file listening
	eventually ping -c 1 -W 1 $B
	run healthy cmdrive client $B $HEALTHY
	run elsewhere cmdrive client $B $ELSEWHERE
	reached connected
	await_file dropping
	run req-lost cmdrive client -T 1 -w 5000 $B $REQ_LOST
	reached gave-up
	await_file passing
	lose rep
	run rep-lost cmdrive client -T 1 -w 5000 $B $REP_LOST
	reached finished
	expect healthy ESTABLISHED DISCONNECTED
	expect elsewhere "REJECTED status=28"
	expect req-lost connecting "giving up"
	expect rep-lost connecting "giving up"
}

"be_$1"
rdmatrace --dump -w "$OUT/$1.pcapng" || fail "cannot save the history"
