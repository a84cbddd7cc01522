// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>

#include "conns/rules/clocks.h"
#include "format.h"
#include "incidents/places.h"
#include "incidents/processes.h"
#include "incidents/skew.h"
#include "util/memory.h"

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
