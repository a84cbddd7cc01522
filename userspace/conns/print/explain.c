// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "conns/print/print.h"
#include "format.h"

/* One line of a time line, in words. */

/* ib_cm ends its wait with a flush, both when an answer comes and when the owner gives up. */
static bool was_answered(const struct moment *moment)
{
	unsigned int received = moment->then.received;

	switch (moment->subject) {
	case RDMT_CM_REP:
		return received & (RDMT_MSG(RTU) | RDMT_MSG(REJ) | RDMT_MSG(DREQ));
	case RDMT_CM_DREQ:
		return received & (RDMT_MSG(DREP) | RDMT_MSG(DREQ));
	default:
		return received & RDMT_MSG_ANSWERS;
	}
}

static void say_message_details(struct words *words, const struct moment *moment)
{
	if (moment->type == RDMATRACE_CM_SENT && moment->code == RDMT_WC_WR_FLUSH_ERR) {
		say(words, was_answered(moment) ? " answered" : " cancelled");
	} else if (moment->type == RDMATRACE_CM_SENT) {
		say(words, " ");
		say_name(words, &rdmt_wc_statuses, moment->code);
	} else if (moment->code) {
		say(words, " ");
		say_coded(words, refusal_names(moment->subject), moment->code);
	}
	if (moment->retries)
		sayf(words, moment->type == RDMATRACE_CM_SENT ? " (retries: %u)" : " (retry %u)",
		     moment->retries);
	if (moment->duplicate)
		say(words, " (again)");
}

void say_moment(struct words *words, const struct moment *moment)
{
	if (moment->names)
		say_name(words, moment->names, moment->subject);
	if (moment->names == &rdmt_cm_messages) {
		say_message_details(words, moment);
	} else if (moment->code < 0) {
		say(words, moment->names ? " " : "");
		say_errno(words, moment->code);
	} else if (moment->code && moment->type == RDMATRACE_CMA_EVENT) {
		sayf(words, " status %d", moment->code);
	} else if (moment->code && (moment->type == RDMATRACE_CMA_CALL ||
				    moment->type == RDMATRACE_QP_DESTROY)) {
		sayf(words, "%sby signal %d", moment->names ? " " : "", moment->code);
	}
}

bool say_template(struct words *words, const struct rule_context *seen, const char *template)
{
	bool well_formed = true, optional = false, known = true;
	size_t part_start = 0;

	for (const char *at = template;;) {
		size_t length = strcspn(at, "[]{");
		enum fact_result result;

		say_span(words, at, length);
		at += length;
		switch (*at++) {
		case '[':
			part_start = words->length;
			optional = true;
			known = true;
			break;
		case ']':
			if (!known)
				words_cut(words, part_start);
			optional = false;
			break;
		case '{':
			length = strcspn(at, "}");
			result = say_fact(words, seen, at, length);
			at += length + !!at[length];
			well_formed &= result != FACT_MISSPELLED;
			known &= result == FACT_SAID;
			if (result != FACT_SAID && !optional)
				say(words, "(unknown)");
			break;
		default:
			return well_formed && !optional;
		}
	}
}

static void tell(struct words *words, const struct end *end,
		 const char *template)
{
	const struct rule_context seen = rule_context(end, end->rule->clue);

	say_template(words, &seen, template);
}

static void say_peer_host(struct words *words, const struct end *end)
{
	const char *host = end->peer_load->source->host;

	if (end->peer_load == end->load || !say_word(words, host, strlen(host)))
		say(words, "the other end");
}

static void say_lost_message(struct words *words, const struct end *end)
{
	bool own = end->now.sent & RDMATRACE_MSG_BIT(end->lost_message);

	if (RDMATRACE_MSG_BIT(end->lost_message) & RDMT_MSG_REQUESTS) {
		say(words, " The request never arrived at ");
	} else if (own || end->lost_message == RDMT_CM_RTU) {
		say(words, " The ");
		say_name(words, &rdmt_cm_messages, end->lost_message);
		say(words, own ? " never arrived at " : " was lost on its way from ");
	} else {
		say(words, " The request arrived, but the reply was lost: a ");
		say_name(words, &rdmt_cm_messages, end->lost_message);
		say(words, " from ");
	}
	say_peer_host(words, end);
	say(words, ".");
}

/* Returns whether the other end settles what this one could not know. */
static bool say_delivery(struct words *words, const struct end *end)
{
	const struct end *peer = end->peer;

	if (end->lost_message) {
		say_lost_message(words, end);
		return true;
	}
	if (end->rule->cause == CAUSE_CLOSE_UNANSWERED && end->now.received & RDMT_MSG(DREP)) {
		say(words, " Its DREP arrived after that.");
		return true;
	}
	if (!peer && end->peer_load) {
		say(words, " The records of ");
		say_peer_host(words, end);
		say(words, " hold no such request, but nothing proves that they cover that time.");
		return false;
	}
	if (!peer || !end->rule->unanswered)
		return false;
	if (end->rule->cause == CAUSE_CLOSE_UNANSWERED) {
		if (!(peer->now.received & RDMT_MSG(DREQ)))
			return false;
		say(words, " The DREQ did arrive at ");
	} else if (end_is(end, RDMATRACE_CONN_ACTIVE)) {
		say(words, " The request did arrive at ");
	} else if (peer->now.received & RDMT_MSG(REP)) {
		say(words, " The REP did arrive at ");
	} else {
		return false;
	}
	say_peer_host(words, end);
	say(words, ".");
	return true;
}

static bool explain_without_rule(struct words *words, const struct end *end)
{
	const struct rule_context destroyed = rule_context(end, CLUE_DESTROYED);
	const struct rule_context rejected = rule_context(end, CLUE_REJECTED);

	if (end->outcome == OUTCOME_UNKNOWN && destroyed.clue && destroyed.clue->code)
		say_template(words, &destroyed,
			     "{owner} {quit}; whether it was connected then is not known.");
	else if (end->outcome == OUTCOME_FAILED && rejected.clue && !end->witnessed)
		say_template(words, &rejected,
			     "{peer_port} sent {reason}; whether it refused or withdrew is not known.");
	else if (end->outcome == OUTCOME_FAILED)
		say(words, end->complete ? "It failed in a way that rdmatrace has no rule for." :
					   "It failed, but the events that say why are missing.");
	else if (end->outcome == OUTCOME_UNKNOWN && !end->start_seen && end->last_is_snapshot)
		say(words, "It is open; its handshake went unseen, and no QP shows the result.");
	else if (end->outcome == OUTCOME_UNKNOWN && !end->start_seen)
		say(words, end->load->table_was_full ?
			   "The module had no room to follow all of it." :
			   "It is older than the probes, or a probe is missing.");
	else if (end->outcome == OUTCOME_UNKNOWN && reached(&end->now, RDMATRACE_ESTABLISHED))
		say(words, "It connected, but events after that may be missing.");
	else if (end->outcome == OUTCOME_UNKNOWN)
		say(words, "The events that say how it went on may be missing.");
	return words->length;
}

bool explain(struct words *words, const struct end *end, bool brief)
{
	const struct end *peer = end->peer;
	bool settled;

	words_cut(words, 0);
	if (!end->rule)
		return explain_without_rule(words, end);

	tell(words, end, end->rule->explanation);
	settled = say_delivery(words, end);
	if (end->peer_rule) {
		if (!brief || (end->rule->doubt && !end->lost_message)) {
			say(words, " At ");
			say_peer_host(words, end);
			say(words, ": ");
			tell(words, peer, peer->rule->explanation);
		}
	} else if (end->rule->doubt && !settled) {
		say(words, " ");
		say(words, end->rule->doubt);
	}
	return true;
}

static const char *loss_hint(const struct end *end)
{
	unsigned int lost = RDMATRACE_MSG_BIT(end->lost_message);

	if (lost & RDMT_MSG_REQUESTS)
		return "On the way from {local} to {peer}, check {transport}.";
	if (lost & end->now.sent)
		return "Look for packet loss, or a filter, on the way from {local} to {peer}.";
	return "Look for packet loss, or a filter, on the way from {peer} to {local}.";
}

bool advise(struct words *words, const struct end *end)
{
	const struct end *peer = end->peer;

	words_cut(words, 0);
	if (!end->rule) {
		if (end->outcome == OUTCOME_FAILED)
			say(words, "`rdmatrace conns -v` shows what is known of it.");
	} else if (end->lost_message) {
		tell(words, end, loss_hint(end));
	} else if (end->rule->doubt && end->peer_rule && !end->peer_rule->doubt) {
		say(words, "At ");
		say_peer_host(words, end);
		say(words, ": ");
		tell(words, peer, peer->rule->hint);
	} else {
		tell(words, end, end->rule->hint);
	}
	return words->length;
}
