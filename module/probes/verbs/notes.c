// SPDX-License-Identifier: GPL-2.0
/*
 * A verbs call does things that its arguments do not show. Probes inside the call leave a note
 * about them for their thread, which is read when the call returns. This file keeps the notes, and
 * works out which limit a failed call has hit.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>

#include "probes/verbs/verbs.h"
#include "record/record.h"

#define NOTES_MAX	800

struct note {
	u64 ns;		/* when it was left */
	enum {
		NOTE_OVER_LIMIT,	/* the call tried to pin more than RLIMIT_MEMLOCK allows */
		NOTE_QP_RECORDED,	/* its failure has a qp.modify record */
		NOTE_FIRMWARE,		/* a firmware command has failed */
	} kind;
	union {
		struct {
			u64 length;	/* bytes to pin */
			u64 pinned;	/* bytes that the process had pinned before */
		};
		struct rdmt_firmware_answer answer;
	};
};

/* Maps a thread to its latest note. */
static struct rdmt_cache notes;

/* Leaves the note for the current thread. All probed functions sleep, so no interrupt gets here. */
static void leave_note(struct note *note)
{
	note->ns = ktime_get_ns();
	rdmt_cache_put(&notes, current, note);
}

/* Copies the thread's note, and returns true if it is of this kind and no older than the call. */
static bool find_note(struct note *note, unsigned int kind, u64 start_ns)
{
	return rdmt_cache_get(&notes, current, note) && note->kind == kind && note->ns >= start_ns;
}

void rdmt_notes_forget(void)
{
	rdmt_cache_forget(&notes, current);
}

/* Notes on pinned memory */

/*
 * True if RLIMIT_MEMLOCK binds this process. capable() would write an audit record and mark the
 * process, so this repeats its test, in which only the initial user namespace counts.
 */
static bool limit_applies(void)
{
	return rlimit(RLIMIT_MEMLOCK) != RLIM_INFINITY &&
	       !(current_user_ns() == &init_user_ns && cap_raised(current_cap(), CAP_IPC_LOCK));
}

static u64 pinned_now(void)
{
	return current->mm ? (u64)atomic64_read(&current->mm->pinned_vm) << PAGE_SHIFT : 0;
}

/*
 * True if pinning this range would exceed RLIMIT_MEMLOCK, by the test of ib_umem_get(). That
 * refuses an empty range, or one that wraps around, for another reason.
 */
static bool is_over_limit(u64 address, u64 length, u64 pinned)
{
	u64 end = PAGE_ALIGN(address + length);
	u64 pages = (end - (address & PAGE_MASK)) >> PAGE_SHIFT;

	if (!length || address + length < address || !end)
		return false;
	return limit_applies() &&
	       pages + (pinned >> PAGE_SHIFT) > rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
}

/*
 * Leaves a note if a driver is about to pin too much. Drivers also pin the buffers of queues, whose
 * sizes no argument of the call shows. @address_at is the index of the probed function's argument
 * for the address, which the length follows.
 */
static int note_pinning(struct pt_regs *regs, unsigned int address_at)
{
	struct note note = {
		.kind = NOTE_OVER_LIMIT,
		.length = regs_get_kernel_argument(regs, address_at + 1),
		.pinned = pinned_now(),
	};

	if (is_over_limit(regs_get_kernel_argument(regs, address_at), note.length, note.pinned))
		leave_note(&note);
	return 0;
}

static int on_pin(struct kprobe *probe, struct pt_regs *regs)
{
	return note_pinning(regs, 1);
}

static int on_pin_buffer(struct kprobe *probe, struct pt_regs *regs)
{
	return note_pinning(regs, 3);
}

static int on_pin_cq(struct kprobe *probe, struct pt_regs *regs)
{
	return note_pinning(regs, 2);
}

static void set_memlock(struct rdmatrace_verbs_call *body, u64 pinned, bool over_limit)
{
	body->pinned = cpu_to_le64(pinned);
	rdmt_call_set(body, RDMATRACE_CALL_PINNED);
	if (!limit_applies())
		return;
	body->memlock_limit = cpu_to_le64(rlimit(RLIMIT_MEMLOCK));
	rdmt_call_set(body, RDMATRACE_CALL_LIMITED | (over_limit ? RDMATRACE_CALL_OVER_LIMIT : 0));
}

/*
 * Adds the pinned memory and its limit to a call that left no note, judging from its arguments.
 * Some drivers pin memory without the functions that we probe.
 */
static void add_memlock(struct rdmt_call_draft *draft)
{
	struct rdmatrace_verbs_call *body = &draft->body;
	int ret = le32_to_cpu(body->ret);
	bool pins = rdmt_call_has(body, RDMATRACE_CALL_RANGE) &&
		    !rdmt_call_has(body, RDMATRACE_CALL_DMABUF) &&
		    !(le32_to_cpu(body->access) & IB_ACCESS_ON_DEMAND);
	/* ib_umem_get() gives ENOMEM over the limit, but EPERM if the limit is 0. */
	bool refused = ret == -ENOMEM || (ret == -EPERM && !rlimit(RLIMIT_MEMLOCK));
	u64 pinned = pinned_now();

	if (pins || ret == -ENOMEM)
		set_memlock(body, pinned, pins && refused &&
			    is_over_limit(draft->address, le64_to_cpu(body->length), pinned));
}

static struct rdmt_probe note_probes[] = {
	{ RDMT_IB_UVERBS, "ib_umem_get", "verbs.call(memlock)", .on_call = on_pin,
	  .optional = true, .calls_only = true },
	/* The mlx5 of MLNX_OFED and Ubuntu uses this instead. MLNX_OFED 5.8 has it in ib_core. */
	{ RDMT_IB_UVERBS, "ib_umem_get_peer", "verbs.call(memlock)", .on_call = on_pin,
	  .optional = true, .calls_only = true },
	{ RDMT_IB_CORE, "ib_umem_get_peer", "verbs.call(memlock)", .on_call = on_pin,
	  .optional = true, .calls_only = true },
	/* Newer kernels have these two instead of ib_umem_get(). */
	{ RDMT_IB_CORE, "ib_umem_get_attr_or_va", "verbs.call(memlock)", .on_call = on_pin_buffer,
	  .optional = true, .calls_only = true },
	{ RDMT_IB_CORE, "ib_umem_get_cq_buf_or_va", "verbs.call(memlock)", .on_call = on_pin_cq,
	  .optional = true, .calls_only = true },
};

/* Notes on QPs and on firmware */

void rdmt_note_failed_change(void)
{
	leave_note(&(struct note){ .kind = NOTE_QP_RECORDED });
}

bool rdmt_noted_failed_change(u64 start_ns)
{
	struct note note;

	return find_note(&note, NOTE_QP_RECORDED, start_ns);
}

void rdmt_note_answer(const struct rdmt_firmware_answer *answer)
{
	leave_note(&(struct note){ .kind = NOTE_FIRMWARE, .answer = *answer });
}

bool rdmt_noted_answer(struct rdmt_firmware_answer *answer, u64 start_ns)
{
	struct note note;

	if (!find_note(&note, NOTE_FIRMWARE, start_ns))
		return false;
	*answer = note.answer;
	return true;
}

static void set_answer(struct rdmatrace_verbs_call *body, const struct rdmt_firmware_answer *answer)
{
	body->opcode = cpu_to_le16(answer->opcode);
	body->status = answer->status;
	body->syndrome = cpu_to_le32(answer->syndrome);
	body->fw_version = cpu_to_le32(answer->version);
	if (!answer->status)
		rdmt_call_set(body, RDMATRACE_CALL_NO_ANSWER);
}

/* Other limits */

/* The root of the controller's hierarchy can have no limit. */
static bool is_in_rdma_cgroup(void)
{
	const struct cgroup_subsys_state *css;
	bool below_root;

	rcu_read_lock();
	css = rdmt_current_rdma_css();
	below_root = css && css->parent;
	rcu_read_unlock();
	return below_root;
}

static void add_resource(struct rdmt_call_draft *draft)
{
	struct rdmatrace_verbs_call *body = &draft->body;
	int ret = le32_to_cpu(body->ret);

	if (body->status == RDMT_FIRMWARE_LIMITS_EXCEEDED ||
	    body->status == RDMT_FIRMWARE_NO_RESOURCES) {
		body->resource = RDMATRACE_RESOURCE_DEVICE;
		body->resource_limit = cpu_to_le64(le32_to_cpu(draft->max_objects));
	} else if (ret == -EMFILE) {
		body->resource = RDMATRACE_RESOURCE_DESCRIPTORS;
		body->resource_limit = cpu_to_le64(rlimit(RLIMIT_NOFILE));
	} else if (ret == -EAGAIN && !body->status && is_in_rdma_cgroup() &&
		   !(le32_to_cpu(body->access) & IB_ACCESS_ON_DEMAND)) {
		body->resource = RDMATRACE_RESOURCE_RDMA_CGROUP;
	}
}

void rdmt_notes_explain(struct rdmt_call_draft *draft, u64 start_ns)
{
	struct rdmatrace_verbs_call *body = &draft->body;
	struct note note;

	/* The limit is the cause whatever the errno is, since some drivers replace that. */
	if (find_note(&note, NOTE_OVER_LIMIT, start_ns)) {
		body->length = cpu_to_le64(note.length);
		set_memlock(body, note.pinned, /* over_limit= */ true);
		return;
	}
	if (find_note(&note, NOTE_FIRMWARE, start_ns))
		set_answer(body, &note.answer);
	else
		add_memlock(draft);
	add_resource(draft);
}

const struct rdmt_layer rdmt_call_notes_layer = {
	RDMT_PROBES(note_probes),
	RDMT_CACHE(notes, NOTES_MAX, sizeof(struct note)),
};
