// SPDX-License-Identifier: GPL-2.0
/*
 * Tests of what the kernel's headers offer. If this file compiles with ASK_X defined, detect.sh
 * defines RDMT_HAVE_X in found.h.
 */
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <rdma/ib_umem.h>
#include <rdma/rdma_cm.h>

/* Compiles only if the function is declared. Any expression that names it would do. */
#define IS_DECLARED(function)	(!__same_type(function, int))

/* The build stops without these. They came with Linux 5.10, and with RHEL 8.6. */
#ifdef DEMAND_BASELINE
static_assert(IS_DECLARED(rdma_connect_locked));
static_assert(sizeof(copy_from_kernel_nofault(NULL, NULL, 0)) == sizeof(long));
#ifndef CONFIG_X86_64
static_assert(IS_DECLARED(regs_get_kernel_argument));
#endif
#endif

#ifdef ASK_KERNEL_ARGUMENT
static_assert(IS_DECLARED(regs_get_kernel_argument));
#endif

#ifdef ASK_COPY_NOFAULT
static_assert(IS_DECLARED(copy_from_kernel_nofault) && IS_DECLARED(copy_from_user_nofault));
#endif

#ifdef ASK_TRACEPOINT_PTR
static_assert(IS_DECLARED(tracepoint_ptr_deref));
#endif

#ifdef ASK_CM_ID_NET_WORK
static_assert(sizeof_field(struct rdma_cm_id, net_work));
#endif

#ifdef ASK_XRQ_QP_ERR
static_assert(IB_EXP_EVENT_XRQ_QP_ERR);
#endif

#ifdef ASK_OBJPOOL
#include <linux/objpool.h>
#endif

#ifdef ASK_MODULE_MEMORY
static_assert(sizeof_field(struct module, mem[MOD_RODATA]));
#endif

#ifdef ASK_UMEM_SGT_APPEND
static_assert(sizeof_field(struct ib_umem, sgt_append));
#endif

#ifdef ASK_UMEM_DMABUF
static_assert(sizeof(((struct ib_umem *)NULL)->is_dmabuf + 0));
#endif

#ifdef ASK_UMEM_PEER
static_assert(sizeof(((struct ib_umem *)NULL)->is_peer + 0));
#endif
