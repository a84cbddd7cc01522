// SPDX-License-Identifier: GPL-2.0
/* Failed completions of the kernel consumers for which ib_core polls. This is on the data path. */
#include <linux/seq_file.h>

#include "format.h"
#include "probes/verbs/qp_probes.h"

/*
 * ib_process_cq_direct() polls into an array on its stack, and leaves cq->wc stale. It asks for
 * no more than this many at once; ib_core's own polls ask for all that cq->wc holds, which is more.
 */
#define DIRECT_BATCH	8

/* A consumer that does not drain its QP can have freed it since the poll. */
static bool read_qp(struct ib_qp *copy, const struct ib_qp *qp, const struct ib_cq *cq)
{
	return rdmt_peek(copy, qp) && copy->real_qp == qp && copy->device == cq->device &&
	       (copy->send_cq == cq || copy->recv_cq == cq) && !copy->uobject && !copy->res.task;
}

static noinline void note_failure(const struct ib_cq *cq, const struct ib_wc *wc)
{
	struct rdmatrace_qp_error body = {
		.source = RDMATRACE_FROM_COMPLETION,
		.wc_status = wc->status,
		.vendor_err = cpu_to_le32(wc->vendor_err),
	};
	struct ib_qp qp;

	if (read_qp(&qp, wc->qp, cq) && !rdmt_qp_is_for_management(&qp))
		rdmt_qp_failed(&qp, &body);
}

static noinline void note_failures(const struct ib_cq *cq, const struct ib_wc *wc,
				   const struct ib_wc *end)
{
	for (; wc < end; wc++)
		if (rdmt_completion_failed(wc->status))
			note_failure(cq, wc);
}

/* Failures are left to a tail call, so that the common path need save no registers. */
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

static struct rdmt_probe probes[] = {
	{ RDMT_IB_CORE, "cq_poll", "qp.error(completion)", .on_trace = on_poll,
	  .groups = BIT(RDMATRACE_GROUP_CQ) },
};

/* Only a CQ from ib_alloc_cq() has that array. */
static bool is_polled_by_core(const struct ib_cq *cq)
{
	return cq && cq->wc && cq->poll_ctx != IB_POLL_DIRECT;
}

bool rdmt_completions_seen(const struct ib_qp *qp)
{
	return READ_ONCE(probes->attached) && is_polled_by_core(qp->send_cq) &&
	       is_polled_by_core(qp->recv_cq);
}

static void show_unseen(struct seq_file *file)
{
	if (probes->attached)
		seq_puts(file, "unseen: completion errors of kernel consumers that poll by themselves\n");
	else
		seq_puts(file, "unseen: completion errors of kernel consumers\n");
}

const struct rdmt_layer rdmt_completions_layer = {
	RDMT_PROBES(probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
