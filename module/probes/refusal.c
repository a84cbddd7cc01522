// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that this host turns down or drops. From the wire these all look
 * alike, so the record says what happened, and what was listening on the port.
 */
#include "probes.h"

static void describe_listener(struct rdmatrace_listener *listener, const struct rdmt_conn *conn)
{
	const struct ib_device *device = READ_ONCE(conn->id->device);

	*listener = (struct rdmatrace_listener){
		.id = conn->info.serial,
		.pid = conn->info.pid,
		.netns = conn->info.netns,
		.backlog = cpu_to_le32(conn->backlog),
		.port = conn->info.sport,
		.family = conn->info.src_family,
	};
	memcpy(listener->addr, conn->info.src, sizeof(listener->addr));
	memcpy(listener->owner, conn->info.owner, sizeof(listener->owner));
	if (device)
		strscpy(listener->dev, device->name, sizeof(listener->dev));
}

static u32 find_listeners(struct rdmatrace_listener *listeners, u64 key)
{
	struct rdmt_conn *conn;
	u32 n, found = 0;

	for (n = 0; n < RDMATRACE_LISTENERS_MAX; n++) {
		conn = rdmt_conn_find_nth(key, n);
		if (conn && conn->id && rdmt_cma_tracking())
			describe_listener(&listeners[found++], conn);
		rdmt_conn_unlock(conn);
	}
	return found;
}

/* Takes the connection locked, or NULL, and unlocks it. */
void rdmt_record_refusal(struct rdmt_conn *conn, enum rdmatrace_type type,
			 const struct ib_device *device, int ret)
{
	struct rdmatrace_listener listeners[RDMATRACE_LISTENERS_MAX];
	bool by_consumer = type == RDMATRACE_CMA_HANDLER;
	struct rdmatrace_refusal body = {
		.ret = cpu_to_le32(ret),
		.event = cpu_to_le32(by_consumer ? RDMA_CM_EVENT_CONNECT_REQUEST : 0),
	};
	struct rdmt_record record = {
		.type = type,
		.error = true,
		.dev = device ? device->name : NULL,
		.port = conn ? conn->port : 0,
		.data = listeners,
		RDMT_BODY(body),
	};

	if (conn && conn->port_space && type != RDMATRACE_CM_DROP) {
		u64 key = rdmt_listener_key(conn->port_space, le16_to_cpu(conn->info.sport));
		struct rdmt_conn_ref ref = rdmt_conn_ref(conn);

		rdmt_conn_unlock(conn);
		record.data_size = find_listeners(listeners, key) * sizeof(*listeners);
		if (ref.serial)
			conn = rdmt_conn_relock(&ref);
	}
	/* Failing to answer a repeat does not undo the request's first arrival. */
	if (conn && !(type == RDMATRACE_CM_DROP && conn->info.local_id))
		rdmt_conn_reach(conn, RDMATRACE_FAILED);
	rdmt_conn_record(conn, by_consumer ? RDMATRACE_GROUP_CMA : RDMATRACE_GROUP_CM, &record);
	rdmt_conn_unlock(conn);
}

/* For ib_cm's answer to a request that no listener got. Unlocks the connection. */
void rdmt_record_no_listener(struct rdmt_conn *conn, const struct ib_device *device)
{
	if (conn && conn->info.local_id)
		rdmt_conn_unlock(conn);
	else
		rdmt_record_refusal(conn, RDMATRACE_CM_NO_LISTENER, device, 0);
}

struct pending_answer {
	const struct ib_device *device;	/* outlives the call: it is the caller's */
	__be64 tid;
	u32 remote_id;
};

/* The hardware writes a received MAD right behind its GRH. */
static int enter_addressing(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_grh *grh = rdmt_argument(regs, 3);
	struct pending_answer *answer = (void *)instance->data;
	struct {
		struct ib_mad_hdr mad;
		__be32 sender;
	} start;

	if (!grh || !rdmt_peek(&start, (const void *)(grh + 1)) ||
	    start.mad.mgmt_class != IB_MGMT_CLASS_CM ||
	    (start.mad.attr_id != CM_REQ_ATTR_ID && start.mad.attr_id != CM_SIDR_REQ_ATTR_ID))
		return 1;

	answer->device = rdmt_argument(regs, 0);
	answer->tid = start.mad.tid;
	answer->remote_id = be32_to_cpu(start.sender);
	return 0;
}

static int leave_addressing(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct pending_answer *answer = (void *)instance->data;
	int ret = regs_return_value(regs);
	struct rdmt_conn *conn;

	conn = ret ? rdmt_request_find(answer->device, answer->remote_id, answer->tid) : NULL;
	if (conn)
		rdmt_record_refusal(conn, RDMATRACE_CM_DROP, answer->device, ret);
	return 0;
}

struct rdmt_probe rdmt_refusal_probes[] = {
	{ RDMT_IB_CORE, "ib_init_ah_attr_from_wc", "cm.drop", .on_entry = enter_addressing,
	  .on_return = leave_addressing, .data_size = sizeof(struct pending_answer) },
	{}
};
