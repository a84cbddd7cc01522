# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the variables are shared with guest.sh
# Gives a guest three file systems: "host", this machine's files, read-only; "out", which is
# $OUT; and "control". They come by 9p, or by virtio-fs if the kernel has no 9p, as RHEL's.

VIRTIOFSD=/usr/lib/qemu/virtiofsd
share_servers=()

kernel_has() { modprobe -C /dev/null -d "$kernel" -S "$(<"$kernel/release")" -qD -a "$@" >/dev/null; }

choose_share_type() {
	share_type=9p share_modules=(9pnet_virtio 9p)
	! kernel_has "${share_modules[@]}" || return 0
	share_type=virtiofs share_modules=(virtiofs)
	kernel_has virtiofs || die "Linux $name has neither 9p over virtio nor virtio-fs"
	[ -x $VIRTIOFSD ] || die "Linux $name has no 9p, so it needs $VIRTIOFSD"
	((EUID == 0)) || die "Linux $name has no 9p, and virtiofsd needs root"
}

share_by_9p() {
	local share=local,security_model=none,multidevs=remap

	qemu+=(-virtfs "$share,mount_tag=host,path=/,readonly=on"
		-virtfs "$share,mount_tag=out,path=$out"
		-virtfs "$share,mount_tag=control,path=$run/control")
}

# serve TAG DIRECTORY CACHING [WRAPPER...]: starts a virtiofsd, which ends when QEMU does.
serve() {
	local socket=$run/$1.socket log=$run/$1.log

	"${@:4}" $VIRTIOFSD --socket-path="$socket" -o "source=$2" -o "cache=$3" &>"$log" </dev/null &
	share_servers+=($!)
	until [ -S "$socket" ]; do
		kill -0 $! 2>/dev/null || die "virtiofsd did not start: $(<"$log")"
		sleep 0.05
	done
	qemu+=(-chardev "socket,id=$1,path=$socket" -device "vhost-user-fs-pci,chardev=$1,tag=$1")
}

share_by_virtiofs() {
	local view=$run/view

	mkdir "$view"
	# virtiofsd cannot refuse writes, so it gets read-only mounts, in a namespace of its own.
	# shellcheck disable=SC2016 # for the inner shell
	serve host "$view" always unshare --mount sh -ec '
		for dir in / /usr "$1" "$2"; do mount --bind -o ro "$dir" "$3$dir"; done
		shift 3
		exec "$@"' - "$ROOT" "$CACHE" "$view"
	serve out "$out" none
	serve control "$run/control" none
}
