// SPDX-License-Identifier: GPL-2.0
/*
 * Records the calls that consumers make into rdma_cm, with their results. Each call has its own
 * entry handler, and all share one return handler.
 */
#include "probes/cma/cma.h"

/* The calls that can be the first on an id. They can bind it, which chooses its device and port. */
#define MAY_BE_FIRST (BIT(RDMATRACE_CALL_BIND_ADDR) | BIT(RDMATRACE_CALL_RESOLVE_ADDR) | \
		      BIT(RDMATRACE_CALL_LISTEN))

/*
 * All that the return handler needs, copied at entry, because the id may be freed
 * before the return.
 */
struct pending {
	struct rdmt_call call;
	struct rdmt_conn_ref ref;
	struct rdmt_conn spare;				/* stands in if the id has no entry */
	u64 dev[RDMATRACE_DEV_LEN / sizeof(u64)];	/* the device's name, in words */
	u32 data_size;
	u8 data[];					/* the private data of a reject */
};

/*
 * Does what all entry handlers share. @arg is the one argument that the record keeps, or 0 if the
 * call has none. Returns the id's entry locked or the spare, or NULL for a call that rdma_cm makes
 * itself, inside another. probes/probes.h says what the inlining saves.
 */
static __always_inline struct rdmt_conn *enter_call(struct kretprobe_instance *instance,
						    struct pt_regs *regs, enum rdmatrace_call name,
						    u32 arg)
{
	const struct rdma_cm_id *id = rdmt_argument(regs, 0);
	struct pending *pending = (void *)instance->data;
	struct rdmt_conn *conn = rdmt_cma_lock(id, MAY_BE_FIRST & BIT(name), &pending->spare);
	const char *dev = rdmt_cma_device_name(id);

	if (conn->caller == current) {
		rdmt_conn_unlock(conn);
		return NULL;
	}
	conn->caller = current;

	pending->call = (struct rdmt_call){ ktime_get_ns(), arg, name };
	pending->ref = rdmt_conn_ref(conn);
	pending->dev[0] = 0;
	if (dev)
		rdmt_copy_name(pending->dev, dev, rdmt_name_size(dev));
	rdmt_state_call_entered(&conn->state, &pending->call);
	return conn;
}

/* Unlocks the entry, and returns an entry handler's result, where 0 asks for the return handler. */
static inline int finish_entry(struct rdmt_conn *conn)
{
	rdmt_conn_unlock(conn);
	return !conn;
}

static int enter_bind_addr(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = enter_call(instance, regs, RDMATRACE_CALL_BIND_ADDR, 0);

	if (conn && !conn->state.info.sport)
		rdmt_cma_set_src(conn, rdmt_argument(regs, 1));
	return finish_entry(conn);
}

static int enter_resolve_addr(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u32 timeout_ms = regs_get_kernel_argument(regs, 3);
	const struct sockaddr *src = rdmt_argument(regs, 1);
	struct rdmt_conn *conn;

	conn = enter_call(instance, regs, RDMATRACE_CALL_RESOLVE_ADDR, timeout_ms);
	if (conn && !rdmt_state_has_requested(&conn->state)) {
		if (src && !conn->state.info.sport)
			rdmt_cma_set_src(conn, src);
		rdmt_cma_set_dst(conn, rdmt_argument(regs, 2));
	}
	return finish_entry(conn);
}

static int enter_resolve_route(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u32 timeout_ms = regs_get_kernel_argument(regs, 1);

	return finish_entry(enter_call(instance, regs, RDMATRACE_CALL_RESOLVE_ROUTE, timeout_ms));
}

static int enter_listen(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u32 backlog = regs_get_kernel_argument(regs, 1);

	if (rdmt_cma_is_internal(rdmt_argument(regs, 0)))
		return finish_entry(NULL);
	return finish_entry(enter_call(instance, regs, RDMATRACE_CALL_LISTEN, backlog));
}

static int enter_connect(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return finish_entry(enter_call(instance, regs, RDMATRACE_CALL_CONNECT, 0));
}

static int enter_accept(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return finish_entry(enter_call(instance, regs, RDMATRACE_CALL_ACCEPT, 0));
}

static int enter_reject(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u8 size = regs_get_kernel_argument(regs, 2), reason = regs_get_kernel_argument(regs, 3);
	struct rdmt_conn *conn = enter_call(instance, regs, RDMATRACE_CALL_REJECT, reason);
	struct pending *pending = (void *)instance->data;
	const void *data = rdmt_argument(regs, 1);

	pending->data_size = 0;
	if (conn && data) {
		pending->data_size = rdmt_unpadded_size(data, size);
		memcpy(pending->data, data, pending->data_size);
		rdmt_state_reject_data(&conn->state, (struct rdmt_bytes){ data, size });
	}
	return finish_entry(conn);
}

/*
 * Ties an id that is older than the probes to its QP, which no message that we saw has named. A
 * kernel consumer's id points at its QP. That pointer is valid during rdma_disconnect(), which
 * moves the QP to ERR.
 */
static void tie_older_qp(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	const struct ib_qp *qp = READ_ONCE(id->qp);
	u32 qpn;

	if (qp && conn->state.info.flags & RDMATRACE_CONN_PARTIAL && rdmt_peek(&qpn, &qp->qp_num))
		rdmt_conn_set_qp(conn, id->device, qpn);
}

static int enter_disconnect(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u32 recovery = current->flags & PF_WQ_WORKER ? rdmt_current_recovery() : 0;
	struct rdmt_conn *conn = enter_call(instance, regs, RDMATRACE_CALL_DISCONNECT, recovery);

	if (conn && unlikely(!conn->state.info.qpn))
		tie_older_qp(conn, rdmt_argument(regs, 0));
	return finish_entry(conn);
}

static int enter_join(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return finish_entry(enter_call(instance, regs, RDMATRACE_CALL_JOIN_MULTICAST, 0));
}

/* Gives a listener its port as a key, so that the record of a refused request can name it. */
static void register_listener(struct rdmt_conn *conn)
{
	u16 port = le16_to_cpu(conn->state.info.sport);

	rdmt_conn_set_key(conn, rdmt_listener_key(conn->port_space, port));
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct pending *pending = (void *)instance->data;
	const struct rdmt_call *call = &pending->call;
	int ret = regs_return_value(regs);
	struct rdmatrace_cma_call body = {
		.ret = cpu_to_le32(ret),
		.arg = cpu_to_le32(call->arg),
		.call = cpu_to_le16(call->name),
	};
	struct rdmt_record record = {
		.type = RDMATRACE_CMA_CALL,
		.start_ns = call->start_ns,
		.dev = pending->dev[0] ? (const char *)pending->dev : NULL,
		.data = pending->data,
		.data_size = call->name == RDMATRACE_CALL_REJECT ? pending->data_size : 0,
		RDMT_BODY(body),
	};
	struct rdmt_conn *conn;

	conn = pending->ref.serial ? rdmt_conn_relock(&pending->ref) : &pending->spare;
	/* The call may have bound the id, so read its addresses and device again if it lives. */
	if (MAY_BE_FIRST & BIT(call->name) && conn && conn->id) {
		if (rdmt_cma_may_read_ids()) {
			rdmt_cma_refresh(conn, conn->id);
			record.dev = rdmt_cma_device_name(conn->id);
		}
		if (call->name == RDMATRACE_CALL_LISTEN && !ret)
			register_listener(conn);
	}
	if (conn) {
		if (conn->caller == current)
			conn->caller = NULL;
		record.port = conn->port;
	}
	record.error = rdmt_state_call_returned(rdmt_conn_state(conn), call, ret);
	rdmt_conn_record_inline(conn, RDMATRACE_GROUP_CMA, record);
	rdmt_conn_unlock(conn);
	return 0;
}

/* @data is how many bytes of private data the call can pass to its return handler. */
#define CALL(name, handler, data) {							\
	RDMT_RDMA_CM, name, "cma.call", .on_entry = (handler), .on_return = on_return,	\
	.data_size = sizeof(struct pending) + (data), .essential = true			\
}

static struct rdmt_probe probes[] = {
	CALL("rdma_bind_addr", enter_bind_addr, 0),
	CALL("rdma_resolve_addr", enter_resolve_addr, 0),
	CALL("rdma_resolve_route", enter_resolve_route, 0),
	CALL("rdma_listen", enter_listen, 0),
	/* Every connect comes through here; rdma_connect() can be inlined. */
	CALL("rdma_connect_locked", enter_connect, 0),
	CALL("rdma_accept", enter_accept, 0),
	CALL("rdma_reject", enter_reject, U8_MAX),
	CALL("rdma_disconnect", enter_disconnect, 0),
	CALL("rdma_join_multicast", enter_join, 0),
};

const struct rdmt_layer rdmt_cma_call_layer = { RDMT_PROBES(probes) };
