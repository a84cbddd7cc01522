// SPDX-License-Identifier: GPL-2.0
/*
 * Says which loads of the module are one host's, and which host has an address. A host is known by
 * its name, and has several loads if it was restarted or the module was loaded again.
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

struct address_owner *address_add_owner(struct hash_table *owners, const struct address *address,
					const struct load *load, uint16_t dev)
{
	uint64_t key = address_key(address, /* lid= */ 0);
	struct address_owner *first = hash_first(owners, key), *owner;

	if (!key || !dev)
		return NULL;
	/* Once two hosts have the address, a third adds nothing. */
	for (owner = first; owner; owner = hash_next(&owner->link))
		if (owner->load == load || !same_host(owner->load, first->load))
			return NULL;
	owner = rdmt_alloc(1, sizeof(*owner));
	owner->load = load;
	owner->dev = dev;
	hash_add(owners, &owner->link, key);
	return owner;
}

const struct address_owner *peer_address_owners(const struct hash_table *owners,
						const struct end *end)
{
	const struct address_owner *first = hash_first(owners, peer_address_key(end));

	for (const struct address_owner *owner = first; owner; owner = hash_next(&owner->link))
		if (!same_host(owner->load, first->load))
			return NULL;
	return first;
}
