#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `check` tells why no device is there to be used. The witness is a program that finds none.
# Beds: mlx5-ib
# Boot: fresh
# Suite: long
. "$TESTS/guest/lib/check.sh"

NO_DEVICE="finding the device failed"

echo "--- Exclusive namespace mode"
rdma system set netns exclusive || fail "cannot change the mode"
undo "eventually rdma system set netns shared"
says 0 "No findings." -- rdmatrace check
for pod in "unshare -n" "unshare -n -m sh -c"; do
	[[ $pod != *-c ]] && own=() || own=('mount -t sysfs sys /sys && exec "$@"' pod)
	read -ra wrapper <<<"$pod"
	says 1 "$NO_DEVICE" -- "${wrapper[@]}" "${own[@]}" verbsdrive reg "$DEV0"
	says 3 "fail no-rdma-device" "says exclusive" -- "${wrapper[@]}" "${own[@]}" rdmatrace check
done
hold pod "${wrapper[@]}" "${own[@]}"
says 3 "fail no-rdma-device" "says exclusive" -- rdmatrace check -p "$HELD"
ip netns attach pod "$HELD"
rdma dev set "$DEV1" netns pod || fail "cannot move $DEV1"
says 0 "$DEV1/1: ACTIVE" "Checked 1 port " -- rdmatrace check -v -p "$HELD"
ip netns del pod
stop pod
eventually test -e "/sys/class/infiniband/$DEV1"

echo "--- No sysfs"
says 3 "sysfs is not mounted" -- in_mounts 'mount -t tmpfs none /sys' rdmatrace check

echo "--- No driver"
undo "modprobe -a mlx5_ib rdma_ucm"
rmmod mlx5_ib || fail "cannot unload mlx5_ib"
says 1 "$NO_DEVICE" -- verbsdrive reg "$DEV0"
says 3 "although ${FUNCTIONS[0]} is an adapter (its driver: mlx5_core)" "modprobe mlx5_ib" -- rdmatrace check

echo "--- No ib_uverbs, which mlx5_ib itself needs"
rmmod rdma_ucm ib_uverbs || skip "another module keeps ib_uverbs loaded"
insmod "$SOFTIB_KO" || fail "cannot load softib"
undo "rmmod softib"
says 1 "failed" -- verbsdrive reg softib0
says 3 "fail device-not-usable" "modprobe -a ib_uverbs" -- rdmatrace check
