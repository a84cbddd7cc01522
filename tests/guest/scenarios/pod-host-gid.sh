#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A pod has a macvlan on the RoCE port, and its job sets the GID index that suits the host.
# Observed on Linux 6.1:
#   program:   ibv_modify_qp to RTR and ibv_create_ah fail with errno 110; on MLNX_OFED it is 19.
#   kernel:    The peer is looked for on the host's interface, in the host's namespace.
# Causes: direct=bad-gid call=bad-gid
# Says: whose interface, v0, is in another network namespace
# Never says: did not answer ARP
. "$TESTS/guest/lib/scenario.sh"

roce_pair
start pod unshare -n sh -c 'echo ready; exec sleep infinity'
await pod ready
inside=(nsenter -t "${PID[pod]}" -n)
ip link add net1 link v0 netns "${PID[pod]}" type macvlan mode bridge || skip "this kernel lacks macvlan"
"${inside[@]}" ip -batch - <<-END || fail "cannot set up the pod"
	addr add 198.51.100.1/24 dev net1
	link set net1 up
END
run qp "${inside[@]}" verbsdrive connect -D ::ffff:198.51.100.2 "$DEV0"
run ah "${inside[@]}" verbsdrive ah -D ::ffff:198.51.100.2 "$DEV0"
expect qp "ibv_modify_qp RTR failed"
expect ah "failed"
