/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the kernel's RDMA interfaces and of the CM protocol that verdicts rest on. */
#ifndef RDMT_CONNS_PROTOCOL_H
#define RDMT_CONNS_PROTOCOL_H

#include "mad.h"

#define MSG(name)	RDMATRACE_MSG_BIT(RDMT_CM_##name)
#define MSG_REQUESTS	(MSG(REQ) | MSG(SIDR_REQ))
#define MSG_ANSWERS	(MSG(REP) | MSG(REJ) | MSG(SIDR_REP))

enum {
	REJ_TIMEOUT		= 4,
	REJ_INVALID_SERVICE_ID	= 8,
	REJ_STALE_CONN		= 10,
	REJ_INVALID_GID		= 12,
	REJ_CONSUMER_DEFINED	= RDMT_REJ_CONSUMER_DEFINED,
};

enum {
	SIDR_UNSUPPORTED	= 1,
};

enum {
	CMA_ADDR_ERROR		= 1,
	CMA_ROUTE_ERROR		= 3,
	CMA_CONNECT_ERROR	= 6,
	CMA_UNREACHABLE		= 7,
	CMA_REJECTED		= 8,
	CMA_DISCONNECTED	= 10,
	CMA_DEVICE_REMOVAL	= 11,
};

enum {
	WC_SUCCESS		= 0,
	WC_WR_FLUSH_ERR		= 5,
	WC_RESP_TIMEOUT_ERR	= 20,
};

enum {
	CM_STATE_MRA_REQ_RCVD	= 5,
};

enum {
	QP_STATE_ERR		= 6,
};

#endif
