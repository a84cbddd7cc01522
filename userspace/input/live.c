// SPDX-License-Identifier: GPL-2.0
/* Follows the module: waits for its events, runs the child and the sampler, and ends in time. */
#include <sys/wait.h>
#include <unistd.h>

#include "input/file.h"

/* The child's last messages are still on their way when it exits. */
#define LINGER_NS	(100 * RDMT_NS_PER_MS)
/* This leaves room for three samples, and for the snapshots within 3 s. */
#define GLANCE_NS	(1900 * RDMT_NS_PER_MS)
/* While a time in UTC is awaited, the clock is read so often, in case it has been set. */
#define CLOCK_CHECK_MS	60000

/* The shell's exit statuses. */
enum {
	EXIT_CANNOT_RUN	= 126,
	EXIT_NOT_FOUND	= 127,
	EXIT_BY_SIGNAL	= 128,
};

bool rdmt_live_start_child(struct rdmt_live *live)
{
	char **argv = live->request->child_argv;
	pid_t pid = rdmt_signals_fork();
	int error;

	if (pid > 0) {
		live->child = pid;
		return true;
	}
	if (!pid && (!live->request->stdout_is_data || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0))
		execvp(argv[0], argv);
	error = errno;
	rdmt_message("cannot run %s: %s", argv[0], strerror(error));
	if (!pid)
		_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	live->child_status = EXIT_CANNOT_RUN;
	return false;
}

/* Returns true if the child has exited, and then takes its status. */
static bool reap_child(struct rdmt_live *live, int flags)
{
	siginfo_t info = { .si_code = CLD_EXITED, .si_status = RDMT_EXIT_FAILED };
	/* WNOWAIT keeps the child's pid from being reused while signals are still passed to it. */
	bool failed = waitid(P_PID, live->child, &info, WEXITED | WNOWAIT | flags);

	if (failed ? errno == EINTR : !info.si_pid)
		return false;
	rdmt_signals_forget_child();
	waitpid(live->child, NULL, 0);
	live->child = 0;
	live->child_status = info.si_status + (info.si_code == CLD_EXITED ? 0 : EXIT_BY_SIGNAL);
	return true;
}

void rdmt_live_wait_for_child(struct rdmt_live *live)
{
	while (live->child)
		reap_child(live, 0);
}

static bool is_time_to_stop(struct rdmt_live *live)
{
	if (live->child && reap_child(live, WNOHANG))
		live->stop_ns = rdmt_earlier(live->stop_ns, rdmt_now_ns() + LINGER_NS);
	if (live->request->glance && !live->stop_ns)
		live->stop_ns = rdmt_now_ns() + GLANCE_NS;
	/* Without a connected QP there is nothing to glance at. */
	if (rdmt_stop_requested() || (live->request->glance && !rdmt_sampler_due_ns(live->sampler)))
		live->stop_ns = rdmt_earlier(live->stop_ns, rdmt_now_ns());
	return live->stop_ns && rdmt_now_ns() >= live->stop_ns;
}

/* Shortens a time-out, as poll() takes it, so that it ends at @until_ns unless that is 0. */
static int limit_ms(int timeout_ms, __u64 until_ns, __u64 now_ns)
{
	__u64 left_ms = until_ns > now_ns ? (until_ns - now_ns) / RDMT_NS_PER_MS + 1 : 0;

	if (!until_ns || (timeout_ms >= 0 && left_ms > (__u64)timeout_ms))
		return timeout_ms;
	return left_ms < INT_MAX ? (int)left_ms : INT_MAX;
}

bool rdmt_live_read(struct rdmt_live *live, struct rdmt_file *file)
{
	__u64 now = rdmt_monotonic_ns();

	if (rdmt_file_fill(file))
		return true;
	live->complete_ns = now;
	return false;
}

/* Returns true once following is over: the end has come, and the sampler has finished. */
static bool has_ended(struct rdmt_live *live)
{
	if (!live->stopping && is_time_to_stop(live)) {
		live->stopping = true;
		if (live->sampler)
			rdmt_sampler_finish(live->sampler);
	}
	return live->stopping && !(live->sampler && rdmt_sampler_due_ns(live->sampler));
}

/* Waits for an event, a worker's answer or a time. Returns false if nobody reads our output. */
static bool wait_and_read(struct rdmt_live *live, struct rdmt_file *file)
{
	static struct pollfd fds[2 + RDMT_PORTS_MAX];
	__u64 due_ns = live->sampler ? rdmt_sampler_due_ns(live->sampler) : 0;
	size_t count = 2 + (live->sampler ? rdmt_sampler_files(live->sampler, fds + 2) : 0);
	__u64 stop_ns = live->stopping ? 0 : live->stop_ns;
	int timeout_ms = limit_ms(stop_ns ? CLOCK_CHECK_MS : -1, stop_ns, rdmt_now_ns()), ready;

	fds[0] = (struct pollfd){ .fd = file->fd, .events = POLLIN };
	/* Asked for no event, poll() still tells that a pipe's reader has gone. */
	fds[1] = (struct pollfd){ .fd = live->request->writes_stdout ? STDOUT_FILENO : -1 };
	timeout_ms = limit_ms(timeout_ms, rdmt_earlier(due_ns, live->wake_ns), rdmt_monotonic_ns());
	ready = rdmt_poll(fds, count, timeout_ms);
	if (fds[0].revents || due_ns || (!ready && live->wake_ns))
		rdmt_live_read(live, file);
	return !fds[1].revents;
}

bool rdmt_live_fill(struct rdmt_live *live, struct rdmt_file *file)
{
	/* The sampler's records are handed out before any wait. */
	if (live->sampler && !live->drain_ns && rdmt_sampler_run(live->sampler, live->complete_ns))
		return true;
	if (!live->drain_ns && !has_ended(live))
		return wait_and_read(live, file);
	live->drain_ns = live->drain_ns ?: rdmt_monotonic_ns();
	return rdmt_live_read(live, file);
}

/*
 * Under a flood the stream never runs dry, so the first event after the end stops it. That event's
 * UTC time alone cannot tell: if the clock was set back, old events seem to lie in the future.
 */
bool rdmt_live_is_over(const struct rdmt_live *live, const struct rdmt_file *file)
{
	const struct rdmt_event *event = &file->item.event;

	if (!live->drain_ns || file->origin != RDMT_FROM_MODULE || !file->has_item)
		return false;
	return le64_to_cpu(event->header->real_ns) > live->stop_ns &&
	       le64_to_cpu(event->header->mono_ns) > live->drain_ns && !rdmt_event_is_gap(event);
}
