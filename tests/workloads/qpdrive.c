// SPDX-License-Identifier: GPL-2.0
/*
 * Verbs without rdma_cm, on the first device. Connects a QP to itself, after one
 * change that must fail, then drains it and waits for the event. Prints "qpn=N".
 */
#include <infiniband/verbs.h>

#include "workload.h"

#define GID_INDEX	1	/* rxe: 0 is link-local, 1 the first address */

static void connect_to_itself(struct ibv_qp *qp)
{
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp_attr rtr = {
		.qp_state = IBV_QPS_RTR, .path_mtu = IBV_MTU_512, .dest_qp_num = qp->qp_num,
		.ah_attr = { .is_global = 1, .port_num = 1,
			     .grh = { .sgid_index = GID_INDEX, .hop_limit = 1 } },
	};
	struct ibv_qp_attr rts = {
		.qp_state = IBV_QPS_RTS, .timeout = 13, .retry_cnt = 5, .rnr_retry = 3,
	};
	int rts_mask = IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC;

	MUST(ibv_query_gid(qp->context, 1, GID_INDEX, &rtr.ah_attr.grh.dgid));
	MUST(ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			   IBV_QP_ACCESS_FLAGS));
	/* No QP may skip RTR. */
	MUST(ibv_modify_qp(qp, &rts, rts_mask) != EINVAL);
	MUST(ibv_modify_qp(qp, &rtr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	MUST(ibv_modify_qp(qp, &rts, rts_mask));
}

int main(void)
{
	struct ibv_qp_init_attr shape = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1, 0 } };
	struct ibv_qp_attr drain = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_async_event event;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_qp *qp;

	MUST(!devices || !devices[0]);
	context = ibv_open_device(devices[0]);
	MUST(!context);
	pd = ibv_alloc_pd(context);
	shape.send_cq = ibv_create_cq(context, 4, NULL, NULL, 0);
	shape.recv_cq = shape.send_cq;
	MUST(!pd || !shape.send_cq);
	qp = ibv_create_qp(pd, &shape);
	MUST(!qp);
	printf("qpn=%u\n", qp->qp_num);

	connect_to_itself(qp);
	MUST(ibv_modify_qp(qp, &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	do {
		MUST(ibv_get_async_event(context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_SQ_DRAINED);
	return 0;
}
