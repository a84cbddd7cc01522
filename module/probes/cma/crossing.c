// SPDX-License-Identifier: GPL-2.0
/*
 * Recognises a request that its owner withdraws in favour of one from the same peer. When two
 * processes connect to each other at once through libfabric, the one that gives way destroys its id
 * as soon as it reads the other's request, often before the other's REJ can say why.
 */
#include "probes/cma/cma.h"

#define REQUESTS	1024

/* For each process and peer host, the end of the latest request that has arrived. */
static struct rdmt_cache requests;

/* Returns a key for the cache, which is never NULL. Different owners or peers can share one. */
static const void *key_of(const struct rdmatrace_conn *info)
{
	u64 peer = rdmt_word(info->dst, 0) * GOLDEN_RATIO_64 ^ rdmt_word(info->dst, 1);

	return (void *)(unsigned long)((peer + le32_to_cpu(info->pid)) * GOLDEN_RATIO_64 | 1);
}

void rdmt_crossing_note_request(struct rdmt_conn *conn)
{
	if (conn->state.info.pid && rdmt_conn_in_table(conn))
		rdmt_cache_put(&requests, key_of(&conn->state.info), &conn);
}

/* The request's entry is read without its lock, and may be recycled. Entries are never freed. */
void rdmt_crossing_check(struct rdmt_conn *conn)
{
	const struct rdmatrace_conn *own = &conn->state.info;
	struct rdmatrace_conn request;
	struct rdmt_conn *other;

	if (rdmt_cache_get(&requests, key_of(own), &other) &&
	    rdmt_peek(&request, &other->state.info))
		rdmt_state_withdrawn(&conn->state, &request);
}

const struct rdmt_layer rdmt_crossing_layer = {
	RDMT_CACHE(requests, REQUESTS, sizeof(struct rdmt_conn *)),
};
