// SPDX-License-Identifier: GPL-2.0
/* Names from the verbs interface. */
#ifdef __KERNEL__
#include <rdma/ib_verbs.h>
#endif

#include "rdmatrace.h"
#include "walk.h"

static const struct rdmt_name wc_statuses[] = {
	NAME(IB_WC_, SUCCESS, 0),
	NAME(IB_WC_, LOC_LEN_ERR, 1),
	NAME(IB_WC_, LOC_QP_OP_ERR, 2),
	NAME(IB_WC_, LOC_EEC_OP_ERR, 3),
	NAME(IB_WC_, LOC_PROT_ERR, 4),
	NAME(IB_WC_, WR_FLUSH_ERR, 5),
	NAME(IB_WC_, MW_BIND_ERR, 6),
	NAME(IB_WC_, BAD_RESP_ERR, 7),
	NAME(IB_WC_, LOC_ACCESS_ERR, 8),
	NAME(IB_WC_, REM_INV_REQ_ERR, 9),
	NAME(IB_WC_, REM_ACCESS_ERR, 10),
	NAME(IB_WC_, REM_OP_ERR, 11),
	NAME(IB_WC_, RETRY_EXC_ERR, 12),
	NAME(IB_WC_, RNR_RETRY_EXC_ERR, 13),
	NAME(IB_WC_, LOC_RDD_VIOL_ERR, 14),
	NAME(IB_WC_, REM_INV_RD_REQ_ERR, 15),
	NAME(IB_WC_, REM_ABORT_ERR, 16),
	NAME(IB_WC_, INV_EECN_ERR, 17),
	NAME(IB_WC_, INV_EEC_STATE_ERR, 18),
	NAME(IB_WC_, FATAL_ERR, 19),
	NAME(IB_WC_, RESP_TIMEOUT_ERR, 20),
	NAME(IB_WC_, GENERAL_ERR, 21),
};

const struct rdmt_names rdmt_wc_statuses = NAMES(wc_statuses);

/* Those from 8 on differ between kernels, and IPoIB uses none of them. */
static const struct rdmt_name wc_opcodes[] = {
	NAME(IB_WC_, SEND, 0),
	NAME(IB_WC_, RDMA_WRITE, 1),
	NAME(IB_WC_, RDMA_READ, 2),
	NAME(IB_WC_, COMP_SWAP, 3),
	NAME(IB_WC_, FETCH_ADD, 4),
	NAME(IB_WC_, BIND_MW, 5),
	NAME(IB_WC_, LOCAL_INV, 6),
	NAME(IB_WC_, LSO, 7),
	NAME(IB_WC_, RECV, 128),
	NAME(IB_WC_, RECV_RDMA_WITH_IMM, 129),
};

const struct rdmt_names rdmt_wc_opcodes = NAMES(wc_opcodes);

static const struct rdmt_name wc_flags[] = {
	NAME(IB_WC_, GRH, BIT(0)),
	NAME(IB_WC_, WITH_IMM, BIT(1)),
	NAME(IB_WC_, WITH_INVALIDATE, BIT(2)),
	NAME(IB_WC_, IP_CSUM_OK, BIT(3)),
	NAME(IB_WC_, WITH_SMAC, BIT(4)),
	NAME(IB_WC_, WITH_VLAN, BIT(5)),
	NAME(IB_WC_, WITH_NETWORK_HDR_TYPE, BIT(6)),
};

const struct rdmt_names rdmt_wc_flags = NAMES(wc_flags);

static const struct rdmt_name wr_opcodes[] = {
	NAME(IB_WR_, RDMA_WRITE, 0),
	NAME(IB_WR_, RDMA_WRITE_WITH_IMM, 1),
	NAME(IB_WR_, SEND, 2),
	NAME(IB_WR_, SEND_WITH_IMM, 3),
	NAME(IB_WR_, RDMA_READ, 4),
	NAME(IB_WR_, ATOMIC_CMP_AND_SWP, 5),
	NAME(IB_WR_, ATOMIC_FETCH_AND_ADD, 6),
	NAME(IB_WR_, LOCAL_INV, 7),
	NAME(IB_WR_, BIND_MW, 8),
	NAME(IB_WR_, SEND_WITH_INV, 9),
	NAME(IB_WR_, LSO, 10),
	NAME(IB_WR_, RDMA_READ_WITH_INV, 11),
};

const struct rdmt_names rdmt_wr_opcodes = NAMES(wr_opcodes);

static const struct rdmt_name send_flags[] = {
	NAME(IB_SEND_, FENCE, BIT(0)),
	NAME(IB_SEND_, SIGNALED, BIT(1)),
	NAME(IB_SEND_, SOLICITED, BIT(2)),
	NAME(IB_SEND_, INLINE, BIT(3)),
	NAME(IB_SEND_, IP_CSUM, BIT(4)),
};

const struct rdmt_names rdmt_send_flags = NAMES(send_flags);

static const struct rdmt_name dev_events[] = {
	NAME(IB_EVENT_, CQ_ERR, 0),
	NAME(IB_EVENT_, QP_FATAL, 1),
	NAME(IB_EVENT_, QP_REQ_ERR, 2),
	NAME(IB_EVENT_, QP_ACCESS_ERR, 3),
	NAME(IB_EVENT_, COMM_EST, 4),
	NAME(IB_EVENT_, SQ_DRAINED, 5),
	NAME(IB_EVENT_, PATH_MIG, 6),
	NAME(IB_EVENT_, PATH_MIG_ERR, 7),
	NAME(IB_EVENT_, DEVICE_FATAL, 8),
	NAME(IB_EVENT_, PORT_ACTIVE, 9),
	NAME(IB_EVENT_, PORT_ERR, 10),
	NAME(IB_EVENT_, LID_CHANGE, 11),
	NAME(IB_EVENT_, PKEY_CHANGE, 12),
	NAME(IB_EVENT_, SM_CHANGE, 13),
	NAME(IB_EVENT_, SRQ_ERR, 14),
	NAME(IB_EVENT_, SRQ_LIMIT_REACHED, 15),
	NAME(IB_EVENT_, QP_LAST_WQE_REACHED, 16),
	NAME(IB_EVENT_, CLIENT_REREGISTER, 17),
	NAME(IB_EVENT_, GID_CHANGE, 18),
	NAME(IB_EVENT_, WQ_FATAL, 19),
	RECENT_NAME(IB_EVENT_, DEVICE_SPEED_CHANGE, 20),
	OWN_NAME(DEVICE_ADD, RDMATRACE_DEVICE_ADD),
	OWN_NAME(DEVICE_REMOVE, RDMATRACE_DEVICE_REMOVE),
	OWN_NAME(DEVICE_RENAME, RDMATRACE_DEVICE_RENAME),
	OWN_NAME(GID_ADD, RDMATRACE_GID_ADD),
	OWN_NAME(GID_DELETE, RDMATRACE_GID_DELETE),
	OWN_NAME(XRQ_QP_ERR, RDMATRACE_XRQ_QP_ERR),
};

const struct rdmt_names rdmt_dev_events = NAMES(dev_events);

static const struct rdmt_name gid_types[] = {
	OWN_NAME(IB, RDMATRACE_GID_IB),
	OWN_NAME(ROCE_V1, RDMATRACE_GID_ROCE_V1),
	OWN_NAME(ROCE_V2, RDMATRACE_GID_ROCE_V2),
};

const struct rdmt_names rdmt_gid_types = NAMES(gid_types);

static const struct rdmt_name qp_states[] = {
	NAME(IB_QPS_, RESET, 0),
	NAME(IB_QPS_, INIT, 1),
	NAME(IB_QPS_, RTR, 2),
	NAME(IB_QPS_, RTS, 3),
	NAME(IB_QPS_, SQD, 4),
	NAME(IB_QPS_, SQE, 5),
	NAME(IB_QPS_, ERR, 6),
};

const struct rdmt_names rdmt_qp_states = NAMES(qp_states);

static const struct rdmt_name qp_types[] = {
	NAME(IB_QPT_, SMI, 0),
	NAME(IB_QPT_, GSI, 1),
	NAME(IB_QPT_, RC, 2),
	NAME(IB_QPT_, UC, 3),
	NAME(IB_QPT_, UD, 4),
	NAME(IB_QPT_, RAW_IPV6, 5),
	NAME(IB_QPT_, RAW_ETHERTYPE, 6),
	NAME(IB_QPT_, RAW_PACKET, 8),
	NAME(IB_QPT_, XRC_INI, 9),
	NAME(IB_QPT_, XRC_TGT, 10),
	NAME(IB_QPT_, DRIVER, 255),
};

const struct rdmt_names rdmt_qp_types = NAMES(qp_types);

static const struct rdmt_name qp_attrs[] = {
	NAME(IB_QP_, STATE, BIT(0)),
	NAME(IB_QP_, CUR_STATE, BIT(1)),
	NAME(IB_QP_, EN_SQD_ASYNC_NOTIFY, BIT(2)),
	NAME(IB_QP_, ACCESS_FLAGS, BIT(3)),
	NAME(IB_QP_, PKEY_INDEX, BIT(4)),
	NAME(IB_QP_, PORT, BIT(5)),
	NAME(IB_QP_, QKEY, BIT(6)),
	NAME(IB_QP_, AV, BIT(7)),
	NAME(IB_QP_, PATH_MTU, BIT(8)),
	NAME(IB_QP_, TIMEOUT, BIT(9)),
	NAME(IB_QP_, RETRY_CNT, BIT(10)),
	NAME(IB_QP_, RNR_RETRY, BIT(11)),
	NAME(IB_QP_, RQ_PSN, BIT(12)),
	NAME(IB_QP_, MAX_QP_RD_ATOMIC, BIT(13)),
	NAME(IB_QP_, ALT_PATH, BIT(14)),
	NAME(IB_QP_, MIN_RNR_TIMER, BIT(15)),
	NAME(IB_QP_, SQ_PSN, BIT(16)),
	NAME(IB_QP_, MAX_DEST_RD_ATOMIC, BIT(17)),
	NAME(IB_QP_, PATH_MIG_STATE, BIT(18)),
	NAME(IB_QP_, CAP, BIT(19)),
	NAME(IB_QP_, DEST_QPN, BIT(20)),
	NAME(IB_QP_, RATE_LIMIT, BIT(25)),
};

const struct rdmt_names rdmt_qp_attrs = NAMES(qp_attrs);

static const struct rdmt_name rates[] = {
	NAME(IB_RATE_, PORT_CURRENT, 0),
	NAME(IB_RATE_, 2_5_GBPS, 2),
	NAME(IB_RATE_, 10_GBPS, 3),
	NAME(IB_RATE_, 30_GBPS, 4),
	NAME(IB_RATE_, 5_GBPS, 5),
	NAME(IB_RATE_, 20_GBPS, 6),
	NAME(IB_RATE_, 40_GBPS, 7),
	NAME(IB_RATE_, 60_GBPS, 8),
	NAME(IB_RATE_, 80_GBPS, 9),
	NAME(IB_RATE_, 120_GBPS, 10),
	NAME(IB_RATE_, 14_GBPS, 11),
	NAME(IB_RATE_, 56_GBPS, 12),
	NAME(IB_RATE_, 112_GBPS, 13),
	NAME(IB_RATE_, 168_GBPS, 14),
	NAME(IB_RATE_, 25_GBPS, 15),
	NAME(IB_RATE_, 100_GBPS, 16),
	NAME(IB_RATE_, 200_GBPS, 17),
	NAME(IB_RATE_, 300_GBPS, 18),
	NAME(IB_RATE_, 28_GBPS, 19),
	NAME(IB_RATE_, 50_GBPS, 20),
	NAME(IB_RATE_, 400_GBPS, 21),
	NAME(IB_RATE_, 600_GBPS, 22),
	RECENT_NAME(IB_RATE_, 800_GBPS, 23),
	RECENT_NAME(IB_RATE_, 1600_GBPS, 25),
};

const struct rdmt_names rdmt_rates = NAMES(rates);
