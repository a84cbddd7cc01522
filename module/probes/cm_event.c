// SPDX-License-Identifier: GPL-2.0
/* The events that ib_cm delivers. It has no common hook, so each consumer's handler is probed. */
#include <linux/seq_file.h>

#include "ipoib.h"
#include "probes.h"

#define UNKNOWN_CONSUMERS_MAX	8

enum { PROBE_CMA_REQUEST, PROBE_IPOIB_RX };

/* Handlers of consumers that we have no probe for, as their messages show them. */
static void *unknown_consumers[UNKNOWN_CONSUMERS_MAX];

static bool is_request(const struct ib_cm_event *event)
{
	return event->event == IB_CM_REQ_RECEIVED || event->event == IB_CM_SIDR_REQ_RECEIVED;
}

static __always_inline struct rdmt_conn *lock_conn(const struct ib_cm_id *cm_id,
						   const struct ib_cm_event *event)
{
	u32 local_id = be32_to_cpu(cm_id->local_id);
	struct rdmt_conn *conn;

	if (is_request(event)) {
		conn = rdmt_request_handled(cm_id, event->event == IB_CM_SIDR_REQ_RECEIVED);
	} else {
		conn = rdmt_conn_find(rdmt_local_id_key(local_id));
		if (conn)
			return conn;
		/* An rdma_cm id that is older than the probes. */
		conn = rdmt_conn_find(rdmt_address_key(cm_id->context));
	}
	if (conn)
		rdmt_conn_set_local_id(conn, local_id);
	return conn;
}

static u32 port_of(const struct rdmt_conn *conn, const struct ib_cm_id *cm_id,
		   const struct ib_cm_event *event)
{
	if (event->event == IB_CM_REQ_RECEIVED)
		return event->param.req_rcvd.port;
	if (event->event == IB_CM_SIDR_REQ_RECEIVED)
		return event->param.sidr_req_rcvd.port;
	if (conn && conn->port)
		return conn->port;
	return rdmt_only_port(cm_id->device);
}

/* Returns whether the event belongs with the errors. */
static bool follow_event(struct rdmt_conn *conn, const struct ib_cm_event *event)
{
	switch (event->event) {
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
	case IB_CM_SIDR_REQ_ERROR:
		if (conn)
			rdmt_conn_reach(conn, RDMATRACE_FAILED);
		return true;
	case IB_CM_DREQ_ERROR:
	case IB_CM_LAP_ERROR:
	case IB_CM_REJ_RECEIVED:
		return true;
	case IB_CM_USER_ESTABLISHED:
		return conn && rdmt_conn_establish(conn);
	default:
		return false;
	}
}

static void name_owner(struct rdmt_conn *conn, const struct rdmt_probe *probe)
{
	if (probe->target != RDMT_RDMA_CM && conn && !conn->info.owner[0])
		strscpy(conn->info.owner, rdmt_targets[probe->target].name,
			sizeof(conn->info.owner));
}

/* Returns the connection locked, or NULL. */
static __always_inline struct rdmt_conn *record_event(const struct rdmt_probe *probe,
						      struct pt_regs *regs)
{
	const struct ib_cm_id *cm_id = rdmt_argument(regs, 0);
	const struct ib_cm_event *event = rdmt_argument(regs, 1);
	struct rdmt_conn *conn = lock_conn(cm_id, event);
	struct rdmatrace_cm_event body = {
		.local_id = cpu_to_le32(be32_to_cpu(cm_id->local_id)),
		.remote_id = cpu_to_le32(be32_to_cpu(cm_id->remote_id)),
		.event = cpu_to_le32(event->event),
		.cm_state = cpu_to_le32(READ_ONCE(cm_id->state)),
	};
	struct rdmt_record record = {
		.type = RDMATRACE_CM_EVENT,
		.error = follow_event(conn, event),
		.dev = cm_id->device->name,
		.port = port_of(conn, cm_id, event),
		RDMT_BODY(body),
	};

	name_owner(conn, probe);
	if (conn && is_request(event) && probe->target != RDMT_RDMA_CM)
		rdmt_conn_reach(conn, RDMATRACE_GOT_REQUEST);
	rdmt_conn_record_fast(conn, RDMATRACE_GROUP_CM, record);
	if (probe->target == RDMT_IB_IPOIB)
		rdmt_ipoib_cm_event(conn, cm_id, event, record.port, record.error,
				    probe == &rdmt_cm_event_probes[PROBE_IPOIB_RX]);
	return conn;
}

static int on_event(struct kprobe *kprobe, struct pt_regs *regs)
{
	rdmt_conn_unlock(record_event(container_of(kprobe, struct rdmt_probe, rp.kp), regs));
	return 0;
}

struct pending_request {
	struct rdmt_conn_ref ref;
	const struct ib_device *device;	/* outlives the handler: ib_cm's work holds it */
};

/* CONNECT_REQUEST follows in this task, if at all, and finds the entry by that. */
static int enter_request(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = record_event(&rdmt_cm_event_probes[PROBE_CMA_REQUEST], regs);
	struct pending_request *request = (void *)instance->data;
	const struct ib_cm_id *cm_id = rdmt_argument(regs, 0);

	request->ref = rdmt_conn_ref(conn);
	request->device = cm_id->device;
	if (conn)
		rdmt_conn_set_key(conn, rdmt_address_key(current));
	rdmt_conn_unlock(conn);
	return 0;
}

static int leave_request(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct pending_request *request = (void *)instance->data;
	struct rdmt_conn *conn = rdmt_conn_relock(&request->ref);
	int ret = regs_return_value(regs);

	if (conn && !conn->id)
		rdmt_conn_clear_key(conn, RDMT_KEY_ADDRESS);
	/* If the consumer got the request, the error is its own and is on record. */
	if (ret && !(conn && rdmt_conn_reached(conn, RDMATRACE_GOT_REQUEST)))
		rdmt_record_refusal(conn, RDMATRACE_CM_HANDLER, request->device, ret);
	else
		rdmt_conn_unlock(conn);
	return 0;
}

struct rdmt_probe rdmt_cm_event_probes[] = {
	[PROBE_CMA_REQUEST] = {
		RDMT_RDMA_CM, "cma_ib_req_handler", "cm.event,cm.handler",
		.on_entry = enter_request, .on_return = leave_request,
		.data_size = sizeof(struct pending_request), .essential = true,
	},
	[PROBE_IPOIB_RX] = {
		RDMT_IB_IPOIB, "ipoib_cm_rx_handler", "cm.event,ipoib.event", .on_call = on_event,
	},
	{ RDMT_IB_IPOIB, "ipoib_cm_tx_handler", "cm.event,ipoib.event", .on_call = on_event },
	{ RDMT_RDMA_CM, "cma_ib_handler", "cm.event", .on_call = on_event },
	{ RDMT_RDMA_CM, "cma_sidr_rep_handler", "cm.event", .on_call = on_event },
	{ RDMT_IB_SRP, "srp_ib_cm_handler", "cm.event", .on_call = on_event },
	{ RDMT_IB_SRPT, "srpt_cm_handler", "cm.event", .on_call = on_event },
	{}
};

static const struct rdmt_probe *probe_of(const void *handler)
{
	const struct rdmt_probe *probe;

	for (probe = rdmt_cm_event_probes; probe->gives; probe++)
		if (rdmt_probe_is_at(probe, handler))
			return probe;
	return NULL;
}

bool rdmt_cm_is_ipoib(const struct ib_cm_id *cm_id)
{
	const struct rdmt_probe *probe = probe_of(cm_id->cm_handler);

	return probe && probe->target == RDMT_IB_IPOIB;
}

/* Names the owner of a connection that has no rdma_cm id; `conn` may be NULL. */
void rdmt_cm_note_consumer(const struct ib_cm_id *cm_id, struct rdmt_conn *conn)
{
	const struct rdmt_probe *probe = probe_of(cm_id->cm_handler);
	void *handler = cm_id->cm_handler, *seen;
	int i;

	if (probe) {
		name_owner(conn, probe);
		return;
	}
	/* We will not see the events that end its handshakes. */
	if (conn)
		conn->info.flags |= RDMATRACE_CONN_PARTIAL;
	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++) {
		seen = READ_ONCE(unknown_consumers[i]) ?:
		       cmpxchg(&unknown_consumers[i], NULL, handler);
		if (!seen || seen == handler)
			break;
	}
}

/* The address may be another module's next. */
void rdmt_cm_forget_consumers(const struct module *module)
{
	int i;

	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++)
		if (within_module((unsigned long)READ_ONCE(unknown_consumers[i]), module))
			WRITE_ONCE(unknown_consumers[i], NULL);
}

void rdmt_cm_show_unseen(struct seq_file *file)
{
	void *handler;
	int i;

	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++) {
		handler = READ_ONCE(unknown_consumers[i]);
		if (handler && !probe_of(handler))
			seq_printf(file, "unseen: cm.event for the ib_cm consumer %ps\n", handler);
	}
}
