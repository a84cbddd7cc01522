// SPDX-License-Identifier: GPL-2.0
/* The rules for why a verbs call or a multicast join failed. */
#include "conns/rules/rules.h"

/* Bits of enum ib_access_flags. */
#define REMOTE_WRITE_OR_ATOMIC	(BIT(1) | BIT(3))
#define LOCAL_WRITE		BIT(0)
/* A status of the subnet administrator's answer. */
#define SA_NO_RESOURCES		0x0100

static bool lacks_local_write(const struct rule_context *ctx)
{
	uint32_t access = le32_to_cpu(ctx->clue->verb.call->access);

	return access & REMOTE_WRITE_OR_ATOMIC && !(access & LOCAL_WRITE);
}

static bool too_large(const struct rule_context *ctx)
{
	return call_excess(ctx->clue->verb.call).name;
}

static bool asks_for_inline(const struct rule_context *ctx)
{
	return ctx->clue->verb.call->max_inline_data;
}

static bool families_differ(const struct rule_context *ctx)
{
	const struct end *end = ctx->end;

	return end->src.family && end->dst.family && end->src.family != end->dst.family;
}

static bool firmware_refused(const struct rule_context *ctx)
{
	return ctx->clue->verb.call->status;
}

static bool lacks_descriptors(const struct rule_context *ctx)
{
	return ctx->clue->verb.call->resource == RDMATRACE_RESOURCE_DESCRIPTORS;
}

static bool fills_rdma_cgroup(const struct rule_context *ctx)
{
	return ctx->clue->verb.call->resource == RDMATRACE_RESOURCE_RDMA_CGROUP;
}

static bool fills_device(const struct rule_context *ctx)
{
	return ctx->clue->verb.call->resource == RDMATRACE_RESOURCE_DEVICE && !too_large(ctx);
}

/* A direct end has a rule of its own, and a connection that has worked is not failed by this. */
static bool change_got_no_answer(const struct rule_context *ctx)
{
	return firmware_was_silent(ctx) && !reached(ctx->now, RDMATRACE_ESTABLISHED);
}

static bool unanswered(const struct rule_context *ctx)
{
	return !ctx->clue->join->answered;
}

#define VERB(kind, ...)	ON(VERB_FAILED, .codes.verb_kind = RDMT_VERB_##kind, __VA_ARGS__)

const struct rule call_rules[] = {
	RULE(MEMLOCK_LIMIT,
	     ON(VERB_FAILED, .call_has = RDMATRACE_CALL_OVER_LIMIT),
	     "{verb} of {owner} failed with {errno}: it needs {length} of locked memory[{in_whole_pages}][ on top of {pinned}], and the process's RLIMIT_MEMLOCK is {memlock_limit}.",
	     "Raise the limit where the job is started, since a login shell's `ulimit -l` does not reach it: LimitMEMLOCK=infinity in the systemd unit (slurmd's, containerd's), `docker run --ulimit memlock=-1`, or limits.conf.",
	),
	RULE(ADAPTER_FAULT,
	     ON(VERB_FAILED, .when = firmware_was_silent),
	     "{verb} of {owner} failed with {errno}: the firmware[ of {dev}] did not answer {fw_command}.",
	     ADAPTER_HINT),
	RULE(ADAPTER_FAULT,
	     ON(MODIFY_FAILED, .when = change_got_no_answer),
	     "{owner} could not change its QP[ {qpn}]: the firmware[ of {dev}] did not answer {fw_command} ({error}).",
	     ADAPTER_HINT),
	RULE(CALL_FAILED,
	     ON(MODIFY_FAILED, .needs = IS_CALL),
	     "{owner} could not change its QP[ {qpn}]: modify_qp[ to {qp_state}] failed with {error}."
	     FIRMWARE_REFUSED,
	     "`rdmatrace --dump -v -e qp --errors` shows what it tried to set."),

	RULE(RESOURCE_LIMIT,
	     ON(VERB_FAILED, .when = lacks_descriptors),
	     "{verb} of {owner} failed with {errno}: it has all {resource_limit} files open that its RLIMIT_NOFILE allows.",
	     "Raise the limit where the job is started: LimitNOFILE in the systemd unit, `docker run --ulimit nofile=N`, or `ulimit -n`. An rdma_cm endpoint can take three descriptors.",
	),
	RULE(RESOURCE_LIMIT,
	     ON(VERB_FAILED, .when = fills_rdma_cgroup),
	     "{verb} of {owner} failed with {errno}: its rdma cgroup allows no further {cgroup_resource}[ on {dev}].",
	     "Compare rdma.current with rdma.max in its cgroup[, {cgroup},] and those above it, and look for a leak in `rdma resource`.",
	),
	RULE(RESOURCE_LIMIT,
	     ON(VERB_FAILED, .when = fills_device),
	     "{verb} of {owner} failed with {errno}: the device[ {dev}] has no room for another such object[, of which it allows at most {resource_limit}]."
	     FIRMWARE_REFUSED,
	     "All programs share the device's limits, and a virtual function has lower ones. `rdma resource` shows who holds how many.",
	),
	RULE(MEMORY_NOT_PINNABLE,
	     VERB(REGISTER, .codes.error = -EFAULT, .call_has = RDMATRACE_CALL_RANGE,
		  .call_lacks = RDMATRACE_CALL_DMABUF),
	     "{verb} of {owner} failed with {errno}: the kernel found no pages to pin in a range of {length}. That is so for a GPU's memory, and for a range that is not all mapped or is read-only.",
	     "For a GPU's memory, load the peer-memory module (`modprobe nvidia-peermem`) or register it as a dma-buf. Otherwise compare the address, length and access flags with /proc/PID/maps.",
	),

	RULE(BAD_GID,
	     VERB(CREATE_AH, .call_has = RDMATRACE_CALL_FOREIGN_GID, .when = lookup_failed),
	     "{verb} of {owner} failed with {errno}: the interface of GID index {ah_gid_index}[, {ah_netdev},] is in another network namespace, and {peer} was looked for there.",
	     FOREIGN_GID_HINT),
	RULE(NO_ROUTE,
	     VERB(CREATE_AH, .needs = NO_IP_ROUTE),
	     "{verb} of {owner} failed with {errno}: there is no route to {peer} from GID {ah_gid_index}[, {local}][ on {ah_netdev}].",
	     "Run `ip route get {peer}[ from {local}][ oif {ah_netdev}]`. If the peer is on another network, use the device and the GID index that are on it.",
	),
	RULE(NEIGHBOUR_TIMEOUT,
	     VERB(CREATE_AH, .codes.error = -ETIMEDOUT,
		  .call_has = RDMATRACE_CALL_SGID | RDMATRACE_CALL_ROCE),
	     "{verb} of {owner} failed with {errno}: {peer}, or the router to it, did not answer {arp}[ on {ah_netdev}].",
	     "Check that the peer is up and on this link: `ping[ -I {ah_netdev}] {peer}`, then `ip neigh`.",
	),
	RULE(BAD_GID,
	     VERB(CREATE_AH, .codes.error = -ENODATA),
	     "{verb} of {owner} failed with {errno}: GID index {ah_gid_index}[ of {dev}] is empty.",
	     "Choose an index that `ibv_devinfo -v` lists. Indexes differ between hosts, and move when an address is removed and added again.",
	),
	RULE(BAD_GID,
	     VERB(CREATE_AH, .codes.error = -EINVAL, .call_has = RDMATRACE_CALL_NO_SUCH_GID),
	     "{verb} of {owner} failed with {errno}: GID index {ah_gid_index} is beyond the table[ of {dev}].",
	     "Choose an index that `ibv_devinfo -v` lists; -1 is not one."),
	RULE(BAD_GID,
	     VERB(CREATE_AH, .codes.error = -EINVAL, .call_has = RDMATRACE_CALL_ROCE,
		  .call_lacks = RDMATRACE_CALL_GRH),
	     "{verb} of {owner} failed with {errno}: the address has no GRH, and RoCE has no LIDs.",
	     "Give the program a GID index (-g or -x in the usual tools), so that it sets is_global and dgid.",
	),
	RULE(BAD_GID,
	     VERB(CREATE_AH, .codes.error = -EINVAL, .when = families_differ),
	     "{verb} of {owner} failed with {errno}: GID {ah_gid_index}, {local}, and the peer's, {peer}, are of different IP families.",
	     "Use GIDs of one family at both ends; `ibv_devinfo -v` lists them. The same index need not be the same kind on two hosts.",
	),

	RULE(CALL_FAILED,
	     ON(VERB_FAILED, .codes.error = -EINVAL, .call_has = RDMATRACE_CALL_NO_SUCH_PORT),
	     "{verb} of {owner} failed with {errno}: it names port {port_num}, which the device[ {dev}] does not have.",
	     "Ports count from 1. Check port_num in the program, also the one inside ah_attr."),
	RULE(CALL_FAILED,
	     VERB(MODIFY_QP, .codes.error = -EINVAL),
	     "{verb} of {owner} failed with {errno} before it reached the QP[; it names port {port_num}].",
	     "Check that ah_attr.port_num is the port that the QP was given at INIT, and that the state is a valid one.",
	),
	RULE(RESOURCE_LIMIT,
	     ON(VERB_FAILED, .when = too_large),
	     "{verb} of {owner} failed with {errno}: it asks for {excess}.",
	     "Ask for less. `ibv_devinfo -v[ -d {dev}]` lists the limits."),
	RULE(CALL_FAILED,
	     ON(VERB_FAILED, .when = firmware_refused),
	     "{verb} of {owner} failed with {errno}[ for {sizes}]." FIRMWARE_REFUSED,
	     "Only the vendor knows what a syndrome means; give it the firmware's version too."),
	RULE(CALL_FAILED,
	     VERB(CREATE_QP, .codes.error = -EINVAL, .when = asks_for_inline),
	     "{verb} of {owner} failed with {errno} for {sizes}. The likely reason is the inline data, the one size for which the device reports no limit.",
	     "Lower max_inline_data (-I in perftest). If that does not help, ask for fewer entries: a device need not grant all its limits at once.",
	),
	RULE(CALL_FAILED,
	     VERB(REGISTER, .codes.error = -EINVAL, .when = lacks_local_write),
	     "{verb} of {owner} failed with {errno}: it allows remote writes or atomics, but no local writes.",
	     "Add IBV_ACCESS_LOCAL_WRITE to the access flags."),
	RULE(CALL_FAILED,
	     VERB(REGISTER, .call_has = RDMATRACE_CALL_DMABUF),
	     "{verb} of {owner} failed with {errno} for {length} of a dma-buf.",
	     "Check that the descriptor is open and covers the range, and that the adapter can reach the GPU: `nvidia-smi topo -m`, the IOMMU and ACS.",
	),
	RULE(CALL_FAILED,
	     ON(VERB_FAILED, .codes.error = -EAGAIN),
	     "{verb} of {owner} failed with {errno}: the device is being reset, or that is one object too many for its rdma cgroup or the firmware.",
	     "Look for a reset in `dmesg`. Then compare rdma.current with rdma.max in its cgroup and those above it.",
	),
	RULE(CALL_FAILED,
	     ON(VERB_FAILED, .codes.error = -ENOMEM),
	     "{verb} of {owner} failed with {errno}[ for {sizes}].[ {memlock_aside}.]",
	     "The device or the host has run out of something. Look for a leak in `rdma resource`, and at the cgroup's memory limit and `dmesg`.",
	),
	RULE(CALL_FAILED,
	     ON(VERB_FAILED),
	     "{verb} of {owner} failed with {errno}[ for {sizes}].",
	     "`rdmatrace --dump -e verbs -v` shows its arguments; the driver may say more in `dmesg`.",
	),

	RULE(JOIN_FAILED,
	     ON(JOIN_FAILED, .when = unanswered),
	     "The subnet administrator did not answer when {joiner} asked to join {group}[, {times}].[ {join_effect}.]",
	     "Check that a subnet manager runs and is not overloaded: `sminfo`, and its log."),
	RULE(JOIN_FAILED,
	     ON(JOIN_FAILED, .codes.sa_status = SA_NO_RESOURCES),
	     "The subnet administrator had no room for {joiner} in {group}[, {times}].[ {join_effect}.]",
	     "The subnet may have run out of multicast LIDs: count the groups with `saquery -g`. OpenSM's consolidate_ipv6_snm_req saves one for each IPv6 address.",
	),
	RULE(JOIN_FAILED,
	     ON(JOIN_FAILED),
	     "The subnet administrator refused to let {joiner} join {group}, with {sa_status}[, {times}].[ {join_effect}.]",
	     "Check that the port is in partition {pkey} (`smpquery pkeys`), that the group exists (`saquery -g`; in OpenSM the partition needs the ipoib flag), and that its rate and MTU are not above the port's.",
	),
	{}
};
