/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows of name tables. The reader has no kernel headers, so each row spells
 * out its number; building the module checks it against the kernel's constant.
 */
#ifndef RDMT_TABLE_H
#define RDMT_TABLE_H

#include "names.h"

#ifdef __KERNEL__
#include <linux/build_bug.h>
#include <linux/version.h>
#define CHECKED(value, holds)		((value) + BUILD_BUG_ON_ZERO(!(holds)))
#define HAS_ALL_CONSTANTS		(LINUX_VERSION_CODE >= KERNEL_VERSION(7, 3, 0))
#else
#define CHECKED(value, ...)		(value)
#define HAS_ALL_CONSTANTS		0
#endif

#define NAME(prefix, name, value) \
	{ RDMT_STR_INIT(#name), CHECKED(value, (int)prefix##name == (int)(value)) }
#define NAME_BE16(prefix, name, value) \
	{ RDMT_STR_INIT(#name), CHECKED(value, prefix##name == cpu_to_be16(value)) }
/* The kernel has no constant of this name. */
#define OWN_NAME(name, value)		{ RDMT_STR_INIT(#name), value }

/* Older kernels lack this constant, so only the newest checks it. */
#if HAS_ALL_CONSTANTS
#define RECENT_NAME			NAME
#else
#define RECENT_NAME(prefix, name, value) { RDMT_STR_INIT(#name), value }
#endif

#define NAMES(rows)			{ rows, ARRAY_SIZE(rows) }

#endif
