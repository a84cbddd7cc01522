// SPDX-License-Identifier: GPL-2.0
/*
 * Tells who ended a process. Its exit status has only the signal's number, so we note the sender of
 * each signal that can end a process which uses RDMA, and look that up as its QPs and ids go.
 */
#include <linux/ktime.h>
#include <linux/mm_types.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>
#include <trace/events/signal.h>

#include "attach/attach.h"
#include "conn/conn.h"

/* A node's ranks can all be killed at once, and a large node has several hundred. */
#define PROCESSES_MAX	800
/* Schedulers follow SIGTERM with SIGKILL after about 30 s, but sites lengthen that. */
#define GRACE_NS	(300 * NSEC_PER_SEC)
/* Many programs outlive SIGINT, as a notebook does. */
#define INTERRUPT_NS	(30 * NSEC_PER_SEC)
/* A handler that prints a backtrace raises its signal again within this time. */
#define HANDLER_NS	(60 * NSEC_PER_SEC)

#define FAULTS		(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) | sigmask(SIGFPE) | \
			 sigmask(SIGTRAP) | sigmask(SIGSYS))
#define REQUESTS	(sigmask(SIGTERM) | sigmask(SIGINT))

/* The latest signal that can end a process. A request is SIGTERM or SIGINT from another. */
struct note {
	u64 sent_ns;
	u64 told_until_ns;	/* an exit until then obeys a request to stop */
	struct rdmt_exit exit;
	u8 signal;
	bool came_first;	/* the process had crashed before it was told to stop */
};

/* Maps a pid to its note. */
static struct rdmt_cache notes;

/* Returns false unless there is a note, and it is not of an earlier process with this pid. */
static bool find_note(struct note *note, u32 pid, const struct task_struct *task)
{
	const struct task_struct *leader;
	u64 start_ns;

	return rdmt_cache_get(&notes, rdmt_process_key(pid), note) && task &&
	       rdmt_peek(&leader, &task->group_leader) &&
	       rdmt_peek(&start_ns, &leader->start_time) && start_ns <= note->sent_ns;
}

/* Programs get timers' and other signals all the time. Those that they handle end nothing. */
static bool can_end(const struct task_struct *task, int signal)
{
	const struct sighand_struct *handlers = rcu_dereference_raw(task->sighand);

	if (sig_kernel_ignore(signal) || sig_kernel_stop(signal))
		return false;
	return siginmask(signal, FAULTS | REQUESTS | sigmask(SIGABRT)) ||
	       handlers->action[signal - 1].sa.sa_handler == SIG_DFL;
}

/* Every process that transfers anything has pinned memory. Others would only crowd the cache. */
static bool uses_rdma(const struct task_struct *task)
{
	const struct mm_struct *mm = READ_ONCE(task->mm);
	atomic64_t pinned;

	return mm && rdmt_peek(&pinned, &mm->pinned_vm) && atomic64_read(&pinned) > 0;
}

/* True if the current task is the first process of a container, and takes the others along. */
static bool ends_pid_namespace(void)
{
	const struct pid_namespace *ns = task_active_pid_ns(current);

	return current->flags & PF_EXITING && ns && READ_ONCE(ns->child_reaper) == current;
}

/* These kill a whole cgroup for lack of memory, before the kernel would. */
static bool is_oom_daemon(const char name[TASK_COMM_LEN])
{
	return !strncmp(name, "systemd-oomd", TASK_COMM_LEN) ||
	       !strncmp(name, "oomd", TASK_COMM_LEN);
}

/* A write that sends SIGKILL is one to cgroup.kill. The signal itself can look like kill()'s. */
static bool is_in_write(void)
{
	long call = syscall_get_nr(current, task_pt_regs(current));

	return !(current->flags & PF_EXITING) && (call == __NR_write || call == __NR_writev);
}

static struct rdmt_exit sender_of(const struct task_struct *task, int signal,
				  const struct kernel_siginfo *info)
{
	struct rdmt_exit exit = {};

	if (info == SEND_SIG_PRIV) {
		if (!ends_pid_namespace())
			return exit;
	} else if (info != SEND_SIG_NOINFO && !SI_FROMUSER(info)) {
		exit.killed_by = siginmask(signal, FAULTS) ? RDMATRACE_KILLED_BY_FAULT : 0;
		return exit;
	}
	if (!in_task() || current->flags & PF_KTHREAD)
		return exit;
	if (current->tgid == task->tgid) {
		exit.killed_by = RDMATRACE_KILLED_BY_SELF;
		return exit;
	}
	exit.killed_by = RDMATRACE_KILLED_BY_PROCESS;
	exit.killer_pid = current->tgid;
	memcpy(exit.killer, current->group_leader->comm, sizeof(exit.killer));
	if (signal != SIGKILL)
		return exit;
	if (is_oom_daemon(exit.killer))
		exit.killed_by = RDMATRACE_KILLED_BY_OOM;
	else if (info == SEND_SIG_NOINFO && is_in_write())
		exit.stop = RDMATRACE_STOP_CGROUP;
	return exit;
}

/* True if the process is exiting already. The flag may also be from this very signal. */
static bool comes_too_late(const struct signal_struct *group, int signal)
{
	return group->flags & SIGNAL_GROUP_EXIT && signal != (group->group_exit_code & 0x7f);
}

/* True for a second SIGKILL, and for a signal that its handler raises again. */
static bool is_only_repeated(const struct note *old, const struct note *note)
{
	if (old->signal != note->signal)
		return false;
	return note->signal == SIGKILL || (note->exit.killed_by == RDMATRACE_KILLED_BY_SELF &&
					   note->sent_ns - old->sent_ns < HANDLER_NS);
}

static bool may_be_crashing(const struct note *note, u64 now_ns)
{
	return (note->exit.killed_by == RDMATRACE_KILLED_BY_FAULT || note->signal == SIGABRT) &&
	       now_ns - note->sent_ns < HANDLER_NS;
}

/* Sees every signal, also in interrupts. The caller holds the lock of the target's handlers. */
static void on_signal(void *unused, int signal, struct kernel_siginfo *info,
		      struct task_struct *task, int group, int result)
{
	struct note note = { .signal = signal }, old;
	bool is_request;

	if (result != TRACE_SIGNAL_DELIVERED || !can_end(task, signal) || !uses_rdma(task) ||
	    comes_too_late(task->signal, signal))
		return;
	note.sent_ns = ktime_get_ns();
	note.exit = sender_of(task, signal, info);
	if (!find_note(&old, task->tgid, task))
		old = (struct note){};
	if (is_only_repeated(&old, &note))
		return;
	is_request = siginmask(signal, REQUESTS) && note.exit.killed_by != RDMATRACE_KILLED_BY_SELF;
	note.told_until_ns = old.told_until_ns;
	if (is_request)
		note.told_until_ns = max_t(u64, old.told_until_ns, note.sent_ns +
					   (signal == SIGTERM ? GRACE_NS : INTERRUPT_NS));
	if (is_request && may_be_crashing(&old, note.sent_ns)) {
		old.came_first |= old.told_until_ns < old.sent_ns;
		old.told_until_ns = note.told_until_ns;
		note = old;
	}
	rdmt_cache_put(&notes, rdmt_process_key(task->tgid), &note);
}

/* The kernel also marks a process as a victim if that runs out of memory while it is dying. */
static bool is_oom_kill(const struct note *note, const struct task_struct *task)
{
	const struct signal_struct *group;
	const struct mm_struct *mm;

	return note->signal == SIGKILL && !note->exit.killed_by &&
	       rdmt_peek(&group, &task->signal) && rdmt_peek(&mm, &group->oom_mm) && mm;
}

struct rdmt_exit rdmt_exit_of(u32 pid, const struct task_struct *task, unsigned int signal)
{
	struct rdmt_exit exit = {};
	struct note note;

	if (pid == current->tgid)
		task = current;
	if (!find_note(&note, pid, task))
		return exit;
	if (note.signal == signal && is_oom_kill(&note, task))
		return (struct rdmt_exit){ .killed_by = RDMATRACE_KILLED_BY_OOM };
	if (note.signal == signal)
		exit = note.exit;
	if (ktime_get_ns() > note.told_until_ns || exit.killed_by == RDMATRACE_KILLED_BY_OOM ||
	    (note.signal == signal && note.came_first))
		return exit;
	/* A process that obeys the request in good order has no killer, but somebody has asked. */
	if (!signal && siginmask(note.signal, REQUESTS)) {
		exit = note.exit;
		exit.killed_by = 0;
	}
	exit.stop = exit.stop ?: RDMATRACE_STOP_SIGNAL;
	return exit;
}

static struct rdmt_probe signal_probes[] = {
	{ RDMT_IB_UVERBS, "signal_generate", "qp.destroy(killed_by)", .on_trace = on_signal,
	  .in_vmlinux = true },
};

const struct rdmt_layer rdmt_signals_layer = {
	RDMT_PROBES(signal_probes),
	RDMT_CACHE(notes, PROCESSES_MAX, sizeof(struct note)),
};
