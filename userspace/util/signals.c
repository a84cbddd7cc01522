// SPDX-License-Identifier: GPL-2.0
/* Turns signals into flags, passes them on to a child, and polls without missing one. */
#include <signal.h>
#include <unistd.h>

#include "util/util.h"

static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ };
/* The dispositions that the reader started with, which a child gets back. */
static struct sigaction inherited[ARRAY_SIZE(handled)];

/* Any caught signal sets `signalled`, which ends rdmt_poll(). `child` is a pid, or 0. */
static volatile sig_atomic_t signalled, stop_requested, counts_requested, child;

static void on_signal(int number, siginfo_t *info, void *context)
{
	/* A terminal sends its Ctrl-C to the child too, so that need not be passed on. */
	bool from_terminal = number == SIGINT && info->si_code == SI_KERNEL;
	bool asks_to_stop = rdmt_signal_asks_to_stop(number);
	int saved_errno = errno;

	(void)context;
	signalled = true;
	if (number == SIGUSR1)
		counts_requested = true;
	else if (asks_to_stop && !child)
		stop_requested = true;
	else if (asks_to_stop && !from_terminal)
		kill(child, number);
	errno = saved_errno;
}

void rdmt_signals_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaction(handled[i], NULL, &inherited[i]);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void rdmt_signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Honour nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	action.sa_flags |= SA_RESTART | SA_NOCLDSTOP;
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
}

static void block_signals(sigset_t *old)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&set, handled[i]);
	sigprocmask(SIG_BLOCK, &set, old);
}

pid_t rdmt_signals_fork(void)
{
	sigset_t old;
	pid_t pid;

	block_signals(&old);
	pid = fork();
	if (pid > 0)
		child = pid;
	for (size_t i = 0; !pid && i < ARRAY_SIZE(handled); i++)
		sigaction(handled[i], &inherited[i], NULL);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return pid;
}

void rdmt_signals_forget_child(void)
{
	child = 0;
}

bool rdmt_stop_requested(void)
{
	return stop_requested;
}

bool rdmt_take_counts_request(void)
{
	if (!counts_requested)
		return false;
	counts_requested = false;
	return true;
}

int rdmt_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
	sigset_t old;
	int ready = 0;

	block_signals(&old);
	if (!signalled)
		ready = ppoll(fds, count, timeout_ms < 0 ? NULL : &timeout, &old);
	signalled = false;
	sigprocmask(SIG_SETMASK, &old, NULL);
	return ready;
}
