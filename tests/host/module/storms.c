// SPDX-License-Identifier: GPL-2.0
/* Which error records are kept with the errors, and what is counted, under a clock of our own. */
#include "kernel.h"
#include "../unit/unit.h"

static u64 clock_ns = 1;

#define ktime_get_ns()	clock_ns
/* Included, so that it reads that clock. */
#include "record/storms.c"	/* NOLINT(bugprone-suspicious-include) */

#define SECONDS(n)	((u64)(n) * NSEC_PER_SEC)

/* In place of the recorder: the last count that was reported, and whether as a repeat. */
struct rdmt_buffers rdmt_history;
static struct rdmatrace_repeats reported;
static bool reported_as_repeat;

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	reported = *(const struct rdmatrace_repeats *)record->body;
	reported_as_repeat = record->repeat;
}

u32 rdmt_write_snapshot(void *to, const struct rdmt_record *record)
{
	memcpy(to, record->body, record->body_size);
	return record->body_size;
}

static void set_up(void)
{
	CHECK(!rdmt_storms_layer.init());
	atexit(rdmt_storms_layer.exit);
}

/* A client is rejected by this peer. Returns true if that is kept with the errors. */
static bool rejected(u32 peer, const char *text)
{
	static u32 tries;
	struct rdmatrace_conn conn = {
		.serial = cpu_to_le64(++tries),
		.pid = cpu_to_le32(tries),
		.local_id = cpu_to_le32(tries),
		.qpn = cpu_to_le32(tries),
		.sport = cpu_to_le16(tries),
		.dport = cpu_to_le16(4420),
		.flags = RDMATRACE_CONN_ACTIVE,
	};
	struct rdmatrace_cma_event body = { .event = cpu_to_le32(RDMT_CMA_REJECTED) };
	struct rdmt_record record = {
		.type = RDMATRACE_CMA_EVENT,
		.error = true,
		.conn = &conn,
		.data = text,
		.data_size = strlen(text),
		RDMT_BODY(body),
	};

	memcpy(conn.dst, &peer, sizeof(peer));
	rdmt_storms_count(&record, true);
	return !record.repeat;
}

static u64 highest_count(void)
{
	struct rdmatrace_repeats counts;
	u64 highest = 0;
	u32 place;

	for (place = 0; place < RDMT_STORM_ENTRIES; place++)
		if (rdmt_storms_describe(&counts, place))
			highest = max(highest, (u64)le64_to_cpu(counts.count));
	return highest;
}

static void a_night_of_retries_takes_one_burst(void)
{
	int i, kept = 0;

	set_up();
	for (i = 0; i < 4320; i++) {
		kept += rejected(1, "busy");
		clock_ns += SECONDS(10);
	}
	CHECK(kept == BURST);
	CHECK(highest_count() == 4320);
	CHECK(rejected(2, "busy"));
	CHECK(rejected(1, "bad version"));
}

static void a_few_failures_are_no_storm(void)
{
	int i;

	set_up();
	for (i = 0; i < BURST; i++)
		CHECK(rejected(1, ""));
	CHECK(highest_count() == 0);
}

static void a_quiet_storm_leaves_its_count_and_starts_afresh(void)
{
	int i;

	set_up();
	for (i = 0; i < 100; i++)
		rejected(1, "");
	clock_ns += QUIET_NS + 1;
	CHECK(rejected(1, ""));
	CHECK(le64_to_cpu(reported.count) == 100 && !reported_as_repeat);
	CHECK(highest_count() == 0);
	CHECK(atomic_long_read(&evicted) == 0);
}

static void many_peers_share_one_allowance_and_evict_no_storm(void)
{
	int i, kept = 0;

	set_up();
	for (i = 0; i < 100; i++)
		kept += rejected(0, "");
	for (i = 1; i < 10 * RDMT_STORM_ENTRIES; i++)
		kept += rejected(i, "");
	CHECK(kept == KIND_BURST);
	CHECK(highest_count() == 100);
	CHECK(atomic_long_read(&evicted) > 0 && reported_as_repeat);

	clock_ns += KIND_PERIOD_NS;
	CHECK(rejected(i, ""));
	CHECK(!rejected(i + 1, ""));
}

const struct unit_case unit_cases[] = {
	CASE(a_night_of_retries_takes_one_burst),
	CASE(a_few_failures_are_no_storm),
	CASE(a_quiet_storm_leaves_its_count_and_starts_afresh),
	CASE(many_peers_share_one_allowance_and_evict_no_storm),
	{}
};
