#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: tally.sh 'COMMAND'...
#
# Runs every command, and closes with one "N passed, N failed" line for all.
# A command that counts nothing itself is one test: 0 passes, 77 is a skip.
#
# To count its own tests, a script sources this file and calls
#   tally_begin
#   tally passed|failed|skipped NAME [REMARK]
#   tally_command NAME COMMAND...    shows the output only on failure
#   tally_end                        fails if a test did, or if none was counted
# Any other program can append "passed NAME" lines to the file $TALLY.

tally_begin() {
	tally_outer=${TALLY:-}
	TALLY=$(mktemp)
	export TALLY
}

tally() {
	local -A label=([passed]=ok [failed]=FAIL [skipped]=skip)

	echo "$1 $2" >>"$TALLY"
	printf '%-4s  %s\n' "${label[$1]}" "$2${3:+ ($3)}"
}

tally_command() {
	local output status=0 start=$SECONDS

	output=$("${@:2}" 2>&1) || status=$?
	case $status in
	0) tally passed "$1" "$((SECONDS - start)) s" ;;
	77) tally skipped "$1" "${output##*$'\n'}" ;;
	*) tally failed "$1" "exit $status"; echo "      ${output//$'\n'/$'\n'      }" ;;
	esac
}

# Only the outermost tally prints the closing line.
tally_end() {
	local failures

	[ -s "$TALLY" ] || tally failed "${0##*/}" "no test ran"
	failures=$(grep -c '^failed' "$TALLY") || true
	if [ -n "$tally_outer" ]; then
		cat "$TALLY" >>"$tally_outer"
	else
		awk '{ n[$1]++ }
			$1 == "failed" { print "Failed:" substr($0, 7) }
			END {
				if (n["skipped"])
					print n["skipped"] " skipped"
				printf "%d passed, %d failed\n", n["passed"], n["failed"]
			}' "$TALLY"
	fi
	rm -f "$TALLY"
	TALLY=$tally_outer
	((failures == 0))
}

tally_suite() {
	local own status=0

	own=$(mktemp)
	TALLY=$own bash -c "$1" || status=$?
	cat "$own" >>"$TALLY"
	if ((status == 77)); then
		tally skipped "$1"
	elif ((status)); then
		grep -q '^failed' "$own" || tally failed "$1" "exit $status"
	elif [ ! -s "$own" ]; then
		tally passed "$1"
	fi
	rm -f "$own"
}

if [ "${BASH_SOURCE[0]}" = "$0" ]; then
	tally_begin
	for suite; do tally_suite "$suite"; done
	tally_end
fi
