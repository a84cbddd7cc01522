// SPDX-License-Identifier: GPL-2.0
/* Folds repeats into one row, so that a reconnect loop does not bury the rest. */
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "util/util.h"

/* Ends lie in memory by host, not by time. Fetching them early saves `conns` 5%. */
#define PREFETCH_AHEAD	8

/* Everything that a row says about its ends. Ends that agree in all of this share a row. */
struct likeness {
	const struct storm *storm;	/* if set, nothing else is */
	const struct rule *rule;
	const struct rule *peer_rule;
	const struct load *load;
	const char *waiting_for;
	const char *job;		/* only of a direct end, which has no service's port */
	uint64_t clue_hash;
	struct address src;
	struct address dst;
	char owner[RDMATRACE_OWNER_LEN];
	uint32_t netns;
	__le32 dlid;
	uint16_t dev;
	uint16_t flags;
	uint8_t outcome;
	uint8_t lost_message;
	bool complete;
	bool connected;
	bool likely;
};

static uint64_t hash_clue(const struct end *end)
{
	const struct clue *clue = end->rule ? end_clue(end, end->rule->clue) : NULL;

	if (!clue)
		return 0;
	/* Such a clue's data holds times and counts. */
	if (clue->kind == CLUE_BROKE || clue->kind == CLUE_PORT_DOWN)
		return clue->code;
	return hash_bytes(hash_number(clue->subject, (uint64_t)clue->code << 16), clue->data,
			  clue->data_size);
}

static void copy_address(struct address *to, const struct address *from, bool with_port)
{
	memcpy(to->bytes, from->bytes, sizeof(to->bytes));
	to->family = from->family;
	to->port = with_port ? from->port : 0;
}

/* It is compared as bytes, so the padding is set too. */
static void describe(struct likeness *like, const struct end *end)
{
	memset(like, 0, sizeof(*like));
	like->storm = end->storm;
	if (end->storm)
		return;
	like->rule = end->rule;
	like->peer_rule = end->peer_rule;
	like->waiting_for = end->outcome == OUTCOME_CONNECTING ? end_waiting_for(end) : NULL;
	like->clue_hash = hash_clue(end);
	copy_address(&like->src, &end->src, !end_is(end, RDMATRACE_CONN_ACTIVE));
	copy_address(&like->dst, &end->dst, !end_is(end, RDMATRACE_CONN_PASSIVE));
	memcpy(like->owner, end->owner, sizeof(like->owner));
	like->load = end->load;
	like->netns = end->netns;
	like->dlid = end->direct ? end->direct->path.dlid : 0;
	like->job = end->direct ? end_job(end) : NULL;
	like->likely = end->likely;
	like->dev = end->dev;
	like->flags = end->flags;
	like->outcome = end->outcome;
	like->lost_message = end->lost_message;
	like->complete = end->complete;
	like->connected = reached(&end->now, RDMATRACE_ESTABLISHED);
}

static bool same_job(const struct end *a, const struct end *b)
{
	return !strcmp(end_job(a) ?: "", end_job(b) ?: "") && a->uid_plus_one == b->uid_plus_one;
}

static void add_nvme_queue(struct row *row, uint16_t qid_plus_one)
{
	if (qid_plus_one && (!row->lowest_qid_plus_one || qid_plus_one < row->lowest_qid_plus_one))
		row->lowest_qid_plus_one = qid_plus_one;
	if (qid_plus_one > row->highest_qid_plus_one)
		row->highest_qid_plus_one = qid_plus_one;
}

static void add_to_row(struct row *row, const struct end *end)
{
	uint64_t unseen = end_unseen(end);
	uint64_t last_ns = unseen ? end->storm->last->start_real_ns : end->start_real_ns;

	if (!row->first)
		row->start_real_ns = end->start_real_ns;
	if (last_ns > row->start_real_ns + row->span_ns)
		row->span_ns = last_ns - row->start_real_ns;
	row->pids_differ |= row->first && end->pid != row->first->pid;
	row->pids_differ |= unseen && end->pid != end->storm->last->pid;
	row->jobs_differ |= row->first && !same_job(end, row->first);
	row->jobs_differ |= unseen && !same_job(end, end->storm->last);
	add_nvme_queue(row, end->nvme_qid_plus_one);
	if (!row->first || (end->storm && end->storm->example == end))
		row->first = end;
	row->last = end;
	row->count += 1 + unseen;
	row->retries += end->now.retries;
	if (end->setup_us > row->slowest_setup_us)
		row->slowest_setup_us = end->setup_us;
}

/* Adds @other, which began no earlier, to the row's counts and ranges. */
static void row_absorb(struct row *row, const struct row *other)
{
	uint64_t last_ns = other->start_real_ns + other->span_ns;

	if (last_ns > row->start_real_ns + row->span_ns)
		row->span_ns = last_ns - row->start_real_ns;
	row->pids_differ = true;
	row->jobs_differ |= other->jobs_differ || !same_job(row->first, other->first);
	add_nvme_queue(row, other->lowest_qid_plus_one);
	add_nvme_queue(row, other->highest_qid_plus_one);
	row->count += other->count;
	row->retries += other->retries;
	if (other->slowest_setup_us > row->slowest_setup_us)
		row->slowest_setup_us = other->slowest_setup_us;
}

static bool belongs_in(const struct row *row, const struct likeness *like)
{
	struct likeness other;

	describe(&other, row->last);
	return !memcmp((const void *)like, (const void *)&other, sizeof(other));
}

struct row *fold(const struct listing *listing, size_t *row_count)
{
	/* Pages that no row reaches are never touched, so the worst case costs nothing. */
	struct row *rows = rdmt_alloc(listing->count + 1, sizeof(*rows));
	struct hash_table by_likeness = {};

	*row_count = 0;
	for (size_t i = 0; i < listing->count; i++) {
		struct likeness like;
		struct row *row;
		uint64_t hash;

		if (i + PREFETCH_AHEAD < listing->count)
			end_prefetch(listing->ends[i + PREFETCH_AHEAD]);
		describe(&like, listing->ends[i]);
		hash = hash_bytes(0, &like, sizeof(like));
		row = hash_first(&by_likeness, hash);
		while (row && !belongs_in(row, &like))
			row = hash_next(&row->link);
		if (!row) {
			row = &rows[(*row_count)++];
			if (!listing->style.verbose)
				hash_add(&by_likeness, &row->link, hash);
		}
		add_to_row(row, listing->ends[i]);
	}
	hash_clear(&by_likeness, NULL);
	return rows;
}

/* Folds the rows of many hosts that failed alike, so that the one that differs stands out. */

/* Two hosts are usually the two ends of something, and their rows say more than one would. */
#define HOSTS_MIN	3

/* What failures must share to be equal. Addresses, devices and jobs are each host's own. */
struct failure {
	const struct rule *rule;
	const struct rule *peer_rule;
	uint64_t clue_hash;
	char owner[RDMATRACE_OWNER_LEN];
	uint16_t service_port;
	uint16_t flags;
	uint8_t outcome;
	uint8_t lost_message;
	bool complete;
	bool likely;
};

struct group {
	struct hash_link link;
	struct failure failure;
	struct spread spread;
	struct row *row;	/* the one that stands for all */
};

/* A refusal's data is what the peer said. That of other clues has one host's ids and times. */
static uint64_t hash_clue_text(const struct end *end)
{
	const struct clue *clue = end->rule ? end_clue(end, end->rule->clue) : NULL;
	bool is_refusal;

	/* The code is that of the process which did it. */
	if (!clue || clue->kind == CLUE_DEVICE_REMOVED || clue->kind == CLUE_PORT_DOWN)
		return 0;
	is_refusal = clue->kind == CLUE_REJECTED || clue->kind == CLUE_REJECT_CALLED ||
		     clue->kind == CLUE_REJECT_SENT;
	return hash_bytes(hash_number(clue->subject, (uint64_t)clue->code << 16), clue->data,
			  is_refusal ? clue->data_size : 0);
}

/* It is compared as bytes, so the padding is set too. */
static void describe_failure(struct failure *failure, const struct end *end)
{
	memset(failure, 0, sizeof(*failure));
	failure->rule = end->rule;
	failure->peer_rule = end->peer_rule;
	failure->clue_hash = hash_clue_text(end);
	memcpy(failure->owner, end->owner, strnlen(end->owner, sizeof(end->owner)));
	failure->service_port = end_is(end, RDMATRACE_CONN_PASSIVE) ? end->src.port : end->dst.port;
	failure->flags = end->flags;
	failure->outcome = end->outcome;
	failure->lost_message = end->lost_message;
	failure->complete = end->complete;
	failure->likely = end->likely;
}

static struct group *find_or_add(struct hash_table *groups, const struct end *end)
{
	struct failure failure;
	struct group *group;
	uint64_t hash;

	describe_failure(&failure, end);
	hash = hash_bytes(0, &failure, sizeof(failure));
	for (group = hash_first(groups, hash); group; group = hash_next(&group->link))
		if (!memcmp((const void *)&group->failure, (const void *)&failure, sizeof(failure)))
			return group;
	group = rdmt_alloc(1, sizeof(*group));
	memcpy(&group->failure, &failure, sizeof(failure));
	hash_add(groups, &group->link, hash);
	return group;
}

static void count_once(struct hash_table *seen, struct examples *examples, uint64_t hash,
		       const struct end *end)
{
	if (!hash_set_add(seen, hash_number(hash, (uintptr_t)examples)))
		return;
	if (examples->count < SPREAD_EXAMPLES)
		examples->ends[examples->count] = end;
	examples->count++;
}

static void note_place(struct hash_table *seen, struct spread *spread, const struct end *end)
{
	const char *host = end->load->source->host;
	uint64_t lid = end->direct && !end->dst.family ? le32_to_cpu(end->direct->path.dlid) : 0;

	count_once(seen, &spread->hosts, hash_bytes(0, host, strlen(host)), end);
	if (end->dst.family || lid)
		count_once(seen, &spread->peers,
			   hash_bytes(hash_number(0, lid), end->dst.bytes, sizeof(end->dst.bytes)),
			   end);
}

void fold_hosts(struct row *rows, size_t *row_count)
{
	struct group **group_of = rdmt_alloc(*row_count + 1, sizeof(struct group *));
	struct hash_table groups = {}, seen = {};
	size_t kept = 0;

	for (size_t i = 0; i < *row_count; i++) {
		const struct end *end = rows[i].first;

		if (!end->rule && end->outcome != OUTCOME_FAILED)
			continue;
		group_of[i] = find_or_add(&groups, end);
		note_place(&seen, &group_of[i]->spread, end);
	}
	for (size_t i = 0; i < *row_count; i++) {
		struct group *group = group_of[i];

		if (group && group->row) {
			row_absorb(group->row, &rows[i]);
			continue;
		}
		rows[kept] = rows[i];
		if (group && group->spread.hosts.count >= HOSTS_MIN) {
			group->row = &rows[kept];
			group->row->spread = rdmt_alloc(1, sizeof(struct spread));
			*group->row->spread = group->spread;
		}
		kept++;
	}
	*row_count = kept;
	hash_clear(&seen, free);
	hash_clear(&groups, free);
	free(group_of);
}
