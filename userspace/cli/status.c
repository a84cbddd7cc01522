// SPDX-License-Identifier: GPL-2.0
/* The status as one JSON object. A key that a later module adds comes out too. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "format.h"
#include "host/host.h"
#include "util/util.h"

/* The values of these are arrays, which are there even when they are empty. */
static const char *const list_keys[] = {
	RDMT_STATUS_MODULES_NOT_LOADED, RDMT_STATUS_MODULES_REFUSED, RDMT_STATUS_MODULES_SILENCED,
	RDMT_STATUS_PROBES_NOT_FOUND, RDMT_STATUS_PROBES_FAILED, RDMT_STATUS_EVENTS,
};

static void put_text(const char *before, const char *text, size_t size)
{
	char *json = rdmt_alloc(RDMT_ESCAPED_MAX(size) + RDMT_TEXT_SLACK, 1);

	printf("%s%.*s", before, (int)(rdmt_text_json(json, text, size) - json), json);
	free(json);
}

static void put_string(const char *before, const char *text)
{
	put_text(before, text, strlen(text));
}

/* A number if it is all digits, or else a string. */
static void put_value(const char *before, const char *text, size_t size)
{
	if (size && strspn(text, "0123456789") >= size)
		printf("%s%llu", before, strtoull(text, NULL, 10));
	else
		put_text(before, text, size);
}

static bool is_list(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(list_keys); i++)
		if (!strcmp(key, list_keys[i]))
			return true;
	return false;
}

static void put_list(const struct status *status, const char *key)
{
	const char *at = "", *comma = "";

	for (size_t i = 0; i < status->line_count; i++)
		if (!strcmp(status->lines[i].key, key))
			at = status->lines[i].value;
	printf(",\"%s\":[", key);
	for (size_t len; *at; at += len + (at[len] == ','), comma = ",") {
		len = strcspn(at, ",");
		put_text(comma, at, len);
	}
	putchar(']');
}

/* Takes "KEY=VALUE ...". Names are strings even if somebody has chosen digits for one. */
static void put_pairs(const char *at)
{
	for (size_t len; *at; at += len + (at[len] == ' ')) {
		const char *value = at + strcspn(at, "= ") + 1, *end, *slash;

		len = strcspn(at, " ");
		end = at + len;
		if (value > end)
			continue;
		put_text(",", at, value - 1 - at);
		slash = memrchr(value, '/', end - value);
		if (!strncmp(at, "dev=", strlen("dev=")) && slash) {
			put_text(":", value, slash - value);
			put_value(",\"dev_port\":", slash + 1, end - slash - 1);
		} else if (!strncmp(at, "netdev=", strlen("netdev="))) {
			put_text(":", value, end - value);
		} else {
			put_value(":", value, end - value);
		}
	}
}

/* These four take what follows their prefix in the line's key, and the line's value. */
static void put_unseen(const char *subject, const char *value)
{
	put_string(subject, value);
}

static void put_probe(const char *subject, const char *value)
{
	static const char not_attached[] = "not attached: ";
	size_t len = strcspn(subject, " ");

	put_text("{\"probe\":", subject, len);
	put_string(",\"gives\":", subject + len + !!subject[len]);
	printf(",\"attached\":%s", strcmp(value, "attached") ? "false" : "true");
	if (!strncmp(value, not_attached, strlen(not_attached)))
		put_string(",\"why\":", value + strlen(not_attached));
	putchar('}');
}

static void put_interface(const char *subject, const char *value)
{
	put_string("{\"netdev\":", subject);
	put_pairs(value);
	putchar('}');
}

static void put_qp(const char *subject, const char *value)
{
	put_value("{\"qpn\":", subject, strlen(subject));
	put_pairs(value);
	putchar('}');
}

static void put_each(const struct status *status, const char *key, const char *prefix,
		     void (*put)(const char *subject, const char *value))
{
	const char *comma = "";

	printf(",\"%s\":[", key);
	for (size_t i = 0; i < status->line_count; i++) {
		const struct status_line *line = &status->lines[i];
		size_t len = strlen(prefix);

		if (strncmp(line->key, prefix, len) != 0 ||
		    (line->key[len] && prefix[len - 1] != ' '))
			continue;
		fputs(comma, stdout);
		put(line->key + len, line->value);
		comma = ",";
	}
	putchar(']');
}

static void status_print_json(const struct status *status)
{
	printf("{\"warnings\":[");
	for (size_t i = 0; i < status->warning_count; i++) {
		put_string(i ? ",{\"warning\":" : "{\"warning\":", status->warnings[i].name);
		put_string(",\"explanation\":", status->warnings[i].explanation);
		put_string(",\"hint\":", status->warnings[i].hint);
		putchar('}');
	}
	putchar(']');
	put_each(status, "unseen", STATUS_UNSEEN, put_unseen);
	for (size_t i = 0; i < status->line_count; i++) {
		const struct status_line *line = &status->lines[i];

		if (strchr(line->key, ' ') || !strcmp(line->key, STATUS_UNSEEN) ||
		    is_list(line->key))
			continue;
		put_string(",", line->key);
		put_value(":", line->value, strlen(line->value));
	}
	for (size_t i = 0; i < ARRAY_SIZE(list_keys); i++)
		put_list(status, list_keys[i]);
	put_each(status, "interfaces", STATUS_INTERFACE, put_interface);
	put_each(status, "qps", STATUS_QP, put_qp);
	put_each(status, "probes", STATUS_PROBE, put_probe);
	puts("}");
}

/* What is wrong with the module, and what to do about it. */

#define SEPARATORS	" ,"
#define RAISE(name)	"Raise " name " in /etc/modprobe.d and reload the module. " \
			"That empties the history, so save it first."

/* Each of these keys lists the modules or the probes that have one problem. */
struct listed_problem {
	const char *key;
	const char *name;
	const char *words;
	const char *hint;
};

static const struct listed_problem faults[] = {
	{ RDMT_STATUS_MODULES_REFUSED, "modules-refused", "Built against other headers",
	  "Rebuild rdmatrace against the running RDMA stack, and load it again." },
	{ RDMT_STATUS_MODULES_SILENCED, "kprobes-off", "Kprobes are switched off for",
	  "Write 1 to /proc/sys/kernel/ftrace_enabled and to kprobes/enabled in debugfs." },
	{ RDMT_STATUS_PROBES_NOT_FOUND, "probes-not-found", "Missing from this kernel",
	  "`rdmatrace status -v` names the events that they give. Please report your kernel." },
	{ RDMT_STATUS_PROBES_FAILED, "probes-failed", "Refused by the kernel",
	  "See dmesg. With lockdown=confidentiality, the kernel allows no kprobes." },
};

static const struct listed_problem not_loaded = {
	RDMT_STATUS_MODULES_NOT_LOADED, "modules-not-loaded", "Not loaded",
	"Tracing starts by itself when one loads; there is nothing to do unless you expect it."
};

/* Returns NULL if the module has no such key. */
static const char *value_of(const struct status *status, const char *key)
{
	for (size_t i = 0; i < status->line_count; i++)
		if (!strcmp(status->lines[i].key, key))
			return status->lines[i].value;
	return NULL;
}

static unsigned long long number_of(const struct status *status, const char *key)
{
	return strtoull(value_of(status, key) ?: "0", NULL, 10);
}

static struct status_warning *add_warning(struct status *status, const char *name, const char *hint)
{
	struct status_warning *warning;

	status->warnings = array_grow(status->warnings, status->warning_count, sizeof(*warning));
	warning = &status->warnings[status->warning_count++];
	warning->name = name;
	warning->hint = hint;
	return warning;
}

/* The explanation's format and values follow the hint. */
#define warn(status, name, hint, ...) \
	snprintf(add_warning(status, name, hint)->explanation, \
		 sizeof(((struct status_warning *)NULL)->explanation), __VA_ARGS__)

static void check_format(struct status *status)
{
	unsigned long long major = number_of(status, RDMT_STATUS_FORMAT);

	if (value_of(status, RDMT_STATUS_FORMAT) && major != RDMATRACE_FORMAT_MAJOR)
		warn(status, "other-format",
		     "Install both from one release, and load the module again.",
		     "The module has format %llu, and this reader knows format %d.", major,
		     RDMATRACE_FORMAT_MAJOR);
}

static void check_table(struct status *status)
{
	unsigned long long room = number_of(status, RDMT_STATUS_MAX_IDS);
	unsigned long long without_id = number_of(status, RDMT_STATUS_EVENTS_WITHOUT_ID);
	unsigned long long evicted = number_of(status, RDMT_STATUS_EVICTED);
	bool full = room && number_of(status, RDMT_STATUS_IDS) >= room;

	if (full || without_id || evicted)
		warn(status, "table-full", RAISE("max_ids"),
		     "The table of %llu connections %s full. %s: %llu. %s: %llu.", room,
		     full ? "is" : "was", "Events that lack their connection", without_id,
		     "Open connections that were pushed out", evicted);
}

static void check_qp_table(struct status *status)
{
	unsigned long long without_qp = number_of(status, RDMT_STATUS_EVENTS_WITHOUT_QP);

	if (without_qp)
		warn(status, "qp-table-full", RAISE("max_qps"),
		     "The table of %llu QPs has been full. Events that found no room: %llu.",
		     number_of(status, RDMT_STATUS_MAX_QPS), without_qp);
}

static void check_list(struct status *status, const struct listed_problem *problem)
{
	const char *at = value_of(status, problem->key) ?: "";
	char list[RDMT_LIST_SIZE] = "", word[RDMT_LIST_SIZE];

	for (size_t len; *at; at += len + (at[len] == ',')) {
		len = strcspn(at, ",");
		snprintf(word, sizeof(word), "%.*s", (int)len, at);
		rdmt_list_add(list, sizeof(list), word);
	}
	if (*list)
		warn(status, problem->name, problem->hint, "%s: %s.", problem->words, list);
}

static bool has_word(const char *list, const char *word)
{
	size_t len = strlen(word);

	for (; *list; list += strspn(list, SEPARATORS)) {
		if (strcspn(list, SEPARATORS) == len && !strncmp(list, word, len))
			return true;
		list += strcspn(list, SEPARATORS);
	}
	return false;
}

static void check_groups(struct status *status)
{
	const char *recorded = value_of(status, RDMT_STATUS_EVENTS) ?: "all";
	char off[RDMT_LIST_SIZE] = "";

	for (unsigned int group = 0; group < RDMATRACE_GROUP_END; group++)
		if (!has_word(recorded, "all") && !has_word(recorded, rdmt_group_name(group)))
			rdmt_list_add(off, sizeof(off), rdmt_group_name(group));
	if (*off)
		warn(status, "groups-off", "Add them to /sys/module/rdmatrace/parameters/events.",
		     "Not recorded: %s.", off);
}

static void check_history(struct status *status)
{
	unsigned long long missed = number_of(status, RDMT_STATUS_MISSED);

	if (missed)
		warn(status, "probes-missed",
		     "The trace has `lost` lines there. Another kprobe user is the usual cause.",
		     "The kernel skipped probes %llu times.", missed);
	if (number_of(status, RDMT_STATUS_OVERWRITTEN))
		warn(status, "overwritten",
		     "For a longer history, load with a larger buffer_kb, or save with -w.",
		     "Old events have been overwritten.");
}

static void status_find_warnings(struct status *status)
{
	check_format(status);
	check_table(status);
	check_qp_table(status);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		check_list(status, &faults[i]);
	check_groups(status);
	check_history(status);
	check_list(status, &not_loaded);
}

/* rdmatrace status: first what is wrong or unseen, then the module's own lines. */

/* A probe's key has a colon of its own, but no blank after it. */
static void add_line(struct status *status, char *text)
{
	char *colon;

	text[strcspn(text, "\n")] = '\0';
	colon = strstr(text, ": ");
	if (colon)
		*colon = '\0';
	status->lines = array_grow(status->lines, status->line_count, sizeof(*status->lines));
	status->lines[status->line_count++] = (struct status_line){ text, colon ? colon + 2 : "" };
}

static bool read_lines(struct status *status, FILE *file)
{
	char *text = NULL;

	for (size_t size = 0; getline(&text, &size, file) > 0; text = NULL, size = 0)
		add_line(status, text);
	if (ferror(file))
		rdmt_report("cannot read the module's status: %s", strerror(errno));
	free(text);
	return !ferror(file);
}

static void print_text(const struct status *status, bool with_probes)
{
	const struct status_line *line, *end = status->lines + status->line_count;
	bool any_unseen = false;

	for (size_t i = 0; i < status->warning_count; i++)
		printf("%s\n  %s\n\n", status->warnings[i].explanation, status->warnings[i].hint);
	for (line = status->lines; line < end; line++) {
		if (!strcmp(line->key, STATUS_UNSEEN)) {
			printf("%s: %s\n", line->key, line->value);
			any_unseen = true;
		}
	}
	if (any_unseen)
		putchar('\n');
	for (line = status->lines; line < end; line++)
		if (strcmp(line->key, STATUS_UNSEEN) != 0 &&
		    (with_probes || strncmp(line->key, STATUS_PROBE, strlen(STATUS_PROBE)) != 0))
			printf("%s: %s\n", line->key, line->value);
}

void rdmt_status_check(const struct rdmt_options *options)
{
	rdmt_refuse_if(options->more_than_style, "status takes no options but -v and -j");
}

int rdmt_status_run(const struct rdmt_options *options)
{
	FILE *file = rdmt_debugfs_open_status();
	struct status status = { 0 };
	bool whole;

	if (!file)
		return RDMT_EXIT_FAILED;
	whole = read_lines(&status, file);
	fclose(file);
	status_find_warnings(&status);
	/* Half a status has too few warnings, and a program would take that for health. */
	if (!options->json)
		print_text(&status, options->verbose);
	else if (whole)
		status_print_json(&status);

	for (size_t i = 0; i < status.line_count; i++)
		free(status.lines[i].key);
	free(status.lines);
	free(status.warnings);
	return whole ? RDMT_EXIT_OK : RDMT_EXIT_FAILED;
}
