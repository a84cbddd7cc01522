/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static inline void must_succeed(int failed, const char *what)
{
	if (failed) {
		perror(what);
		exit(1);
	}
}

#define MUST(failed) must_succeed(failed, #failed)

static inline long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || *end) {
		fprintf(stderr, "not an integer: %s\n", text);
		exit(2);
	}
	return value;
}

#endif
