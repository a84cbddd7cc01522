# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests that run a job on several guests, and give their captures to `incidents`.
. "$TESTS/host/lib/incidents.sh"
. "$HARNESS/connectx.sh"

# By the clocks, what happens on host 1 comes last.
CLOCKS=(0 20 -20)

set_up() {
	build_programs
	"$HARNESS/build.sh" "$KERNEL" >/dev/null
	[ "$BED" = soft ] || "$HARNESS/build.sh" "$KERNEL" connectx >/dev/null
}

needs_bed() {
	local reason

	[ "$BED" = soft ] || ! reason=$(why_no_connectx "$CACHE/kernels/$KERNEL") || skip "$reason"
}

# host NUMBER COMMAND...: boots a guest with one device. Soft-RoCE's are wired to $WORK/hub.
host() {
	local wiring=(--mlx5 "${BED#mlx5-}" --fabric "$WORK/fabric")

	[ "$BED" != soft ] || wiring=(--link "$WORK/$1,$WORK/hub")
	"$HARNESS/guest.sh" -k "$KERNEL" --no-build --out "$SHARED" --clock "${CLOCKS[$1]}" \
		--timeout 450 "${wiring[@]}" "${@:2}"
}
