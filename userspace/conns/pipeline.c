// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include "conns/conns.h"
#include "conns/rules/rules.h"
#include "util/util.h"

/* Enough for a request and every repeat of it. A peer could send any number with one key. */
#define ENDS_MAX	64

void agenda_init(struct agenda *agenda)
{
	agenda->all = (struct hash_table){};
	TAILQ_INIT(&agenda->queue);
}

void agenda_free(struct agenda *agenda)
{
	hash_clear(&agenda->all, free);
}

struct watched *agenda_entry(struct agenda *agenda, struct end *end)
{
	uint64_t hash = hash_number(0, (uintptr_t)end);
	struct watched *watched = hash_first(&agenda->all, hash);

	while (watched && watched->end != end)
		watched = hash_next(&watched->by_end);
	if (!watched) {
		watched = rdmt_alloc(1, sizeof(*watched));
		watched->end = end;
		hash_add(&agenda->all, &watched->by_end, hash);
	}
	return watched;
}

static void stop_waiting(struct agenda *agenda, struct watched *watched)
{
	if (watched->due_ns)
		TAILQ_REMOVE(&agenda->queue, watched, queue);
	watched->due_ns = 0;
	watched->has_clue = false;
}

void agenda_remove(struct agenda *agenda, struct watched *watched)
{
	stop_waiting(agenda, watched);
	hash_remove(&agenda->all, &watched->by_end);
	free(watched);
}

void agenda_judge_later(struct agenda *agenda, struct watched *watched, uint64_t now_ns,
			bool has_clue)
{
	if (watched->due_ns && (watched->has_clue || !has_clue))
		return;
	stop_waiting(agenda, watched);
	/* A capture can claim any time, even one that would make the sum wrap round. */
	watched->due_ns = now_ns < UINT64_MAX - JUDGING_DELAY_NS ? now_ns + JUDGING_DELAY_NS :
								   UINT64_MAX;
	watched->has_clue = has_clue;
	TAILQ_INSERT_TAIL(&agenda->queue, watched, queue);
}

struct watched *agenda_take_due(struct agenda *agenda, uint64_t now_ns)
{
	struct watched *first = TAILQ_FIRST(&agenda->queue);

	if (!first || first->due_ns > now_ns)
		return NULL;
	stop_waiting(agenda, first);
	return first;
}

void pipeline_free(struct pipeline *pipeline)
{
	tracker_free(&pipeline->tracker);
	deliveries_free(&pipeline->deliveries);
	unpaired_free(&pipeline->unpaired);
}

void connection_judge(struct pipeline *pipeline, struct connection *connection)
{
	for (struct end *end = connection->ends; end; end = end->next) {
		end->peer = NULL;
		judge_end(end);
	}
	pair_ends(connection->ends);
	/* What lies behind a broken QP can show at its peer. */
	for (struct end *end = connection->ends; end; end = end->next) {
		if (end->direct)
			find_mismatch(&pipeline->unpaired, end);
		if (end->direct || end_clue(end, CLUE_QP_FAILED))
			judge_end(end);
	}
	weigh_peer_causes(connection->ends);
	for (struct end *end = connection->ends; end; end = end->next) {
		deliveries_note_end(&pipeline->deliveries, end);
		find_lost_message(&pipeline->deliveries, end);
	}
}

void connection_free(struct connection *connection)
{
	for (struct end *end = connection->ends, *next; end; end = next) {
		next = end->next;
		end_free(end);
	}
	free(connection);
}

static void close_to_new_ends(struct pipeline *pipeline, struct connection *connection)
{
	if (connection->joinable)
		hash_remove(&pipeline->connections, &connection->by_key);
	connection->joinable = false;
}

static struct connection *find_or_add_connection(struct pipeline *pipeline, uint64_t key)
{
	struct connection *connection;

	if (key)
		connection = hash_get(&pipeline->connections, hash_number(0, key),
				      sizeof(*connection));
	else
		connection = rdmt_alloc(1, sizeof(*connection));
	connection->key = key;
	connection->joinable = key;
	return connection;
}

static void update_unpaired(struct pipeline *pipeline, struct connection *connection,
			    struct end *newcomer)
{
	for (struct end *end = connection->ends; end; end = end->next) {
		if (direct_ends_name_each_other(newcomer, end) &&
		    direct_ends_overlap(newcomer, end)) {
			unpaired_remove(&pipeline->unpaired, end);
			return;
		}
	}
	unpaired_add(&pipeline->unpaired, newcomer);
}

/* An end joins while it is open, so that its peer does not leave the pipeline without it. */
static void join(struct pipeline *pipeline, struct end *end)
{
	struct connection *connection = find_or_add_connection(pipeline, pairing_key(end));
	struct end **last = &connection->ends;

	while (*last)
		last = &(*last)->next;
	*last = end;
	if (end->direct)
		update_unpaired(pipeline, connection, end);
	end->connection = connection;
	connection->unfinished++;
	if (++connection->end_count == ENDS_MAX)
		close_to_new_ends(pipeline, connection);
}

static bool lacks_a_peer(const struct connection *connection)
{
	for (const struct end *end = connection->ends; end; end = end->next)
		if (!end->peer)
			return true;
	return false;
}

static void hand_over(struct pipeline *pipeline, struct connection *connection)
{
	/* Judge again: a later unpaired QP may reveal a QP-number mismatch. */
	if (pipeline->unpaired.by_self.count && pipeline->setup.wait_for_peers)
		connection_judge(pipeline, connection);
	for (struct end *end = connection->ends; end; end = end->next)
		unpaired_remove(&pipeline->unpaired, end);
	close_to_new_ends(pipeline, connection);
	pipeline->setup.consume(pipeline->setup.consumer, connection);
}

/* The connection has one end fewer to wait for. */
static void count_down(struct pipeline *pipeline, struct connection *connection)
{
	if (--connection->unfinished)
		return;
	connection_judge(pipeline, connection);
	if (!pipeline->setup.wait_for_peers || !connection->joinable || !lacks_a_peer(connection))
		hand_over(pipeline, connection);
}

static void finish(struct pipeline *pipeline, struct end *end)
{
	if (!end->connection)
		join(pipeline, end);
	count_down(pipeline, end->connection);
}

/* An id whose request could not be sent may try again, with a new transaction id. */
static void leave(struct pipeline *pipeline, struct end *end)
{
	struct connection *connection = end->connection;
	struct end **link = &connection->ends;

	while (*link != end)
		link = &(*link)->next;
	*link = end->next;
	end->next = NULL;
	end->connection = NULL;
	unpaired_remove(&pipeline->unpaired, end);
	if (--connection->end_count) {
		count_down(pipeline, connection);
	} else {
		close_to_new_ends(pipeline, connection);
		connection_free(connection);
	}
}

static void tell_change(struct pipeline *pipeline, struct end *end)
{
	if (!pipeline->setup.changed)
		return;
	if (!end->connection)
		join(pipeline, end);
	pipeline->setup.changed(pipeline->setup.consumer, end);
}

static void tell_touch(struct tracker *tracker, struct end *end)
{
	tell_change((struct pipeline *)((char *)tracker - offsetof(struct pipeline, tracker)), end);
}

void pipeline_init(struct pipeline *pipeline, const struct pipeline_setup *setup)
{
	*pipeline = (struct pipeline){ .setup = *setup };
	tracker_init(&pipeline->tracker, setup->keep_timelines);
	pipeline->tracker.touched = tell_touch;
}

void pipeline_advance(struct pipeline *pipeline, const struct rdmt_source *source, uint64_t now_ns)
{
	struct load *load = tracker_load(&pipeline->tracker, source);
	struct end *end;

	if (now_ns > load->last_ns)
		load->last_ns = now_ns;
	while ((end = tracker_take_finished(&pipeline->tracker)))
		finish(pipeline, end);
}

struct end *pipeline_add(struct pipeline *pipeline, const struct rdmt_item *item)
{
	struct load *load = tracker_load(&pipeline->tracker, item->source);
	const struct rdmt_event *event = &item->event;
	struct end *end;

	while ((end = tracker_take_finished(&pipeline->tracker)))
		finish(pipeline, end);

	end = tracker_note(&pipeline->tracker, load, item);
	if (end && end->connection && end->connection->key != pairing_key(end))
		leave(pipeline, end);
	if (end && !end->connection && pairing_key(end))
		join(pipeline, end);
	if (end && (end->clues || (end->direct && end->ended_ns)))
		tell_change(pipeline, end);
	if (!end && !event->conn)
		deliveries_note_record(&pipeline->deliveries, load, event);
	return end;
}

void pipeline_flush(struct pipeline *pipeline)
{
	struct connection *connection;
	struct end *end;
	size_t cursor = 0;

	while ((end = tracker_take_any(&pipeline->tracker)))
		finish(pipeline, end);
	while ((connection = hash_any(&pipeline->connections, &cursor)))
		hand_over(pipeline, connection);
	hash_clear(&pipeline->connections, NULL);
}
