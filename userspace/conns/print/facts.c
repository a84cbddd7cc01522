// SPDX-License-Identifier: GPL-2.0
/* The {facts} about an end and its handshake, and the search for a fact by its name. */
#include <string.h>

#include "conns/print/print.h"
#include "format.h"

/* The two ends */

bool say_address(struct words *words, const struct address *address, bool with_port)
{
	char piece[RDMT_VALUE_MAX + RDMT_TEXT_SLACK];
	const char *end;

	if (!address->family)
		return false;
	end = rdmt_text_endpoint(piece, address->family, address->bytes,
				 with_port ? address->port : 0);
	say_span(words, piece, end - piece);
	return true;
}

bool say_lid(struct words *words, const struct end *end, bool own)
{
	__le32 lid = !end->direct ? 0 : own ? end->direct->path.slid : end->direct->path.dlid;

	if (lid)
		sayf(words, "LID %u", le32_to_cpu(lid));
	return lid;
}

static bool who(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (!say_process(words, end->owner, sizeof(end->owner), end->pid))
		say(words, words->length ? "the owner" : "The owner");
	return true;
}

static bool peer(struct words *words, const struct rule_context *seen)
{
	return say_address(words, &seen->end->dst, false) || say_lid(words, seen->end, false);
}

static bool peer_port(struct words *words, const struct rule_context *seen)
{
	return say_address(words, &seen->end->dst, true);
}

static bool local(struct words *words, const struct rule_context *seen)
{
	return say_address(words, &seen->end->src, false) || say_lid(words, seen->end, true);
}

static bool local_port(struct words *words, const struct rule_context *seen)
{
	return say_address(words, &seen->end->src, true);
}

static bool dev(struct words *words, const struct rule_context *seen)
{
	const struct dev_name *name = load_dev_name(seen->end->load, seen->end->dev);

	return name && say_word(words, name->text, name->length);
}

static bool nonzero(struct words *words, uint32_t number)
{
	if (number)
		sayf(words, "%u", number);
	return number;
}

static bool qpn(struct words *words, const struct rule_context *seen)
{
	return nonzero(words, seen->end->qpn);
}

static bool remote_qpn(struct words *words, const struct rule_context *seen)
{
	return nonzero(words, seen->end->remote_qpn);
}

static bool arp(struct words *words, const struct rule_context *seen)
{
	say(words, seen->end->dst.family == RDMATRACE_AF_INET ? "ARP" : "neighbour discovery");
	return true;
}

static bool transport(struct words *words, const struct rule_context *seen)
{
	if (end_is(seen->end, RDMATRACE_CONN_IWARP))
		say(words, "that no firewall blocks its TCP port");
	else if (seen->end->dst.family >= RDMATRACE_AF_IB || !seen->end->dst.family)
		say(words, "the link and the partition");
	else
		say(words, "the link and, on RoCE, that UDP port 4791 is open");
	return true;
}

/* Times and counts */

static bool setup(struct words *words, const struct rule_context *seen)
{
	if (seen->end->setup_us)
		say_duration(words, seen->end->setup_us * RDMT_NS_PER_US);
	return seen->end->setup_us;
}

static bool resolution(struct words *words, const struct rule_context *seen)
{
	say_duration(words, seen->end->resolve_us * RDMT_NS_PER_US);
	return true;
}

/* From the message that got no answer, or else from the start. */
static bool waited(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end;
	const struct clue *clue = seen->clue;
	uint64_t since = end->start_seen ? end->start_ns : 0;

	if (clue->then.sent & RDMT_MSG(DREQ))
		since = end->dreq_ns;
	else if (end->spoke_ns && clue->then.sent & (RDMT_MSG_REQUESTS | RDMT_MSG(REP)))
		since = end->spoke_ns;
	if (!since || since >= clue->mono_ns)
		return false;
	say_duration(words, clue->mono_ns - since);
	return true;
}

/* "3 REQs" */
static bool tries(struct words *words, const struct rule_context *seen)
{
	const struct clue *clue = seen->clue;
	unsigned int message = clue->subject, count = clue->tries;

	if (!count && clue->then.sent & RDMT_MSG(DREQ)) {
		clue = end_clue(seen->end, CLUE_RESENT);
		if (!clue || clue->subject != RDMT_CM_DREQ)
			return false;
		message = RDMT_CM_DREQ;
		count = clue->tries;
	} else if (!count) {
		if (!seen->end->witnessed ||
		    !(clue->then.sent & (RDMT_MSG_REQUESTS | RDMT_MSG(REP))))
			return false;
		message = opening_message(&clue->then);
		count = clue->then.retries + 1;
	}
	sayf(words, "%u ", count);
	say_name(words, &rdmt_cm_messages, message);
	say(words, count == 1 ? "" : "s");
	return true;
}

/* What the clue holds */

static bool error(struct words *words, const struct rule_context *seen)
{
	say_errno(words, seen->clue->code);
	return true;
}

static bool call(struct words *words, const struct rule_context *seen)
{
	say(words, "rdma_");
	say_name(words, &rdmt_calls, seen->clue->subject);
	return true;
}

static bool message(struct words *words, const struct rule_context *seen)
{
	say_name(words, &rdmt_cm_messages, seen->clue->subject);
	return true;
}

static bool wc_status(struct words *words, const struct rule_context *seen)
{
	say_name(words, &rdmt_wc_statuses, seen->clue->code);
	return true;
}

static bool dev_event(struct words *words, const struct rule_context *seen)
{
	say_name(words, &rdmt_dev_events, seen->clue->code);
	return true;
}

static bool reason(struct words *words, const struct rule_context *seen)
{
	const struct clue *clue = seen->clue;

	/* Only a REJ carries the reason that was passed to rdma_reject. */
	if (clue->kind == CLUE_REJECT_CALLED &&
	    end_is(seen->end, RDMATRACE_CONN_DATAGRAM | RDMATRACE_CONN_IWARP))
		return false;
	if (clue->code < 0)
		return error(words, seen);
	say_coded(words, refusal_names(clue->subject), clue->code);
	return true;
}

static bool is_nvme(const struct end *end)
{
	struct rdmatrace_conn conn = {
		.sport = cpu_to_le16(end->src.port),
		.dport = cpu_to_le16(end->dst.port),
		.flags = end->flags,
		.pid = cpu_to_le32(end->pid),
	};

	memcpy(conn.owner, end->owner, sizeof(conn.owner));
	return rdmt_conn_is_nvme(&conn);
}

static bool data(struct words *words, const struct rule_context *seen)
{
	struct rdmt_bytes bytes = { seen->clue->data, seen->clue->data_size };
	unsigned int status;

	bytes = rdmt_slice(bytes, 0, bytes.size);
	status = is_nvme(seen->end) ? rdmt_nvme_reject_status(bytes) : 0;
	if (!status)
		return say_bytes(words, bytes);
	say(words, "NVMe status ");
	say_coded(words, &rdmt_nvme_statuses, status);
	return true;
}

static bool netdev(struct words *words, const struct rule_context *seen)
{
	return say_word(words, seen->clue->name, sizeof(seen->clue->name));
}

static bool actor(struct words *words, const struct rule_context *seen)
{
	return say_process(words, seen->clue->name, sizeof(seen->clue->name), seen->clue->code);
}

/* How an id came to be destroyed. */
static bool quit(struct words *words, const struct rule_context *seen)
{
	const char *signal = rdmt_name(&rdmt_signals, seen->clue->code);

	if (signal)
		sayf(words, "was killed by %s%s", strncmp(signal, "SIG", 3) ? "SIG" : "", signal);
	else if (seen->clue->code)
		sayf(words, "was killed by signal %d", seen->clue->code);
	else if (seen->clue->tries)
		sayf(words, "exited with status %u", seen->clue->tries);
	else
		say(words, seen->clue->subject ? "exited" : "gave up");
	return true;
}

static bool handshake_state(struct words *words, const struct rule_context *seen)
{
	const struct progress *then = &seen->clue->then;

	if (then->received & RDMT_MSG(REP))
		say(words, "although it had accepted");
	else if (then->sent & RDMT_MSG(REP))
		say(words, "instead of confirming the REP");
	else if (seen->end->witnessed)
		say(words, "before it had been answered");
	else
		return false;
	return true;
}

/* Listeners */

static bool listener_at(const struct clue *clue, size_t i, struct rdmatrace_listener *listener)
{
	if (i >= RDMATRACE_LISTENERS_MAX || (i + 1) * sizeof(*listener) > clue->data_size)
		return false;
	memcpy(listener, clue->data + i * sizeof(*listener), sizeof(*listener));
	return true;
}

static struct address listener_address(const struct rdmatrace_listener *listener)
{
	struct address address = {
		.port = le16_to_cpu(listener->port),
		.family = listener->family,
	};

	memcpy(address.bytes, listener->addr, sizeof(address.bytes));
	return address;
}

static bool takes_address(const struct address *listener, const struct end *end)
{
	return address_is_any(listener) || address_same_host(listener, &end->src);
}

static bool listeners(struct words *words, const struct rule_context *seen)
{
	struct rdmatrace_listener listener;
	size_t i;

	for (i = 0; listener_at(seen->clue, i, &listener); i++) {
		struct address address = listener_address(&listener);
		uint32_t netns = le32_to_cpu(listener.netns);

		say(words, i ? ", and " : "");
		if (!say_process(words, listener.owner, sizeof(listener.owner),
				 le32_to_cpu(listener.pid)))
			say(words, "something");
		say(words, " listens on ");
		say_address(words, &address, true);
		if (listener.dev[0]) {
			say(words, " of ");
			say_word(words, listener.dev, sizeof(listener.dev));
		}
		/* A refused request has no namespace, so name it only when the address fits. */
		if (netns && takes_address(&address, seen->end))
			sayf(words, " in network namespace %u", netns);
	}
	return i;
}

static bool backlog(struct words *words, const struct rule_context *seen)
{
	struct rdmatrace_listener listener;

	for (size_t i = 0; listener_at(seen->clue, i, &listener); i++) {
		struct address address = listener_address(&listener);

		if (le32_to_cpu(listener.pid) == seen->end->pid &&
		    takes_address(&address, seen->end))
			return nonzero(words, le32_to_cpu(listener.backlog));
	}
	return false;
}

static const struct fact end_facts[] = {
	{ "owner", who, false },
	FACT(peer), FACT(peer_port), FACT(local), FACT(local_port), FACT(dev),
	FACT(qpn), FACT(remote_qpn), FACT(arp), FACT(transport), FACT(setup), FACT(resolution),
	CLUE_FACT(waited), CLUE_FACT(tries), CLUE_FACT(error), CLUE_FACT(call), CLUE_FACT(message),
	CLUE_FACT(wc_status), CLUE_FACT(reason), CLUE_FACT(data), CLUE_FACT(netdev),
	CLUE_FACT(actor), CLUE_FACT(quit), CLUE_FACT(handshake_state),
	CLUE_FACT(dev_event), CLUE_FACT(listeners), CLUE_FACT(backlog),
	{}
};

enum fact_result say_fact(struct words *words, const struct rule_context *seen, const char *name,
			  size_t length)
{
	static const struct fact *const tables[] = { end_facts, transfer_facts, call_facts, NULL };

	for (size_t i = 0; tables[i]; i++) {
		for (const struct fact *fact = tables[i]; fact->name; fact++) {
			if (strncmp(fact->name, name, length) || fact->name[length])
				continue;
			if (fact->needs_clue && !seen->clue)
				return FACT_MISSPELLED;
			return fact->say(words, seen) ? FACT_SAID : FACT_UNKNOWN;
		}
	}
	return FACT_MISSPELLED;
}
