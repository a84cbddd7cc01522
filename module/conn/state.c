// SPDX-License-Identifier: GPL-2.0
/*
 * Sets the milestones of an end, and decides which of its records are errors. state.h describes the
 * interface, and has the simplest changes inline.
 */
#include "conn/state.h"
#include "format.h"

#define ROLES		(RDMATRACE_CONN_ACTIVE | RDMATRACE_CONN_PASSIVE)
#define CLOSING		(RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED)
/* A connection can have several of these messages. A second of any other kind is a duplicate. */
#define MAY_REPEAT	(RDMT_MSG(LAP) | RDMT_MSG(APR) | RDMT_MSG(MRA))

static void reach(struct rdmt_state *state, __u32 milestones)
{
	state->info.milestones |= cpu_to_le32(milestones);
}

static bool has_sent(const struct rdmt_state *state, __u16 message)
{
	return state->info.sent & cpu_to_le16(message);
}

/* Takes back FAILED: the attempt goes on, so whatever failed before has not ended it. */
static void clear_failure(struct rdmt_state *state)
{
	state->info.milestones &= ~cpu_to_le32(RDMATRACE_FAILED | RDMATRACE_FAILED_EARLIER);
}

/*
 * Returns the microseconds since @start_ns, up to the highest 32-bit value, which
 * is over an hour.
 */
static __u32 us_since(__u64 start_ns)
{
	__u32 rest;
	__u64 us = div_u64_rem(rdmt_clock_ns() - start_ns, 1000, &rest);

	return us < 0xffffffff ? us : 0xffffffff;
}

/*
 * Marks the end as established. Returns true if that took retries or a slow resolution. The record
 * then counts as an error, since the error ring would otherwise show the trouble but not its
 * outcome.
 */
static bool establish(struct rdmt_state *state)
{
	struct rdmatrace_conn *info = &state->info;

	if (rdmt_state_reached(state, RDMATRACE_ESTABLISHED))
		return false;
	reach(state, RDMATRACE_ESTABLISHED);
	if (info->start_ns)
		info->setup_us = cpu_to_le32(us_since(le64_to_cpu(info->start_ns)) ?: 1);
	return info->retries || le32_to_cpu(info->resolve_us) >= RDMT_SLOW_RESOLUTION_US;
}

void rdmt_state_begin(struct rdmt_state *state, enum rdmatrace_conn_flag role, __u64 now_ns)
{
	if (state->info.flags & ROLES)
		return;
	state->info.flags |= role;
	state->info.start_ns = cpu_to_le64(now_ns);
}

/*
 * FAILED is set before the record of a failure is written, and FAILED_EARLIER only after it. So a
 * reader can tell from any one record whether it shows the first failure or follows one.
 */
void rdmt_state_after_record(struct rdmt_state *state)
{
	if (rdmt_state_reached(state, RDMATRACE_FAILED))
		reach(state, RDMATRACE_FAILED_EARLIER);
}

/* rdma_cm's calls and events */

void rdmt_state_call_entered(struct rdmt_state *state, struct rdmt_call *call)
{
	/*
	 * BIND_ADDR has no milestone, and LISTEN gets its own only once the call has succeeded.
	 * Every call that comes here is below DESTROY_ID, the last of the enum, which is reported
	 * with rdmt_state_destroyed() instead.
	 */
	static const __u16 milestones[RDMATRACE_CALL_DESTROY_ID] = {
		[RDMATRACE_CALL_RESOLVE_ADDR]	= RDMATRACE_DID_RESOLVE_ADDR,
		[RDMATRACE_CALL_RESOLVE_ROUTE]	= RDMATRACE_DID_RESOLVE_ROUTE,
		[RDMATRACE_CALL_CONNECT]	= RDMATRACE_DID_CONNECT,
		[RDMATRACE_CALL_ACCEPT]		= RDMATRACE_DID_ACCEPT,
		[RDMATRACE_CALL_REJECT]		= RDMATRACE_DID_REJECT,
		[RDMATRACE_CALL_DISCONNECT]	= RDMATRACE_DID_DISCONNECT,
		[RDMATRACE_CALL_JOIN_MULTICAST]	= RDMATRACE_DID_JOIN,
	};
	__u32 milestone = milestones[call->name];
	bool leads_to_request = milestone & (RDMATRACE_DID_RESOLVE_ADDR |
					     RDMATRACE_DID_RESOLVE_ROUTE | RDMATRACE_DID_CONNECT);

	reach(state, milestone);
	call->may_end_attempt = call->name == RDMATRACE_CALL_ACCEPT;
	/*
	 * The milestone says only that the call was made. The rest begins or renews an attempt to
	 * connect. Only resolving and connecting do that, and not on an id that has sent its
	 * request or listens: there rdma_cm refuses them, which fails no attempt.
	 */
	if (!leads_to_request || rdmt_state_has_requested(state) ||
	    rdmt_state_reached(state, RDMATRACE_DID_LISTEN))
		return;

	call->may_end_attempt = true;
	rdmt_state_begin(state, RDMATRACE_CONN_ACTIVE, call->start_ns);
	clear_failure(state);
	state->resolve_start_ns = call->start_ns;
}

bool rdmt_state_call_returned(struct rdmt_state *state, const struct rdmt_call *call, int ret)
{
	bool recovers = call->name == RDMATRACE_CALL_DISCONNECT && call->arg;

	if (!state)
		return ret || recovers || call->name == RDMATRACE_CALL_REJECT;
	if (recovers) {
		reach(state, RDMATRACE_FAILED);
		return true;
	}
	if (ret) {
		if (call->may_end_attempt && !rdmt_state_reached(state, RDMATRACE_ESTABLISHED))
			reach(state, RDMATRACE_FAILED);
		return true;
	}

	switch (call->name) {
	case RDMATRACE_CALL_CONNECT:
		state->connect_succeeded = true;
		return false;
	case RDMATRACE_CALL_LISTEN:
		/*
		 * Only a live id with an entry becomes a listener, as only that gets a listener's
		 * key. A spare has no serial number, and another thread can have destroyed the id
		 * by now.
		 */
		if (state->info.serial && !rdmt_state_reached(state, RDMATRACE_DID_DESTROY))
			reach(state, RDMATRACE_DID_LISTEN);
		state->backlog = call->arg;
		return false;
	case RDMATRACE_CALL_REJECT:
		reach(state, RDMATRACE_FAILED);
		return true;
	default:
		return false;
	}
}

/*
 * Notes how long resolving the address or the route took, and keeps the longer of the two times.
 * Once a request has been sent, neither is under way.
 */
static void end_resolution(struct rdmt_state *state)
{
	__u32 us;

	if (state->info.tid ||
	    !rdmt_state_reached(state, RDMATRACE_DID_RESOLVE_ADDR | RDMATRACE_DID_RESOLVE_ROUTE))
		return;
	us = us_since(state->resolve_start_ns);
	if (us > le32_to_cpu(state->info.resolve_us))
		state->info.resolve_us = cpu_to_le32(us);
}

bool rdmt_state_cma_event(struct rdmt_state *state, unsigned int event, int status)
{
	/* The first four events are ADDR_RESOLVED, ADDR_ERROR, ROUTE_RESOLVED and ROUTE_ERROR. */
	if (event <= RDMT_CMA_ROUTE_ERROR)
		end_resolution(state);
	if (rdmt_cma_event_is_failure(event)) {
		reach(state, RDMATRACE_FAILED);
		return true;
	}

	switch (event) {
	case RDMT_CMA_ADDR_RESOLVED:
		reach(state, RDMATRACE_GOT_ADDR);
		break;
	case RDMT_CMA_ROUTE_RESOLVED:
		reach(state, RDMATRACE_GOT_ROUTE);
		break;
	case RDMT_CMA_CONNECT_REQUEST:
		reach(state, RDMATRACE_GOT_REQUEST);
		break;
	case RDMT_CMA_ESTABLISHED:
		return establish(state) || status;
	case RDMT_CMA_DISCONNECTED:
		reach(state, RDMATRACE_DISCONNECTED);
		break;
	case RDMT_CMA_ADDR_CHANGE:
		return true;
	}
	return status;
}

bool rdmt_state_destroyed(struct rdmt_state *state, unsigned int signal)
{
	reach(state, RDMATRACE_DID_DESTROY);
	if (rdmt_signal_asks_to_stop(signal))
		reach(state, RDMATRACE_TOLD_TO_STOP);
	else if (signal && !rdmt_state_reached(state, CLOSING))
		reach(state, RDMATRACE_OWNER_KILLED);
	return rdmt_classify_destroy(&state->info, signal) == RDMT_DESTROY_FAILURE;
}

/* ib_cm's messages and events */

/* Adds the message to the set @seen. Returns the bits for a duplicate if it was there already. */
static unsigned int add_message(__le16 *seen, __u16 message)
{
	bool duplicate = *seen & cpu_to_le16(message & ~MAY_REPEAT);

	*seen |= cpu_to_le16(message);
	return duplicate ? RDMT_MESSAGE_ERROR | RDMT_MESSAGE_DUPLICATE : 0;
}

static unsigned int mark_refused(struct rdmt_state *state)
{
	reach(state, RDMATRACE_FAILED);
	return RDMT_MESSAGE_ERROR;
}

static unsigned int error_if(bool condition)
{
	return condition ? RDMT_MESSAGE_ERROR : 0;
}

unsigned int rdmt_state_sent(struct rdmt_state *state, __u16 message, bool refusal)
{
	unsigned int kind;

	if (!state)
		return error_if(refusal);
	kind = add_message(&state->info.sent, message);
	if (refusal)
		return kind | mark_refused(state);
	if (message & (RDMT_MSG(RTU) | RDMT_MSG(SIDR_REP)))
		return kind | error_if(establish(state));
	if (message == RDMT_MSG(DREP))
		reach(state, RDMATRACE_DISCONNECTED);
	return kind;
}

/* True if this end has accepted with a REP, and still waits for the RTU. */
static bool awaits_rtu(const struct rdmt_state *state)
{
	return has_sent(state, RDMT_MSG(REP)) &&
	       !rdmt_state_reached(state, RDMATRACE_ESTABLISHED | RDMATRACE_FAILED);
}

unsigned int rdmt_state_received(struct rdmt_state *state, __u16 message, bool refusal)
{
	unsigned int kind;

	if (!state)
		return error_if(refusal);
	kind = add_message(&state->info.received, message);
	if (refusal)
		return kind | mark_refused(state);
	if (message == RDMT_MSG(RTU) && awaits_rtu(state))
		return kind | error_if(establish(state));
	if (message == RDMT_MSG(DREQ)) {
		reach(state, RDMATRACE_DISCONNECTED);
		return kind | error_if(awaits_rtu(state));
	}
	if (message == RDMT_MSG(DREP) && has_sent(state, RDMT_MSG(DREQ))) {
		reach(state, RDMATRACE_DISCONNECTED);
		/* If the DREQ was resent, the error ring must also show how that ended. */
		return kind | error_if(state->close_retried);
	}
	return kind;
}

void rdmt_state_resent(struct rdmt_state *state, __u16 message)
{
	rdmt_state_count(&state->info.retries);
	state->close_retried |= message == RDMT_MSG(DREQ);
}

bool rdmt_state_send_done(struct rdmt_state *state, __u16 message, unsigned int wc_status)
{
	if (!rdmt_completion_failed(wc_status))
		return false;
	if (state && wc_status == RDMT_WC_RESP_TIMEOUT_ERR)
		reach(state, RDMATRACE_TIMED_OUT);
	/* ib_cm closes the connection even if its DREQ gets no answer. */
	if (state && message == RDMT_MSG(DREQ))
		reach(state, RDMATRACE_DISCONNECTED);
	return true;
}

bool rdmt_state_cm_event(struct rdmt_state *state, unsigned int event, bool for_rdma_cm)
{
	switch (event) {
	case RDMT_CM_EVENT_REQ_RECEIVED:
	case RDMT_CM_EVENT_SIDR_REQ_RECEIVED:
		/*
		 * GOT_REQUEST means that the consumer has the request. rdma_cm may still refuse it,
		 * so its ends get the milestone from its own event, CONNECT_REQUEST.
		 */
		if (state && !for_rdma_cm)
			reach(state, RDMATRACE_GOT_REQUEST);
		return false;
	case RDMT_CM_EVENT_REQ_ERROR:
	case RDMT_CM_EVENT_REP_ERROR:
	case RDMT_CM_EVENT_SIDR_REQ_ERROR:
		if (state)
			reach(state, RDMATRACE_FAILED);
		return true;
	case RDMT_CM_EVENT_DREQ_ERROR:
	case RDMT_CM_EVENT_LAP_ERROR:
	case RDMT_CM_EVENT_REJ_RECEIVED:
		/*
		 * These are errors, but set no FAILED. The first two come after the attempt has
		 * succeeded. For a REJ, rdmt_state_received() has set it when the message arrived.
		 */
		return true;
	case RDMT_CM_EVENT_USER_ESTABLISHED:
		return state && establish(state);
	default:
		return false;
	}
}

/*
 * When two processes connect to each other at once, libfabric keeps one connection and rejects the
 * other. Its private data is then a length of 2, version 1 and RXM_REJECT_EALREADY.
 */
void rdmt_state_reject_data(struct rdmt_state *state, struct rdmt_bytes data)
{
	if (!state->info.pid || rdmt_state_reached(state, RDMATRACE_ESTABLISHED))
		return;
	data = rdmt_slice(data, 0, data.size);
	if (data.size == 3 && !__builtin_memcmp(data.data, "\2\1\2", 3))
		reach(state, RDMATRACE_CROSSED);
}

void rdmt_state_withdrawn(struct rdmt_state *state, const struct rdmatrace_conn *request)
{
	const __u32 answered = RDMATRACE_DID_ACCEPT | RDMATRACE_DID_REJECT | RDMATRACE_DID_DESTROY |
			       RDMATRACE_FAILED;
	const struct rdmatrace_conn *own = &state->info;

	/* The attempt may still be resolving its route. */
	if (!has_sent(state, RDMT_MSG(REQ)) && !rdmt_state_reached(state, RDMATRACE_GOT_ADDR))
		return;
	if (own->retries || own->received)
		return;
	if (!(request->flags & RDMATRACE_CONN_PASSIVE) || request->pid != own->pid ||
	    le32_to_cpu(request->milestones) & answered ||
	    __builtin_memcmp(request->dst, own->dst, sizeof(own->dst)))
		return;
	/* A process that connects to its own listener crosses nothing. */
	if (request->sport != own->dport ||
	    __builtin_memcmp(request->src, own->dst, sizeof(own->dst)))
		reach(state, RDMATRACE_CROSSED);
}

/* The end's QP */

/*
 * The kernel frees an exiting process's newest objects first, so its memory can go before its QP.
 * A peer's write in between breaks the QP, but the exit is what has ended the connection.
 */
void rdmt_state_qp_event(struct rdmt_state *state, unsigned int event, bool owner_is_exiting)
{
	if (!rdmt_dev_event_breaks_qp(event))
		return;
	if (owner_is_exiting && !state->qp_failed)
		reach(state, RDMATRACE_BROKE_IN_EXIT);
	rdmt_state_qp_failed(state);
}

void rdmt_state_qp_failed(struct rdmt_state *state)
{
	if (rdmt_state_is_closing(state))
		return;
	reach(state, RDMATRACE_FAILED);
	state->qp_failed = true;
}

/* Direct ends */

void rdmt_state_direct_begin(struct rdmt_state *state, __u64 start_ns)
{
	rdmt_state_mark(state, RDMATRACE_CONN_DIRECT);
	state->info.start_ns = cpu_to_le64(start_ns);
	reach(state, RDMATRACE_DID_CONNECT);
}

void rdmt_state_direct_moved(struct rdmt_state *state, unsigned int qp_state, int ret)
{
	if (qp_state == RDMT_QP_STATE_ERR || qp_state == RDMT_QP_STATE_RESET) {
		/*
		 * Even a move that fails shows that the owner means to close, like a failed
		 * rdma_disconnect(). But the end is over only if a RESET succeeds.
		 */
		reach(state, RDMATRACE_DID_DISCONNECT);
		if (qp_state == RDMT_QP_STATE_RESET && !ret)
			reach(state, RDMATRACE_DID_DESTROY);
	} else if (ret) {
		if (!rdmt_state_is_closing(state))
			reach(state, RDMATRACE_FAILED);
	} else if (qp_state == RDMT_QP_STATE_RTR || qp_state == RDMT_QP_STATE_RTS) {
		/* RTR is enough: a QP that only receives need never go to RTS. */
		if (!state->qp_failed)
			clear_failure(state);
		establish(state);
	}
}

/* Requests that arrive */

void rdmt_state_refused(struct rdmt_state *state, enum rdmatrace_type type)
{
	/* An end with a local id has taken the first copy. Dropping a repeat does not fail it. */
	if (type != RDMATRACE_CM_DROP || !state->info.local_id)
		reach(state, RDMATRACE_FAILED);
}

void rdmt_state_request_taken(struct rdmt_state *state)
{
	clear_failure(state);
}

void rdmt_state_request_repeated(struct rdmt_state *state, const struct rdmatrace_conn *earlier,
				 bool datagram)
{
	struct rdmatrace_conn *info = &state->info;

	info->tid = earlier->tid;
	__builtin_memcpy(info->src, earlier->src, sizeof(info->src));
	__builtin_memcpy(info->dst, earlier->dst, sizeof(info->dst));
	info->sport = earlier->sport;
	info->dport = earlier->dport;
	info->src_family = earlier->src_family;
	info->dst_family = earlier->dst_family;
	info->remote_qpn = earlier->remote_qpn;
	info->received = cpu_to_le16(datagram ? RDMT_MSG(SIDR_REQ) : RDMT_MSG(REQ));
}
