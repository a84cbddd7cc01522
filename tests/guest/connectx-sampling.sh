#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The sampler on the mlx5 driver: what it costs the firmware, firmware that does not answer, and
# devices in switchdev mode, in a bond and in a pod. The model's count of commands is the witness.
# Beds: mlx5-eth
# Suite: long
. "$TESTS/guest/lib/reader.sh"

# shellcheck disable=SC2034 # the assertions read it
DEFAULT_FILE=$WORK/trace
CAPTURE=$WORK/watch.pcapng

saved() { rdmatrace -r "$CAPTURE" -e port >"$WORK/trace" 2>/dev/null; grep -Eq -- "$1" "$WORK/trace"; }
last_state_is() { saved . && [[ $(grep " $DEV0/1 port.sampling " "$WORK/trace" | tail -n 1) == *" $1 "* ]]; }
denials_are() { saved . && (($(grep -c " $DEV0/1 .*req_remote_access_errors=1" "$WORK/trace") == $1)); }
has_answered() { (($(commands_answered 0) >= $1)); }

# hold NAME: a job that has transferred, and waits for a poke.
hold() {
	TARGET=$1-target target
	initiator_bg "$1" write -W
	await "$1" transferred
}

# A job that fails with its first request. The arguments come before its command.
deny() {
	target
	run denied "$@" verbsdrive write -o 65536 "$DEV0" "$WORK"/{initiator,target}$PAIRS
	end target
}

# The same job, but over before the reader can take a sample.
deny_unseen() {
	kill -STOP "${PID[watch]}"
	deny
	kill -CONT "${PID[watch]}"
}

# Four samples must cost at most 9 commands a second, with one reading of the pauses in between.
# A slow guest only makes that easier.
expect_few_commands() {
	local begun=${EPOCHREALTIME/./} before used

	before=$(commands_answered 0)
	eventually has_answered $((before + 32))
	used=$(($(commands_answered 0) - before))
	echo "$used commands in $(((${EPOCHREALTIME/./} - begun) / 1000)) ms"
	((used <= 9 * (${EPOCHREALTIME/./} - begun + 1000000) / 1000000 + 35)) || fail "too many commands"
}

# Shows the reader $DEV0 as in switchdev mode, with the real counters in the device's directory.
as_switchdev() {
	# shellcheck disable=SC2016 # for the inner shell
	exec unshare -m bash -ec '
		real=$(realpath "/sys/class/infiniband/$DEV0")/ports/1
		mount -t tmpfs none /sys/class/infiniband
		cd /sys/class/infiniband
		mkdir -p "$DEV0"/ports/{1,2}/hw_counters
		echo 7 | tee "$DEV0"/ports/{1,2}/hw_counters/vport_req_cqe_error >/dev/null
		ln -s "$real/hw_counters" "$DEV0"
		ln -s "$real"/{counters,gids,link_layer,state} "$DEV0/ports/1"
		exec "$@"' - "$@"
}

tracer_load
roce_pair
reader watch watch -j -w "$CAPTURE" --metrics "$WORK/metrics"

echo "--- A job that fails before the first sample"
deny_unseen
eventually denials_are 1
eventually last_state_is OFF

echo "--- Another, after a QP that was never connected"
fault 0 fail RST2INIT_QP 3 0x177405
run unused verbsdrive connect "$DEV0"
deny_unseen
hold job
eventually last_state_is ON
eventually denials_are 2

echo "--- The cost of a busy port"
expect_few_commands

echo "--- A listing that fails does not make the port idle"
fault 0 fail QUERY_QP 3 0x177405
deny
eventually denials_are 3
last_state_is ON || fail "the port is no longer sampled"

echo "--- Firmware that does not answer holds up nothing else"
fault 0 stall QUERY_Q_COUNTER
eventually last_state_is FAILED
has_stalled_command 0 || fail "nothing hangs"
target -e 0
initiator unready send -R 0
end target
eventually saved " $DEV1/1 port.counters .*out_of_buffer=1"
run refused cmdrive client -s $A $B 7479
eventually grep '"cause":"no-listener"' "$WORK/watch"
eventually grep 'cause="no-listener"' "$WORK/metrics"
mend
eventually last_state_is ON
expect_count 1 "cannot read the counters of $DEV0/1 \(Connection timed out\)" "$WORK/watch.err"

fault 0 stall QUERY_QP
deny
eventually denials_are 4
reader_ends watch TERM
expect_exit 0 rdmatrace --dump -w "$WORK/dump"
expect_in "$(rdmatrace conns -r "$WORK/dump")" established
has_stalled_command 0 || fail "the readers have waited for the driver"
rmmod rdmatrace || fail "a worker holds the module"
mend
tracer_load

echo "--- Switchdev mode"
start switchdev as_switchdev rdmatrace watch -w "$CAPTURE"
eventually reader_waits "${PID[switchdev]}"
eventually last_state_is ON
expect_few_commands
deny
eventually denials_are 1
end switchdev
stop job
stop job-target

echo "--- A device in a pod's namespace, from before the reader"
undo "ip netns del pod; eventually rdma system set netns shared"
{
	rdma system set netns exclusive && ip netns add pod && rdma dev set "$DEV0" netns pod &&
		ip link set v0 netns pod && ip -n pod address add $A/24 dev v0 && ip -n pod link set v0 up &&
		ip -n pod neigh add $B lladdr 02:00:00:00:00:02 dev v0
} || fail "cannot make the pod"
eventually ip netns exec pod grep -q ACTIVE "/sys/class/infiniband/$DEV0/ports/1/state"
reader watch watch -j -w "$CAPTURE"
deny ip netns exec pod
eventually denials_are 1
eventually last_state_is OFF
reader_ends watch TERM
expect_equal "messages" "" "$(<"$WORK/watch.err")"

echo "--- A bond that loses its second leg"
modprobe bonding max_bonds=0 || fail "cannot load bonding"
undo "ip link del bond0; ip link del leg"
ip -batch - <<-END || fail "cannot make the bond"
	link add bond0 type bond
	link add leg type veth peer name switch
	link set v1 down
	link set v1 master bond0
	link set leg master bond0
	link set switch up
END
rdma dev set "$DEV1" name mlx5_bond_0 || fail "cannot rename $DEV1"
downed() {
	rdmatrace --dump -w "$WORK/dump" 2>/dev/null
	grep -m 1 -aoP '^counter mlx5_bond_0/1 link_downed \K.*' "$WORK/dump"
}
before=$(downed)
ip link set switch down
expect_equal "link_downed" $((before + 1)) "$(downed)"
