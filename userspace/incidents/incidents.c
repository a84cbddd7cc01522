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
