# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests that run a job on several guests, and give their captures to `incidents`.
. "$TESTS/host/lib/incidents.sh"
. "$HARNESS/connectx.sh"

# By the clocks, what happens on host 1 comes last.
CLOCKS=(0 20 -20)
# For a job whose three ranks must all run at once.
HOSTS=$(($(nproc) >= 3 ? 3 : 2))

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

# play_on_all_guests SCRIPT: each of $HOSTS guests runs it, with its own number and that count.
play_on_all_guests() {
	local hub n guests=() pid status=0

	needs_bed
	"$TESTS/fixtures/hub.pl" "$WORK/hub" "$WORK"/{0,1,2} &
	hub=$!
	eventually test -S "$WORK/hub"
	for ((n = 0; n < HOSTS; n++)); do
		host $n "$TESTS/guest/lib/$1" $n $HOSTS &
		guests+=($!)
	done
	for pid in "${guests[@]}"; do wait "$pid" || status=1; done
	kill "$hub"
	((status == 0)) || fail "a guest has failed"
}

expect_three_captures() {
	local captures=("$SHARED"/killed/*.pcapng)

	needs_bed
	((HOSTS == 3)) || skip "three guests need three cores, so the three ranks ran on two"
	expect_equal captures 3 ${#captures[@]}
}
