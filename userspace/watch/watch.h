/* SPDX-License-Identifier: GPL-2.0 */
/* What watch keeps about each end, and which end it has to judge next. */
#ifndef RDMT_WATCH_H
#define RDMT_WATCH_H

#include <stdio.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "conns/track/end.h"

/* systemd's journal takes "<3>" at the start of a line as its priority, and removes it. */

bool stdout_is_journal(void);

/* An end and its cause on one line that stands alone, for a log. */

/* That of the end's last event, in UTC. */
static inline uint64_t notice_time(const struct end *end)
{
	return end_real_ns(end, end->last_ns);
}

/*
 * Prints verdicts as they come. Lines of text are folded, so that a storm does not bury the rest:
 * the first of a kind is printed at once, and those that follow are printed as a count.
 */

struct verdict_log {
	struct listing_style style;
	bool json;
	bool to_journal;
	struct hash_table by_likeness;
	struct repeat *repeats;	/* newest first */
	uint64_t now_ns;	/* on any clock, as are the next two */
	uint64_t tidy_ns;	/* there is nothing to print or forget before this */
	uint64_t due_ns;	/* of the next count; 0: none is owed */
	struct rdmt_output output;
};

/* It writes to standard output. */
void log_init(struct verdict_log *log, struct listing_style style, bool json);
/* The end must have a cause. */
void log_add(struct verdict_log *log, const struct end *end);
/* Moves the clock on, and prints the counts that are due. */
void log_advance(struct verdict_log *log, uint64_t now_ns);
/* Prints all counts, and flushes. Returns false if a write has failed. */
bool log_close(struct verdict_log *log);

/* Counts of ends, and their text for Prometheus. The number of series is bounded. */

/* Further devices share one name. */
#define METRICS_DEVS_MAX	128
#define SETUP_BOUNDS		12

/* All zeros is empty. */
struct metrics {
	struct dev_metrics *devs[METRICS_DEVS_MAX + 1];
	size_t dev_count;
	uint64_t setups[SETUP_BOUNDS + 1];	/* per bucket, not cumulative; the last is +Inf */
	uint64_t setups_us;
	uint64_t events_lost;
	/* These two are left out while they are unknown, as in a replay. */
	uint64_t start_real_ns;
	unsigned int probes_missing_plus_one;
};

/* These take an end that has been judged. */
void metrics_count_failure(struct metrics *metrics, const struct end *end);
void metrics_count_outcome(struct metrics *metrics, const struct end *end);
void metrics_count_setup(struct metrics *metrics, const struct end *end);

/* What is open is counted afresh each time. */
void metrics_forget_open(struct metrics *metrics);
void metrics_count_open(struct metrics *metrics, const struct end *end);

/* Asks the loaded module. */
void metrics_count_missing_probes(struct metrics *metrics);

void metrics_free(struct metrics *metrics);

/* The file of --metrics. It is replaced in one step, so that nobody can read half of it. */

struct metrics_file {
	const char *path;
	int error;	/* the errno of the last write, or 0 */
};

/* Returns false, with a message, if the path holds something other than our metrics. */
bool metrics_file_may_replace(const struct metrics_file *file);
/* An error is reported only if the write before it did not have the same. */
bool metrics_file_write(struct metrics_file *file, const struct metrics *metrics);

#endif
