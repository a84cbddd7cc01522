# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shows that the sanitizers see the module's code: each must catch a fault that is
# planted in a copy of it, in a case that passes without the fault.
. "$TESTS/host/lib/programs.sh"
. "$TESTS/host/lib/tsan.sh"

# plant FILE SED_SCRIPT PROGRAM: edits a copy of the module, and builds the program from it.
plant() {
	cp -r "$ROOT/module" .
	sed -i "$2" "module/$1"
	! cmp -s {"$ROOT",.}"/module/$1" || fail "$1 no longer has the code that '$2' changes"
	make -s -j"$CORES" -C "$TESTS/host" OUT="$WORK" MODULE="$WORK/module" "$WORK/$3"
}

test_asan_catches_an_index_that_is_too_small() {
	plant conn/index.c 's/keys = kvcalloc(nodes,/keys = kvcalloc(nodes - 1,/' cases/module-table
	expect_failure "AddressSanitizer: heap-buffer-overflow" \
		cases/module-table a_full_table_keeps_what_it_has
}

test_ubsan_catches_a_shift_that_is_too_far() {
	plant base/cache.c 's/(object, cache->bits)/(object, cache->bits - 2)/' cases/module-cache
	expect_failure "runtime error: shift exponent 64" \
		cases/module-cache it_may_forget_but_never_mixes_up
}

# A race shows only if the threads overlap, which on a busy machine can take several runs.
tsan_finds_a_race() { # CASE
	! with_tsan bin/threads-tsan "$1" 2>err && grep -q "ThreadSanitizer: data race" err
}

test_tsan_catches_a_missing_lock() {
	plant conn/index.c '/^u32 rdmt_index_find/,$ { /raw_spin_/d }' bin/threads-tsan
	eventually tsan_finds_a_race a_shared_table
}

test_tsan_catches_a_missing_barrier() {
	plant record/ring.h 's/smp_store_release(&/WRITE_ONCE(/' bin/threads-tsan
	eventually tsan_finds_a_race rings_that_do_not_wrap
}
