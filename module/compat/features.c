// SPDX-License-Identifier: GPL-2.0
/* Questions for the compiler: where ASK_X compiles, found.h defines HAVE_X. */
#include <linux/module.h>
#include <rdma/rdma_cm.h>

#ifdef ASK_CM_ID_NET_WORK
static_assert(sizeof_field(struct rdma_cm_id, net_work));
#endif

#ifdef ASK_OBJPOOL
#include <linux/objpool.h>
#endif

#ifdef ASK_MODULE_MEMORY
static_assert(sizeof_field(struct module, mem[MOD_RODATA]));
#endif
