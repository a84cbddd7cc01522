// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/util.h"
#include "watch/watch.h"

void agenda_init(struct agenda *agenda)
{
	agenda->all = (struct hash_table){};
	TAILQ_INIT(&agenda->queue);
}

void agenda_free(struct agenda *agenda)
{
	hash_clear(&agenda->all, free);
}

struct watched *agenda_entry(struct agenda *agenda, struct end *end)
{
	uint64_t hash = hash_number(0, (uintptr_t)end);
	struct watched *watched = hash_first(&agenda->all, hash);

	while (watched && watched->end != end)
		watched = hash_next(&watched->by_end);
	if (!watched) {
		watched = rdmt_alloc(1, sizeof(*watched));
		watched->end = end;
		hash_add(&agenda->all, &watched->by_end, hash);
	}
	return watched;
}

static void stop_waiting(struct agenda *agenda, struct watched *watched)
{
	if (watched->due_ns)
		TAILQ_REMOVE(&agenda->queue, watched, queue);
	watched->due_ns = 0;
	watched->has_clue = false;
}

void agenda_remove(struct agenda *agenda, struct watched *watched)
{
	stop_waiting(agenda, watched);
	hash_remove(&agenda->all, &watched->by_end);
	free(watched);
}

void agenda_judge_later(struct agenda *agenda, struct watched *watched, uint64_t now_ns,
			bool has_clue)
{
	if (watched->due_ns && (watched->has_clue || !has_clue))
		return;
	stop_waiting(agenda, watched);
	/* A capture can claim any time, even one that would make the sum wrap round. */
	watched->due_ns = now_ns < UINT64_MAX - VERDICT_DELAY_NS ? now_ns + VERDICT_DELAY_NS :
								   UINT64_MAX;
	watched->has_clue = has_clue;
	TAILQ_INSERT_TAIL(&agenda->queue, watched, queue);
}

struct watched *agenda_take_due(struct agenda *agenda, uint64_t now_ns)
{
	struct watched *first = TAILQ_FIRST(&agenda->queue);

	if (!first || first->due_ns > now_ns)
		return NULL;
	stop_waiting(agenda, first);
	return first;
}
