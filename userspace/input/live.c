// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/file.h"
#include "util/util.h"

enum {
	EXIT_CANNOT_RUN	= 126,
	EXIT_NOT_FOUND	= 127,
	EXIT_BY_SIGNAL	= 128,
};

bool rdmt_child_start(struct rdmt_child *child)
{
	char **argv = child->argv;
	pid_t pid = rdmt_signals_fork();
	int error;

	child->argv = NULL;
	if (pid > 0) {
		child->pid = pid;
		return true;
	}
	if (!pid && (!child->keep_stdout || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0))
		execvp(argv[0], argv);
	error = errno;
	rdmt_report("cannot run %s: %s", argv[0], strerror(error));
	if (!pid)
		_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	child->status = EXIT_CANNOT_RUN;
	return false;
}

static void reap(struct rdmt_child *child, int flags)
{
	siginfo_t info = { .si_code = CLD_EXITED, .si_status = RDMT_EXIT_FAILED };

	/* Its number stays taken until signals are no longer passed on to it. */
	if (waitid(P_PID, child->pid, &info, WEXITED | WNOWAIT | flags) ? errno == EINTR :
									    !info.si_pid)
		return;
	rdmt_signals_forget_child();
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
	child->status = info.si_status + (info.si_code == CLD_EXITED ? 0 : EXIT_BY_SIGNAL);
}

bool rdmt_child_running(struct rdmt_child *child)
{
	if (child->pid)
		reap(child, WNOHANG);
	return child->pid;
}

void rdmt_child_wait(struct rdmt_child *child)
{
	while (child->pid)
		reap(child, 0);
}

/* A command's last messages are still on their way when it exits. */
#define LINGER_NS	(100 * RDMT_NS_PER_MS)
#define WAIT_MAX_MS	60000

static bool is_time_to_stop(struct rdmt_live *live)
{
	if (live->child.pid && !rdmt_child_running(&live->child))
		live->stop_ns = rdmt_earlier(live->stop_ns, rdmt_now_ns() + LINGER_NS);
	if (rdmt_stop_requested())
		live->stop_ns = rdmt_earlier(live->stop_ns, rdmt_now_ns());
	return live->stop_ns && rdmt_now_ns() >= live->stop_ns;
}

/* Shortens a time-out, as poll() takes it, so that it ends at @until_ns unless that is 0. */
static int limit_ms(int timeout_ms, __u64 until_ns, __u64 now_ns)
{
	__u64 left_ms = until_ns > now_ns ? (until_ns - now_ns) / RDMT_NS_PER_MS + 1 : 0;

	if (!until_ns || (timeout_ms >= 0 && left_ms > (__u64)timeout_ms))
		return timeout_ms;
	return left_ms < WAIT_MAX_MS ? (int)left_ms : WAIT_MAX_MS;
}

bool rdmt_live_read(struct rdmt_live *live, struct rdmt_file *file)
{
	__u64 now = rdmt_monotonic_ns();

	if (rdmt_file_fill(file))
		return true;
	live->dry_ns = now;
	return false;
}

/* The sampler must hear of the last QPs before its last sample, so that comes one read later. */
static bool drain(struct rdmt_live *live, struct rdmt_file *file)
{
	if (live->sampler && !live->stopping) {
		live->stopping = true;
		if (rdmt_live_read(live, file))
			return true;
	}
	if (!live->draining) {
		if (live->sampler)
			rdmt_sampler_finish(live->sampler);
		live->draining = true;
		live->draining_since = rdmt_monotonic_ns();
	}
	return rdmt_live_read(live, file);
}

bool rdmt_live_fill(struct rdmt_live *live, struct rdmt_file *file)
{
	/* Asked for no event, poll() still tells that a pipe's reader has gone. */
	struct pollfd fds[] = {
		{ .fd = file->fd, .events = POLLIN },
		{ .fd = live->watch_stdout ? STDOUT_FILENO : -1 },
	};
	__u64 due_ns = live->sampler ? rdmt_sampler_due_ns(live->sampler) : 0;
	__u64 now = rdmt_monotonic_ns();
	int timeout_ms, ready;

	if (live->stopping || live->draining || is_time_to_stop(live))
		return drain(live, file);
	if (due_ns && due_ns <= now) {
		rdmt_sampler_sample(live->sampler);
		rdmt_live_read(live, file);
		return true;
	}
	timeout_ms = limit_ms(-1, live->stop_ns, rdmt_now_ns());
	timeout_ms = limit_ms(timeout_ms, rdmt_earlier(due_ns, live->wake_ns), now);
	ready = rdmt_poll(fds, ARRAY_SIZE(fds), timeout_ms);
	if (fds[0].revents || (!ready && live->wake_ns))
		rdmt_live_read(live, file);
	return !fds[1].revents;
}
