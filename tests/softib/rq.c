// SPDX-License-Identifier: GPL-2.0
/* Receive queues, shared or not. */
#include "softib.h"

int sib_rq_init(struct sib_rq *rq, u32 max_wr, u32 max_sge)
{
	if (max_wr > MAX_WR || max_sge > MAX_SGE)
		return -EINVAL;
	rq->size = max_wr;
	rq->ring = kvcalloc(max_wr, sizeof(*rq->ring), GFP_KERNEL);
	return rq->ring ? 0 : -ENOMEM;
}

int sib_rq_post(struct sib_rq *rq, const struct ib_recv_wr *wr,
		const struct ib_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		struct sib_recv *r;

		if (rq->count == rq->size || (u32)wr->num_sge > MAX_SGE) {
			*bad = wr;
			return rq->count == rq->size ? -ENOMEM : -EINVAL;
		}
		r = &rq->ring[(rq->first + rq->count++) % rq->size];
		r->wr_id = wr->wr_id;
		r->num_sge = wr->num_sge;
		memcpy(r->sge, wr->sg_list, wr->num_sge * sizeof(*r->sge));
	}
	return 0;
}

struct sib_recv *sib_rq_take(struct sib_rq *rq)
{
	struct sib_recv *r;

	if (!rq->count)
		return NULL;
	r = &rq->ring[rq->first];
	rq->first = (rq->first + 1) % rq->size;
	rq->count--;
	return r;
}

int sib_create_srq(struct ib_srq *s, struct ib_srq_init_attr *init,
		   struct ib_udata *udata)
{
	if (!s->device->attrs.max_srq || init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	return sib_rq_init(&to_sib_srq(s)->rq, init->attr.max_wr, init->attr.max_sge);
}

int sib_destroy_srq(struct ib_srq *s, struct ib_udata *udata)
{
	kvfree(to_sib_srq(s)->rq.ring);
	return 0;
}

int sib_post_srq_recv(struct ib_srq *s, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&sib_fabric, flags);
	err = sib_rq_post(&to_sib_srq(s)->rq, wr, bad);
	spin_unlock_irqrestore(&sib_fabric, flags);
	return err;
}
