// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/seq_file.h>
#include <linux/tracepoint.h>

#include "missed.h"
#include "probe.h"
#include "selftest.h"
#include "symbol.h"

#define BATCH	32

/* Guards probes, targets, packet readers and the list of interfaces. Nests inside RTNL. */
DEFINE_MUTEX(rdmt_probes_lock);
bool rdmt_probes_complete __read_mostly;
struct rdmt_probe *rdmt_probes __read_mostly;

static enum rdmt_demand current_demand;

/* Probes are attached in this order. */
void rdmt_probes_init(struct rdmt_probe *const sets[], size_t count)
{
	struct rdmt_probe **link = &rdmt_probes, *probe;
	size_t i;

	for (i = 0; i < count; i++) {
		for (probe = sets[i]; probe->gives; probe++) {
			*link = probe;
			link = &probe->next;
		}
	}
}

static bool wanted(const struct rdmt_probe *probe)
{
	return rdmt_target_usable(probe->target) && probe->demand <= current_demand &&
	       (!probe->by_address || probe->address) &&
	       !(probe->instead_of && probe->instead_of->attached);
}

/* The calls sleep, so many more can be in flight than there are CPUs. */
static int return_instances(void)
{
	return max(128U, 2 * num_present_cpus());
}

static int attach_tracepoint(struct rdmt_probe *probe, struct module *module)
{
	probe->tracepoint = rdmt_find_tracepoint(module, probe->symbol);
	if (!probe->tracepoint)
		return -ENOENT;
	return tracepoint_probe_register(probe->tracepoint, probe->on_trace, NULL);
}

static int attach_kprobe(struct rdmt_probe *probe, struct module *module)
{
	struct kretprobe *rp = &probe->rp;
	char name[96];
	int err;

	memset(rp, 0, sizeof(*rp));
	if (probe->by_address) {
		rp->kp.addr = probe->address;
	} else if (module) {
		snprintf(name, sizeof(name), "%s:%s", module->name, probe->symbol);
		rp->kp.symbol_name = name;
	} else if (probe->neighbour) {
		rp->kp.addr = rdmt_find_function_near(probe->symbol, probe->neighbour);
		if (!rp->kp.addr)
			return -ENOENT;
	} else {
		rp->kp.symbol_name = probe->symbol;
	}

	if (probe->on_return) {
		rp->entry_handler = probe->on_entry;
		rp->handler = probe->on_return;
		rp->data_size = probe->data_size;
		rp->maxactive = return_instances();
		err = register_kretprobe(rp);
	} else {
		rp->kp.pre_handler = probe->on_call;
		err = register_kprobe(&rp->kp);
	}
	/* From here on the name only appears in kprobes' own messages. */
	rp->kp.symbol_name = probe->symbol;
	return err;
}

/* A symbol alone is not enough: ib_core and ib_umad each have a recv_handler. */
static const char *place_of(const struct rdmt_probe *probe)
{
	if (probe->by_address)
		return probe->gives[0] ? "driver" : KBUILD_MODNAME;
	return probe->in_vmlinux ? "vmlinux" : rdmt_targets[probe->target].name;
}

static int attach(struct rdmt_probe *probe)
{
	struct module *module = probe->in_vmlinux ? NULL : rdmt_targets[probe->target].module;

	probe->error = probe->on_trace ? attach_tracepoint(probe, module) :
					 attach_kprobe(probe, module);
	probe->registered = !probe->error;
	WRITE_ONCE(probe->attached, probe->registered);
	if (probe->error != -ENOMEM)
		return 0;
	pr_err("out of memory for the probe on %s:%s\n", place_of(probe), probe->symbol);
	return -ENOMEM;
}

static bool leaving(const struct rdmt_probe *probe)
{
	return probe->registered && !probe->attached;
}

/* In batches, because each call waits for a grace period. */
static void unregister_leaving(void)
{
	struct rdmt_probe *probe;
	struct kretprobe *kretprobes[BATCH];
	struct kprobe *kprobes[BATCH];
	int calls = 0, returns = 0;

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (!leaving(probe))
			continue;
		if (probe->on_trace)
			tracepoint_probe_unregister(probe->tracepoint, probe->on_trace, NULL);
		else if (probe->on_return)
			kretprobes[returns++] = &probe->rp;
		else
			kprobes[calls++] = &probe->rp.kp;

		if (calls == BATCH || returns == BATCH) {
			unregister_kprobes(kprobes, calls);
			unregister_kretprobes(kretprobes, returns);
			calls = 0;
			returns = 0;
		}
	}
	unregister_kprobes(kprobes, calls);
	unregister_kretprobes(kretprobes, returns);
	tracepoint_synchronize_unregister();
}

static void detach_unwanted(void)
{
	struct rdmt_probe *probe;
	bool any = false;

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (wanted(probe))
			continue;
		probe->error = 0;
		any |= probe->attached;
		if (probe->attached && probe->essential)
			WRITE_ONCE(rdmt_probes_complete, false);
		WRITE_ONCE(probe->attached, false);
	}
	if (!any)
		return;

	/* Handlers that rely on another probe check `attached`; let them finish. */
	synchronize_rcu();
	unregister_leaving();

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (!leaving(probe))
			continue;
		probe->registered = false;
		rdmt_missed_retire(probe);
	}
}

/* Fails only for lack of memory. A probe that fails is tried again when next wanted anew. */
int rdmt_probes_update(void)
{
	struct rdmt_probe *probe;
	bool complete = true;
	int err = 0;

	lockdep_assert_held(&rdmt_probes_lock);
	detach_unwanted();
	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (!probe->attached && !probe->error && wanted(probe))
			err = attach(probe) ?: err;
		if (probe->essential && !probe->attached)
			complete = false;
	}
	WRITE_ONCE(rdmt_probes_complete, complete);
	return err;
}

int rdmt_probes_demand(enum rdmt_demand demand)
{
	current_demand = demand;
	return rdmt_probes_update();
}

/* Give the probe NULL before another address, and before its function can be unloaded. */
void rdmt_probe_aim(struct rdmt_probe *probe, void *address)
{
	probe->address = address;
	rdmt_probes_update();
}

static void show_reason(struct seq_file *file, const struct rdmt_probe *probe)
{
	if (!rdmt_targets[probe->target].present)
		seq_puts(file, "module not loaded");
	else if (!rdmt_target_usable(probe->target))
		seq_printf(file, "not the module that rdmatrace was built for (%s)",
			   rdmt_target_mismatch(probe->target));
	else if (probe->demand > current_demand)
		seq_printf(file, "armed only while packets are read%s",
			   probe->demand == RDMT_FOR_SKBS ? " with their bytes" : "");
	else if (probe->instead_of && probe->instead_of->attached)
		seq_printf(file, "not needed beside %s", probe->instead_of->symbol);
	else if (probe->error == -ENOENT && probe->optional)
		seq_puts(file, "not needed: this kernel does not have it");
	else if (probe->error == -ENOENT)
		seq_puts(file, "no such symbol");
	else
		seq_printf(file, "error %d (%pe)", -probe->error, ERR_PTR(probe->error));
}

void rdmt_probes_show(struct seq_file *file)
{
	bool switched_off = rdmt_kprobes_switched_off();
	struct rdmt_probe *probe;

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (probe->by_address && (!probe->address || !probe->gives[0]))
			continue;

		seq_printf(file, "probe %s:%s %s: ", place_of(probe), probe->symbol, probe->gives);
		if (!probe->attached) {
			seq_puts(file, "not attached: ");
			show_reason(file, probe);
		} else if (switched_off && !probe->on_trace) {
			seq_puts(file, "not attached: kprobes are switched off");
		} else {
			seq_puts(file, "attached");
		}
		seq_putc(file, '\n');
	}
}

static size_t return_pool_memory(const struct rdmt_probe *probe)
{
	size_t size = sizeof(struct kretprobe_instance) + probe->data_size;
	size_t instances = return_instances(), cpus = num_possible_cpus();

	if (!RDMT_RETURN_POOL_PER_CPU)
		return instances * size;
	/* Each CPU gets whole pages, for its share and for pointers to all. */
	return cpus * PAGE_ALIGN(DIV_ROUND_UP(instances, cpus) * size +
				 roundup_pow_of_two(instances) * sizeof(void *));
}

size_t rdmt_probes_memory(void)
{
	struct rdmt_probe *probe;
	size_t total = 0;

	for (probe = rdmt_probes; probe; probe = probe->next)
		if (probe->attached && probe->on_return)
			total += return_pool_memory(probe);
	return total;
}

/* With every one attached. */
size_t rdmt_probes_memory_max(void)
{
	struct rdmt_probe *probe;
	size_t total = 0;

	for (probe = rdmt_probes; probe; probe = probe->next)
		if (probe->on_return)
			total += return_pool_memory(probe);
	return total;
}
