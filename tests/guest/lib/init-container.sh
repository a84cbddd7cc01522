#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For install/static.sh: runs the manual's command for an init container, with the static reader in
# $OUT, as an ordinary user in an image that has only what each step adds.
. "$TESTS/guest/lib/check.sh"

image=$WORK/image
read -ra command <<<"$(sed -n 's/^ *command: //p' "$TESTS/../docs/check.md" | tr -d '[]",')"

in_pod() {
	in_mounts "mount -t sysfs sys $image/sys && mount -t proc proc $image/proc" \
		env KUBERNETES_SERVICE_HOST=192.0.2.9 prlimit --memlock=unlimited \
		chroot --userspec 65534:65534 "$image" "$@"
}

roce_up
mkdir -p "$image"/{sys,proc,dev}
install -D "$OUT/rdmatrace" "$image${command[0]}"
says 3 "fail device-not-usable" "uverbs0 does not exist" "rdma/hca" -- in_pod "${command[@]}"
cp -a /dev/infiniband "$image/dev/"
chmod a+rw "$image"/dev/infiniband/*
says 3 "libibverbs.so.1 is not on the library path" -- in_pod "${command[@]}"
# shellcheck disable=SC2046 # a list
cp -L --parents /run/bin/verbsdrive $(ldd /run/bin/verbsdrive | grep -o '/[^ ]*') /etc/ld.so.cache "$image"
says 1 "finding the device failed" -- in_pod /run/bin/verbsdrive reg "$DEV0"
says 3 "librxe-rdmav" -- in_pod "${command[@]}"
cp -L --parents /usr/lib/*/libibverbs/librxe-* /etc/libibverbs.d/rxe.driver "$image"
says 0 registered -- in_pod /run/bin/verbsdrive reg "$DEV0"
says 0 "No findings." -- in_pod "${command[@]}"
