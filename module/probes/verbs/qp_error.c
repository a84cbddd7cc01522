// SPDX-License-Identifier: GPL-2.0
/*
 * The probes that show the failure of a verbs QP: somebody's query of its state, and a kernel
 * consumer's failed completion.
 */
#include <linux/seq_file.h>

#include "format.h"
#include "probes/verbs/verbs.h"

/*
 * True for the QPs that carry MADs. They are no connections, and cm.sent and sa.reply show their
 * errors. mlx5 builds QP 1 from several QPs, which only their protection domain tells from a
 * consumer's.
 */
static bool is_management_qp(const struct ib_qp *qp)
{
	char owner[sizeof("ib_core")];
	const char *name;

	if (qp->qp_type == IB_QPT_SMI || qp->qp_type == IB_QPT_GSI)
		return true;
	return rdmt_peek(&name, &qp->pd->res.kern_name) && rdmt_peek(&owner, name) &&
	       !memcmp(owner, "ib_core", sizeof(owner));
}

/* Records that the QP has failed, unless that is known already. @qp may be a copy. */
static void note_qp_failed(const struct ib_qp *qp, struct rdmatrace_qp_error *body)
{
	struct rdmt_qp_info info;

	rdmt_describe_qp(&info, qp);
	rdmt_qp_record_failure(rdmt_qp_track(&info, RDMT_QP_MAYBE_GONE), &info, body);
}

/* Queries of a QP's state */

/* What enter_query() passes to leave_query(). The caller keeps both alive until the return. */
struct query {
	const struct ib_qp *qp;
	const struct ib_qp_attr *attr;
};

/*
 * Sees ib_query_qp(qp, attr, ...). iWARP's QPs are left out, because the adapter also moves them to
 * ERR when the peer closes in good order. All are left out while changes are not probed, because a
 * deliberate move to ERR would then look like a failure.
 */
static int enter_query(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_qp *qp = rdmt_argument(regs, 0);
	struct query *query = (void *)instance->data;

	query->qp = qp->real_qp;
	query->attr = rdmt_argument(regs, 1);
	return !query->qp || rdmt_qp_is_iwarp(qp) || !rdmt_qp_modify_is_probed();
}

/*
 * Notes that a QP which is older than the probes works. From now on we would see it moved to ERR on
 * purpose, so finding it there later means that it has failed. That does not hold for a pinned QP
 * that works although we did not see it connect: it is changed through a driver's own calls.
 */
static void note_working(const struct ib_qp *qp, const struct ib_qp_attr *attr)
{
	struct rdmt_qp_info qp_info;
	struct rdmt_qp *entry;

	rdmt_describe_qp(&qp_info, qp);
	entry = rdmt_qp_track(&qp_info, RDMT_QP_MAYBE_GONE);
	if (entry && !entry->life.working && !entry->pinned) {
		struct rdmatrace_conn *info = &entry->conn.state.info;
		struct rdmatrace_path *path = &entry->life.path;

		entry->life.working = true;
		if (rdmt_qp_is_connected_type(qp))
			info->remote_qpn = cpu_to_le32(attr->dest_qp_num);
		if (rdmt_path_has(path, RDMATRACE_QP_SGID)) {
			path->gid_index = attr->ah_attr.grh.sgid_index;
			rdmt_path_mark(path, RDMATRACE_QP_GRH);
			rdmt_path_to_dst(info, path, attr->ah_attr.grh.dgid.raw);
		}
	}
	rdmt_qp_entry_unlock(entry);
}

/*
 * Records a QP that a query has found in an error state, if we have seen it working and it carries
 * no MADs. One not seen working may have been moved to ERR on purpose: before we attached, or
 * through a driver's own calls.
 */
static void note_broken(const struct ib_qp *qp, const struct ib_qp_attr *attr)
{
	struct rdmatrace_qp_error body = {
		.source = RDMATRACE_FROM_QUERY,
		.sq_psn = cpu_to_le32(attr->sq_psn),
		.rq_psn = cpu_to_le32(attr->rq_psn),
	};
	struct rdmt_qp_info info;
	struct rdmt_qp *entry;

	rdmt_describe_qp(&info, qp);
	entry = rdmt_qp_track(&info, RDMT_QP_MAYBE_GONE);
	if (entry && entry->life.working && !is_management_qp(qp))
		rdmt_qp_record_failure(entry, &info, &body);
	else
		rdmt_qp_entry_unlock(entry);
}

static int leave_query(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct query *query = (void *)instance->data;
	enum ib_qp_state state;

	if ((int)regs_return_value(regs))
		return 0;
	state = query->attr->qp_state;
	if (state == IB_QPS_RTR || state == IB_QPS_RTS)
		note_working(query->qp, query->attr);
	else if (state == IB_QPS_SQE || state == IB_QPS_ERR)
		note_broken(query->qp, query->attr);
	return 0;
}

static struct rdmt_probe query_probes[] = {
	{ RDMT_IB_CORE, "ib_query_qp", "qp.error(query)", .on_entry = enter_query,
	  .on_return = leave_query, .data_size = sizeof(struct query) },
};

const struct rdmt_layer rdmt_qp_error_layer = { RDMT_PROBES(query_probes) };

/* Failed completions of the kernel consumers for which ib_core polls. This is on the data path. */

/*
 * ib_process_cq_direct() polls into an array on its stack, and leaves cq->wc stale. We know its
 * polls by their size: it asks for at most this many completions, and ib_core's own polls for more.
 */
#define DIRECT_BATCH	8

/*
 * Copies a completion's QP, and returns false if that is no longer a kernel QP of this CQ. A
 * consumer that does not drain its QP can have freed it since the poll.
 */
static bool read_qp(struct ib_qp *copy, const struct ib_qp *qp, const struct ib_cq *cq)
{
	if (!rdmt_peek(copy, qp) || copy->real_qp != qp || copy->device != cq->device)
		return false;
	if (copy->send_cq != cq && copy->recv_cq != cq)
		return false;
	/* ib_core polls only for kernel consumers. */
	return !copy->uobject && !copy->res.task;
}

static noinline void note_failure(const struct ib_cq *cq, const struct ib_wc *wc)
{
	struct rdmatrace_qp_error body = {
		.source = RDMATRACE_FROM_COMPLETION,
		.wc_status = wc->status,
		.vendor_err = cpu_to_le32(wc->vendor_err),
	};
	struct ib_qp qp;

	if (read_qp(&qp, wc->qp, cq) && !is_management_qp(&qp))
		note_qp_failed(&qp, &body);
}

static noinline void note_failures(const struct ib_cq *cq, const struct ib_wc *wc,
				   const struct ib_wc *end)
{
	for (; wc < end; wc++)
		if (rdmt_completion_failed(wc->status))
			note_failure(cq, wc);
}

/* Sees each poll by ib_core. Failures go to a tail call, so the common path saves no registers. */
static void on_poll(void *unused, const struct ib_cq *cq, int requested, int polled)
{
	const struct ib_wc *wc = cq->wc, *end = wc + polled;

	if (polled <= 0 || requested <= DIRECT_BATCH || cq->poll_ctx == IB_POLL_DIRECT)
		return;
	while (likely(wc->status == IB_WC_SUCCESS))
		if (++wc == end)
			return;
	note_failures(cq, wc, end);
}

static struct rdmt_probe poll_probes[] = {
	{ RDMT_IB_CORE, "cq_poll", "qp.error(completion)", .on_trace = on_poll,
	  .groups = BIT(RDMATRACE_GROUP_CQ) },
};

/*
 * True if on_poll() sees this CQ's completions.
 * Only a CQ from ib_alloc_cq() has the array cq->wc.
 */
static bool is_polled_by_core(const struct ib_cq *cq)
{
	return cq && cq->wc && cq->poll_ctx != IB_POLL_DIRECT;
}

bool rdmt_cqs_are_probed(const struct ib_qp *qp)
{
	return READ_ONCE(poll_probes->attached) && is_polled_by_core(qp->send_cq) &&
	       is_polled_by_core(qp->recv_cq);
}

static void show_unseen(struct seq_file *file)
{
	if (poll_probes->attached)
		seq_puts(file, "unseen: completion errors of kernel consumers that poll by themselves\n");
	else
		seq_puts(file, "unseen: completion errors of kernel consumers\n");
}

const struct rdmt_layer rdmt_completions_layer = {
	RDMT_PROBES(poll_probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
