// SPDX-License-Identifier: GPL-2.0
/*
 * Picks out what can explain an end's failure, and keeps it as clues. event_list.h names the from_*
 * function for each type of record. Where a message and the event that it causes tell the same,
 * both make the same clue, so either will do when the other is lost.
 */
#include "conns/track/track.h"

/* The record that is being looked at. */
struct record {
	struct end *end;
	const struct progress *then;	/* how far the end had come at this record */
	const struct rdmt_event *event;
};

#define CLUE(name, ...)	((struct clue){ .kind = CLUE_##name, __VA_ARGS__ })

/* True for the kinds of which an end keeps the latest clue. Of the others, it keeps the first. */
static bool latest_counts(const struct end *end, enum clue_kind kind)
{
	if (kind == CLUE_MODIFY_FAILED)
		return end->direct;
	return kind == CLUE_ADDR_FAILED || kind == CLUE_ROUTE_FAILED || kind == CLUE_RESENT;
}

/* Returns the end's copy of the clue, or NULL if the end keeps the one of this kind that it has. */
static struct clue *keep(const struct record *record, struct clue clue)
{
	const struct clue *old = end_clue(record->end, clue.kind);
	bool is_later = old && record->then->step > old->then.step;

	if (old && is_later != latest_counts(record->end, clue.kind))
		return NULL;
	clue.mono_ns = record_ns(record->event);
	clue.then = *record->then;
	clue.own_record = true;
	return end_put_clue(record->end, &clue);
}

static void keep_with_netdev(const struct record *record, struct clue clue, const char *netdev)
{
	memcpy(clue.netdev, netdev, sizeof(clue.netdev));
	keep(record, clue);
}

static void keep_with_private_data(const struct record *record, struct clue clue,
				   struct rdmt_bytes data)
{
	struct clue *kept = keep(record, clue);

	if (!kept || !data.size)
		return;
	kept->owned = rdmt_copy(data.data, data.size);
	kept->private_data = (struct rdmt_bytes){ kept->owned, data.size };
}

/* Refusals and the listeners on their port */

static void add_listener(struct clue *clue, const void *listener)
{
	size_t count = clue->listeners.count;

	if (count == RDMATRACE_LISTENERS_MAX)
		return;
	clue->owned = rdmt_realloc(clue->owned, count + 1, sizeof(*clue->listeners.all));
	clue->listeners.all = clue->owned;
	memcpy(&clue->listeners.all[clue->listeners.count++], listener,
	       sizeof(*clue->listeners.all));
}

static bool has_listener(const struct clue *clue, const struct rdmatrace_listener *listener)
{
	for (size_t i = 0; i < clue->listeners.count; i++)
		if (!memcmp(&clue->listeners.all[i], listener, sizeof(*listener)))
			return true;
	return false;
}

/* True if the listener still existed at this time. Its destruction may be among missing records. */
static bool listened_at(const struct load *load, const struct old_listener *old, uint64_t ns)
{
	if (ns <= old->seen_ns)
		return true;
	return ns < old->until_ns && load->last_skip_ns < old->seen_ns &&
	       !gaps_overlap(&load->lost, old->seen_ns, ns) &&
	       !gaps_overlap(&load->filtered, old->seen_ns, ns);
}

void add_old_listeners(struct end *end)
{
	const struct load *load = end->load;

	/* If the module may have overlooked a listener, that one may be newer than the refusal. */
	if (load->table_was_full || gaps_overlap(&load->missed, end->start_ns, UINT64_MAX))
		return;
	for (struct clue *clue = end->clues; clue; clue = clue->next) {
		if (clue->kind != CLUE_NO_LISTENER && clue->kind != CLUE_CMA_REFUSED)
			continue;
		for (size_t i = 0; i < load->old_listener_count; i++) {
			const struct old_listener *old = &load->old_listeners[i];

			if (le16_to_cpu(old->listener.port) == end->src.port &&
			    old->datagram == end_is(end, RDMATRACE_CONN_DATAGRAM) &&
			    listened_at(load, old, clue->mono_ns) &&
			    !has_listener(clue, &old->listener))
				add_listener(clue, &old->listener);
		}
	}
}

static void from_refusal(const struct record *record)
{
	static const enum clue_kind kinds[RDMATRACE_TYPE_END] = {
		[RDMATRACE_CMA_HANDLER]		= CLUE_CONSUMER_REFUSED,
		[RDMATRACE_CM_HANDLER]		= CLUE_CMA_REFUSED,
		[RDMATRACE_CM_NO_LISTENER]	= CLUE_NO_LISTENER,
		[RDMATRACE_CM_DROP]		= CLUE_DROPPED,
	};
	const struct rdmatrace_refusal *body = record->event->body;
	const size_t size = sizeof(struct rdmatrace_listener);
	struct clue clue = { .kind = kinds[record->event->type] };
	struct clue *kept;

	clue.codes.error = (int32_t)le32_to_cpu(body->ret);
	kept = keep(record, clue);
	for (size_t i = 0; kept && i < record->event->data_size / size; i++)
		add_listener(kept, record->event->data + i * size);
}

/* rdma_cm's events and calls */

/* Returns 0 if the first copies of the end's message may have gone uncounted. */
static unsigned int copies_so_far(const struct record *record)
{
	return end_is(record->end, RDMATRACE_CONN_PARTIAL) ? 0 : record->then->retries + 1;
}

/* An event's status is the reason in the rejecting message, or an errno. iWARP has no message. */
static void keep_rejection(const struct record *record, unsigned int message, int status)
{
	struct clue clue = CLUE(REJECTED, .codes.message = message);

	if (message && status > 0)
		clue.codes.reason = status;
	else
		clue.codes.error = status;
	keep_with_private_data(record, clue, rdmt_event_data(record->event));
}

static void from_unreachable(const struct record *record, int status)
{
	struct progress then = *record->then;
	const struct record timeout = { record->end, &then, record->event };

	/* ib_cm's own event for this time-out has set FAILED_EARLIER, but is the same failure. */
	if (!((then.sent | then.received) & RDMT_MSG(REJ)))
		then.milestones &= ~RDMATRACE_FAILED_EARLIER;

	if (end_is(record->end, RDMATRACE_CONN_IWARP))
		keep(record, CLUE(TIMED_OUT));
	else if (status > 0)
		keep_rejection(record, RDMT_CM_SIDR_REP, status);
	else if (reached(&then, RDMATRACE_TIMED_OUT))
		keep(&timeout, CLUE(TIMED_OUT, .codes.message = opening_message(&then),
				    .copies = copies_so_far(record)));
}

static void from_cma_event(const struct record *record)
{
	const struct rdmatrace_cma_event *body = record->event->body;
	int status = (int32_t)le32_to_cpu(body->status);
	bool iwarp = end_is(record->end, RDMATRACE_CONN_IWARP);
	struct clue removal = CLUE(DEVICE_REMOVED, .remover.pid = le32_to_cpu(body->actor_pid));

	switch (le32_to_cpu(body->event)) {
	case RDMT_CMA_ADDR_ERROR:
		/* After a SIDR_REP, this event means that the peer's Q_Key is unusable. */
		if (reached(record->then, RDMATRACE_DID_CONNECT))
			keep(record, CLUE(CONNECT_ERROR, .codes.error = status));
		else
			keep_with_netdev(record, CLUE(ADDR_FAILED, .codes.error = status),
					 body->netdev);
		break;
	case RDMT_CMA_ROUTE_ERROR:
		keep(record, CLUE(ROUTE_FAILED, .codes.error = status));
		break;
	case RDMT_CMA_CONNECT_ERROR:
		keep(record, CLUE(CONNECT_ERROR, .codes.error = status));
		break;
	case RDMT_CMA_UNREACHABLE:
		if (body->neighbour_changed)
			keep_with_netdev(record, CLUE(NEIGHBOUR_CHANGED), body->netdev);
		else
			from_unreachable(record, status);
		break;
	case RDMT_CMA_REJECTED:
		keep_rejection(record, iwarp ? 0 : RDMT_CM_REJ, status);
		break;
	case RDMT_CMA_DISCONNECTED:
		if (status == -ETIMEDOUT && reached(record->then, RDMATRACE_TIMED_OUT))
			keep(record, CLUE(TIMED_OUT, .codes.message = RDMT_CM_DREQ));
		break;
	case RDMT_CMA_DEVICE_REMOVAL:
		memcpy(removal.remover.name, body->actor, sizeof(removal.remover.name));
		keep(record, removal);
		break;
	default:
		break;
	}
}

/*
 * A failed QP flushes its receives, and a consumer that polls those first begins its error recovery
 * before it meets status 12. That status is then no effect of the close, but its cause.
 */
static void note_late_status(struct end *end)
{
	const struct clue *recovery = end_clue(end, CLUE_RECOVERY);

	if (recovery && end->unanswered_in_closing)
		note_qp_failure(end, recovery->mono_ns, FOUND_BY_COMPLETION, RDMT_WC_RETRY_EXC_ERR);
}

static void from_recovery(const struct record *record, enum rdmatrace_recovery recovery)
{
	struct clue *kept = keep(record, CLUE(RECOVERY, .codes.reason = recovery));

	if (kept)
		kept->retransmitting = end_is_retransmitting(record->end, kept->mono_ns);
	note_late_status(record->end);
}

static void from_cma_call(const struct record *record)
{
	const struct rdmatrace_cma_call *body = record->event->body;
	const struct clue_codes codes = {
		.call = le16_to_cpu(body->call), .error = (int32_t)le32_to_cpu(body->ret),
	};

	switch (codes.call) {
	case RDMATRACE_CALL_RESOLVE_ADDR:
		if (codes.error)
			keep(record, CLUE(ADDR_FAILED, .codes = codes));
		break;
	case RDMATRACE_CALL_RESOLVE_ROUTE:
	case RDMATRACE_CALL_CONNECT:
	case RDMATRACE_CALL_ACCEPT:
		if (codes.error)
			keep(record, CLUE(CALL_FAILED, .codes = codes));
		break;
	case RDMATRACE_CALL_REJECT:
		keep_with_private_data(record,
				       CLUE(REJECT_CALLED, .codes.reason = le32_to_cpu(body->arg)),
				       rdmt_event_data(record->event));
		break;
	case RDMATRACE_CALL_DISCONNECT:
		if (body->arg)
			from_recovery(record, le32_to_cpu(body->arg));
		break;
	case RDMATRACE_CALL_DESTROY_ID:
		if (rdmt_classify_destroy(record->event->conn, body->signal) !=
		    RDMT_DESTROY_ROUTINE)
			keep(record, CLUE(DESTROYED, .exit.signal = body->signal,
					  .exit.exiting = body->exiting,
					  .exit.killed_by = body->killed_by));
		break;
	default:
		break;
	}
}

/* ib_cm's messages */

int reject_reason(const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);

	if (le16_to_cpu(msg->attr_id) == RDMT_CM_REJ)
		return rdmt_be16(mad, RDMT_REJ_REASON);
	if (le16_to_cpu(msg->attr_id) == RDMT_CM_SIDR_REP)
		return rdmt_byte(mad, RDMT_SIDR_REP_STATUS);
	return 0;
}

static void from_message(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;
	const struct progress *then = record->then;
	bool received = record->event->type == RDMATRACE_CM_RECV;
	bool awaits_rtu = then->sent & RDMT_MSG(REP) && !reached(then, RDMATRACE_ESTABLISHED);
	struct rdmt_bytes mad = rdmt_event_data(record->event);
	const struct clue reject = {
		.kind = received ? CLUE_REJECTED : CLUE_REJECT_SENT,
		.codes.message = le16_to_cpu(body->attr_id),
		.codes.reason = reject_reason(record->event),
	};

	if (reject.codes.message == RDMT_CM_REJ || reject.codes.reason) {
		/* A REJ or a refusing SIDR_REP. If it arrives after a failure, it is ignored. */
		if (!received || !reached(then, RDMATRACE_FAILED_EARLIER))
			keep_with_private_data(record, reject, rdmt_cm_private_data(mad));
	} else if (reject.codes.message == RDMT_CM_DREQ && received && awaits_rtu) {
		keep(record, CLUE(EARLY_DREQ, .codes.message = RDMT_CM_REP,
				  .copies = copies_so_far(record)));
	}
}

static void from_send_completion(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;
	unsigned int message = le16_to_cpu(body->attr_id);

	if (body->wc_status == RDMT_WC_RESP_TIMEOUT_ERR)
		keep(record, CLUE(TIMED_OUT, .codes.message = message, .copies = body->retries + 1,
				  .codes.cm_state = body->cm_state, .from_completion = true));
	else if (rdmt_completion_failed(body->wc_status))
		keep(record, CLUE(SEND_FAILED, .codes.message = message,
				  .codes.wc_status = body->wc_status));
}

static void from_resend(const struct record *record)
{
	const struct rdmatrace_cm_msg *body = record->event->body;

	keep(record, CLUE(RESENT, .codes.message = le16_to_cpu(body->attr_id),
			  .copies = body->retries + 1));
}

/* QPs */

struct clue *note_qp_failure(struct end *end, uint64_t mono_ns, enum failure_source source,
			     unsigned int wc_status)
{
	struct clue *clue = end_get_clue(end, CLUE_QP_FAILED, mono_ns);

	if (mono_ns < clue->mono_ns)
		clue->mono_ns = mono_ns;
	/* The first completion knows the status best, and a query does not know it at all. */
	if (source != FOUND_BY_QUERY && !qp_failure_proves(clue, PROVES_STATUS))
		clue->codes.wc_status = wc_status;
	clue->qp_failure.sources |= BIT(source);
	return clue;
}

/* A QP that has sent this many packets has had acknowledgments: no queue holds so many. */
#define UNACKNOWLEDGED_MAX	65536

/* How far a queue has come from its first PSN. A driver that does not report a PSN leaves it 0. */
static uint32_t packets_since(__le32 first, __le32 next)
{
	return next ? (le32_to_cpu(next) - le32_to_cpu(first)) & PSN_MASK : 0;
}

/* A QP that only writes or reads receives no message, so its send queue must be looked at too. */
static void note_psns(struct qp_failure *failure, const struct rdmatrace_path *path,
		      const struct rdmatrace_qp_error *found)
{
	bool knows_sent = rdmt_path_has(path, RDMATRACE_QP_SQ_PSN);
	uint32_t sent = knows_sent ? packets_since(path->sq_psn, found->sq_psn) : 0;

	if (!rdmt_path_has(path, RDMATRACE_QP_RQ_PSN) || failure->traffic == TRAFFIC_PASSED)
		return;
	if (packets_since(path->rq_psn, found->rq_psn) || sent >= UNACKNOWLEDGED_MAX)
		failure->traffic = TRAFFIC_PASSED;
	else if (found->rq_psn == path->rq_psn && sent <= 1)
		failure->traffic = TRAFFIC_NONE;
}

/* An error entry can be found after its QP has gone, but is from before that. */
static void from_entry(struct end *end, const struct rdmatrace_qp_error *body, uint64_t now)
{
	struct qp_failure *failure;

	if (reached(&end->now, RDMATRACE_DID_DESTROY))
		now = rdmt_earlier(now, end->ended_ns);
	failure = &note_qp_failure(end, now, FOUND_IN_RING, body->wc_status)->qp_failure;
	failure->vendor_err = le32_to_cpu(body->vendor_err);
	failure->entry_flags = body->entry_flags;
	failure->since_ns = le64_to_cpu(body->since_ns);
	if (!end_is(end, RDMATRACE_CONN_PARTIAL) && failure->since_ns < end->start_ns)
		failure->since_ns = end->start_ns;
	/* Requests complete in their order, so those before this one have had their answers. */
	if (body->wqe_index || body->entry_flags & RDMATRACE_ENTRY_RESPONDER)
		failure->traffic = TRAFFIC_PASSED;
}

static void from_qp_error(const struct record *record)
{
	const struct rdmatrace_qp_error *body = record->event->body;
	uint64_t now = record_ns(record->event);
	struct end *end = record->end;
	struct clue *clue;

	if (!rdmt_event_failed(record->event)) {
		end->failed_in_closing = true;
		end->unanswered_in_closing |= body->wc_status == RDMT_WC_RETRY_EXC_ERR &&
					      !(record->then->received & RDMT_MSG(DREQ));
		note_late_status(end);
	} else if (body->source == RDMATRACE_FROM_EVENT) {
		keep(record, CLUE(QP_EVENT, .codes.dev_event = body->event));
	} else if (body->source == RDMATRACE_FROM_RING) {
		from_entry(end, body, now);
	} else if (body->source == RDMATRACE_FROM_COMPLETION) {
		bool first = !qp_failure_proves(end_clue(end, CLUE_QP_FAILED), PROVES_STATUS);

		clue = note_qp_failure(end, now, FOUND_BY_COMPLETION, body->wc_status);
		if (first)
			clue->qp_failure.vendor_err = le32_to_cpu(body->vendor_err);
	} else {
		/* An unknown source, of a later module, is taken for a query without a PSN. */
		clue = note_qp_failure(end, now, FOUND_BY_QUERY, /* wc_status= */ 0);
		if (body->source == RDMATRACE_FROM_QUERY && end->direct)
			note_psns(&clue->qp_failure, &end->direct->path, body);
	}
}

static void from_qp_modify(const struct record *record)
{
	const struct rdmatrace_qp_modify *body = record->event->body;

	/* A move to ERR is part of cleaning up, whatever went before. */
	if (body->ret && (body->qp_state != RDMT_QP_STATE_ERR || record->end->role == ROLE_CALL))
		keep(record, CLUE(MODIFY_FAILED, .codes.error = (int32_t)le32_to_cpu(body->ret),
				  .codes.qp_state = body->qp_state,
				  .answer = rdmt_answer_of_change(body)));
}

/* An rdma_cm id's own destruction tells the rules how its owner ended, but not at whose hands. */
static void from_qp_destroy(const struct record *record)
{
	const struct rdmatrace_qp_destroy *body = record->event->body;
	bool exits_badly = body->exiting && (body->signal || body->exit_code);
	struct clue clue = {
		.kind = record->end->direct && exits_badly ? CLUE_DESTROYED : CLUE_QP_DESTROYED,
		.exit = {
			body->signal, body->exiting, body->exit_code, body->killed_by, body->stop,
			.killer_pid = le32_to_cpu(body->killer_pid),
		},
	};

	memcpy(clue.exit.killer, body->killer, sizeof(body->killer));
	if (exits_badly || body->stop)
		keep(record, clue);
}

static void from_dev_event(const struct record *record)
{
	const struct rdmatrace_dev_event *body = record->event->body;

	if (rdmt_dev_event_breaks_qp(le32_to_cpu(body->event)) &&
	    !reached(record->then, RDMATRACE_BROKE_IN_EXIT))
		keep(record, CLUE(QP_EVENT, .codes.dev_event = le32_to_cpu(body->event)));
}

void clues_note(struct end *end, const struct progress *then, const struct rdmt_event *event)
{
	static void (*const finders[RDMATRACE_TYPE_END])(const struct record *record) = {
#define EVENT(type, route, find_clue, ...) \
	[RDMATRACE_##type] = find_clue,
#include "event_list.h"
#undef EVENT
	};

	if (finders[event->type])
		finders[event->type](&(struct record){ end, then, event });
}
