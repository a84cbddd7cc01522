// SPDX-License-Identifier: GPL-2.0
/* Completion queues. A tasklet stands in for the interrupt. */
#include "softib.h"

static void cq_irq(struct tasklet_struct *t)
{
	struct sib_cq *cq = from_tasklet(cq, t, irq);

	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

void sib_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc)
{
	struct sib_cq *cq = to_sib_cq(ibcq);

	if (WARN_ONCE(cq->count == cq->size, "softib: CQ overrun\n"))
		return;
	cq->ring[(cq->first + cq->count++) % cq->size] = *wc;
	if (cq->armed) {
		cq->armed = false;
		tasklet_schedule(&cq->irq);
	}
}

/* A completion points at its QP, so none may outlive it. */
void sib_cq_forget(struct ib_cq *ibcq, struct ib_qp *qp)
{
	struct sib_cq *cq = to_sib_cq(ibcq);
	u32 i, kept = 0;

	for (i = 0; i < cq->count; i++) {
		struct ib_wc *wc = &cq->ring[(cq->first + i) % cq->size];

		if (wc->qp != qp)
			cq->ring[(cq->first + kept++) % cq->size] = *wc;
	}
	cq->count = kept;
}

int sib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  sib_cq_user_data *udata)
{
	struct sib_cq *cq = to_sib_cq(ibcq);

	if (!attr->cqe || attr->cqe > MAX_CQE)
		return -EINVAL;
	cq->ring = kvcalloc(attr->cqe, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	cq->size = attr->cqe;
	ibcq->cqe = attr->cqe;
	tasklet_setup(&cq->irq, cq_irq);
	return 0;
}

int sib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	tasklet_kill(&to_sib_cq(ibcq)->irq);
	kvfree(to_sib_cq(ibcq)->ring);
	return 0;
}

int sib_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct sib_cq *cq = to_sib_cq(ibcq);
	unsigned long flags;
	int n;

	spin_lock_irqsave(&sib_fabric, flags);
	for (n = 0; n < max && cq->count; n++, cq->count--) {
		wc[n] = cq->ring[cq->first];
		cq->first = (cq->first + 1) % cq->size;
	}
	spin_unlock_irqrestore(&sib_fabric, flags);
	return n;
}

int sib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct sib_cq *cq = to_sib_cq(ibcq);
	unsigned long flags;
	int missed;

	spin_lock_irqsave(&sib_fabric, flags);
	cq->armed = true;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && cq->count;
	spin_unlock_irqrestore(&sib_fabric, flags);
	return missed;
}
