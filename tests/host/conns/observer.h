/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes the records of a module that saw everything, and makes those of one that did not.
 * Each is fed to the state machine again, through the entry that the probes would have found.
 */
#ifndef OBSERVER_H
#define OBSERVER_H

#include "conns/track/track.h"
#include "recording.h"

/* What kept one host from seeing everything. Times are by its clock; an empty span is "never". */
struct handicaps {
	const struct rdmt_source *source;
	uint64_t loaded_ns;
	struct span table_full;
	struct span kprobes_off;
	unsigned int lost_percent;	/* of the records; a `lost` record takes their place */
	uint64_t types_left_out;	/* by a filter; a bit for each type */
	bool errors_only;
};

/* Adds what the host records to @seen. It uses unit_random(). */
void observe(struct recording *seen, const struct recording *truth,
	     const struct handicaps *handicaps);

#endif
