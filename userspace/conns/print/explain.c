// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "conns/print/print.h"
#include "format.h"

static void tell(struct strbuf *buf, const struct end *end,
		 const char *template)
{
	const struct rule_context seen = rule_context(end, end->verdict.rule->clue);

	buf_add_template(buf, &seen, template);
}

static void buf_add_peer_host(struct strbuf *buf, const struct end *end)
{
	const char *host = end->peer_load->source->host;

	if (end->peer_load == end->load || !buf_add_word(buf, host, strlen(host)))
		buf_add(buf, "the other end");
}

static void buf_add_lost_message(struct strbuf *buf, const struct end *end)
{
	bool own = end->now.sent & RDMATRACE_MSG_BIT(end->verdict.lost_message);

	if (RDMATRACE_MSG_BIT(end->verdict.lost_message) & RDMT_MSG_REQUESTS) {
		buf_add(buf, " The request never arrived at ");
	} else if (own || end->verdict.lost_message == RDMT_CM_RTU) {
		buf_add(buf, " The ");
		buf_add_name(buf, &rdmt_cm_messages, end->verdict.lost_message);
		buf_add(buf, own ? " never arrived at " : " was lost on its way from ");
	} else {
		buf_add(buf, " The request arrived, but the reply was lost: a ");
		buf_add_name(buf, &rdmt_cm_messages, end->verdict.lost_message);
		buf_add(buf, " from ");
	}
	buf_add_peer_host(buf, end);
	buf_add(buf, ".");
}

/* Returns whether the other end settles what this one could not know. */
static bool buf_add_delivery(struct strbuf *buf, const struct end *end)
{
	const struct end *peer = end->peer;

	if (end->verdict.lost_message) {
		buf_add_lost_message(buf, end);
		return true;
	}
	if (end->verdict.rule->cause == CAUSE_CLOSE_UNANSWERED &&
	    end->now.received & RDMT_MSG(DREP)) {
		buf_add(buf, " Its DREP arrived after that.");
		return true;
	}
	if (!peer && end->peer_load) {
		buf_add(buf, " The records of ");
		buf_add_peer_host(buf, end);
		buf_add(buf,
			" hold no such request, but nothing proves that they cover that time.");
		return false;
	}
	if (!peer || !end->verdict.rule->unanswered)
		return false;
	if (end->verdict.rule->cause == CAUSE_CLOSE_UNANSWERED) {
		if (!(peer->now.received & RDMT_MSG(DREQ)))
			return false;
		buf_add(buf, " The DREQ did arrive at ");
	} else if (end->role == ROLE_ACTIVE) {
		buf_add(buf, " The request did arrive at ");
	} else if (peer->now.received & RDMT_MSG(REP)) {
		buf_add(buf, " The REP did arrive at ");
	} else {
		return false;
	}
	buf_add_peer_host(buf, end);
	buf_add(buf, ".");
	return true;
}

static bool explain_without_rule(struct strbuf *buf, const struct end *end)
{
	const struct rule_context destroyed = rule_context(end, CLUE_DESTROYED);
	const struct rule_context rejected = rule_context(end, CLUE_REJECTED);

	if (end->verdict.outcome == OUTCOME_UNKNOWN && end_exit_signal(end))
		buf_add_template(buf, &destroyed,
				 "{owner} {quit}; whether it was connected then is not known.");
	else if (end_failed(end) && rejected.clue &&
		 !end->coverage.no_probe_missed)
		buf_add_template(buf, &rejected,
				 "{peer_port} sent {reason}; whether it refused or withdrew is not known.");
	else if (end_failed(end))
		buf_add(buf, end->coverage.complete ?
				     "It failed in a way that rdmatrace has no rule for." :
				     "It failed, but the events that say why are missing.");
	else if (end->verdict.outcome == OUTCOME_UNKNOWN && !end->coverage.start_seen &&
		 end->last_is_snapshot)
		buf_add(buf, "It is open; its handshake went unseen, and no QP shows the result.");
	else if (end->verdict.outcome == OUTCOME_UNKNOWN && !end->coverage.start_seen)
		buf_add(buf, end->load->table_was_full ?
			     "The module had no room to follow all of it." :
			     "It is older than the probes, or a probe is missing.");
	else if (end->verdict.outcome == OUTCOME_UNKNOWN &&
		 reached(&end->now, RDMATRACE_ESTABLISHED))
		buf_add(buf, "It connected, but events after that may be missing.");
	else if (end->verdict.outcome == OUTCOME_UNKNOWN)
		buf_add(buf, "The events that say how it went on may be missing.");
	return buf->length;
}

bool explain(struct strbuf *buf, const struct end *end, bool brief)
{
	const struct end *peer = end->peer;
	bool settled;

	buf_clear(buf);
	if (!end->verdict.rule)
		return explain_without_rule(buf, end);

	tell(buf, end, end->verdict.rule->explanation);
	settled = buf_add_delivery(buf, end);
	if (end->verdict.peer_rule) {
		if (!brief || (end->verdict.rule->doubt && !end->verdict.lost_message)) {
			buf_add(buf, " At ");
			buf_add_peer_host(buf, end);
			buf_add(buf, ": ");
			tell(buf, peer, peer->verdict.rule->explanation);
		}
	} else if (end->verdict.rule->doubt && !settled) {
		buf_add(buf, " ");
		buf_add(buf, end->verdict.rule->doubt);
	}
	return true;
}

static const char *loss_hint(const struct end *end)
{
	unsigned int lost = RDMATRACE_MSG_BIT(end->verdict.lost_message);

	if (lost & RDMT_MSG_REQUESTS)
		return "On the way from {local} to {peer}, check {transport}.";
	if (lost & end->now.sent)
		return "Look for packet loss, or a filter, on the way from {local} to {peer}.";
	return "Look for packet loss, or a filter, on the way from {peer} to {local}.";
}

bool advise(struct strbuf *buf, const struct end *end)
{
	const struct end *peer = end->peer;

	buf_clear(buf);
	if (!end->verdict.rule) {
		if (end_failed(end))
			buf_add(buf, "`rdmatrace conns -v` shows what is known of it.");
	} else if (end->verdict.lost_message) {
		tell(buf, end, loss_hint(end));
	} else if (end->verdict.rule->doubt && end->verdict.peer_rule &&
		   !end->verdict.peer_rule->doubt) {
		buf_add(buf, "At ");
		buf_add_peer_host(buf, end);
		buf_add(buf, ": ");
		tell(buf, peer, peer->verdict.rule->hint);
	} else {
		tell(buf, end, end->verdict.rule->hint);
	}
	return buf->length;
}
