// SPDX-License-Identifier: GPL-2.0
/* The records of a snapshot, which say how things stand, not what has happened. */
#include "walk.h"

enum { STATE_CONNECTING, STATE_ESTABLISHED, STATE_CLOSING, STATE_FAILED, STATE_LISTENING };

static const struct rdmt_name state_rows[] = {
	OWN_NAME(CONNECTING, STATE_CONNECTING),
	OWN_NAME(ESTABLISHED, STATE_ESTABLISHED),
	OWN_NAME(CLOSING, STATE_CLOSING),
	OWN_NAME(FAILED, STATE_FAILED),
	OWN_NAME(LISTENING, STATE_LISTENING),
};

static const struct rdmt_names states = NAMES(state_rows);

static const struct rdmt_name source_rows[] = {
	OWN_NAME(table, RDMATRACE_OPEN_FROM_TABLE),
	OWN_NAME(netlink, RDMATRACE_OPEN_FROM_NETLINK),
};

static const struct rdmt_names sources = NAMES(source_rows);

static unsigned int state_of(__u32 milestones)
{
	if (milestones & RDMATRACE_DID_LISTEN)
		return STATE_LISTENING;
	if (milestones & RDMATRACE_FAILED)
		return STATE_FAILED;
	if (milestones & (RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED))
		return STATE_CLOSING;
	return milestones & RDMATRACE_ESTABLISHED ? STATE_ESTABLISHED : STATE_CONNECTING;
}

void rdmt_walk_open(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_open *open = event->body;
	const struct rdmatrace_conn *conn = event->conn;

	/* An id that is older than the module may have reached no milestone that we saw. */
	if (conn && conn->milestones)
		rdmt_put_main(sink, KEY("state"), &states, state_of(le32_to_cpu(conn->milestones)));
	else
		rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	if (open->backlog)
		rdmt_put_uint(sink, KEY("backlog"), le32_to_cpu(open->backlog));
	if (conn && conn->flags & RDMATRACE_CONN_DIRECT) {
		rdmt_put_qpn(sink, le32_to_cpu(conn->qpn));
		rdmt_put_remote_qpn(sink, le32_to_cpu(conn->remote_qpn));
	}
	if (!rdmt_wants_all(sink))
		return;
	rdmt_put_enum(sink, KEY("source"), &sources, open->source);
	rdmt_put_path(sink, event);
}

static void put_earlier_time(struct rdmt_sink *sink, struct rdmt_str key,
			     const struct rdmatrace_header *header, __le64 mono_ns)
{
	__u64 age_ns = le64_to_cpu(header->mono_ns) - le64_to_cpu(mono_ns);

	rdmt_put_time(sink, key, le64_to_cpu(header->real_ns) - age_ns);
}

void rdmt_walk_repeats(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_repeats *repeats = event->body;
	const char *type = rdmt_type_name(le16_to_cpu(repeats->type));

	rdmt_put_no_main(sink);
	rdmt_put_who(sink, event, RDMT_PUT_WHO);
	if (type)
		rdmt_put_name(sink, KEY("of"), type, __builtin_strlen(type));
	rdmt_put_uint(sink, KEY("count"), le64_to_cpu(repeats->count));
	put_earlier_time(sink, KEY("since"), event->header, repeats->first_ns);
	put_earlier_time(sink, KEY("until"), event->header, repeats->last_ns);
}
