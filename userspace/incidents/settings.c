// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "conns/rules/gids.h"
#include "format.h"
#include "incidents/settings.h"
#include "util/memory.h"

/* The IP, UDP and RoCE headers of a packet, at least. */
#define HEADERS_SIZE	44

struct tally {
	struct hash_link link;
	size_t count;
};

bool gid_families_differ(const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_QP_FAILED);
	const struct rdmatrace_gid *source;

	if (!clue || !end->direct || !end_has_cause(end, CAUSE_BAD_GID) || !end->dst.family)
		return false;
	source = chosen_gid(end, clue->mono_ns);
	return source && rdmt_gid_is_ipv4(source->gid) != (end->dst.family == RDMATRACE_AF_INET);
}

bool mtu_exceeds_interface(const struct end *end)
{
	const struct rdmatrace_path *path = end && end->direct ? &end->direct->path : NULL;

	return path && path->netdev_mtu &&
	       rdmt_mtu_bytes(path->mtu) + HEADERS_SIZE > le16_to_cpu(path->netdev_mtu);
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

	return hash_number(kin_of(end),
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
					      host_key(&inquest->places, place), witness,
					      end_instant(end, end_failed_ns(end)));

	if (!suspect->place) {
		suspect->place = place;
		suspect->is_peer = is_peer && !end->peer;
	}
	suspect->on_several_devices |= suspect->place != place;
	suspect->strength = SELF_EVIDENT;
	return suspect;
}

struct suspect *suspect_setting(struct inquest *inquest, struct settings *settings,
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
	suspect->proven |= clearly && end_has_cause(end, CAUSE_QP_MISMATCH) && !end->likely;
	return suspect;
}

void settings_free(struct settings *settings)
{
	hash_clear(&settings->tallies, free);
	hash_clear(&settings->counted, free);
}
