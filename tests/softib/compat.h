/* SPDX-License-Identifier: GPL-2.0 */
/* How the driver interface differs between kernels. Only for softib.h. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include "features.h"

#ifdef HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef HAVE_KERNEL_CAP_FLAGS
#define SIB_LOCAL_DMA_LKEY	.kernel_cap_flags = IBK_LOCAL_DMA_LKEY
#else
#define SIB_LOCAL_DMA_LKEY	.device_cap_flags = IB_DEVICE_LOCAL_DMA_LKEY
#endif

#ifdef HAVE_CQ_ATTR_BUNDLE
#define sib_cq_user_data	struct uverbs_attr_bundle
#else
#define sib_cq_user_data	struct ib_udata
#endif

#ifdef HAVE_MR_DMA_HANDLE
#define SIB_REG_MR_USER_DATA	struct ib_dmah *dmah, struct ib_udata *udata
#else
#define SIB_REG_MR_USER_DATA	struct ib_udata *udata
#endif

#define sib_port_num		typeof_member(struct ib_qp, port)

int sib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);

#ifdef HAVE_CORE_ALLOCATES_QP
#define SIB_QP_OBJ_SIZE		INIT_RDMA_OBJ_SIZE(ib_qp, sib_qp, ib)
#define sib_compat_create_qp	sib_create_qp

static inline void sib_compat_free_qp(struct sib_qp *qp)
{
}
#else
#define SIB_QP_OBJ_SIZE

static inline struct ib_qp *sib_compat_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *init,
						 struct ib_udata *udata)
{
	struct sib_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->ib.device = pd->device;
	err = sib_create_qp(&qp->ib, init, udata);
	if (err) {
		kfree(qp);
		return ERR_PTR(err);
	}
	return &qp->ib;
}

static inline void sib_compat_free_qp(struct sib_qp *qp)
{
	kfree(qp);
}
#endif

#endif
