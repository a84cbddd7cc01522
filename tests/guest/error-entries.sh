#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With only the module loaded, `conns` afterwards proves the status that ended a program on mlx5.
# The witness is what the program itself was told.
# Beds: mlx5-eth mlx5-ib
# Timeout: 300
. "$TESTS/guest/lib/trace.sh"
. "$TESTS/guest/lib/programs.sh"

declare -A OWNER=()

# fails_with NAME STATUS: the client ends with that status. Notes its pid under NAME.
fails_with() {
	OWNER[$1]=${PID[client]}
	finish client
	stop server
	expect client "Failed status $2:"
	mv "$LOGS/client" "$LOGS/$1"
	mend
}

proves() { # NAME CAUSE STATUS VENDOR_ERROR
	echo "1 .pid == ${OWNER[$1]} and .cause == \"$2\" and .certainty == \"proven\"" \
		"and .wc_status == \"$3\" and .vendor_err == $(($4))"
}

# ready NAME OPTION...: a job that has transferred, and will lose its wire after a poke.
ready() {
	TARGET=$1-target target
	initiator_bg "$1" write -W "${@:2}"
	await "$1" transferred
	OWNER[$1]=${PID[$1]}
}

direct_pair
ready older
tracer_load

ready hung -H
ready resized -c 3 -z 15 -n 5
perftest_pair ib_write_bw -D 600
await_traffic
lose all
for name in older hung resized; do poke $name; done
for name in older hung resized; do await $name "status=12"; done
fails_with lost 12
finish older
finish resized

CLIENT="-s 1048576" perftest_pair ib_write_bw
fails_with beyond 10
CLIENT="-s 1048576" perftest_pair ib_send_bw
OWNER[short]=${PID[server]}
fails_with long 9

# perftest would wait for a receive for ever.
LD_PRELOAD=$(command -v fewretries.so) perftest_pair ib_send_bw -D 600
await_traffic
kill -STOP "${PID[server]}"
fails_with unready 13

perftest_pair ib_write_bw -D 600
await_traffic
fault 0 block_reads
fails_with blocked 4

rdmatrace conns -j >"$WORK/json"
COLUMNS=0 rdmatrace conns
expect_json <<-END
	$(proves lost retry-exceeded RETRY_EXC_ERR 0x81)
	$(proves older retry-exceeded RETRY_EXC_ERR 0x81)
	$(proves hung retry-exceeded RETRY_EXC_ERR 0x81) and .end_time == null
	$(proves resized retry-exceeded RETRY_EXC_ERR 0x81)
	$(proves unready receiver-not-ready RNR_RETRY_EXC_ERR 0x87)
	$(proves beyond remote-access REM_ACCESS_ERR 0x88)
	$(proves long invalid-request REM_INV_REQ_ERR 0x8a)
	$(proves short local-access LOC_LEN_ERR 0xd7)
	$(proves blocked local-access LOC_PROT_ERR 0x51) and (.hint | contains("ACS"))
END
