/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hides all differences between kernels. Kbuild includes this before every source file. The
 * RDMT_HAVE_* macros are in found.h, which detect.sh writes by compiling the tests in features.c.
 */
#ifndef RDMT_COMPAT_H
#define RDMT_COMPAT_H

/* pr_fmt may be defined already, by the kernel headers that vendor.h includes. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "found.h"

/*
 * Marks a large local variable that is always filled in before it is read. Hardened kernels would
 * otherwise clear it at every call.
 */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__) && !defined(__CHECKER__)
#define __uninitialized			__attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

/* RHEL 8 on x86-64 lacks this function. Our probes read only arguments that are in registers. */
#ifndef RDMT_HAVE_KERNEL_ARGUMENT
#include <linux/ptrace.h>

static inline unsigned long regs_get_kernel_argument(struct pt_regs *regs, unsigned int n)
{
	const unsigned long arguments[] = {
		regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9
	};

	return n < ARRAY_SIZE(arguments) ? arguments[n] : 0;
}
#endif

/*
 * On RHEL 8, copy_from_kernel_nofault() is only another name for probe_kernel_read(). That also
 * follows a pointer into the current process's memory, or into x86's vsyscall page in the last 16
 * MiB. This version refuses both.
 */
#ifndef RDMT_HAVE_COPY_NOFAULT
#include <linux/sizes.h>
#include <linux/uaccess.h>

#undef copy_from_kernel_nofault
static inline long copy_from_kernel_nofault(void *to, const void *from, size_t size)
{
	return (long)from < -SZ_16M ? probe_kernel_read(to, from, size) : -EFAULT;
}

#define copy_from_user_nofault		probe_user_read
#endif

#ifndef RDMT_HAVE_TRACEPOINT_PTR
#define tracepoint_ptr_deref(pointer)	(*(pointer))
#endif

/*
 * True if the option's code is built into the kernel. IS_BUILTIN() alone would not tell, because a
 * vendor's autoconf.h defines the option of each of its modules as if that were built in.
 */
#define RDMT_IS_BUILTIN(option)		(!RDMT_VENDOR_STACK && IS_BUILTIN(option))

/*
 * Turns an enum ib_event_type into the number that records have for it. They differ for one event
 * of MLNX_OFED, whose number Linux uses for another.
 */
#ifdef RDMT_HAVE_XRQ_QP_ERR
#define rdmt_event_number(event)	({					\
	u32 __event = (event);							\
	__event == IB_EXP_EVENT_XRQ_QP_ERR ? RDMATRACE_XRQ_QP_ERR : __event;	\
})
#else
#define rdmt_event_number(event)	(event)
#endif

/* The id's work item that reports a changed neighbour, or NULL on kernels that report none. */
#ifdef RDMT_HAVE_CM_ID_NET_WORK
#define rdmt_cm_id_net_work(id)		(&(id)->net_work)
#else
#define rdmt_cm_id_net_work(id)		((void)(id), (struct work_struct *)NULL)
#endif

/* The first of the runs of pages that a umem has pinned. */
#ifdef RDMT_HAVE_UMEM_SGT_APPEND
#define rdmt_umem_scatterlist(umem)	((umem)->sgt_append.sgt.sgl)
#else
#define rdmt_umem_scatterlist(umem)	((umem)->sg_head.sgl)
#endif

/* The pages of a GPU are a dma-buf, or in vendors' stacks a peer's. */
#ifdef RDMT_HAVE_UMEM_DMABUF
#define rdmt_umem_is_dmabuf(umem)	((umem)->is_dmabuf)
#else
#define rdmt_umem_is_dmabuf(umem)	((void)(umem), false)
#endif

#ifdef RDMT_HAVE_UMEM_PEER
#define rdmt_umem_is_peer(umem)		((umem)->is_peer)
#else
#define rdmt_umem_is_peer(umem)		((void)(umem), false)
#endif

/* The current task's state in the rdma cgroup controller, or NULL. It needs RCU. */
#ifdef CONFIG_CGROUP_RDMA
#define rdmt_current_rdma_css()	(rcu_dereference(current->cgroups)->subsys[rdma_cgrp_id])
#else
#define rdmt_current_rdma_css()	((struct cgroup_subsys_state *)NULL)
#endif

/* Whether a kretprobe keeps its instances in a ring for each possible CPU. */
#ifdef RDMT_HAVE_OBJPOOL
#define RDMT_RETURN_POOL_PER_CPU	true
#else
#define RDMT_RETURN_POOL_PER_CPU	false
#endif

/* The region of a module's memory that holds its ELF notes. It has a base and a size. */
#ifdef RDMT_HAVE_MODULE_MEMORY
#define rdmt_module_rodata(mod)		(&(mod)->mem[MOD_RODATA])
#else
#define rdmt_module_rodata(mod)		(&(mod)->core_layout)
#endif

#endif
