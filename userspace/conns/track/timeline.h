/* SPDX-License-Identifier: GPL-2.0 */
/* An end's records in short, for -v. */
#ifndef RDMT_CONNS_TRACK_TIMELINE_H
#define RDMT_CONNS_TRACK_TIMELINE_H

#include "conns/track/end.h"
#include "format.h"

/* One line of a time line. */
struct moment {
	uint64_t mono_ns;
	uint64_t duration_ns;
	const struct rdmt_names *names;	/* for the subject; NULL if there is none */
	struct progress then;
	int32_t code;			/* -errno, or else a status, a reason or a signal */
	uint32_t subject;		/* the event, call, message or state */
	uint8_t type;			/* of the record */
	uint8_t retries;
	bool duplicate;
	bool error;
};

/* One allocation, so free() frees it. */
struct timeline {
	size_t count;
	size_t omitted;
	struct moment moments[];
};

struct timeline *timeline_new(void);
void timeline_note(struct end *end, const struct progress *then, const struct rdmt_event *event);
/* For a record of its port or device, which is none of the end's own steps. */
void timeline_note_outside(struct end *end, const struct rdmt_event *event);

#endif
