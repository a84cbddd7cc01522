// SPDX-License-Identifier: GPL-2.0
/*
 * When a job goes down, most of its ranks are ended by the scheduler or give up for reasons that
 * no record shows. Each of them is left as a root. Here they are put under the one that began it.
 */
#include <stdlib.h>

#include "conns/track/track.h"
#include "incidents/search.h"
#include "util/util.h"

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

static bool has_mismatch(const struct end *end)
{
	return end && end->direct && end->direct->mismatch.kind;
}

static enum cause cause_of(const struct suspect *suspect)
{
	const struct end *witness = suspect->witness;

	switch (suspect->kind) {
	case ORIGIN_PROCESS:
		return end_exit_signal(witness) && suspect->process->leaving ? CAUSE_OWNER_DIED :
									       CAUSE_PEER_GONE;
	case ORIGIN_PORT:
		if (!end_lost_its_port(witness))
			return CAUSE_PORT_DOWN;
		break;
	case ORIGIN_SETTING:
		if (has_mismatch(witness) || has_mismatch(witness->peer))
			return CAUSE_QP_MISMATCH;
		if (mtu_exceeds_interface(witness))
			return CAUSE_RETRY_EXCEEDED;
		break;
	case ORIGIN_SILENT:
		witness = suspect->accuser;
		if (end_has_cause(witness, CAUSE_PEER_GONE))
			return CAUSE_RETRY_EXCEEDED;
		break;
	default:
		break;
	}
	return witness->verdict.rule ? witness->verdict.rule->cause : CAUSE_END;
}

static void take_owner(struct origin *origin, const struct suspect *suspect, const struct end *end)
{
	if (suspect->of_several_programs)
		return;
	memcpy(origin->owner, end->owner, sizeof(origin->owner));
	origin->pid = end->pid;
	origin->job = suspect->widespread ? cluster_job_of(end) : end_job(end);
}

static struct origin origin_of(const struct suspect *suspect)
{
	const struct end *witness = suspect->witness;
	const struct end *own = suspect->is_peer ? witness->peer : witness;
	struct address address = suspect->is_peer ? witness->dst : witness->src;
	const struct place *place = suspect->place;
	struct origin origin = {
		.kind = suspect->kind, .cause = cause_of(suspect),
		.real_ns = suspect->at.real_ns, .witness = witness, .at_peer = suspect->is_peer,
	};

	if (suspect->widespread) {
		take_owner(&origin, suspect, witness);
		origin.pid = 0;
		return origin;
	}
	origin.load = place ? place->load : witness->load;
	if (origin.load)
		origin.dev = load_dev_name(origin.load, place ? place->dev : witness->dev);
	origin.dev_port = own ? own->port : place && place->resident ? place->resident->port : 0;
	origin.address = address;
	if (suspect->kind != ORIGIN_TARGET)
		origin.address.port = 0;
	if (witness->direct)
		origin.lid = le32_to_cpu(suspect->is_peer ? witness->direct->path.dlid :
							    witness->direct->path.slid);
	if (own && suspect->kind != ORIGIN_PORT && suspect->kind != ORIGIN_SILENT)
		take_owner(&origin, suspect, own);
	if (suspect->of_several_processes)
		origin.pid = 0;
	return origin;
}

/* The origin is the whole host, and none of its devices or processes. */
static void widen(struct origin *origin)
{
	if (!origin->load)
		return;
	*origin = (struct origin){
		origin->kind, origin->cause, origin->load, .job = origin->job,
		.real_ns = origin->real_ns, .witness = origin->witness, .at_peer = origin->at_peer,
	};
}

/* Equal for suspects that are one origin. */
static uint64_t identity_of(struct suspect *suspect)
{
	if (suspect->kind == ORIGIN_PORT)
		return host_key(suspect->place->load->source);
	return hash_number(0, (uintptr_t)eldest_sibling(suspect));
}

static int likeliest_first(const void *left, const void *right)
{
	const struct suspect *a = *(struct suspect *const *)left;
	const struct suspect *b = *(struct suspect *const *)right;

	if (a->first_ns != b->first_ns)
		return a->first_ns < b->first_ns ? -1 : 1;
	return (a->witness->order > b->witness->order) - (a->witness->order < b->witness->order);
}

/*
 * True if the process provably left of its own accord: any failure that could have made it leave
 * would be in the records.
 */
static bool left_unprovoked(const struct suspect *root)
{
	struct process *process = root->process;
	enum leaving leaving = root == process->departure ? process->leaving : LEFT_QUIETLY;

	if (root->outweighed_others || !process->first_to_go || process->port_failure)
		return false;
	if (leaving == LEFT_CRASHED && process->watched)
		return true;
	if (root->runner_up || crew_of(process)->has_absent_peer)
		return false;
	return leaving >= LEFT_KILLED || (process->watched && root->proven);
}

static bool is_proven(const struct suspect *root, bool any_part_is_proven)
{
	if (root->in_doubt)
		return false;
	if (root->kind == ORIGIN_PROCESS)
		return left_unprovoked(root);
	if (root->strength == SELF_EVIDENT)
		return any_part_is_proven;
	/* A rank that refuses may only have been the first to notice another's end. */
	return any_part_is_proven && !root->runner_up && !root->outweighed_others &&
	       !(root->crew && crew_of(root->crew)->has_absent_peer);
}

static void note_grounds(struct grounds *grounds, const struct suspect *root)
{
	grounds->accuser = root->accuser;
	grounds->outweighed_others = root->outweighed_others;
	grounds->absent = root->absent;
	grounds->widespread = root->widespread;
	grounds->watched = root->process && root->process->watched;
	if (root->runner_up && root->strength < SELF_EVIDENT)
		grounds->lead_ns = root->runner_up->first_ns - root->first_ns;
}

void name_origins(struct incident *incident, struct suspect *root)
{
	struct grounds *grounds = rdmt_alloc(1, sizeof(*grounds));
	struct hash_table named = {}, parts = {};
	bool proven = false, several_devices = false;
	struct suspect **rivals;
	size_t count = 1;

	for (const struct suspect *rival = root->rival; rival; rival = rival->rival)
		count++;
	rivals = rdmt_alloc(count, sizeof(struct suspect *));
	count = 0;
	for (struct suspect *rival = root; rival; rival = rival->rival)
		rivals[count++] = rival;
	qsort(rivals, count, sizeof(struct suspect *), likeliest_first);

	incident->origins = rdmt_alloc(count < CANDIDATES_MAX ? count + 1 : CANDIDATES_MAX,
				       sizeof(*incident->origins));
	for (size_t i = 0; i < count; i++) {
		struct suspect *rival = rivals[i];

		proven |= rival->proven;
		several_devices |= rival->on_several_devices;
		rival->is_origin = true;
		grounds->failures += rival->failures;
		grounds->parts += hash_set_add(&parts, hash_number(0, (uintptr_t)rival->place));
		grounds->spread_ns = rival->first_ns - root->first_ns;
		if (hash_set_add(&named, identity_of(rival)) &&
		    incident->candidate_total++ < CANDIDATES_MAX)
			incident->origins[incident->origin_count++] = origin_of(rival);
	}
	/* Of a host's ports that went down together, the first is named. */
	if (incident_has_origin(incident) && root->kind != ORIGIN_PORT &&
	    (grounds->parts > 1 || several_devices))
		widen(incident->origins);
	incident->likely = !incident_has_origin(incident) || !is_proven(root, proven);
	note_grounds(grounds, root);
	incident->grounds = grounds;
	hash_clear(&named, free);
	hash_clear(&parts, free);
	free(rivals);
}
