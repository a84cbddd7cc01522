// SPDX-License-Identifier: GPL-2.0
/*
 * Says which job an end belongs to. Only some records have the path of their owner's cgroup, so
 * the load keeps the paths, and the jobs that they name, by the cgroup's number.
 */
#include "conns/track/track.h"

/* A job has a cgroup for each of its steps, tasks or containers. */
struct job_id {
	struct hash_link link;
	size_t cgroup_count;
	char id[RDMT_JOB_SIZE];
};

struct cgroup {
	struct hash_link link;

	TAILQ_ENTRY(cgroup) by_age;

	struct job_id *job;	/* NULL if the path names none */
	char path[];
};

static struct cgroup *find_cgroup(const struct cgroups *cgroups, uint32_t number)
{
	return hash_first(&cgroups->by_number, hash_number(0, number));
}

static void forget_oldest(struct cgroups *cgroups)
{
	struct cgroup *cgroup = TAILQ_FIRST(&cgroups->by_age);

	if (cgroup->job && !--cgroup->job->cgroup_count) {
		hash_remove(&cgroups->jobs, &cgroup->job->link);
		free(cgroup->job);
	}
	TAILQ_REMOVE(&cgroups->by_age, cgroup, by_age);
	hash_remove(&cgroups->by_number, &cgroup->link);
	free(cgroup);
}

static struct cgroup *add_cgroup(struct cgroups *cgroups, const struct rdmt_event *event)
{
	struct cgroup *cgroup = rdmt_alloc(1, sizeof(*cgroup) + event->cgroup_len + 1);
	char id[RDMT_JOB_SIZE];

	if (!cgroups->by_number.count)
		TAILQ_INIT(&cgroups->by_age);
	else if (cgroups->by_number.count == CGROUPS_MAX)
		forget_oldest(cgroups);
	memcpy(cgroup->path, event->cgroup, event->cgroup_len);
	if (rdmt_job_of(id, event->cgroup, event->cgroup_len)) {
		cgroup->job = hash_get(&cgroups->jobs, hash_text(0, id, sizeof(id)),
				       sizeof(*cgroup->job));
		cgroup->job->cgroup_count++;
		memcpy(cgroup->job->id, id, strlen(id) + 1);
	}
	hash_add(&cgroups->by_number, &cgroup->link,
		 hash_number(0, le32_to_cpu(event->conn->cgroup)));
	return cgroup;
}

void cgroups_note(struct cgroups *cgroups, const struct rdmt_event *event)
{
	struct cgroup *cgroup;

	if (!event->cgroup_len || !event->conn->cgroup)
		return;
	cgroup = find_cgroup(cgroups, le32_to_cpu(event->conn->cgroup));
	if (cgroup)
		TAILQ_REMOVE(&cgroups->by_age, cgroup, by_age);
	else
		cgroup = add_cgroup(cgroups, event);
	TAILQ_INSERT_TAIL(&cgroups->by_age, cgroup, by_age);
}

void cgroups_free(struct cgroups *cgroups)
{
	hash_clear(&cgroups->by_number, free);
	hash_clear(&cgroups->jobs, free);
}

const char *end_cgroup(const struct end *end)
{
	const struct cgroup *cgroup = find_cgroup(&end->load->cgroups, end->cgroup);

	return cgroup ? cgroup->path : NULL;
}

const char *end_job(const struct end *end)
{
	const struct cgroup *cgroup = find_cgroup(&end->load->cgroups, end->cgroup);

	return cgroup && cgroup->job ? cgroup->job->id : NULL;
}

const char *cluster_job_of(const struct end *end)
{
	const char *job = end->pid ? end_job(end) : NULL;

	return job && rdmt_job_spans_hosts(job) ? job : NULL;
}

uint64_t job_key(const struct end *end)
{
	const char *job = cluster_job_of(end);

	if (job)
		return hash_bytes(0, job, strlen(job));
	if (!end->pid)
		return 0;
	return hash_text(end->uid_plus_one, end->owner, sizeof(end->owner));
}

uint64_t local_job_key(const struct end *end)
{
	const char *job = end->pid ? end_job(end) : NULL;

	if (job)
		return hash_bytes(cluster_job_of(end) ? 0 : host_key(end->load->source), job,
				  strlen(job));
	return hash_number(rdmt_owner_key(end->pid, end->owner, end->dst.bytes),
			   end->load->source->index);
}
