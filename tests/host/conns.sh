# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `rdmatrace conns`: on the scenarios' kept captures, and on those with records taken out.
. "$TESTS/host/lib/conns.sh"

SCENARIOS=$TESTS/guest/scenarios

test_every_cause_has_a_scenario_and_an_entry_in_the_manual() {
	local cause causes

	causes=$(sed -n 's/^CAUSE([A-Z_]*, "\([^"]*\)".*/\1/p' "$ROOT/userspace/conns/rules/cause_list.h")
	[ -n "$causes" ] || fail "no cause is listed"
	cat "$SCENARIOS"/*.sh >scenarios
	for cause in $causes; do
		expect_line "^# Causes:.*=$cause( |$)" scenarios
		expect_line "^## $cause$" "$ROOT/docs/troubleshooting.md"
	done
}

cases_of_whole_and_with_records_dropped() { basename -s .pcapng "$KEPT"/*.pcapng; }

test_whole_and_with_records_dropped() {
	local capture=$KEPT/$1.pcapng

	"$TESTS/guest/lib/verdicts.sh" "$SCENARIOS/$1.sh" "$capture" errors.pcapng
	conns -v -r "$capture" >/dev/null
	query length -v -r "$capture"
	dropping "$capture"
}

test_two_hosts() { check_two_hosts "$KEPT/two-hosts"; }

test_two_hosts_with_records_dropped() { dropping "$KEPT"/two-hosts/*.pcapng; }

test_json_keys() {
	expect_query '["cause","certainty","complete","dev","dev_port","dport","dst","end_time","explanation","hint","host","id","lifetime_us","netns","outcome","owner","peer_cause","peer_host","pid","qpn","retries","role","sport","src","tid","time"]' \
		'.[0] | keys' -r "$KEPT/app-reject.pcapng"
	expect_query '[["active","192.0.2.1","192.0.2.2",true],["passive","192.0.2.2","192.0.2.1",true]]' \
		'map([.role, .src, .dst, .setup_us > 0])' -r "$KEPT/ok-pair.pcapng"
	expect_query '[null,"rdma_accept"]' 'map(.waiting_for)' -r "$KEPT/server-never-accepts.pcapng"
}

# A chosen connection is whole, although only some of its records meet the filter.
test_filters() {
	local one=(-r "$KEPT/app-reject.pcapng") roles='map(select(.complete) | .role)' client

	client=$(query '.[0]' "${one[@]}")
	expect_query '["active"]' "$roles" "${one[@]}" -p "$(jq .pid <<<"$client")"
	expect_query '["active"]' "$roles" "${one[@]}" --qp "$(jq .qpn <<<"$client")" -i rxe0
	expect_query '["passive"]' "$roles" "${one[@]}" -i rxe1
	expect_query '["active"]' "$roles" "${one[@]}" -e qp --errors
	expect_query '["active"]' "$roles" "${one[@]}" --until "$(jq -r .time <<<"$client")"
	expect_query '["active"]' "$roles" "${one[@]}" -c 1
	expect_query 2 length "${one[@]}" --addr 192.0.2.0/24 --port 7471
	expect_query 2 length "${one[@]}" --netns "$(jq .netns <<<"$client")"
	expect_query 0 length "${one[@]}" --since 2200-01-01T00:00:00Z
	expect_query 0 length -r "$KEPT/ok.pcapng" --errors
	expect_equal "the table" "No connection matches." "$(conns "${one[@]}" --port 1)"
}

test_the_group_cq_selects_failed_completions() {
	rdmatrace -e cq -r "$KEPT/nfs-black-hole.pcapng" >events
	expect_line ' qp.error .*RETRY_EXC_ERR' events
	expect_count 0 ' qp.modify ' events
}

test_folding() {
	local loop=(-r "$KEPT/reconnect-loop.pcapng")

	conns "${loop[@]}" >table
	expect_count 2 'no-listener  x23, started within ' table
	expect_count 4 '^2' table
	expect_query 48 length "${loop[@]}"
	expect_count 48 '^2' <(conns -v "${loop[@]}")
}

# shellcheck disable=SC2016 # for jq
test_summary() {
	local files=(-r "$KEPT"/{ok,ok-pair,nvme-ok,rep-lost-once,app-reject,no-listener}.pcapng)
	local times ms='.[length * $p / 100 | ceil - 1] / 1000' table

	table=$(conns "${files[@]}")
	times=$(query 'map(.setup_us // empty) | sort' "${files[@]}")
	expect_in "$table" "16 connection ends: 12 closed, 4 failed"
	expect_in "$table" "Causes: 2 no-listener, 1 refused, 1 rejected, 1 retransmitted"
	expect_in "$table" "$(printf 'median %.1f ms, 99th percentile %.1f s' \
		"$(jq --argjson p 50 "$ms" <<<"$times")" \
		"$(jq --argjson p 99 "$ms / 1000" <<<"$times")")"
}

test_timeline() {
	local lost=(-v -r "$KEPT/rep-lost-once.pcapng") text

	text=$(conns "${lost[@]}")
	expect_in "$text" "--> cm.resend      REP (retry 1)"
	expect_in "$text" "<-- cm.recv        RTU"
	expect_in "$text" "cm.sent        REQ answered"
	expect_in "$(conns -v -r "$KEPT/req-lost-gives-up.pcapng")" "cm.sent        REQ cancelled"
	expect_query '[["address","route","handshake","connected","closing"],["accept","handshake","connected","closing"]]' \
		'map(.phases | map(.phase))' "${lost[@]}"
	expect_query '[4,4]' 'map(.phases[] | select(.phase == "handshake") | .duration_ns / 1e9 | floor)' \
		"${lost[@]}"
	rdmatrace -r "$KEPT/rep-lost-once.pcapng" --errors -w errors.pcapng
	expect_in "$(conns -v -r errors.pcapng)" " missing)"
}

test_overlapping_captures() {
	local one=(-r "$KEPT/server-never-accepts.pcapng")

	expect_same <(conns -v "${one[@]}") <(conns -v "${one[@]}" "${one[@]}")
}

# The file that comes first changes from one load to another, and back.
test_a_capture_of_two_hosts_beside_each_of_them() {
	local hosts=("$KEPT"/two-hosts/{client,server}.pcapng) host

	rdmatrace -r "${hosts[@]}" -w both.pcapng
	cat "${hosts[@]}" "${hosts[@]}" >twice.pcapng
	for host in "${hosts[@]}"; do
		expect_same <(conns -j -r "${hosts[@]}") <(conns -j -r both.pcapng "$host")
		expect_same <(conns -j -r "${hosts[@]}") <(conns -j -r twice.pcapng "$host")
	done
}

test_rotated_files_in_any_order() {
	local whole=(-r "$KEPT/rtu-lost-times-out.pcapng") parts

	rdmatrace "${whole[@]}" -w part -C 26k
	mapfile -t parts < <(printf '%s\n' part* | sort -r)
	((${#parts[@]} > 1)) || fail "the capture was not rotated"
	expect_same <(conns -j "${whole[@]}") <(conns -j -r "${parts[@]}")
}

# The systemd unit saves the failures in a second file. Reading both must not show them twice.
test_failures_beside_the_whole() {
	local capture

	for capture in "$KEPT"/*.pcapng; do
		rdmatrace -r "$capture" --errors -w errors.pcapng
		expect_same <(conns -j -r "$capture") <(conns -j -r "$capture" errors.pcapng)
	done
}

test_nvme_queues() {
	expect_query '[["active",0],["active",1],["passive",0],["passive",1]]' \
		'map([.role, .nvme.qid]) | sort' -r "$KEPT/nvme-ok.pcapng"
	expect_query '[null]' 'map(.nvme) | unique' -r "$KEPT/ok.pcapng"
	conns -r "$KEPT/nvme-ok.pcapng" >table
	expect_count 2 '^    NVMe queues: from 0 to 1$' table
}

test_cut_capture() {
	head -c -50 "$KEPT/app-reject.pcapng" >cut.pcapng
	expect_exit 1 rdmatrace conns -r cut.pcapng
	expect_line "bad version" out
}

test_nonsense() {
	scramble nonsense.pcapng "$KEPT"/*.pcapng
	conns -r nonsense.pcapng >text
	conns -v -r nonsense.pcapng >>text
	LC_ALL=C expect_count 0 '[^ -~]' text
	expect_query true 'length > 1000' -v -r nonsense.pcapng
}
