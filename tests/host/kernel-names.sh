# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every build of the module checks the formatter's numbers against the kernel's.
# This adds those that only the newest kernel has, and shows that a wrong one is caught.
# Suite: long

set_up() { "$HARNESS/kernel.sh" newest >/dev/null; }

# builds SED_SCRIPT NAME...: compiles these files of format/, after editing them.
builds() {
	local name objects=()

	cp "$ROOT"/format/*.[ch] "$ROOT"/include/*.h .
	for name in "${@:2}"; do
		sed -i "$1" "$name.c"
		objects+=("$name.o")
	done
	echo "obj-m := ${objects[*]}" >Kbuild
	"$CACHE/kernels/newest/make" M="$WORK" KCFLAGS=-DRDMT_CHECK_RECENT_NAMES "${objects[@]}"
}

test_all_match_the_newest_kernel() {
	local files=("$ROOT"/format/*.c)

	files=("${files[@]##*/}")
	builds '' "${files[@]%.c}"
}

test_a_wrong_number_is_caught() {
	expect_failure "void value" builds 's/USER, 18/USER, 19/' cma
}

test_a_wrong_field_is_caught() {
	expect_failure "void value" builds 's/REQ_SRQ, 51, 4/REQ_SRQ, 51, 3/' cm
}
