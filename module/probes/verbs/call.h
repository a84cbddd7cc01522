/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that trace failed verbs calls offer each other. */
#ifndef RDMT_CALL_H
#define RDMT_CALL_H

#include <linux/fs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "format.h"

/* A call that is under way. The process's memory holds the rest, and is read only on failure. */
struct rdmt_ioctl {
	const struct ib_uverbs_attr __user *attrs;
	const struct file *file;
	u64 start_ns;
	u32 call;
	u32 driver_id;
	u32 missed_changes;	/* for modify_qp: rdmt_qp_modify_misses() at its start */
	u16 attr_count;
	u8 kind;		/* enum rdmt_verb_kind */
	bool extended;		/* a classic command in its newer layout */
};

/* A call's record while it is put together. */
struct rdmt_call_draft {
	struct rdmatrace_verbs_call body;
	u64 address;		/* in the process, of the memory to register; never recorded */
	char dev[RDMATRACE_DEV_LEN];
	u32 port;
};

static inline void rdmt_call_set(struct rdmatrace_verbs_call *body, u32 fields)
{
	body->fields |= cpu_to_le32(fields);
}

/* call_arguments.c. The first returns false if the header cannot be read. */
bool rdmt_ioctl_identify(struct rdmt_ioctl *ioctl, const struct ib_uverbs_ioctl_hdr __user *from);
void rdmt_ioctl_read_arguments(const struct rdmt_ioctl *ioctl, struct rdmt_call_draft *draft);

/* call_device.c. It adds the device's name, and those of its limits that the arguments meet. */
void rdmt_call_add_device(struct rdmt_call_draft *draft, const struct file *file);

/* call_inside.c. This adds what was seen inside the current thread's call, if it failed. */
void rdmt_call_add_inside(struct rdmt_call_draft *draft, const struct rdmt_ioctl *ioctl);
/* The current thread's change to a QP has failed. The second says if that was inside this call. */
void rdmt_call_note_failed_change(void);
bool rdmt_call_reached_qp(const struct rdmt_ioctl *ioctl);
void rdmt_call_forget_inside(void);

/* call_retry.c. A draft that is a retry gets its `retries`. */
void rdmt_retry_failed(struct rdmt_call_draft *draft, const struct rdmt_ioctl *ioctl);
/* That failure's record went into the ring for errors. */
void rdmt_retry_failure_kept(void);
/* False for nearly all calls, and cheap. */
bool rdmt_retry_possible(const struct rdmt_ioctl *ioctl);
/* False if it was no retry. @kept tells whether one of its failures is in that ring. */
bool rdmt_retry_succeeded(struct rdmt_call_draft *draft, const struct rdmt_ioctl *ioctl,
			  bool *kept);

#endif
