# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `rdmatrace conns` on many hosts: --host, --cause, --exit-code and folding.
. "$TESTS/host/lib/conns.sh"

# clone CAPTURE HOST NUMBER [PEER]: the capture as another host's, in hosts/. Its client's address
# ends in 100 + NUMBER, and its server's in PEER.
clone() {
	mkdir -p hosts
	"$TESTS/fixtures/forge.pl" as_host "${@:2}" <"$KEPT/$1.pcapng" >"hosts/$3"
}

hosts_of() { query 'map(.host) | unique | join(" ")' -r hosts "$@" | tr -d '"'; }

test_hosts_are_named_as_people_type_them() {
	local name number=0

	for name in node1 node07 node10 node12.example.com Store.example.org; do
		clone no-route "$name" $((++number))
	done
	chooses() { expect_equal "--host $2" "$1" "$(hosts_of --host "${@:2}")"; }
	chooses node1 node1
	chooses node1 NODE1.example.com.
	chooses node12.example.com node12
	chooses "Store.example.org node1" node1,store
	chooses "node1 node10" $'node1\r\nnode10\r\n'
	chooses "node1 node10" ' node1, node10' --host node1
	chooses "node1 node10 node12.example.com" 'node1*'
	chooses node12.example.com '*.example.com'
	chooses "node07 node10" 'node[01-11]'
	chooses "Store.example.org node1 node12.example.com" 'node[1-9,12],s????'
	for name in node12.example.org node 'node[2-6]'; do
		expect_exit 2 rdmatrace conns -r hosts --host "node1,$name" --exit-code
		expect_line "no host called .*there are: node1, node07" err
	done
	for name in '' 'node[1' 'node[a-c]' 'node[9-1]' 'node]'; do
		expect_exit 2 rdmatrace conns -r hosts --host "$name"
		expect_line "is not like node7" err
	done
}

test_the_other_host_still_informs_the_verdict() {
	local both=(-r "$KEPT/two-hosts")

	expect_same <(query 'map(select(.host == "alpha"))' "${both[@]}") \
		<(query . "${both[@]}" --host alpha)
	expect_same <(rdmatrace -j -r "$KEPT/two-hosts/server.pcapng") \
		<(rdmatrace -j "${both[@]}" --host beta)
	rdmatrace "${both[@]}" --host beta -w beta.pcapng
	expect_same <(conns -j -r "$KEPT/two-hosts/server.pcapng") <(conns -j -r beta.pcapng)
	expect_equal "watch" '"beta"' "$(rdmatrace watch -j "${both[@]}" --host beta | jq .host | uniq)"
}

test_causes() {
	local files=(-r "$KEPT"/{app-reject,reconnect-loop,nvme-reconnect-loop,rep-lost-once}.pcapng) cause

	conns -j "${files[@]}" >all
	for cause in $(jq -r '.cause // empty' all | sort -u); do
		expect_same <(jq -cs "map(select(.cause == \"$cause\"))" all) \
			<(query . "${files[@]}" --cause "$cause")
	done
	expect_query '["no-listener","refused"]' 'map(.cause) | unique' "${files[@]}" \
		--cause 'NO_LISTENER, Refused'
	expect_equal "watch" '"refused"' "$(rdmatrace watch -j "${files[@]}" --cause refused | jq .cause)"
	expect_exit 2 rdmatrace conns "${files[@]}" --cause refused,timeout
	expect_line "'timeout' is not one of no-route, .*, congestion$" err
}

test_exit_code() {
	expect_exit 3 rdmatrace conns --exit-code -r "$KEPT/app-reject.pcapng"
	expect_exit 3 rdmatrace conns --exit-code -j -r "$KEPT/memlock.pcapng"
	expect_exit 0 rdmatrace conns --exit-code -r "$KEPT/app-reject.pcapng" --cause no-route
	expect_exit 0 rdmatrace conns --exit-code -r "$KEPT"/{ok,rep-lost-once}.pcapng
	head -c -50 "$KEPT/app-reject.pcapng" >cut.pcapng
	expect_exit 1 rdmatrace conns --exit-code -r cut.pcapng
}

test_equal_failures_on_many_hosts_fold() {
	local number

	for number in {1..50}; do clone req-lost "node$number" "$number"; done
	clone memlock odd 51
	conns -r hosts | tee table
	expect_line '^2.* 50 hosts +cmdrive +\* +-> 192.0.2.2:7471 +failed .* no-answer  x50, ' table
	expect_line '^    Hosts: node1, (node[0-9]+,? ){7}and 42 more$' table
	expect_line '^    First, at node1: ' table
	expect_line '^2.* odd .* memlock-limit' table
	expect_count 0 Peers: table
	expect_count 1 '^2.*no-answer' table
	expect_query 50 'map(select(.cause == "no-answer")) | length' -r hosts
	expect_count 50 '^2.*no-answer' <(conns -v -r hosts)
	expect_count 2 '^2.* node[12] .*no-answer' <(conns -r hosts --host 'node[1-2]')
}

test_folded_rows_name_their_peers_and_keep_counts() {
	local number

	for number in 1 2 3; do
		clone reconnect-loop "node$number" "$number" $((200 + number))
	done
	conns -r hosts | tee table
	expect_line ' 3 hosts .* \* +-> \*:7471 .* no-listener  x69, ' table
	expect_line ' 3 hosts .* \*:7471 +<- \* .* no-listener  x69, ' table
	expect_line '^    Peers: 192.0.2.201, 192.0.2.202, 192.0.2.203$' table
	expect_count 6 '^2.* closed ' table
}
