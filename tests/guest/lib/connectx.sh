# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of the emulated ConnectX itself. Their witnesses are the stock driver and libmlx5.
. "$TESTS/guest/lib/guest.sh"

declare -A BASELINE=()

# The kernel caches counters for 10 ms, unless told otherwise.
uncache_counters() { echo 0 | tee /sys/class/infiniband/*/ports/1/hw_counters/lifespan >/dev/null; }

# rises DEVICE: prints NAME=N for each of its hw_counters that has risen since the last call.
rises() {
	local file value

	for file in "/sys/class/infiniband/$1/ports/1/hw_counters"/*; do
		read -r value <"$file"
		((value == ${BASELINE[$file]:-0})) || echo "${file##*/}=$((value - ${BASELINE[$file]:-0}))"
		BASELINE[$file]=$value
	done
}

# expect_rises DEVICE NAME=N...: these and no others, as far as this kernel's driver shows them.
expect_rises() {
	local rise

	for rise in "${@:2}"; do
		[ ! -e "/sys/class/infiniband/$1/ports/1/hw_counters/${rise%=*}" ] || echo "$rise"
	done | sort >"$WORK/expected"
	rises "$1" >"$WORK/risen"
	expect_same "$WORK/expected" <(sort "$WORK/risen")
}

# failed_after NAME: how many milliseconds that verbsdrive waited for its failed completion.
failed_after() { sed -n 's/^completion status=.* ms=//p' "$LOGS/$1" | tail -n 1; }

# gives_up_within LOW_MS HIGH_MS OPTION...: does a write on a lost wire? A busy host can only make
# it later, so that is worth another try.
gives_up_within() {
	target -e 0
	initiator timed write -T 7 "${@:3}"
	end target
	expect_line 'status=12 ' <(tail -n 2 "$LOGS/timed")
	(($(failed_after timed) >= $1)) || fail "status 12 came after only $(failed_after timed) ms"
	(($(failed_after timed) <= $2))
}
