// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conn/state.h"
#include "conns/track/track.h"
#include "format.h"
#include "util/util.h"

/* An end needs few. The limit is for a capture that gives it ever new ones. */
#define KEYS_PER_END	8

struct end_alias {
	struct hash_link link;
	struct end *end;	/* NULL: another end has the key now */
	struct end_alias *next;	/* of the same end */
};

uint64_t key_of_number(const struct load *load, enum end_key_kind kind, uint64_t number)
{
	uint64_t space = hash_number(kind, (uint64_t)load->source->index << 8);

	return number ? hash_number(space, number) : 0;
}

uint64_t key_of_addresses(const struct load *load, const struct rdmatrace_conn *conn)
{
	uint64_t ports = (uint64_t)le16_to_cpu(conn->sport) << 16 | le16_to_cpu(conn->dport);
	uint64_t key;

	if (!conn->dst_family || !conn->sport || !conn->dport)
		return 0;
	key = key_of_number(load, KEY_ADDRESSES, ports);
	return hash_bytes(hash_bytes(key, conn->src, sizeof(conn->src)), conn->dst,
			  sizeof(conn->dst));
}

uint64_t key_of_qp(const struct load *load, const struct rdmt_event *event)
{
	struct rdmt_scope scope;
	uint64_t key;

	rdmt_event_scope(event, &scope);
	key = key_of_number(load, KEY_QP, scope.qpn ?: le32_to_cpu(event->conn->qpn));
	return key && event->dev_len ? hash_bytes(key, event->dev, event->dev_len) : 0;
}

void keys_add(struct hash_table *keys, struct end *end, uint64_t key)
{
	struct end_alias *entry = hash_first(keys, key);
	unsigned int count = 0;

	for (const struct end_alias *own = end->aliases; own; own = own->next)
		count++;
	if (!key || count == KEYS_PER_END || (entry && entry->end == end))
		return;
	if (entry) {
		hash_remove(keys, &entry->link);
		entry->end = NULL;
	}
	entry = rdmt_alloc(1, sizeof(*entry));
	entry->end = end;
	entry->next = end->aliases;
	end->aliases = entry;
	hash_add(keys, &entry->link, key);
}

struct end *keys_find(const struct hash_table *keys, uint64_t key)
{
	const struct end_alias *entry = key ? hash_first(keys, key) : NULL;

	return entry ? entry->end : NULL;
}

void keys_remove_all(struct hash_table *keys, struct end *end)
{
	while (end->aliases) {
		struct end_alias *entry = end->aliases;

		end->aliases = entry->next;
		if (entry->end)
			hash_remove(keys, &entry->link);
		free(entry);
	}
}

#define AWAITS_ANSWER	(RDMT_MSG_REQUESTS | RDMT_MSG(REP) | RDMT_MSG(DREQ))

/* Returns the message's RDMT_MSG() bit, or 0 if it is no known message. */
static unsigned int message_bit(const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int attr_id = le16_to_cpu(msg->attr_id);

	return attr_id >= RDMT_CM_REQ && attr_id <= RDMT_CM_APR ? RDMATRACE_MSG_BIT(attr_id) : 0;
}

/* True if the record holds a request, which names the addresses of both ends. */
static bool holds_request(const struct rdmt_event *event)
{
	return message_bit(event) & RDMT_MSG_REQUESTS && event->type != RDMATRACE_CM_SENT;
}

static struct end *find_by_addresses(const struct hash_table *keys, const struct load *load,
				     const struct rdmatrace_conn *conn)
{
	struct end *end = keys_find(keys, key_of_addresses(load, conn));

	return end && !reached(&end->now, RDMATRACE_DID_DESTROY) ? end : NULL;
}

struct end *orphan_find_end(const struct hash_table *keys, const struct load *load,
			    const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmatrace_conn addresses = {};
	struct end *end;

	if (event->conn)
		return find_by_addresses(keys, load, event->conn);
	if (!message_bit(event))
		return NULL;
	end = keys_find(keys, key_of_number(load, KEY_LOCAL_ID, le32_to_cpu(msg->local_id)));
	if (end)
		return end;
	/* Two peers may use one number, but then their transaction ids differ. */
	end = keys_find(keys, key_of_number(load, KEY_REMOTE_ID, le32_to_cpu(msg->remote_id)));
	if (end && end->tid == le64_to_cpu(msg->tid))
		return end;
	if (!holds_request(event))
		return NULL;
	rdmt_cm_request_addresses(&addresses, rdmt_event_data(event),
				  event->type == RDMATRACE_CM_RECV);
	end = find_by_addresses(keys, load, &addresses);
	return end && (!end->tid || end->tid == le64_to_cpu(msg->tid)) ? end : NULL;
}

bool orphan_starts_end(const struct rdmt_event *event)
{
	const struct rdmatrace_conn *conn = event->conn;

	if (!conn)
		return holds_request(event);
	/* iWARP has no request that could start it. */
	return conn->dst_family && (rdmt_event_failed(event) ||
				    (conn->flags & RDMATRACE_CONN_IWARP && conn->sport));
}

static void read_request(struct rdmt_state *state, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);
	bool received = event->type == RDMATRACE_CM_RECV;
	__le32 *qpn = received ? &state->info.remote_qpn : &state->info.qpn;

	/* Without a start, because this may not be the first copy. */
	rdmt_state_begin(state, received ? RDMATRACE_CONN_PASSIVE : RDMATRACE_CONN_ACTIVE, 0);
	rdmt_cm_request_addresses(&state->info, mad, received);
	state->info.tid = msg->tid;
	if (message_bit(event) == RDMT_MSG(SIDR_REQ))
		rdmt_state_mark(state, RDMATRACE_CONN_DATAGRAM);
	else
		*qpn = cpu_to_le32(rdmt_be32(mad, RDMT_REQ_QPN) >> 8);
}

/* Does to the state what the module's probe would have done. */
static void apply_message(struct rdmt_state *state, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int bit = message_bit(event);
	bool refusal = bit == RDMT_MSG(REJ) || reject_reason(event);

	if (holds_request(event))
		read_request(state, event);
	if (event->type == RDMATRACE_CM_RECV) {
		/* An RTU connects only an end that has not failed, and we may have missed that. */
		if (bit == RDMT_MSG(RTU))
			state->info.sent = 0;
		rdmt_state_received(state, bit, refusal);
		return;
	}
	/* A repeat or a completion shows that the message was sent, if that went unseen. */
	if (event->type == RDMATRACE_CM_SEND || bit & AWAITS_ANSWER)
		rdmt_state_sent(state, bit, refusal);
	if (event->type == RDMATRACE_CM_RESEND)
		rdmt_state_resent(state, bit);
	if (event->type == RDMATRACE_CM_SENT)
		rdmt_state_send_done(state, bit, msg->wc_status);
}

static bool only_comes_to_a_client(const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *body = event->body;

	if (event->type != RDMATRACE_CMA_EVENT)
		return false;
	if (le32_to_cpu(body->event) == RDMT_CMA_REJECTED)
		return le32_to_cpu(body->status) == RDMT_REJ_INVALID_SERVICE_ID;
	return le32_to_cpu(body->event) <= RDMT_CMA_ROUTE_ERROR;
}

struct rdmatrace_conn orphan_adopt(struct hash_table *keys, struct end *end,
				   const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmt_state state = { .info = {
		.flags = end->flags,
		.milestones = cpu_to_le32(end->now.milestones),
		.sent = cpu_to_le16(end->now.sent),
		.received = cpu_to_le16(end->now.received),
		.retries = cpu_to_le16(end->now.retries),
	} };

	if (event->conn) {
		state.info = *event->conn;
		if (only_comes_to_a_client(event))
			rdmt_state_begin(&state, RDMATRACE_CONN_ACTIVE, 0);
	} else {
		apply_message(&state, event);
		keys_add(keys, end,
			 key_of_number(end->load, KEY_LOCAL_ID, le32_to_cpu(msg->local_id)));
		if (state.info.flags & RDMATRACE_CONN_PASSIVE)
			keys_add(keys, end, key_of_number(end->load, KEY_REMOTE_ID,
							  le32_to_cpu(msg->remote_id)));
	}
	/* A source with a table of ends had no room for this one, and so has missed some of it. */
	if (load_sees(end->load, RDMT_SEES_OWNERS))
		rdmt_state_mark(&state, RDMATRACE_CONN_PARTIAL);
	keys_add(keys, end, key_of_addresses(end->load, &state.info));
	return state.info;
}

/*
 * The state machine reads a clock to time a set-up from its start. The reader runs it only
 * on ends whose start it does not know, so no time is needed. Tests link a clock instead.
 */
__attribute__((weak)) __u64 rdmt_clock_ns(void)
{
	return 0;
}
