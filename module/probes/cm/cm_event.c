// SPDX-License-Identifier: GPL-2.0
/*
 * Records the events that ib_cm delivers to its consumers. No one function sees them all, so each
 * consumer's handler is probed.
 */
#include <linux/seq_file.h>

#include "probes/cm/cm.h"
#include "probes/cma/cma.h"
#include "probes/ipoib/ipoib.h"
#include "probes/probes.h"

#define UNKNOWN_CONSUMERS_MAX	8

enum {
	PROBE_CMA_REQUEST,
	PROBE_IPOIB_RX,
	PROBE_IPOIB_TX,
	PROBE_CMA,
	PROBE_CMA_LOOKUP,
	PROBE_SRP,
	PROBE_SRP_TARGET,
	PROBE_END
};

static struct rdmt_probe probes[PROBE_END];

/* The handlers of consumers that have sent a message, but for which we have no probe. */
static void *unknown_consumers[UNKNOWN_CONSUMERS_MAX];

static bool is_request(const struct ib_cm_event *event)
{
	return event->event == IB_CM_REQ_RECEIVED || event->event == IB_CM_SIDR_REQ_RECEIVED;
}

/* Returns the entry of the end that the event is for, locked, or NULL. */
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
		/*
		 * We saw no message of this end, so try it as an rdma_cm id that
		 * is older than the probes.
		 */
		conn = rdmt_conn_find(rdmt_id_key(cm_id->context));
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

/* Names the consumer's module as the end's owner. rdma_cm's ends get theirs from their id. */
static void set_owner(struct rdmt_conn *conn, const struct rdmt_probe *probe)
{
	if (probe->target != RDMT_RDMA_CM && conn && !conn->state.info.owner[0])
		strscpy(conn->state.info.owner, rdmt_targets[probe->target].name,
			sizeof(conn->state.info.owner));
}

/*
 * Records the event, and returns its end's entry locked, or NULL. probes/probes.h says what the
 * inlining saves.
 */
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
		.error = rdmt_state_cm_event(rdmt_conn_state(conn), event->event,
					     probe->target == RDMT_RDMA_CM),
		.dev = cm_id->device->name,
		.port = port_of(conn, cm_id, event),
		RDMT_BODY(body),
	};

	set_owner(conn, probe);
	rdmt_conn_record_inline(conn, RDMATRACE_GROUP_CM, record);
	if (probe->target == RDMT_IB_IPOIB)
		rdmt_ipoib_cm_event(conn, cm_id, event, record.port, record.error,
				    probe == &probes[PROBE_IPOIB_RX]);
	return conn;
}

static int on_event(struct kprobe *kprobe, struct pt_regs *regs)
{
	rdmt_conn_unlock(record_event(container_of(kprobe, struct rdmt_probe, rp.kp), regs));
	return 0;
}

/* What enter_request() passes to leave_request(). */
struct pending_request {
	struct rdmt_conn_ref ref;
	const struct ib_device *device;	/* outlives the handler: ib_cm's work holds it */
};

/*
 * Sees rdma_cm get a request. If it takes it, it makes an id and raises CONNECT_REQUEST before its
 * handler returns. Only the task links that id to the request, so the entry gets the task as a key.
 */
static int enter_request(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_conn *conn = record_event(&probes[PROBE_CMA_REQUEST], regs);
	struct pending_request *request = (void *)instance->data;
	const struct ib_cm_id *cm_id = rdmt_argument(regs, 0);

	request->ref = rdmt_conn_ref(conn);
	request->device = cm_id->device;
	if (conn)
		rdmt_conn_set_key(conn, rdmt_task_key(current));
	rdmt_conn_unlock(conn);
	return 0;
}

static int leave_request(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct pending_request *request = (void *)instance->data;
	struct rdmt_conn *conn = rdmt_conn_relock(&request->ref);
	int ret = regs_return_value(regs);

	/* If rdma_cm has made an id, that id's key has replaced the task's already. */
	if (conn && !conn->id)
		rdmt_conn_clear_key(conn, RDMT_KEY_TASK);
	/* If rdma_cm's consumer got the request, the error is that consumer's, and has a record. */
	if (ret && !(conn && rdmt_state_reached(&conn->state, RDMATRACE_GOT_REQUEST)))
		rdmt_record_refusal(conn, RDMATRACE_CM_HANDLER, request->device, ret);
	else
		rdmt_conn_unlock(conn);
	return 0;
}

#define HANDLER(target, symbol, events)	{ target, symbol, events, .on_call = on_event }

static struct rdmt_probe probes[PROBE_END] = {
	[PROBE_CMA_REQUEST] = {
		RDMT_RDMA_CM, "cma_ib_req_handler", "cm.event,cm.handler",
		.on_entry = enter_request, .on_return = leave_request,
		.data_size = sizeof(struct pending_request), .essential = true,
	},
	[PROBE_IPOIB_RX] = HANDLER(RDMT_IB_IPOIB, "ipoib_cm_rx_handler", "cm.event,ipoib.event"),
	[PROBE_IPOIB_TX] = HANDLER(RDMT_IB_IPOIB, "ipoib_cm_tx_handler", "cm.event,ipoib.event"),
	[PROBE_CMA] = HANDLER(RDMT_RDMA_CM, "cma_ib_handler", "cm.event"),
	[PROBE_CMA_LOOKUP] = HANDLER(RDMT_RDMA_CM, "cma_sidr_rep_handler", "cm.event"),
	[PROBE_SRP] = HANDLER(RDMT_IB_SRP, "srp_ib_cm_handler", "cm.event"),
	[PROBE_SRP_TARGET] = HANDLER(RDMT_IB_SRPT, "srpt_cm_handler", "cm.event"),
};

/* Returns our probe on this handler of a consumer, or NULL. */
static const struct rdmt_probe *probe_of(const void *handler)
{
	const struct rdmt_probe *probe;

	for (probe = probes; probe < probes + PROBE_END; probe++)
		if (rdmt_probe_is_at(probe, handler))
			return probe;
	return NULL;
}

bool rdmt_cm_is_ipoib(const struct ib_cm_id *cm_id)
{
	const struct rdmt_probe *probe = probe_of(cm_id->cm_handler);

	return probe && probe->target == RDMT_IB_IPOIB;
}

/*
 * Names the owner of an end that has no rdma_cm id. If we have no probe for its consumer, this
 * notes the consumer for `status` instead. @conn may be NULL.
 */
void rdmt_cm_identify_consumer(const struct ib_cm_id *cm_id, struct rdmt_conn *conn)
{
	const struct rdmt_probe *probe = probe_of(cm_id->cm_handler);
	void *handler = cm_id->cm_handler, *seen;
	int i;

	if (probe) {
		set_owner(conn, probe);
		return;
	}
	/* We will not see this consumer's events, so its ends are only partly seen. */
	if (conn)
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++) {
		seen = READ_ONCE(unknown_consumers[i]) ?:
		       cmpxchg(&unknown_consumers[i], NULL, handler);
		if (!seen || seen == handler)
			break;
	}
}

/* Forgets the handlers of a module that is going: another module may get their addresses. */
static void forget_consumers(const struct module *module)
{
	int i;

	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++)
		if (within_module((unsigned long)READ_ONCE(unknown_consumers[i]), module))
			WRITE_ONCE(unknown_consumers[i], NULL);
}

static void show_unseen(struct seq_file *file)
{
	void *handler;
	int i;

	for (i = 0; i < UNKNOWN_CONSUMERS_MAX; i++) {
		handler = READ_ONCE(unknown_consumers[i]);
		if (handler && !probe_of(handler))
			seq_printf(file, "unseen: cm.event for the ib_cm consumer %ps\n", handler);
	}
}

const struct rdmt_layer rdmt_cm_event_layer = {
	RDMT_PROBES(probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
	.module_going = forget_consumers,
};
