// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/util.h"
#include "verdicts.h"

static void keep(void *consumer, struct connection *connection)
{
	struct verdicts *verdicts = consumer;

	verdicts->connections = array_grow(verdicts->connections, verdicts->connection_count,
					   sizeof(struct connection *));
	verdicts->connections[verdicts->connection_count++] = connection;
	for (const struct end *end = connection->ends; end; end = end->next) {
		verdicts->ends = array_grow(verdicts->ends, verdicts->count, sizeof(struct end *));
		verdicts->ends[verdicts->count++] = end;
	}
}

struct verdicts *verdicts_begin(void)
{
	struct verdicts *verdicts = rdmt_alloc(1, sizeof(*verdicts));
	const struct pipeline_setup setup = {
		.wait_for_peers = true, .consume = keep, .consumer = verdicts,
	};

	pipeline_init(&verdicts->pipeline, &setup);
	return verdicts;
}

void verdicts_finish(struct verdicts *verdicts)
{
	pipeline_flush(&verdicts->pipeline);
	for (size_t i = 0; i < verdicts->connection_count; i++)
		connection_judge(&verdicts->pipeline, verdicts->connections[i]);
}

struct verdicts *verdicts_of(const struct recording *recording)
{
	struct verdicts *verdicts = verdicts_begin();

	for (size_t i = 0; i < recording->count; i++)
		pipeline_add(&verdicts->pipeline, &recording->items[i]);
	verdicts_finish(verdicts);
	return verdicts;
}

void verdicts_free(struct verdicts *verdicts)
{
	if (!verdicts)
		return;
	for (size_t i = 0; i < verdicts->connection_count; i++)
		connection_free(verdicts->connections[i]);
	pipeline_free(&verdicts->pipeline);
	free(verdicts->connections);
	free(verdicts->ends);
	free(verdicts);
}

const struct end *verdicts_find(const struct verdicts *verdicts, const struct rdmt_source *source,
				uint64_t serial)
{
	for (size_t i = 0; i < verdicts->count; i++)
		if (verdicts->ends[i]->load->source == source &&
		    verdicts->ends[i]->serial == serial)
			return verdicts->ends[i];
	return NULL;
}
