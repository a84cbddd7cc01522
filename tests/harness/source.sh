# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's kernel source, for the debug kernel and for checkpatch.

SOURCE_PACKAGE=linux-source-6.12

# unpack_source DIRECTORY [TAR_OPTION...]
unpack_source() {
	archive_use bookworm-security || archive_use bookworm || die "cannot reach Debian's archive"
	archive_unpack $SOURCE_PACKAGE "$SCRATCH"
	say "Unpacking $SOURCE_PACKAGE"
	mkdir -p "$1"
	xz -dc -T0 "$SCRATCH/usr/src/$SOURCE_PACKAGE.tar.xz" |
		tar -x --no-same-owner -C "$1" --strip-components=1 "${@:2}"
	rm -r "${SCRATCH:?}/usr"
}
