// SPDX-License-Identifier: GPL-2.0
/*
 * Draws an end and its peer as a sequence diagram. Their time lines are merged into one list of
 * events, each message is tied to its arrival, and the events become the lines of a table whose
 * middle column holds the arrows. Unlike a picture, a table wraps in a narrow window, breaks across
 * pages, and can be searched.
 */
#include <sys/param.h>

#include "report/report.h"

#define EVENTS_MAX	1024
#define LABEL_MAX	96
/* Times in a capture are untrusted. Within this limit, no sum of a few can overflow. */
#define TIME_LIMIT_NS	(INT64_MAX / 16)
/* Clocks drift, so a message may seem to arrive up to this long before it was sent. */
#define DRIFT_NS	(20 * (int64_t)RDMT_NS_PER_MS)
/* A message that takes longer is drawn with its time on the way, if both ends share a clock. */
#define SLOW_NS		(100 * (int64_t)RDMT_NS_PER_MS)
/* A line is a repeat if it equals one of this many lines before it. */
#define REPEAT_REACH	5
/* Of a long diagram, only this many lines from its start and from its end are drawn. */
#define LINES_KEPT	16

/* A passive end is on the right, and its peer on the left. Any other end is on the left. */
enum side { LEFT, RIGHT, SIDES };

/* What became of one copy of a message. */
enum arrival {
	RECEIVER_ABSENT,	/* the other end is not in the input */
	ARRIVED,
	PROVEN_LOST,		/* a verdict says so */
	NOT_RECEIVED,		/* a later copy arrived, and the receiver's records are complete */
	NOT_RECORDED,		/* the receiver has no record of it, but may lack some */
};

/* An entry of either end's time line. */
struct event {
	const struct timeline_entry *entry;
	const struct event *partner;	/* a message's arrival, or an arrival's message */
	int64_t ns;			/* from the left end's start */
	size_t order;			/* decides between events of the same time */
	enum side side;
	enum arrival arrival;		/* only for a message that was sent */
	bool late;			/* an answer to an end that had given up by then */
};

/* A row of the table: an arrow between the two ends, or a note beside one. */
struct line {
	char label[LABEL_MAX];
	const char *css_class;
	const char *remark;	/* or "" */
	enum side side;		/* of an arrow: where it starts */
	bool is_arrow;
	bool is_repeat;		/* it stands for `count` lines, from `ns` to `last_ns` */
	unsigned int count;
	int64_t ns;
	int64_t last_ns;
	int64_t transit_ns;	/* time on the way; 0: too short to mention */
};

struct diagram {
	const struct end *ends[SIDES];		/* one may be NULL */
	struct event events[EVENTS_MAX];
	size_t event_count;
	struct line lines[EVENTS_MAX + SIDES];	/* each side may add one for a failed transfer */
	size_t line_count;
	bool one_clock;				/* both ends are of one load */
	const char *clock_remark;		/* otherwise, how their clocks were aligned */
	bool cut_short;				/* there were more records than are kept */
};

/* The copies of one message that one side sent, and the other side's arrivals of that message. */
struct copies {
	struct event *sent[EVENTS_MAX];
	struct event *received[EVENTS_MAX];
	size_t sent_count;
	size_t received_count;
};

static bool is_send(const struct event *event)
{
	return event->entry->type == RDMATRACE_CM_SEND || event->entry->type == RDMATRACE_CM_RESEND;
}

static bool is_receive(const struct event *event)
{
	return event->entry->type == RDMATRACE_CM_RECV;
}

/* Merging the two time lines */

static int64_t clamp_ns(int64_t ns)
{
	return MAX(-TIME_LIMIT_NS, MIN(ns, TIME_LIMIT_NS));
}

/* A call is recorded as it returns. One that worked is drawn at its start, before its effects. */
static uint64_t shown_ns(const struct timeline_entry *entry)
{
	return entry->mono_ns - (entry->failed ? 0 : entry->duration_ns);
}

/* Until align_clocks(), the times of each side count from that side's own start. */
static void add_events(struct diagram *diagram, enum side side, const struct end *end)
{
	const struct timeline *timeline = end ? end->timeline : NULL;
	size_t i = 0;

	if (!timeline)
		return;
	for (; i < timeline->count && diagram->event_count < EVENTS_MAX; i++) {
		struct event *event = &diagram->events[diagram->event_count];
		uint64_t ns = shown_ns(&timeline->entries[i]);

		event->entry = &timeline->entries[i];
		event->ns = clamp_ns(later_by(ns, diagram->ends[side]->start_ns));
		event->order = diagram->event_count++;
		event->side = side;
	}
	diagram->cut_short |= timeline->omitted || i < timeline->count;
}

/* A request that was dropped and repeated makes a new passive end each time. All are drawn. */
static void add_right_side(struct diagram *diagram)
{
	const struct end *left = diagram->ends[LEFT], *right = diagram->ends[RIGHT];

	if (!right)
		return;
	if (!left || !right->connection || right->peer != left) {
		add_events(diagram, RIGHT, right);
		return;
	}
	for (const struct end *end = right->connection->ends; end; end = end->next)
		if (end->peer == left && end->load == right->load)
			add_events(diagram, RIGHT, end);
}

static void find_copies(struct copies *copies, struct diagram *diagram, enum side from,
			unsigned int message)
{
	copies->sent_count = 0;
	copies->received_count = 0;
	for (size_t i = 0; i < diagram->event_count; i++) {
		struct event *event = &diagram->events[i];

		if (event->entry->subject != message)
			continue;
		if (event->side == from && is_send(event))
			copies->sent[copies->sent_count++] = event;
		else if (event->side != from && is_receive(event))
			copies->received[copies->received_count++] = event;
	}
}

/*
 * Finds the @shift to add to the right side's times, or returns false if no message arrived.
 * No message arrives before its first copy was sent, so those from the left set a lower limit,
 * and those from the right an upper one. A limit is tight if some message lost no copy. The shift
 * is the only tight limit, or else the only known one, or else the middle of the two.
 */
static bool shift_by_messages(struct diagram *diagram, int64_t *shift)
{
	int64_t limit[SIDES] = { INT64_MIN, INT64_MAX };
	bool known[SIDES] = {}, tight[SIDES] = {};
	struct copies copies;

	for (enum side from = LEFT; from < SIDES; from++) {
		for (unsigned int message = RDMT_CM_REQ; message <= RDMT_CM_APR; message++) {
			int64_t transit;

			find_copies(&copies, diagram, from, message);
			if (!copies.sent_count || !copies.received_count)
				continue;
			transit = copies.received[0]->ns - copies.sent[0]->ns;
			if (from == LEFT)
				limit[LEFT] = MAX(limit[LEFT], -transit);
			else
				limit[RIGHT] = MIN(limit[RIGHT], transit);
			known[from] = true;
			tight[from] |= copies.sent_count == copies.received_count;
		}
	}
	if (!known[LEFT] && !known[RIGHT])
		return false;
	if (known[LEFT] && known[RIGHT] && tight[LEFT] == tight[RIGHT])
		*shift = (limit[LEFT] + limit[RIGHT]) / 2;
	else
		*shift = limit[tight[RIGHT] || !known[LEFT] ? RIGHT : LEFT];
	return true;
}

/* Moves the right side's events onto the left side's clock. @end is either, and has a peer. */
static void align_clocks(struct diagram *diagram, const struct end *end)
{
	enum alignment alignment = usual_alignment(end);
	int64_t lag_ns = later_than_peer_ns(end, end->start_ns, end->peer->start_ns, alignment);
	int64_t shift = end == diagram->ends[RIGHT] ? clamp_ns(lag_ns) : -clamp_ns(lag_ns);

	if (end->load == end->peer->load)
		diagram->one_clock = true;
	else if (shift_by_messages(diagram, &shift))
		diagram->clock_remark =
			" The two hosts' times are aligned by the messages that arrived.";
	else if (alignment == BY_CONNECTING)
		diagram->clock_remark =
			" The clocks differ, so the order between the hosts is a guess.";
	else
		diagram->clock_remark = " The order between the hosts rests on their clocks.";
	for (size_t i = 0; i < diagram->event_count; i++)
		if (diagram->events[i].side == RIGHT)
			diagram->events[i].ns += shift;
}

static int by_time(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return compare_numbers(a->order, b->order);
}

/*
 * Pairs each arrival with the first copy that is still free. Copies look alike, so if some went
 * missing, an arrival is paired with the latest one that was sent before it.
 */
static void pair_copies(struct copies *copies)
{
	for (size_t i = 0; i < copies->received_count; i++) {
		struct event *received = copies->received[i], *match = NULL;

		for (size_t k = 0; k < copies->sent_count; k++) {
			struct event *sent = copies->sent[k];

			if (sent->partner || sent->ns > received->ns + DRIFT_NS)
				continue;
			if (!match || copies->sent_count > copies->received_count)
				match = sent;
		}
		if (match) {
			match->partner = received;
			received->partner = match;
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

/* True if the event's message is an answer, and its receiver had timed out or withdrawn by then. */
static bool is_late(const struct diagram *diagram, const struct event *answer, enum side receiver)
{
	const unsigned int answers = RDMT_MSG(REP) | RDMT_MSG(RTU) | RDMT_MSG(DREP) |
				     RDMT_MSG(SIDR_REP);
	const struct end *end = diagram->ends[receiver];
	const struct clue *gave_up = end_clue(end, CLUE_TIMED_OUT) ?:
				     end_clue(end, CLUE_REJECT_SENT);

	if (!gave_up || !(RDMATRACE_MSG_BIT(answer->entry->subject) & answers))
		return false;
	for (const struct event *event = diagram->events; event < answer; event++)
		if (event->side == receiver && shown_ns(event->entry) >= gave_up->mono_ns)
			return true;
	return false;
}

/* Sets `arrival` and `late` for the copies of one message, once they have been paired. */
static void judge_copies(const struct diagram *diagram, struct copies *copies, enum side from)
{
	const struct end *sender = diagram->ends[from], *receiver = diagram->ends[!from];
	bool all_recorded = receiver && receiver->coverage.complete && !diagram->cut_short;
	bool later_arrived = false;

	for (size_t i = copies->sent_count; i--;) {
		struct event *sent = copies->sent[i];

		if (sent->partner)
			sent->arrival = ARRIVED;
		else if (proven_lost(sender, receiver, sent->entry->subject))
			sent->arrival = PROVEN_LOST;
		else if (later_arrived && all_recorded)
			sent->arrival = NOT_RECEIVED;
		else if (receiver)
			sent->arrival = NOT_RECORDED;
		later_arrived |= sent->arrival == ARRIVED;
		sent->late = receiver && sent->arrival != PROVEN_LOST &&
			     is_late(diagram, sent->partner ?: sent, !from);
	}
	for (size_t i = 0; i < copies->received_count; i++)
		copies->received[i]->late = is_late(diagram, copies->received[i], !from);
}

static void merge_timelines(struct diagram *diagram, const struct end *end)
{
	enum side own = end->role == ROLE_PASSIVE ? RIGHT : LEFT;
	struct copies copies;

	diagram->ends[own] = end;
	diagram->ends[!own] = end->peer;
	add_events(diagram, LEFT, diagram->ends[LEFT]);
	add_right_side(diagram);
	if (end->peer)
		align_clocks(diagram, end);
	qsort(diagram->events, diagram->event_count, sizeof(struct event), by_time);
	for (enum side from = LEFT; from < SIDES; from++) {
		for (unsigned int message = RDMT_CM_REQ; message <= RDMT_CM_APR; message++) {
			find_copies(&copies, diagram, from, message);
			pair_copies(&copies);
			judge_copies(diagram, &copies, from);
		}
	}
}

/* From events to lines */

static bool look_alike(const struct line *a, const struct line *b)
{
	if (a->side != b->side || strcmp(a->label, b->label) != 0)
		return false;
	return !strcmp(a->css_class, b->css_class) && !strcmp(a->remark, b->remark);
}

/* The first repeat of a line is drawn too. Further repeats only raise that one's count. */
static void add_line(struct diagram *diagram, struct line line, const char *label)
{
	snprintf(line.label, sizeof(line.label), "%s", label);
	for (size_t back = 1; back <= REPEAT_REACH && back <= diagram->line_count; back++) {
		struct line *earlier = &diagram->lines[diagram->line_count - back];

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
	diagram->lines[diagram->line_count++] = line;
}

/* Describes the event without what differs between a message's copies, so that they repeat. */
static void describe_event(struct strbuf *label, const struct event *event)
{
	struct timeline_entry plain = *event->entry;

	plain.retries = 0;
	plain.duplicate = false;
	buf_add_timeline_entry(label, &plain);
}

/* Takes a message that was sent, or an arrival whose sending is not in the records. */
static void add_arrow(struct diagram *diagram, const struct event *event)
{
	static const struct {
		const char *css_class;
		const char *remark;
	} styles[] = {
		[RECEIVER_ABSENT] = { "unseen", "" },
		[ARRIVED] = { "arrived", "" },
		[PROVEN_LOST] = { "lost", "lost" },
		[NOT_RECEIVED] = { "lost", "not received" },
		[NOT_RECORDED] = { "unseen", "no arrival recorded" },
	};
	enum arrival arrival = is_send(event) ? event->arrival : ARRIVED;
	struct line line = {
		.css_class = event->late ? "late" : styles[arrival].css_class,
		.remark = event->late ? "too late" : styles[arrival].remark,
		.side = is_send(event) ? event->side : !event->side,
		.is_arrow = true,
		.ns = event->ns,
	};
	struct strbuf label = {};

	if (event->partner && diagram->one_clock && event->partner->ns - event->ns > SLOW_NS)
		line.transit_ns = event->partner->ns - event->ns;
	describe_event(&label, event);
	add_line(diagram, line, label.text);
}

/* For each type of record: when it gets a note, and the words that come before its own. */
static const struct {
	enum { NEVER, ALWAYS, AFTER_RESOLUTION, IF_NOTABLE } when;
	const char *prefix;
} note_rules[RDMATRACE_TYPE_END] = {
#define NOT_DRAWN			{ NEVER, NULL }
#define DRAWN(prefix)			{ ALWAYS, prefix }
#define DRAWN_AFTER_RESOLUTION(prefix)	{ AFTER_RESOLUTION, prefix }
#define DRAWN_IF_NOTABLE(prefix)	{ IF_NOTABLE, prefix }
#define EVENT(type, route, find_clue, describe, note, ...) \
	[RDMATRACE_##type] = note,
#include "event_list.h"
#undef EVENT
};

static bool gets_note(const struct end *end, const struct timeline_entry *entry)
{
	switch (note_rules[entry->type].when) {
	case AFTER_RESOLUTION:
		/* Resolution is left out if it went well, and rdma_connect() followed. */
		if (entry->failed || end_has_cause(end, CAUSE_SLOW_RESOLUTION))
			return true;
		return reached(&entry->then, RDMATRACE_DID_CONNECT) ||
		       !reached(&end->now, RDMATRACE_DID_CONNECT);
	case IF_NOTABLE:
		/* A direct end has few records, so all of them are notable. */
		return entry->failed || entry->signal || end->direct;
	default:
		return note_rules[entry->type].when == ALWAYS;
	}
}

/* Takes an event that gets no arrow, or a late arrival, whose arrow was drawn as it was sent. */
static void add_note(struct diagram *diagram, const struct event *event)
{
	const struct timeline_entry *entry = event->entry;
	const char *prefix = note_rules[entry->type].prefix;
	bool at_exit = entry->type == RDMATRACE_QP_DESTROY && !entry->signal &&
		       diagram->ends[event->side]->owner_ending != OWNER_GOES_ON;
	struct line line = {
		.css_class = entry->failed || event->late ? "bad" : "fine",
		.remark = "",
		.side = event->side,
		.ns = event->ns,
	};
	struct strbuf label = {};

	buf_addf(&label, "%s%s", prefix, *prefix ? " " : "");
	if (at_exit)
		buf_add(&label, "at exit");
	else
		describe_event(&label, event);
	if (event->late)
		buf_add(&label, " arrives");
	add_line(diagram, line, label.text);
}

/* No record shows a transfer, but the status with which it failed says what was on the wire. */
static void add_failed_transfer(struct diagram *diagram, const struct event *event,
				const struct clue *failure)
{
	struct line line = {
		.css_class = "refusal",
		.remark = qp_failure_proves(failure, PROVES_STATUS) ? "" : "by the counters",
		.side = !event->side,
		.is_arrow = true,
		.ns = event->ns,
	};

	if (failure->codes.wc_status == RDMT_WC_RNR_RETRY_EXC_ERR) {
		add_line(diagram, line, "NAK: receiver not ready");
	} else if (failure->codes.wc_status == RDMT_WC_REM_ACCESS_ERR) {
		add_line(diagram, line, "NAK: access error");
	} else if (failure->codes.wc_status == RDMT_WC_RETRY_EXC_ERR) {
		line.css_class = "unanswered";
		line.side = event->side;
		add_line(diagram, line, "data, never acknowledged");
	}
}

static void make_lines(struct diagram *diagram)
{
	bool transfer_drawn[SIDES] = {};

	for (size_t i = 0; i < diagram->event_count; i++) {
		const struct event *event = &diagram->events[i];
		const struct end *end = diagram->ends[event->side];
		const struct clue *failure = end_clue(end, CLUE_QP_FAILED);

		if (failure && failure->mono_ns <= event->entry->mono_ns &&
		    !transfer_drawn[event->side]) {
			add_failed_transfer(diagram, event, failure);
			transfer_drawn[event->side] = true;
		}
		if (is_send(event) || (is_receive(event) && !event->partner))
			add_arrow(diagram, event);
		else if (is_receive(event) ? event->late : gets_note(end, event->entry))
			add_note(diagram, event);
	}
}

/* Writing the table. Its columns are the time, the left end, the arrows and the right end. */

static void write_label(struct document *doc, const struct line *line)
{
	/* In a narrow window, a long name may break after an underscore. */
	for (const char *at = line->label; *at; at++) {
		html_put(doc, "%s", (char []){ *at, '\0' });
		if (*at == '_')
			html_put(doc, "<wbr>");
	}
	if (*line->remark)
		html_put(doc, " <em>%s</em>", line->remark);
	if (line->transit_ns)
		html_put(doc, " <small>took %s</small>", duration_text(line->transit_ns).text);
	if (line->count > 1)
		html_put(doc, " <small>&times;%u in %s</small>", line->count,
			 duration_text(line->last_ns - line->ns).text);
}

static void write_line(struct document *doc, const struct line *line, int64_t start_ns)
{
	html_put(doc, "<tr><td>+%s", duration_text(line->ns - start_ns).text);
	if (line->is_arrow) {
		html_put(doc, "<td><td><div class=\"arrow %s %s\">",
			 line->side == LEFT ? "to-right" : "to-left", line->css_class);
		write_label(doc, line);
		html_put(doc, "</div><td>\n");
		return;
	}
	if (line->side == RIGHT)
		html_put(doc, "<td><td>");
	html_put(doc, "<td class=%s>", line->css_class);
	write_label(doc, line);
	html_markup(doc, line->side == LEFT ? "<td><td>\n" : "\n");
}

/* The heading of an end's column: its host, owner, address, device and QP. */
static void write_end(struct document *doc, const struct end *end)
{
	struct strbuf owner = {}, place = {};

	write_host_link(doc, host_index(doc, end->load));
	if (buf_add_owner(&owner, end))
		html_put(doc, "<small>%s</small>", owner.text);
	if (buf_add_src(&place, end, /* with_port= */ true))
		buf_add(&place, " ");
	buf_add_dev(&place, end_dev(end), /* port= */ 0);
	if (end->qpn)
		buf_addf(&place, " QP %u", end->qpn);
	html_put(doc, "<small>%s</small>", place.text);
}

/* The heading of the other column, if the end's peer is not in the input. */
static void write_absent_peer(struct document *doc, const struct end *end)
{
	struct strbuf address = {};

	if (end->peer_load)
		write_host_link(doc, host_index(doc, end->peer_load));
	if (buf_add_dst(&address, end, /* with_port= */ true))
		html_put(doc, "<small>%s</small><small>no records of this end</small>",
			 address.text);
}

static void write_verdict(struct document *doc, const struct end *end)
{
	html_put(doc, "<td>");
	if (end && end->verdict.rule)
		html_put(doc, "<span class=cause>%s</span>", cause_name(end->verdict.rule->cause));
	else if (end)
		html_put(doc, "<span class=tag>%s</span>", outcome_name(end->verdict.outcome));
}

static void write_table(struct document *doc, const struct diagram *diagram, const struct end *end)
{
	html_put(doc, "<table class=sequence><thead><tr>");
	for (enum side side = LEFT; side < SIDES; side++) {
		html_put(doc, "<td><th>");
		if (diagram->ends[side])
			write_end(doc, diagram->ends[side]);
		else
			write_absent_peer(doc, end);
	}
	html_put(doc, "<tbody>\n");
	for (size_t i = 0; i < diagram->line_count; i++) {
		if (i < LINES_KEPT || diagram->line_count - i <= LINES_KEPT)
			write_line(doc, &diagram->lines[i], diagram->lines[0].ns);
		else if (i == LINES_KEPT)
			html_put(doc, "<tr><td><td><td class=dim>%zu more<td>\n",
				 diagram->line_count - LINES_KEPT - LINES_KEPT);
	}
	html_put(doc, "<tr class=verdicts>");
	for (enum side side = LEFT; side < SIDES; side++) {
		html_put(doc, "<td>");
		write_verdict(doc, diagram->ends[side]);
	}
	html_put(doc, "</table>");
}

void write_diagram(struct document *doc, const struct end *end)
{
	bool complete = end->coverage.complete && (!end->peer || end->peer->coverage.complete);
	bool names_a_peer = end->dst.family || end->direct || end->tid;
	struct diagram *diagram;

	/* The diagram of a failure that involves no other end would only repeat its sentence. */
	if (!end->peer && !names_a_peer)
		return;
	diagram = rdmt_alloc(1, sizeof(*diagram));
	merge_timelines(diagram, end);
	make_lines(diagram);
	html_put(doc, "<figure>");
	write_table(doc, diagram, end);
	html_put(doc, "<figcaption>Begun at %s.%s%s</figcaption></figure>\n",
		 time_text((diagram->ends[LEFT] ?: end)->start_real_ns).text,
		 diagram->clock_remark ?: "",
		 complete && !diagram->cut_short ? "" : " Some records may be missing.");
	free(diagram);
}
