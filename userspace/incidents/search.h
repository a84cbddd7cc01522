/* SPDX-License-Identifier: GPL-2.0 */
/* Which device of which host has an address, and which ends each device has had. */
#ifndef RDMT_INCIDENTS_SEARCH_H
#define RDMT_INCIDENTS_SEARCH_H

#include "conns/track/end.h"
#include "incidents/incidents.h"

/* A device of a host that sent a capture, or else an address. */
struct place {
	struct hash_link link;
	const struct load *load;	/* NULL: only its address is known */
	uint16_t dev;
	const struct end *resident;	/* any of its ends, or NULL */
	const struct end **connected;	/* its ends that were connected, oldest first */
	size_t connected_count;
};

/* All zeros is empty. */
struct places {
	struct hash_table all;
	struct hash_table addresses;
	bool several_loads;
};

void places_index(struct places *places, const struct end *const *ends, size_t count);
void places_free(struct places *places);

struct place *place_of_device(struct places *places, const struct load *load, uint16_t dev);
struct place *place_of(struct places *places, const struct end *end);
/* Returns NULL if the end names no peer. */
struct place *place_of_peer(struct places *places, const struct end *end);

static inline uint64_t place_key(const struct place *place)
{
	return place->link.hash;
}

/* Stands for the place's host. In one host's records, each device plays the part of a host. */
static inline uint64_t place_host_key(const struct places *places, const struct place *place)
{
	return place->load && places->several_loads ? hash_number(1, (uintptr_t)place->load) :
						      place_key(place);
}

/* The owners of the ends, how each one left, and which of them went down together. */

enum leaving {
	LEFT_QUIETLY,	/* it closed its QPs, finished or was told to stop, if it left at all */
	LEFT_BY_ERROR,	/* an exit status or SIGABRT: how programs answer a failure */
	LEFT_KILLED,
	LEFT_CRASHED,	/* a signal that only its own code brings about */
};

/* A process, or a kernel consumer, which never leaves. */
struct process {
	struct hash_link link;
	const struct end *last;		/* the end that shows best how it left; NULL: it has not */
	uint64_t left_ns;		/* monotonic */
	uint64_t first_real_ns;		/* when its first end began */
	enum leaving leaving;
	bool exited;			/* it was seen to exit, not only to close all its ends */
	bool has_open_end;
	bool watched;			/* a failed transfer of it would have shown */
	bool first_to_go;		/* no peer closed a QP that it still had */

	/* Those that left, and were connected or of one job, form a tree: a crew. */
	struct process *crew;		/* NULL for its root */
	bool has_absent_peer;		/* in the root: some member's peer is not in the input */

	struct failure *failures;	/* latest first */
	struct failure *port_failure;	/* a failure that its port counted just as it left */
	struct suspect *departure;
};

/* All zeros is empty. */
struct processes {
	struct hash_table table;
	struct process **all;
	size_t count;
};

void processes_index(struct processes *processes, const struct end *const *ends, size_t count);
void processes_free(struct processes *processes);

struct process *process_of(struct processes *processes, const struct end *end);
/* True if the end lasted until its owner left. */
bool went_with(const struct process *process, const struct end *end);
struct process *crew_of(struct process *process);
void crews_join(struct process *a, struct process *b);

/* Of two ends that are set up differently, finds the one that differs from everybody else. */

struct inquest;

/* All zeros is empty. It is filled when it is first needed. */
struct settings {
	struct hash_table tallies;
	struct hash_table counted;
	bool filled;
};

/* True if its QP could not be connected because only one of the two GIDs is IPv4. */
bool gid_families_differ(const struct end *end);

/*
 * The search for origins. Each failure is blamed on one suspect: a process, a port, a host or a
 * service. A suspect that is the effect of another is then put under that one. Each tree that
 * results is an incident, and its root is the origin. The steps are:
 *
 *	accuse.c	a failure's own verdict, or its peer's, names the suspect
 *	silence.c	where nobody answered, the place that explains most failures is the suspect
 *	effects.c	records show that a suspect is the effect of another
 *	siblings.c	silent addresses that seem to be one host's become one suspect
 *	contest.c	of the suspects that are left in one job, evidence and then order decide
 *
 * They use these words:
 *
 *	place		a device of a host, or a bare address if its host sent no capture
 *	absent		said of a host whose records are not in the input, or end too soon
 *	witness		the end that shows a suspect best
 *	episode		failures of one suspect, with no pause of EPISODE_NS between them
 *	rivals		suspects of which any may be the origin; users see them as candidates
 *	departure	the suspect that stands for a process's exit, or the close of its last QP
 *	closer		a departure, or the suspect for a process that closed a QP and went on
 *	crew		processes that left, and were connected to each other or of one job
 *	kin		ends of one job, or without a job's id, of one program and user
 *	patience	how long a QP retries before it fails with status 12
 */

/* After so long without a failure, the next one at the same place is a new incident. */
#define EPISODE_NS	(300 * RDMT_NS_PER_SECOND)
/* A job can hang until its watchdog ends it, which commonly takes up to half an hour. */
#define HANG_NS		(2100 * RDMT_NS_PER_SECOND)

/* How much speaks for a suspect, apart from its time. */
enum strength {
	NO_SUSPICION,	/* a process that left quietly, and that nobody missed */
	DOUBTFUL,	/* its QP seems to have gone first, but that is not certain */
	PLAIN,		/* any member of a job that goes down looks like this */
	ACCUSED,	/* others failed because of it */
	CONSPICUOUS,	/* it crashed, or lived on while several hosts could not reach it */
	SELF_EVIDENT,	/* its own records show a fault that no other can have caused */
};

struct suspect {
	struct hash_link link;
	enum origin_kind kind;
	enum strength strength;
	const struct end *witness;
	const struct place *place;	/* NULL: the witness's own place, or many */
	bool is_peer;			/* the suspect is the witness's peer */
	bool proven;			/* it is a fault, though perhaps not the origin */
	bool widespread;		/* it is the same on several hosts */
	bool on_several_devices;
	bool of_several_processes;
	bool of_several_programs;	/* or of several jobs */
	bool absent;			/* no records show what it did at the time */
	struct process *process;	/* for ORIGIN_PROCESS */
	struct instant at;
	uint64_t first_ns;		/* these two are guesses at the true time; see skew.h */
	uint64_t last_ns;
	uint64_t slack_ns;		/* it may have happened so much earlier */
	uint64_t failures;		/* how many are blamed on it */
	const struct end *accuser;	/* the first of those on another process or host */
	struct process *leaver;		/* of an absent host's peers, the one that left first */

	struct suspect *above;		/* NULL for a root */
	struct suspect *rival;		/* the next that may as well be the origin */
	struct suspect *last_rival;
	struct suspect *sibling;	/* another address of what seems to be the same host */
	struct process *crew;		/* a member of the crew that it took down */
	const struct suspect *runner_up;	/* the first suspect that lost to it by order */
	bool outweighed_others;		/* it beat a suspect that was not surely later */
	bool explained;			/* records show it to be an effect */
	bool after_broken_qp;		/* a process that left because a QP in use had failed */
	bool is_origin;			/* it is the origin, or a candidate */
	bool in_doubt;			/* it also seems to be the effect of its own effects */
	size_t incident;		/* its number, from 1 */
};

struct failure {
	struct hash_link link;
	const struct end *end;
	uint64_t mono_ns;
	uint64_t guess_ns;
	struct failure *next;		/* the same process's previous failure */
	struct failure *follows;	/* the peer's failure, if that explains this one */
	struct suspect *suspect;
	/* If nobody answered: the ends that it may have been. Only a port's failure has several. */
	const struct end **unanswered;
	size_t unanswered_count;
};

struct inquest {
	const struct end *const *ends;
	size_t end_count;
	struct skews skews;
	struct places places;
	struct processes processes;
	struct failure *failures;	/* oldest first */
	size_t failure_count;
	struct hash_table failures_by_end;
	struct suspect **suspects;
	size_t suspect_count;
	struct hash_table suspects_by_key;
};

/* What an incident's sentences say, beyond its origins and counts. */
struct grounds {
	const struct end *accuser;	/* an end that failed because of the origin, or NULL */
	uint64_t failures;		/* that point straight at the origin */
	size_t accusing_hosts;
	size_t parts;			/* ports or addresses of the one origin */
	uint64_t lead_ns;		/* before the next suspect, if only order decided */
	uint64_t spread_ns;		/* from the first candidate to the last */
	bool outweighed_others;
	bool absent;
	bool widespread;
	bool watched;			/* a failed transfer of the origin would have shown */
};

/* The steps, in their order. */
void accuse(struct inquest *inquest);
void explain_silence(struct inquest *inquest);
void link_effects(struct inquest *inquest);
void merge_silent_hosts(struct inquest *inquest);
void hold_contests(struct inquest *inquest);

/* What the steps share. */
void blame_locally(struct inquest *inquest, struct failure *failure);
uint64_t target_key(const struct place *place, unsigned int port);
uint64_t silence_key(const struct place *place, const struct end *accuser, bool absent);
struct suspect *eldest_sibling(struct suspect *suspect);

/* Returns the one with this key whose episode includes the time, or NULL. */
struct suspect *suspect_find(const struct inquest *inquest, enum origin_kind kind, uint64_t key,
			     uint64_t guess_ns);
/* Finds that one and extends its episode, or adds it. */
struct suspect *suspect_get(struct inquest *inquest, enum origin_kind kind, uint64_t key,
			    const struct end *witness, struct instant at);
/*
 * The suspect for the end's owner: its departure if the end lasted until then, else its closing of
 * this end.
 */
struct suspect *suspect_closer(struct inquest *inquest, const struct end *end);
struct suspect *suspect_root(struct suspect *suspect);
/* Makes a root the effect of another suspect. Returns false if that is its own effect. */
bool suspect_put_under(struct suspect *root, struct suspect *cause);
/* Makes one root of two, either of which may be the origin. */
void suspects_tie(struct suspect *a, struct suspect *b);
void suspect_strengthen(struct suspect *suspect, enum strength strength);

struct failure *failure_of(const struct inquest *inquest, const struct end *end);
void failure_blames(struct failure *failure, struct suspect *suspect);
struct suspect *suspect_of(const struct failure *failure);
uint64_t end_failed_ns(const struct end *end);

/* A rank cannot do without any of its direct ends, even one that never connected. */
static inline bool end_was_in_use(const struct end *end)
{
	return end_was_connected(end) || end->direct || end->role == ROLE_PORT;
}

static inline bool end_lost_its_port(const struct end *end)
{
	return end_fault_side(end) == FAULT_PORT;
}

/* What the files of the inquest's first step, accuse(), share. */

struct accusation {
	struct inquest *inquest;
	struct settings settings;
};

/* True if the peer's QP had stopped early enough to be why the end failed at @failed_ns. */
bool peer_explains_silence(const struct end *end, uint64_t failed_ns);

#endif
