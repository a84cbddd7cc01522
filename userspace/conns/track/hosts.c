// SPDX-License-Identifier: GPL-2.0
/*
 * Says which loads of the module are one host's, and which host had an address at a time. A host is
 * known by its name, and has several loads if it was restarted or the module was loaded again.
 */
#include "conns/track/track.h"

const char *host_name(const struct load *load)
{
	return load->source->host;
}

uint64_t host_key(const struct rdmt_source *source)
{
	return hash_text(1, source->host, sizeof(source->host));
}

bool same_host(const struct load *a, const struct load *b)
{
	return a && b ? !strcmp(host_name(a), host_name(b)) : a == b;
}

size_t count_hosts(const struct end *const *ends, size_t count)
{
	struct hash_table hosts = {};
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += hash_set_add(&hosts, host_key(ends[i]->load->source));
	hash_clear(&hosts, free);
	return found;
}

/* Addresses */

/* An address is still its owner's this far from the time that records show, as clocks differ. */
#define OWNER_MARGIN_NS	(60 * (int64_t)RDMT_NS_PER_SECOND)
/* A host that had an address before and after a gap in its records this long had it throughout. */
#define RESTART_NS	(6 * 3600 * (int64_t)RDMT_NS_PER_SECOND)
/* Of an address's owners, this many before a time are looked at, and as many after it. */
#define OWNERS_TRIED	8

static uint64_t address_key(const struct address *address, uint32_t lid)
{
	struct address plain = address_of_gid(address->bytes, address->family);

	if (!address->family || address_is_any(address))
		return lid ? hash_number(0, lid) : 0;
	return hash_bytes(plain.family == RDMATRACE_AF_INET, plain.bytes, sizeof(plain.bytes));
}

uint64_t peer_address_key(const struct end *end)
{
	return address_key(&end->dst, end_peer_lid(end));
}

uint64_t peer_job_key(const struct end *end)
{
	return hash_number(peer_address_key(end), job_key(end));
}

/* Returns the entry with this address that a GID table of the device had at @ns, or NULL. */
static const struct dated_gid *find_gid(const struct load *load, uint16_t dev,
					const struct address *address, uint64_t ns)
{
	struct address wanted = address_of_gid(address->bytes, address->family);

	for (const struct port *port = load->ports; port; port = port->next) {
		for (size_t i = port->dev == dev ? port->gid_count : 0; i--;) {
			const struct dated_gid *gid = &port->gids[i];

			if (gid->from_ns <= ns && ns < gid->until_ns &&
			    !memcmp(address_of_gid(gid->entry.gid, RDMATRACE_AF_GID).bytes,
				    wanted.bytes, sizeof(wanted.bytes)))
				return gid;
		}
	}
	return NULL;
}

/* Notes that a device in the load of @end has had the address since @from_ns. */
static void add_owner(struct address_owners *owners, const struct end *end, uint16_t dev,
		      struct address address, uint64_t from_ns)
{
	uint64_t key = address_key(&address, /* lid= */ 0);
	struct address_owner *owner;

	if (!key || !dev)
		return;
	owner = hash_get(&owners->all, hash_number(hash_number(key, (uintptr_t)end->load), from_ns),
			 sizeof(*owner));
	if (!owner->load) {
		owner->load = end->load;
		owner->dev = dev;
		owner->from_ns = from_ns;
		dated_add(&owners->by_time, key, end_real_ns(end, from_ns ?: end->load->first_ns),
			  owner);
	}
	owner->clock_ns = end_real_ns(end, 0);
}

void address_owners_note(struct address_owners *owners, const struct end *end)
{
	const struct dated_gid *gid = find_gid(end->load, end->dev, &end->src, end->start_ns);

	add_owner(owners, end, end->dev, end->src, gid ? gid->from_ns : 0);
}

void address_owners_note_gids(struct address_owners *owners, const struct end *end)
{
	for (const struct port *port = end->load->ports; port; port = port->next)
		for (size_t i = 0; i < port->gid_count; i++)
			add_owner(owners, end, port->dev,
				  address_of_gid(port->gids[i].entry.gid, RDMATRACE_AF_GID),
				  port->gids[i].from_ns);
}

void address_owners_free(struct address_owners *owners)
{
	dated_clear(&owners->by_time, NULL);
	hash_clear(&owners->all, free);
}

/* When the end began, on the owner's monotonic clock. */
static uint64_t start_there_ns(const struct end *end, const struct address_owner *owner,
			       const struct hash_table *links, const struct skews *skews)
{
	uint64_t real_ns = end->start_real_ns;
	struct clock_link link;

	if (owner->load == end->load)
		return end->start_ns;
	if (links && clock_links_find(links, end->load, owner->load, &link))
		return end->start_ns - link.here_ns + link.there_ns;
	if (skews)
		real_ns += skews_guess_ns(skews, (struct instant){ end->load, real_ns }) -
			   skews_guess_ns(skews, (struct instant){ owner->load, real_ns });
	return real_ns - owner->clock_ns;
}

/* How well an owner's time fits an end's. */
struct owner_fit {
	const struct address_owner *owner;
	enum { OWNED_BEFORE, OWNED_THEN, OWNED_AFTER, OWNED_END } when;
	int64_t gap_ns;		/* between the two times */
	bool gave_it_up;	/* false: only its records have ended */
};

static struct owner_fit fit_of(const struct address_owner *owner, const struct end *end,
			       uint64_t start_ns)
{
	const struct load *load = owner->load;
	const struct dated_gid *gid = find_gid(load, owner->dev, &end->dst, owner->from_ns);
	bool gave_it_up = gid && gid->until_ns != UINT64_MAX;
	uint64_t until_ns = gave_it_up ? gid->until_ns : load->last_ns;
	uint64_t life_ns = (qp_failed_ns(end) ?: end->last_ns) - end->start_ns;

	if (later_by(start_ns, until_ns) > 0)
		return (struct owner_fit){ owner, OWNED_BEFORE, later_by(start_ns, until_ns),
					   gave_it_up };
	if (later_by(start_ns, owner->from_ns ?: load->first_ns) >= 0)
		return (struct owner_fit){ owner, .when = OWNED_THEN };
	/* An address that is older than the records counts if those begin during the end's life. */
	return (struct owner_fit){
		owner, OWNED_AFTER, .gap_ns = owner->from_ns ? later_by(owner->from_ns, start_ns) :
					      later_by(load->first_ns, start_ns + life_ns),
	};
}

/* Takes the nearest owners on both sides of a time at which no record shows one. */
static const struct address_owner *owner_between(struct owner_fit before, struct owner_fit after)
{
	bool before_is_near = before.owner && before.gap_ns < OWNER_MARGIN_NS;
	bool after_is_near = after.owner && after.gap_ns < OWNER_MARGIN_NS;
	bool restarted = !before.gave_it_up && after.gap_ns < RESTART_NS - before.gap_ns;

	if (before.owner && after.owner && same_host(before.owner->load, after.owner->load) &&
	    (before_is_near || restarted))
		return after_is_near && !before_is_near ? after.owner : before.owner;
	if (before_is_near == after_is_near)
		return NULL;
	return before_is_near ? before.owner : after.owner;
}

const struct address_owner *peer_address_owner(const struct address_owners *owners,
					       const struct end *end,
					       const struct hash_table *links,
					       const struct skews *skews)
{
	struct dated_around around = dated_find(&owners->by_time, peer_address_key(end),
						end->start_real_ns);
	const struct dated *entry = around.before ?: around.after;
	struct owner_fit nearest[OWNED_END] = {};
	bool several = false;

	for (int i = 1; i < OWNERS_TRIED && entry && entry->earlier; i++)
		entry = entry->earlier;
	for (int i = 0; i < 2 * OWNERS_TRIED && entry; i++, entry = entry->later) {
		const struct address_owner *owner = entry->item;
		struct owner_fit fit = fit_of(owner, end, start_there_ns(end, owner, links, skews));
		struct owner_fit *best = &nearest[fit.when];

		if (owner->load == end->peer_load)
			return owner;
		/* Private addresses recur in other networks. */
		if (fit.when == OWNED_THEN && best->owner)
			several |= !same_host(best->owner->load, owner->load);
		if (!best->owner || fit.gap_ns <= best->gap_ns)
			*best = fit;
	}
	if (several)
		return NULL;
	return nearest[OWNED_THEN].owner ?:
	       owner_between(nearest[OWNED_BEFORE], nearest[OWNED_AFTER]);
}
