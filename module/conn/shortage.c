// SPDX-License-Identifier: GPL-2.0
/* Counts what the tables of connections and of QPs had no room for, and shows that in `status`. */
#include <linux/percpu.h>
#include <linux/seq_file.h>

#include "base/base.h"
#include "conn/conn.h"

static DEFINE_PER_CPU(unsigned long, events_without_id);
static DEFINE_PER_CPU(unsigned long, events_without_qp);
static DEFINE_PER_CPU(unsigned long, evicted);

void rdmt_shortage_no_id(void)
{
	this_cpu_inc(events_without_id);
}

void rdmt_shortage_no_qp(void)
{
	this_cpu_inc(events_without_qp);
}

/* Writes the end's last record. Without it, a reader would take the end for open for ever. */
void rdmt_shortage_evicting(struct rdmt_conn *conn)
{
	struct rdmatrace_evicted body = { .max_ids = cpu_to_le32(rdmt_budget.max_ids) };
	char dev[RDMATRACE_DEV_LEN];
	struct rdmt_record record = {
		.type = RDMATRACE_CONN_EVICTED,
		.dev = rdmt_device_name_lookup(rdmt_conn_device(conn), dev),
		.port = conn->port,
		RDMT_BODY(body),
	};

	this_cpu_inc(evicted);
	rdmt_conn_record(conn, RDMATRACE_GROUP_CM, &record);
}

static void show_counters(struct seq_file *file)
{
	unsigned long events = 0, qp_events = 0, ends = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		events += READ_ONCE(per_cpu(events_without_id, cpu));
		qp_events += READ_ONCE(per_cpu(events_without_qp, cpu));
		ends += READ_ONCE(per_cpu(evicted, cpu));
	}
	seq_printf(file, "events_without_id: %lu\n", events);
	seq_printf(file, "events_without_qp: %lu\n", qp_events);
	seq_printf(file, "evicted: %lu\n", ends);
}

const struct rdmt_layer rdmt_shortage_layer = { .show[RDMT_SHOW_COUNTERS] = show_counters };
