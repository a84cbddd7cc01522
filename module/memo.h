/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembers a few bytes about an object, by its address, for probes that cannot
 * reach them. It is bounded and may forget; what it forgets is left out of records.
 */
#ifndef RDMT_MEMO_H
#define RDMT_MEMO_H

#include <linux/types.h>

struct rdmt_memo {
	struct rdmt_memo_set *sets;
	void *values;
	u32 bits;
	u32 value_size;
};

int rdmt_memo_init(struct rdmt_memo *memo, u32 capacity, u32 value_size);
void rdmt_memo_free(struct rdmt_memo *memo);
u32 rdmt_memo_capacity(const struct rdmt_memo *memo);
size_t rdmt_memo_memory(const struct rdmt_memo *memo);

void rdmt_memo_put(const struct rdmt_memo *memo, const void *object, const void *value);
bool rdmt_memo_get(const struct rdmt_memo *memo, const void *object, void *value);
bool rdmt_memo_get_slot(const struct rdmt_memo *memo, u32 slot, void *value);
void rdmt_memo_forget(const struct rdmt_memo *memo, const void *object);

#endif
