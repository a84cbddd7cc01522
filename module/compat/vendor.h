/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included first when we build against MLNX_OFED. That stack compiles each of its files after
 * compat-2.6.h, which decides the layout of its structs and which its other headers need, so we do
 * the same. But that header also makes module_init() call an empty function in the vendor's
 * mlx_compat. We must depend on no module of the stack, so we put our own in its place.
 */
#ifndef RDMT_VENDOR_H
#define RDMT_VENDOR_H

static inline void rdmt_no_dependency(void)
{
}

/* The vendor's function has the first name in MLNX_OFED 5.8, and the second in later versions. */
#define backport_dependency_symbol	rdmt_no_dependency
#define mlx_backport_dependency_symbol	rdmt_no_dependency

#include <linux/compat-2.6.h>

/*
 * MLNX_OFED 5.8 includes stddef.h too early, and an older kernel's offsetof() is then not a
 * constant expression.
 */
#undef offsetof
#define offsetof	__builtin_offsetof

#endif
