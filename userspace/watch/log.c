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

/* What a line is about: an end's verdict, or with a job, what has become of that. */
struct subject {
	const struct end *end;
	const struct job *job;
	enum job_news news;
};

static const char *journal_priority(const struct subject *subject)
{
	const struct job *job = subject->job;

	if (job ? !job->trouble : !end_failed(subject->end))
		return NOTICE;
	return (job ? job->likely : subject->end->verdict.likely) ? WARNING : ERR;
}

static const char *cause_of(const struct subject *subject)
{
	enum cause cause = subject->job ? subject->job->cause : end_cause(subject->end);

	if (subject->news == JOB_RECOVERED)
		return "recovered";
	return cause == CAUSE_END ? UNKNOWN_CAUSE : cause_name(cause);
}

/* The last record of an end that is open can be hours older than what befalls its job. */
static uint64_t subject_real_ns(const struct subject *subject)
{
	const struct end *end = subject->end;

	return end_real_ns(end, subject->job && end_is_open(end) ? end->load->last_ns :
								   end->last_ns);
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

static void buf_add_verdict(struct strbuf *line, const struct end *end)
{
	struct strbuf sentence;

	buf_add_who(line, end);
	if (explain(&sentence, end, /* brief= */ true))
		buf_addf(line, ": %s%s", end->verdict.likely ? "Likely: " : "", sentence.text);
	if (advise(&sentence, end))
		buf_addf(line, " Next: %s", sentence.text);
}

static void buf_add_job_state(struct strbuf *line, const struct subject *subject)
{
	const struct job *job = subject->job;
	struct strbuf sentence;

	buf_add_owner(line, subject->end);
	buf_add(line, " job=");
	buf_add_job(line, job);
	/* A job that has just had a failure still counts as moving, which would mislead here. */
	if (subject->news != JOB_HAS_FAILED || job_is_in_trouble(job))
		buf_addf(line, " state=%s", job_state_name(job->state));
	job_explain(&sentence, job);
	buf_addf(line, ": %s%s", job->likely ? "Likely: " : "", sentence.text);
	if (subject->news != JOB_RECOVERED && job_advise(&sentence, job))
		buf_addf(line, " Next: %s", sentence.text);
}

/*
 * Writes the subject into @line. Returns the length of the heading, which has the time of
 * the end's last record, the host, the device and the cause.
 */
static size_t write_line(struct strbuf *line, const struct subject *subject, bool color)
{
	bool red = color && strcmp(journal_priority(subject), NOTICE) != 0;
	const struct end *end = subject->end;
	size_t heading;

	buf_clear(line);
	buf_add_time(line, subject_real_ns(subject));
	buf_add(line, " ");
	if (!buf_add_host(line, end->load))
		buf_add(line, "-");
	buf_add(line, " ");
	if (!buf_add_dev(line, end_dev(end), /* port= */ 0))
		buf_add(line, "-");
	buf_addf(line, " %s%s%s ", red ? COLOR_RED : "", cause_of(subject),
		 red ? COLOR_PLAIN : "");
	heading = line->length;
	if (subject->job)
		buf_add_job_state(line, subject);
	else
		buf_add_verdict(line, end);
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
	struct log_tally *family;	/* NULL if this is a family */
	unsigned int kinds;		/* in a family: how many kinds it has */
	bool goes_on;			/* it has printed a count within GAP_NS */
	struct log_queue *queue;	/* where it waits, and since when */
	uint64_t queued_ns;

	TAILQ_ENTRY(log_tally) by_age;

	/* The verdicts that have come since the last line. */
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
	TAILQ_INIT(&log->soon);
	TAILQ_INIT(&log->later);
	rdmt_output_create(&log->output, "-");
}

static void put_priority(struct verdict_log *log, const char *priority)
{
	if (log->to_journal)
		rdmt_output_add(&log->output, priority, strlen(priority));
}

/* Gives the line that stands for the tally's verdicts, with its priority but no newline. */
static void write_count(struct strbuf *line, const struct verdict_log *log,
			const struct log_tally *tally)
{
	buf_clear(line);
	buf_add(line, log->to_journal ? tally->priority : "");
	buf_add_span(line, tally->line, tally->heading);
	if (tally->count > 1) {
		buf_addf(line, "x%" PRIu64 " %s since ", tally->count,
			 tally->family ? "more" : "others");
		buf_add_time(line, tally->first_real_ns);
		buf_add(line, ", the last: ");
	}
	buf_add(line, tally->line + tally->heading);
}

static void print_tally(struct verdict_log *log, struct log_tally *tally)
{
	struct strbuf line;

	write_count(&line, log, tally);
	rdmt_output_add(&log->output, line.text, line.length);
	rdmt_output_add(&log->output, "\n", 1);
	tally->count = 0;
	log->waiting--;
}

/* Counts the verdict, and keeps its line as the last one. */
static void count_in(struct verdict_log *log, struct log_tally *tally,
		     const struct subject *subject)
{
	const struct end *end = subject->end;
	uint64_t real_ns = end->storm ? end->storm->first_real_ns : subject_real_ns(subject);
	struct strbuf line;

	if (!tally->count || real_ns < tally->first_real_ns)
		tally->first_real_ns = real_ns;
	log->waiting += !tally->count;
	tally->count += 1 + end_unlisted(end);
	tally->priority = journal_priority(subject);
	tally->heading = write_line(&line, subject, log->style.color);
	free(tally->line);
	tally->line = rdmt_copy(line.text, line.length + 1);
}

/* All tallies of a queue wait equally long, so its first is always the next that is due. */
static void enqueue(struct verdict_log *log, struct log_tally *tally, struct log_queue *queue)
{
	if (tally->queue)
		TAILQ_REMOVE(tally->queue, tally, by_age);
	TAILQ_INSERT_TAIL(queue, tally, by_age);
	tally->queue = queue;
	tally->queued_ns = log->now_ns;
}

static struct log_tally *add_tally(struct verdict_log *log, uint64_t hash, struct log_tally *family)
{
	struct log_tally *tally = hash_get(&log->by_key, hash, sizeof(*tally));

	tally->family = family;
	enqueue(log, tally, &log->later);
	if (family)
		family->kinds++;
	return tally;
}

static uint64_t key_of(const struct subject *subject, unsigned int fields)
{
	const struct job *job = subject->job;

	if (!job)
		return end_key(subject->end, fields);
	return hash_number(end_key(subject->end, fields & ~(KEY_CAUSE | KEY_RULE)),
			   subject->news << 16 | job->state << 8 | job->cause);
}

static void add_line(struct verdict_log *log, const struct subject *subject)
{
	uint64_t family_key = key_of(subject, SAME_FAMILY), key = key_of(subject, SAME_KIND);
	struct log_tally *family = hash_first(&log->by_key, family_key) ?:
				   add_tally(log, family_key, /* family= */ NULL);
	struct log_tally *tally = hash_first(&log->by_key, key);
	bool starts_kind = !tally && family->kinds < KINDS_MAX;

	if (starts_kind)
		tally = add_tally(log, key, family);
	tally = tally ?: family;
	count_in(log, tally, subject);
	if (starts_kind)
		print_tally(log, tally);
	else if (!tally->goes_on && tally->queue != &log->soon)
		enqueue(log, tally, &log->soon);
}

void log_add(struct verdict_log *log, const struct end *end)
{
	const struct listing listing = {
		.ends = &end, .count = 1, .style = log->style, .output = &log->output,
	};
	const struct subject subject = { .end = end };

	if (log->json) {
		put_priority(log, journal_priority(&subject));
		print_json(&listing);
	} else if (log->style.verbose) {
		print_table(&listing);
	} else {
		add_line(log, &subject);
	}
}

void log_add_job(struct verdict_log *log, const struct job *job, const struct end *end,
		 enum job_news news)
{
	const struct listing listing = { .style = log->style, .output = &log->output };
	const struct subject subject = { end, job, news };

	if (log->json) {
		put_priority(log, journal_priority(&subject));
		job_print_json(&listing, job);
	} else {
		add_line(log, &subject);
	}
}

static void free_tally(void *item)
{
	struct log_tally *tally = item;

	free(tally->line);
	free(tally);
}

/* Prints the count of a tally that is due. Without one it is forgotten, unless it has kinds. */
static void end_wait(struct verdict_log *log, struct log_tally *tally)
{
	tally->goes_on = tally->count;
	if (tally->count)
		print_tally(log, tally);
	if (tally->goes_on || tally->kinds) {
		enqueue(log, tally, &log->later);
		return;
	}
	if (tally->family)
		tally->family->kinds--;
	TAILQ_REMOVE(tally->queue, tally, by_age);
	hash_remove(&log->by_key, &tally->link);
	free_tally(tally);
}

static void end_waits(struct verdict_log *log, const struct log_queue *queue, uint64_t wait_ns)
{
	struct log_tally *tally, *next;

	for (tally = TAILQ_FIRST(queue); tally; tally = next) {
		if (log->now_ns - tally->queued_ns < wait_ns)
			break;
		next = TAILQ_NEXT(tally, by_age);
		end_wait(log, tally);
	}
}

void log_advance(struct verdict_log *log, uint64_t now_ns)
{
	log->now_ns = now_ns;
	end_waits(log, &log->later, GAP_NS);
	end_waits(log, &log->soon, FIRST_GAP_NS);
}

static uint64_t first_due_ns(const struct log_queue *queue, uint64_t wait_ns)
{
	return TAILQ_EMPTY(queue) ? 0 : TAILQ_FIRST(queue)->queued_ns + wait_ns;
}

/* Forgetting an idle tally wakes nobody, since it can wait for the next verdict. */
uint64_t log_due_ns(const struct verdict_log *log)
{
	if (!log->waiting)
		return 0;
	return rdmt_earlier(first_due_ns(&log->soon, FIRST_GAP_NS),
			    first_due_ns(&log->later, GAP_NS));
}

void log_flush_counts(struct verdict_log *log)
{
	struct log_tally *tally;

	end_waits(log, &log->soon, /* wait_ns= */ 0);
	TAILQ_FOREACH(tally, &log->later, by_age)
		if (tally->count)
			print_tally(log, tally);
}

static void save_queue(const struct verdict_log *log, const struct log_queue *queue, FILE *file)
{
	const struct log_tally *tally;
	struct strbuf line;

	TAILQ_FOREACH(tally, queue, by_age) {
		if (!tally->count)
			continue;
		write_count(&line, log, tally);
		fprintf(file, "%s\n", line.text);
	}
}

/* An empty line ends the saved counts. */
void log_save(const struct verdict_log *log, FILE *file)
{
	save_queue(log, &log->later, file);
	save_queue(log, &log->soon, file);
	fputc('\n', file);
}

void log_restore(struct verdict_log *log, FILE *file)
{
	char line[STRBUF_MAX + 1];

	while (fgets(line, sizeof(line), file) && *line != '\n')
		rdmt_output_add(&log->output, line, strlen(line));
}

bool log_close(struct verdict_log *log)
{
	hash_clear(&log->by_key, free_tally);
	return rdmt_output_close(&log->output);
}
