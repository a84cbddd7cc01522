// SPDX-License-Identifier: GPL-2.0
/* What the tracer says about itself: lost, horizon, tracer.event and conn.evicted. */
#include "walk.h"

static const struct rdmt_name why_rows[] = {
	OWN_NAME(overrun, RDMATRACE_LOST_OVERRUN),
	OWN_NAME(missed, RDMATRACE_LOST_MISSED),
};

static const struct rdmt_names whys = NAMES(why_rows);

static const struct rdmt_name event_rows[] = {
	OWN_NAME(ATTACHED, RDMATRACE_TRACER_ATTACHED),
	OWN_NAME(DETACHED, RDMATRACE_TRACER_DETACHED),
	OWN_NAME(REFUSED, RDMATRACE_TRACER_REFUSED),
	OWN_NAME(EVENTS_CHANGED, RDMATRACE_TRACER_EVENTS_CHANGED),
};

static const struct rdmt_names events = NAMES(event_rows);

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

	rdmt_put_main(sink, KEY("why"), &whys, gap->why);
	put_gap(sink, gap);
	/* Missed hits can come to light hours later. */
	if (since_ns && since_ns <= now_ns &&
	    (gap->why == RDMATRACE_LOST_MISSED || rdmt_wants_all(sink)))
		rdmt_put_time(sink, KEY("since"),
			      le64_to_cpu(event->header->real_ns) - (now_ns - since_ns));
}

void rdmt_walk_horizon(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	rdmt_put_no_main(sink);
	put_gap(sink, event->body);
}

void rdmt_walk_tracer(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_tracer *tracer = event->body;

	rdmt_put_main(sink, KEY("event"), &events, le32_to_cpu(tracer->event));
	rdmt_put_name(sink, KEY("target"), tracer->target, sizeof(tracer->target));
	rdmt_put_flags(sink, KEY("groups"), &rdmt_groups, le32_to_cpu(tracer->groups));
}

void rdmt_walk_evicted(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_evicted *evicted = event->body;

	rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	rdmt_put_uint(sink, KEY("max_ids"), le32_to_cpu(evicted->max_ids));
}
