/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns a record into named fields. Everything in format/ is freestanding and
 * builds into both the module and the reader.
 */
#ifndef RDMT_FORMAT_H
#define RDMT_FORMAT_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#endif

#include "rdmatrace.h"

/* Holds any brief line, with its newline. */
#define RDMT_LINE_MAX	2048
/* Holds "2026-12-25T07:30:01.120412345Z". */
#define RDMT_TIME_MAX	32

/* A checked record, split into its parts. It points into the record. */
struct rdmt_event {
	const struct rdmatrace_header *header;
	const struct rdmatrace_conn *conn;	/* or NULL */
	const void *body;			/* at least as large as its type's struct */
	const char *dev;			/* dev_len bytes, without a NUL */
	const __u8 *data;
	unsigned int dev_len;
	unsigned int data_size;
	enum rdmatrace_type type;
};

enum rdmt_parse_result {
	RDMT_PARSED,
	RDMT_UNKNOWN_TYPE,
	RDMT_MALFORMED,
};

/* The record is untrusted, and aligned to RDMATRACE_ALIGN. */
enum rdmt_parse_result rdmt_event_parse(struct rdmt_event *event, const void *record, size_t size);

/* Writes the line that `cat trace` shows, without a NUL, and returns its length. */
size_t rdmt_format_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX]);

/* Writes the time as a line shows it, without a NUL, and returns its length. */
size_t rdmt_format_time(__u64 real_ns, char text[RDMT_TIME_MAX]);

const char *rdmt_group_name(enum rdmatrace_group group);

#endif
