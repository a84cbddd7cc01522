/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the entry of a queue pair (QP), and the end that it belongs to. */
#ifndef RDMT_QP_H
#define RDMT_QP_H

#include <rdma/ib_verbs.h>

#include "conn/conn.h"

/* How a probe has come across a QP. */
enum rdmt_qp_sighting {
	RDMT_QP_STARTING,	/* it goes to RESET or INIT, so its past does not matter */
	RDMT_QP_ALIVE,
	RDMT_QP_MAYBE_GONE,	/* its destruction may have been seen already */
};

/* Whether a QP that is moved to RTR is connected by hand. */
enum rdmt_qp_making {
	RDMT_QP_NOT_DIRECT,
	RDMT_QP_LIKELY_DIRECT,
	RDMT_QP_DIRECT,
};

/* Returns the QP's end locked, or else the spare, filled in with the QP's owner. */
struct rdmt_conn *rdmt_qp_lock(const struct ib_qp *qp, struct rdmt_conn *spare);
/* The same, but only an end of rdma_cm or ib_cm. */
struct rdmt_conn *rdmt_qp_lock_claimant(const struct ib_qp *qp, struct rdmt_conn *spare);

/* Returns the QP's entry locked, or NULL if the table is full. @qp may be a copy. */
struct rdmt_qp *rdmt_qp_sight(const struct ib_qp *qp, enum rdmt_qp_sighting sighting);
/* Forgets all about the entry's QP, which is a new one when it is next sighted. */
void rdmt_qp_start_over(struct rdmt_qp *entry);
/* Returns what describes the QP best: its end, its locked entry or the spare. */
struct rdmt_conn *rdmt_qp_lock_end(struct rdmt_qp *entry /* or NULL */, const struct ib_qp *qp,
				   struct rdmt_conn *spare);
/* Unlocks both. */
void rdmt_qp_unlock_end(struct rdmt_qp *entry /* or NULL */, struct rdmt_conn *conn);

/*
 * The QP is about to change its state, which can tie it to a connection or free it from one.
 * The answer holds only if no end claims the QP afterwards.
 */
enum rdmt_qp_making rdmt_qp_changing(const struct ib_qp *qp, const struct ib_qp_attr *attr,
				     u32 mask);

static inline bool rdmt_qp_is_connected_type(const struct ib_qp *qp)
{
	return qp->qp_type == IB_QPT_RC || qp->qp_type == IB_QPT_UC ||
	       qp->qp_type == IB_QPT_XRC_INI || qp->qp_type == IB_QPT_XRC_TGT;
}

/* ib_core holds an XRC target for the processes that share it. No kernel consumer has any. */
static inline bool rdmt_qp_is_users(const struct ib_qp *qp)
{
	return qp->uobject || qp->qp_type == IB_QPT_XRC_TGT;
}

static inline bool rdmt_qp_is_iwarp(const struct ib_qp *qp)
{
	return qp->device->node_type == RDMA_NODE_RNIC;
}

static inline bool rdmt_qp_can_be_direct(const struct ib_qp *qp)
{
	return rdmt_qp_is_users(qp) && rdmt_qp_is_connected_type(qp) && !rdmt_qp_is_iwarp(qp);
}

#endif
