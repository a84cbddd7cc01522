// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "conns/rules/rules.h"

/* How far off two related clocks may be: transit time, and drift of 500 ppm. */
#define TRANSIT_NS	(50 * RDMT_NS_PER_MS)
#define DRIFT_DIVISOR	2000

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/*
 * True if the peer recorded everything during the span, which is by this end's clock.
 * @heard_since: the peer is known to have been recording after the span.
 */
static bool was_recording(const struct load *peer, struct clock_link link, struct span span,
			  bool heard_since)
{
	uint64_t margin = TRANSIT_NS + (distance(span.from_ns, link.here_ns) +
					distance(span.to_ns, link.here_ns)) / DRIFT_DIVISOR;
	uint64_t from = span.from_ns - link.here_ns + link.there_ns - margin;
	uint64_t to = span.to_ns - link.here_ns + link.there_ns + margin;
	bool heard_before = link.here_ns <= span.from_ns;

	return from <= to && (heard_before || peer->first_ns <= from) &&
	       (heard_since || link.here_ns >= span.to_ns || peer->last_ns >= to) &&
	       peer->has_routine && !gaps_overlap(&peer->lost, from, to) &&
	       !gaps_overlap(&peer->filtered, from, to) &&
	       !gaps_overlap(&peer->unfollowed, from, to) &&
	       !peer->last_skip_ns &&
	       (!peer->groups_off_since_ns || peer->groups_off_since_ns > to);
}

/* From the first copy of the unanswered message to its last, or to a later time. */
static struct span sending_span(const struct end *end, uint64_t first_ns)
{
	const struct clue *resent = end_clue(end, CLUE_RESENT);

	if (!end->witnessed || !end->current ||
	    (resent ? resent->then.retries : 0) != end->now.retries)
		return (struct span){ first_ns, end->last_ns };
	return (struct span){ first_ns, resent && resent->mono_ns > first_ns ? resent->mono_ns :
									       first_ns };
}

static bool would_have_seen(const struct hosts *hosts, const struct end *end,
			    const struct load *peer, uint64_t first_ns)
{
	struct span span = sending_span(end, first_ns);
	struct clock_link link = { span.from_ns, span.from_ns };

	if (!first_ns || (peer != end->load && !hosts_clock_link(hosts, end->load, peer, &link)))
		return false;
	return was_recording(peer, link, span, peer == end->load);
}

/* Requests that no end took */

static void blame_request(struct end *end, const struct load *peer, bool proven)
{
	end->peer_load = peer;
	if (proven)
		end->lost_message = opening_message(&end->now);
}

/*
 * The REJ with which this end gave up may have arrived although its request did not.
 * That shows which host the peer is, and relates the two clocks.
 */
static bool trace_by_reject(const struct hosts *hosts, struct end *end)
{
	const struct stray_reject *stray = hosts_stray_reject(hosts, end->tid);
	const struct clue *sent = end_clue(end, CLUE_REJECT_SENT);

	if (!stray || !sent)
		return false;
	blame_request(end, stray->load,
		      end->spoke_ns &&
		      was_recording(stray->load,
				    (struct clock_link){ sent->mono_ns, stray->mono_ns },
				    sending_span(end, end->spoke_ns), true));
	return true;
}

static void trace_by_address(const struct hosts *hosts, struct end *end)
{
	const struct host_address *known = NULL;
	const struct load *peer = NULL;
	bool proven = false;

	while ((known = hosts_with_address(hosts, &end->dst, known))) {
		/* Private addresses recur, so with two such hosts the peer is not known. */
		if (peer && strcmp(peer->source->host, known->load->source->host) != 0)
			return;
		if (!proven) {
			peer = known->load;
			proven = would_have_seen(hosts, end, peer, end->spoke_ns);
		}
	}
	if (peer)
		blame_request(end, peer, proven);
}

/* Messages that one end sent and the other lacks */

/*
 * True if a message was due in good time before the end gave up, and never came. One that
 * was sent later than that was late, not lost. @due_ns is by the end's clock; 0: unknown.
 */
static bool never_came(const struct end *end, unsigned int messages, uint64_t due_ns)
{
	return end->witnessed && !(end->now.received & messages) && due_ns &&
	       due_ns + TRANSIT_NS < end_clue(end, end->rule->clue)->mono_ns;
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
	if (!heard_ns || answered_ns < heard_ns || !asker->peer->witnessed)
		return 0;
	return sending_span(asker, asked_ns ?: asker->last_ns).to_ns + answered_ns - heard_ns;
}

static unsigned int lost_answer(const struct end *active, const struct end *passive)
{
	unsigned int answers = passive->now.sent & RDMT_MSG_ANSWERS;

	if (!answers || !active->rule || !active->rule->unanswered || active->peer != passive ||
	    !never_came(active, UINT16_MAX, answer_due_ns(active, active->spoke_ns,
							  passive->start_ns, passive->spoke_ns)))
		return 0;
	if (answers & RDMT_MSG(REP))
		return RDMT_CM_REP;
	return answers & RDMT_MSG(REJ) ? RDMT_CM_REJ : RDMT_CM_SIDR_REP;
}

static unsigned int lost_rtu(const struct end *passive, const struct end *active)
{
	uint64_t due_ns = active->rtu_ns;

	/* The DREQ was sent after the RTU, and it did arrive. */
	if (passive->rule->clue == CLUE_EARLY_DREQ)
		return passive->now.received & RDMT_MSG(RTU) ? 0 : RDMT_CM_RTU;
	/* The first request was sent before this end began. */
	if (active->load != passive->load)
		due_ns = active->spoke_ns && active->rtu_ns ?
			 passive->start_ns + active->rtu_ns - active->spoke_ns : 0;
	return never_came(passive, RDMT_MSG(RTU), due_ns) ? RDMT_CM_RTU : 0;
}

static unsigned int lost_in_closing(const struct hosts *hosts, const struct end *end,
				    const struct end *peer)
{
	if (peer->now.sent & RDMT_MSG(DREP))
		return never_came(end, RDMT_MSG(DREP),
				  answer_due_ns(end, end->dreq_ns, peer->got_dreq_ns,
						peer->drep_ns)) ? RDMT_CM_DREP : 0;
	if (!(peer->now.received & RDMT_MSG(DREQ)) && peer->complete &&
	    would_have_seen(hosts, end, peer->load, end->dreq_ns))
		return RDMT_CM_DREQ;
	return 0;
}

static unsigned int lost_between(const struct hosts *hosts, const struct end *end,
				 const struct end *peer)
{
	if (end->rule->cause == CAUSE_CLOSE_UNANSWERED)
		return lost_in_closing(hosts, end, peer);
	if (end_is(end, RDMATRACE_CONN_ACTIVE))
		return lost_answer(end, peer);
	return peer->now.sent & RDMT_MSG(RTU) ? lost_rtu(end, peer) : lost_answer(peer, end);
}

void find_lost_message(const struct hosts *hosts, struct end *end)
{
	end->lost_message = 0;
	if (!end->rule || !end->rule->unanswered)
		return;
	if (end->peer)
		end->lost_message = lost_between(hosts, end, end->peer);
	else if (end->now.sent & RDMT_MSG_REQUESTS && !end->now.received &&
		 !trace_by_reject(hosts, end))
		trace_by_address(hosts, end);
}
