// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "report.h"
#include "signals.h"

enum {
	EXIT_CANNOT_RUN	= 126,
	EXIT_NOT_FOUND	= 127,
	EXIT_BY_SIGNAL	= 128,
};

bool rdmt_command_start(struct rdmt_command *command)
{
	char **argv = command->argv;
	pid_t pid = rdmt_signals_fork();
	int error;

	command->argv = NULL;
	if (pid > 0) {
		command->pid = pid;
		return true;
	}
	if (!pid && (!command->keep_stdout || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0))
		execvp(argv[0], argv);
	error = errno;
	rdmt_report("cannot run %s: %s", argv[0], strerror(error));
	if (!pid)
		_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	command->status = EXIT_CANNOT_RUN;
	return false;
}

static void reap(struct rdmt_command *command, int flags)
{
	siginfo_t info = { .si_code = CLD_EXITED, .si_status = RDMT_EXIT_FAILED };

	/* Its number stays taken until signals are no longer passed on to it. */
	if (waitid(P_PID, command->pid, &info, WEXITED | WNOWAIT | flags) ? errno == EINTR :
									    !info.si_pid)
		return;
	rdmt_signals_forget_child();
	waitpid(command->pid, NULL, 0);
	command->pid = 0;
	command->status = info.si_status + (info.si_code == CLD_EXITED ? 0 : EXIT_BY_SIGNAL);
}

bool rdmt_command_running(struct rdmt_command *command)
{
	if (command->pid)
		reap(command, WNOHANG);
	return command->pid;
}

void rdmt_command_wait(struct rdmt_command *command)
{
	while (command->pid)
		reap(command, 0);
}
