/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records that overwrites its oldest. It has one writer, which never
 * waits, and any number of readers, of which the writer knows nothing.
 *
 * Positions count bytes and never wrap. The ring is cut into blocks that no
 * record straddles, so an overtaken reader can start again at any block.
 */
#ifndef RDMT_RING_H
#define RDMT_RING_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#endif
#include <linux/types.h>

#include "rdmatrace.h"

#define RDMT_BLOCK_SIZE	8192
#define RDMT_BLOCKS_MIN	2

/* All zeros is an empty ring that can be read. */
struct rdmt_ring {
	u64 write_seq;		/* twice the number of records; odd while one is written */
	u64 head;		/* all before this position is complete */
	u64 block;		/* the newest block that the writer has touched */
	void *block_start;
	void *base;
	u32 blocks;
};

struct rdmt_cursor {
	const struct rdmt_ring *ring;
	u64 pos;
	u64 head;		/* as last seen, to stay off the writer's cache line */
	const void *block_start;
};

/* Records that lie one after another in a block. */
struct rdmt_run {
	u32 size;
	u32 count;
	u64 last_ns;
};

void rdmt_ring_init(struct rdmt_ring *ring, void *base, u32 blocks);
u64 rdmt_ring_next_block(struct rdmt_ring *ring);

/* A record that is being written. write_inline.h says what inlining these functions saves. */
struct rdmt_slot {
	struct rdmatrace_header *header;
	u64 seq;
	u64 end;
	bool new_block;
};

/* Begins a record. Take its time stamp only after this, or wait_for_writer() could miss it. */
static __always_inline struct rdmt_slot rdmt_ring_reserve(struct rdmt_ring *ring, u32 size)
{
	u64 write_seq = ring->write_seq, head = ring->head;
	/* Leaves room for the mark at the block's end. */
	bool new_block = head % RDMT_BLOCK_SIZE + size >= RDMT_BLOCK_SIZE;

	WRITE_ONCE(ring->write_seq, write_seq + 1);
	/* Pairs with the barrier that a reader has between its clock and settling. */
	smp_mb();

	if (unlikely(new_block))
		head = rdmt_ring_next_block(ring);
	return (struct rdmt_slot){
		ring->block_start + head % RDMT_BLOCK_SIZE, write_seq / 2, head + size, new_block
	};
}

/* Shows the record to readers. Its header must hold the slot's size and sequence number. */
static __always_inline void rdmt_ring_commit(struct rdmt_ring *ring, struct rdmt_slot slot)
{
	/* Publishes the record to cursor_peek(). */
	smp_store_release(&ring->head, slot.end);
	/* Publishes the head to wait_for_writer(). */
	smp_store_release(&ring->write_seq, ring->write_seq + 1);
}

/* How many records the ring has ever had, including one that is being written. */
static inline u64 rdmt_ring_count(const struct rdmt_ring *ring)
{
	return (READ_ONCE(ring->write_seq) + 1) / 2;
}

/*
 * One reader's position in many rings. It gives their records in time order, and
 * makes a `horizon` or `lost` record for those that were overwritten unread.
 */

/* One of the rings, and how far the reader has come in it. */
struct rdmt_merge_input {
	struct rdmt_cursor cursor;
	struct rdmatrace_header next;	/* of the record at the cursor */
	u64 due_ns;		/* when its next record, or the gap before it, is due */
	u64 last_ns;		/* of the last record that was taken */
	u64 next_seq;		/* the record that is expected; a later one means a gap */
	u64 end_seq;		/* the first record that is not in this batch */
	bool packets;
};

struct rdmt_merge {
	struct rdmt_merge_input *inputs;
	struct rdmt_merge_input **heap;	/* those with records in this batch, earliest first */
	unsigned int count;
	unsigned int heap_size;
	u64 limit_ns;			/* when this batch began */
	u64 overwritten;		/* records gone before the reader came; 0 once reported */
	struct rdmatrace_header horizon;	/* from this record on, none is gone */
};

int rdmt_merge_init(struct rdmt_merge *merge, unsigned int rings);
void rdmt_merge_free(struct rdmt_merge *merge);
void rdmt_merge_add_history(struct rdmt_merge *merge, const struct rdmt_ring *ring);
void rdmt_merge_add_packets(struct rdmt_merge *merge, const struct rdmt_ring *ring);
void rdmt_merge_skip_history(struct rdmt_merge *merge);

void rdmt_merge_begin_batch(struct rdmt_merge *merge);
u32 rdmt_merge_next(struct rdmt_merge *merge, struct rdmatrace_header *record, u32 wanted);
bool rdmt_merge_pending(const struct rdmt_merge *merge);

#endif
