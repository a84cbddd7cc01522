#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: tests/suite.sh quick|all
#
#   quick     `make test`: lint, the tests on this machine, and the guest tests on 6.1
#   all       `make test-all`: that, then every kernel, the stress tests and the packages
#   SHORT=1   with `all`: fewer stress rounds, and beyond 6.1 only a sample of the guest tests
set -euo pipefail
. "$(dirname "$0")/harness/common.sh"
. "$HARNESS/tally.sh"

# Between them, these make every probe fire.
SAMPLE="calls verbs umad infiniband ipoib-events ipoib-detail"

quick() {
	"$HARNESS/packages.sh" test lint
	tally_suite "tests/lint.sh --quick"
	tally_suite tests/unit/run
	tally_suite tests/ring/run
	tally_suite tests/reader/run
	tally_suite tests/conns/run
	tally_suite "tests/run --quick $(echo tests/guest/*.sh)"
}

some_kernels() {
	tally_suite "tests/run -k 5.10 -k 6.12 -k newest $SAMPLE consumers lifecycle"
	tally_suite "tests/run -k debug $SAMPLE kunit lockdown iwarp-ok iwarp-refusals $(echo tests/guest/stress-*.sh)"
}

all_kernels() {
	tally_suite "STRESS=full tests/run -k 5.10 -k 6.12 -k newest -k debug -k builtin"
}

all() {
	tally_suite "make --no-print-directory test"
	tally_suite "tests/lint.sh $(echo module/*.c module/*/*.c tests/{softib,kunit}/*.c)"
	tally_suite tests/fuzz/run
	tally_suite "tests/run $(grep -l '^#!' tests/scenarios/*.sh | paste -sd' ')"
	tally_suite tests/conns/two-hosts
	if [ -n "${SHORT:-}" ]; then some_kernels; else all_kernels; fi
	tally_suite tests/unit/kernel-names.sh
	tally_suite tests/cross.sh
	tally_suite tests/vendor/run
	tally_suite tests/packages/run
}

[[ $* =~ ^(quick|all)$ ]] || bad_usage "name a suite"
cd "$ROOT"
unset MAKEFLAGS MAKELEVEL MFLAGS
tally_begin
"$1"
tally_end
