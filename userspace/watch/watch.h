/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of `rdmatrace watch`: its log, its metrics, and the files that it keeps. */
#ifndef RDMT_WATCH_H
#define RDMT_WATCH_H

#include "check/check.h"
#include "jobs/jobs.h"
#include "pcapng/pcapng.h"

/* The jobs: jobs.c */

enum job_news { NO_NEWS, JOB_HAS_FAILED, JOB_HELD_BACK, JOB_RECOVERED };

/* What becomes of an end's verdict. */
enum telling {
	TELL_ALONE,
	TELL_WITH_JOB,	/* its job's line stands for it */
	TELL_NOBODY,	/* its job was cancelled, so it is not counted either */
};

TAILQ_HEAD(job_queue, followed_job);

/* The owner sets the first five, and calls job_watch_init(). */
struct job_watch {
	const struct pipeline *pipeline;	/* for its time */
	const struct rdmt_filter *filter;
	/* @end stands for the job. Both last only for the call. */
	void (*tell)(void *consumer, const struct job *job, const struct end *end,
		     enum job_news news);
	/* Gets each verdict that has waited. */
	void (*announce)(void *consumer, struct end *end, enum telling how);
	void *consumer;

	struct hash_table jobs;
	struct hash_table members;		/* by end */
	struct job_queue soon, later;
	uint64_t counts[JOB_STATE_END + 1];	/* by state; the last means nothing */
};

void job_watch_init(struct job_watch *watch);
/* Takes an end that has been judged. Returns true if its verdict is to wait for its job's. */
bool job_watch_note(struct job_watch *watch, struct end *end, bool has_news);
/* Takes each end before it is freed. */
void job_watch_forget(struct job_watch *watch, const struct end *end);
/* Returns when job_watch_run() next has something to do, or 0. */
uint64_t job_watch_due_ns(const struct job_watch *watch);
void job_watch_run(struct job_watch *watch);
void job_watch_free(struct job_watch *watch);

/* The log, on standard output: log.c */

TAILQ_HEAD(log_queue, log_tally);

struct verdict_log {
	struct listing_style style;
	bool json;
	bool to_journal;
	struct hash_table by_key;	/* the tallies, by end_key() */
	struct log_queue soon;		/* those with the first count of a burst, oldest first */
	struct log_queue later;		/* all others */
	size_t waiting;			/* so many have a count */
	uint64_t now_ns;		/* on any clock */
	struct rdmt_output output;
};

bool stdout_is_journal(void);
void log_init(struct verdict_log *log, struct listing_style style, bool json);
/* The end must have a cause. It may stand for others; see end_unlisted(). */
void log_add(struct verdict_log *log, const struct end *end);
void log_add_job(struct verdict_log *log, const struct job *job, const struct end *end,
		 enum job_news news);
/* Moves the clock on, and prints the counts that are due. */
void log_advance(struct verdict_log *log, uint64_t now_ns);
/* Returns when a count may next be due, or 0 if none is waiting. */
uint64_t log_due_ns(const struct verdict_log *log);
/* Prints all counts, due or not. */
void log_flush_counts(struct verdict_log *log);
/* For state.c: the first writes the waiting counts, and the second prints those of another run. */
void log_save(const struct verdict_log *log, FILE *file);
void log_restore(struct verdict_log *log, FILE *file);
/* Flushes the output. Returns false if a write has failed. */
bool log_close(struct verdict_log *log);

/* The file of --metrics: metrics.c */

/* Further devices share one name, so that the number of series is bounded. */
#define METRICS_DEVS_MAX	128
#define SETUP_BOUNDS		12

struct metric_totals {
	uint64_t setups[SETUP_BOUNDS + 1];	/* per bucket, not cumulative; the last is +Inf */
	uint64_t setups_us;			/* the sum of their times */
	uint64_t events_lost;
	uint64_t save_errors;
	uint64_t start_real_ns;			/* 0 in a replay */
};

/* All zeros is empty. */
struct metrics {
	const char *path;
	int error;				/* the errno of the last write, or 0 */
	struct dev_metrics *devs[METRICS_DEVS_MAX + 1];
	size_t dev_count;
	struct metric_totals totals;
	uint64_t jobs[JOB_STATE_END];
	const struct inspection *inspection;	/* for its findings; NULL if none has been made */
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
/* See rdmt_replace_file(). An error is reported unless the write before had the same. */
bool metrics_write(struct metrics *metrics, bool only_try);
/* For state.c. The second returns false if the file ends early. */
void metrics_save(const struct metrics *metrics, FILE *file);
bool metrics_restore(struct metrics *metrics, FILE *file);
void metrics_free(struct metrics *metrics);

/* The captures of -w: saving.c */

/* The owner sets the first three. All zeros saves nothing. */
struct saving {
	const char *path;
	bool resumes;		/* an error loses records, but does not end the saving */
	bool is_service;	/* nor does any error at the start */
	struct rdmt_writer *writer;
	uint64_t due_ns;	/* monotonic: when the waiting records are to be written, or 0 */
	bool is_failing;
	uint64_t errors;	/* failed writes; the owner may reset this */
};

/* These three return false if it is time to stop. */
bool saving_open(struct saving *saving, const struct rdmt_rotation *rotation);
bool saving_add(struct saving *saving, const struct rdmt_item *item);
bool saving_flush(struct saving *saving);
/* Returns false if the last write has failed. */
bool saving_close(struct saving *saving);

/* The node's checks: health.c */

/* All zeros checks nothing. Times are monotonic. */
struct health {
	struct inspection inspection;		/* the owner frees it */
	struct rdmt_filter everything;
	struct rdmt_pace pace;
	uint64_t due_ns;
};

void health_start(struct health *health, const struct rdmt_input_request *request, uint64_t now_ns);
/* Takes each record. */
void health_note(struct health *health, const struct rdmt_item *item);
/* Makes the checks if they are due, and keeps the counters' totals. Returns true if it did. */
bool health_run(struct health *health, uint64_t now_ns, struct saving *saving,
		struct rdmt_sample_store *store);

/* The samples that are kept for `conns`, and the records that explain them: evidence.c */

#define RECORDS_HELD	2048

struct held_record {
	struct rdmatrace_header *record;	/* NULL: none */
	uint64_t order;				/* this and the pid are its end's */
	uint32_t pid;
	bool is_kept;
};

/* All zeros keeps nothing. The owner opens the store. */
struct evidence {
	struct rdmt_sample_store store;
	struct held_record held[RECORDS_HELD];	/* a ring, of which `next` is the oldest */
	size_t next;
	uint64_t dropped_ns;			/* the time of the last record that has left it */
	struct hash_table blamed;		/* the set of ends that the sample has changed */
};

/* Takes each end that a sample changes, before evidence_add() takes that sample. */
void evidence_blame(struct evidence *evidence, const struct end *end);
/* Takes any record that is not yet kept, with what pipeline_add() has returned for it. */
void evidence_add(struct evidence *evidence, const struct rdmt_event *event, const struct end *end);
void evidence_free(struct evidence *evidence);

/* The ends of storms that only the module has counted: recount.c */

#define STORM_TAGS	256
#define STORMS_PER_TAG	4
#define STORM_TALLIES	((size_t)STORM_TAGS * STORMS_PER_TAG)

/* With its tag, this tells a storm from others. Unlike a hash, it is the same in every run. */
struct storm_key {
	uint8_t peer[16];
	uint32_t service_port;
	uint32_t role;
};

/* Times are monotonic. */
struct storm_tally {
	struct storm_key key;
	uint64_t ends;		/* that were judged, or reported as unseen */
	uint64_t since_ns;	/* it may lack ends from before this */
	uint64_t last_ns;	/* its last end; 0: the tally is free */
};

struct storm_work {
	struct end *example;		/* one of its ends that has a cause, or NULL */
	bool owns_example;		/* which has left the pipeline */
	/* During a recount. */
	bool is_unsure;			/* the tally may lack ends that were reported */
	const struct storm *storm;	/* NULL: the module has no count */
	uint64_t module_ends;
	uint64_t later_ends;		/* in the tally, but newer than the module's count */
};

/* The owner sets the first four. */
struct recount {
	/* Gets an end that stands for unseen ones. It lasts only for the call. */
	void (*report)(void *consumer, const struct end *end);
	void *consumer;
	bool wanted;		/* records may have been overwritten */
	bool skips_past;	/* the next recount reports nothing */

	uint64_t due_ns;	/* monotonic: when recount_finish() is due, or 0 */
	struct storms storms;
	struct {
		struct storm_tally tallies[STORM_TALLIES];
		uint64_t forgotten_ns[STORM_TAGS];	/* the last_ns of a tally that was reused */
	} kept;
	struct storm_work work[STORM_TALLIES];
};

/*
 * Takes each judged end, and returns true if its storm's tally includes it. @is_new: it has not
 * returned true for this end before, in any run.
 */
bool recount_note(struct recount *recount, struct end *end, bool is_new);
/* Takes each end that has left the pipeline. Returns true if it keeps the end, and will free it. */
bool recount_adopt(struct recount *recount, const struct end *end);
/* Reads the module's counts, if that is wanted and no recount is under way. */
void recount_begin(struct recount *recount, struct load *load);
void recount_finish(struct recount *recount);
/* For state.c. The second returns false if the file ends early. */
void recount_save(const struct recount *recount, FILE *file);
bool recount_restore(struct recount *recount, FILE *file);
void recount_free(struct recount *recount);

/* The file from which the service's next run goes on: state.c */

/* The owner sets the first four. Times are monotonic. */
struct watch_state {
	const char *path;	/* NULL: there is none */
	struct verdict_log *log;
	struct metrics *metrics;
	struct recount *recount;
	uint64_t judged_ns;	/* all that was due until then is printed and counted */
	uint64_t stopped_ns;	/* the last stop, which judged even what was not yet due */
	int error;		/* the errno of the last write, or 0 */
};

/* Goes on from the file, if it is of the loaded module. Returns false once it has said why. */
bool state_load(struct watch_state *state);
/* Flush the log first. An error is reported unless the write before had the same. */
void state_save(struct watch_state *state);

#endif
