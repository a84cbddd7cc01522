// SPDX-License-Identifier: GPL-2.0
/* Gives an rdma_cm id its entry in the table, and keeps the entry's addresses current. */
#include <linux/ktime.h>
#include <net/ipv6.h>
#include <rdma/ib.h>

#include "probes.h"

static DEFINE_PER_CPU(unsigned long, untracked);

unsigned long rdmt_cma_untracked(void)
{
	unsigned long total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(untracked, cpu));
	return total;
}

struct endpoint {
	union {
		u8 bytes[16];
		u64 words[2];
	};
	u16 port;
	u8 family;
};

static __always_inline void read_endpoint(struct endpoint *end, const struct sockaddr *addr)
{
	const struct sockaddr_in6 *ip6 = (const void *)addr;
	const struct sockaddr_in *ip4 = (const void *)addr;
	const struct sockaddr_ib *ib = (const void *)addr;

	*end = (struct endpoint){};
	switch (addr->sa_family) {
	case AF_INET:
		memcpy(end->bytes, &ip4->sin_addr, sizeof(ip4->sin_addr));
		end->port = be16_to_cpu(ip4->sin_port);
		end->family = RDMATRACE_AF_INET;
		break;
	case AF_INET6:
		memcpy(end->bytes, &ip6->sin6_addr, sizeof(end->bytes));
		end->port = be16_to_cpu(ip6->sin6_port);
		end->family = RDMATRACE_AF_INET6;
		break;
	case AF_IB:
		memcpy(end->bytes, &ib->sib_addr, sizeof(end->bytes));
		end->port = be64_to_cpu(ib->sib_sid & ib->sib_sid_mask);
		end->family = RDMATRACE_AF_IB;
		break;
	}
}

static bool is_blank(const struct endpoint *end)
{
	return !(end->words[0] | end->words[1] | end->port);
}

/* A failed call can blank an address; what was asked for is the one to remember. */
void rdmt_cma_set_src(struct rdmt_conn *conn, const struct sockaddr *addr)
{
	struct endpoint end;

	read_endpoint(&end, addr);
	if (is_blank(&end) && conn->info.src_family)
		return;
	memcpy(conn->info.src, end.bytes, sizeof(end.bytes));
	conn->info.sport = cpu_to_le16(end.port);
	conn->info.src_family = end.family;
}

void rdmt_cma_set_dst(struct rdmt_conn *conn, const struct sockaddr *addr)
{
	struct endpoint end;

	read_endpoint(&end, addr);
	if (is_blank(&end))
		return;
	memcpy(conn->info.dst, end.bytes, sizeof(end.bytes));
	conn->info.dport = cpu_to_le16(end.port);
	conn->info.dst_family = end.family;
}

void rdmt_cma_refresh(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	const struct ib_device *device;

	rdmt_cma_set_src(conn, (const struct sockaddr *)&id->route.addr.src_addr);
	rdmt_cma_set_dst(conn, (const struct sockaddr *)&id->route.addr.dst_addr);
	device = READ_ONCE(id->device);
	conn->port = device ? id->port_num : 0;
	if (device && device->node_type == RDMA_NODE_RNIC)
		conn->info.flags |= RDMATRACE_CONN_IWARP;
}

static void describe(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	conn->port_space = id->ps;
	conn->info.netns = cpu_to_le32(id->route.addr.dev_addr.net->ns.inum);
	if (id->qp_type == IB_QPT_UD)
		conn->info.flags |= RDMATRACE_CONN_DATAGRAM;
	if (!READ_ONCE(rdmt_probes_complete))
		conn->info.flags |= RDMATRACE_CONN_PARTIAL;
	rdmt_cma_refresh(conn, id);
}

/* Without an entry, the caller's spare one describes the id for this event alone. */
static struct rdmt_conn *take_in(struct rdmt_conn *conn, const struct rdma_cm_id *id,
				 struct rdmt_conn *spare)
{
	if (!conn) {
		this_cpu_inc(untracked);
		memset(spare, 0, sizeof(*spare));
		describe(spare, id);
		return spare;
	}
	describe(conn, id);
	rdmt_owner_from_id(&conn->info, id);
	rdmt_conn_pin(conn, id);
	return conn;
}

/*
 * An id enters the table when it is first seen. Unless the caller knows it to be
 * `unused` so far, something happened to it that we did not see.
 */
struct rdmt_conn *rdmt_cma_adopt(const struct rdma_cm_id *id, bool unused, struct rdmt_conn *spare)
{
	struct rdmt_conn *conn = take_in(rdmt_cma_tracking() ? rdmt_conn_new() : NULL, id, spare);

	if (!unused)
		conn->info.flags |= RDMATRACE_CONN_PARTIAL;
	return conn;
}

/* For the id that CONNECT_REQUEST brings. It takes over the entry of its request. */
struct rdmt_conn *rdmt_cma_lock_new_request(const struct rdma_cm_id *id, struct rdmt_conn *spare)
{
	struct rdmt_conn *conn = NULL;
	bool request_seen = false;

	if (rdmt_cma_tracking()) {
		conn = rdmt_conn_find(rdmt_address_key(current));
		request_seen = conn;
		conn = conn ?: rdmt_conn_new();
	}
	conn = take_in(conn, id, spare);
	if (request_seen)
		return conn;

	rdmt_conn_begin(conn, RDMATRACE_CONN_PASSIVE, ktime_get_ns());
	if (!(conn->info.flags & RDMATRACE_CONN_IWARP))
		conn->info.flags |= RDMATRACE_CONN_PARTIAL;
	return conn;
}
