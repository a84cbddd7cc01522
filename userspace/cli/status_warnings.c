// SPDX-License-Identifier: GPL-2.0
/* What is wrong with the module, and what to do about it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/status.h"
#include "format.h"
#include "util/memory.h"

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

void status_find_warnings(struct status *status)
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
