// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/rules/rules.h"
#include "util/util.h"

#define ADDRESSES_MAX	65536
#define CLOCKS_MAX	(1 << 20)
#define STRAYS_MAX	16384

/* A request that one load sent and another received at once. */
struct clock_pair {
	struct hash_link link;
	const struct load *sender;
	const struct load *receiver;
	uint64_t sent_ns;
	uint64_t received_ns;
	uint64_t order;
};

/* Addresses */

static uint64_t address_hash(const struct address *address)
{
	return hash_bytes(0, address->bytes, sizeof(address->bytes));
}

static struct host_address *next_with(const struct hosts *hosts, const struct address *address,
				      const struct host_address *previous)
{
	struct host_address *known = previous ? hash_next(&previous->link) :
					hash_first(&hosts->addresses, address_hash(address));

	while (known && !address_same_host(&known->address, address))
		known = hash_next(&known->link);
	return known;
}

const struct host_address *hosts_with_address(const struct hosts *hosts,
					      const struct address *address,
					      const struct host_address *previous)
{
	return next_with(hosts, address, previous);
}

static void note_address(struct hosts *hosts, const struct end *end)
{
	struct host_address *known = NULL;

	/* A request names any address that its sender likes; only an id proves that it is ours. */
	if (!end->src.family || !end->dev ||
	    (end_is(end, RDMATRACE_CONN_PASSIVE) && !end_is(end, RDMATRACE_CONN_HAS_ID)))
		return;
	while ((known = next_with(hosts, &end->src, known)))
		if (known->load == end->load)
			return;
	if (hosts->addresses.count == ADDRESSES_MAX)
		return;
	known = rdmt_alloc(1, sizeof(*known));
	known->load = end->load;
	known->address = end->src;
	hash_add(&hosts->addresses, &known->link, address_hash(&end->src));
}

/* Clocks */

/* The same in both directions, and different for every other two loads. */
static uint64_t clock_hash(const struct load *a, const struct load *b)
{
	uint64_t x = a->source->index, y = b->source->index;

	return hash_number(0, x < y ? x << 32 | y : y << 32 | x);
}

bool hosts_clock_link(const struct hosts *hosts, const struct load *here, const struct load *there,
		      struct clock_link *link)
{
	const struct clock_pair *pair = hash_first(&hosts->clocks, clock_hash(here, there));

	if (pair && pair->sender == here)
		*link = (struct clock_link){ pair->sent_ns, pair->received_ns };
	else if (pair)
		*link = (struct clock_link){ pair->received_ns, pair->sent_ns };
	return pair;
}

/* Keeps the first request of the input, so that the order in which ends finish does not matter. */
static void note_clocks(struct hosts *hosts, const struct end *passive)
{
	const struct end *active = passive->peer;
	struct clock_pair *pair;
	uint64_t hash;

	/* After a retry, nobody knows which copy arrived. */
	if (!active || !active->spoke_ns || active->now.retries || !active->complete)
		return;
	hash = clock_hash(active->load, passive->load);
	pair = hash_first(&hosts->clocks, hash);
	if (pair ? pair->order < passive->order : hosts->clocks.count == CLOCKS_MAX)
		return;
	if (!pair) {
		pair = rdmt_alloc(1, sizeof(*pair));
		hash_add(&hosts->clocks, &pair->link, hash);
	}
	*pair = (struct clock_pair){
		pair->link, active->load, passive->load, active->spoke_ns, passive->start_ns,
		passive->order,
	};
}

void hosts_note_end(struct hosts *hosts, const struct end *end)
{
	note_address(hosts, end);
	if (end_is(end, RDMATRACE_CONN_PASSIVE))
		note_clocks(hosts, end);
}

/* Stray rejects */

const struct stray_reject *hosts_stray_reject(const struct hosts *hosts, uint64_t tid)
{
	const struct stray_reject *stray = hash_first(&hosts->strays, hash_number(0, tid));

	while (stray && stray->tid != tid)
		stray = hash_next(&stray->link);
	return stray;
}

void hosts_note_record(struct hosts *hosts, const struct load *load, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct stray_reject *stray;

	if (event->type != RDMATRACE_CM_RECV || le16_to_cpu(msg->attr_id) != RDMT_CM_REJ ||
	    hosts_stray_reject(hosts, le64_to_cpu(msg->tid)))
		return;
	if (!hosts->stray_ring)
		hosts->stray_ring = rdmt_alloc(STRAYS_MAX, sizeof(*stray));
	stray = &hosts->stray_ring[hosts->strays_seen++ % STRAYS_MAX];
	if (stray->load)
		hash_remove(&hosts->strays, &stray->link);
	stray->load = load;
	stray->tid = le64_to_cpu(msg->tid);
	stray->mono_ns = le64_to_cpu(event->header->mono_ns);
	hash_add(&hosts->strays, &stray->link, hash_number(0, stray->tid));
}

void hosts_free(struct hosts *hosts)
{
	hash_clear(&hosts->addresses, free);
	hash_clear(&hosts->clocks, free);
	hash_clear(&hosts->strays, NULL);
	free(hosts->stray_ring);
}
