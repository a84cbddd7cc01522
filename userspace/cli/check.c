// SPDX-License-Identifier: GPL-2.0
/* rdmatrace check, and what the other actions borrow from it. */
#include <unistd.h>

#include "check/check.h"
#include "cli/cli.h"

/* Returns the input's exit status. On this host, having no history is no error. */
static int read_history(struct inspection *inspection)
{
	enum rdmt_input_result result;
	struct rdmt_input *input;
	struct rdmt_item item;

	if (!inspection->request->capture_count) {
		int fd = rdmt_debugfs_open_quietly("raw/history");

		if (fd < 0)
			return RDMT_EXIT_OK;
		close(fd);
	}
	input = rdmt_input_open(inspection->request, RDMT_LOAD_AFTER_LOAD);
	if (!input)
		return RDMT_EXIT_FAILED;
	while ((result = rdmt_input_next(input, &item)) != RDMT_INPUT_END)
		if (result == RDMT_INPUT_EVENT)
			inspection_note(inspection, &item);
	if (!inspection->request->capture_count && rdmt_source_count())
		rdmt_period_include(&node_of(inspection, NULL)->recorded, rdmt_now_ns());
	return rdmt_input_close(input);
}

/* The counters cost commands to the firmware, and tell nothing without earlier ones. */
static bool has_earlier_totals(const struct inspection *inspection)
{
	const struct node_port *port;

	for_each_node_port(port, inspection)
		if (port->totals_ns)
			return true;
	return false;
}

static int print_results(const struct rdmt_options *options, const struct inspection *inspection,
			 const struct process *process)
{
	static struct rdmt_output output;
	const struct listing listing = {
		.style = { .verbose = options->verbose, .color = options->color },
		.output = &output,
	};

	rdmt_output_create(&output, "-");
	if (options->json)
		inspection_print_json(inspection, &output);
	else
		inspection_print_text(inspection, process, &listing);
	if (!rdmt_output_close(&output))
		return RDMT_EXIT_FAILED;
	if (inspection->finding_count && inspection->findings->severity == SEVERITY_FAIL)
		return RDMT_EXIT_FOUND;
	return RDMT_EXIT_OK;
}

/* A failure that was found counts for more than a part of the history that could not be read. */
int rdmt_check_run(const struct rdmt_options *options)
{
	struct inspection inspection = { .request = &options->input, .filter = options->filter };
	const struct rdmt_numbers *pids = &options->filter->pids;
	struct process process;
	int status;

	if (!process_open(&process, pids->count ? (pid_t)*pids->values : 0))
		return RDMT_EXIT_FAILED;
	status = read_history(&inspection);
	if (!options->input.capture_count) {
		if (inspect_this_host(&inspection, &process, has_earlier_totals(&inspection)))
			status = print_results(options, &inspection, &process) ?: status;
		else
			status = RDMT_EXIT_FAILED;
	} else if (rdmt_source_count()) {
		inspect_captures(&inspection);
		status = print_results(options, &inspection, NULL) ?: status;
	}
	inspection_free(&inspection);
	process_close(&process);
	return status;
}

void rdmt_check_suggest(const struct rdmt_options *options)
{
	struct rdmt_filter everything = {};
	struct inspection inspection = { .request = &options->input, .filter = &everything };
	struct process process;

	if (options->input.child_argv && process_open(&process, 0)) {
		inspect_this_host(&inspection, &process, /* reads_counters= */ false);
		for (size_t i = 0; i < inspection.finding_count; i++) {
			struct strbuf line = {};

			buf_add_finding(&line, &inspection, &inspection.findings[i]);
			if (inspection.findings[i].severity == SEVERITY_FAIL)
				rdmt_message("%s", line.text);
		}
		process_close(&process);
	}
	inspection_free(&inspection);
	rdmt_message(options->input.capture_count ?
		     "`rdmatrace check -r` tells whether these hosts' links are well" :
		     "`rdmatrace check`, run where the job runs, tells whether RDMA can work there");
}
