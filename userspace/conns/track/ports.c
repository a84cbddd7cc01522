// SPDX-License-Identifier: GPL-2.0
/* Keeps what a load's records say about each port: its GIDs over time, and when it was sampled. */
#include "conns/track/track.h"

#define PORTS_MAX	1024
#define GIDS_MAX	1024

/* Returns the port that the record names, and adds it if it is new. */
static struct port *port_of_record(struct load *load, const struct rdmt_event *event)
{
	uint16_t number = le16_to_cpu(event->header->dev_port);
	uint16_t dev = load_dev(load, event->dev, event->dev_len);
	struct port **place = &load->ports;
	size_t count = 0;

	if (!dev || !number)
		return NULL;
	for (; *place; place = &(*place)->next, count++)
		if ((*place)->dev == dev && (*place)->number == number)
			return *place;
	if (count == PORTS_MAX)
		return NULL;
	*place = rdmt_alloc(1, sizeof(**place));
	(*place)->dev = dev;
	(*place)->number = number;
	return *place;
}

bool end_is_on(const struct end *end, const struct port *port)
{
	return end->dev == port->dev && (!end->port || end->port == port->number);
}

const struct port *port_of_end(const struct end *end)
{
	const struct port *port = end->load->ports;

	while (port && !end_is_on(end, port))
		port = port->next;
	return port;
}

void ports_free(struct port *ports)
{
	for (struct port *port = ports, *next; port; port = next) {
		next = port->next;
		free(port->unsampled.spans);
		free(port->rises);
		free(port->pkeys);
		free(port->gids);
		free(port);
	}
}

/* The GID table */

static bool was_in_table(const struct dated_gid *gid, uint64_t ns)
{
	return gid->from_ns <= ns && ns < gid->until_ns;
}

const struct rdmatrace_gid *port_gid_at(const struct port *port, unsigned int index, uint64_t ns)
{
	for (size_t i = port ? port->gid_count : 0; i--;)
		if (le16_to_cpu(port->gids[i].entry.index) == index &&
		    was_in_table(&port->gids[i], ns))
			return &port->gids[i].entry;
	return NULL;
}

/* Returns the last entry at this index that was gone by @ns, or NULL. */
static const struct rdmatrace_gid *former_gid(const struct port *port, unsigned int index,
					      uint64_t ns)
{
	for (size_t i = port->gid_count; i--;)
		if (le16_to_cpu(port->gids[i].entry.index) == index && port->gids[i].until_ns <= ns)
			return &port->gids[i].entry;
	return NULL;
}

static struct dated_gid *present_gid(struct port *port, __le16 index)
{
	for (size_t i = 0; i < port->gid_count; i++)
		if (port->gids[i].entry.index == index && port->gids[i].until_ns == UINT64_MAX)
			return &port->gids[i];
	return NULL;
}

static bool same_gid(const struct rdmatrace_gid *a, const struct rdmatrace_gid *b)
{
	return a->type == b->type && !memcmp(a->gid, b->gid, sizeof(a->gid));
}

/* Forgets the oldest entry that is gone, or if there is none, the oldest. */
static void make_room(struct port *port)
{
	size_t i = 0;

	while (i < port->gid_count && port->gids[i].until_ns == UINT64_MAX)
		i++;
	if (i == port->gid_count)
		i = 0;
	port->gid_count--;
	memmove(&port->gids[i], &port->gids[i + 1], (port->gid_count - i) * sizeof(*port->gids));
}

static void append_gid(struct port *port, struct dated_gid gid)
{
	if (port->gid_count == GIDS_MAX)
		make_room(port);
	port->gids = rdmt_realloc(port->gids, port->gid_count + 1, sizeof(gid));
	port->gids[port->gid_count++] = gid;
}

/* @listed: a sample has found the entry in the table, where it may have been for long. */
static void add_gid(struct port *port, const struct rdmatrace_gid *entry, uint64_t now, bool listed)
{
	struct dated_gid *present = present_gid(port, entry->index);

	if (present && same_gid(&present->entry, entry))
		return;
	if (present)
		present->until_ns = now;
	listed = listed && !former_gid(port, le16_to_cpu(entry->index), now);
	append_gid(port, (struct dated_gid){ *entry, listed ? 0 : now, UINT64_MAX });
}

static void delete_gid(struct port *port, const struct rdmatrace_gid *entry, uint64_t now)
{
	struct dated_gid *present = present_gid(port, entry->index);

	if (present)
		present->until_ns = now;
	else if (!former_gid(port, le16_to_cpu(entry->index), now))
		append_gid(port, (struct dated_gid){ *entry, 0, now });
}

/* The GID that a direct end chose */

static bool has_gid_index(const struct end *end)
{
	return end->direct && rdmt_path_has(&end->direct->path, RDMATRACE_QP_GRH);
}

const struct rdmatrace_gid *chosen_gid(const struct end *end, uint64_t ns)
{
	if (!has_gid_index(end))
		return NULL;
	return port_gid_at(port_of_end(end), end->direct->path.gid_index, ns);
}

const struct rdmatrace_gid *moved_gid(const struct end *end, uint64_t ns)
{
	const struct port *port = has_gid_index(end) ? port_of_end(end) : NULL;
	const struct rdmatrace_gid *former;

	former = port ? former_gid(port, end->direct->path.gid_index, ns) : NULL;
	for (size_t i = 0; former && i < port->gid_count; i++) {
		const struct rdmatrace_gid *entry = &port->gids[i].entry;

		if (was_in_table(&port->gids[i], ns) && entry->index != former->index &&
		    same_gid(entry, former))
			return entry;
	}
	return NULL;
}

/*
 * Scores an entry from 0, useless, to 3. It must be RoCE v2, and should be of the peer's IP family
 * and on the end's interface. If the peer's GID is link-local too, IPv4 is the better guess.
 */
static int gid_score(const struct end *end, const struct rdmatrace_gid *entry)
{
	bool wants_ipv6 = end->dst.family == RDMATRACE_AF_INET6 &&
			  !gid_is_link_local(end->dst.bytes);

	if (entry->type != RDMATRACE_GID_ROCE_V2 || gid_is_link_local(entry->gid))
		return 0;
	if (rdmt_gid_is_ipv4(entry->gid) == wants_ipv6)
		return wants_ipv6 || end->dst.family == RDMATRACE_AF_INET ? 0 : 1;
	return 2 + !strncmp(entry->netdev, end->direct->path.netdev, sizeof(entry->netdev));
}

const struct rdmatrace_gid *routable_gid(const struct end *end, uint64_t ns)
{
	const struct port *port = end->direct ? port_of_end(end) : NULL;
	const struct rdmatrace_gid *best = NULL;

	for (size_t i = 0; port && i < port->gid_count; i++) {
		const struct rdmatrace_gid *entry = &port->gids[i].entry;

		if (was_in_table(&port->gids[i], ns) &&
		    gid_score(end, entry) > (best ? gid_score(end, best) : 0))
			best = entry;
	}
	return best == chosen_gid(end, ns) ? NULL : best;
}

/* The port that answered ARP */

static bool had_gid(const struct port *port, const uint8_t gid[16])
{
	for (size_t i = 0; i < port->gid_count; i++)
		if (!memcmp(port->gids[i].entry.gid, gid, sizeof(port->gids[i].entry.gid)))
			return true;
	return false;
}

/* A RoCE port's default GID is made of its MAC address, so its GID table tells whose that is. */
const struct port *wrong_port(const struct end *end)
{
	uint8_t default_gid[16] = { 0xfe, 0x80 }, address[16] = { [10] = 0xff, 0xff };
	const struct port *receiver = NULL;
	bool another_has_it = false;

	memcpy(default_gid + 8, end->next_hop, sizeof(end->next_hop));
	if (end->dst.family == RDMATRACE_AF_INET)
		memcpy(address + RDMT_GID_IPV4_AT, end->dst.bytes, 4);
	else
		memcpy(address, end->dst.bytes, sizeof(address));
	for (const struct port *port = end->peer_load ? end->peer_load->ports : NULL; port;
	     port = port->next) {
		if (had_gid(port, default_gid) && had_gid(port, address))
			return NULL;
		if (had_gid(port, default_gid))
			receiver = port;
		another_has_it |= had_gid(port, address);
	}
	return another_has_it ? receiver : NULL;
}

/* Samples and events */

static void note_sampling(struct port *port, const struct rdmatrace_port_sampling *sampling,
			  uint64_t now)
{
	uint64_t since = le64_to_cpu(sampling->since_ns);

	if (now < port->sampled_until_ns)
		return;
	if (since > port->sampled_until_ns)
		gaps_add(&port->unsampled, port->sampled_until_ns, since);
	port->sampled_until_ns = now;
	port->sampling = sampling->state == RDMATRACE_SAMPLING_ON;
}

bool port_was_sampled(const struct port *port, uint64_t from_ns, uint64_t to_ns)
{
	return port->sampled_until_ns && port->sampled_until_ns >= to_ns &&
	       !gaps_overlap(&port->unsampled, from_ns, to_ns);
}

static void note_info(struct port *port, const struct rdmt_event *event)
{
	const struct rdmatrace_port_info *info = event->body;

	port->lid = le32_to_cpu(info->lid);
	port->pkey_count = event->data_size / sizeof(*port->pkeys);
	port->pkeys = rdmt_realloc(port->pkeys, port->pkey_count + 1, sizeof(*port->pkeys));
	memcpy(port->pkeys, event->data, port->pkey_count * sizeof(*port->pkeys));
}

static void note_event(struct port *port, const struct rdmatrace_dev_event *body, uint64_t now)
{
	switch (le32_to_cpu(body->event)) {
	case RDMATRACE_GID_ADD:
		add_gid(port, &body->gid, now, /* listed= */ false);
		break;
	case RDMATRACE_GID_DELETE:
		delete_gid(port, &body->gid, now);
		break;
	case RDMT_DEV_PORT_ERR:
		port->down_since_ns = port->down_since_ns ?: now;
		break;
	case RDMT_DEV_PORT_ACTIVE:
		if (port->down_since_ns)
			port->outage = (struct span){ port->down_since_ns, now };
		port->down_since_ns = 0;
		break;
	default:
		break;
	}
}

struct port *ports_note(struct load *load, const struct rdmt_event *event)
{
	struct port *port = port_of_record(load, event);

	if (!port)
		return NULL;
	if (event->type == RDMATRACE_DEV_EVENT)
		note_event(port, event->body, record_ns(event));
	else if (event->type == RDMATRACE_PORT_SAMPLING)
		note_sampling(port, event->body, record_ns(event));
	else if (event->type == RDMATRACE_PORT_INFO)
		note_info(port, event);
	else if (event->type == RDMATRACE_PORT_GID)
		add_gid(port, event->body, record_ns(event), /* listed= */ true);
	return port;
}
