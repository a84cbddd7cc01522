/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that give an end its cause. */
#ifndef RDMT_CONNS_RULES_RULES_H
#define RDMT_CONNS_RULES_RULES_H

#include "conns/track/end.h"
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

#endif
