// SPDX-License-Identifier: GPL-2.0
/* The {facts} about an end and its handshake, and the search for a fact by its name. */
#include <inttypes.h>
#include <string.h>

#include "conns/print/print.h"
#include "format.h"

/* The two ends */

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

/* When the GID table is looked at: as the QP was connected, or failed to be. */
static uint64_t choice_ns(const struct rule_context *seen)
{
	const struct clue *failed = end_clue(seen->end, CLUE_MODIFY_FAILED);

	return failed && seen->clue == failed ? failed->mono_ns : end_connected_ns(seen->end);
}

static const struct rdmatrace_path *path_of(const struct rule_context *seen)
{
	static const struct rdmatrace_path unknown;

	return seen->end->direct ? &seen->end->direct->path : &unknown;
}

static bool buf_add_gid(struct strbuf *buf, const struct rdmatrace_gid *entry)
{
	struct address address;

	if (!entry)
		return false;
	address = address_of_gid(entry->gid, RDMATRACE_AF_INET6);
	return buf_add_address(buf, &address, false);
}

static bool dev_port(struct strbuf *buf, const struct rule_context *seen)
{
	const struct dev_name *name = end_dev(seen->end);

	if (!name || !buf_add_word(buf, name->text, name->length))
		return false;
	if (seen->end->port)
		buf_addf(buf, "/%u", seen->end->port);
	return true;
}

static bool gid_index(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", path_of(seen)->gid_index);
	return rdmt_path_has(path_of(seen), RDMATRACE_QP_GRH);
}

static bool gid(struct strbuf *buf, const struct rule_context *seen)
{
	return buf_add_gid(buf, chosen_gid(seen->end, choice_ns(seen)));
}

static bool gid_netdev(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = chosen_gid(seen->end, choice_ns(seen));

	return buf_add_word(buf, path_of(seen)->netdev, RDMATRACE_NETDEV_LEN) ||
	       (entry && buf_add_word(buf, entry->netdev, sizeof(entry->netdev)));
}

/* "3 (192.0.2.1)" */
static bool right_gid(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = routable_gid(seen->end, choice_ns(seen));

	if (!entry)
		return false;
	buf_addf(buf, "%u (", le16_to_cpu(entry->index));
	buf_add_gid(buf, entry);
	buf_add(buf, ")");
	return true;
}

static bool gid_move(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = moved_gid(seen->end, choice_ns(seen));

	if (!buf_add_gid(buf, entry))
		return false;
	buf_addf(buf, " was removed, and came back at index %u", le16_to_cpu(entry->index));
	return true;
}

static bool mtu(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", rdmt_mtu_bytes(path_of(seen)->mtu));
	return path_of(seen)->mtu;
}

static bool netdev_mtu(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", le16_to_cpu(path_of(seen)->netdev_mtu));
	return path_of(seen)->netdev_mtu;
}

static bool mismatch(struct strbuf *buf, const struct rule_context *seen)
{
	const struct mismatch found = seen->end->direct ? seen->end->direct->mismatch :
							  (struct mismatch){};

	switch (found.kind) {
	case NAMES_ANOTHER_QP:
		buf_addf(buf, "it sends to QP %u, but the one there that is connected to it is %u",
			 found.own, found.peers);
		break;
	case PEER_NAMES_ANOTHER_QP:
		buf_addf(buf, "the peer answers to QP %u, not to %u", found.peers, found.own);
		break;
	case OTHER_PSN:
		buf_addf(buf, "its first PSN is %u, but the peer expects %u", found.own,
			 found.peers);
		break;
	case OTHER_MTU:
		buf_addf(buf, "its path MTU is %u, and the peer's %u", rdmt_mtu_bytes(found.own),
			 rdmt_mtu_bytes(found.peers));
		break;
	case OTHER_PKEY:
		buf_addf(buf, "its P_Key is %#06x, and the peer's %#06x", found.own, found.peers);
		break;
	case OTHER_ROCE_VERSION:
		buf_add(buf, "its GID is of type ");
		buf_add_name(buf, &rdmt_gid_types, found.own);
		buf_add(buf, ", and the peer's of type ");
		buf_add_name(buf, &rdmt_gid_types, found.peers);
		break;
	case NO_MISMATCH:
		break;
	}
	return found.kind;
}

/* How it failed */

static void buf_add_counter(struct strbuf *buf, const struct clue *clue)
{
	const struct counter_rise *rise = &clue->qp_failure.counter;

	buf_add(buf, "the port's ");
	buf_add_word(buf, rise->name, sizeof(rise->name));
	buf_add(buf, " rose");
	if (clue->qp_failure.sources & BIT(FOUND_BY_QUERY))
		buf_add(buf, ", and the QP was found in ERR");
	else if (rise->match == ONE_OF_SEVERAL)
		buf_addf(buf, " by %" PRIu64 " just as this process's %u QPs to that peer ended",
			 rise->increase, rise->candidates);
	else if (rise->match == ENDED_JUST_THEN)
		buf_add(buf, " just as this QP ended");
	else if (rise->match == WAS_THE_ONLY_QP)
		buf_add(buf, ", and this was its only QP");
	else if (rise->candidates)
		buf_addf(buf, " by %" PRIu64 ", and nothing shows which of %u QPs it was",
			 rise->increase, rise->candidates);
	else
		buf_addf(buf, " by %" PRIu64, rise->increase);
}

static bool evidence(struct strbuf *buf, const struct rule_context *seen)
{
	const struct clue *clue = end_clue(seen->end, CLUE_QP_FAILED);

	if (!clue)
		return false;
	if (qp_failure_proves(clue, PROVES_STATUS)) {
		buf_add(buf, "a completion with ");
		buf_add_coded(buf, &rdmt_wc_statuses, clue->codes.wc_status);
		if (clue->qp_failure.vendor_err)
			buf_addf(buf, ", vendor error %#x", clue->qp_failure.vendor_err);
	} else if (clue->qp_failure.sources & BIT(FOUND_BY_COUNTERS)) {
		buf_add_counter(buf, clue);
	} else {
		buf_add(buf, "the QP was found in ERR");
	}
	return true;
}

static bool never_heard(struct strbuf *buf, const struct rule_context *seen)
{
	if (seen->clue->qp_failure.received == RECEIVED_NOTHING) {
		buf_add(buf, "and had never received a message");
	} else {
		buf_add(buf, "within ");
		buf_add_duration(buf, seen->clue->mono_ns - seen->end->start_ns);
		buf_add(buf, " of connecting");
	}
	return true;
}

static bool outage(struct strbuf *buf, const struct rule_context *seen)
{
	if (seen->clue->link_up_ns)
		buf_add_duration(buf, seen->clue->link_up_ns - seen->clue->mono_ns);
	return seen->clue->link_up_ns;
}

static bool until_end(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_duration(buf, seen->end->ended_ns - seen->clue->mono_ns);
	return true;
}

static bool qp_state(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_qp_states, seen->clue->codes.qp_state);
	return true;
}

static bool rounds(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", seen->clue->rounds);
	return true;
}

static bool suspect(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (buf_add_process(buf, end->owner, sizeof(end->owner), end->pid))
		buf_add(buf, ", whose QPs ended just then");
	else
		buf_add(buf, "each application on that port; QPs made through DEVX are not seen");
	return true;
}

/* The peer */

static bool peer_owner(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *peer = seen->end->peer;

	return peer && buf_add_process(buf, peer->owner, sizeof(peer->owner), peer->pid);
}

/* "app[42] on beta was killed by SIGKILL 603 ms before" */
static bool peer_fate(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end, *peer = end->peer;
	struct rule_context ending;
	int64_t lead_ns;

	if (!peer_owner(buf, seen))
		return false;
	if (peer->load != end->load) {
		buf_add(buf, " on ");
		buf_add_word(buf, peer->load->source->host, strlen(peer->load->source->host));
	}
	ending = rule_context(peer, CLUE_DESTROYED);
	if (qp_stopped_ns(peer) != peer->ended_ns)
		buf_add(buf, " lost it to an error");
	else if (ending.clue && (ending.clue->exit.signal || ending.clue->exit.exiting))
		buf_add_template(buf, &ending, " {quit}");
	else
		buf_add(buf, peer->owner_ending == OWNER_GOES_ON ? " closed it" : " exited");
	lead_ns = later_than_peer_ns(end, seen->clue->mono_ns, qp_stopped_ns(peer),
				     usual_alignment(end));
	buf_add(buf, peer->load == end->load ? " " : " about ");
	buf_add_duration(buf, lead_ns > 0 ? lead_ns : 0);
	buf_add(buf, " before the failure was seen");
	return true;
}

const struct fact transfer_facts[] = {
	FACT(dev_port, 0), FACT(gid_index, 0), FACT(gid, 0), FACT(gid_netdev, 0),
	FACT(right_gid, 0), { "moved_gid", gid_move, 0 }, FACT(mtu, 0), FACT(netdev_mtu, 0),
	FACT(mismatch, 0), FACT(evidence, 0), FACT(peer_owner, 0), FACT(suspect, 0),
	FACT(never_heard, OF(QP_FAILED)), FACT(peer_fate, OF(QP_FAILED)),
	FACT(outage, OF(PORT_DOWN)), FACT(until_end, OF(PORT_DOWN)),
	FACT(qp_state, OF(MODIFY_FAILED)),
	FACT(rounds, OF(LOOPING)),
	{}
};

#define ERRNO_MAX	133

static void buf_add_size(struct strbuf *buf, uint64_t bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && bytes >> 10 * (i + 1))
		i++;
	if (bytes % (1ULL << 10 * i))
		buf_addf(buf, "%.1f %s", (double)bytes / (double)(1ULL << 10 * i), units[i]);
	else
		buf_addf(buf, "%" PRIu64 " %s", bytes >> 10 * i, units[i]);
}

/* Verbs calls */

/* The function that the program called. */
static bool verb(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;
	const char *name = rdmt_name(rdmt_names_of_call(call), le32_to_cpu(call->call));

	if (!name)
		buf_addf(buf, "Call %#x", le32_to_cpu(call->call));
	else if (seen->clue->codes.verb_kind == RDMT_VERB_OPEN)
		buf_add(buf, "ibv_open_device");
	else
		buf_addf(buf, "%s_%s",
			 le32_to_cpu(call->call) & RDMT_DRIVERS_OWN ? "mlx5dv" : "ibv", name);
	return true;
}

/* With the text that programs print for it. */
static bool errno_text(struct strbuf *buf, const struct rule_context *seen)
{
	int code = seen->clue->codes.error;

	buf_add_errno(buf, code);
	if (code < 0 && code >= -ERRNO_MAX)
		buf_addf(buf, " (%s)", strerror(-code));
	return true;
}

static bool length(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_size(buf, le64_to_cpu(seen->clue->verb.call->length));
	return true;
}

/* Said only where the plain numbers would seem to fit. */
static bool in_whole_pages(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (le64_to_cpu(call->length) + le64_to_cpu(call->pinned) >
	    le64_to_cpu(call->memlock_limit))
		return false;
	buf_add(buf, ", rounded out to whole pages");
	return true;
}

static bool pinned(struct strbuf *buf, const struct rule_context *seen)
{
	uint64_t bytes = le64_to_cpu(seen->clue->verb.call->pinned);

	if (bytes)
		buf_add_size(buf, bytes);
	return bytes;
}

static bool memlock_limit(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_size(buf, le64_to_cpu(seen->clue->verb.call->memlock_limit));
	return true;
}

/* Everybody suspects the limit first, so it is worth saying when it was something else. */
static bool memlock_aside(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (!rdmt_call_has(call, RDMATRACE_CALL_PINNED))
		return false;
	if (!rdmt_call_has(call, RDMATRACE_CALL_LIMITED)) {
		buf_add(buf, "No limit on locked memory applies to it");
		return true;
	}
	buf_add(buf, "It has locked ");
	buf_add_size(buf, le64_to_cpu(call->pinned));
	buf_add(buf, " of the ");
	buf_add_size(buf, le64_to_cpu(call->memlock_limit));
	buf_add(buf, " that it may");
	return true;
}

static bool sizes(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (rdmt_call_has(call, RDMATRACE_CALL_RANGE)) {
		buf_add_size(buf, le64_to_cpu(call->length));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_CQ_SIZE)) {
		buf_addf(buf, "cqe=%u, comp_vector=%u", le32_to_cpu(call->cqe),
			 le32_to_cpu(call->comp_vector));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_SRQ_SIZES)) {
		buf_addf(buf, "max_wr=%u, max_sge=%u", le32_to_cpu(call->max_recv_wr),
			 le32_to_cpu(call->max_recv_sge));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_QP_SIZES)) {
		buf_add(buf, "a QP of type ");
		buf_add_name(buf, &rdmt_qp_types, call->qp_type);
		buf_addf(buf, " with max_inline_data=%u, max_send_wr=%u, max_recv_wr=%u",
			 le32_to_cpu(call->max_inline_data), le32_to_cpu(call->max_send_wr),
			 le32_to_cpu(call->max_recv_wr));
		buf_addf(buf, ", max_send_sge=%u, max_recv_sge=%u", le32_to_cpu(call->max_send_sge),
			 le32_to_cpu(call->max_recv_sge));
	} else {
		return buf_add_address(buf, &seen->end->dst, false);
	}
	return true;
}

static bool excess(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;
	const struct excess over = call_excess(call);

	if (over.name)
		buf_addf(buf, "%s=%u, and the device allows %u", over.name, over.asked,
			 over.allowed);
	return over.name;
}

static bool ah_gid_index(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", seen->clue->verb.call->gid_index);
	return true;
}

static bool ah_netdev(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	return buf_add_word(buf, call->netdev, sizeof(call->netdev));
}

static bool port_num(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (!rdmt_call_has(call, RDMATRACE_CALL_ADDRESS))
		return false;
	buf_addf(buf, "%u", call->port_num);
	return true;
}

static bool fw_command(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_firmware_commands, le16_to_cpu(seen->clue->verb.call->opcode));
	return true;
}

static bool fw_answer(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	buf_addf(buf, "status %#x, syndrome %#x", call->status, le32_to_cpu(call->syndrome));
	return true;
}

/* Joins */

static bool joiner(struct strbuf *buf, const struct rule_context *seen)
{
	const struct dev_name *dev = end_dev(seen->end);

	if (!buf_add_word(buf, seen->clue->join->netdev, sizeof(seen->clue->join->netdev)) &&
	    !(dev && buf_add_word(buf, dev->text, dev->length)))
		buf_add(buf, "this port");
	return true;
}

static bool pkey(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "0x%04x", le16_to_cpu(seen->clue->join->pkey));
	return true;
}

static bool is_broadcast(const struct rule_context *seen)
{
	static const uint8_t all_hosts[4] = { 0xff, 0xff, 0xff, 0xff };
	const uint8_t *gid = seen->end->dst.bytes;

	return rdmt_mgid_is_ipoib(gid) && !memcmp(gid + 12, all_hosts, sizeof(all_hosts));
}

static bool mgid(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add(buf, is_broadcast(seen) ? "the broadcast group " : "the group ");
	buf_add_address(buf, &seen->end->dst, false);
	buf_add(buf, " of P_Key ");
	return pkey(buf, seen);
}

static bool sa_status(struct strbuf *buf, const struct rule_context *seen)
{
	unsigned int status = seen->clue->codes.sa_status;

	buf_add_name(buf, rdmt_mad_statuses(RDMT_CLASS_SA, status), status);
	return true;
}

static bool how_often(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (!end->now.retries)
		return false;
	buf_addf(buf, "%s%u times in ", end->now.retries >= UINT16_MAX - 1 ? "at least " : "",
		 end->now.retries + 1);
	buf_add_duration(buf, seen->clue->mono_ns - end->start_ns);
	return true;
}

static bool join_effect(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (reached(&end->now, RDMATRACE_DID_JOIN)) {
		buf_add(buf, "The join was granted ");
		buf_add_duration(buf, end->last_ns - end->start_ns);
		buf_add(buf, " after it first failed");
		return true;
	}
	if (is_broadcast(seen))
		buf_add(buf, "Without that group the interface has no carrier");
	return is_broadcast(seen);
}

#define VERB_FACT(name)	FACT(name, OF(VERB_FAILED))
#define JOIN_FACT(name)	FACT(name, OF(JOIN_FAILED))

const struct fact call_facts[] = {
	{ "errno", errno_text, OF(VERB_FAILED) },
	VERB_FACT(verb), VERB_FACT(length), VERB_FACT(pinned), VERB_FACT(in_whole_pages),
	VERB_FACT(memlock_limit), VERB_FACT(memlock_aside), VERB_FACT(sizes), VERB_FACT(excess),
	VERB_FACT(ah_gid_index), VERB_FACT(ah_netdev), VERB_FACT(port_num), VERB_FACT(fw_command),
	VERB_FACT(fw_answer),
	{ "group", mgid, OF(JOIN_FAILED) }, { "times", how_often, OF(JOIN_FAILED) },
	JOIN_FACT(joiner), JOIN_FACT(pkey), JOIN_FACT(sa_status), JOIN_FACT(join_effect),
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
