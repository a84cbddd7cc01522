# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the stress tests: background traffic. The harness looks for leaks when the guest stops.
. "$TESTS/lib/trace.sh"

# rounds FULL FEW: STRESS=full asks for the first.
rounds() { if [ "${STRESS:-}" = full ]; then echo "$1"; else echo "$2"; fi; }

# Connections over soft-RoCE, and pings in IPoIB's connected mode.
traffic_start() {
	[ -e /sys/class/infiniband/rxe0 ] || roce_up
	[ -e /sys/class/infiniband/softib0 ] || fabric_up connected
	start churn cmchurn connect "$A" 100000000
	start pings ping -q -i 0.1 "$IB_FAR"
}

traffic_stop() {
	kill -0 "${PID[churn]}" "${PID[pings]}" || fail "the traffic did not survive"
	stop churn
	stop pings
	# Timers of closed connections go on firing for a while.
	[ ! -e "$TRACER" ] || eventually is_idle
}
