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

struct rdmt_field {
	struct rdmt_str key;
	const struct rdmt_names *names;
	__u16 first_bit;	/* counted from the most significant one */
	__u16 bits;
	enum rdmt_field_kind kind;
};

struct rdmt_layout_table {
	const struct rdmt_field *fields;
	unsigned int count;
};

#define LAYOUT(fields)	{ fields, ARRAY_SIZE(fields) }

void rdmt_put_fields(struct rdmt_sink *sink, const struct rdmt_layout_table *layout,
		     struct rdmt_bytes bytes);

#endif
