// SPDX-License-Identifier: GPL-2.0
/* The events of rdma_cm: cma.event, cma.call, and the requests that were refused. */
#ifdef __KERNEL__
#include <rdma/rdma_cm.h>
#endif

#include "walk.h"

static const struct rdmt_name cma_events[] = {
	NAME(RDMA_CM_EVENT_, ADDR_RESOLVED, 0),
	NAME(RDMA_CM_EVENT_, ADDR_ERROR, 1),
	NAME(RDMA_CM_EVENT_, ROUTE_RESOLVED, 2),
	NAME(RDMA_CM_EVENT_, ROUTE_ERROR, 3),
	NAME(RDMA_CM_EVENT_, CONNECT_REQUEST, 4),
	NAME(RDMA_CM_EVENT_, CONNECT_RESPONSE, 5),
	NAME(RDMA_CM_EVENT_, CONNECT_ERROR, 6),
	NAME(RDMA_CM_EVENT_, UNREACHABLE, 7),
	NAME(RDMA_CM_EVENT_, REJECTED, 8),
	NAME(RDMA_CM_EVENT_, ESTABLISHED, 9),
	NAME(RDMA_CM_EVENT_, DISCONNECTED, 10),
	NAME(RDMA_CM_EVENT_, DEVICE_REMOVAL, 11),
	NAME(RDMA_CM_EVENT_, MULTICAST_JOIN, 12),
	NAME(RDMA_CM_EVENT_, MULTICAST_ERROR, 13),
	NAME(RDMA_CM_EVENT_, ADDR_CHANGE, 14),
	NAME(RDMA_CM_EVENT_, TIMEWAIT_EXIT, 15),
	RECENT_NAME(RDMA_CM_EVENT_, ADDRINFO_RESOLVED, 16),
	RECENT_NAME(RDMA_CM_EVENT_, ADDRINFO_ERROR, 17),
	RECENT_NAME(RDMA_CM_EVENT_, USER, 18),
	RECENT_NAME(RDMA_CM_EVENT_, INTERNAL, 19),
};

const struct rdmt_names rdmt_cma_events = NAMES(cma_events);

static const struct rdmt_name calls[] = {
	OWN_NAME(bind_addr, RDMATRACE_CALL_BIND_ADDR),
	OWN_NAME(resolve_addr, RDMATRACE_CALL_RESOLVE_ADDR),
	OWN_NAME(resolve_route, RDMATRACE_CALL_RESOLVE_ROUTE),
	OWN_NAME(listen, RDMATRACE_CALL_LISTEN),
	OWN_NAME(connect, RDMATRACE_CALL_CONNECT),
	OWN_NAME(accept, RDMATRACE_CALL_ACCEPT),
	OWN_NAME(reject, RDMATRACE_CALL_REJECT),
	OWN_NAME(disconnect, RDMATRACE_CALL_DISCONNECT),
	OWN_NAME(join_multicast, RDMATRACE_CALL_JOIN_MULTICAST),
	OWN_NAME(destroy_id, RDMATRACE_CALL_DESTROY_ID),
};

const struct rdmt_names rdmt_cma_calls = NAMES(calls);

static const struct rdmt_name recovery_rows[] = {
	OWN_NAME(reset, RDMATRACE_RECOVERY_RESET),
	OWN_NAME(timeout, RDMATRACE_RECOVERY_TIMEOUT),
	OWN_NAME(unanswered, RDMATRACE_RECOVERY_UNANSWERED),
	OWN_NAME(fatal, RDMATRACE_RECOVERY_FATAL),
	OWN_NAME(reconnect, RDMATRACE_RECOVERY_RECONNECT),
};

static const struct rdmt_names recoveries = NAMES(recovery_rows);

static bool conn_has_flag(const struct rdmt_event *event, unsigned int flags)
{
	return event->conn && (event->conn->flags & flags);
}

/* Returns the CM message whose private data this rdma_cm event hands to the consumer, or 0. */
static unsigned int cm_message_of(const struct rdmt_event *event, __u32 type)
{
	switch (type) {
	case RDMT_CMA_CONNECT_REQUEST:
		return RDMT_CM_REQ;
	case RDMT_CMA_CONNECT_RESPONSE:
		return RDMT_CM_REP;
	case RDMT_CMA_ESTABLISHED:
		return conn_has_flag(event, RDMATRACE_CONN_PASSIVE) ? RDMT_CM_RTU : RDMT_CM_REP;
	case RDMT_CMA_REJECTED:
		return RDMT_CM_REJ;
	default:
		return 0;
	}
}

/*
 * Puts an event's status, which is minus an errno, or else a code from the peer's REJ or SIDR_REP.
 */
static void put_status(struct rdmt_sink *sink, const struct rdmt_event *event, __u32 type,
		       __s32 status)
{
	bool from_peer = status > 0 && !conn_has_flag(event, RDMATRACE_CONN_IWARP);
	bool is_reason = from_peer && type == RDMT_CMA_REJECTED;

	if (rdmt_wants_all(sink) || (status && !is_reason))
		rdmt_put_int(sink, KEY("status"), status);
	rdmt_put_error(sink, status);
	if (is_reason)
		rdmt_put_reason(sink, status);
	else if (from_peer && type == RDMT_CMA_UNREACHABLE)
		rdmt_put_enum(sink, KEY("sidr_status"), &rdmt_sidr_statuses, status);
}

/* Returns true if the event says that the peer could not be reached. The route then matters. */
static bool peer_was_not_reached(__u32 type)
{
	return type == RDMT_CMA_ADDR_ERROR || type == RDMT_CMA_ROUTE_ERROR ||
	       type == RDMT_CMA_UNREACHABLE;
}

void rdmt_walk_cma_event(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *cma = event->body;
	__u32 type = le32_to_cpu(cma->event);

	rdmt_put_main(sink, KEY("event"), &rdmt_cma_events, type);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	put_status(sink, event, type, (__s32)le32_to_cpu(cma->status));
	if (cma->neighbour_changed)
		rdmt_put_bool(sink, KEY("neighbour_changed"), true);
	if (cma->netdev[0] && (rdmt_wants_all(sink) || peer_was_not_reached(type)))
		rdmt_put_name(sink, KEY("netdev"), cma->netdev, sizeof(cma->netdev));
	if (cma->actor[0])
		rdmt_put_name(sink, KEY("actor"), cma->actor, sizeof(cma->actor));
	if (cma->actor_pid)
		rdmt_put_uint(sink, KEY("actor_pid"), le32_to_cpu(cma->actor_pid));
	if (rdmt_wants_all(sink) || rdmt_event_failed(event))
		rdmt_put_private_data(sink, event->conn, cm_message_of(event, type),
				      rdmt_event_data(event));
}

void rdmt_scope_cma_event(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *cma = event->body;

	scope->route_netdev = cma->netdev;
}

void rdmt_sign_cma_event(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *body = event->body;
	__u32 type = le32_to_cpu(body->event);

	rdmt_sign(signature, type, le32_to_cpu(body->status), body->neighbour_changed);
	if (type == RDMT_CMA_REJECTED || type == RDMT_CMA_UNREACHABLE)
		signature->detail = rdmt_event_data(event);
}

static void put_arguments(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *call = event->body;
	__u32 arg = le32_to_cpu(call->arg);

	switch (le16_to_cpu(call->call)) {
	case RDMATRACE_CALL_RESOLVE_ADDR:
	case RDMATRACE_CALL_RESOLVE_ROUTE:
		if (rdmt_wants_all(sink))
			rdmt_put_uint(sink, KEY("timeout_ms"), arg);
		break;
	case RDMATRACE_CALL_LISTEN:
		rdmt_put_int(sink, KEY("backlog"), (__s32)arg);
		break;
	case RDMATRACE_CALL_REJECT:
		/* Only a REJ carries a reason, and neither datagram ids nor iWARP send one. */
		if (arg && !conn_has_flag(event, RDMATRACE_CONN_DATAGRAM | RDMATRACE_CONN_IWARP))
			rdmt_put_reason(sink, arg);
		rdmt_put_private_data(sink, event->conn, RDMT_CM_REJ, rdmt_event_data(event));
		break;
	case RDMATRACE_CALL_DISCONNECT:
		if (arg)
			rdmt_put_enum(sink, KEY("recovery"), &recoveries, arg);
		break;
	case RDMATRACE_CALL_DESTROY_ID:
		if (call->exiting || rdmt_wants_all(sink))
			rdmt_put_bool(sink, KEY("exiting"), call->exiting);
		if (call->signal)
			rdmt_put_coded(sink, KEY("signal"), KEY("signal_code"), &rdmt_signals,
				       call->signal);
		rdmt_put_killer(sink, call->killed_by, NULL, /* pid= */ 0);
		break;
	default:
		break;
	}
}

void rdmt_walk_cma_call(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *call = event->body;

	rdmt_put_main(sink, KEY("call"), &rdmt_cma_calls, le16_to_cpu(call->call));
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	rdmt_put_ret(sink, call->ret);
	put_arguments(sink, event);
	if (rdmt_wants_all(sink) && le16_to_cpu(call->call) != RDMATRACE_CALL_DESTROY_ID)
		rdmt_put_uint(sink, KEY("duration_ns"), le64_to_cpu(call->duration_ns));
}

void rdmt_sign_cma_call(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *body = event->body;

	rdmt_sign(signature, le16_to_cpu(body->call), le32_to_cpu(body->ret),
		  body->signal ?: le32_to_cpu(body->arg));
	signature->detail = rdmt_event_data(event);
}

static void put_listener(struct rdmt_sink *sink, const struct rdmatrace_listener *listener)
{
	struct rdmt_endpoint src = {
		listener->addr, le16_to_cpu(listener->port), listener->family
	};

	rdmt_open_item(sink, KEY("listener"));
	if (listener->id)
		rdmt_put_uint(sink, KEY("id"), le64_to_cpu(listener->id));
	rdmt_put_owner(sink, listener->owner, le32_to_cpu(listener->pid));
	rdmt_put_src(sink, src);
	rdmt_put_name(sink, KEY("dev"), listener->dev, sizeof(listener->dev));
	if (listener->netns)
		rdmt_put_uint(sink, KEY("netns"), le32_to_cpu(listener->netns));
	rdmt_put_int(sink, KEY("backlog"), (__s32)le32_to_cpu(listener->backlog));
	rdmt_close_object(sink);
}

/* Puts the message that was refused, REQ or SIDR_REQ, as the main word. */
static void put_request_kind(struct rdmt_sink *sink, const struct rdmatrace_conn *conn)
{
	unsigned int received = conn ? le16_to_cpu(conn->received) : 0;

	if (received & RDMATRACE_MSG_BIT(RDMT_CM_SIDR_REQ))
		rdmt_put_main(sink, KEY("msg"), &rdmt_cm_messages, RDMT_CM_SIDR_REQ);
	else if (received & RDMATRACE_MSG_BIT(RDMT_CM_REQ))
		rdmt_put_main(sink, KEY("msg"), &rdmt_cm_messages, RDMT_CM_REQ);
	else
		rdmt_put_no_main(sink);
}

void rdmt_walk_refusal(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_listener *listeners = (const void *)event->data;
	const struct rdmatrace_refusal *refusal = event->body;
	unsigned int i, count = event->data_size / sizeof(*listeners);

	if (event->type == RDMATRACE_CMA_HANDLER)
		rdmt_put_main(sink, KEY("event"), &rdmt_cma_events, le32_to_cpu(refusal->event));
	else
		put_request_kind(sink, event->conn);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	if (refusal->ret)
		rdmt_put_ret(sink, refusal->ret);
	if (event->type == RDMATRACE_CM_DROP)
		return;

	/* Show the request's namespace: a listener in another one is a common reason to refuse. */
	if (count && event->conn)
		rdmt_put_netns(sink, le32_to_cpu(event->conn->netns));
	rdmt_open_array(sink, KEY("listeners"));
	for (i = 0; i < count && i < RDMATRACE_LISTENERS_MAX; i++)
		put_listener(sink, &listeners[i]);
	rdmt_close_array(sink);
}

void rdmt_sign_refusal(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_refusal *refusal = event->body;

	rdmt_sign(signature, 0, le32_to_cpu(refusal->ret), 0);
}
