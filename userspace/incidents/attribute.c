// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/rules/rules.h"
#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "incidents/search.h"
#include "util/util.h"

struct tally {
	struct hash_link link;
	size_t count;
};

bool gid_families_differ(const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_MODIFY_FAILED);
	const struct rdmatrace_gid *source;

	if (!clue || !end->direct || !end_has_cause(end, CAUSE_BAD_GID) || !end->dst.family)
		return false;
	source = chosen_gid(end, clue->mono_ns);
	return source && rdmt_gid_is_ipv4(source->gid) != (end->dst.family == RDMATRACE_AF_INET);
}

/* Counts each member once under a key. */
static void count(struct settings *settings, uint64_t key, uint64_t member)
{
	struct tally *tally = hash_first(&settings->tallies, key);

	if (!tally) {
		tally = rdmt_alloc(1, sizeof(*tally));
		hash_add(&settings->tallies, &tally->link, key);
	}
	tally->count += hash_set_add(&settings->counted, hash_number(key, member));
}

static size_t tally_of(const struct settings *settings, uint64_t key)
{
	const struct tally *tally = hash_first(&settings->tallies, key);

	return tally ? tally->count : 0;
}

/* The key of the tally of places that have this end's MTU or RoCE version, among its kin. */
static uint64_t value_key(const struct end *end, unsigned int kind)
{
	const struct rdmatrace_path *path = &end->direct->path;

	return hash_number(job_key(end),
			   kind << 8 | (kind == OTHER_MTU ? path->mtu : path->gid_type));
}

/* The key of the tally of places whose settings disagree with this place's. */
static uint64_t quarrel_key(const struct place *place)
{
	return hash_number(place_key(place), 0);
}

static void fill(struct inquest *inquest, struct settings *settings)
{
	settings->filled = true;
	for (size_t i = 0; i < inquest->end_count; i++) {
		const struct end *end = inquest->ends[i];
		const struct place *own, *peers;

		if (!end->direct)
			continue;
		own = place_of(&inquest->places, end);
		count(settings, value_key(end, OTHER_MTU), place_key(own));
		count(settings, value_key(end, OTHER_ROCE_VERSION), place_key(own));
		peers = end->direct->mismatch.kind ? place_of_peer(&inquest->places, end) : NULL;
		if (peers) {
			count(settings, quarrel_key(own), place_key(peers));
			count(settings, quarrel_key(peers), place_key(own));
		}
	}
}

/* Positive if the end is the odd one, negative if its peer is, and 0 if nothing tells. */
static int oddness(struct inquest *inquest, struct settings *settings, const struct end *end,
		   bool *clearly)
{
	unsigned int kind = end->direct->mismatch.kind;
	const struct place *peers = place_of_peer(&inquest->places, end);
	size_t own, other, own_like, other_like;

	*clearly = kind == NAMES_ANOTHER_QP || kind == PEER_NAMES_ANOTHER_QP;
	if (*clearly || !peers)
		return kind == PEER_NAMES_ANOTHER_QP && peers ? -1 : 1;
	if (!settings->filled)
		fill(inquest, settings);
	own = tally_of(settings, quarrel_key(place_of(&inquest->places, end)));
	other = tally_of(settings, quarrel_key(peers));
	if (end->peer && (kind == OTHER_MTU || kind == OTHER_ROCE_VERSION)) {
		own_like = tally_of(settings, value_key(end, kind));
		other_like = tally_of(settings, value_key(end->peer, kind));
		*clearly = own_like >= 2 * other_like || other_like >= 2 * own_like;
		if (*clearly)
			return own_like < other_like ? 1 : -1;
	}
	return (own > other) - (own < other);
}

static struct suspect *suspect_side(struct inquest *inquest, const struct end *end, bool is_peer)
{
	const struct place *place = is_peer ? place_of_peer(&inquest->places, end) :
					      place_of(&inquest->places, end);
	const struct end *witness = is_peer && end->peer ? end->peer : end;
	struct suspect *suspect = suspect_get(inquest, ORIGIN_SETTING,
					      place_host_key(&inquest->places, place), witness,
					      end_instant(end, end_failed_ns(end)));

	if (!suspect->place) {
		suspect->place = place;
		suspect->is_peer = is_peer && !end->peer;
	}
	suspect->on_several_devices |= suspect->place != place;
	suspect->strength = SELF_EVIDENT;
	return suspect;
}

/* Returns NULL if nothing is wrong with the settings of the end and its peer. */
static struct suspect *suspect_setting(struct inquest *inquest, struct settings *settings,
				       const struct end *end)
{
	struct suspect *suspect;
	bool clearly;
	int odd;

	if (!end->direct)
		return NULL;
	if (!end->direct->mismatch.kind) {
		if (mtu_exceeds_interface(end))
			return suspect_side(inquest, end, false);
		return mtu_exceeds_interface(end->peer) ? suspect_side(inquest, end, true) : NULL;
	}
	odd = oddness(inquest, settings, end, &clearly);
	suspect = suspect_side(inquest, end, odd < 0);
	if (!odd)
		suspects_tie(suspect, suspect_side(inquest, end, true));
	suspect->proven |= clearly && end_has_cause(end, CAUSE_QP_MISMATCH) && !end->verdict.likely;
	return suspect;
}

static void settings_free(struct settings *settings)
{
	hash_clear(&settings->tallies, free);
	hash_clear(&settings->counted, free);
}

/* True if the subnet administrator refused or ignored it. That serves all programs and hosts. */
static bool was_let_down_by_subnet(const struct end *end)
{
	return end_has_cause(end, CAUSE_PATH_QUERY_FAILED) || end_has_cause(end, CAUSE_JOIN_FAILED);
}

/* A verdict can be certain of what happened, and still not show whose fault it was. */
static bool proves_whose_fault(const struct end *end)
{
	const struct clue *event = end_clue(end, CLUE_QP_EVENT);

	if (end->verdict.likely || was_let_down_by_subnet(end) || gid_families_differ(end))
		return false;
	/* An invalid request can be the fault of either end. */
	return !end_has_cause(end, CAUSE_QP_ERROR) ||
	       (end_fault_side(end) != FAULT_PEER &&
		!(event && event->codes.dev_event == RDMT_DEV_QP_REQ_ERR));
}

/* Ways to blame a failure on a process, a service, a host's settings, or the end itself. */

/* Ends whose start was seen are aligned by their connecting, which needs no trust in wall clocks. */
static enum alignment alignment_of(const struct end *end)
{
	return can_align(end, BY_CONNECTING) ? BY_CONNECTING : BY_WALL_CLOCKS;
}

bool peer_explains_silence(const struct end *end, uint64_t failed_ns)
{
	const struct end *peer = end->peer;

	if (!peer || !end_was_connected(end) || !qp_stopped_ns(peer))
		return false;
	/* One that got no answers itself has found the same broken path. */
	if (qp_failed_ns(peer) && end_fault_side(peer) <= FAULT_UNANSWERED)
		return false;
	return (end_has_cause(end, CAUSE_PEER_GONE) && !end->verdict.likely) ||
	       peer_went_first(end, failed_ns, alignment_of(end),
			       (int64_t)shortest_retry_time_ns(end) + 1);
}

/* These two take an end that got no answer, and return true if they have found out why. */
static bool blame_gone_peer(struct inquest *inquest, struct failure *failure, const struct end *end)
{
	struct suspect *closer;

	if (!peer_explains_silence(end, failure->mono_ns))
		return false;
	if (qp_failed_ns(end->peer) || end_lost_its_port(end->peer))
		failure->follows = failure_of(inquest, end->peer);
	if (failure->follows)
		return true;
	closer = suspect_closer(inquest, end->peer);
	closer->proven |= end_has_cause(end, CAUSE_PEER_GONE) && !end->verdict.likely;
	suspect_strengthen(closer, ACCUSED);
	failure_blames(failure, closer);
	return true;
}

static bool blame_settings(struct accusation *accusation, struct failure *failure,
			   const struct end *end)
{
	struct suspect *suspect = suspect_setting(accusation->inquest, &accusation->settings, end);

	if (suspect)
		failure_blames(failure, suspect);
	return suspect;
}

/* Equal for ends whose own failures are taken for one fault. */
static uint64_t own_fault_key(struct inquest *inquest, const struct end *end)
{
	uint64_t key = hash_number(0, (uintptr_t)end->verdict.rule);

	if (was_let_down_by_subnet(end))
		return key;
	key = hash_number(key, job_key(end));
	if (!end->pid)
		key = hash_text(key, end->owner, sizeof(end->owner));
	/*
	 * Without a job's id, only the name relates two processes. That is enough for failed
	 * attempts, but not for failures of connections that had worked.
	 */
	if (!cluster_job_of(end) && (end_was_connected(end) || end->role == ROLE_PORT))
		key = hash_number(key, process_of(&inquest->processes, end)->link.hash);
	return key;
}

static void blame_itself(struct inquest *inquest, struct failure *failure, enum origin_kind kind)
{
	const struct end *end = failure->end;
	struct suspect *suspect = suspect_get(inquest, kind, own_fault_key(inquest, end), end,
					      end_instant(end, failure->mono_ns));

	suspect->of_several_programs |= job_key(suspect->witness) != job_key(end);
	suspect->of_several_processes |= suspect->witness->pid != end->pid;
	suspect->widespread |= !same_host(suspect->witness->load, end->load);
	suspect->proven |= kind == ORIGIN_LOCAL && proves_whose_fault(end);
	suspect_strengthen(suspect, kind == ORIGIN_LOCAL ? SELF_EVIDENT : PLAIN);
	failure_blames(failure, suspect);
}

void blame_locally(struct inquest *inquest, struct failure *failure)
{
	blame_itself(inquest, failure,
		     end_fault_side(failure->end) >= FAULT_OWN ? ORIGIN_LOCAL : ORIGIN_UNCLEAR);
}

uint64_t target_key(const struct place *place, unsigned int port)
{
	return hash_number(place->load ? (uintptr_t)place->load : place_key(place), port);
}

/* Blames the service that refused: the peer of the failure's end, or else that end. */
static void blame_target(struct inquest *inquest, struct failure *failure, bool is_peer)
{
	const struct end *end = failure->end;
	const struct place *place = is_peer ? place_of_peer(&inquest->places, end) :
					      place_of(&inquest->places, end);
	const struct end *server = is_peer ? end->peer : end;
	uint64_t key;
	struct suspect *target;

	if (!place) {
		blame_itself(inquest, failure, ORIGIN_UNCLEAR);
		return;
	}
	key = target_key(place, is_peer ? end->dst.port : end->src.port);
	/* A direct end has no port that would tell one service from another. */
	if (end->direct)
		key = hash_number(key, server ? server->pid : job_key(end));
	target = suspect_get(inquest, ORIGIN_TARGET, key, end, end_instant(end, failure->mono_ns));
	/* The target's own records say more than its answers do. */
	if (!target->place || (target->is_peer && !is_peer)) {
		target->witness = end;
		target->place = place;
		target->is_peer = is_peer;
		target->proven = proves_whose_fault(end);
	}
	suspect_strengthen(target, ACCUSED);
	failure_blames(failure, target);
}

/* Notes an end that may have got no answer. Unless it is explained, silence.c will weigh it. */
static void add_unanswered(struct failure *failure, const struct end *end)
{
	failure->unanswered = rdmt_realloc(failure->unanswered, failure->unanswered_count + 1,
					   sizeof(const struct end *));
	failure->unanswered[failure->unanswered_count++] = end;
}

/* Blames failures on ports that lost their link, their address or their device. */

/* A link that has come back can still be why a QP fails, for so long. */
#define AFTER_OUTAGE_NS	(10 * RDMT_NS_PER_SECOND)
/* Ports that go down so close together have one reason. */
#define AT_ONCE_NS	RDMT_NS_PER_SECOND

static struct suspect *suspect_port(struct inquest *inquest, const struct end *end,
				    const struct clue *clue)
{
	const struct place *place = place_of(&inquest->places, end);
	struct suspect *port = suspect_get(inquest, ORIGIN_PORT, place_key(place), end,
					   end_instant(end, clue->mono_ns));

	if (clue->kind == CLUE_PORT_DOWN) {
		struct instant until = end_instant(end, clue->link_up_ns ?: end->load->last_ns);
		uint64_t until_ns = skews_guess_ns(&inquest->skews, until);

		port->last_ns = until_ns > port->last_ns ? until_ns : port->last_ns;
	}
	port->place = place;
	port->strength = SELF_EVIDENT;
	if (!port->proven && end_lost_its_port(end) && !end->verdict.likely) {
		port->proven = true;
		port->witness = end;
	}
	return port;
}

/* Returns the outage of this place, if it had one when the failure came about. */
static struct suspect *outage_at(struct inquest *inquest, const struct place *place,
				 const struct failure *failure)
{
	struct suspect *port = place ? suspect_find(inquest, ORIGIN_PORT, place_key(place),
						    failure->guess_ns) : NULL;

	if (!port || failure->guess_ns > port->last_ns + AFTER_OUTAGE_NS ||
	    failure->guess_ns + skews_margin_ns(&inquest->skews, place->load, failure->end->load) <
	    port->first_ns)
		return NULL;
	return port;
}

/* A port can be down without any verdict on its own host, where nobody was sending. */
static struct suspect *idle_outage(struct inquest *inquest, const struct place *place,
				   const struct failure *failure, const struct end *end)
{
	const struct port *port = place && place->load ? place->load->ports : NULL;
	const struct end *resident;
	struct suspect *suspect;
	struct instant at;

	while (port && (port->dev != place->dev || !port->down_since_ns))
		port = port->next;
	if (!port)
		return NULL;
	/* Any end of that load will do to turn a monotonic time into a wall-clock one. */
	resident = place->load == end->load ? end : place->resident;
	if (!resident)
		return NULL;
	at = end_instant(resident, port->down_since_ns);
	/* Long after the load's last record, nothing is known of the port. */
	if (failure->guess_ns > EPISODE_NS +
	    skews_guess_ns(&inquest->skews, end_instant(resident, place->load->last_ns)))
		return NULL;
	/* A second port of the device may be down for good, and never have been in use. */
	if (skews_guess_ns(&inquest->skews, at) > failure->guess_ns ||
	    (resident->dev == port->dev && resident->port && resident->port != port->number))
		return NULL;
	suspect = suspect_get(inquest, ORIGIN_PORT, place_key(place), end, at);
	if (!suspect->place)
		suspect->is_peer = place != place_of(&inquest->places, end);
	suspect->place = place;
	suspect->strength = SELF_EVIDENT;
	if (failure->guess_ns > suspect->last_ns)
		suspect->last_ns = failure->guess_ns;
	return suspect;
}

/* @lead: how long before the end's failure the link went down. */
static bool outage_can_explain(const struct end *end, const struct clue *outage, int64_t lead)
{
	uint64_t length_ns = outage->link_up_ns - outage->mono_ns;

	if (lead < 0 || !outage->link_up_ns)
		return lead >= 0;
	return length_ns >= shortest_retry_time_ns(end) &&
	       (uint64_t)lead < length_ns + AFTER_OUTAGE_NS;
}

static struct suspect *peer_outage(struct inquest *inquest, const struct end *end,
				   uint64_t failed_ns)
{
	const struct clue *clue = end->peer ? end_clue(end->peer, CLUE_PORT_DOWN) : NULL;

	if (!clue || !outage_can_explain(end, clue,
					 later_than_peer_ns(end, failed_ns, clue->mono_ns,
							    alignment_of(end))))
		return NULL;
	return suspect_port(inquest, end->peer, clue);
}

/* Takes an end that got no answer, and returns true if its port or its peer's was down. */
static bool blame_outage(struct inquest *inquest, struct failure *failure, const struct end *end)
{
	const struct place *own = place_of(&inquest->places, end);
	const struct place *peers = place_of_peer(&inquest->places, end);
	struct suspect *port = peer_outage(inquest, end, failure->mono_ns);

	/* If the end was connected, its verdict has already taken its own port into account. */
	if (!port && !end_was_connected(end))
		port = outage_at(inquest, own, failure) ?: idle_outage(inquest, own, failure, end);
	/* Likewise, a connected peer has a clue for each outage of its port, as used above. */
	if (!port && (!end->peer || !end_was_connected(end->peer) || end_lost_its_port(end->peer)))
		port = outage_at(inquest, peers, failure) ?:
		       idle_outage(inquest, peers, failure, end);
	if (port)
		failure_blames(failure, port);
	return port;
}

/*
 * For a failure that only a counter shows: the outage of that port which explains it, or NULL.
 * No verdict says port-down then, because the QP that failed is not known.
 */
static struct suspect *own_outage(struct inquest *inquest, const struct failure *failure)
{
	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];
		const struct clue *clue = end_clue(end, CLUE_PORT_DOWN);

		if (clue &&
		    outage_can_explain(end, clue, later_by(failure->mono_ns, clue->mono_ns)))
			return suspect_port(inquest, end, clue);
	}
	return outage_at(inquest, place_of(&inquest->places, failure->end), failure);
}

/* The two ends of a cable, the ports of a switch and those of a host can go down together. */
static void tie_ports(struct inquest *inquest, struct suspect *port, const struct place *other)
{
	struct suspect *rival = other ? suspect_find(inquest, ORIGIN_PORT, place_key(other),
						     port->first_ns) : NULL;

	if (rival && apart_ns(rival->first_ns, port->first_ns) < AT_ONCE_NS)
		suspects_tie(port, rival);
}

/* Blames each failure whose own verdict is that it lost its port. */
static void accuse_ports(struct inquest *inquest)
{
	for (size_t i = 0; i < inquest->failure_count; i++) {
		struct failure *failure = &inquest->failures[i];
		const struct end *end = failure->end;
		struct suspect *port;

		if (!end_lost_its_port(end))
			continue;
		port = suspect_port(inquest, end, end_rule_clue(end));
		failure_blames(failure, port);
		tie_ports(inquest, port, place_of_peer(&inquest->places, end));
		for (size_t dev = 1; port->failures == 1 && dev <= end->load->dev_count; dev++)
			tie_ports(inquest, port, place_of_device(&inquest->places, end->load, dev));
	}
}

/*
 * A failure that only a port's counter shows names no QP. So the ends that it can mean are listed,
 * and the failure is blamed on what would explain one of them.
 */

/* So many of a device's ends are searched for those that a port's counter can mean. */
#define SEARCHED_MAX	8192

/*
 * Lists the ends that the counter can mean: those that were still open at the sample if @open, else
 * those that had just ended.
 */
static void list_counted_ends(struct inquest *inquest, struct failure *failure, bool open)
{
	const struct end *port = failure->end;
	const struct place *place = place_of(&inquest->places, port);
	size_t from = 0, to = place->connected_count;

	while (from < to) {
		size_t middle = from + (to - from) / 2;

		if (place->connected[middle]->start_real_ns <= port->start_real_ns)
			from = middle + 1;
		else
			to = middle;
	}
	for (size_t i = to > SEARCHED_MAX ? to - SEARCHED_MAX : 0; i < to; i++) {
		const struct end *end = place->connected[i];
		bool was_open = !end->ended_ns || end->ended_ns > port->start_ns;

		if (was_open != open || end->completions_traced ||
		    (!open && end->ended_ns + SAMPLE_DELAY_NS < port->start_ns) ||
		    (qp_failed_ns(end) && qp_failed_ns(end) <= port->start_ns) ||
		    (port->pid && port->pid != end->pid))
			continue;
		add_unanswered(failure, end);
	}
}

/* Of the listed ends whose peer had stopped before, the one whose peer stopped first. */
static const struct end *first_deserted(const struct inquest *inquest,
					const struct failure *failure)
{
	const struct end *first = NULL;
	uint64_t first_ns = UINT64_MAX;

	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];
		uint64_t ns;

		if (!peer_explains_silence(end, failure->mono_ns))
			continue;
		ns = skews_guess_ns(&inquest->skews,
				    end_instant(end->peer, qp_stopped_ns(end->peer)));
		if (ns < first_ns) {
			first = end;
			first_ns = ns;
		}
	}
	return first;
}

static bool explain_counter(struct accusation *accusation, struct failure *failure)
{
	struct inquest *inquest = accusation->inquest;
	const struct end *deserted = first_deserted(inquest, failure);
	struct suspect *outage = own_outage(inquest, failure);

	if (outage) {
		failure_blames(failure, outage);
		return true;
	}
	for (size_t i = 0; i < failure->unanswered_count; i++)
		if (blame_outage(inquest, failure, failure->unanswered[i]))
			return true;
	if (deserted)
		return blame_gone_peer(inquest, failure, deserted);
	for (size_t i = 0; i < failure->unanswered_count; i++)
		if (blame_settings(accusation, failure, failure->unanswered[i]))
			return true;
	return false;
}

/* Takes the failure of an end whose role is `port`. */
static void accuse_for_counter(struct accusation *accusation, struct failure *failure)
{
	struct inquest *inquest = accusation->inquest;

	list_counted_ends(inquest, failure, false);
	for (size_t i = 0; i < failure->unanswered_count; i++) {
		const struct end *end = failure->unanswered[i];

		process_of(&inquest->processes, end)->port_failure = failure;
		if (!i || end->ended_ns > failure->mono_ns)
			failure->mono_ns = end->ended_ns;
	}
	if (!failure->unanswered_count)
		list_counted_ends(inquest, failure, true);
	if (end_fault_side(failure->end) != FAULT_UNANSWERED ||
	    (!explain_counter(accusation, failure) && !failure->unanswered_count))
		blame_itself(inquest, failure, ORIGIN_UNCLEAR);
}

/* Finds the suspect that each failure's verdict, or the fate of its peer, points at. */

/* True for a failure that says only that one place could not get through to another. */
static bool found_no_way(const struct end *end)
{
	return end_has_cause(end, CAUSE_NEIGHBOUR_TIMEOUT) || end_has_cause(end, CAUSE_NO_ROUTE) ||
	       gid_families_differ(end);
}

static void accuse_for_silence(struct accusation *accusation, struct failure *failure)
{
	struct inquest *inquest = accusation->inquest;
	const struct end *end = failure->end;

	if (blame_gone_peer(inquest, failure, end) || blame_outage(inquest, failure, end) ||
	    blame_settings(accusation, failure, end))
		return;
	/* A QP that was found in ERR while its peer was well may have failed for any reason. */
	if (!place_of_peer(&inquest->places, end) ||
	    (end_has_cause(end, CAUSE_QP_ERROR) && end->peer && !qp_failed_ns(end->peer)))
		blame_locally(inquest, failure);
	else
		add_unanswered(failure, end);
}

static bool is_unconnected_server(const struct end *end)
{
	return end->role == ROLE_PASSIVE && !end_was_connected(end);
}

/* True if the peer's failure says more than this end's, and so stands for both. */
static bool peer_tells_more(const struct inquest *inquest, const struct end *end)
{
	const struct end *peer = end->peer;

	/* For a QP that went unanswered, accuse_for_silence() decides which end failed first. */
	if (end_was_connected(end) && end->verdict.rule && end_fault_side(end) <= FAULT_UNANSWERED)
		return false;
	return end->verdict.peer_rule && end_fault_side(peer) > end_fault_side(end) &&
	       failure_of(inquest, peer) &&
	       (!end_was_connected(peer) || end_fault_side(peer) > FAULT_UNANSWERED);
}

static bool met_silence(const struct end *end)
{
	return end_fault_side(end) == FAULT_UNANSWERED || found_no_way(end) ||
	       (end_fault_side(end) == FAULT_EFFECT && end->verdict.rule && end_was_connected(end));
}

static void accuse_for(struct accusation *accusation, struct failure *failure)
{
	struct inquest *inquest = accusation->inquest;
	const struct end *end = failure->end;
	enum fault_side side = end_fault_side(end);

	if (end->role == ROLE_PORT) {
		accuse_for_counter(accusation, failure);
	} else if (end_has_cause(end, CAUSE_OWNER_DIED)) {
		failure_blames(failure, suspect_closer(inquest, end));
	} else if (end_has_cause(end, CAUSE_QP_MISMATCH)) {
		if (!blame_settings(accusation, failure, end))
			blame_locally(inquest, failure);
	} else if (peer_tells_more(inquest, end)) {
		failure->follows = failure_of(inquest, end->peer);
	} else if (met_silence(end)) {
		accuse_for_silence(accusation, failure);
	} else if (side == FAULT_PEER) {
		blame_target(inquest, failure, !is_unconnected_server(end));
	} else if (side == FAULT_OWN &&
		   (end_has_cause(end, CAUSE_REMOTE_ACCESS) || is_unconnected_server(end))) {
		blame_target(inquest, failure, false);
	} else {
		blame_locally(inquest, failure);
	}
}

void accuse(struct inquest *inquest)
{
	struct accusation accusation = { .inquest = inquest };

	accuse_ports(inquest);
	for (size_t i = 0; i < inquest->failure_count; i++)
		if (!inquest->failures[i].suspect)
			accuse_for(&accusation, &inquest->failures[i]);
	settings_free(&accusation.settings);
}
