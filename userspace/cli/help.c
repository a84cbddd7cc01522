// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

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
