/* SPDX-License-Identifier: GPL-2.0 */
/* The outputs of `rdmatrace watch`: its log of verdicts, and its metrics. */
#ifndef RDMT_WATCH_H
#define RDMT_WATCH_H

#include "conns/print/print.h"

/* The log, on standard output: log.c */

struct verdict_log {
	struct listing_style style;
	bool json;
	bool to_journal;
	struct hash_table by_key;	/* the tallies, by end_key() */
	struct log_tally *tallies;	/* newest first */
	uint64_t now_ns;		/* on any clock, as are the next two */
	uint64_t tidy_ns;		/* there is nothing to print or forget before this */
	uint64_t due_ns;		/* when the next count is printed; 0: none is waiting */
	struct rdmt_output output;
};

bool stdout_is_journal(void);
void log_init(struct verdict_log *log, struct listing_style style, bool json);
/* The end must have a cause. */
void log_add(struct verdict_log *log, const struct end *end);
/* Moves the clock on, and prints the counts that are due. */
void log_advance(struct verdict_log *log, uint64_t now_ns);
/* Prints all counts, and flushes. Returns false if a write has failed. */
bool log_close(struct verdict_log *log);

/* The file of --metrics: metrics.c */

/* Further devices share one name, so that the number of series is bounded. */
#define METRICS_DEVS_MAX	128
#define SETUP_BOUNDS		12

/* All zeros is empty. */
struct metrics {
	const char *path;
	int error;				/* the errno of the last write, or 0 */
	struct dev_metrics *devs[METRICS_DEVS_MAX + 1];
	size_t dev_count;
	uint64_t setups[SETUP_BOUNDS + 1];	/* per bucket, not cumulative; the last is +Inf */
	uint64_t setups_us;			/* the sum of their times */
	uint64_t events_lost;
	uint64_t start_real_ns;			/* 0 in a replay */
	unsigned int probes_missing;
	bool probes_known;
};

/* These take an end that has been judged. */
void metrics_count_failure(struct metrics *metrics, const struct end *end);
void metrics_count_outcome(struct metrics *metrics, const struct end *end);
void metrics_count_setup(struct metrics *metrics, const struct end *end);
/* The open ends are counted afresh for each write: forget them, and then count each. */
void metrics_forget_open(struct metrics *metrics);
void metrics_count_open(struct metrics *metrics, const struct end *end);
/* Asks the loaded module. */
void metrics_count_missing_probes(struct metrics *metrics);

/* Returns false, with a message, unless the path is absent, an empty file, or our metrics. */
bool metrics_may_replace_file(const struct metrics *metrics);
/* Replaces the file in one step. An error is reported unless the write before had the same. */
bool metrics_write(struct metrics *metrics);
void metrics_free(struct metrics *metrics);

#endif
