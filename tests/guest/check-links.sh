#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `check` and the service on an idle node whose links go wrong. The witnesses are the driver's
# counters and log, and a program that fails.
# Beds: mlx5-ib mlx5-eth
# Suite: long
# Timeout: 300
. "$TESTS/guest/lib/check.sh"

has_finding() { has_metric "check_findings{check=\"$1\",severity=\"$2\",dev=\"$3\"} 1"; }
has_no_finding() { grep -q '^# TYPE rdmatrace_check' "$WORK/metrics" && ! grep -q '^rdmatrace_check' "$WORK/metrics"; }
# On Ethernet the driver fetches the count after it has been asked for it.
ERRORS=/sys/class/infiniband/$DEV1/ports/1/counters/symbol_error
[[ $MLX5 == ib* ]] || ERRORS=/sys/class/net/v1/statistics/rx_crc_errors
has_errors() { (($(<"$ERRORS") == $1)); }
# Ethernet's events come up to a second late.
has_event() { [[ $(grep " $DEV0/1 dev.event PORT_" $TRACER/trace | tail -n 1) == *"$1"* ]]; }
take_down() { fault 0 link down; eventually has_event PORT_ERR; }
bring_up() { fault 0 link up; eventually has_event PORT_ACTIVE; }

if [[ $MLX5 == eth* ]]; then
	echo "--- A port that is not used"
	roce_up
	says 0 "No findings." "$DEV1/1: DOWN" -- rdmatrace check -v
	says 3 "fail port-down $DEV1/1" -- rdmatrace check -i "$DEV1"
	ip address flush dev d0
	ip link set d0 down
	roce_pair
	answer_arp_only_for_own
fi

echo "--- Totals from before say nothing"
fault 1 bit_errors 500
eventually has_errors 500
tracer_load
says 0 "No findings." "Not checked: link-errors of $DEV0/1, $DEV1/1" -- rdmatrace check
export RDMATRACE_STATE=$WORK/state
start_service
eventually has_no_finding
says 0 "No findings." "link-flapping" -- rdmatrace check
did_not_say "Not checked"

echo "--- Errors that grow"
fault 1 bit_errors 23
eventually has_errors 523
says 0 "warn link-errors $DEV1/1: The link's error counters rose by 23 between" "${ERRORS##*/}" -- rdmatrace check

echo "--- One loss of the link is no flapping, but five are"
target
initiator_bg cut write -W -T 0
await cut transferred
take_down
poke cut
await cut status=12
finish cut
end target
says 3 "fail port-down $DEV0/1: The port is DOWN" " since 20" -- rdmatrace check
says 0 "Ports that are down: $DEV0/1." -- rdmatrace status
eventually has_finding port-down fail "$DEV0"
has_finding link-errors warn "$DEV1" || fail "the service has missed the errors"
bring_up
says 0 -- rdmatrace check
did_not_say "$DEV0/1:"
for _ in 2 3 4; do take_down && bring_up; done
take_down
says 3 "fail port-down" "fail link-flapping $DEV0/1: The link went down 5 times between" -- rdmatrace check
eventually has_finding link-flapping fail "$DEV0"

echo "--- The service's captures tell the same, and a restart loses nothing"
end watch
says 3 "fail port-down $HOSTNAME $DEV0/1" "fail link-flapping $HOSTNAME $DEV0/1: The link went down 5 times" -- \
	rdmatrace check -r "$WORK/service.pcapng"
expect_in "$(<"$WORK/out")" "warn link-errors $HOSTNAME $DEV1/1: The link's error counters rose by 23"
rm "$WORK/metrics"
start_service
eventually has_finding link-flapping fail "$DEV0"
bring_up
repaired=@$EPOCHREALTIME
says 0 "No findings." -- rdmatrace check --since "$repaired"

echo "--- Faults of the adapter"
mark_kernel_log
fault 1 overheat
eventually kernel_said "High temperature on sensors"
says 0 "warn adapter-fault $DEV1: The adapter reported 1 fault at" overheated -- rdmatrace check --since "$repaired"
fault 1 syndrome 8
eventually has_finding adapter-fault fail "$DEV1"
says 3 "fail adapter-fault $DEV1" "its firmware had a fault (HW_FATAL_ERR)" -- rdmatrace check --since "$repaired"
end watch

echo "--- Events that are not recorded pass for nothing"
echo cma >$PARAMETERS/events
says 0 "Not checked: link-flapping, adapter-fault (in part" -- rdmatrace check --since now

echo "--- Firmware that does not answer holds it up for seconds, not for a minute"
fault 0 stall ACCESS_REG
says 0 "warn adapter-fault $DEV0/1: The driver did not tell" "Not checked: port-down, link-degraded of $DEV0/1" -- \
	rdmatrace check --since now
has_stalled_command 0 || fail "no command was stalled"
mend
