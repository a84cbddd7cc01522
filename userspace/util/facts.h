/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Facts about a host at one time: its ports, their error counters, and the module's status.
 * They are kept as the lines that a capture holds; see docs/format.md.
 */
#ifndef RDMT_UTIL_FACTS_H
#define RDMT_UTIL_FACTS_H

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
void rdmt_facts_free(struct rdmt_facts *facts);

/* A capture keeps a heading with the time, and then the text. */
#define RDMT_FACTS_HEADING_MAX	48
size_t rdmt_facts_heading(const struct rdmt_facts *facts, char text[RDMT_FACTS_HEADING_MAX]);
/* Takes both, untrusted. Returns false if it is some other comment. */
bool rdmt_facts_parse(struct rdmt_facts *facts, const char *text, size_t size);

#endif
