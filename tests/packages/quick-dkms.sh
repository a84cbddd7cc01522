#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: quick-dkms.sh status|add|build|install|remove -m rdmatrace -v VERSION ...
#
# Stands in for dkms in a guest, where each of its commands would take up to a
# minute even without compiling. It installs what the real one built in the sandbox.
set -eu
[ "$2 $3 $4" = "-m rdmatrace -v" ] || exit 2
version=$5 release=$(uname -r)
state=/var/lib/dkms/rdmatrace/$version module=/lib/modules/$release/updates/rdmatrace.ko

case $1 in
status)
	[ ! -d "$state" ] || echo "rdmatrace/$version: $(cat "$state/status")"
	;;
add)
	mkdir -p "$state"
	ln -s "/usr/src/rdmatrace-$version" "$state/source"
	echo added >"$state/status"
	;;
build)
	cd "$state"
	"$TESTS/packages/prebuilt.sh" fetch "$WORK/prebuilt" "$version" "$release"
	echo built >status
	;;
install)
	install -D -m 644 "$state/rdmatrace.ko" "$module"
	depmod
	echo installed >"$state/status"
	;;
remove)
	if grep -q installed "$state/status"; then
		rm "$module"
		depmod
	fi
	rm -r "$state"
	rmdir --ignore-fail-on-non-empty "${state%/*}"
	;;
*)
	exit 2
	;;
esac
