// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/conns.h"
#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "report/report.h"
#include "util/util.h"

#define STEPS_MAX	1024
/* Times in a capture are untrusted. Within this limit, no sum of a few can overflow. */
#define TIME_LIMIT_NS	(INT64_MAX / 16)
/* Clocks drift, so a message may seem to arrive so long before it was sent. */
#define DRIFT_NS	(20 * (int64_t)RDMT_NS_PER_MS)

/* The copies of one message from one side, and the arrivals of such a message at the other. */
struct flow {
	struct step *sent[STEPS_MAX];
	struct step *received[STEPS_MAX];
	size_t sent_count;
	size_t received_count;
};

static int64_t limited(uint64_t difference)
{
	int64_t ns = (int64_t)difference;

	return ns > TIME_LIMIT_NS ? TIME_LIMIT_NS : ns < -TIME_LIMIT_NS ? -TIME_LIMIT_NS : ns;
}

/* A call is recorded when it returns, but one that worked reads best before what it caused. */
static uint64_t shown_ns(const struct timeline_entry *entry)
{
	return entry->mono_ns - (entry->failed ? 0 : entry->duration_ns);
}

/* Until the sides are aligned, each counts from its own start. */
static void add_steps(struct exchange *exchange, enum side side, const struct end *end)
{
	const struct timeline *timeline = end->timeline;
	size_t i = 0;

	if (!timeline)
		return;
	for (; i < timeline->count && exchange->count < STEPS_MAX; i++, exchange->count++)
		exchange->steps[exchange->count] = (struct step){
			.entry = &timeline->entries[i],
			.ns = limited(shown_ns(&timeline->entries[i]) -
				      exchange->ends[side]->start_ns),
			.order = exchange->count,
			.side = side,
		};
	exchange->cut_short |= timeline->omitted || i < timeline->count;
}

/* A request that was dropped and repeated makes a new passive end each time. */
static void add_right_side(struct exchange *exchange)
{
	const struct end *left = exchange->ends[LEFT], *right = exchange->ends[RIGHT];

	if (!left || !right->connection || right->peer != left) {
		add_steps(exchange, RIGHT, right);
		return;
	}
	for (const struct end *end = right->connection->ends; end; end = end->next)
		if (end->peer == left && end->load == right->load)
			add_steps(exchange, RIGHT, end);
}

static void find_flow(struct flow *flow, const struct exchange *exchange, enum side from,
		      unsigned int message)
{
	flow->sent_count = 0;
	flow->received_count = 0;
	for (size_t i = 0; i < exchange->count; i++) {
		struct step *step = &exchange->steps[i];

		if (step->entry->subject != message)
			continue;
		if (step->side == from && step_sends(step))
			flow->sent[flow->sent_count++] = step;
		else if (step->side != from && step_receives(step))
			flow->received[flow->received_count++] = step;
	}
}

/*
 * Finds what to add to the right side's times. No message arrives before its first copy was sent,
 * which gives a limit from each direction. That limit is close if no copy was lost.
 */
static bool shift_by_messages(const struct exchange *exchange, struct flow *flow, int64_t *shift)
{
	int64_t limit[SIDES] = { INT64_MIN, INT64_MAX };
	bool known[SIDES] = {}, close[SIDES] = {};

	for (enum side from = LEFT; from < SIDES; from++) {
		for (unsigned int message = RDMT_CM_REQ; message <= RDMT_CM_APR; message++) {
			int64_t transit, bound;

			find_flow(flow, exchange, from, message);
			if (!flow->sent_count || !flow->received_count)
				continue;
			transit = flow->received[0]->ns - flow->sent[0]->ns;
			bound = from == LEFT ? -transit : transit;
			if (from == LEFT ? bound > limit[from] : bound < limit[from])
				limit[from] = bound;
			known[from] = true;
			close[from] |= flow->sent_count == flow->received_count;
		}
	}
	if (known[LEFT] && known[RIGHT] && close[LEFT] == close[RIGHT])
		*shift = (limit[LEFT] + limit[RIGHT]) / 2;
	else
		*shift = limit[close[RIGHT] || !known[LEFT] ? RIGHT : LEFT];
	return known[LEFT] || known[RIGHT];
}

/* @end is either of the two, and has the other as its peer. */
static void align(struct exchange *exchange, struct flow *flow, const struct end *end)
{
	int64_t sign = end == exchange->ends[RIGHT] ? 1 : -1;
	int64_t shift;

	exchange->alignment = usual_alignment(end);
	exchange->one_clock = end->load == end->peer->load;
	exchange->by_messages = !exchange->one_clock && shift_by_messages(exchange, flow, &shift);
	if (!exchange->by_messages)
		shift = sign * limited(later_than_peer_ns(end, end->start_ns, end->peer->start_ns,
							  exchange->alignment));
	for (size_t i = 0; i < exchange->count; i++)
		if (exchange->steps[i].side == RIGHT)
			exchange->steps[i].ns += shift;
}

static int by_time(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/*
 * Pairs each arrival with a copy that was sent. Copies look alike, so if some went missing, an
 * arrival is paired with the latest one sent before it.
 */
static void pair_copies(struct flow *flow)
{
	for (size_t i = 0; i < flow->received_count; i++) {
		struct step *arrival = flow->received[i], *copy = NULL;

		for (size_t k = 0; k < flow->sent_count; k++) {
			if (flow->sent[k]->partner || flow->sent[k]->ns > arrival->ns + DRIFT_NS)
				continue;
			if (!copy || flow->sent_count > flow->received_count)
				copy = flow->sent[k];
		}
		if (copy) {
			copy->partner = arrival;
			arrival->partner = copy;
		}
	}
}

static bool proven_lost(const struct end *sender, const struct end *receiver, unsigned int message)
{
	bool by_sender = sender->verdict.lost_message == message;
	bool by_receiver = receiver && receiver->verdict.lost_message == message;

	/* Either end can send these messages, but a verdict is about one direction only. */
	if (message == RDMT_CM_DREQ)
		return by_sender;
	if (message == RDMT_CM_DREP)
		return by_receiver;
	if (message == RDMT_CM_REJ && sender->role != ROLE_PASSIVE)
		return false;
	return by_sender || by_receiver;
}

/* True if the step is an answer, and its receiver had timed out or withdrawn before it. */
static bool is_late(const struct exchange *exchange, const struct step *answer, enum side receiver)
{
	const struct end *end = exchange->ends[receiver];
	const struct clue *gave_up = end_clue(end, CLUE_TIMED_OUT) ?:
				     end_clue(end, CLUE_REJECT_SENT);
	unsigned int message = answer->entry->subject;

	if (!gave_up || (message != RDMT_CM_REP && message != RDMT_CM_RTU &&
			 message != RDMT_CM_DREP && message != RDMT_CM_SIDR_REP))
		return false;
	for (const struct step *step = exchange->steps; step < answer; step++)
		if (step->side == receiver && shown_ns(step->entry) >= gave_up->mono_ns)
			return true;
	return false;
}

static void decide_fates(struct exchange *exchange, struct flow *flow, enum side from)
{
	const struct end *sender = exchange->ends[from], *receiver = exchange->ends[!from];
	bool later_arrived = false;

	for (size_t i = flow->sent_count; i--;) {
		struct step *copy = flow->sent[i];

		if (copy->partner)
			copy->fate = FATE_ARRIVED;
		else if (proven_lost(sender, receiver, copy->entry->subject))
			copy->fate = FATE_LOST;
		else if (later_arrived && receiver->coverage.complete && !exchange->cut_short)
			copy->fate = FATE_MISSED;
		else if (receiver)
			copy->fate = FATE_UNKNOWN;
		later_arrived |= copy->partner && receiver;
		copy->late = receiver && copy->fate != FATE_LOST &&
			     is_late(exchange, copy->partner ?: copy, !from);
	}
	for (size_t i = 0; i < flow->received_count; i++)
		flow->received[i]->late = is_late(exchange, flow->received[i], !from);
}

static void exchange_make(struct exchange *exchange, const struct end *end)
{
	enum side own = end->role == ROLE_PASSIVE ? RIGHT : LEFT;
	struct flow *flow = rdmt_alloc(1, sizeof(*flow));

	*exchange = (struct exchange){ .steps = rdmt_alloc(STEPS_MAX, sizeof(struct step)) };
	exchange->ends[own] = end;
	exchange->ends[!own] = end->peer;
	if (exchange->ends[LEFT])
		add_steps(exchange, LEFT, exchange->ends[LEFT]);
	if (exchange->ends[RIGHT])
		add_right_side(exchange);
	if (end->peer)
		align(exchange, flow, end);
	qsort(exchange->steps, exchange->count, sizeof(struct step), by_time);
	for (enum side from = LEFT; from < SIDES; from++) {
		for (unsigned int message = RDMT_CM_REQ; message <= RDMT_CM_APR; message++) {
			find_flow(flow, exchange, from, message);
			pair_copies(flow);
			decide_fates(exchange, flow, from);
		}
	}
	free(flow);
}

static void exchange_free(struct exchange *exchange)
{
	free(exchange->steps);
}

/*
 * Draws an exchange as a table whose middle column holds the arrows. Unlike a picture, that wraps
 * in a narrow window, breaks across pages, and can be searched.
 */

/*
 * A line that equals one of the last so many is drawn once more, as a repeat. Further copies only
 * raise that repeat's count.
 */
#define FOLD_REACH	5
/* Of a longer diagram, so many lines are drawn from each end. */
#define LINES_KEPT	16
#define LABEL_MAX	96
/* A message that takes longer than this is drawn with its time on the way. */
#define SLOW_NS		(100 * (int64_t)RDMT_NS_PER_MS)

struct line {
	char label[LABEL_MAX];
	const char *look;	/* its class in the style sheet */
	const char *remark;	/* or "" */
	enum side side;		/* of an arrow: where it starts */
	bool is_arrow;
	bool is_repeat;
	int64_t ns;
	int64_t last_ns;
	int64_t transit_ns;	/* time on the way; 0: too short to mention */
	unsigned int count;
};

struct lines {
	struct line *all;
	size_t count;
};

static bool look_alike(const struct line *a, const struct line *b)
{
	return a->side == b->side && !strcmp(a->label, b->label) && !strcmp(a->look, b->look) &&
	       !strcmp(a->remark, b->remark);
}

static void add_line(struct lines *lines, struct line line, const char *label)
{
	snprintf(line.label, sizeof(line.label), "%s", label);
	for (size_t back = 1; back <= FOLD_REACH && back <= lines->count; back++) {
		struct line *earlier = &lines->all[lines->count - back];

		if (!look_alike(earlier, &line))
			continue;
		if (earlier->is_repeat) {
			earlier->count++;
			earlier->last_ns = line.ns;
			return;
		}
		line.is_repeat = true;
	}
	line.count = 1;
	lines->all = array_grow(lines->all, lines->count, sizeof(line));
	lines->all[lines->count++] = line;
}

/* Names the message without what differs between its copies, so that they fold. */
static void buf_add_message(struct strbuf *label, const struct timeline_entry *entry)
{
	struct timeline_entry plain = *entry;

	plain.retries = 0;
	plain.duplicate = false;
	buf_add_timeline_entry(label, &plain);
}

static void add_message(struct lines *lines, const struct exchange *exchange,
			const struct step *step)
{
	static const char *const looks[][2] = {
		[FATE_NONE] = { "unseen", "" },
		[FATE_ARRIVED] = { "arrived", "" },
		[FATE_LOST] = { "lost", "lost" },
		[FATE_MISSED] = { "lost", "not received" },
		[FATE_UNKNOWN] = { "unseen", "no arrival recorded" },
	};
	enum fate fate = step_sends(step) ? step->fate : FATE_ARRIVED;
	struct line line = {
		.look = step->late ? "late" : looks[fate][0],
		.remark = step->late ? "too late" : looks[fate][1],
		.side = step_sends(step) ? step->side : !step->side,
		.is_arrow = true,
		.ns = step->ns,
	};
	struct strbuf label;

	if (step->partner && exchange->one_clock &&
	    step->partner->ns - step->ns > SLOW_NS)
		line.transit_ns = step->partner->ns - step->ns;
	buf_clear(&label);
	buf_add_message(&label, step->entry);
	add_line(lines, line, label.text);
}

/* True for a step of finding the peer, if that went well and a request followed. */
static bool is_preamble(const struct end *end, const struct timeline_entry *entry)
{
	return !entry->failed && reached(&end->now, RDMATRACE_DID_CONNECT) &&
	       !reached(&entry->then, RDMATRACE_DID_CONNECT) &&
	       !(end->verdict.rule && end->verdict.rule->cause == CAUSE_SLOW_RESOLUTION);
}

/* Whether a type of record is drawn, and the words that come before its own. */
struct label {
	enum { NEVER, ALWAYS, AFTER_RESOLUTION, IF_NOTABLE } when;
	const char *start;
};

#define NOT_DRAWN			{ NEVER, NULL }
#define DRAWN(start)			{ ALWAYS, start }
#define DRAWN_AFTER_RESOLUTION(start)	{ AFTER_RESOLUTION, start }
/* Only if it failed, came with a signal, or is one of the few steps that a direct end has. */
#define DRAWN_IF_NOTABLE(start)		{ IF_NOTABLE, start }

static const struct label labels[RDMATRACE_TYPE_END] = {
#define EVENT(type, route, find_clue, describe, label, ...)	[RDMATRACE_##type] = label,
#include "event_list.h"
#undef EVENT
};

/* Returns what to put before the record's own words, or NULL if a diagram is clearer without it. */
static const char *introduce(const struct end *end, const struct timeline_entry *entry)
{
	const struct label *label = &labels[entry->type];
	bool notable = entry->failed || entry->signal || end->direct;

	if (label->when == AFTER_RESOLUTION && is_preamble(end, entry))
		return NULL;
	return label->when == IF_NOTABLE && !notable ? NULL : label->start;
}

static void add_note(struct lines *lines, const struct end *end, const struct step *step)
{
	struct line line = { .remark = "", .side = step->side, .ns = step->ns };
	const char *start = introduce(end, step->entry);
	struct strbuf label;

	if (!start)
		return;
	buf_clear(&label);
	buf_add(&label, start);
	buf_add(&label, *start ? " " : "");
	if (step->entry->names == &rdmt_cm_messages)
		buf_add_message(&label, step->entry);
	else
		buf_add_timeline_entry(&label, step->entry);
	if (step->entry->type == RDMATRACE_QP_DESTROY && !step->entry->signal && end->owner_ending)
		buf_add(&label, "at exit");
	line.look = step->entry->failed ? "bad" : "fine";
	add_line(lines, line, label.text);
}

static void add_late_arrival(struct lines *lines, const struct step *step)
{
	struct line line = { .look = "bad", .remark = "", .side = step->side, .ns = step->ns };
	struct strbuf label;

	buf_clear(&label);
	buf_add_message(&label, step->entry);
	buf_add(&label, " arrives");
	add_line(lines, line, label.text);
}

/* No record shows a transfer, but the status with which it failed says what was on the wire. */
static void add_failed_transfer(struct lines *lines, const struct end *end, const struct step *step)
{
	const struct clue *broke = end_clue(end, CLUE_QP_FAILED);
	const char *doubt = qp_failure_proves(broke, PROVES_STATUS) ? "" : "by the counters";
	struct line line = { .look = "refusal", .remark = doubt, .side = !step->side,
			     .is_arrow = true, .ns = step->ns };

	if (broke->codes.wc_status == RDMT_WC_RNR_RETRY_EXC_ERR) {
		add_line(lines, line, "NAK: receiver not ready");
	} else if (broke->codes.wc_status == RDMT_WC_REM_ACCESS_ERR) {
		add_line(lines, line, "NAK: access error");
	} else if (broke->codes.wc_status == RDMT_WC_RETRY_EXC_ERR) {
		line.look = "unanswered";
		line.side = step->side;
		add_line(lines, line, "data, never acknowledged");
	}
}

static void find_lines(struct lines *lines, const struct exchange *exchange)
{
	bool transfer_drawn[SIDES] = {};

	for (size_t i = 0; i < exchange->count; i++) {
		const struct step *step = &exchange->steps[i];
		const struct end *end = exchange->ends[step->side];
		const struct clue *broke = end_clue(end, CLUE_QP_FAILED);

		if (broke && broke->mono_ns <= step->entry->mono_ns &&
		    !transfer_drawn[step->side]) {
			add_failed_transfer(lines, end, step);
			transfer_drawn[step->side] = true;
		}
		if (step_sends(step) || (step_receives(step) && !step->partner))
			add_message(lines, exchange, step);
		else if (!step_receives(step))
			add_note(lines, end, step);
		else if (step->late)
			add_late_arrival(lines, step);
	}
}

static void write_label(struct html *html, const struct line *line)
{
	/* In a narrow window, a long name may break where one of its words ends. */
	for (const char *at = line->label; *at; at++) {
		html_put(html, "%s", (char []){ *at, '\0' });
		if (*at == '_')
			html_put(html, "<wbr>");
	}
	if (*line->remark)
		html_put(html, " <em>%s</em>", line->remark);
	if (line->transit_ns) {
		html_put(html, " <small>took ");
		html_duration(html, line->transit_ns);
		html_put(html, "</small>");
	}
	if (line->count > 1) {
		html_put(html, " <small>&times;%u in ", line->count);
		html_duration(html, line->last_ns - line->ns);
		html_put(html, "</small>");
	}
}

static void write_line(struct html *html, const struct line *line, int64_t start_ns)
{
	html_put(html, "<tr><td>+");
	html_duration(html, line->ns - start_ns);
	if (line->is_arrow) {
		html_put(html, "<td><td><div class=\"arrow %s %s\">",
			 line->side == LEFT ? "to-right" : "to-left", line->look);
		write_label(html, line);
		html_put(html, "</div><td>\n");
		return;
	}
	if (line->side == RIGHT)
		html_put(html, "<td><td>");
	html_put(html, "<td class=%s>", line->look);
	write_label(html, line);
	html_markup(html, line->side == LEFT ? "<td><td>\n" : "\n");
}

static void write_end(const struct document *document, const struct end *end)
{
	const struct dev_name *dev = end_dev(end);
	struct strbuf buf;

	write_host_link(document, roster_host(&document->roster, end->load));
	buf_clear(&buf);
	if (buf_add_process(&buf, end->owner, sizeof(end->owner), end->pid))
		html_put(document->html, "<small>%s</small>", buf.text);
	buf_clear(&buf);
	if (buf_add_address(&buf, &end->src, true) || buf_add_lid(&buf, end, true))
		buf_add(&buf, " ");
	if (dev)
		buf_add_word(&buf, dev->text, dev->length);
	if (end->qpn)
		buf_addf(&buf, " QP %u", end->qpn);
	html_put(document->html, "<small>%s</small>", buf.text);
}

static void write_absent_peer(const struct document *document, const struct end *end)
{
	struct strbuf address;

	buf_clear(&address);
	if (end->peer_load)
		write_host_link(document, roster_host(&document->roster, end->peer_load));
	if (buf_add_address(&address, &end->dst, true) || buf_add_lid(&address, end, false))
		html_put(document->html, "<small>%s</small><small>no records of this end</small>",
			 address.text);
}

static void write_verdict(struct html *html, const struct end *end)
{
	html_put(html, "<td>");
	if (end && end->verdict.rule)
		html_put(html, "<span class=cause>%s</span>", cause_name(end->verdict.rule->cause));
	else if (end)
		html_put(html, "<span class=tag>%s</span>", outcome_name(end->verdict.outcome));
}

static const char *alignment_remark(const struct exchange *exchange)
{
	if (exchange->one_clock)
		return "";
	if (exchange->by_messages)
		return " The two hosts' times are aligned by the messages that arrived.";
	if (exchange->alignment == BY_CONNECTING)
		return " The clocks differ, so the order between the hosts is a guess.";
	return " The order between the hosts rests on their clocks.";
}

static void write_caption(struct html *html, const struct exchange *exchange, const struct end *end)
{
	bool whole = end->coverage.complete && (!end->peer || end->peer->coverage.complete) &&
		     !exchange->cut_short;

	html_put(html, "<figcaption>Begun at ");
	html_time(html, (exchange->ends[LEFT] ?: end)->start_real_ns);
	html_put(html, ".%s%s</figcaption>", end->peer ? alignment_remark(exchange) : "",
		 whole ? "" : " Some records may be missing.");
}

/* An end and its peer, as a sequence diagram. */
void write_diagram(const struct document *document, const struct end *end)
{
	struct html *html = document->html;
	struct lines lines = {};
	struct exchange exchange;

	/* A failure that involves no other end would only repeat its sentence. */
	if (!end->peer && !end->dst.family && !end->direct && !end->tid)
		return;
	exchange_make(&exchange, end);
	find_lines(&lines, &exchange);
	html_put(html, "<figure><table class=sequence><thead><tr><td>");
	for (enum side side = LEFT; side < SIDES; side++) {
		html_markup(html, side == LEFT ? "<th>" : "<td><th>");
		if (exchange.ends[side])
			write_end(document, exchange.ends[side]);
		else
			write_absent_peer(document, end);
	}
	html_put(html, "<tbody>\n");
	for (size_t i = 0; i < lines.count; i++) {
		if (i < LINES_KEPT || lines.count - i <= LINES_KEPT)
			write_line(html, &lines.all[i], lines.all->ns);
		else if (i == LINES_KEPT)
			html_put(html, "<tr><td><td><td class=dim>%zu more<td>\n",
				 lines.count - LINES_KEPT - LINES_KEPT);
	}
	html_put(html, "<tr class=verdicts><td>");
	write_verdict(html, exchange.ends[LEFT]);
	html_put(html, "<td>");
	write_verdict(html, exchange.ends[RIGHT]);
	html_put(html, "</table>");
	write_caption(html, &exchange, end);
	html_put(html, "</figure>\n");
	free(lines.all);
	exchange_free(&exchange);
}
