// SPDX-License-Identifier: GPL-2.0
#include "conns/rules/rules.h"
#include "conns/track/track.h"

#define PSN_MASK	0xffffff
/* Its top bit says whether a port is a full member of the partition. */
#define PKEY_MASK	0x7fff
/* Two hosts' ends can belong together if they began within this time, by their clocks. */
#define SKEW_MAX_NS	(60 * RDMT_NS_PER_SECOND)
/* QP numbers recur, so many strays can have one name. */
#define NAMESAKES_MAX	64

/* A QP's name in the fabric, as a hash: its number, and its port's GID or else its LID. */
static uint64_t name_of(const struct address *address, uint32_t lid, uint32_t qpn, bool by_gid)
{
	uint64_t hash = hash_number(0, qpn);

	if (!by_gid)
		return lid ? hash_number(hash, lid) : 0;
	return address->family ? hash_bytes(hash, address->bytes, sizeof(address->bytes)) : 0;
}

static uint64_t own_name(const struct end *end, uint32_t qpn)
{
	const struct rdmatrace_path *path = &end->direct->path;
	bool by_gid = rdmt_path_has(path, RDMATRACE_QP_GRH);
	const struct port *port = by_gid || path->slid ? NULL : port_of_end(end);

	return name_of(&end->src, port ? port->lid : le32_to_cpu(path->slid), qpn, by_gid);
}

static uint64_t target_name(const struct end *end, uint32_t qpn)
{
	const struct rdmatrace_path *path = &end->direct->path;

	return name_of(&end->dst, le32_to_cpu(path->dlid), qpn,
		       rdmt_path_has(path, RDMATRACE_QP_GRH));
}

static bool names(const struct end *end, const struct end *other)
{
	return target_name(end, end->remote_qpn) == own_name(other, other->qpn);
}

uint64_t direct_pairing_key(const struct end *end)
{
	uint64_t self = own_name(end, end->qpn), target = target_name(end, end->remote_qpn);

	return self && target && reached(&end->now, RDMATRACE_ESTABLISHED) ? self + target : 0;
}

bool direct_ends_name_each_other(const struct end *a, const struct end *b)
{
	return a->direct && b->direct && direct_pairing_key(a) && names(a, b) && names(b, a);
}

/* Strays */

void strays_add(struct strays *strays, struct end *end)
{
	struct direct *direct = end->direct;

	if (!direct || direct->stray || !direct_pairing_key(end))
		return;
	direct->stray = true;
	hash_add(&strays->by_self, &direct->by_self, own_name(end, end->qpn));
	hash_add(&strays->by_target, &direct->by_target, target_name(end, end->remote_qpn));
}

void strays_remove(struct strays *strays, struct end *end)
{
	if (!end->direct || !end->direct->stray)
		return;
	end->direct->stray = false;
	hash_remove(&strays->by_self, &end->direct->by_self);
	hash_remove(&strays->by_target, &end->direct->by_target);
}

void strays_free(struct strays *strays)
{
	hash_clear(&strays->by_self, NULL);
	hash_clear(&strays->by_target, NULL);
}

bool direct_ends_overlap(const struct end *a, const struct end *b)
{
	if (a->load == b->load)
		return (!a->ended_ns || b->start_ns < a->ended_ns) &&
		       (!b->ended_ns || a->start_ns < b->ended_ns);
	return a->start_real_ns < b->start_real_ns + SKEW_MAX_NS &&
	       b->start_real_ns < a->start_real_ns + SKEW_MAX_NS;
}

/* @right names @wrong. If that names the right port but another QP, both are told. */
static bool note_wrong_qpn(struct end *right, struct end *wrong)
{
	if (right == wrong || wrong->remote_qpn == right->qpn ||
	    !direct_ends_overlap(right, wrong) || target_name(wrong, 0) != own_name(right, 0))
		return false;
	wrong->direct->mismatch = (struct mismatch){ NAMES_ANOTHER_QP, wrong->remote_qpn,
						     right->qpn };
	if (!right->direct->mismatch.kind)
		right->direct->mismatch = (struct mismatch){ PEER_NAMES_ANOTHER_QP, right->qpn,
							     wrong->remote_qpn };
	return true;
}

static struct end *end_of_link(struct hash_link *link, size_t offset)
{
	return ((struct direct *)((char *)link - offset))->end;
}

static void search_strays(const struct strays *strays, struct end *end)
{
	struct hash_link *link = hash_first(&strays->by_target, end->direct->by_self.hash);
	int tries;

	for (tries = NAMESAKES_MAX; link && tries--; link = hash_next(link))
		if (note_wrong_qpn(end_of_link(link, offsetof(struct direct, by_target)), end))
			return;
	link = hash_first(&strays->by_self, end->direct->by_target.hash);
	for (tries = NAMESAKES_MAX; link && tries--; link = hash_next(link))
		if (note_wrong_qpn(end, end_of_link(link, offsetof(struct direct, by_self))))
			return;
}

/* Settings */

/* Returns 0 if it is not known. */
static uint32_t pkey_of(const struct end *end)
{
	const struct rdmatrace_path *path = &end->direct->path;
	const struct port *port = port_of_end(end);
	unsigned int index = le16_to_cpu(path->pkey_index);

	if (!rdmt_path_has(path, RDMATRACE_QP_PKEY_INDEX) || !port || index >= port->pkey_count)
		return 0;
	return le16_to_cpu(port->pkeys[index]);
}

static struct mismatch compare(const struct end *end, const struct end *peer)
{
	const struct rdmatrace_path *own = &end->direct->path, *other = &peer->direct->path;
	uint32_t sent = le32_to_cpu(own->sq_psn) & PSN_MASK;
	uint32_t expected = le32_to_cpu(other->rq_psn) & PSN_MASK;
	uint32_t pkey = pkey_of(end), peer_pkey = pkey_of(peer);

	if (own->gid_type && other->gid_type && own->gid_type != other->gid_type)
		return (struct mismatch){ OTHER_ROCE_VERSION, own->gid_type, other->gid_type };
	if (pkey && peer_pkey && (pkey ^ peer_pkey) & PKEY_MASK)
		return (struct mismatch){ OTHER_PKEY, pkey, peer_pkey };
	if (rdmt_path_has(own, RDMATRACE_QP_SQ_PSN) && rdmt_path_has(other, RDMATRACE_QP_RQ_PSN) &&
	    sent != expected)
		return (struct mismatch){ OTHER_PSN, sent, expected };
	if (own->mtu && other->mtu && own->mtu != other->mtu)
		return (struct mismatch){ OTHER_MTU, own->mtu, other->mtu };
	return (struct mismatch){};
}

void find_mismatch(const struct strays *strays, struct end *end)
{
	if (end->peer)
		end->direct->mismatch = compare(end, end->peer);
	else if (end->direct->stray)
		search_strays(strays, end);
}

/* True unless both are known and differ. */
static bool agree(uint32_t a, uint32_t b)
{
	return !a || !b || a == b;
}

static bool sent_request(const struct end *active, const struct end *passive)
{
	return end_is(active, RDMATRACE_CONN_ACTIVE) && active->tid == passive->tid &&
	       address_same_host(&active->src, &passive->dst) &&
	       address_same_host(&active->dst, &passive->src) &&
	       agree(active->src.port, passive->dst.port) &&
	       agree(active->dst.port, passive->src.port) &&
	       agree(active->qpn, passive->remote_qpn);
}

/* Until when the end is known not to have failed or begun to close; 0 if not known. */
static uint64_t open_until_ns(const struct end *end)
{
	const struct clue *clue = end->rule ? end_clue(end, end->rule->clue) : NULL;

	if (end->now.sent & RDMT_MSG(DREQ) || !end->witnessed)
		return end->dreq_ns;
	return clue && end->outcome == OUTCOME_FAILED ? clue->mono_ns : end->last_ns;
}

/* A moment that is about the same at both ends, by this end's clock; 0 if there is none. */
static uint64_t common_ns(const struct end *end)
{
	if (end->setup_us && end->peer && end->peer->setup_us)
		return end->start_ns + end->setup_us * RDMT_NS_PER_US;
	if (end_is(end, RDMATRACE_CONN_ACTIVE))
		return end->now.retries ? 0 : end->spoke_ns;
	return end->start_seen ? end->start_ns : 0;
}

/* True for what happens to one end alone. Other causes lie in messages, which concern both. */
static bool befalls_one_host(const struct rule *rule)
{
	return rule->clue == CLUE_BROKE || rule->clue == CLUE_QP_BROKE ||
	       rule->clue == CLUE_CQ_BROKE || rule->cause == CAUSE_PORT_DOWN ||
	       rule->cause == CAUSE_OWNER_DIED || rule->cause == CAUSE_QP_ERROR ||
	       rule->cause == CAUSE_BAD_GID || rule->cause == CAUSE_DEVICE_REMOVED ||
	       rule->cause == CAUSE_NEIGHBOUR_CHANGED;
}

/* Nothing explains what came before it, so such a cause counts only until this end has ended. */
static bool peer_cause_matters(const struct end *end)
{
	const struct end *peer = end->peer;
	uint64_t ended_ns = open_until_ns(end), peer_ns;
	const struct clue *clue;

	if (!befalls_one_host(peer->rule) || end->outcome == OUTCOME_ESTABLISHED ||
	    end->outcome == OUTCOME_CONNECTING)
		return true;
	/* The peer began the close, so its cause came first. */
	if (end->witnessed && end->now.received & RDMT_MSG(DREQ) &&
	    !(end->now.sent & RDMT_MSG(DREQ)))
		return true;
	clue = end_clue(peer, peer->rule->clue);
	peer_ns = clue->mono_ns;
	/* A query finds a failure only at the next sample, such as the one after this end. */
	if (end->direct && clue->kind == CLUE_BROKE && !clue->code)
		peer_ns -= SAMPLE_DELAY_NS;
	if (peer->load == end->load)
		return peer_ns <= ended_ns;
	if (end->direct)
		return ended_ns && peer_lead_ns(end, ended_ns, peer_ns) >= 0;
	return ended_ns && common_ns(end) && common_ns(peer) &&
	       (int64_t)(peer_ns - common_ns(peer)) <= (int64_t)(ended_ns - common_ns(end));
}

static void set_peer(struct end *end, const struct end *peer)
{
	end->peer = peer;
	end->peer_load = peer ? peer->load : NULL;
}

static uint64_t distance_ns(const struct end *a, const struct end *b)
{
	return a->start_real_ns > b->start_real_ns ? a->start_real_ns - b->start_real_ns :
						     b->start_real_ns - a->start_real_ns;
}

/* Two ends of one host must have lived at the same time. An end may be its own peer. */
static struct end *closest_partner(struct end *ends, const struct end *end)
{
	struct end *closest = NULL;

	for (struct end *other = ends; other; other = other->next) {
		if (!direct_ends_name_each_other(end, other) ||
		    (other->load == end->load && !direct_ends_overlap(end, other)))
			continue;
		if (!closest || distance_ns(end, other) < distance_ns(end, closest))
			closest = other;
	}
	return closest;
}

static void pair_direct_end(struct end *ends, struct end *end)
{
	const struct end *partner = closest_partner(ends, end);

	if (partner && partner != end && closest_partner(ends, partner) == end)
		set_peer(end, partner);
}

void pair_ends(struct end *ends)
{
	for (struct end *end = ends; end; end = end->next) {
		set_peer(end, NULL);
		if (end->direct)
			pair_direct_end(ends, end);
	}
	for (struct end *passive = ends; passive; passive = passive->next) {
		struct end *active = ends;

		if (!passive->tid || !end_is(passive, RDMATRACE_CONN_PASSIVE))
			continue;
		while (active && !sent_request(active, passive))
			active = active->next;
		if (!active)
			continue;
		set_peer(passive, active);
		/* A repeated request can have several ends; the last with a cause tells most. */
		if (!active->peer || passive->rule || !active->peer->rule)
			set_peer(active, passive);
	}
}

void weigh_peer_causes(struct end *ends)
{
	for (struct end *end = ends; end; end = end->next)
		end->peer_rule = end->peer && end->peer->rule && peer_cause_matters(end) ?
				 end->peer->rule : NULL;
}
