#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Failed verbs calls, against what the programs themselves were told.
# Suite: long
. "$TESTS/guest/lib/trace.sh"

# play NAME ARGUMENT...: runs badcalls under that name, so that its records can be told apart.
play() {
	cp "$(command -v badcalls)" "$WORK/$1"
	run "$1" "$WORK/$1" "$@"
	expect "$1" exit=0
}

told() { grep -E "^[a-z_]+ [1-9]" "$LOGS/$1"; } # NAME
recorded() { jq -r "select(.owner == \"$1\" and .call) | \"\(.call) \(-.ret)\"" "$WORK/json"; }

tracer_load
roce_pair
ibv_devinfo -v >/dev/null || fail "ibv_devinfo failed"
play mistakes
play trials
play retries
play repeat 23
# The limit does not apply to root, so it must not be blamed.
run exempt prlimit --memlock=4096 verbsdrive reg -B rxe0
snapshot_json

expect_equal "the mistakes" "$(told mistakes)" "$(recorded mistakes)"
expect_equal "the trials" "$(told trials | grep -v query_gid)" "$(recorded trials)"
expect_equal "the repeats" "$(told repeat)" "$(recorded repeat)"
wrong='.type == "verbs.call" and .owner == "mistakes" and .failure and .dev == "rxe0"'
expect_json <<-END
	0 .owner == "ibv_devinfo" or (.owner == "trials" and .failure)
	7 $wrong
	1 $wrong and .call == "reg_dmabuf_mr" and .length == 65536 and .fd == 23
	1 $wrong and .call == "reg_mr" and .length == 65536 and .access == ["REMOTE_WRITE"]
	1 $wrong and .call == "create_cq" and .cqe > .device_max_cqe and .device_max_cqe > 0
	1 $wrong and .call == "create_srq" and .max_recv_wr == 1073741824
	1 $wrong and .call == "create_qp" and .qp_type == "RC" and .max_send_wr == 1073741824
	1 $wrong and .call == "modify_qp" and .port_num == 7
	1 $wrong and .call == "devx_obj_modify" and .fw_command == "INIT2RTR_QP"
	1 .type == "qp.modify" and .owner == "mistakes" and .failure
	1 .owner == "retries" and .call == "create_qp" and .ret == 0 and .retries == 2 and .max_inline_data == 64
	1 .owner == "retries" and .call == "reg_mr" and .ret == 0 and .retries == 1
	1 .owner == "verbsdrive" and .memlock_unlimited and (.over_limit | not)
END

rdmatrace conns -j >"$WORK/json"
expect_json <<-END
	5 .role == "call" and .owner == "mistakes" and .cause == "call-failed" and .uid == 0
	3 .owner == "mistakes" and .cause == "resource-limit" and (.explanation // "" | contains("and the device allows"))
	0 .owner == "retries" or .owner == "trials"
	1 .owner == "repeat" and .outcome == "failed" and .retries == 22
END

# More calls wait than the probe can follow. That must cast no doubt on a connection.
server -w 600000
client_bg -H -1 -w 600000
await client ESTABLISHED
play crowd 300 ::ffff:192.0.2.99
snapshot
expect_line 'lost missed .*calls_only=true'
rdmatrace conns -j >"$WORK/json"
expect_json <<<'2 .owner == "cmdrive" and .outcome == "established" and .complete'
