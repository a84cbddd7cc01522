// SPDX-License-Identifier: GPL-2.0
/*
 * Records the verbs calls of processes that fail, and the retries that then succeed.
 *
 * All calls pass through one ioctl, including those that are a driver's own. The older write()
 * interface is not probed, because it is also the doorbell of the software devices. The handlers of
 * the ioctl are at the end of this file. The parts before them find the call's device, and its
 * earlier tries. call_arguments.c reads its arguments, and notes.c what happened inside it.
 */
#include <linux/ktime.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <rdma/ib_verbs.h>

#include "attach/attach.h"
#include "base/base.h"
#include "conn/conn.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"

/* The call's device. It can be removed at any moment, so everything is read with rdmt_peek(). */

/*
 * How many words of ib_uverbs's private struct for an open file are searched for its context. The
 * context comes right after the first mutex. The search must stop there: further on are pointers to
 * objects that can look like a context, with contents that the process chooses.
 */
#define SEARCH_LIMIT	(sizeof(struct mutex) / sizeof(void *) + 4)

/* The index of the word in that struct that points to the context, or 0 until it has been found. */
static unsigned int context_index __read_mostly;

/* Returns the context's device if this word of the struct points to its context, or else NULL. */
static const struct ib_device *device_at(void *const *file, unsigned int index)
{
	const struct ib_ucontext *context;
	const struct ib_device *device;
	enum rdma_restrack_type type;
	const void *owner;

	if (!rdmt_peek(&context, &file[index]) || !virt_addr_valid(context))
		return NULL;
	if (!rdmt_peek(&owner, &context->ufile) || owner != file)
		return NULL;
	if (!rdmt_peek(&type, &context->res.type) || type != RDMA_RESTRACK_CTX)
		return NULL;
	return rdmt_peek(&device, &context->device) ? device : NULL;
}

/*
 * Returns the device of an open file, or NULL. ib_uverbs keeps a pointer to the public context at a
 * private offset. We know it by the context's pointer back to the file, and check that at every
 * use. There is no context before the device has been opened, or after its removal.
 */
static const struct ib_device *device_of(void *const *file)
{
	unsigned int index = READ_ONCE(context_index);
	const struct ib_device *device;

	if (index)
		return device_at(file, index);
	for (index = 1; index < SEARCH_LIMIT; index++) {
		device = device_at(file, index);
		if (device) {
			WRITE_ONCE(context_index, index);
			return device;
		}
	}
	return NULL;
}

static __le32 limit_at(const void *field)
{
	u32 limit;

	return rdmt_peek(&limit, field) ? cpu_to_le32(limit) : 0;
}

/* Adds the device's limits for the kind of object that the call asks for. */
static void add_limits(struct rdmt_call_draft *draft, const struct ib_device_attr *attrs)
{
	struct rdmatrace_verbs_call *body = &draft->body;

	if (rdmt_call_has(body, RDMATRACE_CALL_CQ_SIZE)) {
		draft->max_objects = limit_at(&attrs->max_cq);
		body->device_max_entries = limit_at(&attrs->max_cqe);
	} else if (rdmt_call_has(body, RDMATRACE_CALL_SRQ_SIZES)) {
		draft->max_objects = limit_at(&attrs->max_srq);
		body->device_max_entries = limit_at(&attrs->max_srq_wr);
		body->device_max_recv_sge = limit_at(&attrs->max_srq_sge);
	} else if (rdmt_call_has(body, RDMATRACE_CALL_QP_SIZES)) {
		draft->max_objects = limit_at(&attrs->max_qp);
		body->device_max_entries = limit_at(&attrs->max_qp_wr);
		body->device_max_send_sge = limit_at(&attrs->max_send_sge);
		body->device_max_recv_sge = limit_at(&attrs->max_recv_sge);
	} else if (rdmt_call_has(body, RDMATRACE_CALL_RANGE)) {
		draft->max_objects = limit_at(&attrs->max_mr);
	}
}

/* Adds the source GID of an address, if that is one of RoCE, which has an interface. */
static void add_source(struct rdmatrace_verbs_call *body, const struct ib_gid_attr *gid)
{
	struct rdmatrace_path path = {};

	rdmt_path_read_source(&path, gid);
	if (!path.netdev[0])
		return;
	memcpy(body->sgid, path.sgid, sizeof(body->sgid));
	memcpy(body->netdev, path.netdev, sizeof(body->netdev));
	rdmt_call_set(body, RDMATRACE_CALL_SGID);
	if (rdmt_gid_is_foreign(gid))
		rdmt_call_set(body, RDMATRACE_CALL_FOREIGN_GID);
}

/* If the call names a port, checks that port and the GID index against the device. */
static void add_port(struct rdmt_call_draft *draft, const struct ib_device *device)
{
	typeof_member(struct ib_device, phys_port_cnt) port_count;
	struct rdmatrace_verbs_call *body = &draft->body;
	struct ib_port_immutable port;
	struct ib_port_data *ports;
	struct ib_gid_attr gid;

	if (!rdmt_call_has(body, RDMATRACE_CALL_ADDRESS) ||
	    !rdmt_peek(&port_count, &device->phys_port_cnt))
		return;
	if (!body->port_num || body->port_num > port_count) {
		rdmt_call_set(body, RDMATRACE_CALL_NO_SUCH_PORT);
		return;
	}
	draft->port = body->port_num;
	if (!rdmt_peek(&ports, &device->port_data) ||
	    !rdmt_peek(&port, &ports[body->port_num].immutable))
		return;
	if (port.core_cap_flags & (RDMA_CORE_CAP_PROT_ROCE | RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP))
		rdmt_call_set(body, RDMATRACE_CALL_ROCE);
	if (!rdmt_call_has(body, RDMATRACE_CALL_GRH))
		return;
	if (body->gid_index >= port.gid_tbl_len)
		rdmt_call_set(body, RDMATRACE_CALL_NO_SUCH_GID);
	else if (rdmt_gid_find(&gid, device, body->port_num, body->gid_index))
		add_source(body, &gid);
}

/* Adds the device's name, and what the device says about the call's arguments. */
static void add_device(struct rdmt_call_draft *draft, const struct file *file)
{
	const struct ib_device *device = device_of(file->private_data);
	struct rdmt_call_draft with_device = *draft;

	if (!device)
		return;
	add_limits(&with_device, &device->attrs);
	add_port(&with_device, device);
	rdmt_call_set(&with_device.body, RDMATRACE_CALL_ON_DEVICE);
	/* If the context is still there afterwards, nothing was read from freed memory. */
	if (rdmt_peek(&with_device.dev, &device->name) && device_of(file->private_data) == device)
		*draft = with_device;
}

/*
 * Retries. A program whose call fails may try again at once: with less inline data, without
 * dma-buf, or after it has emptied its cache of registrations. If that works, nothing is wrong. So
 * each thread's last failure is kept for a moment, to recognise such a retry.
 */

#define FAILURES_MAX	200

/* A thread's last failed call, with enough of its arguments to recognise a retry. */
struct failure {
	u64 until_ns;	/* a call that starts later is no retry */
	u64 address;
	__le64 length;
	u8 dgid[16];
	u32 call;
	pid_t thread;
	__le16 opcode;
	u16 count;	/* how often it has failed in a row */
	u16 error;	/* the latest errno, positive */
	u8 kind;
	bool kept;	/* one of its records is in the error ring */
};

/* Maps a thread to its last failure. */
static struct rdmt_cache failures;
/* The latest until_ns of any failure. After that time, no call need look into the cache. */
static u64 latest_until_ns;

/*
 * A cheap test that rules out nearly all calls. Queries and destructions are no retries, and leave
 * the failure in place: a program may make them to find room before it tries again.
 */
static bool may_be_retry(const struct rdmt_ioctl *ioctl)
{
	return ioctl->start_ns < READ_ONCE(latest_until_ns) && ioctl->kind != RDMT_VERB_QUERY &&
	       ioctl->kind != RDMT_VERB_DESTROY;
}

static bool has_failed_lately(void)
{
	struct failure failure;

	return rdmt_cache_get(&failures, current, &failure);
}

/* True if the call asks for what the failed one did. A registration may use another method. */
static bool is_same_request(const struct failure *failure, const struct rdmt_call_draft *draft,
			    const struct rdmt_ioctl *ioctl)
{
	const struct rdmatrace_verbs_call *body = &draft->body;

	if (failure->kind != ioctl->kind)
		return false;
	if (ioctl->kind == RDMT_VERB_REGISTER)
		return failure->address == draft->address || failure->length == body->length;
	/* A plain verb has an opcode only if it fails. */
	if (ioctl->kind == RDMT_VERB_FIRMWARE && failure->opcode != body->opcode)
		return false;
	return failure->call == ioctl->call &&
	       !memcmp(failure->dgid, body->dgid, sizeof(body->dgid));
}

/*
 * Takes the thread's last failure out of the cache. If this call is a retry of it, adds the earlier
 * tries to the draft and returns true.
 */
static bool take_failure(struct failure *failure, struct rdmt_call_draft *draft,
			 const struct rdmt_ioctl *ioctl)
{
	if (!rdmt_cache_get(&failures, current, failure))
		return false;
	rdmt_cache_forget(&failures, current);
	/* The cache's key is the task's address, which a new thread can have got since. */
	if (failure->thread != current->pid || ioctl->start_ns >= failure->until_ns)
		return false;
	if (failure->count == U16_MAX || !is_same_request(failure, draft, ioctl))
		return false;
	draft->body.retries = cpu_to_le16(failure->count);
	draft->body.earlier_error = cpu_to_le16(failure->error);
	return true;
}

/* True if this successful call is a retry. @kept then says if its failure is in the error ring. */
static bool is_successful_retry(struct rdmt_call_draft *draft, const struct rdmt_ioctl *ioctl,
				bool *kept)
{
	struct failure failure;

	if (!take_failure(&failure, draft, ioctl))
		return false;
	*kept = failure.kept;
	return true;
}

/*
 * Keeps the failed call as its thread's last failure.
 * If it is a retry itself, the draft says so.
 */
static void remember_failure(struct rdmt_call_draft *draft, const struct rdmt_ioctl *ioctl)
{
	const struct rdmatrace_verbs_call *body = &draft->body;
	struct failure failure;

	if (!take_failure(&failure, draft, ioctl)) {
		failure = (struct failure){
			.until_ns = ktime_get_ns() + RDMT_RETRY_WINDOW_NS,
			.call = ioctl->call,
			.thread = current->pid,
			.opcode = body->opcode,
			.kind = ioctl->kind,
		};
		memcpy(failure.dgid, body->dgid, sizeof(failure.dgid));
		WRITE_ONCE(latest_until_ns, failure.until_ns);
	}
	failure.address = draft->address;
	failure.length = body->length;
	failure.error = -le32_to_cpu(body->ret);
	failure.count++;
	rdmt_cache_put(&failures, current, &failure);
}

/* Notes that the record of the thread's last failure went into the error ring. */
static void mark_failure_kept(void)
{
	struct failure failure;

	if (!rdmt_cache_get(&failures, current, &failure))
		return;
	failure.kept = true;
	rdmt_cache_put(&failures, current, &failure);
}

const struct rdmt_layer rdmt_call_retry_layer = {
	RDMT_CACHE(failures, FAILURES_MAX, sizeof(struct failure)),
};

/* The ioctl */

/* Sees ib_uverbs_ioctl(file, cmd, arg). Calls on the data path are not followed. */
static int enter_ioctl(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct rdmt_ioctl *ioctl = (void *)instance->data;

	if (!rdmt_recording(RDMATRACE_GROUP_VERBS) ||
	    (u32)regs_get_kernel_argument(regs, 1) != RDMA_VERBS_IOCTL)
		return 1;
	if (!rdmt_ioctl_identify(ioctl, (void __user *)regs_get_kernel_argument(regs, 2)) ||
	    ioctl->kind == RDMT_VERB_TRANSFER)
		return 1;
	ioctl->file = rdmt_argument(regs, 0);
	if (ioctl->kind == RDMT_VERB_MODIFY_QP)
		ioctl->missed_changes = rdmt_qp_modify_misses();
	ioctl->start_ns = ktime_get_ns();
	return 0;
}

static struct rdmt_record record_of(const struct rdmt_call_draft *draft,
				    const struct rdmt_ioctl *ioctl)
{
	return (struct rdmt_record){
		.type = RDMATRACE_VERBS_CALL,
		.start_ns = ioctl->start_ns,
		.dev = draft->dev[0] ? draft->dev : NULL,
		.port = draft->port,
		RDMT_BODY(draft->body),
	};
}

static struct rdmatrace_verbs_call body_of(const struct rdmt_ioctl *ioctl, int ret)
{
	return (struct rdmatrace_verbs_call){
		.ret = cpu_to_le32(ret),
		.call = cpu_to_le32(ioctl->call),
		.driver_id = cpu_to_le32(ioctl->driver_id),
		.thread = cpu_to_le32(current->pid),
	};
}

/* Records a failed call. It is not inlined, so that other calls do not pay for its locals. */
static noinline void record_failure(const struct rdmt_ioctl *ioctl, int ret)
{
	struct rdmt_call_draft draft = { .body = body_of(ioctl, ret) };
	struct rdmt_conn caller = {};
	struct rdmt_record record;

	/*
	 * The failures that are not recorded are frequent, and can be told without
	 * the arguments.
	 */
	if (rdmt_verb_severity(&draft.body) == RDMT_VERB_DROPPED)
		return;
	rdmt_ioctl_read_arguments(ioctl, &draft);
	add_device(&draft, ioctl->file);
	rdmt_notes_explain(&draft, ioctl->start_ns);
	record = record_of(&draft, ioctl);
	record.error = rdmt_verb_severity(&draft.body) == RDMT_VERB_ERROR;
	if (record.error)
		remember_failure(&draft, ioctl);
	rdmt_owner_from_current(&caller.state.info);
	rdmt_conn_record(&caller, RDMATRACE_GROUP_VERBS, &record);
	if (record.error && !record.repeat)
		mark_failure_kept();
}

/*
 * Records a successful call if it is a retry. That record cancels the failure's, so it goes into
 * the same ring, and is counted in no storm. It is not inlined, for the same reason as above.
 */
static noinline void record_if_retry(const struct rdmt_ioctl *ioctl)
{
	struct rdmt_call_draft draft = { .body = body_of(ioctl, 0) };
	struct rdmatrace_conn caller = {};
	struct rdmt_record record;
	bool kept;

	/* Most calls are other threads', which need not pay for reading their arguments. */
	if (!has_failed_lately())
		return;
	rdmt_ioctl_read_arguments(ioctl, &draft);
	if (!is_successful_retry(&draft, ioctl, &kept))
		return;
	add_device(&draft, ioctl->file);
	rdmt_owner_from_current(&caller);
	record = record_of(&draft, ioctl);
	record.conn = &caller;
	record.error = true;
	record.repeat = !kept;
	rdmt_write(&rdmt_history, &record);
}

/*
 * True if ib_uverbs refused the arguments of a change before it reached the QP. It does so with one
 * of two errors. The lack of a note proves that only if the probe that leaves it has run.
 */
static bool failed_before_qp(const struct rdmt_ioctl *ioctl, int ret)
{
	return (ret == -EINVAL || ret == -EPERM) && rdmt_qp_modify_is_probed() &&
	       rdmt_qp_modify_misses() == ioctl->missed_changes;
}

static void call_failed(const struct rdmt_ioctl *ioctl, int ret)
{
	/* A change that got as far as the QP has a qp.modify record instead. */
	if (!rdmt_noted_failed_change(ioctl->start_ns) &&
	    (ioctl->kind != RDMT_VERB_MODIFY_QP || failed_before_qp(ioctl, ret)))
		record_failure(ioctl, ret);
	rdmt_notes_forget();
}

/*
 * Every traced call that succeeds passes here, in its process, and with its arguments and results
 * still in that process's memory. Nearly all calls succeed, so keep the first tests cheap.
 */
static void call_succeeded(const struct rdmt_ioctl *ioctl)
{
	if (may_be_retry(ioctl))
		record_if_retry(ioctl);
}

static int leave_ioctl(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct rdmt_ioctl *ioctl = (void *)instance->data;
	int ret = regs_return_value(regs);

	if (ret)
		call_failed(ioctl, ret);
	else
		call_succeeded(ioctl);
	return 0;
}

static struct rdmt_probe ioctl_probes[] = {
	{ RDMT_IB_UVERBS, "ib_uverbs_ioctl", "verbs.call", .on_entry = enter_ioctl,
	  .on_return = leave_ioctl, .data_size = sizeof(struct rdmt_ioctl), .calls_only = true },
};

static void show_unseen(struct seq_file *file)
{
	seq_puts(file,
		 "unseen: verbs calls that the library refuses itself, or makes with write()\n");
}

const struct rdmt_layer rdmt_call_layer = {
	RDMT_PROBES(ioctl_probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
