#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The live reader: its modes, how it ends, and that a capture replays as what was seen live.
. "$TESTS/guest/lib/reader.sh"

# Captures of the same events differ in the host's facts, so only their packets are compared.
packets() { cat "$1"* | perl "$TESTS/fixtures/forge.pl" packets; }
same_packets() { [[ $(packets "$1") && $(packets "$1") == "$(packets "$2")" ]]; }

roce_up
tracer_load
cmchurn resolve $A 3 >/dev/null || fail "cmchurn failed"

reader text
reader json -j
reader verbose -v
reader history --history
reader saver -w "$WORK/live.pcapng"
reader killed -w "$WORK/killed.pcapng"
reader five -c 5 -e cma.event
reader ucma --format rdmaucma
reader madd --format mad.d
cmchurn connect $A 23 >/dev/null || fail "cmchurn failed"
record_no_more

reader_ends five
expect_count 5 . "$WORK/five"
eventually grep -q EVENTS_CHANGED "$WORK/text"
kill -USR1 "${PID[text]}"
eventually grep -q "events shown" "$WORK/text.err"
reader_ends text INT
for name in json verbose history ucma madd; do reader_ends $name TERM; done
reader_ends saver HUP

expect_count $((23 * 7)) ' cma\.event ' "$WORK/text"
expect_count $((23 * 7 + 3 * 2)) ' cma\.event ' "$WORK/history"
expect_count 2 "^rdmatrace: $(wc -l <"$WORK/text") events shown, 0 lost$" "$WORK/text.err"
expect_same $TRACER/trace "$WORK/history"
expect_same $TRACER/trace <(rdmatrace --dump)
rdmatrace --dump -w "$WORK/history.pcapng" 2>/dev/null
expect_same $TRACER/trace <(rdmatrace -r "$WORK/history.pcapng")
expect_same $TRACER/trace <(rdmatrace -r - <$TRACER/raw/history)

# What comes from the module is saved in bulk, and what comes from a file record by record.
# Without --no-sample, the snapshot of the first would add the ports' GIDs.
mkdir "$WORK"/{bulk,single}
rdmatrace --dump --no-sample all -C 0.1 -w "$WORK/bulk/c" 2>"$WORK/bulk.err"
rdmatrace -r - -C 0.1 -w "$WORK/single/c" <$TRACER/raw/history 2>"$WORK/single.err"
[ -s "$WORK/bulk/c2" ] || fail "the capture was not rotated"
expect_equal "files far beyond the limit" "" "$(find "$WORK/bulk" -size +105000c)"
same_packets "$WORK"/{bulk,single}/c || fail "saving in bulk gives other packets"
expect_same "$WORK"/{bulk,single}.err

replay() { rdmatrace -r "$WORK/live.pcapng" "$@"; }
expect_same "$WORK/text" <(replay)
expect_same "$WORK/json" <(replay -j)
expect_same "$WORK/verbose" <(replay -v)
expect_same "$WORK/ucma" <(replay --format rdmaucma)
expect_same "$WORK/madd" <(replay --format mad.d)
expect_equal "the capture's mode" 600 "$(stat -c %a "$WORK/live.pcapng")"
expect_count $((23 * 7)) "^[0-9:]{8}  [a-z ]{16} IPv4   $A:[0-9]+ +$A:[0-9]+ *$" "$WORK/ucma"
expect_count 23 ' cm_send_handler:rxe0:1 REQ WR_FLUSH_ERR\(5\) REQ_SENT$' "$WORK/madd"
expect_count 23 ' cm_recv_handler:rxe0:1 DREQ SUCCESS\(0\)$' "$WORK/madd"

# A reader writes what it has read without being asked, so kill -9 loses nothing.
eventually same_packets "$WORK/live.pcapng" "$WORK/killed.pcapng"
stop killed

echo cma,cm >$PARAMETERS/events
rdmatrace -e cma.event -- cmchurn resolve $A 7 >"$WORK/command" 2>/dev/null
expect_equal "exit status with a command" 0 $?
expect_count 14 ' cma\.event ' "$WORK/command"
rdmatrace -j -- cmchurn resolve $A 1 2>/dev/null | jq -e .type >/dev/null ||
	fail "the command's output got into the JSON"
expect_exit 7 rdmatrace -- sh -c 'exit 7'
expect_exit 137 rdmatrace -- sh -c 'kill -9 $$'
expect_exit 127 rdmatrace -- no-such-program
expect_exit 3 rdmatrace -c 1 -- sh -c "cmchurn resolve $A 50; exit 3"
# shellcheck disable=SC2016 # for the inner shell
expect_exit 143 rdmatrace -- sh -c 'kill -TERM $PPID; exec sleep 100'
expect_exit 0 rdmatrace --until now

# The reader must notice that its pipe has closed, although it has nothing more to write.
timeout 60 rdmatrace --history -e tracer 2>"$WORK/pipe.err" | head -n 1 >/dev/null
expect_equal "exit status on a closed pipe" 0 "${PIPESTATUS[0]}"
expect_count 1 . "$WORK/pipe.err"
expect_count 1 'events? shown, 0 lost$' "$WORK/pipe.err"
