// SPDX-License-Identifier: GPL-2.0
#include "conns/track/end.h"
#include "conns/track/track.h"
#include "util/source.h"

/* The kernel keeps a counter's value for 10 ms, so a sample can be that much older than it says. */
#define CACHED_NS	(20 * RDMT_NS_PER_MS)
/* A QP can be seen to fail just after one sample, and be counted only by the next. */
#define SEEN_EARLY_NS	(2 * RDMT_NS_PER_SECOND)
/* A stall's last two samples with retransmissions lie at most this long before its end. */
#define STALL_LAST_NS	(10 * RDMT_NS_PER_SECOND)
#define STALL_BOTH_NS	(30 * RDMT_NS_PER_SECOND)

/* How much points at an end, strongest first. */
enum suspicion {
	KNOWN_STATUS,	/* its completion has the status that was counted */
	KNOWN_BROKEN,
	FAILING_OWNER,
	ENDED_BY_OWNER,
	/* It is in use, its peer closed it, or its owner finished or was told to stop. */
	MERELY_THERE,
	NO_SUSPECT
};

struct inquiry {
	const struct load *load;
	const struct port *port;
	const struct rdmt_event *sample;
	uint64_t since_ns;
	uint64_t now_ns;
	bool states_listed;	/* so a QP that is in use and was not found in ERR is healthy */
	bool of_responders;
	struct port_failures failures;
};

/* The ends of one degree of suspicion. */
struct suspects {
	uint64_t count;
	const struct end *first;
	bool owners_differ;
	bool peers_differ;
};

static enum suspicion suspect_broken(const struct inquiry *inquiry, const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_QP_FAILED);
	unsigned int status = inquiry->failures.status;

	if (qp_failed_ns(end) + SEEN_EARLY_NS < inquiry->since_ns ||
	    (clue && clue->qp_failure.sources & BIT(FOUND_BY_COUNTERS)))
		return NO_SUSPECT;
	if (qp_failure_proves(clue, PROVES_STATUS))
		return !status || status == clue->codes.wc_status ? KNOWN_STATUS : NO_SUSPECT;
	/* Only a responder's failure raises an event. */
	if (end_clue(end, CLUE_QP_EVENT))
		return inquiry->of_responders ? KNOWN_STATUS : NO_SUSPECT;
	return KNOWN_BROKEN;
}

static enum suspicion suspect(const struct inquiry *inquiry, const struct end *end)
{
	uint64_t until = end->ended_ns ?: inquiry->now_ns;

	if (!end_is_on(end, inquiry->load, inquiry->port) || !end_was_connected(end))
		return NO_SUSPECT;
	if (qp_failed_ns(end))
		return suspect_broken(inquiry, end);
	if (end->failed_in_closing && end->last_ns + SEEN_EARLY_NS > inquiry->since_ns)
		return KNOWN_STATUS;
	if (until + CACHED_NS < inquiry->since_ns || end->completions_traced)
		return NO_SUSPECT;
	/* A QP cannot give up before it has had the time for its retries. */
	if (inquiry->failures.status == RDMT_WC_RETRY_EXC_ERR &&
	    until < end->start_ns + shortest_retry_time_ns(end))
		return NO_SUSPECT;
	if (!end->ended_ns)
		return inquiry->states_listed ? NO_SUSPECT : MERELY_THERE;
	if (end->closer == CLOSED_BY_PEER)
		return MERELY_THERE;
	if (end->owner_ending == OWNER_FAILED)
		return FAILING_OWNER;
	return end->owner_ending == OWNER_GOES_ON ? ENDED_BY_OWNER : MERELY_THERE;
}

static void add_suspect(struct suspects *suspects, const struct end *end)
{
	const struct end *first = suspects->first ?: end;

	suspects->count++;
	suspects->first = first;
	suspects->owners_differ |= first->pid != end->pid ||
				   strncmp(first->owner, end->owner, sizeof(end->owner)) != 0;
	suspects->peers_differ |= !address_same_host(&first->dst, &end->dst) ||
				  (first->direct && end->direct &&
				   first->direct->path.dlid != end->direct->path.dlid);
}

static void blame(const struct inquiry *inquiry, struct end *end, enum suspicion suspicion,
		  const struct suspects *alike)
{
	struct counter_rise rise = inquiry->failures.rise;

	if (end->failed_in_closing && !qp_failed_ns(end))
		return;
	if (suspicion == MERELY_THERE)
		rise.match = WAS_THE_ONLY_QP;
	else if (suspicion > KNOWN_BROKEN)
		rise.match = alike->count > inquiry->failures.count ? ONE_OF_SEVERAL :
								      ENDED_JUST_THEN;
	rise.candidates = alike->count;
	note_qp_failure(end, end->ended_ns ?: inquiry->now_ns, FOUND_BY_COUNTERS,
			inquiry->failures.status)->qp_failure.counter = rise;
	timeline_note_outside(end, inquiry->sample);
}

/*
 * All ends of one degree are blamed, or none. They may outnumber the failures if each is known to
 * have failed, or if they are one process's QPs to one peer, of which it does not matter which.
 */
static bool can_be_blamed(const struct suspects *suspects, enum suspicion degree, uint64_t failures,
			  uint64_t all)
{
	if (degree == MERELY_THERE)
		return all <= 1;
	return suspects->count <= failures || degree <= KNOWN_BROKEN ||
	       (!suspects->owners_differ && !suspects->peers_differ);
}

static void find_failed_ends(struct tracker *tracker, struct inquiry *inquiry)
{
	struct suspects suspects[NO_SUSPECT + 1] = {};
	uint64_t left = inquiry->failures.count, all = 0;
	enum suspicion degree;
	struct end *end;

	for_each_end_of(end, inquiry->load) {
		degree = suspect(inquiry, end);
		add_suspect(&suspects[degree], end);
		all += degree != NO_SUSPECT;
	}
	for (degree = 0; degree < NO_SUSPECT && left; degree++) {
		/* The QP that has failed may be among the missing records. */
		if (degree > KNOWN_BROKEN &&
		    gaps_overlap(&inquiry->load->lost, inquiry->since_ns - SEEN_EARLY_NS,
				 inquiry->now_ns))
			break;
		if (!can_be_blamed(&suspects[degree], degree, left, all))
			break;
		left -= suspects[degree].count < left ? suspects[degree].count : left;
	}
	for_each_end_of(end, inquiry->load) {
		enum suspicion suspicion = suspect(inquiry, end);

		if (suspicion < degree) {
			blame(inquiry, end, suspicion, &suspects[suspicion]);
			tracker_touch(tracker, end);
		}
	}
	inquiry->failures.count = left;
	inquiry->failures.rise.candidates = degree < NO_SUSPECT ? suspects[degree].count : 0;
	if (degree < MERELY_THERE && !suspects[degree].owners_differ)
		inquiry->failures.suspect = suspects[degree].first;
}

static struct port_failures failures_in(const struct rdmt_symptoms *symptoms, size_t first,
					size_t last)
{
	static const unsigned int statuses[RDMT_SYMPTOM_END] = {
		[RDMT_GAVE_UP]		= RDMT_WC_RETRY_EXC_ERR,
		[RDMT_PEER_NOT_READY]	= RDMT_WC_RNR_RETRY_EXC_ERR,
		[RDMT_ACCESS_DENIED]	= RDMT_WC_REM_ACCESS_ERR,
	};
	struct port_failures failures = {};

	for (size_t i = first; i <= last; i++) {
		if (!symptoms->count[i])
			continue;
		failures.status = failures.count ? 0 : statuses[i];
		failures.count += symptoms->count[i];
		failures.rise.increase = symptoms->count[i];
		memcpy(failures.rise.name, symptoms->counter[i], RDMATRACE_COUNTER_LEN);
	}
	return failures;
}

/* Stalls */

static uint64_t hash_consumer(const struct end *end)
{
	return hash_bytes(hash_text(end->pid, end->owner, sizeof(end->owner)), end->dst.bytes,
			  sizeof(end->dst.bytes));
}

/* Retransmissions are normal, so they count only while one consumer and its peer have the port. */
static void note_retransmissions(const struct load *load, struct port *port, uint64_t now)
{
	uint64_t consumer = 0;
	struct end *end;

	for_each_end_of(end, load) {
		if (!end_is_on(end, load, port) || !end_was_connected(end) || end->ended_ns ||
		    end->lingering)
			continue;
		if (end->pid || (consumer && consumer != hash_consumer(end))) {
			port->retransmitter = 0;
			return;
		}
		consumer = hash_consumer(end);
	}
	port->retransmitted_ns[1] = consumer == port->retransmitter ? port->retransmitted_ns[0] : 0;
	port->retransmitted_ns[0] = now;
	port->retransmitter = consumer;
}

void blame_stall(struct end *end)
{
	const struct port *port = end->pid ? NULL : port_of_end(end);

	if (port && port->retransmitter && port->retransmitter == hash_consumer(end) &&
	    end->closer == CLOSED_LOCALLY && port->retransmitted_ns[1] > end->start_ns &&
	    port->retransmitted_ns[0] + STALL_LAST_NS > end->ended_ns &&
	    port->retransmitted_ns[1] + STALL_BOTH_NS > end->ended_ns)
		end_get_clue(end, CLUE_STALLED, end->ended_ns);
}

struct port_failures blame_ends(struct tracker *tracker, const struct load *load, struct port *port,
				const struct rdmt_event *event)
{
	const struct rdmatrace_port_counters *sample = event->body;
	struct inquiry inquiry = {
		load, port, event, le64_to_cpu(sample->since_ns),
		.now_ns = le64_to_cpu(event->header->mono_ns),
		.states_listed = sample->states_listed,
	};
	struct port_failures of_requesters;
	struct rdmt_symptoms symptoms;

	rdmt_symptoms_of(&symptoms, event);
	if (symptoms.count[RDMT_RETRANSMITTED])
		note_retransmissions(load, port, inquiry.now_ns);
	inquiry.failures = failures_in(&symptoms, RDMT_GAVE_UP, RDMT_REQUEST_FAILED);
	if (inquiry.failures.count)
		find_failed_ends(tracker, &inquiry);
	of_requesters = inquiry.failures;

	inquiry.of_responders = true;
	inquiry.failures = failures_in(&symptoms, RDMT_RESPONSE_FAILED, RDMT_RESPONSE_FAILED);
	if (inquiry.failures.count)
		find_failed_ends(tracker, &inquiry);
	return of_requesters.count ? of_requesters : inquiry.failures;
}
