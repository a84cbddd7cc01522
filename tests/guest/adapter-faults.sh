#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults of an mlx5 adapter are events, and the cause of what they break. The witness is the
# driver's own log. A crash of the firmware is a scenario.
# Beds: mlx5-ib
# Suite: long
# Timeout: 300
. "$TESTS/guest/lib/trace.sh"

# hold NAME: a job that has transferred, and waits for a poke.
hold() {
	tracer_reload
	mark_kernel_log
	TARGET=$1-target target
	initiator_bg "$1" write -W
	await "$1" transferred
}

# expect_cause NAME CAUSE EVENT: ends the job. The event and its cause must have been recorded.
expect_cause() {
	stop "$1"
	end "$1-target"
	expect_count 1 " $DEV0 dev.event $3" $TRACER/trace
	expect_in "$(rdmatrace conns)" "Causes: 1 $2"
	expect_in "$(rdmatrace incidents)" "$DEV0/1 on $HOSTNAME  $2" "1 incident "
}

is_back() { verbsdrive reg "$DEV0"; }

tracer_load

echo "--- Warnings break nothing"
hold healthy
fault 0 overheat
fault 0 syndrome 8
eventually kernel_said "High temperature on sensors"
eventually traced " $DEV0 dev.event FIRMWARE_FAULT fault=HW_FATAL_ERR"
expect_count 1 " $DEV0 dev.event OVERHEATED fault=CHIP" $TRACER/trace
poke healthy
finish healthy
end healthy-target
expect_in "$(rdmatrace conns)" "2 connection ends: 2 closed"

echo "--- The cable"
hold cable
fault 0 cable error 7
poke cable
await cable status=12
kernel_said "Bad or shorted cable" || fail "the driver did not log the fault"
expect_cause cable adapter-fault "CABLE_ERROR fault=BAD_CABLE"
fault 0 cable plugged

hold unplugged
fault 0 cable unplugged
poke unplugged
await unplugged status=12
expect_cause unplugged port-down CABLE_UNPLUGGED
fault 0 cable plugged

echo "--- PCIe"
hold pcie
start pcierror insmod "${KO%/*}/pcierror.ko" function="${FUNCTIONS[0]}"
await pcie "local catastrophic error"
finish pcierror
rmmod pcierror
expect_cause pcie adapter-fault "PCIE_ERROR fault=FROZEN"
eventually is_back

hold gone
fault 0 off_bus
await gone "local catastrophic error"
eventually traced "DEVICE_(REMOVE|FATAL)"
expect_cause gone adapter-fault "PCIE_ERROR fault=UNREADABLE"
