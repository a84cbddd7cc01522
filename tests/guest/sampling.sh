#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The sampler on a device with mlx5's counters and events. sysfs and the driver's own counts of
# reads and queries are the witnesses.
# Suite: long
. "$TESTS/guest/lib/reader.sh"
. "$TESTS/guest/lib/ib.sh"

# shellcheck disable=SC2034 # the assertions read it
DEFAULT_FILE=$WORK/trace
SOFTIB=/sys/module/softib/parameters
CAPTURE=$WORK/watch.pcapng

asked() { paste $SOFTIB/{counter_reads,qp_queries}; }
# True once the reader waits without a time-out.
sleeps() { [[ $(<"/proc/${PID[$1]}/syscall") == "$PPOLL "+([^ ])" 0x2 0x0 "* ]]; }
saved() { rdmatrace -r "$CAPTURE" -e port,qp,dev >"$WORK/trace" 2>/dev/null; grep -Eq -- "$1" "$WORK/trace"; }

# connect NAME: sets QP to the number of the client's.
connect() {
	kcm connect "$1" $IB_FAR 7471 || fail "cannot connect"
	kcm_await "$1" ESTABLISHED
	QP=$(rdma resource show qp link softib0/1 type RC | sed -n '$ s/.* lqpn \([0-9]*\) .*/\1/p')
}

# expect_total DEVICE COUNTER: the saved increases add up to what sysfs has.
expect_total() {
	local sum

	sum=$(sed -n "s|.* $1/1 port.counters .* counters.$2=\([0-9]*\).*|\1|p" "$WORK/trace" | paste -sd+)
	expect_equal "$1's $2" "$(<"/sys/class/infiniband/$1/ports/1/hw_counters/$2")" $((sum))
}

shopt -s extglob
undo ib_down
ib_up datagram silent || fail "the fabric did not come up"
tracer_load
kcm far listen server $IB_FAR 7471 || fail "cannot listen"
ib_fault counter "0 packet_seq_err 4294967290"
ib_fault counter "0 out_of_sequence 1000"

# With no QP connected, nothing is read and no timer runs.
reader watch watch -j -w "$CAPTURE"
eventually sleeps watch
before=$(asked)
ib_ping $IB_FAR || fail "the fabric does not work"
eventually sleeps watch
expect_equal "reads and queries of an idle reader" "$before" "$(asked)"

# What rose while nobody sampled is not put down to the next QP.
ib_fault counter "0 resp_local_length_error 5"
connect healthy
eventually saved ' softib0/1 port.sampling ON '
expect_count 0 ' port.counters '

# A counter that wraps, one that is reset, and flushes are no failure.
ib_fault counter "0 packet_seq_err 3"
eventually saved ' softib0/1 port.counters .* counters.packet_seq_err=9$'
ib_fault counter "0 out_of_sequence 2"
eventually saved ' softib0/1 port.counters .* counters.out_of_sequence=2$'
# The port is described in the first snapshot, because of the listener, and at its first sample.
expect_count 2 ' softib0/1 port.info ACTIVE link_layer=InfiniBand lid=1 '
expect_count 2 " softib0/1 port.gid - gid=$IB_NEAR_GID gid_index=0 gid_type=IB$"
expect_equal "errors so far" "" "$(rdmatrace -r "$CAPTURE" --errors 2>/dev/null)"

# The QP's record comes before the counters'.
connect gives-up
ib_fault retry_exceeded "$QP"
eventually saved ' port.counters .*req_transport_retries_exceeded=1'
expect_in "$(<"$WORK/trace")" " qp.error " "qpn=$QP" req_transport_retries_exceeded=1
eventually grep -q "\"qpn\":$QP,.*\"cause\":\"retry-exceeded\"" "$WORK/watch"

connect not-ready
ib_fault rnr_exceeded "$QP"
eventually saved ' port.counters .*req_rnr_retries_exceeded=1'
eventually grep -q "\"qpn\":$QP,.*\"cause\":\"receiver-not-ready\"" "$WORK/watch"

connect denied
ib_fault remote_access "$QP"
eventually grep -q "\"qpn\":$QP,.*\"cause\":\"remote-access\"" "$WORK/watch"
connect invalid
ib_fault invalid_request "$QP"
eventually grep -q "\"qpn\":$QP,.*\"cause\":" "$WORK/watch"

# Sampling ends with the last QP.
for name in healthy gives-up not-ready denied invalid server; do kcm close $name; done
eventually saved ' softib0/1 port.sampling OFF '
eventually sleeps watch
reader_ends watch INT
saved . || fail "the capture is empty"
for name in req_cqe_error local_ack_timeout_err rnr_nak_retry_err req_remote_access_errors \
	req_remote_invalid_request; do
	expect_total softib0 $name
done
expect_total softib1 out_of_buffer
expect_total softib1 resp_remote_access_errors
# Only newer kernels have a hook for the events of the kernel's own QPs.
if ! grep -q '^unseen: events of kernel QPs' $TRACER/status; then
	expect_line ' softib1/1 dev.event QP_ACCESS_ERR '
	expect_line ' softib1/1 dev.event QP_REQ_ERR '
fi
sort -c -s -k1,1 "$WORK/trace" || fail "the capture is not in the order of time"
expect_same "$WORK/trace" <(rdmatrace -r "$CAPTURE" "$CAPTURE" -e port,qp,dev)
expect_same "$WORK/watch" <(rdmatrace watch -j -r "$CAPTURE")
# In text, the failures of one consumer towards one peer share a line.
rdmatrace watch -r "$CAPTURE" | tee "$WORK/text"
expect_line ' job=kcm@.* of its ends failed' "$WORK/text"
(($(wc -l <"$WORK/text") < $(wc -l <"$WORK/watch"))) || fail "each end has a line of text"
expect_equal "messages" "" "$(<"$WORK/watch.err")"

# A connection that is older than the reader is sampled too, but not on a device that is left out.
kcm far listen server $IB_FAR 7471 || fail "cannot listen"
connect older
before=$(asked | sed 's/[0-9]*,//g')
reader spare watch --no-sample softib1 -w "$CAPTURE"
eventually saved ' softib0/1 port.sampling ON '

# A device that fails is named once, and tried again. What rose meanwhile is not lost.
echo Y,N >$SOFTIB/counters_fail
eventually saved ' softib0/1 port.sampling FAILED '
ib_fault counter "0 packet_seq_err 26"
echo N,N >$SOFTIB/counters_fail
eventually saved ' softib0/1 port.counters .* counters.packet_seq_err=23$'
reader_ends spare TERM
expect_count 1 'cannot read the counters of softib0/1 \(Input/output error\)' "$WORK/spare.err"
expect_count 0 ' softib1/1 port\.'
expect_equal "softib1's reads and queries" "$before" "$(asked | sed 's/[0-9]*,//g')"
