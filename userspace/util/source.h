/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where records come from, and what the ports' counters mean. A "source" is one load of the module
 * on one host, whether it is read live or from captures.
 */
#ifndef RDMT_UTIL_SOURCE_H
#define RDMT_UTIL_SOURCE_H

#include "util/util.h"

/*
 * source.c: facts
 *
 * A "fact" is one line of text about a host at one time, such as "port mlx5_0/1 state ACTIVE". The
 * facts cover its ports, their error counters, and the module's status; see docs/format.md.
 */

/* The size limit of a host's facts, which must fit in one pcapng option. */
#define RDMT_FACTS_MAX	60000

/* The `state` of a port that --no-sample names. */
#define RDMT_FACT_NOT_ASKED	"not asked"

enum rdmt_fact_kind {
	RDMT_FACT_PORT,		/* a port's driver, firmware, state and so on */
	RDMT_FACT_COUNTER,	/* an error counter; if it is 0, only one of the link */
	RDMT_FACT_STATUS,	/* a line of the module's `status` */
	RDMT_FACT_KIND_END
};

/* One parsed line. Its strings are untrusted, but printable ASCII. */
struct rdmt_fact {
	enum rdmt_fact_kind kind;
	char port[80];		/* "mlx5_0/1"; empty for RDMT_FACT_STATUS */
	char key[64];
	char value[512];
};

/* Zeroed if nothing is known. */
struct rdmt_facts {
	__u64 real_ns;		/* when the facts were read */
	char *text;		/* without a NUL */
	size_t size;
};

/* Adds a line, unless it would exceed RDMT_FACTS_MAX. The strings may be untrusted. */
void rdmt_facts_add(struct rdmt_facts *facts, enum rdmt_fact_kind kind, const char *port,
		    const char *key, const char *value);
/* Parses the next fact, or returns false after the last. Start with a cursor of 0. */
bool rdmt_facts_next(const struct rdmt_facts *facts, size_t *cursor, struct rdmt_fact *fact);
/* The keys of `status` that list probes or whole modules that do not work, and then NULL. */
extern const char *const rdmt_missing_probe_keys[];
/* True if the status in the facts has one of those keys. */
bool rdmt_facts_lack_probes(const struct rdmt_facts *facts);
void rdmt_facts_free(struct rdmt_facts *facts);

/* Writes the facts as a capture's comment, under a short heading, and returns the length. */
size_t rdmt_facts_describe(const struct rdmt_facts *facts, char *text);
/* Parses an untrusted comment of a capture. Returns false if it holds no facts. */
bool rdmt_facts_parse(struct rdmt_facts *facts, const char *text, size_t size);

/* source.c: how a capture was saved */

/* What filters may have left out of a capture. */
enum rdmt_omission {
	RDMT_OMITS_CONNECTIONS	= BIT(0),	/* whole connections, or their first records */
	RDMT_OMITS_EVENTS	= BIT(1),	/* any record of a connection, even its last */
};

#define RDMT_FILTER_NOTE_MAX	512

/* A capture's note of the filters that its records have passed through. */
struct rdmt_filter_note {
	unsigned int omissions;			/* enum rdmt_omission */
	char text[RDMT_FILTER_NOTE_MAX];	/* the options, in printable ASCII, for people */
};

/* How a capture's records were saved. A "rotation" is the files that one run of -w -C writes. */
struct rdmt_saved {
	const struct rdmt_filter_note *filters;	/* NULL: none */
	__u64 series;	/* an id that all files of one rotation share; 0: not rotated */
	__u64 earlier;	/* how many records of the series came before this file's */
};

/* Appends to the note's text, which ends in "..." if it overflows. */
void rdmt_note_append(struct rdmt_filter_note *note, const char *separator, const char *text);
/*
 * Returns a permanent copy of two notes combined. Equal notes share one copy, so they can be
 * compared by address. Either note may be NULL; if both are, so is the result.
 */
const struct rdmt_filter_note *rdmt_note_join(const struct rdmt_filter_note *first,
					      const struct rdmt_filter_note *then);

/* source.c: sources */

#define RDMT_SOURCES_MAX	65536

/* A source's "sight": the kinds of thing that it records. The lack of any other proves nothing. */
enum rdmt_sight {
	RDMT_SEES_MESSAGES	= BIT(0),	/* ib_cm's messages, sent and received */
	RDMT_SEES_CALLS		= BIT(1),	/* rdma_cm's calls and events */
	RDMT_SEES_OWNERS	= BIT(2),	/* a record's end and owner, from a table of ends */
	RDMT_SEES_COMPLETIONS	= BIT(3),	/* the completions of the kernel's QPs */

	RDMT_MODULE_SEES	= RDMT_SEES_MESSAGES | RDMT_SEES_CALLS | RDMT_SEES_OWNERS |
				  RDMT_SEES_COMPLETIONS,
};

/* One load of the module on one host. The strings are untrusted, and end in a NUL. */
struct rdmt_source {
	unsigned int index;	/* counts the sources in the order of their appearance, from 0 */
	unsigned int major;	/* major and minor are the version of the record format */
	unsigned int minor;
	unsigned int sees;	/* enum rdmt_sight */
	__u8 load_id[16];
	char host[73];
	char kernel[73];
	char release[33];	/* of the module */
	bool redacted;		/* the names and addresses are stand-ins */
	struct rdmt_facts facts;	/* the latest; reading on may replace them */
};

/* An event and where it came from, as the input hands it out. */
struct rdmt_item {
	struct rdmt_event event;
	const struct rdmt_source *source;
	const struct rdmt_filter_note *filters;	/* of the event's capture; NULL: none */
};

/* This leaves out a P_Key's top bit, which only says whether the port is a full member. */
#define PKEY_MASK	0x7fff

/* The record's time on its load's monotonic clock. */
static inline uint64_t record_ns(const struct rdmt_event *event)
{
	return le64_to_cpu(event->header->mono_ns);
}

/* True for a record from a time of which the module has overwritten other records. */
static inline bool is_before_horizon(const struct rdmt_event *event)
{
	return le16_to_cpu(event->header->flags) & RDMATRACE_BEFORE_HORIZON;
}

/* A hash of an owner within its load: a process, or a kernel consumer with one peer. */
static inline uint64_t rdmt_owner_key(uint32_t pid, const char name[RDMATRACE_OWNER_LEN],
				      const uint8_t peer[16])
{
	if (pid)
		return hash_number(0, pid);
	return hash_bytes(hash_text(1, name, RDMATRACE_OWNER_LEN), peer, 16);
}

static inline uint64_t rdmt_owner_key_of(const struct rdmatrace_conn *conn)
{
	return rdmt_owner_key(le32_to_cpu(conn->pid), conn->owner, conn->dst);
}

/* The size of a part of a record, with the padding after it. */
static inline size_t padded(size_t size)
{
	return (size + RDMATRACE_ALIGN - 1) / RDMATRACE_ALIGN * RDMATRACE_ALIGN;
}

/* Consecutive records from the module, not yet parsed. The last may be incomplete. */
struct rdmt_span {
	const __u8 *at;
	const __u8 *end;
	const struct rdmt_source *source;
};

/* Returns the permanent copy for this load id, made if it is new. Exits if there are too many. */
const struct rdmt_source *rdmt_source_intern(const struct rdmt_source *source);
/* Returns NULL beyond the last source. */
const struct rdmt_source *rdmt_source_at(unsigned int index);
unsigned int rdmt_source_count(void);
void rdmt_sources_free(void);

/* Takes ownership of @facts, and gives them to the source unless it has newer ones. */
void rdmt_source_learn(const struct rdmt_source *source, struct rdmt_facts *facts);
/* Says which source is the module that is loaded on this host, and how to read its facts. */
void rdmt_source_set_live(const struct rdmt_source *source,
			  void (*read)(const void *context, struct rdmt_facts *facts),
			  const void *context);
/* Reads the live source's facts again, if there is a live source. */
void rdmt_live_source_refresh(void);

/* The hooks by which --redact changes sources and facts before any other code sees them. */
struct rdmt_redactor {
	void (*source)(struct rdmt_source *source);	/* for each new source; must keep `index` */
	void (*facts)(struct rdmt_facts *facts);	/* whenever a source gets new facts */
};

/* Keeps the pointer. NULL removes the hooks. */
void rdmt_sources_set_redactor(const struct rdmt_redactor *hooks);

/* A capture describes a source, and how its records were saved, in one line of KEY=VALUE. */
#define RDMT_DESCRIPTION_MAX	(RDMT_FILTER_NOTE_MAX + 1152)
size_t rdmt_source_describe(const struct rdmt_source *source, const struct rdmt_saved *saved,
			    char text[RDMT_DESCRIPTION_MAX]);
/* These two take the whole untrusted line. The first returns false if it is no description. */
bool rdmt_source_parse(struct rdmt_source *source, const char *text, size_t size);
struct rdmt_saved rdmt_saved_parse(const char *text, size_t size);

/* counters.c: what the drivers' error counters mean */

enum rdmt_symptom {
	/* These count the port's QPs that failed as requesters, by completion status. */
	RDMT_RETRY_EXCEEDED,		/* RETRY_EXC_ERR (12) */
	RDMT_RNR_RETRY_EXCEEDED,	/* RNR_RETRY_EXC_ERR (13) */
	RDMT_ACCESS_DENIED,	/* REM_ACCESS_ERR (10) */
	RDMT_REQUEST_FAILED,	/* another status */
	/* This counts the QPs that failed as responders, over a bad key, length or request. */
	RDMT_RESPONSE_FAILED,
	/*
	 * These count error completions that no counter above explains. A QP may have failed, but
	 * mlx5 also counts the request that is under way when its owner moves a QP to ERR.
	 */
	RDMT_REQUEST_ERROR,
	RDMT_RESPONSE_ERROR,
	/* These do not mean that a QP has failed. */
	RDMT_RETRANSMITTED,	/* an acknowledgment did not come in time */
	RDMT_RNR_RETRIED,	/* a request was repeated after an RNR NAK */
	RDMT_NO_RECEIVE,	/* a message found no receive posted on this port */
	RDMT_RESENT_EARLY,	/* an adapter sent a packet again without awaiting the time-out */
	RDMT_OUT_OF_ORDER,
	RDMT_PAUSED,		/* microseconds for which pause frames held the port back */
	RDMT_NOTIFIED,		/* a congestion notice (CNP) made a QP lower its rate */
	RDMT_WAITED,		/* ticks in which the port had data to send, but no credit */
	RDMT_LINK_DOWNED,
	RDMT_LINK_ERRORS,
	RDMT_SYMPTOM_END
};

/* The meanings of counters that are no symptom by themselves. They continue enum rdmt_symptom. */
enum {
	RDMT_DROPPED = RDMT_SYMPTOM_END,	/* packets or requests, perhaps harmlessly */
	RDMT_REQUEST_TOTAL,	/* completions with any error, even a flush */
	RDMT_RESPONSE_TOTAL,
	RDMT_REQUEST_FLUSHED,
	RDMT_RESPONSE_FLUSHED,
	RDMT_MEANING_END
};

struct rdmt_counter_kind {
	const char *name;	/* of its file in sysfs */
	unsigned int meaning;	/* from either enum above */
};

/* True for the counters of a link's losses and errors. */
static inline bool rdmt_counter_is_of_link(const struct rdmt_counter_kind *kind)
{
	return kind->meaning == RDMT_LINK_DOWNED || kind->meaning == RDMT_LINK_ERRORS;
}

struct rdmt_symptoms {
	uint64_t count[RDMT_SYMPTOM_END];
	/* For each symptom, the counter that rose most; empty if the count is 0. */
	char counter[RDMT_SYMPTOM_END][RDMATRACE_COUNTER_LEN];
	bool counts_retries;	/* the port has counters for statuses 12 and 13 */
};

/* Sums up a port.counters record. A failure that raised several counters is counted once. */
void rdmt_symptoms_of(struct rdmt_symptoms *symptoms, const struct rdmt_event *event);
/* Returns true if a QP has failed, or the link has gone down or has errors. */
bool rdmt_symptoms_are_errors(const struct rdmt_symptoms *symptoms);
/* Returns true for those too after which a QP only may have failed. */
bool rdmt_symptoms_may_be_errors(const struct rdmt_symptoms *symptoms);

/* Symptoms hold a job back if the delays that they cause are this part of the time, or more. */
#define RDMT_SLOW_SHARE	10

/* The delay that one count stands for, where no QP's setting tells; 0 if it is no delay. */
extern const uint32_t rdmt_symptom_delay_ns[RDMT_SYMPTOM_END];

/* Returns true for a rise of a congestion counter that is too small to be worth a record. */
bool rdmt_rise_is_routine(const struct rdmt_counter_kind *kind, uint64_t increase, uint64_t ns);
/* Returns NULL if the name is not that of a known error counter. */
const struct rdmt_counter_kind *rdmt_counter_named(const char *name);
/* Returns how far a counter rose between two readings, even if it wrapped or was reset. */
uint64_t rdmt_counter_increase(uint64_t before, uint64_t now);

#endif
