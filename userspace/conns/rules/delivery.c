// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/rules/rules.h"

/* Beyond these numbers, an address or a REJ is not kept, which only costs a proof. */
#define ADDRESSES_MAX	65536
#define REJECTS_MAX	16384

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

	if (owns_address && deliveries->address_owners.count < ADDRESSES_MAX)
		address_add_owner(&deliveries->address_owners, &end->src, end->load, end->dev);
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
	reject->mono_ns = le64_to_cpu(event->header->mono_ns);
	hash_add(&deliveries->rejects, &reject->link, hash_number(0, le64_to_cpu(msg->tid)));
}

void deliveries_free(struct deliveries *deliveries)
{
	hash_clear(&deliveries->address_owners, free);
	hash_clear(&deliveries->clock_links, free);
	hash_clear(&deliveries->rejects, NULL);
	free(deliveries->reject_ring);
}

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

	return there.from_ns <= there.to_ns && had_begun && went_on &&
	       saw_all_messages(peer, there);
}

/* From the first copy of the unanswered message to its last, or to a later time. */
static struct span sending_span(const struct end *end, uint64_t first_ns)
{
	const struct clue *resent = end_clue(end, CLUE_RESENT);

	if (!end->coverage.no_probe_missed || !end->coverage.tail_complete ||
	    (resent ? resent->then.retries : 0) != end->now.retries)
		return (struct span){ first_ns, end->last_ns };
	return (struct span){ first_ns, resent && resent->mono_ns > first_ns ? resent->mono_ns :
									       first_ns };
}

static bool would_have_seen(const struct deliveries *deliveries, const struct end *end,
			    const struct load *peer, uint64_t first_ns)
{
	struct span span = sending_span(end, first_ns);
	struct clock_link link = { span.from_ns, span.from_ns };

	if (!first_ns || (peer != end->load &&
			  !clock_links_find(&deliveries->clock_links, end->load, peer, &link)))
		return false;
	return was_recording(peer, link, span, peer == end->load);
}

/* Requests that no end took */

static void blame_request(struct end *end, const struct load *peer, bool proven)
{
	end->peer_load = peer;
	if (proven)
		end->verdict.lost_message = opening_message(&end->now);
}

/*
 * The REJ with which this end gave up may have arrived although its request did not.
 * That shows which host the peer is, and relates the two clocks.
 */
static bool trace_by_reject(const struct deliveries *deliveries, struct end *end)
{
	const struct unmatched_reject *reject = find_reject(deliveries, end->tid);
	const struct clue *sent = end_clue(end, CLUE_REJECT_SENT);

	if (!reject || !sent)
		return false;
	blame_request(end, reject->load,
		      end->first_sent_ns &&
		      was_recording(reject->load,
				    (struct clock_link){ sent->mono_ns, reject->mono_ns },
				    sending_span(end, end->first_sent_ns), true));
	return true;
}

/* Of the loads that had the peer's address, prefers one that provably saw no request. */
static void trace_by_address(const struct deliveries *deliveries, struct end *end)
{
	const struct address_owner *owner = peer_address_owners(&deliveries->address_owners, end);

	for (; owner && !end->verdict.lost_message; owner = hash_next(&owner->link))
		blame_request(end, owner->load,
			      would_have_seen(deliveries, end, owner->load, end->first_sent_ns));
}

/* Messages that one end sent and the other lacks */

/*
 * True if a message was due in good time before the end gave up, and never came. One that
 * was sent later than that was late, not lost. @due_ns is by the end's clock; 0: unknown.
 */
static bool never_came(const struct end *end, unsigned int messages, uint64_t due_ns)
{
	return end->coverage.no_probe_missed && !(end->now.received & messages) && due_ns &&
	       due_ns + TRANSIT_NS < end_rule_clue(end)->mono_ns;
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

static unsigned int lost_answer(const struct end *active, const struct end *passive)
{
	unsigned int answers = passive->now.sent & RDMT_MSG_ANSWERS;

	if (!answers || !active->verdict.rule || !active->verdict.rule->unanswered ||
	    active->peer != passive ||
	    !never_came(active, UINT16_MAX,
			answer_due_ns(active, active->first_sent_ns, passive->start_ns,
				      passive->first_sent_ns)))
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
	/* The first request was sent before this end began. */
	if (active->load != passive->load)
		due_ns = active->first_sent_ns && active->rtu_ns ?
			 passive->start_ns + active->rtu_ns - active->first_sent_ns : 0;
	return never_came(passive, RDMT_MSG(RTU), due_ns) ? RDMT_CM_RTU : 0;
}

static unsigned int lost_in_closing(const struct deliveries *deliveries, const struct end *end,
				    const struct end *peer)
{
	if (peer->now.sent & RDMT_MSG(DREP))
		return never_came(end, RDMT_MSG(DREP),
				  answer_due_ns(end, end->dreq_ns, peer->got_dreq_ns,
						peer->drep_ns)) ? RDMT_CM_DREP : 0;
	if (!(peer->now.received & RDMT_MSG(DREQ)) && peer->coverage.complete &&
	    would_have_seen(deliveries, end, peer->load, end->dreq_ns))
		return RDMT_CM_DREQ;
	return 0;
}

static unsigned int lost_between(const struct deliveries *deliveries, const struct end *end,
				 const struct end *peer)
{
	if (end->verdict.rule->cause == CAUSE_CLOSE_UNANSWERED)
		return lost_in_closing(deliveries, end, peer);
	if (end->role == ROLE_ACTIVE)
		return lost_answer(end, peer);
	return peer->now.sent & RDMT_MSG(RTU) ? lost_rtu(end, peer) : lost_answer(peer, end);
}

void find_lost_message(const struct deliveries *deliveries, struct end *end)
{
	end->verdict.lost_message = 0;
	if (!end->verdict.rule || !end->verdict.rule->unanswered)
		return;
	if (end->peer)
		end->verdict.lost_message = lost_between(deliveries, end, end->peer);
	else if (end->now.sent & RDMT_MSG_REQUESTS && !end->now.received &&
		 !trace_by_reject(deliveries, end))
		trace_by_address(deliveries, end);
}
