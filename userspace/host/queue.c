// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "host/host.h"
#include "redact/redact.h"

static size_t padded(size_t size)
{
	return (size + RDMATRACE_ALIGN - 1) / RDMATRACE_ALIGN * RDMATRACE_ALIGN;
}

void *rdmt_made_reserve(struct rdmt_made *made, size_t size)
{
	if (made->at == made->size) {
		made->at = 0;
		made->size = 0;
	}
	if (made->size + size > made->capacity) {
		made->capacity = 2 * made->size + size;
		made->bytes = rdmt_realloc(made->bytes, made->capacity, 1);
	}
	return made->bytes + made->size;
}

void rdmt_made_copy(struct rdmt_made *made, const struct rdmatrace_header *record)
{
	size_t size = le16_to_cpu(record->size);

	memcpy(rdmt_made_reserve(made, size), record, size);
	made->size += size;
}

void rdmt_made_add(struct rdmt_made *made, const struct rdmt_draft *draft)
{
	size_t conn_size = draft->conn ? sizeof(*draft->conn) : 0;
	size_t body_size = rdmt_body_size(draft->type);
	size_t dev_len = strnlen(draft->dev, RDMATRACE_DEV_LEN);
	size_t size = sizeof(struct rdmatrace_header) + conn_size + body_size + padded(dev_len) +
		      padded(draft->data_size);
	const struct rdmatrace_header header = {
		.size = cpu_to_le16(size),
		.type = cpu_to_le16(draft->type),
		.flags = cpu_to_le16(RDMATRACE_SNAPSHOT | (draft->error ? RDMATRACE_ERROR : 0)),
		.mono_ns = cpu_to_le64(rdmt_monotonic_ns()),
		.real_ns = cpu_to_le64(rdmt_now_ns()),
		.dev_port = cpu_to_le16(draft->dev_port),
		.dev_size = padded(dev_len),
		.conn_size = conn_size,
		.body_size = cpu_to_le16(body_size),
		.data_size = cpu_to_le16(draft->data_size),
	};
	__u8 *at = memset(rdmt_made_reserve(made, size), 0, size);

	at = mempcpy(at, &header, sizeof(header));
	if (draft->conn)
		at = mempcpy(at, draft->conn, conn_size);
	at = mempcpy(at, draft->body, body_size);
	memcpy(at, draft->dev, dev_len);
	if (draft->data_size)
		memcpy(at + padded(dev_len), draft->data, draft->data_size);
	made->size += size;
}

bool rdmt_made_take(struct rdmt_made *made, struct rdmt_item *item)
{
	const struct rdmatrace_header *header;

	while ((header = rdmt_made_peek(made))) {
		size_t size = le16_to_cpu(header->size);
		enum rdmt_parse_result result;

		if (size > made->size - made->at)
			break;
		/* The module is the only source when it is read. */
		*item = (struct rdmt_item){ .source = rdmt_source_at(0) };
		result = rdmt_event_parse(&item->event, header, size, &made->widened);
		if (result == RDMT_MALFORMED)
			break;
		made->at += size;
		if (result == RDMT_PARSED)
			return true;
	}
	made->at = made->size;
	return false;
}

bool rdmt_made_next(struct rdmt_made *made, struct rdmt_item *item)
{
	while (rdmt_made_take(made, item))
		if (rdmt_redact(item))
			return true;
	return false;
}

void rdmt_made_free(struct rdmt_made *made)
{
	free(made->bytes);
	*made = (struct rdmt_made){};
}
