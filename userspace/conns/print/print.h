/* SPDX-License-Identifier: GPL-2.0 */
/* A short text that is built piece by piece. It is always printable ASCII, and ends in a NUL. */
#ifndef RDMT_PRINT_H
#define RDMT_PRINT_H

#include "conns/conns.h"
#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "format.h"
#include "output/output.h"
#include "util/util.h"

/* For the code with which a message says no. */
static inline const struct rdmt_names *refusal_names(unsigned int message)
{
	return message == RDMT_CM_SIDR_REP ? &rdmt_sidr_statuses : &rdmt_reject_reasons;
}

bool buf_add_address(struct strbuf *buf, const struct address *address, bool with_port);
/* @load and @dev may be NULL, and @port 0. */
bool buf_add_host(struct strbuf *buf, const struct load *load);
bool buf_add_dev(struct strbuf *buf, const struct dev_name *dev, unsigned int port);
bool buf_add_owner(struct strbuf *buf, const struct end *end);
/* "LID 7", for a direct end on InfiniBand: its @own, or its peer's. */
bool buf_add_lid(struct strbuf *buf, const struct end *end, bool own);

/* Verdicts as sentences. */

/* Fills in the {facts} of a rule's text; struct rule has the syntax. */
void buf_add_template(struct strbuf *buf, const struct rule_context *seen, const char *template);

/*
 * Both replace the words, and return false if there is nothing to say.
 * @brief: quote the other end only to settle a doubt.
 */
bool explain(struct strbuf *buf, const struct end *end, bool brief);
bool advise(struct strbuf *buf, const struct end *end);

/* What happened, without the record's type: "REJ INVALID_SERVICE_ID(8)". */
void buf_add_timeline_entry(struct strbuf *buf, const struct timeline_entry *entry);

/* The {facts} that a rule's texts can name. */

struct fact {
	const char *name;
	/* Returns false if the fact is not known. */
	bool (*add)(struct strbuf *buf, const struct rule_context *seen);
	/* The kinds of clue that hold the fact, as OF() bits; 0 if it needs no clue. */
	uint64_t kinds;
};

#define OF(kind)		(1ULL << CLUE_##kind)
#define OF_ANY			(~OF(NONE))
#define FACT(name, kinds)	{ #name, name, kinds }

/* Returns NULL if there is no such fact, or if a clue of this kind does not hold it. */
const struct fact *find_fact(const char *name, size_t length, enum clue_kind kind);

/* Each table ends with a fact that has no name. */
extern const struct fact transfer_facts[];
extern const struct fact call_facts[];

/* Prints ends as a table with a summary, or as JSON. */

struct listing_style {
	bool verbose;
	bool color;
	bool filtered;	/* there may be ends besides those that are listed */
};

/* The ends that were asked for, judged, and oldest first. */
struct listing {
	const struct end **ends;
	size_t count;
	struct listing_style style;
	struct rdmt_output *output;
};

#define SPREAD_EXAMPLES	8

/* Different hosts or peers: how many, and an end of each of the first. */
struct examples {
	size_t count;
	const struct end *ends[SPREAD_EXAMPLES];
};

/* Where the failures of a row happened, if that was on many hosts. */
struct spread {
	struct examples hosts;
	struct examples peers;
};

/* A line of the table: ends that differ only in time, process id and the client's port. */
struct row {
	struct hash_link link;
	const struct end *first;	/* of a storm: its example */
	const struct end *last;
	struct spread *spread;		/* or NULL */
	uint64_t start_real_ns;
	uint64_t span_ns;		/* from there to the start of its last end, seen or not */
	uint64_t count;
	uint32_t retries;
	uint32_t slowest_setup_us;
	uint16_t lowest_qid_plus_one;	/* of NVMe's queues, as is the next */
	uint16_t highest_qid_plus_one;
	bool pids_differ;
	bool jobs_differ;
};

/* Returns the rows, which the caller frees. */
struct row *fold(const struct listing *listing, size_t *row_count);
/* Merges the rows that show one failure on many hosts. The caller frees each row's spread. */
void fold_hosts(struct row *rows, size_t *row_count);

/* Writes one line of JSON, whose keys @put adds. */
void print_object(struct rdmt_output *output, void (*put)(struct rdmt_sink *sink, const void *item),
		  const void *item);
/* Adds a string that may be untrusted. */
void json_text(struct rdmt_sink *sink, struct rdmt_str key, const char *text);

void print_json(const struct listing *listing);
void print_table(const struct listing *listing);
void print_summary(const struct listing *listing);
/* Adds the newline, and empties the words. */
void print_line(const struct listing *listing, struct strbuf *line);

#endif
