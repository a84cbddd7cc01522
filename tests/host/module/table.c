// SPDX-License-Identifier: GPL-2.0
/* The table of connections and its index: recycling, keys, and floods of them. */
#include "../unit/unit.h"
#include "base/base.h"
#include "conn/conn.h"
#include "kernel.h"
#include "record/record.h"

#define CAPACITY		64
#define SEARCH_STEPS_MAX	256

/* In place of the recorder. */
struct rdmt_buffers rdmt_history;
unsigned int rdmt_recorded_groups = BIT(RDMATRACE_GROUP_CMA);
static struct rdmatrace_conn written;

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	written = *record->conn;
}

u8 rdmt_storms_count(struct rdmt_record *record, bool counts_end)
{
	return 1;
}

/* In place of the counters. */
static u64 last_evicted;

void rdmt_shortage_no_id(void)
{
}

void rdmt_shortage_evicting(struct rdmt_conn *conn)
{
	last_evicted = le64_to_cpu(conn->state.info.serial);
}

__u64 rdmt_clock_ns(void)
{
	return ktime_get_ns();
}

static void set_up(unsigned int capacity)
{
	rdmt_budget.max_ids = capacity;
	CHECK(!rdmt_conn_table_layer.init());
	atexit(rdmt_conn_table_layer.exit);
}

static const struct rdma_cm_id *fake_id(unsigned long n)
{
	return (void *)(PAGE_SIZE * (n + 1));
}

/* These return the entry's serial number, or 0. */
static u64 release(struct rdmt_conn *conn)
{
	u64 serial = conn ? le64_to_cpu(conn->state.info.serial) : 0;

	rdmt_conn_unlock(conn);
	return serial;
}

static u64 add_id(unsigned long n)
{
	struct rdmt_conn *conn = rdmt_conn_new();

	if (conn)
		rdmt_conn_pin(conn, fake_id(n));
	return release(conn);
}

static u64 add_keyed(u64 key)
{
	struct rdmt_conn *conn = rdmt_conn_new();

	if (conn)
		rdmt_conn_set_key(conn, key);
	return release(conn);
}

static u64 end_id(unsigned long n)
{
	struct rdmt_conn *conn = rdmt_conn_find(rdmt_id_key(fake_id(n)));

	if (conn)
		rdmt_conn_unpin(conn);
	return release(conn);
}

static void a_full_table_keeps_what_it_has(void)
{
	u64 first;
	int i;

	set_up(CAPACITY);
	first = add_id(0);
	for (i = 1; i < CAPACITY; i++)
		CHECK(add_id(i) == first + i);
	CHECK(add_id(CAPACITY) == 0);
	CHECK(rdmt_table_is_full());
	CHECK(end_id(7) == first + 7);
	CHECK(add_id(CAPACITY) == first + CAPACITY);
}

/* Without the reserve, each search of a nearly full table would read its whole bitmap. */
static void a_large_table_is_full_while_it_has_a_reserve(void)
{
	unsigned long count = 0;

	set_up(4096);
	while (add_id(count))
		count++;
	CHECK(count == 4096 && rdmt_table_is_full());
	CHECK(end_id(7) && add_id(count) && !add_id(count + 1));
}

static void a_reused_address_gets_a_new_number(void)
{
	u64 first;

	set_up(CAPACITY);
	first = add_id(0);
	CHECK(end_id(0) == first);
	CHECK(end_id(0) == 0);
	CHECK(add_id(0) > first);
}

static void a_flood_recycles_the_oldest_but_no_live_id(void)
{
	u64 live;
	int i;

	set_up(CAPACITY);
	live = add_id(0);
	for (i = 0; i < 1000; i++)
		add_keyed(rdmt_key(RDMT_KEY_REQUEST, i));
	for (i = 0; i < 1000; i++)
		CHECK(release(rdmt_conn_find(rdmt_key(RDMT_KEY_REQUEST, i))) ==
		      (i > 1000 - CAPACITY ? live + 1 + i : 0));
	CHECK(end_id(0) == live);
}

/* An end as IPoIB makes them. */
static struct rdmt_conn_ref add_held(void)
{
	struct rdmt_conn *conn = rdmt_conn_new();
	struct rdmt_conn_ref ref = rdmt_conn_ref(conn);

	rdmt_state_begin(&conn->state, RDMATRACE_CONN_ACTIVE, 1);
	rdmt_conn_hold(conn, NULL);
	release(conn);
	return ref;
}

static void a_held_entry_goes_last_and_not_in_silence(void)
{
	struct rdmt_conn_ref live, closed;
	struct rdmt_conn *conn;
	int i;

	set_up(CAPACITY);
	live = add_held();
	closed = add_held();
	conn = rdmt_conn_relock(&closed);
	rdmt_state_sent(&conn->state, RDMT_MSG(DREQ), false);
	rdmt_conn_release_if_over(conn);
	release(conn);

	for (i = 0; i < 1000; i++)
		add_keyed(rdmt_key(RDMT_KEY_REQUEST, i));
	for (i = 1; i < CAPACITY; i++)
		CHECK(add_id(i));
	CHECK(release(rdmt_conn_relock(&live)) && !release(rdmt_conn_relock(&closed)));
	CHECK(!last_evicted && !rdmt_table_is_full());

	CHECK(add_id(0));
	CHECK(last_evicted == le64_to_cpu(live.serial) && rdmt_table_is_full());
}

static void a_reference_does_not_outlive_its_entry(void)
{
	struct rdmt_conn_ref ref;
	u64 serial;
	int i;

	set_up(CAPACITY);
	ref = rdmt_conn_ref(rdmt_conn_new());
	serial = release(ref.conn);
	CHECK(release(rdmt_conn_relock(&ref)) == serial);
	for (i = 0; i < CAPACITY; i++)
		add_keyed(0);
	CHECK(release(rdmt_conn_relock(&ref)) == 0);
}

static void equal_keys_come_newest_first_and_kinds_stay_apart(void)
{
	u64 key = rdmt_key(RDMT_KEY_QP, 0), older, newer;

	set_up(CAPACITY);
	older = add_keyed(key);
	newer = add_keyed(key);
	CHECK(release(rdmt_conn_find(key)) == newer);
	CHECK(release(rdmt_conn_find_nth(key, 1)) == older);
	CHECK(release(rdmt_conn_find_nth(key, 2)) == 0);
	CHECK(release(rdmt_conn_find(rdmt_key(RDMT_KEY_LOCAL_ID, 0))) == 0);
}

static void a_flood_of_one_key_leaves_the_chain_whole(void)
{
	u64 key = rdmt_key(RDMT_KEY_REQUEST, 1), last = 0;
	struct rdmt_conn *middle;
	int i;

	set_up(CAPACITY);
	for (i = 0; i < 1000; i++)
		last = add_keyed(key);
	middle = rdmt_conn_find_nth(key, 5);
	rdmt_conn_clear_key(middle, RDMT_KEY_REQUEST);
	release(middle);

	for (i = 0; i < CAPACITY; i++)
		CHECK(release(rdmt_conn_find_nth(key, i)) ==
		      (i < CAPACITY - 1 ? last - i - (i >= 5) : 0));
}

static void a_flood_of_one_key_bounds_searches_and_hides_no_id(void)
{
	const int ids = 500, flood = 3 * SEARCH_STEPS_MAX;
	u64 key = rdmt_key(RDMT_KEY_REQUEST, 1), first;
	int i;

	set_up(ids + flood);
	/* With this multiplier, all keys of a kind collide. */
	rdmt_table.index.multiplier = 1;
	first = add_id(0);
	for (i = 1; i < ids; i++)
		add_id(i);
	for (i = 0; i < flood; i++)
		add_keyed(key);

	CHECK(release(rdmt_conn_find_nth(key, SEARCH_STEPS_MAX - 1)) != 0);
	CHECK(release(rdmt_conn_find_nth(key, SEARCH_STEPS_MAX)) == 0);
	CHECK(rdmt_index_bucket(&rdmt_table.index, key) !=
	      rdmt_index_bucket(&rdmt_table.index, rdmt_id_key(fake_id(0))));
	CHECK(end_id(0) == first);
}

static void records_show_holes_and_earlier_failures(void)
{
	struct rdmatrace_conn first;
	struct rdmt_record record;
	struct rdmt_conn *conn;

	set_up(CAPACITY);
	conn = rdmt_conn_new();
	rdmt_state_refused(&conn->state, RDMATRACE_CM_HANDLER);
	rdmt_conn_record(conn, RDMATRACE_GROUP_CMA, &record);
	first = written;
	rdmt_conn_record(conn, RDMATRACE_GROUP_CM, &record);
	rdmt_conn_record(conn, RDMATRACE_GROUP_CMA, &record);
	release(conn);

	CHECK(le16_to_cpu(first.step) == 1);
	CHECK(le32_to_cpu(first.milestones) == RDMATRACE_FAILED);
	CHECK(le16_to_cpu(written.step) == 3);
	CHECK(le32_to_cpu(written.milestones) & RDMATRACE_FAILED_EARLIER);
}

static void a_key_replaces_the_other_kind_of_its_slot(void)
{
	u64 peer = rdmt_key(RDMT_KEY_PEER_QP, 5), own = rdmt_key(RDMT_KEY_QP, 5), serial;
	struct rdmt_conn *conn;

	set_up(CAPACITY);
	serial = add_keyed(peer);
	CHECK(release(rdmt_conn_find(own)) == 0);
	conn = rdmt_conn_find(peer);
	rdmt_conn_set_key(conn, own);
	CHECK(rdmt_conn_key(conn, RDMT_KEY_PEER_QP) == 0);
	/* It has no such key now, so this must leave the other alone. */
	rdmt_conn_clear_key(conn, RDMT_KEY_PEER_QP);
	release(conn);
	CHECK(release(rdmt_conn_find(peer)) == 0);
	CHECK(release(rdmt_conn_find(own)) == serial);
}

const struct unit_case unit_cases[] = {
	CASE(a_full_table_keeps_what_it_has),
	CASE(a_large_table_is_full_while_it_has_a_reserve),
	CASE(a_reused_address_gets_a_new_number),
	CASE(a_flood_recycles_the_oldest_but_no_live_id),
	CASE(a_held_entry_goes_last_and_not_in_silence),
	CASE(a_reference_does_not_outlive_its_entry),
	CASE(equal_keys_come_newest_first_and_kinds_stay_apart),
	CASE(a_flood_of_one_key_leaves_the_chain_whole),
	CASE(a_flood_of_one_key_bounds_searches_and_hides_no_id),
	CASE(records_show_holes_and_earlier_failures),
	CASE(a_key_replaces_the_other_kind_of_its_slot),
	{}
};
