#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: tests/suite.sh quick|all
#
#   quick     `make test`: lint, the tests on this machine, and the guest tests on 6.1
#   all       `make test-all`: that, then every kernel, the stress tests and the packages
#   SHORT=1   with `all`: what fits into CI's time; docs/testing.md has the difference
set -euo pipefail
. "$(dirname "$0")/harness/common.sh"
. "$HARNESS/tally.sh"

# Between them, these make every probe fire.
EVERY_PROBE="calls verbs umad infiniband ipoib-events ipoib-detail"
OTHER_STOCK_KERNELS="-k 5.10 -k 6.12 -k newest"

quick() {
	"$HARNESS/packages.sh" test lint
	tally_suite "tests/lint.sh --quick"
	tally_suite tests/unit/run
	tally_suite tests/ring/run
	tally_suite tests/reader/run
	tally_suite tests/conns/run
	tally_suite "tests/run --quick $(echo tests/guest/*.sh)"
}

# It takes longest, so it gets the time in which guests only wait. If this
# fails, the first test that needs the kernel tries again and shows why.
compile_debug_kernel_meanwhile() {
	"$HARNESS/packages.sh" test lint debug-kernel
	nice -n 19 env --default-signal=INT "$HARNESS/kernel.sh" debug >/dev/null 2>&1 &
}

kernels_briefly() {
	tally_suite "tests/vendor/run 6.1"
	tally_suite "tests/run $OTHER_STOCK_KERNELS $EVERY_PROBE lifecycle"
	tally skipped "the debug kernel" "too slow for SHORT=1; make test-all runs it"
}

kernels_in_full() {
	tally_suite tests/vendor/run
	tally_suite "STRESS=full tests/run $OTHER_STOCK_KERNELS -k debug"
	tally_suite "tests/run -k builtin $EVERY_PROBE consumers counts lifecycle"
	tally_suite tests/canary/run
}

all() {
	[ -n "${SHORT:-}" ] || compile_debug_kernel_meanwhile
	tally_suite "make --no-print-directory test"
	tally_suite "tests/lint.sh --slow"
	tally_suite tests/fuzz/run
	tally_suite "tests/run $(grep -l '^#!' tests/scenarios/*.sh | paste -sd' ')"
	tally_suite "tests/run $(echo tests/guest/stress-*.sh)"
	tally_suite tests/conns/two-hosts
	tally_suite tests/cross.sh
	tally_suite tests/packages/run
	if [ -n "${SHORT:-}" ]; then kernels_briefly; else kernels_in_full; fi
	tally_suite tests/unit/kernel-names.sh
	wait
}

[[ $* =~ ^(quick|all)$ ]] || bad_usage "name a suite"
cd "$ROOT"
unset MAKEFLAGS MAKELEVEL MFLAGS
tally_begin
"$1"
tally_end
