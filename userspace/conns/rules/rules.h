/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that give an end its cause. */
#ifndef RDMT_RULES_H
#define RDMT_RULES_H

#include <errno.h>

#include "conns/track/track.h"

enum cause {
#define CAUSE(constant, ...)	CAUSE_##constant,
#include "conns/rules/cause_list.h"
#undef CAUSE
	CAUSE_END
};

/*
 * Whose fault a verdict points at, from the one that tells least to the one that tells most. Of a
 * connection's two failures, `incidents` goes by the one that tells more.
 */
enum fault_side {
	FAULT_EFFECT = 1,	/* the end only suffered from what its peer did */
	FAULT_UNANSWERED,	/* it got no answer, which may be anybody's fault */
	FAULT_PEER,		/* the peer refused */
	FAULT_OWN,
	FAULT_PORT,		/* it lost its link, its address or its device */

	/* For tables only: end_fault_side() turns these into one of the above. */
	FAULT_SERVER,		/* the passive end's, whichever end this is */
	FAULT_BY_STATUS,	/* that of the QP's failed completion decides */
};

/* A row of cause_list.h. */
struct cause_info {
	const char *name;
	enum { FATAL, SURVIVABLE } effect;
	enum fault_side fault_side;
	enum { BOTH_HOSTS, ONE_HOST } strikes;
	const char *refusal;
};

extern const struct cause_info cause_table[CAUSE_END];

/* What must hold, besides the clue. */
enum rule_need {
	IS_ACTIVE	= 1 << 0,
	IS_PASSIVE	= 1 << 1,
	IS_IWARP	= 1 << 2,
	NEVER_CONNECTED	= 1 << 3,
	FIRST_FAILURE	= 1 << 4,	/* nothing had failed before the clue */
	STILL_OPEN	= 1 << 5,	/* at the clue, nobody had begun to close it */
	NO_PROBE_MISSED	= 1 << 6,	/* the rule concludes from what did not happen */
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
	struct clue_codes codes;	/* those that are not 0 must equal the clue's */
	unsigned int needs;
	bool unanswered;	/* the other end can tell which message was lost */
	enum fault_side fault_side;	/* 0: that of its cause */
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

static inline const char *cause_name(enum cause cause)
{
	return cause_table[cause].name;
}

/* True if a connection with this cause has worked, so that its outcome is not `failed`. */
static inline bool cause_is_survivable(enum cause cause)
{
	return cause_table[cause].effect == SURVIVABLE;
}

static inline bool end_has_cause(const struct end *end, enum cause cause)
{
	return end->verdict.rule && end->verdict.rule->cause == cause;
}

static inline bool end_failed(const struct end *end)
{
	return end->verdict.outcome == OUTCOME_FAILED;
}

/* The clue on which the end's cause rests, or NULL. */
static inline const struct clue *end_rule_clue(const struct end *end)
{
	return end->verdict.rule ? end_clue(end, end->verdict.rule->clue) : NULL;
}

/* True if the clue's error says that there is no IP route. */
static inline bool clue_lacks_route(const struct clue *clue)
{
	return clue->codes.error == -ENETUNREACH || clue->codes.error == -EHOSTUNREACH;
}

static inline struct rule_context rule_context(const struct end *end, enum clue_kind kind)
{
	const struct clue *clue = end_clue(end, kind);

	return (struct rule_context){ end, clue, &end->now, clue ? &clue->then : &end->now };
}

/* Judges one end by its own records, and by its peer's if it has been paired. */

/* Sets its rule and outcome, and says how far its records can be trusted. It can be repeated. */
void judge_end(struct end *end);

enum fault_side end_fault_side(const struct end *end);
/* True if its owner only resolved an address or a route. */
bool end_never_asked(const struct end *end);
const char *outcome_name(enum outcome outcome);

/*
 * Direct ends that do not agree. Two that name each other are paired, and their settings
 * compared. Where only one names the other, they are found among the strays: the direct
 * ends that have no peer.
 */

/* All zeros is empty. */
struct unpaired {
	struct hash_table by_self;
	struct hash_table by_target;
};

/* Equal for two direct ends that name each other. 0: too little is known of this one. */
uint64_t direct_pairing_key(const struct end *end);
bool direct_ends_name_each_other(const struct end *a, const struct end *b);
/* True if they existed at the same time, or on two hosts, began at about the same time. */
bool direct_ends_overlap(const struct end *a, const struct end *b);

/* Both take any end, and do nothing twice. Remove an end before it is freed. */
void unpaired_add(struct unpaired *unpaired, struct end *end);
void unpaired_remove(struct unpaired *unpaired, struct end *end);
void unpaired_free(struct unpaired *unpaired);

/* Sets the mismatch of a direct end, after it has been paired. */
void find_mismatch(const struct unpaired *unpaired, struct end *end);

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
	return end_has_handshake(end) ? end->tid : 0;
}

/* Sets the peer of each end in a list, which is linked by `next`. Judge them first. */
void pair_ends(struct end *ends);
/* Says for each whether its peer's cause matters to it. */
void weigh_peer_causes(struct end *ends);

/*
 * Finds out which message was lost, when an end got no answer. To prove that one never
 * arrived, the peer must have been recording at the time.
 */

/* What is kept for such proofs once connections are gone. All zeros is empty. It is bounded. */
struct deliveries {
	struct hash_table address_owners;
	struct hash_table clock_links;
	struct hash_table rejects;		/* the REJs that matched no end, by their tid */
	struct unmatched_reject *reject_ring;
	size_t rejects_seen;
};

/* Takes an end that has been judged and paired. */
void deliveries_note_end(struct deliveries *deliveries, const struct end *end);
/* Takes a record that belongs to no end. */
void deliveries_note_record(struct deliveries *deliveries, const struct load *load,
			    const struct rdmt_event *event);
void deliveries_free(struct deliveries *deliveries);

/* Sets lost_message, and peer_load for a request that no end took. Pair the end first. */
void find_lost_message(const struct deliveries *deliveries, struct end *end);

#endif
