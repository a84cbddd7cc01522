// SPDX-License-Identifier: GPL-2.0
/*
 * The wire: a send is copied into the receiver's buffer inside post_send.
 * With no DMA device, an SGE's address is a kernel virtual address.
 */
#include "softib.h"

#define GRH_LEN		sizeof(struct ib_grh)

static u32 sge_bytes(const struct ib_sge *sge, int n)
{
	u32 len = 0;

	while (n--)
		len += sge[n].length;
	return len;
}

static void scatter(const struct sib_recv *r, u32 at, const void *from, u32 len)
{
	const struct ib_sge *sge;

	for (sge = r->sge; len; sge++) {
		u32 skip = min(at, sge->length), n = min(len, sge->length - skip);

		memcpy((void *)(uintptr_t)sge->addr + skip, from, n);
		at -= skip;
		from += n;
		len -= n;
	}
}

static struct sib_qp *find_receiver(struct sib_dev *dev, u32 qpn)
{
	return dev ? sib_find_qp(dev, qpn) : NULL;
}

static bool is_management(const struct sib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_SMI || qp->ib.qp_type == IB_QPT_GSI;
}

/* Both ports have the same P_Key at the same index, so indexes can be compared. */
static u16 pkey_index_of(const struct sib_qp *qp, const struct ib_send_wr *wr)
{
	return qp->ib.qp_type == IB_QPT_GSI ? ud_wr(wr)->pkey_index : qp->pkey_index;
}

static bool reaches(struct sib_qp *from, struct sib_qp *to, u16 pkey_index)
{
	struct sib_dev *near = to_sib_dev(from->ib.device), *far = to_sib_dev(to->ib.device);

	return !near->down && !far->down && sib_pkey(near, pkey_index) &&
	       sib_pkey(far, pkey_index) && (is_management(to) || to->pkey_index == pkey_index) &&
	       (to->state == IB_QPS_RTR || to->state == IB_QPS_RTS);
}

/* Returns the status that a reliable sender would see. */
static enum ib_wc_status deliver(struct sib_qp *from, struct sib_qp *to,
				 const struct ib_send_wr *wr, const struct ib_grh *grh)
{
	u32 at = from->ib.qp_type == IB_QPT_RC ? 0 : GRH_LEN;
	u32 len = sge_bytes(wr->sg_list, wr->num_sge);
	struct ib_wc wc = {
		.qp = &to->ib, .opcode = IB_WC_RECV, .byte_len = at + len, .port_num = 1,
		.src_qp = from->ib.qp_num, .slid = to_sib_dev(from->ib.device)->lid,
		.wc_flags = grh ? IB_WC_GRH : 0, .pkey_index = pkey_index_of(from, wr),
	};
	struct sib_recv *r;
	int i;

	if (!reaches(from, to, wc.pkey_index))
		return IB_WC_RETRY_EXC_ERR;
	r = sib_rq_take(to->ib.srq ? &to_sib_srq(to->ib.srq)->rq : &to->rq);
	if (!r)
		return IB_WC_RNR_RETRY_EXC_ERR;
	wc.wr_id = r->wr_id;
	if (wc.byte_len > sge_bytes(r->sge, r->num_sge)) {
		wc.status = IB_WC_LOC_LEN_ERR;
		sib_cq_push(to->ib.recv_cq, &wc);
		return IB_WC_REM_INV_REQ_ERR;
	}
	if (grh)
		scatter(r, 0, grh, GRH_LEN);
	for (i = 0; i < wr->num_sge; at += wr->sg_list[i++].length)
		scatter(r, at, (void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
	to_sib_dev(to->ib.device)->rx_packets++;
	to_sib_dev(to->ib.device)->rx_bytes += len;
	sib_cq_push(to->ib.recv_cq, &wc);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status send_rc(struct sib_qp *qp, const struct ib_send_wr *wr)
{
	struct sib_qp *to = find_receiver(sib_dev_by_lid(qp->dlid), qp->dest_qpn);

	if (!to || to->ib.qp_type != IB_QPT_RC || to->dest_qpn != qp->ib.qp_num)
		return IB_WC_RETRY_EXC_ERR;
	return deliver(qp, to, wr, NULL);
}

static void send_ud(struct sib_qp *qp, const struct ib_ud_wr *wr)
{
	const struct rdma_ah_attr *ah = &to_sib_ah(wr->ah)->attr;
	u32 qkey = wr->remote_qkey & BIT(31) ? qp->qkey : wr->remote_qkey;
	u16 slid = to_sib_dev(qp->ib.device)->lid, dlid = rdma_ah_get_dlid(ah);
	struct ib_grh grh = { .version_tclass_flow = cpu_to_be32(6 << 28), .next_hdr = 0x1b };
	bool global = rdma_ah_get_ah_flags(ah) & IB_AH_GRH;
	struct sib_member *m;
	struct sib_qp *to;
	int i;

	sib_lid_to_gid(slid, &grh.sgid);
	grh.dgid = rdma_ah_read_grh(ah)->dgid;
	if (dlid == MLID) {
		for (i = 0; i < NDEV; i++)
			list_for_each_entry(m, &sib_devs[i]->groups, node)
				if (m->qp->qkey == qkey &&
				    !memcmp(&m->mgid, &grh.dgid, sizeof(m->mgid)))
					deliver(qp, m->qp, &wr->wr, &grh);
		return;
	}
	if (dlid == be16_to_cpu(IB_LID_PERMISSIVE))	/* directed route: the cable's far end */
		dlid = NDEV + 1 - slid;
	to = find_receiver(sib_dev_by_lid(dlid), wr->remote_qpn);
	if (to && to->ib.qp_type != IB_QPT_RC &&
	    (to->ib.qp_type == IB_QPT_SMI || to->qkey == qkey))
		deliver(qp, to, &wr->wr, global ? &grh : NULL);
}

int sib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad)
{
	struct sib_dev *dev = to_sib_dev(ibqp->device);
	struct sib_qp *qp = to_sib_qp(ibqp);
	bool reliable = ibqp->qp_type == IB_QPT_RC;
	unsigned long flags;

	spin_lock_irqsave(&sib_fabric, flags);
	for (; wr; wr = wr->next) {
		struct ib_wc wc = { .wr_id = wr->wr_id, .qp = ibqp, .opcode = IB_WC_SEND };

		if (qp->state == IB_QPS_ERR) {
			wc.status = IB_WC_WR_FLUSH_ERR;
		} else if (qp->state != IB_QPS_RTS || wr->opcode != IB_WR_SEND) {
			*bad = wr;
			break;
		} else if (!is_management(qp) && sib_send_must_fail()) {
			wc.status = reliable ? IB_WC_RETRY_EXC_ERR : IB_WC_LOC_QP_OP_ERR;
		} else {
			dev->tx_packets++;
			dev->tx_bytes += sge_bytes(wr->sg_list, wr->num_sge);
			if (reliable)
				wc.status = send_rc(qp, wr);
			else
				send_ud(qp, ud_wr(wr));
		}
		if (wc.status || qp->signal_all || wr->send_flags & IB_SEND_SIGNALED)
			sib_cq_push(ibqp->send_cq, &wc);
		/* A UD QP skips the SQE state, so that exactly the chosen sends fail. */
		if (wc.status && reliable)
			sib_qp_to_error(qp);
	}
	spin_unlock_irqrestore(&sib_fabric, flags);
	return wr ? -EINVAL : 0;
}
