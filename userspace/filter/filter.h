/* SPDX-License-Identifier: GPL-2.0 */
/* Which events were asked for. */
#ifndef RDMT_FILTER_H
#define RDMT_FILTER_H

#include "util/source.h"
#include "util/util.h"

/*
 * The network namespaces that were asked for. The kernel gives a deleted namespace's inode
 * number to the next, so one that is named on this machine matches only from its creation on.
 */

struct rdmt_namespace {
	__u32 inode;
	__u64 since_ns;		/* monotonic; 0: at any time */
	__u8 load_id[16];	/* the load for which that time holds */
};

struct rdmt_namespaces {
	struct rdmt_namespace *values;
	size_t count;
};

/* @present: it means the namespace that has this number now, not any that has had it. */
void rdmt_namespaces_add(struct rdmt_namespaces *namespaces, __u32 inode, bool present);
bool rdmt_namespaces_match(const struct rdmt_namespaces *namespaces, __u32 inode,
			   const struct rdmt_item *item);

/* All criteria that were given must match; of one criterion's values, any. */
enum rdmt_criterion {
	RDMT_BY_TYPE	= BIT(0),
	RDMT_BY_DEVICE	= BIT(1),
	RDMT_BY_PID	= BIT(2),
	RDMT_BY_ADDR	= BIT(3),
	RDMT_BY_PORT	= BIT(4),
	RDMT_BY_QP	= BIT(5),
	RDMT_BY_NETNS	= BIT(6),
	RDMT_BY_SINCE	= BIT(7),
	RDMT_BY_UNTIL	= BIT(8),
	RDMT_BY_ERROR	= BIT(9),
	RDMT_BY_JOB	= BIT(10),
	RDMT_BY_HOST	= BIT(11),
};

struct rdmt_numbers {
	__u32 *values;
	size_t count;
};

/* IPv4 is kept as ::ffff:a.b.c.d. */
struct rdmt_prefix {
	__u8 addr[16];
	unsigned int bits;
};

struct rdmt_filter {
	unsigned int given;	/* enum rdmt_criterion */
	bool types[RDMATRACE_TYPE_END];
	struct rdmt_devices *devices;
	struct rdmt_job_filter *jobs;
	struct rdmt_host_filter *hosts;
	__u64 causes;		/* for ends, not events: a bit for each enum cause; 0: any */
	struct rdmt_numbers pids;
	struct rdmt_numbers ports;
	struct rdmt_numbers qps;
	struct rdmt_namespaces namespaces;
	struct rdmt_prefix *prefixes;
	size_t prefix_count;
	struct rdmt_moment since;	/* these two as they were typed */
	struct rdmt_moment until;
	__u64 since_ns;
	__u64 until_ns;
	__u64 monotonic_now_ns;		/* ages count back from this; 0: they are in UTC */
	struct rdmt_period seen;	/* of all events, matching or not */
	bool found_nothing;		/* a command sets this, and the user is then told */
	struct rdmt_qp_matches *matches;
	struct rdmt_filters noted;
};

/* Copies the next word of an option's list. Returns the rest of it, or NULL after the last. */
const char *rdmt_filter_next_word(const char *list, char *word, size_t size);
/* Adds one option's value, which for most criteria may be a list with commas. */
void rdmt_filter_add(struct rdmt_filter *filter, enum rdmt_criterion criterion, const char *text);

/*
 * The given criteria that this event meets. A whole connection matches if its
 * events meet them all between them. Pass every event, in order.
 */
unsigned int rdmt_filter_met(struct rdmt_filter *filter, const struct rdmt_item *item);

/* True if the event meets all criteria, or says that events of a chosen host are missing. */
bool rdmt_filter_selects(struct rdmt_filter *filter, const struct rdmt_item *item);

/* Keeps an option as it was typed. Times and --errors need no note. */
void rdmt_filter_note(struct rdmt_filter *filter, const char *option, const char *value);
/* What a capture that is saved through the filter says of it; NULL if it lets all through. */
const struct rdmt_filters *rdmt_filter_describe(const struct rdmt_filter *filter);

void rdmt_filter_free(struct rdmt_filter *filter);

/* The -i filter: RDMA devices, their ports and their network interfaces. */

struct rdmt_devices;

/* DEV, DEV/PORT, DEV:PORT or an interface. A wrong port is a usage error. */
void rdmt_devices_add(struct rdmt_devices **devices, const char *word);
/* Looks the names up on this machine, and learns the ports of interfaces. Needs the module. */
bool rdmt_devices_find_here(struct rdmt_devices *devices);

bool rdmt_devices_match(struct rdmt_devices *devices, const struct rdmt_item *item);

/* Reports a name that neither this machine nor any event had, and returns false. */
bool rdmt_devices_check(const struct rdmt_devices *devices);
void rdmt_devices_free(struct rdmt_devices *devices);

/* --host: which hosts' records were asked for. */

struct rdmt_host_filter;

/* Takes a name, with or without its domain, in which *, ? and [01-16,20] may stand. */
void rdmt_host_filter_add(struct rdmt_host_filter **hosts, const char *word);
bool rdmt_host_filter_match(struct rdmt_host_filter *hosts, const struct rdmt_source *source);
/* After reading: returns false, and says so, if a word names none of the input's hosts. */
bool rdmt_host_filter_check(const struct rdmt_host_filter *hosts);
void rdmt_host_filter_free(struct rdmt_host_filter *hosts);

/* The jobs that --job names. */

struct rdmt_job_filter;

/* Makes the set if it is NULL. A word that can be no job's id is a usage error. */
void rdmt_job_filter_add(struct rdmt_job_filter **jobs, const char *word);
/* Pass every event, in order: only some bring the path of their cgroup. */
bool rdmt_job_filter_match(struct rdmt_job_filter *jobs, const struct rdmt_item *item);
void rdmt_job_filter_free(struct rdmt_job_filter *jobs);

/*
 * Remembers which criteria each QP's connection has met. A connection's records repeat
 * its addresses and owner, but one about a QP alone, such as its error, does not.
 */

#define RDMT_QP_MATCHES_MAX	16384

struct rdmt_qp_matches;

/* --since and --until: which moments they mean for this input. */

/* Whether a time has no date, and so depends on when the input ends. */
bool rdmt_window_lacks_date(const struct rdmt_filter *filter);
/* Gives such times their dates. @captures is NULL if the input reaches up to now. */
void rdmt_window_set_dates(struct rdmt_filter *filter, const struct rdmt_period *captures);
/* For the module of this machine: measures ages by the clock that cannot be set. */
void rdmt_window_use_monotonic(struct rdmt_filter *filter);

/* Returns those of RDMT_BY_SINCE and RDMT_BY_UNTIL that the record meets, if either is given. */
unsigned int rdmt_window_met(struct rdmt_filter *filter, const struct rdmatrace_header *header);
/* Says that nothing has matched, and what the input covers. */
void rdmt_window_report_no_match(const struct rdmt_filter *filter);

#endif
