// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>

#include "conns/conns.h"
#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "incidents/search.h"
#include "util/util.h"

#define IPV4_AT		12	/* in a GID */

/* One for each load that had the address. LIDs get none, because each subnet has the same LIDs. */
struct known_address {
	struct hash_link link;
	struct place *place;
	uint64_t since_real_ns;		/* the load's first record */
};

static uint64_t gid_key(const uint8_t gid[16])
{
	return hash_bytes(0, gid, 16);
}

static uint64_t address_key(const struct address *address, uint32_t lid)
{
	uint8_t mapped[16] = { [IPV4_AT - 2] = 0xff, 0xff };

	if (!address->family || address_is_any(address))
		return lid ? hash_number(0, lid) : 0;
	if (address->family != RDMATRACE_AF_INET)
		return gid_key(address->bytes);
	memcpy(mapped + IPV4_AT, address->bytes, sizeof(mapped) - IPV4_AT);
	return gid_key(mapped);
}

uint64_t peer_address_key(const struct end *end)
{
	return address_key(&end->dst, end->direct ? le32_to_cpu(end->direct->path.dlid) : 0);
}

const char *cluster_job_of(const struct end *end)
{
	const char *job = end->pid ? end_job(end) : NULL;

	return job && rdmt_job_spans_hosts(job) ? job : NULL;
}

uint64_t kin_of(const struct end *end)
{
	const char *job = cluster_job_of(end);

	if (job)
		return hash_bytes(0, job, strlen(job));
	if (!end->pid)
		return 0;
	return hash_bytes(end->uid_plus_one, end->owner, strnlen(end->owner, sizeof(end->owner)));
}

static struct place *find_or_add(struct places *places, uint64_t key)
{
	struct place *place = hash_first(&places->all, key);

	if (!place) {
		place = rdmt_alloc(1, sizeof(*place));
		hash_add(&places->all, &place->link, key);
	}
	return place;
}

struct place *place_of_device(struct places *places, const struct load *load, uint16_t dev)
{
	struct place *place = find_or_add(places, hash_number((uintptr_t)load << 16, dev));

	place->load = load;
	place->dev = dev;
	return place;
}

struct place *place_of(struct places *places, const struct end *end)
{
	return place_of_device(places, end->load, end->dev);
}

static bool on_one_host(const struct place *a, const struct place *b)
{
	return !strcmp(a->load->source->host, b->load->source->host);
}

/* Of the loads of a host that was restarted, the latest that had begun by then is meant. */
static bool fits_better(const struct known_address *a, const struct known_address *b,
			uint64_t real_ns)
{
	if (a->since_real_ns > b->since_real_ns)
		return a->since_real_ns <= real_ns;
	return b->since_real_ns > real_ns;
}

/* Returns NULL if no host has the address, or several. */
static struct place *owner_of_peers_address(const struct places *places, const struct end *end)
{
	const struct known_address *best = hash_first(&places->addresses, peer_address_key(end));

	for (const struct known_address *known = best; known; known = hash_next(&known->link))
		if (known->place->load == end->peer_load)
			return known->place;
	for (const struct known_address *known = best; known; known = hash_next(&known->link)) {
		if (!on_one_host(known->place, best->place))
			return NULL;
		if (fits_better(known, best, end->start_real_ns))
			best = known;
	}
	return best ? best->place : NULL;
}

struct place *place_of_peer(struct places *places, const struct end *end)
{
	uint64_t key = peer_address_key(end);

	if (end->peer)
		return place_of(places, end->peer);
	if (!key)
		return NULL;
	return owner_of_peers_address(places, end) ?: find_or_add(places, key);
}

/* @end can be any end of the place's load. */
static void note_address(struct places *places, uint64_t key, struct place *place,
			 const struct end *end)
{
	struct known_address *known = hash_first(&places->addresses, key);

	if (!key || !place->dev)
		return;
	for (const struct known_address *first = known; known; known = hash_next(&known->link))
		if (known->place->load == place->load || !on_one_host(known->place, first->place))
			return;
	known = rdmt_alloc(1, sizeof(*known));
	known->place = place;
	known->since_real_ns = end_instant(end, end->load->first_ns).real_ns;
	hash_add(&places->addresses, &known->link, key);
}

static void note_ports(struct places *places, const struct end *end)
{
	for (const struct port *port = end->load->ports; port; port = port->next) {
		struct place *place = place_of_device(places, end->load, port->dev);

		for (size_t i = 0; i < port->gid_count; i++)
			note_address(places, gid_key(port->gids[i].entry.gid), place, end);
	}
}

void places_index(struct places *places, const struct end *const *ends, size_t count)
{
	bool *seen = rdmt_alloc(RDMT_SOURCES_MAX, sizeof(*seen));

	for (size_t i = 0; i < count; i++) {
		const struct end *end = ends[i];
		struct place *place = place_of(places, end);

		if (!seen[end->load->source->index])
			note_ports(places, end);
		seen[end->load->source->index] = true;
		places->several_loads |= end->load != ends[0]->load;
		note_address(places, address_key(&end->src, 0), place, end);
		place->resident = end;
		if (!end_was_connected(end))
			continue;
		place->connected = array_grow(place->connected, place->connected_count,
					      sizeof(const struct end *));
		place->connected[place->connected_count++] = end;
	}
	free(seen);
}

static void free_place(void *item)
{
	struct place *place = item;

	free(place->connected);
	free(place);
}

void places_free(struct places *places)
{
	hash_clear(&places->all, free_place);
	hash_clear(&places->addresses, free);
}

/* How long a process takes to close all its QPs. */
#define TEARDOWN_NS	(10 * RDMT_NS_PER_SECOND)
/* The ranks of one host make their first connections within this time. */
#define SAME_LAUNCH_NS	(10 * RDMT_NS_PER_SECOND)

/* The first process that had to do with a job, or with an absent host. */
struct meeting {
	struct hash_link link;
	struct process *first;
};

struct process *process_of(struct processes *processes, const struct end *end)
{
	uint64_t key = hash_number(0, (uintptr_t)end->load);
	struct process *process;

	/* The threads of a process can have names of their own. */
	key = end->pid ? hash_number(key, end->pid) :
			 hash_bytes(key, end->owner, strnlen(end->owner, sizeof(end->owner)));
	process = hash_first(&processes->table, key);
	if (process)
		return process;
	process = rdmt_alloc(1, sizeof(*process));
	process->first_real_ns = end->start_real_ns;
	process->watched = true;
	process->first_to_go = true;
	hash_add(&processes->table, &process->link, key);
	processes->all = array_grow(processes->all, processes->count, sizeof(struct process *));
	processes->all[processes->count++] = process;
	return process;
}

static enum leaving leaving_of(const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_DESTROYED);
	int signal = clue ? clue->code : 0;

	if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE)
		return LEFT_CRASHED;
	if (signal && signal != SIGABRT && !rdmt_signal_asks_to_stop(signal))
		return LEFT_KILLED;
	return signal == SIGABRT || end->owner_ending == OWNER_FAILED ? LEFT_BY_ERROR :
									LEFT_QUIETLY;
}

static uint64_t over_ns(const struct end *end)
{
	return end->ended_ns ?: end->last_ns;
}

/*
 * A process left when its exit destroyed the first QP or, if no exit was seen, when it closed its
 * last. True if this end shows that moment better than process->last does.
 */
static bool shows_leaving_better(const struct process *process, const struct end *end, bool exited)
{
	if (exited != process->exited)
		return exited;
	if (!exited)
		return over_ns(end) >= process->left_ns;
	if (leaving_of(end) != process->leaving)
		return leaving_of(end) > process->leaving;
	return over_ns(end) < process->left_ns;
}

static void note_end(struct process *process, const struct end *end)
{
	enum leaving leaving = leaving_of(end);
	bool exited = leaving || end->owner_ending != OWNER_GOES_ON;

	if (end_is(end, END_CALL | END_PORT))
		return;
	if (end_was_connected(end))
		process->watched &= end->transfers != TRANSFERS_UNSEEN && end->complete;
	if (!end->pid || (!end->ended_ns && !exited && !end_is_over(end))) {
		process->has_open_end = true;
		return;
	}
	if (shows_leaving_better(process, end, exited)) {
		process->last = end;
		process->left_ns = over_ns(end);
		process->leaving = leaving;
		process->exited = exited;
	}
}

bool went_with(const struct process *process, const struct end *end)
{
	return process->last && over_ns(end) + TEARDOWN_NS >= process->left_ns;
}

struct process *crew_of(struct process *process)
{
	while (process->crew) {
		process->crew = process->crew->crew ?: process->crew;
		process = process->crew;
	}
	return process;
}

void crews_join(struct process *a, struct process *b)
{
	a = crew_of(a);
	b = crew_of(b);
	if (a == b)
		return;
	b->crew = a;
	a->has_absent_peer |= b->has_absent_peer;
}

static struct process *first_at(struct hash_table *meetings, uint64_t key, struct process *process)
{
	struct meeting *meeting = hash_first(meetings, key);

	if (!meeting) {
		meeting = rdmt_alloc(1, sizeof(*meeting));
		meeting->first = process;
		hash_add(meetings, &meeting->link, key);
	}
	return meeting->first;
}

static void meet(struct hash_table *meetings, uint64_t key, struct process *process)
{
	crews_join(first_at(meetings, key, process), process);
}

/* A job's ranks on one host may each have an adapter to themselves, and share no connection. */
static void meet_fellow_ranks(struct hash_table *meetings, struct process *process)
{
	const struct end *end = process->last;
	uint64_t key = hash_number(hash_number(kin_of(end), (uintptr_t)end->load), end->cgroup);
	struct process *first;

	if (!end->direct || (end->peer && end->peer->load == end->load))
		return;
	first = first_at(meetings, hash_number(key, end->uid_plus_one), process);
	if (first->last->dev != end->dev &&
	    apart_ns(first->first_real_ns, process->first_real_ns) < SAME_LAUNCH_NS)
		crews_join(first, process);
}

static bool peer_closed_first(const struct end *end)
{
	const struct end *peer = end->peer;

	if (end->closer == CLOSED_BY_PEER || !end->direct || !peer->ended_ns)
		return end->closer == CLOSED_BY_PEER;
	if (peer->load == end->load)
		return peer->pid != end->pid && peer->ended_ns < over_ns(end);
	return later_by(over_ns(end) - end_connected_ns(end),
			peer->ended_ns - end_connected_ns(peer)) > 0 ||
	       peer_lead_ns(end, over_ns(end), peer->ended_ns) > 0;
}

static void note_company(struct processes *processes, struct hash_table *meetings,
			 const struct end *end)
{
	struct process *process = process_of(processes, end), *peer;

	if (!end_was_connected(end) || !went_with(process, end))
		return;
	if (!end->peer) {
		crew_of(process)->has_absent_peer = true;
		if (end->direct)
			meet(meetings, hash_number(peer_address_key(end), kin_of(end)), process);
		return;
	}
	process->first_to_go &= !peer_closed_first(end);
	peer = process_of(processes, end->peer);
	if (went_with(peer, end->peer))
		crews_join(process, peer);
}

void processes_index(struct processes *processes, const struct end *const *ends, size_t count)
{
	struct hash_table meetings = {};

	for (size_t i = 0; i < count; i++)
		note_end(process_of(processes, ends[i]), ends[i]);
	for (size_t i = 0; i < processes->count; i++) {
		struct process *process = processes->all[i];
		const char *job;

		if (process->has_open_end && !process->exited)
			process->last = NULL;
		if (!process->last)
			continue;
		job = end_job(process->last);
		if (job)
			meet(&meetings, hash_bytes(0, job, strlen(job)), process);
		else
			meet_fellow_ranks(&meetings, process);
	}
	for (size_t i = 0; i < count; i++)
		note_company(processes, &meetings, ends[i]);
	hash_clear(&meetings, free);
}

void processes_free(struct processes *processes)
{
	hash_clear(&processes->table, free);
	free(processes->all);
}

/* A process that ends takes a while to get to its QPs. */
#define ONE_CLOCK_NS	(100 * RDMT_NS_PER_MS)
/* So much skew can hide in the time that two ends take to connect. */
#define HIDDEN_SKEW_NS	RDMT_NS_PER_SECOND
/* Ranks that connect to one absent host further apart than this did not start together. */
#define SAME_START_NS	(300 * RDMT_NS_PER_SECOND)

/* Clocks that connections relate to each other form a tree. */
struct host_clock {
	struct host_clock *base;	/* NULL for the root */
	uint64_t ahead_ns;		/* how far ahead of @base; it wraps if it is behind */
	uint64_t members;		/* in a root: how many other clocks its tree has */
	double mean_ahead_ns;		/* in a root: how far its tree is ahead, on average */
};

/* The first end that named an address whose host has no end to pair with it. */
struct caller {
	struct hash_link link;
	const struct end *end;
};

static struct host_clock *clock_of(const struct skews *skews, const struct load *load)
{
	return &skews->clocks[load->source->index];
}

static struct host_clock *root_of(struct host_clock *clock, uint64_t *ahead_ns)
{
	for (*ahead_ns = 0; clock->base; clock = clock->base)
		*ahead_ns += clock->ahead_ns;
	return clock;
}

/*
 * Joins the trees of the two ends' clocks, by taking the ends to have connected at the same moment.
 * Does nothing if they are in one tree already.
 */
static void relate(struct skews *skews, const struct end *a, const struct end *b)
{
	uint64_t a_ahead, b_ahead, lag;
	struct host_clock *first = root_of(clock_of(skews, a->load), &a_ahead);
	struct host_clock *second = root_of(clock_of(skews, b->load), &b_ahead);
	struct host_clock *smaller = first->members < second->members ? first : second;

	if (first == second)
		return;
	lag = end_instant(b, end_connected_ns(b)).real_ns - b_ahead -
	      (end_instant(a, end_connected_ns(a)).real_ns - a_ahead);
	smaller->base = smaller == first ? second : first;
	smaller->ahead_ns = smaller == first ? -lag : lag;
	smaller->base->members += smaller->members + 1;
}

static bool saw_it_connect(const struct end *end)
{
	return end && end->start_seen && reached(&end->now, RDMATRACE_ESTABLISHED);
}

static void relate_through_absent_peer(struct skews *skews, struct hash_table *callers,
				       const struct end *end)
{
	uint64_t key = hash_number(peer_address_key(end), kin_of(end));
	struct caller *first = hash_first(callers, key);

	if (!first) {
		first = rdmt_alloc(1, sizeof(*first));
		first->end = end;
		hash_add(callers, &first->link, key);
	} else if (apart_ns(first->end->start_real_ns, end->start_real_ns) < SAME_START_NS) {
		relate(skews, first->end, end);
	}
}

/* On average, the clocks of a tree are taken to be right. */
static void center(struct skews *skews)
{
	for (size_t i = 0; i < RDMT_SOURCES_MAX; i++) {
		uint64_t ahead_ns;
		struct host_clock *root = root_of(&skews->clocks[i], &ahead_ns);

		root->mean_ahead_ns += (double)(int64_t)ahead_ns / (double)(root->members + 1);
	}
}

void skews_measure(struct skews *skews, const struct end *const *ends, size_t count)
{
	struct hash_table callers = {};

	skews->clocks = rdmt_alloc(RDMT_SOURCES_MAX, sizeof(*skews->clocks));
	/* The best links first: a handshake ties two clocks to within a round trip. */
	for (size_t i = 0; i < count; i++)
		if (!ends[i]->direct && saw_it_connect(ends[i]) && saw_it_connect(ends[i]->peer))
			relate(skews, ends[i], ends[i]->peer);
	for (size_t i = 0; i < count; i++)
		if (saw_it_connect(ends[i]) && saw_it_connect(ends[i]->peer))
			relate(skews, ends[i], ends[i]->peer);
	for (size_t i = 0; i < count; i++)
		if (ends[i]->direct && !ends[i]->peer && saw_it_connect(ends[i]))
			relate_through_absent_peer(skews, &callers, ends[i]);
	hash_clear(&callers, free);
	center(skews);
}

void skews_free(struct skews *skews)
{
	free(skews->clocks);
}

static uint64_t correction_ns(const struct skews *skews, const struct load *load)
{
	uint64_t ahead_ns;
	const struct host_clock *root = root_of(clock_of(skews, load), &ahead_ns);

	/* Halved, so that no rounding takes it out of range. */
	return ahead_ns - 2 * (uint64_t)(int64_t)(root->mean_ahead_ns / 2);
}

uint64_t skews_guess_ns(const struct skews *skews, struct instant instant)
{
	return instant.real_ns - correction_ns(skews, instant.load);
}

uint64_t skews_margin_ns(const struct skews *skews, const struct load *a, const struct load *b)
{
	uint64_t a_ahead, b_ahead;

	if (a == b)
		return ONE_CLOCK_NS;
	if (root_of(clock_of(skews, a), &a_ahead) != root_of(clock_of(skews, b), &b_ahead) ||
	    apart_ns(a_ahead, b_ahead) > CLOCKS_AGREE_NS)
		return CLOCKS_AGREE_NS;
	return HIDDEN_SKEW_NS;
}

bool skews_surely_before(const struct skews *skews, struct instant a, struct instant b)
{
	int64_t margin = (int64_t)skews_margin_ns(skews, a.load, b.load);

	if (later_by(skews_guess_ns(skews, b), skews_guess_ns(skews, a)) <= margin)
		return false;
	/* Wall clocks that are plainly apart have no say. */
	return later_by(b.real_ns, a.real_ns) > margin ||
	       apart_ns(correction_ns(skews, a.load), correction_ns(skews, b.load)) >
	       CLOCKS_AGREE_NS;
}

/* Keeps the suspects, and the trees that they form. */

/* So many of a key's episodes are searched. Failures come in order, so the latest matter. */
#define EPISODES_MAX	4096

/* suspects.c */
static struct suspect *suspect_add(struct inquest *inquest, enum origin_kind kind,
				   const struct end *witness, struct instant at)
{
	struct suspect *suspect = rdmt_alloc(1, sizeof(*suspect));

	suspect->kind = kind;
	suspect->witness = witness;
	suspect->at = at;
	suspect->first_ns = skews_guess_ns(&inquest->skews, at);
	suspect->last_ns = suspect->first_ns;
	suspect->last_rival = suspect;
	inquest->suspects = array_grow(inquest->suspects, inquest->suspect_count,
				       sizeof(struct suspect *));
	inquest->suspects[inquest->suspect_count++] = suspect;
	return suspect;
}

struct suspect *suspect_find(const struct inquest *inquest, enum origin_kind kind, uint64_t key,
			     uint64_t guess_ns)
{
	struct suspect *suspect = hash_first(&inquest->suspects_by_key, hash_number(key, kind));

	for (int tries = EPISODES_MAX; suspect && tries--; suspect = hash_next(&suspect->link))
		if (guess_ns + EPISODE_NS > suspect->first_ns &&
		    guess_ns < suspect->last_ns + EPISODE_NS)
			return suspect;
	return NULL;
}

struct suspect *suspect_get(struct inquest *inquest, enum origin_kind kind, uint64_t key,
			    const struct end *witness, struct instant at)
{
	uint64_t guess_ns = skews_guess_ns(&inquest->skews, at);
	struct suspect *suspect = suspect_find(inquest, kind, key, guess_ns);

	if (!suspect) {
		suspect = suspect_add(inquest, kind, witness, at);
		hash_add(&inquest->suspects_by_key, &suspect->link, hash_number(key, kind));
	}
	if (guess_ns > suspect->last_ns)
		suspect->last_ns = guess_ns;
	return suspect;
}

struct suspect *suspect_closer(struct inquest *inquest, const struct end *end)
{
	static const enum strength strengths[] = {
		[LEFT_QUIETLY] = NO_SUSPICION, [LEFT_BY_ERROR] = PLAIN,
		[LEFT_KILLED] = PLAIN, [LEFT_CRASHED] = CONSPICUOUS,
	};
	struct process *process = process_of(&inquest->processes, end);
	struct suspect *suspect = process->departure;

	if (!went_with(process, end)) {
		suspect = suspect_get(inquest, ORIGIN_PROCESS, process->link.hash, end,
				      end_instant(end, end_stopped_ns(end) ?: end->last_ns));
	} else if (!suspect) {
		suspect = suspect_add(inquest, ORIGIN_PROCESS, process->last,
				      end_instant(process->last, process->left_ns));
		suspect->strength = strengths[process->leaving];
		process->departure = suspect;
	}
	suspect->process = process;
	return suspect;
}

struct suspect *suspect_root(struct suspect *suspect)
{
	while (suspect->above) {
		suspect->above = suspect->above->above ?: suspect->above;
		suspect = suspect->above;
	}
	return suspect;
}

bool suspect_put_under(struct suspect *root, struct suspect *cause)
{
	if (root->above || suspect_root(cause) == root)
		return false;
	root->above = suspect_root(cause);
	return true;
}

void suspects_tie(struct suspect *a, struct suspect *b)
{
	struct suspect *first, *second;

	a = suspect_root(a);
	b = suspect_root(b);
	if (a == b)
		return;
	first = b->first_ns < a->first_ns ? b : a;
	second = first == a ? b : a;
	second->above = first;
	first->last_rival->rival = second;
	first->last_rival = second->last_rival;
	suspect_strengthen(first, second->strength);
}

void suspect_strengthen(struct suspect *suspect, enum strength strength)
{
	if (suspect->strength < strength)
		suspect->strength = strength;
}

struct failure *failure_of(const struct inquest *inquest, const struct end *end)
{
	return hash_first(&inquest->failures_by_end, hash_number(0, (uintptr_t)end));
}

void failure_blames(struct failure *failure, struct suspect *suspect)
{
	const struct end *end = failure->end, *witness = suspect->witness;

	failure->suspect = suspect;
	suspect->failures += 1 + end_unseen(end);
	if (!suspect->accuser && (end->load != witness->load || end->pid != witness->pid))
		suspect->accuser = end;
}

struct suspect *suspect_of(const struct failure *failure)
{
	while (failure->follows)
		failure = failure->follows;
	return failure->suspect;
}

uint64_t end_failed_ns(const struct end *end)
{
	const struct clue *clue = end->rule ? end_clue(end, end->rule->clue) : NULL;

	if (end_broken_ns(end))
		return end_broken_ns(end);
	/* An outage is no failure until the end suffers from it. */
	if (clue && clue->kind != CLUE_PORT_DOWN)
		return clue->mono_ns;
	return end->ended_ns ?: end->last_is_snapshot ? end_connected_ns(end) : end->last_ns;
}

uint64_t end_failed_real_ns(const struct end *end)
{
	return end_instant(end, end_failed_ns(end)).real_ns;
}
