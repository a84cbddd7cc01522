// SPDX-License-Identifier: GPL-2.0
/* Pools, as they work without ASan. */
#include <string.h>

#include "unit.h"
#include "util/util.h"

/* Enough for several chunks, none of which they fill exactly. */
#define ITEMS	10000

struct item {
	size_t words[11];
};

static struct pool pool = { .item_size = sizeof(struct item) };
static struct item *items[ITEMS];

static struct item filled_with(size_t value)
{
	struct item item;

	for (size_t i = 0; i < sizeof(item.words) / sizeof(*item.words); i++)
		item.words[i] = value;
	return item;
}

static bool holds(const struct item *item, size_t value)
{
	const struct item expected = filled_with(value);

	return !memcmp(item, &expected, sizeof(expected));
}

static void take(size_t index)
{
	items[index] = pool_take(&pool);
	CHECK(holds(items[index], 0));
	*items[index] = filled_with(index + 1);
}

static void items_come_zeroed_and_never_overlap(void)
{
	for (size_t i = 0; i < ITEMS; i++)
		take(i);
	for (size_t i = 0; i < ITEMS; i += 3)
		pool_give_back(&pool, items[i]);
	for (size_t i = 0; i < ITEMS; i += 3)
		take(i);
	for (size_t i = 0; i < ITEMS; i++)
		CHECK(holds(items[i], i + 1));
}

static void an_item_that_is_given_back_is_taken_next(void)
{
	struct item *item = pool_take(&pool);

	pool_give_back(&pool, item);
	CHECK(pool_take(&pool) == item);
}

const struct unit_case unit_cases[] = {
	CASE(items_come_zeroed_and_never_overlap),
	CASE(an_item_that_is_given_back_is_taken_next),
	{ 0 }
};
