/* SPDX-License-Identifier: GPL-2.0 */
/* Writes incidents, ends and hosts as one page of HTML; see docs/incidents.md. */
#ifndef RDMT_REPORT_REPORT_H
#define RDMT_REPORT_REPORT_H

#include "conns/track/track.h"
#include "incidents/incidents.h"
#include "output/output.h"

struct report {
	const struct incidents *incidents;
	/* All ends of the input, judged, and with their time lines. */
	const struct end *const *ends;
	size_t end_count;
	size_t chosen_count;	/* the filters select the first so many */
	const struct tracker *tracker;

	bool filtered;
	bool damaged;		/* a part of the input could not be read */
	bool redacted;
};

void report_write(const struct report *report, struct rdmt_output *output);

#endif
