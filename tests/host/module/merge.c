// SPDX-License-Identifier: GPL-2.0
/* The rings and their merge: wrapping, overtaken readers, loss counts and order. */
#include <limits.h>

#include "../unit/unit.h"
#include "kernel.h"
#include "record/ring.h"

#define RINGS	5
#define BLOCKS	3

static struct {
	struct rdmt_ring rings[RINGS];
	struct rdmt_merge merge;
	u64 clock;
	u64 last_ns;
	u64 seen, lost, overwritten, before_horizon;
	u64 records[RDMATRACE_RECORD_MAX / sizeof(u64)];
} bench;

static void set_up(void)
{
	int i;

	for (i = 0; i < RINGS; i++)
		rdmt_ring_init(&bench.rings[i], calloc(BLOCKS, RDMT_BLOCK_SIZE), BLOCKS);
	CHECK(!rdmt_merge_init(&bench.merge, RINGS));
}

static bool is_filled_with(const void *data, u8 value, size_t size)
{
	const u8 *bytes = data;

	while (size && bytes[size - 1] == value)
		size--;
	return !size;
}

/* Sizes vary, and every byte of a record follows from its time. */
static void put(int ring, int count)
{
	while (count--) {
		u64 now = ++bench.clock;
		u32 size = sizeof(struct rdmatrace_header) + now * 7 % 61 * 8;
		struct rdmt_slot slot = rdmt_ring_reserve(&bench.rings[ring], size);
		struct rdmatrace_header *header = slot.header;

		memset(header, (u8)now, size);
		header->type = cpu_to_le16(RDMATRACE_CMA_EVENT);
		header->flags = 0;
		header->mono_ns = cpu_to_le64(now);
		header->size = cpu_to_le16(size);
		header->seq = cpu_to_le64(slot.seq);
		rdmt_ring_commit(&bench.rings[ring], slot);
	}
}

static void start_reader(void)
{
	int i;

	for (i = 0; i < RINGS; i++)
		rdmt_merge_add_history(&bench.merge, &bench.rings[i]);
	rdmt_merge_begin_batch(&bench.merge);
}

/* Checks and counts one record, and returns its size. */
static u32 check(const struct rdmatrace_header *header)
{
	const struct rdmatrace_gap *gap = (const void *)(header + 1);
	u64 now = le64_to_cpu(header->mono_ns);
	u32 size = le16_to_cpu(header->size);

	CHECK(size >= sizeof(*header));
	CHECK(now >= bench.last_ns);
	bench.last_ns = now;
	if (header->type == cpu_to_le16(RDMATRACE_LOST)) {
		bench.lost += le64_to_cpu(gap->count);
	} else if (header->type == cpu_to_le16(RDMATRACE_HORIZON)) {
		bench.overwritten += le64_to_cpu(gap->count);
	} else {
		CHECK(is_filled_with(gap, (u8)now, size - sizeof(*header)));
		bench.seen++;
		bench.before_horizon += header->flags != 0;
	}
	return size;
}

/* Asks the merge at most so often for `wanted` bytes. Returns how many calls gave something. */
static int take(int most, u32 wanted)
{
	void *records = bench.records;
	u32 size, at;
	int calls;

	for (calls = 0; calls < most; calls++) {
		size = rdmt_merge_next(&bench.merge, records, wanted);
		if (!size)
			break;
		for (at = check(records); at < size; at += check(records + at))
			CHECK(size <= wanted);
		CHECK(at == size);
	}
	return calls;
}

static int take_all(void)
{
	return take(INT_MAX, RDMATRACE_RECORD_MAX);
}

static void empty_rings_give_nothing(void)
{
	set_up();
	free(bench.rings[0].base);
	memset(&bench.rings[0], 0, sizeof(bench.rings[0]));
	start_reader();
	take_all();
	CHECK(bench.seen + bench.lost + bench.overwritten == 0);
	CHECK(!rdmt_merge_pending(&bench.merge));
}

static void rings_merge_by_time(void)
{
	int i;

	set_up();
	for (i = 0; i < 101; i++)
		put(i * i % RINGS, 1);
	start_reader();
	take_all();
	CHECK(bench.seen == 101);
	CHECK(bench.lost + bench.overwritten + bench.before_horizon == 0);
}

static void a_run_ends_where_another_ring_is_due(void)
{
	int i;

	set_up();
	for (i = 1; i <= 13; i++)
		put(i * 3 % RINGS, 3);
	start_reader();
	CHECK(take_all() == 13);
	CHECK(bench.seen == 39);
}

static void a_reader_that_keeps_up_survives_wraps(void)
{
	int i;

	set_up();
	start_reader();
	for (i = 0; i < 100; i++) {
		put(0, 23);
		CHECK(rdmt_merge_pending(&bench.merge));
		rdmt_merge_begin_batch(&bench.merge);
		take_all();
	}
	CHECK(bench.rings[0].block > 10 * BLOCKS);
	CHECK(bench.seen == 2300);
	CHECK(bench.lost == 0);
}

static void the_horizon_ends_the_holes(void)
{
	set_up();
	put(1, 7);
	put(0, 1009);
	put(1, 3);
	start_reader();
	take_all();
	CHECK(bench.overwritten > 0);
	CHECK(bench.seen + bench.overwritten == 1019);
	CHECK(bench.before_horizon == 7);
	CHECK(bench.lost == 0);
}

static void an_overtaken_reader_counts_exactly(void)
{
	set_up();
	put(0, 31);
	start_reader();
	take(5, 0);
	put(0, 1009);

	/* The batch accounts for its own 31 records, and for no later ones. */
	take_all();
	CHECK(bench.seen == 5);
	CHECK(bench.lost == 26);

	rdmt_merge_begin_batch(&bench.merge);
	take_all();
	CHECK(bench.seen > 5);
	CHECK(bench.seen + bench.lost == 1040);
	CHECK(!rdmt_merge_pending(&bench.merge));
}

static void skipping_the_history_loses_nothing_after_it(void)
{
	set_up();
	put(0, 1009);
	start_reader();
	rdmt_merge_skip_history(&bench.merge);
	put(0, 499);
	rdmt_merge_begin_batch(&bench.merge);
	take_all();
	CHECK(bench.overwritten == 0);
	CHECK(bench.seen + bench.lost == 499);
}

static void a_batch_holds_back_later_records(void)
{
	set_up();
	put(0, 3);
	bench.clock = ktime_get_ns() + 3600 * 1000000000ULL;
	put(0, 1);
	put(1, 1);
	start_reader();
	take_all();
	CHECK(bench.seen == 3);
	CHECK(rdmt_merge_pending(&bench.merge));
}

const struct unit_case unit_cases[] = {
	CASE(empty_rings_give_nothing),
	CASE(rings_merge_by_time),
	CASE(a_run_ends_where_another_ring_is_due),
	CASE(a_reader_that_keeps_up_survives_wraps),
	CASE(the_horizon_ends_the_holes),
	CASE(an_overtaken_reader_counts_exactly),
	CASE(skipping_the_history_loses_nothing_after_it),
	CASE(a_batch_holds_back_later_records),
	{}
};
