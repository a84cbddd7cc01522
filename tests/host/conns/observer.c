// SPDX-License-Identifier: GPL-2.0
/* Which entry each probe finds or makes is copied from module/probes/cm/ and cma/. */
#include <stdlib.h>
#include <string.h>

#include "../unit/unit.h"
#include "actor.h"
#include "conns/track/track.h"
#include "format.h"
#include "observer.h"

#define ENDS_MAX	64
#define AWAITS_ANSWER	(RDMT_MSG_REQUESTS | RDMT_MSG(REP) | RDMT_MSG(DREQ))

/* The entries by which the module can find one real end. They may be one, several or none. */
struct entries {
	__le64 true_serial;
	struct rdmt_state *by_id, *by_local_id, *by_request;
	bool request_handled;
};

struct observer {
	const struct handicaps *handicaps;
	struct recording *seen;
	struct entries ends[ENDS_MAX];
	struct rdmt_state table[3 * ENDS_MAX];
	struct rdmt_state spare;
	size_t used;
	uint64_t seq[2];

	/* The record in hand. */
	const struct rdmt_event *event;
	struct entries *end;
	uint64_t now_ns;
};

static bool within(struct span span, uint64_t ns)
{
	return ns >= span.from_ns && ns < span.to_ns;
}

static void emit(struct observer *observer, struct rdmt_event event, bool error)
{
	const struct handicaps *handicaps = observer->handicaps;
	static const struct rdmt_filter_note note = { .omissions = RDMT_OMITS_EVENTS };
	bool filtered = handicaps->types_left_out || handicaps->errors_only;
	struct rdmatrace_gap gap = { .since_ns = cpu_to_le64(observer->now_ns),
				     .why = RDMATRACE_LOST_OVERRUN };
	struct rdmatrace_header header = {
		.flags = cpu_to_le16(error ? RDMATRACE_ERROR : 0),
		.seq = cpu_to_le64(observer->seq[error]++),
		.mono_ns = cpu_to_le64(observer->now_ns),
		.real_ns = cpu_to_le64(observer->now_ns),
	};

	if (event.type != RDMATRACE_LOST) {
		if (unit_random() % 100 < handicaps->lost_percent)
			event = (struct rdmt_event){ .type = RDMATRACE_LOST, .body = &gap };
		else if (handicaps->types_left_out >> event.type & 1 ||
			 (handicaps->errors_only && !error))
			return;
	}
	event.header = &header;
	recording_add(observer->seen, &(struct rdmt_item){
		event, handicaps->source, .filters = filtered ? &note : NULL,
	});
}

static void record(struct observer *observer, struct rdmt_state *state, const void *body,
		   bool error)
{
	struct rdmt_event event = *observer->event;

	if (state && state->info.serial)
		rdmt_state_before_record(state);
	event.conn = state ? &state->info : NULL;
	event.body = body;
	emit(observer, event, error);
	if (state)
		rdmt_state_after_record(state);
}

static void describe(const struct observer *observer, struct rdmt_state *state)
{
	const struct rdmatrace_conn *real = observer->event->conn;

	memcpy(state->info.src, real->src, sizeof(real->src));
	memcpy(state->info.dst, real->dst, sizeof(real->dst));
	state->info.sport = real->sport;
	state->info.dport = real->dport;
	state->info.src_family = real->src_family;
	state->info.dst_family = real->dst_family;
}

static struct rdmt_state *new_entry(struct observer *observer)
{
	struct rdmt_state *state = &observer->table[observer->used];

	if (within(observer->handicaps->table_full, observer->now_ns))
		return NULL;
	state->info.serial = cpu_to_le64(++observer->used);
	return state;
}

/* rdma_cm */

static struct rdmt_state *take_in(struct observer *observer, struct rdmt_state *state)
{
	if (state) {
		rdmt_state_mark(state, RDMATRACE_CONN_HAS_ID);
		observer->end->by_id = state;
	} else {
		state = memset(&observer->spare, 0, sizeof(*state));
	}
	describe(observer, state);
	return state;
}

static struct rdmt_state *entry_of_id(struct observer *observer, bool unused)
{
	struct rdmt_state *state = observer->end->by_id;

	if (state)
		return state;
	state = take_in(observer, new_entry(observer));
	if (!unused)
		rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
	return state;
}

static struct rdmt_state *entry_of_new_id(struct observer *observer)
{
	struct rdmt_state *state;

	if (observer->end->request_handled)
		return take_in(observer, observer->end->by_request);
	state = take_in(observer, new_entry(observer));
	rdmt_state_begin(state, RDMATRACE_CONN_PASSIVE, observer->now_ns);
	rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
	return state;
}

static void on_cma_event(struct observer *observer, const struct rdmatrace_cma_event *body)
{
	unsigned int which = le32_to_cpu(body->event);
	struct rdmt_state *state = which == RDMT_CMA_CONNECT_REQUEST ? entry_of_new_id(observer) :
								       entry_of_id(observer, false);

	record(observer, state, body,
	       rdmt_state_cma_event(state, which, le32_to_cpu(body->status)));
}

static void on_call(struct observer *observer, const struct rdmatrace_cma_call *body)
{
	struct rdmt_call call = { observer->now_ns, .name = le16_to_cpu(body->call) };
	struct rdmt_state *state = entry_of_id(observer, call.name == RDMATRACE_CALL_RESOLVE_ADDR);

	if (call.name == RDMATRACE_CALL_DESTROY_ID) {
		record(observer, state, body, rdmt_state_destroyed(state, body->signal));
		/* Its DREQ is sent after this, and cannot find the entry by the id any more. */
		observer->end->by_id = NULL;
		return;
	}
	rdmt_state_call_entered(state, &call);
	record(observer, state, body,
	       rdmt_state_call_returned(state, &call, le32_to_cpu(body->ret)));
}

/* ib_cm */

static struct rdmt_state *link_local_id(struct observer *observer, struct rdmt_state *state)
{
	if (state) {
		state->info.local_id = observer->event->conn->local_id;
		observer->end->by_local_id = state;
	}
	return state;
}

static void note_request(struct observer *observer, struct rdmt_state *state,
			 enum rdmatrace_conn_flag role)
{
	describe(observer, state);
	rdmt_state_begin(state, role, observer->now_ns);
	state->info.tid = observer->event->conn->tid;
}

static struct rdmt_state *entry_of_message(struct observer *observer, unsigned int bit)
{
	enum rdmatrace_type type = observer->event->type;
	struct entries *end = observer->end;
	struct rdmt_state *state = end->by_local_id;

	if (type == RDMATRACE_CM_RECV && bit == RDMT_MSG(REQ)) {
		if (end->by_request)
			return end->by_request;
		end->by_request = new_entry(observer);
		if (end->by_request)
			note_request(observer, end->by_request, RDMATRACE_CONN_PASSIVE);
		return end->by_request;
	}
	if (!state && bit & (RDMT_MSG(REJ) | RDMT_MSG(MRA)))
		return end->by_request;
	if (state || type != RDMATRACE_CM_SEND || !(bit & AWAITS_ANSWER))
		return state;
	state = !end->by_id && bit == RDMT_MSG(REQ) ? new_entry(observer) : end->by_id;
	link_local_id(observer, state);
	if (state && bit == RDMT_MSG(REQ))
		note_request(observer, state, RDMATRACE_CONN_ACTIVE);
	return state;
}

static void on_message(struct observer *observer, struct rdmatrace_cm_msg body)
{
	unsigned int bit = RDMATRACE_MSG_BIT(le16_to_cpu(body.attr_id)), kind = RDMT_MESSAGE_ERROR;
	struct rdmt_state *state = entry_of_message(observer, bit);

	if (observer->event->type == RDMATRACE_CM_SEND)
		kind = rdmt_state_sent(state, bit, bit == RDMT_MSG(REJ));
	else if (observer->event->type == RDMATRACE_CM_RECV)
		kind = rdmt_state_received(state, bit, bit == RDMT_MSG(REJ));
	else if (observer->event->type == RDMATRACE_CM_SENT)
		kind = rdmt_state_send_done(state, bit, body.wc_status) ? RDMT_MESSAGE_ERROR : 0;
	else if (state)
		rdmt_state_resent(state, bit);
	body.duplicate = !!(kind & RDMT_MESSAGE_DUPLICATE);
	record(observer, state, &body, kind & RDMT_MESSAGE_ERROR);
}

static void on_cm_event(struct observer *observer, const struct rdmatrace_cm_event *body)
{
	unsigned int which = le32_to_cpu(body->event);
	struct entries *end = observer->end;
	struct rdmt_state *state = end->by_local_id ?: end->by_id;

	if (which == RDMT_CM_EVENT_REQ_RECEIVED) {
		state = end->by_request ?: new_entry(observer);
		if (end->by_request) {
			rdmt_state_request_taken(state);
		} else if (state) {
			rdmt_state_begin(state, RDMATRACE_CONN_PASSIVE, observer->now_ns);
			rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
			state->info.remote_id = observer->event->conn->remote_id;
		}
		end->by_request = state;
		end->request_handled = state;
	}
	record(observer, link_local_id(observer, state), body,
	       rdmt_state_cm_event(state, which, true));
}

static void on_record(struct observer *observer)
{
	const struct rdmt_event *event = observer->event;
	const struct rdmatrace_dev_event *dev = event->body;
	struct rdmt_state *state = observer->end->by_local_id;

	switch (event->type) {
	case RDMATRACE_CMA_EVENT:
		on_cma_event(observer, event->body);
		break;
	case RDMATRACE_CMA_CALL:
		on_call(observer, event->body);
		break;
	case RDMATRACE_CM_SEND ... RDMATRACE_CM_SENT:
		on_message(observer, *(const struct rdmatrace_cm_msg *)event->body);
		break;
	case RDMATRACE_CM_EVENT:
		on_cm_event(observer, event->body);
		break;
	case RDMATRACE_CM_NO_LISTENER:
		state = observer->end->by_request;
		if (state)
			rdmt_state_refused(state, event->type);
		record(observer, state, event->body, true);
		break;
	case RDMATRACE_DEV_EVENT:
		/* An entry knows its QP if it saw the message that names it. */
		if (state && !(state->info.sent & cpu_to_le16(RDMT_MSG(REQ) | RDMT_MSG(REP))))
			state = NULL;
		if (state)
			rdmt_state_qp_event(state, le32_to_cpu(dev->event), false);
		record(observer, state, dev, rdmt_dev_event_is_error(le32_to_cpu(dev->event)));
		break;
	default:
		abort();
	}
}

static bool comes_from_a_tracepoint(const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *call = event->body;

	return event->type == RDMATRACE_CMA_EVENT ||
	       (event->type == RDMATRACE_CMA_CALL &&
		le16_to_cpu(call->call) == RDMATRACE_CALL_DESTROY_ID);
}

static void report_kprobes_off(struct observer *observer)
{
	struct rdmatrace_gap gap = {
		.since_ns = cpu_to_le64(observer->handicaps->kprobes_off.from_ns),
		.why = RDMATRACE_LOST_MISSED,
	};

	emit(observer, (struct rdmt_event){ .type = RDMATRACE_LOST, .body = &gap }, true);
}

void observe(struct recording *seen, const struct recording *truth,
	     const struct handicaps *handicaps)
{
	struct observer observer = { .handicaps = handicaps, .seen = seen };
	bool unreported = false;

	for (size_t i = 0; i < truth->count; i++) {
		const struct rdmt_item *item = &truth->items[i];
		const struct rdmt_event *event = &item->event;
		uint64_t ns = le64_to_cpu(event->header->mono_ns);
		bool off = within(handicaps->kprobes_off, ns);

		if (item->source != handicaps->source || ns < handicaps->loaded_ns)
			continue;
		observer.event = event;
		observer.now_ns = ns;
		set_clock(ns);
		for (observer.end = observer.ends; observer.end->true_serial; observer.end++)
			if (observer.end->true_serial == event->conn->serial)
				break;
		observer.end->true_serial = event->conn->serial;

		if (unreported && !off)
			report_kprobes_off(&observer);
		unreported = off;
		if (!off || comes_from_a_tracepoint(event))
			on_record(&observer);
	}
	if (unreported)
		report_kprobes_off(&observer);
}
