/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that we probe: whether each is there, and is the one that we were built for. */
#ifndef RDMT_TARGET_H
#define RDMT_TARGET_H

#include <linux/types.h>

enum rdmt_target_id {
	RDMT_IB_CORE,
	RDMT_IB_CM,
	RDMT_RDMA_CM,
	RDMT_IB_UMAD,
	RDMT_IB_UVERBS,
	RDMT_IB_IPOIB,
	RDMT_IB_SRP,
	RDMT_IB_SRPT,
	RDMT_TARGET_END
};

struct rdmt_target {
	const char *name;
	bool built_in;
	bool present;
	const char *mismatch;	/* why it must not be probed, or NULL */
	struct module *module;	/* not pinned: valid while present, under rdmt_probes_lock */
};

extern struct rdmt_target rdmt_targets[RDMT_TARGET_END];

int rdmt_targets_init(void);
void rdmt_targets_exit(void);
int rdmt_target_look_for(enum rdmt_target_id id);
const char *rdmt_target_mismatch(enum rdmt_target_id id);
bool rdmt_target_usable(enum rdmt_target_id id);

#endif
