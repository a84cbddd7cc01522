// SPDX-License-Identifier: GPL-2.0
/* The cache from an object's address to a value. */
#include "../unit/unit.h"
#include "base/base.h"
#include "kernel.h"

static const void *object(unsigned long n)
{
	return (void *)(PAGE_SIZE * (n + 1));
}

static void it_may_forget_but_never_mixes_up(void)
{
	struct rdmt_cache cache;
	u32 i, value, kept = 0;

	CHECK(rdmt_cache_init(&cache, 28, sizeof(value)) == 0);
	CHECK(!rdmt_cache_get(&cache, NULL, &value));
	for (i = 0; i < 1000; i++)
		rdmt_cache_put(&cache, object(i), &i);
	for (i = 0; i < 1000; i++) {
		if (!rdmt_cache_get(&cache, object(i), &value))
			continue;
		CHECK(value == i);
		kept++;
	}
	CHECK(kept == rdmt_cache_capacity(&cache));
	CHECK(rdmt_cache_get(&cache, object(999), &value));
	CHECK(rdmt_cache_has(&cache, object(999)));
	rdmt_cache_forget(&cache, object(999));
	CHECK(!rdmt_cache_has(&cache, object(999)));
	CHECK(!rdmt_cache_get(&cache, object(999), &value));
	rdmt_cache_free(&cache);
}

static void a_listing_has_the_latest_value_of_each(void)
{
	struct rdmt_cache cache;
	u32 i, value, sum = 0;

	CHECK(rdmt_cache_init(&cache, 28, sizeof(value)) == 0);
	for (i = 0; i < 6; i++)
		rdmt_cache_put(&cache, object(i % 3), &i);
	for (i = 0; i < rdmt_cache_capacity(&cache); i++)
		if (rdmt_cache_get_slot(&cache, i, &value))
			sum += value;
	CHECK(sum == 3 + 4 + 5);
	rdmt_cache_free(&cache);
}

const struct unit_case unit_cases[] = {
	CASE(it_may_forget_but_never_mixes_up),
	CASE(a_listing_has_the_latest_value_of_each),
	{}
};
