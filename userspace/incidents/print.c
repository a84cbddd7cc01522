// SPDX-License-Identifier: GPL-2.0
/* An incident in words: what happened, why we think so, and what to do. */
#include <inttypes.h>
#include <stdio.h>

#include "conns/print/print.h"
#include "conns/track/end.h"
#include "format.h"
#include "incidents/incidents.h"
#include "incidents/search.h"

static void buf_add_on_host(struct strbuf *buf, const struct load *load)
{
	if (!load || !load->source->host[0])
		return;
	buf_add(buf, " on ");
	buf_add_host(buf, load);
}

static bool buf_add_origin_address(struct strbuf *buf, const struct origin *origin)
{
	if (buf_add_address(buf, &origin->address, origin->address.port))
		return true;
	if (origin->lid)
		buf_addf(buf, "LID %u", origin->lid);
	return origin->lid;
}

static bool buf_add_device(struct strbuf *buf, const struct origin *origin)
{
	if (!origin->dev || !buf_add_word(buf, origin->dev->text, origin->dev->length))
		return false;
	if (origin->dev_port)
		buf_addf(buf, "/%u", origin->dev_port);
	return true;
}

/* The host, as well as it is known. */
static void buf_add_where(struct strbuf *buf, const struct origin *origin)
{
	if (!buf_add_host(buf, origin->load) && !buf_add_origin_address(buf, origin))
		buf_add(buf, "each of these hosts");
}

void buf_add_origin(struct strbuf *buf, const struct origin *origin)
{
	bool of_a_process = origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_LOCAL ||
			    origin->kind == ORIGIN_UNCLEAR ||
			    (origin->kind == ORIGIN_TARGET && !origin->address.port);

	if ((of_a_process &&
	     buf_add_process(buf, origin->owner, sizeof(origin->owner), origin->pid)) ||
	    (origin->kind == ORIGIN_TARGET && buf_add_origin_address(buf, origin)) ||
	    buf_add_device(buf, origin))
		buf_add_on_host(buf, origin->load);
	else if (!buf_add_host(buf, origin->load) && !buf_add_origin_address(buf, origin))
		buf_add(buf, origin->kind == ORIGIN_LOCAL ? "several programs" : "(unknown)");
}

static void tell(struct strbuf *buf, const struct end *end, enum clue_kind clue, const char *text)
{
	const struct rule_context seen = rule_context(end, clue);

	buf_add_template(buf, &seen, text);
}

/* Starts a sentence, after any that are there. */
static void begin(struct strbuf *buf, const char *text)
{
	buf_add(buf, buf->length ? " " : "");
	buf_add(buf, text);
}

static void quote(struct strbuf *buf, const struct end *end,
		  bool (*verdict)(struct strbuf *buf, const struct end *end))
{
	struct strbuf own;

	if (!end || !verdict(&own, end))
		return;
	begin(buf, "At ");
	if (!buf_add_host(buf, end->load))
		buf_add(buf, "one end");
	buf_add(buf, ": ");
	buf_add(buf, own.text);
}

static bool explain_briefly(struct strbuf *buf, const struct end *end)
{
	return explain(buf, end, true);
}

/* What happened */

static void buf_add_leaving(struct strbuf *buf, const struct end *end)
{
	const struct clue *clue = end_clue(end, CLUE_DESTROYED);

	if (clue && (clue->exit.signal || clue->exit.status))
		tell(buf, end, CLUE_DESTROYED, " {quit}");
	else if (end->owner_ending == OWNER_STOPPED)
		buf_add(buf, " was told to stop");
	else if (end->owner_ending == OWNER_GOES_ON)
		buf_add(buf, " closed QPs that were in use");
	else
		buf_add(buf, end->owner_ending == OWNER_FAILED ? " exited with an error" :
								 " exited while its QPs were in use");
}

static void buf_add_outage(struct strbuf *buf, const struct origin *origin, size_t ports)
{
	if (origin->cause == CAUSE_DEVICE_REMOVED)
		tell(buf, origin->witness, CLUE_DEVICE_REMOVED, " was removed[ by {actor}]");
	else if (origin->cause == CAUSE_BAD_GID)
		buf_add(buf, " lost its address");
	else if (origin->cause != CAUSE_PORT_DOWN)
		buf_add(buf, " reported DEVICE_FATAL");
	else if (end_clue(origin->witness, CLUE_PORT_DOWN))
		tell(buf, origin->witness, CLUE_PORT_DOWN, " lost its link[ for {outage}]");
	else
		buf_add(buf, " lost its link");
	if (ports > 1)
		buf_addf(buf, ", together with %zu more port%s of that host", ports - 1,
			 plural(ports - 1));
}

static void buf_add_setting(struct strbuf *buf, const struct origin *origin, bool at_peer)
{
	const struct end *end = origin->witness;
	const struct mismatch *mismatch = end->direct ? &end->direct->mismatch : NULL;

	if (mismatch && mismatch->kind == OTHER_MTU) {
		buf_addf(buf, " uses a path MTU of %u, and its peers one of %u",
			 rdmt_mtu_bytes(mismatch->own), rdmt_mtu_bytes(mismatch->peers));
	} else if (mismatch && mismatch->kind == OTHER_ROCE_VERSION) {
		buf_add(buf, " uses GIDs of type ");
		buf_add_name(buf, &rdmt_gid_types, mismatch->own);
		buf_add(buf, ", and its peers ");
		buf_add_name(buf, &rdmt_gid_types, mismatch->peers);
	} else if (mismatch && mismatch->kind == OTHER_PKEY) {
		buf_addf(buf, " uses P_Key 0x%04x, and its peers 0x%04x", mismatch->own,
			 mismatch->peers);
	} else if (mismatch && mismatch->kind && mismatch->kind != OTHER_PSN) {
		buf_add(buf, " names the wrong QP of its peer");
	} else if (origin->cause == CAUSE_QP_MISMATCH) {
		buf_add(buf, " disagrees with its peer about a first PSN");
	} else if (mtu_exceeds_interface(end)) {
		tell(buf, end, CLUE_NONE,
		     " has an interface whose MTU, {netdev_mtu}, is too small for the path MTU of {mtu}");
	} else {
		buf_add(buf, (end->dst.family == RDMATRACE_AF_INET) == at_peer ?
			     " uses IPv4 GIDs, and its peers do not" :
			     " uses GIDs that are not IPv4, unlike its peers");
	}
}

static void buf_add_silence(struct strbuf *buf, const struct origin *origin, bool at_peer)
{
	if (!at_peer)
		buf_add(buf, " could not reach its peers");
	else if (origin->cause == CAUSE_NO_ROUTE)
		buf_add(buf, " has an address to which its peers have no route");
	else
		buf_add(buf, end_was_connected(origin->witness) ? " could no longer be reached" :
								  " could not be reached");
}

#define REFUSED	"refused requests"

static void buf_add_event(struct strbuf *buf, const struct origin *origin, size_t parts,
			  bool at_peer)
{
	buf_add_origin(buf, origin);
	switch (origin->kind) {
	case ORIGIN_PROCESS:
		buf_add_leaving(buf, origin->witness);
		break;
	case ORIGIN_PORT:
		buf_add_outage(buf, origin, parts);
		break;
	case ORIGIN_SILENT:
		buf_add_silence(buf, origin, at_peer);
		break;
	case ORIGIN_SETTING:
		buf_add_setting(buf, origin, at_peer);
		break;
	case ORIGIN_TARGET:
		buf_addf(buf, " %s", origin->cause == CAUSE_END ? REFUSED :
				     cause_table[origin->cause].refusal ?: REFUSED);
		break;
	case ORIGIN_LOCAL:
	case ORIGIN_UNCLEAR:
		buf_add(buf, " failed");
		if (origin->cause != CAUSE_END)
			buf_addf(buf, " with %s", cause_name(origin->cause));
		break;
	}
}

static void buf_add_candidates(struct strbuf *buf, const struct incident *incident)
{
	size_t named = incident->origin_count < CANDIDATES_NAMED ? incident->origin_count :
								   CANDIDATES_NAMED;

	buf_addf(buf, "The origin is one of %zu candidates: ", incident->candidate_total);
	for (size_t i = 0; i < named; i++) {
		buf_add(buf, i ? "; " : "");
		buf_add_event(buf, &incident->origins[i], 1, incident->origins[i].at_peer);
	}
	if (incident->candidate_total > named)
		buf_addf(buf, "; and %zu more", incident->candidate_total - named);
}

void incident_explain(struct strbuf *buf, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	buf_clear(buf);
	if (incident_has_origin(incident))
		buf_add_event(buf, origin, incident->grounds->parts, origin->at_peer);
	else
		buf_add_candidates(buf, incident);
	buf_addf(buf, ". %" PRIu64 " end%s failed", incident->failures, plural(incident->failures));
	if (incident->host_count > 1)
		buf_addf(buf, ", on %zu hosts", incident->host_count);
	buf_add(buf, ".");
}

bool incidents_mention_quitters(struct strbuf *buf, const struct incidents *incidents)
{
	const struct end *first = incidents->quitter_count ? incidents->quitters[0] : NULL;

	buf_clear(buf);
	if (!first)
		return false;
	if (!buf_add_process(buf, first->owner, sizeof(first->owner), first->pid))
		buf_add(buf, "A process");
	buf_add_on_host(buf, first->load);
	buf_add(buf, " exited with an error while it was connected, at ");
	buf_add_time(buf, end_real_ns(first, first->ended_ns ?: first->last_ns));
	if (incidents->quitter_count > 1)
		buf_addf(buf, ", and so did %zu more", incidents->quitter_count - 1);
	buf_add(buf, ". No QP was seen to fail for that.");
	return true;
}

/* Why we think so */

static void buf_add_why_undecided(struct strbuf *buf, const struct incident *incident)
{
	switch (incident->origins->kind) {
	case ORIGIN_PORT:
		buf_add(buf, "Their links went down at the same time.");
		break;
	case ORIGIN_SETTING:
		buf_add(buf, "They disagree, and too few others agree with either.");
		break;
	case ORIGIN_SILENT:
		buf_add(buf, "Each of them would explain these failures equally well.");
		break;
	default:
		buf_add(buf, "Only their order could decide, and they lie within ");
		buf_add_duration(buf, incident->grounds->spread_ns);
		buf_add(buf, ", which is less than clocks and teardowns can differ by.");
		break;
	}
}

static void buf_add_accusers(struct strbuf *buf, const struct incident *incident)
{
	const struct grounds *grounds = incident->grounds;
	const struct origin *origin = incident->origins;

	if (grounds->widespread) {
		begin(buf, "It is the same on several hosts, so none of them stands out.");
	} else if (grounds->accusing_hosts > 1 || (grounds->accusing_hosts && origin->load)) {
		begin(buf, "");
		buf_addf(buf, "Failures on %zu %shost%s point straight at it.",
			 grounds->accusing_hosts, origin->load ? "other " : "",
			 plural(grounds->accusing_hosts));
	}
	if (origin->kind != ORIGIN_SILENT)
		return;
	if (!origin->load && grounds->parts > 1) {
		begin(buf, "");
		buf_addf(buf,
			 "%zu addresses fell silent together, one on each rail, so they seem to be one host's.",
			 grounds->parts);
	}
	if (grounds->absent)
		begin(buf, origin->load ? "Its capture does not show what it did then." :
					  "No capture of it was read.");
	else if (origin->at_peer)
		begin(buf, "It was running, and its own records show no reason.");
}

void incident_evidence(struct strbuf *buf, const struct incident *incident)
{
	const struct grounds *grounds = incident->grounds;
	const struct origin *origin = incident->origins;
	const struct end *shown = origin->witness;

	buf_clear(buf);
	if (!incident_has_origin(incident)) {
		buf_add_why_undecided(buf, incident);
	} else {
		if (origin->kind == ORIGIN_PROCESS)
			begin(buf, "No failure of its own explains that.");
		if (origin->kind == ORIGIN_PROCESS && !grounds->watched)
			begin(buf, "But its transfers were not observed.");
		buf_add_accusers(buf, incident);
		if (grounds->lead_ns) {
			begin(buf, "The next suspect came ");
			buf_add_duration(buf, grounds->lead_ns);
			buf_add(buf, " later.");
		}
		if (grounds->outweighed_others && origin->kind != ORIGIN_PORT &&
		    origin->kind != ORIGIN_SETTING)
			begin(buf, "Others ended at about that time, but less points at them.");
	}
	if (grounds->accuser && (origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_SILENT))
		shown = grounds->accuser;
	if (!end_failed(shown))
		shown = grounds->accuser ?: incident->ends[0];
	quote(buf, shown, explain_briefly);
}

/* What to do */

#define PROCESSES_HINT	"Compare the candidates' logs. If all were killed, look in the scheduler's for who ended the job."
#define PLACES_HINT	"Look at what the candidates share, such as a cable or a switch, and add any capture that is missing."

static void advise_on_process(struct strbuf *buf, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	if (origin->witness->owner_ending == OWNER_STOPPED) {
		buf_add(buf, "Find out who stopped ");
		buf_add_origin(buf, origin);
		buf_add(buf, ", for example in the scheduler's log.");
		return;
	}
	buf_add(buf, "Read the log of ");
	buf_add_origin(buf, origin);
	if (end_exit_signal(origin->witness))
		buf_add(buf, ", and `dmesg` there, which shows crashes and the OOM killer");
	buf_add(buf, incident->grounds->accuser ? ". The others' failures are its effects." : ".");
}

static void advise_on_silence(struct strbuf *buf, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	/* What only one host has seen may as well be that host's fault, so its own hint is best. */
	if (incident->grounds->accusing_hosts < 2 && incident->grounds->accuser &&
	    !end_has_cause(incident->grounds->accuser, CAUSE_PEER_GONE) &&
	    incident->grounds->accuser->role != ROLE_PORT &&
	    advise(buf, incident->grounds->accuser))
		return;
	buf_add(buf, incident->grounds->absent ?
		     "Check whether " : "Check the switch port, the routes and the firewall of ");
	buf_add_where(buf, origin);
	buf_add(buf, incident->grounds->absent ?
		     " is up. If it is, add its capture: a rank that ended there looks the same." :
		     ", and the MTU on the way.");
}

void incident_advise(struct strbuf *buf, const struct incident *incident)
{
	const struct origin *origin = incident->origins;

	buf_clear(buf);
	if (!incident_has_origin(incident)) {
		if (origin->kind == ORIGIN_PROCESS)
			buf_add(buf, PROCESSES_HINT);
		else if (origin->kind == ORIGIN_SETTING)
			buf_add(buf, "Compare the options and the interfaces of the candidates.");
		else
			buf_add(buf, PLACES_HINT);
	} else if (origin->kind == ORIGIN_PROCESS) {
		advise_on_process(buf, incident);
	} else if (origin->kind == ORIGIN_SILENT) {
		advise_on_silence(buf, incident);
	} else if (origin->kind == ORIGIN_SETTING) {
		buf_add(buf, "Set ");
		buf_add_where(buf, origin);
		buf_add(buf, " up like its peers: compare the job's options, ");
		buf_add(buf, "`ibv_devinfo -v` and `ip link` with theirs.");
	} else if (origin->cause == CAUSE_PORT_DOWN) {
		buf_add(buf, "Check the cable and the switch port of ");
		buf_add_origin(buf, origin);
		buf_add(buf, "; `dmesg` there and the switch's log say why the link went down.");
	} else if (!advise(buf, origin->witness)) {
		buf_add(buf, "`rdmatrace conns -v` shows what is known of it.");
	}
}

static void print_detail(const struct listing *listing, const char *label, const char *text)
{
	struct strbuf line;

	buf_clear(&line);
	buf_addf(&line, "    %s", label);
	buf_add(&line, text);
	print_line(listing, &line);
}

static void print_headline(const struct listing *listing, const struct incident *incident)
{
	bool color = listing->style.color;
	struct strbuf line;

	buf_clear(&line);
	buf_add_time(&line, incident->period.first_ns);
	buf_addf(&line, "  %s", color ? COLOR_RED : "");
	if (incident_has_origin(incident))
		buf_add_origin(&line, incident->origins);
	else
		buf_addf(&line, "%zu candidates", incident->candidate_total);
	buf_add(&line, color ? COLOR_PLAIN : "");
	if (incident_has_origin(incident))
		buf_addf(&line, "  %s (%s)", origin_cause_name(incident->origins),
			 incident->likely ? "likely" : "proven");
	print_line(listing, &line);
}

static void print_candidates(const struct listing *listing, const struct incident *incident)
{
	struct strbuf buf;

	buf_clear(&buf);
	for (size_t i = 0; i < incident->origin_count; i++) {
		buf_add(&buf, i ? ", " : "");
		buf_add_origin(&buf, &incident->origins[i]);
	}
	if (incident->candidate_total > incident->origin_count)
		buf_addf(&buf, ", and %zu more",
			 incident->candidate_total - incident->origin_count);
	print_detail(listing, "Candidates: ", buf.text);
}

/* The most frequent first. */
static void print_causes(const struct listing *listing, const struct incident *incident)
{
	uint64_t left[CAUSE_END];
	struct strbuf buf;

	memcpy(left, incident->causes, sizeof(left));
	buf_clear(&buf);
	for (;;) {
		enum cause most = 0;

		for (enum cause cause = 0; cause < CAUSE_END; cause++)
			most = left[cause] > left[most] ? cause : most;
		if (!left[most])
			break;
		buf_addf(&buf, "%s%" PRIu64 " %s", buf.length ? ", " : "", left[most],
			 cause_name(most));
		left[most] = 0;
	}
	if (buf.length)
		print_detail(listing, "Causes: ", buf.text);
}

static void print_jobs(const struct listing *listing, const struct incident *incident)
{
	struct strbuf buf;

	buf_clear(&buf);
	for (size_t i = 0; i < incident->job_count; i++)
		buf_addf(&buf, "%s%s", i ? ", " : "", incident->jobs[i]);
	if (buf.length)
		print_detail(listing, incident->job_count > 1 ? "Jobs: " : "Job: ", buf.text);
}

static void print_incident(const struct listing *listing, const struct incident *incident)
{
	struct strbuf buf;

	print_headline(listing, incident);
	incident_explain(&buf, incident);
	print_detail(listing, "", buf.text);
	if (incident->candidate_total > CANDIDATES_NAMED)
		print_candidates(listing, incident);
	incident_evidence(&buf, incident);
	print_detail(listing, "Why: ", buf.text);
	print_causes(listing, incident);
	print_jobs(listing, incident);
	incident_advise(&buf, incident);
	print_detail(listing, "Next: ", buf.text);
	buf_clear(&buf);
	print_line(listing, &buf);
}

/* Says what was looked at, so that "0 incidents" is not mistaken for proof of health. */
static void print_totals(const struct listing *listing, size_t incidents, size_t shown)
{
	size_t unseen = 0, hosts = count_hosts(listing->ends, listing->count);
	struct strbuf line;

	for (size_t i = 0; i < listing->count; i++) {
		const struct end *end = listing->ends[i];

		unseen += end_has_unseen(end, UNSEEN_TRANSFERS);
	}
	buf_clear(&line);
	buf_addf(&line, "%zu incident%s among %zu %sconnection end%s", incidents,
		 incidents == 1 ? "" : "s", listing->count, listing->style.filtered ? "selected " : "",
		 listing->count == 1 ? "" : "s");
	if (hosts > 1)
		buf_addf(&line, " of %zu hosts", hosts);
	if (shown < incidents)
		buf_addf(&line, "; %zu not shown", incidents - shown);
	print_line(listing, &line);
	if (!unseen)
		return;
	buf_addf(&line, "Transfers of %zu were not observed and may have failed; ", unseen);
	buf_add(&line, "`rdmatrace watch` observes them.");
	print_line(listing, &line);
}

void incidents_print_text(const struct listing *listing, const struct incidents *incidents,
			  size_t count)
{
	struct strbuf buf;

	for (size_t i = 0; i < count && !listing->output->error; i++)
		print_incident(listing, &incidents->all[i]);
	print_totals(listing, incidents->count, count);
	if (incidents_mention_quitters(&buf, incidents))
		print_line(listing, &buf);
}

static void put_origin(struct rdmt_sink *sink, const struct origin *origin)
{
	if (origin->cause != CAUSE_END)
		json_text(sink, KEY("cause"), cause_name(origin->cause));
	rdmt_put_time(sink, KEY("time"), origin->real_ns);
	if (origin->load)
		json_text(sink, KEY("host"), origin->load->source->host);
	if (origin->dev)
		rdmt_put_name(sink, KEY("dev"), origin->dev->text, origin->dev->length);
	if (origin->dev && origin->dev_port)
		rdmt_put_uint(sink, KEY("dev_port"), origin->dev_port);
	rdmt_put_owner(sink, origin->owner, origin->pid);
	if (origin->job)
		json_text(sink, KEY("job"), origin->job);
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
	struct strbuf buf;

	incident_explain(&buf, incident);
	json_text(sink, KEY("explanation"), buf.text);
	incident_evidence(&buf, incident);
	json_text(sink, KEY("evidence"), buf.text);
	incident_advise(&buf, incident);
	json_text(sink, KEY("hint"), buf.text);
}

static void put_incident(struct rdmt_sink *sink, const void *item)
{
	const struct incident *incident = item;

	rdmt_put_time(sink, KEY("time"), incident->period.first_ns);
	rdmt_put_time(sink, KEY("end_time"), incident->period.last_ns);
	put_counts(sink, incident);
	json_text(sink, KEY("certainty"), incident->likely ? "likely" : "proven");
	put_origins(sink, incident);
	put_sentences(sink, incident);
}

void incidents_print_json(const struct listing *listing, const struct incidents *incidents,
			  size_t count)
{
	for (size_t i = 0; i < count && !listing->output->error; i++)
		print_object(listing->output, put_incident, &incidents->all[i]);
}
