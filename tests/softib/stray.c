// SPDX-License-Identifier: GPL-2.0
/* Posts that whoever probes a driver's entry points has to ignore. */
#include "softib.h"

#define STRAY_WR_ID	0xc0000001	/* would be a connected-mode receive for IPoIB */

static int post_null_everywhere(struct sib_dev *dev)
{
	struct sib_qp *qp;
	int err = 0;

	mutex_lock(&sib_qp_life);
	list_for_each_entry(qp, &dev->qps, node) {
		err = err ?: ib_post_send(&qp->ib, NULL, NULL) ?: ib_post_recv(&qp->ib, NULL, NULL);
		if (qp->ib.srq)
			err = err ?: ib_post_srq_recv(qp->ib.srq, NULL, NULL);
	}
	mutex_unlock(&sib_qp_life);
	return err;
}

/* In the error state a QP takes any request, and flushes it unread. */
static int post_on(struct ib_qp *qp)
{
	struct ib_sge unmapped = { .addr = 8, .length = 64 };
	struct ib_send_wr send = {
		.wr_id = STRAY_WR_ID, .opcode = IB_WR_SEND, .sg_list = &unmapped, .num_sge = 1,
	};
	struct ib_recv_wr recv = { .wr_id = STRAY_WR_ID, .sg_list = &unmapped, .num_sge = 1 };
	struct ib_qp_attr init = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	struct ib_wc flushed[2];
	int err;

	err = ib_modify_qp(qp, &init, IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
				      IB_QP_ACCESS_FLAGS) ?:
	      ib_modify_qp(qp, &error, IB_QP_STATE) ?:
	      ib_post_send(qp, &send, NULL) ?: ib_post_recv(qp, &recv, NULL);
	if (err)
		return err;
	return ib_poll_cq(qp->send_cq, 2, flushed) == 2 ? 0 : -EIO;
}

static int post_on_new_qp(struct ib_pd *pd, struct ib_cq *cq)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC, .send_cq = cq, .recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ib_qp *qp = ib_create_qp(pd, &init);
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	err = post_on(qp);
	ib_destroy_qp(qp);
	return err;
}

/* A send and a receive on a QP of our own, and NULL work requests on every QP and SRQ. */
int sib_post_strays(struct sib_dev *dev)
{
	struct ib_cq_init_attr attr = { .cqe = 2 };
	struct ib_pd *pd = ib_alloc_pd(&dev->ib, 0);
	struct ib_cq *cq;
	int err;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	cq = ib_create_cq(&dev->ib, NULL, NULL, NULL, &attr);
	err = PTR_ERR_OR_ZERO(cq);
	if (!err) {
		err = post_on_new_qp(pd, cq);
		ib_destroy_cq(cq);
	}
	ib_dealloc_pd(pd);
	return err ?: post_null_everywhere(dev);
}
