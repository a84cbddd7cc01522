// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <getopt.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "conns/conns.h"
#include "filter/filter.h"
#include "input/input.h"
#include "redact/redact.h"
#include "util/util.h"

#define COMMAND(name, reads, arguments, summary) \
	{ #name, arguments, summary, RDMT_READS_##reads, rdmt_##name##_check, rdmt_##name##_run },

const struct rdmt_command rdmt_commands[] = {
#include "cli/command_list.h"
	{}
};

const struct rdmt_command *rdmt_command_named(const char *word)
{
	for (const struct rdmt_command *command = rdmt_commands + 1; command->name; command++)
		if (!strcasecmp(word, command->name))
			return command;
	return NULL;
}

void rdmt_command_list(char *list, size_t size)
{
	size_t used = 0;

	for (const struct rdmt_command *command = rdmt_commands + 1; command->name && used < size;
	     command++)
		used += snprintf(list + used, size - used, "%s%s",
				 !used ? "" : command[1].name ? ", " : " and ", command->name);
}

#define USAGE_WIDTH	23

#define SELECT_HELP \
	"Select (all given must match; all but the times take a list with commas):\n" \
	"  -e, --events NAME       a type or group: cma cm umad qp cq dev sa ipoib\n" \
	"                          verbs port tracer\n" \
	"  -i, --interface DEV     a device, DEV/PORT or a network interface\n" \
	"  -p, --pid PID           the owning process\n" \
	"      --job ID            a Slurm job, a Kubernetes pod's UID or a container\n" \
	"      --host NAME         with -r: the host that recorded it\n" \
	"      --addr ADDR[/LEN]   an IP address or GID at either end\n" \
	"      --port N            an IP port at either end\n" \
	"      --qp N              a local QP number\n" \
	"      --netns NAME|INODE  a network namespace\n" \
	"      --since TIME        an age (10m), or UTC (07:30, 2026-12-25T07:30:01Z)\n" \
	"      --until TIME        the same, for the end of the span\n" \
	"      --errors            only failures and retries\n"

#define CAUSE_HELP \
	"      --cause NAME        a cause, such as retry-exceeded\n"

#define REDACT_HELP \
	"      --redact            stand-ins for names and addresses; no private data\n"

#define EXIT_CODE_HELP \
	"      --exit-code         exit with 3 if a failure is listed\n"

#define NO_SAMPLE_HELP \
	"      --no-sample DEV     ask these devices, or all, for no counters or QP states\n"

#define EXIT_HELP	"Exit status: 0 fine, 1 failed, 2 wrong usage. More in rdmatrace(8).\n"

static const char trace_help[] =
	"\n"
	"Read:\n"
	"      --dump              print the history and exit\n"
	"      --history           print the history, then follow\n"
	"  -r, --read FILE...      read captures or directories; - is standard input\n"
	"  -c, --count N           stop after N events\n"
	"      --packets           include IPoIB's per-packet events\n"
	"  -s, --snaplen N         ... with N bytes of each packet; 0: all that is kept\n"
	"      --sg                ... with scatter/gather lists\n"
	NO_SAMPLE_HELP
	"\n"
	SELECT_HELP
	"\n"
	"Print or save:\n"
	"  -v, --verbose           all fields\n"
	"  -j, --json              all fields, as JSON Lines\n"
	"      --format NAME       the layout of rdmaucma or mad.d\n"
	"      --color[=WHEN]      failures in red: auto, always or never\n"
	"  -w, --write FILE        save as pcapng, or FILE.gz; - is standard output\n"
	"  -C, --file-size MB      start a new file after so many millions of bytes\n"
	"  -W, --file-count N      keep only N files\n"
	REDACT_HELP
	"\n"
	"For some actions:\n"
	CAUSE_HELP
	EXIT_CODE_HELP
	"      --metrics FILE      watch: keep metrics for Prometheus in FILE\n"
	"  -o, --output FILE       report: the page to write\n"
	"\n"
	"  -h, --help              after an action, the help for that\n"
	"  -V, --version\n"
	"\n"
	"Examples:\n"
	"  rdmatrace conns --since 10m                   why did connections fail just now?\n"
	"  rdmatrace --dump --errors                     every failure still in the history\n"
	"  rdmatrace -- rping -c -a 192.0.2.1 -C 1       what happens while a program runs\n"
	"  rdmatrace --port 4420 -j                      follow NVMe over Fabrics, as JSON\n"
	"  rdmatrace --dump -w node1.pcapng              save the history, also for Wireshark\n"
	"  rdmatrace conns -r node1.pcapng node2.pcapng  pair both ends of each connection\n"
	"\n"
	EXIT_HELP;

static const char conns_help[] =
	"\n"
	"Read (by default, the module's history):\n"
	"  -r, --read FILE...      captures or directories; the ends of several hosts are paired\n"
	"  -- COMMAND              the whole machine's connections while COMMAND runs\n"
	"      --history           with a COMMAND, the history too\n"
	NO_SAMPLE_HELP
	"\n"
	SELECT_HELP
	CAUSE_HELP
	"\n"
	"Print:\n"
	"  -c, --count N           only the first N ends\n"
	"  -v, --verbose           each connection's time line\n"
	"  -j, --json              one object for each end, as JSON Lines\n"
	"      --color[=WHEN]      failures in red: auto, always or never\n"
	EXIT_CODE_HELP
	"\n"
	"Examples:\n"
	"  rdmatrace conns --since 10m --errors          why did connections fail just now?\n"
	"  rdmatrace conns --port 4420 -v                each step of NVMe over Fabrics\n"
	"  rdmatrace conns -r /var/log/rdmatrace         all that the service has saved\n"
	"\n"
	EXIT_HELP;

static const char watch_help[] =
	"\n"
	"Read (by default, new events, and the error counters of ports with a connected QP):\n"
	"      --history           the history first\n"
	"  -r, --read FILE...      replay captures or directories\n"
	"  -- COMMAND              watch the whole machine while COMMAND runs\n"
	NO_SAMPLE_HELP
	"\n"
	SELECT_HELP
	CAUSE_HELP
	"\n"
	"Print and save:\n"
	"  -c, --count N           stop after N verdicts\n"
	"  -v, --verbose           each one's time line\n"
	"  -j, --json              the objects of conns -j, as JSON Lines\n"
	"      --color[=WHEN]      failures in red: auto, always or never\n"
	"  -w, --write FILE        also save all events and samples; -C and -W rotate\n"
	REDACT_HELP
	"      --metrics FILE      keep metrics for node_exporter's textfile collector in FILE\n"
	"\n"
	"Examples:\n"
	"  rdmatrace watch                               why does a transfer fail with status 12?\n"
	"  rdmatrace watch -w job.pcapng -- ./job        the same for one run; keep the evidence\n"
	"\n"
	EXIT_HELP;

#define HISTORY_OR_CAPTURES_HELP \
	"Read (by default, the module's history):\n" \
	"  -r, --read FILE...      captures or directories, of one host or of many\n"

static const char incidents_help[] =
	"\n"
	HISTORY_OR_CAPTURES_HELP
	"\n"
	SELECT_HELP
	CAUSE_HELP
	"\n"
	"Print:\n"
	"  -c, --count N           only the worst N incidents\n"
	"  -j, --json              one object for each incident, as JSON Lines\n"
	"      --color[=WHEN]      origins in red: auto, always or never\n"
	EXIT_CODE_HELP
	"\n"
	"Examples:\n"
	"  rdmatrace incidents -r captures/              which host should be drained?\n"
	"  rdmatrace incidents -r captures/ --job 4711   why did this job die?\n"
	"\n"
	EXIT_HELP;

static const char report_help[] =
	"\n"
	HISTORY_OR_CAPTURES_HELP
	"\n"
	SELECT_HELP
	CAUSE_HELP
	"\n"
	"Write:\n"
	"  -o, --output FILE       one HTML file, which needs no network\n"
	REDACT_HELP
	"\n"
	"Examples:\n"
	"  rdmatrace report -r captures/ -o night.html   for a colleague\n"
	"  rdmatrace report --redact -o ticket.html      this host, for a vendor\n"
	"\n"
	EXIT_HELP;

static const char status_help[] =
	"\n"
	"Warnings come first, then what cannot be seen on this machine, then the module's counts.\n"
	"A warning does not change the exit status.\n"
	"\n"
	"  -v, --verbose           also each probe, and why it is not attached\n"
	"  -j, --json              everything, as one JSON object\n"
	"\n"
	EXIT_HELP;

#undef COMMAND
#define COMMAND(name, ...) name##_help,

/* In the order of rdmt_commands. */
static const char *const helps[] = {
#include "cli/command_list.h"
};

static void print_usage(const char *start, const struct rdmt_command *command)
{
	printf("%-6s rdmatrace %s %-*s %s\n", start, command->name,
	       USAGE_WIDTH - 1 - (int)strlen(command->name), command->arguments, command->summary);
}

static void print_every_usage(void)
{
	const struct rdmt_command *command = rdmt_commands;

	printf("usage: rdmatrace %-*s %s\n", USAGE_WIDTH, command->arguments, command->summary);
	printf("       rdmatrace %-*s %s\n", USAGE_WIDTH, "[OPTIONS] -- COMMAND",
	       "trace while COMMAND runs; exit as it did");
	for (command++; command->name; command++)
		print_usage("", command);
}

void rdmt_print_help(const struct rdmt_command *command)
{
	if (command == rdmt_commands)
		print_every_usage();
	else
		print_usage("usage:", command);
	fputs(helps[command - rdmt_commands], stdout);
}

/* A capture may go by any other name, so the files themselves are compared. */
static const struct rdmt_capture *find_capture(const struct rdmt_captures *captures,
					       const char *path)
{
	struct stat written, read;

	if (stat(path, &written) || !S_ISREG(written.st_mode))
		return NULL;
	for (size_t i = 0; i < captures->count; i++) {
		const char *name = captures->files[i].path;

		if (!(strcmp(name, "-") ? stat(name, &read) : fstat(STDIN_FILENO, &read)) &&
		    read.st_dev == written.st_dev && read.st_ino == written.st_ino)
			return &captures->files[i];
	}
	return NULL;
}

static void refuse_if_read(const struct rdmt_captures *captures, const char *path)
{
	const struct rdmt_capture *capture = find_capture(captures, path);

	if (capture)
		rdmt_usage_error("-w would overwrite %s while -r reads it", capture->path);
}

/* Rotation writes to the path with a number in it. */
static void refuse_if_rotated_is_read(const struct rdmt_captures *captures, const char *path)
{
	const char *suffix = rdmt_gzip_suffix(path);
	char pattern[2 * PATH_MAX + 16], *at = pattern;
	size_t stem = suffix - path;
	glob_t found;

	if (stem >= PATH_MAX)
		return;
	for (const char *from = path; from < suffix; *at++ = *from++)
		if (strchr("*?[\\", *from))
			*at++ = '\\';
	snprintf(at, pattern + sizeof(pattern) - at, "[0-9]*%s", suffix);
	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return;
	for (char **name = found.gl_pathv; *name; name++)
		if (!strcmp(*name + stem + strspn(*name + stem, "0123456789"), suffix))
			refuse_if_read(captures, *name);
	globfree(&found);
}

/* Exits with a usage error if a file that -w would write is among the captures. */
static void rdmt_refuse_overwriting(const struct rdmt_options *options)
{
	struct rdmt_captures captures = rdmt_captures_list(&options->input);

	refuse_if_read(&captures, options->save_path);
	if (options->rotation.file_size)
		refuse_if_rotated_is_read(&captures, options->save_path);
	rdmt_captures_free(&captures);
}

void rdmt_refuse_page_overwriting(const struct rdmt_options *options)
{
	struct rdmt_captures captures = rdmt_captures_list(&options->input);
	const struct rdmt_capture *capture = find_capture(&captures, options->output_path);

	/* The page of an earlier run may lie in the directory of captures. */
	if (capture && (!capture->directory || fnmatch("*.html", capture->path, 0)))
		rdmt_usage_error("-o would overwrite %s while -r reads it", capture->path);
	rdmt_captures_free(&captures);
}

#define SEE_HELP	"; see rdmatrace --help"

enum {
	OPT_WORD = 1,	/* how getopt hands over an argument that is no option */
	OPT_DUMP = UCHAR_MAX + 1,
	OPT_HISTORY,
	OPT_PACKETS,
	OPT_SG,
	OPT_NO_SAMPLE,
	OPT_HOST,
	OPT_CAUSE,
	OPT_JOB,
	OPT_ADDR,
	OPT_PORT,
	OPT_QP,
	OPT_NETNS,
	OPT_SINCE,
	OPT_UNTIL,
	OPT_ERRORS,
	OPT_FORMAT,
	OPT_COLOR,
	OPT_METRICS,
	OPT_REDACT,
	OPT_EXIT_CODE,
};

/* -l, -U and -n are tcpdump's, and ask for what is always so here. */
static const char short_options[] = "-:r:c:s:e:i:p:vjo:w:C:W:hVlUn";

static const struct option long_options[] = {
	{ "dump", no_argument, NULL, OPT_DUMP },
	{ "history", no_argument, NULL, OPT_HISTORY },
	{ "read", required_argument, NULL, 'r' },
	{ "count", required_argument, NULL, 'c' },
	{ "packets", no_argument, NULL, OPT_PACKETS },
	{ "snaplen", required_argument, NULL, 's' },
	{ "sg", no_argument, NULL, OPT_SG },
	{ "no-sample", required_argument, NULL, OPT_NO_SAMPLE },
	{ "events", required_argument, NULL, 'e' },
	{ "interface", required_argument, NULL, 'i' },
	{ "pid", required_argument, NULL, 'p' },
	{ "host", required_argument, NULL, OPT_HOST },
	{ "cause", required_argument, NULL, OPT_CAUSE },
	{ "job", required_argument, NULL, OPT_JOB },
	{ "addr", required_argument, NULL, OPT_ADDR },
	{ "port", required_argument, NULL, OPT_PORT },
	{ "qp", required_argument, NULL, OPT_QP },
	{ "netns", required_argument, NULL, OPT_NETNS },
	{ "since", required_argument, NULL, OPT_SINCE },
	{ "until", required_argument, NULL, OPT_UNTIL },
	{ "errors", no_argument, NULL, OPT_ERRORS },
	{ "verbose", no_argument, NULL, 'v' },
	{ "json", no_argument, NULL, 'j' },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "color", optional_argument, NULL, OPT_COLOR },
	{ "colour", optional_argument, NULL, OPT_COLOR },
	{ "write", required_argument, NULL, 'w' },
	{ "file-size", required_argument, NULL, 'C' },
	{ "file-count", required_argument, NULL, 'W' },
	{ "metrics", required_argument, NULL, OPT_METRICS },
	{ "output", required_argument, NULL, 'o' },
	{ "redact", no_argument, NULL, OPT_REDACT },
	{ "exit-code", no_argument, NULL, OPT_EXIT_CODE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	/* Abbreviations that scripts may use, and that newer options would make ambiguous. */
	{ "j", no_argument, NULL, 'j' },
	{ "n", required_argument, NULL, OPT_NETNS },
	{ "r", required_argument, NULL, 'r' },
	{ "re", required_argument, NULL, 'r' },
	{ 0 }
};

static const struct {
	int option;
	enum rdmt_criterion criterion;
	const char *noted_as;	/* in a capture */
} criteria[] = {
	{ 'e', RDMT_BY_TYPE, "-e" },
	{ 'i', RDMT_BY_DEVICE, "-i" },
	{ 'p', RDMT_BY_PID, "-p" },
	{ OPT_JOB, RDMT_BY_JOB, "--job" },
	{ OPT_ADDR, RDMT_BY_ADDR, "--addr" },
	{ OPT_PORT, RDMT_BY_PORT, "--port" },
	{ OPT_QP, RDMT_BY_QP, "--qp" },
	{ OPT_NETNS, RDMT_BY_NETNS, "--netns" },
	{ OPT_HOST, RDMT_BY_HOST, NULL },
	{ OPT_SINCE, RDMT_BY_SINCE, NULL },
	{ OPT_UNTIL, RDMT_BY_UNTIL, NULL },
};

enum color { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

/* What was typed, beyond what goes straight into the options. */
struct typed {
	bool dump;
	const char *next_word;	/* after the option at hand, or NULL */
	enum color color;
};

/* The command may stand before the request for help, or right after it. */
static _Noreturn void give_help(const struct rdmt_options *options, const struct typed *typed)
{
	const struct rdmt_command *next = rdmt_command_named(typed->next_word ?: "");

	rdmt_print_help(options->command == rdmt_commands && next ? next : options->command);
	exit(RDMT_EXIT_OK);
}

static void take_word(struct rdmt_options *options, const struct typed *typed, const char *word)
{
	struct rdmt_input_request *input = &options->input;
	bool first = options->command == rdmt_commands;
	const struct rdmt_command *named = first ? rdmt_command_named(word) : NULL;
	char names[RDMT_LIST_SIZE];

	/* After -r a word is one more capture, unless it names a command that could read them. */
	if (named && (named->reads != RDMT_READS_NO_EVENTS || !input->capture_count)) {
		options->command = named;
	} else if (input->capture_count) {
		input->captures[input->capture_count++] = word;
	} else if (!strcasecmp(word, "help")) {
		give_help(options, typed);
	} else {
		rdmt_command_list(names, sizeof(names));
		rdmt_usage_error("unexpected '%s': the actions are %s; %s", word, names,
				 "a capture goes after -r, and a command after --");
	}
}

static void take_output_option(struct rdmt_options *options, struct typed *typed, int option)
{
	static const char *const layouts[] = { "rdmaucma", "mad.d", NULL };
	static const char *const colors[] = { "auto", "always", "never", NULL };

	switch (option) {
	case 'v':
		options->verbose = true;
		break;
	case 'j':
		options->json = true;
		break;
	case OPT_FORMAT:
		options->layout = RDMT_LAYOUT_RDMAUCMA +
				  rdmt_option_choice("--format", optarg, layouts);
		break;
	case OPT_COLOR:
		typed->color = rdmt_option_choice("--color", optarg ? optarg : "always", colors);
		break;
	case 'w':
		options->save_path = optarg;
		break;
	case 'C':
		options->rotation.file_size = rdmt_option_size("-C", optarg);
		break;
	case 'W':
		options->rotation.files = rdmt_option_number("-W", optarg, 1, INT_MAX);
		break;
	case 'o':
		options->output_path = optarg;
		break;
	case OPT_METRICS:
		options->metrics_path = optarg;
		break;
	case OPT_REDACT:
		options->redact = true;
		break;
	case OPT_EXIT_CODE:
		options->exit_code = true;
		break;
	case 'h':
		give_help(options, typed);
	case 'V':
		printf("rdmatrace %s (record format %d.%d)\n", RDMT_VERSION, RDMATRACE_FORMAT_MAJOR,
		       RDMATRACE_FORMAT_MINOR);
		exit(RDMT_EXIT_OK);
	default:
		break;
	}
}

static void spare_devices(struct rdmt_input_request *input, char *list)
{
	for (char *name; (name = strsep(&list, ","));) {
		if (!*name || strchr(name, '/'))
			rdmt_usage_error("--no-sample: '%s' is not a device such as mlx5_0", name);
		input->spared = array_grow(input->spared, input->spared_count, sizeof(name));
		input->spared[input->spared_count++] = name;
	}
}

static void take_option(struct rdmt_options *options, struct typed *typed, int option)
{
	struct rdmt_input_request *input = &options->input;

	options->more_than_style |= option != 'v' && option != 'j';
	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++) {
		if (option != criteria[i].option)
			continue;
		rdmt_filter_add(options->filter, criteria[i].criterion, optarg);
		if (criteria[i].noted_as)
			rdmt_filter_note(options->filter, criteria[i].noted_as, optarg);
	}

	switch (option) {
	case OPT_DUMP:
		typed->dump = true;
		break;
	case OPT_HISTORY:
		input->history = true;
		break;
	case 'r':
		input->captures[input->capture_count++] = optarg;
		break;
	case 'c':
		options->count = rdmt_option_number("-c", optarg, 1, LLONG_MAX);
		break;
	case 's':
		input->snaplen = rdmt_option_number("--snaplen", optarg, 0, INT_MAX);
		input->snaplen_all = !input->snaplen;
		if (input->snaplen_all || input->snaplen > RDMATRACE_SNAPLEN_MAX)
			input->snaplen = RDMATRACE_SNAPLEN_MAX;
		input->packets = true;
		break;
	case OPT_SG:
		input->sg = true;
		input->packets = true;
		break;
	case OPT_PACKETS:
		input->packets = true;
		break;
	case OPT_NO_SAMPLE:
		spare_devices(input, optarg);
		break;
	case OPT_CAUSE:
		rdmt_choose_causes(options->filter, optarg);
		break;
	case OPT_ERRORS:
		options->filter->given |= RDMT_BY_ERROR;
		break;
	default:
		take_output_option(options, typed, option);
	}
}

/* Naming a per-packet type asks for packets; naming their group does not. */
static bool names_packet_type(const struct rdmt_filter *filter)
{
	if (filter->types[RDMATRACE_IPOIB_EVENT])
		return false;
	for (unsigned int type = 1; type < RDMATRACE_TYPE_END; type++)
		if (rdmt_type_is_packet(type) && filter->types[type])
			return true;
	return false;
}

static void settle_times(struct rdmt_filter *filter, const struct rdmt_input_request *input)
{
	const unsigned int both = RDMT_BY_SINCE | RDMT_BY_UNTIL;
	struct rdmt_period period;

	if (rdmt_window_lacks_date(filter))
		rdmt_window_set_dates(filter,
				      rdmt_captures_period(input, &period) ? &period : NULL);
	if (!input->capture_count)
		rdmt_window_use_monotonic(filter);
	rdmt_refuse_if((filter->given & both) == both && filter->since_ns > filter->until_ns,
		       "--since is later than --until");
}

static bool runs(const struct rdmt_options *options, const char *command)
{
	return options->command == rdmt_command_named(command);
}

/* An option that did nothing would let a script believe that it had. */
static void refuse_misplaced_options(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->exit_code && !runs(options, "conns") && !runs(options, "incidents"),
		       "--exit-code goes with conns or incidents");
	rdmt_refuse_if(options->metrics_path && !runs(options, "watch"),
		       "--metrics goes with watch");
	rdmt_refuse_if(options->output_path && !runs(options, "report"),
		       "-o goes with report; a capture is saved with -w");
	rdmt_refuse_if(options->redact && !options->save_path && !runs(options, "report"),
		       "--redact goes with -w or report");
	rdmt_refuse_if(options->filter->hosts && !options->input.capture_count,
		       "--host chooses among captures, so it needs -r");
}

static void settle_input(struct rdmt_options *options, const struct typed *typed)
{
	struct rdmt_input_request *input = &options->input;
	const struct rdmt_filter *filter = options->filter;
	unsigned int window = filter->given & (RDMT_BY_SINCE | RDMT_BY_UNTIL);
	bool follows = options->command->reads == RDMT_READS_NEW_EVENTS;
	size_t pipes = 0;

	for (size_t i = 0; i < input->capture_count; i++)
		pipes += !strcmp(input->captures[i], "-");
	rdmt_refuse_if(pipes > 1, "-r: standard input can be read only once");
	rdmt_refuse_if(pipes && isatty(STDIN_FILENO), "-r -: standard input is a terminal");
	rdmt_refuse_if(typed->dump && input->history,
		       "--dump ends and --history follows: give one");
	rdmt_refuse_if(typed->dump && runs(options, "watch"), "--dump ends at once; use conns");
	rdmt_refuse_if(typed->dump && input->child_argv,
		       "--dump ends at once; for the history and then a command, use --history");
	rdmt_refuse_if(input->capture_count && (input->history || input->child_argv),
		       "-r reads captures, so it goes with neither --history nor a command");
	settle_times(options->filter, input);
	if (input->capture_count)
		return;

	input->packets |= options->command == rdmt_commands && names_packet_type(filter);
	input->follow = !typed->dump && (follows || input->child_argv);
	input->sample = input->child_argv || runs(options, "watch");
	input->stop_ns = window & RDMT_BY_UNTIL ? filter->until_ns : 0;
	input->history |= !input->follow || window;
	rdmt_refuse_if(input->packets && !input->follow,
		       "packets are recorded only while they are read, so --dump has none");
}

static void settle_output(struct rdmt_options *options, const struct typed *typed)
{
	bool styled = options->json || options->verbose || options->layout;
	bool to_stdout = options->save_path && !strcmp(options->save_path, "-");
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	rdmt_refuse_if(options->layout && (options->json || options->verbose),
		       "--format goes with neither -j nor -v");
	rdmt_refuse_if(options->rotation.files && !options->rotation.file_size, "-W needs -C");
	rdmt_refuse_if(options->rotation.file_size && (!options->save_path || to_stdout),
		       "-C needs -w with the name of a file");
	rdmt_refuse_if(to_stdout && styled,
		       "-w - takes standard output, so -j, -v and --format cannot");
	rdmt_refuse_if(to_stdout && isatty(STDOUT_FILENO),
		       "-w -: standard output is a terminal");
	if (options->save_path)
		rdmt_refuse_overwriting(options);

	options->print = !options->save_path || styled || (runs(options, "watch") && !to_stdout);
	options->input.writes_stdout = options->print || to_stdout;
	options->input.stdout_is_data = options->json || to_stdout;
	if (typed->color == COLOR_AUTO)
		options->color = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
				 term && strcmp(term, "dumb") != 0;
	else
		options->color = typed->color == COLOR_ALWAYS;
	options->color &= !options->json;
}

void rdmt_options_parse(struct rdmt_options *options, int argc, char **argv)
{
	struct typed typed = { 0 };
	int option, at = optind;

	*options = (struct rdmt_options){
		.command = rdmt_commands,
		.input.captures = rdmt_alloc(argc, sizeof(*options->input.captures)),
		.filter = rdmt_alloc(1, sizeof(*options->filter)),
	};
	for (; (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;
	     at = optind) {
		if (option == ':')
			rdmt_usage_error("%s needs a value" SEE_HELP, argv[at]);
		if (option == '?')
			rdmt_usage_error("unknown or ambiguous option '%s'" SEE_HELP, argv[at]);
		typed.next_word = argv[optind];
		if (option == OPT_WORD)
			take_word(options, &typed, optarg);
		else
			take_option(options, &typed, option);
	}
	/* The only argument that getopt skips without reporting it is "--". */
	rdmt_refuse_if(optind > at && optind == argc, "a command must follow --");
	if (optind < argc) {
		options->input.child_argv = argv + optind;
		options->more_than_style = true;
	}
	options->command->check(options);
	refuse_misplaced_options(options);
	/* To find the date of a time, the captures are opened already. */
	if (options->redact)
		rdmt_redact_start();
	settle_input(options, &typed);
	settle_output(options, &typed);
}

void rdmt_options_free(struct rdmt_options *options)
{
	rdmt_filter_free(options->filter);
	free(options->input.captures);
	free(options->input.spared);
}
