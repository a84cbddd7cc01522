/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pcapng, and of Wireshark's Upper PDU link type, that captures use. */
#ifndef RDMT_PCAPNG_H
#define RDMT_PCAPNG_H

#include <stddef.h>

#include "format.h"
#include "util/source.h"

enum pcapng_block_type {
	PCAPNG_INTERFACE	= 1,
	PCAPNG_STATISTICS	= 5,
	PCAPNG_PACKET		= 6,
	PCAPNG_SECTION		= 0x0a0d0d0a,
};

#define PCAPNG_BYTE_ORDER	0x1a2b3c4d
#define PCAPNG_MAJOR		1

/* Offsets in a block, which starts with its type and size and ends with its size. */
enum {
	PCAPNG_BLOCK_SIZE	= 4,
	PCAPNG_BLOCK_MIN	= 12,

	PCAPNG_SECTION_ORDER	= 8,
	PCAPNG_SECTION_MAJOR	= 12,
	PCAPNG_SECTION_OPTIONS	= 24,

	PCAPNG_INTERFACE_LINK	= 8,
	PCAPNG_INTERFACE_OPTIONS = 16,

	PCAPNG_STATISTICS_INTERFACE = 8,
	PCAPNG_STATISTICS_OPTIONS = 20,

	PCAPNG_PACKET_INTERFACE	= 8,
	PCAPNG_PACKET_TIME	= 12,
	PCAPNG_PACKET_CAPTURED	= 20,
	PCAPNG_PACKET_LENGTH	= 24,
	PCAPNG_PACKET_DATA	= 28,
};

enum pcapng_option {
	PCAPNG_OPT_END		= 0,
	PCAPNG_OPT_COMMENT	= 1,
	PCAPNG_SHB_USERAPPL	= 4,
	PCAPNG_IF_NAME		= 2,
	PCAPNG_IF_DESCRIPTION	= 3,
	PCAPNG_IF_TSRESOL	= 9,
	PCAPNG_IF_OS		= 12,
	PCAPNG_EPB_FLAGS	= 2,
};

enum pcapng_direction {
	PCAPNG_INBOUND		= 1,
	PCAPNG_OUTBOUND		= 2,
};

#define PCAPNG_NANOSECONDS	9
#define LINKTYPE_UPPER_PDU	252

/*
 * A tag is a big-endian type and length, then its value; four zeros end the list.
 * Type 12 names the dissector, and 33 fills the Protocol column.
 */
#define UPPER_PDU_RECORD	"\0\14\0\4data\0\41\0\14rdmatrace\0\0\0\0\0\0\0"
#define UPPER_PDU_INFINIBAND	"\0\14\0\14infiniband\0\0\0\0\0\0"
#define UPPER_PDU_IPV4		"\0\14\0\4ip\0\0\0\0\0\0"
#define UPPER_PDU_IPV6		"\0\14\0\4ipv6\0\0\0\0"
#define UPPER_PDU_ARP		"\0\14\0\4arp\0\0\0\0\0"
#define UPPER_PDU_SIZE(tags)	(sizeof(tags) - 1)

static inline size_t pcapng_padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

/* A second copy of the MAD or IP packet in a record, framed so that Wireshark dissects it. */

struct rdmt_frame {
	size_t size;
	size_t missing;		/* bytes at its end that were not recorded */
	enum pcapng_direction direction;
};

/* Whether the event holds a MAD or a packet. */
bool rdmt_has_frame(const struct rdmt_event *event);
/* Writes the Upper PDU tags and the frame, at most RDMT_FRAME_MAX bytes. */
struct rdmt_frame rdmt_frame_build(__u8 *at, const struct rdmt_event *event);

#define RDMT_FRAME_MAX	RDMATRACE_RECORD_MAX

/* Writes captures, as docs/format.md describes them. */

struct rdmt_writer;

struct rdmt_rotation {
	__u64 file_size;	/* 0: one file, of any size */
	__u32 files;		/* 0: keep all */
};

/* Returns the ".gz" at the end of the path, or else its end. A rotated file's number goes there. */
const char *rdmt_gzip_suffix(const char *path);

/*
 * The path may be "-". @filters are those that the caller applies; they and the rotation may be
 * NULL. Each of these functions says why when it fails.
 */
struct rdmt_writer *rdmt_writer_open(const char *path, const struct rdmt_rotation *rotation,
				     const struct rdmt_filters *filters);
/* The source must come from rdmt_source_intern(). */
bool rdmt_writer_add(struct rdmt_writer *writer, const struct rdmt_item *item);
/*
 * Follows rdmt_writer_add() for the same source. Saves ordinary events from the span's start,
 * moves it on and returns their number. What it stops at is for rdmt_writer_add().
 */
size_t rdmt_writer_add_span(struct rdmt_writer *writer, struct rdmt_span *span);
bool rdmt_writer_flush(struct rdmt_writer *writer);
/* Fails if any write did, except to a closed pipe. */
bool rdmt_writer_close(struct rdmt_writer *writer);

#endif
