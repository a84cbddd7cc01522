// SPDX-License-Identifier: GPL-2.0
/* The defaults stay within 1% of RAM: some for ids, most for buffers. */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "budget.h"
#include "conn.h"

#define DEFAULT_IDS_MAX		65536
#define DEFAULT_TOTAL_KB	(14 * 1024)	/* 500 connections on either of two CPUs */
#define DEFAULT_CPU_KB		1024
#define SMALL_TABLES		SZ_512K		/* of umad and IPoIB */

unsigned int rdmt_budget_ids(u64 ram)
{
	return clamp_t(u64, ram / 360 / RDMT_CONN_MEMORY, RDMT_IDS_MIN, DEFAULT_IDS_MAX);
}

unsigned int rdmt_budget_buffer_kb(u64 ram, unsigned int cpus, size_t probes_memory)
{
	s64 spare = ram / 100 - (u64)rdmt_budget_ids(ram) * RDMT_CONN_MEMORY - SMALL_TABLES -
		    probes_memory;
	s64 wanted = max_t(s64, DEFAULT_TOTAL_KB / cpus, DEFAULT_CPU_KB);
	s64 allowed = spare / 1024 / cpus;

	return max_t(s64, min(wanted, allowed), RDMT_BUFFER_KB_MIN);
}

/* relay takes page after page until the OOM killer runs, so ask first. */
bool rdmt_budget_allows(size_t size, const char *parameter)
{
	size_t available = (size_t)si_mem_available() * PAGE_SIZE;

	if (size <= available / 2)
		return true;
	pr_err("too little memory: %s asks for %zu KiB, more than half of the %zu KiB available\n",
	       parameter, size / 1024, available / 1024);
	return false;
}
