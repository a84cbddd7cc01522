/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches probes to the RDMA modules as those come and go, and notices when probes miss events. */
#ifndef RDMT_ATTACH_H
#define RDMT_ATTACH_H

#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>
#include <linux/types.h>

#include "base/base.h"

/* probe.c: targets and probes */

enum rdmt_target_id {
	RDMT_IB_CORE,
	RDMT_IB_CM,
	RDMT_RDMA_CM,
	RDMT_IB_UMAD,
	RDMT_IB_UVERBS,
	RDMT_IB_IPOIB,
	RDMT_IB_SRP,
	RDMT_IB_SRPT,
	RDMT_MLX5_CORE,
	RDMT_MLX5_IB,
	RDMT_TARGET_END
};

/* A target is a module that we probe. It may be absent, or not the one that we were built for. */
struct rdmt_target {
	const char *name;
	bool built_in;
	bool present;		/* it is loaded or built in */
	const char *mismatch;	/* why it must not be probed, or NULL */
	/* We hold no reference. It is valid while `present`, under rdmt_probes_lock. */
	struct module *module;
};

extern struct rdmt_target rdmt_targets[RDMT_TARGET_END];

/*
 * Guards the targets, the probes, the readers of packets and the list of IPoIB interfaces.
 * It nests inside RTNL.
 */
extern struct mutex rdmt_probes_lock;

/* Returns the reason why the target must not be probed, or NULL if there is none. */
const char *rdmt_target_mismatch(enum rdmt_target_id id);
/* True if the target is present and may be probed. */
bool rdmt_target_usable(enum rdmt_target_id id);

/* When a probe is wanted, given that its target is loaded. Each level includes those before it. */
enum rdmt_demand {
	RDMT_ALWAYS,
	RDMT_FOR_PACKETS,	/* while somebody reads per-packet events */
	RDMT_FOR_SKBS,		/* while one needs received skbs, which slows every interface */
};

/*
 * A probe is a row in a layer's table, which names a symbol and its handlers. It is attached while
 * its target is loaded and its events are wanted, and detached afterwards.
 */
struct rdmt_probe {
	enum rdmt_target_id target;
	const char *symbol;
	const char *events;	/* what it records, for `status`; NULL hides it there */
	/*
	 * A probe has a tracepoint's handler, a kprobe's, or the two of a kretprobe. on_entry
	 * returns 0 to have on_return called for this call, and 1 to skip it.
	 */
	void *on_trace;
	kprobe_pre_handler_t on_call;
	kretprobe_handler_t on_entry;
	kretprobe_handler_t on_return;
	size_t data_size;	/* bytes that on_entry passes to on_return */

	enum rdmt_demand demand;
	unsigned int groups;	/* if not 0, it is wanted only while one of these is recorded */
	bool essential;		/* without it, connections are only partly seen */
	bool calls_only;	/* a missed hit loses details of calls, but no connection's event */
	bool misses_are_routine;	/* few hits make a record, so missed ones are no loss */
	bool optional;		/* not every kernel has the symbol */
	bool in_vmlinux;	/* the symbol is not in the target module */
	bool by_address;	/* rdmt_probe_set_address() chooses its function */
	/* If not NULL, the symbol is in this module, on which the target depends. */
	const struct rdmt_target *defined_in;
	/* For a static function whose name is not unique: a unique one in the same file. */
	const char *neighbour;
	/* It is wanted only while this better probe, which is listed before it, is not attached. */
	const struct rdmt_probe *instead_of;

	/* The rest is the probe's state. Rows of a table leave it zero. */
	bool attached;		/* handlers of other probes may rely on it */
	bool registered;	/* with the kernel; cleared after `attached` when detaching */
	int error;		/* of the last attempt to attach */
	u32 missed_reported;	/* how many of its missed hits have been recorded as lost */
	void *address;		/* of the function, if by_address */
	struct tracepoint *tracepoint;
	struct rdmt_probe *next;
	struct kretprobe rp;	/* a plain kprobe uses only rp.kp */
};

/* The probes of all layers as one list, in the order in which they are attached. */
extern struct rdmt_probe *rdmt_probes;

/* Builds rdmt_probes from the layers. Call it once, before any layer starts. */
void rdmt_probes_collect(void);

/* True while every essential probe is attached. */
extern bool rdmt_probes_complete;

/* Gives argument @n of the probed function, counted from 0, as a pointer. */
#define rdmt_argument(regs, n)	((void *)regs_get_kernel_argument(regs, n))

static inline bool rdmt_probe_is_per_packet(const struct rdmt_probe *probe)
{
	return probe->demand != RDMT_ALWAYS;
}

/* These three change which probes are attached. The caller holds rdmt_probes_lock. */
int rdmt_probes_update(void);
int rdmt_probes_demand(enum rdmt_demand demand);
void rdmt_probe_set_address(struct rdmt_probe *probe, void *address);

/* True if the probe is attached to this function. A kprobe can sit a few instructions into it. */
static inline bool rdmt_probe_is_at(const struct rdmt_probe *probe, const void *function)
{
	return (unsigned long)READ_ONCE(probe->rp.kp.addr) - (unsigned long)function < 16 &&
	       READ_ONCE(probe->attached);
}

/* This layer says in `status` which probes are attached, and why the others are not. */
extern const struct rdmt_layer rdmt_probe_status_layer;

/* Returns the bytes that the probes would take if all were attached. */
size_t rdmt_probes_memory_max(void);

/* modules.c: the loading and unloading of targets */

/* Logs an error and fails unless the running kernel is the one that we were built for. */
int rdmt_check_kernel_release(void);

extern const struct rdmt_layer rdmt_attach_layer;

/*
 * Attaches to a target that is loaded or loading, if we have not noticed it yet. The caller holds
 * rdmt_probes_lock.
 */
int rdmt_target_look_for(enum rdmt_target_id id);

/* missed.c: the hits that kprobes has skipped */

extern const struct rdmt_layer rdmt_missed_layer;

/* Writes `lost` records for new misses of the ordinary probes, or with @packets of the others. */
void rdmt_missed_report(bool packets);
void rdmt_missed_flush(struct rdmt_probe *probe);
u64 rdmt_missed_total(void);

/* kprobe_switch.c: the times when all kprobes were switched off */

extern const struct rdmt_layer rdmt_kprobe_switch_layer;

/* Returns true if kprobes are off now, and records any time in which they may have been. Sleeps. */
bool rdmt_kprobe_switch_check(void);
/* True if kprobes may have been off at any time since we were loaded. It does not sleep. */
bool rdmt_kprobes_were_off(void);

#endif
