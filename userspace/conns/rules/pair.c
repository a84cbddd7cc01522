// SPDX-License-Identifier: GPL-2.0
#include "conns/rules/rules.h"
#include "conns/track/track.h"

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

void unpaired_add(struct unpaired *unpaired, struct end *end)
{
	struct direct *direct = end->direct;

	if (!direct || direct->unpaired || !direct_pairing_key(end))
		return;
	direct->unpaired = true;
	hash_add(&unpaired->by_self, &direct->by_self, own_name(end, end->qpn));
	hash_add(&unpaired->by_target, &direct->by_target, target_name(end, end->remote_qpn));
}

void unpaired_remove(struct unpaired *unpaired, struct end *end)
{
	if (!end->direct || !end->direct->unpaired)
		return;
	end->direct->unpaired = false;
	hash_remove(&unpaired->by_self, &end->direct->by_self);
	hash_remove(&unpaired->by_target, &end->direct->by_target);
}

void unpaired_free(struct unpaired *unpaired)
{
	hash_clear(&unpaired->by_self, NULL);
	hash_clear(&unpaired->by_target, NULL);
}

bool direct_ends_overlap(const struct end *a, const struct end *b)
{
	if (a->load == b->load)
		return (!a->ended_ns || b->start_ns < a->ended_ns) &&
		       (!b->ended_ns || a->start_ns < b->ended_ns);
	return apart_ns(a->start_real_ns, b->start_real_ns) < SKEW_MAX_NS;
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

static void search_unpaired(const struct unpaired *unpaired, struct end *end)
{
	struct hash_link *link = hash_first(&unpaired->by_target, end->direct->by_self.hash);
	int tries;

	for (tries = NAMESAKES_MAX; link && tries--; link = hash_next(link))
		if (note_wrong_qpn(end_of_link(link, offsetof(struct direct, by_target)), end))
			return;
	link = hash_first(&unpaired->by_self, end->direct->by_target.hash);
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

void find_mismatch(const struct unpaired *unpaired, struct end *end)
{
	if (end->peer)
		end->direct->mismatch = compare(end, end->peer);
	else if (end->direct->unpaired)
		search_unpaired(unpaired, end);
}

/* True unless both are known and differ. */
static bool agree(uint32_t a, uint32_t b)
{
	return !a || !b || a == b;
}

static bool sent_request(const struct end *active, const struct end *passive)
{
	return active->role == ROLE_ACTIVE && active->tid == passive->tid &&
	       address_same_host(&active->src, &passive->dst) &&
	       address_same_host(&active->dst, &passive->src) &&
	       agree(active->src.port, passive->dst.port) &&
	       agree(active->dst.port, passive->src.port) &&
	       agree(active->qpn, passive->remote_qpn);
}

/* Until when the end is known not to have failed or begun to close; 0 if not known. */
static uint64_t open_until_ns(const struct end *end)
{
	const struct clue *clue = end_rule_clue(end);

	if (end->now.sent & RDMT_MSG(DREQ) || !end->coverage.no_probe_missed)
		return end->dreq_ns;
	return clue && end_failed(end) ? clue->mono_ns : end->last_ns;
}

/* The best way to set the clocks of the end and its peer against each other. */
static enum alignment best_alignment(const struct end *end)
{
	if (end->direct)
		return usual_alignment(end);
	return end->setup_us && end->peer->setup_us ? BY_CONNECTING : BY_REQUEST;
}

/* What strikes the peer's host alone cannot explain an end that had already ended by then. */
static bool peer_cause_matters(const struct end *end)
{
	const struct end *peer = end->peer;
	const struct clue *clue = end_rule_clue(peer);
	enum alignment alignment = best_alignment(end);
	uint64_t ended_ns = open_until_ns(end), peer_ns;

	if (cause_table[peer->verdict.rule->cause].strikes == BOTH_HOSTS)
		return true;
	if (end->verdict.outcome == OUTCOME_ESTABLISHED ||
	    end->verdict.outcome == OUTCOME_CONNECTING)
		return true;
	/* The peer began the close, so its cause came first. */
	if (end->coverage.no_probe_missed && end->now.received & RDMT_MSG(DREQ) &&
	    !(end->now.sent & RDMT_MSG(DREQ)))
		return true;
	if (!ended_ns || (alignment == BY_REQUEST && !can_align(end, alignment)))
		return false;
	peer_ns = clue->mono_ns;
	/* A query finds a failure only at the next sample, such as the one after this end. */
	if (end->direct && clue->kind == CLUE_QP_FAILED && !clue->codes.wc_status)
		peer_ns -= SAMPLE_DELAY_NS;
	return later_than_peer_ns(end, ended_ns, peer_ns, alignment) >= 0;
}

static void set_peer(struct end *end, const struct end *peer)
{
	end->peer = peer;
	end->peer_load = peer ? peer->load : NULL;
}

/* Two ends of one host must have lived at the same time. An end may be its own peer. */
static struct end *closest_partner(struct end *ends, const struct end *end)
{
	struct end *closest = NULL;

	for (struct end *other = ends; other; other = other->next) {
		if (!direct_ends_name_each_other(end, other) ||
		    (other->load == end->load && !direct_ends_overlap(end, other)))
			continue;
		if (!closest || apart_ns(end->start_real_ns, other->start_real_ns) <
				apart_ns(end->start_real_ns, closest->start_real_ns))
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

		if (!passive->tid || passive->role != ROLE_PASSIVE)
			continue;
		while (active && !sent_request(active, passive))
			active = active->next;
		if (!active)
			continue;
		set_peer(passive, active);
		/* A repeated request can have several ends; the last with a cause tells most. */
		if (!active->peer || passive->verdict.rule || !active->peer->verdict.rule)
			set_peer(active, passive);
	}
}

void weigh_peer_causes(struct end *ends)
{
	for (struct end *end = ends; end; end = end->next)
		end->verdict.peer_rule = end->peer && end->peer->verdict.rule &&
							 peer_cause_matters(end) ?
						 end->peer->verdict.rule :
						 NULL;
}
