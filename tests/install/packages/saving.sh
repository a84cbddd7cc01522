#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which of its earlier runs rdmatrace-save keeps, and where it saves the failures.
. "$(dirname "$0")/../../harness/assert.sh"
fail_on_errors
save=$(dirname "$0")/../../../packaging/rdmatrace-save
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
export FILE_MB=7 FILES=4 RUNS=3

kept() { (cd "$dir" && echo * | sed 's/_[^ ]*//g'); }

# Stands in for the reader: prints its arguments, and saves them too.
reader=$dir/.reader
cat >"$reader" <<'END'
#!/bin/bash
file="$*" file=${file#*-w }
echo "$*" | tee "${file%% -C *}"
END
chmod +x "$reader"

# Two earlier boots, the second with its clock behind, and a file of the user's.
for run in 000007_20300101T000000Z_aaaaaaaa 00000{8,9}_19700101T000000Z_bbbbbbbb; do
	mkdir "$dir/$run"
	echo events >"$dir/$run/capture.pcapng0"
done
touch "$dir/mine"
[ -z "$("$save" stop "$reader" "$dir")" ] || fail "failures went into another boot's run"

[[ $("$save" start "$reader" "$dir") == "watch --history -w $dir/000010_"*"/capture.pcapng.gz -C 7 -W 4" ]] ||
	fail "wrong arguments for the reader"
expect_equal "after one run" "000008 000009 000010 mine" "$(kept)"
[[ $("$save" stop "$reader" "$dir") == "--dump --errors -w $dir/000010_"*/errors.pcapng ]] ||
	fail "the failures were not saved"
[ -z "$("$save" stop "$reader" "$dir")" ] || fail "the saved failures were overwritten"

expect_success "--history --metrics $dir/a b -j * -w " \
	env METRICS="$dir/a b" OPTIONS="-j *" "$save" start "$reader" "$dir"

# A stopped service keeps its counters, and has no gauges.
printf '%s\n' "# HELP rdmatrace_"{failures_total,start_time_seconds} \
	rdmatrace_{failures_total,connections_open,probes_missing,start_time_seconds} >"$dir/.prom"
METRICS=$dir/.prom "$save" stop true "$dir"
expect_equal "the metrics" "# HELP rdmatrace_failures_total rdmatrace_failures_total" "$(xargs <"$dir/.prom")"

for _ in 1 2 3; do "$save" start "$reader" "$dir" >/dev/null; done
expect_equal "after five runs" "000009 000012 000013 000014 mine" "$(kept)"

for setting in RUNS=1 RUNS=x FILES=0 FILE_MB=; do
	expect_failure "${setting%=*} must be" env "$setting" "$save" start true "$dir"
done
expect_equal "after bad settings" "000009 000012 000013 000014 mine" "$(kept)"

for _ in 1 2 3 4; do ! "$save" start false "$dir" || fail "the reader's failure was hidden"; done
expect_equal "after failed runs" "000009 000013 000014 000018 mine" "$(kept)"
