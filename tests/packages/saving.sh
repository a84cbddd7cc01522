#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which of its earlier runs rdmatrace-save keeps. echo stands in for the reader.
set -eu
save=$(dirname "$0")/../../packaging/rdmatrace-save
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
export FILE_MB=7 FILES=4 RUNS=3

die() { echo "FAIL: $*" >&2; exit 1; }
kept() { (cd "$dir" && echo * | sed 's/_[^ ]*//g'); }

# Two earlier boots, the second with its clock behind, and a file of the user's.
mkdir "$dir"/{000007_20300101T000000Z_aaaaaaaa,00000{8,9}_19700101T000000Z_bbbbbbbb}
touch "$dir/mine"

[[ $("$save" echo "$dir") == "--history -w $dir/000010_"*"/capture.pcapng -C 7 -W 4" ]] ||
	die "wrong arguments for the reader"
[ "$(kept)" = "000008 000009 000010 mine" ] || die "after one run: $(kept)"
for _ in 1 2 3 4; do "$save" true "$dir"; done
[ "$(kept)" = "000009 000012 000013 000014 mine" ] || die "after five runs: $(kept)"

for setting in RUNS=1 RUNS=x FILES=0 FILE_MB=; do
	! output=$(env "$setting" "$save" true "$dir" 2>&1) || die "$setting was accepted"
	[[ $output == *"${setting%=*} must be"* ]] || die "$setting: $output"
done
[ "$(kept)" = "000009 000012 000013 000014 mine" ] || die "a bad setting changed things: $(kept)"
