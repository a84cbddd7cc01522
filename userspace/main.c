// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "devices.h"
#include "options.h"
#include "report.h"
#include "signals.h"

/* Or else a capture could be opened as standard error, and get our messages. */
static void occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

static int run(const struct rdmt_options *options)
{
	struct rdmt_devices *devices = options->filter->devices;
	int status;

	if (options->action == RDMT_ACTION_STATUS)
		return rdmt_status_main();
	if (devices && !options->capture_count) {
		if (!rdmt_devices_find_here(devices))
			return RDMT_EXIT_FAILED;
		/* A device may have gone since the history began, or be made by the command. */
		if (!options->history && !options->command && !rdmt_devices_check(devices))
			return RDMT_EXIT_USAGE;
	}
	if (options->action == RDMT_ACTION_CONNS)
		status = rdmt_conns_main(options);
	else
		status = rdmt_trace_main(options);
	/* With -c, the rest of the input was never seen. */
	if (devices && !status && !options->count && !rdmt_devices_check(devices) &&
	    !options->command)
		return RDMT_EXIT_USAGE;
	return status;
}

int main(int argc, char **argv)
{
	static struct rdmt_options options;
	int status;

	occupy_standard_fds();
	rdmt_signals_init();
	rdmt_options_parse(&options, argc, argv);
	status = run(&options);
	if (fflush(stdout) && errno != EPIPE) {
		rdmt_report("cannot write to standard output: %s", strerror(errno));
		status = RDMT_EXIT_FAILED;
	}
	rdmt_options_free(&options);
	rdmt_sources_free();
	return status;
}
