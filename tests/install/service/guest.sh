#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs in a guest, under systemd: the unit's journal, metrics and samples.
. "$TESTS/guest/lib/reader.sh"

METRICS=/run/rdmatrace/rdmatrace.prom

# The harness has built the module and the reader already.
install_unit() {
	install "$(command -v rdmatrace)" /usr/local/bin/
	install -D -t /usr/local/libexec/rdmatrace "$TESTS/../packaging/rdmatrace-save"
	sed 's|@BINDIR@|/usr/local/bin|; s|@LIBEXECDIR@|/usr/local/libexec|' \
		"$TESTS/../packaging/rdmatrace.service" >/run/systemd/system/rdmatrace.service
	mkdir -p /run/modprobe.d /run/systemd/system/rdmatrace.service.d
	echo "install rdmatrace true" >/run/modprobe.d/rdmatrace.conf
}

start_unit() {
	systemctl start rdmatrace || fail "cannot start the unit: $(journalctl -n 20)"
	eventually grep -s ^rdmatrace_start_time $METRICS
	main=$(systemctl show -P MainPID rdmatrace)
}

# Leaves "PRIORITY MESSAGE" for each entry in $WORK/journal.
logged() { # PATTERN
	journalctl -t rdmatrace -o json --all | jq -r '.PRIORITY + " " + .MESSAGE' >"$WORK/journal"
	grep -Eq -- "$1" "$WORK/journal"
}

storm_is_logged() {
	logged . && awk '/ no-listener .* -> .*:7480/ { n += $6 ~ /^x[0-9]+$/ ? substr($6, 2) : 1 }
		END { exit n != 23 }' "$WORK/journal"
}

# True once the reader waits for over ten minutes, by the time-out that it has given to ppoll().
sleeps_until_its_next_check() {
	local call files timeout

	read -r call _ files timeout _ <"/proc/$main/syscall"
	[[ $call == "$PPOLL" && $files == 0x2 && $timeout != 0x0 ]] &&
		(($(dd if="/proc/$main/mem" bs=1 skip=$((timeout)) count=8 status=none | od -An -tu8) > 600))
}

roce_pair
tracer_load
install_unit
undo "systemctl stop rdmatrace"
trap 'journalctl -t rdmatrace -o short-iso-precise --utc; teardown' EXIT
run early cmdrive client -s $A $B 7479
start_unit
expect_line '^CapEff:\s0+200000$' "/proc/$main/status"
expect_line '^Seccomp:\s2$' "/proc/$main/status"

echo "--- A transfer's failure needs sysfs and netlink, and conns finds the samples"
target -e 0
initiator sender send -R 0
expect sender "completion status=13"
eventually logged '^[34] [^ ]+ [^ ]+ rxe0 receiver-not-ready verbsdrive'
expect_line '^3 .* no-listener .* -> .*:7479' "$WORK/journal"
eventually grep -x 'rdmatrace_connections_open{dev="rxe1"} 1' $METRICS
end target
expect_success receiver-not-ready rdmatrace conns
expect_not_in "$(RDMATRACE_SAMPLES=/nowhere rdmatrace conns)" receiver-not-ready
expect_success receiver-not-ready rdmatrace conns -r /var/log/rdmatrace

echo "--- An idle unit sleeps, and has checked the node from its sandbox"
eventually sleeps_until_its_next_check
expect_line '^rdmatrace_check_findings.check="same-subnet",severity="warn",dev="rxe0". 1$' $METRICS
expect_count 1 ^rdmatrace_check_findings $METRICS
expect_line '^rdmatrace_probes_missing 0$' $METRICS
expect_line '^rdmatrace_connections_open.dev="rxe1". 0$' $METRICS
expect_equal "modes" "755 644 600" "$(stat -c %a /run/rdmatrace $METRICS /run/rdmatrace/samples | xargs)"

echo "--- A storm is folded"
run storm cmmany storm $A 23 7480
eventually grep -x 'rdmatrace_failures_total{cause="no-listener",dev="rxe0",role="active"} 24' $METRICS
systemctl stop rdmatrace
eventually storm_is_logged
(($(grep -c -- '-> .*:7480' "$WORK/journal") <= 3)) || fail "not folded: $(<"$WORK/journal")"
expect_count 0 'rdmatrace: cannot' "$WORK/journal"
expect_count 0 'start_time|connections_open|probes_missing|check_findings' $METRICS
expect_equal "the mode" 644 "$(stat -c %a $METRICS)"
gzip -t /var/log/rdmatrace/000001_*/capture.pcapng0.gz || fail "the capture is not gzip"
test -s /var/log/rdmatrace/000001_*/errors.pcapng || fail "the failures were not saved"

echo "--- The next run logs what it has missed, and nothing twice"
run meanwhile cmdrive client -s $A $B 7481
printf '%s\n' '[Service]' Environment=OPTIONS=-j >/run/systemd/system/rdmatrace.service.d/json.conf
systemctl daemon-reload
start_unit
eventually grep -x 'rdmatrace_failures_total{cause="no-listener",dev="rxe0",role="active"} 25' $METRICS
eventually logged '^3 \{.*"role":"active"'
sed -n 's/^3 {/{/p' "$WORK/journal" >"$WORK/json"
expect_equal "the ports" 7481 "$(jq 'select(.role == "active") | .dport' "$WORK/json")"
expect_success receiver-not-ready rdmatrace conns
