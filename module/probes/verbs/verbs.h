/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on the verbs layer: QPs, failed calls, and the events of devices and queues. */
#ifndef RDMT_VERBS_H
#define RDMT_VERBS_H

#include <linux/fs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "attach/attach.h"
#include "conn/conn.h"
#include "probes/probes.h"

/* qp.c: changes to QPs, and their destruction */

extern const struct rdmt_layer rdmt_port_lids_layer;
extern const struct rdmt_layer rdmt_qp_destroy_layer;
extern const struct rdmt_layer rdmt_qp_modify_layer;

/* True while all changes to QPs are probed. Only then is a deliberate move to ERR known as one. */
bool rdmt_qp_modify_is_probed(void);
/* Returns a count that grows whenever kprobes skips a change to a QP. */
u32 rdmt_qp_modify_misses(void);

/* Returns the port to name in a record about the QP, or 0 if it is not known. */
static inline u32 rdmt_qp_port(const struct rdmt_qp_info *qp)
{
	return qp->port ?: rdmt_only_port(qp->device);
}

/* Makes a QP's path the data of the record. */
static inline void rdmt_record_path(struct rdmt_record *record, const struct rdmatrace_path *path)
{
	record->data = path;
	record->data_size = rdmt_unpadded_words(path, sizeof(*path));
}

/* qp_error.c: failures of QPs */

extern const struct rdmt_layer rdmt_qp_error_layer;
extern const struct rdmt_layer rdmt_completions_layer;

/* Records the QP's failure if @event, an enum ib_event_type, means one. No entry may be locked. */
void rdmt_qp_check_event(const struct ib_qp *qp, unsigned int event);
/* True if we would see a failed completion on either of the QP's CQs. */
bool rdmt_cqs_are_probed(const struct ib_qp *qp);

/* device.c: asynchronous events, and devices that come and go */

extern const struct rdmt_layer rdmt_device_layer;

/* gid.c: the GID tables */

extern const struct rdmt_layer rdmt_gid_layer;

/* Copies the entry at this index, or returns false. Read what it points to with rdmt_peek(). */
bool rdmt_gid_find(struct ib_gid_attr *attr, const struct ib_device *device, u32 port, u8 index);
/* True if the GID's interface is in another network namespace than the current task. */
bool rdmt_gid_is_foreign(const struct ib_gid_attr *attr);

/* call.c: the verbs calls of processes */

extern const struct rdmt_layer rdmt_call_retry_layer;
extern const struct rdmt_layer rdmt_call_notes_layer;
extern const struct rdmt_layer rdmt_call_layer;

/* Says that the current thread's failed change to a QP has a record, so its call needs none. */
void rdmt_call_note_failed_change(void);

/* A verbs call that is under way. Its arguments stay in the process until a record needs them. */
struct rdmt_ioctl {
	const struct ib_uverbs_attr __user *attrs;
	const struct file *file;
	u64 start_ns;
	u32 call;		/* made by RDMT_METHOD() or RDMT_COMMAND() */
	u32 driver_id;
	u32 missed_changes;	/* for modify_qp: rdmt_qp_modify_misses() when the call began */
	u16 attr_count;
	u8 kind;		/* enum rdmt_verb_kind */
	bool extended;		/* it is a write() command in its extended layout */
};

/* A call's record while it is put together. */
struct rdmt_call_draft {
	struct rdmatrace_verbs_call body;
	u64 address;	/* of the memory to register, in the process; never recorded */
	char dev[RDMATRACE_DEV_LEN];
	u32 port;
};

/* Marks these fields of the body as valid. Takes bits of enum rdmatrace_call_field. */
static inline void rdmt_call_set(struct rdmatrace_verbs_call *body, u32 fields)
{
	body->fields |= cpu_to_le32(fields);
}

/* call_arguments.c: reading a call from the memory of its process */

/* Finds out which call an ioctl makes. Returns false if its header cannot be read. */
bool rdmt_ioctl_identify(struct rdmt_ioctl *ioctl, const struct ib_uverbs_ioctl_hdr __user *from);
/* Adds to the draft those of the call's arguments that can explain a failure. */
void rdmt_ioctl_read_arguments(const struct rdmt_ioctl *ioctl, struct rdmt_call_draft *draft);

#endif
