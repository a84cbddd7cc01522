// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <string.h>

#include "format.h"
#include "pcapng/frame.h"

/* The host never sees these headers of a MAD, so they are made up. */
struct ud_headers {
	/* Local route header. */
	__u8 virtual_lane;
	__u8 next_header;
	__be16 dlid;
	__be16 words;
	__be16 slid;
	/* Base transport header. */
	__u8 opcode;
	__u8 flags;
	__be16 pkey;
	__be32 dest_qp;
	__be32 psn;
	/* Datagram extended transport header. */
	__be32 qkey;
	__be32 source_qp;
};

enum {
	NEXT_IS_BTH		= 0x02,
	MANAGEMENT_LANE		= 0xf0,
	UD_SEND_ONLY		= 0x64,
	DEFAULT_PKEY		= 0xffff,
	ICRC_SIZE		= 4,
	VCRC_SIZE		= 2,
};

#define GSI_QKEY	0x80010000

static bool is_umad(const struct rdmt_event *event)
{
	return event->type == RDMATRACE_UMAD_WRITE || event->type == RDMATRACE_UMAD_READ_RECV ||
	       event->type == RDMATRACE_UMAD_READ_SEND;
}

static bool has_packet_bytes(const struct rdmatrace_packet *packet)
{
	unsigned int protocol = le16_to_cpu(packet->protocol);

	return (le16_to_cpu(packet->flags) & RDMATRACE_PACKET_BYTES) &&
	       (protocol == ETH_P_IP || protocol == ETH_P_IPV6 || protocol == ETH_P_ARP);
}

static bool is_packet(enum rdmt_wire wire)
{
	return wire == RDMT_WIRE_PACKET_IN || wire == RDMT_WIRE_PACKET_OUT;
}

bool rdmt_has_frame(const struct rdmt_event *event)
{
	enum rdmt_wire wire = rdmt_event_wire(event);

	/* Without an answer, the record holds the query again, which was framed when it left. */
	if (event->type == RDMATRACE_SA_REPLY &&
	    !((const struct rdmatrace_sa *)event->body)->answered)
		return false;
	return is_packet(wire) ? has_packet_bytes(event->body) : wire != RDMT_WIRE_NONE;
}

static enum pcapng_direction direction(const struct rdmt_event *event)
{
	enum rdmt_wire wire = rdmt_event_wire(event);

	return wire == RDMT_WIRE_MAD_IN || wire == RDMT_WIRE_PACKET_IN ? PCAPNG_INBOUND :
									 PCAPNG_OUTBOUND;
}

static __u8 *put_mad(__u8 *at, const struct rdmt_event *event)
{
	struct rdmt_bytes mad = rdmt_slice(rdmt_event_data(event), 0, RDMATRACE_MAD_SIZE);
	const size_t zeros = RDMATRACE_MAD_SIZE - mad.size + ICRC_SIZE + VCRC_SIZE;
	__u8 mgmt_class = rdmt_byte(mad, RDMT_MAD_CLASS);
	struct ud_headers headers = {
		.next_header = NEXT_IS_BTH,
		.words = htobe16((sizeof(headers) + RDMATRACE_MAD_SIZE + ICRC_SIZE) / 4),
		.opcode = UD_SEND_ONLY,
		.pkey = htobe16(DEFAULT_PKEY),
	};

	if (mgmt_class == RDMT_CLASS_SM || mgmt_class == RDMT_CLASS_SM_DIRECTED) {
		headers.virtual_lane = MANAGEMENT_LANE;
	} else {
		headers.dest_qp = htobe32(1);
		headers.source_qp = htobe32(1);
		headers.qkey = htobe32(GSI_QKEY);
	}
	if (is_umad(event)) {
		const struct rdmatrace_umad *umad = event->body;
		__be16 *lid = direction(event) == PCAPNG_INBOUND ? &headers.slid : &headers.dlid;

		*lid = htobe16(le16_to_cpu(umad->lid));
	}
	at = mempcpy(at, UPPER_PDU_INFINIBAND, UPPER_PDU_SIZE(UPPER_PDU_INFINIBAND));
	at = mempcpy(at, &headers, sizeof(headers));
	at = mempcpy(at, mad.data, mad.size);
	memset(at, 0, zeros);
	return at + zeros;
}

static __u8 *put_packet(__u8 *at, const struct rdmt_event *event)
{
	const struct rdmatrace_packet *packet = event->body;
	unsigned int protocol = le16_to_cpu(packet->protocol);
	const char *tags = protocol == ETH_P_IP ? UPPER_PDU_IPV4 :
			   protocol == ETH_P_IPV6 ? UPPER_PDU_IPV6 : UPPER_PDU_ARP;

	at = mempcpy(at, tags, UPPER_PDU_SIZE(UPPER_PDU_IPV4));
	return mempcpy(at, event->data, event->data_size);
}

struct rdmt_frame rdmt_frame_build(__u8 *at, const struct rdmt_event *event)
{
	struct rdmt_frame frame = { .direction = direction(event) };
	const struct rdmatrace_packet *packet = event->body;

	if (!is_packet(rdmt_event_wire(event))) {
		frame.size = put_mad(at, event) - at;
		return frame;
	}
	frame.size = put_packet(at, event) - at;
	if (le32_to_cpu(packet->full_size) > event->data_size)
		frame.missing = le32_to_cpu(packet->full_size) - event->data_size;
	return frame;
}
