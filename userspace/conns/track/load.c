// SPDX-License-Identifier: GPL-2.0
/* Keeps what concerns a whole load of the module: above all, which of its records are missing. */
#include "conns/track/track.h"

#define SPANS_MAX	1024
#define CPUS_MAX	8192
#define DEVS_MAX	1024
#define LISTENERS_MAX	4096
/* The groups of events without which connections cannot be followed. */
#define NEEDED_GROUPS	(BIT(RDMATRACE_GROUP_CMA) | BIT(RDMATRACE_GROUP_CM))

/* The sequence numbers that were seen of one of the module's rings. */
struct ring_seen {
	uint64_t first_seq;
	uint64_t first_ns;
	uint64_t next_seq;	/* 0: nothing was seen of the ring */
};

/* Halves the number of gaps. That can only add doubt, and never hides a gap. */
static void join_neighbours(struct gaps *gaps)
{
	gaps->count /= 2;
	for (size_t i = 0; i < gaps->count; i++)
		gaps->spans[i] = (struct span){ gaps->spans[2 * i].from_ns,
						gaps->spans[2 * i + 1].to_ns };
}

/* Gaps come in the order of their @to_ns, so only the last spans can touch a new one. */
void gaps_add(struct gaps *gaps, uint64_t from_ns, uint64_t to_ns)
{
	if (from_ns > to_ns)
		from_ns = 0;	/* an impossible start counts as unknown */
	while (gaps->count && gaps->spans[gaps->count - 1].to_ns >= from_ns) {
		struct span last = gaps->spans[--gaps->count];

		if (last.from_ns < from_ns)
			from_ns = last.from_ns;
		if (last.to_ns > to_ns)
			to_ns = last.to_ns;
	}
	if (gaps->count == SPANS_MAX)
		join_neighbours(gaps);
	gaps->spans = array_grow(gaps->spans, gaps->count, sizeof(*gaps->spans));
	gaps->spans[gaps->count++] = (struct span){ from_ns, to_ns };
}

bool gaps_overlap(const struct gaps *gaps, uint64_t from_ns, uint64_t to_ns)
{
	size_t low = 0, high = gaps->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (gaps->spans[middle].to_ns < from_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < gaps->count && gaps->spans[low].from_ns <= to_ns;
}

static void note_gap(struct load *load, const struct rdmt_event *event, uint64_t now)
{
	const struct rdmatrace_gap *gap = event->body;
	uint64_t since = event->type == RDMATRACE_LOST ? le64_to_cpu(gap->since_ns) : 0;

	if (gap->calls_only)
		gaps_add(&load->calls_missed, since, now);
	if (gap->packets_only || gap->calls_only)
		return;
	gaps_add(&load->lost, since, now);
	if (gap->why != RDMATRACE_LOST_MISSED)
		return;
	/* The records of the misses that followed were routine ones, and may be overwritten. */
	if (is_before_horizon(event) && !gap->kprobes_off)
		now += RDMATRACE_MISSED_PERIOD_NS;
	gaps_add(&load->missed, since, now);
}

/* Takes a tracer.event, which says which groups of events are being recorded. */
static void note_groups(struct load *load, const struct rdmatrace_tracer *tracer, uint64_t now)
{
	if (load->groups_off_since_ns)
		gaps_add(&load->lost, load->groups_off_since_ns, now);
	load->groups_off_since_ns = ~le32_to_cpu(tracer->groups) & NEEDED_GROUPS ? now : 0;
	if (load->cq_off)
		load->cq_off_ns = now;
	load->cq_off = !(le32_to_cpu(tracer->groups) & BIT(RDMATRACE_GROUP_CQ));
}

/* Looks for jumps in sequence numbers: a filter or a missing file leaves no `lost` record. */
static void note_sequence(struct load *load, const struct rdmatrace_header *header, uint64_t now)
{
	size_t i = 2 * (size_t)le16_to_cpu(header->cpu) + rdmt_record_in_error_ring(header);
	uint64_t seq = le64_to_cpu(header->seq), skip_ns = 0;
	struct ring_seen *ring;

	load->has_routine |= !(le16_to_cpu(header->flags) & RDMATRACE_ERROR);
	if (i >= 2 * CPUS_MAX)
		return;
	while (load->ring_count <= i)
		load->rings = array_grow(load->rings, load->ring_count++, sizeof(*ring));
	ring = &load->rings[i];
	if (!ring->next_seq) {
		*ring = (struct ring_seen){ .first_seq = seq, .first_ns = now };
	} else if (seq > ring->next_seq) {
		skip_ns = now;
	} else if (seq < ring->first_seq) {
		/* Files that are read out of order may or may not join up. */
		skip_ns = ring->first_ns;
		ring->first_seq = seq;
		ring->first_ns = now;
	}
	if (skip_ns > load->last_skip_ns)
		load->last_skip_ns = skip_ns;
	if (seq >= ring->next_seq)
		ring->next_seq = seq + 1;
}

/* A request or an id lacks a serial only if the table was full. Other messages can be late. */
static void note_without_serial(struct load *load, const struct rdmt_event *event, uint64_t now)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int message = event->type == RDMATRACE_CM_RECV ? le16_to_cpu(msg->attr_id) : 0;
	bool request = message == RDMT_CM_REQ || message == RDMT_CM_SIDR_REQ;
	bool of_an_id = event->type == RDMATRACE_CMA_EVENT ||
			(event->type == RDMATRACE_CMA_CALL && event->conn);

	if (request || message == RDMT_CM_DREQ)
		gaps_add(&load->unfollowed, now, now);
	if (request || of_an_id)
		load->table_was_full = true;
}

static void note_old_listener(struct load *load, const struct rdmt_event *event)
{
	const struct rdmatrace_conn *conn = event->conn;
	const struct rdmatrace_open *open = event->body;
	struct old_listener old = {
		{ .pid = conn->pid, .port = conn->sport, .family = conn->src_family },
		conn->flags & RDMATRACE_CONN_DATAGRAM, record_ns(event), UINT64_MAX,
	};

	if (open->source != RDMATRACE_OPEN_FROM_NETLINK ||
	    !(le32_to_cpu(conn->milestones) & RDMATRACE_DID_LISTEN) ||
	    load->old_listener_count == LISTENERS_MAX)
		return;
	memcpy(old.listener.addr, conn->src, sizeof(old.listener.addr));
	memcpy(old.listener.owner, conn->owner, sizeof(old.listener.owner));
	memcpy(old.listener.dev, event->dev, event->dev_len);
	load->old_listeners = array_grow(load->old_listeners, load->old_listener_count,
					 sizeof(old));
	load->old_listeners[load->old_listener_count++] = old;
}

/* Takes a cma.call. The module does not know an older id for a listener, but shows its address. */
static void end_old_listeners(struct load *load, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *call = event->body;
	const struct rdmatrace_conn *conn = event->conn;

	if (le16_to_cpu(call->call) != RDMATRACE_CALL_DESTROY_ID || conn->dport)
		return;
	for (size_t i = 0; i < load->old_listener_count; i++) {
		struct old_listener *old = &load->old_listeners[i];

		if (old->listener.port == conn->sport && old->until_ns == UINT64_MAX &&
		    old->datagram == !!(conn->flags & RDMATRACE_CONN_DATAGRAM) &&
		    !memcmp(old->listener.addr, conn->src, sizeof(conn->src)))
			old->until_ns = record_ns(event);
	}
}

/* True if the record is from a routine ring or an error ring, and has its sequence number. */
static bool is_numbered(const struct rdmt_event *event)
{
	const struct rdmatrace_gap *gap = event->body;

	/* The module writes only this kind of gap into a ring. Readers make the others. */
	if (rdmt_event_is_gap(event))
		return event->type == RDMATRACE_LOST && gap->why == RDMATRACE_LOST_MISSED;
	return !rdmt_type_is_packet(event->type);
}

void load_note(struct load *load, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	uint64_t now = record_ns(event);

	if (item->filters)
		gaps_add(&load->filtered, load->last_ns < now ? load->last_ns : now, now);
	if (!load->first_ns || now < load->first_ns)
		load->first_ns = now;
	if (now > load->last_ns)
		load->last_ns = now;

	cgroups_note(&load->cgroups, event);
	if (rdmt_event_is_gap(event))
		note_gap(load, event, now);
	if (rdmt_event_is_snapshot(event)) {
		if (event->type == RDMATRACE_CONN_OPEN && event->conn)
			note_old_listener(load, event);
	} else if (is_numbered(event)) {
		note_sequence(load, event->header, now);
	}
	if (event->type == RDMATRACE_CMA_CALL && event->conn &&
	    event->conn->flags & RDMATRACE_CONN_PARTIAL)
		end_old_listeners(load, event);
	if (event->type == RDMATRACE_TRACER_EVENT)
		note_groups(load, event->body, now);
	if (load_sees(load, RDMT_SEES_OWNERS) && (!event->conn || !event->conn->serial))
		note_without_serial(load, event, now);
}

uint16_t load_dev(struct load *load, const char *name, unsigned int length)
{
	struct dev_name *dev;

	if (!length)
		return 0;
	for (size_t i = 0; i < load->dev_count; i++)
		if (load->devs[i].length == length && !memcmp(load->devs[i].text, name, length))
			return i + 1;
	if (load->dev_count == DEVS_MAX)
		return 0;
	load->devs = array_grow(load->devs, load->dev_count, sizeof(*dev));
	dev = &load->devs[load->dev_count];
	memcpy(dev->text, name, length);
	dev->length = length;
	return ++load->dev_count;
}

struct end *load_next_end(const struct load *load, const struct end *end, uint64_t since_ns)
{
	struct end *next = end ? TAILQ_NEXT(end, of_load) : TAILQ_FIRST(&load->open);

	if (!next && !(end && end->lingering))
		next = TAILQ_FIRST(&load->lingering);
	return next && next->lingering && later_by(next->last_ns, since_ns) < 0 ? NULL : next;
}

void load_free(struct load *load)
{
	free(load->lost.spans);
	free(load->missed.spans);
	free(load->calls_missed.spans);
	free(load->filtered.spans);
	free(load->unfollowed.spans);
	cgroups_free(&load->cgroups);
	hash_clear(&load->owners, free);
	ports_free(load->ports);
	free(load->old_listeners);
	free(load->rings);
	free(load->devs);
	free(load);
}
