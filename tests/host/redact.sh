# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# --redact, on every kept capture: nothing of the site is left, and the verdicts are the same.
. "$TESTS/host/lib/reader.sh"

KEPT=$FIXTURES/captures

leaks() { "$TESTS/host/lib/leaks.py" "$@"; }

# Also as one file, which is how a directory is redacted.
set_up() {
	local all

	build_programs all
	find "$FIXTURES" -name '*.pcapng' -o -name '*.bin' | sort >"$SHARED/list"
	forge jobs >"$SHARED/jobs"
	echo "$SHARED/jobs" >>"$SHARED/list"
	mapfile -t all <"$SHARED/list"
	rdmatrace -r "${all[@]}" -w "$SHARED/plain"
	rdmatrace -r "${all[@]}" --redact -w "$SHARED/redacted"
	rdmatrace -r "$SHARED/plain" -j >"$SHARED/plain.json"
}

test_events_differ_only_by_consistent_stand_ins() {
	rdmatrace -r "$SHARED/redacted" -j >redacted.json
	expect_success "'job': " leaks same "$SHARED/plain.json" redacted.json
}

test_no_name_address_or_payload_is_left() {
	local kind

	rdmatrace -r "$SHARED/redacted" -v >text
	rdmatrace report -r "$SHARED/plain" --redact -o page
	leaks absent "$SHARED/plain.json" "$SHARED/redacted" text page | tee searched
	for kind in host process address guid cgroup job payload; do expect_line "'$kind': " searched; done
	expect_failure "plain has the" leaks absent "$SHARED/plain.json" "$SHARED/plain"
}

test_wireshark_finds_none_of_the_original_addresses() {
	local file field fields=()

	for field in ip.{src,dst} ipv6.{src,dst} arp.{src,dst}.proto_ipv4 arp.src.hw frame.interface_name \
		infiniband.cm.{req,rep}.localcaguid infiniband.cm.req.ip_cm.{s,d}ip{4,6} \
		infiniband.cm.req.prim_{local,remote}gid{,_ipv4} infiniband.pathrecord.{s,d}gid \
		infiniband.mcmemberrecord.portgid; do
		fields+=(-e "$field")
	done
	for file in plain redacted; do
		tshark -r "$SHARED/$file" -T fields "${fields[@]}" >"$file.table"
		tr '\t,' '\n' <"$file.table" | grep -Ev '^(|::|0\.0\.0\.0|0x0+|ff02::..?)$' | sort -u >"$file"
	done
	expect_line '^192\.0\.2\.1$' plain
	expect_equal "in both" "" "$(comm -12 plain redacted)"
	expect_equal "different values" "$(wc -l <plain)" "$(wc -l <redacted)"
	expect_same <(tr -s '!-~' '[x*]' <plain.table) <(tr -s '!-~' '[x*]' <redacted.table)
}

test_verdicts_are_the_same() {
	local capture

	for capture in $(<"$SHARED/list") "$KEPT/two-hosts"; do
		rdmatrace conns -j -r "$capture" >>before
		rdmatrace -r "$capture" --redact -w - | rdmatrace conns -j -r - >>after
	done 2>err
	# Each run has its own stand-ins. In the sentences, they and the data are all that may change.
	outline() {
		jq -c 'with_entries(select(.key | test("host$|^(src|dst|owner|killer|cgroup|job|uid)$")).value = "X") |
			(.explanation, .hint) |= ((. // "") | gsub("\"[^\"]*\"|\\S*[0-9\\[]\\S*|\\b(alpha|beta|guest)\\b\\S*"; "X"))' "$1"
	}
	expect_same <(outline before) <(outline after)
	expect_line '"lost_msg":"REP"' after
}

test_filters_take_real_names_and_are_not_noted() {
	local file filters=(--host alpha --addr 192.0.2.2 --port 7473) client=$KEPT/two-hosts/client.pcapng

	rdmatrace -r "$KEPT/two-hosts" "${filters[@]}" -w plain
	rdmatrace -r "$KEPT/two-hosts" "${filters[@]}" --redact -w at-once
	rdmatrace -r plain --redact -w later
	rdmatrace -r "$client" -j >all.json
	for file in at-once later; do
		leaks same <(rdmatrace -j -r plain) <(rdmatrace -j -r $file)
		leaks absent all.json $file
		expect_success "saved with filters" rdmatrace conns -r $file
	done
	# This opens the captures early, to find the date.
	rdmatrace -r "$client" --since 00:00 --redact -w dated
	leaks absent all.json dated
}

test_each_run_has_other_stand_ins() {
	local run

	for run in 1 2; do
		rdmatrace -r "$KEPT/ok-pair.pcapng" --redact -w "$run"
		rdmatrace conns -j -r "$run" | jq -r '.host, .owner, .src' | sort -u >"names$run"
	done
	expect_equal "in both" "" "$(comm -12 names1 names2)"
	expect_count 6 . <(rdmatrace conns -j -r 1 2 "$KEPT/ok-pair.pcapng")
}

test_watch_saves_and_prints_stand_ins() {
	rdmatrace -r "$KEPT/app-reject.pcapng" -j >all.json
	expect_exit 0 rdmatrace watch -r "$KEPT/app-reject.pcapng" --redact -w saved
	expect_line 'proc-[0-9a-f]{8}.*\(redacted\)' out
	leaks absent all.json out saved
}

test_every_kind_of_message() {
	forge messages 6 >stream
	rdmatrace -r stream -j >before
	rdmatrace -r stream --redact -w saved
	leaks same before <(rdmatrace -r saved -j)
	leaks absent before saved
}

test_what_a_later_format_adds_is_left_out() {
	forge future >stream
	expect_exit 0 rdmatrace -r stream --redact -w saved
	expect_line 'left out unknown parts of records: 1$' err
	expect_line 'skipped' err
	expect_equal "marks" 0 "$(perl -0777 -ne 'print scalar(() = /\xff{9}|future|new/g)' saved)"
	expect_count 1 ESTABLISHED <(rdmatrace -r saved)
}

test_other_mads_keep_their_header() {
	expect_exit 0 rdmatrace -r "$SAMPLE" -e umad --redact -w saved
	expect_line 'left out all but the header of MADs' err
	expect_equal "their payloads" '[null]' \
		"$(rdmatrace -r saved -j | jq -sc 'map(select(.attr_name and (.body | not)).payload) | unique')"
}

test_damaged_records() {
	scramble nonsense "$KEPT"/*.pcapng
	rdmatrace -r nonsense -w plain 2>plain.err
	rdmatrace -r nonsense --redact -w saved 2>err
	expect_line "^$(<plain.err)$" err
	# Samples of one moment that differ only in what is left out are then read as one.
	expect_equal "events" "$(rdmatrace -r plain | grep -cv ' port\.counters')" \
		"$(rdmatrace -r saved | grep -cv ' port\.counters')"
	expect_exit 0 rdmatrace report -r nonsense --redact -o page.html
}
