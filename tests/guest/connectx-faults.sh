#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each fault of the emulated ConnectX shows where the real driver and real programs would show it.
# The scenarios cover lost wires, lost CM messages and the subnet administrator.
# Beds: mlx5-eth mlx5-ib
# Suite: long
. "$TESTS/guest/lib/connectx.sh"

# transfer NAME OPTION...: writes that must all succeed.
transfer() {
	target
	initiator "$1" write -i 1 "${@:2}"
	end target
	expect "$1" transferred exit=0
}

has_risen() { (($(counter "$1" "$2") > ${3:-0})) || fail "$2 of $1 is only $(counter "$1" "$2")"; }
is_down() { ! is_active "$1"; }
is_roce() { [[ $MLX5 == eth* ]]; }

# The tracer is loaded, so that its probes meet each of these.
tracer_load
direct_pair
uncache_counters
mark_kernel_log

# Each resize finds an entry that was not polled, and the entries wrap round in either size.
transfer resized -c 3 -z 15 -n 41
expect_count 21 'resized to 15$' "$LOGS/resized"
expect_count 20 'resized to 3$' "$LOGS/resized"

lose percent 5
transfer lossy -s 16384 -n 23
has_risen "$DEV0" packet_seq_err
expect_equal "the responder's count of gaps" "$(counter "$DEV0" packet_seq_err)" \
	"$(counter "$DEV1" out_of_sequence)"
mend

fault 0 pause 1000
transfer paused -n 23
if is_roce; then
	expect_line ' rx_pause_ctrl_phy: 23$' <(ethtool -S v0)
	fault 0 mark 100
	transfer marked -n 23
	expect_equal "marks, and notices sent and handled" "23 23 23" "$(counter "$DEV1" \
		np_ecn_marked_roce_packets) $(counter "$DEV1" np_cnp_sent) $(counter "$DEV0" rp_cnp_handled)"
else
	has_risen "$DEV0" port_xmit_wait
fi
mend

downed=$(counter "$DEV0" link_downed)
target
initiator_bg flapped write -W
await flapped transferred
fault 0 link down
await flapped "port error"
poke flapped
fault 0 link up
finish flapped
end target
expect flapped "port error" transferred exit=0
expect_equal link_downed $((downed + 1)) "$(counter "$DEV0" link_downed)"

fault 0 cable unplugged
eventually kernel_said "Cable unplugged"
eventually is_down "$DEV0"
fault 0 cable error 7
eventually kernel_said "Bad or shorted cable"
fault 0 cable plugged
eventually is_active "$DEV0"
fault 0 overheat
eventually kernel_said "High temperature on sensors"

# The status and the syndrome are those of a real failure. For a process the driver logs neither.
fault 0 fail RST2INIT_QP 3 0x177405
run refused verbsdrive connect "$DEV0"
expect refused "ibv_modify_qp INIT failed errno=22"
fault 0 fail QUERY_Q_COUNTER 3 0x177405
expect_failure "Invalid argument" counter "$DEV0" out_of_buffer
kernel_said "syndrome (0x177405)" || fail "the driver did not log the syndrome"

target
initiator_bg broken write -W
await broken transferred
fault 0 qp_error "$(sed -n 's/^connected qpn=\([0-9]*\).*/\1/p' "$LOGS/broken")"
await broken "local work queue catastrophic error"
poke broken
finish broken
end target
expect broken "completion status=5 "

# The driver finds the fault, tells its users, resets the firmware and comes back.
target
initiator_bg crashed write -W
await crashed transferred
fault 0 crash 1
await crashed "local catastrophic error"
stop crashed
end target
kernel_said "firmware internal error" || fail "the driver did not log the fault"
eventually verbsdrive reg "$DEV0"
