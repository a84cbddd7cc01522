/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Facts about a host at one time: its ports, their error counters, and the module's status.
 * They are kept as the lines that a capture holds; see docs/format.md.
 */
#ifndef RDMT_UTIL_SOURCE_H
#define RDMT_UTIL_SOURCE_H

#include <stdint.h>

#include "format.h"

/* Of the whole text. It must fit in one option of pcapng. */
#define RDMT_FACTS_MAX	60000

/* The state of a port that --no-sample names. */
#define RDMT_FACT_NOT_ASKED	"not asked"

enum rdmt_fact_kind {
	RDMT_FACT_PORT,		/* its driver, firmware, state and so on */
	RDMT_FACT_COUNTER,	/* an error counter that is not 0, under the driver's name */
	RDMT_FACT_STATUS,	/* a line of the module's `status` */
	RDMT_FACT_KIND_END
};

/* Its texts are untrusted, but printable ASCII. */
struct rdmt_fact {
	enum rdmt_fact_kind kind;
	char port[80];		/* "mlx5_0/1"; empty for RDMT_FACT_STATUS */
	char key[64];
	char value[512];
};

/* All zeros: nothing is known. */
struct rdmt_facts {
	__u64 real_ns;		/* when they were read */
	char *text;
	size_t size;
};

/* The texts are untrusted. A fact that does not fit any more is dropped. */
void rdmt_facts_add(struct rdmt_facts *facts, enum rdmt_fact_kind kind, const char *port,
		    const char *key, const char *value);
/* Start with a cursor of 0. Returns false after the last one. */
bool rdmt_facts_next(const struct rdmt_facts *facts, size_t *cursor, struct rdmt_fact *fact);
/* How many probes or whole modules the status lists as not working. */
unsigned int rdmt_facts_missing_probes(const struct rdmt_facts *facts);
void rdmt_facts_free(struct rdmt_facts *facts);

/* A capture keeps a heading with the time, and then the text. */
#define RDMT_FACTS_HEADING_MAX	48
size_t rdmt_facts_heading(const struct rdmt_facts *facts, char text[RDMT_FACTS_HEADING_MAX]);
/* Takes both, untrusted. Returns false if it is some other comment. */
bool rdmt_facts_parse(struct rdmt_facts *facts, const char *text, size_t size);

/* What a capture says about how it was saved: with which filters, and after which other files. */

#define RDMT_FILTERS_MAX	512

/* The filters that records have passed through. */
struct rdmt_filters {
	unsigned int omissions;		/* enum rdmt_omission */
	char text[RDMT_FILTERS_MAX];	/* the options, in printable ASCII; it is only for people */
};

struct rdmt_saved {
	const struct rdmt_filters *filters;	/* NULL: none */
	__u64 series;		/* the same in all files of one rotation; 0: it was not rotated */
	__u64 earlier;		/* how many records the series had before these */
};

/* Adds to the text. What does not fit becomes "...". */
void rdmt_filters_append(struct rdmt_filters *filters, const char *separator, const char *text);
/* Returns a lasting copy of both together. Either may be NULL, and so is the result if both are. */
const struct rdmt_filters *rdmt_filters_join(const struct rdmt_filters *first,
					     const struct rdmt_filters *then);

/* A capture keeps this text at the end of its source's description. */
#define RDMT_SAVED_MAX	(RDMT_FILTERS_MAX + 128)
size_t rdmt_saved_describe(const struct rdmt_saved *saved, char text[RDMT_SAVED_MAX]);
/* Takes the whole description, which is untrusted. */
struct rdmt_saved rdmt_saved_parse(const char *text, size_t size);

/* Where events come from: one load of the module on one host. */

#define RDMT_SOURCES_MAX	4096

/* What a source's records can show. Nothing may be concluded from the lack of anything else. */
enum rdmt_sight {
	RDMT_SEES_MESSAGES	= BIT(0),	/* ib_cm's, as they are sent and received */
	RDMT_SEES_CALLS		= BIT(1),	/* rdma_cm's calls and events */
	RDMT_SEES_OWNERS	= BIT(2),	/* it keeps a table of ends, and names one in a record */
	RDMT_SEES_COMPLETIONS	= BIT(3),	/* those of the kernel's QPs */

	RDMT_MODULE_SEES	= RDMT_SEES_MESSAGES | RDMT_SEES_CALLS | RDMT_SEES_OWNERS |
				  RDMT_SEES_COMPLETIONS,
};

/* Its names are untrusted, and end with a NUL. */
struct rdmt_source {
	unsigned int index;	/* counts the sources seen, from 0 */
	unsigned int major;
	unsigned int minor;
	unsigned int sees;	/* enum rdmt_sight */
	__u8 load_id[16];
	char host[73];
	char kernel[73];
	char release[33];
	bool redacted;		/* its names and addresses are stand-ins */
	struct rdmt_facts facts;	/* the latest that were read; they change */
};

/* What the filters with which a capture was saved have left out of it. */
enum rdmt_omission {
	RDMT_OMITS_CONNECTIONS	= BIT(0),	/* whole ones, or their first records */
	RDMT_OMITS_EVENTS	= BIT(1),	/* any record of a connection, even its last */
};

struct rdmt_item {
	struct rdmt_event event;
	const struct rdmt_source *source;
	unsigned int omissions;		/* of the capture that it came from */
	const struct rdmt_filters *filters;	/* likewise; NULL: none */
};

/* Records as the module sent them. The last may be cut. */
struct rdmt_span {
	const __u8 *at;
	const __u8 *end;
	const struct rdmt_source *source;
};

/*
 * Returns the one lasting copy of this source, whichever file it came from, or
 * NULL if there are too many.
 */
const struct rdmt_source *rdmt_source_intern(const struct rdmt_source *source);
/* Returns NULL beyond the last one. */
const struct rdmt_source *rdmt_source_at(unsigned int index);
void rdmt_sources_free(void);

/* Takes the facts over. They replace those of the source, unless those are later. */
void rdmt_source_learn(const struct rdmt_source *source, struct rdmt_facts *facts);
/* Names the one source that is this host's loaded module, and how to read its facts. */
void rdmt_source_set_live(const struct rdmt_source *source,
			  void (*read)(const void *context, struct rdmt_facts *facts),
			  const void *context);
/* Reads the facts of that source anew, if there is one. */
void rdmt_live_source_refresh(void);

/* For --redact. Each may change all that it is given but `index`, before anybody else sees it. */
struct rdmt_disguise {
	void (*source)(struct rdmt_source *source);	/* once, for each lasting copy */
	void (*facts)(struct rdmt_facts *facts);	/* whenever a source gets new ones */
};

/* The struct must last. */
void rdmt_sources_disguise(const struct rdmt_disguise *disguise);

/* A source as one line of text, which is how a capture keeps it. */
#define RDMT_DESCRIPTION_MAX	1024
size_t rdmt_source_describe(const struct rdmt_source *source, char text[RDMT_DESCRIPTION_MAX]);
bool rdmt_source_parse(struct rdmt_source *source, const char *text, size_t size);

/* What the drivers' error counters mean. */

enum rdmt_symptom {
	/* Each of these counts QPs of this port that have failed as requesters. */
	RDMT_GAVE_UP,		/* completion status 12 */
	RDMT_PEER_NOT_READY,	/* status 13 */
	RDMT_ACCESS_DENIED,	/* status 10 */
	RDMT_REQUEST_FAILED,	/* any other status but a flush, or one that is not told apart */
	/* This counts those that have failed as responders, by a bad key, length or request. */
	RDMT_RESPONSE_FAILED,
	/* These are no failure by themselves. */
	RDMT_RETRANSMITTED,	/* an acknowledgment did not come in time */
	RDMT_NO_RECEIVE,	/* a message found no receive posted on this port */
	RDMT_OUT_OF_ORDER,
	RDMT_LINK_DOWNED,
	RDMT_LINK_ERRORS,
	RDMT_SYMPTOM_END
};

/* What else a counter can count. These continue enum rdmt_symptom. */
enum {
	RDMT_RNR_RETRIED = RDMT_SYMPTOM_END,	/* the peer was not ready, and was asked again */
	RDMT_DROPPED,		/* packets or work requests, for reasons that may be harmless */
	RDMT_REQUEST_TOTAL,	/* completions with any error, even a flush */
	RDMT_RESPONSE_TOTAL,
	RDMT_REQUEST_FLUSHED,
	RDMT_RESPONSE_FLUSHED,
	RDMT_MEANING_END
};

struct rdmt_counter_kind {
	const char *name;
	unsigned int meaning;
};

struct rdmt_symptoms {
	uint64_t count[RDMT_SYMPTOM_END];
	/* The counter that shows each best; empty if its count is 0. */
	char counter[RDMT_SYMPTOM_END][RDMATRACE_COUNTER_LEN];
};

/* Sums up a port.counters record. A failure that raised several counters is counted once. */
void rdmt_symptoms_of(struct rdmt_symptoms *symptoms, const struct rdmt_event *event);
/* True if a QP has failed or the link has errors. */
bool rdmt_symptoms_are_errors(const struct rdmt_symptoms *symptoms);

/* Returns NULL if it is no error counter that we know. */
const struct rdmt_counter_kind *rdmt_counter_named(const char *name);
/* How far a counter has risen between two readings, even if it wrapped or was reset. */
uint64_t rdmt_counter_increase(uint64_t before, uint64_t now);

#endif
