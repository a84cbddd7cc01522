/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on the verbs layer: changes to QPs, and the events of devices and queues. */
#ifndef RDMT_VERBS_H
#define RDMT_VERBS_H

#include <linux/fs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "attach/attach.h"
#include "base/base.h"
#include "conn/conn.h"
#include "format.h"
#include "probes/probes.h"

struct ib_qp;

extern const struct rdmt_layer rdmt_port_lids_layer;
extern const struct rdmt_layer rdmt_qp_destroy_layer;
extern const struct rdmt_layer rdmt_qp_modify_layer;
extern const struct rdmt_layer rdmt_qp_error_layer;
extern const struct rdmt_layer rdmt_completions_layer;
extern const struct rdmt_layer rdmt_device_layer;
extern const struct rdmt_layer rdmt_call_retry_layer;
extern const struct rdmt_layer rdmt_call_notes_layer;
extern const struct rdmt_layer rdmt_call_layer;
extern const struct rdmt_layer rdmt_gid_layer;

/* Records the QP's failure, if this enum ib_event_type means one. Hold no entry. */
void rdmt_qp_check_event(const struct ib_qp *qp, unsigned int event);

/* What the probes on a QP's life share. */

/* True if changes are, so that a QP which is moved to ERR on purpose is known to be. */
bool rdmt_qp_modify_is_probed(void);
/* A count that moves whenever kprobes skips a change. */
u32 rdmt_qp_modify_misses(void);
/* True if this QP's failed completions are. */
bool rdmt_cqs_are_probed(const struct ib_qp *qp);

static inline u32 rdmt_qp_port(const struct rdmt_qp_info *qp)
{
	return qp->port ?: rdmt_only_port(qp->device);
}

static inline void rdmt_record_path(struct rdmt_record *record, const struct rdmatrace_path *path)
{
	record->data = path;
	record->data_size = rdmt_unpadded_words(path, sizeof(*path));
}

/* What the files that trace failed verbs calls offer each other. */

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

/* The current thread's change to a QP has failed. The second says if that was inside this call. */
void rdmt_call_note_failed_change(void);

#endif
