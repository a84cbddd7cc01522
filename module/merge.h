/* SPDX-License-Identifier: GPL-2.0 */
/* One reader's position in many rings: their records in time order, and the gaps. */
#ifndef RDMT_MERGE_H
#define RDMT_MERGE_H

#include "ring.h"

struct rdmt_source {
	struct rdmt_cursor cursor;
	struct rdmatrace_header next;
	u64 due_ns;		/* when its next record, or the gap before it, is due */
	u64 last_ns;
	u64 next_seq;
	u64 end_seq;		/* of this batch */
	bool packets;
};

struct rdmt_merge {
	struct rdmt_source *sources;
	struct rdmt_source **heap;
	unsigned int count;
	unsigned int heap_size;
	u64 limit_ns;
	u64 overwritten;		/* before the reader came; 0 once reported */
	struct rdmatrace_header horizon;	/* the first record after those holes */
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
