// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conns/print/print.h"
#include "conns/rules/rules.h"
#include "util/util.h"
#include "watch/watch.h"

#define ERR	"<3>"
#define WARNING	"<4>"
#define NOTICE	"<5>"

/* Every program of a service inherits JOURNAL_STREAM, even if its own output goes elsewhere. */
bool stdout_is_journal(void)
{
	const char *journal = getenv("JOURNAL_STREAM");
	struct stat status;
	char ours[48];

	if (!journal || fstat(STDOUT_FILENO, &status))
		return false;
	snprintf(ours, sizeof(ours), "%llu:%llu", (unsigned long long)status.st_dev,
		 (unsigned long long)status.st_ino);
	return !strcmp(journal, ours);
}

/* The end must have a cause. */
static const char *journal_priority(const struct end *end)
{
	if (!end_failed(end))
		return NOTICE;
	return end->verdict.likely ? WARNING : ERR;
}

static void buf_add_where(struct strbuf *line, const struct end *end)
{
	const struct dev_name *dev = end_dev(end);
	const char *host = end->load->source->host;

	if (!buf_add_word(line, host, strlen(host)))
		buf_add(line, "-");
	buf_add(line, " ");
	if (!dev || !buf_add_word(line, dev->text, dev->length))
		buf_add(line, "-");
}

static void buf_add_who(struct strbuf *line, const struct end *end)
{
	if (!buf_add_process(line, end->owner, sizeof(end->owner), end->pid))
		buf_add(line, "-");
	if (end->src.family || end->dst.family) {
		buf_add(line, " ");
		if (!buf_add_address(line, &end->src, true))
			buf_add(line, "-");
		buf_add(line, end->role == ROLE_ACTIVE ? " -> " :
			      end->role == ROLE_PASSIVE ? " <- " : " -- ");
		if (!buf_add_address(line, &end->dst, true))
			buf_add(line, "-");
	}
	if (end->qpn)
		buf_addf(line, " qpn=%u", end->qpn);
	if (end_job(end))
		buf_addf(line, " job=%s", end_job(end));
}

/*
 * Replaces the line. The end must have a cause. Returns the length of the heading, which has
 * the time, the host, the device and the cause.
 */
static size_t buf_add_notice(struct strbuf *line, const struct end *end, bool color)
{
	bool red = color && end_failed(end);
	struct strbuf sentence;
	size_t heading;

	buf_clear(line);
	buf_add_time(line, notice_time(end));
	buf_add(line, " ");
	buf_add_where(line, end);
	buf_addf(line, " %s%s%s ", red ? COLOR_RED : "", cause_name(end->verdict.rule->cause),
		 red ? COLOR_PLAIN : "");
	heading = line->length;
	buf_add_who(line, end);
	if (explain(&sentence, end, true))
		buf_addf(line, ": %s%s", end->verdict.likely ? "Likely: " : "", sentence.text);
	if (advise(&sentence, end))
		buf_addf(line, " Next: %s", sentence.text);
	return heading;
}

/* The first count comes soon, so that a single burst is known in full. */
#define FIRST_GAP_NS	(2 * RDMT_NS_PER_SECOND)
#define GAP_NS		(60 * RDMT_NS_PER_SECOND)
#define KINDS_MAX	4

/* Process ids, QP numbers and the client's port are left out: they differ on each try. */
#define SAME_FAMILY	(KEY_LOAD | KEY_DEV | KEY_CAUSE)
#define SAME_KIND	(SAME_FAMILY | KEY_RULE | KEY_OWNER | KEY_JOB | KEY_DST | KEY_DLID | \
			 KEY_SERVICE_PORT | KEY_SRC_PORT)

/*
 * Verdicts that are counted together. A family has one cause on one device. Its first few kinds,
 * each with one owner and one peer, are counted apart; the family itself counts all others.
 */
struct repeat {
	struct hash_link link;
	struct repeat *next;
	struct repeat *family;	/* NULL if this is a family */
	unsigned int kinds;	/* in a family: how many kinds it has */
	uint64_t printed_ns;
	uint64_t gap_ns;	/* from then until a count may be printed */

	/* The verdicts that have come since. */
	uint64_t count;
	uint64_t first_real_ns;
	const char *priority;	/* this and the line are those of the last verdict */
	char *line;
	size_t heading;
};

void log_init(struct verdict_log *log, struct listing_style style, bool json)
{
	log->style = style;
	log->json = json;
	log->to_journal = stdout_is_journal();
	rdmt_output_init(&log->output, STDOUT_FILENO, "standard output");
}

static void put(struct verdict_log *log, const char *text, size_t length)
{
	memcpy(rdmt_output_reserve(&log->output, length), text, length);
	log->output.used += length;
}

static void put_priority(struct verdict_log *log, const char *priority)
{
	if (log->to_journal)
		put(log, priority, strlen(priority));
}

static void print_repeat(struct verdict_log *log, struct repeat *repeat)
{
	const char *rest = repeat->line + repeat->heading;
	struct strbuf count;

	buf_clear(&count);
	if (repeat->count > 1) {
		buf_addf(&count, "x%" PRIu64 " %s since ", repeat->count,
			 repeat->family ? "more" : "others");
		buf_add_time(&count, repeat->first_real_ns);
		buf_add(&count, ", the last: ");
	}
	put_priority(log, repeat->priority);
	put(log, repeat->line, repeat->heading);
	put(log, count.text, count.length);
	put(log, rest, strlen(rest));
	put(log, "\n", 1);
	repeat->count = 0;
	repeat->printed_ns = log->now_ns;
}

static void count_in(struct verdict_log *log, struct repeat *repeat, const struct end *end)
{
	struct strbuf line;

	if (!repeat->count++ || notice_time(end) < repeat->first_real_ns)
		repeat->first_real_ns = notice_time(end);
	repeat->priority = journal_priority(end);
	repeat->heading = buf_add_notice(&line, end, log->style.color);
	repeat->line = rdmt_realloc(repeat->line, line.length + 1, 1);
	memcpy(repeat->line, line.text, line.length + 1);
}

/*
 * Notes when the repeat next needs tidy(). Only a count that is owed sets due_ns and so wakes the
 * reader; forgetting an idle repeat can wait for the next verdict.
 */
static void schedule(struct verdict_log *log, const struct repeat *repeat)
{
	uint64_t ns = repeat->printed_ns + (repeat->count ? repeat->gap_ns : GAP_NS);

	if (repeat->count && (!log->due_ns || ns < log->due_ns))
		log->due_ns = ns;
	if ((repeat->count || !repeat->kinds) && ns < log->tidy_ns)
		log->tidy_ns = ns;
}

static struct repeat *add_repeat(struct verdict_log *log, uint64_t hash, struct repeat *family)
{
	struct repeat *repeat = rdmt_alloc(1, sizeof(*repeat));

	repeat->family = family;
	repeat->printed_ns = log->now_ns;
	repeat->gap_ns = FIRST_GAP_NS;
	repeat->next = log->repeats;
	log->repeats = repeat;
	hash_add(&log->by_likeness, &repeat->link, hash);
	if (family)
		family->kinds++;
	return repeat;
}

static void add_line(struct verdict_log *log, const struct end *end)
{
	struct repeat *family = hash_first(&log->by_likeness, end_key(end, SAME_FAMILY)) ?:
				add_repeat(log, end_key(end, SAME_FAMILY), NULL);
	struct repeat *kind = hash_first(&log->by_likeness, end_key(end, SAME_KIND));
	bool is_first = !kind && family->kinds < KINDS_MAX;

	if (is_first)
		kind = add_repeat(log, end_key(end, SAME_KIND), family);
	count_in(log, kind ?: family, end);
	if (is_first)
		print_repeat(log, kind);
	schedule(log, kind ?: family);
}

void log_add(struct verdict_log *log, const struct end *end)
{
	const struct listing listing = {
		.ends = &end, .count = 1, .style = log->style, .output = &log->output,
	};

	if (log->json) {
		put_priority(log, journal_priority(end));
		print_json(&listing);
	} else if (log->style.verbose) {
		print_table(&listing);
	} else {
		add_line(log, end);
	}
}

static void forget(struct verdict_log *log, struct repeat **place)
{
	struct repeat *repeat = *place;

	*place = repeat->next;
	if (repeat->family)
		repeat->family->kinds--;
	hash_remove(&log->by_likeness, &repeat->link);
	free(repeat->line);
	free(repeat);
}

/*
 * Prints the counts that are due, and forgets idle repeats. The list is newest first, so a family
 * comes after its kinds, and can be forgotten in the same pass.
 */
static void tidy(struct verdict_log *log, bool everything)
{
	struct repeat **place = &log->repeats, *repeat;

	log->tidy_ns = UINT64_MAX;
	log->due_ns = 0;
	while ((repeat = *place)) {
		uint64_t age_ns = log->now_ns - repeat->printed_ns;

		if (repeat->count && (everything || age_ns >= repeat->gap_ns)) {
			print_repeat(log, repeat);
			repeat->gap_ns = GAP_NS;
			age_ns = 0;
		}
		if (everything || (age_ns >= GAP_NS && !repeat->kinds)) {
			forget(log, place);
			continue;
		}
		schedule(log, repeat);
		place = &repeat->next;
	}
}

void log_advance(struct verdict_log *log, uint64_t now_ns)
{
	log->now_ns = now_ns;
	if (now_ns >= log->tidy_ns)
		tidy(log, false);
}

bool log_close(struct verdict_log *log)
{
	tidy(log, true);
	hash_clear(&log->by_likeness, NULL);
	rdmt_output_flush(&log->output);
	return !rdmt_output_failed(&log->output);
}
