#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `check` on GIDs, shared subnets and MTUs. The witnesses are programs that fail, and ARP itself.
# Beds: soft mlx5-eth
# Suite: long
. "$TESTS/guest/lib/check.sh"

PEER=192.0.2.9 POD=198.51.100.1

roce_pair
answer_arp_only_for_own
says 0 "No findings." -- rdmatrace check

echo "--- A pod without an interface on the port, and then with a macvlan"
hold pod unshare -n
inside=(nsenter -t "$HELD" -n)
# An interface of the same name is not the host's.
"${inside[@]}" ip link add v0 type dummy
says 0 "rdma_resolve_addr failed" -- "${inside[@]}" cmdrive client $B $PORT
says 3 "fail bad-gid $DEV0/1: None of the port's" "hostNetwork" -- "${inside[@]}" rdmatrace check
ip link add net1 link v0 netns "$HELD" type macvlan mode bridge || skip "this kernel lacks macvlan"
printf '%s\n' "addr add $POD/24 dev net1" "link set net1 up" "link set lo up" | "${inside[@]}" ip -batch -
finds_own_gid() { rdmatrace check -v -p "$HELD" -i "$DEV0" | grep -oP "index \K\d+(?= .RoCE v2, ::ffff:$POD on net1)"; }
eventually finds_own_gid
own=$(finds_own_gid)
says 0 connected -- "${inside[@]}" verbsdrive connect -g "$own" -D ::ffff:$POD "$DEV0"
says 0 "warn bad-gid $DEV1/1" -- "${inside[@]}" rdmatrace check
says 1 "RTR failed" -- "${inside[@]}" verbsdrive connect -g "$GID_INDEX" -D ::ffff:198.51.100.2 "$DEV0"
says 3 "fail bad-gid $DEV0/1: NCCL_IB_GID_INDEX is $GID_INDEX" "another network namespace" "set it to $own." -- \
	"${inside[@]}" env NCCL_IB_GID_INDEX="$GID_INDEX" rdmatrace check
"${inside[@]}" ip link del net1
says 1 "failed" -- verbsdrive connect -g 23 -D ::ffff:$B "$DEV0"
says 3 "UCX_IB_GID_INDEX is 23, but that GID is empty" -- env UCX_IB_GID_INDEX=23 rdmatrace check

echo "--- Two ports in one subnet; a peer on v0's wire asks for each address"
ip link add peer link v1 netns "$HELD" type macvlan mode private
printf '%s\n' "addr add $PEER/24 dev peer" "link set peer up" | "${inside[@]}" ip -batch -
v0_answers_for() {
	"${inside[@]}" ip neigh flush dev peer
	"${inside[@]}" ping -c 1 -W 1 "$1" >/dev/null
	[[ $("${inside[@]}" ip neigh show "$1") == *02:00:00:00:00:01* ]]
}
eventually v0_answers_for $A
! v0_answers_for $B || fail "arp_ignore does not work"
sysctl -qw net.ipv4.conf.all.arp_ignore=0
eventually v0_answers_for $B
says 0 "warn same-subnet $DEV0/1: v0 shares 192.0.2.0/24 with v1 of $DEV1" arp_ignore=1 -- rdmatrace check

# The first route of the subnet becomes v1's.
setting net.ipv4.conf.all.rp_filter 1
ip route replace 192.0.2.0/24 dev v1
! v0_answers_for $A || fail "rp_filter does not work"
says 0 "warn same-subnet $DEV0/1" "answers no ARP" "ip rule add from $A" -- rdmatrace check
ip route add 192.0.2.0/24 dev v0 table 7
ip rule add from $A table 7
undo "ip rule del from $A table 7"
eventually v0_answers_for $A
says 0 "No findings." -- rdmatrace check
"${inside[@]}" ip link del peer
sysctl -qw net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.all.arp_ignore=1
ip route prepend 192.0.2.0/24 dev v0

echo "--- One port has a smaller MTU"
ip link set v0 mtu 9000
mtu_is_large() { [[ $(ibv_devinfo -d "$DEV0") == *active_mtu:*4096* ]]; }
eventually mtu_is_large
says 0 "warn link-degraded $DEV1/1: Its RoCE MTU is 1024, but 4096 on 1 like port" -- rdmatrace check
# The model, and soft-RoCE on 5.10, deliver packets that are longer than the port's MTU.
if [[ -z ${MLX5:-} && $(uname -r) != 5.10* ]]; then
	target
	initiator long write -m 4096 -s 8192 -w 2
	stop target
	expect long connected
	expect_no long transferred
fi
ip link set v0 mtu 1500

echo "--- A port without an address"
ip address del $B/24 dev v1
run lonely cmdrive client -s $B $A $PORT
expect_no lonely ESTABLISHED
has_only_link_local() { [[ $(rdmatrace check) == "warn bad-gid $DEV1/1: The port has only link-local"* ]]; }
eventually has_only_link_local

# Soft-RoCE takes its rate from the interface, and a dummy's is lower than a veth's.
[ -z "${MLX5:-}" ] || exit 0
echo "--- One port has a lower rate"
ip link add d2 up type dummy
undo "ip link del d2"
add_rxe rxe2 d2
says 0 "warn link-degraded rxe2/1: Its rate is $(</sys/class/infiniband/rxe2/ports/1/rate), but" \
	"on 2 like ports" -- rdmatrace check

echo "--- A device that was in use is removed"
tracer_load
says 0 connected -- verbsdrive connect -D ::ffff:$A "$DEV0"
rdma link del "$DEV0"
says 0 "warn no-rdma-device $DEV0: The device had connections, was removed at" -- rdmatrace check
