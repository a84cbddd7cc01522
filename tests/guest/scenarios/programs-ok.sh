#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: perftest, UCX, libfabric, qperf and rsockets each transfer and end.
#   Now and then rsockets closes its QP while a request is pending.
# Causes: none
# Errors: none
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

export UCX_NET_DEVICES=$DEV0:1

# pair NAME CLIENT_ARGUMENTS COMMAND...: a server, and the same command as its client.
pair() {
	local before more

	before=$(packets_sent)
	read -ra more <<<"$2"
	start "$1-server" "${@:3}"
	eventually is_listening
	run "$1" "${@:3}" "${more[@]}"
	expect "$1" exit=0
	finish "$1-server"
	expect "$1-server" exit=0
	eventually has_sent_more_than $((before + 22))
}

roce_up
sample_ports
pair send_bw $A ib_send_bw -d "$DEV0" -x "$GID_INDEX" -F -n 23 -s 1024
pair read_bw_cm $A ib_read_bw -d "$DEV0" -R -F -n 23 -s 1024
pair ucx "$A -t tag_bw -n 23 -w 0 -s 1024" ucx_perftest
pair libfabric $A fi_pingpong -p verbs -e msg -d "$DEV0" -I 23 -S 1024
pair qperf "$A -cm1 -t 1 -m 1024 rc_bw quit" qperf
pair rsockets "-s $A" rstream -T b -I 1 -C 23 -S 1024
eventually only_listeners_left
