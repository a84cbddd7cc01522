// SPDX-License-Identifier: GPL-2.0
/*
 * When a job goes down, most of its ranks are ended by the scheduler or give up for reasons that
 * no record shows. Each of them is left as a root. Here they are put under the one that began it.
 */
#include <stdlib.h>

#include "conns/track/track.h"
#include "incidents/search.h"
#include "util/util.h"

/* Puts a suspect under another where the records show that it is only that one's effect. */

/* A program that gives up because of a failure does so within this time. */
#define REACTION_NS	(60 * RDMT_NS_PER_SECOND)
/*
 * Many programs outlive a failed call or attempt, so that explains only an exit within this time.
 */
#define AT_ONCE_NS	(10 * RDMT_NS_PER_SECOND)
/* So many of a process's failures are weighed as the reason for closing one QP. */
#define WEIGHED_MAX	4096

static void explain_by(struct suspect *effect, struct suspect *cause)
{
	if (effect->above || effect == cause)
		return;
	effect->explained = suspect_put_under(effect, cause);
	effect->in_doubt |= !effect->explained;
}

/* How long before a process closed its QPs this failure of it can be the reason; 0: not at all. */
static uint64_t reaction_ns(const struct suspect *closer, const struct failure *failure)
{
	const struct process *process = closer->process;
	const struct end *end = failure->end;
	bool left = closer == process->departure;
	bool by_choice = !left || process->leaving <= LEFT_BY_ERROR;

	if (end_has_cause(end, CAUSE_OWNER_DIED))
		return 0;
	/* A kernel consumer gives up one peer at a time. */
	if (!end->pid && !address_same_host(&end->dst, &closer->witness->dst))
		return 0;
	if (!end_was_in_use(end))
		return by_choice ? AT_ONCE_NS : 0;
	/* Settings that differ, with no failed QP to show for it, kill nobody. */
	if (!by_choice && end_has_cause(end, CAUSE_QP_MISMATCH) && !qp_failed_ns(end))
		return 0;
	if (left && (went_with(process, end) || end->role == ROLE_PORT))
		return process->leaving == LEFT_CRASHED ? REACTION_NS : HANG_NS;
	return by_choice ? REACTION_NS : 0;
}

/* The first failure of a QP that was in use, or else the last failed attempt. */
static const struct failure *reason_to_close(const struct suspect *closer)
{
	const struct process *process = closer->process;
	const struct failure *reason = NULL, *failure = process->failures;

	for (int tries = WEIGHED_MAX; failure && tries--; failure = failure->next) {
		uint64_t real_ns = end_instant(failure->end, failure->mono_ns).real_ns;
		int64_t before_ns = later_by(closer->at.real_ns, real_ns);
		uint64_t reach = reaction_ns(closer, failure);

		/*
		 * A failure that a counter shows is dated when its QP ended, so it may seem to come
		 * just after the process closed its first QP.
		 */
		if (!reach || before_ns < -SAMPLE_DELAY_NS || before_ns > (int64_t)reach)
			continue;
		if (!reason || end_was_in_use(failure->end))
			reason = failure;
	}
	if (!reason && closer == process->departure && process->leaving <= LEFT_BY_ERROR)
		return process->port_failure;
	return reason;
}

static bool left_in_trouble(const struct process *process)
{
	return process->last && (process->leaving || process->failures || process->port_failure);
}

static void explain_closers(struct inquest *inquest)
{
	for (size_t i = 0; i < inquest->processes.count; i++)
		if (left_in_trouble(inquest->processes.all[i]))
			suspect_closer(inquest, inquest->processes.all[i]->last);
	/* Latest first: if suspects explain each other in a circle, the earliest stays the root. */
	for (size_t i = inquest->suspect_count; i--;) {
		struct suspect *closer = inquest->suspects[i];
		const struct failure *reason = closer->process ? reason_to_close(closer) : NULL;

		if (!reason)
			continue;
		closer->after_broken_qp = end_was_in_use(reason->end);
		explain_by(closer, suspect_of(reason));
	}
}

/* The kernel of a process that dies disconnects its peers, and many of those then give up. */
static void explain_by_disconnect(struct inquest *inquest, const struct end *end)
{
	struct process *process, *peer;

	if (end->closer != CLOSED_BY_PEER || !end->peer)
		return;
	process = process_of(&inquest->processes, end);
	peer = process_of(&inquest->processes, end->peer);
	if (process->departure && process->leaving == LEFT_BY_ERROR && peer->departure &&
	    peer->departure->strength && went_with(peer, end->peer) &&
	    process->left_ns < end->ended_ns + REACTION_NS)
		explain_by(process->departure, peer->departure);
}

/* Nobody listens any more where a server has died. */
static void explain_target(struct inquest *inquest, const struct end *end)
{
	struct suspect *death, *target;

	if (end->role != ROLE_PASSIVE || !end_was_connected(end))
		return;
	death = process_of(&inquest->processes, end)->departure;
	if (!death || !death->process->leaving)
		return;
	target = suspect_find(inquest, ORIGIN_TARGET,
			      target_key(place_of(&inquest->places, end), end->src.port),
			      death->first_ns);
	if (target && end_has_cause(target->witness, CAUSE_NO_LISTENER) &&
	    !skews_surely_before(&inquest->skews, target->at, death->at))
		explain_by(target, death);
}

/* A rank on an absent host, like any other, gives up when one of its peers has gone. */
static void note_leaver(struct inquest *inquest, const struct end *end)
{
	const struct place *place;
	struct suspect *silent, *gone;
	struct process *process;

	if (!end->direct || !end->ended_ns || qp_failed_ns(end) ||
	    (end->peer && qp_stopped_ns(end->peer)))
		return;
	process = process_of(&inquest->processes, end);
	gone = process->departure;
	place = place_of_peer(&inquest->places, end);
	if (!gone || !place || !went_with(process, end) || !(gone->strength || gone->above))
		return;
	silent = suspect_find(inquest, ORIGIN_SILENT, silence_key(place, end, true),
			      gone->first_ns);
	if (!silent || silent->rival || silent->first_ns < gone->first_ns ||
	    silent->first_ns > gone->first_ns + REACTION_NS)
		return;
	if (!silent->leaver || gone->first_ns < silent->leaver->departure->first_ns)
		silent->leaver = process;
}

void link_effects(struct inquest *inquest)
{
	explain_closers(inquest);
	for (size_t i = 0; i < inquest->end_count; i++) {
		explain_by_disconnect(inquest, inquest->ends[i]);
		explain_target(inquest, inquest->ends[i]);
		note_leaver(inquest, inquest->ends[i]);
	}
	for (size_t i = inquest->suspect_count; i--;)
		if (inquest->suspects[i]->leaver)
			explain_by(inquest->suspects[i], inquest->suspects[i]->leaver->departure);
}

/* A process that began so long after a fault belongs to the job's next run. */
#define NEXT_RUN_NS	(10 * RDMT_NS_PER_SECOND)

static bool surely_earlier(const struct inquest *inquest, const struct suspect *a,
			   const struct suspect *b)
{
	struct instant earliest = { b->at.load, b->at.real_ns - b->slack_ns };

	return skews_surely_before(&inquest->skews, a->at, earliest);
}

/* The latest time at which another suspect can still be an effect of this one. */
static uint64_t reach_ns(const struct suspect *leader)
{
	return leader->last_ns + (leader->strength > PLAIN ? HANG_NS : EPISODE_NS);
}

static bool is_within_reach(const struct inquest *inquest, const struct suspect *leader,
			    const struct suspect *other)
{
	struct instant began = {
		other->witness->load,
		other->process ? other->process->first_real_ns : other->witness->start_real_ns,
	};

	/* A crash, or a death that peers noticed, shows that the job had not hung all the while. */
	if (other->strength >= ACCUSED && other->first_ns > leader->last_ns + EPISODE_NS)
		return false;
	return other->first_ns <= reach_ns(leader) &&
	       skews_guess_ns(&inquest->skews, began) <= leader->last_ns + NEXT_RUN_NS;
}

static void defeat(const struct inquest *inquest, struct suspect *winner, struct suspect *loser)
{
	winner = suspect_root(winner);
	if (!surely_earlier(inquest, winner, loser))
		winner->outweighed_others = true;
	else if (!winner->runner_up)
		winner->runner_up = loser;
	suspect_put_under(loser, winner);
}

/*
 * A SELF_EVIDENT suspect wins without having to be first. It only must not be surely later, and
 * against a CONSPICUOUS one it must be surely earlier.
 */
static void yield_to_evidence(const struct inquest *inquest, struct suspect **roots, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; roots[i]->strength == SELF_EVIDENT && k < count; k++) {
			struct suspect *fault = roots[i], *other = roots[k];

			if (other->first_ns > reach_ns(fault))
				break;
			if (other->above || other->strength == SELF_EVIDENT ||
			    !is_within_reach(inquest, fault, other) ||
			    surely_earlier(inquest, other, fault) ||
			    (other->strength == CONSPICUOUS &&
			     !surely_earlier(inquest, fault, other)))
				continue;
			defeat(inquest, fault, other);
		}
	}
}

static bool was_killed(const struct suspect *suspect)
{
	return suspect->process && suspect->process->leaving == LEFT_KILLED;
}

/* Takes suspects whose order is not sure, and returns the strength that wins among them. */
static enum strength weigh(struct suspect **close, size_t count)
{
	enum strength top = NO_SUSPICION;
	struct suspect *killed = NULL;
	size_t kills = 0;

	for (size_t i = 0; i < count; i++) {
		top = close[i]->strength > top ? close[i]->strength : top;
		kills += was_killed(close[i]);
		killed = was_killed(close[i]) ? close[i] : killed;
	}
	/* A scheduler would kill all ranks. So a single killed one among several stands out. */
	if (top == PLAIN && killed && kills == 1 && count > 2) {
		killed->strength = ACCUSED;
		return ACCUSED;
	}
	return top;
}

/*
 * Puts the roots that the earliest one, roots[0], can have affected under one winner. @close is
 * scratch space for @count pointers.
 */
static void hold_contest(const struct inquest *inquest, struct suspect **roots, size_t count,
			 struct suspect **close)
{
	const struct suspect *first = roots[0];
	struct suspect *winner = NULL;
	size_t close_count = 0;
	enum strength top;

	for (size_t i = 0; i < count && roots[i]->first_ns <= reach_ns(first); i++)
		if (!i || (!roots[i]->above && roots[i]->strength < SELF_EVIDENT &&
			   is_within_reach(inquest, first, roots[i]) &&
			   !surely_earlier(inquest, first, roots[i])))
			close[close_count++] = roots[i];
	if (!close_count)
		return;
	top = weigh(close, close_count);
	for (size_t i = 0; i < close_count; i++) {
		if (close[i]->strength != top)
			continue;
		winner = winner ?: close[i];
		suspects_tie(winner, close[i]);
	}
	if (!winner)
		return;
	winner = suspect_root(winner);
	for (size_t i = 0; i < count && roots[i]->first_ns <= reach_ns(winner); i++)
		if (roots[i] != winner && !roots[i]->above && roots[i]->strength < SELF_EVIDENT &&
		    is_within_reach(inquest, winner, roots[i]))
			defeat(inquest, winner, roots[i]);
}

static int by_crew_and_time(const void *left, const void *right)
{
	const struct suspect *a = *(struct suspect *const *)left;
	const struct suspect *b = *(struct suspect *const *)right;

	if (a->crew != b->crew)
		return (uintptr_t)a->crew < (uintptr_t)b->crew ? -1 : 1;
	if (a->first_ns != b->first_ns)
		return a->first_ns < b->first_ns ? -1 : 1;
	return (a->witness->order > b->witness->order) - (a->witness->order < b->witness->order);
}

/* Lists the roots that took a process down, by crew. */
static size_t list_roots(struct inquest *inquest, struct suspect **roots)
{
	size_t count = 0;

	for (size_t i = 0; i < inquest->processes.count; i++) {
		struct process *process = inquest->processes.all[i];
		struct suspect *root;

		/* One that failed to connect and then finished in peace was not taken down. */
		if (!process->departure ||
		    (!process->departure->strength && !process->departure->after_broken_qp))
			continue;
		root = suspect_root(process->departure);
		if (!root->crew) {
			root->crew = process;
			roots[count++] = root;
		}
		if (!root->widespread)
			crews_join(root->crew, process);
	}
	for (size_t i = 0; i < count; i++)
		roots[i]->crew = crew_of(roots[i]->crew);
	qsort(roots, count, sizeof(struct suspect *), by_crew_and_time);
	return count;
}

void hold_contests(struct inquest *inquest)
{
	struct suspect **roots = rdmt_alloc(inquest->suspect_count + 1, sizeof(struct suspect *));
	struct suspect **close = rdmt_alloc(inquest->suspect_count + 1, sizeof(struct suspect *));
	size_t count = list_roots(inquest, roots);

	for (size_t from = 0, to = 0; from < count; from = to) {
		while (to < count && roots[to]->crew == roots[from]->crew)
			to++;
		yield_to_evidence(inquest, roots + from, to - from);
		for (size_t i = from; i < to; i++)
			if (!roots[i]->above && roots[i]->strength < SELF_EVIDENT)
				hold_contest(inquest, roots + i, to - i, close);
	}
	free(close);
	free(roots);
}
