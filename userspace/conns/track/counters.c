// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the rises of a port's counters into clues. A counter tells that QPs have failed, but not
 * which. So the port's ends are ranked by how much else points at them, and the failures go to the
 * best ranks. Failures that are left over get an end of their own, which stands for the port.
 */
#include "conns/track/track.h"

/* The kernel keeps a counter's value for 10 ms, so a sample can be stale. Allow twice that. */
#define CACHED_NS	(20 * RDMT_NS_PER_MS)
/* A QP can be seen to fail just after one sample, and be counted only by the next. */
#define SEEN_EARLY_NS	(2 * RDMT_NS_PER_SECOND)
/* A stall's last sample with retransmissions, and the one before, are this close to its end. */
#define STALL_LAST_NS	(10 * RDMT_NS_PER_SECOND)
#define STALL_BOTH_NS	(30 * RDMT_NS_PER_SECOND)

/* Why an end may be the one that was counted, best reason first. */
enum rank {
	FAILED_WITH_THAT_STATUS,
	FAILED_SOMEHOW,
	OWNER_CRASHED,
	OWNER_CLOSED_IT,
	/* It is in use, its peer closed it, or its owner finished or was told to stop. */
	MERELY_THERE,
	RULED_OUT
};

/* The search for the QPs behind one sample's failures, either of requesters or of responders. */
struct search {
	struct load *load;
	const struct port *port;
	const struct rdmt_event *sample;
	uint64_t since_ns;	/* the counters rose between these two times */
	uint64_t now_ns;
	bool states_listed;	/* QPs were queried, so an open one without a clue is healthy */
	bool of_responders;

	uint64_t failures;	/* after match_failures(), those that are left over */
	unsigned int status;	/* of their completions; 0: unknown, or not the same for all */
	struct counter_rise rise;
	const struct end *likely_owner;	/* an end of the one owner of all the best candidates */
};

/* The ends of one rank. */
struct candidates {
	uint64_t count;
	const struct end *first;
	bool owners_differ;
	bool peers_differ;
};

static enum rank rank_of_failed_qp(const struct search *search, const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_QP_FAILED);
	bool counted_before = clue && clue->qp_failure.sources & BIT(FOUND_BY_COUNTERS);

	if (counted_before || qp_failed_ns(end) + SEEN_EARLY_NS < search->since_ns)
		return RULED_OUT;
	if (clue && qp_failure_proves(clue, PROVES_STATUS)) {
		if (search->status && search->status != clue->codes.wc_status)
			return RULED_OUT;
		return FAILED_WITH_THAT_STATUS;
	}
	/* Only a responder's failure raises an event. */
	if (end_clue(end, CLUE_QP_EVENT))
		return search->of_responders ? FAILED_WITH_THAT_STATUS : RULED_OUT;
	return FAILED_SOMEHOW;
}

static enum rank rank_of(const struct search *search, const struct end *end)
{
	uint64_t until = end->ended_ns ?: search->now_ns;

	if (!end_is_on(end, search->port) || !end_was_connected(end))
		return RULED_OUT;
	if (qp_failed_ns(end))
		return rank_of_failed_qp(search, end);
	if (end->failed_in_closing && end->last_ns + SEEN_EARLY_NS > search->since_ns)
		return FAILED_WITH_THAT_STATUS;
	/* It had ended before the rise, or its failure would have shown as a completion. */
	if (until + CACHED_NS < search->since_ns || end->completions_traced)
		return RULED_OUT;
	/* A QP cannot give up before it has had the time for its retries. */
	if (search->status == RDMT_WC_RETRY_EXC_ERR &&
	    until < end->start_ns + shortest_retry_time_ns(end))
		return RULED_OUT;
	if (!end->ended_ns)
		return search->states_listed ? RULED_OUT : MERELY_THERE;
	if (end->closer == CLOSED_BY_PEER)
		return MERELY_THERE;
	if (end->owner_ending == OWNER_FAILED)
		return OWNER_CRASHED;
	return end->owner_ending == OWNER_GOES_ON ? OWNER_CLOSED_IT : MERELY_THERE;
}

static void add_candidate(struct candidates *candidates, const struct end *end)
{
	const struct end *first = candidates->first ?: end;

	candidates->count++;
	candidates->first = first;
	candidates->owners_differ |= first->pid != end->pid ||
				     strncmp(first->owner, end->owner, sizeof(end->owner)) != 0;
	candidates->peers_differ |= !address_same_host(&first->dst, &end->dst);
	if (first->direct && end->direct)
		candidates->peers_differ |= end_peer_lid(first) != end_peer_lid(end);
}

/* Notes that the end, one of @count with this rank, is among those that were counted. */
static void add_counter_clue(const struct search *search, struct end *end, enum rank rank,
			     uint64_t count)
{
	struct counter_rise rise = search->rise;

	/* An error while closing accounts for a rise, but is no failure of the end. */
	if (end->failed_in_closing && !qp_failed_ns(end))
		return;
	if (rank == MERELY_THERE)
		rise.match = WAS_THE_ONLY_QP;
	else if (rank > FAILED_SOMEHOW)
		rise.match = count > search->failures ? ONE_OF_SEVERAL : ENDED_JUST_THEN;
	rise.candidates = count;
	note_qp_failure(end, end->ended_ns ?: search->now_ns, FOUND_BY_COUNTERS,
			search->status)->qp_failure.counter = rise;
	timeline_note_from_device(end, search->sample);
}

/*
 * True if the @left failures go to the ends of this rank: all of them get a clue, or none. @total
 * counts the candidates of every rank.
 */
static bool rank_takes_failures(const struct search *search, const struct candidates *candidates,
				enum rank rank, uint64_t left, uint64_t total)
{
	if (rank <= FAILED_SOMEHOW)
		return true;
	/* The QP that has failed may be among the missing records. */
	if (gaps_overlap(&search->load->lost, search->since_ns - SEEN_EARLY_NS, search->now_ns))
		return false;
	if (rank == MERELY_THERE)
		return total <= 1;
	/* Among one process's QPs to one peer, it does not matter which has failed. */
	return candidates->count <= left ||
	       (!candidates->owners_differ && !candidates->peers_differ);
}

static void match_failures(struct tracker *tracker, struct search *search)
{
	struct candidates ranks[RULED_OUT + 1] = {};
	uint64_t left = search->failures, total = 0;
	enum rank rank, limit = 0;	/* the ranks before @limit get clues */
	struct end *end;

	if (!left)
		return;
	for_each_end_of(end, search->load) {
		rank = rank_of(search, end);
		if (rank != RULED_OUT) {
			add_candidate(&ranks[rank], end);
			total++;
		}
	}
	for (; limit < RULED_OUT && left; limit++) {
		if (!rank_takes_failures(search, &ranks[limit], limit, left, total))
			break;
		left -= ranks[limit].count < left ? ranks[limit].count : left;
	}
	for_each_end_of(end, search->load) {
		rank = rank_of(search, end);
		if (rank < limit) {
			add_counter_clue(search, end, rank, ranks[rank].count);
			tracker->touched(tracker, end);
		}
	}
	search->failures = left;
	search->rise.candidates = ranks[limit].count;
	if (limit < MERELY_THERE && !ranks[limit].owners_differ)
		search->likely_owner = ranks[limit].first;
}

static void add_failures(struct search *search, const struct rdmt_symptoms *symptoms,
			 enum rdmt_symptom symptom, unsigned int wc_status)
{
	if (!symptoms->count[symptom])
		return;
	search->status = search->failures ? 0 : wc_status;
	search->failures += symptoms->count[symptom];
	search->rise.increase = symptoms->count[symptom];
	memcpy(search->rise.name, symptoms->counter[symptom], RDMATRACE_COUNTER_LEN);
}

static struct end *new_port_end(const struct search *search)
{
	const struct end *owner = search->likely_owner;
	struct end *end = end_new(search->load, /* serial= */ 0);

	end->role = ROLE_PORT;
	end->now.milestones = RDMATRACE_FAILED;
	end->dev = search->port->dev;
	end->port = search->port->number;
	end->start_ns = search->now_ns;
	end->start_real_ns = le64_to_cpu(search->sample->header->real_ns);
	end->last_ns = search->now_ns;
	if (owner) {
		memcpy(end->owner, owner->owner, sizeof(end->owner));
		end->pid = owner->pid;
		end->uid_plus_one = owner->uid_plus_one;
		end->cgroup = owner->cgroup;
		end->matched = owner->matched;
	}
	note_qp_failure(end, search->now_ns, FOUND_BY_COUNTERS,
			search->status)->qp_failure.counter = search->rise;
	return end;
}

static uint64_t hash_consumer_and_peer(const struct end *end)
{
	return hash_bytes(hash_text(end->pid, end->owner, sizeof(end->owner)), end->dst.bytes,
			  sizeof(end->dst.bytes));
}

/* Retransmissions are normal, so they count only while one kernel consumer has the whole port. */
static void note_retransmissions(const struct load *load, struct port *port, uint64_t now)
{
	uint64_t consumer = 0;
	struct end *end;

	for_each_end_of(end, load) {
		bool in_use = end_was_connected(end) && !end->ended_ns && !end->lingering;

		if (!in_use || !end_is_on(end, port))
			continue;
		if (end->pid || (consumer && consumer != hash_consumer_and_peer(end))) {
			port->retransmitter = 0;
			return;
		}
		consumer = hash_consumer_and_peer(end);
	}
	port->retransmitted_ns[1] = consumer == port->retransmitter ? port->retransmitted_ns[0] : 0;
	port->retransmitted_ns[0] = now;
	port->retransmitter = consumer;
}

void stalls_note(struct end *end)
{
	const struct port *port = end->pid ? NULL : port_of_end(end);

	if (!port || port->retransmitter != hash_consumer_and_peer(end))
		return;
	if (end->closer != CLOSED_LOCALLY || port->retransmitted_ns[1] <= end->start_ns)
		return;
	if (port->retransmitted_ns[0] + STALL_LAST_NS > end->ended_ns &&
	    port->retransmitted_ns[1] + STALL_BOTH_NS > end->ended_ns)
		end_get_clue(end, CLUE_STALLED, end->ended_ns);
}

struct end *counters_note(struct tracker *tracker, struct load *load, struct port *port,
			  const struct rdmt_event *event)
{
	const struct rdmatrace_port_counters *sample = event->body;
	struct search requesters = {
		load, port, event, le64_to_cpu(sample->since_ns), record_ns(event),
		.states_listed = sample->states_listed,
	};
	struct search responders = requesters;
	struct rdmt_symptoms symptoms;

	rdmt_symptoms_of(&symptoms, event);
	if (symptoms.count[RDMT_RETRANSMITTED])
		note_retransmissions(load, port, record_ns(event));

	add_failures(&requesters, &symptoms, RDMT_RETRY_EXCEEDED, RDMT_WC_RETRY_EXC_ERR);
	add_failures(&requesters, &symptoms, RDMT_RNR_RETRY_EXCEEDED, RDMT_WC_RNR_RETRY_EXC_ERR);
	add_failures(&requesters, &symptoms, RDMT_ACCESS_DENIED, RDMT_WC_REM_ACCESS_ERR);
	add_failures(&requesters, &symptoms, RDMT_REQUEST_FAILED, /* wc_status= */ 0);
	match_failures(tracker, &requesters);

	responders.of_responders = true;
	add_failures(&responders, &symptoms, RDMT_RESPONSE_FAILED, /* wc_status= */ 0);
	match_failures(tracker, &responders);

	if (requesters.failures)
		return new_port_end(&requesters);
	return responders.failures ? new_port_end(&responders) : NULL;
}
