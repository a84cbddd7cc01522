#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: check-headers.sh KDIR
#
# Fails, and says what to install, unless KDIR holds a kernel's headers.
[ ! -e "$1/Makefile" ] || exit 0

release=${1#/lib/modules/}
release=${release%/build}
echo "rdmatrace: there are no kernel headers in $1" >&2
case $release in
*/*) ;;
*) cat >&2 <<END ;;
  Debian, Ubuntu:  apt install linux-headers-$release
  Fedora, RHEL:    dnf install kernel-devel-$release
END
esac
exit 1
