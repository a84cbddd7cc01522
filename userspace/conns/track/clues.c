// SPDX-License-Identifier: GPL-2.0
/*
 * Where a message and the event that it causes tell the same, both make the same
 * clue, so either will do when the other is lost.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "conns/track/breakage.h"
#include "conns/track/clues.h"
#include "format.h"
#include "util/memory.h"

/* The record that is being looked at. */
struct record {
	struct end *end;
	const struct progress *then;
	const struct rdmt_event *event;
};

/* What a clue will hold, beyond what keep() takes from the record. */
struct clue_draft {
	enum clue_kind kind;
	int code;
	unsigned int subject;
	unsigned int tries;
	const char *name;
	struct rdmt_bytes data;
};

/* These can recur on one id, and the latest replaces the clue. Other kinds keep the first. */
static bool latest_counts(const struct end *end, enum clue_kind kind)
{
	return kind == CLUE_ADDR_FAILED || kind == CLUE_ROUTE_FAILED || kind == CLUE_RESENT ||
	       (kind == CLUE_QP_FAILED && end->direct);
}

static void keep(const struct record *record, struct clue_draft draft)
{
	struct clue **place = &record->end->clues, *clue;

	while (*place && (*place)->kind != draft.kind)
		place = &(*place)->next;
	if (*place && (record->then->step > (*place)->then.step) !=
		      latest_counts(record->end, draft.kind))
		return;

	clue = rdmt_alloc(1, sizeof(*clue) + draft.data.size);
	clue->mono_ns = le64_to_cpu(record->event->header->mono_ns);
	clue->then = *record->then;
	clue->type = record->event->type;
	clue->kind = draft.kind;
	clue->code = draft.code;
	clue->subject = draft.subject;
	clue->tries = draft.tries;
	clue->data_size = draft.data.size;
	if (draft.data.size)
		memcpy(clue->data, draft.data.data, draft.data.size);
	if (draft.name)
		memcpy(clue->name, draft.name, sizeof(clue->name));
	clue->next = *place ? (*place)->next : NULL;
	free(*place);
	*place = clue;
}

struct clue *clue_from_outside(struct end *end, enum clue_kind kind, uint64_t ns, size_t data_size)
{
	struct clue **place = &end->clues, *clue;

	while (*place && (*place)->kind != kind)
		place = &(*place)->next;
	if (*place)
		return *place;
	clue = rdmt_alloc(1, sizeof(*clue) + data_size);
	clue->mono_ns = ns;
	clue->then = end->now;
	/* It may be found only now, but it happened while the end was in use. */
	clue->then.milestones &= ~RDMATRACE_DID_DESTROY;
	clue->kind = kind;
	clue->data_size = data_size;
	*place = clue;
	return clue;
}

static void keep_with_data(const struct record *record, struct clue_draft draft)
{
	draft.data = rdmt_event_data(record->event);
	keep(record, draft);
}

#define CLUE(...)	((struct clue_draft){ __VA_ARGS__ })

int message_code(const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);

	if (le16_to_cpu(msg->attr_id) == RDMT_CM_REJ)
		return rdmt_be16(mad, RDMT_REJ_REASON);
	if (le16_to_cpu(msg->attr_id) == RDMT_CM_SIDR_REP)
		return rdmt_byte(mad, RDMT_SIDR_REP_STATUS);
	return 0;
}

/* Returns 0 if the first tries may have gone uncounted. */
static unsigned int tries_so_far(const struct record *record)
{
	return end_is(record->end, RDMATRACE_CONN_PARTIAL) ? 0 : record->then->retries + 1;
}

static void from_unreachable(const struct record *record, int status)
{
	struct progress then = *record->then;
	const struct record timeout = { record->end, &then, record->event };

	/* ib_cm's own event for this time-out counts as an earlier failure, but is the same. */
	if (!((then.sent | then.received) & RDMT_MSG(REJ)))
		then.milestones &= ~RDMATRACE_FAILED_EARLIER;

	if (end_is(record->end, RDMATRACE_CONN_IWARP))
		keep(record, CLUE(.kind = CLUE_TIMED_OUT));
	else if (status > 0)
		keep_with_data(record, CLUE(CLUE_REJECTED, status, .subject = RDMT_CM_SIDR_REP));
	else if (reached(&then, RDMATRACE_TIMED_OUT))
		keep(&timeout, CLUE(CLUE_TIMED_OUT, .subject = opening_message(&then),
				    .tries = tries_so_far(record)));
}

static void from_cma_event(const struct record *record)
{
	const struct rdmatrace_cma_event *body = record->event->body;
	int status = (int32_t)le32_to_cpu(body->status);
	bool iwarp = end_is(record->end, RDMATRACE_CONN_IWARP);

	switch (le32_to_cpu(body->event)) {
	case RDMT_CMA_ADDR_ERROR:
		/* After a SIDR_REP it means that the Q_Key is unusable. */
		if (reached(record->then, RDMATRACE_DID_CONNECT))
			keep(record, CLUE(CLUE_CONNECT_ERROR, .code = status));
		else
			keep(record, CLUE(CLUE_ADDR_FAILED, status, .name = body->netdev));
		break;
	case RDMT_CMA_ROUTE_ERROR:
		keep(record, CLUE(CLUE_ROUTE_FAILED, .code = status));
		break;
	case RDMT_CMA_CONNECT_ERROR:
		keep(record, CLUE(CLUE_CONNECT_ERROR, .code = status));
		break;
	case RDMT_CMA_UNREACHABLE:
		if (body->neighbour_changed)
			keep(record, CLUE(CLUE_NEIGHBOUR_CHANGED, .name = body->netdev));
		else
			from_unreachable(record, status);
		break;
	case RDMT_CMA_REJECTED:
		keep_with_data(record, CLUE(CLUE_REJECTED, status,
					    .subject = iwarp ? 0 : RDMT_CM_REJ));
		break;
	case RDMT_CMA_DISCONNECTED:
		if (status == -ETIMEDOUT && reached(record->then, RDMATRACE_TIMED_OUT))
			keep(record, CLUE(CLUE_TIMED_OUT, .subject = RDMT_CM_DREQ));
		break;
	case RDMT_CMA_DEVICE_REMOVAL:
		keep(record, CLUE(CLUE_DEVICE_REMOVED, le32_to_cpu(body->actor_pid),
				  .name = body->actor));
		break;
	default:
		break;
	}
}

static void from_cma_call(const struct record *record)
{
	const struct rdmatrace_cma_call *body = record->event->body;
	unsigned int call = le16_to_cpu(body->call);
	int ret = (int32_t)le32_to_cpu(body->ret);

	switch (call) {
	case RDMATRACE_CALL_RESOLVE_ADDR:
		if (ret)
			keep(record, CLUE(CLUE_ADDR_FAILED, ret, .subject = call));
		break;
	case RDMATRACE_CALL_RESOLVE_ROUTE:
	case RDMATRACE_CALL_CONNECT:
	case RDMATRACE_CALL_ACCEPT:
		if (ret)
			keep(record, CLUE(CLUE_CALL_FAILED, ret, .subject = call));
		break;
	case RDMATRACE_CALL_REJECT:
		keep_with_data(record, CLUE(CLUE_REJECT_CALLED, .code = le32_to_cpu(body->arg)));
		break;
	case RDMATRACE_CALL_DESTROY_ID:
		if (rdmt_ending_of(record->event->conn, body->signal) != RDMT_ENDS_WELL)
			keep(record, CLUE(CLUE_DESTROYED, body->signal, .subject = body->exiting));
		break;
	default:
		break;
	}
}

static void from_message(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;
	bool received = record->event->type == RDMATRACE_CM_RECV;
	unsigned int message = le16_to_cpu(body->attr_id);
	const struct progress *then = record->then;
	int code = message_code(record->event);

	if (message == RDMT_CM_REJ || code) {
		/* A REJ for what has already failed decides nothing. */
		if (received && reached(then, RDMATRACE_FAILED_EARLIER))
			return;
		keep(record, CLUE(received ? CLUE_REJECTED : CLUE_REJECT_SENT, code, message,
				  .data = rdmt_cm_private_data(rdmt_event_data(record->event))));
	} else if (message == RDMT_CM_DREQ && received && then->sent & RDMT_MSG(REP) &&
		   !reached(then, RDMATRACE_ESTABLISHED)) {
		keep(record, CLUE(CLUE_EARLY_DREQ, .subject = RDMT_CM_REP,
				  .tries = tries_so_far(record)));
	}
}

static void from_completion(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;
	unsigned int message = le16_to_cpu(body->attr_id);

	if (body->wc_status == RDMT_WC_RESP_TIMEOUT_ERR)
		keep(record, CLUE(CLUE_TIMED_OUT, body->cm_state, message,
				  .tries = body->retries + 1));
	else if (rdmt_completion_failed(body->wc_status))
		keep(record, CLUE(CLUE_SEND_FAILED, body->wc_status, .subject = message));
}

static void from_resend(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;

	keep(record, CLUE(CLUE_RESENT, .subject = le16_to_cpu(body->attr_id),
			  .tries = body->retries + 1));
}

static void from_refusal(const struct record *record, enum clue_kind kind)
{
	const struct rdmatrace_refusal *body = record->event->body;

	keep_with_data(record, CLUE(kind, .code = (int32_t)le32_to_cpu(body->ret)));
}

static void from_qp(const struct record *record)
{
	const struct rdmatrace_qp_modify *body = record->event->body;

	/* A move to ERR is part of cleaning up, whatever went before. */
	if (body->ret && body->qp_state != RDMT_QP_STATE_ERR)
		keep(record, CLUE(CLUE_QP_FAILED, (int32_t)le32_to_cpu(body->ret),
				  .subject = body->qp_state));
}

/* An rdma_cm id's own destruction tells the same of its owner. */
static void from_qp_destroy(const struct record *record)
{
	const struct rdmatrace_qp_destroy *body = record->event->body;

	if (record->end->direct && body->exiting && (body->signal || body->exit_code))
		keep(record, CLUE(CLUE_DESTROYED, body->signal, true, .tries = body->exit_code));
}

static void from_qp_error(const struct record *record)
{
	const struct rdmatrace_qp_error *body = record->event->body;

	/* Work that is under way when the connection closes can fail, and that is routine. */
	if (!rdmt_event_failed(record->event))
		record->end->failed_in_closing = true;
	else if (body->source == RDMATRACE_FROM_EVENT)
		keep(record, CLUE(CLUE_QP_BROKE, .code = body->event));
	else
		breakage_note(record->end, record->event);
}

static void from_dev_event(const struct record *record)
{
	const struct rdmatrace_dev_event *body = record->event->body;

	if (rdmt_dev_event_breaks_qp(le32_to_cpu(body->event)))
		keep(record, CLUE(CLUE_QP_BROKE, .code = le32_to_cpu(body->event)));
}

void clues_note(struct end *end, const struct progress *then, const struct rdmt_event *event)
{
	const struct record record = { end, then, event };

	/* No default, so that the compiler asks what a new type means here. */
	switch (event->type) {
	case RDMATRACE_CMA_EVENT:
		from_cma_event(&record);
		break;
	case RDMATRACE_CMA_CALL:
		from_cma_call(&record);
		break;
	case RDMATRACE_CM_SEND:
	case RDMATRACE_CM_RECV:
		from_message(&record);
		break;
	case RDMATRACE_CM_RESEND:
		from_resend(&record);
		break;
	case RDMATRACE_CM_SENT:
		from_completion(&record);
		break;
	case RDMATRACE_CMA_HANDLER:
		from_refusal(&record, CLUE_CONSUMER_REFUSED);
		break;
	case RDMATRACE_CM_HANDLER:
		from_refusal(&record, CLUE_CMA_REFUSED);
		break;
	case RDMATRACE_CM_NO_LISTENER:
		from_refusal(&record, CLUE_NO_LISTENER);
		break;
	case RDMATRACE_CM_DROP:
		from_refusal(&record, CLUE_DROPPED);
		break;
	case RDMATRACE_QP_MODIFY:
		from_qp(&record);
		break;
	case RDMATRACE_QP_DESTROY:
		from_qp_destroy(&record);
		break;
	case RDMATRACE_QP_ERROR:
		from_qp_error(&record);
		break;
	case RDMATRACE_DEV_EVENT:
		from_dev_event(&record);
		break;
	case RDMATRACE_CM_EVENT:
	case RDMATRACE_LOST ... RDMATRACE_TRACER_EVENT:
	case RDMATRACE_UMAD_WRITE ... RDMATRACE_UMAD_READ_SEND:
	case RDMATRACE_SA_QUERY ... RDMATRACE_IPOIB_RECV_DONE:
	case RDMATRACE_CONN_OPEN:
	case RDMATRACE_CONN_REPEATS:
	case RDMATRACE_CONN_EVICTED:
	case RDMATRACE_VERBS_CALL ... RDMATRACE_PORT_GID:
	case RDMATRACE_TYPE_END:
		break;
	}
}
