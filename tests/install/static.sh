# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# "make reader STATIC=1" gives a reader that needs no other file.
# Packages: demo
# Timeout: 300
. "$HARNESS/archive.sh"

libmnl=$CACHE/static-libmnl

# Debian 12 has no static libmnl.
fetch_libmnl() {
	[ ! -e "$libmnl/libmnl.a" ] || return 0
	SCRATCH=$SHARED
	archive_use trixie || die "cannot reach Debian's archive"
	archive_unpack libmnl-dev "$SHARED/libmnl"
	install -D -m 644 -t "$libmnl" "$SHARED"/libmnl/usr/lib/*/libmnl.a
}

# The objects that were built for the guests save compiling them again.
set_up() {
	locked "$libmnl" fetch_libmnl
	"$HARNESS/build.sh" "$DEFAULT_KERNEL" reader >/dev/null
	locked "$BUILDS/user" cp -a "$BUILDS/user/tree" "$SHARED/tree"
}

test_it_runs_in_an_empty_root() {
	local reader=$SHARED/tree/userspace/rdmatrace

	make -C "$SHARED/tree" reader STATIC=1 LDFLAGS="-L$libmnl"
	mkdir root
	cp "$reader" root/
	gzip -c "$TESTS/fixtures/captures/peer-exits-early.pcapng" >root/capture.gz
	"$HARNESS/sandbox.sh" "$WORK" chroot root /rdmatrace conns -j -r /capture.gz >static
	expect_line '"cause":' static

	make -C "$SHARED/tree" reader
	expect_line 'NEEDED.*libmnl' <(readelf -d "$reader")
	"$reader" conns -j -r root/capture.gz >dynamic
	expect_same dynamic static
}

test_check_runs_in_an_init_container() {
	make -C "$SHARED/tree" reader STATIC=1 LDFLAGS="-L$libmnl"
	mv "$SHARED/tree/userspace/rdmatrace" .
	"$HARNESS/guest.sh" --cpus 1 --out "$WORK" bash "$TESTS/guest/lib/init-container.sh"
}

test_a_missing_library_is_named() {
	[ ! -e "$(gcc -print-file-name=libmnl.a)" ] || skip "this machine has a static libmnl"
	expect_failure "STATIC=1 needs libc.a, libz.a and libmnl.a" make -C "$SHARED/tree" reader STATIC=1
}
