// SPDX-License-Identifier: GPL-2.0
/*
 * A host with eight adapters falls silent at eight places, which are one origin. Without its
 * capture, nothing says which addresses are its own. But they have the same peers, each on
 * another rail, and they fall silent together.
 */
#include <stdlib.h>

#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "incidents/search.h"
#include "util/util.h"

/*
 * When one place gets no answer from another, either can be at fault. So each failing host votes
 * for itself and for its peer, and the one that explains more hosts' failures is the suspect.
 */

/* A place that gets through to none of so many peers has a fault of its own. */
#define MANY_PEERS	3

/* What the failures of one episode say about a host, or about one place. */
struct ballot {
	struct hash_link link;
	uint64_t first_ns;
	uint64_t last_ns;
	size_t votes;
	size_t exact_votes;	/* votes of other hosts whose failed QP is known */
	size_t silent_peers;	/* for a place: how many peers did not answer it */
	bool has_won;		/* for some failure, it beat all other choices */
};

struct poll {
	struct inquest *inquest;
	struct hash_table ballots;
	struct hash_table cast;
};

/* One reading of a failure: this end's own place is at fault, or its peer's. */
struct choice {
	const struct place *place;
	struct ballot *ballot;		/* its host's */
	const struct end *end;
	bool is_peer;
};

/*
 * Failed attempts to connect get ballots of their own, since some always go to addresses that
 * nobody has.
 */
static struct ballot *ballot_of(struct poll *poll, uint64_t subject, const struct failure *failure)
{
	uint64_t key = hash_number(subject, end_was_in_use(failure->end)), ns = failure->guess_ns;
	struct ballot *ballot = hash_first(&poll->ballots, key);

	while (ballot && (ns < ballot->first_ns || ns - ballot->first_ns >
			  ballot->last_ns - ballot->first_ns + EPISODE_NS))
		ballot = hash_next(&ballot->link);
	if (!ballot) {
		ballot = rdmt_alloc(1, sizeof(*ballot));
		ballot->first_ns = ns;
		hash_add(&poll->ballots, &ballot->link, key);
	}
	if (ns > ballot->last_ns)
		ballot->last_ns = ns;
	return ballot;
}

/*
 * Choice 0 is the failure's own place, and choice N the peer of its Nth unanswered end. The ballot
 * is NULL if that end names no peer.
 */
static struct choice choice_of(struct poll *poll, const struct failure *failure, size_t number)
{
	const struct end *end = failure->unanswered[number ? number - 1 : 0];
	struct places *places = &poll->inquest->places;
	const struct place *place = number ? place_of_peer(places, end) : place_of(places, end);

	return (struct choice){
		place, place ? ballot_of(poll, place_host_key(places, place), failure) : NULL,
		end, number > 0,
	};
}

enum count { ANY_VOTE, EXACT_VOTE, SILENT_PEER };

static bool is_new(struct poll *poll, const struct ballot *voter, const struct ballot *chosen,
		   enum count count)
{
	return hash_set_add(&poll->cast, hash_number(hash_number(count, (uintptr_t)voter),
						     (uintptr_t)chosen));
}

static void vote(struct poll *poll, const struct failure *failure)
{
	const struct choice own = choice_of(poll, failure, 0);
	struct ballot *port = ballot_of(poll, place_key(own.place), failure);

	for (size_t i = 0; i <= failure->unanswered_count; i++) {
		struct ballot *chosen = choice_of(poll, failure, i).ballot;

		if (!chosen)
			continue;
		chosen->votes += is_new(poll, own.ballot, chosen, ANY_VOTE);
		if (!i || failure->unanswered_count > 1)
			continue;
		chosen->exact_votes += is_new(poll, own.ballot, chosen, EXACT_VOTE);
		port->silent_peers += is_new(poll, port, chosen, SILENT_PEER);
	}
}

/* True if no record shows that the peer was still there when the failure came about. */
static bool peer_is_absent(const struct poll *poll, const struct failure *failure,
			   struct choice choice)
{
	const struct place *place = choice.place;
	const struct end *resident = choice.end->peer ?: place->resident;

	if (!choice.is_peer || !place->load || !resident)
		return choice.is_peer;
	if (choice.end->peer ? qp_stopped_ns(resident) : end_was_connected(choice.end))
		return !choice.end->peer;
	return skews_guess_ns(&poll->inquest->skews, end_instant(resident, place->load->last_ns)) <
	       failure->guess_ns;
}

/* Votes count most. The lower bits break ties, from the most telling sign to the least. */
static uint64_t score(struct poll *poll, const struct failure *failure, struct choice choice)
{
	const struct ballot *ballot = choice.ballot;
	size_t silent_peers;

	if (!ballot)
		return 0;
	silent_peers = ballot_of(poll, place_key(choice.place), failure)->silent_peers;
	return ballot->votes << 4 | (ballot->exact_votes > 1) << 3 |
	       (silent_peers >= MANY_PEERS) << 2 | peer_is_absent(poll, failure, choice) << 1 |
	       (choice.is_peer && ballot->votes == 1);
}

uint64_t silence_key(const struct place *place, const struct end *accuser, bool absent)
{
	/* An absent host can serve two jobs, and its rank of each can end for another reason. */
	return hash_number(place_key(place), absent && accuser->direct ? job_key(accuser) : 0);
}

static struct suspect *suspect_choice(struct poll *poll, const struct failure *failure,
				      struct choice choice)
{
	const struct end *end = choice.end;
	const struct place *place = choice.place;
	const struct clue *broke = end_clue(failure->end, CLUE_QP_FAILED);
	enum origin_kind kind = gid_families_differ(end) ? ORIGIN_SETTING : ORIGIN_SILENT;
	bool absent = peer_is_absent(poll, failure, choice);
	struct instant at = end_instant(end, failure->mono_ns - (broke ? retry_time_ns(end) : 0));
	struct suspect *suspect = suspect_get(poll->inquest, kind, silence_key(place, end, absent),
					      end, at);

	if (!suspect->place) {
		suspect->place = place;
		suspect->is_peer = choice.is_peer;
		suspect->absent = absent;
		suspect->slack_ns = qp_failure_proves(broke, PROVES_TIME) ? 0 : SAMPLE_DELAY_NS;
	}
	if (!suspect->accuser)
		suspect->accuser = failure->end;
	if (kind == ORIGIN_SETTING)
		suspect_strengthen(suspect, SELF_EVIDENT);
	else if (end_has_cause(end, CAUSE_PEER_GONE))
		suspect_strengthen(suspect, DOUBTFUL);
	else
		suspect_strengthen(suspect, !absent && choice.ballot->votes >= MANY_PEERS ?
					    CONSPICUOUS : ACCUSED);
	return suspect;
}

/* Returns the best choice, and its score. Among equals it prefers one that has won elsewhere. */
static uint64_t best_choice(struct poll *poll, const struct failure *failure, struct choice *best,
			    bool *tied)
{
	uint64_t top = 0;

	*best = choice_of(poll, failure, 0);
	*tied = false;
	for (size_t i = 0; i <= failure->unanswered_count; i++) {
		struct choice choice = choice_of(poll, failure, i);
		uint64_t points = score(poll, failure, choice);

		if (!points || points < top || (top && choice.ballot == best->ballot))
			continue;
		*tied = points == top;
		if (!*tied || (choice.ballot->has_won && !best->ballot->has_won))
			*best = choice;
		top = points;
	}
	return top;
}

static void decide(struct poll *poll, struct failure *failure, bool break_ties)
{
	const struct end *end = failure->end;
	struct suspect *suspect;
	struct choice best;
	bool tied;
	uint64_t top = best_choice(poll, failure, &best, &tied);

	if (tied && !break_ties)
		return;
	/* A missing route and a wrong GID are the end's own matter, unless others say more. */
	if ((end_has_cause(end, CAUSE_NO_ROUTE) || end_has_cause(end, CAUSE_BAD_GID)) &&
	    (best.ballot->votes == 1 || (tied && !best.ballot->has_won))) {
		blame_locally(poll->inquest, failure);
		return;
	}
	best.ballot->has_won |= !tied;
	suspect = suspect_choice(poll, failure, best);
	failure_blames(failure, suspect);
	for (size_t i = 0; !best.ballot->has_won && i <= failure->unanswered_count; i++) {
		struct choice choice = choice_of(poll, failure, i);

		if (score(poll, failure, choice) == top)
			suspects_tie(suspect, suspect_choice(poll, failure, choice));
	}
}

static bool is_undecided(const struct failure *failure)
{
	return !failure->suspect && !failure->follows;
}

void explain_silence(struct inquest *inquest)
{
	struct failure *all = inquest->failures, *past = all + inquest->failure_count;
	struct poll poll = { .inquest = inquest };

	for (const struct failure *failure = all; failure < past; failure++)
		if (is_undecided(failure))
			vote(&poll, failure);
	for (int break_ties = 0; break_ties < 2; break_ties++)
		for (struct failure *failure = all; failure < past; failure++)
			if (is_undecided(failure))
				decide(&poll, failure, break_ties);
	hash_clear(&poll.ballots, free);
	hash_clear(&poll.cast, free);
}

/* The addresses of a host that crashes fall silent within this time, as its peers see it. */
#define TOGETHER_NS	(10 * RDMT_NS_PER_SECOND)

/* The first suspect that was met under some key, at about one time. */
struct sighting {
	struct hash_link link;
	struct suspect *suspect;
	bool several;
};

/* The set of hosts on which one job has ends that name a certain address as their peer. */
struct callers {
	struct hash_link link;
	uint64_t sum;		/* of their hashes */
};

static struct sighting *sight(struct hash_table *sightings, uint64_t key, struct suspect *suspect)
{
	struct sighting *sighting = hash_first(sightings, key);

	while (sighting && apart_ns(sighting->suspect->first_ns, suspect->first_ns) > TOGETHER_NS)
		sighting = hash_next(&sighting->link);
	if (!sighting) {
		sighting = rdmt_alloc(1, sizeof(*sighting));
		sighting->suspect = suspect;
		hash_add(sightings, &sighting->link, key);
	}
	sighting->several |= sighting->suspect->place != suspect->place;
	return sighting;
}

struct suspect *eldest_sibling(struct suspect *suspect)
{
	while (suspect->sibling) {
		suspect->sibling = suspect->sibling->sibling ?: suspect->sibling;
		suspect = suspect->sibling;
	}
	return suspect;
}

static void make_siblings(struct suspect *a, struct suspect *b)
{
	if (eldest_sibling(a) != eldest_sibling(b))
		eldest_sibling(b)->sibling = eldest_sibling(a);
	suspects_tie(a, b);
}

/* True if it may still be an origin, alone or as another's rival. */
static bool is_unexplained(const struct suspect *suspect)
{
	return !suspect->explained &&
	       (suspect->kind == ORIGIN_SILENT || suspect->kind == ORIGIN_SETTING);
}

static bool is_bare_address(const struct suspect *suspect)
{
	return is_unexplained(suspect) && !suspect->place->load;
}

static uint64_t callers_key(const struct end *end)
{
	return hash_number(peer_address_key(end), job_key(end));
}

static void list_callers(const struct inquest *inquest, struct hash_table *table)
{
	struct hash_table counted = {};

	for (size_t i = 0; i < inquest->suspect_count; i++) {
		uint64_t key = callers_key(inquest->suspects[i]->witness);

		if (is_bare_address(inquest->suspects[i]) && !hash_first(table, key))
			hash_add(table, rdmt_alloc(1, sizeof(struct callers)), key);
	}
	for (size_t i = 0; table->count && i < inquest->end_count; i++) {
		const struct end *end = inquest->ends[i];
		struct callers *callers = end->peer ? NULL : hash_first(table, callers_key(end));
		uint64_t host = host_key(end->load->source);

		if (callers && hash_set_add(&counted, hash_number(callers->link.hash, host)))
			callers->sum += host;
	}
	hash_clear(&counted, free);
}

/* Equal for addresses that have the same peers in the same job. */
static uint64_t peers_key(const struct hash_table *table, const struct suspect *suspect)
{
	const struct callers *callers = hash_first(table, callers_key(suspect->witness));

	return hash_number(callers ? callers->sum : 0, job_key(suspect->witness) + suspect->kind);
}

/* Hosts that are built alike call the adapters of one rail by the same name. */
static uint64_t rail_key(const struct hash_table *table, const struct suspect *suspect)
{
	const struct dev_name *dev = end_dev(suspect->witness);

	return hash_bytes(peers_key(table, suspect) + 1, dev ? dev->text : "",
			  dev ? dev->length : 0);
}

void merge_silent_hosts(struct inquest *inquest)
{
	struct hash_table sightings = {}, callers = {};

	list_callers(inquest, &callers);
	for (size_t i = 0; i < inquest->suspect_count; i++) {
		struct suspect *suspect = inquest->suspects[i];
		uint64_t key;

		if (!is_unexplained(suspect))
			continue;
		key = hash_number(place_host_key(&inquest->places, suspect->place), suspect->kind);
		make_siblings(sight(&sightings, key, suspect)->suspect, suspect);
		if (is_bare_address(suspect))
			sight(&sightings, rail_key(&callers, suspect), suspect);
	}
	/* Two silent addresses on one rail are two hosts, and then nothing tells whose is which. */
	for (size_t i = 0; i < inquest->suspect_count; i++) {
		struct suspect *suspect = inquest->suspects[i];

		if (!is_bare_address(suspect) ||
		    sight(&sightings, rail_key(&callers, suspect), suspect)->several)
			continue;
		make_siblings(sight(&sightings, peers_key(&callers, suspect), suspect)->suspect,
			      suspect);
	}
	hash_clear(&sightings, free);
	hash_clear(&callers, free);
}
