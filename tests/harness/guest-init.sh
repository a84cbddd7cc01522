#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A guest's init once it has its root: finishes the set-up, runs the command,
# and tells the host how that went. /run/guest is shared with guest.sh.
set -a
# shellcheck source=/dev/null
. /run/settings
set +a
export TESTS=$ROOT/tests
export KO=$PRODUCTS/rdmatrace.ko SOFTIB_KO=$PRODUCTS/softib.ko KCM_KO=$PRODUCTS/kcm.ko
export PATH=$PRODUCTS/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
PATH+=:$CACHE/services/usr/sbin:$CACHE/services/sbin
export CURRENT_UCX=$CACHE/ucx
export -n ROOT CACHE PRODUCTS LINK SYSTEM SHARE_TYPE TERMINAL LOCKDOWN
. "$TESTS/harness/leftovers.sh"

# libibverbs would load every vendor's library at each start of a program.
keep_useful_providers() {
	local file

	for file in /etc/libibverbs.d/*.driver; do
		[[ $file == */@(rxe|siw${MLX5:+|mlx5}).driver ]] || echo "$file"
	done | busybox xargs busybox rm -f
}

# A kernel that has no lockdown ignores the request for it.
check_lockdown() {
	[[ -z $LOCKDOWN || $(dmesg) == *"Kernel is locked down"* ]] ||
		{ echo "this kernel cannot be locked down"; return 1; }
}

load_mlx5() {
	local devices

	modprobe -a mlx5_ib rdma_ucm ib_umad || return
	devices=(/sys/class/infiniband/mlx5_*/ports)
	[[ -e ${devices[0]} && ${#devices[@]} == $(wc -w <<<"${MLX5//,/ }") ]] ||
		{ echo "the mlx5 driver has not taken every adapter"; return 1; }
}

set_up() {
	local release

	check_lockdown &&
		read -r release <"$KERNEL_DIR/release" &&
		ln -s "$KERNEL_DIR/lib/modules/$release" /lib/modules/ &&
		ln -s /proc/self/fd /dev/fd &&
		ln -s fd/0 /dev/stdin && ln -s fd/1 /dev/stdout && ln -s fd/2 /dev/stderr &&
		mkdir /dev/pts && busybox mount -t devpts devpts /dev/pts &&
		busybox mount -t debugfs debugfs /sys/kernel/debug &&
		busybox mount -t tracefs tracefs /sys/kernel/tracing &&
		busybox mount -t configfs configfs /sys/kernel/config &&
		busybox mount -t securityfs securityfs /sys/kernel/security &&
		busybox ip link set lo up &&
		keep_useful_providers &&
		echo guest >/proc/sys/kernel/hostname &&
		{ [ -z "$LINK" ] || modprobe virtio_net; } &&
		{ [ -z "$MLX5" ] || load_mlx5; } &&
		cd "$ROOT" || return
}

run_command() {
	local copier status

	# The output goes through a pipe. A program that opens /dev/stderr would truncate a file.
	mkfifo /run/output
	cat /run/output >>/run/guest/output &
	copier=$!
	bash /run/guest/command </dev/null >/run/output 2>&1
	status=$?
	kill_leftovers "$copier"
	wait "$copier"
	return "$status"
}

# Checks the red zones and poison of every kmalloc object. By itself, the allocator
# checks an object only when it is allocated or freed.
validate_slabs() {
	local cache

	[[ $(</proc/cmdline) == *slub_debug=* ]] || return 0
	for cache in /sys/kernel/slab/*kmalloc*; do echo 1 >"$cache/validate"; done
}

# Prints kmemleak's findings. It reports an object once it is 5 s old and two scans
# have found it unchanged.
report_leaks() {
	local kmemleak=/sys/kernel/debug/kmemleak

	# Lockdown lets nobody open that file.
	[[ -e $kmemleak && $(</proc/cmdline) != *lockdown=* ]] || return 0
	echo scan >$kmemleak || { echo "BUG: kmemleak is not running"; return; }
	sleep 5
	echo scan >$kmemleak
	cat $kmemleak
}

if set_up; then
	if [ -e /run/guest/command ]; then
		run_command
	else
		setsid --ctty --wait bash --norc -i <>"/dev/$TERMINAL" >&0 2>&0
	fi
	status=$?
	validate_slabs
	report_leaks
	echo "finished $status" >/run/guest/verdict
fi
busybox reboot -nf
