# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Turns the chosen tests into jobs for jobs.sh. Each job is a directory in $TEST_RUN.
#
# A test with a "#!" line is a script for a guest. Those that want the same kernel
# and options are queued in one job, so that they share a boot. Any other test is
# a file of functions, which runs on this machine as a job of its own.

DEFAULT_LIMIT=180	# seconds for one test
BOOT_LIMIT=180		# seconds for a guest to start, or to stop
DEBUG_SLOWDOWN=5	# how much longer they may take under KASAN and lockdep

jobs=() packages=() kernels=() beds=()
declare -A BED_OPTIONS=([soft]='' [mlx5-eth]='--mlx5 eth,eth' [mlx5-ib]='--mlx5 ib,ib')
declare -A planned=() queue_of=() queue_length=()

check_bed_name() { [ -v "BED_OPTIONS[$1]" ] || die "no bed is called '$1'; there are: ${!BED_OPTIONS[*]}"; }

# Fills the array "header" from the "# Key: value" lines of a file's opening comment.
read_header() {
	local line name

	declare -gA header=([Timeout]=$DEFAULT_LIMIT [Slots]=1 [Packages]=test [Beds]=soft)
	[[ $1 != */guest/scenarios/* ]] || header[Beds]="soft mlx5-eth"
	while read -r line && [[ $line == '#'* ]]; do
		[[ $line != '#!'* ]] || header[in_guest]=yes
		[[ ! $line =~ ^#\ ([A-Z][a-z]+):\ (.*) ]] || header[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
	done <"$1"
	for name in ${header[Kernels]:-}; do check_kernel_name "$name"; done
	for name in ${header[Beds]}; do check_bed_name "$name"; done
	[[ ${THOROUGH:-} != yes || -z ${header[Thorough]:-} ]] ||
		header[thorough]=yes header[Timeout]=${header[Thorough]}
	[[ ${header[Timeout]} =~ ^[0-9]+$ ]] || die "$1: Timeout must be a number of seconds"
}

new_job() {
	job=$TEST_RUN/${#jobs[@]}
	mkdir "$job"
	jobs+=("$job")
}

# describe DIRECTORY KEY=VALUE...: one file for each, which a guest can read too.
describe() {
	local pair

	for pair in "${@:2}"; do echo "${pair#*=}" >"$1/${pair%%=*}"; done
}

# enqueue KERNEL PATH NAME SLOWDOWN BED
enqueue() {
	local options="--kernel $1 ${BED_OPTIONS[$5]} ${header[Guest]:-}" limit=$((header[Timeout] * $4)) job test

	[ -z "${lockdown:-}" ] || options+=" --lockdown"
	[ -z "${header[thorough]:-}" ] || options+=" --env THOROUGH=yes"
	if [ -z "${queue_of[$options]:-}" ]; then
		new_job
		describe "$job" kernel="$1" slots=1 options="$options" boot-limit=$((BOOT_LIMIT * $4))
		queue_of[$options]=$job queue_length[$job]=0
	fi
	job=${queue_of[$options]}
	queue_length[$job]=$((${queue_length[$job]} + 1))
	test=$job/${queue_length[$job]}
	mkdir "$test"
	describe "$test" name="$3" path="$2" limit="$limit"
	[ "${header[Boot]:-}" != fresh ] || touch "$test/fresh"
	cp "$2" "$test/script"
	: >"$test/log"
}

# plan_on KERNEL PATH BED: plans one test, or counts it as skipped. The caller may set:
#   cases           run only the cases whose names contain this
#   no_long_tests   skip it if it has "Suite: long"
#   not_now         skip it in any case
plan_on() {
	local name=${2#"$TESTS"/} slowdown=1 job

	name=${name#harness/} name=${name%.sh}
	[[ -z ${header[in_guest]:-}${header[Kernels]:-} ]] || name="$1 $name"
	[ "$3" = soft ] || name+=" on $3"
	[ -z "${planned[$name:${cases:-}]:-}" ] && ! is_counted "$name" || return 0
	planned[$name:${cases:-}]=yes
	is_stock "$1" || slowdown=$DEBUG_SLOWDOWN

	if [[ " ${header[Kernels]:-$1} " != *" $1 "* ]]; then
		omit "$name" "only for -k ${header[Kernels]// / or }"
	elif [[ -n ${not_now:-} || (-n ${no_long_tests:-} && ${header[Suite]:-} == long) ]]; then
		omit "$name" "long; make test-all runs them"
	elif [ -n "${header[in_guest]:-}" ]; then
		read -ra packages <<<"${packages[*]} test ${header[Packages]}"
		[ "$1" != arm64 ] || packages+=(arm64)
		enqueue "$1" "$2" "$name" $slowdown "$3"
	else
		read -ra packages <<<"${packages[*]} ${header[Packages]}"
		new_job
		describe "$job" kernel="$1" bed="$3" slots="${header[Slots]}" name="$name" path="$2" \
			limit=$((header[Timeout] * slowdown)) cases="${cases:-}" \
			thorough="${header[thorough]:-}"
	fi
}

# plan PATH...: plans each test for each of the "kernels", on each of its beds that is among
# the "beds", if any were chosen. A host test without a "Kernels:" line gets only one kernel.
plan() {
	local kernel path bed

	for kernel in "${kernels[@]}"; do
		for path; do
			read_header "$path"
			for bed in ${header[Beds]}; do
				[[ " ${beds[*]:-$bed} " != *" $bed "* ]] || plan_on "$kernel" "$path" "$bed"
			done
		done
	done
}

# plan_named FILE[:CASES] | FUNCTION
plan_named() {
	local file=${1%%:*} cases='' path
	local folders=("$TESTS"/{guest,guest/scenarios,guest/hosts,host,install,harness/lint})

	[[ $1 != *:* ]] || cases=${1#*:}
	[[ $file != lint/* ]] || file=harness/$file
	for path in "$file" "$TESTS/${file%.sh}.sh" "${folders[@]/%//${file%.sh}.sh}"; do
		[ ! -f "$path" ] || { plan "$(realpath "$path")"; return; }
	done
	cases=${1#test_}
	path=$(grep -rlF -- "test_$cases()" "${folders[@]}" | sed -n 1p) || die "no test is called '$1'"
	plan "$path"
}
