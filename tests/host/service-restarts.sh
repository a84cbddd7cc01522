# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The service's next run goes on where the last one ended. Each run gets the whole history again.
. "$TESTS/host/lib/watch.sh"

export RDMATRACE_STATE=state HISTORY=history

# fails AGE PEER COUNT: adds failures to the history.
fails() {
	python3 -c "import time; print('%f rxe0 $2\n' % (time.monotonic() - 1 - $1) * $3, end='')" >>list
	failures <list >history
}

counted() { grep "^rdmatrace_failures_total.* $1\$" m.prom; }

# ends_by SIGNAL: its log is added to the journal.
ends_by() {
	kill -"$1" "$(<watch.pid)"
	wait "$(<watch.pid)" 2>/dev/null || [ "$1" = KILL ]
	cat watch.log >>journal
}

# When the first run ends, a count and a verdict are waiting. The second ends at once.
cases_of_nothing_is_lost_or_doubled() { lines "KILL KILL" "TERM TERM" "TERM KILL"; }
test_nothing_is_lost_or_doubled() {
	local start

	fails 12 1 5
	fails 6 1 7
	fails 0 2 1
	live_watch --history --metrics m.prom
	eventually counted '1[23]'
	start=$(grep ^rdmatrace_start_time m.prom)
	ends_by "$1"

	rm m.prom
	live_watch --history --metrics m.prom
	eventually test -s m.prom
	ends_by "$2"

	fails 0 3 2
	live_watch --history --metrics m.prom
	eventually counted 15
	ends_by TERM
	counted 15
	expect_line "^$start$" m.prom
	expect_equal "verdicts" 15 "$(total journal)"
	expect_count 1 '10\.0\.0\.2:' journal
}

test_a_new_load_of_the_module_starts_afresh() {
	fails 12 1 3
	live_watch --history --metrics m.prom
	eventually counted 3
	ends_by TERM
	fails 11 1 1
	sed -i s/forged/second/ history
	live_watch --history --metrics m.prom
	eventually counted 4
	ends_by TERM
	expect_equal "verdicts" 7 "$(total journal)"
}

test_a_cut_state_does_no_harm_and_no_other_file_is_replaced() {
	local size

	fails 12 1 3
	for size in -3 200 100 20; do
		rm -f m.prom
		live_watch --history --metrics m.prom
		eventually test -s m.prom
		ends_by TERM
		truncate -s $size state
	done
	echo notes >state
	cat history >&3
	expect_failure "state, which holds something else" rdmatrace watch --history --no-sample all
	expect_line notes state
}

test_the_directory_is_made_once_there_is_room() {
	fails 12 1 1
	live_watch --history -w disk/run/saved
	eventually grep no-route watch.log
	mkdir disk
	echo 0 rxe0 2 | failures | tail -c +209 >&3
	ends_by TERM
	expect_exit 0 rdmatrace -r disk
	expect_count 1 "cannot create" journal
}
