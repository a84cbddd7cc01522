// SPDX-License-Identifier: GPL-2.0
/* The module's status, and what to do about anything that is missing. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"
#include "report.h"

#define NOT_ATTACHED	": not attached: "
#define SEPARATORS	" ,\n"
#define LIST_SIZE	512

/* Why a probe is not attached. Reasons that are not here need no action. */
static const struct {
	const char *reason;
	bool names_modules;	/* or else probes */
	const char *problem;
	const char *remedy;
} remedies[] = {
	{ "module not loaded", true, "Not loaded",
	  "Tracing starts by itself when one loads; there is nothing to do unless you expect it." },
	{ "not the module that rdmatrace was built for", true, "Built against other headers",
	  "Rebuild rdmatrace against the running RDMA stack, and load it again." },
	{ "kprobes are switched off", true, "Kprobes are switched off for",
	  "Write 1 to /proc/sys/kernel/ftrace_enabled and to kprobes/enabled in debugfs." },
	{ "no such symbol", false, "Missing from this kernel",
	  "Only the events named beside them are affected. Please report your kernel version." },
	{ "error", false, "Refused by the kernel",
	  "See dmesg. With lockdown=confidentiality, the kernel allows no kprobes." },
};

struct findings {
	char subjects[ARRAY_SIZE(remedies)][LIST_SIZE];
	char groups_off[LIST_SIZE];
	unsigned long long missed;
	unsigned long long overwritten;
	unsigned long format;
};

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

/* probe MODULE:SYMBOL GIVES: not attached: REASON */
static void study_probe(struct findings *findings, char *probe)
{
	const char *reason = strstr(probe, NOT_ATTACHED);

	if (!reason)
		return;
	reason += strlen(NOT_ATTACHED);
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++) {
		if (strncmp(reason, remedies[i].reason, strlen(remedies[i].reason)) != 0)
			continue;
		probe[strcspn(probe, remedies[i].names_modules ? ":" : " ")] = '\0';
		if (!has_word(findings->subjects[i], probe))
			rdmt_list_add(findings->subjects[i], LIST_SIZE, probe);
		return;
	}
}

static char *after(char *line, const char *start)
{
	return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

static void study(struct findings *findings, char *line)
{
	if (after(line, "probe "))
		study_probe(findings, after(line, "probe "));
	else if (after(line, "format:"))
		findings->format = strtoul(after(line, "format:"), NULL, 10);
	else if (after(line, "missed:"))
		findings->missed = strtoull(after(line, "missed:"), NULL, 10);
	else if (after(line, "overwritten:"))
		findings->overwritten = strtoull(after(line, "overwritten:"), NULL, 10);
	else if (after(line, "events:") && !has_word(line, "all"))
		for (unsigned int group = 0; group < RDMATRACE_GROUP_END; group++)
			if (!has_word(line, rdmt_group_name(group)))
				rdmt_list_add(findings->groups_off, LIST_SIZE,
					      rdmt_group_name(group));
}

static void advise(const struct findings *findings)
{
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (findings->subjects[i][0])
			printf("\n%s: %s.\n  %s\n", remedies[i].problem, findings->subjects[i],
			       remedies[i].remedy);
	if (findings->groups_off[0])
		printf("\nNot recorded: %s.\n  Add them to %s.\n", findings->groups_off,
		       "/sys/module/rdmatrace/parameters/events");
	if (findings->missed)
		printf("\nThe kernel skipped probes %llu times.\n  %s\n", findings->missed,
		       "The trace has `lost` lines there. Another kprobe user is the usual cause.");
	if (findings->overwritten)
		printf("\nOld events have been overwritten.\n  %s\n",
		       "For a longer history, load with a larger buffer_kb, or save with -w.");
	if (findings->format != RDMATRACE_FORMAT_MAJOR)
		printf("\nThe module has format %lu, and this reader knows format %d.\n  %s\n",
		       findings->format, RDMATRACE_FORMAT_MAJOR,
		       "Install both from one release, and load the module again.");
}

int rdmt_status_main(void)
{
	struct findings findings = { .format = RDMATRACE_FORMAT_MAJOR };
	FILE *status = rdmt_module_open_status();
	int result = RDMT_EXIT_OK;
	char *line = NULL;
	size_t size = 0;

	if (!status)
		return RDMT_EXIT_FAILED;
	while (getline(&line, &size, status) > 0) {
		fputs(line, stdout);
		study(&findings, line);
	}
	if (ferror(status)) {
		rdmt_report("cannot read the module's status: %s", strerror(errno));
		result = RDMT_EXIT_FAILED;
	}
	advise(&findings);
	free(line);
	fclose(status);
	return result;
}
