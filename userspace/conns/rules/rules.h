/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that give an end its cause. */
#ifndef RDMT_RULES_H
#define RDMT_RULES_H

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"

enum cause {
#define CAUSE(constant, ...)	CAUSE_##constant,
#include "conns/rules/cause_list.h"
#undef CAUSE
	CAUSE_END
};

/* What must hold, besides the clue. */
enum rule_need {
	IS_ACTIVE	= 1 << 0,
	IS_PASSIVE	= 1 << 1,
	IS_IWARP	= 1 << 2,
	NEVER_CONNECTED	= 1 << 3,
	FIRST_FAILURE	= 1 << 4,	/* nothing had failed before the clue */
	STILL_OPEN	= 1 << 5,	/* at the clue, nobody had begun to close it */
	WITNESSED	= 1 << 6,	/* the rule concludes from what did not happen */
};

/* What a rule's condition looks at, and what its sentences are about. */
struct rule_context {
	const struct end *end;
	const struct clue *clue;	/* NULL for CLUE_NONE */
	const struct progress *now;	/* at the end's last record */
	const struct progress *then;	/* at the clue */
};

struct rule {
	enum cause cause;

	/* The rule fits an end that has such a clue, and meets `needs` and `when`. */
	enum clue_kind clue;
	int code;		/* the clue's; 0: any */
	unsigned int subject;	/* likewise */
	unsigned int needs;
	bool unanswered;	/* the other end can tell which message was lost */
	bool (*when)(const struct rule_context *seen);
	/* If set and false, the cause is only likely. */
	bool (*proven)(const struct rule_context *seen);

	/*
	 * In these, {name} is a fact from facts.c, and [a part in brackets] is left
	 * out unless all of its facts are known.
	 */
	const char *explanation;
	const char *hint;
	const char *doubt;	/* other readings; dropped when the other end decides */
};

/* A row of a list. A rule without a known cause, a clue or both sentences does not compile. */
#define RULE(name, on, what_happened, next_step, ...) \
	{ CAUSE_##name, on, .explanation = "" what_happened, .hint = "" next_step, __VA_ARGS__ }
#define ON(kind, ...)	.clue = CLUE_##kind, ##__VA_ARGS__

/* Each list ends with a rule that has no explanation. The first rule that fits decides. */
extern const struct rule call_rules[];
extern const struct rule resolution_rules[];
extern const struct rule refusal_rules[];
extern const struct rule handshake_rules[];
extern const struct rule direct_rules[];
extern const struct rule transfer_rules[];
extern const struct rule connected_rules[];
extern const struct rule *const rule_lists[];

const char *cause_name(enum cause cause);
/* True if a connection with this cause has worked, so that its outcome is not `failed`. */
bool cause_is_survivable(enum cause cause);

static inline struct rule_context rule_context(const struct end *end, enum clue_kind kind)
{
	const struct clue *clue = end_clue(end, kind);

	return (struct rule_context){ end, clue, &end->now, clue ? &clue->then : &end->now };
}

/* Judges one end by its own records, and by its peer's if it has been paired. */

/* Sets its rule and outcome, and says how far its records can be trusted. It can be repeated. */
void judge_end(struct end *end);

/* What a connecting end waits for, as a word for scripts. */
const char *end_waiting_for(const struct end *end);
/* True if its owner only resolved an address or a route. */
bool end_never_asked(const struct end *end);
const char *outcome_name(enum outcome outcome);

/* How long each phase of a connection took, read from its time line. */

enum phase {
	PHASE_ADDRESS,
	PHASE_ROUTE,
	PHASE_ACCEPT,
	PHASE_HANDSHAKE,
	PHASE_CONNECTED,
	PHASE_CLOSING,
	PHASE_END
};

/* Fails if the end did not finish the phase, or if the records at its edges are missing. */
bool phase_duration(const struct end *end, enum phase phase, uint64_t *ns);
const char *phase_name(enum phase phase);

/* Questions about the GID that a direct end chose. Each returns NULL if there is no answer. */

/* What its index held at that time. */
const struct rdmatrace_gid *chosen_gid(const struct end *end, uint64_t ns);
/* Where the address that had left its index was at that time. */
const struct rdmatrace_gid *moved_gid(const struct end *end, uint64_t ns);
/* Another entry of its port that routers carry: RoCE v2, and IPv4 if there is one. */
const struct rdmatrace_gid *routable_gid(const struct end *end, uint64_t ns);

static inline bool gid_is_link_local(const uint8_t gid[16])
{
	return gid[0] == 0xfe && (gid[1] & 0xc0) == 0x80;
}

/* Compares times at the two ends of a connection, whose hosts' clocks may differ. */

/* Ends that seem to have connected further apart than this have clocks that differ. */
#define CLOCKS_AGREE_NS	(5 * (int64_t)RDMT_NS_PER_SECOND)
/* How long after a QP's failure a sample finds it, at most. */
#define SAMPLE_DELAY_NS	(2 * (int64_t)RDMT_NS_PER_SECOND)

/* How much later than the end its peer connected, by their wall clocks. */
static inline int64_t peer_lag_ns(const struct end *end)
{
	const struct end *peer = end->peer;

	return (int64_t)(peer->start_real_ns + peer->setup_us * RDMT_NS_PER_US -
			 end->start_real_ns - end->setup_us * RDMT_NS_PER_US);
}

/* By how much peer_lead_ns() may be wrong. */
static inline int64_t peer_doubt_ns(const struct end *end)
{
	int64_t lag = peer_lag_ns(end);

	if (end->peer->load == end->load)
		return 0;
	return lag > CLOCKS_AGREE_NS || lag < -CLOCKS_AGREE_NS ? CLOCKS_AGREE_NS :
	       lag < 0 ? -lag : lag;
}

/* How long a time at the peer lies before a time at this end. Negative if it lies after it. */
static inline int64_t peer_lead_ns(const struct end *end, uint64_t own_ns, uint64_t peer_ns)
{
	uint64_t lead = own_ns - end_connected_ns(end) - (peer_ns - end_connected_ns(end->peer));

	if (end->peer->load == end->load)
		return (int64_t)(own_ns - peer_ns);
	return (int64_t)(peer_doubt_ns(end) < CLOCKS_AGREE_NS ? lead - peer_lag_ns(end) : lead);
}

/*
 * What connections reveal about hosts, and what is kept of it when they are gone: which
 * host has an address, and how two hosts' clocks relate. Each table is bounded. What it
 * cannot hold only costs a proof that a message was lost.
 */

/* One moment, by this end's clock and by the peer's. */
struct clock_link {
	uint64_t here_ns;
	uint64_t there_ns;
};

/* An address that belongs to a host. */
struct host_address {
	struct hash_link link;
	const struct load *load;
	struct address address;
};

/* A REJ that arrived for a request that the host knew nothing of. */
struct stray_reject {
	struct hash_link link;
	const struct load *load;	/* NULL: the slot is unused */
	uint64_t tid;
	uint64_t mono_ns;
};

/* All zeros is empty. */
struct hosts {
	struct hash_table addresses;
	struct hash_table clocks;
	struct hash_table strays;
	struct stray_reject *stray_ring;
	size_t strays_seen;
};

/* Takes an end that has been judged and paired. */
void hosts_note_end(struct hosts *hosts, const struct end *end);
/* Takes a record that belongs to no end. */
void hosts_note_record(struct hosts *hosts, const struct load *load,
		       const struct rdmt_event *event);
void hosts_free(struct hosts *hosts);

/* Goes through the loads that have this address, from @previous = NULL until NULL. */
const struct host_address *hosts_with_address(const struct hosts *hosts,
					      const struct address *address,
					      const struct host_address *previous);
bool hosts_clock_link(const struct hosts *hosts, const struct load *here, const struct load *there,
		      struct clock_link *link);
const struct stray_reject *hosts_stray_reject(const struct hosts *hosts, uint64_t tid);

/*
 * Direct ends that do not agree. Two that name each other are paired, and their settings
 * compared. Where only one names the other, they are found among the strays: the direct
 * ends that have no peer.
 */

/* All zeros is empty. */
struct strays {
	struct hash_table by_self;
	struct hash_table by_target;
};

/* Equal for two direct ends that name each other. 0: too little is known of this one. */
uint64_t direct_pairing_key(const struct end *end);
bool direct_ends_name_each_other(const struct end *a, const struct end *b);
/* True if they existed at the same time, or on two hosts, began at about the same time. */
bool direct_ends_overlap(const struct end *a, const struct end *b);

/* Both take any end, and do nothing twice. Remove an end before it is freed. */
void strays_add(struct strays *strays, struct end *end);
void strays_remove(struct strays *strays, struct end *end);
void strays_free(struct strays *strays);

/* Sets the mismatch of a direct end, after it has been paired. */
void find_mismatch(const struct strays *strays, struct end *end);

/*
 * Joins the two ends of a connection by what the request holds: its transaction id,
 * addresses, ports and QP number. Clocks play no part in that. Direct ends belong together if
 * each names the other; of several with the same numbers, those that are closest in time.
 */

/* Ends that may be each other's peers have the same key. 0: this end can have none. */
static inline uint64_t pairing_key(const struct end *end)
{
	if (end->direct)
		return direct_pairing_key(end);
	return end_is(end, RDMATRACE_CONN_ACTIVE | RDMATRACE_CONN_PASSIVE) ? end->tid : 0;
}

/* Sets the peer of each end in a list, which is linked by `next`. Judge them first. */
void pair_ends(struct end *ends);
/* Says for each whether its peer's cause matters to it. */
void weigh_peer_causes(struct end *ends);

/*
 * Finds out which message was lost, when an end got no answer. To prove that one never
 * arrived, the peer must have been recording at the time.
 */

/* Sets lost_message, and peer_load for a request that no end took. Pair the end first. */
void find_lost_message(const struct hosts *hosts, struct end *end);

#endif
