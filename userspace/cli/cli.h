/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, checked. */
#ifndef RDMT_CLI_H
#define RDMT_CLI_H

#include "conns/conns.h"
#include "filter/filter.h"
#include "incidents/incidents.h"
#include "input/input.h"
#include "pcapng/pcapng.h"
#include "util/util.h"

enum rdmt_layout {
	RDMT_LAYOUT_OWN,
	RDMT_LAYOUT_RDMAUCMA,
	RDMT_LAYOUT_MAD_D,
};

struct rdmt_options {
	const struct rdmt_command *command;
	bool more_than_style;	/* the line has more than a command's name, -v and -j */

	struct rdmt_input_request input;
	struct rdmt_filter *filter;
	__u64 count;		/* 0: no limit */

	bool print;
	bool json;
	bool verbose;
	bool color;
	enum rdmt_layout layout;
	const char *save_path;	/* or NULL */
	struct rdmt_rotation rotation;
	const char *metrics_path;	/* of watch, or NULL */
	const char *output_path;	/* of report, or NULL */
	bool redact;
	bool exit_code;
};

/* Exits after --help, --version and wrong usage. */
void rdmt_options_parse(struct rdmt_options *options, int argc, char **argv);
void rdmt_options_free(struct rdmt_options *options);

/* The commands: what the first word of the command line selects. */

/* What a command reads when it is given no captures. */
enum rdmt_default_input {
	RDMT_READS_NO_EVENTS,
	RDMT_READS_HISTORY,
	RDMT_READS_NEW_EVENTS,
};

struct rdmt_command {
	const char *name;
	const char *arguments;	/* these two are for --help */
	const char *summary;
	enum rdmt_default_input reads;
	/* Exits with a usage error if the options ask for what the command cannot do. */
	void (*check)(const struct rdmt_options *options);
	/* Returns the exit status. */
	int (*run)(const struct rdmt_options *options);
};

void rdmt_trace_check(const struct rdmt_options *options);
int rdmt_trace_run(const struct rdmt_options *options);
void rdmt_conns_check(const struct rdmt_options *options);
int rdmt_conns_run(const struct rdmt_options *options);
void rdmt_watch_check(const struct rdmt_options *options);
int rdmt_watch_run(const struct rdmt_options *options);
void rdmt_incidents_check(const struct rdmt_options *options);
int rdmt_incidents_run(const struct rdmt_options *options);
void rdmt_report_check(const struct rdmt_options *options);
int rdmt_report_run(const struct rdmt_options *options);
void rdmt_status_check(const struct rdmt_options *options);
int rdmt_status_run(const struct rdmt_options *options);

/* It ends with a command that has no name. */
extern const struct rdmt_command rdmt_commands[];

/* Returns NULL if the word names none. */
const struct rdmt_command *rdmt_command_named(const char *word);
/* Writes their names for a message: "a, b and c". */
void rdmt_command_list(char *list, size_t size);

void rdmt_print_help(const struct rdmt_command *command);

/* Keeps -w and -o from destroying what -r reads. */

/* The same for -o. */
void rdmt_refuse_page_overwriting(const struct rdmt_options *options);

/* Reads a whole input, and keeps the ends that were asked for: judged, and oldest first. */

struct selection {
	const struct end **ends;
	size_t count;
	struct pipeline pipeline;	/* its tracker has every load, also those without an end */

	struct rdmt_filter *filter;
	bool lists_all;			/* whatever the filter says */
	struct connection **connections;
	size_t connection_count;
	size_t kept_ends;		/* of those connections, listed or not */
	struct storms storms;
	bool only_new;		/* what happened before the command began is not listed */
	bool past_horizon;	/* the history is whole from the record at hand on */
	bool netns_unknown;	/* netlink has shown an end, but does not tell its namespace */
};

/* Reads a whole input, and finds the incidents that were asked for. */

struct findings {
	/* Its `ends` are those that the filter chooses, healthy or not. */
	struct selection selection;
	size_t all_count;	/* with the other ends, which follow them */
	/* Those with at least one such end. Each is whole, because its origin may lie elsewhere. */
	struct incidents incidents;
};

/* The module's `status` file, split into lines, and what in it calls for a warning. */

/* Lines with these keys, or whose keys start so, may come any number of times. */
#define STATUS_UNSEEN		"unseen"
#define STATUS_PROBE		"probe "
#define STATUS_INTERFACE	"interface "
#define STATUS_QP		"qp "

/* "KEY: VALUE" */
struct status_line {
	char *key;
	const char *value;
};

struct status_warning {
	const char *name;
	const char *hint;
	char explanation[RDMT_LIST_SIZE + 64];
};

struct status {
	struct status_line *lines;
	size_t line_count;
	struct status_warning *warnings;	/* the gravest first */
	size_t warning_count;
};

#endif
