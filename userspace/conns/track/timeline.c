// SPDX-License-Identifier: GPL-2.0
/* Keeps an end's records in short, in the order of its steps, and times its phases from them. */
#include "conns/track/track.h"

/* Enough for every retry of a request, with its MRAs, and a close. */
#define ENTRIES_MAX	256
#define GROW_BY_ENTRIES	8

/* Describing a record: event_list.h names the function for each type */

static void set_subject(struct timeline_entry *entry, const struct rdmt_names *names,
			unsigned int subject)
{
	entry->names = names;
	entry->subject = subject;
}

/* Takes a call's return value or an event's status, either of which may be an errno. */
static void set_result(struct timeline_entry *entry, __le32 result)
{
	int32_t value = (int32_t)le32_to_cpu(result);

	if (value < 0)
		entry->error = value;
	else
		entry->status = value;
}

static void describe_cma_event(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *body = event->body;

	set_subject(entry, &rdmt_cma_events, le32_to_cpu(body->event));
	set_result(entry, body->status);
}

static void describe_cma_call(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *call = event->body;

	set_subject(entry, &rdmt_cma_calls, le16_to_cpu(call->call));
	set_result(entry, call->ret);
	entry->signal = call->signal;
	entry->duration_ns = le64_to_cpu(call->duration_ns);
}

static void describe_message(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	bool is_completion = event->type == RDMATRACE_CM_SENT;

	set_subject(entry, &rdmt_cm_messages, le16_to_cpu(msg->attr_id));
	entry->duplicate = msg->duplicate;
	entry->status = is_completion ? msg->wc_status : reject_reason(event);
	if (event->type == RDMATRACE_CM_RESEND || is_completion)
		entry->retries = msg->retries;
}

static void describe_cm_event(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_event *body = event->body;

	set_subject(entry, &rdmt_cm_events, le32_to_cpu(body->event));
}

static void describe_refusal(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_refusal *refusal = event->body;

	set_result(entry, refusal->ret);
}

static void describe_qp_modify(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *modify = event->body;

	if (le16_to_cpu(modify->fields) & RDMATRACE_QP_STATE)
		set_subject(entry, &rdmt_qp_states, modify->qp_state);
	set_result(entry, modify->ret);
	entry->duration_ns = le64_to_cpu(modify->duration_ns);
}

static void describe_qp_destroy(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_destroy *destroy = event->body;

	entry->signal = destroy->signal;
}

static void describe_qp_error(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *error = event->body;

	if (error->source == RDMATRACE_FROM_COMPLETION || error->source == RDMATRACE_FROM_RING)
		set_subject(entry, &rdmt_wc_statuses, error->wc_status);
	else if (error->source == RDMATRACE_FROM_EVENT)
		set_subject(entry, &rdmt_dev_events, error->event);
	else
		set_subject(entry, &rdmt_qp_states, RDMT_QP_STATE_ERR);
}

static void describe_dev_event(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *body = event->body;

	set_subject(entry, &rdmt_dev_events, le32_to_cpu(body->event));
}

static void describe_verb(struct timeline_entry *entry, const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;

	set_subject(entry, rdmt_names_of_call(call), le32_to_cpu(call->call));
	set_result(entry, call->ret);
	entry->duration_ns = le64_to_cpu(call->duration_ns);
}

static void describe_join(struct timeline_entry *entry, const struct rdmt_event *event)
{
	unsigned int status = rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS);
	const struct rdmatrace_sa *sa = event->body;

	if (sa->answered)
		set_subject(entry, rdmt_mad_statuses(RDMT_CLASS_SA, status), status);
	else
		set_subject(entry, &rdmt_wc_statuses, sa->wc_status);
}

static void (*const describers[RDMATRACE_TYPE_END])(struct timeline_entry *entry,
						    const struct rdmt_event *event) = {
#define EVENT(type, route, find_clue, describe, ...) \
	[RDMATRACE_##type] = describe,
#include "event_list.h"
#undef EVENT
};

/* Adding a record */

static void insert(struct end *end, size_t at, const struct progress *then,
		   const struct rdmt_event *event)
{
	struct timeline *timeline = end->timeline;

	if (timeline->count == ENTRIES_MAX) {
		timeline->omitted++;
		return;
	}
	if (timeline->count % GROW_BY_ENTRIES == 0) {
		size_t room = timeline->count + GROW_BY_ENTRIES;

		timeline = rdmt_realloc(timeline, 1,
					sizeof(*timeline) + room * sizeof(*timeline->entries));
	}
	end->timeline = timeline;
	memmove(&timeline->entries[at + 1], &timeline->entries[at],
		(timeline->count - at) * sizeof(*timeline->entries));
	timeline->count++;
	timeline->entries[at] = (struct timeline_entry){
		.mono_ns = record_ns(event),
		.then = *then,
		.type = event->type,
		.failed = rdmt_event_failed(event),
	};
	if (describers[event->type])
		describers[event->type](&timeline->entries[at], event);
}

void timeline_note(struct end *end, const struct progress *then, const struct rdmt_event *event)
{
	const struct timeline *timeline = end->timeline;
	size_t at;

	if (!timeline)
		return;
	at = timeline->count;
	while (at && timeline->entries[at - 1].then.step > then->step)
		at--;
	/* If the step is there already, this record is a duplicate. */
	if (!at || timeline->entries[at - 1].then.step != then->step)
		insert(end, at, then, event);
}

void timeline_note_from_device(struct end *end, const struct rdmt_event *event)
{
	if (end->timeline)
		insert(end, end->timeline->count, &end->now, event);
}

/* Phases */

#define OVER	(RDMATRACE_FAILED | RDMATRACE_DID_DESTROY)

/* A phase lasts from the first record with any of `from` to the first with any of `to`. */
static const struct {
	const char *name;
	struct progress from;
	struct progress to;
} phases[PHASE_END] = {
	[PHASE_ADDRESS] = {
		"address", { .milestones = RDMATRACE_DID_RESOLVE_ADDR },
		{ .milestones = RDMATRACE_GOT_ADDR | OVER },
	},
	[PHASE_ROUTE] = {
		"route", { .milestones = RDMATRACE_DID_RESOLVE_ROUTE },
		{ .milestones = RDMATRACE_GOT_ROUTE | OVER },
	},
	[PHASE_ACCEPT] = {
		"accept", { .milestones = RDMATRACE_GOT_REQUEST },
		{ .milestones = RDMATRACE_DID_ACCEPT | RDMATRACE_DID_REJECT | OVER },
	},
	[PHASE_HANDSHAKE] = {
		"handshake",
		{ .milestones = RDMATRACE_DID_CONNECT | RDMATRACE_DID_ACCEPT,
		  .sent = RDMT_MSG_REQUESTS | RDMT_MSG(REP) },
		{ .milestones = RDMATRACE_ESTABLISHED | RDMATRACE_DISCONNECTED | OVER },
	},
	[PHASE_CONNECTED] = {
		"connected", { .milestones = RDMATRACE_ESTABLISHED },
		{ .milestones = RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED | OVER,
		  .sent = RDMT_MSG(DREQ) },
	},
	[PHASE_CLOSING] = {
		"closing", { .sent = RDMT_MSG(DREQ), .received = RDMT_MSG(DREQ) },
		{ .milestones = RDMATRACE_TIMED_OUT,
		  .sent = RDMT_MSG(DREP), .received = RDMT_MSG(DREP) },
	},
};

/*
 * Returns the record with which the end first reached any of these. NULL: it never did, or the step
 * before that record is missing, and so may have been the first.
 */
static const struct timeline_entry *find_edge(const struct timeline *timeline,
					      const struct progress *any)
{
	unsigned int step_before = 0;

	for (size_t i = 0; i < timeline->count; i++) {
		const struct progress *then = &timeline->entries[i].then;

		if (reached_any(then, any))
			return then->step == step_before + 1 ? &timeline->entries[i] : NULL;
		step_before = then->step;
	}
	return NULL;
}

/*
 * Returns the time of the entry, or if it lies within a call to rdma_cm, when that call began.
 * A call is recorded when it returns, and so comes after its effects.
 */
static uint64_t began_ns(const struct timeline *timeline, const struct timeline_entry *effect)
{
	const struct timeline_entry *call = effect;
	const struct timeline_entry *past_last = timeline->entries + timeline->count;

	while (call < past_last && call->type != RDMATRACE_CMA_CALL)
		call++;
	if (call < past_last && call->mono_ns - call->duration_ns < effect->mono_ns)
		return call->mono_ns - call->duration_ns;
	return effect->mono_ns;
}

bool phase_duration(const struct end *end, enum phase phase, uint64_t *ns)
{
	const struct timeline_entry *from = find_edge(end->timeline, &phases[phase].from);
	const struct timeline_entry *to = find_edge(end->timeline, &phases[phase].to);
	uint64_t from_ns;

	/* A failure can come before the phase has begun. */
	if (!from || !to || to->then.step < from->then.step)
		return false;
	/* A missed probe may hide the real edge. A direct end has no handshake to time. */
	if (!end->coverage.no_probe_missed || (phase == PHASE_HANDSHAKE && end->direct))
		return false;
	/* For a datagram end, ESTABLISHED only means that its lookup was answered. */
	if (phase == PHASE_CONNECTED && end_is(end, RDMATRACE_CONN_DATAGRAM))
		return false;
	/* An active end starts when rdma_resolve_addr() is called. */
	from_ns = phase == PHASE_ADDRESS ? end->start_ns : began_ns(end->timeline, from);
	*ns = to->mono_ns > from_ns ? to->mono_ns - from_ns : 0;
	return true;
}

const char *phase_name(enum phase phase)
{
	return phases[phase].name;
}
