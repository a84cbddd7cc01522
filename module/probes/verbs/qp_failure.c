// SPDX-License-Identifier: GPL-2.0
/*
 * Records the failure of a QP, once, however it was found. It also decides when the CQs of
 * processes are scanned, and which of their error entries to believe.
 */
#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "cq/cq.h"
#include "probes/verbs/verbs.h"

/* The owner's exit */

/*
 * Gives the exit status of the task's process, and returns false unless that has exited as a whole.
 * The task may be NULL.
 */
static bool read_group_exit(int *status, const struct task_struct *task)
{
	const struct signal_struct *group;
	unsigned int flags;

	if (!task || !rdmt_peek(&group, &task->signal) || !rdmt_peek(&flags, &group->flags))
		return false;
	return flags & SIGNAL_GROUP_EXIT && rdmt_peek(status, &group->group_exit_code);
}

/*
 * A process's QPs are destroyed when the last user of its device file closes it. That is nearly
 * always the process as it exits, but can be a child that it has forked, a kernel thread, or a
 * monitor that was just reading its memory map.
 */
bool rdmt_qp_owner_exits(int *status, const struct rdmt_qp_info *qp, u32 owner_pid)
{
	if (!qp->user)
		return false;
	if (owner_pid != current->tgid)
		return read_group_exit(status, qp->task);
	*status = current->exit_code;
	return current->flags & PF_EXITING;
}

/* Recording a failure */

/*
 * True if the QP was being closed when it failed. That is no error: work under way can fail if the
 * peer closes first. An error entry is found only afterwards, when its owner has reacted to it. But
 * the QP's own move to ERR comes after a scan, so what is found later than that is part of closing.
 */
static bool was_closing(const struct rdmt_qp *entry, const struct rdmt_state *state, u8 source)
{
	if (source != RDMATRACE_FROM_RING)
		return (entry && entry->life.closing) || rdmt_state_is_closing(state);
	return (entry->life.closing && !entry->life.destroyed) ||
	       rdmt_state_reached(state, RDMATRACE_BROKE_IN_EXIT);
}

/*
 * True if a record would add to what has been recorded of the QP's failure. A status says why it
 * failed, so that is recorded even if the failure is known, or the QP is being closed.
 */
static bool needs_record(const struct rdmt_qp *entry, enum rdmt_qp_reported reported, bool closing)
{
	if (entry && entry->life.reported >= reported)
		return false;
	return reported == RDMT_REPORTED_STATUS || !closing;
}

/* Records the failure of the end @conn, which is locked inside @entry, if that is needed. */
static void record_for_end(struct rdmt_qp *entry, struct rdmt_conn *conn,
			   const struct rdmt_qp_info *qp, struct rdmatrace_qp_error *body)
{
	bool completion = body->source == RDMATRACE_FROM_COMPLETION;
	enum rdmt_qp_reported reported = body->wc_status ? RDMT_REPORTED_STATUS :
							   RDMT_REPORTED_FAILURE;
	bool closing = was_closing(entry, &conn->state, body->source);
	struct rdmt_record record = {
		.type = RDMATRACE_QP_ERROR,
		/* The status of a failure that was recorded before is an error in any case. */
		.error = !closing || (entry && entry->life.reported),
		.dev = qp->dev,
		.port = qp->port,
		RDMT_BODY(*body),
	};

	if (!needs_record(entry, reported, closing))
		return;
	body->qpn = cpu_to_le32(qp->qpn);
	body->qp_type = qp->type;
	if (entry) {
		entry->life.reported = reported;
		rdmt_record_path(&record, &entry->life.path);
	} else {
		rdmt_shortage_no_qp();
		rdmt_qp_guess_direct(conn, qp, /* has_peer= */ true);
	}
	if (!closing)
		rdmt_state_qp_failed(&conn->state);
	rdmt_conn_record(conn, completion ? RDMATRACE_GROUP_CQ : RDMATRACE_GROUP_QP, &record);
}

void rdmt_qp_record_failure(struct rdmt_qp *entry, const struct rdmt_qp_info *qp,
			    struct rdmatrace_qp_error *body)
{
	struct rdmt_conn spare __uninitialized, *conn = rdmt_qp_lock_end(entry, qp, &spare);

	record_for_end(entry, conn, qp, body);
	rdmt_qp_unlock_end(entry, conn);
}

/*
 * Error entries. A QP that goes on using memory after it was deregistered fails with a status that
 * looks like a bug in the program. That happens when a process ends, because the kernel frees its
 * newest objects first, and when NCCL aborts. So we note when a process last deregistered memory.
 */

#define PROCESSES_MAX	400
/* Unpinning a large region, and closing the QPs after it, takes less than this. */
#define TEARDOWN_NS	(60 * NSEC_PER_SEC)

/* Maps a pid to the time of its latest deregistration. */
static struct rdmt_cache deregistrations;

void rdmt_qp_note_deregistration(void)
{
	u64 now_ns = ktime_get_ns();

	rdmt_cache_put(&deregistrations, rdmt_process_key(current->tgid), &now_ns);
}

static bool may_be_of_deregistration(const struct rdmatrace_qp_error *body, u32 pid)
{
	u64 ns;

	if (body->wc_status != IB_WC_LOC_PROT_ERR && body->wc_status != IB_WC_LOC_ACCESS_ERR)
		return false;
	if (le32_to_cpu(body->vendor_err) == RDMT_MLX5_VENDOR_ERR_NO_DMA)
		return false;
	return rdmt_cache_get(&deregistrations, rdmt_process_key(pid), &ns) &&
	       ns > le64_to_cpu(body->since_ns) && ktime_get_ns() - ns < TEARDOWN_NS;
}

/* Adds what the owner's doings say about the entry. It may turn out to be part of an exit. */
static void weigh_entry(struct rdmatrace_qp_error *body, struct rdmt_state *state,
			const struct rdmt_qp_info *qp)
{
	u32 pid = le32_to_cpu(state->info.pid);
	int status;
	bool exits = rdmt_qp_owner_exits(&status, qp, pid);
	/* A program that meets a failed completion exits with an error, or aborts. */
	bool killed = exits && status & 0x7f && (status & 0x7f) != SIGABRT;

	if (killed)
		body->entry_flags |= RDMATRACE_ENTRY_AT_KILL;
	if (!may_be_of_deregistration(body, pid))
		return;
	body->entry_flags |= RDMATRACE_ENTRY_AFTER_DEREG;
	/* A peer goes on sending to a killed process, but its own requests are long done by now. */
	if ((killed && body->entry_flags & RDMATRACE_ENTRY_RESPONDER) || (exits && !status))
		rdmt_state_qp_event(state, IB_EVENT_QP_ACCESS_ERR, /* owner_is_exiting= */ true);
}

/* True if the adapter can have written about this QP into that ring. A process can forge any. */
static bool completes_on(const struct rdmt_qp *entry, const struct rdmt_cq_scan *scan, u32 qpn)
{
	const struct rdmatrace_conn *info = &entry->conn.state.info;
	const struct rdmt_qp_origin *origin = &entry->origin;

	if (le32_to_cpu(info->qpn) != qpn)
		return false;
	if (scan->cqn == RDMT_NO_CQN)
		return entry->life.destroyed && le32_to_cpu(info->pid) == current->tgid;
	return origin->adapter && (origin->send_cqn == scan->cqn || origin->recv_cqn == scan->cqn);
}

/*
 * True if the error is that of an earlier QP with this number. The scan at RTR passes over those,
 * unless it is unfinished. Then later scans meet the entry again.
 */
static bool is_old(struct rdmt_qp_life *life, const struct rdmt_cq_scan *scan)
{
	if (scan->cqn == RDMT_NO_CQN || (life->working && !life->has_old_entry))
		return false;
	life->has_old_entry = scan->unfinished;
	return true;
}

bool rdmt_qp_take_entry(const struct rdmt_cq_scan *scan, const struct rdmt_cq_error *error)
{
	struct rdmatrace_qp_error body = {
		.source = RDMATRACE_FROM_RING,
		.wc_status = error->wc_status,
		.vendor_err = cpu_to_le32(error->vendor_err),
		.wqe_index = cpu_to_le16(error->wqe_index),
		.hw_syndrome = error->hw_syndrome,
		.entry_flags = error->responder ? RDMATRACE_ENTRY_RESPONDER : 0,
		.since_ns = cpu_to_le64(scan->since_ns),
	};
	struct rdmt_qp *entry = rdmt_qp_entry_find(rdmt_on_adapter(scan->adapter, error->qpn));
	struct rdmt_conn spare __uninitialized, *conn;
	char dev[RDMATRACE_DEV_LEN];
	struct rdmt_qp_info qp;

	if (!entry || !completes_on(entry, scan, error->qpn) || is_old(&entry->life, scan) ||
	    entry->life.reported == RDMT_REPORTED_STATUS) {
		rdmt_qp_entry_unlock(entry);
		return false;
	}
	rcu_read_lock();
	rdmt_qp_describe_entry(&qp, entry, scan->adapter, error->qpn, dev);
	conn = rdmt_qp_lock_end(entry, &qp, &spare);
	weigh_entry(&body, &conn->state, &qp);
	record_for_end(entry, conn, &qp, &body);
	rcu_read_unlock();
	rdmt_qp_unlock_end(entry, conn);
	return true;
}

/* When CQs are scanned */

/* Notes in the QP's path whether its CQs were scanned, and if that can have missed an entry. */
static void note_scan(struct rdmt_qp_life *life, bool scanned, u32 gaps)
{
	if (life->closing)
		return;
	if (!life->working)
		life->cq_gaps = life->has_old_entry ? U32_MAX : gaps;
	life->path.fields &= ~cpu_to_le32(RDMATRACE_QP_SCANNED | RDMATRACE_QP_SCANNED_ALL);
	if (scanned)
		rdmt_path_mark(&life->path, RDMATRACE_QP_SCANNED);
	if (scanned && life->working && gaps == life->cq_gaps)
		rdmt_path_mark(&life->path, RDMATRACE_QP_SCANNED_ALL);
}

void rdmt_qp_scan_number(const struct device *adapter, u32 qpn)
{
	struct rdmt_cq_scan scan = { .report = rdmt_qp_take_entry, .adapter = adapter, .qpn = qpn };
	struct rdmt_qp *entry = rdmt_qp_entry_find(rdmt_on_adapter(adapter, qpn));
	struct rdmt_qp_origin origin = entry ? entry->origin : (struct rdmt_qp_origin){};
	bool scanned;
	u32 gaps = 0;

	rdmt_qp_entry_unlock(entry);
	if (!origin.adapter)
		return;
	scan.cqn = origin.send_cqn;
	scanned = rdmt_cq_scan(&scan, &gaps);
	scan.cqn = origin.recv_cqn;
	if (origin.recv_cqn != origin.send_cqn)
		scanned &= rdmt_cq_scan(&scan, &gaps);

	entry = rdmt_qp_entry_find(rdmt_on_adapter(adapter, qpn));
	if (entry && entry->origin.adapter)
		note_scan(&entry->life, scanned, gaps);
	rdmt_qp_entry_unlock(entry);
}

u32 rdmt_qp_scan_all(struct rdmt_cq_visitor *visitor)
{
	struct rdmt_cq_scan scan = { .report = rdmt_qp_take_entry };

	return rdmt_recording(RDMATRACE_GROUP_QP) ? rdmt_cq_scan_all(&scan, visitor) : 0;
}

static void scan_now(struct work_struct *work)
{
	rdmt_qp_scan_all(NULL);
}

static DECLARE_WORK(scan_work, scan_now);

void rdmt_qp_scan_soon(void)
{
	queue_work(system_long_wq, &scan_work);
}

static void stop_scanning(void)
{
	cancel_work_sync(&scan_work);
}

const struct rdmt_layer rdmt_qp_failure_layer = {
	RDMT_CACHE(deregistrations, PROCESSES_MAX, sizeof(u64)),
	.exit = stop_scanning,
};
