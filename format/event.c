// SPDX-License-Identifier: GPL-2.0
/* The table of types: checking a record, and what every line starts and ends with. */
#include "text.h"
#include "walk.h"

#define HOST_MAX	sizeof(((struct rdmatrace_preamble *)NULL)->host)

struct type {
	struct rdmt_str name;
	size_t body_size;
	void (*walk)(struct rdmt_sink *sink, const struct rdmt_event *event);
};

#define TYPE(name, body, walk) \
	{ RDMT_STR_INIT(name), sizeof(struct rdmatrace_##body), rdmt_walk_##walk }

static const struct type types[RDMATRACE_TYPE_END] = {
	[RDMATRACE_LOST]		= TYPE("lost", gap, lost),
	[RDMATRACE_HORIZON]		= TYPE("horizon", gap, horizon),
	[RDMATRACE_TRACER_EVENT]	= TYPE("tracer.event", tracer, tracer),
	[RDMATRACE_CMA_EVENT]		= TYPE("cma.event", cma_event, cma_event),
	[RDMATRACE_CMA_CALL]		= TYPE("cma.call", cma_call, cma_call),
	[RDMATRACE_CMA_HANDLER]		= TYPE("cma.handler", refusal, refusal),
	[RDMATRACE_CM_SEND]		= TYPE("cm.send", cm_msg, cm_msg),
	[RDMATRACE_CM_RESEND]		= TYPE("cm.resend", cm_msg, cm_msg),
	[RDMATRACE_CM_RECV]		= TYPE("cm.recv", cm_msg, cm_msg),
	[RDMATRACE_CM_SENT]		= TYPE("cm.sent", cm_msg, cm_sent),
	[RDMATRACE_CM_EVENT]		= TYPE("cm.event", cm_event, cm_event),
	[RDMATRACE_CM_HANDLER]		= TYPE("cm.handler", refusal, refusal),
	[RDMATRACE_CM_NO_LISTENER]	= TYPE("cm.no_listener", refusal, refusal),
	[RDMATRACE_CM_DROP]		= TYPE("cm.drop", refusal, refusal),
	[RDMATRACE_UMAD_WRITE]		= TYPE("umad.write", umad, umad),
	[RDMATRACE_UMAD_READ_RECV]	= TYPE("umad.read_recv", umad, umad),
	[RDMATRACE_UMAD_READ_SEND]	= TYPE("umad.read_send", umad, umad),
	[RDMATRACE_QP_MODIFY]		= TYPE("qp.modify", qp_modify, qp_modify),
	[RDMATRACE_DEV_EVENT]		= TYPE("dev.event", dev_event, dev_event),
	[RDMATRACE_SA_QUERY]		= TYPE("sa.query", sa, sa),
	[RDMATRACE_SA_REPLY]		= TYPE("sa.reply", sa, sa),
	[RDMATRACE_IPOIB_EVENT]		= TYPE("ipoib.event", ipoib_event, ipoib_event),
	[RDMATRACE_IPOIB_XMIT]		= TYPE("ipoib.xmit", packet, packet),
	[RDMATRACE_IPOIB_POST_SEND]	= TYPE("ipoib.post_send", packet, packet),
	[RDMATRACE_IPOIB_POST_RECV]	= TYPE("ipoib.post_recv", packet, packet),
	[RDMATRACE_IPOIB_SEND_DONE]	= TYPE("ipoib.send_done", packet, packet),
	[RDMATRACE_IPOIB_RECV_DONE]	= TYPE("ipoib.recv_done", packet, packet),
};

const char *rdmt_type_name(enum rdmatrace_type type)
{
	return (unsigned int)type < RDMATRACE_TYPE_END ? types[type].name.text : NULL;
}

/* The name is padded with NULs, so its end is nearer than its start. */
static inline unsigned int unpadded_len(const char *name, unsigned int size)
{
	__le64 word;

	while (size) {
		size -= sizeof(word);
		__builtin_memcpy(&word, name + size, sizeof(word));
		if (word)
			return size + (fls64(le64_to_cpu(word)) + 7) / 8;
	}
	return 0;
}

enum rdmt_parse_result rdmt_event_parse(struct rdmt_event *event, const void *record, size_t size)
{
	const struct rdmatrace_header *header = record;
	unsigned int type, conn_size, body_size, dev_size, data_size;
	const char *part = record;

	if (size < sizeof(*header) || size > RDMATRACE_RECORD_MAX ||
	    size != le16_to_cpu(header->size))
		return RDMT_MALFORMED;
	type = le16_to_cpu(header->type);
	conn_size = header->conn_size;
	body_size = le16_to_cpu(header->body_size);
	dev_size = header->dev_size;
	data_size = le16_to_cpu(header->data_size);
	if ((size | conn_size | body_size | dev_size) % RDMATRACE_ALIGN ||
	    sizeof(*header) + conn_size + body_size + dev_size + data_size > size || !type)
		return RDMT_MALFORMED;
	if (type >= RDMATRACE_TYPE_END)
		return RDMT_UNKNOWN_TYPE;
	if (body_size < types[type].body_size || dev_size > RDMATRACE_DEV_LEN ||
	    (conn_size && conn_size < sizeof(*event->conn)))
		return RDMT_MALFORMED;

	part += sizeof(*header);
	event->header = header;
	event->type = type;
	event->conn = conn_size ? (const void *)part : NULL;
	event->body = part + conn_size;
	event->dev = part + conn_size + body_size;
	event->dev_len = unpadded_len(event->dev, dev_size);
	event->data = (const __u8 *)event->dev + dev_size;
	event->data_size = data_size;
	return RDMT_PARSED;
}

size_t rdmt_format_time(__u64 real_ns, char text[RDMT_TIME_MAX])
{
	return rdmt_text_time(text, real_ns, false) - text;
}

/* The columns before the main word. Any buffer has room for them. */
static inline void put_columns(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	unsigned int port = le16_to_cpu(event->header->dev_port);
	char *at = rdmt_text_time(sink->at, le64_to_cpu(event->header->real_ns), false);

	*at++ = ' ';
	if (event->dev_len && event->dev[0]) {
		at = rdmt_text_word(at, event->dev, event->dev_len);
		if (port) {
			*at = '/';
			at = rdmt_text_uint(at + 1, port);
		}
	} else {
		*at++ = '-';
	}
	*at = ' ';
	sink->at = rdmt_text_str(at + 1, types[event->type].name);
}

static void put_origin(struct rdmt_sink *sink, const struct rdmt_event *event, const char *host)
{
	rdmt_put_name(sink, KEY("host"), host, HOST_MAX);
	rdmt_put_uint(sink, KEY("cpu"), le16_to_cpu(event->header->cpu));
}

static void put_json_columns(struct rdmt_sink *sink, const struct rdmt_event *event,
			     const char *host)
{
	rdmt_put_time(sink, KEY("time"), le64_to_cpu(event->header->real_ns));
	put_origin(sink, event, host);
	rdmt_put_name(sink, KEY("dev"), event->dev, event->dev_len);
	if (event->header->dev_port)
		rdmt_put_uint(sink, KEY("dev_port"), le16_to_cpu(event->header->dev_port));
	rdmt_put_str(sink, KEY("type"), types[event->type].name);
}

size_t rdmt_format_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX])
{
	struct rdmt_sink sink;

	rdmt_sink_begin(&sink, RDMT_BRIEF, line, RDMT_LINE_MAX);
	put_columns(&sink, event);
	types[event->type].walk(&sink, event);
	return rdmt_sink_end(&sink);
}

size_t rdmt_format_event(const struct rdmt_event *event, enum rdmt_style style, const char *host,
			 char text[RDMT_EVENT_MAX])
{
	struct rdmt_sink sink;

	/* Only a packet's bytes may make a brief line longer than the module's. */
	if (style == RDMT_BRIEF && !rdmt_type_is_packet(event->type))
		return rdmt_format_line(event, text);

	rdmt_sink_begin(&sink, style, text, RDMT_EVENT_MAX);
	if (style == RDMT_JSON)
		put_json_columns(&sink, event, host);
	else
		put_columns(&sink, event);
	types[event->type].walk(&sink, event);
	if (style == RDMT_BRIEF)
		return rdmt_sink_end(&sink);

	rdmt_put_who(&sink, event, RDMT_KEYS_WHO);
	if (event->conn)
		rdmt_put_conn_rest(&sink, event->conn);
	if (rdmt_event_failed(event))
		rdmt_put_bool(&sink, KEY("failure"), true);
	if (le16_to_cpu(event->header->flags) & RDMATRACE_BEFORE_HORIZON)
		rdmt_put_bool(&sink, KEY("before_horizon"), true);
	if (style == RDMT_VERBOSE)
		put_origin(&sink, event, host);
	return rdmt_sink_end(&sink);
}
