// SPDX-License-Identifier: GPL-2.0
#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "conns/track/track.h"

static const struct {
	const char *name;
	enum { FATAL, SURVIVABLE } effect;
} causes[CAUSE_END] = {
#define CAUSE(constant, name, effect) \
	[CAUSE_##constant] = { name, effect },
#include "conns/rules/cause_list.h"
};

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

bool cause_is_survivable(enum cause cause)
{
	return causes[cause].effect == SURVIVABLE;
}

/* An id's last messages follow its end at once. */
#define AFTERMATH_NS	RDMT_NS_PER_SECOND
/* The sampler's last record and a capture's last one lie this close together. */
#define LAST_SAMPLE_NS	(2 * RDMT_NS_PER_SECOND)

/* Earlier lists win: a refusal or a failed resolution is why what follows it fails too. */
const struct rule *const rule_lists[] = {
	call_rules, resolution_rules, refusal_rules, handshake_rules, direct_rules, transfer_rules,
	connected_rules, NULL
};

static bool list_applies(const struct rule *list, const struct end *end)
{
	if (list == transfer_rules || list == connected_rules)
		return true;
	return (list == direct_rules) == !!end->direct;
}

static bool was_closing(const struct progress *progress)
{
	return reached(progress, RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED) ||
	       progress->sent & RDMT_MSG(DREQ);
}

static bool lookup_answered(const struct end *end, const struct progress *progress)
{
	return end_is(end, RDMATRACE_CONN_DATAGRAM) && reached(progress, RDMATRACE_ESTABLISHED);
}

/*
 * True if a request arrived and nothing came of it. ib_cm then took it for the repeat of
 * an earlier one, so the connection began before the module could see it.
 */
static bool began_unseen(const struct end *end)
{
	return end_is(end, RDMATRACE_CONN_PASSIVE) && !end->taken_by_cm &&
	       !end_is(end, RDMATRACE_CONN_HAS_ID) && !end_clue(end, CLUE_DROPPED) &&
	       !end_clue(end, CLUE_NO_LISTENER) && !(end->now.sent & RDMT_MSG_ANSWERS) &&
	       (end->now.step > 1 || end->load->last_ns - end->last_ns > AFTERMATH_NS);
}

/* Other users of ib_cm are named as owners, so this is rdma_cm's, and its id had no entry. */
static bool lacks_its_id(const struct end *end)
{
	return end_is(end, RDMATRACE_CONN_ACTIVE) && !end_is(end, RDMATRACE_CONN_HAS_ID) &&
	       !end->owner[0];
}

/* Works out which of the end's records may be missing. */
static void weigh_records(struct end *end)
{
	const struct load *load = end->load;
	bool finished = end_is_over(end);
	bool holes = end->steps_seen != end->now.step || end->now.step == UINT16_MAX;
	bool filtered = load->last_skip_ns || !load->has_routine;
	/* The peer may go on repeating a request that has failed here. */
	bool quiet = finished && (!end_is(end, RDMATRACE_CONN_PASSIVE) ||
				  reached(&end->now, RDMATRACE_ESTABLISHED));
	uint64_t until = quiet ? end->last_ns + AFTERMATH_NS : UINT64_MAX;

	end->start_seen = !end_is(end, RDMATRACE_CONN_PARTIAL) && !began_unseen(end);
	end->witnessed = end->start_seen && !lacks_its_id(end) &&
			 !gaps_overlap(&load->missed, end->start_ns, end->last_ns);
	end->current = !end->last_before_horizon && !end->evicted &&
		       !gaps_overlap(&load->lost, end->last_ns, until) &&
		       !(load->groups_off_since_ns && load->groups_off_since_ns <= until) &&
		       (finished || load->last_skip_ns <= end->last_ns);
	/* A snapshot tells how things stand, whatever is missing before it. */
	if (!end->last_is_snapshot)
		end->current &= !(holes && filtered) && (finished || !end->last_filtered) &&
				!(end->pieced && !end_is(end, RDMATRACE_CONN_HAS_ID));
	/* But only kprobes tell the module that an end without an id is over. */
	if (!end_is(end, RDMATRACE_CONN_HAS_ID) && !finished)
		end->current &= !gaps_overlap(&load->missed, end->start_ns, end->last_ns);
	end->complete = end->witnessed && end->current && !holes;
}

static enum transfers find_transfers(const struct end *end)
{
	const struct load *load = end->load;
	const struct port *port = port_of_end(end);
	uint64_t until = end->ended_ns;

	if (!end_was_connected(end))
		return TRANSFERS_NONE;
	if (end->completions_traced && !load->cq_off && load->cq_off_ns < end->start_ns &&
	    end->complete)
		return TRANSFERS_TRACED;
	if (!port || !end->start_seen)
		return TRANSFERS_UNSEEN;
	if (!until && (port->sampling || port->sampled_until_ns + LAST_SAMPLE_NS > load->last_ns))
		until = port->sampled_until_ns;
	return until && port_was_sampled(port, end_connected_ns(end), until) ? TRANSFERS_SAMPLED :
									       TRANSFERS_UNSEEN;
}

static unsigned int needs_met(const struct end *end, const struct progress *then)
{
	return (end_is(end, RDMATRACE_CONN_ACTIVE) ? IS_ACTIVE : 0) |
	       (end_is(end, RDMATRACE_CONN_PASSIVE) ? IS_PASSIVE : 0) |
	       (end_is(end, RDMATRACE_CONN_IWARP) ? IS_IWARP : 0) |
	       (reached(&end->now, RDMATRACE_ESTABLISHED) ? 0 : NEVER_CONNECTED) |
	       (reached(then, RDMATRACE_FAILED_EARLIER) ? 0 : FIRST_FAILURE) |
	       (was_closing(then) || lookup_answered(end, then) ? 0 : STILL_OPEN) |
	       (end->witnessed ? WITNESSED : 0);
}

/* True if the owner was asked to end, as a scheduler does, before anything had gone wrong. */
static bool stopped_in_peace(const struct end *end, const struct progress *then)
{
	const struct clue *destroyed = end_clue(end, CLUE_DESTROYED);
	bool told = reached(then, RDMATRACE_TOLD_TO_STOP) ||
		    (destroyed && rdmt_signal_asks_to_stop(destroyed->code));

	return told && reached(then, RDMATRACE_DID_DESTROY) &&
	       (reached(then, RDMATRACE_ESTABLISHED) || !then->retries);
}

static bool fits(const struct rule *rule, const struct end *end)
{
	const struct rule_context seen = rule_context(end, rule->clue);
	const struct clue *clue = seen.clue;

	if (rule->clue != CLUE_NONE &&
	    (!clue || (rule->code && rule->code != clue->code) ||
	     (rule->subject && rule->subject != clue->subject)))
		return false;
	if (rule->needs & ~needs_met(end, seen.then))
		return false;
	if (clue && !cause_is_survivable(rule->cause) && stopped_in_peace(end, seen.then))
		return false;
	return !rule->when || rule->when(&seen);
}

static const struct rule *find_rule(const struct end *end)
{
	/* The common case: nothing happened that a rule could rest on. */
	if (!end->clues && !end->now.retries && end->resolve_us < RDMT_SLOW_RESOLUTION_US &&
	    !(end->direct && end->direct->mismatch.kind))
		return NULL;
	for (const struct rule *const *list = rule_lists; *list; list++)
		for (const struct rule *rule = *list; rule->explanation; rule++)
			if (list_applies(*list, end) && fits(rule, end))
				return rule;
	return NULL;
}

bool end_never_asked(const struct end *end)
{
	return end_is(end, RDMATRACE_CONN_ACTIVE) && end->witnessed && !end->now.sent &&
	       !reached(&end->now, RDMATRACE_DID_CONNECT | RDMATRACE_ESTABLISHED);
}

static enum outcome outcome_once_connected(const struct end *end)
{
	/* It may have broken, or a call on it may have failed harmlessly. */
	if (reached(&end->now, RDMATRACE_FAILED | RDMATRACE_OWNER_KILLED) && !end->rule &&
	    !end->complete)
		return OUTCOME_UNKNOWN;
	if (was_closing(&end->now) || reached(&end->now, RDMATRACE_DID_DESTROY) ||
	    lookup_answered(end, &end->now))
		return OUTCOME_CLOSED;
	return end->current ? OUTCOME_ESTABLISHED : OUTCOME_UNKNOWN;
}

static enum outcome find_outcome(const struct end *end)
{
	const struct clue *destroyed = end_clue(end, CLUE_DESTROYED);
	const struct progress *now = &end->now;

	if (end->rule && !cause_is_survivable(end->rule->cause))
		return OUTCOME_FAILED;
	/* It sent a DREQ, and whether its owner asked for that or died went unseen. */
	if (!end->witnessed && now->sent & RDMT_MSG(DREQ) && !end->rule &&
	    !reached(now, RDMATRACE_DID_DISCONNECT | RDMATRACE_DID_DESTROY))
		return OUTCOME_UNKNOWN;
	if (reached(now, RDMATRACE_ESTABLISHED))
		return outcome_once_connected(end);
	/* The REJ that its destruction sends is then no failure. */
	if (destroyed && stopped_in_peace(end, &destroyed->then) &&
	    !reached(&destroyed->then, RDMATRACE_FAILED | RDMATRACE_TIMED_OUT))
		return end->witnessed ? OUTCOME_CLOSED : OUTCOME_UNKNOWN;
	if (!destroyed && stopped_in_peace(end, now))
		return OUTCOME_UNKNOWN;
	if (!end->witnessed) {
		if (end_clue(end, CLUE_REJECTED) && !was_closing(now))
			return OUTCOME_FAILED;
		if ((reached(now, RDMATRACE_DISCONNECTED) || now->sent & RDMT_MSG(DREQ)) &&
		    !reached(now, RDMATRACE_FAILED | RDMATRACE_OWNER_KILLED))
			return OUTCOME_CLOSED;
		return OUTCOME_UNKNOWN;
	}
	if (reached(now, RDMATRACE_FAILED | RDMATRACE_TIMED_OUT | RDMATRACE_DISCONNECTED))
		return OUTCOME_FAILED;
	if (reached(now, RDMATRACE_DID_DESTROY))
		return end_never_asked(end) ? OUTCOME_CLOSED : OUTCOME_FAILED;
	return end->current ? OUTCOME_CONNECTING : OUTCOME_UNKNOWN;
}

static void find_cause(struct end *end)
{
	struct rule_context seen;

	end->rule = find_rule(end);
	end->likely = false;
	if (end->rule && end->rule->proven) {
		seen = rule_context(end, end->rule->clue);
		end->likely = !end->rule->proven(&seen);
	}
}

void judge_end(struct end *end)
{
	if (end_is(end, END_PORT)) {
		find_cause(end);
		end->outcome = OUTCOME_FAILED;
		end->complete = true;
		return;
	}
	if (end_is(end, END_CALL)) {
		end->rule = end_is_attempt(end) ? find_rule(end) : NULL;
		end->outcome = end->rule ? OUTCOME_FAILED : OUTCOME_CLOSED;
		end->complete = call_is_complete(end);
		return;
	}
	if (!end_is_attempt(end))
		return;
	add_old_listeners(end);
	weigh_records(end);
	end->transfers = find_transfers(end);
	find_cause(end);
	end->outcome = find_outcome(end);
}

static const char *passive_waiting_for(const struct end *end)
{
	if (end->now.sent & RDMT_MSG(REP))
		return "RTU";
	if (reached(&end->now, RDMATRACE_DID_ACCEPT))
		return "ESTABLISHED";
	return reached(&end->now, RDMATRACE_GOT_REQUEST) ? "rdma_accept" : "CONNECT_REQUEST";
}

const char *end_waiting_for(const struct end *end)
{
	const struct progress *now = &end->now;

	if (end_is(end, RDMATRACE_CONN_PASSIVE))
		return passive_waiting_for(end);
	if (now->received & RDMT_MSG(REP))
		return "rdma_establish";
	if (now->sent & RDMT_MSG_REQUESTS)
		return now->sent & RDMT_MSG(SIDR_REQ) ? "SIDR_REP" : "REP";
	if (reached(now, RDMATRACE_DID_CONNECT))
		return "ESTABLISHED";
	if (reached(now, RDMATRACE_GOT_ROUTE))
		return "rdma_connect";
	if (reached(now, RDMATRACE_DID_RESOLVE_ROUTE))
		return "ROUTE_RESOLVED";
	return reached(now, RDMATRACE_GOT_ADDR) ? "rdma_resolve_route" : "ADDR_RESOLVED";
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOME_END] = {
		[OUTCOME_CONNECTING]	= "connecting",
		[OUTCOME_ESTABLISHED]	= "established",
		[OUTCOME_CLOSED]	= "closed",
		[OUTCOME_FAILED]	= "failed",
		[OUTCOME_UNKNOWN]	= "unknown",
	};

	return names[outcome];
}

#define OVER	(RDMATRACE_FAILED | RDMATRACE_DID_DESTROY)

/* A phase lasts from the first record with any of `from` to the first with any of `to`. */
static const struct {
	const char *name;
	struct progress from;
	struct progress to;
} phases[PHASE_END] = {
	[PHASE_ADDRESS] = {
		"address", { .milestones = RDMATRACE_DID_RESOLVE_ADDR },
		{ .milestones = RDMATRACE_GOT_ADDR | OVER },
	},
	[PHASE_ROUTE] = {
		"route", { .milestones = RDMATRACE_DID_RESOLVE_ROUTE },
		{ .milestones = RDMATRACE_GOT_ROUTE | OVER },
	},
	[PHASE_ACCEPT] = {
		"accept", { .milestones = RDMATRACE_GOT_REQUEST },
		{ .milestones = RDMATRACE_DID_ACCEPT | RDMATRACE_DID_REJECT | OVER },
	},
	[PHASE_HANDSHAKE] = {
		"handshake",
		{ .milestones = RDMATRACE_DID_CONNECT | RDMATRACE_DID_ACCEPT,
		  .sent = RDMT_MSG_REQUESTS | RDMT_MSG(REP) },
		{ .milestones = RDMATRACE_ESTABLISHED | RDMATRACE_DISCONNECTED | OVER },
	},
	[PHASE_CONNECTED] = {
		"connected", { .milestones = RDMATRACE_ESTABLISHED },
		{ .milestones = RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED | OVER,
		  .sent = RDMT_MSG(DREQ) },
	},
	[PHASE_CLOSING] = {
		"closing", { .sent = RDMT_MSG(DREQ), .received = RDMT_MSG(DREQ) },
		{ .milestones = RDMATRACE_TIMED_OUT,
		  .sent = RDMT_MSG(DREP), .received = RDMT_MSG(DREP) },
	},
};

/* The record with which the end first reached any of these; NULL if it may be a missing one. */
static const struct moment *find_edge(const struct timeline *line, const struct progress *any)
{
	unsigned int step_before = 0;

	for (size_t i = 0; i < line->count; i++) {
		const struct progress *then = &line->moments[i].then;

		if (reached(then, any->milestones) || then->sent & any->sent ||
		    then->received & any->received)
			return then->step == step_before + 1 ? &line->moments[i] : NULL;
		step_before = then->step;
	}
	return NULL;
}

/*
 * A call is recorded when it returns, so its effects can come before it. If this
 * record is such an effect, returns the time at which the call began.
 */
static uint64_t cause_time(const struct timeline *line, const struct moment *effect)
{
	const struct moment *call = effect, *const last = line->moments + line->count;

	while (call < last && call->type != RDMATRACE_CMA_CALL)
		call++;
	if (call < last && call->mono_ns - call->duration_ns < effect->mono_ns)
		return call->mono_ns - call->duration_ns;
	return effect->mono_ns;
}

bool phase_duration(const struct end *end, enum phase phase, uint64_t *ns)
{
	const struct moment *from = find_edge(end->timeline, &phases[phase].from);
	const struct moment *to = find_edge(end->timeline, &phases[phase].to);
	uint64_t from_ns;

	if (!from || !to || !end->witnessed || to->then.step < from->then.step ||
	    (phase == PHASE_HANDSHAKE && end->direct) ||
	    (phase == PHASE_CONNECTED && end_is(end, RDMATRACE_CONN_DATAGRAM)))
		return false;
	from_ns = phase == PHASE_ADDRESS ? end->start_ns : cause_time(end->timeline, from);
	*ns = to->mono_ns > from_ns ? to->mono_ns - from_ns : 0;
	return true;
}

const char *phase_name(enum phase phase)
{
	return phases[phase].name;
}
