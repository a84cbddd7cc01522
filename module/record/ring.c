// SPDX-License-Identifier: GPL-2.0
/*
 * The rings of records: moving the writer to a new block, reading without a lock, and merging many
 * rings by time. ring.h has the rest of the writer's side.
 */
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/processor.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "record/ring.h"

void rdmt_ring_init(struct rdmt_ring *ring, void *base, u32 blocks)
{
	ring->base = base;
	ring->block_start = base;
	ring->blocks = blocks;
}

static void *block_start(const struct rdmt_ring *ring, u64 block)
{
	return ring->base + block % ring->blocks * RDMT_BLOCK_SIZE;
}

/* Ends the current block with a record of size 0, moves to the next, and returns the new head. */
u64 rdmt_ring_next_block(struct rdmt_ring *ring)
{
	struct rdmatrace_header *end = ring->block_start + ring->head % RDMT_BLOCK_SIZE;

	end->size = 0;
	/* Publishes the end mark to cursor_peek(). */
	smp_store_release(&ring->head, (ring->block + 1) * RDMT_BLOCK_SIZE);
	/* A reader that skips to the oldest block must not find itself past the head. */
	smp_store_release(&ring->block, ring->block + 1);
	/*
	 * A reader that sees a byte of the new block sees its number too; pairs
	 * with overtaken().
	 */
	smp_wmb();
	ring->block_start = block_start(ring, ring->block);
	return ring->head;
}

/* Reading one ring */

/*
 * Waits until a record that is being written is complete. That is brief, because the writer has
 * interrupts off. Returns the number of complete records. Any later record gets a time stamp after
 * the caller's last full barrier.
 */
static u64 wait_for_writer(const struct rdmt_ring *ring)
{
	/* Both loads pair with rdmt_ring_commit(). */
	u64 write_seq = smp_load_acquire(&ring->write_seq);

	while (write_seq % 2 && smp_load_acquire(&ring->write_seq) == write_seq) /* as above */
		cpu_relax();
	return (write_seq + 1) / 2;
}

static void move_to(struct rdmt_cursor *cursor, u64 pos)
{
	cursor->pos = pos;
	cursor->head = pos;
	cursor->block_start = NULL;
}

static void cursor_at_oldest(struct rdmt_cursor *cursor, const struct rdmt_ring *ring)
{
	/* Pairs with rdmt_ring_next_block(). While this is 0, the ring may not be set up yet. */
	u64 newest = smp_load_acquire(&ring->block);
	u64 oldest = newest && newest >= ring->blocks ? newest - ring->blocks + 1 : 0;

	cursor->ring = ring;
	move_to(cursor, oldest * RDMT_BLOCK_SIZE);
}

/* Puts the cursor after the newest record, and returns the sequence number of the next. */
static u64 cursor_at_head(struct rdmt_cursor *cursor, const struct rdmt_ring *ring)
{
	u64 count, head;

	do {
		count = wait_for_writer(ring);
		/* The acquire keeps the loop's second look at the count after this load. */
		head = smp_load_acquire(&ring->head);
	} while (rdmt_ring_count(ring) != count);

	cursor->ring = ring;
	move_to(cursor, head);
	return count;
}

/* True if the writer has reused the cursor's block. If not, all that was read there is intact. */
static bool overtaken(const struct rdmt_cursor *cursor)
{
	const struct rdmt_ring *ring = cursor->ring;

	/* Pairs with rdmt_ring_next_block(). */
	smp_rmb();
	return READ_ONCE(ring->block) >= cursor->pos / RDMT_BLOCK_SIZE + ring->blocks;
}

/*
 * Copies the header of the next record that has not been overwritten.
 * Returns false if there is none.
 */
static bool cursor_peek(struct rdmt_cursor *cursor, struct rdmatrace_header *header)
{
	const struct rdmt_ring *ring = cursor->ring;
	const struct rdmatrace_header *next;
	u32 offset;

	for (;;) {
		if (cursor->pos >= cursor->head) {
			/* Pairs with rdmt_ring_commit(). */
			cursor->head = smp_load_acquire(&ring->head);
			if (cursor->pos >= cursor->head)
				return false;
		}
		if (!cursor->block_start)
			cursor->block_start = block_start(ring, cursor->pos / RDMT_BLOCK_SIZE);

		offset = cursor->pos % RDMT_BLOCK_SIZE;
		next = cursor->block_start + offset;
		/* Where no record would fit, there can only be the block's end mark. */
		if (offset + sizeof(*next) < RDMT_BLOCK_SIZE)
			*header = *next;
		else
			header->size = 0;

		if (overtaken(cursor))
			cursor_at_oldest(cursor, ring);
		else if (!header->size)
			move_to(cursor, cursor->pos - offset + RDMT_BLOCK_SIZE);
		else
			return true;
	}
}

/*
 * Extends @run, which starts at the cursor, by the records that follow it in its block, as far as
 * its size, count and time stay within @limit. The limit's count must cover only complete records.
 * The writer may overwrite what this reads, so the result holds only if cursor_take() succeeds.
 */
static void cursor_extend(const struct rdmt_cursor *cursor, struct rdmt_run *run,
			  struct rdmt_run limit)
{
	u32 offset = cursor->pos % RDMT_BLOCK_SIZE;
	const void *start = cursor->block_start + offset;
	struct rdmt_run found = *run;

	limit.size = min_t(u32, limit.size, RDMT_BLOCK_SIZE - offset);
	while (found.count < limit.count &&
	       found.size + sizeof(struct rdmatrace_header) <= limit.size) {
		const struct rdmatrace_header *next = start + found.size;
		u64 ns = le64_to_cpu(READ_ONCE(next->mono_ns));
		u32 size = le16_to_cpu(READ_ONCE(next->size));

		/* This is the block's end mark, or a header that is being overwritten. */
		if (!size || size % RDMATRACE_ALIGN)
			break;
		if (found.size + size > limit.size || ns > limit.last_ns)
			break;
		found = (struct rdmt_run){ found.size + size, found.count + 1, ns };
	}
	*run = found;
}

/* Copies @size bytes from the cursor, and moves past them. Fails if they were overwritten. */
static bool cursor_take(struct rdmt_cursor *cursor, void *record, u32 size)
{
	memcpy(record, cursor->block_start + cursor->pos % RDMT_BLOCK_SIZE, size);
	if (overtaken(cursor))
		return false;
	cursor->pos += size;
	return true;
}

/*
 * Merging. Records are read in batches. A batch visits every ring once, and then holds all records
 * that were stamped before it began. Within a batch, only the rings that have records cost
 * anything.
 */

/* Makes an empty merge, with room for this many rings. */
int rdmt_merge_init(struct rdmt_merge *merge, unsigned int rings)
{
	memset(merge, 0, sizeof(*merge));
	merge->inputs = kvcalloc(rings, sizeof(*merge->inputs), GFP_KERNEL);
	merge->heap = kvcalloc(rings, sizeof(struct rdmt_merge_input *), GFP_KERNEL);
	if (merge->inputs && merge->heap)
		return 0;
	rdmt_merge_free(merge);
	return -ENOMEM;
}

static void drop_copies(struct rdmt_merge *merge)
{
	kvfree(merge->copies.records);
	merge->copies = (struct rdmt_merge_copies){};
}

void rdmt_merge_free(struct rdmt_merge *merge)
{
	drop_copies(merge);
	kvfree(merge->inputs);
	kvfree(merge->heap);
}

/* Adds a ring, to be read from its oldest record. If it has lost some, it may move the horizon. */
void rdmt_merge_add_history(struct rdmt_merge *merge, const struct rdmt_ring *ring)
{
	struct rdmt_merge_input *input = &merge->inputs[merge->count++];

	cursor_at_oldest(&input->cursor, ring);
	if (!cursor_peek(&input->cursor, &input->next))
		return;

	input->next_seq = le64_to_cpu(input->next.seq);
	input->last_ns = le64_to_cpu(input->next.mono_ns);
	merge->overwritten += input->next_seq;
	if (input->next_seq && input->last_ns > le64_to_cpu(merge->horizon.mono_ns))
		merge->horizon = input->next;
}

/* Each copy must be of a record that comes before the first one of its ring in this merge. */
void rdmt_merge_add_copies(struct rdmt_merge *merge, struct rdmt_merge_copies copies)
{
	merge->copies = copies;
	merge->overwritten -= copies.count;
}

static void start_at_head(struct rdmt_merge_input *input, const struct rdmt_ring *ring)
{
	input->last_ns = ktime_get_ns();
	input->next_seq = cursor_at_head(&input->cursor, ring);
}

/* Adds a ring of packets, to be read from its head: what it holds was meant for earlier readers. */
void rdmt_merge_add_packets(struct rdmt_merge *merge, const struct rdmt_ring *ring)
{
	struct rdmt_merge_input *input = &merge->inputs[merge->count++];

	input->packets = true;
	start_at_head(input, ring);
}

/* Skips all records that the rings hold now. */
void rdmt_merge_skip_history(struct rdmt_merge *merge)
{
	unsigned int i;

	for (i = 0; i < merge->count; i++)
		start_at_head(&merge->inputs[i], merge->inputs[i].cursor.ring);
	drop_copies(merge);
	merge->overwritten = 0;
	merge->heap_size = 0;
}

static bool has_gap(const struct rdmt_merge_input *input)
{
	return le64_to_cpu(input->next.seq) != input->next_seq;
}

/* Peeks at the input's next record. Returns true if it, or a gap before it, is in this batch. */
static bool look_ahead(const struct rdmt_merge *merge, struct rdmt_merge_input *input)
{
	if (input->next_seq >= input->end_seq ||
	    !cursor_peek(&input->cursor, &input->next))
		return false;

	input->due_ns = le64_to_cpu(input->next.mono_ns);
	if (input->due_ns <= merge->limit_ns)
		return true;
	/* The record is too new for this batch, but a gap before it is reported at its end. */
	input->due_ns = merge->limit_ns;
	return has_gap(input);
}

/* Orders two inputs. With equal times their order in the array decides, so all readers agree. */
static bool earlier(const struct rdmt_merge_input *a, const struct rdmt_merge_input *b)
{
	return a->due_ns < b->due_ns || (a->due_ns == b->due_ns && a < b);
}

static void sift_down(struct rdmt_merge *merge, unsigned int at)
{
	struct rdmt_merge_input **heap = merge->heap;
	unsigned int child;

	while ((child = 2 * at + 1) < merge->heap_size) {
		if (child + 1 < merge->heap_size && earlier(heap[child + 1], heap[child]))
			child++;
		if (!earlier(heap[child], heap[at]))
			break;
		swap(heap[at], heap[child]);
		at = child;
	}
}

/* Begins a batch of all the records that are older than this moment. */
void rdmt_merge_begin_batch(struct rdmt_merge *merge)
{
	unsigned int i;

	merge->limit_ns = ktime_get_ns();
	/* Pairs with rdmt_ring_reserve(): a writer that we do not see stamps a later time. */
	smp_mb();

	merge->heap_size = 0;
	for (i = 0; i < merge->count; i++) {
		struct rdmt_merge_input *input = &merge->inputs[i];

		input->end_seq = wait_for_writer(input->cursor.ring);
		if (look_ahead(merge, input))
			merge->heap[merge->heap_size++] = input;
	}
	for (i = merge->heap_size / 2; i--;)
		sift_down(merge, i);
}

/*
 * Makes a record about a gap, with the monotonic time @when, and returns its size. Its CPU and its
 * offset from UTC are those of the record @near.
 */
static u32 make_gap_record(struct rdmatrace_header *record, enum rdmatrace_type type, u64 when,
			   const struct rdmatrace_header *near, const struct rdmatrace_gap *gap)
{
	u64 utc_offset = le64_to_cpu(near->real_ns) - le64_to_cpu(near->mono_ns);
	u32 size = sizeof(*record) + sizeof(*gap);

	*record = (struct rdmatrace_header){
		.size = cpu_to_le16(size),
		.type = cpu_to_le16(type),
		.cpu = near->cpu,
		.mono_ns = cpu_to_le64(when),
		.real_ns = cpu_to_le64(when + utc_offset),
		.body_size = cpu_to_le16(sizeof(*gap)),
	};
	*(struct rdmatrace_gap *)(record + 1) = *gap;
	return size;
}

static u32 report_horizon(struct rdmt_merge *merge, struct rdmatrace_header *record)
{
	struct rdmatrace_gap gap = { .count = cpu_to_le64(merge->overwritten) };

	merge->overwritten = 0;
	return make_gap_record(record, RDMATRACE_HORIZON, le64_to_cpu(merge->horizon.mono_ns),
			       &merge->horizon, &gap);
}

/* Makes the `lost` record for an input whose records were overwritten while it was being read. */
static u32 report_overrun(struct rdmt_merge_input *input, struct rdmatrace_header *record)
{
	/* Count only this batch's records; the next batch reports later ones. */
	u64 resume = min_t(u64, le64_to_cpu(input->next.seq), input->end_seq);
	struct rdmatrace_gap gap = {
		.count = cpu_to_le64(resume - input->next_seq),
		.since_ns = cpu_to_le64(input->last_ns),
		.why = RDMATRACE_LOST_OVERRUN,
		.packets_only = input->packets,
	};

	input->next_seq = resume;
	return make_gap_record(record, RDMATRACE_LOST, input->due_ns, &input->next, &gap);
}

/* Returns the time of the next copy, or the highest time if none is left. */
static u64 copy_due_ns(const struct rdmt_merge *merge)
{
	const struct rdmt_merge_copies *copies = &merge->copies;

	return copies->taken < copies->count ?
	       le64_to_cpu(copies->records[copies->taken]->mono_ns) : ~0ULL;
}

static u32 take_copy(struct rdmt_merge *merge, void *to)
{
	const struct rdmatrace_header *copy = merge->copies.records[merge->copies.taken++];
	u32 size = le16_to_cpu(copy->size);

	memcpy(to, copy, size);
	if (merge->copies.taken == merge->copies.count)
		drop_copies(merge);
	return size;
}

/* Returns the time up to which the first input's records come before those of all the others. */
static u64 run_limit_ns(const struct rdmt_merge *merge)
{
	u64 ns = min_t(u64, merge->limit_ns, copy_due_ns(merge) - 1);
	unsigned int child;

	for (child = 1; child <= 2 && child < merge->heap_size; child++)
		ns = min_t(u64, ns, merge->heap[child]->due_ns - 1);
	return ns;
}

/* Copies one or more records of the input. Returns their size, or 0 if they were overwritten. */
static u32 take_records(const struct rdmt_merge *merge, struct rdmt_merge_input *input, void *to,
			u32 wanted)
{
	struct rdmt_run run = { le16_to_cpu(input->next.size), 1, input->due_ns };

	/* Take several records in one copy, except before the horizon, where each needs a flag. */
	if (wanted > run.size && !merge->overwritten)
		cursor_extend(&input->cursor, &run, (struct rdmt_run){
			.size = wanted,
			.count = min_t(u64, input->end_seq - input->next_seq, U32_MAX),
			.last_ns = run_limit_ns(merge),
		});
	if (!cursor_take(&input->cursor, to, run.size))
		return 0;
	input->next_seq += run.count;
	input->last_ns = run.last_ns;
	return run.size;
}

/*
 * Copies the batch's next record, and further ones if they fit into @wanted bytes with it. The
 * buffer must hold @wanted bytes, and at least RDMATRACE_RECORD_MAX. Returns the size copied, or 0
 * at the end of the batch.
 */
u32 rdmt_merge_next(struct rdmt_merge *merge, struct rdmatrace_header *record, u32 wanted)
{
	u32 size = 0;

	while (!size && merge->heap_size) {
		struct rdmt_merge_input *input = merge->heap[0];

		if (unlikely(copy_due_ns(merge) <= input->due_ns)) {
			size = take_copy(merge, record);
			break;
		}
		if (merge->overwritten && input->due_ns >= le64_to_cpu(merge->horizon.mono_ns))
			return report_horizon(merge, record);

		if (has_gap(input))
			size = report_overrun(input, record);
		else
			size = take_records(merge, input, record, wanted);

		if (!look_ahead(merge, input))
			merge->heap[0] = merge->heap[--merge->heap_size];
		sift_down(merge, 0);
	}
	if (size && merge->overwritten)
		record->flags |= cpu_to_le16(RDMATRACE_BEFORE_HORIZON);
	return size;
}

/* True if any ring has a record that has not been read. It needs no lock. */
bool rdmt_merge_pending(const struct rdmt_merge *merge)
{
	unsigned int i;

	for (i = 0; i < merge->count; i++) {
		const struct rdmt_merge_input *input = &merge->inputs[i];

		if (rdmt_ring_count(input->cursor.ring) != READ_ONCE(input->next_seq))
			return true;
	}
	return false;
}
