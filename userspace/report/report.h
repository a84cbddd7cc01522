/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes incidents, ends and hosts as one page of HTML; see docs/incidents.md. Other folders need
 * only struct report and report_write().
 */
#ifndef RDMT_REPORT_H
#define RDMT_REPORT_H

#include "jobs/jobs.h"

/* The page as a whole: report.c */

/* What the page is made from. */
struct report {
	const struct incidents *incidents;
	const struct jobs *jobs;
	const struct end *const *ends;	/* all of the input, judged, and with their time lines */
	size_t end_count;
	size_t chosen_count;		/* the ends that the filters select come first */
	const struct tracker *tracker;

	bool filtered;
	bool damaged;			/* a part of the input could not be read */
	bool redacted;
};

void report_write(const struct report *report, struct rdmt_output *output);

/* The page while it is being written. */
struct document {
	const struct report *report;
	struct rdmt_output *output;
	size_t size;			/* the bytes written so far */
	struct host *hosts;		/* sorted by name, with node9 before node10 */
	size_t host_count;
	size_t *host_by_source;		/* by the source's index: an index into `hosts` */
};

/* The worst incidents are told in full, and have their origins marked in the chart. */
#define INCIDENTS_IN_FULL	8

/* Markup, and texts to put into it: html.c */

/*
 * The format is markup, and each %s is text, which is escaped for elements and quoted attributes.
 * The other conversions are %u, %zu, %.1f and %%.
 */
RDMT_PRINTF(2) void html_put(struct document *doc, const char *format, ...);
/* Writes markup as it is. Pass only the program's own constants. */
void html_markup(struct document *doc, const char *markup);
/* Writes text, and sets each `command` in it as code. */
void html_advice(struct document *doc, const char *text);

/* These return their buffer by value, so that "time_text(ns).text" can be an argument for a %s. */
struct strbuf number_text(uint64_t number);			/* "1,024" */
struct strbuf count_text(uint64_t count, const char *noun);	/* "1 host", "1,024 hosts" */
struct strbuf time_text(uint64_t real_ns);			/* "2026-12-25 07:30:01", in UTC */
struct strbuf duration_text(uint64_t ns);
struct strbuf word_text(const char *untrusted);			/* as buf_add_word() escapes it */
struct strbuf origin_text(const struct origin *origin);

/* The style sheet: style.c */

extern const char report_style[];

/* The worst incidents have a colour each: the classes c1, c2 and so on. The rest share the next. */
#define COLOURS		4

/* Incidents are numbered from 1. */
static inline size_t incident_colour(size_t number)
{
	return number <= COLOURS ? number : COLOURS + 1;
}

/* Hosts: hosts.c */

/* What the input says of one host, over all its loads of the module. */
struct host {
	char *name;				/* printable */
	const struct rdmt_source *source;	/* that of its latest load */
	size_t load_count;
	struct rdmt_period recorded;		/* from its first end to its last record */
	uint64_t ends;				/* with those that storms only counted */
	uint64_t failed;			/* how many of those ends failed */
	uint64_t failed_in_incidents;		/* fewer, if filters left incidents out */
	size_t origin_of;			/* the worst incident that began here; 0: none */
	bool unseen[UNSEEN_END];		/* what its records cannot show */
	struct port_row *ports;			/* from the facts of `source` */
	size_t port_count;
	size_t ports_down;
};

/* Fills in the document's hosts from its report. */
void hosts_gather(struct document *doc);
void hosts_free(struct document *doc);
/* Widens the period by the time that the host's records cover. */
void include_recorded(struct rdmt_period *period, const struct host *host);
void write_host_link(struct document *doc, size_t host);
void write_blind_spots(struct document *doc);
void write_hosts(struct document *doc);

static inline size_t host_index(const struct document *doc, const struct load *load)
{
	return doc->host_by_source[load->source->index];
}

/* Charts and diagrams: chart.c, kinds.c and diagram.c */

void write_charts(struct document *doc);
void write_kinds(struct document *doc);
/* Draws the end and its peer as a sequence diagram. */
void write_diagram(struct document *doc, const struct end *end);

#endif
