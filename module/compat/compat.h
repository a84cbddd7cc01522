/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All differences between kernels. This is included before every source file;
 * detect.sh writes found.h by compiling the questions in features.c.
 */
#ifndef RDMT_COMPAT_H
#define RDMT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "found.h"

/* For large locals that are filled before use, if at all: hardened kernels would clear them. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__) && !defined(__CHECKER__)
#define __uninitialized			__attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

/* The work item that reports a changed neighbour; older kernels report none. */
#ifdef HAVE_CM_ID_NET_WORK
#define rdmt_cm_id_net_work(id)		(&(id)->net_work)
#else
#define rdmt_cm_id_net_work(id)		((void)(id), (struct work_struct *)NULL)
#endif

/* Whether a kretprobe keeps its instances in a ring for each possible CPU. */
#ifdef HAVE_OBJPOOL
#define RDMT_RETURN_POOL_PER_CPU	true
#else
#define RDMT_RETURN_POOL_PER_CPU	false
#endif

/* The region of a module that holds its notes; it has a base and a size. */
#ifdef HAVE_MODULE_MEMORY
#define rdmt_module_rodata(mod)		(&(mod)->mem[MOD_RODATA])
#else
#define rdmt_module_rodata(mod)		(&(mod)->core_layout)
#endif

#endif
