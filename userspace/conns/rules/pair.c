// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the two ends of each connection, and compares them. Ends with a handshake are paired by
 * what their request holds, and clocks play no part. Direct ends are paired if each names the
 * other's QP; of several with the same numbers, those of one job that are closest in time.
 */
#include "conns/rules/rules.h"

/* Two hosts' ends can belong together if they began within this time, by their clocks. */
#define SKEW_MAX_NS	(60 * RDMT_NS_PER_SECOND)
/* Ends that began within this time show that their hosts' clocks agree. */
#define AGREEING_NS	(5 * RDMT_NS_PER_SECOND)
/* QP numbers recur, so many ends can have one key. This many, the nearest in time, are tried. */
#define SAME_KEY_MAX	16

/* Which QP a direct end is, and which it names as its destination */

/* A hash of a QP's number, and its port's GID or LID. 0: the port is not known. */
static uint64_t qp_key(const struct address *address, uint32_t lid, uint32_t qpn, bool by_gid)
{
	uint64_t hash = hash_number(0, qpn);

	if (!by_gid)
		return lid ? hash_number(hash, lid) : 0;
	return address->family ? hash_bytes(hash, address->bytes, sizeof(address->bytes)) : 0;
}

static uint64_t own_key(const struct end *end, uint32_t qpn)
{
	const struct rdmatrace_path *path = &end->direct->path;
	bool by_gid = rdmt_path_has(path, RDMATRACE_QP_GRH);
	const struct port *port = by_gid || path->slid ? NULL : port_of_end(end);

	return qp_key(&end->src, port ? port->lid : le32_to_cpu(path->slid), qpn, by_gid);
}

static uint64_t target_key(const struct end *end, uint32_t qpn)
{
	const struct rdmatrace_path *path = &end->direct->path;

	return qp_key(&end->dst, end_peer_lid(end), qpn, rdmt_path_has(path, RDMATRACE_QP_GRH));
}

/* Equal for two direct ends that name each other. 0: too little is known of this one. */
static uint64_t direct_pairing_key(const struct end *end)
{
	uint64_t self = own_key(end, end->qpn), target = target_key(end, end->remote_qpn);

	return self && target && reached(&end->now, RDMATRACE_ESTABLISHED) ? self + target : 0;
}

bool direct_ends_overlap(const struct end *a, const struct end *b)
{
	if (a->load == b->load)
		return b->start_ns < (a->ended_ns ?: UINT64_MAX) &&
		       a->start_ns < (b->ended_ns ?: UINT64_MAX);
	return apart_ns(a->start_real_ns, b->start_real_ns) < SKEW_MAX_NS;
}

static void set_peer(struct end *end, const struct end *peer)
{
	end->peer = peer;
	end->peer_load = peer ? peer->load : NULL;
}

/* Partners: direct ends that name each other */

/* Equal for all direct ends between two ports, in either direction. */
static uint64_t ports_key(const struct end *end)
{
	return own_key(end, /* qpn= */ 0) + target_key(end, /* qpn= */ 0);
}

static bool in_same_job(const struct end *a, const struct end *b)
{
	const char *job = cluster_job_of(a), *other = cluster_job_of(b);

	return job && other && !strcmp(job, other);
}

/*
 * Ends on two hosts that began far apart are either one connection's, with a clock that is wrong,
 * or of two runs that each lack the other host's capture. Any sign of the latter decides.
 */
static bool can_be_peers(const struct partners *partners, const struct end *a, const struct end *b)
{
	if (direct_ends_overlap(a, b))
		return true;
	if (a->load == b->load || hash_first(&partners->agreeing, ports_key(a)))
		return false;
	return !cluster_job_of(a) || !cluster_job_of(b) || in_same_job(a, b);
}

bool is_better_partner(const struct end *end, const struct end *a, const struct end *b)
{
	if (in_same_job(end, a) != in_same_job(end, b))
		return in_same_job(end, a);
	return apart_ns(end->start_real_ns, a->start_real_ns) <
	       apart_ns(end->start_real_ns, b->start_real_ns);
}

struct end *partners_add(struct partners *partners, struct end *end)
{
	uint64_t self = own_key(end, end->qpn), target = target_key(end, end->remote_qpn);
	struct dated_around around = dated_find(&partners->ends, hash_number(target, self),
						end->start_real_ns);
	struct end *best = NULL, *other;

	/* A QP that is connected to itself has no other end. */
	if (self == target)
		return NULL;
	end->direct->as_partner = dated_add(&partners->ends, hash_number(self, target),
					    end->start_real_ns, end);
	for (int tries = SAME_KEY_MAX; tries-- && (other = dated_take_nearest(&around));) {
		if (!can_be_peers(partners, end, other))
			continue;
		if (!cluster_job_of(end) || in_same_job(end, other))
			return other;
		best = best ?: other;
	}
	return best;
}

void partners_remove(struct partners *partners, struct end *end)
{
	if (end->direct)
		dated_remove(&partners->ends, &end->direct->as_partner);
}

void partners_free(struct partners *partners)
{
	dated_clear(&partners->ends, NULL);
	hash_clear(&partners->agreeing, free);
}

void pair_direct_ends(struct partners *partners, struct end *ends)
{
	struct end *a = ends, *b = ends->next;

	if (!a->direct || !b || !can_be_peers(partners, a, b))
		return;
	set_peer(a, b);
	set_peer(b, a);
	if (a->load != b->load && apart_ns(a->start_real_ns, b->start_real_ns) < AGREEING_NS)
		hash_set_add(&partners->agreeing, ports_key(a));
}

/* Unpaired direct ends */

void unpaired_add(struct unpaired *unpaired, struct end *end)
{
	uint64_t self = own_key(end, end->qpn), target = target_key(end, end->remote_qpn);
	struct direct *direct = end->direct;

	if (direct->as_self || self == target)
		return;
	direct->as_self = dated_add(&unpaired->by_self, self, end->start_real_ns, end);
	direct->as_target = dated_add(&unpaired->by_target, target, end->start_real_ns, end);
}

void unpaired_remove(struct unpaired *unpaired, struct end *end)
{
	if (!end->direct)
		return;
	dated_remove(&unpaired->by_self, &end->direct->as_self);
	dated_remove(&unpaired->by_target, &end->direct->as_target);
}

void unpaired_free(struct unpaired *unpaired)
{
	dated_clear(&unpaired->by_self, NULL);
	dated_clear(&unpaired->by_target, NULL);
}

/* @right sends to @wrong. If @wrong sends to another QP on @right's port, both get a mismatch. */
static bool note_wrong_qpn(struct end *right, struct end *wrong)
{
	bool names_the_port = target_key(wrong, /* qpn= */ 0) == own_key(right, /* qpn= */ 0);

	if (!names_the_port || wrong->remote_qpn == right->qpn)
		return false;
	if (right == wrong || !direct_ends_overlap(right, wrong))
		return false;
	wrong->direct->mismatch = (struct mismatch){ NAMES_ANOTHER_QP, wrong->remote_qpn,
						     right->qpn };
	if (!right->direct->mismatch.kind)
		right->direct->mismatch = (struct mismatch){ PEER_NAMES_ANOTHER_QP, right->qpn,
							     wrong->remote_qpn };
	return true;
}

/* Looks among the ends that name this one, and then among those that it names. */
static void search_unpaired(const struct unpaired *unpaired, struct end *end)
{
	struct dated_around around = dated_find(&unpaired->by_target, own_key(end, end->qpn),
						end->start_real_ns);
	struct end *other;

	for (int tries = SAME_KEY_MAX; tries-- && (other = dated_take_nearest(&around));)
		if (note_wrong_qpn(other, end))
			return;
	around = dated_find(&unpaired->by_self, target_key(end, end->remote_qpn),
			    end->start_real_ns);
	for (int tries = SAME_KEY_MAX; tries-- && (other = dated_take_nearest(&around));)
		if (note_wrong_qpn(end, other))
			return;
}

/* The settings of paired direct ends */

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

static struct mismatch compare_settings(const struct end *end, const struct end *peer)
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
	struct mismatch *mismatch = &end->direct->mismatch;

	/* Settings may have been compared with those of an end that proved to be of another run. */
	if (mismatch->kind != NAMES_ANOTHER_QP && mismatch->kind != PEER_NAMES_ANOTHER_QP)
		*mismatch = (struct mismatch){};
	if (end->peer)
		*mismatch = compare_settings(end, end->peer);
	else if (end->direct->as_self)
		search_unpaired(unpaired, end);
}

/* Pairing */

uint64_t pairing_key(const struct end *end)
{
	if (end->direct)
		return direct_pairing_key(end);
	return end_has_handshake(end) ? end->tid : 0;
}

/* True unless both are known and differ. */
static bool agree(uint32_t a, uint32_t b)
{
	return !a || !b || a == b;
}

static bool addresses_agree(const struct address *a, const struct address *b)
{
	return address_same_host(a, b) && agree(a->port, b->port);
}

static bool sent_request(const struct end *active, const struct end *passive)
{
	if (active->role != ROLE_ACTIVE || active->tid != passive->tid)
		return false;
	return addresses_agree(&active->src, &passive->dst) &&
	       addresses_agree(&active->dst, &passive->src) &&
	       agree(active->qpn, passive->remote_qpn);
}

void pair_ends(struct end *ends)
{
	for (struct end *end = ends; end; end = end->next)
		set_peer(end, NULL);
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

/* Whether the peer's cause explains anything at this end */

/* Until when the end is known not to have failed or begun to close; 0 if not known. */
static uint64_t open_until_ns(const struct end *end)
{
	const struct clue *clue = end_rule_clue(end);

	if (end->now.sent & RDMT_MSG(DREQ) || !end->coverage.no_probe_missed)
		return end->dreq_ns;
	return clue && end_failed(end) ? clue->mono_ns : end->last_ns;
}

/* True if the end is known to have been open at its peer's clue, or else its last record. */
static bool was_open_at(const struct end *end, const struct clue *clue)
{
	uint64_t until_ns = open_until_ns(end);
	uint64_t peer_ns = clue ? clue->mono_ns : end->peer->last_ns;
	enum alignment alignment = BY_REQUEST;

	if (end->direct)
		alignment = usual_alignment(end);
	else if (end->setup_us && end->peer->setup_us)
		alignment = BY_CONNECTING;
	else if (!can_align(end, BY_REQUEST))
		return false;
	/* A query or a scan finds a failure only later, which may be after this end closed. */
	if (end->direct && clue && clue->kind == CLUE_QP_FAILED &&
	    (!clue->codes.wc_status || is_error_entry(clue)))
		peer_ns -= rdmt_earlier(qp_failure_slack_ns(end->peer), SAMPLE_DELAY_NS);
	return until_ns && later_than_peer_ns(end, until_ns, peer_ns, alignment) >= 0;
}

/* A peer's cause of ONE_HOST cannot explain an end that had already failed or closed by then. */
static bool peer_cause_matters(const struct end *end)
{
	const struct rule *rule = end->peer ? end->peer->verdict.rule : NULL;
	bool closed_by_peer = end->now.received & ~end->now.sent & RDMT_MSG(DREQ);

	if (!rule)
		return false;
	if (cause_table[rule->cause].strikes == BOTH_HOSTS || end_is_still_open(end))
		return true;
	/* If the peer began the close, its cause came first. */
	if (closed_by_peer && end->coverage.no_probe_missed)
		return true;
	return was_open_at(end, end_rule_clue(end->peer));
}

void weigh_peer_causes(struct end *ends)
{
	for (struct end *end = ends; end; end = end->next)
		end->verdict.peer_rule = peer_cause_matters(end) ? end->peer->verdict.rule : NULL;
}
