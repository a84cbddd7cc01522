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

struct html {
	struct rdmt_output *output;
	size_t size;	/* so far */
};

/*
 * The format is markup, and each %s is text, which is escaped for elements and quoted attributes.
 * The other conversions are %u, %zu, %.1f and %%.
 */
RDMT_PRINTF(2) void html_put(struct html *html, const char *format, ...);
/* For the program's own constants only. */
void html_markup(struct html *html, const char *markup);
/* Text in which a `command` is set off as such. */
void html_advice(struct html *html, const char *text);
/* "1,024" */
void html_number(struct html *html, uint64_t number);
/* "1 host", "1,024 hosts" */
void html_count(struct html *html, uint64_t count, const char *noun);
/* "2026-12-25 07:30:01", in UTC */
void html_time(struct html *html, uint64_t real_ns);
void html_duration(struct html *html, uint64_t ns);

/* The hosts of a report. Loads of the module that bear one host name are one host. */

struct host {
	char *name;				/* printable */
	const struct rdmt_source *source;	/* its latest load */
	size_t load_count;
	struct rdmt_period recorded;		/* from its first end to its last record */
	uint64_t ends;
	uint64_t failed;			/* how many of those ends failed */
	uint64_t failures;			/* failed ends in the report's incidents */
	size_t origin_of;			/* the worst incident that began here; 0: none */
};

struct roster {
	struct host *hosts;	/* by name, with node9 before node10 */
	size_t count;
	size_t *by_source;
};

void roster_make(struct roster *roster, const struct report *report);
void roster_free(struct roster *roster);

static inline size_t roster_index(const struct roster *roster, const struct load *load)
{
	return roster->by_source[load->source->index];
}

static inline struct host *roster_host(const struct roster *roster, const struct load *load)
{
	return &roster->hosts[roster_index(roster, load)];
}

/* A chart's time axis. Places on it are percentages, so that it fits any window. */

struct axis {
	uint64_t from_ns;
	uint64_t span_ns;
	uint64_t step_ns;	/* between ticks */
};

/* A host's facts about its ports, as a table. */

enum port_field {
	PORT_DRIVER,
	PORT_DRIVER_VERSION,
	PORT_MODEL,
	PORT_BOARD,
	PORT_FIRMWARE,
	PORT_LINK_LAYER,
	PORT_RATE,
	PORT_STATE,
	PORT_PHYS_STATE,
	PORT_FIELD_END
};

/* Its texts are printable, and empty if they are not known. */
struct port_row {
	char name[sizeof(((struct rdmt_fact *)NULL)->port)];
	char fields[PORT_FIELD_END][48];
};

struct port_table {
	struct port_row *rows;	/* in the order of the facts; the caller frees them */
	size_t count;
};

/* The time lines of an end and its peer as one, with each message tied to its arrival. */

enum side { LEFT, RIGHT, SIDES };

enum fate {
	FATE_NONE,		/* it is no message, or the other end is not in the input */
	FATE_ARRIVED,
	FATE_LOST,		/* a verdict proves it */
	FATE_MISSED,		/* a later copy arrived, and the receiver's records are whole */
	FATE_UNKNOWN,
};

struct step {
	const struct timeline_entry *entry;
	const struct step *partner;	/* a message's arrival, or an arrival's message */
	int64_t ns;			/* from the left end's start */
	size_t order;			/* decides between steps of one time */
	enum side side;
	enum fate fate;
	bool late;			/* an answer to an end that had given up by then */
};

struct exchange {
	const struct end *ends[SIDES];	/* the asker is on the left; one may be NULL */
	struct step *steps;		/* by time */
	size_t count;
	bool one_clock;
	bool by_messages;		/* the two clocks are aligned by those that arrived */
	enum alignment alignment;	/* otherwise */
	bool cut_short;			/* there were more records than are kept */
};

static inline bool step_sends(const struct step *step)
{
	return step->entry->type == RDMATRACE_CM_SEND || step->entry->type == RDMATRACE_CM_RESEND;
}

static inline bool step_receives(const struct step *step)
{
	return step->entry->type == RDMATRACE_CM_RECV;
}

/* The parts of the page, and what they share. */

/* So many incidents are told in full, and have their origins marked in the chart. */
#define INCIDENTS_TOLD	8
/* So many have a colour of their own in the style sheet: c1, c2 and so on. The rest share one. */
#define COLOURS		4

struct document {
	struct html *html;
	const struct report *report;
	struct roster roster;
};

extern const char report_style[];

void write_charts(const struct document *document);
void write_diagram(const struct document *document, const struct end *end);
void write_kinds(const struct document *document);
void write_blind_spots(const struct document *document);
void write_setups(const struct document *document);
void write_hosts(const struct document *document);

/* Incidents are numbered from 1. */
static inline size_t incident_colour(size_t number)
{
	return number <= COLOURS ? number : COLOURS + 1;
}

static inline void write_host_link(const struct document *document, const struct host *host)
{
	html_put(document->html, "<a href=\"#h%zu\">%s</a>",
		 (size_t)(host - document->roster.hosts), host->name);
}

#endif
