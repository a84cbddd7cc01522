// SPDX-License-Identifier: GPL-2.0
/* The default sizes of the buffers and the table, and the bounds of their parameters. */
#include "../unit/unit.h"
#include "base/base.h"
#include "conn/conn.h"
#include "kernel.h"

#define MIB	(1ULL << 20)
#define GIB	(1ULL << 30)

static int init_budget(struct rdmt_budget asked, u64 ram, unsigned int cpus, size_t probes)
{
	struct rdmt_costs costs = { ram, cpus, RDMT_CONN_MEMORY, RDMT_QP_MEMORY, probes };

	rdmt_budget = asked;
	return rdmt_budget_init(&costs);
}

static void defaults_stay_within_a_hundredth_of_ram(void)
{
	unsigned int cpus;
	u64 ram;

	for (ram = 2 * GIB; ram <= 2048 * GIB; ram *= 4) {
		for (cpus = 1; cpus <= 128; cpus *= 2) {
			CHECK(!init_budget((struct rdmt_budget){}, ram, cpus, 4 * MIB));
			CHECK((cpus == 128 && ram == 2 * GIB && rdmt_budget.buffer_kb == 64) ||
			      4 * MIB + 1024ULL * cpus * rdmt_budget.buffer_kb +
			      (u64)RDMT_JOBS * rdmt_budget.job_size +
			      rdmt_budget.max_ids * RDMT_CONN_MEMORY +
			      rdmt_budget.max_qps * RDMT_QP_MEMORY <= ram / 100);
		}
	}
	CHECK(!init_budget((struct rdmt_budget){}, 256 * GIB, 512, 64 * MIB));
	CHECK(rdmt_budget.buffer_kb == 1024);
}

static void a_large_host_follows_100000_queues(void)
{
	CHECK(!init_budget((struct rdmt_budget){}, 32 * GIB, 32, 4 * MIB));
	CHECK(rdmt_budget.max_ids >= 100000 && rdmt_budget.max_qps >= 100000);
	/* Both ends of each may be on this host. */
	CHECK(!init_budget((struct rdmt_budget){}, 64 * GIB, 64, 8 * MIB));
	CHECK(rdmt_budget.max_ids >= 200000 && rdmt_budget.max_qps >= 200000);
}

static void parameters_are_kept_or_refused(void)
{
	CHECK(!init_budget((struct rdmt_budget){ 64, 4194304 }, GIB, 2, 0));
	CHECK(rdmt_budget.buffer_kb == 64 && rdmt_budget.max_ids == 4194304);
	CHECK(init_budget((struct rdmt_budget){ .buffer_kb = 63 }, GIB, 2, 0) == -EINVAL);
	CHECK(init_budget((struct rdmt_budget){ .max_ids = 4194305 }, GIB, 2, 0) == -EINVAL);
	CHECK(init_budget((struct rdmt_budget){ .max_qps = 63 }, GIB, 2, 0) == -EINVAL);
}

static void half_of_the_available_memory_is_allowed(void)
{
	size_t half = si_mem_available() * PAGE_SIZE / 2;

	CHECK(rdmt_budget_allows(half, "buffer_kb"));
	CHECK(!rdmt_budget_allows(half + 1, "buffer_kb"));
}

const struct unit_case unit_cases[] = {
	CASE(defaults_stay_within_a_hundredth_of_ram),
	CASE(a_large_host_follows_100000_queues),
	CASE(parameters_are_kept_or_refused),
	CASE(half_of_the_available_memory_is_allowed),
	{}
};
