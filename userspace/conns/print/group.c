// SPDX-License-Identifier: GPL-2.0
/* Folds repeats into one row, so that a reconnect loop does not bury the rest. */
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "util/util.h"

/* Hashes everything that a row says about its ends. Ends that agree in all of it share a row. */
static uint64_t row_key(const struct end *end)
{
	const unsigned int fields = KEY_LOAD | KEY_DEV | KEY_OWNER | KEY_SRC | KEY_SRC_PORT |
				    KEY_DST | KEY_DST_PORT | KEY_DLID | KEY_PROGRESS | KEY_VERDICT |
				    KEY_DETAILS;

	if (end->storm)
		return hash_number(0, (uintptr_t)end->storm);
	/* A direct end has no service's port that would tell one job's from another's. */
	return end_key(end, fields | (end->direct ? KEY_JOB : 0));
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

struct row *fold(const struct listing *listing, size_t *row_count)
{
	/* Pages that no row reaches are never touched, so the worst case costs nothing. */
	struct row *rows = rdmt_alloc(listing->count + 1, sizeof(*rows));
	struct hash_table by_likeness = {};

	*row_count = 0;
	for (size_t i = 0; i < listing->count; i++) {
		uint64_t hash = row_key(listing->ends[i]);
		struct row *row = hash_first(&by_likeness, hash);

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
#define SAME_FAILURE	(KEY_VERDICT | KEY_OWNER | KEY_SERVICE_PORT | KEY_DST_PORT)

struct group {
	struct hash_link link;
	struct spread spread;
	struct row *row;	/* the one that stands for all */
};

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
	count_once(seen, &spread->hosts, host_key(end->load->source), end);
	if (end->dst.family || end_peer_lid(end))
		count_once(seen, &spread->peers, peer_address_key(end), end);
}

void fold_hosts(struct row *rows, size_t *row_count)
{
	struct group **group_of = rdmt_alloc(*row_count + 1, sizeof(struct group *));
	struct hash_table groups = {}, seen = {};
	size_t kept = 0;

	for (size_t i = 0; i < *row_count; i++) {
		const struct end *end = rows[i].first;

		if (!end->verdict.rule && !end_failed(end))
			continue;
		group_of[i] = hash_get(&groups, end_key(end, SAME_FAILURE), sizeof(struct group));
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
