/* SPDX-License-Identifier: GPL-2.0 */
/* Structures on the wire, as tables of big-endian fields. */
#ifndef RDMT_LAYOUT_H
#define RDMT_LAYOUT_H

#include "sink.h"

enum rdmt_field_kind {
	RDMT_FIELD_UINT,
	RDMT_FIELD_HEX,
	RDMT_FIELD_HEX64,
	RDMT_FIELD_GID,
	RDMT_FIELD_BYTES,	/* without trailing zeros, and left out if that is all */
	RDMT_FIELD_ENUM,
	RDMT_FIELD_MTU,		/* in bytes */
	RDMT_FIELD_US,		/* a time-out's exponent, in microseconds */
	RDMT_FIELD_ACK_US,	/* the same, where 0 means none */
};

/* Bit 0 is the most significant one. */
#define PLACE(byte, bit, bits)	(((byte) * 8 + (bit)) << 16 | (bits))
#define PLACE_BYTE(place)	((place) >> 19)
#define PLACE_BIT(place)	((place) >> 16 & 7)
#define PLACE_BITS(place)	((place) & 0xffff)

struct rdmt_field {
	struct rdmt_str key;
	const struct rdmt_names *names;
	__u32 place;
	enum rdmt_field_kind kind;
};

struct rdmt_layout_table {
	const struct rdmt_field *fields;
	unsigned int count;
};

#define LAYOUT(fields)	{ fields, sizeof(fields) / sizeof(struct rdmt_field) }

void rdmt_put_fields(struct rdmt_sink *sink, const struct rdmt_layout_table *layout,
		     struct rdmt_bytes bytes);

#endif
