// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "util/util.h"

#define PSN_MASK	0xffffff

struct breakage breakage_of(const struct clue *clue)
{
	struct breakage details = {};

	if (clue->data_size == sizeof(details))
		memcpy(&details, clue->data, sizeof(details));
	return details;
}

void breakage_add(struct end *end, uint64_t ns, unsigned int status, unsigned int evidence,
		  const struct breakage *details)
{
	struct clue *clue = clue_from_outside(end, CLUE_BROKE, ns, sizeof(*details));

	if (ns < clue->mono_ns)
		clue->mono_ns = ns;
	/* A completion knows best, and a query knows no status. */
	if (!(clue->subject & SEEN_IN_COMPLETION) && !(evidence & SEEN_IN_ERR)) {
		clue->code = status;
		memcpy(clue->data, details, sizeof(*details));
	}
	clue->subject |= evidence;
}

static unsigned int arrivals(const struct end *end, const struct rdmatrace_qp_error *error)
{
	const struct rdmatrace_path *path = end->direct ? &end->direct->path : NULL;
	uint32_t expected = le32_to_cpu(error->rq_psn) & PSN_MASK;

	if (!path || !rdmt_path_has(path, RDMATRACE_QP_RQ_PSN))
		return 0;
	if (expected == (le32_to_cpu(path->rq_psn) & PSN_MASK))
		return HAD_NOT_RECEIVED;
	/* A driver that does not report the PSN leaves it 0. */
	return expected ? HAD_RECEIVED : 0;
}

/* Takes a qp.error from a completion or a query. */
static void breakage_note(struct end *end, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *error = event->body;
	const struct breakage details = { .vendor_err = le32_to_cpu(error->vendor_err) };
	uint64_t now = le64_to_cpu(event->header->mono_ns);

	if (error->source == RDMATRACE_FROM_COMPLETION)
		breakage_add(end, now, error->wc_status, SEEN_IN_COMPLETION, &details);
	else
		breakage_add(end, now, 0, SEEN_IN_ERR | arrivals(end, error), &details);
}

uint64_t end_broken_ns(const struct end *end)
{
	uint64_t earliest = 0;

	for (const struct clue *clue = end->clues; clue; clue = clue->next)
		if ((clue->kind == CLUE_BROKE || clue->kind == CLUE_QP_BROKE ||
		     clue->kind == CLUE_CQ_BROKE) && (!earliest || clue->mono_ns < earliest))
			earliest = clue->mono_ns;
	return earliest;
}

uint64_t end_stopped_ns(const struct end *end)
{
	uint64_t broken_ns = end_broken_ns(end);

	if (!broken_ns || (end->ended_ns && end->ended_ns < broken_ns))
		return end->ended_ns;
	return broken_ns;
}

/*
 * Where a message and the event that it causes tell the same, both make the same
 * clue, so either will do when the other is lost.
 */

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

#define LISTENER_SIZE	sizeof(struct rdmatrace_listener)

static bool lists_listeners(const struct clue *clue)
{
	return clue->kind == CLUE_NO_LISTENER || clue->kind == CLUE_CMA_REFUSED;
}

static struct clue *with_listener(struct clue *clue, const struct rdmatrace_listener *listener)
{
	size_t count = clue->data_size / LISTENER_SIZE;

	for (size_t i = 0; i < count; i++)
		if (!memcmp(clue->data + i * LISTENER_SIZE, listener, LISTENER_SIZE))
			return clue;
	if (count >= RDMATRACE_LISTENERS_MAX)
		return clue;
	clue = rdmt_realloc(clue, 1, sizeof(*clue) + (count + 1) * LISTENER_SIZE);
	memcpy(clue->data + count * LISTENER_SIZE, listener, LISTENER_SIZE);
	clue->data_size = (count + 1) * LISTENER_SIZE;
	return clue;
}

void add_old_listeners(struct end *end)
{
	const struct load *load = end->load;

	/* If the module can have overlooked new listeners, these may be newer than the refusal. */
	if (!load->old_listener_count || load->table_was_full ||
	    gaps_overlap(&load->missed, end->start_ns, UINT64_MAX))
		return;
	for (struct clue **clue = &end->clues; *clue; clue = &(*clue)->next) {
		for (size_t i = 0; lists_listeners(*clue) && i < load->old_listener_count; i++) {
			const struct old_listener *old = &load->old_listeners[i];

			if (le16_to_cpu(old->listener.port) == end->src.port &&
			    old->datagram == end_is(end, RDMATRACE_CONN_DATAGRAM))
				*clue = with_listener(*clue, &old->listener);
		}
	}
}

#define AT_ONCE_NS	(5 * RDMT_NS_PER_SECOND)
/* NVMe-oF waits 10 s between tries, and NFS at most 30 s. */
#define PAUSE_MAX_NS	(35 * RDMT_NS_PER_SECOND)
#define ROUNDS_MIN	5
#define STREAK_SLOTS	1024
/* NVMe's discovery service, whose connections are meant to be short. */
#define DISCOVERY_PORT	8009

/* Short connections of one consumer to one peer, one after the other. */
struct streak {
	uint64_t key;
	uint64_t last_ended_ns;
	uint16_t rounds;
};

void loops_note(struct end *end)
{
	struct load *load = end->load;
	struct streak *streak;
	uint64_t key;

	if (end->pid || !end->owner[0] || !end_is(end, RDMATRACE_CONN_ACTIVE) ||
	    !end_was_connected(end) || end->dst.port == DISCOVERY_PORT)
		return;
	key = hash_bytes(end->dst.port, end->dst.bytes, sizeof(end->dst.bytes));
	key = hash_bytes(key, end->owner, strnlen(end->owner, sizeof(end->owner)));
	if (!load->streaks)
		load->streaks = rdmt_alloc(STREAK_SLOTS, sizeof(*load->streaks));
	streak = &load->streaks[key % STREAK_SLOTS];

	if (streak->key != key || end->start_ns > streak->last_ended_ns + PAUSE_MAX_NS)
		*streak = (struct streak){ .key = key };
	/* Connections that overlap, such as the queues of one controller, are one round. */
	if (end->ended_ns > end_connected_ns(end) + AT_ONCE_NS)
		streak->rounds = 0;
	else if (end->start_ns > streak->last_ended_ns && streak->rounds < UINT16_MAX)
		streak->rounds++;
	streak->last_ended_ns = end->ended_ns;
	if (streak->rounds >= ROUNDS_MIN)
		clue_from_outside(end, CLUE_LOOPING, end->ended_ns, 0)->tries = streak->rounds;
}
