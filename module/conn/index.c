// SPDX-License-Identifier: GPL-2.0
/* The hash index by which the tables of connections and of QPs find their entries. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "conn/conn.h"

int rdmt_index_init(struct rdmt_index *index, u32 nodes)
{
	u32 bits = ilog2(nodes / 2), i;

	index->buckets = kvcalloc(BIT(bits), sizeof(*index->buckets), GFP_KERNEL);
	index->keys = kvcalloc(nodes, sizeof(*index->keys), GFP_KERNEL);
	index->links = kvcalloc(nodes, sizeof(*index->links), GFP_KERNEL);
	if (!index->buckets || !index->keys || !index->links) {
		rdmt_index_free(index);
		return -ENOMEM;
	}

	index->multiplier = get_random_u64() | 1;
	index->shift = 64 - bits + ilog2(RDMT_KEY_CLASSES);
	index->memory = BIT(bits) * sizeof(*index->buckets) +
			nodes * (sizeof(*index->keys) + sizeof(*index->links));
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
	kvfree(index->links);
	memset(index, 0, sizeof(*index));
}

/* Takes the node out of its chain. It must have a key. */
void rdmt_index_remove(struct rdmt_index *index, u32 node)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, index->keys[node]);
	struct rdmt_links links;

	raw_spin_lock(&bucket->lock);
	links = index->links[node];
	if (links.newer == RDMT_INDEX_END)
		WRITE_ONCE(bucket->first, links.older);
	else
		index->links[links.newer].older = links.older;
	if (links.older != RDMT_INDEX_END)
		index->links[links.older].newer = links.newer;
	WRITE_ONCE(index->keys[node], 0);
	raw_spin_unlock(&bucket->lock);
}

/* Gives the node a key, which must not be 0. The node must not have one yet. */
void rdmt_index_add(struct rdmt_index *index, u32 node, u64 key)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, key);

	raw_spin_lock(&bucket->lock);
	WRITE_ONCE(index->keys[node], key);
	index->links[node] = (struct rdmt_links){ RDMT_INDEX_END, bucket->first };
	if (bucket->first != RDMT_INDEX_END)
		index->links[bucket->first].newer = node;
	WRITE_ONCE(bucket->first, node);
	raw_spin_unlock(&bucket->lock);
}

/*
 * Returns a node that has this key, or RDMT_INDEX_END. It passes over the @skip newest such nodes,
 * and looks at no more than @steps nodes in all.
 */
u32 rdmt_index_find(const struct rdmt_index *index, u64 key, u32 skip, u32 steps)
{
	struct rdmt_bucket *bucket = rdmt_index_bucket(index, key);
	u32 node;

	raw_spin_lock(&bucket->lock);
	node = bucket->first;
	while (node != RDMT_INDEX_END && (index->keys[node] != key || skip--))
		node = --steps ? index->links[node].older : RDMT_INDEX_END;
	raw_spin_unlock(&bucket->lock);
	return node;
}
