// SPDX-License-Identifier: GPL-2.0
/* Calls into rdma_cm, with their results. */
#include <linux/ktime.h>

#include "probes.h"

#define MAY_BE_FIRST (BIT(RDMATRACE_CALL_BIND_ADDR) | BIT(RDMATRACE_CALL_RESOLVE_ADDR) | \
		      BIT(RDMATRACE_CALL_LISTEN))

/* By the time a call returns, its id may have been freed. */
struct call {
	enum rdmatrace_call name;
	u32 arg;
	u64 start_ns;
	struct rdmt_conn_ref ref;
	struct rdmt_conn spare;
	u64 dev[RDMATRACE_DEV_LEN / sizeof(u64)];
	bool may_end_attempt;
	u32 data_size;
	u8 data[];
};

/* Returns NULL for a call that rdma_cm makes itself, inside another. */
static __always_inline struct rdmt_conn *enter(struct kretprobe_instance *instance,
					       struct pt_regs *regs, enum rdmatrace_call name,
					       u32 milestone)
{
	const struct rdma_cm_id *id = rdmt_argument(regs, 0);
	struct call *call = (void *)instance->data;
	struct rdmt_conn *conn = rdmt_cma_lock(id, MAY_BE_FIRST & BIT(name), &call->spare);
	const struct ib_device *device = READ_ONCE(id->device);

	if (conn->caller == current) {
		rdmt_conn_unlock(conn);
		return NULL;
	}
	conn->caller = current;
	rdmt_conn_reach(conn, milestone);

	call->name = name;
	call->arg = 0;
	call->may_end_attempt = name == RDMATRACE_CALL_ACCEPT;
	call->ref = rdmt_conn_ref(conn);
	call->start_ns = ktime_get_ns();
	call->dev[0] = 0;
	if (device)
		rdmt_copy_name(call->dev, device->name, rdmt_name_size(device->name));
	return conn;
}

/* Gives an entry handler's result. */
static __always_inline int entered(struct rdmt_conn *conn)
{
	rdmt_conn_unlock(conn);
	return !conn;
}

/* iWARP has no message to show it. */
static bool is_past_request(const struct rdmt_conn *conn)
{
	return conn->info.tid || conn->requested;
}

/* For the calls that lead to a request. */
static struct rdmt_conn *enter_active(struct kretprobe_instance *instance, struct pt_regs *regs,
				      enum rdmatrace_call name, u32 milestone)
{
	struct rdmt_conn *conn = enter(instance, regs, name, milestone);
	struct call *call = (void *)instance->data;

	/* On an id that is past this stage, the call will fail and change nothing. */
	if (!conn || is_past_request(conn) || rdmt_conn_reached(conn, RDMATRACE_DID_LISTEN))
		return conn;
	call->may_end_attempt = true;
	rdmt_conn_begin(conn, RDMATRACE_CONN_ACTIVE, call->start_ns);
	rdmt_conn_try_again(conn);
	conn->resolve_start_ns = call->start_ns;
	return conn;
}

static void keep_arg(struct kretprobe_instance *instance, struct pt_regs *regs, unsigned int n)
{
	((struct call *)instance->data)->arg = regs_get_kernel_argument(regs, n);
}

static int enter_bind_addr(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = enter(instance, regs, RDMATRACE_CALL_BIND_ADDR, 0);

	if (conn && !conn->info.sport)
		rdmt_cma_set_src(conn, rdmt_argument(regs, 1));
	return entered(conn);
}

static int enter_resolve_addr(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = enter_active(instance, regs, RDMATRACE_CALL_RESOLVE_ADDR,
					      RDMATRACE_DID_RESOLVE_ADDR);
	const struct sockaddr *src = rdmt_argument(regs, 1);

	if (conn && !is_past_request(conn)) {
		if (src && !conn->info.sport)
			rdmt_cma_set_src(conn, src);
		rdmt_cma_set_dst(conn, rdmt_argument(regs, 2));
	}
	keep_arg(instance, regs, 3);
	return entered(conn);
}

static int enter_resolve_route(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = enter_active(instance, regs, RDMATRACE_CALL_RESOLVE_ROUTE,
					      RDMATRACE_DID_RESOLVE_ROUTE);

	keep_arg(instance, regs, 1);
	return entered(conn);
}

static int enter_listen(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn;

	if (rdmt_cma_is_internal(rdmt_argument(regs, 0)))
		return 1;
	conn = enter(instance, regs, RDMATRACE_CALL_LISTEN, 0);
	keep_arg(instance, regs, 1);
	return entered(conn);
}

static int enter_connect(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return entered(enter_active(instance, regs, RDMATRACE_CALL_CONNECT, RDMATRACE_DID_CONNECT));
}

static int enter_accept(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return entered(enter(instance, regs, RDMATRACE_CALL_ACCEPT, RDMATRACE_DID_ACCEPT));
}

static int enter_reject(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = enter(instance, regs, RDMATRACE_CALL_REJECT, RDMATRACE_DID_REJECT);
	struct call *call = (void *)instance->data;
	const void *data = rdmt_argument(regs, 1);

	call->arg = (u8)regs_get_kernel_argument(regs, 3);
	call->data_size = 0;
	if (conn && data) {
		call->data_size = rdmt_unpadded_size(data, (u8)regs_get_kernel_argument(regs, 2));
		memcpy(call->data, data, call->data_size);
	}
	return entered(conn);
}

static int enter_disconnect(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return entered(enter(instance, regs, RDMATRACE_CALL_DISCONNECT, RDMATRACE_DID_DISCONNECT));
}

static int enter_join(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return entered(enter(instance, regs, RDMATRACE_CALL_JOIN_MULTICAST, RDMATRACE_DID_JOIN));
}

static void follow_result(struct rdmt_conn *conn, const struct call *call, int ret)
{
	if (conn->caller == current)
		conn->caller = NULL;

	if (ret && call->may_end_attempt && !rdmt_conn_reached(conn, RDMATRACE_ESTABLISHED))
		rdmt_conn_reach(conn, RDMATRACE_FAILED);
	if (!ret && call->name == RDMATRACE_CALL_CONNECT)
		conn->requested = true;
	if (!ret && call->name == RDMATRACE_CALL_REJECT)
		rdmt_conn_reach(conn, RDMATRACE_FAILED);

	if (!ret && call->name == RDMATRACE_CALL_LISTEN && conn->id) {
		rdmt_conn_reach(conn, RDMATRACE_DID_LISTEN);
		conn->backlog = call->arg;
		rdmt_conn_set_key(conn, rdmt_listener_key(conn->port_space,
							  le16_to_cpu(conn->info.sport)));
	}
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (void *)instance->data;
	int ret = regs_return_value(regs);
	struct rdmatrace_cma_call body = {
		.ret = cpu_to_le32(ret),
		.arg = cpu_to_le32(call->arg),
		.call = cpu_to_le16(call->name),
	};
	struct rdmt_record record = {
		.type = RDMATRACE_CMA_CALL,
		.error = ret || call->name == RDMATRACE_CALL_REJECT,
		.start_ns = call->start_ns,
		.dev = call->dev[0] ? (const char *)call->dev : NULL,
		.data = call->data,
		.data_size = call->name == RDMATRACE_CALL_REJECT ? call->data_size : 0,
		RDMT_BODY(body),
	};
	struct rdmt_conn *conn = call->ref.serial ? rdmt_conn_relock(&call->ref) : &call->spare;

	/* These calls can bind the id, which chooses its port and its device. */
	if (MAY_BE_FIRST & BIT(call->name) && conn && conn->id && rdmt_cma_tracking()) {
		const struct ib_device *device = READ_ONCE(conn->id->device);

		rdmt_cma_refresh(conn, conn->id);
		record.dev = device ? device->name : NULL;
	}
	if (conn) {
		follow_result(conn, call, ret);
		record.port = conn->port;
	}
	rdmt_conn_record_fast(conn, RDMATRACE_GROUP_CMA, record);
	rdmt_conn_unlock(conn);
	return 0;
}

#define CALL(name, handler, data) {							\
	RDMT_RDMA_CM, name, "cma.call", .on_entry = (handler), .on_return = on_return,	\
	.data_size = sizeof(struct call) + (data), .essential = true			\
}

struct rdmt_probe rdmt_cma_call_probes[] = {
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
	{}
};
