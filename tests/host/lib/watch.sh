# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the tests of rdmatrace watch.
. "$TESTS/host/lib/reader.sh"

KEPT=$FIXTURES/captures

lines() { printf '%s\n' "$@"; }
failures() { "$FIXTURES/failures.pl"; }
monotonic_seconds() { python3 -c 'import time; print(int(time.monotonic()))'; }

# How many verdicts the lines of a log stand for.
total() { awk '/^20/ { n += $5 ~ /^x[0-9]+$/ ? substr($5, 2) : 1 } END { print n }' "$1"; }

holds() { rdmatrace -r "$1" 2>/dev/null | grep -F "$2"; }

# in_background NAME COMMAND...: its output goes to NAME.log. It ends with the test.
in_background() {
	"${@:2}" >"$1.log" 2>&1 &
	echo $! >"$WORK/$1.pid"
	trap 'jobs -p | xargs -r kill 2>/dev/null || true; wait; rm -rf "$WORK"' EXIT
}

# live_watch OPTION...: on a mock of the module, whose stream is what the test writes to fd 3.
# It begins with the file $HISTORY, which must fit into a pipe.
live_watch() {
	mkdir -p module/raw
	rm -f module/raw/events
	mkfifo module/raw/events
	exec 3<>module/raw/events
	cat "${HISTORY:-/dev/null}" >&3
	export RDMATRACE_DIR=module
	in_background watch rdmatrace watch --no-sample all "$@"
}

end_watch() {
	kill "$(<watch.pid)"
	wait "$(<watch.pid)"
}
