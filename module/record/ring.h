/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records that overwrites its oldest, and the merging of many rings for a reader. A ring
 * has one writer, which never waits, and any number of readers, of which the writer knows nothing.
 *
 * Positions count bytes and never wrap. The ring is cut into blocks that no record straddles, so a
 * reader that the writer has overtaken can start again at any block.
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

/* A ring that is all zeros has no memory yet, but can be read, and is empty. */
struct rdmt_ring {
	u64 write_seq;		/* twice the number of records; odd while one is being written */
	u64 head;		/* everything before this position is complete */
	u64 block;		/* the number of the block that is being filled; it never wraps */
	void *block_start;	/* the memory of that block */
	void *base;		/* the memory of the whole ring */
	u32 blocks;
};

/* A reader's position in one ring. */
struct rdmt_cursor {
	const struct rdmt_ring *ring;
	u64 pos;
	u64 head;	/* the ring's head as last read, to stay off the writer's cache line */
	/* The memory of the block at `pos`, or NULL until it is needed. */
	const void *block_start;
};

/* A run is a number of records that lie one after another in a block. */
struct rdmt_run {
	u32 size;
	u32 count;
	u64 last_ns;	/* the time of its last record */
};

void rdmt_ring_init(struct rdmt_ring *ring, void *base, u32 blocks);
u64 rdmt_ring_next_block(struct rdmt_ring *ring);

/* The space that is reserved for a record while it is written. */
struct rdmt_slot {
	struct rdmatrace_header *header;
	u64 seq;	/* the record's sequence number */
	u64 end;	/* the position after the record */
	bool new_block;	/* the record is the first of its block */
};

/*
 * Reserves space for a record. Take the record's time stamp only after this, or a reader's batch
 * could miss it. record.h says what inlining this and rdmt_ring_commit() saves.
 */
static __always_inline struct rdmt_slot rdmt_ring_reserve(struct rdmt_ring *ring, u32 size)
{
	u64 write_seq = ring->write_seq, head = ring->head;
	/* A record never fills its block completely, so that there is room for the end mark. */
	bool new_block = head % RDMT_BLOCK_SIZE + size >= RDMT_BLOCK_SIZE;

	WRITE_ONCE(ring->write_seq, write_seq + 1);
	/* Pairs with rdmt_merge_begin_batch(), which reads the clock and then write_seq. */
	smp_mb();

	if (unlikely(new_block))
		head = rdmt_ring_next_block(ring);
	return (struct rdmt_slot){
		ring->block_start + head % RDMT_BLOCK_SIZE, write_seq / 2, head + size, new_block
	};
}

/* Makes the record visible to readers. Its header must hold its size and sequence number. */
static __always_inline void rdmt_ring_commit(struct rdmt_ring *ring, struct rdmt_slot slot)
{
	/* Publishes the record to cursor_peek(). */
	smp_store_release(&ring->head, slot.end);
	/* Publishes the head to wait_for_writer(). */
	smp_store_release(&ring->write_seq, ring->write_seq + 1);
}

/* Returns how many records the ring has ever had, including one that is being written. */
static inline u64 rdmt_ring_count(const struct rdmt_ring *ring)
{
	return (READ_ONCE(ring->write_seq) + 1) / 2;
}

/* Merging rings */

/* One of the rings of a merge, and how far the reader has come in it. */
struct rdmt_merge_input {
	struct rdmt_cursor cursor;
	struct rdmatrace_header next;	/* the header of the record at the cursor */
	u64 due_ns;		/* the time by which that record, or the gap before it, is sorted */
	u64 last_ns;		/* the time of the last record that was taken */
	u64 next_seq;		/* the sequence number expected next; a higher one means a gap */
	u64 end_seq;		/* the first sequence number that is not in this batch */
	bool packets;		/* it is a ring of per-packet events */
};

/* Copies of records that the rings have overwritten, which a merge gives in their place. */
struct rdmt_merge_copies {
	const struct rdmatrace_header **records;	/* earliest first; from kvmalloc() */
	u32 count;
	u32 taken;
};

/*
 * One reader's position in many rings. It gives their records in time order. In place of those that
 * were overwritten before the reader began it gives a `horizon` record, and in place of later ones
 * a `lost` record.
 */
struct rdmt_merge {
	struct rdmt_merge_input *inputs;
	struct rdmt_merge_input **heap;	/* the inputs with records in this batch, earliest first */
	unsigned int count;		/* of inputs */
	unsigned int heap_size;
	u64 limit_ns;			/* when this batch began */
	u64 overwritten;		/* records gone before the reader began; 0 once reported */
	struct rdmatrace_header horizon;	/* the record from which on no ring has lost any */
	struct rdmt_merge_copies copies;
};

int rdmt_merge_init(struct rdmt_merge *merge, unsigned int rings);
void rdmt_merge_free(struct rdmt_merge *merge);
void rdmt_merge_add_history(struct rdmt_merge *merge, const struct rdmt_ring *ring);
void rdmt_merge_add_copies(struct rdmt_merge *merge, struct rdmt_merge_copies copies);
void rdmt_merge_add_packets(struct rdmt_merge *merge, const struct rdmt_ring *ring);
void rdmt_merge_skip_history(struct rdmt_merge *merge);

void rdmt_merge_begin_batch(struct rdmt_merge *merge);
u32 rdmt_merge_next(struct rdmt_merge *merge, struct rdmatrace_header *record, u32 wanted);
bool rdmt_merge_pending(const struct rdmt_merge *merge);

#endif
