/* SPDX-License-Identifier: GPL-2.0 */
/* A token bucket for work that may be slow. It bounds both the rate and the share of time. */
#ifndef RDMT_INPUT_PACE_H
#define RDMT_INPUT_PACE_H

#include "format.h"

/* Each run is paid for with time, of which some can be saved up. All times are monotonic. */
struct rdmt_pace {
	__u64 least_cost_ns;
	unsigned int cost_factor;	/* a slow run costs so many times its duration */
	__u64 savings_ns;		/* at most */
	__u64 paid_until_ns;		/* a run may begin from then on */
};

static inline void rdmt_pace_charge(struct rdmt_pace *pace, __u64 begin_ns, __u64 end_ns)
{
	__u64 cost_ns = (end_ns - begin_ns) * pace->cost_factor;

	if (pace->paid_until_ns + pace->savings_ns < begin_ns)
		pace->paid_until_ns = begin_ns - pace->savings_ns;
	pace->paid_until_ns += cost_ns > pace->least_cost_ns ? cost_ns : pace->least_cost_ns;
}

#endif
