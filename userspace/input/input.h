/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a command asks for, unfiltered: from the module or from captures. */
#ifndef RDMT_INPUT_H
#define RDMT_INPUT_H

#include "format.h"
#include "host/host.h"
#include "util/util.h"

struct rdmt_input;

enum rdmt_input_order {
	RDMT_BY_TIME,
	RDMT_LOAD_AFTER_LOAD,	/* by time within a load; quicker, with many hosts */
};

enum rdmt_input_result {
	RDMT_INPUT_END,
	RDMT_INPUT_EVENT,
	RDMT_INPUT_PAUSE,	/* the next call may wait, so flush what you have */
};

/* The request must outlast the input. Returns NULL once it has said why. */
struct rdmt_input *rdmt_input_open(const struct rdmt_input_request *request,
				   enum rdmt_input_order order);

/*
 * The first call starts the child, if there is one. The item is good until
 * the next call; its source, for ever.
 */
enum rdmt_input_result rdmt_input_next(struct rdmt_input *input, struct rdmt_item *item);

/* While following: pause again at this monotonic time, even if no event comes; 0: no need. */
void rdmt_input_wake_at(struct rdmt_input *input, __u64 mono_ns);
/* At a pause while following: every event before this monotonic time has been handed out. */
__u64 rdmt_input_complete_ns(const struct rdmt_input *input);

/*
 * Adds to @snapshot how things stand now, after the module's events have been read: what is open,
 * or only the listeners, and the ports on which a direct end or a failed call was seen.
 */
void rdmt_input_snapshot(struct rdmt_input *input, struct rdmt_made *snapshot, bool listeners_only);
/* While following: a snapshot comes among the events, at its time. */
void rdmt_input_insert_snapshot(struct rdmt_input *input);

/*
 * Right after an event from the module: gives what has arrived behind it, if that needs
 * no further look here. The caller says how far it got, and the next event is the one after.
 */
bool rdmt_input_span(const struct rdmt_input *input, struct rdmt_span *span);
void rdmt_input_skip_to(struct rdmt_input *input, const __u8 *at);

/*
 * Reports damage and skipped records, waits for the child, and returns the
 * exit status. Flush standard output first.
 */
int rdmt_input_close(struct rdmt_input *input);

/* The files that the names after -r stand for. */

struct rdmt_capture {
	char *path;
	const char *directory;	/* the name after -r below which it was found, or NULL */
	int error;		/* why that part of the directory cannot be read, or 0 */
};

struct rdmt_captures {
	struct rdmt_capture *files;
	size_t count;
};

/* Puts all files below a directory in its place, by name and each once. It prints nothing. */
struct rdmt_captures rdmt_captures_list(const struct rdmt_input_request *request);
void rdmt_captures_free(struct rdmt_captures *captures);

/* Which time captures cover, for when that must be known before their first event. */

/*
 * Reads them all through, and prints nothing. Returns false if they have no event, or if one
 * is a pipe, which cannot be read twice.
 */
bool rdmt_captures_period(const struct rdmt_input_request *request, struct rdmt_period *period);

#endif
