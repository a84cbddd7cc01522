# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# clang-tidy on the C code that runs in user space, and mandoc on the manual.
# Packages: lint
# Timeout: 600
. "$HARNESS/sources.sh"

TIDY_FLAGS=(-std=gnu11 -D_GNU_SOURCE '-DRDMT_VERSION="0"' -I. -Iinclude -Iformat -Iuserspace -Imodule
	-Xclang -analyzer-config -Xclang mode=shallow)

test_clang_tidy() {
	needs "${user_sources[@]}"
	cd "$ROOT" || exit
	TIDY_FLAGS+=(-isystem "$("$HARNESS/mlx5-layouts.sh")" -isystem /usr/include/x86_64-linux-gnu/mpi)
	lines "${user_sources[@]}" | xargs -d '\n' -P "$CORES" -I{} clang-tidy --quiet {} -- \
		"${TIDY_FLAGS[@]}" 2>&1 | sed '/^[0-9]* warnings\? generated/d'
}

test_mandoc() {
	needs "${man_pages[@]}"
	lines "${man_pages[@]}" | on_each 1 mandoc -Tlint -Wwarning
}
