// SPDX-License-Identifier: GPL-2.0
/* Opens the inputs and merges their events. */
#include <stdlib.h>
#include <string.h>

#include "host/host.h"
#include "input/file.h"
#include "input/input.h"
#include "redact/redact.h"
#include "util/util.h"

struct rdmt_input {
	const struct rdmt_input_request *request;
	enum rdmt_input_order order;
	bool following;
	bool may_wait;		/* for the module or a pipe */
	bool paused;		/* the caller knows that we may wait */
	struct rdmt_live live;
	struct rdmt_made made;	/* these go between the module's events, by their time */
	struct rdmt_noted_ports noted_ports;

	struct rdmt_files files;
	/* The files that have not ended, earliest event first. */
	struct rdmt_file **heap;
	size_t heap_size;
	bool top_is_used;	/* its event has been handed out */
	/* While the top file is at this load, no other can come first. NULL: there is none. */
	const struct rdmt_source *unrivalled;

	struct rdmt_repeats repeats;
	struct rdmt_horizons horizons;
};

/* Of two copies of a record, the one with the lower rank comes first, and is handed out. */
static size_t rank(const struct rdmt_item *item)
{
	bool before_horizon = le16_to_cpu(item->event.header->flags) & RDMATRACE_BEFORE_HORIZON;
	size_t filtered = (size_t)item->omissions * RDMT_FILTERS_MAX +
			  (item->filters ? strlen(item->filters->text) : 0);

	/* A horizon has the time of the record that follows it. */
	return item->event.type == RDMATRACE_HORIZON ? filtered :
	       (size_t)1 << 16 | filtered << 1 | before_horizon;
}

static __u64 place_in_rotation(const struct rdmt_file *file)
{
	return file->interface ? file->interface->saved.earlier : 0;
}

static bool wins_tie(const struct rdmt_file *a, const struct rdmt_file *b)
{
	if (a->item.source != b->item.source)
		return a < b;
	if (rank(&a->item) != rank(&b->item))
		return rank(&a->item) < rank(&b->item);
	if (place_in_rotation(a) != place_in_rotation(b))
		return place_in_rotation(a) < place_in_rotation(b);
	return a < b;
}

static bool comes_first(const struct rdmt_input *input, const struct rdmt_file *a,
			const struct rdmt_file *b)
{
	const struct rdmatrace_header *x = a->item.event.header, *y = b->item.event.header;
	/* Within one load, the order holds even if the clock was set. */
	bool same_load = a->item.source == b->item.source;
	__u64 a_ns = le64_to_cpu(same_load ? x->mono_ns : x->real_ns);
	__u64 b_ns = le64_to_cpu(same_load ? y->mono_ns : y->real_ns);

	if (!same_load && input->order == RDMT_LOAD_AFTER_LOAD)
		return a->item.source->index < b->item.source->index;
	return a_ns != b_ns ? a_ns < b_ns : wins_tie(a, b);
}

static void sift_down(struct rdmt_input *input, size_t at)
{
	struct rdmt_file **heap = input->heap, *file = heap[at];

	for (size_t child; (child = 2 * at + 1) < input->heap_size; at = child) {
		if (child + 1 < input->heap_size &&
		    comes_first(input, heap[child + 1], heap[child]))
			child++;
		if (!comes_first(input, heap[child], file))
			break;
		heap[at] = heap[child];
	}
	heap[at] = file;
}

/*
 * Moves the top file to its place. If the one that is then on top has its load to itself, it need
 * not be compared after each event, which saves `conns` 7%.
 */
static void settle_top(struct rdmt_input *input)
{
	struct rdmt_file **heap = input->heap;

	sift_down(input, 0);
	input->unrivalled = input->order == RDMT_LOAD_AFTER_LOAD ? heap[0]->item.source : NULL;
	for (size_t child = 1; child <= 2 && child < input->heap_size; child++)
		if (heap[child]->item.source == input->unrivalled)
			input->unrivalled = NULL;
}

/* Returns false if we were told to stop. */
static bool fill(struct rdmt_input *input, struct rdmt_file *file)
{
	struct pollfd pollfd = { .fd = file->fd, .events = POLLIN };

	if (input->following)
		return rdmt_live_fill(&input->live, file);
	if (rdmt_stop_requested())
		return false;
	if (!input->may_wait || file->fd < 0 || rdmt_file_has_packed(file) ||
	    rdmt_poll(&pollfd, 1, -1) > 0)
		rdmt_file_fill(file);
	return true;
}

/* Merging needs each file's first event. Returns false if none is a capture. */
static bool start_merging(struct rdmt_input *input)
{
	bool any = false;

	input->may_wait = input->files.has_pipe;
	if (input->may_wait)
		rdmt_signals_catch();
	for (size_t i = 0; i < input->files.count; i++) {
		struct rdmt_file *file = &input->files.all[i];
		enum rdmt_step step;

		while ((step = rdmt_file_next(file)) == RDMT_STEP_MORE && fill(input, file))
			;
		if (step == RDMT_STEP_EVENT)
			input->heap[input->heap_size++] = file;
		else
			rdmt_file_free(file);
		any |= file->has_records || !file->problem[0];
	}
	for (size_t i = input->heap_size / 2; i--;)
		sift_down(input, i);
	return any;
}

static bool start_following(struct rdmt_input *input, const struct rdmt_input_request *request)
{
	struct rdmt_file *file = input->files.all;
	enum rdmt_step step;

	input->following = true;
	input->may_wait = true;
	input->live.watch_stdout = request->writes_stdout;
	input->live.stop_ns = request->stop_ns;
	rdmt_signals_catch();

	/* Wait for the preamble, which says whether we can read the rest, but for no event. */
	while ((step = rdmt_file_next(file)) == RDMT_STEP_MORE && !file->source)
		if (!rdmt_file_fill(file) && !fill(input, file))
			break;
	input->heap[0] = file;
	input->heap_size = step != RDMT_STEP_END;
	input->top_is_used = step == RDMT_STEP_MORE;
	if (file->source && request->sample)
		input->live.sampler = rdmt_sampler_start(request, &input->made);
	return file->source;
}

static bool start(struct rdmt_input *input, const struct rdmt_input_request *request)
{
	if (request->capture_count ? !rdmt_files_open_captures(&input->files, request) :
				     !rdmt_files_open_module(&input->files, request))
		return false;
	input->heap = rdmt_alloc(input->files.count, sizeof(struct rdmt_file *));
	return request->follow ? start_following(input, request) : start_merging(input);
}

struct rdmt_input *rdmt_input_open(const struct rdmt_input_request *request,
				   enum rdmt_input_order order)
{
	struct rdmt_input *input = rdmt_alloc(1, sizeof(*input));

	input->request = request;
	input->order = order;
	if (start(input, request)) {
		if (!request->capture_count)
			rdmt_host_facts_offer(input->files.all->source, request);
		input->live.child.argv = request->child_argv;
		input->live.child.keep_stdout = request->stdout_is_data;
		return input;
	}
	rdmt_input_close(input);
	return NULL;
}

/* Moves the file at the top of the heap on to its next event. */
static enum rdmt_input_result advance(struct rdmt_input *input)
{
	struct rdmt_file *file = input->heap[0];
	enum rdmt_step step;

	while ((step = rdmt_file_next(file)) == RDMT_STEP_MORE) {
		input->paused = input->may_wait && !input->paused;
		if (input->paused)
			return RDMT_INPUT_PAUSE;
		if (!fill(input, file)) {
			input->heap_size = 0;
			return RDMT_INPUT_END;
		}
	}
	if (step == RDMT_STEP_END) {
		rdmt_horizons_note_end(&input->horizons, file);
		rdmt_file_free(file);
		input->heap[0] = input->heap[--input->heap_size];
		input->unrivalled = NULL;
	}
	if (input->heap_size > 1 && (!input->unrivalled || file->item.source != input->unrivalled))
		settle_top(input);
	return input->heap_size ? RDMT_INPUT_EVENT : RDMT_INPUT_END;
}

static bool is_needed(struct rdmt_input *input, const struct rdmt_item *item)
{
	return !rdmt_is_repeat(&input->repeats, item) &&
	       !rdmt_horizon_is_covered(&input->horizons, item, input->heap, input->heap_size);
}

/* Takes the earliest event. Returns false if other captures make it needless. */
static bool take_top(struct rdmt_input *input, struct rdmt_item *item)
{
	struct rdmt_file *file = input->heap[0];
	const struct rdmt_item *top = item;

	input->top_is_used = !rdmt_horizon_before(&input->horizons, file, item);
	if (input->top_is_used) {
		top = &file->item;
		file->has_begun = true;
		if (!file->has_routine && !rdmt_event_failed(&top->event))
			file->has_routine = !rdmt_event_is_gap(&top->event);
	}
	if (!file->is_module && !is_needed(input, top))
		return false;
	/* Copying it any earlier waits for the stores that made it, and costs `conns` 3%. */
	*item = *top;
	return true;
}

static void note(struct rdmt_input *input, const struct rdmt_event *event)
{
	rdmt_noted_ports_note(&input->noted_ports, event);
	if (input->live.sampler)
		rdmt_sampler_note(input->live.sampler, event);
}

static enum rdmt_input_result next_merged(struct rdmt_input *input, struct rdmt_item *item)
{
	if (!input->heap_size)
		return RDMT_INPUT_END;
	do {
		enum rdmt_input_result result = input->top_is_used ? advance(input) :
								     RDMT_INPUT_EVENT;

		if (result != RDMT_INPUT_EVENT)
			return result;
	} while (!take_top(input, item));
	if (input->files.all->is_module)
		note(input, &item->event);
	return RDMT_INPUT_EVENT;
}

/* A record of our own waits until the module has given all that is older. */
static bool made_is_next(const struct rdmt_input *input)
{
	const struct rdmatrace_header *made = rdmt_made_peek(&input->made);
	const struct rdmt_event *held = &input->files.all->item.event;

	if (!made)
		return false;
	if (input->top_is_used)
		return le64_to_cpu(made->mono_ns) <= input->live.dry_ns;
	return le64_to_cpu(made->mono_ns) <= le64_to_cpu(held->header->mono_ns);
}

static enum rdmt_input_result next_live(struct rdmt_input *input, struct rdmt_item *item)
{
	struct rdmt_file *file = input->files.all;

	while (input->heap_size) {
		enum rdmt_step step = input->top_is_used ? rdmt_file_next(file) : RDMT_STEP_EVENT;

		input->top_is_used = step != RDMT_STEP_EVENT;
		if (made_is_next(input) && rdmt_made_take(&input->made, item))
			return RDMT_INPUT_EVENT;
		if (step == RDMT_STEP_END)
			break;
		if (step == RDMT_STEP_EVENT) {
			if (rdmt_live_is_over(&input->live, &file->item.event))
				break;
			input->top_is_used = true;
			*item = file->item;
			note(input, &item->event);
			return RDMT_INPUT_EVENT;
		}
		if (rdmt_made_peek(&input->made)) {
			rdmt_live_read(&input->live, file);
			continue;
		}
		input->paused = !input->paused;
		if (input->paused)
			return RDMT_INPUT_PAUSE;
		if (!rdmt_live_fill(&input->live, file))
			break;
	}
	input->heap_size = 0;
	return rdmt_made_take(&input->made, item) ? RDMT_INPUT_EVENT : RDMT_INPUT_END;
}

enum rdmt_input_result rdmt_input_next(struct rdmt_input *input, struct rdmt_item *item)
{
	enum rdmt_input_result result;

	if (input->live.child.argv && !rdmt_child_start(&input->live.child))
		input->heap_size = 0;
	do
		result = input->following ? next_live(input, item) : next_merged(input, item);
	while (result == RDMT_INPUT_EVENT && rdmt_redacting() && !rdmt_redact(item));
	return result;
}

void rdmt_input_wake_at(struct rdmt_input *input, __u64 mono_ns)
{
	input->live.wake_ns = mono_ns;
}

__u64 rdmt_input_complete_ns(const struct rdmt_input *input)
{
	return input->live.dry_ns;
}

void rdmt_input_snapshot(struct rdmt_input *input, struct rdmt_made *snapshot, bool listeners_only)
{
	struct rdmt_made again;
	struct rdmt_item item;

	if (!rdmt_snapshot_take(snapshot, input->request, listeners_only))
		return;
	for (again = *snapshot; rdmt_made_take(&again, &item);)
		rdmt_noted_ports_note(&input->noted_ports, &item.event);
	rdmt_noted_ports_describe(&input->noted_ports, input->request, snapshot);
}

void rdmt_input_insert_snapshot(struct rdmt_input *input)
{
	rdmt_input_snapshot(input, &input->made, false);
}

bool rdmt_input_span(const struct rdmt_input *input, struct rdmt_span *span)
{
	const struct rdmt_file *file = input->files.all;

	if (!file->is_module || input->live.draining || !input->top_is_used ||
	    rdmt_made_peek(&input->made) || rdmt_redacting())
		return false;
	*span = (struct rdmt_span){
		file->buffer + file->start, file->buffer + file->end, file->source
	};
	return true;
}

void rdmt_input_skip_to(struct rdmt_input *input, const __u8 *at)
{
	struct rdmt_file *file = input->files.all;
	const __u8 *record = file->buffer + file->start;
	/* A plain capture of the live stream takes neither samples nor a snapshot. */
	bool must_look = input->live.sampler || !input->following;
	struct rdmt_event event;

	for (size_t size; must_look && record < at; record += size) {
		size = le16_to_cpu(((const struct rdmatrace_header *)record)->size);
		if (rdmt_event_parse(&event, record, size, &file->widened) == RDMT_PARSED)
			note(input, &event);
	}
	rdmt_file_consume(file, at - (file->buffer + file->start));
}

int rdmt_input_close(struct rdmt_input *input)
{
	int status = rdmt_files_report(&input->files) ? RDMT_EXIT_OK : RDMT_EXIT_FAILED;

	rdmt_files_close(&input->files);
	rdmt_child_wait(&input->live.child);
	if (input->live.child.status)
		status = input->live.child.status;
	free(input->heap);
	rdmt_sampler_free(input->live.sampler);
	rdmt_made_free(&input->made);
	rdmt_noted_ports_free(&input->noted_ports);
	rdmt_repeats_free(&input->repeats);
	rdmt_horizons_free(&input->horizons);
	free(input);
	return status;
}
