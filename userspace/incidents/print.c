// SPDX-License-Identifier: GPL-2.0
/* An incident in words: what happened, why we think so, and what to do. */
#include <inttypes.h>
#include <stdio.h>

#include "conns/print/print.h"
#include "conns/track/end.h"
#include "format.h"
#include "incidents/incidents.h"
#include "incidents/search.h"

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

#define RED	"\033[31m"
#define PLAIN	"\033[0m"

static void print_detail(const struct listing *listing, const char *label, const char *text)
{
	struct words line;

	words_cut(&line, 0);
	sayf(&line, "    %s", label);
	say(&line, text);
	print_line(listing, &line);
}

static void print_headline(const struct listing *listing, const struct incident *incident)
{
	bool color = listing->style.color;
	struct words line;

	words_cut(&line, 0);
	say_time(&line, incident->period.first_ns);
	sayf(&line, "  %s", color ? RED : "");
	if (incident_has_origin(incident))
		say_origin(&line, incident->origins);
	else
		sayf(&line, "%zu candidates", incident->candidate_total);
	say(&line, color ? PLAIN : "");
	if (incident_has_origin(incident))
		sayf(&line, "  %s (%s)", incident->origins->cause,
		     incident->likely ? "likely" : "proven");
	print_line(listing, &line);
}

static void print_candidates(const struct listing *listing, const struct incident *incident)
{
	struct words words;

	words_cut(&words, 0);
	for (size_t i = 0; i < incident->origin_count; i++) {
		say(&words, i ? ", " : "");
		say_origin(&words, &incident->origins[i]);
	}
	if (incident->candidate_total > incident->origin_count)
		sayf(&words, ", and %zu more", incident->candidate_total - incident->origin_count);
	print_detail(listing, "Candidates: ", words.text);
}

/* The most frequent first. */
static void print_causes(const struct listing *listing, const struct incident *incident)
{
	uint64_t left[CAUSE_END];
	struct words words;

	memcpy(left, incident->causes, sizeof(left));
	words_cut(&words, 0);
	for (;;) {
		enum cause most = 0;

		for (enum cause cause = 0; cause < CAUSE_END; cause++)
			most = left[cause] > left[most] ? cause : most;
		if (!left[most])
			break;
		sayf(&words, "%s%" PRIu64 " %s", words.length ? ", " : "", left[most],
		     cause_name(most));
		left[most] = 0;
	}
	if (words.length)
		print_detail(listing, "Causes: ", words.text);
}

static void print_jobs(const struct listing *listing, const struct incident *incident)
{
	struct words words;

	words_cut(&words, 0);
	for (size_t i = 0; i < incident->job_count; i++)
		sayf(&words, "%s%s", i ? ", " : "", incident->jobs[i]);
	if (words.length)
		print_detail(listing, incident->job_count > 1 ? "Jobs: " : "Job: ", words.text);
}

static void print_incident(const struct listing *listing, const struct incident *incident)
{
	struct words words;

	print_headline(listing, incident);
	incident_explain(&words, incident);
	print_detail(listing, "", words.text);
	if (incident->candidate_total > CANDIDATES_NAMED)
		print_candidates(listing, incident);
	incident_evidence(&words, incident);
	print_detail(listing, "Why: ", words.text);
	print_causes(listing, incident);
	print_jobs(listing, incident);
	incident_advise(&words, incident);
	print_detail(listing, "Next: ", words.text);
	words_cut(&words, 0);
	print_line(listing, &words);
}

/* Says what was looked at, so that "0 incidents" is not mistaken for proof of health. */
static void print_totals(const struct listing *listing, size_t incidents, size_t shown)
{
	size_t unseen = 0, hosts = 0;
	bool has_end[RDMT_SOURCES_MAX] = {};
	struct words line;

	for (size_t i = 0; i < listing->count; i++) {
		const struct end *end = listing->ends[i];

		unseen += end->transfers == TRANSFERS_UNSEEN && end->outcome != OUTCOME_FAILED;
		hosts += !has_end[end->load->source->index];
		has_end[end->load->source->index] = true;
	}
	words_cut(&line, 0);
	sayf(&line, "%zu incident%s among %zu %sconnection end%s", incidents,
	     incidents == 1 ? "" : "s", listing->count, listing->style.filtered ? "selected " : "",
	     listing->count == 1 ? "" : "s");
	if (hosts > 1)
		sayf(&line, " of %zu hosts", hosts);
	if (shown < incidents)
		sayf(&line, "; %zu not shown", incidents - shown);
	print_line(listing, &line);
	if (!unseen)
		return;
	sayf(&line, "Transfers of %zu were not observed and may have failed; ", unseen);
	say(&line, "`rdmatrace watch` observes them.");
	print_line(listing, &line);
}

void incidents_print_text(const struct listing *listing, const struct incidents *incidents,
			  size_t count)
{
	struct words words;

	for (size_t i = 0; i < count && !listing->output->error; i++)
		print_incident(listing, &incidents->all[i]);
	print_totals(listing, incidents->count, count);
	if (incidents_mention_quitters(&words, incidents))
		print_line(listing, &words);
}

/* Holds the longest sentences, and all candidates with the longest names. */
#define OBJECT_MAX	(RDMT_OUTPUT_SIZE - 64)

static void put_text(struct rdmt_sink *sink, struct rdmt_str key, const char *text)
{
	rdmt_put_quoted(sink, key, text, strlen(text));
}

static void put_origin(struct rdmt_sink *sink, const struct origin *origin)
{
	if (strcmp(origin->cause, UNKNOWN_CAUSE) != 0)
		put_text(sink, KEY("cause"), origin->cause);
	rdmt_put_time(sink, KEY("time"), origin->real_ns);
	if (origin->load)
		put_text(sink, KEY("host"), origin->load->source->host);
	if (origin->dev)
		rdmt_put_name(sink, KEY("dev"), origin->dev->text, origin->dev->length);
	if (origin->dev && origin->dev_port)
		rdmt_put_uint(sink, KEY("dev_port"), origin->dev_port);
	rdmt_put_owner(sink, origin->owner, origin->pid);
	if (origin->job)
		put_text(sink, KEY("job"), origin->job);
	if (origin->address.family)
		rdmt_put_addr(sink, KEY("addr"), origin->address.family, origin->address.bytes);
	if (origin->address.port)
		rdmt_put_uint(sink, KEY("port"), origin->address.port);
	if (origin->lid)
		rdmt_put_uint(sink, KEY("lid"), origin->lid);
	rdmt_close_object(sink);
}

static void put_origins(struct rdmt_sink *sink, const struct incident *incident)
{
	if (incident_has_origin(incident)) {
		rdmt_open_object(sink, KEY("origin"));
		put_origin(sink, incident->origins);
		return;
	}
	rdmt_open_array(sink, KEY("candidates"));
	for (size_t i = 0; i < incident->origin_count; i++) {
		rdmt_open_item(sink, KEY("candidate"));
		put_origin(sink, &incident->origins[i]);
	}
	rdmt_close_array(sink);
	rdmt_put_uint(sink, KEY("candidate_count"), incident->candidate_total);
}

/* A job's id is short, and has no character that JSON would have to escape. */
static void put_jobs(struct rdmt_sink *sink, const struct incident *incident)
{
	rdmt_open_array(sink, KEY("jobs"));
	for (size_t i = 0; i < incident->job_count; i++)
		sink->at += snprintf(sink->at, sink->limit - sink->at, "%s\"%s\"", i ? "," : "",
				     incident->jobs[i]);
	rdmt_close_array(sink);
}

static void put_counts(struct rdmt_sink *sink, const struct incident *incident)
{
	rdmt_put_uint(sink, KEY("hosts"), incident->host_count);
	rdmt_put_uint(sink, KEY("ends"), incident->failures);
	put_jobs(sink, incident);
	rdmt_open_object(sink, KEY("causes"));
	for (enum cause cause = 0; cause < CAUSE_END; cause++) {
		/* The sink copies a key in machine words, and so reads past its end. */
		char name[64] = "";
		int length = snprintf(name, sizeof(name), "%s", cause_name(cause));

		if (incident->causes[cause])
			rdmt_put_uint(sink, (struct rdmt_str){ name, length },
				      incident->causes[cause]);
	}
	rdmt_close_object(sink);
}

static void put_sentences(struct rdmt_sink *sink, const struct incident *incident)
{
	struct words words;

	incident_explain(&words, incident);
	put_text(sink, KEY("explanation"), words.text);
	incident_evidence(&words, incident);
	put_text(sink, KEY("evidence"), words.text);
	incident_advise(&words, incident);
	put_text(sink, KEY("hint"), words.text);
}

void incidents_print_json(const struct listing *listing, const struct incidents *incidents,
			  size_t count)
{
	struct rdmt_output *output = listing->output;
	static char object[OBJECT_MAX];

	for (size_t i = 0; i < count && !output->error; i++) {
		const struct incident *incident = &incidents->all[i];
		struct rdmt_sink sink;
		size_t length;

		rdmt_sink_begin(&sink, RDMT_JSON, object, sizeof(object));
		rdmt_put_time(&sink, KEY("time"), incident->period.first_ns);
		rdmt_put_time(&sink, KEY("end_time"), incident->period.last_ns);
		put_counts(&sink, incident);
		put_text(&sink, KEY("certainty"), incident->likely ? "likely" : "proven");
		put_origins(&sink, incident);
		put_sentences(&sink, incident);
		length = rdmt_sink_end(&sink);
		memcpy(rdmt_output_reserve(output, length), object, length);
		output->used += length;
	}
}
