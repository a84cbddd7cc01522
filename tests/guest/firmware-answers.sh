#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the firmware refuses, and the limits that calls hit, against what the programs were told.
# Beds: mlx5-eth
# Suite: long
. "$TESTS/guest/lib/trace.sh"

# refuse NAME MESSAGE COMMAND...: runs verbsdrive under that name, after COMMAND, until it fails so.
refuse() {
	cp "$(command -v verbsdrive)" "$WORK/$1"
	run "$1" "${@:3}" "$WORK/$1" connect -D "::ffff:$B" "$DEV0"
	expect "$1" "$2"
}

# shellcheck disable=SC2016 # for the inner shell
in_cgroup() { sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$@"; }

tracer_load
roce_pair
fault 0 fail CREATE_QP 5 0x65b500
refuse create "ibv_create_qp failed"
fault 0 fail CREATE_CQ 8 0x1234
refuse full "ibv_create_cq failed"
fault 0 fail RST2INIT_QP 3 0x177405
refuse init "ibv_modify_qp INIT failed errno=22"
fault 0 fail RTR2RTS_QP 3 0x498c8b
refuse rts "ibv_modify_qp RTS failed errno=22"

if grep -q '^rdma' /proc/cgroups; then
	mkdir "$WORK/cgroups"
	mount -t cgroup2 none "$WORK/cgroups" || fail "cannot mount the cgroups"
	undo "rmdir $WORK/cgroups/job; umount $WORK/cgroups"
	echo +rdma >"$WORK/cgroups/cgroup.subtree_control"
	mkdir "$WORK/cgroups/job"
	echo "$DEV0 hca_object=2" >"$WORK/cgroups/job/rdma.max"
	# The kernel keeps the limit of a removed cgroup on a list, and crashes when the device goes.
	undo "echo $DEV0 hca_object=max >$WORK/cgroups/job/rdma.max"
	refuse cgroup "failed errno=11" in_cgroup "$WORK/cgroups/job"
	expect_in "$(rdmatrace conns)" "its rdma cgroup allows no further hca_object on $DEV0"
fi

version=$(<"/sys/class/infiniband/$DEV0/fw_ver")
rdmatrace conns -j >"$WORK/json"
expect_json <<-END
	1 .owner == "create" and .cause == "call-failed" and .syndrome == $((0x65b500))
	1 .owner == "create" and (.explanation | contains("CREATE_QP with status 0x5") and contains("$version"))
	1 .owner == "init" and .role == "call" and .syndrome == $((0x177405))
	1 .owner == "rts" and .role == "direct" and .syndrome == $((0x498c8b))
	1 .owner == "full" and .cause == "resource-limit" and (.explanation | contains("the device $DEV0"))
END
