// SPDX-License-Identifier: GPL-2.0
/*
 * Draws the failures of hosts against time. The worst incidents' origins have rows at the top. If
 * the other hosts are too many for a row each, neighbours share one, so that a chart does not grow
 * with the cluster. Horizontal positions are percentages, so that a chart fits any window.
 */
#include <sys/param.h>

#include "report/report.h"

#define TICKS_MAX		6
/* The axis reaches at least this far beyond the period that it shows. */
#define MARGIN_MIN_NS		(5 * RDMT_NS_PER_MS)
/* In percent. A tick's label that is nearer to an end of the axis would stick out. */
#define LABEL_ROOM		5
/* In percent: the least width with which a host's recorded period is drawn. */
#define RECORDED_MIN		0.5
/* Each column is one percent of the axis. */
#define COLUMNS			100
/* Up to SINGLE_ROWS_MAX hosts have a row each. More share at most SHARED_ROWS_MAX rows. */
#define SINGLE_ROWS_MAX		32
#define SHARED_ROWS_MAX		16
#define CANDIDATES_MARKED	4
/* The place and the heights of a bar, in pixels. A row is 18 high. */
#define BAR_BOTTOM		16
#define BAR_MAX			14
#define BAR_MIN			4

/* What a chart shows of one host. A row has one strip or several. */
struct strip {
	uint8_t colours[COLUMNS];	/* per column, the worst incident's colour; 0: none */
	uint64_t failures;
	bool drawn;			/* it has had its row as an origin */
};

struct chart {
	struct document *doc;
	size_t first, last;		/* the numbers of its incidents */
	uint64_t from_ns;		/* the axis, in UTC */
	uint64_t span_ns;
	uint64_t step_ns;		/* between its ticks */
	struct strip *strips;		/* one for each of the document's hosts */
};

/* The time axis */

/* The shortest round interval that covers the span with at most TICKS_MAX ticks. */
static uint64_t round_step_ns(uint64_t span_ns)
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

/* Makes the axis show the period with a margin at each side, as far as the numbers reach. */
static void set_axis(struct chart *chart, struct rdmt_period period)
{
	uint64_t margin_ns = (period.last_ns - period.first_ns) / 20 + MARGIN_MIN_NS;
	uint64_t to_ns = period.last_ns + MIN(margin_ns, UINT64_MAX - period.last_ns);

	chart->from_ns = period.first_ns - MIN(margin_ns, period.first_ns);
	chart->span_ns = to_ns - chart->from_ns;
	chart->step_ns = round_step_ns(chart->span_ns);
}

/* The position of a time, from 0 to 100. A time beyond the axis is put at the nearer end. */
static double percent_at(const struct chart *chart, uint64_t real_ns)
{
	if (real_ns < chart->from_ns)
		return 0;
	if (real_ns - chart->from_ns > chart->span_ns)
		return 100;
	return 100 * (double)(real_ns - chart->from_ns) / (double)chart->span_ns;
}

/* Returns the time of a tick, or 0 after the last one. */
static uint64_t tick_ns(const struct chart *chart, unsigned int index)
{
	uint64_t ns = (chart->from_ns / chart->step_ns + 1 + index) * chart->step_ns;

	return index < TICKS_MAX && ns - chart->from_ns <= chart->span_ns ? ns : 0;
}

static void write_tick_lines(const struct chart *chart)
{
	for (unsigned int i = 0; tick_ns(chart, i); i++)
		html_put(chart->doc, "<rect class=tick x=%.1f%% width=1 height=100%% />",
			 percent_at(chart, tick_ns(chart, i)));
}

/* Returns the date at midnight, and otherwise the digits that tell one tick from the next. */
static const char *tick_label(struct strbuf *time, const struct chart *chart, uint64_t ns)
{
	buf_add_time(time, ns);
	if (ns % RDMT_NS_PER_DAY == 0) {
		buf_truncate(time, strlen("2026-12-25"));
		return time->text;
	}
	if (chart->step_ns < RDMT_NS_PER_SECOND)
		buf_truncate(time, strlen("2026-12-25T07:30:01.000"));
	else if (chart->step_ns < 60 * RDMT_NS_PER_SECOND)
		buf_truncate(time, strlen("2026-12-25T07:30:01"));
	else
		buf_truncate(time, strlen("2026-12-25T07:30"));
	return time->text + strlen("2026-12-25T");
}

static void write_tick_labels(const struct chart *chart)
{
	for (unsigned int i = 0; tick_ns(chart, i); i++) {
		double x = percent_at(chart, tick_ns(chart, i));
		struct strbuf time = {};

		if (x >= LABEL_ROOM && x <= 100 - LABEL_ROOM)
			html_put(chart->doc, "<text x=%.1f%% y=13>%s</text>", x,
				 tick_label(&time, chart, tick_ns(chart, i)));
	}
}

/* Rows. In these functions, @hosts holds the indexes of the @count hosts that share a row. */

static const struct incident *incident_at(const struct chart *chart, size_t number)
{
	return &chart->doc->report->incidents->all[number - 1];
}

static size_t column_at(const struct chart *chart, uint64_t real_ns)
{
	return MIN((size_t)percent_at(chart, real_ns), COLUMNS - 1);
}

/* Colours the column in which the end failed or, for a storm, all that the storm lasted for. */
static void paint_end(struct chart *chart, const struct end *end, uint8_t colour)
{
	struct strip *strip = &chart->strips[host_index(chart->doc, end->load)];
	const struct storm *storm = end_unlisted(end) ? end->storm : NULL;
	uint64_t to_ns = storm ? storm->last_real_ns : end_failed_real_ns(end);
	uint64_t from_ns = storm ? storm->first_real_ns : to_ns;

	for (size_t column = column_at(chart, from_ns); column <= column_at(chart, to_ns); column++)
		strip->colours[column] = strip->colours[column] ?: colour;
	strip->failures += 1 + end_unlisted(end);
}

/* Shades the time that the hosts' records cover. */
static void write_recorded(const struct chart *chart, const size_t *hosts, size_t count)
{
	struct rdmt_period period = {};
	double from, to;

	for (size_t i = 0; i < count; i++)
		include_recorded(&period, &chart->doc->hosts[hosts[i]]);
	if (period.last_ns <= chart->from_ns)
		return;
	from = percent_at(chart, period.first_ns);
	to = percent_at(chart, period.last_ns);
	html_put(chart->doc, "<rect class=seen x=%.1f%% width=%.1f%% y=2 height=14 />", from,
		 to - from < RECORDED_MIN && from < 100 ? RECORDED_MIN : to - from);
}

/* The more of the row's hosts had a failure in a column, the taller its bar. */
static void write_bars(const struct chart *chart, const size_t *hosts, size_t count)
{
	for (unsigned int column = 0; column < COLUMNS; column++) {
		size_t failed = 0, worst = 0, height;

		for (size_t i = 0; i < count; i++) {
			size_t colour = chart->strips[hosts[i]].colours[column];

			failed += !!colour;
			if (colour && (!worst || colour < worst))
				worst = colour;
		}
		if (!failed)
			continue;
		/* The height rises steeply at first, so that a few hosts of many are seen. */
		height = BAR_MIN + 5 * failed * (BAR_MAX - BAR_MIN) / (4 * failed + count);
		html_put(chart->doc, "<rect class=c%zu x=%u%% width=1%% y=%zu height=%zu />", worst,
			 column, BAR_BOTTOM - height, height);
	}
}

/* Writes the row's name and background, and leaves its <svg> open for bars and a mark. */
static void begin_row(const struct chart *chart, const size_t *hosts, size_t count, bool bold)
{
	html_put(chart->doc, "<div class=\"who%s\">", bold ? " first" : "");
	write_host_link(chart->doc, hosts[0]);
	if (count > 1)
		html_put(chart->doc, " &ndash; %s", chart->doc->hosts[hosts[count - 1]].name);
	html_put(chart->doc, "</div><svg>");
	write_recorded(chart, hosts, count);
	write_tick_lines(chart);
}

/* Closes the <svg>, and counts the failures. With a @count of 0, that cell stays empty. */
static void finish_row(const struct chart *chart, const size_t *hosts, size_t count)
{
	size_t failed = 0;

	html_put(chart->doc, "</svg><div class=sum>");
	for (size_t i = 0; i < count; i++)
		failed += !!chart->strips[hosts[i]].failures;
	if (count > 1)
		html_put(chart->doc, "%zu of %zu hosts", failed, count);
	else if (count)
		html_put(chart->doc, "%s", count_text(chart->strips[*hosts].failures, "end").text);
	html_put(chart->doc, "</div>\n");
}

/* A circle with the incident's number, at the time when the incident began at this origin. */
static void write_mark(const struct chart *chart, size_t number, const struct origin *origin)
{
	const struct incident *incident = incident_at(chart, number);
	double x = percent_at(chart, origin->real_ns ?: incident->period.first_ns);

	html_put(chart->doc, "<a href=#i%zu class=\"%s c%zu\">", number,
		 incident_has_origin(incident) ? "origin" : "candidate", incident_colour(number));
	html_put(chart->doc, "<circle cx=%.1f%% cy=9 r=9 /><text x=%.1f%% y=13>%zu</text></a>", x,
		 x, number);
}

/*
 * A host with several origins has a row for each, so that no mark hides another. Only its first row
 * has the bars and their count. An origin without a capture has a row if its address is known.
 */
static void write_origin_row(struct chart *chart, size_t number, const struct origin *origin)
{
	if (origin->load) {
		size_t host = host_index(chart->doc, origin->load);
		size_t count = chart->strips[host].drawn ? 0 : 1;

		begin_row(chart, &host, 1, /* bold= */ true);
		write_bars(chart, &host, count);
		write_mark(chart, number, origin);
		finish_row(chart, &host, count);
		chart->strips[host].drawn = true;
	} else if (origin->address.family || origin->lid) {
		html_put(chart->doc, "<div class=\"who first\">%s</div><svg>",
			 origin_text(origin).text);
		write_tick_lines(chart);
		write_mark(chart, number, origin);
		html_put(chart->doc, "</svg><div class=sum>no capture</div>\n");
	}
}

/* Writes the rows of the hosts that are no origin. Returns how many hosts share a row. */
static size_t write_other_rows(const struct chart *chart, bool only_failed)
{
	size_t *hosts = rdmt_alloc(chart->doc->host_count, sizeof(*hosts)), count = 0, per_row = 1;

	for (size_t i = 0; i < chart->doc->host_count; i++)
		if (!chart->strips[i].drawn && (chart->strips[i].failures || !only_failed))
			hosts[count++] = i;
	if (count > SINGLE_ROWS_MAX)
		per_row = (count + SHARED_ROWS_MAX - 1) / SHARED_ROWS_MAX;
	for (size_t i = 0; i < count; i += per_row) {
		size_t in_row = MIN(per_row, count - i);

		begin_row(chart, hosts + i, in_row, /* bold= */ false);
		write_bars(chart, hosts + i, in_row);
		finish_row(chart, hosts + i, in_row);
	}
	free(hosts);
	return per_row;
}

/* Charts */

/* Draws the incident with the number @close_up and its hosts or, if that is 0, everything. */
static void write_chart(struct document *doc, size_t close_up, struct rdmt_period period)
{
	struct chart chart = {
		.doc = doc,
		.first = close_up ?: 1,
		.last = close_up ?: doc->report->incidents->count,
		.strips = rdmt_alloc(doc->host_count, sizeof(*chart.strips)),
	};
	size_t per_row;

	set_axis(&chart, period);
	for (size_t number = chart.first; number <= chart.last; number++) {
		const struct incident *incident = incident_at(&chart, number);

		for (size_t i = 0; i < incident->end_count; i++)
			paint_end(&chart, incident->ends[i], incident_colour(number));
	}
	html_put(doc, "<figure>");
	if (close_up)
		html_put(doc, "<h3 class=c%zu><b class=badge>%zu</b> Close up</h3>",
			 incident_colour(close_up), close_up);
	html_put(doc, "<div class=chart><div class=\"who dim\">%s</div><svg class=axis>",
		 time_text(period.first_ns).text);
	write_tick_labels(&chart);
	html_put(doc, "</svg><div class=sum>failed</div>\n");
	for (size_t number = chart.first; number <= MIN(chart.last, INCIDENTS_IN_FULL); number++) {
		const struct incident *incident = incident_at(&chart, number);

		for (size_t i = 0; i < incident->origin_count && i < CANDIDATES_MARKED; i++)
			write_origin_row(&chart, number, &incident->origins[i]);
	}
	per_row = write_other_rows(&chart, /* only_failed= */ close_up);
	html_put(doc, "</div>");
	if (per_row > 1)
		html_put(doc, "<figcaption>Up to %zu hosts share a row. %s</figcaption>", per_row,
			 "The taller a bar, the more of them had a failure at that time.");
	html_put(doc, "</figure>\n");
	free(chart.strips);
}

static void write_legend(struct document *doc)
{
	const struct incidents *incidents = doc->report->incidents;
	bool candidates = false;

	html_put(doc, "<p class=legend><span><i class=dot></i>origin</span>");
	for (size_t i = 0; i < incidents->count && i < INCIDENTS_IN_FULL; i++)
		candidates |= !incident_has_origin(&incidents->all[i]);
	if (candidates)
		html_put(doc, "<span><i class=ring></i>candidate</span>");
	for (size_t number = 1; number <= incidents->count && number <= COLOURS + 1; number++)
		html_put(doc, "<span><i class=c%zu></i>incident %zu%s</span>", number, number,
			 number > COLOURS && number < incidents->count ? " and the rest" : "");
	html_put(doc, "<span><i class=seen></i>first connection to last record</span></p>\n");
}

/* Widens the period by the incident's failures, and by its origins, which may be earlier. */
static void include_incident(struct rdmt_period *period, const struct incident *incident)
{
	rdmt_period_include(period, incident->period.first_ns);
	rdmt_period_include(period, incident->period.last_ns);
	for (size_t i = 0; i < incident->origin_count; i++)
		if (incident->origins[i].real_ns)
			rdmt_period_include(period, incident->origins[i].real_ns);
}

void write_charts(struct document *doc)
{
	const struct incidents *incidents = doc->report->incidents;
	struct rdmt_period whole = {};

	for (size_t i = 0; i < incidents->count; i++)
		include_incident(&whole, &incidents->all[i]);
	for (size_t i = 0; i < doc->host_count; i++)
		include_recorded(&whole, &doc->hosts[i]);
	html_put(doc, "<section id=time><h2>Hosts against time</h2>\n");
	write_legend(doc);
	write_chart(doc, /* close_up= */ 0, whole);

	/* A close-up needs a colour of its own and several hosts, and must show much more. */
	for (size_t i = 0; i < incidents->count && i < COLOURS; i++) {
		size_t hosts = incidents->all[i].host_count;
		bool few_hosts = doc->host_count > SINGLE_ROWS_MAX && hosts < doc->host_count / 4;
		struct rdmt_period own = {};
		bool brief;

		include_incident(&own, &incidents->all[i]);
		brief = own.last_ns - own.first_ns < (whole.last_ns - whole.first_ns) / 4;
		if (hosts > 1 && (brief || few_hosts))
			write_chart(doc, i + 1, own);
	}
	html_put(doc, "</section>\n");
}
