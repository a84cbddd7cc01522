#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: build.sh KERNEL [tracer|fabric|canary|reader|workloads|connectx]...
#
# Builds what guests need, by default all but the canary and the emulated ConnectX.
# It builds in the cache, so that the checkout stays clean and kernels do not share objects.
# Prints the directory that holds the results:
#   *.ko, bin/       the modules, and the programs
#   tree/            the copy of the checkout with the modules' objects
#   PART.warnings    what the compiler warned of; the default kernel's builds use W=1
set -euo pipefail
. "$(dirname "$0")/common.sh"
. "$HARNESS/tree.sh"

# Replaces a file in one step, since a starting guest may be copying the old one.
publish() { cmp -s "$1" "$2" || { cp "$1" "$2.new" && mv "$2.new" "$2"; }; }

# build_modules PART DIRECTORY
build_modules() {
	local dir=$out/tree$2 warnings=$out/$1.warnings options=() module

	[ "$name" != "$DEFAULT_KERNEL" ] || options+=(W=1)
	! is_stock "$name" || options+=("$NO_DEBUG_INFO")
	copy_for_kernel "$out/tree" "$kernel"
	# After a build with warnings, compile everything again. Otherwise they would go
	# unreported this time, and lint would pass.
	! grep -qs 'warning:' "$warnings" || find "$dir" -name '*.o' -delete
	"$kernel/make" -s -j"$CORES" M="$dir" "${options[@]}" modules >"$warnings" 2>&1 ||
		{ cat "$warnings" >&2; die "cannot build the $1 for Linux $name"; }
	cat "$warnings" >&2
	for module in "$dir"/*.ko; do publish "$module" "$out/${module##*/}"; done
}

build_tracer() { build_modules tracer ""; }
build_fabric() { build_modules fabric /tests/fixtures/softib; }
build_canary() { build_modules canary /tests/fixtures/canary; }

# Programs for an arm64 guest are built against the libraries that it runs with.
choose_compiler() {
	local root

	is_arm64 "$kernel" || return 0
	root=$("$HARNESS/arm64-root.sh")
	compiler=("${ARM64_TOOLS}gcc" "--sysroot=$root")
}

build_reader() {
	choose_compiler
	copy_sources "$user/tree"
	make -s -j"$CORES" -C "$user/tree" CC="${compiler[*]}" reader >&2
	publish "$user/tree/userspace/rdmatrace" "$user/bin/rdmatrace"
}

build_workloads() {
	local source program options

	choose_compiler
	copy_sources "$user/tree"
	for source in "$user"/tree/tests/fixtures/workloads/*.c; do
		program=${source%.c} options=()
		[ "${program##*/}" != fewretries ] || program+=.so options=(-shared -fPIC)
		if [ "${program##*/}" = mpiring ]; then
			# Open MPI is in the set "consumers", which only some tests need, and arm64 lacks.
			if is_arm64 "$kernel" || ! command -v mpicc >/dev/null; then continue; fi
			read -ra options < <(echo "$(mpicc --showme:compile) $(mpicc --showme:link)")
		fi
		[ "$program" -nt "$source" ] ||
			"${compiler[@]}" -O2 -g -Wall -pthread -I"$user/tree/include" -o "$program" \
				"$source" -Wl,--as-needed "${options[@]}" -lrdmacm -lmlx5 -libverbs -libumad
		publish "$program" "$user/bin/${program##*/}"
	done
}

build_connectx() {
	local dir=$user/tree/tests/fixtures/connectx layouts

	layouts=$("$HARNESS/mlx5-layouts.sh")
	copy_sources "$user/tree"
	make -s -j"$CORES" -C "$dir" LAYOUTS="$layouts" >&2
	publish "$dir/connectx" "$user/connectx"
}

# Even a build with nothing to do takes seconds, so a run of tests/run, whose
# directory is $TEST_RUN, notes which parts it has brought up to date.
is_built() { [[ -n ${TEST_RUN:-} && -e $TEST_RUN/built-${1##*/}-$2 ]]; } # DIRECTORY PART

build_once() { # DIRECTORY PART
	! is_built "$@" || return 0
	"build_$2"
	[ -z "${TEST_RUN:-}" ] || touch "$TEST_RUN/built-${1##*/}-$2"
}

(($#)) || bad_usage "name a kernel"
name=$(kernel_name "$1")
out=$BUILDS/$name user=$BUILDS/user compiler=(gcc)
shift
(($#)) || set -- tracer fabric reader workloads
kernel=$("$HARNESS/kernel.sh" "$name")
! is_arm64 "$kernel" || user=$BUILDS/user-arm64
[ -d "$out" ] || say "Building for Linux $(<"$kernel/release")"
mkdir -p "$out" "$user/bin"
[ -L "$out/bin" ] || ln -sfn "../${user##*/}/bin" "$out/bin"
for part; do
	case $part in
	tracer | fabric | canary) place=$out ;;
	reader | workloads | connectx) place=$user ;;
	*) bad_usage "cannot build '$part'" ;;
	esac
	is_built "$place" "$part" || locked "$place" build_once "$place" "$part"
done
echo "$out"
