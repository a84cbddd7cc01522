// SPDX-License-Identifier: GPL-2.0
/*
 * Finds requests that have crossed. When two peers connect to each other at once, consumers such as
 * libfabric and Lustre keep one connection and reject the other on purpose. That is no failure.
 */
#include "conns/track/track.h"

/* Two requests have crossed if they began within this time. */
#define CROSSING_NS	RDMT_NS_PER_SECOND
/* So many rejected requests of one owner and one peer host can wait for the other direction. */
#define REJECTED_MAX	16
/* With this many entries the table starts again, since each matters only for a moment. */
#define ENTRIES_MAX	16384

/* The latest requests of one owner with one peer host, in one role. */
struct attempts {
	struct hash_link link;
	uint64_t crossing_ns;		/* the start of the last connection in the other role */
	uint64_t crossing_count;	/* of such connections that have excused no rejection */
	uint64_t rejected_count;
	uint64_t rejected[REJECTED_MAX];	/* their serials; the latest replace the oldest */
};

static struct attempts *attempts_of(struct tracker *tracker, const struct end *end, bool active)
{
	uint64_t key = hash_number(hash_number(active, end->load->source->index), end->pid);

	key = hash_bytes(key, end->dst.bytes, sizeof(end->dst.bytes));
	key = hash_text(key, end->owner, sizeof(end->owner));
	if (tracker->crossings.count == ENTRIES_MAX)
		hash_clear(&tracker->crossings, free);
	return hash_get(&tracker->crossings, key, sizeof(struct attempts));
}

/* Each connection in the other direction excuses one rejection. Returns true if it is this one. */
static bool cross_if_close(struct end *rejected, struct attempts *attempts)
{
	if (!rejected || rejected->crossed || !attempts->crossing_count ||
	    apart_ns(rejected->start_ns, attempts->crossing_ns) >= CROSSING_NS)
		return false;
	attempts->crossing_count--;
	rejected->crossed = true;
	return true;
}

/* True if a consumer has rejected the request: this end's owner, or its peer. */
static bool was_rejected(const struct end *end)
{
	const struct clue *rejection = end_clue(end, CLUE_REJECTED);

	if (end->role == ROLE_PASSIVE)
		return reached(&end->now, RDMATRACE_DID_REJECT);
	return rejection && rejection->codes.reason == RDMT_REJ_CONSUMER_DEFINED;
}

void crossings_note(struct tracker *tracker, struct end *end)
{
	bool active = end->role == ROLE_ACTIVE;
	struct attempts *attempts;

	if (!end_has_handshake(end) || !end->owner[0])
		return;
	if (reached(&end->now, RDMATRACE_ESTABLISHED)) {
		attempts = attempts_of(tracker, end, !active);
		if (apart_ns(end->start_ns, attempts->crossing_ns) >= CROSSING_NS)
			attempts->crossing_count = 0;
		attempts->crossing_ns = end->start_ns;
		attempts->crossing_count++;
		while (attempts->rejected_count && attempts->crossing_count) {
			size_t last = --attempts->rejected_count % REJECTED_MAX;
			uint64_t hash = end_hash(end->load, attempts->rejected[last]);

			cross_if_close(hash_first(&tracker->ends, hash), attempts);
		}
	} else if (was_rejected(end)) {
		attempts = attempts_of(tracker, end, active);
		if (!cross_if_close(end, attempts))
			attempts->rejected[attempts->rejected_count++ % REJECTED_MAX] = end->serial;
	}
}
