// SPDX-License-Identifier: GPL-2.0
/* Sinks: writes each kind of field as `key=value` or as JSON. format.h describes the interface. */
#include "walk.h"

static inline bool is_json(const struct rdmt_sink *sink)
{
	return sink->style == RDMT_JSON;
}

/*
 * Returns true if a value of @room bytes fits, and otherwise marks the line as cut. For a short
 * value @room may be 0, because RDMT_SINK_RESERVE holds it.
 */
static inline bool has_room(struct rdmt_sink *sink, size_t room)
{
	if (sink->limit - sink->at >= (long)room)
		return true;
	sink->cut = true;
	return false;
}

static inline char *json_comma(char *at)
{
	if (at[-1] != '{' && at[-1] != '[')
		*at++ = ',';
	return at;
}

/* Writes the separator and the key, and returns where the value goes. */
static inline char *put_key(const struct rdmt_sink *sink, struct rdmt_str key)
{
	char *at = sink->at;

	if (is_json(sink)) {
		at = json_comma(at);
		*at = '"';
		return rdmt_text_str(rdmt_text_str(at + 1, key), RDMT_STR("\":"));
	}
	*at++ = ' ';
	if (sink->prefix.len) {
		at = rdmt_text_str(at, sink->prefix);
		*at++ = '.';
	}
	at = rdmt_text_str(at, key);
	*at = '=';
	return at + 1;
}

static inline char *json_quote(const struct rdmt_sink *sink, char *at)
{
	if (is_json(sink))
		*at++ = '"';
	return at;
}

static inline char *open_string(const struct rdmt_sink *sink, struct rdmt_str key)
{
	return json_quote(sink, put_key(sink, key));
}

static inline void close_string(struct rdmt_sink *sink, char *at)
{
	sink->at = json_quote(sink, at);
}

size_t rdmt_sink_end(struct rdmt_sink *sink)
{
	char *at = sink->at;

	if (is_json(sink))
		*at++ = '}';
	else if (sink->cut)
		at = rdmt_text_str(at, RDMT_STR(" ..."));
	*at++ = '\n';
	return at - sink->start;
}

void rdmt_put_uint(struct rdmt_sink *sink, struct rdmt_str key, __u64 value)
{
	if (has_room(sink, 0))
		sink->at = rdmt_text_uint(put_key(sink, key), value);
}

void rdmt_put_int(struct rdmt_sink *sink, struct rdmt_str key, __s32 value)
{
	if (has_room(sink, 0))
		sink->at = rdmt_text_int(put_key(sink, key), value);
}

void rdmt_put_bool(struct rdmt_sink *sink, struct rdmt_str key, bool value)
{
	if (has_room(sink, 0))
		sink->at = rdmt_text_str(put_key(sink, key),
					 value ? RDMT_STR("true") : RDMT_STR("false"));
}

void rdmt_put_hex(struct rdmt_sink *sink, struct rdmt_str key, __u32 value)
{
	if (is_json(sink))
		rdmt_put_uint(sink, key, value);
	else if (has_room(sink, 0))
		sink->at = rdmt_text_hex(put_key(sink, key), value);
}

void rdmt_put_hex64(struct rdmt_sink *sink, struct rdmt_str key, __u64 value)
{
	if (has_room(sink, 0))
		close_string(sink, rdmt_text_hex(open_string(sink, key), value));
}

void rdmt_put_time(struct rdmt_sink *sink, struct rdmt_str key, __u64 real_ns)
{
	if (has_room(sink, 0))
		close_string(sink, rdmt_text_time(open_string(sink, key), real_ns, is_json(sink)));
}

void rdmt_put_earlier_time(struct rdmt_sink *sink, struct rdmt_str key,
			   const struct rdmatrace_header *header, __le64 mono_ns)
{
	__u64 age_ns = le64_to_cpu(header->mono_ns) - le64_to_cpu(mono_ns);

	rdmt_put_time(sink, key, le64_to_cpu(header->real_ns) - age_ns);
}

void rdmt_put_bytes(struct rdmt_sink *sink, struct rdmt_str key, struct rdmt_bytes bytes)
{
	if (has_room(sink, 2 * (size_t)bytes.size))
		close_string(sink, rdmt_text_bytes(open_string(sink, key), bytes));
}

void rdmt_put_str(struct rdmt_sink *sink, struct rdmt_str key, struct rdmt_str str)
{
	if (has_room(sink, str.len))
		close_string(sink, rdmt_text_str(open_string(sink, key), str));
}

void rdmt_put_name(struct rdmt_sink *sink, struct rdmt_str key, const char *text, size_t size)
{
	char *at;

	if (!size || !text[0] || !has_room(sink, RDMT_ESCAPED_MAX(size)))
		return;
	at = put_key(sink, key);
	sink->at = is_json(sink) ? rdmt_text_json(at, text, size) : rdmt_text_word(at, text, size);
}

void rdmt_put_quoted(struct rdmt_sink *sink, struct rdmt_str key, const char *text, size_t size)
{
	/* An escaped byte takes up to four bytes in text, and six in JSON. */
	if (is_json(sink) && has_room(sink, RDMT_ESCAPED_MAX(size)))
		sink->at = rdmt_text_json(put_key(sink, key), text, size);
	else if (!is_json(sink) && has_room(sink, 4 * size))
		sink->at = rdmt_text_quoted(put_key(sink, key), text, size);
}

static inline char *name_or_number(const struct rdmt_sink *sink, char *at,
				   const struct rdmt_names *names, __u32 value)
{
	const struct rdmt_str *name = rdmt_name_find(names, value);

	if (name)
		return rdmt_text_str(at, *name);
	return names->hex && !is_json(sink) ? rdmt_text_hex(at, value) : rdmt_text_uint(at, value);
}

void rdmt_put_enum(struct rdmt_sink *sink, struct rdmt_str key, const struct rdmt_names *names,
		   __u32 value)
{
	if (has_room(sink, 0))
		close_string(sink, name_or_number(sink, open_string(sink, key), names, value));
}

void rdmt_put_main(struct rdmt_sink *sink, struct rdmt_str key, const struct rdmt_names *names,
		   __u32 value)
{
	if (is_json(sink)) {
		rdmt_put_enum(sink, key, names, value);
	} else if (has_room(sink, 0)) {
		*sink->at = ' ';
		sink->at = name_or_number(sink, sink->at + 1, names, value);
	}
}

void rdmt_put_no_main(struct rdmt_sink *sink)
{
	if (!is_json(sink) && has_room(sink, 0))
		sink->at = rdmt_text_str(sink->at, RDMT_STR(" -"));
}

void rdmt_put_coded(struct rdmt_sink *sink, struct rdmt_str key, struct rdmt_str code_key,
		    const struct rdmt_names *names, __u32 value)
{
	if (!has_room(sink, 0))
		return;
	rdmt_put_enum(sink, key, names, value);
	if (is_json(sink)) {
		rdmt_put_uint(sink, code_key, value);
	} else if (rdmt_name_find(names, value)) {
		*sink->at = '(';
		sink->at = rdmt_text_uint(sink->at + 1, value);
		*sink->at++ = ')';
	}
}

void rdmt_put_flags(struct rdmt_sink *sink, struct rdmt_str key, const struct rdmt_names *names,
		    __u32 flags)
{
	if (!has_room(sink, 0))
		return;
	sink->at = put_key(sink, key);
	if (is_json(sink))
		*sink->at++ = '[';
	else if (!flags)
		*sink->at++ = '-';
	while (flags && has_room(sink, 0)) {
		__u32 lowest = flags & -flags;

		close_string(sink, name_or_number(sink, json_quote(sink, sink->at), names, lowest));
		flags -= lowest;
		if (flags)
			*sink->at++ = ',';
	}
	rdmt_close_array(sink);
}

void rdmt_put_addr(struct rdmt_sink *sink, struct rdmt_str key, enum rdmatrace_family family,
		   const __u8 addr[16])
{
	if (has_room(sink, 0))
		close_string(sink, rdmt_text_addr(open_string(sink, key), family, addr));
}

void rdmt_put_gid(struct rdmt_sink *sink, struct rdmt_str key, struct rdmt_bytes bytes,
		  unsigned int offset)
{
	__u8 gid[16];

	rdmt_copy_gid(gid, bytes, offset);
	rdmt_put_addr(sink, key, RDMATRACE_AF_GID, gid);
}

static inline void put_endpoint(struct rdmt_sink *sink, struct rdmt_str key,
				struct rdmt_str port_key, struct rdmt_endpoint end)
{
	if (end.family && !is_json(sink)) {
		if (has_room(sink, 0))
			sink->at = rdmt_text_endpoint(put_key(sink, key), end.family, end.addr,
						      end.port);
		return;
	}
	if (end.family)
		rdmt_put_addr(sink, key, end.family, end.addr);
	if (end.port)
		rdmt_put_uint(sink, port_key, end.port);
}

void rdmt_put_src(struct rdmt_sink *sink, struct rdmt_endpoint endpoint)
{
	put_endpoint(sink, KEY("src"), KEY("sport"), endpoint);
}

void rdmt_put_dst(struct rdmt_sink *sink, struct rdmt_endpoint endpoint)
{
	put_endpoint(sink, KEY("dst"), KEY("dport"), endpoint);
}

void rdmt_put_owner(struct rdmt_sink *sink, const char owner[RDMATRACE_OWNER_LEN], __u32 pid)
{
	char *at;

	if (is_json(sink) || !owner[0]) {
		rdmt_put_name(sink, KEY("owner"), owner, RDMATRACE_OWNER_LEN);
		if (pid)
			rdmt_put_uint(sink, KEY("pid"), pid);
		return;
	}
	if (!has_room(sink, RDMT_ESCAPED_MAX(RDMATRACE_OWNER_LEN)))
		return;
	at = rdmt_text_word(put_key(sink, KEY("owner")), owner, RDMATRACE_OWNER_LEN);
	if (pid) {
		*at = '[';
		at = rdmt_text_uint(at + 1, pid);
		*at++ = ']';
	}
	sink->at = at;
}

static void open_json(struct rdmt_sink *sink, struct rdmt_str key, char bracket)
{
	if (!has_room(sink, 0))
		return;
	sink->at = put_key(sink, key);
	*sink->at++ = bracket;
}

static void close_json(struct rdmt_sink *sink, char bracket)
{
	if (is_json(sink) && has_room(sink, 0))
		*sink->at++ = bracket;
}

void rdmt_open_object(struct rdmt_sink *sink, struct rdmt_str key)
{
	if (is_json(sink))
		open_json(sink, key, '{');
	else
		sink->prefix = key;
}

void rdmt_close_object(struct rdmt_sink *sink)
{
	close_json(sink, '}');
	sink->prefix.len = 0;
}

void rdmt_open_array(struct rdmt_sink *sink, struct rdmt_str key)
{
	if (is_json(sink))
		open_json(sink, key, '[');
}

void rdmt_open_item(struct rdmt_sink *sink, struct rdmt_str item_key)
{
	if (!is_json(sink)) {
		sink->prefix = item_key;
	} else if (has_room(sink, 0)) {
		sink->at = json_comma(sink->at);
		*sink->at++ = '{';
	}
}

void rdmt_close_array(struct rdmt_sink *sink)
{
	close_json(sink, ']');
}

/* Fields of a structure on the wire, as a table describes them. */

#define TIMEOUT_EXPONENT_MAX	40

/* Reads a field of up to 32 bits. No such field in the layouts spans more than four bytes. */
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
