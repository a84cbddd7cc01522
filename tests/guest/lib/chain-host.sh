#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: chain-host.sh 0|1|2
#
# Runs in each guest of hosts/chain-job.sh, with the rank of that number.
NUMBER=$1
. "$TESTS/guest/lib/hosts.sh"

mkdir -p "$OUT"/{cards,job}
join_fabric
start rank ringrank -c "$DEV0" "$OUT/cards" "$NUMBER" 3
if ((NUMBER == 2)); then
	eventually has_been_reached transferred.1
	echo "${PID[rank]}" >"$OUT/killed-pid"
	stop rank
else
	await rank transferred
	reached "transferred.$NUMBER"
	await rank "completion status="
	finish rank
	expect rank "completion status=12" exit=1
fi
rdmatrace --dump -w "$OUT/job/node$NUMBER.pcapng" || fail "cannot save the history"
