# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Captures as people bring them: in directories, compressed, by the thousand, and overlapping.
. "$TESTS/host/lib/reader.sh"

EXPECTED=$FIXTURES/format-1/expected.txt

test_a_directory_gives_every_capture_below_it() {
	mkdir -p logs/a/b other
	replay -w logs/a/part -C 50k
	gzip logs/a/part1
	mv logs/a/part2 logs/a/b/.hidden
	mv logs/a/part3 other
	ln -s ../other logs/elsewhere
	ln -s .. logs/a/up
	ln -s self logs/self
	mkfifo logs/pipe
	: >logs/just-begun
	echo "notes on last night" >logs/README
	expect_exit 0 rdmatrace -r logs/
	expect_same "$EXPECTED" out
	expect_line "skipped logs/README: text" err
	expect_equal "lines of error" 1 "$(wc -l <err)"
	expect_exit 2 rdmatrace -r logs -w other/part3

	head -c 1000 "$SAMPLE" >logs/cut
	expect_exit 1 rdmatrace -r logs
	expect_same "$EXPECTED" out
	expect_line "logs/cut: cut short" err
}

test_a_directory_without_captures_is_an_error() {
	mkdir logs
	expect_exit 1 rdmatrace conns -r logs
	expect_line "logs: there is no capture" err
	touch logs/empty
	expect_exit 1 rdmatrace -r logs "$SAMPLE"
	expect_line "logs: there is no capture" err
	expect_same "$EXPECTED" out
}

test_gzip_is_read() {
	gzip <"$SAMPLE" >whole
	{ head -c 1001 "$SAMPLE" | gzip; gzip </dev/null; tail -c +1002 "$SAMPLE" | gzip; } >members
	expect_exit 0 rdmatrace -r whole
	expect_same "$EXPECTED" out
	expect_exit 0 rdmatrace -r - < <(dd if=members bs=7 status=none)
	expect_same "$EXPECTED" out
}

test_bad_gzip_gives_all_before_the_damage() {
	gzip <"$SAMPLE" >whole
	head -c 9000 whole >broken
	expect_exit 1 rdmatrace -r broken
	expect_line "broken: cut short" err
	expect_line cma.event out
	expect_same <(zcat broken 2>/dev/null | rdmatrace -r - 2>/dev/null) out
	{ head -c -8 whole; echo "bad sum"; } >broken
	expect_exit 1 rdmatrace -r broken
	expect_line "broken: cannot unpack .*incorrect data check" err
	expect_same "$EXPECTED" out
}

test_gzip_is_written() {
	local file

	replay -w copy.pcapng.gz
	expect_equal "the mode" 600 "$(stat -c %a copy.pcapng.gz)"
	expect_same "$EXPECTED" <(zcat copy.pcapng.gz | rdmatrace -r -)
	ln -s /dev/full full.gz
	expect_exit 1 rdmatrace -r "$SAMPLE" -w full.gz
	expect_line "cannot write to full.gz: No space left" err

	replay -w ring.gz -C 5k -W 2
	expect_equal "the files" "ring0.gz ring1.gz" "$(echo ring*)"
	expect_exit 2 rdmatrace -r ring1.gz -w ring.gz -C 1
	replay -w part.gz -C 5k
	expect_same "$EXPECTED" <(rdmatrace -r part*)
	for file in part.gz part1.gz; do
		(($(stat -c %s $file) / 1000 == 5)) || fail "$file does not have 5 kB"
	done
}

test_2000_captures_need_no_2000_descriptors() {
	forge messages 200 >stream
	mkdir parts
	expect_exit 0 rdmatrace -r stream -w parts/part -C 0.0001
	expect_equal "the files" 2200 "$(find parts -type f | wc -l)"
	gzip parts/*7
	cp stream parts/whole
	expect_exit 0 bash -c 'ulimit -n 1024 && exec rdmatrace -r parts/part*'
	expect_same <(rdmatrace -r stream) out
	expect_exit 0 bash -c 'ulimit -n 24 && exec rdmatrace -r parts -w copy'
	expect_same <(rdmatrace -r stream) <(rdmatrace -r copy)
}

test_no_event_is_printed_twice() {
	replay --errors -w errors
	replay -e cm -w messages
	replay -c 100 -w start
	expect_same "$EXPECTED" <(rdmatrace -r errors messages start "$SAMPLE" "$SAMPLE")
	expect_same "$EXPECTED" <(cat start "$SAMPLE" errors | rdmatrace -r -)
	expect_same <(rdmatrace -r "$SAMPLE" -j | jq -c 'select(.failure or
		(.type | test("^(cm\\.|lost|horizon)")))') <(rdmatrace -j -r errors messages | jq -c .)
}

# The unit's errors.pcapng has a horizon, but the capture beside it has all that came before.
test_a_horizon_that_another_capture_covers_is_left_out() {
	local run=$FIXTURES/unit-run

	expect_line " horizon " <(rdmatrace -r "$run/errors.pcapng")
	expect_same <(rdmatrace -r "$run"/capture*) <(rdmatrace -r "$run")
	expect_same <(rdmatrace conns -j -r "$run"/capture*) <(rdmatrace conns -j -r "$run")
}

noted() { grep -aoP 'omits=[ -~]*' "$1" | sort -u; }

test_a_capture_says_how_it_was_filtered() {
	replay -w all
	expect_count 0 omits= all
	replay --port 7472 -i rxe0 --since @1 -w some
	expect_in "$(noted some)" "omits=connections filters=--port 7472 -i rxe0 --since 1970-01-01T00:00:01"
	expect_exit 0 rdmatrace -r some -e cma.event --errors -w fewer
	expect_exit 0 rdmatrace -r fewer -w copy
	expect_in "$(noted copy)" "omits=events filters=--port 7472" "; -e cma.event --errors"
}

test_the_less_filtered_copy_wins() {
	replay --errors -w errors
	replay --port 7472 -w port
	expect_exit 0 rdmatrace -r errors "$SAMPLE" -w both
	expect_count 0 omits= both
	expect_exit 0 rdmatrace -r errors port -w both
	expect_exit 0 rdmatrace -r both --port 7472 -w again
	expect_not_in "$(noted again)" --errors
}

test_a_ring_that_has_wrapped_shows_a_horizon() {
	local gone

	forge messages 20 >stream
	rdmatrace -r stream >all
	expect_exit 0 rdmatrace -r stream -w roomy -C 20k -W 100
	expect_same all <(rdmatrace -r roomy*)
	expect_exit 0 rdmatrace -r stream -w ring -C 20k -W 3
	expect_exit 0 rdmatrace -r ring*
	gone=$((220 - $(wc -l <out) + 1))
	expect_same <(echo "$(sed -n "$((gone + 1))s/ .*//p" all) - horizon - count=$gone"
		tail -n +$((gone + 1)) all) out
	expect_same all <(rdmatrace -r ring* stream)
	rm roomy00 roomy03
	expect_count 2 " horizon " <(rdmatrace -r roomy*)
}

OLD=$FIXTURES/captures/no-route.pcapng

# keeps FILE STATUS COMMAND...: the command fails, and leaves only that file, as it was.
keeps() {
	rm -rf dir
	install -D -m 644 "$OLD" "dir/$1"
	expect_exit "${@:2}"
	cmp "$OLD" "dir/$1"
	expect_equal "the files" "dir/$1" "$(echo dir/*)"
}

test_a_command_that_fails_replaces_no_capture() {
	keeps file 2 rdmatrace -r "$SAMPLE" --host typo -w dir/file
	keeps file 2 rdmatrace watch -r "$SAMPLE" -i typo -w dir/file
	keeps file0 2 rdmatrace watch -r "$SAMPLE" --host typo -w dir/file -C 20k -W 1
	keeps file 1 bash -c 'ulimit -f 8 && exec "$@"' - rdmatrace -r "$SAMPLE" -w dir/file

	mkdir -p module/raw
	forge messages 1 | tee module/raw/events >module/raw/history
	: >module/status
	export RDMATRACE_DIR=module
	keeps file 2 rdmatrace --dump -i typo -w dir/file
	keeps file 127 rdmatrace --history --no-sample all -w dir/file -- no-such-program
	keeps file 126 rdmatrace watch --history --no-sample all -w dir/file -- ./module
	expect_exit 127 rdmatrace --history --no-sample all -w dir/file -- sh -c 'exit 127'
	! cmp -s "$OLD" dir/file || fail "the command's capture was not saved"
}

test_what_is_left_of_a_damaged_capture_replaces_none() {
	head -c 9000 "$SAMPLE" >damaged
	install -m 644 "$OLD" file
	expect_exit 1 rdmatrace -r damaged -w file
	cmp "$OLD" file
	expect_line "file stays as it was; the new one is $PWD/$(echo file.*)$" err
	expect_same <(rdmatrace -r damaged 2>/dev/null) <(rdmatrace -r file.*)
}

test_a_capture_is_replaced_behind_its_link() {
	install -m 644 "$OLD" file
	ln -s file link
	replay -w link
	expect_same "$EXPECTED" <(rdmatrace -r file)
	expect_equal "the files" "600 file 777 link" "$(stat -c '%a %n' file* link* | xargs)"
}
