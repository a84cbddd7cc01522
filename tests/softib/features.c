// SPDX-License-Identifier: GPL-2.0
/* Questions for the compiler; see Kbuild. With none selected, this must compile. */
#include <rdma/ib_verbs.h>
#ifdef TRY_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#endif

static void __maybe_unused ask(const struct ib_device_ops *ops, struct ib_device_attr *attr)
{
#ifdef TRY_CORE_ALLOCATES_QP
	attr->max_qp = ops->size_ib_qp;
#endif
#ifdef TRY_CQ_ATTR_BUNDLE
	ops->create_cq(NULL, NULL, (struct uverbs_attr_bundle *)NULL);
#endif
#ifdef TRY_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
#endif
#ifdef TRY_MR_DMA_HANDLE
	ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
#endif
}

#ifdef TRY_NAPI_DEFAULT_WEIGHT
static inline void try(void)
{
	netif_napi_add(NULL, NULL, NULL);
}
#endif
