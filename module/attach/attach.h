/* SPDX-License-Identifier: GPL-2.0 */
/* A target is a module that we probe. Each may be absent, or not the one that we were built for. */
#ifndef RDMT_ATTACH_H
#define RDMT_ATTACH_H

#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>
#include <linux/types.h>

#include "base/base.h"

enum rdmt_target_id {
	RDMT_IB_CORE,
	RDMT_IB_CM,
	RDMT_RDMA_CM,
	RDMT_IB_UMAD,
	RDMT_IB_UVERBS,
	RDMT_IB_IPOIB,
	RDMT_IB_SRP,
	RDMT_IB_SRPT,
	RDMT_TARGET_END
};

struct rdmt_target {
	const char *name;
	bool built_in;
	bool present;
	const char *mismatch;	/* why it must not be probed, or NULL */
	struct module *module;	/* not pinned: valid while present, under rdmt_probes_lock */
};

extern struct rdmt_target rdmt_targets[RDMT_TARGET_END];

/* Guards targets, probes, packet readers and the list of interfaces. Nests inside RTNL. */
extern struct mutex rdmt_probes_lock;

/* Why the target must not be probed, or NULL. */
const char *rdmt_target_mismatch(enum rdmt_target_id id);
/* True if it is loaded and may be probed. */
bool rdmt_target_usable(enum rdmt_target_id id);

/*
 * A probe is a row in a layer's table, which names a symbol and its handlers. probe.c attaches
 * it while its target is loaded and its events are wanted, and detaches it afterwards.
 */

/* When a probe is wanted, given that its target is loaded. Each level includes those before it. */
enum rdmt_demand {
	RDMT_ALWAYS,
	RDMT_FOR_PACKETS,	/* while somebody reads per-packet events */
	RDMT_FOR_SKBS,		/* and needs received skbs, which slows every interface */
};

struct rdmt_probe {
	enum rdmt_target_id target;
	const char *symbol;
	const char *events;			/* its events, for `status`; NULL: not listed */
	/* One of: a tracepoint's handler, a kprobe's, or a kretprobe's two. */
	void *on_trace;
	kprobe_pre_handler_t on_call;
	kretprobe_handler_t on_entry;
	kretprobe_handler_t on_return;
	size_t data_size;			/* what on_entry passes to on_return */

	enum rdmt_demand demand;
	unsigned int groups;			/* if any: wanted only while one is recorded */
	bool essential;				/* without it, connections are only partly seen */
	bool calls_only;			/* its misses say nothing about connections */
	bool optional;				/* not every kernel has the symbol */
	bool in_vmlinux;			/* the symbol is not in the target module */
	bool by_address;			/* see rdmt_probe_set_address() */
	const char *neighbour;			/* see find_function_near() */
	/* It is only a substitute for this better probe, which is listed before it. */
	const struct rdmt_probe *instead_of;

	/* The rest is the state of the probe; rows of a table leave it zero. */
	bool attached;
	bool registered;			/* lags behind attached, while detaching */
	int error;				/* of the last attempt to attach */
	u32 missed_reported;
	void *address;
	struct tracepoint *tracepoint;
	struct rdmt_probe *next;
	struct kretprobe rp;
};

/* The probes of all layers as one list, in the order in which they are attached. */
extern struct rdmt_probe *rdmt_probes;

/* Builds rdmt_probes from the layers. Call it once, before any layer starts. */
void rdmt_probes_collect(void);

/* True while every essential probe is attached. */
extern bool rdmt_probes_complete;

#define rdmt_argument(regs, n)	((void *)regs_get_kernel_argument(regs, n))

static inline bool rdmt_probe_is_per_packet(const struct rdmt_probe *probe)
{
	return probe->demand != RDMT_ALWAYS;
}

/* These need rdmt_probes_lock. */
int rdmt_probes_update(void);
int rdmt_probes_demand(enum rdmt_demand demand);
void rdmt_probe_set_address(struct rdmt_probe *probe, void *address);

/* How many calls a kretprobe can follow at once. Calls sleep, so they can outnumber the CPUs. */
static inline int rdmt_return_instances(void)
{
	return max(128U, 2 * num_present_cpus());
}

/* True if the probe is attached to this function. It can sit a few instructions into it. */
static inline bool rdmt_probe_is_at(const struct rdmt_probe *probe, const void *function)
{
	return (unsigned long)READ_ONCE(probe->rp.kp.addr) - (unsigned long)function < 16 &&
	       READ_ONCE(probe->attached);
}

/* Finds places to probe, with exported interfaces only. */

struct module;

/* What `status` says about the probes: which are attached, why others are not, and their memory. */

extern const struct rdmt_layer rdmt_probe_status_layer;

/* The memory that the probes would take if all were attached. */
size_t rdmt_probes_memory_max(void);

/* Tells whether a loaded module's structs are those of the headers that we were built with. */

struct module;

/* Fails, and says so, unless the running kernel is the one that we were built for. */
int rdmt_headers_check_release(void);

/* Watches modules come and go, and attaches to the targets among them while they are there. */

extern const struct rdmt_layer rdmt_modules_layer;

/* Attaches to a target that is loaded, or loading, but has not been noticed yet. */
int rdmt_target_look_for(enum rdmt_target_id id);

/* Turns the hits that kprobes skipped into `lost` records. */

extern const struct rdmt_layer rdmt_missed_layer;

void rdmt_missed_report(bool packets);
void rdmt_missed_flush(struct rdmt_probe *probe);
u64 rdmt_missed_total(void);

/*
 * An administrator can switch all kprobes off. They then stay attached and never fire,
 * and nobody is told. This finds that out, and marks that time in the history as a gap.
 */

extern const struct rdmt_layer rdmt_kprobe_switch_layer;

/* Returns true if they are off now, and records any time in which they may have been. Sleeps. */
bool rdmt_kprobe_switch_check(void);
/* True if they may have been at any time since the module was loaded. It does not sleep. */
bool rdmt_kprobes_were_off(void);

#endif
