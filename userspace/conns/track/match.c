// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the end of a record that does not name it by its serial. Ends are looked up by aliases,
 * which are hashes of 64 bits with a random seed, and so are taken never to collide. For a CM
 * message, the module's own state machine then works out the conn part that the record lacks.
 */
#include "conn/state.h"
#include "conns/track/track.h"

/* Aliases */

/* An end needs few. The limit is for a capture that gives it ever new ones. */
#define ALIASES_PER_END	8

struct end_alias {
	struct hash_link link;
	struct end *end;	/* NULL: another end has the alias now */
	struct end_alias *next;	/* of the same end */
};

uint64_t alias_of_number(const struct load *load, enum alias_kind kind, uint64_t number)
{
	return number ? hash_number(hash_number(kind, load->source->index), number) : 0;
}

uint64_t alias_of_addresses(const struct load *load, const struct rdmatrace_conn *conn)
{
	uint64_t ports = (uint64_t)le16_to_cpu(conn->sport) << 16 | le16_to_cpu(conn->dport);
	uint64_t hash;

	if (!conn->dst_family || !conn->sport || !conn->dport)
		return 0;
	hash = hash_bytes(alias_of_number(load, ALIAS_ADDRESSES, ports), conn->src,
			  sizeof(conn->src));
	return hash_bytes(hash, conn->dst, sizeof(conn->dst));
}

uint64_t alias_of_qp(const struct load *load, const struct rdmt_event *event)
{
	struct rdmt_scope scope;
	uint64_t hash;

	rdmt_event_scope(event, &scope);
	hash = alias_of_number(load, ALIAS_QP, scope.qpn ?: le32_to_cpu(event->conn->qpn));
	return hash && event->dev_len ? hash_bytes(hash, event->dev, event->dev_len) : 0;
}

void alias_add(struct hash_table *aliases, struct end *end, uint64_t alias)
{
	struct end_alias *taken = hash_first(aliases, alias), *added;
	unsigned int count = 0;

	for (const struct end_alias *own = end->aliases; own; own = own->next)
		count++;
	if (!alias || count == ALIASES_PER_END || alias_find(aliases, alias) == end)
		return;
	if (taken) {
		hash_remove(aliases, &taken->link);
		taken->end = NULL;
	}
	added = hash_get(aliases, alias, sizeof(*added));
	added->end = end;
	added->next = end->aliases;
	end->aliases = added;
}

struct end *alias_find(const struct hash_table *aliases, uint64_t alias)
{
	const struct end_alias *found = hash_first(aliases, alias);

	return found ? found->end : NULL;
}

void aliases_remove(struct hash_table *aliases, struct end *end)
{
	while (end->aliases) {
		struct end_alias *own = end->aliases;

		end->aliases = own->next;
		if (own->end)
			hash_remove(aliases, &own->link);
		free(own);
	}
}

/* Finding the end. Here rdma_cm's records have a conn part, and ib_cm's messages have none. */

/* Returns the message's RDMT_MSG() bit, or 0 if it is no known message. */
static unsigned int message_bit(const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int attr_id = le16_to_cpu(msg->attr_id);

	return attr_id >= RDMT_CM_REQ && attr_id <= RDMT_CM_APR ? RDMATRACE_MSG_BIT(attr_id) : 0;
}

/* True if the record holds a request, which names both ends. A send completion holds no MAD. */
static bool holds_request(const struct rdmt_event *event)
{
	return message_bit(event) & RDMT_MSG_REQUESTS && event->type != RDMATRACE_CM_SENT;
}

static struct end *find_by_addresses(const struct hash_table *aliases, const struct load *load,
				     const struct rdmatrace_conn *conn)
{
	struct end *end = alias_find(aliases, alias_of_addresses(load, conn));

	return end && !reached(&end->now, RDMATRACE_DID_DESTROY) ? end : NULL;
}

static uint64_t alias_of_id(const struct load *load, enum alias_kind kind, __le32 id)
{
	return alias_of_number(load, kind, le32_to_cpu(id));
}

struct end *match_find_end(const struct hash_table *aliases, const struct load *load,
			   const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmatrace_conn addresses = {};
	struct end *end;

	if (event->conn)
		return find_by_addresses(aliases, load, event->conn);
	if (!message_bit(event))
		return NULL;
	end = alias_find(aliases, alias_of_id(load, ALIAS_LOCAL_ID, msg->local_id));
	if (end)
		return end;
	/* Two peers may use the same id, but then their transaction ids differ. */
	end = alias_find(aliases, alias_of_id(load, ALIAS_REMOTE_ID, msg->remote_id));
	if (end && end->tid == le64_to_cpu(msg->tid))
		return end;
	if (!holds_request(event))
		return NULL;
	rdmt_cm_request_addresses(&addresses, rdmt_event_data(event),
				  event->type == RDMATRACE_CM_RECV);
	end = find_by_addresses(aliases, load, &addresses);
	return end && (!end->tid || end->tid == le64_to_cpu(msg->tid)) ? end : NULL;
}

bool match_starts_end(const struct rdmt_event *event)
{
	const struct rdmatrace_conn *conn = event->conn;

	if (!conn)
		return holds_request(event);
	if (!conn->dst_family)
		return false;
	/* iWARP has no request that could start the end, so any record with a port does. */
	return rdmt_event_failed(event) || (conn->flags & RDMATRACE_CONN_IWARP && conn->sport);
}

/* Working out the conn part */

#define AWAITS_ANSWER	(RDMT_MSG_REQUESTS | RDMT_MSG(REP) | RDMT_MSG(DREQ))

/*
 * The state machine reads this clock to time a set-up from its start. The reader runs it only on
 * ends whose start is not known, so no time is needed. Tests link a clock of their own instead.
 */
__attribute__((weak)) __u64 rdmt_clock_ns(void)
{
	return 0;
}

static void apply_request(struct rdmt_state *state, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);
	bool received = event->type == RDMATRACE_CM_RECV;
	__le32 *qpn = received ? &state->info.remote_qpn : &state->info.qpn;

	/* The start stays unknown, because this may not be the first copy of the request. */
	rdmt_state_begin(state, received ? RDMATRACE_CONN_PASSIVE : RDMATRACE_CONN_ACTIVE,
			 /* now_ns= */ 0);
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
		apply_request(state, event);
	if (event->type == RDMATRACE_CM_RECV) {
		/* Keep an RTU from connecting the end, which may have failed unseen. */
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

/* True for the events of rdma_cm that only an active end can get. */
static bool only_comes_to_a_client(const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *body = event->body;

	if (event->type != RDMATRACE_CMA_EVENT)
		return false;
	if (le32_to_cpu(body->event) == RDMT_CMA_REJECTED)
		return le32_to_cpu(body->status) == RDMT_REJ_INVALID_SERVICE_ID;
	return le32_to_cpu(body->event) <= RDMT_CMA_ROUTE_ERROR;	/* ADDR_* and ROUTE_* */
}

/* Also gives the end the aliases by which its later records will find it. */
void match_update_end(struct hash_table *aliases, struct end *end, const struct rdmt_item *item)
{
	const struct rdmatrace_cm_msg *msg = item->event.body;
	const struct load *load = end->load;
	struct rdmt_item amended = *item;
	struct rdmt_state state = { .info = {
		.flags = end->flags,
		.milestones = cpu_to_le32(end->now.milestones),
		.sent = cpu_to_le16(end->now.sent),
		.received = cpu_to_le16(end->now.received),
		.retries = cpu_to_le16(end->now.retries),
	} };

	if (item->event.conn) {
		state.info = *item->event.conn;
		if (only_comes_to_a_client(&item->event))
			rdmt_state_begin(&state, RDMATRACE_CONN_ACTIVE, /* now_ns= */ 0);
	} else {
		apply_message(&state, &item->event);
		alias_add(aliases, end, alias_of_id(load, ALIAS_LOCAL_ID, msg->local_id));
		if (state.info.flags & RDMATRACE_CONN_PASSIVE)
			alias_add(aliases, end, alias_of_id(load, ALIAS_REMOTE_ID, msg->remote_id));
	}
	/* A source with a table of ends had no room for this one, and so has missed some of it. */
	if (load_sees(load, RDMT_SEES_OWNERS))
		rdmt_state_mark(&state, RDMATRACE_CONN_PARTIAL);
	alias_add(aliases, end, alias_of_addresses(load, &state.info));
	amended.event.conn = &state.info;
	end->merged = true;
	end_update(end, &amended);
}
