#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The sampler follows devices that come, change their name and go, and a snapshot has the QPs
# that are older than the module.
# Suite: long
. "$TESTS/guest/lib/reader.sh"

# shellcheck disable=SC2034 # the assertions read it
DEFAULT_FILE=$WORK/trace
CAPTURE=$WORK/live.pcapng

saved() { rdmatrace -r "$CAPTURE" -e port >"$WORK/trace" 2>/dev/null; grep -Eq -- "$1" "$WORK/trace"; }

tracer_load
reader live -j -w "$CAPTURE" -- sleep 1000
roce_pair
undo "rdma link del renamed"

# The QP fails at once, on a device that has never been read.
target -e 0
initiator sender send -R 0
expect sender "completion status=13"
eventually saved ' rxe0/1 port.counters .*retry_rnr_exceeded_err=1'
expect_line " rxe0/1 port.gid - gid=::ffff:$A gid_index=1 gid_type=ROCE_V2 netdev=v0$"
end target

TARGET=holder target
initiator_bg job write -W
await job transferred
rdma dev set rxe0 name renamed || fail "cannot rename rxe0"
lose all
poke job
finish job
eventually saved ' renamed/1 port.counters .*retry_exceeded_err=1'
rdma link del renamed
kill -TERM "${PID[live]}"
finish live
saved ' rxe1/1 port.sampling OFF ' || fail "the coverage of rxe1 never ended"
expect_count 0 'cannot' "$WORK/live.err"
expect_equal "what is shown of ports" '"type":"port.counters"' \
	"$(grep -o '"type":"port[^"]*"' "$WORK/live" | sort -u)"
expect_same "$WORK/live" <(rdmatrace -j -r "$CAPTURE")

# Filters that choose connections leave their ports' records in a capture.
rdmatrace -r "$CAPTURE" --errors -p "${PID[holder]}" -w "$WORK/few.pcapng" 2>/dev/null
expect_same "$WORK/trace" <(rdmatrace -r "$WORK/few.pcapng" -e port)

tracer_reload
CAPTURE=$WORK/snapshot.pcapng
rdmatrace --dump -w "$CAPTURE" 2>/dev/null
saved " rxe1/1 port.gid - gid=::ffff:$B " || fail "the snapshot lacks the port's GIDs"
rdmatrace conns -j -r "$CAPTURE" >"$WORK/old"
expect_count 1 . "$WORK/old"
expect_line "\"role\":\"direct\",\"owner\":\"verbsdrive\",\"pid\":${PID[holder]},.*\"outcome\":\"established\"" "$WORK/old"

# Without sysfs there is nothing to sample, and all else works.
expect_exit 7 unshare -m sh -c 'mount -t tmpfs none /sys/class && exec rdmatrace watch -- sh -c "exit 7"'
expect_equal "messages" "" "$(<"$WORK/err")"
