// SPDX-License-Identifier: GPL-2.0
/* The {facts} about an end and its handshake, and the search for a fact by its name. */
#include <string.h>

#include "conns/print/print.h"
#include "format.h"

/* The two ends */

bool buf_add_address(struct strbuf *buf, const struct address *address, bool with_port)
{
	char piece[RDMT_VALUE_MAX + RDMT_TEXT_SLACK];
	const char *end;

	if (!address->family)
		return false;
	end = rdmt_text_endpoint(piece, address->family, address->bytes,
				 with_port ? address->port : 0);
	buf_add_span(buf, piece, end - piece);
	return true;
}

bool buf_add_host(struct strbuf *buf, const struct load *load)
{
	return load && buf_add_word(buf, host_name(load), strlen(host_name(load)));
}

bool buf_add_dev(struct strbuf *buf, const struct dev_name *dev, unsigned int port)
{
	if (!dev || !buf_add_word(buf, dev->text, dev->length))
		return false;
	if (port)
		buf_addf(buf, "/%u", port);
	return true;
}

bool buf_add_owner(struct strbuf *buf, const struct end *end)
{
	return buf_add_process(buf, end->owner, sizeof(end->owner), end->pid);
}

bool buf_add_lid(struct strbuf *buf, const struct end *end, bool own)
{
	__le32 lid = !end->direct ? 0 : own ? end->direct->path.slid : end->direct->path.dlid;

	if (lid)
		buf_addf(buf, "LID %u", le32_to_cpu(lid));
	return lid;
}

static bool who(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (!buf_add_process(buf, end->owner, sizeof(end->owner), end->pid))
		buf_add(buf, buf->length ? "the owner" : "The owner");
	return true;
}

static bool peer(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_address(buf, &seen->end->dst, false) || buf_add_lid(buf, seen->end, false);
}

static bool peer_port(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_address(buf, &seen->end->dst, true);
}

static bool local(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_address(buf, &seen->end->src, false) || buf_add_lid(buf, seen->end, true);
}

static bool local_port(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_address(buf, &seen->end->src, true);
}

static bool dev(struct strbuf *buf, const struct rule_context *seen)
{
	const struct dev_name *name = end_dev(seen->end);

	return name && buf_add_word(buf, name->text, name->length);
}

static bool nonzero(struct strbuf *buf, uint32_t number)
{
	if (number)
		buf_addf(buf, "%u", number);
	return number;
}

static bool qpn(struct strbuf *buf, const struct rule_context *seen)
{
	return nonzero(buf, seen->end->qpn);
}

static bool remote_qpn(struct strbuf *buf, const struct rule_context *seen)
{
	return nonzero(buf, seen->end->remote_qpn);
}

static bool arp(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add(buf, seen->end->dst.family == RDMATRACE_AF_INET ? "ARP" : "neighbour discovery");
	return true;
}

static bool transport(struct strbuf *buf, const struct rule_context *seen)
{
	if (end_is(seen->end, RDMATRACE_CONN_IWARP))
		buf_add(buf, "that no firewall blocks its TCP port");
	else if (seen->end->dst.family >= RDMATRACE_AF_IB || !seen->end->dst.family)
		buf_add(buf, "the link and the partition");
	else
		buf_add(buf, "the link and, on RoCE, that UDP port 4791 is open");
	return true;
}

/* Times and counts */

static bool setup(struct strbuf *buf, const struct rule_context *seen)
{
	if (seen->end->setup_us)
		buf_add_duration(buf, seen->end->setup_us * RDMT_NS_PER_US);
	return seen->end->setup_us;
}

static bool resolution(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_duration(buf, seen->end->resolve_us * RDMT_NS_PER_US);
	return true;
}

/* From the message that got no answer, or else from the start. */
static bool waited(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;
	const struct clue *clue = seen->clue;
	uint64_t since = end->coverage.start_seen ? end->start_ns : 0;

	if (clue->then.sent & RDMT_MSG(DREQ))
		since = end->dreq_ns;
	else if (end->first_sent_ns && clue->then.sent & (RDMT_MSG_REQUESTS | RDMT_MSG(REP)))
		since = end->first_sent_ns;
	if (!since || since >= clue->mono_ns)
		return false;
	buf_add_duration(buf, clue->mono_ns - since);
	return true;
}

/* "3 REQs" */
static bool tries(struct strbuf *buf, const struct rule_context *seen)
{
	const struct clue *clue = seen->clue;
	unsigned int message = clue->codes.message, count = clue->copies;

	if (!count && clue->then.sent & RDMT_MSG(DREQ)) {
		clue = end_clue(seen->end, CLUE_RESENT);
		if (!clue || clue->codes.message != RDMT_CM_DREQ)
			return false;
		message = RDMT_CM_DREQ;
		count = clue->copies;
	} else if (!count) {
		if (!seen->end->coverage.no_probe_missed ||
		    !(clue->then.sent & (RDMT_MSG_REQUESTS | RDMT_MSG(REP))))
			return false;
		message = opening_message(&clue->then);
		count = clue->then.retries + 1;
	}
	buf_addf(buf, "%u ", count);
	buf_add_name(buf, &rdmt_cm_messages, message);
	buf_add(buf, count == 1 ? "" : "s");
	return true;
}

/* What the clue holds */

static bool error(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_errno(buf, seen->clue->codes.error);
	return true;
}

static bool call(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add(buf, "rdma_");
	buf_add_name(buf, &rdmt_calls, seen->clue->codes.call);
	return true;
}

static bool message(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_cm_messages, seen->clue->codes.message);
	return true;
}

static bool wc_status(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_wc_statuses, seen->clue->codes.wc_status);
	return true;
}

static bool dev_event(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_dev_events, seen->clue->codes.dev_event);
	return true;
}

static bool reason(struct strbuf *buf, const struct rule_context *seen)
{
	const struct clue *clue = seen->clue;

	/* Only a REJ carries the reason that was passed to rdma_reject. */
	if (clue->kind == CLUE_REJECT_CALLED &&
	    end_is(seen->end, RDMATRACE_CONN_DATAGRAM | RDMATRACE_CONN_IWARP))
		return false;
	if (clue->codes.error)
		return error(buf, seen);
	buf_add_coded(buf, refusal_names(clue->codes.message), clue->codes.reason);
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

static bool data(struct strbuf *buf, const struct rule_context *seen)
{
	struct rdmt_bytes bytes = seen->clue->private_data;
	unsigned int status;

	bytes = rdmt_slice(bytes, 0, bytes.size);
	status = is_nvme(seen->end) ? rdmt_nvme_reject_status(bytes) : 0;
	if (!status)
		return buf_add_bytes(buf, bytes);
	buf_add(buf, "NVMe status ");
	buf_add_coded(buf, &rdmt_nvme_statuses, status);
	return true;
}

static bool netdev(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_word(buf, seen->clue->netdev, sizeof(seen->clue->netdev));
}

static bool actor(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_process(buf, seen->clue->remover.name, sizeof(seen->clue->remover.name),
			       seen->clue->remover.pid);
}

/* How an id came to be destroyed. */
static bool quit(struct strbuf *buf, const struct rule_context *seen)
{
	const char *signal = rdmt_name(&rdmt_signals, seen->clue->exit.signal);

	if (signal)
		buf_addf(buf, "was killed by %s%s", strncmp(signal, "SIG", 3) ? "SIG" : "", signal);
	else if (seen->clue->exit.signal)
		buf_addf(buf, "was killed by signal %u", seen->clue->exit.signal);
	else if (seen->clue->exit.status)
		buf_addf(buf, "exited with status %u", seen->clue->exit.status);
	else
		buf_add(buf, seen->clue->exit.exiting ? "exited" : "gave up");
	return true;
}

static bool handshake_state(struct strbuf *buf, const struct rule_context *seen)
{
	const struct progress *then = &seen->clue->then;

	if (then->received & RDMT_MSG(REP))
		buf_add(buf, "although it had accepted");
	else if (then->sent & RDMT_MSG(REP))
		buf_add(buf, "instead of confirming the REP");
	else if (seen->end->coverage.no_probe_missed)
		buf_add(buf, "before it had been answered");
	else
		return false;
	return true;
}

/* Listeners */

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

static bool listeners(struct strbuf *buf, const struct rule_context *seen)
{
	size_t i;

	for (i = 0; i < seen->clue->listeners.count; i++) {
		const struct rdmatrace_listener *listener = &seen->clue->listeners.all[i];
		struct address address = listener_address(listener);
		uint32_t netns = le32_to_cpu(listener->netns);

		buf_add(buf, i ? ", and " : "");
		if (!buf_add_process(buf, listener->owner, sizeof(listener->owner),
				     le32_to_cpu(listener->pid)))
			buf_add(buf, "something");
		buf_add(buf, " listens on ");
		buf_add_address(buf, &address, true);
		if (listener->dev[0]) {
			buf_add(buf, " of ");
			buf_add_word(buf, listener->dev, sizeof(listener->dev));
		}
		/* A refused request has no namespace, so name it only when the address fits. */
		if (netns && takes_address(&address, seen->end))
			buf_addf(buf, " in network namespace %u", netns);
	}
	return i;
}

static bool backlog(struct strbuf *buf, const struct rule_context *seen)
{
	for (size_t i = 0; i < seen->clue->listeners.count; i++) {
		const struct rdmatrace_listener *listener = &seen->clue->listeners.all[i];
		struct address address = listener_address(listener);

		if (le32_to_cpu(listener->pid) == seen->end->pid &&
		    takes_address(&address, seen->end))
			return nonzero(buf, le32_to_cpu(listener->backlog));
	}
	return false;
}

#define OF_REJECTS	(OF(REJECTED) | OF(REJECT_SENT) | OF(REJECT_CALLED))
#define OF_REFUSALS	(OF(CONSUMER_REFUSED) | OF(CMA_REFUSED) | OF(NO_LISTENER) | OF(DROPPED))

static const struct fact end_facts[] = {
	{ "owner", who, 0 },
	FACT(peer, 0), FACT(peer_port, 0), FACT(local, 0), FACT(local_port, 0), FACT(dev, 0),
	FACT(qpn, 0), FACT(remote_qpn, 0), FACT(arp, 0), FACT(transport, 0), FACT(setup, 0),
	FACT(resolution, 0),
	FACT(waited, OF_ANY), FACT(tries, OF_ANY), FACT(error, OF_ANY),
	FACT(handshake_state, OF_ANY),
	FACT(call, OF(CALL_FAILED)),
	FACT(message, OF(SEND_FAILED)), FACT(wc_status, OF(SEND_FAILED)),
	FACT(reason, OF_REJECTS), FACT(data, OF_REJECTS),
	FACT(listeners, OF_REFUSALS), FACT(backlog, OF_REFUSALS),
	FACT(netdev, OF(ADDR_FAILED) | OF(NEIGHBOUR_CHANGED)),
	FACT(actor, OF(DEVICE_REMOVED)),
	FACT(quit, OF(DESTROYED)),
	FACT(dev_event, OF(QP_EVENT)),
	{}
};

const struct fact *find_fact(const char *name, size_t length, enum clue_kind kind)
{
	static const struct fact *const tables[] = { end_facts, transfer_facts, call_facts };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct fact *fact = tables[i]; fact->name; fact++)
			if (!strncmp(fact->name, name, length) && !fact->name[length])
				return !fact->kinds || fact->kinds & 1ULL << kind ? fact : NULL;
	return NULL;
}

void buf_add_template(struct strbuf *buf, const struct rule_context *seen, const char *template)
{
	bool optional = false, known = true;
	size_t part_start = 0;

	for (const char *at = template;;) {
		size_t length = strcspn(at, "[]{");
		const struct fact *fact;

		buf_add_span(buf, at, length);
		at += length;
		switch (*at++) {
		case '[':
			part_start = buf->length;
			optional = true;
			known = true;
			break;
		case ']':
			if (!known)
				buf_truncate(buf, part_start);
			optional = false;
			break;
		case '{':
			length = strcspn(at, "}");
			fact = find_fact(at, length, seen->clue ? seen->clue->kind : CLUE_NONE);
			at += length + !!at[length];
			if (fact && fact->add(buf, seen))
				break;
			known = false;
			if (!optional)
				buf_add(buf, "(unknown)");
			break;
		default:
			return;
		}
	}
}
