/* SPDX-License-Identifier: GPL-2.0 */
/* What is inside a management datagram. A `mad` starts at its common header. */
#ifndef RDMT_MAD_H
#define RDMT_MAD_H

#include "format.h"

/* Offsets in a MAD. */
enum {
	RDMT_MAD_BASE_VERSION	= 0,
	RDMT_MAD_CLASS		= 1,
	RDMT_MAD_CLASS_VERSION	= 2,
	RDMT_MAD_METHOD		= 3,
	RDMT_MAD_STATUS		= 4,
	RDMT_MAD_CLASS_SPECIFIC	= 6,
	RDMT_MAD_TID		= 8,
	RDMT_MAD_ATTR_ID	= 16,
	RDMT_MAD_ATTR_MOD	= 20,

	RDMT_REQ_SERVICE_ID	= 32,	/* in a SIDR_REQ too */
	RDMT_REQ_QPN		= 56,	/* the upper 24 bits, as are all QP numbers */
	RDMT_REQ_MTU		= 74,	/* the upper 4 bits */
	RDMT_MRA_TIMEOUT	= 33,	/* the upper 5 bits */
	RDMT_REJ_REASON		= 34,
	RDMT_REP_QPN		= 36,
	RDMT_SIDR_REP_STATUS	= 28,

	RDMT_SA_COMP_MASK	= 48,
	RDMT_SA_RECORD		= 56,
	RDMT_PATH_DGID		= RDMT_SA_RECORD + 8,
	RDMT_PATH_SGID		= RDMT_SA_RECORD + 24,
	RDMT_PATH_DLID		= RDMT_SA_RECORD + 40,
	RDMT_MEMBER_MGID	= RDMT_SA_RECORD,
	RDMT_MEMBER_PORT_GID	= RDMT_SA_RECORD + 16,
	RDMT_MEMBER_MLID	= RDMT_SA_RECORD + 36,
};

enum rdmt_mad_class {
	RDMT_CLASS_SM		= 0x01,
	RDMT_CLASS_SA		= 0x03,
	RDMT_CLASS_PM		= 0x04,
	RDMT_CLASS_CM		= 0x07,
	RDMT_CLASS_SM_DIRECTED	= 0x81,
};

enum rdmt_cm_attr {
	RDMT_CM_REQ = 0x10,
	RDMT_CM_MRA,
	RDMT_CM_REJ,
	RDMT_CM_REP,
	RDMT_CM_RTU,
	RDMT_CM_DREQ,
	RDMT_CM_DREP,
	RDMT_CM_SIDR_REQ,
	RDMT_CM_SIDR_REP,
	RDMT_CM_LAP,
	RDMT_CM_APR,
};

enum rdmt_sa_attr {
	RDMT_SA_PATH_REC	= 0x35,
	RDMT_SA_MC_MEMBER_REC	= 0x38,
};

#define RDMT_REJ_CONSUMER_DEFINED	28
/* In this class version, a path record has another layout after its GIDs. */
#define RDMT_SA_VERSION_OPA		0x80

/* Returns 0 for a code that stands for no MTU. */
static inline unsigned int rdmt_mtu_bytes(unsigned int code)
{
	return code >= 1 && code <= 5 ? 128U << code : 0;
}

/* Time-outs travel as n in 4.096 us * 2^n; n is at most 51 here. */
static inline __u64 rdmt_timeout_us(unsigned int exponent)
{
	__u32 ns;

	return div_u64_rem(4096ULL << exponent, 1000, &ns);
}

/* The consumer's private data in a CM message: no padding, and no IP header. */
struct rdmt_bytes rdmt_cm_private_data(struct rdmt_bytes mad);

/* Whether the connection's owner or port is that of NVMe over Fabrics. */
bool rdmt_conn_is_nvme(const struct rdmatrace_conn *conn);
/* The rdmt_nvme_statuses value in a reject's private data, or 0 if it holds none. */
unsigned int rdmt_nvme_reject_status(struct rdmt_bytes private_data);

#endif
