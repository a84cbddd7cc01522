// SPDX-License-Identifier: GPL-2.0
/*
 * Records are read in batches. A batch visits every ring once and then holds
 * all that was stamped before it began; within it, only the rings that have
 * records cost anything.
 */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/ktime.h>

#include "merge.h"

int rdmt_merge_init(struct rdmt_merge *merge, unsigned int rings)
{
	memset(merge, 0, sizeof(*merge));
	merge->sources = kvcalloc(rings, sizeof(*merge->sources), GFP_KERNEL);
	merge->heap = kvcalloc(rings, sizeof(*merge->heap), GFP_KERNEL);
	if (merge->sources && merge->heap)
		return 0;
	rdmt_merge_free(merge);
	return -ENOMEM;
}

void rdmt_merge_free(struct rdmt_merge *merge)
{
	kvfree(merge->sources);
	kvfree(merge->heap);
}

void rdmt_merge_add_history(struct rdmt_merge *merge, const struct rdmt_ring *ring)
{
	struct rdmt_source *source = &merge->sources[merge->count++];

	rdmt_cursor_at_oldest(&source->cursor, ring);
	if (!rdmt_cursor_peek(&source->cursor, &source->next))
		return;

	source->next_seq = le64_to_cpu(source->next.seq);
	source->last_ns = le64_to_cpu(source->next.mono_ns);
	merge->overwritten += source->next_seq;
	if (source->next_seq && source->last_ns > le64_to_cpu(merge->horizon.mono_ns))
		merge->horizon = source->next;
}

static void start_at_head(struct rdmt_source *source, const struct rdmt_ring *ring)
{
	source->last_ns = ktime_get_ns();
	source->next_seq = rdmt_cursor_at_head(&source->cursor, ring);
}

/* What an earlier reader left in a packet ring is no history. */
void rdmt_merge_add_packets(struct rdmt_merge *merge, const struct rdmt_ring *ring)
{
	struct rdmt_source *source = &merge->sources[merge->count++];

	source->packets = true;
	start_at_head(source, ring);
}

void rdmt_merge_skip_history(struct rdmt_merge *merge)
{
	unsigned int i;

	for (i = 0; i < merge->count; i++)
		start_at_head(&merge->sources[i], merge->sources[i].cursor.ring);
	merge->overwritten = 0;
	merge->heap_size = 0;
}

static bool has_gap(const struct rdmt_source *source)
{
	return le64_to_cpu(source->next.seq) != source->next_seq;
}

/* Returns whether the source has anything more for this batch. */
static bool look_ahead(const struct rdmt_merge *merge, struct rdmt_source *source)
{
	if (source->next_seq >= source->end_seq ||
	    !rdmt_cursor_peek(&source->cursor, &source->next))
		return false;

	source->due_ns = le64_to_cpu(source->next.mono_ns);
	if (source->due_ns <= merge->limit_ns)
		return true;
	source->due_ns = merge->limit_ns;
	return has_gap(source);
}

/* The address decides ties, so that all readers see one order. */
static bool earlier(const struct rdmt_source *a, const struct rdmt_source *b)
{
	return a->due_ns < b->due_ns || (a->due_ns == b->due_ns && a < b);
}

static void sift_down(struct rdmt_merge *merge, unsigned int at)
{
	struct rdmt_source **heap = merge->heap;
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

void rdmt_merge_begin_batch(struct rdmt_merge *merge)
{
	unsigned int i;

	merge->limit_ns = ktime_get_ns();
	/* Pairs with rdmt_ring_reserve(): a writer that we do not see stamps a later time. */
	smp_mb();

	merge->heap_size = 0;
	for (i = 0; i < merge->count; i++) {
		struct rdmt_source *source = &merge->sources[i];

		source->end_seq = rdmt_ring_settle(source->cursor.ring);
		if (look_ahead(merge, source))
			merge->heap[merge->heap_size++] = source;
	}
	for (i = merge->heap_size / 2; i--;)
		sift_down(merge, i);
}

/* Writes a notice for the moment `when`; `near` is a record that knows the UTC of then. */
static u32 write_notice(struct rdmatrace_header *record, enum rdmatrace_type type, u64 when,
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
	return write_notice(record, RDMATRACE_HORIZON, le64_to_cpu(merge->horizon.mono_ns),
			    &merge->horizon, &gap);
}

static u32 report_overrun(struct rdmt_source *source, struct rdmatrace_header *record)
{
	/* Records after the batch's end are not this batch's loss. */
	u64 resume = min_t(u64, le64_to_cpu(source->next.seq), source->end_seq);
	struct rdmatrace_gap gap = {
		.count = cpu_to_le64(resume - source->next_seq),
		.since_ns = cpu_to_le64(source->last_ns),
		.why = RDMATRACE_LOST_OVERRUN,
		.packets_only = source->packets,
	};

	source->next_seq = resume;
	return write_notice(record, RDMATRACE_LOST, source->due_ns, &source->next, &gap);
}

/* Until when the first source is ahead of all others. The heap decides ties. */
static u64 lead_ns(const struct rdmt_merge *merge)
{
	u64 ns = merge->limit_ns;
	unsigned int child;

	for (child = 1; child <= 2 && child < merge->heap_size; child++)
		ns = min_t(u64, ns, merge->heap[child]->due_ns - 1);
	return ns;
}

static u32 take_records(const struct rdmt_merge *merge, struct rdmt_source *source, void *to,
			u32 wanted)
{
	struct rdmt_run run = { le16_to_cpu(source->next.size), 1, source->due_ns };

	/* Before the horizon, each record gets a flag. */
	if (wanted > run.size && !merge->overwritten)
		rdmt_cursor_extend(&source->cursor, &run, (struct rdmt_run){
			.size = wanted,
			.count = min_t(u64, source->end_seq - source->next_seq, U32_MAX),
			.last_ns = lead_ns(merge),
		});
	if (!rdmt_cursor_take(&source->cursor, to, run.size))
		return 0;
	source->next_seq += run.count;
	source->last_ns = run.last_ns;
	return run.size;
}

/*
 * Copies the batch's next record, and perhaps more if all fit into `wanted` bytes.
 * The buffer must hold that, and RDMATRACE_RECORD_MAX. Returns the size copied,
 * or 0 at the end of the batch.
 */
u32 rdmt_merge_next(struct rdmt_merge *merge, struct rdmatrace_header *record, u32 wanted)
{
	u32 size = 0;

	while (!size && merge->heap_size) {
		struct rdmt_source *source = merge->heap[0];

		if (merge->overwritten && source->due_ns >= le64_to_cpu(merge->horizon.mono_ns))
			return report_horizon(merge, record);

		if (has_gap(source))
			size = report_overrun(source, record);
		else
			size = take_records(merge, source, record, wanted);

		if (!look_ahead(merge, source))
			merge->heap[0] = merge->heap[--merge->heap_size];
		sift_down(merge, 0);
	}
	if (size && merge->overwritten)
		record->flags |= cpu_to_le16(RDMATRACE_BEFORE_HORIZON);
	return size;
}

bool rdmt_merge_pending(const struct rdmt_merge *merge)
{
	unsigned int i;

	for (i = 0; i < merge->count; i++) {
		const struct rdmt_source *source = &merge->sources[i];

		if (rdmt_ring_count(source->cursor.ring) != READ_ONCE(source->next_seq))
			return true;
	}
	return false;
}
