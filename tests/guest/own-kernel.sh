# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The harness takes a kernel by its directory, also one that has virtio-fs and no 9p.
# Kernels: rt debug
# Suite: long
# Timeout: 600

# shellcheck disable=SC2153 # tests/run sets it
kernel=$CACHE/kernels/$KERNEL

set_up() { "$HARNESS/kernel.sh" "$KERNEL" >/dev/null; }

# adopt DIRECTORY: sets "name". The cache forgets that kernel when the case ends.
adopt() {
	name=$("$HARNESS/own-kernel.sh" "$1")
	trap 'rm -rf "$WORK" {"$CACHE/kernels","$BUILDS"}/"$name"{,.lock}' EXIT
}

test_what_is_no_kernel_is_refused() {
	expect_failure "is neither a tree with a built kernel" "$TESTS/run" -k "$WORK" counts
	expect_failure "is not a directory" "$TESTS/run" -k "$WORK/none" counts
}

test_lockdown_without_a_key_is_refused() {
	[ "$KERNEL" = rt ] || skip "this kernel has its key"
	expect_failure "needs the key that signs modules" "$HARNESS/guest.sh" -k rt --lockdown true
}

test_a_build_tree_under_lockdown() {
	local tree=$CACHE/debug-tree/objects

	[[ $KERNEL == debug && -d $tree ]] || skip "it needs the debug kernel's build tree"
	cp -a "$tree" objects
	adopt objects
	"$HARNESS/build.sh" ./objects fabric >/dev/null
	# shellcheck disable=SC2016 # for the guest
	expect_success "[integrity]" "$HARNESS/guest.sh" -k ./objects --no-build --lockdown sh -ec \
		'modprobe ib_core; insmod "$SOFTIB_KO"; cat /sys/kernel/security/lockdown'
}

# Laid out as RHEL's packages do it.
test_an_installed_kernel_without_9p() {
	local own built

	[ "$KERNEL" = rt ] || skip "only rt keeps its modules for virtio-fs"
	((EUID == 0)) || skip "virtiofsd needs root"
	own=$WORK/$(<"$kernel/release")
	cp -a "$kernel/lib/modules/${own##*/}" "$own"
	cp "$kernel/vmlinuz" "$own"
	rm -r "$own"/kernel/{fs,net}/9p
	adopt "$own"
	built=$("$HARNESS/build.sh" rt)
	mkdir "$BUILDS/$name"
	cp "$built"/*.ko "$BUILDS/$name"
	"$TESTS/run" -k "$own" --no-build no-listener | tee output
	expect_line '^1 passed, 0 failed$' output

	# Even a guest that mounts the host's files for writing cannot change them.
	expect_failure "Read-only file system" "$HARNESS/guest.sh" -k "$own" --no-build sh -c \
		"mount -t virtiofs host /mnt; mount -o remount,rw /mnt && touch /mnt$CACHE/kernels/$name/x"
}
