/* SPDX-License-Identifier: GPL-2.0 */
/* Times as people type them. */
#ifndef RDMT_UTIL_TIMES_H
#define RDMT_UTIL_TIMES_H

#include "format.h"

#define RDMT_NS_PER_US		1000ULL
#define RDMT_NS_PER_MS		1000000ULL
#define RDMT_NS_PER_SECOND	1000000000ULL
#define RDMT_NS_PER_DAY		(86400 * RDMT_NS_PER_SECOND)

#define RDMT_TIME_FORMS \
	"an age such as 30s, 10m, 1h30m or 2d; 07:30[:01]; 2026-12-25[T07:30:01.5][Z|+01:00]; " \
	"@SECONDS since 1970; now, today or yesterday"

enum rdmt_time_form {
	RDMT_TIME_DATED,
	RDMT_TIME_AGE,		/* `now` is one too */
	RDMT_TIME_OF_DAY,	/* it was put on the day of now_ns */
};

struct rdmt_moment {
	enum rdmt_time_form form;
	__u64 age_ns;
	__u64 ns;
	/* The last nanosecond that is printed in the same digits, if a fraction was given. */
	__u64 last_ns;
	bool zone_assumed;	/* it names no zone, and was taken as UTC */
};

/* In UTC. All zeros: it holds nothing yet. */
struct rdmt_period {
	__u64 first_ns;
	__u64 last_ns;
};

static inline void rdmt_period_include(struct rdmt_period *period, __u64 ns)
{
	if (!period->last_ns || ns < period->first_ns)
		period->first_ns = ns;
	if (ns > period->last_ns)
		period->last_ns = ns;
}

__u64 rdmt_now_ns(void);
__u64 rdmt_monotonic_ns(void);
bool rdmt_parse_time(const char *text, __u64 now_ns, struct rdmt_moment *moment);

/* Returns the earlier of two times, where 0 means never. */
static inline __u64 rdmt_earlier(__u64 a, __u64 b)
{
	return a && (!b || a < b) ? a : b;
}

#endif
