// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: their states, events and multicast groups. */
#include <linux/delay.h>

#include "softib.h"

DEFINE_MUTEX(sib_qp_life);	/* held to add or remove a QP */

static void qp_tell_owner(struct sib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib, .event = type };

	if (test_and_clear_bit(type, &qp->pending_events) && qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static void qp_event_work(struct work_struct *work)
{
	struct sib_qp *qp = container_of(work, struct sib_qp, event_work);

	qp_tell_owner(qp, IB_EVENT_QP_FATAL);
	qp_tell_owner(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

void sib_qp_raise(struct sib_qp *qp, enum ib_event_type type)
{
	set_bit(type, &qp->pending_events);
	schedule_work(&qp->event_work);
}

struct sib_qp *sib_find_qp(struct sib_dev *dev, u32 qpn)
{
	struct sib_qp *qp;

	list_for_each_entry(qp, &dev->qps, node)
		if (qp->ib.qp_num == qpn)
			return qp;
	return NULL;
}

void sib_qp_to_error(struct sib_qp *qp)
{
	struct ib_wc wc = { .qp = &qp->ib, .opcode = IB_WC_RECV, .status = IB_WC_WR_FLUSH_ERR };
	struct sib_recv *r;

	if (qp->ib.srq && qp->state != IB_QPS_ERR)
		sib_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	qp->state = IB_QPS_ERR;
	while ((r = sib_rq_take(&qp->rq))) {
		wc.wr_id = r->wr_id;
		sib_cq_push(qp->ib.recv_cq, &wc);
	}
}

int sib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		  struct ib_udata *udata)
{
	struct sib_dev *dev = to_sib_dev(ibqp->device);
	struct sib_qp *qp = to_sib_qp(ibqp);
	enum ib_qp_type type = init->qp_type;
	int err;

	if (init->create_flags || (type != IB_QPT_SMI && type != IB_QPT_GSI &&
				   type != IB_QPT_UD && type != IB_QPT_RC))
		return -EOPNOTSUPP;
	err = sib_rq_init(&qp->rq, init->srq ? 0 : init->cap.max_recv_wr, init->cap.max_recv_sge);
	if (err)
		return err;
	qp->cap = init->cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	INIT_WORK(&qp->event_work, qp_event_work);

	mutex_lock(&sib_qp_life);
	spin_lock_irq(&sib_fabric);
	ibqp->qp_num = type == IB_QPT_SMI ? 0 : type == IB_QPT_GSI ? 1 : dev->next_qpn++;
	list_add_tail(&qp->node, &dev->qps);
	spin_unlock_irq(&sib_fabric);
	mutex_unlock(&sib_qp_life);
	return 0;
}

/*
 * ib_ipoib destroys its UD QP and then its CQs without waiting for the work that
 * reaps its RC QPs, and warns if that work loses the race. Let it win.
 */
static void await_other_users(struct ib_cq *cq)
{
	unsigned long end = jiffies + 10 * HZ;

	while (atomic_read(&cq->usecnt) > 1 && time_before(jiffies, end))
		msleep(20);
}

int sib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct sib_qp *qp = to_sib_qp(ibqp);

	if (ibqp->qp_type == IB_QPT_UD && ibqp->recv_cq != ibqp->send_cq)
		await_other_users(ibqp->recv_cq);
	mutex_lock(&sib_qp_life);
	spin_lock_irq(&sib_fabric);
	list_del(&qp->node);
	sib_cq_forget(ibqp->send_cq, ibqp);
	sib_cq_forget(ibqp->recv_cq, ibqp);
	spin_unlock_irq(&sib_fabric);
	mutex_unlock(&sib_qp_life);
	cancel_work_sync(&qp->event_work);
	kvfree(qp->rq.ring);
	sib_compat_free_qp(qp);
	return 0;
}

int sib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct sib_qp *qp = to_sib_qp(ibqp);
	enum ib_qp_state next;
	unsigned long flags;
	bool ok;

	spin_lock_irqsave(&sib_fabric, flags);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	ok = ib_modify_qp_is_ok(qp->state, next, ibqp->qp_type, mask);
	if (ok) {
		if (mask & IB_QP_QKEY)
			qp->qkey = attr->qkey;
		if (mask & IB_QP_PKEY_INDEX)
			qp->pkey_index = attr->pkey_index;
		if (mask & IB_QP_DEST_QPN)
			qp->dest_qpn = attr->dest_qp_num;
		if (mask & IB_QP_AV)
			qp->dlid = rdma_ah_get_dlid(&attr->ah_attr);
		if (next == IB_QPS_ERR)
			sib_qp_to_error(qp);
		if (next == IB_QPS_RESET)
			qp->rq.count = 0;
		qp->state = next;
	}
	spin_unlock_irqrestore(&sib_fabric, flags);
	return ok ? 0 : -EINVAL;
}

int sib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct sib_qp *qp = to_sib_qp(ibqp);

	*attr = (struct ib_qp_attr){
		.qp_state = qp->state, .cur_qp_state = qp->state, .port_num = 1,
		.qkey = qp->qkey, .dest_qp_num = qp->dest_qpn, .cap = qp->cap,
		.pkey_index = qp->pkey_index,
	};
	*init = (struct ib_qp_init_attr){ .qp_type = ibqp->qp_type, .cap = qp->cap };
	return 0;
}

int sib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad)
{
	struct sib_qp *qp = to_sib_qp(ibqp);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&sib_fabric, flags);
	err = sib_rq_post(&qp->rq, wr, bad);
	if (qp->state == IB_QPS_ERR)
		sib_qp_to_error(qp);
	spin_unlock_irqrestore(&sib_fabric, flags);
	return err;
}

int sib_attach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 mlid)
{
	struct sib_member *m = kmalloc(sizeof(*m), GFP_KERNEL);

	if (!m)
		return -ENOMEM;
	m->mgid = *mgid;
	m->qp = to_sib_qp(qp);
	spin_lock_irq(&sib_fabric);
	list_add(&m->node, &to_sib_dev(qp->device)->groups);
	spin_unlock_irq(&sib_fabric);
	return 0;
}

int sib_detach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 mlid)
{
	struct sib_member *m;
	int err = -EINVAL;

	spin_lock_irq(&sib_fabric);
	list_for_each_entry(m, &to_sib_dev(qp->device)->groups, node)
		if (&m->qp->ib == qp && !memcmp(&m->mgid, mgid, sizeof(*mgid))) {
			list_del(&m->node);
			kfree(m);
			err = 0;
			break;
		}
	spin_unlock_irq(&sib_fabric);
	return err;
}
