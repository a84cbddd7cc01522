// SPDX-License-Identifier: GPL-2.0
/*
 * A kprobe on a function of our own shows whether kprobes fire now. That would miss a time
 * that begins and ends between two checks, so two more watch the writes to the switches.
 */
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/sysctl.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "attach/attach.h"
#include "record/record.h"

enum { PROBE_OWN, PROBE_SYSCTL, PROBE_DEBUGFS, PROBE_END };

static struct rdmt_probe probes[PROBE_END];

/* Not a bool: with UBSAN, gcc forgets that READ_ONCE() of one is volatile. */
static int fired;
/* When the first write began that may have switched off, unless a check has dealt with it; or 0. */
static atomic64_t written_ns;
/* When a write to the sysctl last found it on. */
static atomic64_t sysctl_on_ns;
/* Writes to debugfs under way. One can take seconds, and kprobes may stop at any moment of it. */
static atomic_t writes;
static bool had_gap;

static DEFINE_MUTEX(lock);	/* guards `fired` and the following */
static u64 last_on_ns;		/* the latest check that left no doubt */
static struct {
	u64 since_ns;		/* 0: there is no gap now */
	u64 recorded;		/* the history's count after its latest `lost` record */
} gap;

static void check_periodically(struct work_struct *work);

/* It runs only during a gap, to find its end, and even then wakes no idle CPU. */
static DECLARE_DEFERRABLE_WORK(check_work, check_periodically);

/* The barrier keeps calls of it from being optimised away. */
static noinline void probed_function(void)
{
	barrier();
}

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	WRITE_ONCE(fired, 1);
	return 0;
}

static bool kprobes_are_off(void)
{
	unsigned long flags;
	bool off;

	/* Detaching waits for RCU between clearing `attached` and removing the probe. */
	rcu_read_lock();
	off = READ_ONCE(probes[PROBE_OWN].attached);
	WRITE_ONCE(fired, 0);
	/* An interrupt inside the handler would miss every probe that it hits. */
	local_irq_save(flags);
	probed_function();
	local_irq_restore(flags);
	off = off && !READ_ONCE(fired);
	rcu_read_unlock();
	return off;
}

/*
 * ftrace_enable_sysctl(table, write, ...) is not traced itself, so this also sees the write that
 * switches on again. A kretprobe would not do: RHEL 8 skips those on untraced functions.
 */
static int on_sysctl(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct ctl_table *table = rdmt_argument(regs, 0);
	int write = regs_get_kernel_argument(regs, 1);
	const int *setting;
	int on;

	if (!IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) || !write)
		return 0;
	if (!rdmt_peek(&setting, &table->data) || !rdmt_peek(&on, setting))
		return 0;
	if (on)
		atomic64_set(&sysctl_on_ns, ktime_get_ns());
	else
		atomic64_cmpxchg(&written_ns, 0, atomic64_read(&sysctl_on_ns));
	queue_delayed_work(system_highpri_wq, &check_work, on ? HZ : 1);
	return 0;
}

static bool switches_on(char first)
{
	return first == '1' || first == 'y' || first == 'Y';
}

/* write_enabled_file_bool(file, user_buffer, ...) is seen only while kprobes are on. */
static int enter_debugfs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const char __user *text = (const char __user *)regs_get_kernel_argument(regs, 1);
	char first;

	if (!copy_from_user_nofault(&first, text, 1) && switches_on(first))
		return 1;
	atomic_inc(&writes);
	atomic64_cmpxchg(&written_ns, 0, ktime_get_ns());
	queue_delayed_work(system_highpri_wq, &check_work, 1);
	return 0;
}

/* This runs even with kprobes off: the return was diverted when the call began. */
static int leave_debugfs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	atomic_dec_if_positive(&writes);
	return 0;
}

static bool is_being_written(void)
{
	/* A write that outlasts its probe is never seen to return. */
	if (!READ_ONCE(probes[PROBE_DEBUGFS].attached))
		atomic_set(&writes, 0);
	return atomic_read(&writes);
}

/* Each record covers the gap from its start. Only its first and last stay with the errors. */
static void record_gap(bool first_or_last)
{
	struct rdmatrace_gap body = {
		.since_ns = cpu_to_le64(gap.since_ns),
		.why = RDMATRACE_LOST_MISSED,
		.kprobes_off = 1,
	};
	struct rdmt_record record = {
		.type = RDMATRACE_LOST,
		.error = true,
		.repeat = !first_or_last,
		RDMT_BODY(body),
	};
	u64 recorded = rdmt_buffers_count(&rdmt_history);

	/* A waiting reader checks whenever it wakes, and this record wakes it. */
	if (!first_or_last && gap.recorded == recorded)
		return;
	rdmt_write(&rdmt_history, &record);
	gap.recorded = recorded + 1;
}

static bool update_gap(bool for_reader)
{
	u64 now_ns, write_ns;
	bool writing, off, begins, ends;

	mutex_lock(&lock);
	now_ns = ktime_get_ns();
	write_ns = atomic64_xchg(&written_ns, 0);
	writing = is_being_written();
	off = kprobes_are_off();
	begins = !gap.since_ns && (off || write_ns);

	if (begins) {
		gap.since_ns = write_ns ?: max_t(u64, last_on_ns, atomic64_read(&sysctl_on_ns));
		WRITE_ONCE(had_gap, true);
	}
	ends = gap.since_ns && !off && !writing;

	if (begins || ends)
		record_gap(true);
	else if (gap.since_ns && for_reader)
		record_gap(false);
	if (ends)
		gap.since_ns = 0;
	if (gap.since_ns)
		queue_delayed_work(system_highpri_wq, &check_work, HZ);
	else
		last_on_ns = now_ns;
	mutex_unlock(&lock);
	return off;
}

static void check_periodically(struct work_struct *work)
{
	update_gap(false);
}

bool rdmt_kprobe_switch_check(void)
{
	return update_gap(true);
}

bool rdmt_kprobes_were_off(void)
{
	return READ_ONCE(had_gap) || atomic64_read(&written_ns);
}

static int start_checking(void)
{
	last_on_ns = ktime_get_ns();
	atomic64_set(&sysctl_on_ns, last_on_ns);
	return 0;
}

static void stop_checking(void)
{
	cancel_delayed_work_sync(&check_work);
}

static struct rdmt_probe probes[PROBE_END] = {
	[PROBE_OWN] = { RDMT_IB_CORE, "probed_function", .on_call = on_call, .by_address = true,
			.address = probed_function },
	[PROBE_SYSCTL] = { RDMT_IB_CORE, "ftrace_enable_sysctl", .on_call = on_sysctl,
			   .in_vmlinux = true, .optional = true },
	[PROBE_DEBUGFS] = { RDMT_IB_CORE, "write_enabled_file_bool", .on_entry = enter_debugfs,
			    .on_return = leave_debugfs, .in_vmlinux = true, .optional = true },
};

const struct rdmt_layer rdmt_kprobe_switch_layer = {
	RDMT_PROBES(probes),
	.init = start_checking,
	.exit = stop_checking,
};
