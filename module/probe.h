/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps every probe attached exactly while it is wanted. */
#ifndef RDMT_PROBE_H
#define RDMT_PROBE_H

#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "target.h"

struct seq_file;

/* What, besides its target, a probe waits for. */
enum rdmt_demand {
	RDMT_ALWAYS,
	RDMT_FOR_PACKETS,
	RDMT_FOR_SKBS,		/* received skbs; this costs every network interface */
};

struct rdmt_probe {
	enum rdmt_target_id target;
	const char *symbol;
	const char *gives;			/* NULL ends a set; "": no events */
	/* One of: a tracepoint's handler, a kprobe's, or a kretprobe's two. */
	void *on_trace;
	kprobe_pre_handler_t on_call;
	kretprobe_handler_t on_entry;
	kretprobe_handler_t on_return;
	size_t data_size;

	enum rdmt_demand demand;
	bool essential;				/* without it milestones are unreliable */
	bool optional;				/* not every kernel has the symbol */
	bool in_vmlinux;			/* it serves the target, but is not in it */
	bool by_address;				/* see rdmt_probe_aim() */
	const char *neighbour;			/* see rdmt_find_function_near() */
	const struct rdmt_probe *instead_of;	/* an earlier probe that sees more */

	bool attached;
	bool registered;			/* lags behind attached, while detaching */
	int error;
	u32 missed_reported;
	void *address;
	struct tracepoint *tracepoint;
	struct rdmt_probe *next;
	struct kretprobe rp;
};

extern struct rdmt_probe *rdmt_probes;	/* all of them; fixed after init */
extern struct mutex rdmt_probes_lock;
extern bool rdmt_probes_complete;

#define rdmt_argument(regs, n)	((void *)regs_get_kernel_argument(regs, n))

/* Copies from an address that the kernel has not promised to be valid. */
#define rdmt_peek(to, from)	({					\
	__auto_type __to = (to);					\
	!copy_from_kernel_nofault(__to, from, sizeof(*__to));		\
})

static inline bool rdmt_probe_is_per_packet(const struct rdmt_probe *probe)
{
	return probe->demand != RDMT_ALWAYS;
}

void rdmt_probes_init(struct rdmt_probe *const sets[], size_t count);
size_t rdmt_probes_memory_max(void);

/* These need rdmt_probes_lock. */
int rdmt_probes_update(void);
int rdmt_probes_demand(enum rdmt_demand demand);
void rdmt_probe_aim(struct rdmt_probe *probe, void *address);
void rdmt_probes_show(struct seq_file *file);
size_t rdmt_probes_memory(void);

/* A kprobe can sit a few instructions into its function. */
static inline bool rdmt_probe_is_at(const struct rdmt_probe *probe, const void *function)
{
	return (unsigned long)READ_ONCE(probe->rp.kp.addr) - (unsigned long)function < 16 &&
	       READ_ONCE(probe->attached);
}

#endif
