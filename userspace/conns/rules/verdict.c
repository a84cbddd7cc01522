// SPDX-License-Identifier: GPL-2.0
/* Judges one end: works out how whole its records are, then its cause, then its outcome. */
#include "conns/rules/rules.h"

const struct cause_info cause_table[CAUSE_END] = {
#define CAUSE(constant, name, effect, side, strikes, refusal) \
	[CAUSE_##constant] = { name, effect, FAULT_##side, strikes, refusal },
#include "conns/rules/cause_list.h"
#undef CAUSE
};

static bool was_closing(const struct progress *progress)
{
	return reached(progress, RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED) ||
	       progress->sent & RDMT_MSG(DREQ);
}

/* True once a SIDR lookup has its answer, after which a datagram end has no more to do. */
static bool lookup_answered(const struct end *end, const struct progress *progress)
{
	return end_is(end, RDMATRACE_CONN_DATAGRAM) && reached(progress, RDMATRACE_ESTABLISHED);
}

/* Coverage */

/* An id's last messages follow its destruction within this time. */
#define AFTERMATH_NS	RDMT_NS_PER_SECOND
/* The sampler's last record and a capture's last one lie this close together. */
#define LAST_SAMPLE_NS	(2 * RDMT_NS_PER_SECOND)

/*
 * True if a request arrived and nothing came of it. ib_cm then took it for the repeat of an
 * earlier one, so the connection began before the module could see it.
 */
static bool began_unseen(const struct end *end)
{
	bool was_taken = end->has_local_id || end_is(end, RDMATRACE_CONN_HAS_ID) ||
			 end->now.sent & RDMT_MSG_ANSWERS;

	if (end->role != ROLE_PASSIVE || was_taken || !load_sees(end->load, RDMT_SEES_OWNERS))
		return false;
	if (end_clue(end, CLUE_DROPPED) || end_clue(end, CLUE_NO_LISTENER))
		return false;
	/* If the request is the last thing recorded, ib_cm may still be about to take it. */
	return end->now.step > 1 || end->load->last_ns - end->last_ns > AFTERMATH_NS;
}

/* True for rdma_cm's messages whose id had no entry. Other users of ib_cm have an owner's name. */
static bool lacks_its_id(const struct end *end)
{
	if (!load_sees(end->load, RDMT_SEES_CALLS))
		return false;
	return end->role == ROLE_ACTIVE && !end_is(end, RDMATRACE_CONN_HAS_ID) && !end->owner[0];
}

static bool probes_were_missed(const struct end *end)
{
	return gaps_overlap(&end->load->missed, end->start_ns, end->last_ns);
}

/* True if the end's steps are numbered with a gap, or were too many to number. */
static bool lacks_steps(const struct end *end)
{
	return end->steps_seen != end->now.step || end->now.step == UINT16_MAX;
}

/* Until when a further record of the end could have come; UINT64_MAX: at any time. */
static uint64_t last_chance_ns(const struct end *end)
{
	/* The peer may go on repeating a request that has failed here. */
	bool may_be_repeated = end->role == ROLE_PASSIVE &&
			       !reached(&end->now, RDMATRACE_ESTABLISHED);

	return end_is_over(end) && !may_be_repeated ? end->last_ns + AFTERMATH_NS : UINT64_MAX;
}

/* True if the load's records have a gap at a time when the end could have had another. */
static bool later_records_were_lost(const struct end *end)
{
	const struct load *load = end->load;
	uint64_t until = last_chance_ns(end);

	if (end->last_before_horizon || gaps_overlap(&load->lost, end->last_ns, until))
		return true;
	if (load->groups_off_since_ns && load->groups_off_since_ns <= until)
		return true;
	return !end_is_over(end) && load->last_skip_ns > end->last_ns;
}

/* True if the filter with which a capture was saved may have left out the end's last records. */
static bool later_records_were_filtered(const struct end *end)
{
	if (lacks_steps(end) && (end->load->last_skip_ns || !end->load->has_routine))
		return true;
	return end->last_filtered && !end_is_over(end);
}

static bool tail_is_complete(const struct end *end)
{
	bool has_id = end_is(end, RDMATRACE_CONN_HAS_ID);

	if (end->evicted || later_records_were_lost(end))
		return false;
	/* Only kprobes tell the module that an end without an id is over. */
	if (!has_id && !end_is_over(end) && probes_were_missed(end))
		return false;
	/* A snapshot tells how things stand, whatever is missing before it. */
	if (end->last_is_snapshot)
		return true;
	/* This end had no entry of its own, so later records may not have found it. */
	if (end->merged && !has_id && load_sees(end->load, RDMT_SEES_OWNERS))
		return false;
	return !later_records_were_filtered(end);
}

/* False if a repeat of the failed call, or a retry that worked, may be missing. */
static bool call_is_complete(const struct end *end)
{
	uint64_t until_ns = end->last_ns + RDMT_RETRY_WINDOW_NS;

	return !gaps_overlap(&end->load->lost, end->start_ns, until_ns) &&
	       !gaps_overlap(&end->load->calls_missed, end->start_ns, until_ns);
}

/* True if no error entry of the end's QP can have gone unseen, until its close or until now. */
static bool saw_all_entries(const struct end *end)
{
	/* An entry that was put down to the owner's ending may have been older. */
	if (end->failed_in_closing)
		return false;
	if (end->scanned_at_close)
		return true;
	return end->scanned_all && end->last_is_snapshot &&
	       end->last_ns + LAST_SAMPLE_NS > end->load->last_ns;
}

static enum transfers find_transfers(const struct end *end)
{
	const struct load *load = end->load;
	const struct port *port = port_of_end(end);
	bool saw_completions = load_sees(load, RDMT_SEES_COMPLETIONS) && !load->cq_off &&
			       load->cq_off_ns < end->start_ns;
	uint64_t until = end->ended_ns;

	if (!end_was_connected(end))
		return TRANSFERS_NONE;
	if (end->coverage.complete &&
	    ((end->completions_traced && saw_completions) || saw_all_entries(end)))
		return TRANSFERS_TRACED;
	if (!port || !end->coverage.start_seen || end->uncounted)
		return TRANSFERS_UNSEEN;
	/* For an end that is still open, it is enough that sampling went on to the last record. */
	if (!until && (port->sampling || port->sampled_until_ns + LAST_SAMPLE_NS > load->last_ns))
		until = port->sampled_until_ns;
	if (until && port_was_sampled(port, end_connected_ns(end), until))
		return TRANSFERS_SAMPLED;
	return TRANSFERS_UNSEEN;
}

static void find_coverage(struct end *end)
{
	struct coverage *coverage = &end->coverage;

	coverage->start_seen = !end_is(end, RDMATRACE_CONN_PARTIAL) && !began_unseen(end);
	coverage->no_probe_missed = coverage->start_seen && !lacks_its_id(end) &&
				    !probes_were_missed(end);
	coverage->tail_complete = tail_is_complete(end);
	coverage->complete = coverage->no_probe_missed && coverage->tail_complete &&
			     !lacks_steps(end);
	coverage->transfers = find_transfers(end);
}

/* The cause */

/* Earlier lists win: a refusal or a failed resolution is why what follows it fails too. */
const struct rule *const rule_lists[] = {
	call_rules, resolution_rules, refusal_rules, handshake_rules, direct_rules, transfer_rules,
	connected_rules, stall_rules, death_rules, motion_rules, survived_rules, NULL
};

/* Direct ends have no handshake, so they have direct_rules in place of the lists before it. */
static bool list_applies(const struct rule *const *list, const struct end *end)
{
	const struct rule *const *direct = rule_lists;

	while (*direct != direct_rules)
		direct++;
	return list > direct || (list == direct) == !!end->direct;
}

static unsigned int needs_met(const struct rule_context *ctx)
{
	int error = ctx->clue ? ctx->clue->codes.error : 0;
	const struct end *end = ctx->end;

	return (end->role == ROLE_ACTIVE ? IS_ACTIVE : 0) |
	       (end->role == ROLE_PASSIVE ? IS_PASSIVE : 0) |
	       (end->role == ROLE_PORT ? IS_PORT : 0) |
	       (end->role == ROLE_CALL ? IS_CALL : 0) |
	       (end_is(end, RDMATRACE_CONN_IWARP) ? IS_IWARP : 0) |
	       (end->pid ? IS_PROCESS : 0) |
	       (reached(ctx->now, RDMATRACE_ESTABLISHED) ? 0 : NEVER_CONNECTED) |
	       (reached(ctx->then, RDMATRACE_FAILED_EARLIER) ? 0 : FIRST_FAILURE) |
	       (was_closing(ctx->then) || lookup_answered(end, ctx->then) ? 0 : STILL_OPEN) |
	       (error == -ENETUNREACH || error == -EHOSTUNREACH ? NO_IP_ROUTE : 0) |
	       (end->coverage.no_probe_missed ? NO_PROBE_MISSED : 0);
}

/* True if the end was destroyed because its owner was told to stop, as by a scheduler. */
static bool stopped_on_request(const struct end *end, const struct progress *then)
{
	/* A handshake that needed retries was failing anyway. */
	if (then->retries && !reached(then, RDMATRACE_ESTABLISHED))
		return false;
	return reached(then, RDMATRACE_DID_DESTROY) &&
	       (reached(then, RDMATRACE_TOLD_TO_STOP) ||
		rdmt_signal_asks_to_stop(end_exit_signal(end)));
}

/* True if the clue shows only that the peer, which was stopped too, freed its memory sooner. */
static bool was_refused_while_stopping(const struct end *end, const struct clue *clue)
{
	if (!was_refused_at_kill(clue) || end->owner_ending != OWNER_STOPPED)
		return false;
	if (end->peer)
		return end->peer->owner_ending == OWNER_STOPPED && !qp_failed_ns(end->peer);
	return qp_failure_slack_ns(end) <= SAMPLE_DELAY_NS;
}

static bool differs(int wanted, int code)
{
	return wanted && wanted != code;
}

static bool codes_differ(const struct clue_codes *wanted, const struct clue_codes *codes)
{
	return differs(wanted->error, codes->error) ||
	       differs(wanted->reason, codes->reason) ||
	       differs(wanted->message, codes->message) ||
	       differs(wanted->call, codes->call) ||
	       differs(wanted->dev_event, codes->dev_event) ||
	       differs(wanted->sa_status, codes->sa_status) ||
	       differs(wanted->wc_status, codes->wc_status) ||
	       differs(wanted->qp_state, codes->qp_state) ||
	       differs(wanted->cm_state, codes->cm_state) ||
	       differs(wanted->verb_kind, codes->verb_kind);
}

static bool clue_fits(const struct rule *rule, const struct clue *clue)
{
	if (!clue || codes_differ(&rule->codes, &clue->codes))
		return false;
	if (clue->kind != CLUE_VERB_FAILED)
		return true;
	return (!rule->call_has || rdmt_call_has(clue->verb.call, rule->call_has)) &&
	       !rdmt_call_has(clue->verb.call, rule->call_lacks);
}

static bool rule_fits(const struct rule *rule, const struct rule_context *ctx)
{
	if (rule->clue != CLUE_NONE && !clue_fits(rule, ctx->clue))
		return false;
	if (rule->needs & ~needs_met(ctx))
		return false;
	if ((rule->after && !reached(ctx->then, rule->after)) || reached(ctx->then, rule->before))
		return false;
	/* What happens while an owner obeys a request to stop is no failure. */
	if (ctx->clue && !cause_is_survivable(rule->cause) &&
	    (stopped_on_request(ctx->end, ctx->then) ||
	     was_refused_while_stopping(ctx->end, ctx->clue)))
		return false;
	return !rule->when || rule->when(ctx);
}

/* True if the clue has the private data with which libfabric rejects for another reason. */
static bool gives_another_reason(const struct clue *clue)
{
	const struct rdmt_bytes data = clue ? clue->private_data : (struct rdmt_bytes){};

	return data.size == 3 && !memcmp(data.data, "\2\1", 2) &&
	       memcmp(data.data, "\2\1\2", 3) != 0;
}

/* True if the end's request was rejected only because it crossed one in the other direction. */
static bool gave_way(const struct end *end)
{
	if (!end->crossed || reached(&end->now, RDMATRACE_ESTABLISHED))
		return false;
	if (reached(&end->now, RDMATRACE_CROSSED))
		return true;
	return !end_clue(end, CLUE_CALL_FAILED) &&
	       !gives_another_reason(end_clue(end, CLUE_REJECTED)) &&
	       !gives_another_reason(end_clue(end, CLUE_REJECT_CALLED));
}

static void find_cause(struct end *end)
{
	bool has_mismatch = end->direct && end->direct->mismatch.kind;
	bool resent_or_slow = end->now.retries || end->resolve_us >= RDMT_SLOW_RESOLUTION_US;
	bool was_killed = reached(&end->now, RDMATRACE_OWNER_KILLED);

	end->verdict.rule = NULL;
	end->verdict.likely = false;
	/* The common case: nothing happened that a rule could rest on. */
	if (!end->clues && !resent_or_slow && !has_mismatch && !was_killed)
		return;
	if (gave_way(end))
		return;
	for (const struct rule *const *list = rule_lists; *list; list++) {
		if (!list_applies(list, end))
			continue;
		for (const struct rule *rule = *list; rule->explanation; rule++) {
			const struct rule_context ctx = rule_context(end, rule->clue);

			if (!rule_fits(rule, &ctx))
				continue;
			end->verdict.rule = rule;
			end->verdict.likely = rule->proven ? !rule->proven(&ctx) : rule->likely;
			return;
		}
	}
}

/* The outcome */

bool end_never_asked(const struct end *end)
{
	bool asked = end->now.sent ||
		     reached(&end->now, RDMATRACE_DID_CONNECT | RDMATRACE_ESTABLISHED);

	return end->role == ROLE_ACTIVE && end->coverage.no_probe_missed && !asked;
}

static enum outcome outcome_if_connected(const struct end *end)
{
	/* The connection may have broken, or a call on it may have failed harmlessly. */
	if (reached(&end->now, RDMATRACE_FAILED | RDMATRACE_OWNER_KILLED) && !end->verdict.rule &&
	    !end->coverage.complete)
		return OUTCOME_UNKNOWN;
	if (was_closing(&end->now) || reached(&end->now, RDMATRACE_DID_DESTROY) ||
	    lookup_answered(end, &end->now))
		return OUTCOME_CLOSED;
	return end->coverage.tail_complete ? OUTCOME_ESTABLISHED : OUTCOME_UNKNOWN;
}

/* For an end that was not seen to connect, but may have. */
static enum outcome outcome_if_probes_missed(const struct end *end)
{
	const struct progress *now = &end->now;

	if (end_clue(end, CLUE_REJECTED) && !was_closing(now))
		return OUTCOME_FAILED;
	if (reached(now, RDMATRACE_FAILED | RDMATRACE_OWNER_KILLED))
		return OUTCOME_UNKNOWN;
	if (reached(now, RDMATRACE_DISCONNECTED) || now->sent & RDMT_MSG(DREQ))
		return OUTCOME_CLOSED;
	return OUTCOME_UNKNOWN;
}

static enum outcome outcome_if_not_connected(const struct end *end)
{
	const struct clue *destroyed = end_clue(end, CLUE_DESTROYED);
	const struct progress *now = &end->now;

	/* After a request to stop, the REJ that the id's destruction sends is no failure. */
	if (destroyed && stopped_on_request(end, &destroyed->then) &&
	    !reached(&destroyed->then, RDMATRACE_FAILED | RDMATRACE_TIMED_OUT))
		return end->coverage.no_probe_missed ? OUTCOME_CLOSED : OUTCOME_UNKNOWN;
	/* Without the record of the destruction, it is not known whether a failure came first. */
	if (!destroyed && stopped_on_request(end, now))
		return OUTCOME_UNKNOWN;
	if (!end->coverage.no_probe_missed)
		return outcome_if_probes_missed(end);
	if (reached(now, RDMATRACE_FAILED | RDMATRACE_TIMED_OUT | RDMATRACE_DISCONNECTED))
		return OUTCOME_FAILED;
	if (reached(now, RDMATRACE_DID_DESTROY))
		return end_never_asked(end) ? OUTCOME_CLOSED : OUTCOME_FAILED;
	return end->coverage.tail_complete ? OUTCOME_CONNECTING : OUTCOME_UNKNOWN;
}

static enum outcome find_outcome(const struct end *end)
{
	const struct rule *rule = end->verdict.rule;
	bool dreq_unexplained = end->now.sent & RDMT_MSG(DREQ) &&
		!reached(&end->now, RDMATRACE_DID_DISCONNECT | RDMATRACE_DID_DESTROY);

	if (rule && !cause_is_survivable(rule->cause))
		return OUTCOME_FAILED;
	if (gave_way(end))
		return OUTCOME_CLOSED;
	/* Whether its owner asked for that DREQ, or died, went unseen. */
	if (!rule && dreq_unexplained && !end->coverage.no_probe_missed)
		return OUTCOME_UNKNOWN;
	if (reached(&end->now, RDMATRACE_ESTABLISHED))
		return outcome_if_connected(end);
	return outcome_if_not_connected(end);
}

/* What an end that is still connecting waits for. The first rule that fits decides. */
static const struct {
	bool passive;
	struct progress after;	/* it has reached any of this */
	const char *step;	/* a word for scripts */
} waiting_rules[] = {
	{ true, { .sent = RDMT_MSG(REP) }, "RTU" },
	{ true, { .milestones = RDMATRACE_DID_ACCEPT }, "ESTABLISHED" },
	{ true, { .milestones = RDMATRACE_GOT_REQUEST }, "rdma_accept" },
	{ false, { .received = RDMT_MSG(REP) }, "rdma_establish" },
	{ false, { .sent = RDMT_MSG(SIDR_REQ) }, "SIDR_REP" },
	{ false, { .sent = RDMT_MSG(REQ) }, "REP" },
	{ false, { .milestones = RDMATRACE_DID_CONNECT }, "ESTABLISHED" },
	{ false, { .milestones = RDMATRACE_GOT_ROUTE }, "rdma_connect" },
	{ false, { .milestones = RDMATRACE_DID_RESOLVE_ROUTE }, "ROUTE_RESOLVED" },
	{ false, { .milestones = RDMATRACE_GOT_ADDR }, "rdma_resolve_route" },
};

static const char *find_waiting(const struct end *end)
{
	bool passive = end->role == ROLE_PASSIVE;

	if (end->verdict.outcome != OUTCOME_CONNECTING)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(waiting_rules); i++)
		if (waiting_rules[i].passive == passive &&
		    reached_any(&end->now, &waiting_rules[i].after))
			return waiting_rules[i].step;
	return passive ? "CONNECT_REQUEST" : "ADDR_RESOLVED";
}

void judge_end(struct end *end)
{
	if (!end_is_of_connection(end)) {
		end->coverage.complete = end->role == ROLE_PORT || call_is_complete(end);
		end->verdict.rule = NULL;
		if (end_is_attempt(end))
			find_cause(end);
		end->verdict.outcome = end->verdict.rule ? OUTCOME_FAILED : OUTCOME_CLOSED;
	} else if (end_is_attempt(end)) {
		add_old_listeners(end);
		find_coverage(end);
		find_cause(end);
		end->verdict.outcome = find_outcome(end);
		end->verdict.waiting = find_waiting(end);
	}
}

static enum fault_side fault_side_of_status(unsigned int wc_status)
{
	return !wc_status || wc_status == RDMT_WC_WR_FLUSH_ERR ? FAULT_UNANSWERED : FAULT_OWN;
}

enum fault_side end_fault_side(const struct end *end)
{
	const struct rule *rule = end->verdict.rule;
	enum fault_side side;

	if (!rule)
		return FAULT_EFFECT;
	side = rule->fault_side ?: cause_table[rule->cause].fault_side;
	if (side == FAULT_SERVER)
		return end->role == ROLE_PASSIVE ? FAULT_OWN : FAULT_PEER;
	if (side == FAULT_BY_STATUS)
		return fault_side_of_status(end_rule_clue(end)->codes.wc_status);
	return side;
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
