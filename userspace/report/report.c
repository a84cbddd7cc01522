// SPDX-License-Identifier: GPL-2.0
/* The page's frame, its summary, and its list of incidents. */
#include <string.h>

#include "conns/print/print.h"
#include "report/report.h"

/* The incidents in words: the worst in full, and then a line for each. */

#define INCIDENTS_LISTED	300

static void write_origin(const struct document *document, const struct origin *origin)
{
	struct strbuf name;

	buf_clear(&name);
	buf_add_origin(&name, origin);
	if (origin->load)
		html_put(document->html, "<a href=\"#h%zu\">%s</a>",
			 roster_index(&document->roster, origin->load), name.text);
	else
		html_put(document->html, "%s", name.text);
}

static void write_title(const struct document *document, const struct incident *incident)
{
	struct html *html = document->html;

	if (!incident_has_origin(incident)) {
		html_count(html, incident->candidate_total, "possible origin");
		return;
	}
	write_origin(document, incident->origins);
	html_put(html, " <span class=cause>%s</span> <span class=tag>%s</span>",
		 origin_cause_name(incident->origins), incident->likely ? "likely" : "proven");
}

static void write_candidates(const struct document *document, const struct incident *incident)
{
	struct html *html = document->html;

	html_put(html, "<dt>Candidates<dd>");
	for (size_t i = 0; i < incident->origin_count; i++) {
		html_put(html, "%s", i ? ", " : "");
		write_origin(document, &incident->origins[i]);
	}
	if (incident->candidate_total > incident->origin_count)
		html_put(html, " and %zu more", incident->candidate_total - incident->origin_count);
}

static void write_extent(struct html *html, const struct incident *incident)
{
	uint64_t span_ns = incident->period.last_ns - incident->period.first_ns;

	html_put(html, "<dt>Failed<dd>");
	html_count(html, incident->failures, "end");
	html_put(html, " on ");
	html_count(html, incident->host_count, "host");
	html_put(html, ", %s ", span_ns ? "from" : "at");
	html_time(html, incident->period.first_ns);
	if (span_ns) {
		html_put(html, " for ");
		html_duration(html, span_ns);
	}
	for (enum cause cause = 0, said = 0; cause < CAUSE_END; cause++) {
		if (!incident->causes[cause])
			continue;
		html_put(html, "%s ", said++ ? "," : ":");
		html_number(html, incident->causes[cause]);
		html_put(html, "&nbsp;<a href=\"#%s\">%s</a>", cause_name(cause),
			 cause_name(cause));
	}
	for (size_t i = 0; i < incident->job_count; i++) {
		if (!i)
			html_put(html, "<dt>Job%s<dd>", incident->job_count > 1 ? "s" : "");
		html_put(html, "%s%s", i ? ", " : "", incident->jobs[i]);
	}
}

static void write_in_full(const struct document *document, size_t number)
{
	const struct incident *incident = &document->report->incidents->all[number - 1];
	struct html *html = document->html;
	struct strbuf buf;

	html_put(html, "<article class=\"incident c%zu\" id=i%zu><h3><b class=badge>%zu</b> ",
		 incident_colour(number), number, number);
	write_title(document, incident);
	incident_explain(&buf, incident);
	html_put(html, "</h3>\n<p class=told>%s</p>\n<dl>", buf.text);
	if (!incident_has_origin(incident))
		write_candidates(document, incident);
	incident_evidence(&buf, incident);
	if (buf.length)
		html_put(html, "<dt>Evidence<dd>%s", buf.text);
	write_extent(html, incident);
	incident_advise(&buf, incident);
	if (buf.length) {
		html_put(html, "<dt class=next>Next<dd>");
		html_advice(html, buf.text);
	}
	html_put(html, "</dl></article>\n");
}

static void write_briefly(const struct document *document, size_t number)
{
	const struct incident *incident = &document->report->incidents->all[number - 1];
	struct html *html = document->html;
	struct strbuf buf;

	html_put(html, "<li value=%zu id=i%zu>", number, number);
	write_title(document, incident);
	html_put(html, " <span class=dim>");
	html_count(html, incident->failures, "end");
	html_put(html, ", ");
	html_time(html, incident->period.first_ns);
	incident_explain(&buf, incident);
	html_put(html, "</span><p class=told>%s</p>\n", buf.text);
}

static void write_incidents(const struct document *document)
{
	size_t count = document->report->incidents->count, number = 1;
	struct html *html = document->html;

	html_put(html, "<section id=incidents><h2>Incidents%s</h2>\n",
		 count > 1 ? ", worst first" : "");
	for (; number <= count && number <= INCIDENTS_TOLD; number++)
		write_in_full(document, number);
	if (number <= count) {
		html_put(html, "<details><summary>");
		html_count(html, count - INCIDENTS_TOLD, "further incident");
		html_put(html, "</summary><ol>\n");
		for (; number <= count && number <= INCIDENTS_LISTED; number++)
			write_briefly(document, number);
		html_put(html, "</ol>");
		if (number <= count)
			html_put(html, "<p><code>rdmatrace incidents</code> lists the rest.</p>");
		html_put(html, "</details>\n");
	}
	html_put(html, "</section>\n");
}

/* The page's frame: its head, its summary, and the order of its sections. */

/* Whatever might get into the page, a browser runs no script of it and fetches nothing for it. */
#define POLICY \
	"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

static void write_headline(const struct document *document)
{
	const struct report *report = document->report;
	const struct roster *roster = &document->roster;
	struct html *html = document->html;
	size_t hit = 0;

	for (size_t i = 0; i < roster->count; i++)
		hit += !!roster->hosts[i].failures;
	if (report->incidents->count)
		html_count(html, report->incidents->count, "incident");
	else if (!report->end_count)
		html_put(html, "No connection was recorded");
	else
		html_put(html, "No failure %s", report->filtered ? "matches" : "was recorded");
	html_put(html, " on ");
	if (roster->count == 1) {
		html_put(html, "%s", roster->hosts->name);
		return;
	}
	if (hit && hit < roster->count) {
		html_number(html, hit);
		html_put(html, " of ");
	}
	html_count(html, roster->count, "host");
}

static void write_head(const struct document *document)
{
	struct html *html = document->html;

	html_put(html, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n");
	html_put(html, "<meta http-equiv=Content-Security-Policy content=\"" POLICY "\">\n");
	html_put(html, "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n");
	html_put(html, "<title>");
	write_headline(document);
	html_put(html, " - rdmatrace</title>\n<style>\n");
	html_markup(html, report_style);
	html_put(html, "</style>\n");
}

static void write_totals(const struct document *document)
{
	struct html *html = document->html;
	struct rdmt_period period = {};
	uint64_t ends = 0, failures = 0;

	for (size_t i = 0; i < document->roster.count; i++) {
		const struct host *host = &document->roster.hosts[i];

		if (!host->ends)
			continue;
		ends += host->ends;
		failures += host->failures;
		rdmt_period_include(&period, host->recorded.first_ns);
		rdmt_period_include(&period, host->recorded.last_ns);
	}
	if (!ends)
		return;
	html_put(html, "<p class=dim id=totals>");
	if (failures) {
		html_number(html, failures);
		html_put(html, " of ");
	}
	html_count(html, ends, "connection end");
	if (failures)
		html_put(html, " failed%s",
			 document->report->filtered ? " in these incidents" : "");
	html_put(html, ". The records run from ");
	html_time(html, period.first_ns);
	html_put(html, " to ");
	html_time(html, period.last_ns);
	html_put(html, " UTC.</p>\n");
}

static void write_notice(struct html *html, bool applies, const char *text)
{
	if (applies)
		html_put(html, "<p class=notice>%s</p>\n", text);
}

static void write_header(const struct document *document)
{
	const struct report *report = document->report;
	struct html *html = document->html;
	struct strbuf quitters;

	html_put(html, "<header><nav><b>rdmatrace report</b>");
	if (report->incidents->count) {
		html_put(html, "<a href=#incidents>Incidents</a><a href=#time>Time</a>");
		html_put(html, "<a href=#kinds>Diagrams</a>");
	}
	html_put(html, "<a href=#unseen>Blind spots</a><a href=#hosts>Hosts</a></nav>\n<h1>");
	write_headline(document);
	html_put(html, "</h1>\n");
	write_totals(document);
	write_notice(html, incidents_mention_quitters(&quitters, report->incidents), quitters.text);
	write_notice(html, report->damaged,
		     "Some of the input could not be read, so failures and hosts may be missing.");
	write_notice(html, report->filtered,
		     "Filters were given. Incidents of which they select no end are left out.");
	write_notice(html, report->redacted,
		     "Redacted: names and addresses are stand-ins, and private data is left out.");
	html_put(html, "</header>\n");
}

void report_write(const struct report *report, struct rdmt_output *output)
{
	struct html html = { .output = output };
	struct document document = { .html = &html, .report = report };

	roster_make(&document.roster, report);
	write_head(&document);
	write_header(&document);
	html_put(&html, "<main>\n");
	if (report->incidents->count) {
		write_incidents(&document);
		write_charts(&document);
	}
	write_kinds(&document);
	write_blind_spots(&document);
	html_put(&html, "<section id=hosts><h2>Hosts</h2>\n");
	write_setups(&document);
	write_hosts(&document);
	html_put(&html, "</section>\n</main>\n<footer>Written by rdmatrace %s. %s</footer>\n",
		 RDMT_VERSION, "Times are UTC, each by the clock of the host that recorded it.");
	html_put(&html, "</html>\n");
	roster_free(&document.roster);
}
