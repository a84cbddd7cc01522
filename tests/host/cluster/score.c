// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../conns/verdicts.h"
#include "cluster.h"
#include "incidents/incidents.h"
#include "util/util.h"

static unsigned int number_of(const struct load *load)
{
	return load->source->load_id[1] << 8 | load->source->load_id[2];
}

static bool is_address_of(const struct address *address, const struct fault *fault, bool any_rail)
{
	uint8_t bytes[4];

	for (unsigned int rail = 0; rail < RAILS; rail++) {
		host_address(bytes, fault->host, rail);
		if ((any_rail || rail == fault->rail) &&
		    !memcmp(address->bytes + (address->family == RDMATRACE_AF_INET ? 0 : 12), bytes,
			    sizeof(bytes)))
			return true;
	}
	return false;
}

/* Of a host without a capture, no more can be asked than its address. */
static bool names(const struct cluster *cluster, const struct origin *origin,
		  const struct fault *fault)
{
	if (!cluster->hosts[fault->host].captured)
		return !origin->load && is_address_of(&origin->address, fault, true);
	if (!origin->load || number_of(origin->load) != fault->host)
		return false;
	switch (fault->kind) {
	case KILL:
	case SEGFAULT:
	case EXIT:
		return origin->kind == ORIGIN_PROCESS && origin->pid == fault->pid;
	case PORT_DOWN:
		return origin->kind == ORIGIN_PORT && origin->dev &&
		       origin->dev->text[origin->dev->length - 1] == (char)('0' + fault->rail);
	case REFUSAL:
		return origin->kind == ORIGIN_SERVICE && origin->address.port == TARGET_PORT &&
		       is_address_of(&origin->address, fault, false);
	case CRASH:
	case UNREACHABLE:
		return origin->kind == ORIGIN_UNREACHABLE;
	default:
		return origin->kind == ORIGIN_SETTING;
	}
}

/* Returns the fault whose effect the failure is, or NULL for noise. */
static const struct fault *fault_behind(const struct cluster *cluster, const struct end *end)
{
	bool of_a_rank = end->direct || end->role == ROLE_PORT;

	if (!of_a_rank && end->src.port != TARGET_PORT && end->dst.port != TARGET_PORT)
		return NULL;
	for (size_t i = 0; i < cluster->fault_count; i++)
		if (number_of(end->load) - cluster->faults[i].job->first_host <
		    cluster->faults[i].job->host_count)
			return &cluster->faults[i];
	abort();
}

static void complain(uint64_t seed, const char *what, const struct fault *fault,
		     const struct incident *incident)
{
	struct strbuf buf = {};

	if (incident)
		incident_explain(&buf, incident);
	printf("seed %" PRIu64 ": %s on node%04u: %s: %s\n", seed,
	       fault ? fault_names[fault->kind] : "noise", fault ? fault->host : 0, what,
	       buf.text);
}

static void check_incident(const struct cluster *cluster, uint64_t seed,
			   const struct incident *incident, struct score *score)
{
	const struct fault *fault = fault_behind(cluster, incident->ends[0]);

	if (fault && !incident->likely && !names(cluster, incident->origins, fault)) {
		score->wrongly_proven++;
		complain(seed, "WRONGLY PROVEN", fault, incident);
	}
	for (size_t i = 1; i < incident->end_count; i++) {
		if (fault_behind(cluster, incident->ends[i]) == fault)
			continue;
		score->mixed++;
		complain(seed, fault_behind(cluster, incident->ends[i]) ? "MIXED" : "NOISY", fault,
			 incident);
		break;
	}
}

/* Only the worst of the incidents that a fault has led to counts, as it would for an operator. */
static void check_fault(const struct cluster *cluster, uint64_t seed, const struct fault *fault,
			const struct incidents *incidents, struct score *score)
{
	const struct incident *worst = NULL;
	unsigned int further = 0;
	bool named = false;

	for (size_t i = 0; i < incidents->count; i++) {
		if (fault_behind(cluster, incidents->all[i].ends[0]) != fault)
			continue;
		if (worst && !further++)
			complain(seed, "split", fault, &incidents->all[i]);
		worst = worst ?: &incidents->all[i];
	}
	for (size_t i = 0; worst && i < worst->origin_count; i++)
		named |= names(cluster, &worst->origins[i], fault);
	score->faults++;
	score->split += further > 0;
	if (named && incident_has_origin(worst)) {
		score->right++;
		score->proven += !worst->likely;
		return;
	}
	score->listed += named;
	complain(seed, named ? "only listed" : "missed", fault, worst);
}

static void add(void *verdicts, const struct rdmt_item *item)
{
	pipeline_add(&((struct verdicts *)verdicts)->pipeline, item);
}

static int oldest_first(const void *left, const void *right)
{
	const struct end *a = *(const struct end *const *)left;
	const struct end *b = *(const struct end *const *)right;

	if (a->start_real_ns != b->start_real_ns)
		return a->start_real_ns < b->start_real_ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

void cluster_score(const struct cluster *cluster, uint64_t seed, struct score *score)
{
	struct verdicts *verdicts = verdicts_begin();
	struct incidents incidents;

	for (unsigned int host = 0; host < cluster->host_count; host++)
		if (cluster->hosts[host].captured)
			host_record_all(cluster, host, add, verdicts);
	verdicts_finish(verdicts);
	qsort(verdicts->ends, verdicts->count, sizeof(const struct end *), oldest_first);
	incidents_find(&incidents, verdicts->ends, verdicts->count);
	for (size_t i = 0; i < incidents.count; i++)
		check_incident(cluster, seed, &incidents.all[i], score);
	for (size_t i = 0; i < cluster->fault_count; i++)
		check_fault(cluster, seed, &cluster->faults[i], &incidents, score);
	incidents_free(&incidents);
	verdicts_free(verdicts);
}
