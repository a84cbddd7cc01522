# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Plants one fault for each of the kernel's checkers. Each must be reported, in words
# that fail a guest; otherwise a guest without reports would prove nothing.
# Kernels: 5.10 6.1 6.12 newest debug
# Suite: long
. "$HARNESS/reports.sh"

# Faults in the slab, which the stock kernels' red zones and poison must catch.
# shellcheck disable=SC2034 # used through "reports"
declare -A STOCK_REPORTS=(
	[write-past-the-end]='BUG kmalloc-(rnd-..-)?128 '
	[write-after-free]='BUG kmalloc-(rnd-..-)?256 '
)
# shellcheck disable=SC2034 # likewise
declare -A DEBUG_REPORTS=(
	[lockdep]='possible circular locking'
	[KASAN]='slab-out-of-bounds in (canary_init|fault_for_)'
	[UBSAN]='shift-out-of-bounds in .*canary.c'
	[sleeping-while-atomic]='sleeping function called .*canary.c'
	[kmemleak]='unreferenced object .*\(size 128\)'
)
if is_stock "$KERNEL"; then declare -n reports=STOCK_REPORTS; else declare -n reports=DEBUG_REPORTS; fi

set_up() { "$HARNESS/build.sh" "$KERNEL" canary >/dev/null; }

test_the_guest_fails() {
	expect_exit 125 "$HARNESS/guest.sh" -k "$KERNEL" --no-build --console "$SHARED/console" \
		insmod "$BUILDS/$KERNEL/canary.ko"
	expect_line "reported a bug" err
}

cases_of_it_reports() { printf '%s\n' "${!reports[@]}"; }

test_it_reports() {
	grep -aE -- "${reports[$1]}" "$SHARED/console" >line || fail "no report among: $(<"$SHARED/console")"
	first_report <line || fail "this would not fail a guest: $(<line)"
}
