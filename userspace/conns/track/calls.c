// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "util/util.h"

/* These serials are hashes. They lie beyond the module's, and beyond the tracker's own. */
#define CALL_SERIALS	(3ULL << 62)

static bool join_succeeded(const struct rdmt_event *event)
{
	const struct rdmatrace_sa *sa = event->body;

	return sa->answered && !rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS);
}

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

/* It leads to the end of the thread's last failure. */
static uint64_t key_of_thread(const struct load *load, const struct rdmatrace_verbs_call *call)
{
	return key_of_number(load, KEY_THREAD, le32_to_cpu(call->thread));
}

/* The end that holds the failure which this call tried again, unless that record is missing. */
static const struct end *end_retried(const struct hash_table *keys, const struct load *load,
				     const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	uint64_t began_ns = le64_to_cpu(event->header->mono_ns) - le64_to_cpu(call->duration_ns);
	const struct end *end = call->retries ? keys_find(keys, key_of_thread(load, call)) : NULL;

	if (!end || !end->clues || !end->clues->tries ||
	    end->clues->subject != rdmt_kind_of_call(call))
		return NULL;
	return began_ns < end->last_ns + RDMT_RETRY_WINDOW_NS ? end : NULL;
}

static uint64_t serial_of_verb(const struct hash_table *keys, const struct load *load,
			       const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	const struct end *retried = end_retried(keys, load, event);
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

uint64_t call_serial(const struct hash_table *keys, const struct load *load,
		     const struct rdmt_event *event)
{
	return event->type == RDMATRACE_VERBS_CALL ? serial_of_verb(keys, load, event) :
						     serial_of_join(load, event);
}

bool call_starts_end(const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;

	return event->type == RDMATRACE_VERBS_CALL ? call->ret : !join_succeeded(event);
}

static unsigned int failure_count(const struct end *end)
{
	return reached(&end->now, RDMATRACE_FAILED) ? end->now.retries + 1 : 0;
}

/* Gives the record the conn part that it would have if the module kept an entry for the end. */
static void adopt(struct end *end, const struct rdmt_item *item, struct rdmatrace_conn *conn,
		  unsigned int failures)
{
	struct rdmt_item adopted = *item;

	if (failures > UINT16_MAX)
		failures = UINT16_MAX;
	conn->serial = cpu_to_le64(end->serial);
	conn->milestones |= cpu_to_le32(failures ? RDMATRACE_FAILED : 0);
	conn->retries = cpu_to_le16(failures ? failures - 1 : 0);
	conn->step = cpu_to_le16(end->now.step + (end->now.step < UINT16_MAX));
	adopted.event.conn = conn;
	end_update(end, &adopted);
}

/* Such an end has one clue. */
static struct clue *replace_clue(struct end *end, const struct rdmt_event *event,
				 const void *body, size_t size)
{
	struct clue *clue = rdmt_alloc(1, sizeof(*clue) + size);

	clue->mono_ns = le64_to_cpu(event->header->mono_ns);
	clue->then = end->now;
	clue->type = event->type;
	clue->data_size = size;
	memcpy(clue->data, body, size);
	free(end->clues);
	end->clues = clue;
	return clue;
}

static void set_gid(__u8 *address, __u8 *family, const __u8 gid[16], bool is_roce)
{
	memset(address, 0, 16);
	if (rdmt_gid_is_ipv4(gid)) {
		memcpy(address, gid + RDMT_GID_IPV4_AT, 4);
		*family = RDMATRACE_AF_INET;
	} else {
		memcpy(address, gid, 16);
		*family = is_roce ? RDMATRACE_AF_INET6 : RDMATRACE_AF_GID;
	}
}

static struct rdmatrace_conn conn_of_verb(const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *call = event->body;
	bool is_roce = rdmt_call_has(call, RDMATRACE_CALL_ROCE);
	struct rdmatrace_conn conn = {};

	if (event->conn) {
		conn.pid = event->conn->pid;
		conn.netns = event->conn->netns;
		conn.uid_plus_one = event->conn->uid_plus_one;
		conn.cgroup = event->conn->cgroup;
		memcpy(conn.owner, event->conn->owner, sizeof(conn.owner));
	}
	if (rdmt_call_has(call, RDMATRACE_CALL_SGID))
		set_gid(conn.src, &conn.src_family, call->sgid, is_roce);
	if (rdmt_call_has(call, RDMATRACE_CALL_GRH))
		set_gid(conn.dst, &conn.dst_family, call->dgid, is_roce);
	return conn;
}

/* An end whose failures were all taken back begins anew with the next. */
static void begin_anew(struct end *end)
{
	end->start_ns = 0;
	end->now = (struct progress){};
	end->recent_steps = 0;
	end->steps_seen = 0;
	end->announced = NULL;
	if (end->timeline)
		*end->timeline = (struct timeline){};
}

/* The clue's `tries` are the failures that a retry which works would take back. */
static void note_verb(struct hash_table *keys, struct end *end, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmatrace_verbs_call call = *(const struct rdmatrace_verbs_call *)event->body;
	unsigned int open = end == end_retried(keys, end->load, event) ? end->clues->tries : 0;
	struct rdmatrace_conn conn = conn_of_verb(event);
	unsigned int count = failure_count(end);
	struct clue *clue = end->clues;

	if (!call.ret) {
		adopt(end, item, &conn, count > open ? count - open : 0);
		if (clue)
			clue->tries = 0;
		return;
	}
	if (!count)
		begin_anew(end);
	adopt(end, item, &conn, count + 1);
	keys_remove_all(keys, end);
	keys_add(keys, end, key_of_thread(end->load, &call));

	/* The last try is what the program reports. But a later repeat leaves the clue alone. */
	if (!clue || open == count) {
		/* Without these, the ends of a job's processes are alike and share a row. */
		call.duration_ns = 0;
		call.thread = 0;
		clue = replace_clue(end, event, &call, sizeof(call));
		clue->kind = CLUE_VERB_FAILED;
		clue->code = (int32_t)le32_to_cpu(call.ret);
		clue->subject = rdmt_kind_of_call(&call);
	}
	clue->tries = open + (open < UINT16_MAX);
}

/* DID_JOIN says that the last try was granted. */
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
	adopt(end, item, &conn, failure_count(end) + !granted);
	if (granted)
		return;
	clue = replace_clue(end, event, sa, sizeof(*sa));
	clue->kind = CLUE_JOIN_FAILED;
	clue->code = sa->answered ? (int)rdmt_be16(rdmt_event_data(event), RDMT_MAD_STATUS) : 0;
	memcpy(clue->name, sa->netdev, sizeof(clue->name));
}

void call_update(struct hash_table *keys, struct end *end, const struct rdmt_item *item)
{
	end->flags |= END_CALL;
	/* Two dumps of one history have the same records. */
	if (end->last_ns && le64_to_cpu(item->event.header->mono_ns) <= end->last_ns)
		return;
	if (item->event.type == RDMATRACE_VERBS_CALL)
		note_verb(keys, end, item);
	else
		note_join(end, item);
}

bool call_failed_last(const struct end *end)
{
	const struct clue *verb = end_clue(end, CLUE_VERB_FAILED);

	return verb ? verb->tries : !reached(&end->now, RDMATRACE_DID_JOIN);
}

bool call_is_complete(const struct end *end)
{
	uint64_t until_ns = end->last_ns + RDMT_RETRY_WINDOW_NS;

	return !gaps_overlap(&end->load->lost, end->start_ns, until_ns) &&
	       !gaps_overlap(&end->load->calls_missed, end->start_ns, until_ns);
}

struct rdmatrace_verbs_call clue_call(const struct clue *clue)
{
	struct rdmatrace_verbs_call call = {};

	if (clue->kind == CLUE_VERB_FAILED)
		memcpy(&call, clue->data, sizeof(call));
	return call;
}

struct rdmatrace_sa clue_join(const struct clue *clue)
{
	struct rdmatrace_sa sa = {};

	if (clue->kind == CLUE_JOIN_FAILED)
		memcpy(&sa, clue->data, sizeof(sa));
	return sa;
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
