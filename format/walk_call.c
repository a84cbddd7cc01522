// SPDX-License-Identifier: GPL-2.0
/* Failed verbs calls. */
#include "format.h"
#include "walk.h"

static void put_memory(struct rdmt_sink *sink, const struct rdmatrace_verbs_call *call)
{
	if (rdmt_call_has(call, RDMATRACE_CALL_RANGE | RDMATRACE_CALL_OVER_LIMIT))
		rdmt_put_uint(sink, KEY("length"), le64_to_cpu(call->length));
	if (rdmt_call_has(call, RDMATRACE_CALL_RANGE))
		rdmt_put_flags(sink, KEY("access"), &rdmt_access_flags, le32_to_cpu(call->access));
	if (rdmt_call_has(call, RDMATRACE_CALL_DMABUF))
		rdmt_put_int(sink, KEY("fd"), (__s32)le32_to_cpu(call->fd));
	if (!rdmt_call_has(call, RDMATRACE_CALL_PINNED))
		return;
	if (rdmt_call_has(call, RDMATRACE_CALL_LIMITED))
		rdmt_put_uint(sink, KEY("memlock_limit"), le64_to_cpu(call->memlock_limit));
	else
		rdmt_put_bool(sink, KEY("memlock_unlimited"), true);
	rdmt_put_uint(sink, KEY("pinned"), le64_to_cpu(call->pinned));
	if (rdmt_call_has(call, RDMATRACE_CALL_OVER_LIMIT))
		rdmt_put_bool(sink, KEY("over_limit"), true);
}

static void put_limit(struct rdmt_sink *sink, struct rdmt_str key, __le32 limit)
{
	if (limit && rdmt_wants_all(sink))
		rdmt_put_uint(sink, key, le32_to_cpu(limit));
}

static void put_sizes(struct rdmt_sink *sink, const struct rdmatrace_verbs_call *call)
{
	if (rdmt_call_has(call, RDMATRACE_CALL_CQ_SIZE)) {
		rdmt_put_uint(sink, KEY("cqe"), le32_to_cpu(call->cqe));
		if (call->comp_vector)
			rdmt_put_uint(sink, KEY("comp_vector"), le32_to_cpu(call->comp_vector));
		put_limit(sink, KEY("device_max_cqe"), call->device_max_entries);
	} else {
		put_limit(sink, KEY("device_max_wr"), call->device_max_entries);
	}
	if (rdmt_call_has(call, RDMATRACE_CALL_QP_SIZES)) {
		rdmt_put_enum(sink, KEY("qp_type"), &rdmt_qp_types, call->qp_type);
		rdmt_put_uint(sink, KEY("max_send_wr"), le32_to_cpu(call->max_send_wr));
		rdmt_put_uint(sink, KEY("max_send_sge"), le32_to_cpu(call->max_send_sge));
		rdmt_put_uint(sink, KEY("max_inline_data"), le32_to_cpu(call->max_inline_data));
	}
	if (rdmt_call_has(call, RDMATRACE_CALL_QP_SIZES | RDMATRACE_CALL_SRQ_SIZES)) {
		rdmt_put_uint(sink, KEY("max_recv_wr"), le32_to_cpu(call->max_recv_wr));
		rdmt_put_uint(sink, KEY("max_recv_sge"), le32_to_cpu(call->max_recv_sge));
	}
	put_limit(sink, KEY("device_max_send_sge"), call->device_max_send_sge);
	put_limit(sink, KEY("device_max_recv_sge"), call->device_max_recv_sge);
}

static void put_address(struct rdmt_sink *sink, const struct rdmatrace_verbs_call *call)
{
	if (!rdmt_call_has(call, RDMATRACE_CALL_ADDRESS))
		return;
	if (rdmt_call_has(call, RDMATRACE_CALL_GRH)) {
		rdmt_put_addr(sink, KEY("dgid"), RDMATRACE_AF_GID, call->dgid);
		rdmt_put_uint(sink, KEY("gid_index"), call->gid_index);
	}
	if (rdmt_call_has(call, RDMATRACE_CALL_SGID))
		rdmt_put_addr(sink, KEY("sgid"), RDMATRACE_AF_GID, call->sgid);
	rdmt_put_name(sink, KEY("netdev"), call->netdev, sizeof(call->netdev));
	if (!rdmt_call_has(call, RDMATRACE_CALL_ROCE) || !rdmt_call_has(call, RDMATRACE_CALL_GRH))
		rdmt_put_uint(sink, KEY("dlid"), le16_to_cpu(call->dlid));
	rdmt_put_uint(sink, KEY("port_num"), call->port_num);
	if (rdmt_wants_all(sink) && rdmt_call_has(call, RDMATRACE_CALL_GRH)) {
		rdmt_put_hex(sink, KEY("flow_label"), le32_to_cpu(call->flow_label));
		rdmt_put_uint(sink, KEY("hop_limit"), call->hop_limit);
	}
}

static void put_firmware(struct rdmt_sink *sink, const struct rdmatrace_verbs_call *call)
{
	if (call->opcode)
		rdmt_put_enum(sink, KEY("fw_command"), &rdmt_firmware_commands,
			      le16_to_cpu(call->opcode));
	if (call->status) {
		rdmt_put_hex(sink, KEY("fw_status"), call->status);
		rdmt_put_hex(sink, KEY("syndrome"), le32_to_cpu(call->syndrome));
	}
}

void rdmt_walk_verbs_call(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;

	rdmt_put_main(sink, KEY("call"), rdmt_names_of_call(call), le32_to_cpu(call->call));
	rdmt_put_who(sink, event, RDMT_PUT_OWNER);
	rdmt_put_ret(sink, call->ret);
	if (call->retries) {
		rdmt_put_retries(sink, le16_to_cpu(call->retries));
		rdmt_put_enum(sink, KEY("after"), &rdmt_errnos, le16_to_cpu(call->earlier_error));
	}
	put_memory(sink, call);
	put_sizes(sink, call);
	put_address(sink, call);
	put_firmware(sink, call);
	if (!rdmt_wants_all(sink))
		return;
	rdmt_put_uint(sink, KEY("driver_id"), le32_to_cpu(call->driver_id));
	rdmt_put_uint(sink, KEY("thread"), le32_to_cpu(call->thread));
	rdmt_put_uint(sink, KEY("duration_ns"), le64_to_cpu(call->duration_ns));
}

void rdmt_scope_verbs_call(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;

	if (rdmt_call_has(call, RDMATRACE_CALL_GRH))
		__builtin_memcpy(scope->gids[scope->gid_count++], call->dgid, sizeof(call->dgid));
	if (rdmt_call_has(call, RDMATRACE_CALL_SGID))
		__builtin_memcpy(scope->gids[scope->gid_count++], call->sgid, sizeof(call->sgid));
	if (call->netdev[0])
		scope->route_netdev = call->netdev;
}
