// SPDX-License-Identifier: GPL-2.0
/* rdmatrace watch: prints and counts each verdict, soon after its evidence has come. */
#include <unistd.h>

#include "cli/cli.h"
#include "watch/watch.h"

/* The warning of lost events and the file of metrics come at most so often. */
#define WARNING_GAP_NS	(60 * RDMT_NS_PER_SECOND)
#define METRICS_GAP_NS	RDMT_NS_PER_SECOND
/* Records wait so long to be saved. Each write is compressed by itself, so few are better. */
#define SAVING_DELAY_NS	(500 * RDMT_NS_PER_MS)
/* One end stands for all of a call's failures. While they go on, it is printed again so often. */
#define CALL_GAP_NS	(60 * RDMT_NS_PER_SECOND)
/* Older failures in the history are printed but not counted, or they would page somebody now. */
#define COUNTED_AGE_NS	(300 * RDMT_NS_PER_SECOND)

/* What has been printed and counted of one end. */
struct watched {
	struct hash_link by_end;
	const struct rule *announced;	/* the rule whose verdict has been printed, or NULL */
	uint64_t announced_ns;		/* the time of the end's last record then */
	bool setup_counted;
	bool outcome_counted;
};

struct watch {
	const struct rdmt_options *options;
	struct rdmt_input_request request;
	struct pipeline pipeline;
	struct hash_table watched;
	uint64_t now_ns;		/* monotonic; UTC in a replay, which has many hosts */
	uint64_t start_ns;		/* monotonic; 0 in a replay */
	bool since_has_passed;		/* at the start, so every new event meets --since */
	bool record_is_recent;		/* --since does not leave out the record at hand */

	struct verdict_log log;
	uint64_t announced;		/* the number of verdicts, for -c */
	uint64_t next_warning_ns;	/* lost events are not reported before this */
	bool outlives_log;		/* the service goes on saving if the journal goes away */

	struct rdmt_writer *writer;
	uint64_t save_ns;		/* when the waiting records are written, or 0 */
	struct rdmt_sample_store samples;

	struct metrics metrics;
	uint64_t next_metrics_ns;	/* they are not written before this */
	bool metrics_changed;
	bool probes_changed;
};

/* Verdicts */

static struct watched *watched_of(struct watch *watch, const struct end *end)
{
	return hash_get(&watch->watched, hash_pointer(end), sizeof(struct watched));
}

static bool has_enough(const struct watch *watch)
{
	return watch->options->count && watch->announced >= watch->options->count;
}

/* Returns false if all that has happened to the end lies before --since. */
static bool is_recent(const struct watch *watch, const struct end *end)
{
	return !(watch->options->filter->given & RDMT_BY_SINCE & ~end->matched);
}

static bool is_young_enough_to_count(const struct watch *watch, const struct end *end)
{
	const struct clue *clue = end_rule_clue(end);

	if (!watch->request.history || end->last_ns + COUNTED_AGE_NS > watch->start_ns)
		return true;
	return clue && clue->mono_ns + COUNTED_AGE_NS > watch->start_ns;
}

/* Returns true if the end has a cause that has not been printed yet, or is to be printed again. */
static bool has_news(const struct end *end, const struct watched *watched)
{
	/* If only a snapshot has shown the end, its trouble is older than the input. */
	if (end->last_is_snapshot && !end->steps_seen && !end->clues)
		return false;
	if (!end->verdict.rule)
		return false;
	if (!watched->announced || watched->announced->cause != end->verdict.rule->cause)
		return true;
	if (end->role != ROLE_CALL)
		return false;
	/* A call's end starts anew if it fails after all its earlier failures were taken back. */
	return end->start_ns > watched->announced_ns ||
	       (call_failed_last(end) && end->last_ns >= watched->announced_ns + CALL_GAP_NS);
}

/* Prints and counts the end's verdict, if that is new. */
static void announce(void *consumer, struct end *end)
{
	struct watch *watch = consumer;
	struct watched *watched = watched_of(watch, end);

	if (!has_news(end, watched))
		return;
	if (is_recent(watch, end) &&
	    (!rdmt_end_is_chosen(end, watch->options->filter) || has_enough(watch)))
		return;
	watched->announced = end->verdict.rule;
	watched->announced_ns = end->last_ns;
	/* A verdict from before --since is only noted, so that it is not printed later either. */
	if (!is_recent(watch, end))
		return;
	watch->announced++;
	if (is_young_enough_to_count(watch, end))
		metrics_count_failure(&watch->metrics, end);
	if (watch->options->print)
		log_add(&watch->log, end);
}

/* Counts the end's setup time and its outcome, each once. The outcome waits until @settled. */
static void count(void *consumer, struct end *end, bool settled)
{
	struct watch *watch = consumer;
	struct watched *watched = watched_of(watch, end);
	bool wanted = is_recent(watch, end) && rdmt_end_is_chosen(end, watch->options->filter);

	watch->metrics_changed = true;
	if (end->setup_us && !watched->setup_counted) {
		watched->setup_counted = true;
		if (wanted)
			metrics_count_setup(&watch->metrics, end);
	}
	if (!settled || watched->outcome_counted || !end_is_of_connection(end))
		return;
	watched->outcome_counted = !end_is_still_open(end);
	if (watched->outcome_counted && wanted)
		metrics_count_outcome(&watch->metrics, end);
}

/* A record that is not the end's own, such as a sample, can make its failure recent too. */
static void note_clue(void *consumer, struct end *end)
{
	const struct watch *watch = consumer;

	if (watch->record_is_recent)
		end->matched |= RDMT_BY_SINCE;
}

static void take_finished(void *consumer, struct connection *connection)
{
	struct watch *watch = consumer;

	for (struct end *end = connection->ends; end; end = end->next) {
		struct watched *watched = watched_of(watch, end);

		announce(watch, end);
		if (watch->metrics.path)
			count(watch, end, /* settled= */ true);
		hash_remove(&watch->watched, &watched->by_end);
		free(watched);
	}
	connection_free(connection);
}

/* Metrics */

static void count_open(struct watch *watch)
{
	const struct end *end;

	metrics_forget_open(&watch->metrics);
	TAILQ_FOREACH(end, &watch->pipeline.tracker.open, queue) {
		if (!end_was_connected(end) || end->ended_ns || end_failed(end))
			continue;
		/* If its last record is from before the horizon, its close may be gone. */
		if (!end->last_before_horizon && rdmt_end_is_chosen(end, watch->options->filter))
			metrics_count_open(&watch->metrics, end);
	}
}

/* After a failure the metrics still count as changed, so that the write is tried again. */
static bool write_metrics(struct watch *watch)
{
	if (watch->probes_changed && watch->request.follow)
		metrics_count_missing_probes(&watch->metrics);
	watch->probes_changed = false;
	watch->metrics_changed = !metrics_write(&watch->metrics);
	watch->next_metrics_ns = watch->now_ns + METRICS_GAP_NS;
	return !watch->metrics_changed;
}

/* Reading */

static void let_time_pass(struct watch *watch, uint64_t now_ns)
{
	if (now_ns > watch->now_ns)
		watch->now_ns = now_ns;
	log_advance(&watch->log, watch->now_ns);
	pipeline_judge_due(&watch->pipeline, watch->now_ns);
}

static void note_loss(struct watch *watch, const struct rdmatrace_gap *gap)
{
	watch->metrics.events_lost += le64_to_cpu(gap->count);
	if (watch->now_ns < watch->next_warning_ns)
		return;
	rdmt_message("events were lost, so failures may be missing");
	watch->next_warning_ns = watch->now_ns + WARNING_GAP_NS;
}

static bool log_has_ended(const struct watch *watch)
{
	return (watch->log.output.error && !watch->outlives_log) || has_enough(watch);
}

/* Takes one record. Returns false when it is time to stop. */
static bool take(struct watch *watch, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmt_filter *filter = watch->options->filter;
	unsigned int met = filter->given ? rdmt_filter_met(filter, item) : 0;
	bool live = watch->request.follow;
	struct end *end;

	let_time_pass(watch, le64_to_cpu(live ? event->header->mono_ns : event->header->real_ns));
	if (watch->since_has_passed && le64_to_cpu(event->header->mono_ns) >= watch->start_ns)
		met |= RDMT_BY_SINCE;
	watch->record_is_recent = !(filter->given & RDMT_BY_SINCE & ~met) &&
				  event->type != RDMATRACE_CONN_OPEN;
	end = rdmt_add_matching(&watch->pipeline, item, met);
	/* A connection that only a snapshot has shown was set up before the counting began. */
	if (end && rdmt_event_is_snapshot(event) && !end->steps_seen)
		watched_of(watch, end)->setup_counted |= end->setup_us != 0;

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

/* Does what is due by now. Returns when there is next something to do without an event, or 0. */
static uint64_t catch_up(struct watch *watch, uint64_t now_ns)
{
	uint64_t wake_ns;

	let_time_pass(watch, now_ns);
	pipeline_advance(&watch->pipeline, rdmt_source_at(0), watch->now_ns);
	log_advance(&watch->log, watch->now_ns);
	wake_ns = rdmt_earlier(pipeline_due_ns(&watch->pipeline), watch->log.due_ns);
	if (!watch->metrics.path || !watch->metrics_changed)
		return wake_ns;
	if (watch->now_ns >= watch->next_metrics_ns) {
		count_open(watch);
		if (write_metrics(watch))
			return wake_ns;
	}
	return rdmt_earlier(wake_ns, watch->next_metrics_ns);
}

/* Flushes before the input waits. Returns false when it is time to stop. */
static bool take_pause(struct watch *watch, struct rdmt_input *input)
{
	bool live = watch->request.follow;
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
		.judged = announce,
		.progressed = watch->metrics.path ? count : NULL,
		.consumer = watch,
	};
	enum rdmt_input_result result;
	struct rdmt_item item;

	pipeline_init(&watch->pipeline, &setup);
	while ((result = rdmt_input_next(input, &item)) != RDMT_INPUT_END)
		if (result == RDMT_INPUT_EVENT ? !take(watch, &item) : !take_pause(watch, input))
			break;
	count_open(watch);
	pipeline_flush(&watch->pipeline);
	hash_clear(&watch->watched, free);
	pipeline_free(&watch->pipeline);
}

/* The metrics come first, so that a bad path for them leaves no empty capture behind. */
static bool open_outputs(struct watch *watch)
{
	const struct rdmt_options *options = watch->options;
	const struct listing_style style = { .verbose = options->verbose, .color = options->color };
	struct metrics *metrics = &watch->metrics;

	log_init(&watch->log, style, options->json);
	metrics->path = options->metrics_path;
	metrics->start_real_ns = options->input.follow ? rdmt_now_ns() : 0;
	watch->probes_changed = true;
	if (metrics->path && !(metrics_may_replace_file(metrics) && write_metrics(watch)))
		return false;
	if (options->save_path) {
		watch->writer = rdmt_writer_open(options->save_path, &options->rotation,
						 /* filters= */ NULL);
		if (!watch->writer)
			return false;
	}
	/* Redacted samples would not match the names in the module's history. */
	if (options->input.follow && !options->redact)
		rdmt_sample_store_open(&watch->samples);
	/* Check again: the capture may have been given the same name. */
	return !metrics->path || metrics_may_replace_file(metrics);
}

static struct rdmt_input *open_input(struct watch *watch)
{
	const struct rdmt_filter *filter = watch->options->filter;

	watch->request = watch->options->input;
	if (watch->request.follow) {
		watch->start_ns = rdmt_monotonic_ns();
		watch->since_has_passed = filter->given & RDMT_BY_SINCE &&
					  filter->since_ns <= rdmt_now_ns();
		watch->outlives_log = watch->options->save_path && watch->options->print &&
				      stdout_is_journal();
	}
	watch->request.writes_stdout &= !watch->outlives_log;
	return rdmt_input_open(&watch->request, RDMT_BY_TIME);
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
			rdmt_message("watching for failures; press Ctrl-C to stop");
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
