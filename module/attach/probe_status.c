// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/seq_file.h>

#include "attach/kprobe_switch.h"
#include "attach/probe.h"
#include "attach/probe_status.h"
#include "format.h"

enum probe_state {
	PROBE_ATTACHED,
	PROBE_UNLISTED,
	PROBE_NOT_LOADED,
	PROBE_REFUSED,
	PROBE_SILENCED,
	PROBE_NOT_IN_DEMAND,
	PROBE_SWITCHED_OFF,
	PROBE_SUBSTITUTE_UNUSED,
	PROBE_OPTIONAL_ABSENT,
	PROBE_NOT_FOUND,
	PROBE_FAILED,
};

static enum probe_state state_of(const struct rdmt_probe *probe, bool kprobes_off)
{
	if (!probe->gives || (probe->by_address && !probe->address))
		return PROBE_UNLISTED;
	if (probe->attached)
		return kprobes_off && !probe->on_trace ? PROBE_SILENCED : PROBE_ATTACHED;
	if (!rdmt_targets[probe->target].present)
		return PROBE_NOT_LOADED;
	if (!rdmt_target_usable(probe->target))
		return PROBE_REFUSED;
	if (!rdmt_probe_in_demand(probe))
		return PROBE_NOT_IN_DEMAND;
	if (rdmt_probe_switched_off(probe))
		return PROBE_SWITCHED_OFF;
	if (probe->instead_of && probe->instead_of->attached)
		return PROBE_SUBSTITUTE_UNUSED;
	if (probe->error == -ENOENT)
		return probe->optional ? PROBE_OPTIONAL_ABSENT : PROBE_NOT_FOUND;
	return PROBE_FAILED;
}

static void show_probe(struct seq_file *file, const struct rdmt_probe *probe,
		       enum probe_state state)
{
	if (state == PROBE_UNLISTED)
		return;
	seq_printf(file, "probe %s:%s %s: %s", rdmt_probe_place(probe), probe->symbol, probe->gives,
		   state == PROBE_ATTACHED ? "attached" : "not attached: ");
	switch (state) {
	case PROBE_ATTACHED:
	case PROBE_UNLISTED:
		break;
	case PROBE_NOT_LOADED:
		seq_puts(file, "module not loaded");
		break;
	case PROBE_REFUSED:
		seq_printf(file, "not the module that rdmatrace was built for (%s)",
			   rdmt_target_mismatch(probe->target));
		break;
	case PROBE_SILENCED:
		seq_puts(file, "kprobes are switched off");
		break;
	case PROBE_NOT_IN_DEMAND:
		seq_printf(file, "armed only while packets are read%s",
			   probe->demand == RDMT_FOR_SKBS ? " with their bytes" : "");
		break;
	case PROBE_SWITCHED_OFF:
		seq_puts(file, "not needed: its group of events is off");
		break;
	case PROBE_SUBSTITUTE_UNUSED:
		seq_printf(file, "not needed beside %s", probe->instead_of->symbol);
		break;
	case PROBE_OPTIONAL_ABSENT:
		seq_puts(file, "not needed: this kernel does not have it");
		break;
	case PROBE_NOT_FOUND:
		seq_puts(file, "no such symbol");
		break;
	case PROBE_FAILED:
		seq_printf(file, "error %d (%pe)", -probe->error, ERR_PTR(probe->error));
		if (probe->on_trace && !rdmt_target_calls_tracepoints(probe->target))
			seq_puts(file, ": the vendor's stack was built without tracepoints");
		break;
	}
	seq_putc(file, '\n');
}

/* The states that a user may want to act on. Programs read these keys, not the sentences above. */
static const struct problem {
	const char *key;
	enum probe_state state;
	bool by_module;		/* it lists each module once, instead of its probes */
} problems[] = {
	{ RDMT_STATUS_MODULES_NOT_LOADED, PROBE_NOT_LOADED, true },
	{ RDMT_STATUS_MODULES_REFUSED, PROBE_REFUSED, true },
	{ RDMT_STATUS_MODULES_SILENCED, PROBE_SILENCED, true },
	{ RDMT_STATUS_PROBES_NOT_FOUND, PROBE_NOT_FOUND, false },
	{ RDMT_STATUS_PROBES_FAILED, PROBE_FAILED, false },
};

static void show_problem(struct seq_file *file, const struct problem *problem, bool kprobes_off)
{
	unsigned long listed_targets = 0;
	struct rdmt_probe *probe;

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (state_of(probe, kprobes_off) != problem->state ||
		    (problem->by_module && listed_targets & BIT(probe->target)))
			continue;
		if (listed_targets)
			seq_putc(file, ',');
		else
			seq_printf(file, "%s: ", problem->key);
		listed_targets |= BIT(probe->target);

		if (problem->by_module)
			seq_puts(file, rdmt_targets[probe->target].name);
		else
			seq_printf(file, "%s:%s", rdmt_probe_place(probe), probe->symbol);
	}
	if (listed_targets)
		seq_putc(file, '\n');
}

static void show_probes(struct seq_file *file)
{
	bool kprobes_off = rdmt_kprobe_switch_check();
	struct rdmt_probe *probe;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(problems); i++)
		show_problem(file, &problems[i], kprobes_off);
	for (probe = rdmt_probes; probe; probe = probe->next)
		show_probe(file, probe, state_of(probe, kprobes_off));
}

static size_t return_pool_memory(const struct rdmt_probe *probe)
{
	size_t size = sizeof(struct kretprobe_instance) + probe->data_size;
	size_t instances = rdmt_return_instances(), cpus = num_possible_cpus();

	if (!RDMT_RETURN_POOL_PER_CPU)
		return instances * size;
	/* Each CPU gets whole pages, for its share of the instances and pointers to all. */
	return cpus * PAGE_ALIGN(DIV_ROUND_UP(instances, cpus) * size +
				 roundup_pow_of_two(instances) * sizeof(void *));
}

static size_t probes_memory(bool attached_only)
{
	struct rdmt_probe *probe;
	size_t total = 0;

	for (probe = rdmt_probes; probe; probe = probe->next)
		if (probe->on_return && (probe->attached || !attached_only))
			total += return_pool_memory(probe);
	return total;
}

static size_t attached_memory(void)
{
	return probes_memory(true);
}

size_t rdmt_probes_memory_max(void)
{
	return probes_memory(false);
}

const struct rdmt_layer rdmt_probe_status_layer = {
	.memory = attached_memory,
	.show[RDMT_SHOW_OBJECTS] = show_probes,
};
