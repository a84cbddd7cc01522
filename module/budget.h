/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory the module takes when it is not told. */
#ifndef RDMT_BUDGET_H
#define RDMT_BUDGET_H

#include <linux/types.h>

#define RDMT_BUFFER_KB_MIN	64U
#define RDMT_BUFFER_KB_MAX	(1024U * 1024)
#define RDMT_IDS_MIN		64U
#define RDMT_IDS_MAX		(4U * 1024 * 1024)

unsigned int rdmt_budget_ids(u64 ram);
unsigned int rdmt_budget_buffer_kb(u64 ram, unsigned int cpus, size_t probes_memory);
bool rdmt_budget_allows(size_t size, const char *parameter);

#endif
