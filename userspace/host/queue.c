// SPDX-License-Identifier: GPL-2.0
/* Holds records that the reader has made or read itself, until they are merged with events. */
#include "host/host.h"

void *record_queue_reserve(struct record_queue *queue, size_t size)
{
	if (queue->at == queue->size) {
		queue->at = 0;
		queue->size = 0;
	}
	if (queue->size + size > queue->capacity) {
		queue->capacity = 2 * queue->size + size;
		queue->bytes = rdmt_realloc(queue->bytes, queue->capacity, 1);
	}
	return queue->bytes + queue->size;
}

void record_queue_put(struct record_queue *queue, const void *bytes, size_t size)
{
	if (size)
		memcpy(record_queue_reserve(queue, size), bytes, size);
	queue->size += size;
}

void record_queue_copy(struct record_queue *queue, const struct rdmatrace_header *record)
{
	record_queue_put(queue, record, le16_to_cpu(record->size));
}

void record_queue_move(struct record_queue *queue, struct record_queue *from)
{
	struct rdmt_item item;

	while (record_queue_next(from, &item)) {
		size_t size = le16_to_cpu(item.event.header->size);
		struct rdmatrace_header *copy;

		record_queue_copy(queue, item.event.header);
		copy = (void *)(queue->bytes + queue->size - size);
		copy->mono_ns = cpu_to_le64(rdmt_monotonic_ns());
		copy->real_ns = cpu_to_le64(rdmt_now_ns());
	}
}

/* RDMATRACE_SNAPSHOT marks the record as one that was never in the module's rings. */
void record_queue_add(struct record_queue *queue, const struct record_parts *parts)
{
	__u64 now_ns = rdmt_monotonic_ns(), mono_ns = parts->mono_ns ?: now_ns;
	size_t conn_size = parts->conn ? sizeof(*parts->conn) : 0;
	size_t body_size = rdmt_body_size(parts->type);
	size_t dev_len = strnlen(parts->dev, RDMATRACE_DEV_LEN);
	size_t size = sizeof(struct rdmatrace_header) + conn_size + body_size + padded(dev_len) +
		      padded(parts->data_size);
	const struct rdmatrace_header header = {
		.size = cpu_to_le16(size),
		.type = cpu_to_le16(parts->type),
		.flags = cpu_to_le16(RDMATRACE_SNAPSHOT | (parts->error ? RDMATRACE_ERROR : 0)),
		.mono_ns = cpu_to_le64(mono_ns),
		.real_ns = cpu_to_le64(rdmt_now_ns() - (now_ns - mono_ns)),
		.dev_port = cpu_to_le16(parts->dev_port),
		.dev_size = padded(dev_len),
		.conn_size = conn_size,
		.body_size = cpu_to_le16(body_size),
		.data_size = cpu_to_le16(parts->data_size),
	};
	__u8 *at = memset(record_queue_reserve(queue, size), 0, size);

	at = mempcpy(at, &header, sizeof(header));
	if (parts->conn)
		at = mempcpy(at, parts->conn, conn_size);
	at = mempcpy(at, parts->body, body_size);
	memcpy(at, parts->dev, dev_len);
	if (parts->data_size)
		memcpy(at + padded(dev_len), parts->data, parts->data_size);
	queue->size += size;
}

bool record_queue_next(struct record_queue *queue, struct rdmt_item *item)
{
	while (queue->size - queue->at >= sizeof(struct rdmatrace_header)) {
		const struct rdmatrace_header *header = (void *)(queue->bytes + queue->at);
		size_t size = le16_to_cpu(header->size);
		enum rdmt_parse_result result;

		if (size > queue->size - queue->at)
			break;
		*item = (struct rdmt_item){ .source = queue->source };
		result = rdmt_event_parse(&item->event, header, size, &queue->widened);
		if (result == RDMT_MALFORMED)
			break;
		queue->at += size;
		if (result == RDMT_PARSED)
			return true;
	}
	queue->at = queue->size;
	return false;
}

void record_queue_free(struct record_queue *queue)
{
	free(queue->bytes);
}
