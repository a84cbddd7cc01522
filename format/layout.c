// SPDX-License-Identifier: GPL-2.0
/* Reads fields off the wire as a table describes them. */
#include "format.h"
#include "walk.h"

#define TIMEOUT_EXPONENT_MAX	40

/* No field of up to 32 bits spans more than four bytes. */
static __u32 field_value(const struct rdmt_field *field, struct rdmt_bytes bytes)
{
	__u32 word = rdmt_be32(bytes, PLACE_BYTE(field->place));

	return word << PLACE_BIT(field->place) >> (32 - PLACE_BITS(field->place));
}

static void put_number(struct rdmt_sink *sink, const struct rdmt_field *field, __u32 value)
{
	switch (field->kind) {
	case RDMT_FIELD_HEX:
		rdmt_put_hex(sink, field->key, value);
		break;
	case RDMT_FIELD_ENUM:
		rdmt_put_enum(sink, field->key, field->names, value);
		break;
	case RDMT_FIELD_MTU:
		if (rdmt_mtu_bytes(value))
			rdmt_put_uint(sink, field->key, rdmt_mtu_bytes(value));
		break;
	case RDMT_FIELD_US:
	case RDMT_FIELD_ACK_US:
		if (value <= TIMEOUT_EXPONENT_MAX && (value || field->kind == RDMT_FIELD_US))
			rdmt_put_uint(sink, field->key, rdmt_timeout_us(value));
		break;
	default:
		rdmt_put_uint(sink, field->key, value);
	}
}

static void put_field(struct rdmt_sink *sink, const struct rdmt_field *field,
		      struct rdmt_bytes bytes)
{
	unsigned int offset = PLACE_BYTE(field->place);

	switch (field->kind) {
	case RDMT_FIELD_HEX64:
		rdmt_put_hex64(sink, field->key, rdmt_be64(bytes, offset));
		break;
	case RDMT_FIELD_GID:
		rdmt_put_gid(sink, field->key, bytes, offset);
		break;
	case RDMT_FIELD_BYTES:
		bytes = rdmt_slice(bytes, offset, PLACE_BITS(field->place) / 8);
		if (bytes.size)
			rdmt_put_bytes(sink, field->key, bytes);
		break;
	default:
		put_number(sink, field, field_value(field, bytes));
	}
}

void rdmt_put_fields(struct rdmt_sink *sink, const struct rdmt_layout_table *layout,
		     struct rdmt_bytes bytes)
{
	unsigned int i;

	for (i = 0; i < layout->count; i++)
		put_field(sink, &layout->fields[i], bytes);
}
