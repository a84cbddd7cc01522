// SPDX-License-Identifier: GPL-2.0
/* Keeps track of which entries of a table are pinned, and chooses the next one to recycle. */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "conn/conn.h"

int rdmt_pins_init(struct rdmt_pins *pins, u32 limit)
{
	*pins = (struct rdmt_pins){ .capacity = rdmt_entries_for(limit), .limit = limit };
	pins->map = kvcalloc(BITS_TO_LONGS(pins->capacity), sizeof(long), GFP_KERNEL);
	return pins->map ? 0 : -ENOMEM;
}

void rdmt_pins_free(struct rdmt_pins *pins)
{
	kvfree(pins->map);
	pins->map = NULL;
}

u32 rdmt_pins_next_unpinned(struct rdmt_pins *pins)
{
	u32 from, nr;

	do {
		if (rdmt_pins_are_full(pins))
			return RDMT_INDEX_END;
		from = READ_ONCE(pins->recycle_from);
		nr = find_next_zero_bit(pins->map, pins->capacity, from);
		if (nr >= pins->capacity)
			nr = find_first_zero_bit(pins->map, pins->capacity);
		if (nr >= pins->capacity)
			return RDMT_INDEX_END;
	} while (cmpxchg(&pins->recycle_from, from, nr + 1) != from);
	return nr;
}

u32 rdmt_pins_next_pinned(struct rdmt_pins *pins)
{
	u32 nr;

	if (!rdmt_pins_count(pins))
		return RDMT_INDEX_END;
	nr = find_next_bit(pins->map, pins->capacity, READ_ONCE(pins->recycle_from));
	if (nr >= pins->capacity)
		nr = find_next_bit(pins->map, pins->capacity, 0);
	if (nr >= pins->capacity)
		return RDMT_INDEX_END;
	WRITE_ONCE(pins->recycle_from, nr + 1);
	return nr;
}

u32 rdmt_pins_claim(struct rdmt_pins *pins)
{
	u32 nr;

	do {
		nr = rdmt_pins_next_unpinned(pins);
	} while (nr != RDMT_INDEX_END && !rdmt_pins_add(pins, nr));
	return nr;
}
