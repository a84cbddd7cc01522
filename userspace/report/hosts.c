// SPDX-License-Identifier: GPL-2.0
/* Gathers what the input says of each host, and writes the sections "Blind spots" and "Hosts". */
#include "report/report.h"

/* A list of hosts names this many, and counts the rest. */
#define HOSTS_NAMED		4
#define SETUPS_SHOWN		16
/*
 * Up to this many hosts are all in view. Of more, only origins and failed hosts with a port down
 * are, and at most this many. The rest are folded away, even if they have failures.
 */
#define HOSTS_IN_VIEW		12
/* Up to this many hosts start with their details open. Of more, at most this many origins do. */
#define HOSTS_OPEN		3
/*
 * Once the page has the first size, hosts lose their counters and status. At the second they lose
 * their ports. That leaves room for a line about each, within 5 MB.
 */
#define ROOM_FOR_COUNTERS	3300000
#define ROOM_FOR_PORTS		3800000

/* The fields before PORT_RATE describe the adapter. The others can change while a host runs. */
enum port_field {
	PORT_DRIVER,
	PORT_DRIVER_VERSION,
	PORT_MODEL,
	PORT_BOARD,
	PORT_FIRMWARE,
	PORT_LINK_LAYER,
	PORT_RATE,
	PORT_STATE,
	PORT_PHYS_STATE,
	PORT_FIELD_END
};

/* The key of each field's fact, in the same order. */
static const char *const port_keys[PORT_FIELD_END] = {
	"driver", "driver_version", "model", "board", "firmware", "link_layer", "rate", "state",
	"phys_state",
};

/* A host's facts about one port. The texts are printable, and empty if they are not known. */
struct port_row {
	char name[sizeof(((struct rdmt_fact *)NULL)->port)];
	char fields[PORT_FIELD_END][48];
};

/* True unless the state is ACTIVE, is missing, or was not asked for because of --no-sample. */
static bool port_is_down(const struct port_row *port)
{
	const char *state = port->fields[PORT_STATE];

	return *state && strcmp(state, "ACTIVE") != 0 && strcmp(state, RDMT_FACT_NOT_ASKED) != 0;
}

/* Returns the next port that differs from @first in a field before @end, or else port_count. */
static size_t next_different_port(const struct host *host, size_t first, enum port_field end)
{
	const struct port_row *ports = host->ports;

	for (size_t next = first + 1; next < host->port_count; next++)
		for (enum port_field field = 0; field < end; field++)
			if (strcmp(ports[first].fields[field], ports[next].fields[field]) != 0)
				return next;
	return host->port_count;
}

/* Gathering */

static int by_host_name(const void *left, const void *right)
{
	const struct rdmt_source *a = *(const struct rdmt_source *const *)left;
	const struct rdmt_source *b = *(const struct rdmt_source *const *)right;

	return strverscmp(a->host, b->host) ?: compare_numbers(a->index, b->index);
}

/* Call it in the order of names. host_key() hashes the name, so a host's sources are adjacent. */
static void add_source(struct document *doc, const struct rdmt_source *source)
{
	const struct tracker *tracker = doc->report->tracker;
	bool is_tracked = source->index < tracker->load_count;
	const struct load *load = is_tracked ? tracker->loads[source->index] : NULL;
	struct host *host = &doc->hosts[doc->host_count];

	if (doc->host_count && host_key(host[-1].source) == host_key(source)) {
		host--;
	} else {
		struct strbuf name = word_text(source->host);

		if (!name.length)
			buf_add(&name, "(unnamed)");
		host->name = rdmt_copy(name.text, name.length + 1);
		host->source = source;
		doc->host_count++;
	}
	if (source->facts.real_ns > host->source->facts.real_ns)
		host->source = source;
	host->load_count++;
	doc->host_by_source[source->index] = host - doc->hosts;

	for (enum unseen what = 0; what < UNSEEN_END; what++)
		host->unseen[what] |= load_has_unseen(load, what);
	host->unseen[UNSEEN_PROBES] |= rdmt_facts_lack_probes(&source->facts);
}

static void add_end(struct document *doc, const struct end *end)
{
	struct host *host = &doc->hosts[host_index(doc, end->load)];
	uint64_t last_ns = end_real_ns(end, end->load->last_ns);

	host->ends += 1 + end_unlisted(end);
	if (end_failed(end))
		host->failed += 1 + end_unlisted(end);
	/* Without facts, only the records tell which load is the latest. */
	if (last_ns > host->recorded.last_ns && !host->source->facts.size)
		host->source = end->load->source;
	rdmt_period_include(&host->recorded, end->start_real_ns);
	rdmt_period_include(&host->recorded, last_ns);
	for (enum unseen what = 0; what < UNSEEN_END; what++)
		host->unseen[what] |= end_has_unseen(end, what);
}

static void add_incident(struct document *doc, const struct incident *incident, size_t number)
{
	for (size_t i = 0; i < incident->end_count; i++) {
		const struct end *end = incident->ends[i];

		if (end_failed(end))
			doc->hosts[host_index(doc, end->load)].failed_in_incidents +=
				1 + end_unlisted(end);
	}
	if (incident_has_origin(incident) && incident->origins->load) {
		struct host *host = &doc->hosts[host_index(doc, incident->origins->load)];

		host->origin_of = host->origin_of ?: number;
	}
}

/* Makes a row of each port's facts, which follow each other. */
static void add_ports(struct host *host)
{
	struct port_row *port = NULL;
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(&host->source->facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_PORT)
			continue;
		if (!port || strcmp(port->name, fact.port) != 0) {
			host->ports = array_grow(host->ports, host->port_count, sizeof(*port));
			port = &host->ports[host->port_count++];
			snprintf(port->name, sizeof(port->name), "%s", fact.port);
		}
		for (enum port_field field = 0; field < PORT_FIELD_END; field++)
			if (!strcmp(fact.key, port_keys[field]))
				snprintf(port->fields[field], sizeof(port->fields[field]), "%.*s",
					 (int)sizeof(port->fields[field]) - 1, fact.value);
	}
	for (size_t i = 0; i < host->port_count; i++)
		host->ports_down += port_is_down(&host->ports[i]);
}

void hosts_gather(struct document *doc)
{
	size_t count = rdmt_source_count();
	const struct rdmt_source **sources = rdmt_alloc(count, sizeof(void *));
	const struct report *report = doc->report;

	for (size_t i = 0; i < count; i++)
		sources[i] = rdmt_source_at(i);
	qsort(sources, count, sizeof(void *), by_host_name);
	doc->hosts = rdmt_alloc(count, sizeof(*doc->hosts));
	doc->host_by_source = rdmt_alloc(count, sizeof(*doc->host_by_source));
	for (size_t i = 0; i < count; i++)
		add_source(doc, sources[i]);
	free(sources);
	for (size_t i = 0; i < report->end_count; i++)
		add_end(doc, report->ends[i]);
	for (size_t i = 0; i < report->incidents->count; i++)
		add_incident(doc, &report->incidents->all[i], i + 1);
	for (size_t i = 0; i < doc->host_count; i++) {
		add_ports(&doc->hosts[i]);
		doc->hosts[i].unseen[UNSEEN_CONNECTIONS] = !doc->hosts[i].ends;
	}
}

void hosts_free(struct document *doc)
{
	for (size_t i = 0; i < doc->host_count; i++) {
		free(doc->hosts[i].name);
		free(doc->hosts[i].ports);
	}
	free(doc->hosts);
	free(doc->host_by_source);
}

void include_recorded(struct rdmt_period *period, const struct host *host)
{
	if (!host->ends)
		return;
	rdmt_period_include(period, host->recorded.first_ns);
	rdmt_period_include(period, host->recorded.last_ns);
}

/* Lists of hosts */

/* Hosts that have something in common: how many, and the indexes of the first few. */
struct host_list {
	size_t count;
	size_t named[HOSTS_NAMED];
};

static void host_list_add(struct host_list *list, size_t host)
{
	if (list->count < HOSTS_NAMED)
		list->named[list->count] = host;
	list->count++;
}

void write_host_link(struct document *doc, size_t host)
{
	html_put(doc, "<a href=\"#h%zu\">%s</a>", host, doc->hosts[host].name);
}

static void write_host_list(struct document *doc, const struct host_list *list)
{
	for (size_t i = 0; i < list->count && i < HOSTS_NAMED; i++) {
		html_put(doc, "%s", i ? ", " : "");
		write_host_link(doc, list->named[i]);
	}
	if (list->count > HOSTS_NAMED)
		html_put(doc, " and %s more", number_text(list->count - HOSTS_NAMED).text);
}

/* Says what the input cannot show, and where, so that a lack of failures is not read as health. */
void write_blind_spots(struct document *doc)
{
	html_put(doc, "<section id=unseen><h2>Blind spots</h2><ul>\n");
	for (enum unseen what = 0; what < UNSEEN_END; what++) {
		struct host_list hosts = {};

		for (size_t i = 0; i < doc->host_count; i++)
			if (doc->hosts[i].unseen[what])
				host_list_add(&hosts, i);
		if (!hosts.count)
			continue;
		html_put(doc, "<li>");
		html_advice(doc, unseen_sentences[what]);
		if (doc->host_count > 1) {
			html_put(doc, " <span class=dim>On ");
			write_host_list(doc, &hosts);
			html_put(doc, ".</span>");
		}
		html_put(doc, "\n");
	}
	html_put(doc, "<li>%s\n</ul></section>\n",
		 "Switches, and hosts not listed below, show only in what their peers saw.");
}

/* The table of set-ups, in which a host that differs from the others stands out */

/* Counts each run of ports whose adapters are alike: "8 x mlx5_core MT4129 28.39.1002; 1 x ..." */
static struct strbuf ports_text(const struct host *host)
{
	struct strbuf buf = {};

	for (size_t i = 0, next; i < host->port_count; i = next) {
		next = next_different_port(host, i, PORT_RATE);
		buf_addf(&buf, "%s%zu x", i ? "; " : "", next - i);
		for (enum port_field field = 0; field < PORT_RATE; field++)
			if (*host->ports[i].fields[field])
				buf_addf(&buf, " %s", host->ports[i].fields[field]);
	}
	if (!host->port_count)
		buf_add(&buf, host->source->facts.size ? "none" : "not in the capture");
	return buf;
}

/* Hosts are alike if they have the same kernel and the same ports_text(). */
static uint64_t setup_key(const struct host *host)
{
	uint64_t kernel = hash_text(0, host->source->kernel, sizeof(host->source->kernel));

	return hash_text(kernel, ports_text(host).text, STRBUF_MAX);
}

static int commonest_first(const void *left, const void *right)
{
	const struct host_list *a = left, *b = right;

	return compare_numbers(b->count, a->count) ?: compare_numbers(a->named[0], b->named[0]);
}

static void write_setups(struct document *doc)
{
	struct host_list *setups = rdmt_alloc(doc->host_count, sizeof(*setups));
	struct hash_table numbers = {};		/* of the set-ups, from 1 */
	size_t count = 0;

	for (size_t host = 0; host < doc->host_count; host++) {
		uint64_t *number = hash_counter(&numbers, setup_key(&doc->hosts[host]));

		*number = *number ?: ++count;
		host_list_add(&setups[*number - 1], host);
	}
	hash_clear(&numbers, free);
	qsort(setups, count, sizeof(*setups), commonest_first);
	html_put(doc, "<div class=wide><table class=facts id=setups>");
	html_put(doc, "<tr><th>Hosts that are alike<th>Kernel<th>Ports, driver and firmware\n");
	for (size_t i = 0; i < count && i < SETUPS_SHOWN; i++) {
		const struct host *first = &doc->hosts[setups[i].named[0]];

		html_put(doc, "<tr><td>");
		write_host_list(doc, &setups[i]);
		html_put(doc, "<td>%s<td>%s\n", word_text(first->source->kernel).text,
			 ports_text(first).text);
	}
	if (count > SETUPS_SHOWN)
		html_put(doc, "<tr><td colspan=3>and %zu rarer set-ups", count - SETUPS_SHOWN);
	html_put(doc, "</table></div>\n");
	free(setups);
}

/* Each host's kernel, ports, counters and status */

/* The order of the hosts. Without failures, a port that is down is usually just not cabled. */
enum priority { IS_ORIGIN, FAILED_WITH_PORT_DOWN, FAILED, HAS_PORT_DOWN, IS_QUIET, PRIORITY_END };

static enum priority priority_of(const struct host *host)
{
	if (host->origin_of)
		return IS_ORIGIN;
	if (host->failed)
		return host->ports_down ? FAILED_WITH_PORT_DOWN : FAILED;
	return host->ports_down ? HAS_PORT_DOWN : IS_QUIET;
}

static void write_summary(struct document *doc, const struct host *host)
{
	html_put(doc, "<summary><b>%s</b> ", host->name);
	if (host->origin_of)
		html_put(doc, "<span class=cause>origin of incident %zu</span> ", host->origin_of);
	if (host->ports_down)
		html_put(doc, "<span class=cause>%s not active</span> ",
			 count_text(host->ports_down, "port").text);
	html_put(doc, "<small>");
	if (host->failed)
		html_put(doc, "%s failed of ", number_text(host->failed).text);
	html_put(doc, "%s</small></summary>", count_text(host->ends, "end").text);
}

static void write_software(struct document *doc, const struct host *host)
{
	const struct rdmt_source *source = host->source;

	html_put(doc, "<p>Linux %s, rdmatrace %s", word_text(source->kernel).text,
		 word_text(source->release).text);
	if (host->load_count > 1)
		html_put(doc, ", the latest of %zu loads", host->load_count);
	if (source->facts.size)
		html_put(doc, ". As read at %s:</p>", time_text(source->facts.real_ns).text);
	else
		html_put(doc, ". Its capture does not hold its devices, counters and status.</p>");
}

/* Neighbouring ports that agree in everything share a row. */
static void write_ports(struct document *doc, const struct host *host)
{
	if (!host->port_count)
		return;
	html_put(doc, "<div class=wide><table class=facts>");
	html_put(doc, "<tr><th>Port<th>Driver<th>Model<th>Firmware<th>Link<th>State");
	for (size_t i = 0, next; i < host->port_count; i = next) {
		const struct port_row *port = &host->ports[i];

		next = next_different_port(host, i, PORT_FIELD_END);
		html_put(doc, "<tr><td>%s", port->name);
		for (size_t k = i + 1; k < next; k++)
			html_put(doc, " %s", host->ports[k].name);
		html_put(doc, "<td>%s %s<td>%s %s<td>%s<td>%s %s<td%s>%s %s",
			 port->fields[PORT_DRIVER], port->fields[PORT_DRIVER_VERSION],
			 port->fields[PORT_MODEL], port->fields[PORT_BOARD],
			 port->fields[PORT_FIRMWARE],
			 port->fields[PORT_LINK_LAYER], port->fields[PORT_RATE],
			 port_is_down(port) ? " class=bad" : "",
			 port->fields[PORT_STATE], port->fields[PORT_PHYS_STATE]);
	}
	html_put(doc, "</table></div>");
}

static void write_counters(struct document *doc, const struct rdmt_facts *facts)
{
	struct rdmt_fact fact, previous;
	bool begun = false;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_COUNTER || !strcmp(fact.value, "0"))
			continue;
		if (!begun)
			html_put(doc, "<h4>Error counters that are not 0</h4><dl class=values>");
		if (!begun || strcmp(previous.port, fact.port) != 0)
			html_put(doc, "<dt>%s<dd>", fact.port);
		html_put(doc, "%s=%s ", fact.key, fact.value);
		previous = fact;
		begun = true;
	}
	if (begun)
		html_put(doc, "</dl>");
}

static void write_status(struct document *doc, const struct rdmt_facts *facts)
{
	struct rdmt_fact fact;
	bool begun = false;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (fact.kind != RDMT_FACT_STATUS)
			continue;
		if (!begun)
			html_put(doc, "<h4>Status</h4><pre>");
		html_put(doc, "%s: %s\n", fact.key, fact.value);
		begun = true;
	}
	if (begun)
		html_put(doc, "</pre>");
}

static void write_host(struct document *doc, size_t index, bool open)
{
	const struct host *host = &doc->hosts[index];
	const struct rdmt_facts *facts = &host->source->facts;

	html_put(doc, "<details%s>", open ? " open" : "");
	write_summary(doc, host);
	/* The anchor is inside <details>, so that a link to the host opens them. */
	html_put(doc, "<div id=h%zu>", index);
	if (doc->size < ROOM_FOR_PORTS) {
		write_software(doc, host);
		write_ports(doc, host);
	}
	if (doc->size < ROOM_FOR_COUNTERS) {
		write_counters(doc, facts);
		write_status(doc, facts);
	} else if (facts->size || doc->size >= ROOM_FOR_PORTS) {
		html_put(doc, "<p>No room for more; make a report of this host's capture.</p>");
	}
	html_put(doc, "</div></details>\n");
}

void write_hosts(struct document *doc)
{
	size_t count = doc->host_count, written = 0;
	bool folded = false;

	html_put(doc, "<section id=hosts><h2>Hosts</h2>\n");
	if (count > 1)
		write_setups(doc);
	for (enum priority priority = 0; priority < PRIORITY_END; priority++) {
		for (size_t i = 0; i < count; i++) {
			bool in_view = priority <= FAILED_WITH_PORT_DOWN && written < HOSTS_IN_VIEW;
			bool open_origin = priority == IS_ORIGIN && written < HOSTS_OPEN;

			if (priority_of(&doc->hosts[i]) != priority)
				continue;
			if (count > HOSTS_IN_VIEW && !in_view && !folded) {
				html_put(doc, "<details class=rest><summary>%s</summary>\n",
					 count_text(count - written,
						    written ? "other host" : "host").text);
				folded = true;
			}
			write_host(doc, i, count <= HOSTS_OPEN || open_origin);
			written++;
		}
	}
	html_markup(doc, folded ? "</details>\n</section>\n" : "</section>\n");
}
