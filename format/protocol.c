// SPDX-License-Identifier: GPL-2.0
/*
 * This file holds no code. Compiling it for the module compares every number in protocol.h with
 * the kernel's. The compiler reports a wrong one as "not an integer constant".
 */
#ifdef __KERNEL__
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_smi.h>
#include <rdma/ibta_vol1_c12.h>
#include <rdma/rdma_cm.h>

#define AS_IN_KERNEL(value, kernels) \
	__builtin_choose_expr((value) == (int)(kernels), value, (void)0)

#define SM_ATTR(name)		be16_to_cpu(IB_SMP_ATTR_##name)
#define IN_HEADER(field)	offsetof(struct ib_mad_hdr, field)
#define IN_SA(field)		offsetof(struct ib_sa_mad, field)

/* The kernel defines a CM field as a list, whose second item is its offset. */
#define SECOND_ITEM(...)	SKIP_STRUCT(__VA_ARGS__)
#define SKIP_STRUCT(message, offset, ...)	((offset) + 0 * sizeof(message))
#define IN_CM(field)		SECOND_ITEM(field)
#endif

#include "protocol.h"
