/* SPDX-License-Identifier: GPL-2.0 */
/* One local end of a connection: all that its records have said so far, and its verdict. */
#ifndef RDMT_TRACK_END_H
#define RDMT_TRACK_END_H

#include <sys/queue.h>

#include "util/source.h"
#include "util/util.h"

struct address {
	uint8_t bytes[16];
	uint16_t port;
	uint8_t family;		/* enum rdmatrace_family */
};

/* How far an end had come at one record. */
struct progress {
	uint32_t milestones;
	uint16_t sent;
	uint16_t received;
	uint16_t step;
	uint16_t retries;
};

/* The comment beside a kind says what a clue's `code` holds and, after ";", its `subject`. */
enum clue_kind {
	CLUE_NONE,
	CLUE_ADDR_FAILED,	/* -errno; the call, or 0 for an event */
	CLUE_ROUTE_FAILED,	/* -errno */
	CLUE_CALL_FAILED,	/* -errno; the call */
	CLUE_QP_FAILED,		/* -errno; the state that it did not reach */
	CLUE_CONNECT_ERROR,	/* -errno */
	CLUE_SEND_FAILED,	/* wc_status; the message */
	CLUE_RESENT,		/* ; the message */
	CLUE_TIMED_OUT,		/* the CM state, or 0; the message, or 0 on iWARP */
	CLUE_REJECTED,		/* reason, SIDR status or (iWARP) -errno; the message */
	CLUE_REJECT_SENT,	/* reason or SIDR status; the message */
	CLUE_REJECT_CALLED,	/* reason */
	CLUE_CONSUMER_REFUSED,	/* -errno */
	CLUE_CMA_REFUSED,	/* -errno */
	CLUE_NO_LISTENER,
	CLUE_DROPPED,		/* -errno */
	CLUE_EARLY_DREQ,
	CLUE_NEIGHBOUR_CHANGED,
	CLUE_DEVICE_REMOVED,	/* the remover's pid */
	CLUE_QP_BROKE,		/* the event */
	CLUE_BROKE,		/* the completion's status, or 0; see breakage.h */
	CLUE_CQ_BROKE,
	CLUE_PORT_DOWN,
	CLUE_DEVICE_FAILED,
	CLUE_GID_DELETED,
	CLUE_STALLED,
	CLUE_LOOPING,		/* `tries` counts the rounds */
	CLUE_VERB_FAILED,	/* -errno; enum rdmt_verb_kind */
	CLUE_JOIN_FAILED,	/* the status of the answer */
	CLUE_DESTROYED,		/* the fatal signal; whether it was exiting, with status `tries` */
};

/*
 * A clue is what is kept of a record that may explain a failure. An end keeps at most
 * one of each kind, and a healthy end has none.
 */
struct clue {
	struct clue *next;
	uint64_t mono_ns;
	struct progress then;
	int32_t code;
	uint16_t subject;
	uint16_t tries;		/* of the message; 0: unknown */
	uint16_t data_size;
	uint8_t kind;
	uint8_t type;		/* of the record */
	char name[16];		/* a network interface, or who removed the device */
	uint8_t data[];		/* private data, or struct rdmatrace_listener[] */
};

enum outcome {
	OUTCOME_CONNECTING,
	OUTCOME_ESTABLISHED,
	OUTCOME_CLOSED,
	OUTCOME_FAILED,
	OUTCOME_UNKNOWN,
	OUTCOME_END
};

/* How far an end's transfers were observed. */
enum transfers {
	TRANSFERS_NONE,		/* it never had a connected QP */
	TRANSFERS_UNSEEN,
	TRANSFERS_SAMPLED,	/* its port's counters were read all the while */
	TRANSFERS_TRACED,	/* the module saw its completions */
};

enum closer { CLOSER_UNKNOWN, CLOSED_LOCALLY, CLOSED_BY_PEER };

/* What became of the owner, as far as the destruction of its QP shows. */
enum owner_ending { OWNER_GOES_ON, OWNER_FINISHED, OWNER_STOPPED, OWNER_FAILED };

/* A setting in which two direct ends differ. */
struct mismatch {
	enum {
		NO_MISMATCH,
		NAMES_ANOTHER_QP,
		PEER_NAMES_ANOTHER_QP,
		OTHER_PSN,
		OTHER_MTU,
		OTHER_PKEY,
		OTHER_ROCE_VERSION,
	} kind;
	uint32_t own;
	uint32_t peers;
};

/* What only a direct end has. */
struct direct {
	struct hash_link by_self;	/* among the strays; see rules/mismatch.h */
	struct hash_link by_target;
	struct end *end;
	struct rdmatrace_path path;
	struct mismatch mismatch;
	bool stray;
	bool is_ready;			/* it has reached RTS */
};

/* An end's flags, beyond enum rdmatrace_conn_flag. */
enum end_flag {
	END_CALL	= 1 << 8,	/* a failure that belongs to no connection */
	END_PORT	= 1 << 9,	/* a port's counters show a failure, but not whose */
};

struct connection;
struct end_key;
struct load;
struct rule;
struct storm;
struct timeline;

/* An attempt to connect, or any other rdma_cm id. There can be millions: keep it small. */
struct end {
	/* Where the tracker and the pipeline keep it. */
	struct hash_link by_serial;
	struct end_key *keys;		/* others than its serial */
	struct connection *connection;
	struct end *next;		/* in that connection */
	uint64_t order;			/* counts the ends as they appear in the input */

	TAILQ_ENTRY(end) queue;
	TAILQ_ENTRY(end) of_load;

	/* What its records say. */
	struct load *load;
	uint64_t serial;
	uint64_t tid;
	uint64_t start_ns;		/* monotonic, as are the next six */
	uint64_t last_ns;
	uint64_t spoke_ns;		/* it sent its request, or its answer; 0: not seen */
	uint64_t rtu_ns;		/* it sent these; likewise */
	uint64_t dreq_ns;
	uint64_t drep_ns;
	uint64_t got_dreq_ns;
	uint64_t start_real_ns;
	uint64_t tagged_ns;		/* monotonic: its first record with a storm_tag */
	uint64_t ended_ns;		/* monotonic: it ended or began to close; 0: not seen */
	struct direct *direct;		/* or NULL */
	struct clue *clues;
	struct timeline *timeline;	/* only for -v */
	struct progress now;
	struct address src;
	struct address dst;
	char owner[RDMATRACE_OWNER_LEN];
	uint32_t pid;
	uint32_t uid_plus_one;
	uint32_t cgroup;		/* see jobs.h */
	uint32_t netns;
	uint32_t qpn;
	uint32_t remote_qpn;
	uint32_t setup_us;
	uint32_t resolve_us;
	uint32_t patience_ms;		/* how long its QP retries; 0: unknown, or for ever */
	uint32_t cqns[2];
	uint32_t recent_steps;		/* bit N: step now.step - N was seen */
	uint32_t matched;		/* the filter's criteria that any of its records met */
	uint16_t steps_seen;
	uint16_t nvme_qid_plus_one;
	uint16_t dev;			/* in its load's devs, from 1; 0: unknown */
	uint16_t flags;			/* enum rdmatrace_conn_flag and enum end_flag */
	uint8_t storm_tag;
	uint8_t port;			/* of the device; 0: unknown */
	enum closer closer : 2;
	enum owner_ending owner_ending : 2;
	bool failed_in_closing : 1;	/* a completion did, which is no failure of the end */
	bool taken_away : 1;		/* its owner did not destroy its QP, nor exit */
	bool has_cqns : 1;
	bool completions_traced : 1;
	bool last_before_horizon : 1;
	bool last_filtered : 1;		/* the capture of its last record may lack later ones */
	bool last_is_snapshot : 1;
	bool taken_by_cm : 1;		/* ib_cm has given it a local id */
	bool pieced : 1;		/* its records were not all made from one entry */
	bool evicted : 1;		/* the module has stopped following it */
	bool lingering : 1;		/* it is over, but the tracker waits for late records */

	/* Its verdict. */
	bool start_seen : 1;		/* start_ns is when it really began */
	bool witnessed : 1;		/* a milestone that it lacks was really not reached */
	bool current : 1;		/* nothing after its last record is missing */
	bool complete : 1;		/* no record of it is missing */
	bool likely : 1;		/* its cause rests on counters or on timing */
	enum transfers transfers : 2;
	uint8_t outcome;
	uint8_t lost_message;		/* proven never to have arrived, or 0 */
	const struct rule *announced;	/* the rule whose verdict `watch` has printed */
	const struct rule *rule;	/* the one that gave its cause, or NULL */
	const struct end *peer;		/* the other end, if it is in the input */
	const struct rule *peer_rule;	/* its rule, unless that came too late to matter here */
	const struct load *peer_load;	/* the other end's host, which may be known without it */
	struct storm *storm;		/* whose row it shares, or NULL */
};

struct end *end_new(struct load *load, uint64_t serial);
/* Takes a record of this end. Returns false, and changes nothing, if it has had it before. */
bool end_update(struct end *end, const struct rdmt_item *item);
void end_free(struct end *end);

/* Returns the end's clue of this kind, or NULL. */
const struct clue *end_clue(const struct end *end, enum clue_kind kind);
/* True if it tried to connect, or was connected to, unlike a listener or an unused id. */
bool end_is_attempt(const struct end *end);
/* True if only late messages can still follow. */
bool end_is_over(const struct end *end);
/* Returns NULL if it is not known. */
const char *end_role(const struct end *end);
bool address_is_any(const struct address *address);
bool address_same_host(const struct address *a, const struct address *b);

/* The first message that the end sent in its handshake: a request, or a REP. */
static inline enum rdmt_cm_attr opening_message(const struct progress *progress)
{
	if (progress->sent & RDMT_MSG(REP))
		return RDMT_CM_REP;
	return progress->sent & RDMT_MSG(SIDR_REQ) ? RDMT_CM_SIDR_REQ : RDMT_CM_REQ;
}

/* Has all of an end that has left the cache fetched at once, instead of line by line. */
static inline void end_prefetch(const struct end *end)
{
	const size_t cache_line = 64;

	for (size_t at = 0; at < sizeof(*end); at += cache_line)
		__builtin_prefetch((const char *)end + at);
	__builtin_prefetch((const char *)(end + 1) - 1);
}

/* True if the end has at least one of these flags. */
static inline bool end_is(const struct end *end, unsigned int any_flag)
{
	return end->flags & any_flag;
}

/* True if it had reached at least one of these milestones. */
static inline bool reached(const struct progress *progress, uint32_t any_milestone)
{
	return progress->milestones & any_milestone;
}

/* How an end's QP was set up, and when and how its use ended. */

/* When it began to carry data; its start, if that is not known. */
static inline uint64_t end_connected_ns(const struct end *end)
{
	return end->start_ns + end->setup_us * RDMT_NS_PER_US;
}

/* True if it has or had a connected QP. One older than the module may not say so. */
static inline bool end_was_connected(const struct end *end)
{
	if (end_is(end, RDMATRACE_CONN_DATAGRAM | END_CALL | END_PORT))
		return false;
	return reached(&end->now, RDMATRACE_ESTABLISHED) ||
	       (end_is(end, RDMATRACE_CONN_PARTIAL) && end->qpn &&
		!reached(&end->now, RDMATRACE_DID_CONNECT | RDMATRACE_GOT_REQUEST));
}

/*
 * That an end's QP has failed can show in a completion, in the QP's state, or in its port's
 * counters. All of it is merged into one clue, CLUE_BROKE, whose time is the earliest by
 * which the QP had certainly failed.
 */

/* The clue's `subject` is a set of these. */
enum evidence {
	SEEN_IN_COMPLETION	= 1 << 0,
	SEEN_IN_ERR		= 1 << 1,
	SEEN_IN_COUNTERS	= 1 << 2,
	HAD_RECEIVED		= 1 << 3,	/* by its PSN; with neither, that is not known */
	HAD_NOT_RECEIVED	= 1 << 4,
	/* Why the counters are taken to mean this QP, if it was not seen to fail. */
	ENDED_JUST_THEN		= 1 << 5,
	WAS_THE_ONLY_QP		= 1 << 6,
	ONE_OF_SEVERAL		= 1 << 7,	/* that ended then, with one owner and one peer */
};

/* The clue's data. */
struct breakage {
	uint32_t vendor_err;
	uint32_t suspects;	/* the QPs among which the counter cannot tell */
	uint64_t increase;
	char counter[RDMATRACE_COUNTER_LEN];
};

/* @status is that of the completion, or 0 if it is not known. */
void breakage_add(struct end *end, uint64_t ns, unsigned int status, unsigned int evidence,
		  const struct breakage *details);
struct breakage breakage_of(const struct clue *clue);

/* The time by which the end's QP is known to have failed in any way; 0 if it is not. */
uint64_t end_broken_ns(const struct end *end);
/* When its QP stopped answering, because it failed or was closed; 0 if it has not. */
uint64_t end_stopped_ns(const struct end *end);

/* An end's records in short, for -v. */

/* One line of a time line. */
struct moment {
	uint64_t mono_ns;
	uint64_t duration_ns;
	const struct rdmt_names *names;	/* for the subject; NULL if there is none */
	struct progress then;
	int32_t code;			/* -errno, or else a status, a reason or a signal */
	uint32_t subject;		/* the event, call, message or state */
	uint8_t type;			/* of the record */
	uint8_t retries;
	bool duplicate;
	bool error;
};

/* One allocation, so free() frees it. */
struct timeline {
	size_t count;
	size_t omitted;
	struct moment moments[];
};

struct timeline *timeline_new(void);
void timeline_note(struct end *end, const struct progress *then, const struct rdmt_event *event);
/* For a record of its port or device, which is none of the end's own steps. */
void timeline_note_outside(struct end *end, const struct rdmt_event *event);

#endif
