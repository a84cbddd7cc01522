/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What filters remember. A record repeats its connection's addresses and
 * owner, but one about a QP alone, such as its error, does not.
 */
#ifndef RDMT_FOLLOWED_H
#define RDMT_FOLLOWED_H

#include "source.h"

#define RDMT_FOLLOWED_MAX	16384

struct rdmt_followed;

struct rdmt_followed *rdmt_followed_new(void);
/* The criteria that this QP of the item's device was seen to meet. */
unsigned int rdmt_followed_get(struct rdmt_followed *followed, const struct rdmt_item *item,
			       __u32 qpn);
/* Meeting none forgets it. */
void rdmt_followed_set(struct rdmt_followed *followed, const struct rdmt_item *item, __u32 qpn,
		       unsigned int met);

#endif
