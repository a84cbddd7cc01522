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

struct place *place_of_device(struct places *places, const struct load *load, uint16_t dev)
{
	struct place *place = hash_get(&places->all, hash_number((uintptr_t)load << 16, dev),
				       sizeof(*place));

	place->load = load;
	place->dev = dev;
	return place;
}

struct place *place_of(struct places *places, const struct end *end)
{
	return place_of_device(places, end->load, end->dev);
}

/* Of the loads of a host that was restarted, the latest that had begun by then is meant. */
static bool fits_better(const struct address_owner *a, const struct address_owner *b,
			uint64_t real_ns)
{
	if (a->since_real_ns > b->since_real_ns)
		return a->since_real_ns <= real_ns;
	return b->since_real_ns > real_ns;
}

/* Returns NULL if no host has the address, or several. */
static const struct address_owner *owner_of_peers_address(const struct places *places,
							  const struct end *end)
{
	const struct address_owner *best = peer_address_owners(&places->addresses, end);
	const struct address_owner *owner = hash_first(&places->addresses, peer_address_key(end));

	for (; owner; owner = hash_next(&owner->link)) {
		if (owner->load == end->peer_load)
			return owner;
		if (best && fits_better(owner, best, end->start_real_ns))
			best = owner;
	}
	return best;
}

struct place *place_of_peer(struct places *places, const struct end *end)
{
	const struct address_owner *owner;

	if (end->peer)
		return place_of(places, end->peer);
	if (!peer_address_key(end))
		return NULL;
	owner = owner_of_peers_address(places, end);
	return owner ? place_of_device(places, owner->load, owner->dev) :
		       hash_get(&places->all, peer_address_key(end), sizeof(struct place));
}

/* Notes an address of a device in the load of @end. */
static void note_address(struct places *places, const struct end *end, uint16_t dev,
			 struct address address)
{
	struct address_owner *owner = address_add_owner(&places->addresses, &address, end->load,
							dev);

	if (owner)
		owner->since_real_ns = end_real_ns(end, end->load->first_ns);
}

static void note_ports(struct places *places, const struct end *end)
{
	for (const struct port *port = end->load->ports; port; port = port->next)
		for (size_t i = 0; i < port->gid_count; i++)
			note_address(places, end, port->dev,
				     address_of_gid(port->gids[i].entry.gid, RDMATRACE_AF_GID));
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
		note_address(places, end, end->dev, end->src);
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
			 hash_text(key, end->owner, sizeof(end->owner));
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
	unsigned int signal = end_exit_signal(end);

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

	if (!end_is_of_connection(end))
		return;
	if (end_was_connected(end))
		process->watched &= end->coverage.transfers != TRANSFERS_UNSEEN &&
				    end->coverage.complete;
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
	uint64_t key = hash_number(hash_number(job_key(end), (uintptr_t)end->load), end->cgroup);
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
	return later_than_peer_ns(end, over_ns(end), peer->ended_ns, BY_CONNECTING) > 0 ||
	       later_than_peer_ns(end, over_ns(end), peer->ended_ns, usual_alignment(end)) > 0;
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
			meet(meetings, hash_number(peer_address_key(end), job_key(end)), process);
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
				      end_instant(end, qp_stopped_ns(end) ?: end->last_ns));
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
	const struct clue *clue = end_rule_clue(end);

	if (qp_failed_ns(end))
		return qp_failed_ns(end);
	/* An outage is no failure until the end suffers from it. */
	if (clue && clue->kind != CLUE_PORT_DOWN)
		return clue->mono_ns;
	return end->ended_ns ?: end->last_is_snapshot ? end_connected_ns(end) : end->last_ns;
}

uint64_t end_failed_real_ns(const struct end *end)
{
	return end_real_ns(end, end_failed_ns(end));
}
