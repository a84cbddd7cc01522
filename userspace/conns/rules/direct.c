// SPDX-License-Identifier: GPL-2.0
/* The rules for why a QP that is connected by hand could not be moved to RTR or RTS. */
#include "conns/rules/rules.h"

/*
 * True if the failed move was final: the owner did not try it again, as NCCL does, and succeed.
 * A direct end is ESTABLISHED from RTR on, so a failed move to RTS needs a test of its own.
 */
static bool gave_up(const struct rule_context *ctx)
{
	if (!reached(ctx->now, RDMATRACE_FAILED))
		return false;
	if (!reached(ctx->now, RDMATRACE_ESTABLISHED))
		return true;
	return ctx->clue->codes.qp_state == RDMT_QP_STATE_RTS && !ctx->end->direct->reached_rts;
}

static bool gave_up_on_firmware(const struct rule_context *ctx)
{
	return gave_up(ctx) && firmware_was_silent(ctx);
}

/* The kernel looks for the peer before it asks the firmware. */
static bool roce_rtr_failed(const struct rule_context *ctx)
{
	return gave_up(ctx) && ctx->clue->codes.qp_state == RDMT_QP_STATE_RTR &&
	       rdmt_path_has(&ctx->end->direct->path, RDMATRACE_QP_ROCE) &&
	       !ctx->clue->answer.opcode;
}

static bool without_grh(const struct rule_context *ctx)
{
	return roce_rtr_failed(ctx) && !rdmt_path_has(&ctx->end->direct->path, RDMATRACE_QP_GRH);
}

static bool no_gid_at_index(const struct rule_context *ctx)
{
	const struct end *end = ctx->end;
	uint64_t ns = ctx->clue->mono_ns;

	if (!gave_up(ctx) || ctx->clue->codes.qp_state != RDMT_QP_STATE_RTR ||
	    !rdmt_path_has(&end->direct->path, RDMATRACE_QP_GRH))
		return false;
	/* An empty slot gives ENODATA, and an index beyond the table EINVAL. */
	if (ctx->clue->codes.error == -ENODATA)
		return true;
	/* EINVAL has other reasons too, so ask the table. It is known if its index 0 is. */
	return ctx->clue->codes.error == -EINVAL &&
	       port_gid_at(port_of_end(end), /* index= */ 0, ns) && !chosen_gid(end, ns);
}

static bool address_has_moved(const struct rule_context *ctx)
{
	return no_gid_at_index(ctx) && moved_gid(ctx->end, ctx->clue->mono_ns);
}

static bool families_differ(const struct rule_context *ctx)
{
	const struct rdmatrace_gid *source = chosen_gid(ctx->end, ctx->clue->mono_ns);

	if (!roce_rtr_failed(ctx) || !source || !ctx->end->dst.family)
		return false;
	return rdmt_gid_is_ipv4(source->gid) != (ctx->end->dst.family == RDMATRACE_AF_INET);
}

static bool looked_in_other_namespace(const struct rule_context *ctx)
{
	return roce_rtr_failed(ctx) && lookup_failed(ctx) &&
	       rdmt_path_has(&ctx->end->direct->path, RDMATRACE_QP_FOREIGN_GID);
}

/* The module makes such an end of a QP that is destroyed before any move to RTR. */
static bool was_never_addressed(const struct rule_context *ctx)
{
	return !end_is(ctx->end, RDMATRACE_CONN_PARTIAL) && !reached(ctx->now, RDMATRACE_FAILED) &&
	       !rdmt_path_has(&ctx->end->direct->path, RDMATRACE_QP_MTU);
}

#define CHOOSE_GID	"[ GID index {right_gid} fits.]"

const struct rule direct_rules[] = {
	RULE(ADAPTER_FAULT,
	     ON(MODIFY_FAILED, .when = gave_up_on_firmware),
	     "{owner} could not move its QP[ {qpn}][ to {qp_state}]: the firmware[ of {dev}] did not answer {fw_command} ({error}).",
	     ADAPTER_HINT),
	RULE(BAD_GID,
	     ON(MODIFY_FAILED, .when = looked_in_other_namespace),
	     "{owner} used GID index {gid_index}[ of {dev}], whose interface[, {gid_netdev},] is in another network namespace. {peer} was looked for there, so the move to RTR failed with {error}.",
	     FOREIGN_GID_HINT),
	RULE(NEIGHBOUR_TIMEOUT,
	     ON(MODIFY_FAILED, .codes.error = -ETIMEDOUT, .when = roce_rtr_failed),
	     "{owner} could not move its QP[ {qpn}] to RTR (errno 110): {peer} did not answer {arp}[ on {gid_netdev}].",
	     "Check that {peer} is up, and that this port can reach it: a peer on another rail needs a route, or a port on its own rail. Try `ping[ -I {gid_netdev}] {peer}`.",
	),
	RULE(NO_ROUTE,
	     ON(MODIFY_FAILED, .when = roce_rtr_failed, .needs = NO_IP_ROUTE),
	     "{owner} could not move its QP[ {qpn}] to RTR: there is no IP route to {peer}[ through {gid_netdev}] ({error}).",
	     "Run `ip route get {peer}[ oif {gid_netdev}]` in the owner's network namespace."),
	RULE(BAD_GID,
	     ON(MODIFY_FAILED, .codes.error = -EINVAL, .when = without_grh),
	     "{owner} addressed its peer without a GRH, as InfiniBand allows, but[ {dev}] is a RoCE port, so the move to RTR failed with {error}.",
	     "The program must set is_global, dgid and sgid_index; most take a GID index as an option."
	     CHOOSE_GID),
	RULE(BAD_GID,
	     ON(MODIFY_FAILED, .when = address_has_moved),
	     "{owner} used GID index {gid_index}[ of {dev}], which is empty ({error}): {moved_gid}.",
	     "Look the index up again after an address has come back: while a QP holds the old entry, it gets a new one.",
	),
	RULE(BAD_GID,
	     ON(MODIFY_FAILED, .when = no_gid_at_index),
	     "{owner} used GID index {gid_index}[ of {dev}], which is empty, so the move to RTR failed with {error}.",
	     "Choose an index that `ibv_devinfo -v` lists." CHOOSE_GID),
	RULE(BAD_GID,
	     ON(MODIFY_FAILED, .codes.error = -EINVAL, .when = families_differ),
	     "{owner} used GID index {gid_index}[, {gid},] to reach {peer}. One is IPv4 and the other is not, so the move to RTR failed with {error}.",
	     "Use the same kind of GID at both ends." CHOOSE_GID),
	RULE(CALL_FAILED,
	     ON(MODIFY_FAILED, .when = gave_up),
	     "{owner} could not move its QP[ {qpn}][ to {qp_state}][, towards {peer}]: modify_qp failed with {error}."
	     FIRMWARE_REFUSED,
	     "`rdmatrace --dump -v -e qp --errors` shows what it tried to set."),
	RULE(WIRE_UP_FAILED,
	     ON(DESTROYED, .when = was_never_addressed, .needs = NEVER_CONNECTED, .likely = true),
	     "{owner} {quit} in its wire-up: it had made its QP[ {qpn}] {lifetime} before, but never got as far as connecting it.",
	     "It probably waited in vain for its peer's address. Read its log, and check what carries that: UCX sends it in RDMA datagrams (on RoCE, UDP port 4791), and NCCL over TCP. A firewall, or a rank that never started, looks like this.",
	),
	{}
};
