# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdmatrace watch --metrics and the alert rules, with Debian's Prometheus on loopback.
# Packages: prometheus
. "$TESTS/host/lib/watch.sh"

PATH=$CACHE/prometheus/usr/bin:$PATH
RULES=$ROOT/packaging/rdmatrace.rules.yml
HOSTILE='a\x22}\x201\x0aup{b=\x22\x5c\x1b\xff'

expect_valid() { expect_exit 0 promtool check metrics <"$1"; }

# series NAME FILE: prints "LABELS VALUE" for those that are not 0.
series() { sed -n "/ 0$/d; s/^rdmatrace_$1\b *//p" "$2" | sort; }

# counted CONDITION KEY...: the same, of the JSON objects on standard input.
counted() {
	jq -rs "map(select($1) | .dev //= \"\" | .role //= \"unknown\" | . as \$row |
		\$ARGS.positional | map(. + \"=\" + (\$row[.] | tojson)) | join(\",\")) |
		group_by(.)[] | \"{\(.[0])} \(length)\"" --args "${@:2}" | sort
}

# causes_in ALERT: those that its expression lists.
causes_in() { sed -n "/alert: $1\$/,/labels:/p" "$RULES" | sed -n 's/.*cause.~"\(.*\)".*/\1/p' | tr '|' '\n' | sort; }

# causes_with COLUMN: those whose row has this word.
causes_with() { sed -n "s/^CAUSE([A-Z_]*, \"\([a-z-]*\)\".* $1,.*/\1/p" "$ROOT/userspace/conns/rules/cause_list.h" | sort; }

test_each_cause_raises_the_alert_that_its_row_calls_for() {
	local of_jobs=(congestion owner-stopped packet-loss receiver-slow)

	expect_same <(causes_with SURVIVABLE) <({ causes_in RdmaConnectionsStruggle && lines "${of_jobs[@]}"; } | sort)
	expect_same <(causes_with PORT) <(causes_in RdmaPortOrDeviceLost)
	expect_same <({ causes_with SURVIVABLE && causes_with PORT; } | sort) <(causes_in RdmaFailures)
}

cases_of_it_counts_what_conns_lists() {
	lines ok-pair no-listener server-killed direct-ok no-receive-posted memlock nvme-ok link-down-in-job
}
test_it_counts_what_conns_lists() {
	rdmatrace watch -r "$KEPT/$1.pcapng" --metrics m.prom >/dev/null
	rdmatrace conns -j -r "$KEPT/$1.pcapng" >json
	expect_valid m.prom
	expect_same <(counted .cause cause dev role <json) <(series failures_total m.prom)
	expect_same <(counted '.role != "call" and .role != "port" and
		(.outcome | IN("closed", "failed", "unknown"))' outcome dev role <json) \
		<(series connections_total m.prom)
	expect_same <(counted '.outcome == "established"' dev <json) <(series connections_open m.prom)
	expect_line "^rdmatrace_setup_seconds_count $(grep -c '"setup_us"' json || true)$" m.prom
	expect_line "^rdmatrace_setup_seconds_bucket.le=\"0.025\". $(jq -s \
		'map(select((.setup_us // infinite) <= 25000)) | length' json)$" m.prom
	expect_count 0 'probes_missing|start_time' m.prom
}

test_lost_events_are_counted() {
	forge missed >stream
	expect_exit 0 rdmatrace watch -r stream --metrics m.prom
	expect_line '^rdmatrace_events_lost_total 3$' m.prom
}

test_the_series_are_bounded() {
	seq 1000 | awk '{ print $1, "dev" $1, $1 }' | failures >stream
	rdmatrace watch -r stream --metrics m.prom >/dev/null
	expect_valid m.prom
	expect_count 129 '^rdmatrace_failures_total' m.prom
	expect_line '^rdmatrace_failures_total.*dev="other devices".* 872$' m.prom
}

# A program that has the file open keeps the whole of the old text.
test_the_file_is_replaced_and_all_may_read_it() {
	mkdir dir
	rdmatrace watch -r "$KEPT/ok.pcapng" --metrics dir/m.prom
	ln dir/m.prom held
	cp held old
	(umask 077 && rdmatrace watch -r "$KEPT/no-listener.pcapng" --metrics dir/m.prom >/dev/null)
	expect_same old held
	expect_line no-listener dir/m.prom
	expect_equal "the directory" "644 dir/m.prom" "$(stat -c '%a %n' dir/*)"
}

test_nothing_else_is_replaced() {
	local name

	cp "$KEPT/ok.pcapng" capture
	mkfifo pipe
	ln -s nowhere link
	for name in capture pipe link . saved; do
		expect_exit 1 rdmatrace watch -r capture -w saved --metrics $name
		expect_line "would replace $name, " err
	done
	cmp "$KEPT/ok.pcapng" capture
	expect_failure "metrics to no/m.prom: No such file" \
		rdmatrace watch -r capture -w run --metrics no/m.prom
	[ ! -e run ] || fail "the service would take that for a run, and remove a good one"
	expect_failure "needs the name of a file" rdmatrace watch -r capture --metrics -
}

test_a_run_that_fails_replaces_no_metrics() {
	rdmatrace watch -r "$KEPT/no-listener.pcapng" --metrics m.prom >/dev/null
	cp m.prom old
	expect_exit 2 rdmatrace watch -r "$KEPT/ok.pcapng" --metrics m.prom --host typo
	expect_exit 1 rdmatrace watch -r "$KEPT/ok.pcapng" --metrics m.prom -w absent/saved
	expect_exit 1 rdmatrace watch -r "$KEPT/ok.pcapng" --metrics m.prom -w m.prom
	expect_same old m.prom
}

test_a_failed_write_is_told_once_and_tried_again() {
	mkdir dir
	live_watch --metrics dir/m.prom
	mkfifo input
	failures <input >&3 &
	exec 4>input
	eventually test -e dir/m.prom
	mv dir away
	echo 0 rxe0 1 >&4
	eventually grep "cannot write the metrics" watch.log
	mv away dir
	eventually grep no-route dir/m.prom
	end_watch
	expect_count 1 "cannot write" watch.log
}

test_old_failures_in_the_history_page_nobody() {
	local now

	now=$(monotonic_seconds)
	((now > 310)) || skip "this machine has not been up for five minutes"
	live_watch --history --metrics m.prom
	lines "0 rxe0 1" "$now rxe1 2" | failures >&3
	eventually grep 'failures_total.*rxe1' m.prom
	end_watch
	expect_count 2 no-route watch.log
	expect_count 0 'failures_total.*rxe0' m.prom
}

test_the_alert_rules() { promtool test rules "$FIXTURES/alerts.yml"; }

address_of() { ss -Hltnp | awk -v pid="pid=$(<"$1.pid")," '$0 ~ pid { print $4 }' | grep .; }
answer() { promtool query instant -o json "http://$(address_of prometheus)" "$1" | jq -er ".[0]$2"; }

test_through_node_exporter_and_prometheus() {
	mkdir -p module textfiles
	lines "modules_not_loaded: ib_ipoib" "modules_refused: ib_cm" "probes_not_found: a:b,a:c" >module/status
	ln -s ../m.prom textfiles/
	live_watch --metrics m.prom
	lines "0 $HOSTILE 1" "0 $HOSTILE 2" | failures >&3
	in_background exporter prometheus-node-exporter --web.listen-address=127.0.0.1:0 \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory=textfiles
	eventually address_of exporter
	cat >prometheus.yml <<-END
		global: {scrape_interval: 1s, evaluation_interval: 1s}
		rule_files: [$RULES]
		scrape_configs: [{job_name: node, static_configs: [{targets: ["$(address_of exporter)"]}]}]
	END
	in_background prometheus prometheus --web.listen-address=127.0.0.1:0 \
		--config.file=prometheus.yml --storage.tsdb.path=data
	eventually address_of prometheus
	eventually answer 'ALERTS{alertname="RdmaFailures",alertstate="firing"}' .metric

	expect_equal "the device" "$HOSTILE" "$(answer rdmatrace_failures_total .metric.dev)"
	expect_equal "failures" 2 "$(answer rdmatrace:failures:recent5m '.value[1]')"
	expect_equal "missing probes" 3 "$(answer rdmatrace_probes_missing '.value[1]')"
	expect_equal "errors" 0 "$(answer node_textfile_scrape_error '.value[1]')"
	expect_valid m.prom
}
