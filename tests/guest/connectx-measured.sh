#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The emulated ConnectX fails as real ones do. The statuses, vendor errors, counters and times are
# those that unionxic/rdma-fault-characterization (MIT) measured from a ConnectX-6 to a ConnectX-5,
# over RoCE v2, with one request in flight.
# Beds: mlx5-eth
. "$TESTS/guest/lib/connectx.sh"

# measured FAULT TARGET_OPTIONS INITIATOR_ARGUMENTS STATUS VENDOR_ERR RESPONDER_RISE REQUESTER_RISE...
# shellcheck disable=SC2086 # lists
measured() {
	echo "$1"
	target -e 0 $2
	initiator "$1" $3
	end target
	expect "$1" "status=$4 " "vendor_err=$5 "
	expect_rises "$DEV1" $6
	expect_rises "$DEV0" req_cqe_error=1 "${@:7}"
}

roce_pair
uncache_counters
measured sge-too-long "" "write -b 4096 -s 8192" 4 0x53 ""
measured bad-lkey "" "write -k 1" 4 0x52 ""
measured mr-not-writable "" "read -a 0" 4 0x33 rx_read_requests=1
measured no-remote-write-right "-A 1" write 9 0x8a "" req_remote_invalid_request=1
measured out-of-range "" "write -o 65536" 10 0x88 rx_write_requests=1 req_remote_access_errors=1
measured no-receive-posted "" "send -R 0" 13 0x87 out_of_buffer=1 \
	rnr_nak_retry_err=1 req_rnr_retries_exceeded=1
measured peer-gone "" "write -T 7 -q 1000" 12 0x81 "" \
	local_ack_timeout_err=6 roce_adp_retrans=8 req_transport_retries_exceeded=1

lose all
# An ACK time-out of 0 keeps the request pending, with no retransmission.
measured own-qp-moved-to-err "" "write -t 0 -E" 5 0xf5 ""
eventually gives_up_within 3500 3800 -t 14
