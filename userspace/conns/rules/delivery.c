// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out which CM message was lost, when an end got no answer. To prove that a message never
 * arrived, the host that should have received it must have been recording at the time.
 */
#include "conns/rules/rules.h"

/* Beyond these numbers, an address or a REJ is not kept, which only costs a proof. */
#define ADDRESSES_PER_LOAD	16384
#define REJECTS_MAX		16384

/* A REJ that arrived for a request that the host knew nothing of. */
struct unmatched_reject {
	struct hash_link link;
	const struct load *load;	/* NULL: the slot is unused */
	uint64_t mono_ns;
};

void deliveries_note_end(struct deliveries *deliveries, const struct end *end)
{
	/* A request names any address that its sender likes; only an id proves that it is ours. */
	bool owns_address = end->role != ROLE_PASSIVE || end_is(end, RDMATRACE_CONN_HAS_ID);
	size_t room = (size_t)ADDRESSES_PER_LOAD * rdmt_source_count();

	if (owns_address && deliveries->owners.all.count < room) {
		address_owners_note(&deliveries->owners, end);
		/* A listener on all addresses names none, but its host's GIDs do. */
		if (reached(&end->now, RDMATRACE_DID_LISTEN) && address_is_any(&end->src))
			address_owners_note_gids(&deliveries->owners, end);
	}
	if (end->role == ROLE_PASSIVE)
		clock_links_note(&deliveries->clock_links, end);
}

static const struct unmatched_reject *find_reject(const struct deliveries *deliveries, uint64_t tid)
{
	return hash_first(&deliveries->rejects, hash_number(0, tid));
}

void deliveries_note_record(struct deliveries *deliveries, const struct load *load,
			    const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct unmatched_reject *reject;

	if (event->type != RDMATRACE_CM_RECV || le16_to_cpu(msg->attr_id) != RDMT_CM_REJ ||
	    find_reject(deliveries, le64_to_cpu(msg->tid)))
		return;
	if (!deliveries->reject_ring)
		deliveries->reject_ring = rdmt_alloc(REJECTS_MAX, sizeof(*reject));
	reject = &deliveries->reject_ring[deliveries->rejects_seen++ % REJECTS_MAX];
	if (reject->load)
		hash_remove(&deliveries->rejects, &reject->link);
	reject->load = load;
	reject->mono_ns = record_ns(event);
	hash_add(&deliveries->rejects, &reject->link, hash_number(0, le64_to_cpu(msg->tid)));
}

void deliveries_free(struct deliveries *deliveries)
{
	address_owners_free(&deliveries->owners);
	hash_clear(&deliveries->clock_links, free);
	hash_clear(&deliveries->rejects, NULL);
	free(deliveries->reject_ring);
}

/* Whether the peer was recording */

/* True if no message that the load sent or received in this time can be missing. */
static bool saw_all_messages(const struct load *load, struct span span)
{
	if (!load_sees(load, RDMT_SEES_MESSAGES) || !load->has_routine || load->last_skip_ns)
		return false;
	if (load->groups_off_since_ns && load->groups_off_since_ns <= span.to_ns)
		return false;
	return !gaps_overlap(&load->lost, span.from_ns, span.to_ns) &&
	       !gaps_overlap(&load->filtered, span.from_ns, span.to_ns) &&
	       !gaps_overlap(&load->unfollowed, span.from_ns, span.to_ns);
}

/*
 * True if the peer recorded everything during the span, which is by this end's clock.
 * @heard_since: the peer is known to have been recording after the span.
 */
static bool was_recording(const struct load *peer, struct clock_link link, struct span span,
			  bool heard_since)
{
	struct span there = span_there(link, span);
	bool had_begun = link.here_ns <= span.from_ns || peer->first_ns <= there.from_ns;
	bool went_on = heard_since || link.here_ns >= span.to_ns || peer->last_ns >= there.to_ns;

	if (there.from_ns > there.to_ns)
		return false;
	return had_begun && went_on && saw_all_messages(peer, there);
}

/* From the first copy of the unanswered message to its last; if unsure, to the last record. */
static struct span sending_span(const struct end *end, uint64_t first_ns)
{
	const struct clue *resent = end_clue(end, CLUE_RESENT);
	bool saw_last_copy = (resent ? resent->then.retries : 0) == end->now.retries;
	struct span span = { first_ns, first_ns };

	if (!saw_last_copy || !end->coverage.no_probe_missed || !end->coverage.tail_complete)
		span.to_ns = end->last_ns;
	else if (resent && resent->mono_ns > first_ns)
		span.to_ns = resent->mono_ns;
	return span;
}

/* True if @peer would have recorded the message that the end first sent at @first_ns. */
static bool would_have_seen(const struct deliveries *deliveries, const struct end *end,
			    const struct load *peer, uint64_t first_ns)
{
	struct span span = sending_span(end, first_ns);
	struct clock_link link = { span.from_ns, span.from_ns };

	if (!first_ns || (peer != end->load &&
			  !clock_links_find(&deliveries->clock_links, end->load, peer, &link)))
		return false;
	return was_recording(peer, link, span, /* heard_since= */ peer == end->load);
}

/* Requests that no end took */

/*
 * Sets the end's peer_load, if any record shows where its request went. Returns true if the request
 * provably never arrived there.
 */
static bool request_was_lost(const struct deliveries *deliveries, struct end *end)
{
	const struct unmatched_reject *reject = find_reject(deliveries, end->tid);
	const struct clue *sent = end_clue(end, CLUE_REJECT_SENT);
	const struct address_owner *owner;

	/* The REJ with which the end gave up may have arrived, which also relates the clocks. */
	if (reject && sent) {
		struct clock_link link = { sent->mono_ns, reject->mono_ns };
		struct span span = sending_span(end, end->first_sent_ns);

		end->peer_load = reject->load;
		return end->first_sent_ns &&
		       was_recording(reject->load, link, span, /* heard_since= */ true);
	}
	owner = peer_address_owner(&deliveries->owners, end, &deliveries->clock_links, NULL);
	if (!owner)
		return false;
	end->peer_load = owner->load;
	return would_have_seen(deliveries, end, owner->load, end->first_sent_ns);
}

/* Messages that one end sent and the other lacks */

#define ANY_MESSAGE	UINT16_MAX

static bool got_no_answer(const struct end *end)
{
	return end->verdict.rule && end->verdict.rule->unanswered;
}

/*
 * True if a message was due in good time before the end gave up, and never came. One that
 * was sent later than that was late, not lost. @due_ns is by the end's clock; 0: unknown.
 */
static bool never_came(const struct end *end, unsigned int messages, uint64_t due_ns)
{
	if (!end->coverage.no_probe_missed || end->now.received & messages)
		return false;
	return due_ns && due_ns + TRANSIT_NS < end_rule_clue(end)->mono_ns;
}

/*
 * The latest time, by the asker's clock, at which an answer can have left: it is not known
 * which copy of the question arrived, so this assumes the last.
 */
static uint64_t answer_due_ns(const struct end *asker, uint64_t asked_ns, uint64_t heard_ns,
			      uint64_t answered_ns)
{
	if (asker->peer->load == asker->load)
		return answered_ns;
	if (!heard_ns || answered_ns < heard_ns || !asker->peer->coverage.no_probe_missed)
		return 0;
	return sending_span(asker, asked_ns ?: asker->last_ns).to_ns + answered_ns - heard_ns;
}

/* This and the next three return the message that was lost, or 0 if none provably was. */
static unsigned int lost_answer(const struct end *active, const struct end *passive)
{
	unsigned int answers = passive->now.sent & RDMT_MSG_ANSWERS;
	uint64_t due_ns;

	if (!got_no_answer(active) || active->peer != passive)
		return 0;
	due_ns = answer_due_ns(active, active->first_sent_ns, passive->start_ns,
			       passive->first_sent_ns);
	if (!answers || !never_came(active, ANY_MESSAGE, due_ns))
		return 0;
	if (answers & RDMT_MSG(REP))
		return RDMT_CM_REP;
	return answers & RDMT_MSG(REJ) ? RDMT_CM_REJ : RDMT_CM_SIDR_REP;
}

static unsigned int lost_rtu(const struct end *passive, const struct end *active)
{
	uint64_t due_ns = active->rtu_ns;

	/* The DREQ was sent after the RTU, and it did arrive. */
	if (passive->verdict.rule->clue == CLUE_EARLY_DREQ)
		return passive->now.received & RDMT_MSG(RTU) ? 0 : RDMT_CM_RTU;
	/* The first request left before the passive end began, so the RTU was due by then. */
	if (active->load != passive->load)
		due_ns = active->first_sent_ns && active->rtu_ns ?
			 passive->start_ns + active->rtu_ns - active->first_sent_ns : 0;
	return never_came(passive, RDMT_MSG(RTU), due_ns) ? RDMT_CM_RTU : 0;
}

static unsigned int lost_in_closing(const struct deliveries *deliveries, const struct end *end,
				    const struct end *peer)
{
	uint64_t due_ns = answer_due_ns(end, end->dreq_ns, peer->got_dreq_ns, peer->drep_ns);

	if (peer->now.sent & RDMT_MSG(DREP))
		return never_came(end, RDMT_MSG(DREP), due_ns) ? RDMT_CM_DREP : 0;
	if (!(peer->now.received & RDMT_MSG(DREQ)) && peer->coverage.complete &&
	    would_have_seen(deliveries, end, peer->load, end->dreq_ns))
		return RDMT_CM_DREQ;
	return 0;
}

static unsigned int lost_between(const struct deliveries *deliveries, const struct end *end,
				 const struct end *peer)
{
	if (end_has_cause(end, CAUSE_CLOSE_UNANSWERED))
		return lost_in_closing(deliveries, end, peer);
	if (end->role == ROLE_ACTIVE)
		return lost_answer(end, peer);
	return peer->now.sent & RDMT_MSG(RTU) ? lost_rtu(end, peer) : lost_answer(peer, end);
}

void find_lost_message(const struct deliveries *deliveries, struct end *end)
{
	end->verdict.lost_message = 0;
	if (!got_no_answer(end))
		return;
	if (end->peer)
		end->verdict.lost_message = lost_between(deliveries, end, end->peer);
	else if (end->now.sent & RDMT_MSG_REQUESTS && !end->now.received &&
		 request_was_lost(deliveries, end))
		end->verdict.lost_message = opening_message(&end->now);
}
