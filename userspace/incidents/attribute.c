// SPDX-License-Identifier: GPL-2.0
/*
 * Step 1 of the search: attributes each failure to the suspect that its verdict points at, or that
 * its peer's records do. attribute_failure(), near the end, chooses among the sections before it.
 *
 * Functions that take both a failure and an end look for the reason why that end got no answer. It
 * is the failure's own end, or one of those that a port's counter can mean.
 */
#include "incidents/search.h"

/* A link that has come back can still be why a QP's retries begin, for this long. */
#define AFTER_OUTAGE_NS		(10 * RDMT_NS_PER_SECOND)
/* Ports that go down within this time are taken to have one reason. */
#define DOWN_TOGETHER_NS	RDMT_NS_PER_SECOND
/* Bounds the search among an adapter's ends for those that a port's counter can mean. */
#define COUNTED_ENDS_MAX	8192

static bool has_proven_cause(const struct end *end, enum cause cause)
{
	return end_has_cause(end, cause) && !end->verdict.likely;
}

/* Prefers the alignment that needs no trust in wall clocks. */
static enum alignment alignment_of(const struct end *end)
{
	return can_align(end, BY_CONNECTING) ? BY_CONNECTING : BY_WALL_CLOCKS;
}

/* True if the end's owner was held, and its QP and its port were well. */
static bool only_shows_hold(const struct end *end)
{
	return end_clue(end, CLUE_HELD) &&
	       (!end_failed(end) || end_has_cause(end, CAUSE_OWNER_DIED));
}

static bool waits_for_receive(const struct end *end)
{
	return end_has_cause(end, CAUSE_RECEIVER_NOT_READY) ||
	       (end_has_cause(end, CAUSE_TRANSFER_STALLED) && end_fault_side(end) == FAULT_PEER);
}

/* The failed end itself */

bool gid_families_differ(const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_MODIFY_FAILED);
	const struct rdmatrace_gid *source;

	if (!clue || !end->direct || !end_has_cause(end, CAUSE_BAD_GID))
		return false;
	source = end->dst.family ? chosen_gid(end, clue->mono_ns) : NULL;
	return source && rdmt_gid_is_ipv4(source->gid) != (end->dst.family == RDMATRACE_AF_INET);
}

/* True if the subnet administrator, which serves all programs and hosts, refused or ignored it. */
static bool failed_at_sa(const struct end *end)
{
	return end_has_cause(end, CAUSE_PATH_QUERY_FAILED) || end_has_cause(end, CAUSE_JOIN_FAILED);
}

/* A verdict can be certain of what happened, and still not show whose fault it was. */
static bool proves_whose_fault(const struct end *end)
{
	const struct clue *event = end_clue(end, CLUE_QP_EVENT), *clue = end_rule_clue(end);

	if (end->verdict.likely || failed_at_sa(end) || gid_families_differ(end))
		return false;
	/* A process can write any error entry into its own CQ. */
	if (end_fault_side(end) == FAULT_PEER && is_error_entry(clue))
		return false;
	/* An invalid request can be the fault of either end. */
	if (end_has_cause(end, CAUSE_QP_ERROR))
		return !(event && event->codes.dev_event == RDMT_DEV_QP_REQ_ERR);
	return !end_has_cause(end, CAUSE_INVALID_REQUEST);
}

/* An error entry can be much older than the time at which it was found. */
static void allow_for_age_of_entry(struct suspect *suspect, const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_QP_FAILED);

	if (suspect->shown_by == end && is_error_entry(clue) && !entry_follows_dereg(clue))
		suspect->slack_ns = qp_failure_slack_ns(end);
}

/* Equal for ends whose own failures are taken for one fault. */
static uint64_t own_fault_key(struct search *search, const struct end *end)
{
	uint64_t key = hash_pointer(end->verdict.rule);

	if (failed_at_sa(end))
		return key;
	key = hash_number(key, job_key(end));
	if (!end->pid)
		key = hash_text(key, end->owner, sizeof(end->owner));
	/*
	 * Without a job id, only the name relates two processes. That is enough for failed
	 * attempts, but not for failures of connections that had worked.
	 */
	if (!cluster_job_of(end) && (end_was_connected(end) || end->role == ROLE_PORT))
		key = hash_number(key, (uintptr_t)process_of(search, end));
	return key;
}

static void add_sufferer(struct search *search, struct suspect *suspect, const struct end *end)
{
	uint64_t key = hash_number(hash_number(host_key(end->load->source), end->pid),
				   (uintptr_t)suspect);

	suspect->of_several_programs |= job_key(suspect->shown_by) != job_key(end);
	suspect->process_count += hash_set_add(&search->own_faults, key);
	suspect->on_several_hosts |= !same_host(suspect->shown_by->load, end->load);
}

/* All held processes of a job are one suspect: a scheduler or a file server holds them together. */
static void attribute_to_hold(struct search *search, struct failure *failure)
{
	const struct end *end = failure->end;
	const struct clue *hold = end_clue(end, CLUE_HELD);
	struct suspect *suspect = suspect_get(search, ORIGIN_HELD, local_job_key(end), end,
					      end_instant(end, hold->mono_ns));

	suspect_extend(suspect, aligned_ns(search, end, hold->hold.released_ns ?: end->ended_ns ?:
					   end->load->last_ns));
	add_sufferer(search, suspect, end);
	suspect->proven |= hold->codes.reason != RDMATRACE_HOLD_BLOCKED;
	suspect->strength = STRENGTH_OWN_FAULT;
	attribute(failure, suspect);
}

/* @kind is ORIGIN_LOCAL or ORIGIN_UNCLEAR. */
static void attribute_to_itself(struct search *search, struct failure *failure,
				enum origin_kind kind)
{
	const struct end *end = failure->end;
	struct suspect *suspect = suspect_get(search, kind, own_fault_key(search, end), end,
					      end_instant(end, failure->mono_ns));

	add_sufferer(search, suspect, end);
	allow_for_age_of_entry(suspect, end);
	suspect->proven |= kind == ORIGIN_LOCAL && proves_whose_fault(end);
	/* NCCL deregisters memory when it aborts, which it does because of another rank. */
	if (entry_follows_dereg(end_rule_clue(end)))
		suspect_strengthen(suspect, STRENGTH_DOUBTFUL);
	else
		suspect_strengthen(suspect,
				   kind == ORIGIN_LOCAL ? STRENGTH_OWN_FAULT : STRENGTH_ORDINARY);
	attribute(failure, suspect);
}

void attribute_locally(struct search *search, struct failure *failure)
{
	bool is_own_fault = end_fault_side(failure->end) >= FAULT_OWN;

	attribute_to_itself(search, failure, is_own_fault ? ORIGIN_LOCAL : ORIGIN_UNCLEAR);
}

/* A service that refuses */

uint64_t service_key(const struct adapter *adapter, unsigned int port)
{
	return hash_number(adapter->load ? host_key(adapter->load->source) : adapter->key, port);
}

/* @is_peer: the service is the peer of the failed end, and not that end itself. */
static void attribute_to_service(struct search *search, struct failure *failure, bool is_peer)
{
	const struct end *end = failure->end;
	const struct end *server = is_peer ? end->peer : end;
	const struct adapter *adapter = is_peer ? peer_adapter(search, end) :
						  own_adapter(search, end);
	struct suspect *service;
	uint64_t key;

	if (!adapter) {
		attribute_to_itself(search, failure, ORIGIN_UNCLEAR);
		return;
	}
	key = service_key(adapter, is_peer ? end->dst.port : end->src.port);
	/* A direct end has no port that would tell one service from another. */
	if (end->direct)
		key = hash_number(key, server ? server->pid : job_key(end));
	service = suspect_get(search, ORIGIN_SERVICE, key, end, end_instant(end, failure->mono_ns));
	/* The service's own records say more than those of its clients. */
	if (!service->adapter || (service->is_peer && !is_peer)) {
		service->shown_by = end;
		service->adapter = adapter;
		service->is_peer = is_peer;
		service->proven = proves_whose_fault(end);
	}
	allow_for_age_of_entry(service, end);
	suspect_strengthen(service, STRENGTH_NOTICED);
	attribute(failure, service);
}

/* A peer whose QP had stopped */

/* True if the peer refused a request only because its owner's exit had freed the memory. */
static bool peer_was_exiting(const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_QP_FAILED);

	if (!end->peer)
		return false;
	if (clue && (clue->codes.wc_status == RDMT_WC_REM_ACCESS_ERR ||
		     clue->codes.wc_status == RDMT_WC_REM_OP_ERR))
		return end_has_cause(end, CAUSE_PEER_GONE);
	return reached(&end->peer->now, RDMATRACE_BROKE_IN_EXIT);
}

/* True if the peer's QP had stopped early enough to be why the end failed at @failed_ns. */
static bool peer_had_stopped(const struct end *end, uint64_t failed_ns)
{
	const struct end *peer = end->peer;

	/* A refusal takes no retries. */
	if (peer_was_exiting(end))
		return true;
	if (!peer || !end_was_connected(end) || !qp_stopped_ns(peer))
		return false;
	/* A peer that got no answer either has only found the same broken path. */
	if (qp_failed_ns(peer) && end_fault_side(peer) <= FAULT_UNANSWERED)
		return false;
	return has_proven_cause(end, CAUSE_PEER_GONE) ||
	       peer_went_first(end, failed_ns, alignment_of(end),
			       (int64_t)shortest_retry_time_ns(end) + 1);
}

/* Follows the peer's failure if its QP or port failed, and otherwise suspects the peer's owner. */
static void attribute_to_peer(struct search *search, struct failure *failure, const struct end *end)
{
	struct suspect *owner;

	if (qp_failed_ns(end->peer) || end_lost_its_port(end->peer))
		failure->follows = failure_of(search, end->peer);
	if (failure->follows)
		return;
	owner = suspect_owner(search, end->peer);
	owner->proven |= has_proven_cause(end, CAUSE_PEER_GONE);
	owner->may_be_later |= is_error_entry(end_clue(end, CLUE_QP_FAILED));
	suspect_strengthen(owner, STRENGTH_NOTICED);
	attribute(failure, owner);
}

/* A host that is set up unlike its peers */

/*
 * Counts the different adapters under a key in search->setting_counts. Under a setting_key() are
 * those that have that setting. Under an adapter's own key are those that disagree with it.
 */
static uint64_t *adapters_under(struct search *search, uint64_t key)
{
	return hash_counter(&search->setting_counts, key);
}

static void count_adapter(struct search *search, uint64_t key, const struct adapter *adapter)
{
	if (hash_set_add(&search->setting_counts, hash_number(key, adapter->key)))
		++*adapters_under(search, key);
}

/* Equal for the ends of one job that have one MTU or, for OTHER_ROCE_VERSION, one GID type. */
static uint64_t setting_key(const struct end *end, unsigned int kind)
{
	const struct rdmatrace_path *path = &end->direct->path;

	return hash_number(job_key(end),
			   kind << 8 | (kind == OTHER_MTU ? path->mtu : path->gid_type));
}

static void count_settings(struct search *search)
{
	for (size_t i = 0; i < search->end_count; i++) {
		const struct end *end = search->ends[i];
		const struct adapter *own, *peer;

		if (!end->direct)
			continue;
		own = own_adapter(search, end);
		count_adapter(search, setting_key(end, OTHER_MTU), own);
		count_adapter(search, setting_key(end, OTHER_ROCE_VERSION), own);
		peer = end->direct->mismatch.kind ? peer_adapter(search, end) : NULL;
		if (peer) {
			count_adapter(search, own->key, peer);
			count_adapter(search, peer->key, own);
		}
	}
}

/*
 * Says which side of a mismatch is set up wrongly: positive for the end, negative for its peer, and
 * 0 if nothing tells. That is the side that names a wrong QP or whose value is rare in the job,
 * both of which set @is_clear, or else the side that disagrees with more adapters.
 */
static int wrong_side(struct search *search, const struct end *end, bool *is_clear)
{
	const struct adapter *peer = peer_adapter(search, end);
	unsigned int kind = end->direct->mismatch.kind;

	*is_clear = kind == NAMES_ANOTHER_QP || kind == PEER_NAMES_ANOTHER_QP;
	if (!peer || kind == NAMES_ANOTHER_QP)
		return 1;
	if (kind == PEER_NAMES_ANOTHER_QP)
		return -1;
	if (!search->setting_counts.count)
		count_settings(search);
	if (end->peer && (kind == OTHER_MTU || kind == OTHER_ROCE_VERSION)) {
		uint64_t like_end = *adapters_under(search, setting_key(end, kind));
		uint64_t like_peer = *adapters_under(search, setting_key(end->peer, kind));

		*is_clear = like_end >= 2 * like_peer || like_peer >= 2 * like_end;
		if (*is_clear)
			return like_end < like_peer ? 1 : -1;
	}
	return compare_numbers(*adapters_under(search, own_adapter(search, end)->key),
			       *adapters_under(search, peer->key));
}

/* The suspect for the settings of the end's host, or of its peer's. */
static struct suspect *suspect_setting(struct search *search, const struct end *end, bool is_peer)
{
	const struct adapter *adapter = is_peer ? peer_adapter(search, end) :
						  own_adapter(search, end);
	struct suspect *suspect;

	suspect = suspect_get(search, ORIGIN_SETTING, adapter_host_key(search, adapter),
			      is_peer && end->peer ? end->peer : end,
			      end_instant(end, end_failed_ns(end)));
	if (!suspect->adapter) {
		suspect->adapter = adapter;
		suspect->is_peer = is_peer && !end->peer;
	}
	suspect->on_several_adapters |= suspect->adapter->key != adapter->key;
	suspect->strength = STRENGTH_OWN_FAULT;
	return suspect;
}

/* Returns NULL if nothing is wrong with the settings of the end and its peer. */
static struct suspect *find_wrong_setting(struct search *search, const struct end *end)
{
	struct suspect *suspect;
	bool is_clear;
	int side;

	if (!end->direct)
		return NULL;
	if (!end->direct->mismatch.kind) {
		if (mtu_exceeds_interface(end))
			return suspect_setting(search, end, /* is_peer= */ false);
		return mtu_exceeds_interface(end->peer) ?
		       suspect_setting(search, end, /* is_peer= */ true) : NULL;
	}
	side = wrong_side(search, end, &is_clear);
	suspect = suspect_setting(search, end, side < 0);
	if (!side)
		suspects_tie(suspect, suspect_setting(search, end, /* is_peer= */ true));
	suspect->proven |= is_clear && has_proven_cause(end, CAUSE_QP_MISMATCH);
	return suspect;
}

/* A port that lost its link, its address or its device */

/* The suspect for the end's port. @clue is the end's record of the loss. */
static struct suspect *suspect_port(struct search *search, const struct end *end,
				    const struct clue *clue)
{
	const struct adapter *adapter = own_adapter(search, end);
	struct suspect *port = suspect_get(search, ORIGIN_PORT, adapter->key, end,
					   end_instant(end, clue->mono_ns));

	if (clue->kind == CLUE_PORT_DOWN)
		suspect_extend(port,
			       aligned_ns(search, end, clue->link_up_ns ?: end->load->last_ns));
	port->adapter = adapter;
	port->strength = STRENGTH_OWN_FAULT;
	if (!port->proven && end_lost_its_port(end) && !end->verdict.likely) {
		port->proven = true;
		port->shown_by = end;
	}
	return port;
}

/* Returns a suspect that exists for the adapter's port, if that was down at the failure. */
static struct suspect *known_outage(struct search *search, const struct failure *failure,
				    const struct adapter *adapter)
{
	uint64_t ns = failure->aligned_ns, margin_ns;
	struct suspect *port = suspect_find(search, ORIGIN_PORT, adapter->key, ns);

	if (!port || ns > port->last_ns + AFTER_OUTAGE_NS + longest_retry_time_ns(failure->end))
		return NULL;
	margin_ns = skews_margin_ns(&search->skews, adapter->load, failure->end->load);
	return ns + margin_ns >= port->first_ns ? port : NULL;
}

/*
 * Returns a suspect if the adapter's port went down before the failure, and stayed down. No verdict
 * on the port's own host shows that, if nobody there was sending.
 */
static struct suspect *idle_outage(struct search *search, const struct failure *failure,
				   const struct end *end, const struct adapter *adapter)
{
	const struct port *port = adapter->load ? adapter->load->ports : NULL;
	/* Any end of the adapter's load can turn that load's monotonic times into others. */
	const struct end *there = adapter->load == end->load ? end : adapter->any_end;
	uint64_t ns = failure->aligned_ns;
	struct suspect *suspect;

	while (port && (port->dev != adapter->dev || !port->down_since_ns))
		port = port->next;
	if (!port || !there || ns < aligned_ns(search, there, port->down_since_ns))
		return NULL;
	/* Long after the load's last record, nothing is known of the port. */
	if (ns > aligned_ns(search, there, there->load->last_ns) + INCIDENT_GAP_NS)
		return NULL;
	/* A second port of the device may be down for good, and never have been in use. */
	if (there->dev == port->dev && there->port && there->port != port->number)
		return NULL;
	suspect = suspect_get(search, ORIGIN_PORT, adapter->key, end,
			      end_instant(there, port->down_since_ns));
	if (!suspect->adapter)
		suspect->is_peer = adapter != own_adapter(search, end);
	suspect->adapter = adapter;
	suspect->strength = STRENGTH_OWN_FAULT;
	suspect_extend(suspect, ns);
	return suspect;
}

/* True if a link that went down @lead_ns before the end failed was down for long enough. */
static bool outage_can_explain(const struct end *end, const struct clue *outage, int64_t lead_ns)
{
	uint64_t length_ns = outage->link_up_ns - outage->mono_ns;

	if (lead_ns < 0)
		return false;
	if (!outage->link_up_ns)
		return true;
	return length_ns >= shortest_retry_time_ns(end) &&
	       (uint64_t)lead_ns < length_ns + AFTER_OUTAGE_NS + longest_retry_time_ns(end) +
				   qp_failure_slack_ns(end);
}

/* Returns the suspect for the end's port or its peer's, if one of them was down, or else NULL. */
static struct suspect *find_outage(struct search *search, const struct failure *failure,
				   const struct end *end)
{
	const struct end *peer = end->peer;
	const struct clue *clue = peer ? end_clue(peer, CLUE_PORT_DOWN) : NULL;
	const struct adapter *adapter = own_adapter(search, end);
	struct suspect *port;

	if (clue && outage_can_explain(end, clue,
				       later_than_peer_ns(end, failure->mono_ns, clue->mono_ns,
							  alignment_of(end))))
		return suspect_port(search, peer, clue);
	/* If the end was connected, its verdict has already taken its own port into account. */
	if (!end_was_connected(end)) {
		port = known_outage(search, failure, adapter) ?:
		       idle_outage(search, failure, end, adapter);
		if (port)
			return port;
	}
	/* Likewise, a connected peer has a clue for each outage of its port, as used above. */
	if (peer && end_was_connected(peer) && !end_lost_its_port(peer))
		return NULL;
	adapter = peer_adapter(search, end);
	if (!adapter)
		return NULL;
	return known_outage(search, failure, adapter) ?: idle_outage(search, failure, end, adapter);
}

/* Ties the port to that of @other, which may be NULL, if both went down at the same time. */
static void tie_ports(struct search *search, struct suspect *port, const struct adapter *other)
{
	struct suspect *other_port;

	if (!other)
		return;
	other_port = suspect_find(search, ORIGIN_PORT, other->key, port->first_ns);
	if (other_port && apart_ns(other_port->first_ns, port->first_ns) < DOWN_TOGETHER_NS)
		suspects_tie(port, other_port);
}

/* Takes a failure whose own verdict is that it lost its port. */
static void attribute_to_own_port(struct search *search, struct failure *failure)
{
	const struct end *end = failure->end;
	struct suspect *port = suspect_port(search, end, end_rule_clue(end));

	attribute(failure, port);
	/* Both ends of a cable, or the ports of a switch or of a host, can go down together. */
	tie_ports(search, port, peer_adapter(search, end));
	/* The host's other ports are tried only once, at this port's first failure. */
	for (size_t dev = 1; port->failures == 1 && dev <= end->load->dev_count; dev++)
		tie_ports(search, port, adapter_get(search, end->load, dev));
}

/* A failure that only a port's counter shows, and that therefore names no QP */

static void add_unanswered(struct failure *failure, const struct end *end)
{
	failure->unanswered = rdmt_realloc(failure->unanswered, failure->unanswered_count + 1,
					   sizeof(const struct end *));
	failure->unanswered[failure->unanswered_count++] = end;
}

/* @open: look for an end that was open at the sample, and not for one that had just ended. */
static bool counter_can_mean(const struct end *counter, const struct end *end, bool open)
{
	uint64_t sample_ns = counter->start_ns;

	if (end->completions_traced || end->uncounted || (counter->pid && counter->pid != end->pid))
		return false;
	if (qp_failed_ns(end) && qp_failed_ns(end) <= sample_ns)
		return false;
	if (!end->ended_ns || end->ended_ns > sample_ns)
		return open;
	return !open && end->ended_ns + SAMPLE_DELAY_NS >= sample_ns;
}

/*
 * Drops the adapter's ends before @to that had stopped long before the sample. Samples come oldest
 * first, so each such end is passed only once.
 */
static void drop_stopped_ends(struct adapter *adapter, size_t to, uint64_t sample_ns)
{
	size_t from = to > COUNTED_ENDS_MAX ? to - COUNTED_ENDS_MAX : 0, kept = to;

	for (size_t i = to; i > from && i > adapter->connected_first; i--) {
		const struct end *end = adapter->connected[i - 1];

		if (!qp_stopped_ns(end) || qp_stopped_ns(end) + INCIDENT_GAP_NS > sample_ns)
			adapter->connected[--kept] = end;
	}
	adapter->connected_first = kept;
}

static void list_counted_ends(struct search *search, struct failure *failure, bool open)
{
	const struct end *counter = failure->end;
	struct adapter *adapter = own_adapter(search, counter);
	size_t from = adapter->connected_first, to = adapter->connected_count;

	/* Finds the first end that began after the sample. */
	while (from < to) {
		size_t middle = from + (to - from) / 2;

		if (adapter->connected[middle]->start_real_ns <= counter->start_real_ns)
			from = middle + 1;
		else
			to = middle;
	}
	drop_stopped_ends(adapter, to, counter->start_ns);
	for (size_t i = adapter->connected_first; i < to; i++)
		if (counter_can_mean(counter, adapter->connected[i], open))
			add_unanswered(failure, adapter->connected[i]);
}

/* Returns the listed end whose peer had stopped first, or NULL if no peer had stopped in time. */
static const struct end *first_to_lose_peer(struct search *search, const struct failure *failure)
{
	const struct end *first = NULL;
	uint64_t first_ns = UINT64_MAX;

	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];
		uint64_t ns;

		if (!peer_had_stopped(end, failure->mono_ns))
			continue;
		ns = aligned_ns(search, end->peer, qp_stopped_ns(end->peer));
		if (ns < first_ns) {
			first = end;
			first_ns = ns;
		}
	}
	return first;
}

/* Looks for an outage of the counter's own port. No verdict tells of it, as no QP is known. */
static struct suspect *find_counted_outage(struct search *search, const struct failure *failure)
{
	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];
		const struct clue *clue = end_clue(end, CLUE_PORT_DOWN);

		if (clue &&
		    outage_can_explain(end, clue, later_by(failure->mono_ns, clue->mono_ns)))
			return suspect_port(search, end, clue);
	}
	return known_outage(search, failure, own_adapter(search, failure->end));
}

/* Tries outages, stopped peers and settings on the listed ends, and leaves the rest to step 2. */
static void attribute_counted_timeout(struct search *search, struct failure *failure)
{
	const struct end *end = first_to_lose_peer(search, failure);

	if (attribute(failure, find_counted_outage(search, failure)))
		return;
	for (size_t i = 0; i < failure->unanswered_count; i++)
		if (attribute(failure, find_outage(search, failure, failure->unanswered[i])))
			return;
	if (end) {
		attribute_to_peer(search, failure, end);
		return;
	}
	for (size_t i = 0; i < failure->unanswered_count; i++)
		if (attribute(failure, find_wrong_setting(search, failure->unanswered[i])))
			return;
	if (!failure->unanswered_count)
		attribute_to_itself(search, failure, ORIGIN_UNCLEAR);
}

/* For any other status, only a peer that was held or exiting tells which end it was. */
static void attribute_counted_error(struct search *search, struct failure *failure)
{
	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *peer = failure->unanswered[i]->peer;

		if (peer && waits_for_receive(failure->end) && only_shows_hold(peer) &&
		    failure_of(search, peer)) {
			failure->follows = failure_of(search, peer);
			return;
		}
		if (peer_was_exiting(failure->unanswered[i])) {
			attribute_to_peer(search, failure, failure->unanswered[i]);
			return;
		}
	}
	attribute_to_itself(search, failure, ORIGIN_UNCLEAR);
}

static void attribute_counted(struct search *search, struct failure *failure)
{
	/* Ends that closed just before the sample are the likeliest. The last dates the failure. */
	if (!end_clue(failure->end, CLUE_STALLED))
		list_counted_ends(search, failure, /* open= */ false);
	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];

		process_of(search, end)->port_failure = failure;
		if (!i || end->ended_ns > failure->mono_ns)
			failure->mono_ns = end->ended_ns;
	}
	if (!failure->unanswered_count)
		list_counted_ends(search, failure, /* open= */ true);
	if (end_fault_side(failure->end) == FAULT_UNANSWERED)
		attribute_counted_timeout(search, failure);
	else
		attribute_counted_error(search, failure);
}

/* Choosing among the above */

/* True if the verdict says only that the end did not get through to its peer. */
static bool got_no_answer(const struct end *end)
{
	if (end_has_cause(end, CAUSE_NEIGHBOUR_TIMEOUT) || end_has_cause(end, CAUSE_NO_ROUTE))
		return true;
	if (end_fault_side(end) == FAULT_UNANSWERED || gid_families_differ(end))
		return true;
	return end_fault_side(end) == FAULT_EFFECT && end->verdict.rule && end_was_connected(end);
}

static void attribute_unanswered(struct search *search, struct failure *failure)
{
	const struct end *end = failure->end;
	/* A QP that was found in ERR while its peer was well may have failed for any reason. */
	bool alone = end_has_cause(end, CAUSE_QP_ERROR) && end->peer && !qp_failed_ns(end->peer);

	if (peer_had_stopped(end, failure->mono_ns)) {
		attribute_to_peer(search, failure, end);
		return;
	}
	if (attribute(failure, find_outage(search, failure, end)) ||
	    attribute(failure, find_wrong_setting(search, end)))
		return;
	if (alone || !peer_adapter(search, end))
		attribute_locally(search, failure);
	else
		add_unanswered(failure, end);	/* step 2 decides */
}

/* True if the peer's failure says more than this end's, and so stands for both. */
static bool peer_tells_more(const struct search *search, const struct end *end)
{
	const struct end *peer = end->peer;

	if (peer && only_shows_hold(peer) && !end_failed(peer))
		return waits_for_receive(end) && failure_of(search, peer);
	if (!end->verdict.peer_rule || !failure_of(search, peer))
		return false;
	/* For a QP that got no answer, attribute_unanswered() decides which end failed first. */
	if (end_was_connected(end) && end->verdict.rule && end_fault_side(end) <= FAULT_UNANSWERED)
		return false;
	if (end_was_connected(peer) && end_fault_side(peer) <= FAULT_UNANSWERED)
		return false;
	return end_fault_side(peer) > end_fault_side(end);
}

/* Returns a failure of the end's owner from before the end was given up, or NULL. */
static struct failure *earlier_failure(struct search *search, const struct end *end)
{
	const struct dated *entry = dated_find(&search->failures_by_process,
					       hash_pointer(process_of(search, end)),
					       end->start_real_ns).after;
	struct failure *failure = entry ? entry->item : NULL;

	if (!failure || end_has_cause(failure->end, CAUSE_WIRE_UP_FAILED) ||
	    end_has_cause(failure->end, CAUSE_OWNER_DIED))
		return NULL;
	return failure;
}

static void attribute_failure(struct search *search, struct failure *failure)
{
	const struct end *end = failure->end;
	enum fault_side side = end_fault_side(end);
	/* A passive end that never connected is the server of a failed request. */
	bool is_server = end->role == ROLE_PASSIVE && !end_was_connected(end);

	if (end->role == ROLE_PORT) {
		attribute_counted(search, failure);
	} else if (only_shows_hold(end)) {
		attribute_to_hold(search, failure);
	} else if (end_has_cause(end, CAUSE_WIRE_UP_FAILED) && earlier_failure(search, end)) {
		failure->follows = earlier_failure(search, end);
	} else if (end_has_cause(end, CAUSE_OWNER_DIED)) {
		attribute(failure, suspect_owner(search, end));
	} else if (end_has_cause(end, CAUSE_QP_MISMATCH)) {
		if (!attribute(failure, find_wrong_setting(search, end)))
			attribute_locally(search, failure);
	} else if (peer_tells_more(search, end)) {
		failure->follows = failure_of(search, end->peer);
	} else if (got_no_answer(end)) {
		attribute_unanswered(search, failure);
	} else if (side == FAULT_PEER) {
		attribute_to_service(search, failure, /* is_peer= */ !is_server);
	} else if (side == FAULT_OWN && (is_server || end_has_cause(end, CAUSE_REMOTE_ACCESS))) {
		attribute_to_service(search, failure, /* is_peer= */ false);
	} else {
		attribute_locally(search, failure);
	}
}

void attribute_failures(struct search *search)
{
	/* Lost ports come first, so that known_outage() finds them for the other failures. */
	for (size_t i = 0; i < search->failure_count; i++)
		if (end_lost_its_port(search->failures[i].end))
			attribute_to_own_port(search, &search->failures[i]);
	for (size_t i = 0; i < search->failure_count; i++)
		if (!search->failures[i].suspect)
			attribute_failure(search, &search->failures[i]);
	hash_clear(&search->setting_counts, free);
}
