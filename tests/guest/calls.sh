#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Calls with their results, retransmissions, and what request handlers returned.
. "$TESTS/guest/lib/trace.sh"

roce_pair
tracer_load

server -H -1
run second cmdrive server $B $PORT
client_bg -H -1
await server ESTABLISHED
killed=${PID[server]}
stop server
finish client

server -m reject -p 6e6f
client
finish server
server -m badaccept
client
finish server
run nowhere cmdrive client 203.0.113.9 $PORT
join_group multicast

# A call that is refused, and changes nothing, does not end the attempt.
start ignorer cmdrive server -m ignore -w 600000 $B 7473
await ignorer listening
start twice cmdrive client -m twice -w 600000 -s $A $B 7473
await twice connecting
expect_equal "the outcome after a second connect" connecting \
	"$(rdmatrace conns -j -p "${PID[twice]}" | jq -r .outcome)"
stop twice
stop ignorer

ip addr add 192.0.2.3/24 dev v1
start elsewhere cmdrive server 192.0.2.3 $PORT
await elsewhere listening
client
stop elsewhere

kcm listen busy $B 7472 fail
run client cmdrive client -s $A $B 7472
undo ib_down
kcm close busy

lose rep 1
server
client
finish server
snapshot_json

expect_json <<-END
	1 .call == "bind_addr" and .ret < 0 and .error == "EADDRINUSE" and .sport == 7471
	1 .call == "resolve_addr" and .error == "ENETUNREACH" and .dst == "203.0.113.9"
	# rdma_cm's own calls, inside a failing accept and inside resolve_addr, are not the owner's.
	1 .call == "accept" and .error == "EINVAL"
	1 .call == "connect" and .error == "EINVAL"
	1 .call == "reject"
	1 .call == "reject" and .ret == 0 and .private_data == "6e6f"
	0 .call == "bind_addr" and .role == "active"
	1 .call == "join_multicast" and .ret == 0 and .owner == "mckey"
	0 .type == "cma.call" and .call != "destroy_id" and (.duration_ns | not)
	1 .call == "destroy_id" and .pid == $killed and .role == "passive" and .signal == "SIGKILL" and .failure
	0 .call == "destroy_id" and .role == "active" and .signal and .dport != 7473
	1 .type == "cm.handler" and .error == "EINVAL" and .listeners[0].src == "192.0.2.3"
	1 .type == "cma.handler" and .ret < 0 and .owner == "kcm"
	$(cm_counter tx_retries/rep) .type == "cm.resend" and .msg == "REP" and .id
	1 .type == "cm.sent" and .msg == "REP" and .retries == 1
END
