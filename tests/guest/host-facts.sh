#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A capture holds this host's ports, counters and status. sysfs, iproute2's rdma and the driver's
# own count of reads are the witnesses.
. "$TESTS/guest/lib/reader.sh"
. "$TESTS/guest/lib/ib.sh"

DEFAULT_FILE=$WORK/capture
PORT=/sys/class/infiniband/softib0/ports/1

undo ib_down
ib_up datagram silent || fail "the fabric did not come up"
tracer_load
ib_fault counter "0 packet_seq_err 23"
ib_fault port_down 1
undo ib_fault port_up 1

expect_exit 0 rdmatrace --dump -w "$DEFAULT_FILE"
expect_in "$(rdma link show softib1/1)" "state DOWN"
expect_line '^port softib0/1 state ACTIVE$'
expect_line '^port softib1/1 state DOWN$'
expect_line "^port softib0/1 link_layer $(<$PORT/link_layer)$"
grep -qaxF "port softib0/1 rate $(<$PORT/rate)" "$DEFAULT_FILE" || fail "the rate is missing"
expect_line '^counter softib0/1 packet_seq_err 23$'
# Of the counters that are 0, only those of the link are there.
expect_line '^counter softib0/1 link_downed 0$'
expect_count 0 '^counter .* out_of_sequence '
expect_line "^status max_ids $(sed -n 's/^max_ids: //p' $TRACER/status)$"

# A device that is not to be sampled is not asked for facts either.
before=$(cut -d, -f1 /sys/module/softib/parameters/counter_reads)
expect_exit 0 rdmatrace --dump --no-sample softib0 -w "$DEFAULT_FILE"
expect_equal "reads" "$before" "$(cut -d, -f1 /sys/module/softib/parameters/counter_reads)"
expect_line '^port softib0/1 state not asked$'
expect_count 0 '^counter softib0/1 '

# A capture ends with the facts of its end. They are read anew once they are a second old.
reader live -w "$DEFAULT_FILE"
begun=$SECONDS
ib_fault counter "0 packet_seq_err 29"
seconds_have_passed() { ((SECONDS > begun + 1)); }
eventually seconds_have_passed
reader_ends live INT
expect_equal "the counter" "23 29" \
	"$(grep -aoP '^counter softib0/1 packet_seq_err \K.*' "$DEFAULT_FILE" | paste -sd' ')"
