// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "conns/conns.h"
#include "conns/print/print.h"
#include "report/report.h"
#include "util/util.h"

#define TICKS_MAX	6
#define MARGIN_MIN_NS	(5 * RDMT_NS_PER_MS)
/* A label that is nearer to an end of the axis than so many percent would stick out. */
#define LABEL_ROOM	5

static uint64_t round_step(uint64_t span_ns)
{
	static const uint32_t steps_ms[] = {
		1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 15000, 30000, 60000,
		120000, 300000, 600000, 900000, 1800000, 3600000, 7200000, 10800000, 21600000,
		43200000,
	};
	uint64_t least_ns = span_ns / TICKS_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(steps_ms); i++)
		if (steps_ms[i] * RDMT_NS_PER_MS >= least_ns)
			return steps_ms[i] * RDMT_NS_PER_MS;
	return (least_ns / RDMT_NS_PER_DAY + 1) * RDMT_NS_PER_DAY;
}

/* It shows the period with a margin. */
static struct axis axis_around(struct rdmt_period period)
{
	uint64_t margin_ns = (period.last_ns - period.first_ns) / 20 + MARGIN_MIN_NS;
	uint64_t from_ns = period.first_ns > margin_ns ? period.first_ns - margin_ns : 0;
	uint64_t to_ns = period.last_ns < UINT64_MAX - margin_ns ? period.last_ns + margin_ns :
								   UINT64_MAX;

	return (struct axis){ from_ns, to_ns - from_ns, round_step(to_ns - from_ns) };
}

/* From 0 to 100; a time beyond the axis is put at its end. */
static double axis_place(const struct axis *axis, uint64_t real_ns)
{
	if (real_ns < axis->from_ns)
		return 0;
	if (real_ns - axis->from_ns > axis->span_ns)
		return 100;
	return 100 * (double)(real_ns - axis->from_ns) / (double)axis->span_ns;
}

/* Returns 0 after the last one. */
static uint64_t tick_ns(const struct axis *axis, unsigned int index)
{
	uint64_t ns = (axis->from_ns / axis->step_ns + 1 + index) * axis->step_ns;

	return index < TICKS_MAX && ns - axis->from_ns <= axis->span_ns ? ns : 0;
}

/* Both go inside an <svg>. */
static void axis_write_lines(struct html *html, const struct axis *axis)
{
	for (unsigned int i = 0; tick_ns(axis, i); i++)
		html_put(html, "<rect class=tick x=%.1f%% width=1 height=100%% />",
			 axis_place(axis, tick_ns(axis, i)));
}

/* Returns the part of the time that tells one tick from the next. */
static const char *label(struct strbuf *time, const struct axis *axis, uint64_t ns)
{
	buf_clear(time);
	buf_add_time(time, ns);
	if (ns % RDMT_NS_PER_DAY == 0) {
		buf_truncate(time, strlen("2026-12-25"));
		return time->text;
	}
	buf_truncate(time, strlen(axis->step_ns < RDMT_NS_PER_SECOND ? "2026-12-25T07:30:01.000" :
				  axis->step_ns < 60 * RDMT_NS_PER_SECOND ? "2026-12-25T07:30:01" :
									    "2026-12-25T07:30"));
	return time->text + strlen("2026-12-25T");
}

static void axis_write_labels(struct html *html, const struct axis *axis)
{
	struct strbuf time;

	for (unsigned int i = 0; tick_ns(axis, i); i++) {
		double place = axis_place(axis, tick_ns(axis, i));

		if (place >= LABEL_ROOM && place <= 100 - LABEL_ROOM)
			html_put(html, "<text x=%.1f%% y=13>%s</text>", place,
				 label(&time, axis, tick_ns(axis, i)));
	}
}

/*
 * Hosts against time. Each origin has a row of its own, at the top. If the other hosts are too
 * many for a row each, neighbours share one. So a chart's size does not grow with the cluster.
 */

#define COLUMNS			100
#define SHARED_ROWS_MAX		16
#define SINGLE_ROWS_MAX		32
#define CANDIDATES_MARKED	4
#define CLOSE_UPS		COLOURS
/* The least width with which a host's recorded period is drawn, in percent. */
#define SEEN_MIN		0.5
/* In pixels. A row is 18 high. */
#define BAR_BOTTOM		16
#define BAR_MAX			14
#define BAR_MIN			4

/* What one host shows. */
struct strip {
	uint8_t colours[COLUMNS];	/* per column, the worst incident's colour; 0: none */
	uint64_t failures;
	bool drawn;
};

struct chart {
	const struct document *document;
	size_t first, last;		/* the numbers of its incidents */
	struct axis axis;
	struct strip *strips;		/* one for each host, in the roster's order */
};

static const struct incident *incident_at(const struct chart *chart, size_t number)
{
	return &chart->document->report->incidents->all[number - 1];
}

static size_t origins_marked(const struct chart *chart, size_t number)
{
	size_t count;

	if (number > chart->last || number > INCIDENTS_TOLD)
		return 0;
	count = incident_at(chart, number)->origin_count;
	return count < CANDIDATES_MARKED ? count : CANDIDATES_MARKED;
}

static size_t column_at(const struct chart *chart, uint64_t real_ns)
{
	size_t column = (size_t)axis_place(&chart->axis, real_ns);

	return column < COLUMNS ? column : COLUMNS - 1;
}

/* The ends of a storm that were only counted failed at any time while it lasted. */
static void paint_end(struct chart *chart, const struct end *end, uint8_t colour)
{
	struct strip *strip = &chart->strips[roster_index(&chart->document->roster, end->load)];
	const struct storm *storm = end_unseen(end) ? end->storm : NULL;
	uint64_t to_ns = storm ? storm->last_real_ns : end_failed_real_ns(end);
	uint64_t from_ns = storm ? to_ns - (storm->last_ns - storm->first_ns) : to_ns;

	for (size_t column = column_at(chart, from_ns); column <= column_at(chart, to_ns); column++)
		strip->colours[column] = strip->colours[column] ?: colour;
	strip->failures += 1 + end_unseen(end);
}

static void paint_strips(struct chart *chart)
{
	for (size_t number = chart->first; number <= chart->last; number++) {
		const struct incident *incident = incident_at(chart, number);

		for (size_t i = 0; i < incident->end_count; i++)
			paint_end(chart, incident->ends[i], incident_colour(number));
	}
}

static void write_recorded(const struct chart *chart, const size_t *hosts, size_t count)
{
	struct rdmt_period period = {};
	double from, to;

	for (size_t i = 0; i < count; i++) {
		const struct host *host = &chart->document->roster.hosts[hosts[i]];

		if (host->ends) {
			rdmt_period_include(&period, host->recorded.first_ns);
			rdmt_period_include(&period, host->recorded.last_ns);
		}
	}
	if (period.last_ns <= chart->axis.from_ns)
		return;
	from = axis_place(&chart->axis, period.first_ns);
	to = axis_place(&chart->axis, period.last_ns);
	html_put(chart->document->html, "<rect class=seen x=%.1f%% width=%.1f%% y=2 height=14 />",
		 from, to - from < SEEN_MIN && from < 100 ? SEEN_MIN : to - from);
}

/* The more of the row's hosts had a failure in a column, the taller its bar. */
static void write_bars(const struct chart *chart, const size_t *hosts, size_t count)
{
	for (unsigned int column = 0; column < COLUMNS; column++) {
		size_t hit = 0, worst = 0, height;

		for (size_t i = 0; i < count; i++) {
			size_t colour = chart->strips[hosts[i]].colours[column];

			hit += !!colour;
			if (colour && (!worst || colour < worst))
				worst = colour;
		}
		if (!hit)
			continue;
		/* It rises steeply at first, so that a few hosts of many are easy to see. */
		height = BAR_MIN + 5 * hit * (BAR_MAX - BAR_MIN) / (4 * hit + count);
		html_put(chart->document->html,
			 "<rect class=c%zu x=%u%% width=1%% y=%zu height=%zu />", worst, column,
			 BAR_BOTTOM - height, height);
	}
}

static void write_mark(const struct chart *chart, size_t number, const struct origin *origin)
{
	struct html *html = chart->document->html;
	const struct incident *incident = incident_at(chart, number);
	double place = axis_place(&chart->axis, origin->real_ns ?: incident->period.first_ns);

	html_put(html, "<a href=#i%zu class=\"%s c%zu\">", number,
		 incident_has_origin(incident) ? "origin" : "candidate", incident_colour(number));
	html_put(html, "<circle cx=%.1f%% cy=9 r=9 /><text x=%.1f%% y=13>%zu</text></a>", place,
		 place, number);
}

/* Leaves the row open, for a mark. */
static void begin_row(const struct chart *chart, const size_t *hosts, size_t count, bool bold)
{
	const struct host *all = chart->document->roster.hosts;
	struct html *html = chart->document->html;

	html_put(html, "<div class=\"who%s\">", bold ? " first" : "");
	write_host_link(chart->document, &all[hosts[0]]);
	if (count > 1)
		html_put(html, " &ndash; %s", all[hosts[count - 1]].name);
	html_put(html, "</div><svg>");
	write_recorded(chart, hosts, count);
	axis_write_lines(html, &chart->axis);
}

static void end_row(const struct chart *chart, const size_t *hosts, size_t count)
{
	struct html *html = chart->document->html;
	size_t hit = 0;

	html_put(html, "</svg><div class=sum>");
	for (size_t i = 0; i < count; i++)
		hit += !!chart->strips[hosts[i]].failures;
	if (count > 1)
		html_put(html, "%zu of %zu hosts", hit, count);
	else if (count)
		html_count(html, chart->strips[hosts[0]].failures, "end");
	html_put(html, "</div>\n");
}

/* A host with several origins has a row for each, so that no mark hides another. */
static void write_origin(struct chart *chart, size_t number, const struct origin *origin)
{
	size_t host = roster_index(&chart->document->roster, origin->load);
	size_t undrawn = !chart->strips[host].drawn;

	begin_row(chart, &host, 1, true);
	write_bars(chart, &host, undrawn);
	write_mark(chart, number, origin);
	end_row(chart, &host, undrawn);
	chart->strips[host].drawn = true;
}

static void write_absent_origin(const struct chart *chart, size_t number,
				const struct origin *origin)
{
	struct html *html = chart->document->html;
	struct strbuf name;

	buf_clear(&name);
	buf_add_origin(&name, origin);
	html_put(html, "<div class=\"who first\">%s</div><svg>", name.text);
	axis_write_lines(html, &chart->axis);
	write_mark(chart, number, origin);
	html_put(html, "</svg><div class=sum>no capture</div>\n");
}

static void write_origins(struct chart *chart)
{
	for (size_t number = chart->first; origins_marked(chart, number); number++) {
		for (size_t i = 0; i < origins_marked(chart, number); i++) {
			const struct origin *origin = &incident_at(chart, number)->origins[i];

			if (origin->load)
				write_origin(chart, number, origin);
			else if (origin->address.family || origin->lid)
				write_absent_origin(chart, number, origin);
		}
	}
}

/* Returns how many hosts share a row. */
static size_t write_others(const struct chart *chart, bool only_failed)
{
	size_t host_count = chart->document->roster.count, count = 0, share = 1;
	size_t *hosts = rdmt_alloc(host_count, sizeof(*hosts));

	for (size_t i = 0; i < host_count; i++)
		if (!chart->strips[i].drawn && (chart->strips[i].failures || !only_failed))
			hosts[count++] = i;
	if (count > SINGLE_ROWS_MAX)
		share = (count + SHARED_ROWS_MAX - 1) / SHARED_ROWS_MAX;
	for (size_t i = 0; i < count; i += share) {
		size_t in_row = count - i < share ? count - i : share;

		begin_row(chart, hosts + i, in_row, false);
		write_bars(chart, hosts + i, in_row);
		end_row(chart, hosts + i, in_row);
	}
	free(hosts);
	return share;
}

/* Draws incident @number and its hosts or, if @number is 0, everything. */
static void write_chart(const struct document *document, size_t number, struct rdmt_period period)
{
	struct html *html = document->html;
	struct chart chart = {
		.document = document,
		.first = number ?: 1,
		.last = number ?: document->report->incidents->count,
		.axis = axis_around(period),
		.strips = rdmt_alloc(document->roster.count, sizeof(*chart.strips)),
	};
	size_t share;

	paint_strips(&chart);
	html_put(html, "<figure>");
	if (number)
		html_put(html, "<h3 class=c%zu><b class=badge>%zu</b> Close up</h3>",
			 incident_colour(number), number);
	html_put(html, "<div class=chart><div class=\"who dim\">");
	html_time(html, period.first_ns);
	html_put(html, "</div><svg class=axis>");
	axis_write_labels(html, &chart.axis);
	html_put(html, "</svg><div class=sum>failed</div>\n");
	write_origins(&chart);
	share = write_others(&chart, number);
	html_put(html, "</div>");
	if (share > 1)
		html_put(html, "<figcaption>Up to %zu hosts share a row. %s</figcaption>", share,
			 "The taller a bar, the more of them had a failure at that time.");
	html_put(html, "</figure>\n");
	free(chart.strips);
}

static void include_incident(struct rdmt_period *period, const struct incident *incident)
{
	rdmt_period_include(period, incident->period.first_ns);
	rdmt_period_include(period, incident->period.last_ns);
	for (size_t i = 0; i < incident->origin_count; i++)
		if (incident->origins[i].real_ns)
			rdmt_period_include(period, incident->origins[i].real_ns);
}

static void write_legend(const struct document *document)
{
	const struct incidents *incidents = document->report->incidents;
	struct html *html = document->html;
	bool candidates = false;

	html_put(html, "<p class=legend>");
	for (size_t i = 0; i < incidents->count && i < INCIDENTS_TOLD; i++)
		candidates |= !incident_has_origin(&incidents->all[i]);
	html_put(html, "<span><i class=dot></i>origin</span>");
	if (candidates)
		html_put(html, "<span><i class=ring></i>candidate</span>");
	for (size_t number = 1; number <= incidents->count && number <= COLOURS + 1; number++)
		html_put(html, "<span><i class=c%zu></i>incident %zu%s</span>", number, number,
			 number > COLOURS && number < incidents->count ? " and the rest" : "");
	html_put(html, "<span><i class=seen></i>first connection to last record</span></p>\n");
}

void write_charts(const struct document *document)
{
	const struct incidents *incidents = document->report->incidents;
	struct rdmt_period whole = {};

	for (size_t i = 0; i < incidents->count; i++)
		include_incident(&whole, &incidents->all[i]);
	for (size_t i = 0; i < document->roster.count; i++) {
		const struct host *host = &document->roster.hosts[i];

		if (host->ends) {
			rdmt_period_include(&whole, host->recorded.first_ns);
			rdmt_period_include(&whole, host->recorded.last_ns);
		}
	}
	html_put(document->html, "<section id=time><h2>Hosts against time</h2>\n");
	write_legend(document);
	write_chart(document, 0, whole);

	/* A close-up is drawn only if it shows much less time, or far fewer hosts. */
	for (size_t i = 0; i < incidents->count && i < CLOSE_UPS; i++) {
		size_t hosts = incidents->all[i].host_count, all = document->roster.count;
		struct rdmt_period own = {};

		include_incident(&own, &incidents->all[i]);
		if (hosts > 1 &&
		    (own.last_ns - own.first_ns < (whole.last_ns - whole.first_ns) / 4 ||
		     (all > SINGLE_ROWS_MAX && hosts < all / 4)))
			write_chart(document, i + 1, own);
	}
	html_put(document->html, "</section>\n");
}
