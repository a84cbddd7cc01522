// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "memo.h"

#define WAYS	7	/* a set fills one cache line */

struct rdmt_memo_set {
	raw_spinlock_t lock;	/* guards the set and its values */
	u32 victim;
	const void *objects[WAYS];
};

int rdmt_memo_init(struct rdmt_memo *memo, u32 capacity, u32 value_size)
{
	u32 i;

	memo->bits = order_base_2(max(DIV_ROUND_UP(capacity, WAYS), 2U));
	memo->value_size = value_size;
	memo->sets = kvcalloc(BIT(memo->bits), sizeof(*memo->sets), GFP_KERNEL);
	memo->values = kvcalloc(rdmt_memo_capacity(memo), value_size, GFP_KERNEL);
	if (!memo->sets || !memo->values) {
		pr_err("out of memory for a small table\n");
		rdmt_memo_free(memo);
		return -ENOMEM;
	}
	for (i = 0; i < BIT(memo->bits); i++)
		raw_spin_lock_init(&memo->sets[i].lock);
	return 0;
}

void rdmt_memo_free(struct rdmt_memo *memo)
{
	kvfree(memo->sets);
	kvfree(memo->values);
}

u32 rdmt_memo_capacity(const struct rdmt_memo *memo)
{
	return WAYS << memo->bits;
}

size_t rdmt_memo_memory(const struct rdmt_memo *memo)
{
	return BIT(memo->bits) * (sizeof(*memo->sets) + (size_t)WAYS * memo->value_size);
}

static struct rdmt_memo_set *set_of(const struct rdmt_memo *memo, const void *object)
{
	return &memo->sets[hash_ptr(object, memo->bits)];
}

static u32 way_of(const struct rdmt_memo_set *set, const void *object)
{
	u32 way = 0;

	while (way < WAYS && set->objects[way] != object)
		way++;
	return way;
}

static void *value_at(const struct rdmt_memo *memo, const struct rdmt_memo_set *set, u32 way)
{
	return memo->values + ((set - memo->sets) * WAYS + way) * memo->value_size;
}

void rdmt_memo_put(const struct rdmt_memo *memo, const void *object, const void *value)
{
	struct rdmt_memo_set *set = set_of(memo, object);
	unsigned long flags;
	u32 way;

	raw_spin_lock_irqsave(&set->lock, flags);
	way = way_of(set, object);
	if (way == WAYS)
		way = way_of(set, NULL);
	if (way == WAYS)
		way = set->victim++ % WAYS;
	set->objects[way] = object;
	memcpy(value_at(memo, set, way), value, memo->value_size);
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

static bool copy_way(const struct rdmt_memo *memo, const struct rdmt_memo_set *set, u32 way,
		     void *value)
{
	if (way == WAYS || !set->objects[way])
		return false;
	memcpy(value, value_at(memo, set, way), memo->value_size);
	return true;
}

bool rdmt_memo_get(const struct rdmt_memo *memo, const void *object, void *value)
{
	struct rdmt_memo_set *set = set_of(memo, object);
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&set->lock, flags);
	found = copy_way(memo, set, way_of(set, object), value);
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return found;
}

/* For listing all values: slots count up to the capacity. */
bool rdmt_memo_get_slot(const struct rdmt_memo *memo, u32 slot, void *value)
{
	struct rdmt_memo_set *set = &memo->sets[slot / WAYS];
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&set->lock, flags);
	found = copy_way(memo, set, slot % WAYS, value);
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return found;
}

void rdmt_memo_forget(const struct rdmt_memo *memo, const void *object)
{
	struct rdmt_memo_set *set = set_of(memo, object);
	unsigned long flags;
	u32 way;

	raw_spin_lock_irqsave(&set->lock, flags);
	way = way_of(set, object);
	if (way < WAYS)
		set->objects[way] = NULL;
	raw_spin_unlock_irqrestore(&set->lock, flags);
}
