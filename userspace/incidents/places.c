// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/track/lifetime.h"
#include "conns/track/ports.h"
#include "format.h"
#include "incidents/places.h"
#include "incidents/skew.h"
#include "util/memory.h"

#define IPV4_AT		12	/* in a GID */

/* One for each load that had the address. LIDs get none, because each subnet has the same LIDs. */
struct known_address {
	struct hash_link link;
	struct place *place;
	uint64_t since_real_ns;		/* the load's first record */
};

static uint64_t gid_key(const uint8_t gid[16])
{
	return hash_bytes(0, gid, 16);
}

static uint64_t address_key(const struct address *address, uint32_t lid)
{
	uint8_t mapped[16] = { [IPV4_AT - 2] = 0xff, 0xff };

	if (!address->family || address_is_any(address))
		return lid ? hash_number(0, lid) : 0;
	if (address->family != RDMATRACE_AF_INET)
		return gid_key(address->bytes);
	memcpy(mapped + IPV4_AT, address->bytes, sizeof(mapped) - IPV4_AT);
	return gid_key(mapped);
}

uint64_t peer_address_key(const struct end *end)
{
	return address_key(&end->dst, end->direct ? le32_to_cpu(end->direct->path.dlid) : 0);
}

const char *cluster_job_of(const struct end *end)
{
	const char *job = end->pid ? end_job(end) : NULL;

	return job && rdmt_job_spans_hosts(job) ? job : NULL;
}

uint64_t kin_of(const struct end *end)
{
	const char *job = cluster_job_of(end);

	if (job)
		return hash_bytes(0, job, strlen(job));
	if (!end->pid)
		return 0;
	return hash_bytes(end->uid_plus_one, end->owner, strnlen(end->owner, sizeof(end->owner)));
}

static struct place *find_or_add(struct places *places, uint64_t key)
{
	struct place *place = hash_first(&places->all, key);

	if (!place) {
		place = rdmt_alloc(1, sizeof(*place));
		hash_add(&places->all, &place->link, key);
	}
	return place;
}

struct place *place_of_device(struct places *places, const struct load *load, uint16_t dev)
{
	struct place *place = find_or_add(places, hash_number((uintptr_t)load << 16, dev));

	place->load = load;
	place->dev = dev;
	return place;
}

struct place *place_of(struct places *places, const struct end *end)
{
	return place_of_device(places, end->load, end->dev);
}

static bool on_one_host(const struct place *a, const struct place *b)
{
	return !strcmp(a->load->source->host, b->load->source->host);
}

/* Of the loads of a host that was restarted, the latest that had begun by then is meant. */
static bool fits_better(const struct known_address *a, const struct known_address *b,
			uint64_t real_ns)
{
	if (a->since_real_ns > b->since_real_ns)
		return a->since_real_ns <= real_ns;
	return b->since_real_ns > real_ns;
}

/* Returns NULL if no host has the address, or several. */
static struct place *owner_of_peers_address(const struct places *places, const struct end *end)
{
	const struct known_address *best = hash_first(&places->addresses, peer_address_key(end));

	for (const struct known_address *known = best; known; known = hash_next(&known->link))
		if (known->place->load == end->peer_load)
			return known->place;
	for (const struct known_address *known = best; known; known = hash_next(&known->link)) {
		if (!on_one_host(known->place, best->place))
			return NULL;
		if (fits_better(known, best, end->start_real_ns))
			best = known;
	}
	return best ? best->place : NULL;
}

struct place *place_of_peer(struct places *places, const struct end *end)
{
	uint64_t key = peer_address_key(end);

	if (end->peer)
		return place_of(places, end->peer);
	if (!key)
		return NULL;
	return owner_of_peers_address(places, end) ?: find_or_add(places, key);
}

/* @end can be any end of the place's load. */
static void note_address(struct places *places, uint64_t key, struct place *place,
			 const struct end *end)
{
	struct known_address *known = hash_first(&places->addresses, key);

	if (!key || !place->dev)
		return;
	for (const struct known_address *first = known; known; known = hash_next(&known->link))
		if (known->place->load == place->load || !on_one_host(known->place, first->place))
			return;
	known = rdmt_alloc(1, sizeof(*known));
	known->place = place;
	known->since_real_ns = end_instant(end, end->load->first_ns).real_ns;
	hash_add(&places->addresses, &known->link, key);
}

static void note_ports(struct places *places, const struct end *end)
{
	for (const struct port *port = end->load->ports; port; port = port->next) {
		struct place *place = place_of_device(places, end->load, port->dev);

		for (size_t i = 0; i < port->gid_count; i++)
			note_address(places, gid_key(port->gids[i].entry.gid), place, end);
	}
}

void places_index(struct places *places, const struct end *const *ends, size_t count)
{
	bool *seen = rdmt_alloc(RDMT_SOURCES_MAX, sizeof(*seen));

	for (size_t i = 0; i < count; i++) {
		const struct end *end = ends[i];
		struct place *place = place_of(places, end);

		if (!seen[end->load->source->index])
			note_ports(places, end);
		seen[end->load->source->index] = true;
		places->several_loads |= end->load != ends[0]->load;
		note_address(places, address_key(&end->src, 0), place, end);
		place->resident = end;
		if (!end_was_connected(end))
			continue;
		place->connected = array_grow(place->connected, place->connected_count,
					      sizeof(const struct end *));
		place->connected[place->connected_count++] = end;
	}
	free(seen);
}

static void free_place(void *item)
{
	struct place *place = item;

	free(place->connected);
	free(place);
}

void places_free(struct places *places)
{
	hash_clear(&places->all, free_place);
	hash_clear(&places->addresses, free);
}
