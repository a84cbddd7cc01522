// SPDX-License-Identifier: GPL-2.0
/*
 * Prints verdicts as they come, each on one line that stands alone. So that a storm does not bury
 * the rest, only the first verdict of a kind is printed at once, and those that follow as a count.
 */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "watch/watch.h"

/* systemd's journal takes these at the start of a line as its priority, and removes them. */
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

static const char *journal_priority(const struct end *end)
{
	if (!end_failed(end))
		return NOTICE;
	return end->verdict.likely ? WARNING : ERR;
}

static void buf_add_who(struct strbuf *line, const struct end *end)
{
	static const char *const arrows[ROLE_END] = { [ROLE_ACTIVE] = "->", [ROLE_PASSIVE] = "<-" };

	if (!buf_add_owner(line, end))
		buf_add(line, "-");
	if (end->src.family || end->dst.family) {
		buf_add(line, " ");
		if (!buf_add_address(line, &end->src, true))
			buf_add(line, "-");
		buf_addf(line, " %s ", arrows[end->role] ?: "--");
		if (!buf_add_address(line, &end->dst, true))
			buf_add(line, "-");
	}
	if (end->qpn)
		buf_addf(line, " qpn=%u", end->qpn);
	if (end_job(end))
		buf_addf(line, " job=%s", end_job(end));
}

/*
 * Writes the end's verdict into @line. Returns the length of the heading, which has the time of
 * the end's last record, the host, the device and the cause.
 */
static size_t write_line(struct strbuf *line, const struct end *end, bool color)
{
	bool red = color && end_failed(end);
	struct strbuf sentence;
	size_t heading;

	buf_clear(line);
	buf_add_time(line, end_real_ns(end, end->last_ns));
	buf_add(line, " ");
	if (!buf_add_host(line, end->load))
		buf_add(line, "-");
	buf_add(line, " ");
	if (!buf_add_dev(line, end_dev(end), 0))
		buf_add(line, "-");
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

/* The time between counts. The first comes soon, so that a single burst is known in full. */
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
	size_t heading;		/* the count goes this far into the line */
};

void log_init(struct verdict_log *log, struct listing_style style, bool json)
{
	log->style = style;
	log->json = json;
	log->to_journal = stdout_is_journal();
	rdmt_output_create(&log->output, "-");
}

static void put_priority(struct verdict_log *log, const char *priority)
{
	if (log->to_journal)
		rdmt_output_add(&log->output, priority, strlen(priority));
}

static void print_repeat(struct verdict_log *log, struct repeat *repeat)
{
	const char *rest = repeat->line + repeat->heading;
	struct strbuf count = {};

	if (repeat->count > 1) {
		buf_addf(&count, "x%" PRIu64 " %s since ", repeat->count,
			 repeat->family ? "more" : "others");
		buf_add_time(&count, repeat->first_real_ns);
		buf_add(&count, ", the last: ");
	}
	put_priority(log, repeat->priority);
	rdmt_output_add(&log->output, repeat->line, repeat->heading);
	rdmt_output_add(&log->output, count.text, count.length);
	rdmt_output_add(&log->output, rest, strlen(rest));
	rdmt_output_add(&log->output, "\n", 1);
	repeat->count = 0;
	repeat->printed_ns = log->now_ns;
}

/* Counts the verdict, and keeps its line as the last one. */
static void count_in(struct verdict_log *log, struct repeat *repeat, const struct end *end)
{
	uint64_t real_ns = end_real_ns(end, end->last_ns);
	struct strbuf line;

	if (!repeat->count++ || real_ns < repeat->first_real_ns)
		repeat->first_real_ns = real_ns;
	repeat->priority = journal_priority(end);
	repeat->heading = write_line(&line, end, log->style.color);
	free(repeat->line);
	repeat->line = rdmt_copy(line.text, line.length + 1);
}

/*
 * Notes when the repeat next needs tidy(). Only a waiting count sets due_ns and so wakes the
 * reader; forgetting an idle repeat can wait for the next verdict.
 */
static void schedule(struct verdict_log *log, const struct repeat *repeat)
{
	uint64_t ns = repeat->printed_ns + (repeat->count ? repeat->gap_ns : GAP_NS);

	if (repeat->count)
		log->due_ns = rdmt_earlier(log->due_ns, ns);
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
	hash_add(&log->by_key, &repeat->link, hash);
	if (family)
		family->kinds++;
	return repeat;
}

static void add_line(struct verdict_log *log, const struct end *end)
{
	struct repeat *family = hash_first(&log->by_key, end_key(end, SAME_FAMILY)) ?:
				add_repeat(log, end_key(end, SAME_FAMILY), NULL);
	struct repeat *kind = hash_first(&log->by_key, end_key(end, SAME_KIND));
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
	hash_remove(&log->by_key, &repeat->link);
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
	hash_clear(&log->by_key, NULL);
	return rdmt_output_close(&log->output);
}
