// SPDX-License-Identifier: GPL-2.0
/*
 * Makes ends of ROLE_CALL for failed verbs calls and multicast joins, which have no connection,
 * and for refused changes to a QP that were no step in connecting it.
 * One end stands for all the times that one thread, or one port, failed in the same way, and counts
 * them in its `retries`. A call that works when it is tried again takes its failures back.
 */
#include "conns/track/track.h"

/* Such an end's serial is a hash of how it failed. These bits set it apart from other serials. */
#define CALL_SERIALS	(3ULL << 62)

static bool join_succeeded(const struct rdmt_event *event)
{
	const struct rdmatrace_sa *sa = event->body;

	return sa->answered && !rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS);
}

/* Hashes the record's type, load, device and port. */
static uint64_t hash_place(const struct load *load, const struct rdmt_event *event)
{
	uint64_t hash = hash_number(event->type, (uint64_t)load->source->index << 16 |
						 le16_to_cpu(event->header->dev_port));

	return hash_bytes(hash, event->dev, event->dev_len);
}

static uint64_t serial_of_join(const struct load *load, const struct rdmt_event *event)
{
	const struct rdmatrace_sa *sa = event->body;

	if (!sa->join_state || !(sa->answered || rdmt_completion_failed(sa->wc_status)))
		return 0;
	/* IPoIB asks for any group that it has a packet for, and most have no members. */
	if (rdmt_mgid_is_ipoib(sa->mgid) && !(sa->join_state & RDMT_JOIN_FULL_MEMBER))
		return 0;
	return CALL_SERIALS | hash_bytes(hash_place(load, event), sa->mgid, sizeof(sa->mgid));
}

/* This alias leads to the end of the thread's last failure. */
static uint64_t alias_of_thread(const struct load *load, const struct rdmatrace_verbs_call *call)
{
	return alias_of_number(load, ALIAS_THREAD, le32_to_cpu(call->thread));
}

/* If the call is a retry, returns the end that holds its failed tries; otherwise NULL. */
static const struct end *end_retried(const struct hash_table *aliases, const struct load *load,
				     const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	uint64_t began_ns = record_ns(event) - le64_to_cpu(call->duration_ns);
	const struct end *end = alias_find(aliases, alias_of_thread(load, call));
	const struct clue *clue = end && call->retries ? end_clue(end, CLUE_VERB_FAILED) : NULL;

	if (!clue || !clue->verb.unresolved || clue->codes.verb_kind != rdmt_kind_of_call(call))
		return NULL;
	return began_ns < end->last_ns + RDMT_RETRY_WINDOW_NS ? end : NULL;
}

static uint64_t serial_of_verb(const struct hash_table *aliases, const struct load *load,
			       const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	const struct end *retried = end_retried(aliases, load, event);
	/* Failures share an end if these, the place and the peer are the same. */
	const __le32 alike[] = {
		call->thread, call->call, call->ret, call->fields, call->opcode, call->gid_index,
	};
	uint64_t hash = hash_bytes(hash_place(load, event), alike, sizeof(alike));

	if (!rdmt_event_failed(event))
		return 0;
	if (retried)
		return retried->serial;
	return call->ret ? CALL_SERIALS | hash_bytes(hash, call->dgid, sizeof(call->dgid)) : 0;
}

bool change_needs_own_end(const struct end *end, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *change = event->body;
	bool closes;

	if (event->type != RDMATRACE_QP_MODIFY || !change->ret || !event->conn)
		return false;
	/* Owners close QPs in any state, and on devices that have gone. */
	closes = le16_to_cpu(change->fields) & RDMATRACE_QP_STATE &&
		 (change->qp_state == RDMT_QP_STATE_ERR || change->qp_state == RDMT_QP_STATE_RESET);
	if (closes && !change->fw_status)
		return false;
	/* With a serial and no end, the record was seen before. */
	if (!end)
		return !event->conn->serial;
	if (end->direct && !end->direct->reached_rts && change->qp_state == RDMT_QP_STATE_RTS)
		return false;
	return closes || reached(&end->now, RDMATRACE_ESTABLISHED);
}

static uint64_t serial_of_change(const struct load *load, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *change = event->body;
	const __le32 alike[] = {
		event->conn->pid, change->ret, change->attr_mask, change->qp_state,
		change->syndrome,
	};

	return CALL_SERIALS | hash_bytes(hash_place(load, event), alike, sizeof(alike));
}

uint64_t call_serial(const struct hash_table *aliases, const struct load *load,
		     const struct rdmt_event *event)
{
	if (event->type == RDMATRACE_VERBS_CALL)
		return serial_of_verb(aliases, load, event);
	return event->type == RDMATRACE_QP_MODIFY ? serial_of_change(load, event) :
						    serial_of_join(load, event);
}

bool call_starts_end(const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;

	if (event->type == RDMATRACE_SA_REPLY)
		return !join_succeeded(event);
	return event->type == RDMATRACE_QP_MODIFY || call->ret;
}

static unsigned int failure_count(const struct end *end)
{
	return reached(&end->now, RDMATRACE_FAILED) ? end->now.retries + 1 : 0;
}

/* Gives the record the conn part that it would have if the module kept an entry for the end. */
static void update_with_conn(struct end *end, const struct rdmt_item *item,
			     struct rdmatrace_conn *conn, unsigned int failures)
{
	struct rdmt_item amended = *item;

	if (failures > UINT16_MAX)
		failures = UINT16_MAX;
	conn->serial = cpu_to_le64(end->serial);
	conn->milestones |= cpu_to_le32(failures ? RDMATRACE_FAILED : 0);
	conn->retries = cpu_to_le16(failures ? failures - 1 : 0);
	conn->step = cpu_to_le16(end->now.step + (end->now.step < UINT16_MAX));
	amended.event.conn = conn;
	end_update(end, &amended);
}

/* Gives the end a new clue, which owns a copy of @body, in place of any that it has. */
static struct clue *replace_clue(struct end *end, const struct rdmt_event *event,
				 enum clue_kind kind, const void *body, size_t size)
{
	const struct clue clue = {
		.kind = kind, .mono_ns = record_ns(event), .then = end->now,
		.own_record = true, .owned = rdmt_copy(body, size),
	};

	return end_put_clue(end, &clue);
}

/* Sets an address of a conn part from a GID. */
static void set_gid(__u8 bytes[16], __u8 *family, const __u8 gid[16], bool is_roce)
{
	struct address address = address_of_gid(gid,
						is_roce ? RDMATRACE_AF_INET6 : RDMATRACE_AF_GID);

	memcpy(bytes, address.bytes, sizeof(address.bytes));
	*family = address.family;
}

/* Returns a conn part with only the record's owner. */
static struct rdmatrace_conn conn_of_owner(const struct rdmt_event *event)
{
	struct rdmatrace_conn conn = {};

	if (event->conn) {
		conn.pid = event->conn->pid;
		conn.netns = event->conn->netns;
		conn.uid_plus_one = event->conn->uid_plus_one;
		conn.cgroup = event->conn->cgroup;
		conn.flags = event->conn->flags & RDMATRACE_CONN_DEVX;
		memcpy(conn.owner, event->conn->owner, sizeof(conn.owner));
	}
	return conn;
}

/* Returns a conn part with the call's owner and GIDs. */
static struct rdmatrace_conn conn_of_verb(const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	bool is_roce = rdmt_call_has(call, RDMATRACE_CALL_ROCE);
	struct rdmatrace_conn conn = conn_of_owner(event);

	if (rdmt_call_has(call, RDMATRACE_CALL_SGID))
		set_gid(conn.src, &conn.src_family, call->sgid, is_roce);
	if (rdmt_call_has(call, RDMATRACE_CALL_GRH))
		set_gid(conn.dst, &conn.dst_family, call->dgid, is_roce);
	return conn;
}

/* Resets an end whose failures were all taken back, so that it starts at its next failure. */
static void begin_anew(struct end *end)
{
	end->start_ns = 0;
	end->now = (struct progress){};
	end->recent_steps = 0;
	end->steps_seen = 0;
	if (end->timeline)
		*end->timeline = (struct timeline){};
}

static void note_verb(struct hash_table *aliases, struct end *end, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmatrace_verbs_call call = *(const struct rdmatrace_verbs_call *)event->body;
	struct rdmatrace_conn conn = conn_of_verb(event);
	unsigned int failures = failure_count(end), unresolved = 0;
	struct clue *clue = end->clues;		/* such an end has no other clue */

	if (clue && end == end_retried(aliases, end->load, event))
		unresolved = clue->verb.unresolved;
	if (!call.ret) {
		failures = failures > unresolved ? failures - unresolved : 0;
		update_with_conn(end, item, &conn, failures);
		if (clue)
			clue->verb.unresolved = 0;
		return;
	}
	if (!failures)
		begin_anew(end);
	update_with_conn(end, item, &conn, failures + 1);
	aliases_remove(aliases, end);
	alias_add(aliases, end, alias_of_thread(end->load, &call));

	/* The clue is the last try of the first failed call, which is what the program reports. */
	if (!clue || unresolved == failures) {
		/* Without these two, the ends of a job's processes are alike and share a row. */
		call.duration_ns = 0;
		call.thread = 0;
		clue = replace_clue(end, event, CLUE_VERB_FAILED, &call, sizeof(call));
		clue->verb.call = clue->owned;
		clue->codes.error = (int32_t)le32_to_cpu(call.ret);
		clue->codes.verb_kind = rdmt_kind_of_call(&call);
	}
	clue->verb.unresolved = unresolved + (unresolved < UINT16_MAX);
}

/* The end has the milestone DID_JOIN while its last try was granted. */
static void note_join(struct end *end, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	const struct rdmatrace_sa *sa = event->body;
	bool granted = join_succeeded(event);
	struct rdmatrace_conn conn = {
		.milestones = cpu_to_le32(granted ? RDMATRACE_DID_JOIN : 0),
		.netns = sa->netns,
		.dst_family = RDMATRACE_AF_GID,
	};
	struct clue *clue;

	if (granted && reached(&end->now, RDMATRACE_DID_JOIN))
		return;
	memcpy(conn.dst, sa->mgid, sizeof(conn.dst));
	if (sa->netdev[0])
		strcpy(conn.owner, "ib_ipoib");
	update_with_conn(end, item, &conn, failure_count(end) + !granted);
	if (granted)
		return;
	clue = replace_clue(end, event, CLUE_JOIN_FAILED, sa, sizeof(*sa));
	clue->join = clue->owned;
	if (sa->answered)
		clue->codes.sa_status = rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS);
}

/* The end keeps the first QP's number, and gets its clue like any other end. */
static void note_change(struct end *end, const struct rdmt_item *item)
{
	const struct rdmatrace_qp_modify *change = item->event.body;
	struct rdmatrace_conn conn = conn_of_owner(&item->event);

	conn.qpn = end->qpn ? 0 : change->qpn;
	update_with_conn(end, item, &conn, failure_count(end) + 1);
}

void call_update_end(struct hash_table *aliases, struct end *end, const struct rdmt_item *item)
{
	end->role = ROLE_CALL;
	/* Skip a record that was seen before, as in two dumps of one history. */
	if (end->last_ns && record_ns(&item->event) <= end->last_ns)
		return;
	if (item->event.type == RDMATRACE_VERBS_CALL)
		note_verb(aliases, end, item);
	else if (item->event.type == RDMATRACE_QP_MODIFY)
		note_change(end, item);
	else
		note_join(end, item);
}

bool call_failed_last(const struct end *end)
{
	const struct clue *verb = end_clue(end, CLUE_VERB_FAILED);

	return verb ? verb->verb.unresolved : !reached(&end->now, RDMATRACE_DID_JOIN);
}

struct excess call_excess(const struct rdmatrace_verbs_call *call)
{
	bool shared = rdmt_call_has(call, RDMATRACE_CALL_SRQ_SIZES);
	uint32_t entries = le32_to_cpu(call->device_max_entries);
	const struct excess sizes[] = {
		{ "cqe", le32_to_cpu(call->cqe), entries },
		{ "max_send_wr", le32_to_cpu(call->max_send_wr), entries },
		{ shared ? "max_wr" : "max_recv_wr", le32_to_cpu(call->max_recv_wr), entries },
		{ "max_send_sge", le32_to_cpu(call->max_send_sge),
		  le32_to_cpu(call->device_max_send_sge) },
		{ shared ? "max_sge" : "max_recv_sge", le32_to_cpu(call->max_recv_sge),
		  le32_to_cpu(call->device_max_recv_sge) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (sizes[i].allowed && sizes[i].asked > sizes[i].allowed)
			return sizes[i];
	return (struct excess){};
}
