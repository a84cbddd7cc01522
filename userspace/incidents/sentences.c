// SPDX-License-Identifier: GPL-2.0
/* An incident in words: what happened, why we think so, and what to do. */
#include <inttypes.h>

#include "conns/print/explain.h"
#include "conns/track/lifetime.h"
#include "format.h"
#include "incidents/inquest.h"
#include "incidents/settings.h"

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static bool say_host(struct words *words, const struct load *load)
{
	return load && say_word(words, load->source->host, strlen(load->source->host));
}

static void say_on_host(struct words *words, const struct load *load)
{
	if (!load || !load->source->host[0])
		return;
	say(words, " on ");
	say_host(words, load);
}

static bool say_origin_address(struct words *words, const struct origin *origin)
{
	if (say_address(words, &origin->address, origin->address.port))
		return true;
	if (origin->lid)
		sayf(words, "LID %u", origin->lid);
	return origin->lid;
}

static bool say_device(struct words *words, const struct origin *origin)
{
	if (!origin->dev || !say_word(words, origin->dev->text, origin->dev->length))
		return false;
	if (origin->dev_port)
		sayf(words, "/%u", origin->dev_port);
	return true;
}

/* The host, as well as it is known. */
static void say_where(struct words *words, const struct origin *origin)
{
	if (!say_host(words, origin->load) && !say_origin_address(words, origin))
		say(words, "each of these hosts");
}

void say_origin(struct words *words, const struct origin *origin)
{
	bool of_a_process = origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_LOCAL ||
			    origin->kind == ORIGIN_UNCLEAR ||
			    (origin->kind == ORIGIN_TARGET && !origin->address.port);

	if ((of_a_process &&
	     say_process(words, origin->owner, sizeof(origin->owner), origin->pid)) ||
	    (origin->kind == ORIGIN_TARGET && say_origin_address(words, origin)) ||
	    say_device(words, origin))
		say_on_host(words, origin->load);
	else if (!say_host(words, origin->load) && !say_origin_address(words, origin))
		say(words, origin->kind == ORIGIN_LOCAL ? "several programs" : "(unknown)");
}

static void tell(struct words *words, const struct end *end, enum clue_kind clue, const char *text)
{
	const struct rule_context seen = rule_context(end, clue);

	say_template(words, &seen, text);
}

/* Starts a sentence, after any that are there. */
static void begin(struct words *words, const char *text)
{
	say(words, words->length ? " " : "");
	say(words, text);
}

static void quote(struct words *words, const struct end *end,
		  bool (*verdict)(struct words *words, const struct end *end))
{
	struct words own;

	if (!end || !verdict(&own, end))
		return;
	begin(words, "At ");
	if (!say_host(words, end->load))
		say(words, "one end");
	say(words, ": ");
	say(words, own.text);
}

static bool explain_briefly(struct words *words, const struct end *end)
{
	return explain(words, end, true);
}

static bool cause_is(const struct origin *origin, enum cause cause)
{
	return !strcmp(origin->cause, cause_name(cause));
}

/* What happened */

static void say_leaving(struct words *words, const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_DESTROYED);

	if (clue && (clue->code || clue->tries))
		tell(words, end, CLUE_DESTROYED, " {quit}");
	else if (end->owner_ending == OWNER_STOPPED)
		say(words, " was told to stop");
	else if (end->owner_ending == OWNER_GOES_ON)
		say(words, " closed QPs that were in use");
	else
		say(words, end->owner_ending == OWNER_FAILED ? " exited with an error" :
							       " exited while its QPs were in use");
}

static void say_outage(struct words *words, const struct origin *origin, size_t ports)
{
	if (cause_is(origin, CAUSE_DEVICE_REMOVED))
		tell(words, origin->witness, CLUE_DEVICE_REMOVED, " was removed[ by {actor}]");
	else if (cause_is(origin, CAUSE_BAD_GID))
		say(words, " lost its address");
	else if (!cause_is(origin, CAUSE_PORT_DOWN))
		say(words, " reported DEVICE_FATAL");
	else if (end_clue(origin->witness, CLUE_PORT_DOWN))
		tell(words, origin->witness, CLUE_PORT_DOWN, " lost its link[ for {outage}]");
	else
		say(words, " lost its link");
	if (ports > 1)
		sayf(words, ", together with %zu more port%s of that host", ports - 1,
		     plural(ports - 1));
}

static void say_setting(struct words *words, const struct origin *origin, bool at_peer)
{
	const struct end *end = origin->witness;
	const struct mismatch *mismatch = end->direct ? &end->direct->mismatch : NULL;

	if (mismatch && mismatch->kind == OTHER_MTU) {
		sayf(words, " uses a path MTU of %u, and its peers one of %u",
		     rdmt_mtu_bytes(mismatch->own), rdmt_mtu_bytes(mismatch->peers));
	} else if (mismatch && mismatch->kind == OTHER_ROCE_VERSION) {
		say(words, " uses GIDs of type ");
		say_name(words, &rdmt_gid_types, mismatch->own);
		say(words, ", and its peers ");
		say_name(words, &rdmt_gid_types, mismatch->peers);
	} else if (mismatch && mismatch->kind == OTHER_PKEY) {
		sayf(words, " uses P_Key 0x%04x, and its peers 0x%04x", mismatch->own,
		     mismatch->peers);
	} else if (mismatch && mismatch->kind && mismatch->kind != OTHER_PSN) {
		say(words, " names the wrong QP of its peer");
	} else if (cause_is(origin, CAUSE_QP_MISMATCH)) {
		say(words, " disagrees with its peer about a first PSN");
	} else if (mtu_exceeds_interface(end)) {
		tell(words, end, CLUE_NONE,
		     " has an interface whose MTU, {netdev_mtu}, is too small for the path MTU of {mtu}");
	} else {
		say(words, (end->dst.family == RDMATRACE_AF_INET) == at_peer ?
			   " uses IPv4 GIDs, and its peers do not" :
			   " uses GIDs that are not IPv4, unlike its peers");
	}
}

static void say_silence(struct words *words, const struct origin *origin, bool at_peer)
{
	if (!at_peer)
		say(words, " could not reach its peers");
	else if (cause_is(origin, CAUSE_NO_ROUTE))
		say(words, " has an address to which its peers have no route");
	else
		say(words, end_was_connected(origin->witness) ? " could no longer be reached" :
								" could not be reached");
}

static void say_refusal(struct words *words, const struct origin *origin)
{
	if (cause_is(origin, CAUSE_NO_LISTENER) || cause_is(origin, CAUSE_LISTENER_MISMATCH))
		say(words, " had no listener for its clients");
	else if (cause_is(origin, CAUSE_RECEIVER_NOT_READY))
		say(words, " had no receives posted");
	else if (cause_is(origin, CAUSE_REMOTE_ACCESS))
		say(words, " denied access to its memory");
	else if (cause_is(origin, CAUSE_RECONNECT_LOOP))
		say(words, " took connections that were closed again at once");
	else if (cause_is(origin, CAUSE_PEER_NOT_ACCEPTING) || cause_is(origin, CAUSE_ABANDONED) ||
		 cause_is(origin, CAUSE_BACKLOG_FULL))
		say(words, " did not accept requests");
	else
		say(words, " refused requests");
}

static void say_event(struct words *words, const struct origin *origin, size_t parts, bool at_peer)
{
	say_origin(words, origin);
	switch (origin->kind) {
	case ORIGIN_PROCESS:
		say_leaving(words, origin->witness);
		break;
	case ORIGIN_PORT:
		say_outage(words, origin, parts);
		break;
	case ORIGIN_SILENT:
		say_silence(words, origin, at_peer);
		break;
	case ORIGIN_SETTING:
		say_setting(words, origin, at_peer);
		break;
	case ORIGIN_TARGET:
		say_refusal(words, origin);
		break;
	case ORIGIN_LOCAL:
	case ORIGIN_UNCLEAR:
		say(words, " failed");
		if (strcmp(origin->cause, UNKNOWN_CAUSE) != 0)
			sayf(words, " with %s", origin->cause);
		break;
	}
}

static void say_candidates(struct words *words, const struct incident *incident)
{
	size_t named = incident->origin_count < CANDIDATES_NAMED ? incident->origin_count :
								   CANDIDATES_NAMED;

	sayf(words, "The origin is one of %zu candidates: ", incident->candidate_total);
	for (size_t i = 0; i < named; i++) {
		say(words, i ? "; " : "");
		say_event(words, &incident->origins[i], 1, incident->origins[i].at_peer);
	}
	if (incident->candidate_total > named)
		sayf(words, "; and %zu more", incident->candidate_total - named);
}

void incident_explain(struct words *words, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	words_cut(words, 0);
	if (incident_has_origin(incident))
		say_event(words, origin, incident->grounds->parts, origin->at_peer);
	else
		say_candidates(words, incident);
	sayf(words, ". %" PRIu64 " end%s failed", incident->failures, plural(incident->failures));
	if (incident->host_count > 1)
		sayf(words, ", on %zu hosts", incident->host_count);
	say(words, ".");
}

bool incidents_mention_quitters(struct words *words, const struct incidents *incidents)
{
	const struct end *first = incidents->quitter_count ? incidents->quitters[0] : NULL;

	words_cut(words, 0);
	if (!first)
		return false;
	if (!say_process(words, first->owner, sizeof(first->owner), first->pid))
		say(words, "A process");
	say_on_host(words, first->load);
	say(words, " exited with an error while it was connected, at ");
	say_time(words, end_instant(first, first->ended_ns ?: first->last_ns).real_ns);
	if (incidents->quitter_count > 1)
		sayf(words, ", and so did %zu more", incidents->quitter_count - 1);
	say(words, ". No QP was seen to fail for that.");
	return true;
}

/* Why we think so */

static void say_why_undecided(struct words *words, const struct incident *incident)
{
	switch (incident->origins->kind) {
	case ORIGIN_PORT:
		say(words, "Their links went down at the same time.");
		break;
	case ORIGIN_SETTING:
		say(words, "They disagree, and too few others agree with either.");
		break;
	case ORIGIN_SILENT:
		say(words, "Each of them would explain these failures equally well.");
		break;
	default:
		say(words, "Only their order could decide, and they lie within ");
		say_duration(words, incident->grounds->spread_ns);
		say(words, ", which is less than clocks and teardowns can differ by.");
		break;
	}
}

static void say_accusers(struct words *words, const struct incident *incident)
{
	const struct grounds *grounds = incident->grounds;
	const struct origin *origin = incident->origins;

	if (grounds->widespread) {
		begin(words, "It is the same on several hosts, so none of them stands out.");
	} else if (grounds->accusing_hosts > 1 || (grounds->accusing_hosts && origin->load)) {
		begin(words, "");
		sayf(words, "Failures on %zu %shost%s point straight at it.",
		     grounds->accusing_hosts, origin->load ? "other " : "",
		     plural(grounds->accusing_hosts));
	}
	if (origin->kind != ORIGIN_SILENT)
		return;
	if (!origin->load && grounds->parts > 1) {
		begin(words, "");
		sayf(words,
		     "%zu addresses fell silent together, one on each rail, so they seem to be one host's.",
		     grounds->parts);
	}
	if (grounds->absent)
		begin(words, origin->load ? "Its capture does not show what it did then." :
					    "No capture of it was read.");
	else if (origin->at_peer)
		begin(words, "It was running, and its own records show no reason.");
}

void incident_evidence(struct words *words, const struct incident *incident)
{
	const struct grounds *grounds = incident->grounds;
	const struct origin *origin = incident->origins;
	const struct end *shown = origin->witness;

	words_cut(words, 0);
	if (!incident_has_origin(incident)) {
		say_why_undecided(words, incident);
	} else {
		if (origin->kind == ORIGIN_PROCESS)
			begin(words, "No failure of its own explains that.");
		if (origin->kind == ORIGIN_PROCESS && !grounds->watched)
			begin(words, "But its transfers were not observed.");
		say_accusers(words, incident);
		if (grounds->lead_ns) {
			begin(words, "The next suspect came ");
			say_duration(words, grounds->lead_ns);
			say(words, " later.");
		}
		if (grounds->outweighed_others && origin->kind != ORIGIN_PORT &&
		    origin->kind != ORIGIN_SETTING)
			begin(words, "Others ended at about that time, but less points at them.");
	}
	if (grounds->accuser && (origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_SILENT))
		shown = grounds->accuser;
	if (shown->outcome != OUTCOME_FAILED)
		shown = grounds->accuser ?: incident->ends[0];
	quote(words, shown, explain_briefly);
}

/* What to do */

#define PROCESSES_HINT	"Compare the candidates' logs. If all were killed, look in the scheduler's for who ended the job."
#define PLACES_HINT	"Look at what the candidates share, such as a cable or a switch, and add any capture that is missing."

static void advise_on_process(struct words *words, const struct incident *incident)
{
	const struct origin *origin = incident->origins;
	const struct clue *death = end_clue(origin->witness, CLUE_DESTROYED);

	if (origin->witness->owner_ending == OWNER_STOPPED) {
		say(words, "Find out who stopped ");
		say_origin(words, origin);
		say(words, ", for example in the scheduler's log.");
		return;
	}
	say(words, "Read the log of ");
	say_origin(words, origin);
	if (death && death->code)
		say(words, ", and `dmesg` there, which shows crashes and the OOM killer");
	say(words, incident->grounds->accuser ? ". The others' failures are its effects." : ".");
}

static void advise_on_silence(struct words *words, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	/* What only one host has seen may as well be that host's fault, so its own hint is best. */
	if (incident->grounds->accusing_hosts < 2 && incident->grounds->accuser &&
	    !end_has_cause(incident->grounds->accuser, CAUSE_PEER_GONE) &&
	    !end_is(incident->grounds->accuser, END_PORT) &&
	    advise(words, incident->grounds->accuser))
		return;
	say(words, incident->grounds->absent ?
		   "Check whether " : "Check the switch port, the routes and the firewall of ");
	say_where(words, origin);
	say(words, incident->grounds->absent ?
		   " is up. If it is, add its capture: a rank that ended there looks the same." :
		   ", and the MTU on the way.");
}

void incident_advise(struct words *words, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	words_cut(words, 0);
	if (!incident_has_origin(incident)) {
		if (origin->kind == ORIGIN_PROCESS)
			say(words, PROCESSES_HINT);
		else if (origin->kind == ORIGIN_SETTING)
			say(words, "Compare the options and the interfaces of the candidates.");
		else
			say(words, PLACES_HINT);
	} else if (origin->kind == ORIGIN_PROCESS) {
		advise_on_process(words, incident);
	} else if (origin->kind == ORIGIN_SILENT) {
		advise_on_silence(words, incident);
	} else if (origin->kind == ORIGIN_SETTING) {
		say(words, "Set ");
		say_where(words, origin);
		say(words, " up like its peers: compare the job's options, ");
		say(words, "`ibv_devinfo -v` and `ip link` with theirs.");
	} else if (cause_is(origin, CAUSE_PORT_DOWN)) {
		say(words, "Check the cable and the switch port of ");
		say_origin(words, origin);
		say(words, "; `dmesg` there and the switch's log say why the link went down.");
	} else if (!advise(words, origin->witness)) {
		say(words, "`rdmatrace conns -v` shows what is known of it.");
	}
}
