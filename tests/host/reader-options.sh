# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Options and filters, with jq on the unfiltered JSON as the witness.
. "$TESTS/host/lib/reader.sh"

# selects JQ-CONDITION OPTION...
selects() {
	[ -e all ] || rdmatrace -r "$SAMPLE" -j >all
	replay -j "${@:2}"
	jq -ac "select(($1) or .type == \"lost\" or .type == \"horizon\")" all >expected
	grep -qv '"type":"\(lost\|horizon\)"' expected || fail "the sample has nothing for ${*:2}"
	cmp -s expected out || fail "${*:2} selects other events than $1"
}

test_filters_select_what_they_say() {
	local pid netns

	selects '.type | startswith("cm.")' -e CM
	selects '.type | test("^(cma.call|umad.*|qp.*)$")' -e cma.call,UMAD -e 'qp.*'
	selects '.failure' --errors
	selects '.dev == "rxe1"' -i rxe1
	selects '.dev == "rxe1"' -i RXE1:1
	selects '.dev == "rxe1"' -i rxe1/0x1
	selects '.netdev == "ib1" and .type == "ipoib.xmit"' -i ib1 -e ipoib.xmit
	selects '.sport == 7473 or .dport == 7473' --port 7473
	selects '.sport == 7473 or .dport == 7473' --port 0x1D31
	selects '.dport == 7472 and .failure' --port 7472 --errors -i rxe0
	selects '[.src, .dst, .dgid] | index("2001:db8::1")' --addr 2001:DB8:0::1 -e cma,cm,qp
	selects '[.src, .dst, .dgid] | index("2001:db8::1")' --addr '[2001:db8::]/64' -e cma,cm,qp
	selects '.dst == "203.0.113.9"' --addr 203.0.113.8/31
	selects '.qpn == 17 or .qpn == 18' --qp 17,0x12
	pid=$(jq -s 'map(select(.owner == "udaddy").pid) | unique | join(" ")' -r all)
	selects '.owner == "udaddy"' -p "$pid"
	netns=$(jq -s 'map(select(.netdev == "ib1").netns)[0]' all)
	selects ".netns == $netns and .type == \"ipoib.xmit\"" --netns "net:[$netns]" -e ipoib.xmit
}

test_a_time_copied_from_a_line_includes_that_line() {
	local first last

	replay
	first=$(awk 'NR == 20 { print $1 }' out) last=$(awk 'NR == 40 { print $1 }' out)
	selects "(.time[:26] + \"Z\") as \$t | \$t >= \"$first\" and \$t <= \"$last\"" \
		--since "$first" --until "$last"
	TZ=JST-9 replay --since "${first%Z}"
	expect_line "as UTC" err
}

test_gaps_do_not_count() {
	replay -e cma.event -c 3
	expect_equal "lines" 3 "$(wc -l <out)"
	replay -e lost -c 1
	expect_equal "the types" "horizon lost" "$(cut -d' ' -f3 out | sort -u | paste -sd' ')"
}

test_snaplen_cuts_packets() {
	replay --snaplen 21 -w short
	expect_equal "the sizes" '[42]' "$(rdmatrace -r short -j | jq -sc 'map(.bytes // empty | length) | unique')"
}

test_colour_is_only_for_those_who_ask() {
	replay --errors
	! grep -q $'\e' out || fail "colour in a file"
	NO_COLOR=1 replay --errors --color=always -c 1
	grep -q $'^\e\\[31m.*\e\\[0m$' out || fail "no colour"
}

test_predecessors_keep_their_layout() {
	TZ=JST-9 replay --format rdmaucma --port 7472
	expect_same <(echo 'Tracing RDMA Userspace Connection Manager Access event... Hit Ctrl-C to end.'
		printf '%-9s %-16s %-4s %-45s %-45s\n' Timestamp Event Family Local Remote
		rdmatrace -r "$SAMPLE" -j --port 7472 -e cma.event | TZ=JST-9 jq -r 'select(.event) |
			(.time[:19] + "Z" | fromdate + 9 * 3600 | strftime("%H:%M:%S")),
			(.event | ascii_downcase | sub("addr_"; "address ") | sub("_"; " ")),
			"IPv4", "\(.src):\(.sport)", "\(.dst):\(.dport)"' |
			xargs -d '\n' printf '%-9s %-16s %-6s %-45s %-45s\n') out
	replay --format rdmaucma --port 4420 -i rxe0
	expect_equal "lines" 2 "$(wc -l <out)"

	replay --format MAD.D
	grep -qE '^20.. [A-Z].. [ 0-9]{2} [0-9:]{8} [0-9]+ cm_work_handler:rxe1:1 REQ_RECEIVED$' out ||
		fail "no event"
	grep -q 'cm_send_handler:rxe1:1 REP WR_FLUSH_ERR(5) REP_SENT$' out || fail "no completion"
	expect_line "lost overrun count=" err
}

wrong() { expect_exit 2 rdmatrace "${@:2}"; expect_line "$1" err; expect_equal "lines of error" 1 "$(wc -l <err)"; }

test_a_wrong_value_is_named_with_the_right_ones() {
	wrong "'cmx'.*cma, cm, umad.*cm.send" -e cma,cmx
	wrong "'65536'.*1 to 65535" --port 65536
	wrong "'-1'" -p -1
	wrong "''" --qp ''
	wrong "'12abc'" -c 12abc
	wrong "'192.0.2.1:80'.*--port" --addr 192.0.2.1:80
	wrong "'192.0.2.0/33'" --addr 192.0.2.0/33
	wrong "'soon'.*10m" --since soon
	wrong "'nowhere'.*/run/netns" --netns nowhere
	wrong "'x'.*1 to 65535" -i rxe0/x
	wrong "'mlx5_0'.*rxe0, rxe1|'mlx5_0'.*rxe1, rxe0" -r "$SAMPLE" -i mlx5_0
	wrong "'csv'.*rdmaucma, mad.d" --format csv
	wrong "'big'" -w file -C big
}

test_wrong_usage_is_explained() {
	wrong "option '--bogus'" --bogus
	wrong "-w needs a value" -w
	wrong "unexpected 'rping'.*after --" rping
	wrong "command must follow" --
	wrong "-W needs -C" -w file -W 2
	wrong "-C needs -w" -C 1
	wrong "give one" --dump --history
	wrong "--dump has none" --dump --packets
	wrong "neither --history nor a command" -r file -- true
	wrong "later than" --since 1m --until 1h
	wrong "--errors goes only with plain rdmatrace, conns" status --errors
	wrong "runs no command" status -- true
	wrong "-w goes only with plain rdmatrace, watch$" conns -w file
	wrong "--exit-code goes only with conns, jobs, incidents$" watch --exit-code
	wrong "--metrics goes only with watch$" conns --metrics file
	wrong "-o goes with report" -o file
	wrong "--redact goes with -w or report" watch --redact
	wrong "--redact goes only with .*report$" conns --redact
	wrong "--host .* needs -r" conns --host node7
	wrong "--cause goes only with conns, jobs, watch, incidents, report$" --dump --cause refused
}

# The shortest form of each long option that the first release took.
test_abbreviations_keep_their_meaning() {
	local pair

	for pair in j=json verb=verbose er=errors 'cou 3=count 3' 'ev qp=events qp' 'po 7472=port 7472' \
		'a 192.0.2.1=addr 192.0.2.1' 'n 1=netns 1' 'q 17=qp 17' 'i rxe1=interface rxe1' \
		'pi 1=pid 1' 'si 1s=since 1s' 'u 1s=until 1s' 'sn 9=snaplen 9' 'fo mad.d=format mad.d' \
		col=color pa=packets d=dump he=help vers=version; do
		# shellcheck disable=SC2086 # a list
		replay --${pair#*=}
		mv out expected
		# shellcheck disable=SC2086
		expect_exit 0 rdmatrace --r "$SAMPLE" --${pair%=*}
		expect_same expected out
	done
	wrong "give one" --d --hi
	expect_exit 0 rdmatrace --re "$SAMPLE" --w file --file-s 1 --file-c 2
}

test_help_manual_and_completion_name_every_option() {
	local option

	expect_exit 0 rdmatrace --version
	grep -q "^rdmatrace $(<"$ROOT/VERSION") " out || fail "wrong version"
	expect_exit 0 rdmatrace --help
	sed -n 's/^\tOPTION("\([a-z-]*\)",.*/\1/p' "$ROOT/userspace/cli/options.c" >options
	expect_line '^dump$' options
	while read -r option; do
		grep -q -- "--$option" out || fail "--help lacks --$option"
		grep -q -- "Fl -$option" "$ROOT/userspace/rdmatrace.8" || fail "the manual lacks --$option"
		grep -q -- "--$option" "$ROOT/userspace/rdmatrace.bash" || fail "completion lacks --$option"
	done <options
}

test_completion_and_the_manual_name_every_type() {
	local COMP_WORDS=(rdmatrace -e 'qp,') COMP_CWORD=2 COMPREPLY type

	. "$ROOT/userspace/rdmatrace.bash"
	_rdmatrace rdmatrace qp, -e
	expect_exit 2 rdmatrace -e nonsense
	sed 's/.*nor a type (//; s/[,)]/\n/g' err >types
	expect_line '^ ipoib.recv_done$' types
	while read -r type; do
		[ -n "$type" ] || continue
		[[ " ${COMPREPLY[*]} " == *" qp,$type "* ]] || fail "$type is not offered"
		expect_line "\`$type\`" "$ROOT/docs/events.md"
	done <types
}

test_completion_and_the_manual_name_every_command() {
	local COMP_WORDS=(rdmatrace '') COMP_CWORD=1 COMPREPLY command

	. "$ROOT/userspace/rdmatrace.bash"
	_rdmatrace rdmatrace '' rdmatrace
	rdmatrace --help | sed -n 's/^       rdmatrace \([a-z]\+\) .*/\1/p' >commands
	expect_line '^conns$' commands
	while read -r command; do
		[[ " ${COMPREPLY[*]} " == *" $command "* ]] || fail "$command is not offered"
		expect_line "Cm $command\b" "$ROOT/userspace/rdmatrace.8"
	done <commands
}

test_each_command_has_its_own_help() {
	local command

	for command in conns status; do
		expect_exit 0 rdmatrace $command --help
		expect_line "^usage: rdmatrace $command " out
		expect_count 0 --write out
		expect_same out <(rdmatrace help $command)
		expect_same out <(rdmatrace -h $command)
	done
}
