/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table over a fixed number of numbered nodes, with a lock per bucket.
 * It allocates nothing after its creation. Callers keep interrupts off, and see
 * to it that only one of them changes a given node at a time.
 */
#ifndef RDMT_INDEX_H
#define RDMT_INDEX_H

#include <linux/spinlock.h>
#include <linux/types.h>

struct rdmt_bucket {
	raw_spinlock_t lock;	/* guards the chain, and the keys of its nodes */
	u32 first;
};

struct rdmt_index {
	struct rdmt_bucket *buckets;
	u64 *keys;		/* 0: the node is in no chain */
	u32 *next;
	u64 multiplier;		/* random, since peers choose some of the keys */
	u32 shift;
	size_t memory;
};

int rdmt_index_init(struct rdmt_index *index, u32 nodes);
void rdmt_index_free(struct rdmt_index *index);
void rdmt_index_set(struct rdmt_index *index, u32 node, u64 key);
u32 rdmt_index_find(const struct rdmt_index *index, u64 key, u32 *nodes, u32 max);

#endif
