// SPDX-License-Identifier: GPL-2.0
/* Holds the inquest, and makes an incident of each tree of suspects that it leaves. */
#include <stdlib.h>

#include "conns/conns.h"
#include "incidents/search.h"
#include "util/util.h"

static int oldest_first(const void *left, const void *right)
{
	const struct failure *a = left, *b = right;

	if (a->guess_ns != b->guess_ns)
		return a->guess_ns < b->guess_ns ? -1 : 1;
	return (a->end->order > b->end->order) - (a->end->order < b->end->order);
}

static void list_failures(struct inquest *inquest)
{
	size_t count = 0;

	for (size_t i = 0; i < inquest->end_count; i++)
		count += end_failed(inquest->ends[i]);
	inquest->failures = rdmt_alloc(count + 1, sizeof(*inquest->failures));
	for (size_t i = 0; i < inquest->end_count; i++) {
		const struct end *end = inquest->ends[i];
		struct failure *failure = &inquest->failures[inquest->failure_count];

		if (!end_failed(end))
			continue;
		failure->end = end;
		failure->mono_ns = end_failed_ns(end);
		failure->guess_ns = skews_guess_ns(&inquest->skews,
						   end_instant(end, failure->mono_ns));
		inquest->failure_count++;
	}
	qsort(inquest->failures, count, sizeof(*inquest->failures), oldest_first);
	for (size_t i = 0; i < count; i++) {
		struct failure *failure = &inquest->failures[i];
		struct process *process = process_of(&inquest->processes, failure->end);

		hash_add(&inquest->failures_by_end, &failure->link,
			 hash_number(0, (uintptr_t)failure->end));
		failure->next = process->failures;
		process->failures = failure;
	}
}

static void inquest_free(struct inquest *inquest)
{
	for (size_t i = 0; i < inquest->failure_count; i++)
		free(inquest->failures[i].unanswered);
	for (size_t i = 0; i < inquest->suspect_count; i++)
		free(inquest->suspects[i]);
	free(inquest->suspects);
	free(inquest->failures);
	hash_clear(&inquest->suspects_by_key, NULL);
	hash_clear(&inquest->failures_by_end, NULL);
	processes_free(&inquest->processes);
	places_free(&inquest->places);
	skews_free(&inquest->skews);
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

static void name_origins(struct incident *incident, struct suspect *root)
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

static void note_job(struct incident *incident, const char *job)
{
	for (size_t i = 0; job && i < incident->job_count; i++)
		if (!strcmp(incident->jobs[i], job))
			return;
	if (job && incident->job_count < INCIDENT_JOBS_MAX)
		incident->jobs[incident->job_count++] = job;
}

/* A host that was restarted has several loads, and counts once. */
static bool is_new_host(struct hash_table *seen, uint64_t list, const struct load *load)
{
	return hash_set_add(seen, hash_number(list, host_key(load->source)));
}

static void add_failure(struct incident *incident, const struct failure *failure,
			struct hash_table *hosts, uint64_t number)
{
	const struct end *end = failure->end;
	const struct suspect *suspect = suspect_of(failure);
	uint64_t count = 1 + end_unseen(end), real_ns = end_failed_real_ns(end);

	incident->ends = array_grow(incident->ends, incident->end_count,
				    sizeof(const struct end *));
	incident->ends[incident->end_count++] = end;
	incident->failures += count;
	if (end->verdict.rule)
		incident->causes[end->verdict.rule->cause] += count;
	rdmt_period_include(&incident->period, real_ns);
	if (end_unseen(end)) {
		const struct storm *storm = end->storm;

		rdmt_period_include(&incident->period, storm->last_real_ns);
		rdmt_period_include(&incident->period,
				    storm->last_real_ns - (storm->last_ns - storm->first_ns));
	}
	note_job(incident, end_job(end));
	incident->host_count += is_new_host(hosts, hash_number(number, 0), end->load);
	if (suspect->is_origin && !same_host(end->load, incident->origins->load))
		incident->grounds->accusing_hosts += is_new_host(hosts, hash_number(number, 1),
								 end->load);
}

static int worst_first(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;

	if (a->host_count != b->host_count)
		return a->host_count > b->host_count ? -1 : 1;
	if (a->failures != b->failures)
		return a->failures > b->failures ? -1 : 1;
	if (a->period.first_ns != b->period.first_ns)
		return a->period.first_ns < b->period.first_ns ? -1 : 1;
	return (a->ends[0]->order > b->ends[0]->order) - (a->ends[0]->order < b->ends[0]->order);
}

static void gather(struct incidents *incidents, const struct inquest *inquest)
{
	struct hash_table hosts = {};

	for (size_t i = 0; i < inquest->failure_count; i++) {
		const struct failure *failure = &inquest->failures[i];
		struct suspect *root = suspect_root(suspect_of(failure));

		if (!root->incident) {
			incidents->all = array_grow(incidents->all, incidents->count,
						    sizeof(*incidents->all));
			root->incident = ++incidents->count;
			name_origins(&incidents->all[root->incident - 1], root);
		}
		add_failure(&incidents->all[root->incident - 1], failure, &hosts, root->incident);
	}
	hash_clear(&hosts, free);
	if (incidents->count)
		qsort(incidents->all, incidents->count, sizeof(*incidents->all), worst_first);
}

static int earliest_first(const void *left, const void *right)
{
	const struct suspect *a = *(struct suspect *const *)left;
	const struct suspect *b = *(struct suspect *const *)right;

	return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static void list_quitters(struct incidents *incidents, struct inquest *inquest)
{
	if (inquest->suspect_count)
		qsort(inquest->suspects, inquest->suspect_count, sizeof(struct suspect *),
		      earliest_first);
	for (size_t i = 0; i < inquest->suspect_count; i++) {
		struct suspect *suspect = inquest->suspects[i];
		const struct process *process = suspect->process;

		if (!process || process->departure != suspect || suspect_root(suspect)->incident ||
		    process->leaving != LEFT_BY_ERROR || !end_was_connected(process->last))
			continue;
		incidents->quitters = array_grow(incidents->quitters, incidents->quitter_count,
						 sizeof(const struct end *));
		incidents->quitters[incidents->quitter_count++] = process->last;
	}
}

void incidents_find(struct incidents *incidents, const struct end *const *ends, size_t count)
{
	struct inquest inquest = { .ends = ends, .end_count = count };

	*incidents = (struct incidents){};
	skews_measure(&inquest.skews, ends, count);
	places_index(&inquest.places, ends, count);
	processes_index(&inquest.processes, ends, count);
	list_failures(&inquest);
	accuse(&inquest);
	explain_silence(&inquest);
	link_effects(&inquest);
	merge_silent_hosts(&inquest);
	hold_contests(&inquest);
	gather(incidents, &inquest);
	list_quitters(incidents, &inquest);
	inquest_free(&inquest);
}

static void incident_free(struct incident *incident)
{
	free(incident->ends);
	free(incident->origins);
	free(incident->grounds);
}

void incidents_keep(struct incidents *incidents,
		    bool (*is_wanted)(const struct end *end, const void *context),
		    const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < incidents->count; i++) {
		struct incident *incident = &incidents->all[i];
		size_t k = 0;

		while (k < incident->end_count && !is_wanted(incident->ends[k], context))
			k++;
		if (k < incident->end_count)
			incidents->all[kept++] = *incident;
		else
			incident_free(incident);
	}
	incidents->count = kept;
	kept = 0;
	for (size_t i = 0; i < incidents->quitter_count; i++)
		if (is_wanted(incidents->quitters[i], context))
			incidents->quitters[kept++] = incidents->quitters[i];
	incidents->quitter_count = kept;
}

void incidents_free(struct incidents *incidents)
{
	for (size_t i = 0; i < incidents->count; i++)
		incident_free(&incidents->all[i]);
	free(incidents->all);
	free(incidents->quitters);
	*incidents = (struct incidents){};
}
