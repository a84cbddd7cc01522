// SPDX-License-Identifier: GPL-2.0
/* Builds a MAD anew, from its header and from the fields that are known to be harmless. */
#include <string.h>
#include <net/if_arp.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "format.h"
#include "redact/parts.h"

#define CM_VERSION		2
#define IPOIB_SERVICE		0x10	/* starts an id that ends in a QP's number */
#define SM_KEY_SIZE		8
#define IP_HEADER_SIZE		36	/* rdma_cm's, at the start of a request's private data */
#define IP_HEADER_ADDRESSES	4	/* they follow its versions and the client's port */

/* Offsets from the start of the MAD; 0: the message has no such field. */
struct layout {
	__u8 end;		/* of the fields that are kept */
	__u8 service_id;
	__u8 guid;
	__u8 gids[4];
	__u8 info_length;	/* of additional information, which is not kept */
	__u8 private_data;
};

#define CM(byte)	(RDMATRACE_MAD_HDR_SIZE + (byte))
#define SA(byte)	(RDMT_SA_RECORD + (byte))

/* The same offsets as in format/layout_cm.c and layout_sa.c. */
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

static unsigned int class_of(const struct rdmt_event *event)
{
	struct rdmt_bytes mad = rdmt_event_data(event);
	unsigned int mgmt_class = rdmt_byte(mad, RDMT_MAD_CLASS);

	if (event->type >= RDMATRACE_CM_SEND && event->type <= RDMATRACE_CM_RECV)
		return RDMT_CLASS_CM;
	/* A process may send any version, with any layout. */
	if (mgmt_class == RDMT_CLASS_CM && rdmt_byte(mad, RDMT_MAD_CLASS_VERSION) != CM_VERSION)
		return 0;
	return mgmt_class;
}

static const struct layout *layout_of(const struct rdmt_event *event)
{
	struct rdmt_bytes mad = rdmt_event_data(event);
	unsigned int attr_id = rdmt_be16(mad, RDMT_MAD_ATTR_ID);
	unsigned int version = rdmt_byte(mad, RDMT_MAD_CLASS_VERSION);

	if (class_of(event) == RDMT_CLASS_CM)
		return attr_id >= RDMT_CM_REQ && attr_id < ARRAY_SIZE(cm_messages) ?
		       &cm_messages[attr_id] : NULL;
	if (class_of(event) != RDMT_CLASS_SA ||
	    (version != RDMT_SA_VERSION && version != RDMT_SA_VERSION_OPA))
		return NULL;
	if (attr_id == RDMT_SA_PATH_REC)
		return version == RDMT_SA_VERSION ? &path : &opa_path;
	return attr_id == RDMT_SA_MC_MEMBER_REC ? &member : NULL;
}

/* rdma_cm's and IPoIB's service ids hold a port or a QP. Others, such as SRP's, may be a GUID. */
static void redact_service_id(__u8 id[8])
{
	if ((id[0] && id[0] != IPOIB_SERVICE) || id[1] || id[2] || id[3])
		redact_guid(id);
}

/* The format, the queue and its two sizes, and the controller. */
#define NVME_DATA_MAX	10

/*
 * Verdicts depend on whether there was private data, and quote NVMe's queue or status. So those two
 * facts are kept.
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

static void put_header_address(__u8 out[16], enum rdmatrace_family family, __u8 address[16])
{
	size_t size = family == RDMATRACE_AF_INET ? 4 : 16;

	redact_address(family, address);
	memcpy(out + 16 - size, address, size);
}

static void add_private_data(__u8 *out, const struct rdmt_event *event, unsigned int at)
{
	struct rdmt_bytes mad = rdmt_event_data(event);
	const struct rdmatrace_conn *conn = event->conn;
	struct rdmatrace_conn asked = {};

	rdmt_cm_request_addresses(&asked, mad, false);
	if (asked.src_family == RDMATRACE_AF_INET || asked.src_family == RDMATRACE_AF_INET6) {
		for (unsigned int i = at; i < at + IP_HEADER_ADDRESSES; i++)
			out[i] = rdmt_byte(mad, i);
		put_header_address(out + at + IP_HEADER_ADDRESSES, asked.src_family, asked.src);
		put_header_address(out + at + IP_HEADER_ADDRESSES + sizeof(asked.src),
				   asked.dst_family, asked.dst);
		at += IP_HEADER_SIZE;
		conn = conn ?: &asked;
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
	if (layout->private_data)
		add_private_data(out, event, layout->private_data);
	else
		memset(out + RDMT_SA_SM_KEY, 0, SM_KEY_SIZE);
	return rdmt_slice((struct rdmt_bytes){ out, RDMATRACE_MAD_SIZE }, 0,
			  RDMATRACE_MAD_SIZE).size;
}

/* Of an IPoIB packet only the IP header without options is kept, or the ARP message. */

struct ipoib_arp {
	struct arphdr header;
	struct {
		__u8 flags_and_qpn[4];
		__u8 gid[16];
		__u8 ip[4];
	} ends[2];
};

/* The checksum would tell the sum of the real addresses, as would that of TCP or UDP. */
static size_t keep_ipv4(__u8 *out, const struct rdmt_event *event)
{
	struct iphdr ip;

	if (event->data_size < sizeof(ip))
		return 0;
	memcpy(&ip, event->data, sizeof(ip));
	if (ip.version != 4)
		return 0;
	ip.check = 0;
	redact_ipv4((__u8 *)&ip.saddr);
	redact_ipv4((__u8 *)&ip.daddr);
	memcpy(out, &ip, sizeof(ip));
	return sizeof(ip);
}

static size_t keep_ipv6(__u8 *out, const struct rdmt_event *event)
{
	struct ip6_hdr ip;

	if (event->data_size < sizeof(ip))
		return 0;
	memcpy(&ip, event->data, sizeof(ip));
	if (ip.ip6_vfc >> 4 != 6)
		return 0;
	redact_gid(ip.ip6_src.s6_addr);
	redact_gid(ip.ip6_dst.s6_addr);
	memcpy(out, &ip, sizeof(ip));
	return sizeof(ip);
}

static size_t keep_arp(__u8 *out, const struct rdmt_event *event)
{
	struct ipoib_arp arp;

	if (event->data_size < sizeof(arp))
		return 0;
	memcpy(&arp, event->data, sizeof(arp));
	if (arp.header.ar_pln != sizeof(arp.ends->ip) ||
	    arp.header.ar_hln != sizeof(*arp.ends) - sizeof(arp.ends->ip))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(arp.ends); i++) {
		redact_gid(arp.ends[i].gid);
		redact_ipv4(arp.ends[i].ip);
	}
	memcpy(out, &arp, sizeof(arp));
	return sizeof(arp);
}

static size_t keep_lengths(__u8 *out, const struct rdmt_event *event)
{
	const struct rdmatrace_sge *from = (const void *)event->data;
	struct rdmatrace_sge *to = (void *)out;
	size_t i;

	for (i = 0; i < event->data_size / sizeof(*from) && i < RDMATRACE_SGE_MAX; i++)
		to[i].length = from[i].length;
	return i * sizeof(*to);
}

size_t redact_packet(__u8 *out, const struct rdmt_event *event)
{
	const struct rdmatrace_packet *packet = event->body;

	if (le16_to_cpu(packet->flags) & RDMATRACE_PACKET_SG)
		return keep_lengths(out, event);
	switch (le16_to_cpu(packet->protocol)) {
	case ETHERTYPE_IP:
		return keep_ipv4(out, event);
	case ETHERTYPE_IPV6:
		return keep_ipv6(out, event);
	case ETHERTYPE_ARP:
		return keep_arp(out, event);
	default:
		return 0;
	}
}
