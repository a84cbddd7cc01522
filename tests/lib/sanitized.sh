# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Builds the reader under ASan and UBSan, for the tests that run on this machine.
. "$(dirname "${BASH_SOURCE[0]}")/../harness/common.sh"
. "$HARNESS/tally.sh"

SANITIZE=(-O1 -g "-fsanitize=address,undefined" -fno-sanitize-recover=all)
# shellcheck disable=SC2034 # for programs that link the reader's library
READER_FLAGS=(-std=gnu11 -Wall -Wextra -D_GNU_SOURCE -I"$ROOT"/{include,format,userspace})
# The reader itself exits with 1 or 2.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1

# build_sanitized DIR TARGET [CFLAG...]: TARGET is rdmatrace or librdmatrace.a.
build_sanitized() {
	make -s -j"$(nproc)" -C "$ROOT/userspace" OBJDIR="$1" PROGRAM="$1/rdmatrace" \
		CFLAGS="${SANITIZE[*]} ${*:3}" "$1/$2"
}
