// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/ktime.h>

#include "budget.h"
#include "conn.h"

/*
 * Peers and processes can give every entry the same key, and a search has interrupts off.
 * Not so with addresses, which have buckets of their own, and must always be found.
 */
#define SEARCH_STEPS_MAX	256

static_assert(RDMT_KEY_KINDS == RDMT_KEY_CLASSES);

static struct {
	struct rdmt_conn *entries;
	unsigned long *pinned;
	unsigned int capacity;
	struct rdmt_index index;
} table __read_mostly;

static struct {
	atomic64_t serial;
	unsigned int hand;	/* where the search for an entry to recycle starts */
} next ____cacheline_aligned;

int rdmt_conns_init(unsigned int capacity)
{
	unsigned int i;

	if (!rdmt_budget_allows((size_t)capacity * RDMT_CONN_MEMORY, "max_ids"))
		return -ENOMEM;

	table.capacity = capacity;
	table.entries = kvcalloc(capacity, sizeof(*table.entries), GFP_KERNEL);
	table.pinned = kvcalloc(BITS_TO_LONGS(capacity), sizeof(long), GFP_KERNEL);
	if (!table.entries || !table.pinned ||
	    rdmt_index_init(&table.index, capacity * RDMT_KEY_KINDS)) {
		pr_err("out of memory for a table of %u ids; lower max_ids\n", capacity);
		rdmt_conns_exit();
		return -ENOMEM;
	}
	for (i = 0; i < capacity; i++)
		raw_spin_lock_init(&table.entries[i].lock);
	return 0;
}

void rdmt_conns_exit(void)
{
	rdmt_index_free(&table.index);
	kvfree(table.entries);
	kvfree(table.pinned);
	memset(&table, 0, sizeof(table));
}

unsigned int rdmt_conns_pinned(void)
{
	return bitmap_weight(table.pinned, table.capacity);
}

unsigned int rdmt_conns_capacity(void)
{
	return table.capacity;
}

size_t rdmt_conns_memory(void)
{
	return table.capacity * sizeof(*table.entries) + table.capacity / 8 + table.index.memory;
}

/* Interrupts are off already. sparse cannot follow a lock that is returned with its entry. */
static struct rdmt_conn *lock_entry(struct rdmt_conn *conn, unsigned long irq_flags)
{
	raw_spin_lock(&conn->lock);
	__release(&conn->lock);
	conn->irq_flags = irq_flags;
	return conn;
}

static u32 node_of(const struct rdmt_conn *conn, enum rdmt_key_kind kind)
{
	return (conn - table.entries) * RDMT_KEY_KINDS + kind;
}

u64 rdmt_conn_key(const struct rdmt_conn *conn, enum rdmt_key_kind kind)
{
	return table.index.keys[node_of(conn, kind)];
}

void rdmt_conn_set_key(struct rdmt_conn *conn, u64 key)
{
	if (conn->info.serial && key)
		rdmt_index_set(&table.index, node_of(conn, key % RDMT_KEY_KINDS), key);
}

void rdmt_conn_clear_key(struct rdmt_conn *conn, enum rdmt_key_kind kind)
{
	if (conn->info.serial && rdmt_conn_key(conn, kind))
		rdmt_index_set(&table.index, node_of(conn, kind), 0);
}

static struct rdmt_conn *next_unpinned(void)
{
	unsigned int hand, slot;

	do {
		hand = READ_ONCE(next.hand);
		slot = find_next_zero_bit(table.pinned, table.capacity, hand);
		if (slot >= table.capacity)
			slot = find_first_zero_bit(table.pinned, table.capacity);
		if (slot >= table.capacity)
			return NULL;
	} while (cmpxchg(&next.hand, hand, slot + 1) != hand);
	return &table.entries[slot];
}

struct rdmt_conn *rdmt_conn_new(void)
{
	enum rdmt_key_kind kind;
	struct rdmt_conn *conn;
	unsigned long flags;

	while ((conn = next_unpinned())) {
		local_irq_save(flags);
		if (!lock_entry(conn, flags)->id)
			break;
		rdmt_conn_unlock(conn);
	}
	if (!conn)
		return NULL;

	for (kind = 0; kind < RDMT_KEY_KINDS; kind++)
		rdmt_conn_clear_key(conn, kind);
	conn->info = (struct rdmatrace_conn){
		.serial = cpu_to_le64(atomic64_inc_return(&next.serial)),
	};
	conn->port = 0;
	conn->close_retried = false;
	conn->requested = false;
	conn->port_space = 0;
	conn->caller = NULL;
	conn->resolve_start_ns = 0;
	return conn;
}

/* The entry may have been recycled since its node was looked up. */
static __always_inline struct rdmt_conn *lock_if_keyed(u32 node, u64 key, unsigned long irq_flags)
{
	struct rdmt_conn *conn = lock_entry(&table.entries[node / RDMT_KEY_KINDS], irq_flags);

	if (likely(table.index.keys[node] == key))
		return conn;
	rdmt_conn_unlock(conn);
	return NULL;
}

/* Counts from the entry that got the key last. */
struct rdmt_conn *rdmt_conn_find_nth(u64 key, u32 n)
{
	u32 node, steps = key % RDMT_KEY_KINDS == RDMT_KEY_ADDRESS ? U32_MAX : SEARCH_STEPS_MAX;
	unsigned long flags;

	local_irq_save(flags);
	node = rdmt_index_find(&table.index, key, n, steps);
	if (node != RDMT_INDEX_END)
		return lock_if_keyed(node, key, flags);
	local_irq_restore(flags);
	return NULL;
}

struct rdmt_conn *rdmt_conn_find(u64 key)
{
	u32 node = rdmt_index_guess(&table.index, key);
	unsigned long flags;

	if (node == RDMT_INDEX_END)
		return NULL;
	if (unlikely(READ_ONCE(table.index.keys[node]) != key))
		return rdmt_conn_find_nth(key, 0);
	local_irq_save(flags);
	return lock_if_keyed(node, key, flags);
}

struct rdmt_conn *rdmt_conn_relock(const struct rdmt_conn_ref *ref)
{
	unsigned long flags;

	if (!ref->serial)
		return NULL;

	local_irq_save(flags);
	if (lock_entry(ref->conn, flags)->info.serial == ref->serial)
		return ref->conn;
	rdmt_conn_unlock(ref->conn);
	return NULL;
}

void rdmt_conn_pin(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	conn->id = id;
	conn->info.flags |= RDMATRACE_CONN_HAS_ID;
	set_bit(conn - table.entries, table.pinned);
	rdmt_conn_set_key(conn, rdmt_address_key(id));
}

void rdmt_conn_unpin(struct rdmt_conn *conn)
{
	rdmt_conn_clear_key(conn, RDMT_KEY_ADDRESS);
	if (!conn->id)
		return;
	conn->id = NULL;
	clear_bit(conn - table.entries, table.pinned);
	if (rdmt_conn_reached(conn, RDMATRACE_DID_LISTEN))
		rdmt_conn_clear_key(conn, RDMT_KEY_QP);
}

/* Takes NULL. A step that `events` leaves out is counted, and so shows as a hole. */
void rdmt_conn_record(struct rdmt_conn *conn, enum rdmatrace_group group,
		      struct rdmt_record *record)
{
	if (conn && conn->info.serial)
		rdmt_saturating_inc(&conn->info.step);
	record->conn = conn ? &conn->info : NULL;
	rdmt_record(group, record);
	if (conn && rdmt_conn_reached(conn, RDMATRACE_FAILED))
		rdmt_conn_reach(conn, RDMATRACE_FAILED_EARLIER);
}

/* Makes the entry an attempt to connect, unless it is one already. */
void rdmt_conn_begin(struct rdmt_conn *conn, enum rdmatrace_conn_flag role, u64 now)
{
	if (conn->info.flags & (RDMATRACE_CONN_ACTIVE | RDMATRACE_CONN_PASSIVE))
		return;
	conn->info.flags |= role;
	conn->info.start_ns = cpu_to_le64(now);
}

/*
 * Returns true if this ends a troubled set-up. That belongs with the errors, or
 * they would come to show the retries without their outcome.
 */
bool rdmt_conn_establish(struct rdmt_conn *conn)
{
	u64 start = le64_to_cpu(conn->info.start_ns);

	if (rdmt_conn_reached(conn, RDMATRACE_ESTABLISHED))
		return false;
	rdmt_conn_reach(conn, RDMATRACE_ESTABLISHED);
	if (start)
		conn->info.setup_us = cpu_to_le32(clamp_t(u64, (ktime_get_ns() - start) / 1000,
							  1, U32_MAX));
	return conn->info.retries || le32_to_cpu(conn->info.resolve_us) >= USEC_PER_SEC;
}
