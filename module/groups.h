/* SPDX-License-Identifier: GPL-2.0 */
/* The `events` parameter: which groups of events are recorded. */
#ifndef RDMT_GROUPS_H
#define RDMT_GROUPS_H

#include <linux/bits.h>
#include <linux/compiler.h>

#include "rdmatrace.h"

#define RDMT_GROUPS_TEXT_MAX	64

extern unsigned int rdmt_recorded_groups;

static inline bool rdmt_recording(enum rdmatrace_group group)
{
	return READ_ONCE(rdmt_recorded_groups) & BIT(group);
}

int rdmt_groups_print(char text[RDMT_GROUPS_TEXT_MAX]);
void rdmt_groups_announce_changes(bool announce);

#endif
