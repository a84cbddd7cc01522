// SPDX-License-Identifier: GPL-2.0
/* Keeps each of the tracker's ends in its table, and in the queue of open or of lingering ones. */
#include "conns/track/track.h"

/* Ends without an entry get their serials here, beyond any that the module gives. */
#define OWN_SERIALS	(1ULL << 63)

static void enqueue(struct tracker *tracker, struct end *end)
{
	TAILQ_INSERT_TAIL(end->lingering ? &tracker->lingering : &tracker->open, end, queue);
	if (end->lingering)
		TAILQ_INSERT_HEAD(&end->load->lingering, end, of_load);
	else
		TAILQ_INSERT_TAIL(&end->load->open, end, of_load);
	tracker->lingering_count += end->lingering;
}

/* Takes a new end, and gives it a serial if it has none. */
struct end *tracker_add(struct tracker *tracker, struct end *end)
{
	end->order = tracker->ends_seen++;
	end->serial = end->serial ?: OWN_SERIALS | end->order;
	if (tracker->keep_timelines)
		end->timeline = rdmt_alloc(1, sizeof(*end->timeline));
	hash_add(&tracker->ends, &end->by_serial, end_hash(end->load, end->serial));
	enqueue(tracker, end);
	return end;
}

void tracker_dequeue(struct tracker *tracker, struct end *end)
{
	TAILQ_REMOVE(end->lingering ? &tracker->lingering : &tracker->open, end, queue);
	TAILQ_REMOVE(end->lingering ? &end->load->lingering : &end->load->open, end, of_load);
	tracker->lingering_count -= end->lingering;
}

/* Queues a changed end anew. It can open again, as when a dropped request is repeated. */
void tracker_requeue(struct tracker *tracker, struct end *end)
{
	bool over = end_is_over(end);

	if (!over && !end->lingering)
		return;
	tracker_dequeue(tracker, end);
	end->lingering = over;
	enqueue(tracker, end);
}

void tracker_close(struct tracker *tracker, struct end *end)
{
	end->now.milestones |= RDMATRACE_DID_DESTROY;
	end->last_ns = end->load->last_ns;
	end->ended_ns = end->last_ns;
	tracker_requeue(tracker, end);
}
