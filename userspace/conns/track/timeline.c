// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "util/util.h"

/* Enough for every retry of a request, with its MRAs, and a close. */
#define MOMENTS_MAX	256
#define MOMENTS_AT_ONCE	8

static void name(struct moment *moment, const struct rdmt_names *names, unsigned int subject)
{
	moment->names = names;
	moment->subject = subject;
}

static void describe_message(struct moment *moment, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;

	name(moment, &rdmt_cm_messages, le16_to_cpu(msg->attr_id));
	moment->duplicate = msg->duplicate;
	moment->code = event->type == RDMATRACE_CM_SENT ? msg->wc_status : message_code(event);
	if (event->type == RDMATRACE_CM_RESEND || event->type == RDMATRACE_CM_SENT)
		moment->retries = msg->retries;
}

static void describe_verb(struct moment *moment, const struct rdmatrace_verbs_call *call)
{
	name(moment, rdmt_names_of_call(call), le32_to_cpu(call->call));
	moment->code = le32_to_cpu(call->ret);
	moment->duration_ns = le64_to_cpu(call->duration_ns);
}

static void describe_join(struct moment *moment, const struct rdmt_event *event)
{
	unsigned int status = rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS);
	const struct rdmatrace_sa *sa = event->body;

	if (sa->answered)
		name(moment, rdmt_mad_statuses(RDMT_CLASS_SA, status), status);
	else
		name(moment, &rdmt_wc_statuses, sa->wc_status);
}

static void describe_qp_error(struct moment *moment, const struct rdmatrace_qp_error *error)
{
	if (error->source == RDMATRACE_FROM_COMPLETION)
		name(moment, &rdmt_wc_statuses, error->wc_status);
	else if (error->source == RDMATRACE_FROM_EVENT)
		name(moment, &rdmt_dev_events, error->event);
	else
		name(moment, &rdmt_qp_states, RDMT_QP_STATE_ERR);
}

static void describe(struct moment *moment, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *cma_event = event->body;
	const struct rdmatrace_qp_destroy *destroy = event->body;
	const struct rdmatrace_cm_event *cm_event = event->body;
	const struct rdmatrace_refusal *refusal = event->body;
	const struct rdmatrace_dev_event *dev = event->body;
	const struct rdmatrace_cma_call *call = event->body;
	const struct rdmatrace_qp_modify *qp = event->body;

	/* No default, so that the compiler asks what a new type means here. */
	switch (event->type) {
	case RDMATRACE_CMA_EVENT:
		name(moment, &rdmt_cma_events, le32_to_cpu(cma_event->event));
		moment->code = le32_to_cpu(cma_event->status);
		break;
	case RDMATRACE_CMA_CALL:
		name(moment, &rdmt_calls, le16_to_cpu(call->call));
		moment->code = call->signal ?: le32_to_cpu(call->ret);
		moment->duration_ns = le64_to_cpu(call->duration_ns);
		break;
	case RDMATRACE_CM_SEND:
	case RDMATRACE_CM_RESEND:
	case RDMATRACE_CM_RECV:
	case RDMATRACE_CM_SENT:
		describe_message(moment, event);
		break;
	case RDMATRACE_CM_EVENT:
		name(moment, &rdmt_cm_events, le32_to_cpu(cm_event->event));
		break;
	case RDMATRACE_CMA_HANDLER:
	case RDMATRACE_CM_HANDLER:
	case RDMATRACE_CM_DROP:
		moment->code = le32_to_cpu(refusal->ret);
		break;
	case RDMATRACE_QP_MODIFY:
		if (le16_to_cpu(qp->fields) & RDMATRACE_QP_STATE)
			name(moment, &rdmt_qp_states, qp->qp_state);
		moment->code = le32_to_cpu(qp->ret);
		moment->duration_ns = le64_to_cpu(qp->duration_ns);
		break;
	case RDMATRACE_DEV_EVENT:
		name(moment, &rdmt_dev_events, le32_to_cpu(dev->event));
		break;
	case RDMATRACE_QP_DESTROY:
		moment->code = destroy->signal;
		break;
	case RDMATRACE_QP_ERROR:
		describe_qp_error(moment, event->body);
		break;
	case RDMATRACE_VERBS_CALL:
		describe_verb(moment, event->body);
		break;
	case RDMATRACE_SA_REPLY:
		describe_join(moment, event);
		break;
	case RDMATRACE_CM_NO_LISTENER:
	case RDMATRACE_LOST ... RDMATRACE_TRACER_EVENT:
	case RDMATRACE_UMAD_WRITE ... RDMATRACE_UMAD_READ_SEND:
	case RDMATRACE_SA_QUERY:
	case RDMATRACE_IPOIB_EVENT ... RDMATRACE_IPOIB_RECV_DONE:
	case RDMATRACE_CONN_OPEN:
	case RDMATRACE_CONN_REPEATS:
	case RDMATRACE_CONN_EVICTED:
	case RDMATRACE_PORT_COUNTERS ... RDMATRACE_PORT_GID:
	case RDMATRACE_TYPE_END:
		break;
	}
}

struct timeline *timeline_new(void)
{
	return rdmt_alloc(1, sizeof(struct timeline));
}

static void insert(struct end *end, size_t at, const struct progress *then,
		   const struct rdmt_event *event)
{
	struct timeline *line = end->timeline;

	if (line->count == MOMENTS_MAX) {
		line->omitted++;
		return;
	}
	if (line->count++ % MOMENTS_AT_ONCE == 0)
		line = rdmt_realloc(line, 1, offsetof(struct timeline,
						      moments[line->count + MOMENTS_AT_ONCE]));
	end->timeline = line;
	memmove(&line->moments[at + 1], &line->moments[at],
		(line->count - 1 - at) * sizeof(*line->moments));
	line->moments[at] = (struct moment){
		.mono_ns = le64_to_cpu(event->header->mono_ns),
		.then = *then,
		.type = event->type,
		.error = rdmt_event_failed(event),
	};
	describe(&line->moments[at], event);
}

void timeline_note(struct end *end, const struct progress *then, const struct rdmt_event *event)
{
	const struct timeline *line = end->timeline;
	size_t at = line->count;

	while (at && line->moments[at - 1].then.step > then->step)
		at--;
	if (!at || line->moments[at - 1].then.step != then->step)
		insert(end, at, then, event);
}

void timeline_note_outside(struct end *end, const struct rdmt_event *event)
{
	if (end->timeline)
		insert(end, end->timeline->count, &end->now, event);
}
