// SPDX-License-Identifier: GPL-2.0
/*
 * Follows connection requests, REQ and SIDR_REQ: makes the entry for one that arrives, fills an
 * entry in from one, and records those that ib_cm drops. The contents of a received request are
 * untrusted.
 */
#include "probes/cm/cm.h"
#include "probes/cma/cma.h"

/* The start of rdma_cm's private data in a request, as in IBA Annex A11. */
struct ip_header {
	u8 version;
	u8 ip_version;	/* in the upper four bits */
	__be16 port;
	u8 src[16];	/* an IPv4 address is the last four bytes */
	u8 dst[16];
};

/* The addresses and ports of both ends, as a request gives them. */
struct addresses {
	u8 family;	/* 0 if the request has no addresses */
	u16 port_space;
	u16 requester_port;
	u16 service_port;
	const u8 *requester;
	const u8 *service;
};

static void read_ip_header(struct addresses *addrs, const struct ip_header *ip)
{
	u8 ip_version = ip->ip_version >> 4;
	u32 skip = ip_version == 4 ? 12 : 0;

	if (ip->version || (ip_version != 4 && ip_version != 6))
		return;
	addrs->family = ip_version == 4 ? RDMATRACE_AF_INET : RDMATRACE_AF_INET6;
	addrs->requester = ip->src + skip;
	addrs->service = ip->dst + skip;
	addrs->requester_port = be16_to_cpu(ip->port);
}

/* Reads the GIDs of a request, or its IP addresses and ports if its service id is rdma_cm's. */
static void read_addresses(struct addresses *addrs, struct ib_mad_hdr *mad)
{
	const struct ip_header *ip;
	u64 service_id;

	*addrs = (struct addresses){};
	if (mad->attr_id == CM_REQ_ATTR_ID) {
		struct cm_req_msg *msg = (void *)mad;

		service_id = IBA_GET(CM_REQ_SERVICE_ID, msg);
		ip = IBA_GET_MEM_PTR(CM_REQ_PRIVATE_DATA, msg);
		addrs->family = RDMATRACE_AF_GID;
		addrs->requester = IBA_GET_MEM_PTR(CM_REQ_PRIMARY_LOCAL_PORT_GID, msg)->raw;
		addrs->service = IBA_GET_MEM_PTR(CM_REQ_PRIMARY_REMOTE_PORT_GID, msg)->raw;
	} else {
		struct cm_sidr_req_msg *msg = (void *)mad;

		service_id = IBA_GET(CM_SIDR_REQ_SERVICEID, msg);
		ip = IBA_GET_MEM_PTR(CM_SIDR_REQ_PRIVATE_DATA, msg);
	}

	switch (service_id >> 16) {
	case RDMA_PS_IPOIB:
	case RDMA_PS_IB:
	case RDMA_PS_TCP:
	case RDMA_PS_UDP:
		addrs->port_space = service_id >> 16;
		addrs->service_port = service_id;
		/*
		 * A REQ's GIDs with these ports are AF_IB addresses, unless an IP header follows.
		 */
		if (addrs->family)
			addrs->family = RDMATRACE_AF_IB;
		read_ip_header(addrs, ip);
	}
}

static void set_addresses(struct rdmt_conn *conn, struct ib_mad_hdr *mad, bool passive)
{
	struct rdmatrace_conn *info = &conn->state.info;
	struct addresses addrs;
	size_t size;

	read_addresses(&addrs, mad);
	conn->port_space = addrs.port_space;
	info->sport = cpu_to_le16(passive ? addrs.service_port : addrs.requester_port);
	info->dport = cpu_to_le16(passive ? addrs.requester_port : addrs.service_port);
	if (!addrs.family)
		return;

	size = addrs.family == RDMATRACE_AF_INET ? 4 : 16;
	memcpy(info->src, passive ? addrs.service : addrs.requester, size);
	memcpy(info->dst, passive ? addrs.requester : addrs.service, size);
	info->src_family = addrs.family;
	info->dst_family = addrs.family;
}

/* Gives the end its role and its start time. */
static void start_end(struct rdmt_conn *conn, enum rdmatrace_conn_flag role, bool datagram)
{
	rdmt_state_begin(&conn->state, role, ktime_get_ns());
	if (datagram)
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_DATAGRAM);
	if (!READ_ONCE(rdmt_probes_complete))
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
}

/* Fills in the active end from the request that it sends. */
void rdmt_request_sent(struct rdmt_conn *conn, const struct ib_device *device,
		       struct ib_mad_hdr *mad)
{
	if (!conn->id)
		set_addresses(conn, mad, /* passive= */ false);
	if (!conn->state.info.start_ns)
		start_end(conn, RDMATRACE_CONN_ACTIVE, mad->attr_id == CM_SIDR_REQ_ATTR_ID);
	conn->state.info.tid = cpu_to_le64(be64_to_cpu(mad->tid));

	if (mad->attr_id == CM_REQ_ATTR_ID)
		rdmt_conn_set_qp(conn, device, IBA_GET(CM_REQ_LOCAL_QPN, (struct cm_req_msg *)mad));
}

/* Finds the passive end of the request with this communication id and transaction id. */
struct rdmt_conn *rdmt_request_find(const struct ib_device *device, u32 remote_id, __be64 tid)
{
	struct rdmt_conn *conn = rdmt_conn_find(rdmt_request_key(device, remote_id));

	if (!conn || le64_to_cpu(conn->state.info.tid) == be64_to_cpu(tid))
		return conn;
	rdmt_conn_unlock(conn);
	return NULL;
}

/*
 * Gives a passive end the peer's QP as a key. Its own QP is found by that when it is connected to
 * the peer's, which happens before the REP names it.
 */
static void expect_peer_qp(struct rdmt_conn *conn, const struct ib_device *device,
			   struct cm_req_msg *msg)
{
	u32 qpn = IBA_GET(CM_REQ_LOCAL_QPN, msg);
	u64 address = IBA_GET(CM_REQ_PRIMARY_LOCAL_PORT_LID, msg);

	if (rdma_protocol_roce(device, conn->port))
		memcpy(&address, IBA_GET_MEM_PTR(CM_REQ_PRIMARY_LOCAL_PORT_GID, msg)->raw + 8, 8);
	conn->state.info.remote_qpn = cpu_to_le32(qpn);
	rdmt_conn_set_key(conn, rdmt_peer_qp_key(device, qpn, address));
}

/* Finds or makes the entry for a received request. It is an end even if it never gets an id. */
struct rdmt_conn *rdmt_request_received(const struct ib_device *device, u32 port,
					struct ib_mad_hdr *mad)
{
	u32 remote_id = IBA_GET(CM_REQ_LOCAL_COMM_ID, (struct cm_req_msg *)mad);
	struct rdmt_conn *conn = rdmt_request_find(device, remote_id, mad->tid);

	if (conn)
		return conn;
	conn = rdmt_conn_new();
	if (!conn)
		return NULL;

	start_end(conn, RDMATRACE_CONN_PASSIVE, mad->attr_id == CM_SIDR_REQ_ATTR_ID);
	conn->port = port;
	conn->state.info.tid = cpu_to_le64(be64_to_cpu(mad->tid));
	conn->state.info.remote_id = cpu_to_le32(remote_id);
	set_addresses(conn, mad, /* passive= */ true);
	rdmt_conn_set_key(conn, rdmt_request_key(device, remote_id));
	if (mad->attr_id == CM_REQ_ATTR_ID)
		expect_peer_qp(conn, device, (void *)mad);
	return conn;
}

/*
 * Unlocks @old, and returns a new entry for a repeat of its request, or NULL. ib_cm takes a repeat
 * for a new request once it has destroyed the first one's id, as it does after a full backlog. That
 * makes it a new end.
 */
static struct rdmt_conn *replace_entry(struct rdmt_conn *old, bool datagram)
{
	u64 peer_key = rdmt_conn_key(old, RDMT_KEY_PEER_QP);
	u16 port = old->port, port_space = old->port_space;
	struct rdmatrace_conn was = old->state.info;
	struct rdmt_conn *conn;

	rdmt_conn_unlock(old);
	conn = rdmt_conn_new();
	if (!conn)
		return NULL;

	start_end(conn, RDMATRACE_CONN_PASSIVE, datagram);
	conn->port = port;
	conn->port_space = port_space;
	rdmt_state_request_repeated(&conn->state, &was, datagram);
	rdmt_conn_set_key(conn, peer_key);
	return conn;
}

/* Finds or makes the entry for a request that ib_cm hands to a listener, under a new ib_cm id. */
struct rdmt_conn *rdmt_request_handled(const struct ib_cm_id *cm_id, bool datagram)
{
	u64 key = rdmt_request_key(cm_id->device, be32_to_cpu(cm_id->remote_id));
	struct rdmt_conn *conn = rdmt_conn_find(key);

	/* An end gets its local id from this event, so without one no listener has had it yet. */
	if (conn && !conn->state.info.local_id) {
		rdmt_state_request_taken(&conn->state);
		return conn;
	}

	if (conn) {
		conn = replace_entry(conn, datagram);
	} else {
		conn = rdmt_conn_new();
		if (conn) {
			start_end(conn, RDMATRACE_CONN_PASSIVE, datagram);
			rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
		}
	}
	if (conn) {
		conn->state.info.remote_id = cpu_to_le32(be32_to_cpu(cm_id->remote_id));
		rdmt_conn_set_key(conn, key);
	}
	return conn;
}

/*
 * Dropped requests. ib_cm drops a request silently if it cannot work out the address for an answer:
 * there is no route back, or the sender does not answer ARP.
 */

/* What enter_init_ah() passes to leave_init_ah(). */
struct pending_answer {
	const struct ib_device *device;	/* the caller keeps it alive during the call */
	__be64 tid;
	u32 remote_id;
};

static bool is_request(const struct ib_mad_hdr *mad)
{
	return mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       (mad->attr_id == CM_REQ_ATTR_ID || mad->attr_id == CM_SIDR_REQ_ATTR_ID);
}

/*
 * Sees ib_init_ah_attr_from_wc(device, port, wc, grh, ah_attr). That gets only the packet's routing
 * header (GRH), but the MAD lies right behind it.
 */
static int enter_init_ah(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_grh *grh = rdmt_argument(regs, 3);
	struct pending_answer *answer = (void *)instance->data;
	struct {
		struct ib_mad_hdr mad;
		__be32 sender;
	} start;

	if (!grh || !rdmt_peek(&start, (const void *)(grh + 1)) || !is_request(&start.mad))
		return 1;

	answer->device = rdmt_argument(regs, 0);
	answer->tid = start.mad.tid;
	answer->remote_id = be32_to_cpu(start.sender);
	return 0;
}

static int leave_init_ah(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct pending_answer *answer = (void *)instance->data;
	int ret = regs_return_value(regs);
	struct rdmt_conn *conn;

	conn = ret ? rdmt_request_find(answer->device, answer->remote_id, answer->tid) : NULL;
	if (conn)
		rdmt_record_refusal(conn, RDMATRACE_CM_DROP, answer->device, ret);
	return 0;
}

static struct rdmt_probe probes[] = {
	{ RDMT_IB_CORE, "ib_init_ah_attr_from_wc", "cm.drop", .on_entry = enter_init_ah,
	  .on_return = leave_init_ah, .data_size = sizeof(struct pending_answer) },
};

const struct rdmt_layer rdmt_cm_drop_layer = { RDMT_PROBES(probes) };
