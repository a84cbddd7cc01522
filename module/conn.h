/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of connections: one entry for each rdma_cm id, and for each end
 * that has none, such as a refused request.
 *
 * An entry is pinned while its id lives. All others are recycled, oldest first,
 * so that messages which outlive an id still find it.
 */
#ifndef RDMT_CONN_H
#define RDMT_CONN_H

#include <linux/spinlock.h>

#include "index.h"
#include "writer.h"

struct ib_device;
struct rdma_cm_id;

/* An entry has at most one key of each kind. */
enum rdmt_key_kind {
	RDMT_KEY_ADDRESS,	/* of its id, or of the task that is about to make one */
	RDMT_KEY_LOCAL_ID,
	RDMT_KEY_REQUEST,
	RDMT_KEY_QP,		/* for a listener, which has no QP: its port */
	RDMT_KEY_KINDS
};

struct rdmt_conn {
	raw_spinlock_t lock;	/* guards the entry and its keys */
	u8 port;		/* of the device */
	bool close_retried:1;
	bool requested:1;	/* rdma_connect() has succeeded */
	u16 port_space;
	struct rdmatrace_conn info;
	/* Cleared before the id is freed, so it can be read under the lock. */
	const struct rdma_cm_id *id;
	const struct task_struct *caller;	/* is inside a call; only compared */
	union {
		u64 resolve_start_ns;
		u32 backlog;
	};
	unsigned long irq_flags;
};

/* With its share of the index. */
#define RDMT_CONN_MEMORY	(sizeof(struct rdmt_conn) + RDMT_KEY_KINDS * RDMT_NODE_MEMORY)

/* Names an entry without holding it. */
struct rdmt_conn_ref {
	struct rdmt_conn *conn;
	__le64 serial;
};

int rdmt_conns_init(unsigned int capacity);
void rdmt_conns_exit(void);
unsigned int rdmt_conns_pinned(void);
unsigned int rdmt_conns_capacity(void);
size_t rdmt_conns_memory(void);

/* These return a locked entry, or NULL. Hold only one at a time. */
struct rdmt_conn *rdmt_conn_new(void);
struct rdmt_conn *rdmt_conn_find(u64 key);
struct rdmt_conn *rdmt_conn_find_nth(u64 key, u32 n);
struct rdmt_conn *rdmt_conn_relock(const struct rdmt_conn_ref *ref);

void rdmt_conn_set_key(struct rdmt_conn *conn, u64 key);
void rdmt_conn_clear_key(struct rdmt_conn *conn, enum rdmt_key_kind kind);
u64 rdmt_conn_key(const struct rdmt_conn *conn, enum rdmt_key_kind kind);
void rdmt_conn_pin(struct rdmt_conn *conn, const struct rdma_cm_id *id);
void rdmt_conn_unpin(struct rdmt_conn *conn);

void rdmt_conn_begin(struct rdmt_conn *conn, enum rdmatrace_conn_flag role, u64 now);
bool rdmt_conn_establish(struct rdmt_conn *conn);

/* Takes NULL, and spare entries, which are not in the table. */
static __always_inline void rdmt_conn_unlock(struct rdmt_conn *conn)
{
	unsigned long irq_flags;

	if (!conn || !conn->info.serial)
		return;
	irq_flags = conn->irq_flags;
	__acquire(&conn->lock);
	raw_spin_unlock(&conn->lock);
	local_irq_restore(irq_flags);
}

/* The low bits of a key are its kind, and the one above keeps it from being 0. */
static inline u64 rdmt_key(enum rdmt_key_kind kind, u64 value)
{
	return (value << 1 | 1) * RDMT_KEY_KINDS + kind;
}

static inline u64 rdmt_address_key(const void *address)
{
	return rdmt_key(RDMT_KEY_ADDRESS, (unsigned long)address >> 3);
}

/* Devices are large, so the bits that this leaves of their addresses differ. */
static inline u64 rdmt_device_key(enum rdmt_key_kind kind, const struct ib_device *device,
				  u32 value)
{
	return rdmt_key(kind, (u64)((unsigned long)device >> 10) << 32 | value);
}

static inline u64 rdmt_listener_key(u16 port_space, u16 port)
{
	return rdmt_key(RDMT_KEY_QP, (u64)port_space << 16 | port);
}

static inline struct rdmt_conn_ref rdmt_conn_ref(struct rdmt_conn *conn)
{
	return (struct rdmt_conn_ref){ conn, conn ? conn->info.serial : 0 };
}

/* Any of them. */
static inline bool rdmt_conn_reached(const struct rdmt_conn *conn, u32 milestones)
{
	return conn->info.milestones & cpu_to_le32(milestones);
}

static inline void rdmt_conn_reach(struct rdmt_conn *conn, u32 milestones)
{
	conn->info.milestones |= cpu_to_le32(milestones);
}

/* Any of them; a message is named by its RDMATRACE_MSG_BIT. */
static inline bool rdmt_conn_sent(const struct rdmt_conn *conn, u16 messages)
{
	return conn->info.sent & cpu_to_le16(messages);
}

static inline void rdmt_conn_try_again(struct rdmt_conn *conn)
{
	conn->info.milestones &= ~cpu_to_le32(RDMATRACE_FAILED | RDMATRACE_FAILED_EARLIER);
}

static inline void rdmt_saturating_inc(__le16 *counter)
{
	if (*counter != cpu_to_le16(U16_MAX))
		le16_add_cpu(counter, 1);
}

void rdmt_conn_record(struct rdmt_conn *conn, enum rdmatrace_group group,
		      struct rdmt_record *record);

/* The same, with the common case inline: a routine step of a healthy connection. */
static __always_inline void rdmt_conn_record_fast(struct rdmt_conn *conn,
						  enum rdmatrace_group group,
						  struct rdmt_record record)
{
	struct rdmt_ring *ring = &raw_cpu_ptr(rdmt_history.rings)->routine;

	/* Interrupts are off while an entry of the table is held. */
	if (likely(conn && conn->info.serial && !record.error && ring->base &&
		   rdmt_recording(group) && !rdmt_conn_reached(conn, RDMATRACE_FAILED))) {
		rdmt_saturating_inc(&conn->info.step);
		record.conn = &conn->info;
		rdmt_write_to(&rdmt_history, ring, &record, true);
	} else {
		/* Passing its own address would keep `record` out of registers. */
		struct rdmt_record copy = record;

		rdmt_conn_record(conn, group, &copy);
	}
}

#endif
