# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of `rdmatrace check`.
. "$TESTS/guest/lib/guest.sh"
. "$TESTS/guest/lib/jobs.sh"

# An ordinary user cannot reach the programs where they are.
install -D -m 755 -t /run/bin "$(command -v rdmatrace)" "$(command -v verbsdrive)"
undo "rm -r /run/bin"
PATH=/run/bin:$PATH
hash -r
# The guest has the files of the machine that runs the tests, which may be a container.
rm -f /.dockerenv

# says STATUS TEXT... -- COMMAND...: it exits so, and prints these texts in this order.
says() {
	local status=$1 texts=()

	shift
	while [ "$1" != -- ]; do texts+=("$1") && shift; done
	"${@:2}" >"$WORK/out" 2>&1
	status+=" $?"
	cat "$WORK/out"
	expect_equal "the exit status of ${*:2}" "${status% *}" "${status#* }"
	expect_in "$(<"$WORK/out")" "${texts[@]}"
}

did_not_say() { expect_not_in "$(<"$WORK/out")" "$1"; }

# in_mounts SETUP COMMAND...: runs COMMAND in mounts of its own, after the shell command SETUP.
in_mounts() { unshare -m sh -c "$1"' && exec "$@"' pod "${@:2}"; }

# hold NAME WRAPPER...: a process that waits inside the wrapper, which must end by running it in
# its own place. Sets HELD to its pid.
hold() {
	start "$1" "${@:2}" sh -c 'echo $$ is ready; exec sleep infinity'
	await "$1" ready
	read -r HELD _ <"$LOGS/$1"
	undo "kill $HELD"
}

# setting NAME VALUE: changes a sysctl until the test ends.
setting() { undo "sysctl -w $1=$(sysctl -n "$1")"; sysctl -qw "$1=$2"; }

# Leaves the two ports of roce_pair with no finding.
answer_arp_only_for_own() { setting net.ipv4.conf.all.arp_ignore 1; }
