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
	const struct clue *failed = end_clue(seen->end, CLUE_QP_FAILED);

	return failed && seen->clue == failed ? failed->mono_ns : end_connected_ns(seen->end);
}

static const struct rdmatrace_path *path_of(const struct rule_context *seen)
{
	static const struct rdmatrace_path unknown;

	return seen->end->direct ? &seen->end->direct->path : &unknown;
}

static bool say_gid(struct words *words, const struct rdmatrace_gid *entry)
{
	struct address address = { .family = RDMATRACE_AF_INET6 };

	if (!entry)
		return false;
	memcpy(address.bytes, entry->gid, sizeof(address.bytes));
	if (rdmt_gid_is_ipv4(entry->gid)) {
		address.family = RDMATRACE_AF_INET;
		memcpy(address.bytes, entry->gid + RDMT_GID_IPV4_AT, 4);
	}
	return say_address(words, &address, false);
}

static bool dev_port(struct words *words, const struct rule_context *seen)
{
	const struct dev_name *name = load_dev_name(seen->end->load, seen->end->dev);

	if (!name || !say_word(words, name->text, name->length))
		return false;
	if (seen->end->port)
		sayf(words, "/%u", seen->end->port);
	return true;
}

static bool gid_index(struct words *words, const struct rule_context *seen)
{
	sayf(words, "%u", path_of(seen)->gid_index);
	return rdmt_path_has(path_of(seen), RDMATRACE_QP_GRH);
}

static bool gid(struct words *words, const struct rule_context *seen)
{
	return say_gid(words, chosen_gid(seen->end, choice_ns(seen)));
}

static bool gid_netdev(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = chosen_gid(seen->end, choice_ns(seen));

	return say_word(words, path_of(seen)->netdev, RDMATRACE_NETDEV_LEN) ||
	       (entry && say_word(words, entry->netdev, sizeof(entry->netdev)));
}

/* "3 (192.0.2.1)" */
static bool right_gid(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = routable_gid(seen->end, choice_ns(seen));

	if (!entry)
		return false;
	sayf(words, "%u (", le16_to_cpu(entry->index));
	say_gid(words, entry);
	say(words, ")");
	return true;
}

static bool gid_move(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_gid *entry = moved_gid(seen->end, choice_ns(seen));

	if (!say_gid(words, entry))
		return false;
	sayf(words, " was removed, and came back at index %u", le16_to_cpu(entry->index));
	return true;
}

static bool mtu(struct words *words, const struct rule_context *seen)
{
	sayf(words, "%u", rdmt_mtu_bytes(path_of(seen)->mtu));
	return path_of(seen)->mtu;
}

static bool netdev_mtu(struct words *words, const struct rule_context *seen)
{
	sayf(words, "%u", le16_to_cpu(path_of(seen)->netdev_mtu));
	return path_of(seen)->netdev_mtu;
}

static bool mismatch(struct words *words, const struct rule_context *seen)
{
	const struct mismatch found = seen->end->direct ? seen->end->direct->mismatch :
							  (struct mismatch){};

	switch (found.kind) {
	case NAMES_ANOTHER_QP:
		sayf(words, "it sends to QP %u, but the one there that is connected to it is %u",
		     found.own, found.peers);
		break;
	case PEER_NAMES_ANOTHER_QP:
		sayf(words, "the peer answers to QP %u, not to %u", found.peers, found.own);
		break;
	case OTHER_PSN:
		sayf(words, "its first PSN is %u, but the peer expects %u", found.own, found.peers);
		break;
	case OTHER_MTU:
		sayf(words, "its path MTU is %u, and the peer's %u", rdmt_mtu_bytes(found.own),
		     rdmt_mtu_bytes(found.peers));
		break;
	case OTHER_PKEY:
		sayf(words, "its P_Key is %#06x, and the peer's %#06x", found.own, found.peers);
		break;
	case OTHER_ROCE_VERSION:
		say(words, "its GID is of type ");
		say_name(words, &rdmt_gid_types, found.own);
		say(words, ", and the peer's of type ");
		say_name(words, &rdmt_gid_types, found.peers);
		break;
	case NO_MISMATCH:
		break;
	}
	return found.kind;
}

/* How it failed */

static void say_counter(struct words *words, const struct clue *clue)
{
	const struct breakage details = breakage_of(clue);

	say(words, "the port's ");
	say_word(words, details.counter, sizeof(details.counter));
	say(words, " rose");
	if (clue->subject & SEEN_IN_ERR)
		say(words, ", and the QP was found in ERR");
	else if (clue->subject & ONE_OF_SEVERAL)
		sayf(words, " by %" PRIu64 " just as this process's %u QPs to that peer ended",
		     details.increase, details.suspects);
	else if (clue->subject & ENDED_JUST_THEN)
		say(words, " just as this QP ended");
	else if (clue->subject & WAS_THE_ONLY_QP)
		say(words, ", and this was its only QP");
	else if (details.suspects)
		sayf(words, " by %" PRIu64 ", and nothing shows which of %u QPs it was",
		     details.increase, details.suspects);
	else
		sayf(words, " by %" PRIu64, details.increase);
}

static bool evidence(struct words *words, const struct rule_context *seen)
{
	const struct clue *clue = end_clue(seen->end, CLUE_BROKE);

	if (!clue)
		return false;
	if (clue->subject & SEEN_IN_COMPLETION) {
		say(words, "a completion with ");
		say_coded(words, &rdmt_wc_statuses, clue->code);
		if (breakage_of(clue).vendor_err)
			sayf(words, ", vendor error %#x", breakage_of(clue).vendor_err);
	} else if (clue->subject & SEEN_IN_COUNTERS) {
		say_counter(words, clue);
	} else {
		say(words, "the QP was found in ERR");
	}
	return true;
}

static bool never_heard(struct words *words, const struct rule_context *seen)
{
	if (seen->clue->subject & HAD_NOT_RECEIVED) {
		say(words, "and had never received a message");
	} else {
		say(words, "within ");
		say_duration(words, seen->clue->mono_ns - seen->end->start_ns);
		say(words, " of connecting");
	}
	return true;
}

static bool outage(struct words *words, const struct rule_context *seen)
{
	if (link_back_ns(seen->clue))
		say_duration(words, link_back_ns(seen->clue) - seen->clue->mono_ns);
	return link_back_ns(seen->clue);
}

static bool until_end(struct words *words, const struct rule_context *seen)
{
	say_duration(words, seen->end->ended_ns - seen->clue->mono_ns);
	return true;
}

static bool qp_state(struct words *words, const struct rule_context *seen)
{
	say_name(words, &rdmt_qp_states, seen->clue->subject);
	return true;
}

static bool rounds(struct words *words, const struct rule_context *seen)
{
	sayf(words, "%u", seen->clue->tries);
	return true;
}

static bool suspect(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (say_process(words, end->owner, sizeof(end->owner), end->pid))
		say(words, ", whose QPs ended just then");
	else
		say(words, "each application on that port; QPs made through DEVX are not seen");
	return true;
}

/* The peer */

static bool peer_owner(struct words *words, const struct rule_context *seen)
{
	const struct end *peer = seen->end->peer;

	return peer && say_process(words, peer->owner, sizeof(peer->owner), peer->pid);
}

/* "app[42] on beta was killed by SIGKILL 603 ms before" */
static bool peer_fate(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end, *peer = end->peer;
	struct rule_context ending;
	int64_t lead_ns;

	if (!peer_owner(words, seen))
		return false;
	if (peer->load != end->load) {
		say(words, " on ");
		say_word(words, peer->load->source->host, strlen(peer->load->source->host));
	}
	ending = rule_context(peer, CLUE_DESTROYED);
	if (end_stopped_ns(peer) != peer->ended_ns)
		say(words, " lost it to an error");
	else if (ending.clue && (ending.clue->code || ending.clue->subject))
		say_template(words, &ending, " {quit}");
	else
		say(words, peer->owner_ending == OWNER_GOES_ON ? " closed it" : " exited");
	lead_ns = peer_lead_ns(end, seen->clue->mono_ns, end_stopped_ns(peer));
	say(words, peer->load == end->load ? " " : " about ");
	say_duration(words, lead_ns > 0 ? lead_ns : 0);
	say(words, " before the failure was seen");
	return true;
}

const struct fact transfer_facts[] = {
	FACT(dev_port), FACT(gid_index), FACT(gid), FACT(gid_netdev), FACT(right_gid),
	{ "moved_gid", gid_move, false },
	FACT(mtu), FACT(netdev_mtu), FACT(mismatch), FACT(evidence), FACT(peer_owner),
	FACT(suspect),
	CLUE_FACT(never_heard), CLUE_FACT(outage), CLUE_FACT(until_end), CLUE_FACT(qp_state),
	CLUE_FACT(rounds), CLUE_FACT(peer_fate),
	{}
};
