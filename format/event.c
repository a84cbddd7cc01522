// SPDX-License-Identifier: GPL-2.0
/*
 * The table with one row for each type of event, and the code that goes by it: checking a record,
 * and writing the parts of a line that all events share.
 */
#include "walk.h"

#define HOST_MAX	sizeof(((struct rdmatrace_preamble *)NULL)->host)

/* All that format/ knows about one type of event. walk.h describes the three functions. */
struct type {
	struct rdmt_str name;
	enum rdmt_type_class class;
	__u16 min_body_size;	/* in the oldest records of this type */
	__u16 body_size;	/* in the records of this build */
	void (*walk)(struct rdmt_sink *sink, const struct rdmt_event *event);
	void (*scope)(struct rdmt_scope *scope, const struct rdmt_event *event);
	void (*sign)(struct rdmt_signature *signature, const struct rdmt_event *event);
	enum rdmt_wire wire;
};

/* The size of a body. It does not compile if the body is too large for struct rdmt_widened. */
#define BODY_SIZE(body) \
	sizeof(char[sizeof(struct rdmatrace_##body) <= RDMT_BODY_MAX ? \
		    (int)sizeof(struct rdmatrace_##body) : -1])

/* No column has a default, so a row that lacks one does not compile. */
#define TYPE(name, class, body, walk, scope, sign, wire) {					\
	RDMT_STR_INIT(name), RDMT_TYPE_##class, RDMATRACE_MIN_SIZE_##body, BODY_SIZE(body),	\
	rdmt_walk_##walk, rdmt_scope_##scope, rdmt_sign_##sign, RDMT_WIRE_##wire		\
}

/* For a type whose body names no QP, interface or GID. */
static void rdmt_scope_none(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	(void)scope;
	(void)event;
}

/* For a type that is never an error, or whose errors the conn part alone tells apart. */
static void rdmt_sign_none(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	(void)signature;
	(void)event;
}

/*
 * The rows are in the order of enum rdmatrace_type, which starts at 1. The body is a struct
 * rdmatrace_*, and the next three columns name rdmt_walk_*(), rdmt_scope_*() and rdmt_sign_*().
 */
static const struct type types[] = {
	{},
	/*   name               class   body       walk       scope      sign       wire */
	TYPE("lost",            GAP,    gap,       lost,      none,      none,      NONE),
	TYPE("horizon",         GAP,    gap,       horizon,   none,      none,      NONE),
	TYPE("tracer.event",    MODULE, tracer,    tracer,    none,      none,      NONE),
	TYPE("cma.event",       MODULE, cma_event, cma_event, cma_event, cma_event, NONE),
	TYPE("cma.call",        MODULE, cma_call,  cma_call,  none,      cma_call,  NONE),
	TYPE("cma.handler",     MODULE, refusal,   refusal,   none,      refusal,   NONE),
	TYPE("cm.send",         MODULE, cm_msg,    cm_msg,    none,      cm_msg,    MAD_OUT),
	TYPE("cm.resend",       MODULE, cm_msg,    cm_msg,    none,      cm_msg,    MAD_OUT),
	TYPE("cm.recv",         MODULE, cm_msg,    cm_msg,    none,      cm_msg,    MAD_IN),
	TYPE("cm.sent",         MODULE, cm_msg,    cm_sent,   none,      cm_msg,    NONE),
	TYPE("cm.event",        MODULE, cm_event,  cm_event,  none,      cm_event,  NONE),
	TYPE("cm.handler",      MODULE, refusal,   refusal,   none,      refusal,   NONE),
	TYPE("cm.no_listener",  MODULE, refusal,   refusal,   none,      refusal,   NONE),
	TYPE("cm.drop",         MODULE, refusal,   refusal,   none,      refusal,   NONE),
	TYPE("umad.write",      MODULE, umad,      umad,      umad,      umad,      MAD_OUT),
	TYPE("umad.read_recv",  MODULE, umad,      umad,      umad,      umad,      MAD_IN),
	TYPE("umad.read_send",  MODULE, umad,      umad,      umad,      umad,      MAD_OUT),
	TYPE("qp.modify",       MODULE, qp_modify, qp_modify, qp_modify, qp_modify, NONE),
	TYPE("dev.event",       MODULE, dev_event, dev_event, dev_event, dev_event, NONE),
	TYPE("sa.query",        MODULE, sa,        sa,        sa,        none,      MAD_OUT),
	TYPE("sa.reply",        MODULE, sa,        sa,        sa,        sa_reply,  MAD_IN),
	TYPE("ipoib.event",     MODULE, ipoib_event, ipoib_event, ipoib_event, ipoib_event, NONE),
	TYPE("ipoib.xmit",      PACKET, packet,    packet,    packet,    none,      PACKET_OUT),
	TYPE("ipoib.post_send", PACKET, packet,    packet,    packet,    none,      NONE),
	TYPE("ipoib.post_recv", PACKET, packet,    packet,    packet,    none,      NONE),
	TYPE("ipoib.send_done", PACKET, packet,    packet,    packet,    none,      NONE),
	TYPE("ipoib.recv_done", PACKET, packet,    packet,    packet,    none,      PACKET_IN),
	TYPE("conn.open",       MODULE, open,      open,      none,      none,      NONE),
	TYPE("conn.repeats",    MODULE, repeats,   repeats,   none,      none,      NONE),
	TYPE("conn.evicted",    MODULE, evicted,   evicted,   none,      none,      NONE),
	TYPE("qp.destroy",      MODULE, qp_destroy, qp_destroy, qp_destroy, qp_destroy, NONE),
	TYPE("qp.error",        MODULE, qp_error,  qp_error,  qp_error,  qp_error,  NONE),
	TYPE("verbs.call",      MODULE, verbs_call, verbs_call, verbs_call, verbs_call, NONE),
	TYPE("port.counters",   SAMPLE, port_counters, port_counters, none, none,   NONE),
	TYPE("port.sampling",   SAMPLE, port_sampling, port_sampling, none, none,   NONE),
	TYPE("port.info",       SAMPLE, port_info, port_info, none,      none,      NONE),
	TYPE("port.gid",        SAMPLE, gid,       port_gid,  none,      none,      NONE),
	TYPE("owner.activity",  SAMPLE, activity,  activity,  none,      none,      NONE),
	TYPE("port.totals",     SAMPLE, port_counters, port_counters, none, none,   NONE),
};

_Static_assert(sizeof(types) == RDMATRACE_TYPE_END * sizeof(*types), "each type needs a row");

const char *rdmt_type_name(enum rdmatrace_type type)
{
	return (unsigned int)type < RDMATRACE_TYPE_END ? types[type].name.text : NULL;
}

enum rdmt_type_class rdmt_type_class(enum rdmatrace_type type)
{
	return (unsigned int)type < RDMATRACE_TYPE_END ? types[type].class : RDMT_TYPE_UNKNOWN;
}

size_t rdmt_body_size(enum rdmatrace_type type)
{
	return types[type].body_size;
}

void rdmt_event_scope(const struct rdmt_event *event, struct rdmt_scope *scope)
{
	*scope = (struct rdmt_scope){};
	types[event->type].scope(scope, event);
}

void rdmt_event_signature(const struct rdmt_event *event, struct rdmt_signature *signature)
{
	*signature = (struct rdmt_signature){ .kind.type = event->type };
	if (event->conn)
		rdmt_sign_conn(signature, event->conn);
	types[event->type].sign(signature, event);
}

enum rdmt_wire rdmt_event_wire(const struct rdmt_event *event)
{
	return event->data_size ? types[event->type].wire : RDMT_WIRE_NONE;
}

/* Returns the length of a name that is padded with NULs to a multiple of eight bytes. */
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

/*
 * Finds the cgroup path, which begins at the first aligned byte after the data. That is never
 * beyond @end, because the record's size is aligned too.
 */
static void find_cgroup(struct rdmt_event *event, const char *end)
{
	const char *path = (const char *)event->data + event->data_size +
			   -event->data_size % RDMATRACE_ALIGN;
	unsigned int len = 0;

	if (event->conn && le16_to_cpu(event->header->flags) & RDMATRACE_HAS_CGROUP)
		while (len < RDMATRACE_CGROUP_LEN && path + len < end && path[len])
			len++;
	event->cgroup = path;
	event->cgroup_len = len;
}

/* Returns a copy of the part, with zeros for the fields that it lacks. */
static const void *widen(void *copy, size_t full_size, const void *part, size_t size)
{
	__builtin_memset(copy, 0, full_size);
	return __builtin_memcpy(copy, part, size);
}

enum rdmt_parse_result rdmt_event_parse(struct rdmt_event *event, const void *record, size_t size,
					struct rdmt_widened *widened)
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
	if (!type || (size | conn_size | body_size | dev_size) % RDMATRACE_ALIGN)
		return RDMT_MALFORMED;
	if (sizeof(*header) + conn_size + body_size + dev_size + data_size > size)
		return RDMT_MALFORMED;
	if (type >= RDMATRACE_TYPE_END)
		return RDMT_UNKNOWN_TYPE;
	if (body_size < types[type].min_body_size || dev_size > RDMATRACE_DEV_LEN)
		return RDMT_MALFORMED;
	if (conn_size && conn_size < RDMATRACE_MIN_SIZE_conn)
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
	find_cgroup(event, (const char *)record + size);
	if (!widened)
		return RDMT_PARSED;

	if (conn_size && conn_size < sizeof(widened->conn))
		event->conn = widen(&widened->conn, sizeof(widened->conn), event->conn, conn_size);
	if (body_size < types[type].body_size)
		event->body = widen(widened->body, sizeof(widened->body), event->body, body_size);
	return RDMT_PARSED;
}

size_t rdmt_format_time(__u64 real_ns, char text[RDMT_TIME_MAX])
{
	return rdmt_text_time(text, real_ns, false) - text;
}

/* Writes the time, the device and the type. Any buffer has room for them. */
static inline void put_columns(struct rdmt_sink *sink, const struct rdmt_event *event,
			       struct rdmt_second *last)
{
	unsigned int port = le16_to_cpu(event->header->dev_port);
	char *at = rdmt_text_next_time(sink->at, le64_to_cpu(event->header->real_ns), last);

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

static void put_host_and_cpu(struct rdmt_sink *sink, const struct rdmt_event *event,
			     const char *host)
{
	rdmt_put_name(sink, KEY("host"), host, HOST_MAX);
	rdmt_put_uint(sink, KEY("cpu"), le16_to_cpu(event->header->cpu));
}

static void put_json_columns(struct rdmt_sink *sink, const struct rdmt_event *event,
			     const char *host)
{
	rdmt_put_time(sink, KEY("time"), le64_to_cpu(event->header->real_ns));
	put_host_and_cpu(sink, event, host);
	rdmt_put_name(sink, KEY("dev"), event->dev, event->dev_len);
	if (event->header->dev_port)
		rdmt_put_uint(sink, KEY("dev_port"), le16_to_cpu(event->header->dev_port));
	rdmt_put_str(sink, KEY("type"), types[event->type].name);
}

size_t rdmt_format_next_line(const struct rdmt_event *event, struct rdmt_second *last,
			     char line[RDMT_LINE_MAX])
{
	struct rdmt_sink sink;

	rdmt_sink_begin(&sink, RDMT_BRIEF, line, RDMT_LINE_MAX);
	put_columns(&sink, event, last);
	types[event->type].walk(&sink, event);
	if (rdmt_event_failed(event))
		rdmt_put_job(&sink, event);
	return rdmt_sink_end(&sink);
}

size_t rdmt_format_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX])
{
	return rdmt_format_next_line(event, &(struct rdmt_second){}, line);
}

size_t rdmt_format_event(const struct rdmt_event *event, enum rdmt_style style, const char *host,
			 char text[RDMT_EVENT_MAX])
{
	struct rdmt_sink sink;

	/* A brief line is cut where the module cuts it, unless it may hold a packet's bytes. */
	if (style == RDMT_BRIEF && !rdmt_type_is_packet(event->type))
		return rdmt_format_line(event, text);

	rdmt_sink_begin(&sink, style, text, RDMT_EVENT_MAX);
	if (style == RDMT_JSON)
		put_json_columns(&sink, event, host);
	else
		put_columns(&sink, event, &(struct rdmt_second){});
	types[event->type].walk(&sink, event);
	if (style == RDMT_BRIEF)
		return rdmt_sink_end(&sink);

	rdmt_put_who(&sink, event, RDMT_PUT_WHO);
	if (event->conn)
		rdmt_put_conn_rest(&sink, event->conn);
	rdmt_put_job(&sink, event);
	if (rdmt_event_failed(event))
		rdmt_put_bool(&sink, KEY("failure"), true);
	if (le16_to_cpu(event->header->flags) & RDMATRACE_BEFORE_HORIZON)
		rdmt_put_bool(&sink, KEY("before_horizon"), true);
	if (style == RDMT_VERBOSE)
		put_host_and_cpu(&sink, event, host);
	return rdmt_sink_end(&sink);
}
