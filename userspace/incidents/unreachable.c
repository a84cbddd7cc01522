// SPDX-License-Identifier: GPL-2.0
/*
 * Steps 2 and 4 of the search: finds the hosts that cannot be reached, and which adapters are
 * one host's.
 */
#include "incidents/search.h"

/* Failures between one adapter and this many hosts point at the adapter, not at the hosts. */
#define MANY_PEERS	3
/* The adapters of a host that crashes stop answering within this time, as its peers see it. */
#define TOGETHER_NS	(10 * RDMT_NS_PER_SECOND)

/*
 * Step 2. When one host gets no answer from another, either can be at fault. So each failing host
 * votes for itself and for its peer, and the one that explains more hosts' failures is the suspect.
 */

/* What the failures of one period say about a host, or about one adapter. */
struct vote_count {
	uint64_t last_ns;
	size_t votes;		/* one for each failing host */
	size_t exact_votes;	/* those of other hosts whose failed QP is known */
	size_t silent_peers;	/* for an adapter: how many hosts did not answer it */
	bool has_won;		/* for some failure, it beat all other choices */
};

/* One way to explain a failure: the adapter of @end is at fault, or its peer's. */
struct choice {
	const struct end *end;
	bool is_peer;
	const struct adapter *adapter;
	struct vote_count *count;	/* of the adapter's host; NULL if @end names no peer */
};

/*
 * Returns the count for a host's or an adapter's key at the time of the failure. Failed attempts to
 * connect are counted apart, since some always go to addresses that nobody has.
 */
static struct vote_count *vote_count_of(struct search *search, uint64_t key,
					const struct failure *failure)
{
	uint64_t ns = failure->aligned_ns;
	const struct dated *latest;
	struct vote_count *count;

	key = hash_number(key, end_was_in_use(failure->end));
	latest = dated_find(&search->vote_counts, key, ns).before;
	count = latest ? latest->item : NULL;
	if (!count || (ns > count->last_ns && ns - count->last_ns > INCIDENT_GAP_NS)) {
		count = rdmt_alloc(1, sizeof(*count));
		dated_add(&search->vote_counts, key, ns, count);
	}
	if (ns > count->last_ns)
		count->last_ns = ns;
	return count;
}

/* Choice 0 is the failure's own adapter, and choice N the peer of its Nth unanswered end. */
static struct choice choice_of(struct search *search, const struct failure *failure, size_t number)
{
	const struct end *end = failure->unanswered[number ? number - 1 : 0];
	struct choice choice = { .end = end, .is_peer = number > 0 };

	choice.adapter = choice.is_peer ? peer_adapter(search, end) : own_adapter(search, end);
	if (choice.adapter)
		choice.count = vote_count_of(search, adapter_host_key(search, choice.adapter),
					     failure);
	return choice;
}

/* Raises @counter, unless it has been raised before for the host that @host stands for. */
static void count_once(struct search *search, size_t *counter, const struct vote_count *host)
{
	*counter += hash_set_add(&search->votes_cast,
				 hash_number((uintptr_t)counter, (uintptr_t)host));
}

static void vote(struct search *search, const struct failure *failure)
{
	const struct choice own = choice_of(search, failure, 0);
	struct vote_count *of_adapter = vote_count_of(search, own.adapter->key, failure);

	for (size_t i = 0; i <= failure->unanswered_count; i++) {
		struct choice choice = choice_of(search, failure, i);

		if (!choice.count)
			continue;
		count_once(search, &choice.count->votes, own.count);
		if (choice.is_peer && failure->unanswered_count == 1) {
			count_once(search, &choice.count->exact_votes, own.count);
			count_once(search, &of_adapter->silent_peers, choice.count);
		}
	}
}

/* True if the choice is a peer, and no record shows that it was still there at the failure. */
static bool is_unrecorded(const struct search *search, const struct failure *failure,
			  struct choice choice)
{
	const struct end *peer = choice.end->peer;

	if (!choice.is_peer || (peer && qp_stopped_ns(peer)))
		return false;
	if (!peer && (!choice.adapter->any_end || end_was_connected(choice.end)))
		return true;
	/* The peer's host sent a capture, but that may end too soon. */
	return has_fallen_silent(search, choice.adapter, failure->aligned_ns);
}

/* Votes count most. The lower bits break ties, from the most telling sign to the least. */
static uint64_t score(struct search *search, const struct failure *failure, struct choice choice)
{
	const struct vote_count *count = choice.count;
	size_t silent_peers;

	if (!count)
		return 0;
	silent_peers = vote_count_of(search, choice.adapter->key, failure)->silent_peers;
	return count->votes << 4 |
	       (count->exact_votes > 1) << 3 |
	       (silent_peers >= MANY_PEERS) << 2 |
	       is_unrecorded(search, failure, choice) << 1 |
	       (choice.is_peer && count->votes == 1);
}

uint64_t unreachable_key(const struct adapter *adapter, const struct end *end, bool unrecorded)
{
	/* An unrecorded host can serve two jobs, and each job's rank can end for its own reason. */
	return hash_number(adapter->key, unrecorded && end->direct ? job_key(end) : 0);
}

static struct suspect *suspect_choice(struct search *search, const struct failure *failure,
				      struct choice choice)
{
	const struct end *end = choice.end;
	const struct clue *clue = end_clue(failure->end, CLUE_QP_FAILED);
	enum origin_kind kind = gid_families_differ(end) ? ORIGIN_SETTING : ORIGIN_UNREACHABLE;
	bool unrecorded = is_unrecorded(search, failure, choice);
	/* The answers stopped a retry time before the QP gave up, which is known as a range. */
	uint64_t shortest_ns = clue ? shortest_retry_time_ns(end) : 0;
	uint64_t longest_ns = clue ? longest_retry_time_ns(end) : 0;
	struct suspect *suspect;

	suspect = suspect_get(search, kind, unreachable_key(choice.adapter, end, unrecorded), end,
			      end_instant(end, failure->mono_ns - shortest_ns));
	if (!suspect->adapter) {
		suspect->adapter = choice.adapter;
		suspect->is_peer = choice.is_peer;
		suspect->unrecorded = unrecorded;
		suspect->slack_ns = longest_ns - shortest_ns +
				    (clue ? qp_failure_slack_ns(failure->end) : SAMPLE_DELAY_NS);
		suspect->affected = failure->end;
	}
	if (kind == ORIGIN_SETTING)
		suspect_strengthen(suspect, STRENGTH_OWN_FAULT);
	else if (end_has_cause(end, CAUSE_PEER_GONE))
		suspect_strengthen(suspect, STRENGTH_DOUBTFUL);
	else if (!unrecorded && choice.count->votes >= MANY_PEERS)
		suspect_strengthen(suspect, STRENGTH_OUTSTANDING);
	else
		suspect_strengthen(suspect, STRENGTH_NOTICED);
	return suspect;
}

/*
 * Finds the best choice, and returns its score. @tied is set if another host has the same score.
 * Among equals, a host that has won for another failure is preferred.
 */
static uint64_t best_choice(struct search *search, const struct failure *failure,
			    struct choice *best, bool *tied)
{
	uint64_t top;

	*best = choice_of(search, failure, 0);
	*tied = false;
	top = score(search, failure, *best);
	for (size_t i = 1; i <= failure->unanswered_count; i++) {
		struct choice choice = choice_of(search, failure, i);
		uint64_t points = score(search, failure, choice);

		if (!points || points < top || choice.count == best->count)
			continue;
		*tied = points == top;
		if (!*tied || (choice.count->has_won && !best->count->has_won))
			*best = choice;
		top = points;
	}
	return top;
}

/* Attributes the failure to its best choice. A tie is left for later, unless @settle_ties. */
static void decide(struct search *search, struct failure *failure, bool settle_ties)
{
	const struct end *end = failure->end;
	struct choice best;
	bool tied, undecided;
	uint64_t top = best_choice(search, failure, &best, &tied);

	if (tied && !settle_ties)
		return;
	undecided = tied && !best.count->has_won;
	/* A missing route and a wrong GID are the end's own fault, unless other hosts say more. */
	if (end_has_cause(end, CAUSE_NO_ROUTE) || end_has_cause(end, CAUSE_BAD_GID)) {
		if (undecided || best.count->votes == 1) {
			attribute_locally(search, failure);
			return;
		}
	}
	best.count->has_won = !undecided;
	attribute(failure, suspect_choice(search, failure, best));
	for (size_t i = 0; undecided && i <= failure->unanswered_count; i++) {
		struct choice choice = choice_of(search, failure, i);

		if (score(search, failure, choice) == top)
			suspects_tie(failure->suspect, suspect_choice(search, failure, choice));
	}
}

void find_unreachable(struct search *search)
{
	/* Ties are decided last, so that they can go to a host that has won elsewhere. */
	enum { VOTE, DECIDE_CLEAR_CASES, DECIDE_TIES };

	for (int pass = VOTE; pass <= DECIDE_TIES; pass++) {
		for (size_t i = 0; i < search->failure_count; i++) {
			struct failure *failure = &search->failures[i];

			if (failure->suspect || failure->follows)
				continue;
			if (pass == VOTE)
				vote(search, failure);
			else
				decide(search, failure, pass == DECIDE_TIES);
		}
	}
	dated_clear(&search->vote_counts, free);
	hash_clear(&search->votes_cast, free);
}

/*
 * Step 4. A host with eight adapters can become eight suspects, which are one origin. Without the
 * host's capture, no record says which addresses are its own. But they have the same peers, each on
 * another rail, and they stop answering together.
 */

/* Suspects that have one key, and began within TOGETHER_NS of the first of them. */
struct suspect_set {
	struct suspect *first;
	bool several_adapters;
};

/* Adds the suspect to its set under this key, and returns the set. Adding twice is harmless. */
static struct suspect_set *add_to_set(struct hash_table *sets, uint64_t key,
				      struct suspect *suspect)
{
	struct dated_around around = dated_find(sets, key, suspect->first_ns);
	struct suspect_set *set = dated_take_nearest(&around);

	if (!set || apart_ns(set->first->first_ns, suspect->first_ns) > TOGETHER_NS) {
		set = rdmt_alloc(1, sizeof(*set));
		set->first = suspect;
		dated_add(sets, key, suspect->first_ns, set);
	}
	set->several_adapters |= set->first->adapter->key != suspect->adapter->key;
	return set;
}

struct suspect *suspect_for_host(struct suspect *suspect)
{
	while (suspect->same_host_as) {
		suspect->same_host_as = suspect->same_host_as->same_host_as ?:
					suspect->same_host_as;
		suspect = suspect->same_host_as;
	}
	return suspect;
}

/* Makes one origin of the suspect and the others that have this key at about its time. */
static void merge_by_key(struct hash_table *sets, uint64_t key, struct suspect *suspect)
{
	struct suspect *first = add_to_set(sets, key, suspect)->first;

	if (suspect_for_host(first) != suspect_for_host(suspect))
		suspect_for_host(suspect)->same_host_as = suspect_for_host(first);
	suspects_tie(first, suspect);
}

static bool can_merge(const struct suspect *suspect)
{
	return !suspect->is_effect &&
	       (suspect->kind == ORIGIN_UNREACHABLE || suspect->kind == ORIGIN_SETTING);
}

/* The hosts whose unpaired ends had one peer_job_key(), during one run of that job. */
struct peer_hosts {
	uint64_t sum;		/* of their host_key(), so equal sets of hosts have equal sums */
	uint64_t until_ns;
};

/* Returns those of the end's run, once the end has been listed. @peers is a dated table. */
static struct peer_hosts *peer_hosts_of(const struct hash_table *peers, const struct end *end)
{
	const struct dated *run = dated_find(peers, peer_job_key(end), end->start_real_ns).before;

	return run ? run->item : NULL;
}

static void list_peer_hosts(const struct search *search, struct hash_table *peers)
{
	struct hash_table listed = {};

	for (size_t i = 0; i < search->end_count; i++) {
		const struct end *end = search->ends[i];
		uint64_t host = host_key(end->load->source), until_ns;
		struct peer_hosts *hosts;

		if (end->peer)
			continue;
		hosts = peer_hosts_of(peers, end);
		if (!hosts || end->start_real_ns > hosts->until_ns + INCIDENT_GAP_NS) {
			hosts = rdmt_alloc(1, sizeof(*hosts));
			dated_add(peers, peer_job_key(end), end->start_real_ns, hosts);
		}
		if (hash_set_add(&listed, hash_number((uintptr_t)hosts, host)))
			hosts->sum += host;
		until_ns = end_real_ns(end, qp_stopped_ns(end) ?: end->load->last_ns);
		if (until_ns > hosts->until_ns)
			hosts->until_ns = until_ns;
	}
	hash_clear(&listed, free);
}

/* Equal for addresses that have the same peers in the same job. */
static uint64_t same_peers_key(const struct hash_table *peers, const struct suspect *suspect)
{
	const struct end *end = suspect->shown_by;
	const struct peer_hosts *hosts = peer_hosts_of(peers, end);

	return hash_number(hosts ? hosts->sum : 0, job_key(end) + suspect->kind);
}

/* Equal if they are on one rail too. Hosts that are built alike give a rail's devices one name. */
static uint64_t same_rail_key(const struct hash_table *peers, const struct suspect *suspect)
{
	const struct dev_name *dev = end_dev(suspect->shown_by);
	uint64_t key = same_peers_key(peers, suspect) + 1;

	return dev ? hash_bytes(key, dev->text, dev->length) : key;
}

void merge_adapters_of_hosts(struct search *search)
{
	struct hash_table sets = {}, peers = {};

	list_peer_hosts(search, &peers);
	for (size_t i = 0; i < search->suspect_count; i++) {
		struct suspect *suspect = search->suspects[i];
		uint64_t host;

		if (!can_merge(suspect))
			continue;
		host = adapter_host_key(search, suspect->adapter);
		merge_by_key(&sets, hash_number(host, suspect->kind), suspect);
		if (!suspect->adapter->load)
			add_to_set(&sets, same_rail_key(&peers, suspect), suspect);
	}
	for (size_t i = 0; i < search->suspect_count; i++) {
		struct suspect *suspect = search->suspects[i];

		if (!can_merge(suspect) || suspect->adapter->load)
			continue;
		/* Two addresses on one rail are two hosts, and nothing tells whose is which. */
		if (!add_to_set(&sets, same_rail_key(&peers, suspect), suspect)->several_adapters)
			merge_by_key(&sets, same_peers_key(&peers, suspect), suspect);
	}
	dated_clear(&sets, free);
	dated_clear(&peers, free);
}
