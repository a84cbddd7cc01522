# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reading and writing captures, and the stream of a mock module.
. "$TESTS/host/lib/reader.sh"

cases_of_a_released_format_is_still_read() { (cd "$FIXTURES" && printf '%s\n' format-*); }

# Its capture must still give the saved output. The JSON may have gained keys.
test_a_released_format_is_still_read() {
	expect_same "$FIXTURES/$1/expected.txt" <(rdmatrace -r "$FIXTURES/$1/capture.pcapng")
	expect_exit 0 rdmatrace -j -r "$FIXTURES/$1/capture.pcapng"
	zcat "$FIXTURES/$1/expected.json.gz" >expected
	expect_equal "what the old keys hold" true "$(jq -n --slurpfile old expected --slurpfile new out '
		def within($more): if type == "object" then
			all(to_entries[]; .key as $key | .value | within($more[$key])) else . == $more end;
		($old | length) == ($new | length) and
		all(range($old | length); . as $i | $old[$i] | within($new[$i]))')"
}

test_a_key_has_one_type_and_comes_once() {
	forge messages 3 >stream
	replay stream -j
	expect_equal "keys with two types" '[]' "$(jq -sc '[.. | objects | to_entries[] | [.key, (.value | type)]] | unique |
		group_by(.[0]) | map(select(length > 1))' out)"
	expect_same out <(jq -ac . out)
}

test_every_key_is_documented() {
	local key

	forge messages 3 >stream
	replay stream -j
	for key in $(jq -rs '[(.[] | del(.body) | .. | objects | keys[]), .[].type] | unique[]' out); do
		grep -qF "\`$key\`" "$ROOT/docs/events.md" || fail "docs/events.md lacks $key"
	done
}

test_a_copy_replays_the_same() {
	replay -j
	mv out expected
	echo old >copy
	chmod 644 copy
	replay -w copy
	expect_equal "the mode" 600 "$(stat -c %a copy)"
	expect_same expected <(rdmatrace -r copy -j)
	expect_same expected <(rdmatrace -r "$SAMPLE" -w - 2>err | dd bs=7 status=none | rdmatrace -r - -j)
	expect_same expected <(forge swap <copy | rdmatrace -r - -j)
	expect_same expected <({ forge swap <copy; cat copy; } | rdmatrace -r - -j)
	expect_exit 2 rdmatrace -r copy -w ./copy
	expect_same expected <(rdmatrace -r copy -j)
}

test_a_capture_without_events_is_valid() {
	forge messages 1 >stream
	expect_exit 0 rdmatrace -r stream -p 1 -w none
	expect_exit 0 rdmatrace -r none
	expect_equal "the output" "" "$(cat out err)"
}

test_rotated_files_stand_alone() {
	local file files

	forge messages 50 >stream
	rdmatrace -r stream -v >expected
	expect_exit 0 rdmatrace -r stream -w part -C 0.02
	files=(part*)
	((${#files[@]} > 10)) || fail "only ${#files[@]} files"
	for file in "${files[@]}"; do
		expect_exit 0 rdmatrace -r "$file"
		(($(stat -c %s "$file") < 21000)) || fail "$file is too large"
	done
	expect_same expected <(rdmatrace -v -r part*)

	expect_exit 0 rdmatrace -r stream -w ring -C 20k -W 3
	expect_equal "the files" "ring0 ring1 ring2" "$(echo ring*)"
	expect_exit 0 rdmatrace -v -r ring*
	expect_same <(tail -n "$(($(wc -l <out) - 1))" expected) <(tail -n +2 out)
	expect_exit 2 rdmatrace -r ring1 -w ring -C 1
	expect_exit 2 rdmatrace -r - -w ring -C 1 <ring1
	ln ring1 'a[b]2'
	expect_exit 2 rdmatrace -r ring1 -w 'a[b]' -C 1
	cp ring1 ring1.kept
	expect_exit 0 rdmatrace -r ring1.kept -w ring -C 1
}

test_a_full_disk_is_an_error() {
	expect_exit 1 rdmatrace -r "$SAMPLE" -w /dev/full
	expect_line "cannot write to /dev/full: No space left" err
	expect_equal "lines of error" 1 "$(wc -l <err)"
	expect_exit 1 bash -c 'ulimit -f 8 && exec "$@"' - rdmatrace -r "$SAMPLE" -w big
	expect_line "cannot write to big: File too large" err
	expect_exit 1 bash -c '"$@" >/dev/full' - rdmatrace -r "$SAMPLE"
	expect_line "cannot write to standard output" err
	expect_exit 1 rdmatrace -r "$SAMPLE" -w missing/file
	expect_line "cannot create missing/file" err
}

test_a_closed_pipe_is_quiet() {
	forge messages 100 >stream
	expect_exit 0 bash -o pipefail -c 'rdmatrace -r stream -j | head -n 1'
	expect_equal "the errors" "" "$(<err)"
}

has_ended() { ! kill -0 "$1" 2>/dev/null; }

test_a_stalled_consumer_cannot_keep_us_from_stopping() {
	local reader status=0

	mock_module
	mkfifo pipe
	exec 4<>pipe
	rdmatrace -j >pipe 2>err 3>&- 4>&- &
	reader=$!
	forge messages 12 >&3
	eventually grep -q pipe_write "/proc/$reader/wchan"
	kill -TERM $reader
	head -c 8192 <&4 >/dev/null
	eventually has_ended $reader
	wait $reader || status=$?
	expect_equal "the exit status" 1 $status
	expect_line "its reader takes no more" err
}

test_missed_hits_say_since_when() {
	forge missed >stream
	expect_exit 0 rdmatrace -r stream
	expect_equal "the line" "2026-12-25T07:30:01.000001Z - lost missed count=3 since=2026-12-25T06:30:01.000000Z" "$(<out)"
}

test_hostile_names_are_harmless() {
	local word='a\x22\x5c\x1b[2J\x0a\xff\x20b'

	forge hostile >stream
	expect_exit 0 rdmatrace -r stream -w capture
	expect_exit 0 rdmatrace -r capture -v
	expect_equal "the words" "$word/1 owner=${word}[412] host=$word" "$(awk '{ print $2, $6, $(NF - 1) }' out)"
	expect_exit 0 rdmatrace -r capture -j
	expect_equal "the names in JSON" true "$(jq '[.host, .dev, .owner] == [range(3) | "a\"\\\u001b[2J\n\ufffd b"] and
		.private_text == "no\n\"way\""' out)"
	expect_exit 2 rdmatrace -r capture -i other
	expect_line 'a"\\\\x1b\[2J\\x0a\\xff b$' err
}

test_a_later_minor_version_is_read() {
	forge future >stream
	expect_exit 0 rdmatrace -r stream
	expect_equal "the line" "rxe0/1 cma.event ESTABLISHED id=17 owner=rping[412]" "$(cut -d' ' -f2- out)"
	expect_line "skipped 1 record of an unknown type" err
}

mock_module() {
	mkdir -p module/raw
	mkfifo module/raw/events
	exec 3<>module/raw/events
	export RDMATRACE_DIR=module
}

test_a_stream_may_come_in_any_pieces() {
	mock_module
	forge messages 2 >stream
	dd if=stream bs=13 status=none >&3 &
	expect_exit 0 rdmatrace -c 22
	expect_same <(rdmatrace -r stream) out
	expect_line "22 events shown, 0 lost" err
}

has_saved() { [ "$(rdmatrace -r "$1" 2>/dev/null | wc -l)" = "$2" ]; }

test_kill_9_loses_nothing_that_was_read() {
	local capture

	mock_module
	for capture in capture capture.gz; do
		rdmatrace -w $capture >out 2>err 3>&- &
		forge messages 1 >&3
		eventually has_saved $capture 11
		kill -KILL $!
		wait $! || true
		expect_exit 0 rdmatrace -r $capture
	done
	expect_exit 0 gzip -t capture.gz
}

test_watch_saves_without_waiting_for_more_events() {
	mock_module
	rdmatrace watch --no-sample all -w capture.gz >out 2>err 3>&- &
	forge messages 1 >&3
	eventually has_saved capture.gz 11
	kill -KILL $!
	wait $! || true
	expect_exit 0 gzip -t capture.gz
}

test_another_major_version_is_refused() {
	mock_module
	printf 'RDMATRC\0\2\0\0\0\20\0\0\0' >&3
	expect_exit 1 rdmatrace -w capture -- touch ran
	expect_line "module has format 2.0, and this reader knows format 1" err
	[[ ! -e ran && ! -e capture ]] || fail "it went ahead"
	sed 's/rdmatrace format=1/rdmatrace format=7/' "$SAMPLE" >capture
	expect_exit 1 rdmatrace -r capture
	expect_line "capture has format 7.0" err
}

test_something_records_every_type() {
	local type types

	types=$(sed -n 's/^\s*EVENT(\([A-Z_]*\),.*/\1/p' "$ROOT/userspace/event_list.h")
	[ -n "$types" ] || fail "no type is listed"
	for type in $types; do
		grep -rqw "RDMATRACE_$type" "$ROOT"/{module,userspace/{host,check/history.c}} ||
			fail "no probe or sampler records $type"
	done
}
