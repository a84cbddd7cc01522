// SPDX-License-Identifier: GPL-2.0
/* The {facts} about a QP's path, its port, and how it failed. */
#include <inttypes.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"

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
