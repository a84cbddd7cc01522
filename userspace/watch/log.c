// SPDX-License-Identifier: GPL-2.0
/*
 * Prints verdicts as they come, each on one line that stands alone. So that a storm does not bury
 * the rest, only the first verdict of a kind is printed at once, and those that follow as a count.
 * Kinds beyond KINDS_MAX are only counted; see struct log_tally. JSON and -v print every verdict.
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
		if (!buf_add_address(line, &end->src, /* with_port= */ true))
			buf_add(line, "-");
		buf_addf(line, " %s ", arrows[end->role] ?: "--");
		if (!buf_add_address(line, &end->dst, /* with_port= */ true))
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
	if (!buf_add_dev(line, end_dev(end), /* port= */ 0))
		buf_add(line, "-");
	buf_addf(line, " %s%s%s ", red ? COLOR_RED : "", cause_name(end->verdict.rule->cause),
		 red ? COLOR_PLAIN : "");
	heading = line->length;
	buf_add_who(line, end);
	if (explain(&sentence, end, /* brief= */ true))
		buf_addf(line, ": %s%s", end->verdict.likely ? "Likely: " : "", sentence.text);
	if (advise(&sentence, end))
		buf_addf(line, " Next: %s", sentence.text);
	return heading;
}

/* The time between counts. The first comes soon, so that a single burst is known in full. */
#define FIRST_GAP_NS	(2 * RDMT_NS_PER_SECOND)
#define GAP_NS		(60 * RDMT_NS_PER_SECOND)
#define KINDS_MAX	4	/* in one family */

/* Pids and QP numbers differ on each try, as does a client's port, which KEY_SRC_PORT omits. */
#define SAME_FAMILY	(KEY_LOAD | KEY_DEV | KEY_CAUSE)
#define SAME_KIND	(SAME_FAMILY | KEY_RULE | KEY_OWNER | KEY_JOB | KEY_DST | KEY_DLID | \
			 KEY_SERVICE_PORT | KEY_SRC_PORT)

/*
 * Verdicts that are counted together. A family has one cause on one device. Its first few kinds,
 * each with one owner and one peer, are counted apart; the family itself counts all others.
 */
struct log_tally {
	struct hash_link link;
	struct log_tally *next;
	struct log_tally *family;	/* NULL if this is a family */
	unsigned int kinds;		/* in a family: how many kinds it has */
	uint64_t printed_ns;
	uint64_t gap_ns;	/* from then until a count may be printed */

	/* The verdicts that have come since printed_ns. */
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

static void print_tally(struct verdict_log *log, struct log_tally *tally)
{
	const char *rest = tally->line + tally->heading;
	bool is_family = !tally->family;
	struct strbuf count = {};

	if (tally->count > 1) {
		buf_addf(&count, "x%" PRIu64 " %s since ", tally->count,
			 is_family ? "others" : "more");
		buf_add_time(&count, tally->first_real_ns);
		buf_add(&count, ", the last: ");
	}
	put_priority(log, tally->priority);
	rdmt_output_add(&log->output, tally->line, tally->heading);
	rdmt_output_add(&log->output, count.text, count.length);
	rdmt_output_add(&log->output, rest, strlen(rest));
	rdmt_output_add(&log->output, "\n", 1);
	tally->count = 0;
	tally->printed_ns = log->now_ns;
}

/* Counts the verdict, and keeps its line as the last one. */
static void count_in(struct verdict_log *log, struct log_tally *tally, const struct end *end)
{
	uint64_t real_ns = end_real_ns(end, end->last_ns);
	struct strbuf line;

	if (!tally->count++ || real_ns < tally->first_real_ns)
		tally->first_real_ns = real_ns;
	tally->priority = journal_priority(end);
	tally->heading = write_line(&line, end, log->style.color);
	free(tally->line);
	tally->line = rdmt_copy(line.text, line.length + 1);
}

/*
 * Notes when the tally next needs tidy(). Only a waiting count sets due_ns and so wakes the
 * reader; forgetting an idle tally can wait for the next verdict.
 */
static void schedule(struct verdict_log *log, const struct log_tally *tally)
{
	uint64_t ns = tally->printed_ns + (tally->count ? tally->gap_ns : GAP_NS);

	if (tally->count)
		log->due_ns = rdmt_earlier(log->due_ns, ns);
	/* There is a count to print, or a tally to forget; but a family outlasts its kinds. */
	if ((tally->count || !tally->kinds) && ns < log->tidy_ns)
		log->tidy_ns = ns;
}

static struct log_tally *add_tally(struct verdict_log *log, uint64_t hash, struct log_tally *family)
{
	struct log_tally *tally = rdmt_alloc(1, sizeof(*tally));

	tally->family = family;
	tally->printed_ns = log->now_ns;
	tally->gap_ns = FIRST_GAP_NS;
	tally->next = log->tallies;
	log->tallies = tally;
	hash_add(&log->by_key, &tally->link, hash);
	if (family)
		family->kinds++;
	return tally;
}

static void add_line(struct verdict_log *log, const struct end *end)
{
	struct log_tally *family = hash_first(&log->by_key, end_key(end, SAME_FAMILY)) ?:
				   add_tally(log, end_key(end, SAME_FAMILY), /* family= */ NULL);
	struct log_tally *kind = hash_first(&log->by_key, end_key(end, SAME_KIND));
	bool starts_kind = !kind && family->kinds < KINDS_MAX;

	if (starts_kind)
		kind = add_tally(log, end_key(end, SAME_KIND), family);
	count_in(log, kind ?: family, end);
	if (starts_kind)
		print_tally(log, kind);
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

static void forget(struct verdict_log *log, struct log_tally **place)
{
	struct log_tally *tally = *place;

	*place = tally->next;
	if (tally->family)
		tally->family->kinds--;
	hash_remove(&log->by_key, &tally->link);
	free(tally->line);
	free(tally);
}

/*
 * Prints the counts that are due, and forgets idle tallies. The list is newest first, so a family
 * comes after its kinds, and can be forgotten in the same pass.
 */
static void tidy(struct verdict_log *log, bool everything)
{
	struct log_tally **place = &log->tallies, *tally;

	log->tidy_ns = UINT64_MAX;
	log->due_ns = 0;
	while ((tally = *place)) {
		uint64_t age_ns = log->now_ns - tally->printed_ns;

		if (tally->count && (everything || age_ns >= tally->gap_ns)) {
			print_tally(log, tally);
			tally->gap_ns = GAP_NS;
			age_ns = 0;
		}
		if (everything || (age_ns >= GAP_NS && !tally->kinds)) {
			forget(log, place);
			continue;
		}
		schedule(log, tally);
		place = &tally->next;
	}
}

void log_advance(struct verdict_log *log, uint64_t now_ns)
{
	log->now_ns = now_ns;
	if (now_ns >= log->tidy_ns)
		tidy(log, /* everything= */ false);
}

bool log_close(struct verdict_log *log)
{
	tidy(log, /* everything= */ true);
	hash_clear(&log->by_key, NULL);
	return rdmt_output_close(&log->output);
}
