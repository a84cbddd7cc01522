/* SPDX-License-Identifier: GPL-2.0 */
/* Groups the failed ends of any number of hosts into incidents, and finds each one's origin. */
#ifndef RDMT_INCIDENTS_H
#define RDMT_INCIDENTS_H

#include "conns/print/print.h"
#include "conns/rules/rules.h"

/* An incident lists at most so many candidates, and so many jobs. */
#define CANDIDATES_MAX		16
#define INCIDENT_JOBS_MAX	16
/* Its explanation names so many of the candidates. */
#define CANDIDATES_NAMED	3

/* Stands for the cause of a failure that has none. */
#define UNKNOWN_CAUSE		"unknown"

enum origin_kind {
	ORIGIN_PROCESS,		/* it ended, or closed QPs that were in use */
	ORIGIN_PORT,		/* it lost its link, its address or its device */
	ORIGIN_SILENT,		/* a host or an address that does not answer */
	ORIGIN_SETTING,		/* a host that is set up unlike its peers */
	ORIGIN_TARGET,		/* a service that turns requests away */
	ORIGIN_LOCAL,		/* a failure that its own verdict explains */
	ORIGIN_UNCLEAR,		/* a failure that points at nobody */
};

/* Where an incident began. What is not known is zero or NULL. All names are untrusted. */
struct origin {
	enum origin_kind kind;
	enum cause cause;		/* CAUSE_END: no rule says why */
	const struct load *load;	/* NULL: its host sent no capture, or there are many */
	const struct dev_name *dev;
	unsigned int dev_port;
	char owner[RDMATRACE_OWNER_LEN];
	uint32_t pid;
	const char *job;
	struct address address;
	uint32_t lid;
	uint64_t real_ns;		/* by the clock of the host that saw it */
	const struct end *witness;	/* the end that shows it best, on any host; always known */
	bool at_peer;			/* the origin is that end's peer */
};

struct incident {
	/* Its failed ends, in the order in which they failed. There is at least one. */
	const struct end **ends;
	size_t end_count;
	uint64_t failures;		/* those ends, and those that storms only counted */
	uint64_t causes[CAUSE_END];	/* how many of them have each cause */
	size_t host_count;
	const char *jobs[INCIDENT_JOBS_MAX];
	size_t job_count;
	struct rdmt_period period;	/* by the hosts' own clocks */

	/* One is the origin. Several are candidates, likeliest first. */
	struct origin *origins;
	size_t origin_count;
	size_t candidate_total;		/* with those beyond CANDIDATES_MAX */
	bool likely;			/* false: proven, which candidates never are */

	struct grounds *grounds;	/* what the sentences below are made from */
};

struct incidents {
	struct incident *all;		/* worst first: by hosts, then by failures */
	size_t count;
	/*
	 * One end of each process that exited with an error while it was connected, earliest
	 * first, where that led to no failure: its job may have been stopped before any QP gave up.
	 */
	const struct end **quitters;
	size_t quitter_count;
};

/*
 * Takes all judged ends of the input: the healthy ones are evidence too, and an origin may lie
 * outside of what a filter selects. The incidents point into the ends and their loads.
 */
void incidents_find(struct incidents *incidents, const struct end *const *ends, size_t count);
/* Keeps the incidents that have at least one end for which @is_wanted is true. */
void incidents_keep(struct incidents *incidents,
		    bool (*is_wanted)(const struct end *end, const void *context),
		    const void *context);
void incidents_free(struct incidents *incidents);

/* When a failed end failed, by its host's clock. */
uint64_t end_failed_real_ns(const struct end *end);

/* Each replaces the words with whole sentences: what happened, why we think so, what to do. */
void incident_explain(struct strbuf *buf, const struct incident *incident);
void incident_evidence(struct strbuf *buf, const struct incident *incident);
void incident_advise(struct strbuf *buf, const struct incident *incident);
/* Replaces the words with a sentence about the quitters. Returns false if there are none. */
bool incidents_mention_quitters(struct strbuf *buf, const struct incidents *incidents);
/* Adds a short name, such as "python[4711] on node7", "mlx5_0/1 on node7" or "10.0.0.7". */
void buf_add_origin(struct strbuf *buf, const struct origin *origin);

static inline const char *origin_cause_name(const struct origin *origin)
{
	return origin->cause == CAUSE_END ? UNKNOWN_CAUSE : cause_name(origin->cause);
}

static inline bool incident_has_origin(const struct incident *incident)
{
	return incident->origin_count == 1;
}

/* Prints incidents as text or as JSON. */

/* Both print the first @count. The listing has the output, the style and the chosen ends. */
void incidents_print_text(const struct listing *listing, const struct incidents *incidents,
			  size_t count);
void incidents_print_json(const struct listing *listing, const struct incidents *incidents,
			  size_t count);

#endif
