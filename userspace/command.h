/* SPDX-License-Identifier: GPL-2.0 */
/* The COMMAND after "--". */
#ifndef RDMT_COMMAND_H
#define RDMT_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

struct rdmt_command {
	char **argv;		/* NULL: there is none, or it has been started */
	bool keep_stdout;	/* send its standard output to standard error */
	pid_t pid;		/* 0: not running */
	int status;		/* as a shell would give it */
};

bool rdmt_command_start(struct rdmt_command *command);
bool rdmt_command_running(struct rdmt_command *command);
void rdmt_command_wait(struct rdmt_command *command);

#endif
