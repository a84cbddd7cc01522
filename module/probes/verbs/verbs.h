/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on the verbs layer: QPs, failed calls, and the events of devices and queues. */
#ifndef RDMT_VERBS_H
#define RDMT_VERBS_H

#include <linux/fs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "attach/attach.h"
#include "conn/conn.h"
#include "probes/probes.h"

struct rdmt_cq_error;
struct rdmt_cq_scan;
struct rdmt_cq_visitor;

/* lid.c: the LIDs of InfiniBand ports */

extern const struct rdmt_layer rdmt_port_lids_layer;

/* Sets the path's two LIDs, and returns the bits of the fields that are known. */
u32 rdmt_path_set_lids(struct rdmatrace_path *path, const struct ib_device *device, u32 port,
		       u32 dlid, u8 path_bits);

/* qp_failure.c: the failure of any QP, and the scans of CQs that find error entries */

extern const struct rdmt_layer rdmt_qp_failure_layer;

/* Gives the owner's exit status, and returns true if it has begun to exit. */
bool rdmt_qp_owner_exits(int *status, const struct rdmt_qp_info *qp, u32 owner_pid);
/* Records the failure unless it is known, and unlocks @entry, which may be NULL. */
void rdmt_qp_record_failure(struct rdmt_qp *entry, const struct rdmt_qp_info *qp,
			    struct rdmatrace_qp_error *body);
/* Notes that the current process is deregistering memory. */
void rdmt_qp_note_deregistration(void);
/* The report() of a scan: records the error as the failure of its QP, if that can be true. */
bool rdmt_qp_take_entry(const struct rdmt_cq_scan *scan, const struct rdmt_cq_error *error);

/* Scans the CQs of a process's QP on mlx5. No entry may be locked. */
void rdmt_qp_scan_number(const struct device *adapter, u32 qpn);
/* Scans all CQs, and returns their number. It sleeps. */
u32 rdmt_qp_scan_all(struct rdmt_cq_visitor *visitor /* or NULL */);
/* Has a worker do that. It works in any context. */
void rdmt_qp_scan_soon(void);

/* Like rdmt_qp_scan_number(), but takes any QP. */
static inline void rdmt_qp_scan(const struct rdmt_qp_info *qp)
{
	if (qp->adapter)
		rdmt_qp_scan_number(qp->adapter, qp->qpn);
}

/* qp_change.c: applying a change to any QP, or its destruction */

/* A change that is under way. It holds copies, as the QP may be freed before the call returns. */
struct rdmt_change {
	/* The probe fills these in before it begins the change. */
	struct rdmatrace_qp_modify body;
	struct rdmatrace_path path;	/* the attributes that it sets */
	u32 port;
	u8 mac[ETH_ALEN];		/* the peer's, on RoCE; it may be added until the finish */
	bool is_verb;			/* it is made by ib_modify_qp(), and not through DEVX */
	bool may_pin;			/* the QP's destruction will be seen */

	u8 directness;			/* enum rdmt_qp_directness */
	u64 key;			/* of the QP's entry */
	u64 start_ns;
	const struct ib_device *device;
	struct rdmt_conn_ref ref;	/* the QP's end of rdma_cm or ib_cm, if it has one */
	struct rdmt_conn spare;		/* describes the QP if it has no end */
	char dev[RDMATRACE_DEV_LEN];
};

static inline bool rdmt_change_sets(const struct rdmt_change *change,
				    enum ib_qp_attr_mask attribute)
{
	return le32_to_cpu(change->body.attr_mask) & attribute;
}

/* Says which of enum rdmatrace_qp_field the path has, once that and attr_mask are filled in. */
void rdmt_change_set_fields(struct rdmt_change *change, u32 fields);
/*
 * Does what must be done before the QP changes: scans its CQs, pins its entry, and finds its end or
 * decides whether it becomes a direct one.
 */
void rdmt_change_begin(struct rdmt_change *change, const struct rdmt_qp_info *qp);
/* Looks up the source GID of a direct end in its port's table. */
void rdmt_change_look_up_source(struct rdmt_change *change);
void rdmt_change_set_answer(struct rdmt_change *change, const struct rdmt_firmware_answer *answer);
/* Applies the change to the QP's entry and to its end, and records it. @ret is its result. */
void rdmt_change_finish(struct rdmt_change *change, int ret);
/* Applies a change whose result will not be seen. It gets no record, and its end is partly seen. */
void rdmt_change_assume(const struct rdmt_change *change);

/* Records the QP's destruction, which also ends a direct end, and unpins its entry. */
void rdmt_qp_record_destroy(const struct rdmt_qp_info *qp);

/* Makes a QP's path the data of the record. */
static inline void rdmt_record_path(struct rdmt_record *record, const struct rdmatrace_path *path)
{
	record->data = path;
	record->data_size = rdmt_unpadded_words(path, sizeof(*path));
}

/* qp.c: changes to verbs QPs, and their destruction */

extern const struct rdmt_layer rdmt_qp_destroy_layer;
extern const struct rdmt_layer rdmt_qp_modify_layer;

/* True while all changes to QPs are probed. Only then is a deliberate move to ERR known as one. */
bool rdmt_qp_modify_is_probed(void);
/* Returns a count that grows whenever kprobes skips a change to a QP. */
u32 rdmt_qp_modify_misses(void);

/* qp_error.c: queries and completions that show a failure */

extern const struct rdmt_layer rdmt_qp_error_layer;
extern const struct rdmt_layer rdmt_completions_layer;

/* True if we would see a failed completion on either of the QP's CQs. */
bool rdmt_cqs_are_probed(const struct ib_qp *qp);

/* device.c: asynchronous events, and devices that come and go */

extern const struct rdmt_layer rdmt_device_layer;

/* Writes a dev.event record. @conn is locked, a spare or NULL, and @dev may be NULL. */
void rdmt_record_dev_event(struct rdmt_conn *conn, const char *dev, u32 port,
			   const struct rdmatrace_dev_event *body);
/* Records an enum ib_event_type of the QP, and its failure if it means one. No entry is locked. */
void rdmt_qp_record_event(const struct rdmt_qp_info *qp, unsigned int event);

/* gid.c: the GID tables */

extern const struct rdmt_layer rdmt_gid_layer;

/* Copies the entry at this index, or returns false. Read what it points to with rdmt_peek(). */
bool rdmt_gid_find(struct ib_gid_attr *attr, const struct ib_device *device, u32 port, u8 index);
/* True if the GID's interface is in another network namespace than the current task. */
bool rdmt_gid_is_foreign(const struct ib_gid_attr *attr);

/* call.c: the verbs calls of processes */

extern const struct rdmt_layer rdmt_call_retry_layer;
extern const struct rdmt_layer rdmt_call_layer;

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
	__le32 max_objects;	/* of the kind that it makes, on its device; 0: unknown */
};

/* Marks these fields of the body as valid. Takes bits of enum rdmatrace_call_field. */
static inline void rdmt_call_set(struct rdmatrace_verbs_call *body, u32 fields)
{
	body->fields |= cpu_to_le32(fields);
}

/* notes.c: what has happened inside the current thread's call, which began at @start_ns */

extern const struct rdmt_layer rdmt_call_notes_layer;

/* These two say and tell that a failed change to a QP has a record, so its call needs none. */
void rdmt_note_failed_change(void);
bool rdmt_noted_failed_change(u64 start_ns);
/* The same for a firmware command that has failed. */
void rdmt_note_answer(const struct rdmt_firmware_answer *answer);
bool rdmt_noted_answer(struct rdmt_firmware_answer *answer, u64 start_ns);
/* Adds to a failed call the firmware's answer, and the limit that it has hit. */
void rdmt_notes_explain(struct rdmt_call_draft *draft, u64 start_ns);
void rdmt_notes_forget(void);

/* call_arguments.c: reading a call from the memory of its process */

/* Finds out which call an ioctl makes. Returns false if its header cannot be read. */
bool rdmt_ioctl_identify(struct rdmt_ioctl *ioctl, const struct ib_uverbs_ioctl_hdr __user *from);
/* Adds to the draft those of the call's arguments that can explain a failure. */
void rdmt_ioctl_read_arguments(const struct rdmt_ioctl *ioctl, struct rdmt_call_draft *draft);

#endif
