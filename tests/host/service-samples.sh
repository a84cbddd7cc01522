# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# conns finds the samples that watch keeps for it. A kept capture stands for the module: watch
# gets all its records, and the history lacks those that the reader made.
. "$TESTS/host/lib/watch.sh"

CAPTURE=$KEPT/no-receive-posted.pcapng
export RDMATRACE_SAMPLES=samples

# stream PERL-CONDITION: the capture's records that meet it, as the module would send them.
stream() {
	failures </dev/null
	# shellcheck disable=SC2016,SC2046 # Perl's variables; a list
	perl -0777 -ne 'my $made = unpack("x4 v") & 4; print if '"$1" $(find records -type f | sort -V)
}

# The service began before the samples were taken, which was in another boot.
backdate() { perl -0777 -pi -e 'substr($_, 40, 8) = pack "Q<", 1' "$@"; }

# run_service [PERL-CONDITION]: it gets only the records that meet that.
# shellcheck disable=SC2016 # Perl's variable
run_service() {
	mkdir -p records module
	forge records records <"$CAPTURE"
	printf 'load: %032d\n' 1 >module/namespaces
	live_watch --history
	stream '!$made' >module/raw/history
	stream "${1:-1}" >&3
	eventually grep receiver-not-ready watch.log
	end_watch
	backdate samples
}

verdicts() { rdmatrace conns -j "$@" | jq -c '[.time, .outcome, .cause, .certainty, .transfers]'; }

test_conns_says_what_it_says_of_a_capture() {
	run_service
	expect_same <(verdicts -r "$CAPTURE") <(verdicts)
	expect_equal "the mode" 600 "$(stat -c %a samples)"
	rm samples
	expect_not_in "$(verdicts)" receiver-not-ready
}

test_restarts_keep_them() {
	run_service
	for _ in 1 2; do
		stream 'unpack("x2 v") == 36' >&3 # port.info
		rdmatrace watch --no-sample all -- true
	done
	expect_same <(verdicts -r "$CAPTURE") <(verdicts)
}

ends() { rdmatrace conns -j "$@" | jq -c 'select(.cause) | [.cause, .certainty, .owner, .pid, .dst]'; }

test_the_failed_end_outlasts_the_history() {
	run_service
	stream 0 >module/raw/history
	expect_same <(ends -r "$CAPTURE") <(ends)
	expect_in "$(ends)" verbsdrive 192.0.2.2

	# The history may still have some records from before its horizon.
	# shellcheck disable=SC2016 # Perl's variables
	stream '!$made && (vec($_, 4, 8) |= 2)' >module/raw/history
	expect_same <(ends -r "$CAPTURE") <(ends)
	expect_equal "time lines" "$(rdmatrace conns -v -r "$CAPTURE" | grep -c destroy)" \
		"$(rdmatrace conns -v | grep -c destroy)"
}

# The service has missed the QPs, so it cannot tell which one failed.
test_no_end_that_is_left_gets_the_blame() {
	# shellcheck disable=SC2016 # Perl's variables
	run_service '$made'
	# shellcheck disable=SC2016
	stream '!$made && (vec($_, 4, 8) |= 2)' >module/raw/history
	expect_equal "the failed ends" port "$(rdmatrace conns -j | jq -r 'select(.cause).role')"
}

test_the_next_run_judges_by_them() {
	run_service
	RDMATRACE_STATE=state HISTORY=module/raw/history live_watch --history -w saved
	eventually grep 'receiver-not-ready verbsdrive' watch.log
	end_watch
	expect_same <(ends -r "$CAPTURE") <(ends -r saved)
}

test_those_of_another_load_are_not_used() {
	run_service
	printf 'load: %032d\n' 2 >module/namespaces
	expect_not_in "$(verdicts)" receiver-not-ready
}

test_no_time_counts_as_sampled_whose_samples_are_gone() {
	run_service
	expect_in "$(verdicts)" '"sampled"'
	perl -0777 -pi -e 'substr($_, 40, 8) = pack "Q<", 1 << 62' samples
	expect_not_in "$(verdicts)" '"sampled"'
}

test_a_cut_file_does_no_harm() {
	local size

	run_service
	for size in -3 100 48 20 0; do
		truncate -s $size samples
		expect_exit 0 rdmatrace conns
		expect_line ' verbsdrive' out
	done
}

test_the_files_are_bounded() {
	run_service
	# shellcheck disable=SC2016 # Perl's variable
	stream '$made' | tail -c +209 | perl -0777 -ne 'print $_ x (7e6 / length)' >many
	live_watch --history
	{ stream 0; cat many; echo 0 rxe0 1 | failures | tail -c +209; } >&3
	eventually grep no-route watch.log
	end_watch
	expect_equal "the files" "samples samples.old" "$(find samples* -size +100k -size -2049k | xargs)"
}

test_watch_goes_on_if_it_cannot_keep_them() {
	run_service
	RDMATRACE_SAMPLES=no/samples live_watch
	stream 1 >&3
	eventually grep receiver-not-ready watch.log
	expect_count 1 "cannot keep samples in no/samples \(No such file" watch.log
}
