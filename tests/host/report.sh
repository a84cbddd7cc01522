# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the page of `rdmatrace report` says. report-browser.sh checks what a browser makes of it.
. "$TESTS/host/lib/report.sh"

# arrows CAUSE: those of the diagram under that heading, as in "to-right lost REQ".
arrows() {
	sed -n "/<h3[^>]*>$1 </,/<\/article>/p" page.html | sed 's/<wbr>//g' |
		sed -n 's/.*class="arrow \([^"]*\)">\([^<]*[^< ]\).*/\1 \2/p' | uniq
}

test_it_agrees_with_incidents_and_conns_on_every_kept_capture() {
	local capture line

	for capture in "$KEPT"/*; do
		report -r "$capture"
		rdmatrace incidents -j -r "$capture" 2>err | jq -r .explanation >expected
		expect_same expected <(text_of <(grep -o '<p class=told>.*' page.html))
		while read -r line; do
			expect_line "<h3 id=$line>" page.html
		done < <(rdmatrace conns -j -r "$capture" 2>err | jq -r '.cause // empty' | sort -u)
	done
}

test_a_lost_message_is_drawn_in_its_direction() {
	report -r "$KEPT/two-hosts"
	expect_same - <(arrows "no-answer, REQ lost") <<-END
		to-right lost REQ
		to-right unseen REJ TIMEOUT(4)
	END
	expect_same - <(arrows "no-answer, REP lost" | sort -u) <<-END
		to-left lost REP
		to-right arrived REJ TIMEOUT(4)
		to-right arrived REQ
	END
}

test_one_end_alone_proves_no_loss() {
	report -r "$KEPT/two-hosts/client.pcapng"
	expect_in "$(arrows no-answer)" "to-right unseen REQ"
	expect_count 0 'arrow [^"]*lost' page.html
	expect_line "no records of this end" text
}

test_a_late_answer_is_not_called_lost() {
	report -r "$KEPT/drep-late.pcapng"
	expect_equal "the last arrows" "$(lines "to-right arrived DREQ" "to-left late DREP")" \
		"$(arrows close-unanswered | tail -n 2)"
	expect_in "$(<text)" "DREQ &times;15 in" "DISCONNECTED ETIMEDOUT" \
		"DREP too late" "DREP arrives"
}

test_the_copy_that_did_not_arrive_is_marked() {
	report -r "$KEPT/rep-lost-once.pcapng"
	expect_in "$(<text)" "No failure was recorded" "connections survived" "REP not received"
	expect_in "$(arrows retransmitted)" "to-left lost REP" "to-left arrived REP" RTU
}

test_a_failed_transfer_follows_its_cause() {
	report -r "$KEPT/peer-exits-early.pcapng"
	expect_in "$(<text)" "QP destroyed by signal 9" "data, never acknowledged"
}

test_a_wrong_clock_changes_no_diagram() {
	local shift

	report -r "$KEPT/two-hosts"
	grep '^<tr><td>+' page.html | sort >expected
	for shift in -3600 59 3600; do
		editcap -t $shift "$KEPT/two-hosts/server.pcapng" server
		report -r "$KEPT/two-hosts/client.pcapng" server
		expect_same expected <(grep '^<tr><td>+' page.html | sort)
	done
}

test_no_failure_is_not_called_health() {
	report -r "$KEPT/ok-pair.pcapng"
	expect_in "$(<text)" "No failure was recorded on guest" "Some transfers were not observed" \
		"Linux 6." "does not hold its devices"
	expect_count 0 'id=(incidents|time|kinds)' page.html
	forge missed >stream
	report -r stream
	expect_in "$(<text)" "No connection was recorded on forged" "Events are missing"
	rdmatrace -r "$KEPT/ok-pair.pcapng" --port 7471 -w part
	report -r part
	expect_line "saved with filters" text
}

test_filters_choose_incidents_and_the_page_says_so() {
	report -r "$KEPT/two-hosts" --port 7474
	expect_in "$(<text)" "1 incident on" "Filters were given" listener-mismatch
	expect_count 0 no-answer text
	report -r "$KEPT/two-hosts" --port 7471
	expect_line "No failure matches" text
}

test_a_damaged_capture_gives_a_page_that_says_so() {
	head -c -30 "$KEPT/two-hosts/server.pcapng" >server
	expect_exit 1 rdmatrace report -o page.html -r "$KEPT/two-hosts/client.pcapng" server
	expect_in "$(text_of page.html)" "could not be read" listener-mismatch "Written by"
}

test_hosts_have_their_facts_and_a_difference_stands_out() {
	rewrite --facts <(big_host_facts 28.39.1002) <"$KEPT/two-hosts/client.pcapng" >alpha
	rewrite --facts <(big_host_facts 28.36.1010 | sed '/mlx5_3/ s/ACTIVE/DOWN/' &&
		echo "status probes_failed ib_cm:a") <"$KEPT/two-hosts/server.pcapng" >beta
	report -r alpha beta "$SAMPLE"
	expect_line "alpha 6[^ ]* 8 x mlx5_core MT4129 MT_0000000838 28.39.1002 Ethernet$" text
	expect_line "beta 6[^ ]* 7 x mlx5_core .* 1 x mlx5_core .* 28.36.1010 Ethernet$" text
	expect_line "node1 6[^ ]* not in the capture$" text
	expect_line "^Some probes were not attached.* On beta\.$" text
	expect_in "$(grep '^beta .*Linux' text)" "1 port not active" \
		"As read at 2026-12-25 07:30:01" \
		"mlx5_0/1 mlx5_1/1 mlx5_2/1 mlx5_core" "400 Gb/sec (4X NDR) ACTIVE LinkUp" \
		mlx5_3/1 DOWN "packet_seq_err=1234" "version: 0.1.0"
}

test_the_live_host_has_its_status() {
	mkdir -p module/raw
	forge messages 1 >module/raw/events
	forge aged >module/raw/snapshot
	echo "missed: 23" >module/status
	RDMATRACE_DIR=module report
	expect_line "Status.*missed: 23" text
}

test_other_peoples_text_stays_text() {
	hostile_capture >capture
	report -r capture
	expect_count 0 "<script|<img|[\"']onclick" page.html
	expect_count 0 '[^ -~]' page.html
	expect_in "$(<text)" "${HOSTILE}[1672]" "$HOSTILE: </pre><img src=x>?[2J?"
}

test_the_file_is_private_and_no_capture_is_lost() {
	mkdir logs
	cp "$KEPT/no-route.pcapng" logs/capture
	install -m 644 /dev/null page.html
	report -r logs
	expect_equal "the mode" 600 "$(stat -c %a page.html)"
	expect_same page.html <(rdmatrace report -r logs -o -)
	expect_failure "-o would overwrite logs/capture" rdmatrace report -r logs -o logs/capture
	expect_failure "-o would overwrite" rdmatrace report -r logs/capture -o logs/../logs/capture
	gzip <logs/capture >packed.html
	cp "$KEPT/no-route.pcapng" unread
	expect_failure "-o would overwrite packed.html" rdmatrace report -r logs -o packed.html
	expect_failure "-o would overwrite unread" rdmatrace report -r logs -o unread
	expect_exit 0 rdmatrace report -r logs -o logs/page.html
	expect_exit 0 rdmatrace report -r logs -o logs/page.html
	expect_failure "cannot open" rdmatrace report -r absent -o page.html
	expect_exit 2 rdmatrace report -r "$SAMPLE" --host typo -o page.html
	expect_same page.html logs/page.html
	cmp "$KEPT/no-route.pcapng" logs/capture
}

test_wrong_usage_and_a_full_disk() {
	expect_failure "needs -o" rdmatrace report -r "$SAMPLE"
	expect_failure "-j goes only with" rdmatrace report -r "$SAMPLE" -o page.html -j
	expect_failure "cannot create absent/page" rdmatrace report -r "$SAMPLE" -o absent/page
	expect_failure "No space left" rdmatrace report -r "$SAMPLE" -o /dev/full
}

test_facts_give_way_before_the_page_has_5_mb() {
	local host

	for host in {1..100}; do
		forge messages 0 "node$host" | rdmatrace -r - -w "node$host" 2>err
	done
	rewrite --facts <(facts 5 "port a/1 firmware 1.2" "counter a/1 name_"{1..1500}" 1234567890") \
		node*
	rewrite --facts <(facts 5 "counter a/1 "{1..1500}" <<<<<<<<<<<<<<<<<<<<") node1?
	report -r node*
	(($(stat -c %s page.html) < 5000000)) || fail "it has $(stat -c %s page.html) bytes"
	expect_line '^node1 .*name_1500=' text
	expect_line '^node100 .* 1\.2 .*No room for more' text
}

verdicts() { grep -oP '<span class=(cause|tag)>[a-z-]+<|"arrow [^"]*">[A-Z]+' page.html | sort; }

test_a_redacted_page_has_the_same_verdicts_and_no_names() {
	local originals='alpha|beta|cmdrive|192\.0\.2\.'

	rewrite --facts <(big_host_facts 28.39.1002) <"$KEPT/two-hosts/client.pcapng" >alpha
	report -r alpha "$KEPT/two-hosts/server.pcapng"
	expect_line "$originals" page.html
	verdicts >expected
	report -r alpha "$KEPT/two-hosts/server.pcapng" --redact
	expect_count 0 "$originals" page.html
	expect_same expected <(verdicts)
	expect_in "$(<text)" Redacted mlx5_core 28.39.1002
}

test_a_page_of_a_redacted_capture_says_so() {
	rdmatrace -r "$KEPT/no-listener.pcapng" --redact -w ticket
	report -r ticket
	expect_line '^Redacted: ' text
}

# With -c, a device that the capture lacks is no error.
test_a_saved_filter_does_not_make_a_capture_redacted() {
	rdmatrace -r "$KEPT/no-listener.pcapng" -i redacted=yes -c 1 -w saved
	grep -aq " redacted=yes" saved
	report -r saved
	expect_count 0 '^Redacted: ' text
}
