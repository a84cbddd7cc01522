#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernels: debug
# Guest: --cpus 8 --memory 3072
# Suite: long
# Timeout: 1200
# Under traffic, the tracer comes and goes; then its targets and their devices do.
. "$TESTS/lib/stress.sh"

traffic_start
for ((round = $(rounds 100 2); round; round--)); do
	insmod "$KO" buffer_kb=64 || die "cannot load"
	streamcheck $TRACER/raw/history >"$WORK/out" || fail "$(<"$WORK/out")"
	((round % 10 != 1)) || head -c 10000 $TRACER/raw/packets_sg_bytes >/dev/null
	rmmod rdmatrace || die "cannot unload"
done

tracer_load buffer_kb=64
check_stream reader packets_sg_bytes
for ((round = $(rounds 5 1); round; round--)); do
	# The devices go first, with connections open and packets in flight.
	{ rdma link del rxe0 && ip link del d0 && ib_down; } || die "cannot remove the devices"
	stop churn
	stop pings
	for module in ib_ipoib rdma_ucm rdma_rxe ib_umad rdma_cm iw_cm ib_cm ib_uverbs ib_core; do
		eventually rmmod $module
	done
	expect_equal "ids without rdma_cm" 0 "$(tracer_status ids)"
	traffic_start
	eventually traced 'cma.event ESTABLISHED'
done
traffic_stop
ib_down
expect_exact reader
