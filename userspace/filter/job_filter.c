// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "filter/job_filter.h"
#include "format.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/report.h"

/* `docker ps` and its like show so much of a container's id. */
#define SHORT_ID_LEN	12
/* Beyond so many, matching cgroups are learned afresh. */
#define MATCHES_MAX	65536

struct rdmt_job_filter {
	char (*ids)[RDMT_JOB_SIZE];
	size_t count;
	struct hash_table matches;	/* the hashes of a source and a cgroup's number in it */
};

static bool may_be_id(const char *word)
{
	size_t len = 0;

	while (isalnum((unsigned char)word[len]) || word[len] == '-')
		len++;
	return len && len < RDMT_JOB_SIZE && !word[len];
}

void rdmt_job_filter_add(struct rdmt_job_filter **jobs, const char *word)
{
	struct rdmt_job_filter *set = *jobs ?: rdmt_alloc(1, sizeof(*set));

	*jobs = set;
	if (!may_be_id(word))
		rdmt_usage_error("--job: '%s' is not %s", word,
				 "a Slurm job's own id, a pod's UID or a container's id");
	set->ids = rdmt_realloc(set->ids, set->count + 1, sizeof(*set->ids));
	memcpy(set->ids[set->count++], word, strlen(word) + 1);
}

static bool names(const char *word, const char *id)
{
	if (strlen(id) == RDMT_CONTAINER_ID_LEN && strlen(word) >= SHORT_ID_LEN)
		return !strncasecmp(word, id, strlen(word));
	return !strcasecmp(word, id);
}

static bool shows_named_job(const struct rdmt_job_filter *jobs, const struct rdmt_event *event)
{
	char id[RDMT_JOB_SIZE];

	if (!rdmt_job_of(id, event->cgroup, event->cgroup_len))
		return false;
	for (size_t i = 0; i < jobs->count; i++)
		if (names(jobs->ids[i], id))
			return true;
	return false;
}

bool rdmt_job_filter_match(struct rdmt_job_filter *jobs, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	uint64_t hash;

	if (!event->conn || !event->conn->cgroup)
		return false;
	hash = hash_number(0, (uint64_t)item->source->index << 32 |
			      le32_to_cpu(event->conn->cgroup));
	if (!event->cgroup_len)
		return hash_first(&jobs->matches, hash);
	if (!shows_named_job(jobs, event))
		return false;
	if (jobs->matches.count == MATCHES_MAX)
		hash_clear(&jobs->matches, free);
	hash_set_add(&jobs->matches, hash);
	return true;
}

void rdmt_job_filter_free(struct rdmt_job_filter *jobs)
{
	if (!jobs)
		return;
	hash_clear(&jobs->matches, free);
	free(jobs->ids);
	free(jobs);
}
