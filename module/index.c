// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "index.h"

int rdmt_index_init(struct rdmt_index *index, u32 nodes)
{
	u32 bits = ilog2(nodes / 2), i;

	index->buckets = kvcalloc(BIT(bits), sizeof(*index->buckets), GFP_KERNEL);
	index->keys = kvcalloc(nodes, sizeof(*index->keys), GFP_KERNEL);
	index->next = kvcalloc(nodes, sizeof(*index->next), GFP_KERNEL);
	if (!index->buckets || !index->keys || !index->next) {
		rdmt_index_free(index);
		return -ENOMEM;
	}

	index->multiplier = get_random_u64() | 1;
	index->shift = 64 - bits;
	index->memory = BIT(bits) * sizeof(*index->buckets) +
			nodes * (sizeof(*index->keys) + sizeof(*index->next));
	for (i = 0; i < BIT(bits); i++) {
		raw_spin_lock_init(&index->buckets[i].lock);
		index->buckets[i].first = RDMT_INDEX_END;
	}
	return 0;
}

void rdmt_index_free(struct rdmt_index *index)
{
	kvfree(index->buckets);
	kvfree(index->keys);
	kvfree(index->next);
	memset(index, 0, sizeof(*index));
}

static void remove_node(struct rdmt_index *index, u32 node)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, index->keys[node]);
	u32 *link;

	raw_spin_lock(&bucket->lock);
	for (link = &bucket->first; *link != node; link = &index->next[*link])
		;
	WRITE_ONCE(*link, index->next[node]);
	WRITE_ONCE(index->keys[node], 0);
	raw_spin_unlock(&bucket->lock);
}

/* Replaces the node's key; 0 only removes it. */
void rdmt_index_set(struct rdmt_index *index, u32 node, u64 key)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, key);

	if (index->keys[node])
		remove_node(index, node);
	if (!key)
		return;

	raw_spin_lock(&bucket->lock);
	WRITE_ONCE(index->keys[node], key);
	index->next[node] = bucket->first;
	WRITE_ONCE(bucket->first, node);
	raw_spin_unlock(&bucket->lock);
}

/* Returns the node with this key that has `skip` newer ones, or RDMT_INDEX_END. */
u32 rdmt_index_find(const struct rdmt_index *index, u64 key, u32 skip)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, key);
	u32 node;

	raw_spin_lock(&bucket->lock);
	for (node = bucket->first; node != RDMT_INDEX_END; node = index->next[node])
		if (index->keys[node] == key && !skip--)
			break;
	raw_spin_unlock(&bucket->lock);
	return node;
}
