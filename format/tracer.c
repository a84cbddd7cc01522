// SPDX-License-Identifier: GPL-2.0
/*
 * The events in which rdmatrace reports on itself: gaps in the history, changes to its probes,
 * and the contents of its tables.
 */
#include "walk.h"

static const struct rdmt_name group_rows[] = {
	OWN_NAME(cma, BIT(RDMATRACE_GROUP_CMA)),
	OWN_NAME(cm, BIT(RDMATRACE_GROUP_CM)),
	OWN_NAME(umad, BIT(RDMATRACE_GROUP_UMAD)),
	OWN_NAME(qp, BIT(RDMATRACE_GROUP_QP)),
	OWN_NAME(dev, BIT(RDMATRACE_GROUP_DEV)),
	OWN_NAME(sa, BIT(RDMATRACE_GROUP_SA)),
	OWN_NAME(ipoib, BIT(RDMATRACE_GROUP_IPOIB)),
	OWN_NAME(verbs, BIT(RDMATRACE_GROUP_VERBS)),
	OWN_NAME(cq, BIT(RDMATRACE_GROUP_CQ)),
};

static const struct rdmt_names groups = NAMES(group_rows);

const char *rdmt_group_name(enum rdmatrace_group group)
{
	return group < RDMATRACE_GROUP_END ? rdmt_name(&groups, BIT(group)) : NULL;
}

static const struct rdmt_name lost_reason_rows[] = {
	OWN_NAME(overrun, RDMATRACE_LOST_OVERRUN),
	OWN_NAME(missed, RDMATRACE_LOST_MISSED),
};

static const struct rdmt_names lost_reasons = NAMES(lost_reason_rows);

static const struct rdmt_name tracer_event_rows[] = {
	OWN_NAME(ATTACHED, RDMATRACE_TRACER_ATTACHED),
	OWN_NAME(DETACHED, RDMATRACE_TRACER_DETACHED),
	OWN_NAME(REFUSED, RDMATRACE_TRACER_REFUSED),
	OWN_NAME(EVENTS_CHANGED, RDMATRACE_TRACER_EVENTS_CHANGED),
};

static const struct rdmt_names tracer_events = NAMES(tracer_event_rows);

static void put_gap(struct rdmt_sink *sink, const struct rdmatrace_gap *gap)
{
	if (gap->kprobes_off)
		rdmt_put_bool(sink, KEY("kprobes_off"), true);
	else
		rdmt_put_uint(sink, KEY("count"), le64_to_cpu(gap->count));
	if (gap->packets_only)
		rdmt_put_bool(sink, KEY("packets_only"), true);
	if (gap->calls_only)
		rdmt_put_bool(sink, KEY("calls_only"), true);
}

void rdmt_walk_lost(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_gap *gap = event->body;
	__u64 now_ns = le64_to_cpu(event->header->mono_ns), since_ns = le64_to_cpu(gap->since_ns);

	rdmt_put_main(sink, KEY("why"), &lost_reasons, gap->why);
	put_gap(sink, gap);
	if (!since_ns || since_ns > now_ns)
		return;
	/* A brief line has `since` for missed probe hits, which may be noticed hours later. */
	if (gap->why == RDMATRACE_LOST_MISSED || rdmt_wants_all(sink))
		rdmt_put_earlier_time(sink, KEY("since"), event->header, gap->since_ns);
}

void rdmt_walk_horizon(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	rdmt_put_no_main(sink);
	put_gap(sink, event->body);
}

void rdmt_walk_tracer(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_tracer *tracer = event->body;

	rdmt_put_main(sink, KEY("event"), &tracer_events, le32_to_cpu(tracer->event));
	rdmt_put_name(sink, KEY("target"), tracer->target, sizeof(tracer->target));
	rdmt_put_flags(sink, KEY("groups"), &groups, le32_to_cpu(tracer->groups));
}

void rdmt_walk_evicted(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_evicted *evicted = event->body;

	rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	rdmt_put_uint(sink, KEY("max_ids"), le32_to_cpu(evicted->max_ids));
}

/* The records of a snapshot, which say how things stand, not what has happened. */

enum { STATE_CONNECTING, STATE_ESTABLISHED, STATE_CLOSING, STATE_FAILED, STATE_LISTENING };

static const struct rdmt_name open_state_rows[] = {
	OWN_NAME(CONNECTING, STATE_CONNECTING),
	OWN_NAME(ESTABLISHED, STATE_ESTABLISHED),
	OWN_NAME(CLOSING, STATE_CLOSING),
	OWN_NAME(FAILED, STATE_FAILED),
	OWN_NAME(LISTENING, STATE_LISTENING),
};

static const struct rdmt_names open_states = NAMES(open_state_rows);

static const struct rdmt_name open_source_rows[] = {
	OWN_NAME(table, RDMATRACE_OPEN_FROM_TABLE),
	OWN_NAME(netlink, RDMATRACE_OPEN_FROM_NETLINK),
};

static const struct rdmt_names open_sources = NAMES(open_source_rows);

static unsigned int state_of(__u32 milestones)
{
	if (milestones & RDMATRACE_DID_LISTEN)
		return STATE_LISTENING;
	if (milestones & RDMATRACE_FAILED)
		return STATE_FAILED;
	if (milestones & (RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED))
		return STATE_CLOSING;
	return milestones & RDMATRACE_ESTABLISHED ? STATE_ESTABLISHED : STATE_CONNECTING;
}

void rdmt_walk_open(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_open *open = event->body;
	const struct rdmatrace_conn *conn = event->conn;

	/* The state is unknown if the id is older than the module, and has done nothing since. */
	if (conn && conn->milestones)
		rdmt_put_main(sink, KEY("state"), &open_states,
			      state_of(le32_to_cpu(conn->milestones)));
	else
		rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	if (open->backlog)
		rdmt_put_uint(sink, KEY("backlog"), le32_to_cpu(open->backlog));
	if (conn && conn->flags & RDMATRACE_CONN_DIRECT) {
		rdmt_put_qpn(sink, le32_to_cpu(conn->qpn));
		rdmt_put_remote_qpn(sink, le32_to_cpu(conn->remote_qpn));
	}
	if (!rdmt_wants_all(sink))
		return;
	rdmt_put_enum(sink, KEY("source"), &open_sources, open->source);
	rdmt_put_path(sink, event);
}

void rdmt_walk_repeats(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_repeats *repeats = event->body;
	const char *type = rdmt_type_name(le16_to_cpu(repeats->type));

	rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	if (type)
		rdmt_put_name(sink, KEY("of"), type, __builtin_strlen(type));
	rdmt_put_uint(sink, KEY("count"), le64_to_cpu(repeats->count));
	rdmt_put_earlier_time(sink, KEY("since"), event->header, repeats->first_ns);
	rdmt_put_earlier_time(sink, KEY("until"), event->header, repeats->last_ns);
}
