// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "filter/filter.h"
#include "protocol.h"
#include "redact/redact.h"
#include "util/util.h"

#define WAYS	16
#define SETS	(RDMT_QP_MATCHES_MAX / WAYS)

struct entry {
	__u64 device;	/* a hash of its source and name */
	__u32 qpn;
	__u32 met;	/* 0: free */
};

struct rdmt_qp_matches {
	bool warned;
	/* In each set, the newest comes first. */
	struct entry sets[SETS][WAYS];
};

static struct rdmt_qp_matches *rdmt_qp_matches_new(void)
{
	return rdmt_alloc(1, sizeof(struct rdmt_qp_matches));
}

/* FNV-1a. */
static __u64 device_of(const struct rdmt_item *item)
{
	__u64 hash = 0xcbf29ce484222325 + ((__u64)item->source->index << 8);

	for (unsigned int i = 0; i < item->event.dev_len; i++)
		hash = (hash ^ (__u8)item->event.dev[i]) * 0x100000001b3;
	return hash;
}

static struct entry *set_of(struct rdmt_qp_matches *matches, __u64 device, __u32 qpn)
{
	return matches->sets[((device + qpn) * 0x9e3779b97f4a7c15 >> 32) * SETS >> 32];
}

static struct entry *find(struct entry *set, __u64 device, __u32 qpn)
{
	for (struct entry *entry = set; entry < set + WAYS; entry++)
		if (entry->qpn == qpn && entry->device == device && entry->met)
			return entry;
	return NULL;
}

/* The criteria that this QP of the item's device was seen to meet. */
static unsigned int rdmt_qp_matches_get(struct rdmt_qp_matches *matches,
					const struct rdmt_item *item, __u32 qpn)
{
	__u64 device = device_of(item);
	const struct entry *entry = find(set_of(matches, device, qpn), device, qpn);

	return entry ? entry->met : 0;
}

/* Meeting none forgets it. */
static void rdmt_qp_matches_set(struct rdmt_qp_matches *matches, const struct rdmt_item *item,
				__u32 qpn, unsigned int met)
{
	__u64 device = device_of(item);
	struct entry *set = set_of(matches, device, qpn), *entry = find(set, device, qpn);
	size_t kept = 0;

	if (entry)
		entry->met = met;
	if (entry || !met)
		return;
	while (kept < WAYS - 1 && set[kept].met)
		kept++;
	if (set[kept].met && !matches->warned) {
		rdmt_report("filters follow at most %d QPs; events of older ones may be left out",
			    RDMT_QP_MATCHES_MAX);
		matches->warned = true;
	}
	memmove(set + 1, set, kept * sizeof(*set));
	*set = (struct entry){ device, qpn, met };
}

/* What a QP takes over from its connection or its peer. */
#define INHERITED	(RDMT_BY_PID | RDMT_BY_ADDR | RDMT_BY_PORT | RDMT_BY_NETNS | RDMT_BY_JOB)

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

static unsigned int by_qp(const struct rdmt_filter *filter, __u32 qpn)
{
	return has_number(&filter->qps, qpn) ? RDMT_BY_QP : 0;
}

static unsigned int by_netns(const struct rdmt_filter *filter, __u32 netns,
			     const struct rdmt_item *item)
{
	return rdmt_namespaces_match(&filter->namespaces, netns, item) ? RDMT_BY_NETNS : 0;
}

static unsigned int by_conn(const struct rdmt_filter *filter, const struct rdmatrace_conn *conn)
{
	unsigned int met = by_addr(filter, conn->src_family, conn->src) |
			   by_addr(filter, conn->dst_family, conn->dst) |
			   by_qp(filter, le32_to_cpu(conn->qpn));

	if (has_number(&filter->pids, le32_to_cpu(conn->pid)))
		met |= RDMT_BY_PID;
	if (has_number(&filter->ports, le16_to_cpu(conn->sport)) ||
	    has_number(&filter->ports, le16_to_cpu(conn->dport)))
		met |= RDMT_BY_PORT;
	return met;
}

static unsigned int by_scope(const struct rdmt_filter *filter, const struct rdmt_scope *scope)
{
	unsigned int met = by_qp(filter, scope->qpn);

	for (unsigned int i = 0; i < scope->gid_count; i++)
		met |= by_addr(filter, RDMATRACE_AF_GID, scope->gids[i]);
	return met;
}

/* QP numbers are reused, and every new QP passes through INIT. */
static bool starts_qp(const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;

	return event->type == RDMATRACE_QP_MODIFY &&
	       (le16_to_cpu(qp->fields) & RDMATRACE_QP_STATE) && qp->qp_state == RDMT_QP_STATE_INIT;
}

/*
 * Remembers which criteria a QP's connection meets, and returns them for a record that
 * names only the QP.
 */
static unsigned int follow_qp(struct rdmt_filter *filter, const struct rdmt_item *item, __u32 qpn,
			      unsigned int met)
{
	const struct rdmatrace_conn *conn = item->event.conn;

	if (!filter->matches)
		filter->matches = rdmt_qp_matches_new();
	if (conn && conn->serial && conn->qpn) {
		bool ended = le32_to_cpu(conn->milestones) & RDMATRACE_DID_DESTROY;

		rdmt_qp_matches_set(filter->matches, item, le32_to_cpu(conn->qpn), ended ? 0 : met);
		return 0;
	}
	if (!qpn)
		return 0;
	if (starts_qp(&item->event)) {
		rdmt_qp_matches_set(filter->matches, item, qpn, 0);
		return 0;
	}
	/* Without a connection, only the change to RTR names the peer. */
	if (item->event.type == RDMATRACE_QP_MODIFY && (met & RDMT_BY_ADDR))
		rdmt_qp_matches_set(filter->matches, item, qpn, met);
	return rdmt_qp_matches_get(filter->matches, item, qpn);
}

/* How much later than the limit the record is: less than 0, 0, or more. */
static int compare(const struct rdmt_filter *filter, const struct rdmatrace_header *header,
		   const struct rdmt_moment *typed, __u64 limit_ns)
{
	__u64 ns = le64_to_cpu(header->real_ns);

	if (typed->form == RDMT_TIME_AGE && filter->monotonic_now_ns) {
		ns = le64_to_cpu(header->mono_ns) + typed->age_ns;
		limit_ns = filter->monotonic_now_ns;
	}
	return (ns > limit_ns) - (ns < limit_ns);
}

unsigned int rdmt_window_met(struct rdmt_filter *filter, const struct rdmatrace_header *header)
{
	rdmt_period_include(&filter->seen, le64_to_cpu(header->real_ns));
	if (!(filter->given & (RDMT_BY_SINCE | RDMT_BY_UNTIL)))
		return 0;
	return (compare(filter, header, &filter->since, filter->since_ns) < 0 ? 0 : RDMT_BY_SINCE) |
	       (compare(filter, header, &filter->until, filter->until_ns) > 0 ? 0 : RDMT_BY_UNTIL);
}

void rdmt_window_report_no_match(const struct rdmt_filter *filter)
{
	char first[RDMT_TIME_MAX], last[RDMT_TIME_MAX];

	if (!filter->seen.last_ns) {
		rdmt_report("nothing matches; the input has no events");
		return;
	}
	rdmt_report("nothing matches; the input covers %.*s to %.*s",
		    (int)rdmt_format_time(filter->seen.first_ns, first), first,
		    (int)rdmt_format_time(filter->seen.last_ns, last), last);
}

static unsigned int by_host(const struct rdmt_filter *filter, const struct rdmt_item *item)
{
	return filter->hosts && rdmt_host_filter_match(filter->hosts, item->source) ?
	       RDMT_BY_HOST : 0;
}

static unsigned int criteria_met(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	unsigned int met = 0;
	struct rdmt_scope scope;

	if (filter->given & (INHERITED | RDMT_BY_QP)) {
		rdmt_event_scope(event, &scope);
		met = by_scope(filter, &scope) | (event->conn ? by_conn(filter, event->conn) : 0);
		met |= by_netns(filter, scope.netns, item);
		if (event->conn)
			met |= by_netns(filter, le32_to_cpu(event->conn->netns), item);
		if (filter->jobs && rdmt_job_filter_match(filter->jobs, item))
			met |= RDMT_BY_JOB;
		if (filter->given & INHERITED)
			met |= follow_qp(filter, item, scope.qpn, met & INHERITED);
	}
	if (filter->types[event->type])
		met |= RDMT_BY_TYPE;
	if (filter->devices && rdmt_devices_match(filter->devices, item))
		met |= RDMT_BY_DEVICE;
	met |= by_host(filter, item) | rdmt_window_met(filter, event->header);
	if (rdmt_event_failed(event))
		met |= RDMT_BY_ERROR;
	return met & filter->given;
}

unsigned int rdmt_filter_met(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	return criteria_met(filter, rdmt_unredacted(item));
}

bool rdmt_filter_selects(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	if (!filter->given)
		return true;
	if (rdmt_event_is_gap(&item->event))
		return !filter->hosts || by_host(filter, item);
	return rdmt_filter_met(filter, item) == filter->given;
}
