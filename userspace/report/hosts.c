// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/conns.h"
#include "format.h"
#include "report/report.h"
#include "util/util.h"

static int by_name(const void *left, const void *right)
{
	const struct rdmt_source *a = *(const struct rdmt_source *const *)left;
	const struct rdmt_source *b = *(const struct rdmt_source *const *)right;

	return strverscmp(a->host, b->host) ?: (a->index > b->index) - (a->index < b->index);
}

static char *printable_name(const struct rdmt_source *source)
{
	struct strbuf name;

	buf_clear(&name);
	if (!buf_add_word(&name, source->host, strlen(source->host)))
		buf_add(&name, "(unnamed)");
	return memcpy(rdmt_alloc(name.length + 1, 1), name.text, name.length);
}

static void add_source(struct roster *roster, const struct rdmt_source *source)
{
	struct host *host = &roster->hosts[roster->count];

	if (roster->count && host_key(host[-1].source) == host_key(source)) {
		host--;
	} else {
		*host = (struct host){ .name = printable_name(source), .source = source };
		roster->count++;
	}
	if (source->facts.real_ns > host->source->facts.real_ns)
		host->source = source;
	host->load_count++;
	roster->by_source[source->index] = host - roster->hosts;
}

static void add_end(struct roster *roster, const struct end *end)
{
	struct host *host = roster_host(roster, end->load);
	uint64_t last_ns = end_real_ns(end, end->load->last_ns);

	host->ends += 1 + end_unseen(end);
	if (end_failed(end))
		host->failed += 1 + end_unseen(end);
	/* Without facts, only the records tell which load is the latest. */
	if (last_ns > host->recorded.last_ns && !host->source->facts.size)
		host->source = end->load->source;
	rdmt_period_include(&host->recorded, end->start_real_ns);
	rdmt_period_include(&host->recorded, last_ns);
}

static void add_incident(struct roster *roster, const struct incident *incident, size_t number)
{
	for (size_t i = 0; i < incident->end_count; i++) {
		const struct end *end = incident->ends[i];

		roster_host(roster, end->load)->failures += 1 + end_unseen(end);
	}
	if (incident_has_origin(incident) && incident->origins->load) {
		struct host *host = roster_host(roster, incident->origins->load);

		host->origin_of = host->origin_of ?: number;
	}
}

void roster_make(struct roster *roster, const struct report *report)
{
	const struct rdmt_source **sources = rdmt_alloc(RDMT_SOURCES_MAX, sizeof(void *));
	size_t count = 0;

	for (const struct rdmt_source *source; (source = rdmt_source_at(count));)
		sources[count++] = source;
	qsort(sources, count, sizeof(void *), by_name);
	*roster = (struct roster){
		.hosts = rdmt_alloc(count + 1, sizeof(*roster->hosts)),
		.by_source = rdmt_alloc(count + 1, sizeof(*roster->by_source)),
	};
	for (size_t i = 0; i < count; i++)
		add_source(roster, sources[i]);
	free(sources);
	for (size_t i = 0; i < report->end_count; i++)
		add_end(roster, report->ends[i]);
	for (size_t i = 0; i < report->incidents->count; i++)
		add_incident(roster, &report->incidents->all[i], i + 1);
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		free(roster->hosts[i].name);
	free(roster->hosts);
	free(roster->by_source);
}

#define HOSTS_NAMED	4

/* Names a few of the hosts that are @chosen, by their place in the roster, and counts the rest. */
static void write_host_list(const struct document *document, const bool *chosen)
{
	const struct roster *roster = &document->roster;
	size_t count = 0;

	for (size_t i = 0; i < roster->count; i++) {
		if (!chosen[i] || ++count > HOSTS_NAMED)
			continue;
		html_put(document->html, "%s", count > 1 ? ", " : "");
		write_host_link(document, &roster->hosts[i]);
	}
	if (count > HOSTS_NAMED) {
		html_put(document->html, " and ");
		html_number(document->html, count - HOSTS_NAMED);
		html_put(document->html, " more");
	}
}

static const char *const keys[PORT_FIELD_END] = {
	[PORT_DRIVER] = "driver",
	[PORT_DRIVER_VERSION] = "driver_version",
	[PORT_MODEL] = "model",
	[PORT_BOARD] = "board",
	[PORT_FIRMWARE] = "firmware",
	[PORT_LINK_LAYER] = "link_layer",
	[PORT_RATE] = "rate",
	[PORT_STATE] = "state",
	[PORT_PHYS_STATE] = "phys_state",
};

/* The facts of one port follow each other. */
static struct port_table port_table_of(const struct rdmt_facts *facts)
{
	struct port_table table = {};
	struct port_row *row = NULL;
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_PORT)
			continue;
		if (!row || strcmp(row->name, fact.port) != 0) {
			table.rows = array_grow(table.rows, table.count, sizeof(*row));
			row = &table.rows[table.count++];
			snprintf(row->name, sizeof(row->name), "%s", fact.port);
		}
		for (enum port_field field = 0; field < PORT_FIELD_END; field++)
			if (!strcmp(fact.key, keys[field]))
				snprintf(row->fields[field], sizeof(row->fields[field]), "%.*s",
					 (int)sizeof(row->fields[field]) - 1, fact.value);
	}
	return table;
}

/* True if two ports agree in all fields before @end. */
static bool ports_agree(const struct port_row *a, const struct port_row *b, enum port_field end)
{
	for (enum port_field field = 0; field < end; field++)
		if (strcmp(a->fields[field], b->fields[field]) != 0)
			return false;
	return true;
}

/* True if its state is known, and is not ACTIVE. */
static bool port_is_down(const struct port_row *row)
{
	const char *state = row->fields[PORT_STATE];

	return *state && strcmp(state, "ACTIVE") != 0 && strcmp(state, RDMT_FACT_NOT_ASKED) != 0;
}

/* Groups hosts with one kernel and the same adapters, so that one which differs stands out. */

#define SETUPS_SHOWN	16

struct setup {
	uint64_t hash;
	size_t first_host;
	size_t host_count;
};

/* "8 x mlx5_core MT4129 28.39.1002; 1 x ...", without what changes while a host runs. */
static void buf_add_adapters(struct strbuf *buf, const struct rdmt_source *source)
{
	struct port_table table = port_table_of(&source->facts);

	buf_clear(buf);
	for (size_t i = 0, next; i < table.count; i = next) {
		const struct port_row *row = &table.rows[i];

		for (next = i + 1; next < table.count; next++)
			if (!ports_agree(row, &table.rows[next], PORT_RATE))
				break;
		buf_addf(buf, "%s%zu x", i ? "; " : "", next - i);
		for (enum port_field field = 0; field < PORT_RATE; field++)
			if (*row->fields[field])
				buf_addf(buf, " %s", row->fields[field]);
	}
	if (!table.count)
		buf_add(buf, source->facts.size ? "none" : "not in the capture");
	free(table.rows);
}

static uint64_t hash_setup(const struct rdmt_source *source)
{
	struct strbuf adapters;

	buf_add_adapters(&adapters, source);
	return hash_bytes(hash_bytes(0, source->kernel, strlen(source->kernel)), adapters.text,
			  adapters.length);
}

static int commonest_first(const void *left, const void *right)
{
	const struct setup *a = left, *b = right;

	if (a->host_count != b->host_count)
		return a->host_count < b->host_count ? 1 : -1;
	return (a->first_host > b->first_host) - (a->first_host < b->first_host);
}

static void write_setup(const struct document *document, const struct setup *setup,
			const uint64_t *hashes)
{
	const struct rdmt_source *source = document->roster.hosts[setup->first_host].source;
	bool chosen[RDMT_SOURCES_MAX] = {};
	struct strbuf buf;

	for (size_t i = 0; i < document->roster.count; i++)
		chosen[i] = hashes[i] == setup->hash;
	html_put(document->html, "<tr><td>");
	write_host_list(document, chosen);
	buf_clear(&buf);
	buf_add_word(&buf, source->kernel, strlen(source->kernel));
	html_put(document->html, "<td>%s", buf.text);
	buf_add_adapters(&buf, source);
	html_put(document->html, "<td>%s\n", buf.text);
}

void write_setups(const struct document *document)
{
	const struct roster *roster = &document->roster;
	struct html *html = document->html;
	struct setup *setups;
	uint64_t *hashes;
	size_t count = 0;

	if (roster->count < 2)
		return;
	setups = rdmt_alloc(roster->count, sizeof(*setups));
	hashes = rdmt_alloc(roster->count, sizeof(*hashes));
	for (size_t host = 0; host < roster->count; host++) {
		size_t i = 0;

		hashes[host] = hash_setup(roster->hosts[host].source);
		while (i < count && setups[i].hash != hashes[host])
			i++;
		if (i == count)
			setups[count++] = (struct setup){ hashes[host], host, 0 };
		setups[i].host_count++;
	}
	qsort(setups, count, sizeof(*setups), commonest_first);
	html_put(html, "<div class=wide><table class=facts id=setups>");
	html_put(html, "<tr><th>Hosts that are alike<th>Kernel<th>Ports, driver and firmware\n");
	for (size_t i = 0; i < count && i < SETUPS_SHOWN; i++)
		write_setup(document, &setups[i], hashes);
	if (count > SETUPS_SHOWN)
		html_put(html, "<tr><td colspan=3>and %zu rarer set-ups", count - SETUPS_SHOWN);
	html_put(html, "</table></div>\n");
	free(hashes);
	free(setups);
}

/* What the input cannot show, and on which hosts. Without this, silence would pass for health. */

/* For each spot, which hosts have it. */
struct spots {
	bool hosts[UNSEEN_END][RDMT_SOURCES_MAX];
	bool any[UNSEEN_END];
};

static void mark(struct spots *spots, enum unseen spot, size_t host, bool applies)
{
	spots->hosts[spot][host] |= applies;
	spots->any[spot] |= applies;
}

static void find_spots(struct spots *spots, const struct document *document)
{
	const struct report *report = document->report;
	const struct roster *roster = &document->roster;

	for (enum unseen what = 0; what < UNSEEN_END; what++) {
		for (size_t i = 0; i < report->end_count; i++)
			mark(spots, what, roster_index(roster, report->ends[i]->load),
			     end_has_unseen(report->ends[i], what));
		for (size_t i = 0; i < report->tracker->load_count; i++)
			if (load_has_unseen(report->tracker->loads[i], what))
				mark(spots, what, roster->by_source[i], true);
	}
	for (unsigned int i = 0; rdmt_source_at(i); i++)
		mark(spots, UNSEEN_PROBES, roster->by_source[i],
		     rdmt_facts_missing_probes(&rdmt_source_at(i)->facts));
	for (size_t host = 0; host < roster->count; host++)
		mark(spots, UNSEEN_CONNECTIONS, host, !roster->hosts[host].ends);
}

void write_blind_spots(const struct document *document)
{
	struct spots *spots = rdmt_alloc(1, sizeof(*spots));
	struct html *html = document->html;

	find_spots(spots, document);
	html_put(html, "<section id=unseen><h2>Blind spots</h2><ul>\n");
	for (enum unseen spot = 0; spot < UNSEEN_END; spot++) {
		if (!spots->any[spot])
			continue;
		html_put(html, "<li>");
		html_advice(html, unseen_sentences[spot]);
		if (document->roster.count > 1) {
			html_put(html, " <span class=dim>On ");
			write_host_list(document, spots->hosts[spot]);
			html_put(html, ".</span>");
		}
		html_put(html, "\n");
	}
	html_put(html, "<li>%s\n</ul></section>\n",
		 "Switches, and hosts not listed below, show only in what their peers saw.");
	free(spots);
}

/* Each host's kernel, ports, counters and status. Those that matter most come first. */

/* With up to so many hosts, all are listed openly. With more, only so many that stand out are. */
#define HOSTS_IN_VIEW		12
/* Up to so many are unfolded from the start. */
#define HOSTS_UNFOLDED		3
/*
 * Once the page has the first size, hosts lose their counters and status. At the second they lose
 * their ports. That leaves room for a line about each, within 5 MB.
 */
#define ROOM_FOR_COUNTERS	3300000
#define ROOM_FOR_PORTS		3800000

/* A port that is down on a host without failures is mostly one that has no cable. */
enum standing { IS_ORIGIN, FAILED_WITH_PORT_DOWN, FAILED, HAS_PORT_DOWN, IS_QUIET, STANDING_END };

static size_t ports_down(const struct port_table *table)
{
	size_t count = 0;

	for (size_t i = 0; i < table->count; i++)
		count += port_is_down(&table->rows[i]);
	return count;
}

static enum standing standing_of(const struct host *host)
{
	struct port_table table = port_table_of(&host->source->facts);
	size_t down = ports_down(&table);

	free(table.rows);
	if (host->origin_of)
		return IS_ORIGIN;
	if (host->failed)
		return down ? FAILED_WITH_PORT_DOWN : FAILED;
	return down ? HAS_PORT_DOWN : IS_QUIET;
}

static void write_summary(struct html *html, const struct host *host, size_t down)
{
	html_put(html, "<summary><b>%s</b> ", host->name);
	if (host->origin_of)
		html_put(html, "<span class=cause>origin of incident %zu</span> ",
			 host->origin_of);
	if (down) {
		html_put(html, "<span class=cause>");
		html_count(html, down, "port");
		html_put(html, " not active</span> ");
	}
	html_put(html, "<small>");
	if (host->failed) {
		html_number(html, host->failed);
		html_put(html, " failed of ");
	}
	html_count(html, host->ends, "end");
	html_put(html, "</small></summary>");
}

static void write_software(struct html *html, const struct host *host)
{
	const struct rdmt_source *source = host->source;
	struct strbuf buf;

	buf_clear(&buf);
	buf_add_word(&buf, source->kernel, strlen(source->kernel));
	buf_add(&buf, ", rdmatrace ");
	buf_add_word(&buf, source->release, strlen(source->release));
	html_put(html, "<p>Linux %s", buf.text);
	if (host->load_count > 1)
		html_put(html, ", the latest of %zu loads", host->load_count);
	if (!source->facts.size) {
		html_put(html, ". Its capture does not hold its devices, counters and status.</p>");
		return;
	}
	html_put(html, ". As read at ");
	html_time(html, source->facts.real_ns);
	html_put(html, ":</p>");
}

static void write_cell(struct html *html, const struct port_row *row, enum port_field first,
		       enum port_field last)
{
	html_put(html, "<td%s>", first == PORT_STATE && port_is_down(row) ? " class=bad" : "");
	for (enum port_field field = first; field <= last; field++)
		html_put(html, "%s%s", field > first ? " " : "", row->fields[field]);
}

/* Neighbours that are alike share a row. */
static void write_ports(struct html *html, const struct port_table *table)
{
	if (!table->count)
		return;
	html_put(html, "<div class=wide><table class=facts>");
	html_put(html, "<tr><th>Port<th>Driver<th>Model<th>Firmware<th>Link<th>State");
	for (size_t i = 0; i < table->count;) {
		const struct port_row *row = &table->rows[i];

		html_put(html, "<tr><td>%s", row->name);
		while (++i < table->count && ports_agree(row, &table->rows[i], PORT_FIELD_END))
			html_put(html, " %s", table->rows[i].name);
		write_cell(html, row, PORT_DRIVER, PORT_DRIVER_VERSION);
		write_cell(html, row, PORT_MODEL, PORT_BOARD);
		write_cell(html, row, PORT_FIRMWARE, PORT_FIRMWARE);
		write_cell(html, row, PORT_LINK_LAYER, PORT_RATE);
		write_cell(html, row, PORT_STATE, PORT_PHYS_STATE);
	}
	html_put(html, "</table></div>");
}

static void write_counters(struct html *html, const struct rdmt_facts *facts)
{
	struct rdmt_fact fact, previous = { .kind = RDMT_FACT_KIND_END };

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_COUNTER)
			continue;
		if (previous.kind != fact.kind)
			html_put(html, "<h4>Error counters that are not 0</h4><dl class=values>");
		if (previous.kind != fact.kind || strcmp(previous.port, fact.port) != 0)
			html_put(html, "<dt>%s<dd>", fact.port);
		html_put(html, "%s=%s ", fact.key, fact.value);
		previous = fact;
	}
	if (previous.kind == RDMT_FACT_COUNTER)
		html_put(html, "</dl>");
}

static void write_status(struct html *html, const struct rdmt_facts *facts)
{
	struct rdmt_fact fact;
	bool begun = false;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_STATUS)
			continue;
		if (!begun)
			html_put(html, "<h4>Status</h4><pre>");
		html_put(html, "%s: %s\n", fact.key, fact.value);
		begun = true;
	}
	if (begun)
		html_put(html, "</pre>");
}

/* The id is inside the fold, so that a link to the host unfolds it. */
static void write_host(const struct document *document, size_t index, bool unfolded)
{
	const struct host *host = &document->roster.hosts[index];
	const struct rdmt_facts *facts = &host->source->facts;
	struct port_table table = port_table_of(facts);
	struct html *html = document->html;

	html_put(html, "<details%s>", unfolded ? " open" : "");
	write_summary(html, host, ports_down(&table));
	html_put(html, "<div id=h%zu>", index);
	if (html->size < ROOM_FOR_PORTS) {
		write_software(html, host);
		write_ports(html, &table);
	}
	if (html->size < ROOM_FOR_COUNTERS) {
		write_counters(html, facts);
		write_status(html, facts);
	} else if (facts->size || html->size >= ROOM_FOR_PORTS) {
		html_put(html, "<p>No room for more; make a report of this host's capture.</p>");
	}
	html_put(html, "</div></details>\n");
	free(table.rows);
}

void write_hosts(const struct document *document)
{
	size_t count = document->roster.count, written = 0;
	enum standing *standings = rdmt_alloc(count + 1, sizeof(*standings));
	struct html *html = document->html;
	bool rest_begun = false;

	for (size_t i = 0; i < count; i++)
		standings[i] = standing_of(&document->roster.hosts[i]);
	for (enum standing standing = 0; standing < STANDING_END; standing++) {
		for (size_t i = 0; i < count; i++) {
			if (standings[i] != standing)
				continue;
			if (count > HOSTS_IN_VIEW && !rest_begun &&
			    (written == HOSTS_IN_VIEW || standing > FAILED_WITH_PORT_DOWN)) {
				html_put(html, "<details class=rest><summary>");
				html_count(html, count - written, written ? "other host" : "host");
				html_put(html, "</summary>\n");
				rest_begun = true;
			}
			write_host(document, i, count <= HOSTS_UNFOLDED ||
				   (standing == IS_ORIGIN && written < HOSTS_UNFOLDED));
			written++;
		}
	}
	if (rest_begun)
		html_put(html, "</details>\n");
	free(standings);
}
