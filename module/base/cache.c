// SPDX-License-Identifier: GPL-2.0
/* A set-associative cache from an object's address to a small value, with a lock for each set. */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "base/base.h"

/* An address hashes to one set, and can take any of its ways. With 7, a set fills a cache line. */
#define WAYS	7

struct rdmt_cache_set {
	raw_spinlock_t lock;		/* guards the set and its values */
	u32 victim;			/* the next way to reuse when all are taken */
	const void *objects[WAYS];	/* NULL marks a free way */
};

int rdmt_cache_init(struct rdmt_cache *cache, u32 capacity, u32 value_size)
{
	u32 i;

	cache->bits = order_base_2(max(DIV_ROUND_UP(capacity, WAYS), 2U));
	cache->value_size = value_size;
	cache->sets = kvcalloc(BIT(cache->bits), sizeof(*cache->sets), GFP_KERNEL);
	cache->values = kvcalloc(rdmt_cache_capacity(cache), value_size, GFP_KERNEL);
	if (!cache->sets || !cache->values) {
		pr_err("out of memory for a small table\n");
		rdmt_cache_free(cache);
		return -ENOMEM;
	}
	for (i = 0; i < BIT(cache->bits); i++)
		raw_spin_lock_init(&cache->sets[i].lock);
	return 0;
}

void rdmt_cache_free(struct rdmt_cache *cache)
{
	kvfree(cache->sets);
	kvfree(cache->values);
}

u32 rdmt_cache_capacity(const struct rdmt_cache *cache)
{
	return WAYS << cache->bits;
}

size_t rdmt_cache_memory(const struct rdmt_cache *cache)
{
	return BIT(cache->bits) * (sizeof(*cache->sets) + (size_t)WAYS * cache->value_size);
}

static struct rdmt_cache_set *set_of(const struct rdmt_cache *cache, const void *object)
{
	return &cache->sets[hash_ptr(object, cache->bits)];
}

/* Returns the way that holds the object, or WAYS if none does. */
static u32 way_of(const struct rdmt_cache_set *set, const void *object)
{
	u32 way = 0;

	while (way < WAYS && READ_ONCE(set->objects[way]) != object)
		way++;
	return way;
}

static void *value_at(const struct rdmt_cache *cache, const struct rdmt_cache_set *set, u32 way)
{
	return cache->values + ((set - cache->sets) * WAYS + way) * cache->value_size;
}

void rdmt_cache_put(const struct rdmt_cache *cache, const void *object, const void *value)
{
	struct rdmt_cache_set *set = set_of(cache, object);
	unsigned long flags;
	u32 way;

	raw_spin_lock_irqsave(&set->lock, flags);
	way = way_of(set, object);
	if (way == WAYS)
		way = way_of(set, NULL);
	if (way == WAYS)
		way = set->victim++ % WAYS;
	WRITE_ONCE(set->objects[way], object);
	memcpy(value_at(cache, set, way), value, cache->value_size);
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

static bool copy_way(const struct rdmt_cache *cache, const struct rdmt_cache_set *set, u32 way,
		     void *value)
{
	if (way == WAYS || !set->objects[way])
		return false;
	memcpy(value, value_at(cache, set, way), cache->value_size);
	return true;
}

bool rdmt_cache_get(const struct rdmt_cache *cache, const void *object, void *value)
{
	struct rdmt_cache_set *set = set_of(cache, object);
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&set->lock, flags);
	found = copy_way(cache, set, way_of(set, object), value);
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return found;
}

/* This takes no lock, so the answer may be out of date at once. */
bool rdmt_cache_has(const struct rdmt_cache *cache, const void *object)
{
	return way_of(set_of(cache, object), object) < WAYS;
}

/* Lets the caller list all values, with each @slot from 0 to below rdmt_cache_capacity(). */
bool rdmt_cache_get_slot(const struct rdmt_cache *cache, u32 slot, void *value)
{
	struct rdmt_cache_set *set = &cache->sets[slot / WAYS];
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&set->lock, flags);
	found = copy_way(cache, set, slot % WAYS, value);
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return found;
}

void rdmt_cache_forget(const struct rdmt_cache *cache, const void *object)
{
	struct rdmt_cache_set *set = set_of(cache, object);
	unsigned long flags;
	u32 way;

	raw_spin_lock_irqsave(&set->lock, flags);
	way = way_of(set, object);
	if (way < WAYS)
		WRITE_ONCE(set->objects[way], NULL);
	raw_spin_unlock_irqrestore(&set->lock, flags);
}
