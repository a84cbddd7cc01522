// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <arpa/inet.h>

#include "filter/filter.h"
#include "format.h"
#include "redact/redact.h"
#include "util/util.h"

/* Turns the values of the filter options into criteria. A wrong one is a usage error. */

#define NETNS_DIR	"/run/netns"
#define QPN_MAX		0xffffff

static void add_number(struct rdmt_numbers *numbers, __u32 value)
{
	numbers->values = rdmt_realloc(numbers->values, numbers->count + 1, sizeof(value));
	numbers->values[numbers->count++] = value;
}

static void add_types(struct rdmt_filter *filter, const char *word)
{
	char groups[RDMT_LIST_SIZE] = "", types[RDMT_LIST_SIZE] = "";
	size_t len = strlen(word);
	bool named = false;

	if (len > 2 && !strcmp(word + len - 2, ".*"))
		len -= 2;
	/* This group has no type of its own. */
	if (!strcasecmp(word, rdmt_group_name(RDMATRACE_GROUP_CQ))) {
		filter->types[RDMATRACE_QP_ERROR] = true;
		return;
	}
	for (unsigned int type = 1; type < RDMATRACE_TYPE_END; type++) {
		const char *name = rdmt_type_name(type);

		if (!strcasecmp(word, "all") ||
		    (!strncasecmp(name, word, len) && (!name[len] || name[len] == '.'))) {
			filter->types[type] = true;
			named = true;
		}
		rdmt_list_add(types, sizeof(types), name);
	}
	if (named)
		return;
	for (unsigned int group = 0; group < RDMATRACE_GROUP_END; group++)
		rdmt_list_add(groups, sizeof(groups), rdmt_group_name(group));
	rdmt_usage_error("-e: '%s' is neither a group (%s, port, tracer) nor a type (%s)", word,
			 groups, types);
}

static bool parse_prefix(const char *word, struct rdmt_prefix *prefix)
{
	char text[INET6_ADDRSTRLEN + 32], *addr = text, *len_text, *end;
	unsigned int unused_bits = 0;
	__u64 len;

	if (snprintf(text, sizeof(text), "%s", word) >= (int)sizeof(text))
		return false;
	len_text = strchr(text, '/');
	if (len_text)
		*len_text++ = '\0';
	end = addr + strlen(addr);
	if (*addr == '[' && end[-1] == ']') {
		end[-1] = '\0';
		addr++;
	}
	/* Records do not say to which link a link-local address belongs. */
	addr[strcspn(addr, "%")] = '\0';

	*prefix = (struct rdmt_prefix){ .addr = { [10] = 0xff, [11] = 0xff }, .bits = 128 };
	if (inet_pton(AF_INET, addr, prefix->addr + 12) == 1)
		unused_bits = 96;
	else if (inet_pton(AF_INET6, addr, prefix->addr) != 1)
		return false;
	if (!len_text)
		return true;
	if (!rdmt_parse_number(len_text, &len) || len > 128 - unused_bits)
		return false;
	prefix->bits = unused_bits + len;
	return true;
}

static void add_prefix(struct rdmt_filter *filter, const char *word)
{
	struct rdmt_prefix prefix;

	if (!parse_prefix(word, &prefix))
		rdmt_usage_error("--addr: '%s' is not an address such as %s; a port goes in --port",
				 word, "192.0.2.1, 192.0.2.0/24, 2001:db8::1 or [fe80::]/64");
	filter->prefixes = rdmt_realloc(filter->prefixes, filter->prefix_count + 1, sizeof(prefix));
	filter->prefixes[filter->prefix_count++] = prefix;
}

static _Noreturn void unknown_netns(const char *word)
{
	DIR *dir = opendir(NETNS_DIR);
	const struct dirent *entry;
	char list[RDMT_LIST_SIZE] = "";

	while (dir && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			rdmt_list_add(list, sizeof(list), entry->d_name);
	if (dir)
		closedir(dir);
	rdmt_usage_error("--netns: '%s' is not an inode number, a path or a name in %s (%s)", word,
			 NETNS_DIR, *list ? list : "there is none");
}

static void add_netns(struct rdmt_filter *filter, const char *word)
{
	char text[sizeof(NETNS_DIR) + PATH_MAX];
	struct stat status;
	__u64 inode;

	snprintf(text, sizeof(text), "%s%s", strchr(word, '/') ? "" : NETNS_DIR "/", word);
	if (!stat(text, &status) && S_ISREG(status.st_mode)) {
		rdmt_namespaces_add(&filter->namespaces, status.st_ino, true);
		return;
	}
	/* As readlink shows it: net:[4026531840]. */
	if (!strncmp(word, "net:[", strlen("net:["))) {
		word += strlen("net:[");
		snprintf(text, sizeof(text), "%.*s", (int)strcspn(word, "]"), word);
		word = text;
	}
	if (!rdmt_parse_number(word, &inode) || !inode || inode > UINT_MAX)
		unknown_netns(word);
	rdmt_namespaces_add(&filter->namespaces, inode, false);
}

static struct rdmt_moment option_time(const char *option, const char *text)
{
	struct rdmt_moment moment;
	time_t now = time(NULL);
	struct tm local;

	if (!rdmt_parse_time(text, rdmt_now_ns(), &moment))
		rdmt_usage_error("%s: '%s' is not a time; give %s", option, text, RDMT_TIME_FORMS);
	if (moment.zone_assumed && localtime_r(&now, &local) && local.tm_gmtoff)
		rdmt_report("%s: taking '%s' as UTC, like the trace's times, not as %s", option,
			    text, local.tm_zone);
	return moment;
}

static void add_word(struct rdmt_filter *filter, enum rdmt_criterion criterion, const char *word)
{
	switch (criterion) {
	case RDMT_BY_TYPE:
		add_types(filter, word);
		break;
	case RDMT_BY_DEVICE:
		rdmt_devices_add(&filter->devices, word);
		break;
	case RDMT_BY_PID:
		add_number(&filter->pids, rdmt_option_number("-p", word, 1, INT_MAX));
		break;
	case RDMT_BY_JOB:
		rdmt_job_filter_add(&filter->jobs, word);
		break;
	case RDMT_BY_HOST:
		rdmt_host_filter_add(&filter->hosts, word);
		break;
	case RDMT_BY_ADDR:
		add_prefix(filter, word);
		break;
	case RDMT_BY_PORT:
		add_number(&filter->ports, rdmt_option_number("--port", word, 1, USHRT_MAX));
		break;
	case RDMT_BY_QP:
		add_number(&filter->qps, rdmt_option_number("--qp", word, 1, QPN_MAX));
		break;
	default:
		add_netns(filter, word);
	}
}

const char *rdmt_filter_next_word(const char *list, char *word, size_t size)
{
	/* Blanks and line ends separate too, as in -p "$(pidof rping)". */
	static const char separators[] = ", \t\r\n";
	size_t len = 0;

	list += strspn(list, separators);
	/* The commas in node[1,5] are part of the word. */
	while (list[len] && !strchr(separators, list[len]))
		len += list[len] == '[' ? strcspn(list + len, "]") : 1;
	snprintf(word, size, "%.*s", (int)len, list);
	list += len + strspn(list + len, separators);
	return *list ? list : NULL;
}

void rdmt_filter_add(struct rdmt_filter *filter, enum rdmt_criterion criterion, const char *text)
{
	char word[PATH_MAX];

	filter->given |= criterion;
	if (criterion == RDMT_BY_SINCE) {
		filter->since = option_time("--since", text);
		filter->since_ns = filter->since.ns;
		return;
	}
	if (criterion == RDMT_BY_UNTIL) {
		filter->until = option_time("--until", text);
		filter->until_ns = filter->until.last_ns;
		return;
	}
	while (text) {
		text = rdmt_filter_next_word(text, word, sizeof(word));
		add_word(filter, criterion, word);
	}
}

#define DAY	RDMT_NS_PER_DAY

bool rdmt_window_lacks_date(const struct rdmt_filter *filter)
{
	return filter->since.form == RDMT_TIME_OF_DAY || filter->until.form == RDMT_TIME_OF_DAY;
}

/* The first moment from @from on that has the same time of day as @ns. */
static __u64 next_such(__u64 ns, __u64 from)
{
	return from + (ns % DAY + DAY - from % DAY) % DAY;
}

static __u64 last_such(__u64 ns, __u64 up_to)
{
	return next_such(ns, up_to < DAY ? 0 : up_to - DAY + 1);
}

void rdmt_window_set_dates(struct rdmt_filter *filter, const struct rdmt_period *captures)
{
	__u64 end = captures ? captures->last_ns : rdmt_now_ns(), until = filter->until.ns;
	bool since_lacks_date = filter->since.form == RDMT_TIME_OF_DAY;

	if (since_lacks_date)
		filter->since_ns = last_such(filter->since.ns, end);
	if (filter->until.form != RDMT_TIME_OF_DAY)
		return;

	/* Otherwise it stays today's, which may be to come: that is when a live trace stops. */
	if (since_lacks_date) {
		until = next_such(filter->until.last_ns, filter->since_ns);
		filter->until_ns = until;
	} else if (captures) {
		until = last_such(until, end) + filter->until.last_ns - filter->until.ns;
		if (until < captures->first_ns || until < filter->since_ns)
			until += DAY;
		filter->until_ns = until;
	}
}

void rdmt_window_use_monotonic(struct rdmt_filter *filter)
{
	filter->monotonic_now_ns = rdmt_monotonic_ns();
}

/* Says what a filter is, and what it leaves out, for the captures that are saved through it. */

/*
 * These judge each record by itself. The others look at what every record of a connection
 * repeats once it is known, or at when it began, so they never drop its later records.
 */
#define DROP_ANY_RECORD	(RDMT_BY_TYPE | RDMT_BY_QP | RDMT_BY_UNTIL | RDMT_BY_ERROR)

void rdmt_filter_note(struct rdmt_filter *filter, const char *option, const char *value)
{
	char word[RDMT_ESCAPED_MAX(RDMT_FILTERS_MAX) + RDMT_TEXT_SLACK];

	*rdmt_text_word(word, value, RDMT_FILTERS_MAX) = '\0';
	rdmt_filters_append(&filter->noted, " ", option);
	rdmt_filters_append(&filter->noted, " ", word);
}

/* An age would mean nothing to whoever reads the capture later. */
static void add_time(struct rdmt_filters *filters, const char *option, __u64 ns)
{
	char time[RDMT_VALUE_MAX];

	*rdmt_text_time(time, ns, false) = '\0';
	rdmt_filters_append(filters, " ", option);
	rdmt_filters_append(filters, " ", time);
}

const struct rdmt_filters *rdmt_filter_describe(const struct rdmt_filter *filter)
{
	struct rdmt_filters filters = filter->noted;

	/* --host leaves out nothing of the hosts that it lets through. */
	if (!(filter->given & ~RDMT_BY_HOST))
		return NULL;
	if (filter->given & RDMT_BY_SINCE)
		add_time(&filters, "--since", filter->since_ns);
	if (filter->given & RDMT_BY_UNTIL)
		add_time(&filters, "--until", filter->until_ns);
	if (filter->given & RDMT_BY_ERROR)
		rdmt_filters_append(&filters, " ", "--errors");
	filters.omissions = RDMT_OMITS_CONNECTIONS |
			    (filter->given & DROP_ANY_RECORD ? RDMT_OMITS_EVENTS : 0);
	return rdmt_filters_join(rdmt_redact_filters(&filters), NULL);
}

void rdmt_filter_free(struct rdmt_filter *filter)
{
	rdmt_devices_free(filter->devices);
	rdmt_job_filter_free(filter->jobs);
	rdmt_host_filter_free(filter->hosts);
	free(filter->pids.values);
	free(filter->ports.values);
	free(filter->qps.values);
	free(filter->namespaces.values);
	free(filter->prefixes);
	free(filter->matches);
	free(filter);
}
