// SPDX-License-Identifier: GPL-2.0
/* Writes the page from top to bottom. Its header, incidents and jobs are here. */
#include "report/report.h"

/* Incidents and jobs beyond these numbers are only counted. */
#define INCIDENTS_LISTED	300
#define JOBS_LISTED		30

/* Even if markup got into the page, a browser would run no script and fetch nothing. */
#define CONTENT_POLICY \
	"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

/* The header */

/* "2 incidents on 3 of 8 hosts" */
static void write_headline(struct document *doc)
{
	const struct report *report = doc->report;
	size_t affected = 0;

	if (report->incidents->count)
		html_put(doc, "%s on ", count_text(report->incidents->count, "incident").text);
	else if (!report->end_count)
		html_put(doc, "No connection was recorded on ");
	else
		html_put(doc, "No failure %s on ", report->filtered ? "matches" : "was recorded");
	for (size_t i = 0; i < doc->host_count; i++)
		affected += !!doc->hosts[i].failed_in_incidents;
	if (affected && affected < doc->host_count)
		html_put(doc, "%s of ", number_text(affected).text);
	if (doc->host_count == 1)
		html_put(doc, "%s", doc->hosts->name);
	else
		html_put(doc, "%s", count_text(doc->host_count, "host").text);
}

static void write_head(struct document *doc)
{
	html_put(doc, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n");
	html_put(doc, "<meta http-equiv=Content-Security-Policy content=\"" CONTENT_POLICY "\">\n");
	html_put(doc, "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n");
	html_put(doc, "<title>");
	write_headline(doc);
	html_put(doc, " - rdmatrace</title>\n<style>\n");
	html_markup(doc, report_style);
	html_put(doc, "</style>\n");
}

static void write_totals(struct document *doc)
{
	struct rdmt_period period = {};
	uint64_t ends = 0, failed = 0;

	for (size_t i = 0; i < doc->host_count; i++) {
		ends += doc->hosts[i].ends;
		failed += doc->hosts[i].failed_in_incidents;
		include_recorded(&period, &doc->hosts[i]);
	}
	if (!ends)
		return;
	html_put(doc, "<p class=dim id=totals>");
	if (failed)
		html_put(doc, "%s of ", number_text(failed).text);
	html_put(doc, "%s", count_text(ends, "connection end").text);
	if (failed)
		html_put(doc, " failed%s", doc->report->filtered ? " in these incidents" : "");
	html_put(doc, ". The records run from %s to %s UTC.</p>\n", time_text(period.first_ns).text,
		 time_text(period.last_ns).text);
}

static void write_notice(struct document *doc, bool applies, const char *text)
{
	if (applies)
		html_put(doc, "<p class=notice>%s</p>\n", text);
}

static void write_header(struct document *doc)
{
	const struct report *report = doc->report;

	html_put(doc, "<header><nav><b>rdmatrace report</b>");
	if (report->incidents->count) {
		html_put(doc, "<a href=#incidents>Incidents</a><a href=#time>Time</a>");
		html_put(doc, "<a href=#kinds>Diagrams</a>");
	}
	if (report->jobs->count)
		html_put(doc, "<a href=#jobs>Jobs</a>");
	html_put(doc, "<a href=#unseen>Blind spots</a><a href=#hosts>Hosts</a></nav>\n<h1>");
	write_headline(doc);
	html_put(doc, "</h1>\n");
	write_totals(doc);
	write_notice(doc, report->damaged,
		     "Some of the input could not be read, so failures and hosts may be missing.");
	write_notice(doc, report->filtered,
		     "Filters were given. Incidents of which they select no end are left out.");
	write_notice(doc, report->redacted,
		     "Redacted: names and addresses are stand-ins, and private data is left out.");
	html_put(doc, "</header>\n");
}

/* The incidents: the worst in full, and then a line for each of the others */

static void write_origin(struct document *doc, const struct origin *origin)
{
	if (origin->load)
		html_put(doc, "<a href=\"#h%zu\">%s</a>", host_index(doc, origin->load),
			 origin_text(origin).text);
	else
		html_put(doc, "%s", origin_text(origin).text);
}

static void write_title(struct document *doc, const struct incident *incident)
{
	if (!incident_has_origin(incident)) {
		html_put(doc, "%s", count_text(incident->candidate_total, "possible origin").text);
		return;
	}
	write_origin(doc, incident->origins);
	html_put(doc, " <span class=cause>%s</span> <span class=tag>%s</span>",
		 origin_cause_name(incident->origins), incident->likely ? "likely" : "proven");
}

static void write_candidates(struct document *doc, const struct incident *incident)
{
	for (size_t i = 0; i < incident->origin_count; i++) {
		html_markup(doc, i ? ", " : "<dt>Candidates<dd>");
		write_origin(doc, &incident->origins[i]);
	}
	if (incident->candidate_total > incident->origin_count)
		html_put(doc, " and %zu more", incident->candidate_total - incident->origin_count);
}

/* How many ends failed, where, when and why, and whose jobs they were. */
static void write_failures(struct document *doc, const struct incident *incident)
{
	uint64_t span_ns = incident->period.last_ns - incident->period.first_ns;
	const char *separator = ":";

	html_put(doc, "<dt>Failed<dd>%s on %s, %s %s", count_text(incident->failures, "end").text,
		 count_text(incident->host_count, "host").text, span_ns ? "from" : "at",
		 time_text(incident->period.first_ns).text);
	if (span_ns)
		html_put(doc, " for %s", duration_text(span_ns).text);
	for (enum cause cause = 0; cause < CAUSE_END; cause++) {
		const char *name = cause_name(cause);

		if (!incident->causes[cause])
			continue;
		html_put(doc, "%s %s&nbsp;<a href=\"#%s\">%s</a>", separator,
			 number_text(incident->causes[cause]).text, name, name);
		separator = ",";
	}
	if (incident->job_count)
		html_put(doc, "<dt>Job%s<dd>", plural(incident->job_count));
	for (size_t i = 0; i < incident->job_count; i++)
		html_put(doc, "%s%s", i ? ", " : "", incident->jobs[i]);
}

static void write_in_full(struct document *doc, size_t number)
{
	const struct incident *incident = &doc->report->incidents->all[number - 1];
	struct strbuf buf;

	html_put(doc, "<article class=\"incident c%zu\" id=i%zu><h3><b class=badge>%zu</b> ",
		 incident_colour(number), number, number);
	write_title(doc, incident);
	incident_explain(&buf, incident);
	html_put(doc, "</h3>\n<p class=told>%s</p>\n<dl>", buf.text);
	if (!incident_has_origin(incident))
		write_candidates(doc, incident);
	incident_evidence(&buf, incident);
	if (buf.length)
		html_put(doc, "<dt>Evidence<dd>%s", buf.text);
	if (incident->failures)
		write_failures(doc, incident);
	incident_advise(&buf, incident);
	if (buf.length) {
		html_put(doc, "<dt class=next>Next<dd>");
		html_advice(doc, buf.text);
	}
	html_put(doc, "</dl></article>\n");
}

static void write_briefly(struct document *doc, size_t number)
{
	const struct incident *incident = &doc->report->incidents->all[number - 1];
	struct strbuf explanation;

	html_put(doc, "<li value=%zu id=i%zu>", number, number);
	write_title(doc, incident);
	incident_explain(&explanation, incident);
	html_put(doc, " <span class=dim>%s, %s</span><p class=told>%s</p>\n",
		 count_text(incident->failures, "end").text,
		 time_text(incident->period.first_ns).text, explanation.text);
}

static void write_incidents(struct document *doc)
{
	size_t count = doc->report->incidents->count, number = 1;

	html_put(doc, "<section id=incidents><h2>Incidents%s</h2>\n",
		 count > 1 ? ", worst first" : "");
	for (; number <= count && number <= INCIDENTS_IN_FULL; number++)
		write_in_full(doc, number);
	if (count > INCIDENTS_IN_FULL) {
		html_put(doc, "<details><summary>%s</summary><ol>\n",
			 count_text(count - INCIDENTS_IN_FULL, "further incident").text);
		for (; number <= count && number <= INCIDENTS_LISTED; number++)
			write_briefly(doc, number);
		html_put(doc, "</ol>");
		if (count > INCIDENTS_LISTED)
			html_put(doc, "<p><code>rdmatrace incidents</code> lists the rest.</p>");
		html_put(doc, "</details>\n");
	}
	html_put(doc, "</section>\n");
}

/* The jobs */

static void write_job(struct document *doc, const struct job *job)
{
	struct strbuf buf = {};

	buf_add_job(&buf, job);
	html_put(doc, "<li><b>%s</b> <span class=tag>%s</span> ", buf.text,
		 job_state_name(job->state));
	if (job->cause != CAUSE_END)
		html_put(doc, "<span class=cause>%s%s</span> ", cause_name(job->cause),
			 job->likely ? " (likely)" : "");
	html_put(doc, "<span class=dim>%s on %s, from %s</span>",
		 count_text(job->ends_in_all, "end").text, count_text(job->host_count, "host").text,
		 time_text(job->ends[0]->start_real_ns).text);
	if (!job_needs_words(job))
		return;
	job_explain(&buf, job);
	html_put(doc, "<p>%s", buf.text);
	if (job_advise(&buf, job)) {
		html_put(doc, " <b>Next:</b> ");
		html_advice(doc, buf.text);
	}
	html_put(doc, "</p>\n");
}

/* Those with a cause come first, and among each kind the latest. */
static void write_jobs(struct document *doc)
{
	const struct jobs *jobs = doc->report->jobs;
	size_t listed = 0;

	html_put(doc, "<section id=jobs><h2>Jobs</h2>\n<article><ul>\n");
	for (int has_cause = 1; has_cause >= 0; has_cause--) {
		for (size_t i = jobs->count; i-- && listed < JOBS_LISTED;) {
			if (jobs->all[i].cause == CAUSE_END ? has_cause : !has_cause)
				continue;
			write_job(doc, &jobs->all[i]);
			listed++;
		}
	}
	html_put(doc, "</ul>");
	if (listed < jobs->count)
		html_put(doc, "<p><code>rdmatrace jobs</code> lists %s.</p>",
			 count_text(jobs->count - listed, "further job").text);
	html_put(doc, "</article></section>\n");
}

void report_write(const struct report *report, struct rdmt_output *output)
{
	struct document doc = { .report = report, .output = output };

	hosts_gather(&doc);
	write_head(&doc);
	write_header(&doc);
	html_put(&doc, "<main>\n");
	if (report->incidents->count) {
		write_incidents(&doc);
		write_charts(&doc);
	}
	if (report->jobs->count)
		write_jobs(&doc);
	write_kinds(&doc);
	write_blind_spots(&doc);
	write_hosts(&doc);
	html_put(&doc, "</main>\n<footer>Written by rdmatrace %s. %s</footer>\n</html>\n",
		 RDMT_VERSION, "Times are UTC, each by the clock of the host that recorded it.");
	hosts_free(&doc);
}
