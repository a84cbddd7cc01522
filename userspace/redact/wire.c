// SPDX-License-Identifier: GPL-2.0
/* Redacts MADs, private data and IP packets. It copies only what is known to be harmless. */
#include <net/if_arp.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "redact/parts.h"

#define CM_VERSION		2
#define IPOIB_SERVICE		0x10	/* the first byte of IPoIB's service ids */
#define SM_KEY_SIZE		8
/* rdma_cm's IP header starts a request's private data: versions, client's port, two addresses. */
#define IP_HEADER_SIZE		36
#define IP_HEADER_ADDRESSES	4	/* the offset of the addresses */
/* NVMe's private data, without trailing zeros: format, queue, two queue sizes and controller. */
#define NVME_DATA_MAX		10

/* Where a MAD has fields to redact, as offsets from its start. 0: it has no such field. */
struct layout {
	__u8 end;		/* the bytes before this offset are copied */
	__u8 service_id;
	__u8 guid;
	__u8 gids[4];
	__u8 info_length;	/* the length of the additional information, which is dropped */
	__u8 private_data;
};

#define CM(byte)	(RDMATRACE_MAD_HDR_SIZE + (byte))
#define SA(byte)	(RDMT_SA_RECORD + (byte))

/* The same offsets as in format/cm.c and format/mad.c. */
static const struct layout cm_messages[] = {
	[RDMT_CM_REQ] = { CM(140), CM(8), CM(16), { CM(56), CM(72), CM(100), CM(116) },
			  .private_data = CM(140) },
	[RDMT_CM_MRA] = { CM(10), .private_data = CM(10) },
	[RDMT_CM_REJ] = { CM(12), .info_length = CM(9), .private_data = CM(84) },
	[RDMT_CM_REP] = { CM(36), .guid = CM(28), .private_data = CM(36) },
	[RDMT_CM_RTU] = { CM(8), .private_data = CM(8) },
	[RDMT_CM_DREQ] = { CM(12), .private_data = CM(12) },
	[RDMT_CM_DREP] = { CM(8), .private_data = CM(8) },
	[RDMT_CM_SIDR_REQ] = { CM(16), CM(8), .private_data = CM(16) },
	[RDMT_CM_SIDR_REP] = { CM(24), CM(12), .info_length = CM(5), .private_data = CM(96) },
	[RDMT_CM_LAP] = { CM(64), .gids = { CM(24), CM(40) }, .private_data = CM(64) },
	[RDMT_CM_APR] = { CM(12), .info_length = CM(8), .private_data = CM(84) },
};

static const struct layout path = { SA(58), SA(0), .gids = { SA(8), SA(24) } };
static const struct layout opa_path = { SA(40), SA(0), .gids = { SA(8), SA(24) } };
static const struct layout member = { SA(50), .gids = { SA(0), SA(16) } };

/* Returns NULL for a MAD whose layout is unknown. */
static const struct layout *layout_of(const struct rdmt_event *event)
{
	struct rdmt_bytes mad = rdmt_event_data(event);
	unsigned int mgmt_class = rdmt_byte(mad, RDMT_MAD_CLASS);
	unsigned int version = rdmt_byte(mad, RDMT_MAD_CLASS_VERSION);
	unsigned int attr_id = rdmt_be16(mad, RDMT_MAD_ATTR_ID);
	bool from_ib_cm = event->type >= RDMATRACE_CM_SEND && event->type <= RDMATRACE_CM_RECV;

	/* Through umad, a process may send any version of a class, with any layout. */
	if (from_ib_cm || (mgmt_class == RDMT_CLASS_CM && version == CM_VERSION))
		return attr_id >= RDMT_CM_REQ && attr_id < ARRAY_SIZE(cm_messages) ?
		       &cm_messages[attr_id] : NULL;
	if (mgmt_class != RDMT_CLASS_SA ||
	    (version != RDMT_SA_VERSION && version != RDMT_SA_VERSION_OPA))
		return NULL;
	if (attr_id == RDMT_SA_PATH_REC)
		return version == RDMT_SA_VERSION ? &path : &opa_path;
	return attr_id == RDMT_SA_MC_MEMBER_REC ? &member : NULL;
}

/* Keeps the ids of rdma_cm and IPoIB, which hold a port or a QP. Others, as SRP's, may be GUIDs. */
static void redact_service_id(__u8 id[8])
{
	__u32 start = rdmt_be32((struct rdmt_bytes){ id, 8 }, 0);

	if (start && start != IPOIB_SERVICE << 24)
		redact_guid(id);
}

/*
 * Replaces private data by a mark, because verdicts depend on whether there was any. NVMe's is
 * kept if it is short and well-formed, because verdicts quote its queue or status.
 */
size_t redact_private_data(__u8 *out, struct rdmt_bytes data, const struct rdmatrace_conn *conn)
{
	static const char mark[] = "(redacted)";

	data = rdmt_slice(data, 0, data.size);
	if (!data.size)
		return 0;
	if (data.size > NVME_DATA_MAX || !rdmt_conn_is_nvme(conn) ||
	    rdmt_nvme_request_queue(data) < 0)
		data = (struct rdmt_bytes){ (const __u8 *)mark, strlen(mark) };
	memcpy(out, data.data, data.size);
	return data.size;
}

/* Writes an address's stand-in into rdma_cm's IP header, where IPv4 is in the last four bytes. */
static void put_header_address(__u8 out[16], enum rdmatrace_family family, __u8 address[16])
{
	size_t size = family == RDMATRACE_AF_INET ? 4 : 16;

	redact_address(family, address);
	memcpy(out + 16 - size, address, size);
}

/* Writes a CM message's private data at offset @at, beginning with any IP header of rdma_cm. */
static void add_private_data(__u8 *out, const struct rdmt_event *event, unsigned int at)
{
	struct rdmt_bytes mad = rdmt_event_data(event);
	const struct rdmatrace_conn *conn = event->conn;
	struct rdmatrace_conn request = {};

	rdmt_cm_request_addresses(&request, mad, /* received= */ false);
	if (request.src_family == RDMATRACE_AF_INET || request.src_family == RDMATRACE_AF_INET6) {
		for (unsigned int i = at; i < at + IP_HEADER_ADDRESSES; i++)
			out[i] = rdmt_byte(mad, i);
		put_header_address(out + at + IP_HEADER_ADDRESSES, request.src_family, request.src);
		put_header_address(out + at + IP_HEADER_ADDRESSES + sizeof(request.src),
				   request.dst_family, request.dst);
		at += IP_HEADER_SIZE;
		conn = conn ?: &request;
	}
	redact_private_data(out + at, rdmt_cm_private_data(mad), conn);
}

size_t redact_mad(__u8 *out, const struct rdmt_event *event, bool *known)
{
	const struct layout *layout = layout_of(event);
	struct rdmt_bytes kept = rdmt_slice(rdmt_event_data(event), 0,
					    layout ? layout->end : RDMATRACE_MAD_HDR_SIZE);

	memcpy(out, kept.data, kept.size);
	*known = layout;
	if (!layout)
		return kept.size;
	if (layout->service_id)
		redact_service_id(out + layout->service_id);
	if (layout->guid)
		redact_guid(out + layout->guid);
	for (size_t i = 0; i < ARRAY_SIZE(layout->gids) && layout->gids[i]; i++)
		redact_gid(out + layout->gids[i]);
	if (layout->info_length)
		out[layout->info_length] = 0;
	/* Every CM message has private data, and every MAD of the SA has an SM_Key. */
	if (layout->private_data)
		add_private_data(out, event, layout->private_data);
	else
		memset(out + RDMT_SA_SM_KEY, 0, SM_KEY_SIZE);
	return rdmt_slice((struct rdmt_bytes){ out, RDMATRACE_MAD_SIZE }, 0,
			  RDMATRACE_MAD_SIZE).size;
}

struct ipoib_arp {
	struct arphdr header;
	struct {
		__u8 flags_and_qpn[4];
		__u8 gid[16];
		__u8 ip[4];
	} ends[2];
};

/* Keeps an IPv4 header without options, and without the checksum of its real addresses. */
static size_t keep_ipv4(struct iphdr *ip, const struct iphdr *original, size_t size)
{
	if (size < sizeof(*ip) || original->version != 4)
		return 0;
	*ip = *original;
	ip->check = 0;
	redact_ipv4((__u8 *)&ip->saddr);
	redact_ipv4((__u8 *)&ip->daddr);
	return sizeof(*ip);
}

static size_t keep_ipv6(struct ip6_hdr *ip, const struct ip6_hdr *original, size_t size)
{
	if (size < sizeof(*ip) || original->ip6_vfc >> 4 != 6)
		return 0;
	*ip = *original;
	redact_gid(ip->ip6_src.s6_addr);
	redact_gid(ip->ip6_dst.s6_addr);
	return sizeof(*ip);
}

static size_t keep_arp(struct ipoib_arp *arp, const struct ipoib_arp *original, size_t size)
{
	if (size < sizeof(*arp) || original->header.ar_pln != sizeof(arp->ends->ip) ||
	    original->header.ar_hln != sizeof(*arp->ends) - sizeof(arp->ends->ip))
		return 0;
	*arp = *original;
	for (size_t i = 0; i < ARRAY_SIZE(arp->ends); i++) {
		redact_gid(arp->ends[i].gid);
		redact_ipv4(arp->ends[i].ip);
	}
	return sizeof(*arp);
}

/* Keeps the lengths of a scatter/gather list, but not its addresses or keys. */
static size_t keep_lengths(struct rdmatrace_sge *list, const struct rdmatrace_sge *original,
			   size_t size)
{
	size_t i;

	for (i = 0; i < size / sizeof(*list) && i < RDMATRACE_SGE_MAX; i++)
		list[i].length = original[i].length;
	return i * sizeof(*list);
}

/* Keeps only the IP header or the ARP message. Even TCP's checksum would betray the addresses. */
size_t redact_packet(void *out, const struct rdmt_event *event)
{
	const struct rdmatrace_packet *packet = event->body;
	const void *data = event->data;

	if (le16_to_cpu(packet->flags) & RDMATRACE_PACKET_SG)
		return keep_lengths(out, data, event->data_size);
	switch (le16_to_cpu(packet->protocol)) {
	case ETHERTYPE_IP:
		return keep_ipv4(out, data, event->data_size);
	case ETHERTYPE_IPV6:
		return keep_ipv6(out, data, event->data_size);
	case ETHERTYPE_ARP:
		return keep_arp(out, data, event->data_size);
	default:
		return 0;
	}
}
