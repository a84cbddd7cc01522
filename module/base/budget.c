// SPDX-License-Identifier: GPL-2.0
/*
 * The parameters that size the buffers and tables, with their limits and defaults. Together the
 * defaults take at most 1% of RAM, unless the least sizes come to more: 0.31% for the tables,
 * 0.14% for the jobs' errors, and the rest for the buffers, the probes and the small tables.
 */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "base/base.h"

#define BUFFER_KB_MIN		64U
#define BUFFER_KB_MAX		(1024U * 1024)
#define IDS_MIN			64U
#define IDS_MAX			(4U * 1024 * 1024)
#define QPS_MIN			64U
#define QPS_MAX			(4U * 1024 * 1024)

/* By default, a table takes one byte for each RAM_PER_*_BYTE bytes of RAM, up to a limit. */
#define DEFAULT_IDS_MAX		262144
#define RAM_PER_ID_BYTE		580
#define DEFAULT_QPS_MAX		262144
#define RAM_PER_QP_BYTE		750
#define JOB_SIZE_MIN		2048
#define JOB_SIZE_MAX		16384
#define RAM_PER_JOB_BYTE	700
#define DEFAULT_TOTAL_KB	(14 * 1024)	/* with two CPUs, 500 connections fit on each */
#define DEFAULT_CPU_KB		1024
#define SMALL_TABLES		(896 * 1024)	/* set aside for storms and the caches */

struct rdmt_budget rdmt_budget;

module_param_named(buffer_kb, rdmt_budget.buffer_kb, uint, 0444);
MODULE_PARM_DESC(buffer_kb, "KiB of history per CPU (default: by RAM and CPUs)");
module_param_named(max_ids, rdmt_budget.max_ids, uint, 0444);
MODULE_PARM_DESC(max_ids, "rdma_cm ids that can be followed at once (default: by RAM)");
module_param_named(max_qps, rdmt_budget.max_qps, uint, 0444);
MODULE_PARM_DESC(max_qps, "QPs that can be followed at once (default: by RAM)");

static unsigned int default_ids(const struct rdmt_costs *costs)
{
	return clamp_t(u64, costs->ram / RAM_PER_ID_BYTE / costs->per_id, IDS_MIN, DEFAULT_IDS_MAX);
}

static unsigned int default_qps(const struct rdmt_costs *costs)
{
	return clamp_t(u64, costs->ram / RAM_PER_QP_BYTE / costs->per_qp, QPS_MIN, DEFAULT_QPS_MAX);
}

static unsigned int job_size(const struct rdmt_costs *costs)
{
	u64 size = round_down(costs->ram / RAM_PER_JOB_BYTE / RDMT_JOBS, 256);

	return clamp_t(u64, size, JOB_SIZE_MIN, JOB_SIZE_MAX);
}

/*
 * Shares DEFAULT_TOTAL_KB among the CPUs, but gives each at least DEFAULT_CPU_KB. If that is more
 * than the tables and probes leave of 1% of RAM, the buffers get only what is left.
 */
static unsigned int default_buffer_kb(const struct rdmt_costs *costs)
{
	s64 spare = costs->ram / 100 - (u64)default_ids(costs) * costs->per_id -
		    (u64)default_qps(costs) * costs->per_qp - (u64)job_size(costs) * RDMT_JOBS -
		    SMALL_TABLES - costs->probes;
	s64 wanted = max_t(s64, DEFAULT_TOTAL_KB / costs->cpus, DEFAULT_CPU_KB);
	s64 allowed = spare / 1024 / costs->cpus;

	return max_t(s64, min(wanted, allowed), BUFFER_KB_MIN);
}

static bool in_bounds(const char *name, unsigned int value, unsigned int low, unsigned int high)
{
	if (value >= low && value <= high)
		return true;
	pr_err("%s must be from %u to %u, not %u\n", name, low, high, value);
	return false;
}

int rdmt_budget_init(const struct rdmt_costs *costs)
{
	rdmt_budget.buffer_kb = rdmt_budget.buffer_kb ?: default_buffer_kb(costs);
	rdmt_budget.max_ids = rdmt_budget.max_ids ?: default_ids(costs);
	rdmt_budget.max_qps = rdmt_budget.max_qps ?: default_qps(costs);
	rdmt_budget.job_size = job_size(costs);
	if (!in_bounds("buffer_kb", rdmt_budget.buffer_kb, BUFFER_KB_MIN, BUFFER_KB_MAX) ||
	    !in_bounds("max_ids", rdmt_budget.max_ids, IDS_MIN, IDS_MAX) ||
	    !in_bounds("max_qps", rdmt_budget.max_qps, QPS_MIN, QPS_MAX))
		return -EINVAL;
	return 0;
}

/*
 * Callers ask here before they allocate, because relay would take page after page
 * until the OOM killer runs.
 */
bool rdmt_budget_allows(size_t size, const char *parameter)
{
	size_t available = (size_t)si_mem_available() * PAGE_SIZE;

	if (size <= available / 2)
		return true;
	pr_err("too little memory: %s asks for %zu KiB, more than half of the %zu KiB available\n",
	       parameter, size / 1024, available / 1024);
	return false;
}
