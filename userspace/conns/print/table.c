// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "util/util.h"

#define INDENT		"    "
#define WRAP_MIN	40

enum column {
	COLUMN_START,
	COLUMN_HOST,
	COLUMN_OWNER,
	COLUMN_LOCAL,
	COLUMN_ARROW,
	COLUMN_PEER,
	COLUMN_OUTCOME,
	COLUMN_SETUP,
	COLUMN_RETRIES,
	COLUMN_CAUSE,
	COLUMN_END
};

static const char *const headings[COLUMN_END] = {
	"START", "HOST", "OWNER", "LOCAL", "", "PEER", "OUTCOME", "SETUP", "RETRIES", "CAUSE",
};

struct page {
	const struct listing *listing;
	size_t widths[COLUMN_END];
	bool several_hosts;
};

void print_line(const struct listing *listing, struct strbuf *line)
{
	char *at = rdmt_output_reserve(listing->output, line->length + 1);

	while (line->length && line->text[line->length - 1] == ' ')
		line->length--;
	memcpy(at, line->text, line->length);
	at[line->length] = '\n';
	listing->output->used += line->length + 1;
	buf_clear(line);
}

/* Cells */

static void buf_add_endpoint(struct strbuf *buf, const struct address *address, bool ports_differ)
{
	struct address any_port = *address;

	if (!ports_differ || !address->port) {
		buf_add_address(buf, address, true);
		return;
	}
	any_port.port = 1;
	if (buf_add_address(buf, &any_port, true))
		buf->text[buf->length - 1] = '*';
}

/* Of many addresses, only the service's port is the same. */
static void buf_add_many(struct strbuf *buf, const struct address *address, bool ports_differ)
{
	buf_add(buf, "*");
	if (address->port && !ports_differ)
		buf_addf(buf, ":%u", address->port);
}

static void buf_add_own_host(struct strbuf *buf, const struct end *end)
{
	buf_add_word(buf, end->load->source->host, strlen(end->load->source->host));
}

static void buf_add_peer(struct strbuf *buf, const struct end *end)
{
	if (!buf_add_address(buf, &end->dst, false))
		buf_add_lid(buf, end, false);
}

static void buf_add_cause(struct strbuf *buf, const struct row *row)
{
	const struct end *end = row->first;

	if (end->verdict.rule)
		buf_addf(buf, "%s%s", cause_name(end->verdict.rule->cause),
			 end->verdict.likely ? " (likely)" : "");
	else if (end->verdict.waiting)
		buf_addf(buf, "(waiting for %s)", end->verdict.waiting);
	else if (end->verdict.peer_rule)
		buf_addf(buf, "(peer: %s)", cause_name(end->verdict.peer_rule->cause));
	else if (end->verdict.outcome == OUTCOME_CLOSED && end_never_asked(end))
		buf_add(buf, "(only resolved)");
	else
		buf_add(buf, "-");
	if (row->count > 1) {
		buf_addf(buf, "  x%" PRIu64 ", started within ", row->count);
		buf_add_duration(buf, row->span_ns);
	}
}

static void buf_add_cell(struct strbuf *buf, const struct row *row, enum column column)
{
	const struct end *end = row->first;
	bool active = end->role == ROLE_ACTIVE;
	bool passive = end->role == ROLE_PASSIVE;

	buf_clear(buf);
	switch (column) {
	case COLUMN_START:
		buf_add_time(buf, row->start_real_ns);
		break;
	case COLUMN_HOST:
		if (row->spread)
			buf_addf(buf, "%zu hosts", row->spread->hosts.count);
		else
			buf_add_own_host(buf, end);
		break;
	case COLUMN_OWNER:
		buf_add_process(buf, end->owner, sizeof(end->owner),
				row->pids_differ ? 0 : end->pid);
		break;
	case COLUMN_LOCAL:
		if (row->spread)
			buf_add_many(buf, &end->src, !passive);
		else
			buf_add_endpoint(buf, &end->src, active && row->count > 1);
		if (!buf->length && !buf_add_lid(buf, end, true) && end->role == ROLE_PORT)
			buf_add_template(buf, &(struct rule_context){ .end = end }, "{dev_port}");
		break;
	case COLUMN_ARROW:
		buf_add(buf, active ? "->" : passive ? "<-" : "--");
		break;
	case COLUMN_PEER:
		if (row->spread && row->spread->peers.count > 1)
			buf_add_many(buf, &end->dst, passive);
		else
			buf_add_endpoint(buf, &end->dst, passive && row->count > 1);
		if (!buf->length)
			buf_add_lid(buf, end, false);
		break;
	case COLUMN_OUTCOME:
		buf_add(buf, outcome_name(end->verdict.outcome));
		buf_add(buf, end->coverage.complete ? "" : "*");
		break;
	case COLUMN_SETUP:
		if (row->slowest_setup_us)
			buf_add_duration(buf, row->slowest_setup_us * RDMT_NS_PER_US);
		break;
	case COLUMN_RETRIES:
		buf_addf(buf, "%u", row->retries);
		break;
	default:
		buf_add_cause(buf, row);
	}
	if (!buf->length)
		buf_add(buf, "-");
}

static void measure(struct page *page, const struct row *rows, size_t count)
{
	struct strbuf cell;

	for (enum column column = 0; column < COLUMN_CAUSE; column++)
		page->widths[column] = strlen(headings[column]);
	for (size_t i = 0; i < count; i++) {
		if (rows[i].spread || !same_host(rows[i].first->load, rows[0].first->load))
			page->several_hosts = true;
		for (enum column column = 0; column < COLUMN_CAUSE; column++) {
			buf_add_cell(&cell, &rows[i], column);
			if (cell.length > page->widths[column])
				page->widths[column] = cell.length;
		}
	}
}

/* Without a row, the headings. */
static void print_cells(const struct page *page, const struct row *row)
{
	struct strbuf line, cell;

	buf_clear(&line);
	for (enum column column = 0; column < COLUMN_END; column++) {
		bool red = row && column == COLUMN_OUTCOME && page->listing->style.color &&
			   end_failed(row->first);
		int width = (int)page->widths[column];
		const char *text = headings[column];

		if (column == COLUMN_HOST && !page->several_hosts)
			continue;
		if (row) {
			buf_add_cell(&cell, row, column);
			text = cell.text;
		}
		buf_addf(&line, "%s%*s%s%s", red ? COLOR_RED : "",
			 column == COLUMN_SETUP || column == COLUMN_RETRIES ? width : -width, text,
			 red ? COLOR_PLAIN : "",
			 column == COLUMN_LOCAL || column == COLUMN_ARROW ? " " : "  ");
	}
	print_line(page->listing, &line);
}

/* Sentences */

static size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	unsigned long width = columns ? strtoul(columns, NULL, 10) : 0;
	struct winsize size;

	if (!width && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		width = size.ws_col;
	return width >= WRAP_MIN ? width : SIZE_MAX;
}

/* Indents the text, and wraps it at the terminal's width or at COLUMNS. */
static void print_paragraph(const struct listing *listing, const char *label, const char *text)
{
	static size_t wrap_at;
	struct strbuf line;

	wrap_at = wrap_at ?: terminal_width();
	buf_clear(&line);
	buf_addf(&line, INDENT "%s", label);
	while (*text) {
		size_t length = strcspn(text, " ");

		if (line.length > strlen(INDENT) && line.length + length > wrap_at) {
			print_line(listing, &line);
			buf_add(&line, INDENT);
		}
		length += !!text[length];
		buf_add_span(&line, text, length);
		text += length;
	}
	print_line(listing, &line);
}

static void print_examples(const struct page *page, const char *label,
			   const struct examples *examples,
			   void (*add_one)(struct strbuf *buf, const struct end *end))
{
	struct strbuf list;

	if (examples->count < 2)
		return;
	buf_clear(&list);
	for (size_t i = 0; i < examples->count && i < SPREAD_EXAMPLES; i++) {
		buf_add(&list, i ? ", " : "");
		add_one(&list, examples->ends[i]);
	}
	if (examples->count > SPREAD_EXAMPLES)
		buf_addf(&list, " and %zu more", examples->count - SPREAD_EXAMPLES);
	print_paragraph(page->listing, label, list.text);
}

static void print_spread(const struct page *page, const struct spread *spread)
{
	print_examples(page, "Hosts: ", &spread->hosts, buf_add_own_host);
	print_examples(page, "Peers: ", &spread->peers, buf_add_peer);
}

static void print_job(const struct page *page, const struct row *row)
{
	const char *job = end_job(row->first);
	struct strbuf line;

	if (!job)
		return;
	buf_clear(&line);
	buf_addf(&line, INDENT "Job: %s", job);
	if (row->first->uid_plus_one)
		buf_addf(&line, " (uid %u)", row->first->uid_plus_one - 1);
	buf_add(&line, row->jobs_differ ? ", and others" : "");
	print_line(page->listing, &line);
}

static void print_nvme_queues(const struct page *page, const struct row *row)
{
	int lowest = row->lowest_qid_plus_one - 1, highest = row->highest_qid_plus_one - 1;
	struct strbuf line;

	if (highest < 0)
		return;
	buf_clear(&line);
	if (lowest == highest)
		buf_addf(&line, INDENT "NVMe queue: %d%s", lowest, lowest ? "" : " (admin)");
	else
		buf_addf(&line, INDENT "NVMe queues: from %d to %d", lowest, highest);
	print_line(page->listing, &line);
}

static void print_sentences(const struct page *page, const struct row *row)
{
	const struct end *end = row->first;
	struct strbuf label, buf;

	buf_clear(&label);
	if (row->spread) {
		buf_add(&label, "First, at ");
		buf_add_own_host(&label, end);
		buf_add(&label, ": ");
	}
	if (explain(&buf, end, true))
		print_paragraph(page->listing, label.text, buf.text);
	if (advise(&buf, end))
		print_paragraph(page->listing, "Next: ", buf.text);
}

/* Time lines */

static const char *arrow(const struct timeline_entry *entry)
{
	if (entry->type == RDMATRACE_CM_SEND || entry->type == RDMATRACE_CM_RESEND)
		return "-->";
	return entry->type == RDMATRACE_CM_RECV ? "<--" : "";
}

static void print_timeline_entry(const struct page *page, const struct end *end,
				 const struct timeline_entry *entry)
{
	double offset_ms = (double)(int64_t)(entry->mono_ns - end->start_ns) / RDMT_NS_PER_MS;
	struct strbuf line;

	buf_clear(&line);
	buf_addf(&line, INDENT "%+11.3f ms %c %-3s %-14s ", offset_ms, entry->failed ? '!' : ' ',
		 arrow(entry), rdmt_type_name(entry->type));
	buf_add_timeline_entry(&line, entry);
	if (entry->duration_ns) {
		buf_add(&line, ", took ");
		buf_add_duration(&line, entry->duration_ns);
	}
	print_line(page->listing, &line);
}

static void print_timeline(const struct page *page, const struct end *end)
{
	const struct timeline *timeline = end->timeline;
	unsigned int step = 0;
	struct strbuf line;
	uint64_t ns;

	buf_clear(&line);
	for (size_t i = 0; i < timeline->count; i++) {
		const struct timeline_entry *entry = &timeline->entries[i];

		if (entry->then.step > step + 1) {
			buf_addf(&line, INDENT "%21s(%u missing)", "", entry->then.step - step - 1);
			print_line(page->listing, &line);
		}
		step = entry->then.step;
		print_timeline_entry(page, end, entry);
	}
	if (timeline->omitted) {
		buf_addf(&line, INDENT "%21s(%zu more)", "", timeline->omitted);
		print_line(page->listing, &line);
	}
	for (enum phase phase = 0; phase < PHASE_END; phase++) {
		if (!phase_duration(end, phase, &ns))
			continue;
		buf_addf(&line, "%s%s ", line.length ? ", " : INDENT "Phases: ", phase_name(phase));
		buf_add_duration(&line, ns);
	}
	if (line.length)
		print_line(page->listing, &line);
	print_line(page->listing, &line);
}

void print_table(const struct listing *listing)
{
	struct page page = { .listing = listing };
	size_t count;
	struct row *rows = fold(listing, &count);

	if (!listing->style.verbose)
		fold_hosts(rows, &count);
	measure(&page, rows, count);
	if (count)
		print_cells(&page, NULL);
	for (size_t i = 0; i < count && !listing->output->error; i++) {
		print_cells(&page, &rows[i]);
		if (rows[i].spread)
			print_spread(&page, rows[i].spread);
		print_job(&page, &rows[i]);
		print_nvme_queues(&page, &rows[i]);
		print_sentences(&page, &rows[i]);
		if (rows[i].first->timeline)
			print_timeline(&page, rows[i].first);
	}
	for (size_t i = 0; i < count; i++)
		free(rows[i].spread);
	free(rows);
}

struct cause_count {
	enum cause cause;
	size_t count;
};

/* All that the summary says, from one pass over the ends. */
struct tally {
	size_t outcomes[OUTCOME_END];
	struct cause_count causes[CAUSE_END];
	size_t unseen;
	size_t unobserved;
	size_t incomplete;
	uint32_t *setups_us;
	size_t setup_count;
};

static void count_end(struct tally *tally, const struct end *end)
{
	/* Those of its storm that were counted but not seen are taken to be like it. */
	size_t unseen = end_unseen(end);

	tally->outcomes[end->verdict.outcome] += 1 + unseen;
	if (end->verdict.rule)
		tally->causes[end->verdict.rule->cause].count += 1 + unseen;
	tally->unseen += unseen;
	tally->unobserved += end_has_unseen(end, UNSEEN_TRANSFERS);
	tally->incomplete += !end->coverage.complete;
	if (end->setup_us)
		tally->setups_us[tally->setup_count++] = end->setup_us;
}

static void print_outcomes(const struct listing *listing, const size_t counts[OUTCOME_END],
			   struct strbuf *line)
{
	const char *separator = ":";
	size_t total = 0;

	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++)
		total += counts[outcome];
	buf_addf(line, "%zu connection end%s", total, total == 1 ? "" : "s");
	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++) {
		if (counts[outcome]) {
			buf_addf(line, "%s %zu %s", separator, counts[outcome],
				 outcome_name(outcome));
			separator = ",";
		}
	}
	print_line(listing, line);
}

static int most_first(const void *left, const void *right)
{
	const struct cause_count *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return strcmp(cause_name(a->cause), cause_name(b->cause));
}

static void print_causes(const struct listing *listing, struct cause_count causes[CAUSE_END],
			 struct strbuf *line)
{
	for (enum cause cause = 0; cause < CAUSE_END; cause++)
		causes[cause].cause = cause;
	qsort(causes, CAUSE_END, sizeof(*causes), most_first);
	for (size_t i = 0; i < CAUSE_END && causes[i].count; i++)
		buf_addf(line, "%s %zu %s", i ? "," : "Causes:", causes[i].count,
			 cause_name(causes[i].cause));
	if (line->length)
		print_line(listing, line);
}

static int shortest_first(const void *left, const void *right)
{
	const uint32_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* By nearest rank. The times must be sorted. */
static uint64_t percentile_ns(const struct tally *tally, unsigned int percent)
{
	return tally->setups_us[(tally->setup_count * percent + 99) / 100 - 1] * RDMT_NS_PER_US;
}

static void print_setup_times(const struct listing *listing, const struct tally *tally,
			      struct strbuf *line)
{
	if (!tally->setup_count)
		return;
	qsort(tally->setups_us, tally->setup_count, sizeof(*tally->setups_us), shortest_first);
	buf_add(line, "Set-up time: median ");
	buf_add_duration(line, percentile_ns(tally, 50));
	buf_add(line, ", 99th percentile ");
	buf_add_duration(line, percentile_ns(tally, 99));
	print_line(listing, line);
}

static void print_caveats(const struct listing *listing, const struct tally *tally,
			  struct strbuf *line)
{
	if (tally->unseen) {
		buf_addf(line, "%zu repeated an earlier end's trouble, and %s only counted.",
			 tally->unseen, tally->unseen == 1 ? "was" : "were");
		print_line(listing, line);
	}
	/* Without this line, `closed` would pass for healthy. */
	if (tally->unobserved) {
		buf_addf(line, "Transfers of %zu were not observed and may have failed; ",
			 tally->unobserved);
		buf_add(line, "`rdmatrace watch` or `conns -- COMMAND` observes them.");
		print_line(listing, line);
	}
	if (tally->incomplete) {
		buf_addf(line, "* Events of %zu may be missing.", tally->incomplete);
		print_line(listing, line);
	}
}

void print_summary(const struct listing *listing)
{
	struct tally tally = {};
	struct strbuf line;

	buf_clear(&line);
	if (!listing->count) {
		buf_add(&line, listing->style.filtered ? "No connection matches." : "No connections.");
		print_line(listing, &line);
		return;
	}
	tally.setups_us = rdmt_alloc(listing->count, sizeof(*tally.setups_us));
	for (size_t i = 0; i < listing->count; i++)
		count_end(&tally, listing->ends[i]);

	if (!listing->style.verbose)
		print_line(listing, &line);
	print_outcomes(listing, tally.outcomes, &line);
	print_causes(listing, tally.causes, &line);
	print_setup_times(listing, &tally, &line);
	print_caveats(listing, &tally, &line);
	free(tally.setups_us);
}
