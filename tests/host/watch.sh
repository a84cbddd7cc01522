# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdmatrace watch, as a replay of kept captures.
. "$TESTS/host/lib/watch.sh"

# Reads JSON; prints who has which cause.
causes() { jq -r 'select(.cause) | [.time, .role, .cause] | join(" ")' | sort; }

cases_of_it_finds_what_conns_finds() { printf '%s\n' no-listener server-killed req-lost slow-arp ok; }
test_it_finds_what_conns_finds() {
	rdmatrace watch -j -r "$KEPT/$1.pcapng" >json
	expect_same <(rdmatrace conns -j -r "$KEPT/$1.pcapng" | causes) <(causes <json)
	expect_equal "objects" "$(causes <json | wc -l)" "$(wc -l <json)"
	expect_equal "lines" "$(wc -l <json)" "$(rdmatrace watch -r "$KEPT/$1.pcapng" | wc -l)"
}

test_a_line_stands_alone() {
	expect_exit 0 rdmatrace watch -c 1 -r "$KEPT/no-listener.pcapng"
	expect_count 1 . out
	expect_line '^20[^ ]+Z [^ ]+ rxe[01] no-listener .* 192\.0\.2\.[12]:[0-9]+ (->|<-) .*: .* Next: ' out
}

test_a_line_says_if_its_cause_is_only_likely() {
	expect_exit 0 rdmatrace watch -r "$KEPT/peer-exits-early.pcapng"
	expect_line ' peer-gone .*: Likely: ' out
	expect_exit 0 rdmatrace watch -r "$KEPT/no-listener.pcapng"
	expect_count 0 Likely out
}

test_filters_choose_verdicts_but_all_is_saved() {
	expect_exit 0 rdmatrace watch --port 1 -r "$KEPT/no-listener.pcapng" -w copy
	expect_count 0 . out
	expect_same <(rdmatrace -r "$KEPT/no-listener.pcapng") <(rdmatrace -r copy)
}

# storm SECONDS PEERS: ten failures a second.
storm() { seq 0 $((10 * $1 - 1)) | awk -v peers="$2" '{ print $1 / 10, "rxe0", $1 % peers }'; }

test_a_storm_gives_a_line_a_minute() {
	storm 300 1 | failures >stream
	expect_exit 0 rdmatrace watch -r stream
	expect_count 7 . out
	expect_line ' rxe0 no-route x600 more since 20[^ ]+Z, the last: rping.* -> 10.0.0.0:7471: ' out
	expect_equal "verdicts" 3000 "$(total out)"
	expect_equal "objects" 3000 "$(rdmatrace watch -j -r stream | jq -s 'unique_by(.id) | length')"
}

test_a_storm_with_many_peers_gives_five() {
	storm 300 500 | failures >stream
	expect_exit 0 rdmatrace watch -r stream
	(($(wc -l <out) <= 4 + 5 * 6)) || fail "too many lines: $(<out)"
	expect_line ' no-route x[0-9]+ others since ' out
	expect_equal "verdicts" 3000 "$(total out)"
}

test_a_storm_hides_no_other_failure() {
	{ storm 100 1; lines "30.05 rxe0 9" "30.05 rxe1 0"; } | sort -n | failures >stream
	expect_exit 0 rdmatrace watch -r stream
	sed -n 3,4p out >others
	expect_line ' rxe0 no-route rping.* -> 10.0.0.9:' others
	expect_line ' rxe1 no-route rping' others
}

# Each device has a tally of its own, as each host has in the replay of a cluster.
test_a_thousand_tallies_wait_at_once() {
	seq 0 3999 | awk '{ print $1 / 150, "dev" $1 % 1000, 1 }' | failures >stream
	expect_exit 0 rdmatrace watch -r stream
	expect_count 1000 ' no-route x2 more ' out
	expect_equal "verdicts" 4000 "$(total out)"
}

test_rare_failures_get_a_line_each() {
	seq 0 61 610 | awk '{ print $1, "rxe0", $1 % 7 }' | failures >stream
	expect_exit 0 rdmatrace watch -r stream
	expect_count 11 ' no-route rping' out
}

test_a_call_that_keeps_failing_is_told_once_a_minute() {
	seq 0 10 300 | awk '{ print $1, "rxe0 call" }' | failures >stream
	expect_exit 0 rdmatrace watch -r stream --metrics m.prom
	expect_count 6 ' call-failed ' out
	expect_line '^rdmatrace_failures_total.* 6$' m.prom
}

# The stream's times lie before --since, and on the monotonic clock after the start.
test_a_clock_that_is_set_back_silences_nothing() {
	mkfifo input
	live_watch --since now --metrics m.prom
	EPOCH=0 failures <input >&3 &
	exec 4>input
	eventually test -e m.prom
	echo "$(monotonic_seconds) rxe0 1" >&4
	eventually grep no-route watch.log
	end_watch
}

test_the_service_saves_on_when_the_journal_has_gone() {
	mkfifo watch.log input
	JOURNAL_STREAM=$(stat -c %d:%i watch.log) live_watch -w saved
	: <watch.log
	failures <input >&3 &
	exec 4>input
	lines "0 rxe0 1" "100 rxe0 2" >&4
	eventually holds saved 10.0.0.2
	echo "200 rxe0 3" >&4
	eventually holds saved 10.0.0.3
	end_watch
}

test_a_count_comes_without_a_further_event() {
	live_watch
	storm 1 1 | failures >&3
	eventually grep ' x9 more ' watch.log
	end_watch
	expect_count 2 . watch.log
}

test_since_leaves_out_earlier_verdicts() {
	lines "0 rxe0 1" "100 rxe0 2" | failures >stream
	expect_exit 0 rdmatrace watch --since @1798183850 -r stream --metrics m.prom
	expect_count 1 . out
	expect_line 10.0.0.2: out
	expect_line '^rdmatrace_failures_total.* 1$' m.prom
}

cases_of_the_journal_gets_a_priority() { lines "no-listener 3" "nvme-mtu-black-hole 4" "slow-arp 5"; }
test_the_journal_gets_a_priority() {
	: >log
	JOURNAL_STREAM=$(stat -c %d:%i log)
	export JOURNAL_STREAM
	rdmatrace watch -r "$KEPT/$1.pcapng" >log
	rdmatrace watch -j -r "$KEPT/$1.pcapng" >>log
	expect_line "^<$2>20" log
	expect_line "^<$2>\{" log
	expect_count "$(wc -l <log)" '^<[345]>' log
	rdmatrace watch -r "$KEPT/$1.pcapng" >elsewhere
	expect_count 0 '^<' elsewhere
}

test_wrong_usage() {
	expect_failure "--packets goes only with plain rdmatrace" rdmatrace watch --packets
	expect_failure "--dump goes only with plain rdmatrace, conns" rdmatrace watch --dump
	expect_failure "is not a device" rdmatrace watch --no-sample mlx5_0/1
	expect_failure "is not a device" rdmatrace watch --no-sample mlx5_0,
}

# The limit on a file's size stands for a full disk.
cases_of_a_full_disk_stops_only_the_saving() { lines saved saved.gz; }
test_a_full_disk_stops_only_the_saving() {
	local lost

	mkfifo input
	live_watch -w "$1" -C 10 --metrics m.prom
	failures <input >&3 &
	exec 4>input
	seq 500 | sed 's/.*/0 rxe0 &/' >&4
	eventually holds "$1" 10.0.1.244:
	prlimit --pid "$(<watch.pid)" --fsize=$(($(stat -c %s "$1") + 100)):
	seq 100 | sed 's/.*/0 rxe0 &/' >&4
	eventually grep '^rdmatrace_save_errors_total [1-9]' m.prom
	expect_exit 0 rdmatrace -r "$1"
	prlimit --pid "$(<watch.pid)" --fsize=unlimited:
	echo 0 rxe0 1000 >&4
	eventually holds "$1" 10.0.3.232:
	expect_exit 1 end_watch

	expect_count 1 "cannot write to $1: File too large" watch.log
	expect_count 1 "being saved again" watch.log
	expect_equal "verdicts" 601 "$(total watch.log)"
	expect_exit 0 rdmatrace -r "$1"
	expect_count 0 horizon out
	lost=$(sed -n 's/.* lost overrun count=\([0-9]*\).*/\1/p' out)
	expect_count $((601 - lost)) cma.event out
}

test_a_disk_may_be_full_from_the_start() {
	echo 0 rxe0 1 | failures >history
	HISTORY=history live_watch -w /dev/full --metrics m.prom
	eventually grep 'failures_total.* 1$' m.prom
	expect_line '^rdmatrace_save_errors_total [1-9]' m.prom
	expect_exit 1 end_watch
	expect_count 1 "No space left" watch.log

	cat history >&3
	expect_failure "cannot create absent/saved" rdmatrace watch --no-sample all -w absent/saved
}
