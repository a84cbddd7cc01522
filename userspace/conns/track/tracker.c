// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "util/util.h"

#define FINISHED_SLOTS	65536
/* The serials that ends without an entry get here are beyond any that the module gives. */
#define OWN_SERIALS	(1ULL << 63)

void tracker_init(struct tracker *tracker, bool keep_timelines)
{
	*tracker = (struct tracker){ .keep_timelines = keep_timelines };
	TAILQ_INIT(&tracker->open);
	TAILQ_INIT(&tracker->lingering);
}

void tracker_free(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->load_count; i++)
		if (tracker->loads[i])
			load_free(tracker->loads[i]);
	free(tracker->loads);
	free(tracker->finished);
	hash_clear(&tracker->ends, NULL);
	hash_clear(&tracker->keys, NULL);
}

struct load *tracker_load(struct tracker *tracker, const struct rdmt_source *source)
{
	struct load *load;

	if (source->index < tracker->load_count && tracker->loads[source->index])
		return tracker->loads[source->index];
	load = rdmt_alloc(1, sizeof(*load));
	while (tracker->load_count <= source->index)
		tracker->loads = array_grow(tracker->loads, tracker->load_count++,
					    sizeof(struct load *));
	load->source = source;
	TAILQ_INIT(&load->ends);
	tracker->loads[source->index] = load;
	return load;
}

static uint64_t hash_of(const struct load *load, uint64_t serial)
{
	return hash_number(load->source->index, serial);
}

static struct end *find(const struct tracker *tracker, const struct load *load, uint64_t serial)
{
	struct end *end = hash_first(&tracker->ends, hash_of(load, serial));

	while (end && (end->serial != serial || end->load != load))
		end = hash_next(&end->by_serial);
	return end ?: keys_find(&tracker->keys, key_of_number(load, KEY_OTHER_SERIAL, serial));
}

/* Serials count up, so the ends of one load take the slots in turn. */
static uint64_t *finished_slot(const struct tracker *tracker, const struct end *end)
{
	return &tracker->finished[(hash_of(end->load, 0) + end->serial) % FINISHED_SLOTS];
}

/*
 * Once an entry has seen both its id and its request from the start, all further records
 * will name it. Any other entry may be only half of an end.
 */
static bool may_be_a_piece(unsigned int flags, bool has_request)
{
	return !has_request || !(flags & RDMATRACE_CONN_HAS_ID) || flags & RDMATRACE_CONN_PARTIAL;
}

static struct end *new_end(const struct tracker *tracker, struct load *load, uint64_t serial)
{
	struct end *end = end_new(load, serial);

	end->timeline = tracker->keep_timelines ? rdmt_alloc(1, sizeof(*end->timeline)) : NULL;
	return end;
}

static struct end *add_end(struct tracker *tracker, struct end *end)
{
	end->order = tracker->ends_seen++;
	hash_add(&tracker->ends, &end->by_serial, hash_of(end->load, end->serial));
	TAILQ_INSERT_TAIL(&tracker->open, end, queue);
	TAILQ_INSERT_TAIL(&end->load->ends, end, of_load);
	return end;
}

static struct end *start_end(struct tracker *tracker, struct load *load,
			     const struct rdmt_item *item)
{
	struct end *end = new_end(tracker, load, le64_to_cpu(item->event.conn->serial));

	end_update(end, item);
	/* A message that comes after its end was handed over must not make a second end. */
	if (end_is_over(end) && tracker->finished &&
	    *finished_slot(tracker, end) == hash_of(load, end->serial)) {
		end_free(end);
		return NULL;
	}
	return add_end(tracker, end);
}

/*
 * The module may give an id one entry and its messages another, if it did not see them
 * begin together. Their addresses show that they are one end, which takes the id's serial.
 */
static struct end *find_other_piece(struct tracker *tracker, const struct load *load,
				    const struct rdmt_event *event)
{
	const struct rdmatrace_conn *conn = event->conn;
	bool has_id = conn->flags & RDMATRACE_CONN_HAS_ID;
	uint64_t serial = le64_to_cpu(conn->serial);
	struct end *end;

	if (!may_be_a_piece(conn->flags, conn->tid))
		return NULL;
	/* An entry that was made when ib_cm handled a request knows only the request's number. */
	end = keys_find(&tracker->keys, conn->dst_family ? key_of_addresses(load, conn) :
			key_of_number(load, KEY_REMOTE_ID, le32_to_cpu(conn->remote_id)));
	/* Of an end that is older than the module, perhaps only its QP's failure has been seen. */
	if (!end && conn->flags & RDMATRACE_CONN_PARTIAL &&
	    (has_id || rdmt_event_is_snapshot(event)))
		end = keys_find(&tracker->keys, key_of_qp(load, event));
	/* After an id has gone, only the last messages that it sent can still belong to it. */
	if (!end || (reached(&end->now, RDMATRACE_DID_DESTROY) &&
		     (end->tid || !(conn->flags & RDMATRACE_CONN_ACTIVE) || has_id)))
		return NULL;
	/* A client can use one port for one request after another. */
	if (end->tid && conn->tid && end->tid != le64_to_cpu(conn->tid))
		return NULL;
	/* Two ids are two ends. So are two entries for requests, if the first is done with. */
	if (has_id ? end_is(end, RDMATRACE_CONN_HAS_ID) :
		     !end_is(end, RDMATRACE_CONN_PARTIAL) && !rdmt_event_is_snapshot(event))
		return NULL;

	end->merged = true;
	end->flags |= RDMATRACE_CONN_PARTIAL;
	keys_add(&tracker->keys, end,
		 key_of_number(load, KEY_OTHER_SERIAL, has_id ? end->serial : serial));
	if (has_id) {
		hash_remove(&tracker->ends, &end->by_serial);
		end->serial = serial;
		hash_add(&tracker->ends, &end->by_serial, hash_of(load, serial));
	}
	return end;
}

static struct end *note_with_entry(struct tracker *tracker, struct load *load,
				   const struct rdmt_item *item)
{
	const struct rdmatrace_conn *conn = item->event.conn;
	struct end *end = find(tracker, load, le64_to_cpu(conn->serial)) ?:
			  find_other_piece(tracker, load, &item->event);

	if (!end)
		end = start_end(tracker, load, item);
	else if (!end_update(end, item))
		end = NULL;
	if (!end)
		return NULL;

	if (!may_be_a_piece(end->flags, end->tid))
		keys_remove_all(&tracker->keys, end);
	else if (!end->aliases)
		keys_add(&tracker->keys, end, key_of_addresses(load, conn));
	if (end_is(end, RDMATRACE_CONN_PARTIAL) && conn->qpn)
		keys_add(&tracker->keys, end, key_of_qp(load, &item->event));
	return end;
}

/* A QP without an entry is older than the module, or the table of QPs had no room for it. */
static struct end *note_lone_qp(struct tracker *tracker, struct load *load,
				const struct rdmt_item *item)
{
	struct rdmt_item adopted = *item;
	struct rdmatrace_conn conn;
	struct end *end;
	uint64_t key;

	if (!item->event.conn)
		return NULL;
	conn = *item->event.conn;
	key = key_of_qp(load, &item->event);
	end = keys_find(&tracker->keys, key);
	if (end && reached(&end->now, RDMATRACE_DID_DESTROY))
		end = NULL;
	if (!end && key && (conn.flags & RDMATRACE_CONN_DIRECT ||
			    item->event.type == RDMATRACE_QP_ERROR)) {
		end = add_end(tracker, new_end(tracker, load, OWN_SERIALS | tracker->ends_seen));
		keys_add(&tracker->keys, end, key);
	}
	if (!end)
		return NULL;
	conn.flags |= RDMATRACE_CONN_PARTIAL;
	/* An end with ports is an id's, which outlives its QP. */
	if (item->event.type == RDMATRACE_QP_DESTROY && !end->dst.port)
		conn.milestones |= cpu_to_le32(RDMATRACE_DID_DESTROY);
	adopted.event.conn = &conn;
	end->merged = true;
	end_update(end, &adopted);
	return end;
}

/* Failures that no connection can be blamed for are told of the port, in an end of their own. */
static struct end *note_counters(struct tracker *tracker, struct load *load, struct port *port,
				 const struct rdmt_event *event)
{
	const struct port_failures unclaimed = blame_ends(tracker, load, port, event);
	struct end *end;

	if (!unclaimed.count)
		return NULL;
	end = add_end(tracker, new_end(tracker, load, OWN_SERIALS | tracker->ends_seen));
	end->role = ROLE_PORT;
	end->now.milestones = RDMATRACE_FAILED;
	end->dev = port->dev;
	end->port = port->number;
	end->start_ns = le64_to_cpu(event->header->mono_ns);
	end->start_real_ns = le64_to_cpu(event->header->real_ns);
	end->last_ns = end->start_ns;
	if (unclaimed.suspect) {
		memcpy(end->owner, unclaimed.suspect->owner, sizeof(end->owner));
		end->pid = unclaimed.suspect->pid;
		end->uid_plus_one = unclaimed.suspect->uid_plus_one;
		end->cgroup = unclaimed.suspect->cgroup;
		end->matched = unclaimed.suspect->matched;
	}
	note_qp_failure(end, end->start_ns, FOUND_BY_COUNTERS,
			unclaimed.status)->qp_failure.counter = unclaimed.rise;
	timeline_note_outside(end, event);
	return end;
}

/* Takes a sample, or an event of a device, a port or a CQ. */
static struct end *note_shared(struct tracker *tracker, struct load *load,
			       const struct rdmt_event *event)
{
	struct port *port = port_of_record(load, event);

	if (port)
		port_note(port, event);
	if (event->type == RDMATRACE_DEV_EVENT)
		outages_note(tracker, load, port, event);
	if (event->type == RDMATRACE_PORT_COUNTERS && port)
		return note_counters(tracker, load, port, event);
	return NULL;
}

static struct end *note_orphan(struct tracker *tracker, struct load *load,
			       const struct rdmt_item *item)
{
	struct end *end = orphan_find_end(&tracker->keys, load, &item->event);
	struct rdmt_item adopted = *item;
	struct rdmatrace_conn conn;

	if (!end && !orphan_starts_end(&item->event))
		return NULL;
	if (!end)
		end = add_end(tracker, new_end(tracker, load, OWN_SERIALS | tracker->ends_seen));
	end->merged = true;
	conn = orphan_adopt(&tracker->keys, end, &item->event);
	adopted.event.conn = &conn;
	end_update(end, &adopted);
	return end;
}

static struct end *note_call(struct tracker *tracker, struct load *load,
			     const struct rdmt_item *item)
{
	uint64_t serial = call_serial(&tracker->keys, load, &item->event);
	struct end *end = serial ? find(tracker, load, serial) : NULL;

	if (!end && serial && call_starts_end(&item->event))
		end = add_end(tracker, new_end(tracker, load, serial));
	if (end)
		call_update(&tracker->keys, end, item);
	return end;
}

static void dequeue(struct tracker *tracker, struct end *end)
{
	TAILQ_REMOVE(end->lingering ? &tracker->lingering : &tracker->open, end, queue);
	tracker->lingering_count -= end->lingering;
}

/* An end can open again: a request that was dropped may be taken when it is repeated. */
static void requeue(struct tracker *tracker, struct end *end)
{
	bool over = end_is_over(end);

	if (!over && !end->lingering)
		return;
	dequeue(tracker, end);
	end->lingering = over;
	TAILQ_INSERT_TAIL(over ? &tracker->lingering : &tracker->open, end, queue);
	tracker->lingering_count += over;
}

/* How a record finds its end. All but the first go by the record's serial if it has one. */
enum route {
	NO_END,
	BY_SERIAL,	/* only so */
	BY_ADDRESSES,	/* those of the id, in its conn part */
	BY_MESSAGE,	/* the ids and addresses in the message */
	BY_QP,
	BY_PORT,	/* it concerns every end on its port */
	BY_QP_OR_DEVICE,
	OWN_END,	/* a failure that has no connection gets an end of role `call` */
};

static const enum route routes[RDMATRACE_TYPE_END] = {
#define EVENT(type, route, ...)	[RDMATRACE_##type] = route,
#include "event_list.h"
#undef EVENT
};

enum {
	NO_TYPE,
#define EVENT(type, ...)	LISTED_##type,
#include "event_list.h"
#undef EVENT
	LISTED_END
};

_Static_assert((int)LISTED_END == RDMATRACE_TYPE_END, "each type needs a row in event_list.h");

/* Returns the end that the record has changed, or NULL. */
static struct end *route_record(struct tracker *tracker, struct load *load,
				const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	const struct rdmatrace_dev_event *dev_event = event->body;

	if (routes[event->type] != NO_END && event->conn && event->conn->serial)
		return note_with_entry(tracker, load, item);
	switch (routes[event->type]) {
	case NO_END:
	case BY_SERIAL:
		break;
	case BY_ADDRESSES:
		return event->conn ? note_orphan(tracker, load, item) : NULL;
	case BY_MESSAGE:
		return event->conn ? NULL : note_orphan(tracker, load, item);
	case BY_QP:
		return note_lone_qp(tracker, load, item);
	case BY_PORT:
		return note_shared(tracker, load, event);
	case BY_QP_OR_DEVICE:
		return dev_event->qpn ? note_lone_qp(tracker, load, item) :
					note_shared(tracker, load, event);
	case OWN_END:
		return note_call(tracker, load, item);
	}
	return NULL;
}

struct end *tracker_note(struct tracker *tracker, struct load *load, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct end *end;

	load_note(load, item);
	end = route_record(tracker, load, item);
	if (end && end->ended_ns == le64_to_cpu(event->header->mono_ns)) {
		blame_stall(end);
		loops_note(end);
	}
	if (end)
		requeue(tracker, end);
	return end;
}

static struct end *take(struct tracker *tracker, struct end *end)
{
	if (!end)
		return NULL;
	dequeue(tracker, end);
	TAILQ_REMOVE(&end->load->ends, end, of_load);
	hash_remove(&tracker->ends, &end->by_serial);
	keys_remove_all(&tracker->keys, end);
	return end;
}

struct end *tracker_take_finished(struct tracker *tracker)
{
	struct end *oldest = TAILQ_FIRST(&tracker->lingering);

	if (oldest && (tracker->lingering_count > LINGERING_MAX ||
		       oldest->load->last_ns - oldest->last_ns > LINGER_NS)) {
		if (!tracker->finished)
			tracker->finished = rdmt_alloc(FINISHED_SLOTS, sizeof(*tracker->finished));
		*finished_slot(tracker, oldest) = oldest->by_serial.hash;
		return take(tracker, oldest);
	}
	/* If the record of its destruction was lost, an end would otherwise stay for ever. */
	if (tracker->ends.count - tracker->lingering_count > OPEN_MAX)
		return take(tracker, TAILQ_FIRST(&tracker->open));
	return NULL;
}

struct end *tracker_take_any(struct tracker *tracker)
{
	return take(tracker, TAILQ_FIRST(&tracker->lingering) ?: TAILQ_FIRST(&tracker->open));
}
