// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "input/input.h"
#include "recording.h"
#include "util/util.h"

static size_t aligned(size_t size)
{
	return (size + RDMATRACE_ALIGN - 1) / RDMATRACE_ALIGN * RDMATRACE_ALIGN;
}

static char *append(char *at, const void *part, size_t size)
{
	if (size)
		memcpy(at, part, size);
	return at + aligned(size);
}

void recording_add(struct recording *recording, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmatrace_header header = *event->header;
	size_t body_size = rdmt_body_size(event->type), size;
	struct rdmt_item *copy;
	char *record, *at;

	header.type = cpu_to_le16(event->type);
	header.conn_size = event->conn ? sizeof(*event->conn) : 0;
	header.body_size = cpu_to_le16(body_size);
	header.dev_size = aligned(event->dev_len);
	header.data_size = cpu_to_le16(event->data_size);
	size = sizeof(header) + header.conn_size + body_size + header.dev_size +
	       aligned(event->data_size) + (event->cgroup_len ? aligned(event->cgroup_len + 1) : 0);
	header.size = cpu_to_le16(size);

	record = rdmt_alloc(1, size);
	at = append(append(record, &header, sizeof(header)), event->conn, header.conn_size);
	at = append(append(at, event->body, body_size), event->dev, event->dev_len);
	append(append(at, event->data, event->data_size), event->cgroup, event->cgroup_len);

	recording->items = array_grow(recording->items, recording->count, sizeof(*copy));
	copy = &recording->items[recording->count++];
	*copy = *item;
	if (rdmt_event_parse(&copy->event, record, size, NULL) != RDMT_PARSED)
		abort();
}

struct recording recording_load(char **paths, size_t count)
{
	const struct rdmt_input_request request = {
		.captures = (const char **)paths,
		.capture_count = count,
	};
	struct rdmt_input *input = rdmt_input_open(&request, RDMT_LOAD_AFTER_LOAD);
	struct recording recording = {};
	enum rdmt_input_result result;
	struct rdmt_item item;

	if (!input)
		exit(EXIT_FAILURE);
	while ((result = rdmt_input_next(input, &item)) != RDMT_INPUT_END)
		if (result == RDMT_INPUT_EVENT)
			recording_add(&recording, &item);
	if (rdmt_input_close(input) || !recording.count) {
		rdmt_message("%s is of no use", paths[0]);
		exit(EXIT_FAILURE);
	}
	return recording;
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->count; i++)
		free((void *)recording->items[i].event.header);
	free(recording->items);
	*recording = (struct recording){};
}
