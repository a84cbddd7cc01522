// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "devices.h"
#include "filter.h"
#include "followed.h"
#include "mad.h"

/* What a QP takes over from its connection or its peer. */
#define INHERITED	(RDMT_BY_PID | RDMT_BY_ADDR | RDMT_BY_PORT | RDMT_BY_NETNS)
#define QP_STATE_INIT	1

static bool has_number(const struct rdmt_numbers *numbers, __u32 value)
{
	for (size_t i = 0; i < numbers->count; i++)
		if (numbers->values[i] == value)
			return true;
	return false;
}

static bool in_prefix(const struct rdmt_prefix *prefix, const __u8 addr[16])
{
	unsigned int whole = prefix->bits / 8, rest = prefix->bits % 8;

	return !memcmp(prefix->addr, addr, whole) &&
	       (!rest || !((prefix->addr[whole] ^ addr[whole]) >> (8 - rest)));
}

static unsigned int by_addr(const struct rdmt_filter *filter, enum rdmatrace_family family,
			    const __u8 addr[16])
{
	__u8 mapped[16] = { [10] = 0xff, [11] = 0xff };

	if (family == RDMATRACE_AF_INET) {
		memcpy(mapped + 12, addr, 4);
		addr = mapped;
	}
	for (size_t i = 0; family && i < filter->prefix_count; i++)
		if (in_prefix(&filter->prefixes[i], addr))
			return RDMT_BY_ADDR;
	return 0;
}

static unsigned int by_gid_at(const struct rdmt_filter *filter, struct rdmt_bytes mad,
			      unsigned int offset)
{
	__u8 gid[16];

	rdmt_copy_gid(gid, mad, offset);
	return by_addr(filter, RDMATRACE_AF_GID, gid);
}

static unsigned int by_qp(const struct rdmt_filter *filter, __le32 qpn)
{
	return has_number(&filter->qps, le32_to_cpu(qpn)) ? RDMT_BY_QP : 0;
}

static unsigned int by_netns(const struct rdmt_filter *filter, __le32 netns)
{
	return has_number(&filter->namespaces, le32_to_cpu(netns)) ? RDMT_BY_NETNS : 0;
}

static unsigned int by_conn(const struct rdmt_filter *filter, const struct rdmatrace_conn *conn)
{
	unsigned int met = by_addr(filter, conn->src_family, conn->src) |
			   by_addr(filter, conn->dst_family, conn->dst) |
			   by_qp(filter, conn->qpn) | by_netns(filter, conn->netns);

	if (has_number(&filter->pids, le32_to_cpu(conn->pid)))
		met |= RDMT_BY_PID;
	if (has_number(&filter->ports, le16_to_cpu(conn->sport)) ||
	    has_number(&filter->ports, le16_to_cpu(conn->dport)))
		met |= RDMT_BY_PORT;
	return met;
}

static unsigned int by_sa_record(const struct rdmt_filter *filter, struct rdmt_bytes mad)
{
	switch (rdmt_be16(mad, RDMT_MAD_ATTR_ID)) {
	case RDMT_SA_PATH_REC:
		return by_gid_at(filter, mad, RDMT_PATH_SGID) |
		       by_gid_at(filter, mad, RDMT_PATH_DGID);
	case RDMT_SA_MC_MEMBER_REC:
		return by_gid_at(filter, mad, RDMT_MEMBER_MGID) |
		       by_gid_at(filter, mad, RDMT_MEMBER_PORT_GID);
	default:
		return 0;
	}
}

/* Also gives the QP that the body is about, if any. */
static unsigned int by_body(const struct rdmt_filter *filter, const struct rdmt_event *event,
			    __le32 *qpn)
{
	const struct rdmatrace_ipoib_event *ipoib = event->body;
	const struct rdmatrace_packet *packet = event->body;
	const struct rdmatrace_dev_event *dev = event->body;
	const struct rdmatrace_qp_modify *qp = event->body;
	const struct rdmatrace_umad *umad = event->body;

	switch (event->type) {
	case RDMATRACE_QP_MODIFY:
		*qpn = qp->qpn;
		return le16_to_cpu(qp->fields) & RDMATRACE_QP_GRH ?
		       by_addr(filter, RDMATRACE_AF_GID, qp->dgid) : 0;
	case RDMATRACE_DEV_EVENT:
		*qpn = dev->qpn;
		return 0;
	case RDMATRACE_IPOIB_EVENT:
		*qpn = ipoib->qpn;
		return by_netns(filter, ipoib->netns);
	case RDMATRACE_SA_QUERY:
	case RDMATRACE_SA_REPLY:
		return by_sa_record(filter, rdmt_event_data(event));
	case RDMATRACE_UMAD_WRITE:
	case RDMATRACE_UMAD_READ_RECV:
	case RDMATRACE_UMAD_READ_SEND:
		return umad->grh_present ? by_addr(filter, RDMATRACE_AF_GID, umad->gid) : 0;
	default:
		if (!rdmt_type_is_packet(event->type))
			return 0;
		*qpn = packet->qpn;
		return by_netns(filter, packet->netns);
	}
}

/* QP numbers are reused, and every new QP passes through INIT. */
static bool starts_qp(const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;

	return event->type == RDMATRACE_QP_MODIFY &&
	       (le16_to_cpu(qp->fields) & RDMATRACE_QP_STATE) && qp->qp_state == QP_STATE_INIT;
}

/* Returns what a record about a QP alone inherits. */
static unsigned int follow_qp(struct rdmt_filter *filter, const struct rdmt_item *item, __u32 qpn,
			      unsigned int met)
{
	const struct rdmatrace_conn *conn = item->event.conn;

	if (!filter->followed)
		filter->followed = rdmt_followed_new();
	if (conn && conn->serial && conn->qpn) {
		bool ended = le32_to_cpu(conn->milestones) & RDMATRACE_DID_DESTROY;

		rdmt_followed_set(filter->followed, item, le32_to_cpu(conn->qpn), ended ? 0 : met);
		return 0;
	}
	if (!qpn)
		return 0;
	if (starts_qp(&item->event)) {
		rdmt_followed_set(filter->followed, item, qpn, 0);
		return 0;
	}
	/* Without a connection, only the change to RTR names the peer. */
	if (item->event.type == RDMATRACE_QP_MODIFY && (met & RDMT_BY_ADDR))
		rdmt_followed_set(filter->followed, item, qpn, met);
	return rdmt_followed_get(filter->followed, item, qpn);
}

unsigned int rdmt_filter_met(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	__u64 ns = le64_to_cpu(event->header->real_ns);
	unsigned int met = 0;
	__le32 qpn = 0;

	if (filter->given & (INHERITED | RDMT_BY_QP)) {
		met = by_body(filter, event, &qpn);
		met |= by_qp(filter, qpn) | (event->conn ? by_conn(filter, event->conn) : 0);
	}
	if (filter->given & INHERITED)
		met |= follow_qp(filter, item, le32_to_cpu(qpn), met & INHERITED);
	if (filter->types & 1ULL << event->type)
		met |= RDMT_BY_TYPE;
	if (filter->devices && rdmt_devices_match(filter->devices, item))
		met |= RDMT_BY_DEVICE;
	if (ns >= filter->since_ns)
		met |= RDMT_BY_SINCE;
	if (ns <= filter->until_ns)
		met |= RDMT_BY_UNTIL;
	if (rdmt_event_failed(event))
		met |= RDMT_BY_ERROR;
	return met & filter->given;
}

void rdmt_filter_free(struct rdmt_filter *filter)
{
	rdmt_devices_free(filter->devices);
	free(filter->pids.values);
	free(filter->ports.values);
	free(filter->qps.values);
	free(filter->namespaces.values);
	free(filter->prefixes);
	free(filter->followed);
	free(filter);
}
