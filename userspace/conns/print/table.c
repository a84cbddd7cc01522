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

/* Hashes everything that a row says about its ends. Ends that agree in all of it share a row. */
static uint64_t row_key(const struct end *end)
{
	const unsigned int fields = KEY_LOAD | KEY_DEV | KEY_OWNER | KEY_SRC | KEY_SRC_PORT |
				    KEY_DST | KEY_DST_PORT | KEY_DLID | KEY_PROGRESS | KEY_VERDICT |
				    KEY_DETAILS;

	if (end->storm)
		return hash_number(0, (uintptr_t)end->storm);
	/* A direct end has no service's port that would tell one job's from another's. */
	return end_key(end, fields | (end->direct ? KEY_JOB : 0));
}

static bool same_job(const struct end *a, const struct end *b)
{
	return !strcmp(end_job(a) ?: "", end_job(b) ?: "") && a->uid_plus_one == b->uid_plus_one;
}

static void add_nvme_queue(struct row *row, uint16_t qid_plus_one)
{
	if (qid_plus_one && (!row->lowest_qid_plus_one || qid_plus_one < row->lowest_qid_plus_one))
		row->lowest_qid_plus_one = qid_plus_one;
	if (qid_plus_one > row->highest_qid_plus_one)
		row->highest_qid_plus_one = qid_plus_one;
}

static void add_to_row(struct row *row, const struct end *end)
{
	uint64_t unseen = end_unseen(end);
	uint64_t last_ns = unseen ? end->storm->last->start_real_ns : end->start_real_ns;

	if (!row->first)
		row->start_real_ns = end->start_real_ns;
	if (last_ns > row->start_real_ns + row->span_ns)
		row->span_ns = last_ns - row->start_real_ns;
	row->pids_differ |= row->first && end->pid != row->first->pid;
	row->pids_differ |= unseen && end->pid != end->storm->last->pid;
	row->jobs_differ |= row->first && !same_job(end, row->first);
	row->jobs_differ |= unseen && !same_job(end, end->storm->last);
	add_nvme_queue(row, end->nvme_qid_plus_one);
	if (!row->first || (end->storm && end->storm->example == end))
		row->first = end;
	row->last = end;
	row->count += 1 + unseen;
	row->retries += end->now.retries;
	if (end->setup_us > row->slowest_setup_us)
		row->slowest_setup_us = end->setup_us;
}

/* Adds @other, which began no earlier, to the row's counts and ranges. */
static void row_absorb(struct row *row, const struct row *other)
{
	uint64_t last_ns = other->start_real_ns + other->span_ns;

	if (last_ns > row->start_real_ns + row->span_ns)
		row->span_ns = last_ns - row->start_real_ns;
	row->pids_differ = true;
	row->jobs_differ |= other->jobs_differ || !same_job(row->first, other->first);
	add_nvme_queue(row, other->lowest_qid_plus_one);
	add_nvme_queue(row, other->highest_qid_plus_one);
	row->count += other->count;
	row->retries += other->retries;
	if (other->slowest_setup_us > row->slowest_setup_us)
		row->slowest_setup_us = other->slowest_setup_us;
}

struct row *fold(const struct listing *listing, size_t *row_count)
{
	/* Pages that no row reaches are never touched, so the worst case costs nothing. */
	struct row *rows = rdmt_alloc(listing->count + 1, sizeof(*rows));
	struct hash_table by_likeness = {};

	*row_count = 0;
	for (size_t i = 0; i < listing->count; i++) {
		uint64_t hash = row_key(listing->ends[i]);
		struct row *row = hash_first(&by_likeness, hash);

		if (!row) {
			row = &rows[(*row_count)++];
			if (!listing->style.verbose)
				hash_add(&by_likeness, &row->link, hash);
		}
		add_to_row(row, listing->ends[i]);
	}
	hash_clear(&by_likeness, NULL);
	return rows;
}

/* Folds the rows of many hosts that failed alike, so that the one that differs stands out. */

/* Two hosts are usually the two ends of something, and their rows say more than one would. */
#define HOSTS_MIN	3

/* What failures must share to be equal. Addresses, devices and jobs are each host's own. */
#define SAME_FAILURE	(KEY_VERDICT | KEY_OWNER | KEY_SERVICE_PORT | KEY_DST_PORT)

struct group {
	struct hash_link link;
	struct spread spread;
	struct row *row;	/* the one that stands for all */
};

static void count_once(struct hash_table *seen, struct examples *examples, uint64_t hash,
		       const struct end *end)
{
	if (!hash_set_add(seen, hash_number(hash, (uintptr_t)examples)))
		return;
	if (examples->count < SPREAD_EXAMPLES)
		examples->ends[examples->count] = end;
	examples->count++;
}

static void note_place(struct hash_table *seen, struct spread *spread, const struct end *end)
{
	count_once(seen, &spread->hosts, host_key(end->load->source), end);
	if (end->dst.family || end_peer_lid(end))
		count_once(seen, &spread->peers, peer_address_key(end), end);
}

void fold_hosts(struct row *rows, size_t *row_count)
{
	struct group **group_of = rdmt_alloc(*row_count + 1, sizeof(struct group *));
	struct hash_table groups = {}, seen = {};
	size_t kept = 0;

	for (size_t i = 0; i < *row_count; i++) {
		const struct end *end = rows[i].first;

		if (!end->verdict.rule && !end_failed(end))
			continue;
		group_of[i] = hash_get(&groups, end_key(end, SAME_FAILURE), sizeof(struct group));
		note_place(&seen, &group_of[i]->spread, end);
	}
	for (size_t i = 0; i < *row_count; i++) {
		struct group *group = group_of[i];

		if (group && group->row) {
			row_absorb(group->row, &rows[i]);
			continue;
		}
		rows[kept] = rows[i];
		if (group && group->spread.hosts.count >= HOSTS_MIN) {
			group->row = &rows[kept];
			group->row->spread = rdmt_alloc(1, sizeof(struct spread));
			*group->row->spread = group->spread;
		}
		kept++;
	}
	*row_count = kept;
	hash_clear(&seen, free);
	hash_clear(&groups, free);
	free(group_of);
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
