// SPDX-License-Identifier: GPL-2.0
/* Builds and keeps the tables of the search: adapters, processes, failures and suspects. */
#include <signal.h>

#include "incidents/search.h"

/* How long a process takes to close all its QPs. */
#define TEARDOWN_NS	(10 * RDMT_NS_PER_SECOND)
/* The ranks of one host make their first connections within this time. */
#define SAME_LAUNCH_NS	(10 * RDMT_NS_PER_SECOND)
/* Bounds the search among suspects that have one key, at different times. */
#define SAME_KEY_MAX	4096

/* Adapters */

struct adapter *adapter_get(struct search *search, const struct load *load, uint16_t dev)
{
	struct adapter *adapter = hash_get(&search->adapters, hash_number((uintptr_t)load, dev),
					   sizeof(*adapter));

	adapter->load = load;
	adapter->dev = dev;
	return adapter;
}

struct adapter *own_adapter(struct search *search, const struct end *end)
{
	return adapter_get(search, end->load, end->dev);
}

/* True if @a fits better than @b. Of a host's loads, the latest begun by @real_ns fits best. */
static bool fits_better(const struct address_owner *a, const struct address_owner *b,
			uint64_t real_ns)
{
	if (a->since_real_ns > b->since_real_ns)
		return a->since_real_ns <= real_ns;
	return b->since_real_ns > real_ns;
}

struct adapter *peer_adapter(struct search *search, const struct end *end)
{
	const struct address_owner *best, *owner;
	uint64_t key;

	if (end->peer)
		return own_adapter(search, end->peer);
	key = peer_address_key(end);
	if (!key)
		return NULL;
	best = peer_address_owners(&search->address_owners, end);
	for (owner = hash_first(&search->address_owners, key); owner;
	     owner = hash_next(&owner->link)) {
		if (owner->load == end->peer_load)
			return adapter_get(search, owner->load, owner->dev);
		if (best && fits_better(owner, best, end->start_real_ns))
			best = owner;
	}
	if (best)
		return adapter_get(search, best->load, best->dev);
	/* No host has the address, or several have. */
	return hash_get(&search->adapters, key, sizeof(struct adapter));
}

uint64_t adapter_host_key(const struct search *search, const struct adapter *adapter)
{
	return adapter->load && search->several_loads ? hash_pointer(adapter->load) :
							adapter->link.hash;
}

/* Notes an address of a device in the load of @end. */
static void note_address(struct search *search, const struct end *end, uint16_t dev,
			 struct address address)
{
	struct address_owner *owner;

	owner = address_add_owner(&search->address_owners, &address, end->load, dev);
	if (owner)
		owner->since_real_ns = end_real_ns(end, end->load->first_ns);
}

static void note_gids_of_load(struct search *search, const struct end *end)
{
	for (const struct port *port = end->load->ports; port; port = port->next)
		for (size_t i = 0; i < port->gid_count; i++)
			note_address(search, end, port->dev,
				     address_of_gid(port->gids[i].entry.gid, RDMATRACE_AF_GID));
}

static void index_adapters(struct search *search)
{
	struct hash_table loads = {};

	for (size_t i = 0; i < search->end_count; i++) {
		const struct end *end = search->ends[i];
		struct adapter *adapter = own_adapter(search, end);

		if (hash_set_add(&loads, hash_pointer(end->load)))
			note_gids_of_load(search, end);
		note_address(search, end, end->dev, end->src);
		adapter->any_end = end;
		if (!end_was_connected(end))
			continue;
		adapter->connected = array_grow(adapter->connected, adapter->connected_count,
						sizeof(const struct end *));
		adapter->connected[adapter->connected_count++] = end;
	}
	search->several_loads = loads.count > 1;
	hash_clear(&loads, free);
}

/* Processes and their exits */

struct process *process_of(struct search *search, const struct end *end)
{
	uint64_t key = hash_pointer(end->load);
	struct process *process;

	/* Threads can have names of their own, so the name counts only where there is no pid. */
	key = end->pid ? hash_number(key, end->pid) :
			 hash_text(key, end->owner, sizeof(end->owner));
	process = hash_get(&search->processes_by_key, key, sizeof(*process));
	if (search->process_count < search->processes_by_key.count) {	/* it is new */
		process->start_real_ns = end->start_real_ns;
		search->processes = array_grow(search->processes, search->process_count,
					       sizeof(struct process *));
		search->processes[search->process_count++] = process;
	}
	return process;
}

static enum exit_kind exit_kind_of(const struct end *end)
{
	unsigned int signal = end_exit_signal(end);

	if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE)
		return EXIT_CRASHED;
	if (signal == SIGABRT)
		return EXIT_WITH_ERROR;
	if (signal && !rdmt_signal_asks_to_stop(signal))
		return EXIT_KILLED;
	return end->owner_ending == OWNER_FAILED ? EXIT_WITH_ERROR : EXIT_QUIET;
}

static uint64_t closed_ns(const struct end *end)
{
	return end->ended_ns ?: end->last_ns;
}

/*
 * True if @end shows the exit better than process->exit_end does. That is the first QP that shows
 * the worst kind of exit or, if no exit was seen, the last QP that the process closed.
 */
static bool shows_exit_better(const struct process *process, const struct end *end, bool exit_seen)
{
	if (exit_seen != process->exit_seen)
		return exit_seen;
	if (!exit_seen)
		return closed_ns(end) >= process->exit_ns;
	if (exit_kind_of(end) != process->exit_kind)
		return exit_kind_of(end) > process->exit_kind;
	return closed_ns(end) < process->exit_ns;
}

static void note_end(struct process *process, const struct end *end)
{
	bool exit_seen = exit_kind_of(end) != EXIT_QUIET || end->owner_ending != OWNER_GOES_ON;
	bool is_closed = end->ended_ns || exit_seen || end_is_over(end);

	if (!end_is_of_connection(end))
		return;
	if (end_was_connected(end))
		process->transfers_unseen |= end->coverage.transfers == TRANSFERS_UNSEEN ||
					     !end->coverage.complete;
	if (!end->pid || !is_closed) {
		process->has_open_end = true;
	} else if (shows_exit_better(process, end, exit_seen)) {
		process->exit_end = end;
		process->exit_ns = closed_ns(end);
		process->exit_kind = exit_kind_of(end);
		process->exit_seen = exit_seen;
	}
}

bool lasted_until_exit(const struct process *process, const struct end *end)
{
	return process->exit_end && closed_ns(end) + TEARDOWN_NS >= process->exit_ns;
}

/* Job groups */

struct process *job_group_of(struct process *process)
{
	while (process->group_parent) {
		/* Shortens the path for the next look-up. */
		process->group_parent = process->group_parent->group_parent ?:
					process->group_parent;
		process = process->group_parent;
	}
	return process;
}

void job_groups_join(struct process *a, struct process *b)
{
	a = job_group_of(a);
	b = job_group_of(b);
	if (a == b)
		return;
	b->group_parent = a;
	a->has_unrecorded_peer |= b->has_unrecorded_peer;
}

/* Returns the first process that was passed with this key, which may be @process itself. */
static struct process *first_with(struct hash_table *firsts, uint64_t key, struct process *process)
{
	struct {
		struct hash_link link;
		struct process *process;
	} *first = hash_get(firsts, key, sizeof(*first));

	first->process = first->process ?: process;
	return first->process;
}

/*
 * Groups an exited process with the others of its job. Without a job id, it groups the ranks that
 * were launched together on one host: each may have its own adapter, and share no connection.
 */
static void group_by_job(struct hash_table *firsts, struct process *process)
{
	const struct end *end = process->exit_end;
	const char *job = end_job(end);
	struct process *first;
	uint64_t key;

	if (job) {
		key = hash_bytes(0, job, strlen(job));
		job_groups_join(first_with(firsts, key, process), process);
		return;
	}
	if (!end->direct || (end->peer && end->peer->load == end->load))
		return;
	key = hash_number(hash_number(job_key(end), (uintptr_t)end->load), end->cgroup);
	first = first_with(firsts, hash_number(key, end->uid_plus_one), process);
	if (first->exit_end->dev != end->dev &&
	    apart_ns(first->start_real_ns, process->start_real_ns) < SAME_LAUNCH_NS)
		job_groups_join(first, process);
}

/* Direct ends send no DREQ, so times decide for them, by either alignment of the clocks. */
static bool peer_closed_first(const struct end *end)
{
	const struct end *peer = end->peer;

	if (end->closer == CLOSED_BY_PEER)
		return true;
	if (!end->direct || !peer->ended_ns)
		return false;
	if (peer->load == end->load)
		return peer->pid != end->pid && peer->ended_ns < closed_ns(end);
	return later_than_peer_ns(end, closed_ns(end), peer->ended_ns, BY_CONNECTING) > 0 ||
	       later_than_peer_ns(end, closed_ns(end), peer->ended_ns, usual_alignment(end)) > 0;
}

/* Groups processes that were connected until they exited: to each other, or to one address. */
static void group_by_connection(struct search *search, struct hash_table *firsts,
				const struct end *end)
{
	struct process *process = process_of(search, end), *peer;

	if (!end_was_connected(end) || !lasted_until_exit(process, end))
		return;
	if (!end->peer) {
		job_group_of(process)->has_unrecorded_peer = true;
		if (end->direct)
			job_groups_join(first_with(firsts, peer_job_key(end), process), process);
		return;
	}
	process->peer_closed_first |= peer_closed_first(end);
	peer = process_of(search, end->peer);
	if (lasted_until_exit(peer, end->peer))
		job_groups_join(process, peer);
}

static void index_processes(struct search *search)
{
	struct hash_table firsts = {};

	for (size_t i = 0; i < search->end_count; i++)
		note_end(process_of(search, search->ends[i]), search->ends[i]);
	for (size_t i = 0; i < search->process_count; i++) {
		struct process *process = search->processes[i];

		if (process->has_open_end && !process->exit_seen)
			process->exit_end = NULL;
		if (process->exit_end)
			group_by_job(&firsts, process);
	}
	for (size_t i = 0; i < search->end_count; i++)
		group_by_connection(search, &firsts, search->ends[i]);
	hash_clear(&firsts, free);
}

/* Failures */

uint64_t end_failed_ns(const struct end *end)
{
	const struct clue *clue = end_rule_clue(end);

	if (qp_failed_ns(end))
		return qp_failed_ns(end);
	/* An outage is no failure until the end suffers from it. */
	if (clue && clue->kind != CLUE_PORT_DOWN)
		return clue->mono_ns;
	if (end->ended_ns)
		return end->ended_ns;
	return end->last_is_snapshot ? end_connected_ns(end) : end->last_ns;
}

uint64_t end_failed_real_ns(const struct end *end)
{
	return end_real_ns(end, end_failed_ns(end));
}

struct failure *failure_of(const struct search *search, const struct end *end)
{
	return hash_first(&search->failures_by_end, hash_pointer(end));
}

bool attribute(struct failure *failure, struct suspect *suspect)
{
	const struct end *end = failure->end;

	if (!suspect)
		return false;
	failure->suspect = suspect;
	suspect->failures += 1 + end_unlisted(end);
	if (end->load != suspect->shown_by->load || end->pid != suspect->shown_by->pid)
		suspect->affected = suspect->affected ?: end;
	return true;
}

struct suspect *suspect_of(const struct failure *failure)
{
	while (failure->follows)
		failure = failure->follows;
	return failure->suspect;
}

static int failures_oldest_first(const void *left, const void *right)
{
	const struct failure *a = left, *b = right;

	return compare_numbers(a->aligned_ns, b->aligned_ns) ?:
	       compare_numbers(a->end->order, b->end->order);
}

static void index_failures(struct search *search)
{
	struct failure *all = NULL;
	size_t count = 0;

	for (size_t i = 0; i < search->end_count; i++) {
		const struct end *end = search->ends[i];

		if (!end_failed(end))
			continue;
		all = array_grow(all, count, sizeof(*all));
		all[count].end = end;
		all[count].mono_ns = end_failed_ns(end);
		all[count++].aligned_ns = aligned_ns(search, end, end_failed_ns(end));
	}
	if (count)
		qsort(all, count, sizeof(*all), failures_oldest_first);
	for (size_t i = 0; i < count; i++) {
		struct process *process = process_of(search, all[i].end);

		hash_add(&search->failures_by_end, &all[i].link, hash_pointer(all[i].end));
		all[i].next = process->failures;
		process->failures = &all[i];
	}
	search->failures = all;
	search->failure_count = count;
}

/* Suspects */

static struct suspect *suspect_add(struct search *search, enum origin_kind kind,
				   const struct end *shown_by, struct instant at)
{
	struct suspect *suspect = rdmt_alloc(1, sizeof(*suspect));

	suspect->kind = kind;
	suspect->shown_by = shown_by;
	suspect->at = at;
	suspect->first_ns = skews_guess_ns(&search->skews, at);
	suspect->last_ns = suspect->first_ns;
	suspect->last_candidate = suspect;
	search->suspects = array_grow(search->suspects, search->suspect_count,
				      sizeof(struct suspect *));
	search->suspects[search->suspect_count++] = suspect;
	return suspect;
}

struct suspect *suspect_find(const struct search *search, enum origin_kind kind, uint64_t key,
			     uint64_t ns)
{
	struct suspect *suspect = hash_first(&search->suspects_by_key, hash_number(key, kind));

	for (int tries = SAME_KEY_MAX; suspect && tries--; suspect = hash_next(&suspect->link))
		if (ns + INCIDENT_GAP_NS > suspect->first_ns &&
		    ns < suspect->last_ns + INCIDENT_GAP_NS)
			return suspect;
	return NULL;
}

struct suspect *suspect_get(struct search *search, enum origin_kind kind, uint64_t key,
			    const struct end *shown_by, struct instant at)
{
	uint64_t ns = skews_guess_ns(&search->skews, at);
	struct suspect *suspect = suspect_find(search, kind, key, ns);

	if (!suspect) {
		suspect = suspect_add(search, kind, shown_by, at);
		hash_add(&search->suspects_by_key, &suspect->link, hash_number(key, kind));
	}
	suspect_extend(suspect, ns);
	return suspect;
}

struct suspect *suspect_owner(struct search *search, const struct end *end)
{
	static const enum strength strengths[] = {
		[EXIT_QUIET]		= STRENGTH_NONE,
		[EXIT_WITH_ERROR]	= STRENGTH_ORDINARY,
		[EXIT_KILLED]		= STRENGTH_ORDINARY,
		[EXIT_CRASHED]		= STRENGTH_OUTSTANDING,
	};
	struct process *process = process_of(search, end);
	struct suspect *suspect = process->exit_suspect;

	if (!lasted_until_exit(process, end)) {
		suspect = suspect_get(search, ORIGIN_PROCESS, process->link.hash, end,
				      end_instant(end, qp_stopped_ns(end) ?: end->last_ns));
	} else if (!suspect) {
		suspect = suspect_add(search, ORIGIN_PROCESS, process->exit_end,
				      end_instant(process->exit_end, process->exit_ns));
		suspect->strength = strengths[process->exit_kind];
		process->exit_suspect = suspect;
	}
	suspect->process = process;
	return suspect;
}

void suspect_extend(struct suspect *suspect, uint64_t ns)
{
	if (suspect->last_ns < ns)
		suspect->last_ns = ns;
}

void suspect_strengthen(struct suspect *suspect, enum strength strength)
{
	if (suspect->strength < strength)
		suspect->strength = strength;
}

struct suspect *suspect_root(struct suspect *suspect)
{
	while (suspect->parent) {
		suspect->parent = suspect->parent->parent ?: suspect->parent;
		suspect = suspect->parent;
	}
	return suspect;
}

void suspects_tie(struct suspect *a, struct suspect *b)
{
	struct suspect *earlier, *later;

	a = suspect_root(a);
	b = suspect_root(b);
	if (a == b)
		return;
	earlier = b->first_ns < a->first_ns ? b : a;
	later = earlier == a ? b : a;
	later->parent = earlier;
	earlier->last_candidate->next_candidate = later;
	earlier->last_candidate = later->last_candidate;
	suspect_strengthen(earlier, later->strength);
}

int suspects_earliest_first(const void *left, const void *right)
{
	const struct suspect *a = *(struct suspect *const *)left;
	const struct suspect *b = *(struct suspect *const *)right;

	return compare_numbers(a->first_ns, b->first_ns) ?:
	       compare_numbers(a->shown_by->order, b->shown_by->order);
}

/* All tables */

void search_index(struct search *search)
{
	skews_measure(&search->skews, search->ends, search->end_count);
	index_adapters(search);
	index_processes(search);
	index_failures(search);
}

static void free_adapter(void *item)
{
	struct adapter *adapter = item;

	free(adapter->connected);
	free(adapter);
}

void search_free(struct search *search)
{
	for (size_t i = 0; i < search->failure_count; i++)
		free(search->failures[i].unanswered);
	for (size_t i = 0; i < search->suspect_count; i++)
		free(search->suspects[i]);
	free(search->suspects);
	free(search->failures);
	free(search->processes);
	hash_clear(&search->suspects_by_key, NULL);
	hash_clear(&search->failures_by_end, NULL);
	hash_clear(&search->processes_by_key, free);
	hash_clear(&search->address_owners, free);
	hash_clear(&search->adapters, free_adapter);
	skews_free(&search->skews);
}
