// SPDX-License-Identifier: GPL-2.0
/* rdmatrace watch: prints and counts each verdict, soon after its evidence has come. */
#include <unistd.h>

#include "cli/cli.h"
#include "conns/conns.h"
#include "conns/track/end.h"
#include "conns/track/track.h"
#include "host/host.h"
#include "input/input.h"
#include "watch/watch.h"

#define WARNING_GAP_NS	(60 * RDMT_NS_PER_SECOND)
#define METRICS_GAP_NS	RDMT_NS_PER_SECOND
/* Records wait so long to be saved. Each write is compressed by itself, so few are better. */
#define SAVING_DELAY_NS	(500 * RDMT_NS_PER_MS)
/* One end stands for all of a call's failures. While they go on, it is told again so often. */
#define CALL_GAP_NS	(60 * RDMT_NS_PER_SECOND)
/* Older failures in the history are printed but not counted, or they would page somebody now. */
#define COUNTED_AGE_NS	(300 * RDMT_NS_PER_SECOND)

struct watch {
	const struct rdmt_options *options;
	struct pipeline pipeline;
	struct agenda agenda;
	struct rdmt_writer *writer;
	struct rdmt_sample_store samples;
	uint64_t now_ns;		/* monotonic; UTC in a replay, which has many hosts */
	uint64_t quiet_until_ns;	/* about lost events */
	uint64_t save_ns;		/* when the waiting records are written, or 0 */
	uint64_t announced;
	uint64_t start_ns;		/* monotonic; 0 in a replay */
	bool since_has_passed;		/* at the start; still so if the clock is set back */
	bool outlives_log;		/* the service saves captures without a journal too */
	bool record_is_recent;		/* --since does not leave out the record at hand */

	struct metrics metrics;
	struct metrics_file metrics_file;
	uint64_t next_metrics_ns;	/* they are not written before this */
	bool metrics_changed;
	bool probes_changed;

	struct verdict_log log;
};

static bool has_enough(const struct watch *watch)
{
	return watch->options->count && watch->announced >= watch->options->count;
}

/* What an end did before --since is noted in silence, so that it is not news later either. */
static bool is_recent(const struct watch *watch, const struct end *end)
{
	return !(watch->options->filter->given & RDMT_BY_SINCE & ~end->matched);
}

static bool is_news_to_metrics(const struct watch *watch, const struct end *end)
{
	const struct clue *clue = end_rule_clue(end);

	return !watch->options->input.history || end->last_ns + COUNTED_AGE_NS > watch->start_ns ||
	       (clue && clue->mono_ns + COUNTED_AGE_NS > watch->start_ns);
}

static bool has_news(const struct watched *watched)
{
	const struct end *end = watched->end;

	/* Only a snapshot has shown it, so its trouble is older than the input. */
	if (end->last_is_snapshot && !end->steps_seen && !end->clues)
		return false;
	if (!end->verdict.rule || !watched->announced ||
	    watched->announced->cause != end->verdict.rule->cause)
		return end->verdict.rule;
	if (end->role != ROLE_CALL)
		return false;
	/* An end whose failures were all taken back has begun anew with the next. */
	return end->start_ns > watched->announced_ns ||
	       (call_failed_last(end) && end->last_ns >= watched->announced_ns + CALL_GAP_NS);
}

static void announce(struct watch *watch, struct watched *watched)
{
	struct end *end = watched->end;

	if (!has_news(watched))
		return;
	if (is_recent(watch, end) &&
	    (!rdmt_end_is_chosen(end, watch->options->filter) || has_enough(watch)))
		return;
	watched->announced = end->verdict.rule;
	watched->announced_ns = end->last_ns;
	if (!is_recent(watch, end))
		return;
	watch->announced++;
	if (is_news_to_metrics(watch, end))
		metrics_count_failure(&watch->metrics, end);
	if (watch->options->print)
		log_add(&watch->log, end);
}

/* @settled: no further record of the end is expected. */
static void count(struct watch *watch, struct watched *watched, bool settled)
{
	const struct end *end = watched->end;
	bool wanted = is_recent(watch, end) && rdmt_end_is_chosen(end, watch->options->filter);

	watch->metrics_changed = true;
	if (end->setup_us && !watched->setup_counted) {
		watched->setup_counted = true;
		if (wanted)
			metrics_count_setup(&watch->metrics, end);
	}
	if (!settled || watched->outcome_counted || !end_is_of_connection(end) ||
	    end->verdict.outcome == OUTCOME_CONNECTING ||
	    end->verdict.outcome == OUTCOME_ESTABLISHED)
		return;
	watched->outcome_counted = true;
	if (wanted)
		metrics_count_outcome(&watch->metrics, end);
}

static void judge(struct watch *watch, struct watched *due)
{
	struct connection alone = { .ends = due->end, .end_count = 1 };
	struct connection *connection = due->end->connection ?: &alone;
	bool is_over = end_is_over(due->end);
	bool is_quiet = watch->now_ns - due->changed_ns >= JUDGING_DELAY_NS;

	connection_judge(&watch->pipeline, connection);
	for (struct end *end = connection->ends; end; end = end->next) {
		struct watched *watched = agenda_entry(&watch->agenda, end);

		if (!watched->has_clue)
			announce(watch, watched);
	}
	if (!watch->metrics_file.path)
		return;
	count(watch, due, is_over && is_quiet);
	/* A sample may yet turn a close into a failure. */
	if (is_over && !is_quiet && watch->now_ns < UINT64_MAX)
		agenda_judge_later(&watch->agenda, due, watch->now_ns, false);
}

static void let_time_pass(struct watch *watch, uint64_t now_ns)
{
	struct watched *due;

	if (now_ns > watch->now_ns)
		watch->now_ns = now_ns;
	log_advance(&watch->log, watch->now_ns);
	while ((due = agenda_take_due(&watch->agenda, watch->now_ns)))
		judge(watch, due);
}

static void note_change(struct watch *watch, struct end *end, bool has_clue)
{
	struct watched *watched = agenda_entry(&watch->agenda, end);

	/* A record that is not the end's own, such as a sample, can make it fail too. */
	if (watch->record_is_recent)
		end->matched |= RDMT_BY_SINCE;
	watched->changed_ns = watch->now_ns;
	agenda_judge_later(&watch->agenda, watched, watch->now_ns, has_clue);
}

static void note_clue(void *consumer, struct end *end)
{
	note_change(consumer, end, true);
}

static void take_finished(void *consumer, struct connection *connection)
{
	struct watch *watch = consumer;

	for (struct end *end = connection->ends; end; end = end->next) {
		struct watched *watched = agenda_entry(&watch->agenda, end);

		announce(watch, watched);
		if (watch->metrics_file.path)
			count(watch, watched, true);
		agenda_remove(&watch->agenda, watched);
	}
	connection_free(connection);
}

static void count_open(struct watch *watch)
{
	const struct end *end;

	metrics_forget_open(&watch->metrics);
	TAILQ_FOREACH(end, &watch->pipeline.tracker.open, queue)
		if (end_was_connected(end) && !end->ended_ns &&
		    !end_failed(end) && !end->last_before_horizon &&
		    rdmt_end_is_chosen(end, watch->options->filter))
			metrics_count_open(&watch->metrics, end);
}

/* After a failure they stay changed, so that the write is tried again. */
static bool write_metrics(struct watch *watch)
{
	if (watch->probes_changed && watch->options->input.follow)
		metrics_count_missing_probes(&watch->metrics);
	watch->probes_changed = false;
	watch->metrics_changed = !metrics_file_write(&watch->metrics_file, &watch->metrics);
	watch->next_metrics_ns = watch->now_ns + METRICS_GAP_NS;
	return !watch->metrics_changed;
}

static void note_loss(struct watch *watch, const struct rdmatrace_gap *gap)
{
	watch->metrics.events_lost += le64_to_cpu(gap->count);
	if (watch->now_ns < watch->quiet_until_ns)
		return;
	rdmt_report("events were lost, so failures may be missing");
	watch->quiet_until_ns = watch->now_ns + WARNING_GAP_NS;
}

static bool log_has_ended(const struct watch *watch)
{
	return (watch->log.output.error && !watch->outlives_log) || has_enough(watch);
}

/* This and rest() return false when it is time to stop. */
static bool take(struct watch *watch, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmt_filter *filter = watch->options->filter;
	unsigned int met = filter->given ? rdmt_filter_met(filter, item) : 0;
	bool live = watch->options->input.follow;
	struct end *end;

	let_time_pass(watch, le64_to_cpu(live ? event->header->mono_ns : event->header->real_ns));
	if (watch->since_has_passed && le64_to_cpu(event->header->mono_ns) >= watch->start_ns)
		met |= RDMT_BY_SINCE;
	watch->record_is_recent = !(filter->given & RDMT_BY_SINCE & ~met) &&
				  event->type != RDMATRACE_CONN_OPEN;
	end = rdmt_add_matching(&watch->pipeline, item, met);
	/* Some causes need no clue, such as a slow resolution. */
	if (end && !rdmt_event_is_snapshot(event))
		note_change(watch, end, false);
	else if (end && end->setup_us && !end->steps_seen)
		agenda_entry(&watch->agenda, end)->setup_counted = true;

	if (event->type == RDMATRACE_LOST && watch->record_is_recent)
		note_loss(watch, event->body);
	watch->probes_changed |= event->type == RDMATRACE_LOST ||
				 event->type == RDMATRACE_TRACER_EVENT;
	watch->metrics_changed |= watch->probes_changed || event->type == RDMATRACE_CONN_OPEN;
	rdmt_sample_store_add(&watch->samples, event);
	if (watch->writer && !watch->save_ns)
		watch->save_ns = rdmt_monotonic_ns() + SAVING_DELAY_NS;
	return (!watch->writer || rdmt_writer_add(watch->writer, item)) && !log_has_ended(watch);
}

/* Returns when there is next something to do without an event, or 0 if never. */
static uint64_t catch_up(struct watch *watch, uint64_t now_ns)
{
	uint64_t wake_ns;

	let_time_pass(watch, now_ns);
	pipeline_advance(&watch->pipeline, rdmt_source_at(0), watch->now_ns);
	log_advance(&watch->log, watch->now_ns);
	wake_ns = rdmt_earlier(agenda_due_ns(&watch->agenda), watch->log.due_ns);
	if (!watch->metrics_file.path || !watch->metrics_changed)
		return wake_ns;
	if (watch->now_ns >= watch->next_metrics_ns) {
		count_open(watch);
		if (write_metrics(watch))
			return wake_ns;
	}
	return rdmt_earlier(wake_ns, watch->next_metrics_ns);
}

static bool rest(struct watch *watch, struct rdmt_input *input)
{
	bool live = watch->options->input.follow;
	uint64_t wake_ns = live ? catch_up(watch, rdmt_input_complete_ns(input)) : 0;

	if (watch->save_ns && (!live || rdmt_monotonic_ns() >= watch->save_ns)) {
		watch->save_ns = 0;
		if (!rdmt_writer_flush(watch->writer))
			return false;
	}
	if (live)
		rdmt_input_wake_at(input, rdmt_earlier(wake_ns, watch->save_ns));
	rdmt_output_flush(&watch->log.output);
	return !log_has_ended(watch);
}

static void run(struct watch *watch, struct rdmt_input *input)
{
	const struct pipeline_setup setup = {
		.keep_timelines = watch->options->verbose,
		.consume = take_finished,
		.changed = note_clue,
		.consumer = watch,
	};
	enum rdmt_input_result result;
	struct rdmt_item item;

	agenda_init(&watch->agenda);
	pipeline_init(&watch->pipeline, &setup);
	/* A port's trouble can be laid at the right door only if all its connections are known. */
	if (watch->options->input.follow)
		rdmt_input_insert_snapshot(input);
	while ((result = rdmt_input_next(input, &item)) != RDMT_INPUT_END)
		if (result == RDMT_INPUT_EVENT ? !take(watch, &item) : !rest(watch, input))
			break;
	count_open(watch);
	pipeline_flush(&watch->pipeline);
	agenda_free(&watch->agenda);
	pipeline_free(&watch->pipeline);
}

/* The metrics come first, so that a bad path for them leaves no capture, which would be a run. */
static bool open_outputs(struct watch *watch)
{
	const struct rdmt_options *options = watch->options;
	const struct listing_style style = { .verbose = options->verbose, .color = options->color };
	struct metrics_file *metrics_file = &watch->metrics_file;

	log_init(&watch->log, style, options->json);
	metrics_file->path = options->metrics_path;
	watch->metrics.start_real_ns = options->input.follow ? rdmt_now_ns() : 0;
	watch->probes_changed = true;
	if (metrics_file->path && !(metrics_file_may_replace(metrics_file) && write_metrics(watch)))
		return false;
	if (options->save_path) {
		watch->writer = rdmt_writer_open(options->save_path, &options->rotation, NULL);
		if (!watch->writer)
			return false;
	}
	/* Stand-ins would not fit the history. */
	if (options->input.follow && !options->redact)
		rdmt_sample_store_open(&watch->samples);
	/* The capture may have been given the same name. */
	return !metrics_file->path || metrics_file_may_replace(metrics_file);
}

static struct rdmt_input *open_input(struct watch *watch)
{
	const struct rdmt_filter *filter = watch->options->filter;
	static struct rdmt_input_request setup;

	setup = watch->options->input;
	if (setup.follow) {
		watch->start_ns = rdmt_monotonic_ns();
		watch->since_has_passed = filter->given & RDMT_BY_SINCE &&
					  filter->since_ns <= rdmt_now_ns();
		watch->outlives_log = watch->options->save_path && watch->options->print &&
				      stdout_is_journal();
	}
	setup.writes_stdout &= !watch->outlives_log;
	return rdmt_input_open(&setup, RDMT_BY_TIME);
}

void rdmt_watch_check(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->input.packets, "watch does not look at packets");
	rdmt_refuse_if(options->layout, "watch does not take --format");
	rdmt_refuse_if(options->metrics_path &&
		       (!*options->metrics_path || !strcmp(options->metrics_path, "-")),
		       "--metrics needs the name of a file");
}

int rdmt_watch_run(const struct rdmt_options *options)
{
	static struct watch watch;
	struct rdmt_input *input;
	bool fine;
	int status;

	watch.options = options;
	input = open_input(&watch);
	if (!input)
		return RDMT_EXIT_FAILED;
	fine = open_outputs(&watch);
	if (fine) {
		if (options->input.follow && !options->input.child_argv && isatty(STDERR_FILENO))
			rdmt_report("watching for failures; press Ctrl-C to stop");
		run(&watch, input);
		fine = !options->metrics_path || write_metrics(&watch);
	}
	fine &= log_close(&watch.log);
	fine &= !watch.writer || rdmt_writer_close(watch.writer);
	rdmt_sample_store_close(&watch.samples);
	metrics_free(&watch.metrics);
	status = rdmt_input_close(input);
	return fine ? status : RDMT_EXIT_FAILED;
}
