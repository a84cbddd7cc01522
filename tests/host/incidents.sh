# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `rdmatrace incidents`: on the scenarios' kept captures, and on generated clusters.
# Timeout: 400
# Thorough: 3000
. "$TESTS/host/lib/incidents.sh"

# generate SEED SETTING...: a cluster of 16 hosts in ./in, and its faults in ./truth.
generate() {
	mkdir in
	cluster write in "$1" hosts=16 group=8 shape=ring faults=1 missing-percent=0 noise=0 \
		sampled=1 job-ids=1 reaction=exit scheduler=term skew-ms=2000 "${@:2}" >truth
}

truth() { jq -cs "$1" truth; }

test_each_failure_of_a_kept_capture_is_in_one_incident() {
	local capture

	for capture in "$KEPT"/*.pcapng "$KEPT/two-hosts"; do
		expect_equal "$capture" \
			"$(query 'map(select(.outcome == "failed") | 1 + .unseen) | add + 0' -r "$capture")" \
			"$(incidents -j -r "$capture" | jq -s 'map(.ends) | add + 0')"
	done
}

test_origins_in_kept_captures() {
	local name expected

	while read -r name expected; do
		expect_incidents "$expected" \
			'map(.certainty, (.origin | .cause, .dev, .addr)) | join(" ")' \
			-r "$KEPT/$name.pcapng"
	done <<-END
		peer-exits-early "proven owner-died rxe1 192.0.2.2"
		server-killed "proven owner-died rxe1 192.0.2.2"
		link-down-in-job "likely port-down rxe1 192.0.2.2"
		device-removal "proven device-removed rxe0 192.0.2.1"
		no-listener "proven no-listener rxe1 192.0.2.2"
		app-reject "proven refused rxe1 192.0.2.2"
		no-receive-posted "likely receiver-not-ready rxe1 192.0.2.2"
		req-lost "likely no-answer  192.0.2.2"
		job-cancelled ""
		direct-ok ""
	END
}

# The third capture is of another host, which has the same addresses.
test_each_incident_counts_its_own_hosts() {
	expect_incidents '[[1,"guest"],[2,"beta"],[2,"beta"]]' \
		'map([.hosts, .origin.host]) | sort' -r "$KEPT"/{two-hosts,peer-exits-early.pcapng}
}

test_several_loads_of_one_host_are_one_host() {
	expect_exit 0 rdmatrace incidents -r "$KEPT"/{ok,server-killed,no-listener,peer-exits-early}.pcapng
	expect_line '^3 incidents among 10 connection ends$' out
	expect_exit 0 rdmatrace incidents -r "$KEPT"/{two-hosts,ok.pcapng,no-listener.pcapng}
	expect_line ' connection ends of 3 hosts$' out
	expect_incidents '[]' 'map(.evidence | select(test("other host")))' \
		-r "$TESTS/fixtures/format-1.1/capture.pcapng"
}

test_json_keys() {
	generate 1 fault=kill
	expect_incidents '["causes","certainty","end_time","ends","evidence","explanation","hint","hosts","jobs","origin","time"]' \
		'.[0] | keys' -r in
	expect_incidents '["addr","cause","dev","dev_port","host","job","owner","pid","time"]' \
		'.[0].origin | keys' -r in
	expect_incidents true '.[0] | .ends == (.causes | add) and .time <= .end_time' -r in
}

test_text() {
	local host pid

	generate 1 fault=kill ranks=1 scheduler=none
	host=$(jq -r .host truth) pid=$(jq .pid truth)
	expect_exit 0 rdmatrace incidents -r in
	expect_in "$(<out)" "Z  python[$pid] on $host  owner-died (" \
		"python[$pid] on $host was killed by SIGKILL." "ends failed, on 8 hosts." "Why: " \
		"Causes: " "Job: $(jq -r .job truth)" "Next: Read the log of python[$pid] on $host" \
		"1 incident among 256 connection ends of 16 hosts"
}

test_a_crashed_host_is_named_by_its_address() {
	generate 2 fault=crash
	rm -f "in/$(jq -r .host truth).pcapng"
	expect_incidents "$(truth 'map(["likely", null, (.addr | split(".")[2:])])')" \
		'map([.certainty, .origin.host, (.origin.addr | split(".")[2:])])' -r in
}

test_two_faults_are_two_incidents_and_noise_joins_neither() {
	generate 3 fault=port-down faults=2 noise=20
	expect_incidents "$(truth 'map([.host, .dev, [.job]]) | sort')" \
		'.[:2] | map([.origin.host, .origin.dev, .jobs]) | sort' -r in
	expect_incidents '[]' '.[:2] | map(.causes | keys[]) - ["port-down", "peer-gone", "retry-exceeded"]' -r in
	expect_incidents true 'length > 2' -r in
	expect_incidents 2 length -r in -c 2
}

test_a_filter_chooses_whole_incidents() {
	local other

	generate 3 fault=kill faults=2 ranks=1 scheduler=none
	expect_incidents "$(truth '[.[1].host]')" 'map(.origin.host)' -r in --job "$(jq -rs '.[1].job' truth)"
	other=$(query 'map(select(.cause == "peer-gone")) | .[0].pid' -r in)
	expect_incidents '[8]' 'map(.hosts)' -r in -p "$other"
}

test_exit_code() {
	expect_exit 3 rdmatrace incidents --exit-code -r "$KEPT/no-listener.pcapng"
	expect_exit 0 rdmatrace incidents -r "$KEPT/no-listener.pcapng"
	expect_exit 0 rdmatrace incidents --exit-code -r "$KEPT/ok.pcapng"
	expect_line '^0 incidents among' out
}

test_unobserved_transfers_are_not_taken_for_health() {
	generate 1 faults=0 sampled=0
	expect_exit 0 rdmatrace incidents -r in
	expect_line '^Transfers of 256 were not observed' out
}

# Each day has the same addresses and QP numbers, and lacks other hosts' captures.
test_the_incidents_of_many_days_are_those_of_each_day() {
	local day brief='map([.time, .ends, .certainty, .origin.host, .candidate_count]) | sort'

	for day in {0..39}; do
		mkdir -p "in/$day"
		cluster write "in/$day" "$day" day="$day" hosts=6 group=6 shape=ring faults=1 \
			missing-percent=10 noise=0 job-ids=0 skew-ms=2000 >/dev/null
		incidents -j -r "in/$day" >>each
	done
	(($(wc -l <each) > 30)) || fail "too few incidents"
	expect_incidents "$(jq -cs "$brief" each)" "$brief" -r in
}

# loads COUNT: a capture with so many loads of the module, ten to a host, and no event.
loads() {
	"$TESTS/fixtures/forge.pl" missed | rdmatrace -r - -p 1 -w empty 2>/dev/null
	COUNT=$1 perl -0777 -ne 'for my $n (1 .. $ENV{COUNT}) {
		s/load=\K\w{8}/sprintf "%08x", $n/e;
		s/host=\K\w{6}/sprintf "n%05d", $n \/ 10/e;
		print;
	}' empty
}

test_1000_hosts_with_10_boots_each() {
	generate 1 fault=kill
	loads 10000 >all
	split -a 4 -b $(($(stat -c %s all) / 10000)) all in/a
	ulimit -n 1024
	expect_incidents "$(truth 'map(.host)')" 'map(.origin.host)' -r in
	expect_exit 0 rdmatrace report -r in -o page.html
	expect_line 'the latest of 10 loads' page.html
}

test_too_many_loads_get_no_answer() {
	generate 1 fault=kill
	loads $((65536 - 16)) >in/others
	expect_incidents "$(truth 'map(.host)')" 'map(.origin.host)' -r in
	cp "$KEPT/ok.pcapng" in
	expect_exit 1 rdmatrace incidents -r in
	expect_line "more than 65536 loads" err
	expect_equal "the output" "" "$(<out)"
}

# expect_good_score FOUND COMMAND...: FOUND is jq, and counts the faults that were found.
expect_good_score() {
	"${@:2}" | tee score
	expect_equal "the score" true "$(tail -n 1 score | jq "$1 >= 0.95 * .faults and
		.split <= 0.1 * .faults and .wrongly_proven == 0 and .mixed == 0")"
}

# 1,024 hosts with 8 adapters each; cluster/draw.c has the rest. Sanitizers would take minutes.
test_seeded_clusters() {
	local faults=200

	[ "${THOROUGH:-}" != yes ] || faults=2000
	build_programs "$PROGRAMS/bench/cluster"
	expect_good_score .right "$PROGRAMS/bench/cluster" score $faults 1
}

test_small_seeded_clusters_under_the_sanitizers() {
	expect_good_score '.right + .listed' cluster score 100 1 hosts=48
}
