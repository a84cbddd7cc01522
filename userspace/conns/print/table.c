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
#define RED		"\033[31m"
#define PLAIN		"\033[0m"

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

void print_line(const struct listing *listing, struct words *line)
{
	char *at = rdmt_output_reserve(listing->output, line->length + 1);

	while (line->length && line->text[line->length - 1] == ' ')
		line->length--;
	memcpy(at, line->text, line->length);
	at[line->length] = '\n';
	listing->output->used += line->length + 1;
	words_cut(line, 0);
}

/* Cells */

static void say_endpoint(struct words *words, const struct address *address, bool ports_differ)
{
	struct address any_port = *address;

	if (!ports_differ || !address->port) {
		say_address(words, address, true);
		return;
	}
	any_port.port = 1;
	if (say_address(words, &any_port, true))
		words->text[words->length - 1] = '*';
}

/* Of many addresses, only the service's port is the same. */
static void say_many(struct words *words, const struct address *address, bool ports_differ)
{
	say(words, "*");
	if (address->port && !ports_differ)
		sayf(words, ":%u", address->port);
}

static void say_host(struct words *words, const struct end *end)
{
	say_word(words, end->load->source->host, strlen(end->load->source->host));
}

static void say_peer(struct words *words, const struct end *end)
{
	if (!say_address(words, &end->dst, false))
		say_lid(words, end, false);
}

static void say_cause(struct words *words, const struct row *row)
{
	const struct end *end = row->first;

	if (end->rule)
		sayf(words, "%s%s", cause_name(end->rule->cause), end->likely ? " (likely)" : "");
	else if (end->outcome == OUTCOME_CONNECTING)
		sayf(words, "(waiting for %s)", end_waiting_for(end));
	else if (end->peer_rule)
		sayf(words, "(peer: %s)", cause_name(end->peer_rule->cause));
	else if (end->outcome == OUTCOME_CLOSED && end_never_asked(end))
		say(words, "(only resolved)");
	else
		say(words, "-");
	if (row->count > 1) {
		sayf(words, "  x%" PRIu64 ", started within ", row->count);
		say_duration(words, row->span_ns);
	}
}

static void say_cell(struct words *words, const struct row *row, enum column column)
{
	const struct end *end = row->first;
	bool active = end_is(end, RDMATRACE_CONN_ACTIVE);
	bool passive = end_is(end, RDMATRACE_CONN_PASSIVE);

	words_cut(words, 0);
	switch (column) {
	case COLUMN_START:
		say_time(words, row->start_real_ns);
		break;
	case COLUMN_HOST:
		if (row->spread)
			sayf(words, "%zu hosts", row->spread->hosts.count);
		else
			say_host(words, end);
		break;
	case COLUMN_OWNER:
		say_process(words, end->owner, sizeof(end->owner), row->pids_differ ? 0 : end->pid);
		break;
	case COLUMN_LOCAL:
		if (row->spread)
			say_many(words, &end->src, !passive);
		else
			say_endpoint(words, &end->src, active && row->count > 1);
		if (!words->length && !say_lid(words, end, true) && end_is(end, END_PORT))
			say_template(words, &(struct rule_context){ .end = end }, "{dev_port}");
		break;
	case COLUMN_ARROW:
		say(words, active ? "->" : passive ? "<-" : "--");
		break;
	case COLUMN_PEER:
		if (row->spread && row->spread->peers.count > 1)
			say_many(words, &end->dst, passive);
		else
			say_endpoint(words, &end->dst, passive && row->count > 1);
		if (!words->length)
			say_lid(words, end, false);
		break;
	case COLUMN_OUTCOME:
		say(words, outcome_name(end->outcome));
		say(words, end->complete ? "" : "*");
		break;
	case COLUMN_SETUP:
		if (row->slowest_setup_us)
			say_duration(words, row->slowest_setup_us * RDMT_NS_PER_US);
		break;
	case COLUMN_RETRIES:
		sayf(words, "%u", row->retries);
		break;
	default:
		say_cause(words, row);
	}
	if (!words->length)
		say(words, "-");
}

static void measure(struct page *page, const struct row *rows, size_t count)
{
	struct words cell;

	for (enum column column = 0; column < COLUMN_CAUSE; column++)
		page->widths[column] = strlen(headings[column]);
	for (size_t i = 0; i < count; i++) {
		if (rows[i].spread ||
		    strcmp(rows[i].first->load->source->host, rows[0].first->load->source->host))
			page->several_hosts = true;
		for (enum column column = 0; column < COLUMN_CAUSE; column++) {
			say_cell(&cell, &rows[i], column);
			if (cell.length > page->widths[column])
				page->widths[column] = cell.length;
		}
	}
}

/* Without a row, the headings. */
static void print_cells(const struct page *page, const struct row *row)
{
	struct words line, cell;

	words_cut(&line, 0);
	for (enum column column = 0; column < COLUMN_END; column++) {
		bool red = row && column == COLUMN_OUTCOME && page->listing->style.color &&
			   row->first->outcome == OUTCOME_FAILED;
		int width = (int)page->widths[column];
		const char *text = headings[column];

		if (column == COLUMN_HOST && !page->several_hosts)
			continue;
		if (row) {
			say_cell(&cell, row, column);
			text = cell.text;
		}
		sayf(&line, "%s%*s%s%s", red ? RED : "",
		     column == COLUMN_SETUP || column == COLUMN_RETRIES ? width : -width, text,
		     red ? PLAIN : "",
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
	struct words line;

	wrap_at = wrap_at ?: terminal_width();
	words_cut(&line, 0);
	sayf(&line, INDENT "%s", label);
	while (*text) {
		size_t length = strcspn(text, " ");

		if (line.length > strlen(INDENT) && line.length + length > wrap_at) {
			print_line(listing, &line);
			say(&line, INDENT);
		}
		length += !!text[length];
		say_span(&line, text, length);
		text += length;
	}
	print_line(listing, &line);
}

static void print_examples(const struct page *page, const char *label,
			   const struct examples *examples,
			   void (*say_one)(struct words *words, const struct end *end))
{
	struct words list;

	if (examples->count < 2)
		return;
	words_cut(&list, 0);
	for (size_t i = 0; i < examples->count && i < SPREAD_EXAMPLES; i++) {
		say(&list, i ? ", " : "");
		say_one(&list, examples->ends[i]);
	}
	if (examples->count > SPREAD_EXAMPLES)
		sayf(&list, " and %zu more", examples->count - SPREAD_EXAMPLES);
	print_paragraph(page->listing, label, list.text);
}

static void print_spread(const struct page *page, const struct spread *spread)
{
	print_examples(page, "Hosts: ", &spread->hosts, say_host);
	print_examples(page, "Peers: ", &spread->peers, say_peer);
}

static void print_job(const struct page *page, const struct row *row)
{
	const char *job = end_job(row->first);
	struct words line;

	if (!job)
		return;
	words_cut(&line, 0);
	sayf(&line, INDENT "Job: %s", job);
	if (row->first->uid_plus_one)
		sayf(&line, " (uid %u)", row->first->uid_plus_one - 1);
	say(&line, row->jobs_differ ? ", and others" : "");
	print_line(page->listing, &line);
}

static void print_nvme_queues(const struct page *page, const struct row *row)
{
	int lowest = row->lowest_qid_plus_one - 1, highest = row->highest_qid_plus_one - 1;
	struct words line;

	if (highest < 0)
		return;
	words_cut(&line, 0);
	if (lowest == highest)
		sayf(&line, INDENT "NVMe queue: %d%s", lowest, lowest ? "" : " (admin)");
	else
		sayf(&line, INDENT "NVMe queues: from %d to %d", lowest, highest);
	print_line(page->listing, &line);
}

static void print_sentences(const struct page *page, const struct row *row)
{
	const struct end *end = row->first;
	struct words label, words;

	words_cut(&label, 0);
	if (row->spread) {
		say(&label, "First, at ");
		say_host(&label, end);
		say(&label, ": ");
	}
	if (explain(&words, end, true))
		print_paragraph(page->listing, label.text, words.text);
	if (advise(&words, end))
		print_paragraph(page->listing, "Next: ", words.text);
}

/* Time lines */

static const char *arrow(const struct moment *moment)
{
	if (moment->type == RDMATRACE_CM_SEND || moment->type == RDMATRACE_CM_RESEND)
		return "-->";
	return moment->type == RDMATRACE_CM_RECV ? "<--" : "";
}

static void print_moment(const struct page *page, const struct end *end,
			 const struct moment *moment)
{
	double offset_ms = (double)(int64_t)(moment->mono_ns - end->start_ns) / RDMT_NS_PER_MS;
	struct words line;

	words_cut(&line, 0);
	sayf(&line, INDENT "%+11.3f ms %c %-3s %-14s ", offset_ms, moment->error ? '!' : ' ',
	     arrow(moment), rdmt_type_name(moment->type));
	say_moment(&line, moment);
	if (moment->duration_ns) {
		say(&line, ", took ");
		say_duration(&line, moment->duration_ns);
	}
	print_line(page->listing, &line);
}

static void print_timeline(const struct page *page, const struct end *end)
{
	const struct timeline *timeline = end->timeline;
	unsigned int step = 0;
	struct words line;
	uint64_t ns;

	words_cut(&line, 0);
	for (size_t i = 0; i < timeline->count; i++) {
		const struct moment *moment = &timeline->moments[i];

		if (moment->then.step > step + 1) {
			sayf(&line, INDENT "%21s(%u missing)", "", moment->then.step - step - 1);
			print_line(page->listing, &line);
		}
		step = moment->then.step;
		print_moment(page, end, moment);
	}
	if (timeline->omitted) {
		sayf(&line, INDENT "%21s(%zu more)", "", timeline->omitted);
		print_line(page->listing, &line);
	}
	for (enum phase phase = 0; phase < PHASE_END; phase++) {
		if (!phase_duration(end, phase, &ns))
			continue;
		sayf(&line, "%s%s ", line.length ? ", " : INDENT "Phases: ", phase_name(phase));
		say_duration(&line, ns);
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

	tally->outcomes[end->outcome] += 1 + unseen;
	if (end->rule)
		tally->causes[end->rule->cause].count += 1 + unseen;
	tally->unseen += unseen;
	tally->unobserved += end->transfers == TRANSFERS_UNSEEN && end->outcome != OUTCOME_FAILED;
	tally->incomplete += !end->complete;
	if (end->setup_us)
		tally->setups_us[tally->setup_count++] = end->setup_us;
}

static void print_outcomes(const struct listing *listing, const size_t counts[OUTCOME_END],
			   struct words *line)
{
	const char *separator = ":";
	size_t total = 0;

	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++)
		total += counts[outcome];
	sayf(line, "%zu connection end%s", total, total == 1 ? "" : "s");
	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++) {
		if (counts[outcome]) {
			sayf(line, "%s %zu %s", separator, counts[outcome], outcome_name(outcome));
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
			 struct words *line)
{
	for (enum cause cause = 0; cause < CAUSE_END; cause++)
		causes[cause].cause = cause;
	qsort(causes, CAUSE_END, sizeof(*causes), most_first);
	for (size_t i = 0; i < CAUSE_END && causes[i].count; i++)
		sayf(line, "%s %zu %s", i ? "," : "Causes:", causes[i].count,
		     cause_name(causes[i].cause));
	if (line->length)
		print_line(listing, line);
}

/* By nearest rank, found byte by byte from the top. Sorting varied times costs `conns` 4%. */
static uint64_t percentile_ns(const struct tally *tally, unsigned int percent)
{
	uint64_t rank = ((uint64_t)tally->setup_count * percent + 99) / 100, found = 0;

	for (int shift = 24; shift >= 0; shift -= 8) {
		size_t counts[256] = {}, byte = 0;

		for (size_t i = 0; i < tally->setup_count; i++)
			if (tally->setups_us[i] >> shift >> 8 == found)
				counts[tally->setups_us[i] >> shift & 0xff]++;
		while (rank > counts[byte])
			rank -= counts[byte++];
		found = found << 8 | byte;
	}
	return found * RDMT_NS_PER_US;
}

static void print_setup_times(const struct listing *listing, const struct tally *tally,
			      struct words *line)
{
	if (!tally->setup_count)
		return;
	say(line, "Set-up time: median ");
	say_duration(line, percentile_ns(tally, 50));
	say(line, ", 99th percentile ");
	say_duration(line, percentile_ns(tally, 99));
	print_line(listing, line);
}

static void print_caveats(const struct listing *listing, const struct tally *tally,
			  struct words *line)
{
	if (tally->unseen) {
		sayf(line, "%zu repeated an earlier end's trouble, and %s only counted.",
		     tally->unseen, tally->unseen == 1 ? "was" : "were");
		print_line(listing, line);
	}
	/* Without this line, `closed` would pass for healthy. */
	if (tally->unobserved) {
		sayf(line, "Transfers of %zu were not observed and may have failed; ",
		     tally->unobserved);
		say(line, "`rdmatrace watch` or `conns -- COMMAND` observes them.");
		print_line(listing, line);
	}
	if (tally->incomplete) {
		sayf(line, "* Events of %zu may be missing.", tally->incomplete);
		print_line(listing, line);
	}
}

void print_summary(const struct listing *listing)
{
	struct tally tally = {};
	struct words line;

	words_cut(&line, 0);
	if (!listing->count) {
		say(&line, listing->style.filtered ? "No connection matches." : "No connections.");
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
