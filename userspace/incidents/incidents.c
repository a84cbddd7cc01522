// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the search for origins, and makes incidents of its result.
 *
 * Each failed end is attributed to one suspect: a process, a port, a host or a service. A suspect
 * that is only the effect of another is put under that one, so the suspects form trees. Each tree
 * is an incident, and its root is the origin. Roots that nothing tells apart are tied: they share
 * one tree, and are listed as candidates.
 *
 *  1. attribute_failures() follows each failure's verdict, its peer's verdict, or what had become
 *     of the peer's QP or port. That leaves the failures that got no answer for no known reason.
 *  2. find_unreachable() attributes those to the host that explains the failures of most hosts.
 *  3. link_effects() puts a suspect under another where the records show that it is an effect, as
 *     for a process that exited after a failure of its own.
 *  4. merge_adapters_of_hosts() ties the remaining suspects that seem to be adapters of one host.
 *  5. rank_suspects() puts what is left of one job, such as the ranks that the scheduler killed,
 *     under the suspect with the best evidence, or else under the earliest.
 */
#include "incidents/search.h"

#define CANDIDATES_MAX	16

/* Origins */

static bool has_mismatch(const struct end *end)
{
	return end && end->direct && end->direct->mismatch.kind;
}

/* The cause to print for a suspect. Unless its kind says more, that is an end's verdict. */
static enum cause cause_of(const struct suspect *suspect)
{
	const struct end *end = suspect->shown_by;

	switch (suspect->kind) {
	case ORIGIN_PROCESS:
		if (suspect->process->exit_kind == EXIT_QUIET)
			return CAUSE_PEER_GONE;
		return end_exit_signal(end) || !suspect->failures ? CAUSE_OWNER_DIED :
								    CAUSE_PEER_GONE;
	case ORIGIN_HELD:
		return CAUSE_OWNER_STOPPED;
	case ORIGIN_PORT:
		if (!end_lost_its_port(end))
			return CAUSE_PORT_DOWN;
		break;
	case ORIGIN_SETTING:
		if (has_mismatch(end) || has_mismatch(end->peer))
			return CAUSE_QP_MISMATCH;
		if (mtu_exceeds_interface(end))
			return CAUSE_RETRY_EXCEEDED;
		break;
	case ORIGIN_UNREACHABLE:
		end = suspect->affected;
		if (end_has_cause(end, CAUSE_PEER_GONE))
			return CAUSE_RETRY_EXCEEDED;
		break;
	default:
		break;
	}
	return end_cause(end);
}

/* Copies as much of the end's owner as all failures of the suspect have in common. */
static void set_owner(struct origin *origin, const struct suspect *suspect, const struct end *end)
{
	if (suspect->of_several_programs)
		return;
	memcpy(origin->owner, end->owner, sizeof(origin->owner));
	if (!suspect->on_several_hosts && suspect->process_count <= 1)
		origin->pid = end->pid;
	origin->job = suspect->on_several_hosts ? cluster_job_of(end) : end_job(end);
}

/* @whole_host: name none of the suspect's devices or processes, if its host is known. */
static struct origin origin_of(const struct suspect *suspect, bool whole_host)
{
	const struct end *end = suspect->shown_by;
	const struct end *at_origin = suspect->is_peer ? end->peer : end;	/* may be NULL */
	struct address address = suspect->is_peer ? end->dst : end->src;
	const struct adapter *adapter = suspect->adapter;
	struct origin origin = {
		.kind = suspect->kind, .cause = cause_of(suspect),
		.real_ns = suspect->at.real_ns, .shown_by = end, .is_peer = suspect->is_peer,
		.process_count = suspect->process_count,
	};

	if (at_origin && suspect->kind != ORIGIN_PORT && suspect->kind != ORIGIN_UNREACHABLE)
		set_owner(&origin, suspect, at_origin);
	if (suspect->on_several_hosts)
		return origin;
	origin.load = adapter ? adapter->load : end->load;
	if (origin.load && whole_host) {
		memset(origin.owner, 0, sizeof(origin.owner));
		origin.pid = 0;
		return origin;
	}
	if (origin.load)
		origin.dev = adapter ? load_dev_name(origin.load, adapter->dev) : end_dev(end);
	if (at_origin)
		origin.dev_port = at_origin->port;
	else if (adapter && adapter->any_end)
		origin.dev_port = adapter->any_end->port;
	origin.address = address;
	if (suspect->kind != ORIGIN_SERVICE)
		origin.address.port = 0;
	if (end->direct)
		origin.lid = suspect->is_peer ? end_peer_lid(end) :
						le32_to_cpu(end->direct->path.slid);
	return origin;
}

/* Equal for candidates that are one origin. Of one host's ports, only the first is named. */
static uint64_t origin_key(struct suspect *suspect)
{
	if (suspect->kind == ORIGIN_PORT)
		return host_key(suspect->adapter->load->source);
	return hash_pointer(suspect_for_host(suspect));
}

/* True if nothing else, recorded or not, can have made the process exit or close its QP. */
static bool process_is_proven(const struct suspect *root)
{
	struct process *process = root->process;
	enum exit_kind kind = root == process->exit_suspect ? process->exit_kind : EXIT_QUIET;

	if (root->won_by_strength || process->peer_closed_first || process->port_failure)
		return false;
	if (root->may_be_later && !root->proven)
		return false;
	if (kind == EXIT_CRASHED && !process->transfers_unseen)
		return true;
	if (root->runner_up || job_group_of(process)->has_unrecorded_peer)
		return false;
	return kind >= EXIT_KILLED || (!process->transfers_unseen && root->proven);
}

/* @fault_is_proven: the root, or a suspect that is tied to it, is surely a fault. */
static bool origin_is_proven(const struct suspect *root, bool fault_is_proven)
{
	if (root->circular)
		return false;
	if (root->kind == ORIGIN_PROCESS)
		return process_is_proven(root);
	if (root->strength == STRENGTH_OWN_FAULT)
		return fault_is_proven;
	/* A rank that refuses may only have been the first to notice that another had ended. */
	if (root->job_group && job_group_of(root->job_group)->has_unrecorded_peer)
		return false;
	return fault_is_proven && !root->runner_up && !root->won_by_strength;
}

static struct origin_evidence evidence_of(const struct suspect *root)
{
	bool won_by_order = root->runner_up && root->strength < STRENGTH_OWN_FAULT;

	return (struct origin_evidence){
		.affected = root->affected,
		.lead_ns = won_by_order ? root->runner_up->first_ns - root->first_ns : 0,
		.won_by_strength = root->won_by_strength,
		.unrecorded = root->unrecorded,
		.on_several_hosts = root->on_several_hosts,
		.transfers_unseen = root->process && root->process->transfers_unseen,
	};
}

/* Sets the origin or the candidates of a new incident, its certainty and its evidence. */
static void name_origins(struct incident *incident, struct suspect *root)
{
	struct hash_table named = {}, adapters = {};
	bool proven = false, several_adapters = false;
	struct suspect **candidates = NULL, *candidate = root;
	size_t count = 0;

	do {
		candidates = array_grow(candidates, count, sizeof(struct suspect *));
		candidates[count++] = candidate;
		candidate->is_origin = true;
		proven |= candidate->proven;
		several_adapters |= candidate->on_several_adapters;
		hash_set_add(&adapters, candidate->adapter ? candidate->adapter->key : 0);
		candidate = candidate->next_candidate;
	} while (candidate);
	qsort(candidates, count, sizeof(struct suspect *), suspects_earliest_first);

	for (size_t i = 0; i < count; i++) {
		if (!hash_set_add(&named, origin_key(candidates[i])) ||
		    named.count > CANDIDATES_MAX)
			continue;
		incident->origins = array_grow(incident->origins, incident->origin_count,
					       sizeof(*incident->origins));
		incident->origins[incident->origin_count++] =
			origin_of(candidates[i], /* whole_host= */ false);
	}
	several_adapters |= adapters.count > 1;
	if (incident_has_origin(incident) && several_adapters && root->kind != ORIGIN_PORT)
		incident->origins[0] = origin_of(candidates[0], /* whole_host= */ true);
	incident->candidate_total = named.count;
	incident->likely = !incident_has_origin(incident) || !origin_is_proven(root, proven);
	incident->evidence = evidence_of(root);
	incident->evidence.adapters = adapters.count;
	incident->evidence.spread_ns = candidates[count - 1]->first_ns - root->first_ns;
	hash_clear(&named, free);
	hash_clear(&adapters, free);
	free(candidates);
}

/* Incidents */

static void add_job(struct incident *incident, const char *job)
{
	if (!job || incident->job_count == INCIDENT_JOBS_MAX)
		return;
	for (size_t i = 0; i < incident->job_count; i++)
		if (!strcmp(incident->jobs[i], job))
			return;
	incident->jobs[incident->job_count++] = job;
}

static void add_end(struct incident *incident, const struct end *end)
{
	uint64_t count = 1 + end_unlisted(end);

	incident->ends = array_grow(incident->ends, incident->end_count,
				    sizeof(const struct end *));
	incident->ends[incident->end_count++] = end;
	incident->failures += end_failed(end) ? count : 0;
	if (end->verdict.rule && (end_failed(end) || end_is_held(end)))
		incident->causes[end->verdict.rule->cause] += count;
	rdmt_period_include(&incident->period, end_failed_real_ns(end));
	if (end_unlisted(end)) {
		rdmt_period_include(&incident->period, end->storm->last_real_ns);
		rdmt_period_include(&incident->period, end->storm->first_real_ns);
	}
	add_job(incident, end_job(end));
}

static int worst_first(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;

	return compare_numbers(b->host_count, a->host_count) ?:
	       compare_numbers(b->failures, a->failures) ?:
	       compare_numbers(a->period.first_ns, b->period.first_ns) ?:
	       compare_numbers(a->ends[0]->order, b->ends[0]->order);
}

static struct incident *incident_of(struct incidents *incidents, struct suspect *root)
{
	if (!root->incident) {
		incidents->all = array_grow(incidents->all, incidents->count,
					    sizeof(*incidents->all));
		name_origins(&incidents->all[incidents->count], root);
		root->incident = ++incidents->count;
	}
	return &incidents->all[root->incident - 1];
}

/* Makes an incident of each tree of suspects that has a failure, or a process that is held. */
static void list_failures(struct incidents *incidents, const struct search *search)
{
	struct hash_table hosts = {}, affected_hosts = {};

	for (size_t i = 0; i < search->failure_count; i++) {
		const struct end *end = search->failures[i].end;
		struct suspect *suspect = suspect_of(&search->failures[i]);
		struct suspect *root = suspect_root(suspect);
		uint64_t key = hash_number((uintptr_t)root, host_key(end->load->source));
		struct incident *incident;

		if (!end_failed(end) && !end_is_held(end))
			continue;
		incident = incident_of(incidents, root);
		add_end(incident, end);
		incident->host_count += hash_set_add(&hosts, key);
		if (suspect->is_origin && !same_host(end->load, incident->origins->load))
			incident->evidence.affected_hosts += hash_set_add(&affected_hosts, key);
	}
	hash_clear(&hosts, free);
	hash_clear(&affected_hosts, free);
}

/* An exit with an error makes an incident too: its job is often stopped before any QP gives up. */
static void list_failed_exits(struct incidents *incidents, struct search *search)
{
	if (search->suspect_count)
		qsort(search->suspects, search->suspect_count, sizeof(struct suspect *),
		      suspects_earliest_first);
	for (size_t i = 0; i < search->suspect_count; i++) {
		struct suspect *suspect = search->suspects[i];
		const struct process *process = suspect->process;
		struct incident *incident;

		if (!process || process->exit_suspect != suspect ||
		    process->exit_kind == EXIT_QUIET || !end_was_connected(process->exit_end))
			continue;
		incident = incident_of(incidents, suspect_root(suspect));
		incident->exits = array_grow(incident->exits, incident->exit_count,
					     sizeof(const struct end *));
		incident->exits[incident->exit_count++] = process->exit_end;
		if (!incident->end_count) {
			add_end(incident, process->exit_end);
			incident->host_count = 1;
		}
	}
}

void incidents_find(struct incidents *incidents, const struct end *const *ends, size_t count)
{
	struct search search = { .ends = ends, .end_count = count };

	search_index(&search);

	attribute_failures(&search);
	find_unreachable(&search);
	link_effects(&search);
	merge_adapters_of_hosts(&search);
	rank_suspects(&search);

	*incidents = (struct incidents){};
	list_failures(incidents, &search);
	list_failed_exits(incidents, &search);
	if (incidents->count)
		qsort(incidents->all, incidents->count, sizeof(*incidents->all), worst_first);
	search_free(&search);
}

void incidents_choose(struct incidents *chosen, const struct incidents *incidents,
		      const struct rdmt_filter *filter)
{
	*chosen = (struct incidents){ rdmt_alloc(incidents->count + 1, sizeof(*chosen->all)), 0 };
	for (size_t i = 0; i < incidents->count; i++) {
		const struct incident *incident = &incidents->all[i];
		size_t k = 0;

		while (k < incident->end_count && !rdmt_end_is_chosen(incident->ends[k], filter))
			k++;
		if (k < incident->end_count)
			chosen->all[chosen->count++] = *incident;
	}
}

void incidents_free(struct incidents *incidents)
{
	for (size_t i = 0; i < incidents->count; i++) {
		free(incidents->all[i].ends);
		free(incidents->all[i].exits);
		free(incidents->all[i].origins);
	}
	free(incidents->all);
	*incidents = (struct incidents){};
}
