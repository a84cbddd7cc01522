// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "conns/conns.h"
#include "conns/print/print.h"
#include "host/host.h"
#include "incidents/incidents.h"
#include "report/report.h"
#include "util/util.h"

/* Carries its sort key along, so that sorting millions does not wander through memory. */
struct dated_end {
	uint64_t real_ns;
	const struct end *end;
};

static bool is_listed(const struct selection *selection, const struct end *end)
{
	return selection->lists_all ? end_is_attempt(end) :
				      rdmt_end_meets_criteria(end, selection->filter);
}

/* A connection is kept whole, because an end that is not listed still explains its peer. */
static void keep_if_chosen(void *consumer, struct connection *connection)
{
	struct selection *selection = consumer;
	const struct end *end = connection->ends;

	while (end && !is_listed(selection, end))
		end = end->next;
	if (!end) {
		connection_free(connection);
		return;
	}
	selection->connections = array_grow(selection->connections, selection->connection_count,
					    sizeof(struct connection *));
	selection->connections[selection->connection_count++] = connection;
	selection->kept_ends += connection->end_count;
}

static unsigned int criteria_met(const struct selection *selection, const struct rdmt_item *item)
{
	return selection->filter->given ? rdmt_filter_met(selection->filter, item) : 0;
}

static void add(struct selection *selection, const struct rdmt_item *item, unsigned int met)
{
	struct pipeline *pipeline = &selection->pipeline;
	struct rdmt_filter *filter = selection->filter;
	const struct end *end = rdmt_add_matching(pipeline, item, met);

	if (item->event.type == RDMATRACE_CONN_OPEN)
		selection->netns_unknown |= end && !end->netns && (end->dst.port || end->qpn);
	if (item->event.type == RDMATRACE_CONN_REPEATS && !selection->only_new)
		storms_note(&selection->storms, tracker_load(&pipeline->tracker, item->source),
			    item, met, filter);
}

static bool has_sample_by(const struct rdmt_made *samples, uint64_t mono_ns)
{
	const struct rdmatrace_header *next = rdmt_made_peek(samples);

	return next && le64_to_cpu(next->mono_ns) <= mono_ns;
}

static void add_samples(struct selection *selection, struct rdmt_made *samples, uint64_t until_ns)
{
	struct rdmt_item item;

	while (has_sample_by(samples, until_ns) && rdmt_made_next(samples, &item)) {
		struct load *load = tracker_load(&selection->pipeline.tracker, item.source);

		/* The end that it counts may have been overwritten; blame no other for that. */
		if (!selection->past_horizon)
			gaps_add(&load->lost, 0, le64_to_cpu(item.event.header->mono_ns));
		add(selection, &item, criteria_met(selection, &item));
	}
}

/* Adds a record after the samples that are older. */
static void add_in_order(struct selection *selection, struct rdmt_item *item,
			 struct rdmt_made *samples)
{
	const struct rdmatrace_header *header = item->event.header;
	uint64_t mono_ns = le64_to_cpu(header->mono_ns), copy[RDMATRACE_RECORD_MAX / sizeof(__u64)];
	bool past_horizon = !(le16_to_cpu(header->flags) & RDMATRACE_BEFORE_HORIZON);
	unsigned int met = criteria_met(selection, item);
	size_t size = le16_to_cpu(header->size);
	struct rdmt_widened widened;

	if (has_sample_by(samples, mono_ns)) {
		/* An item lasts only until the next is handed out. */
		rdmt_event_parse(&item->event, memcpy(copy, header, size), size, &widened);
		add_samples(selection, samples, mono_ns);
	}
	selection->past_horizon |= past_horizon;
	add(selection, item, met);
}

static void read_all(struct selection *selection, struct rdmt_input *input,
		     const struct rdmt_options *options)
{
	struct rdmt_made snapshot = {}, samples = {};
	enum rdmt_input_result result;
	struct rdmt_item item;

	if (!options->input.capture_count && options->input.history)
		rdmt_service_samples_read(&samples);
	while ((result = rdmt_input_next(input, &item)) != RDMT_INPUT_END)
		if (result == RDMT_INPUT_EVENT)
			add_in_order(selection, &item, &samples);
	add_samples(selection, &samples, UINT64_MAX);
	rdmt_made_free(&samples);

	/* Without the history only new connections are listed, but old listeners explain them. */
	if (!options->input.capture_count)
		rdmt_input_snapshot(input, &snapshot, selection->only_new);
	while (rdmt_made_next(&snapshot, &item))
		add(selection, &item, criteria_met(selection, &item));
	rdmt_made_free(&snapshot);
	pipeline_flush(&selection->pipeline);
}

static int oldest_first(const void *left, const void *right)
{
	const struct dated_end *a = left, *b = right;

	if (a->real_ns != b->real_ns)
		return a->real_ns < b->real_ns ? -1 : 1;
	return (a->end->order > b->end->order) - (a->end->order < b->end->order);
}

/* This comes last, because a storm whose ends were left out would be listed by its count. */
static size_t keep_chosen_causes(struct end **ends, size_t count, const struct rdmt_filter *filter)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (rdmt_end_has_chosen_cause(ends[i], filter))
			ends[kept++] = ends[i];
	return kept;
}

/* Judges each connection again, now that the whole input is known, and lists its ends. */
static void list_ends(struct selection *selection)
{
	size_t room = selection->kept_ends + selection->storms.count + 1;
	struct dated_end *dated = rdmt_alloc(room, sizeof(*dated));
	struct end **ends = rdmt_alloc(room, sizeof(struct end *));
	size_t count = 0;

	for (size_t i = 0; i < selection->connection_count; i++) {
		connection_judge(&selection->pipeline, selection->connections[i]);
		for (struct end *end = selection->connections[i]->ends; end; end = end->next)
			if (is_listed(selection, end))
				ends[count++] = end;
	}
	count = storms_apply(&selection->storms, ends, count, selection->filter);
	if (!selection->lists_all)
		count = keep_chosen_causes(ends, count, selection->filter);
	for (size_t i = 0; i < count; i++)
		dated[i] = (struct dated_end){ ends[i]->start_real_ns, ends[i] };
	free(ends);
	qsort(dated, count, sizeof(*dated), oldest_first);
	selection->count = count;
	selection->ends = rdmt_alloc(count + 1, sizeof(const struct end *));
	for (size_t i = 0; i < count; i++)
		selection->ends[i] = dated[i].end;
	free(dated);
}

static void select_ends(struct selection *selection, struct rdmt_input *input,
			const struct rdmt_options *options, bool keep_timelines, bool lists_all)
{
	const struct pipeline_setup setup = {
		.keep_timelines = keep_timelines,
		.wait_for_peers = options->input.capture_count,
		.consume = keep_if_chosen,
		.consumer = selection,
	};

	*selection = (struct selection){
		.filter = options->filter,
		.lists_all = lists_all,
		.only_new = !options->input.capture_count && !options->input.history,
	};
	pipeline_init(&selection->pipeline, &setup);
	read_all(selection, input, options);
	list_ends(selection);
	options->filter->found_nothing = !selection->count;
}

/*
 * Open the input with RDMT_LOAD_AFTER_LOAD, and close it after selection_free().
 * The module's history is read together with the samples that the service has kept.
 */
static void selection_read(struct selection *selection, struct rdmt_input *input,
			   const struct rdmt_options *options, bool keep_timelines)
{
	select_ends(selection, input, options, keep_timelines, false);
}

/* The same, but lists every attempt. rdmt_end_is_chosen() still tells which were asked for. */
static void selection_read_all(struct selection *selection, struct rdmt_input *input,
			       const struct rdmt_options *options, bool keep_timelines)
{
	select_ends(selection, input, options, keep_timelines, true);
}

/* Says on standard error why ends may be missing, if they may. */
static void selection_warn(const struct selection *selection)
{
	warn_of_unseen(&selection->pipeline.tracker);
	if (selection->netns_unknown && selection->filter->given & RDMT_BY_NETNS)
		rdmt_report("--netns leaves out connections that are older than the module");
}

static void selection_free(struct selection *selection)
{
	free(selection->ends);
	for (size_t i = 0; i < selection->connection_count; i++)
		connection_free(selection->connections[i]);
	free(selection->connections);
	storms_free(&selection->storms);
	pipeline_free(&selection->pipeline);
}

static bool is_chosen(const struct end *end, const void *filter)
{
	return rdmt_end_is_chosen(end, filter);
}

/* Open the input with RDMT_LOAD_AFTER_LOAD, and close it after findings_free(). */
static void findings_read(struct findings *findings, struct rdmt_input *input,
			  const struct rdmt_options *options, bool keep_timelines)
{
	struct selection *selection = &findings->selection;
	size_t chosen = 0;

	selection_read_all(selection, input, options, keep_timelines);
	incidents_find(&findings->incidents, selection->ends, selection->count);
	findings->all_count = selection->count;
	if (!options->filter->given)
		return;
	incidents_keep(&findings->incidents, is_chosen, options->filter);
	for (size_t i = 0; i < selection->count; i++) {
		const struct end *end = selection->ends[i];

		if (!is_chosen(end, options->filter))
			continue;
		selection->ends[i] = selection->ends[chosen];
		selection->ends[chosen++] = end;
	}
	selection->count = chosen;
	options->filter->found_nothing = !chosen;
}

static void findings_free(struct findings *findings)
{
	incidents_free(&findings->incidents);
	selection_free(&findings->selection);
}

/* rdmatrace conns: prints the connections that were asked for, in order. */

void rdmt_conns_check(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->input.packets, "conns does not look at packets");
	rdmt_refuse_if(options->save_path || options->layout,
		       "conns takes neither -w nor --format; save with rdmatrace --dump -w FILE");
}

static bool lists_failure(const struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		if (end_failed(listing->ends[i]))
			return true;
	return false;
}

int rdmt_conns_run(const struct rdmt_options *options)
{
	struct rdmt_input *input = rdmt_input_open(&options->input, RDMT_LOAD_AFTER_LOAD);
	static struct rdmt_output output;
	struct listing listing = {
		.style = { options->verbose, options->color, options->filter->given },
		.output = &output,
	};
	struct selection selection;
	bool found;
	int status;

	if (!input)
		return RDMT_EXIT_FAILED;
	selection_read(&selection, input, options, options->verbose);
	listing.ends = selection.ends;
	listing.count = selection.count;
	if (options->count && options->count < listing.count)
		listing.count = options->count;

	rdmt_output_init(&output, STDOUT_FILENO, "standard output");
	if (options->json) {
		print_json(&listing);
	} else {
		print_table(&listing);
		print_summary(&listing);
	}
	rdmt_output_flush(&output);
	found = options->exit_code && lists_failure(&listing);
	selection_warn(&selection);
	selection_free(&selection);
	status = rdmt_input_close(input);
	if (!status && rdmt_output_failed(&output))
		return RDMT_EXIT_FAILED;
	return status ?: found ? RDMT_EXIT_FOUND : RDMT_EXIT_OK;
}

/* rdmatrace incidents: prints the failures grouped by their origin, worst first. */

void rdmt_incidents_check(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->input.packets, "incidents does not look at packets");
	rdmt_refuse_if(options->verbose, "incidents has no -v; see time lines with conns -v");
	rdmt_refuse_if(options->save_path || options->layout,
		       "incidents takes neither -w nor --format; save with rdmatrace --dump -w FILE");
}

int rdmt_incidents_run(const struct rdmt_options *options)
{
	struct rdmt_input *input = rdmt_input_open(&options->input, RDMT_LOAD_AFTER_LOAD);
	static struct rdmt_output output;
	struct listing listing = {
		.style = { options->verbose, options->color, options->filter->given },
		.output = &output,
	};
	struct findings findings;
	size_t count;
	int status;

	if (!input)
		return RDMT_EXIT_FAILED;
	findings_read(&findings, input, options, false);
	listing.ends = findings.selection.ends;
	listing.count = findings.selection.count;
	count = findings.incidents.count;
	if (options->count && options->count < count)
		count = options->count;

	rdmt_output_init(&output, STDOUT_FILENO, "standard output");
	if (options->json)
		incidents_print_json(&listing, &findings.incidents, count);
	else
		incidents_print_text(&listing, &findings.incidents, count);
	rdmt_output_flush(&output);
	selection_warn(&findings.selection);
	findings_free(&findings);
	status = rdmt_input_close(input);
	if (status || rdmt_output_failed(&output))
		return status ?: RDMT_EXIT_FAILED;
	return options->exit_code && count ? RDMT_EXIT_FOUND : RDMT_EXIT_OK;
}

/* rdmatrace report: writes the incidents, with pictures, as one page. */

void rdmt_report_check(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->input.packets, "report does not look at packets");
	rdmt_refuse_if(options->verbose, "report has no -v; see time lines with conns -v");
	rdmt_refuse_if(options->save_path || options->layout || options->json || options->count,
		       "report takes none of -w, -j, -c and --format");
	rdmt_refuse_if(!options->output_path, "report needs -o FILE.html");
	rdmt_refuse_if(options->input.child_argv && !strcmp(options->output_path, "-"),
		       "-o - takes standard output, so a command cannot");
	rdmt_refuse_page_overwriting(options);
}

static bool any_source_is_redacted(void)
{
	for (unsigned int i = 0; rdmt_source_at(i); i++)
		if (rdmt_source_at(i)->redacted)
			return true;
	return false;
}

static void write_page(struct rdmt_output *output, const struct findings *findings,
		       const struct rdmt_options *options, bool damaged)
{
	const struct report report = {
		.incidents = &findings->incidents,
		.ends = findings->selection.ends,
		.end_count = findings->all_count,
		.chosen_count = findings->selection.count,
		.tracker = &findings->selection.pipeline.tracker,
		.filtered = options->filter->given,
		.damaged = damaged,
		.redacted = any_source_is_redacted(),
	};

	report_write(&report, output);
}

int rdmt_report_run(const struct rdmt_options *options)
{
	struct rdmt_input *input = rdmt_input_open(&options->input, RDMT_LOAD_AFTER_LOAD);
	static struct rdmt_output output;
	struct findings findings;
	int status;

	if (!input)
		return RDMT_EXIT_FAILED;
	if (!rdmt_output_create(&output, options->output_path)) {
		rdmt_input_close(input);
		return RDMT_EXIT_FAILED;
	}
	findings_read(&findings, input, options, true);
	rdmt_live_source_refresh();
	selection_warn(&findings.selection);

	/* Only closing the input tells of damage. The page needs its sources, which outlast it. */
	status = rdmt_input_close(input);
	write_page(&output, &findings, options, status && !options->input.child_argv);
	findings_free(&findings);
	if (!rdmt_output_close(&output) && !status)
		return RDMT_EXIT_FAILED;
	return status;
}
