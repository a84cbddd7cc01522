/* SPDX-License-Identifier: GPL-2.0 */
/* What a command wants to read. */
#ifndef RDMT_INPUT_REQUEST_H
#define RDMT_INPUT_REQUEST_H

#include <strings.h>

#include "format.h"

struct rdmt_input_request {
	/* Captures and directories of them if there are any, or else the module. */
	const char **captures;
	size_t capture_count;

	/* The rest is for reading the module. */
	bool history;		/* start with the history */
	bool follow;		/* go on with new events */
	__u64 stop_ns;		/* stop following at this time, in UTC; 0: never */
	bool packets;
	bool sg;
	__u32 snaplen;		/* 0: not given */
	bool snaplen_all;	/* as much as the module keeps */
	char **child_argv;	/* the program to run meanwhile, or NULL */
	bool writes_stdout;	/* so stop once nobody reads it any more */
	bool stdout_is_data;	/* so send the program's output to standard error */
	bool sample;		/* read the ports' counters while following */
	char **spared;		/* devices that are asked nothing, or "all" */
	size_t spared_count;
};

static inline bool rdmt_request_spares(const struct rdmt_input_request *request, const char *dev)
{
	for (size_t i = 0; i < request->spared_count; i++)
		if (!strcasecmp(request->spared[i], dev) || !strcasecmp(request->spared[i], "all"))
			return true;
	return false;
}

#endif
