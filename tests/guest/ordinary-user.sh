# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Guest tests pass when an ordinary user starts them. The guest then sees the
# host's files with that user's rights, although it is root itself.
# Kernels: 6.1
# Suite: long
# Timeout: 400
. "$HARNESS/tree.sh"

NOBODY=65534

set_up() { "$HARNESS/build.sh" "$KERNEL" tracer fabric reader workloads connectx >/dev/null; }

# The user gets copies of the checkout, the kernel and the build, since ours may lie under /root.
test_on_soft_roce_and_mlx5() {
	local own_cache=$WORK/cache own_builds

	((EUID == 0)) || skip "this whole run is an ordinary user's"
	copy_sources "$WORK/checkout"
	mkdir -p "$own_cache/kernels/$KERNEL"
	cp -a "$CACHE/kernels/$KERNEL"/{vmlinux,config,release,kept,lib} "$own_cache/kernels/$KERNEL/"
	# shellcheck disable=SC2016 # for the inner shell
	own_builds=$(RDMATRACE_CACHE=$own_cache bash -c '. checkout/tests/harness/common.sh; echo "$BUILDS"')
	mkdir -p "$own_builds"/{"$KERNEL",user}
	cp "$BUILDS/$KERNEL"/*.ko "$own_builds/$KERNEL/"
	cp -r "$BUILDS"/user/{bin,connectx} "$own_builds/user/"
	chown -R $NOBODY:$NOBODY "$WORK"

	setpriv --reuid $NOBODY --regid $NOBODY --clear-groups --reset-env env RDMATRACE_CACHE="$own_cache" \
		checkout/tests/run -k "$KERNEL" --no-build reader-packets connectx-measured | tee output
	# The second is skipped if QEMU cannot emulate the adapter.
	expect_line '^(2 passed, 0 failed|1 passed, 0 failed, 1 skipped)$' output
}
