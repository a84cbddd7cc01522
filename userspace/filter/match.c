// SPDX-License-Identifier: GPL-2.0
/* Tests an event against the filter's criteria. */
#include <sys/queue.h>

#include "filter/filter.h"
#include "redact/redact.h"

/* The criteria that a QP's records inherit from its connection, or from its peer's address. */
#define INHERITED	(RDMT_BY_PID | RDMT_BY_ADDR | RDMT_BY_PORT | RDMT_BY_NETNS | RDMT_BY_JOB)

/* A QP that has met some of those criteria. */
struct qp_match {
	struct hash_link link;		/* by qp_key() */
	unsigned int met;

	TAILQ_ENTRY(qp_match) by_age;
};

struct rdmt_qp_matches {
	struct hash_table table;
	bool warned;

	TAILQ_HEAD(, qp_match) by_age;	/* the oldest first */
};

static uint64_t qp_key(const struct rdmt_item *item, __u32 qpn)
{
	return hash_bytes(hash_number(item->source->index, qpn), item->event.dev,
			  item->event.dev_len);
}

static void forget_qp(struct rdmt_qp_matches *matches, struct qp_match *qp)
{
	hash_remove(&matches->table, &qp->link);
	TAILQ_REMOVE(&matches->by_age, qp, by_age);
	free(qp);
}

/* Remembers which criteria a QP meets, or forgets the QP if it meets none. */
static void set_qp(struct rdmt_qp_matches *matches, uint64_t key, unsigned int met)
{
	struct qp_match *qp = hash_first(&matches->table, key);

	if (qp && !met)
		forget_qp(matches, qp);
	if (!met)
		return;
	if (!qp) {
		qp = hash_get(&matches->table, key, sizeof(*qp));
		TAILQ_INSERT_TAIL(&matches->by_age, qp, by_age);
	}
	qp->met = met;
	if (matches->table.count <= RDMT_QP_MATCHES_MAX)
		return;
	forget_qp(matches, TAILQ_FIRST(&matches->by_age));
	if (!matches->warned)
		rdmt_message("filters follow at most %d QPs; events of older ones may be left out",
			     RDMT_QP_MATCHES_MAX);
	matches->warned = true;
}

void rdmt_qp_matches_free(struct rdmt_qp_matches *matches)
{
	if (matches)
		hash_clear(&matches->table, free);
	free(matches);
}

static bool has_number(const struct rdmt_numbers *numbers, __u32 value)
{
	for (size_t i = 0; i < numbers->count; i++)
		if (numbers->values[i] == value)
			return true;
	return false;
}

static bool in_prefix(const struct rdmt_prefix *prefix, const __u8 addr[16])
{
	unsigned int whole = prefix->bits / 8, rest = prefix->bits % 8;

	return !memcmp(prefix->addr, addr, whole) &&
	       (!rest || !((prefix->addr[whole] ^ addr[whole]) >> (8 - rest)));
}

static unsigned int by_addr(const struct rdmt_filter *filter, enum rdmatrace_family family,
			    const __u8 addr[16])
{
	__u8 mapped[16] = { [10] = 0xff, [11] = 0xff };

	if (family == RDMATRACE_AF_INET) {
		memcpy(mapped + 12, addr, 4);
		addr = mapped;
	}
	for (size_t i = 0; family && i < filter->prefix_count; i++)
		if (in_prefix(&filter->prefixes[i], addr))
			return RDMT_BY_ADDR;
	return 0;
}

/* Returns the criteria that a record's conn part meets. */
static unsigned int by_conn(const struct rdmt_filter *filter, const struct rdmt_item *item)
{
	const struct rdmatrace_conn *conn = item->event.conn;
	unsigned int met = by_addr(filter, conn->src_family, conn->src) |
			   by_addr(filter, conn->dst_family, conn->dst);

	if (has_number(&filter->qps, le32_to_cpu(conn->qpn)))
		met |= RDMT_BY_QP;
	if (has_number(&filter->pids, le32_to_cpu(conn->pid)))
		met |= RDMT_BY_PID;
	if (has_number(&filter->ports, le16_to_cpu(conn->sport)) ||
	    has_number(&filter->ports, le16_to_cpu(conn->dport)))
		met |= RDMT_BY_PORT;
	if (rdmt_namespaces_match(filter, le32_to_cpu(conn->netns), item))
		met |= RDMT_BY_NETNS;
	return met;
}

/* Returns true for a QP's move to INIT, which is the first step of every new QP. */
static bool starts_qp(const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;

	return event->type == RDMATRACE_QP_MODIFY &&
	       (le16_to_cpu(qp->fields) & RDMATRACE_QP_STATE) && qp->qp_state == RDMT_QP_STATE_INIT;
}

/*
 * A connection's records repeat its addresses and owner, but a record about a QP alone, such as its
 * error, has only the number @qpn. So this remembers the criteria that each QP's connection has
 * @met, and returns them for a record of the QP alone.
 */
static unsigned int follow_qp(struct rdmt_filter *filter, const struct rdmt_item *item, __u32 qpn,
			      unsigned int met)
{
	const struct rdmatrace_conn *conn = item->event.conn;
	const struct qp_match *qp;

	if (!filter->matches) {
		filter->matches = rdmt_alloc(1, sizeof(*filter->matches));
		TAILQ_INIT(&filter->matches->by_age);
	}
	if (conn && conn->serial && conn->qpn) {
		bool ended = le32_to_cpu(conn->milestones) & RDMATRACE_DID_DESTROY;

		set_qp(filter->matches, qp_key(item, le32_to_cpu(conn->qpn)), ended ? 0 : met);
		return 0;
	}
	if (!qpn)
		return 0;
	/* A new QP may reuse a number. Without a connection, its move to RTR names its peer. */
	if (starts_qp(&item->event))
		set_qp(filter->matches, qp_key(item, qpn), 0);
	else if (item->event.type == RDMATRACE_QP_MODIFY && (met & RDMT_BY_ADDR))
		set_qp(filter->matches, qp_key(item, qpn), met);
	qp = hash_first(&filter->matches->table, qp_key(item, qpn));
	return qp ? qp->met : 0;
}

/* Returns the criteria that the event meets by its addresses, owner, namespace, job or QP. */
static unsigned int by_parties(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	unsigned int met = item->event.conn ? by_conn(filter, item) : 0;
	struct rdmt_scope scope;

	rdmt_event_scope(&item->event, &scope);
	for (unsigned int i = 0; i < scope.gid_count; i++)
		met |= by_addr(filter, RDMATRACE_AF_GID, scope.gids[i]);
	if (has_number(&filter->qps, scope.qpn))
		met |= RDMT_BY_QP;
	if (rdmt_namespaces_match(filter, scope.netns, item))
		met |= RDMT_BY_NETNS;
	if (filter->jobs && rdmt_jobs_match(filter, item))
		met |= RDMT_BY_JOB;
	if (filter->given & INHERITED)
		met |= follow_qp(filter, item, scope.qpn, met & INHERITED);
	return met;
}

/* Returns -1, 0 or 1 if the record is before, at or after one limit of the time window. */
static int compare_time(const struct rdmt_filter *filter, const struct rdmatrace_header *header,
			const struct rdmt_typed_time *typed, __u64 limit_ns)
{
	if (typed->form == RDMT_TIME_AGE && filter->monotonic_now_ns)
		return compare_numbers(le64_to_cpu(header->mono_ns) + typed->age_ns,
				       filter->monotonic_now_ns);
	return compare_numbers(le64_to_cpu(header->real_ns), limit_ns);
}

unsigned int rdmt_filter_met(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	/* The options hold real names and addresses, also with --redact. */
	const struct rdmt_item *original = rdmt_unredacted(item);
	const struct rdmt_event *event = &original->event;
	unsigned int met = 0;

	rdmt_period_include(&filter->seen, le64_to_cpu(event->header->real_ns));
	if (filter->given & (INHERITED | RDMT_BY_QP))
		met = by_parties(filter, original);
	if (filter->types[event->type])
		met |= RDMT_BY_TYPE;
	if (filter->devices && rdmt_devices_match(filter->devices, original))
		met |= RDMT_BY_DEVICE;
	if (filter->hosts && rdmt_host_filter_match(filter->hosts, original->source))
		met |= RDMT_BY_HOST;
	if (compare_time(filter, event->header, &filter->since, filter->since_ns) >= 0)
		met |= RDMT_BY_SINCE;
	if (compare_time(filter, event->header, &filter->until, filter->until_ns) <= 0)
		met |= RDMT_BY_UNTIL;
	if (rdmt_event_failed(event))
		met |= RDMT_BY_ERROR;
	return met & filter->given;
}

bool rdmt_filter_selects(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	if (!filter->given)
		return true;
	if (rdmt_event_is_gap(&item->event))
		return !filter->hosts || rdmt_host_filter_match(filter->hosts, item->source);
	return rdmt_filter_met(filter, item) == filter->given;
}

void rdmt_filter_print_no_match(const struct rdmt_filter *filter)
{
	char first[RDMT_TIME_MAX], last[RDMT_TIME_MAX];

	if (filter->seen.last_ns)
		rdmt_message("nothing matches; the input covers %.*s to %.*s",
			     (int)rdmt_format_time(filter->seen.first_ns, first), first,
			     (int)rdmt_format_time(filter->seen.last_ns, last), last);
	else
		rdmt_message("nothing matches; the input has no events");
}
