// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "devices.h"
#include "report.h"
#include "times.h"
#include "values.h"

#define NETNS_DIR	"/run/netns"
#define QPN_MAX		0xffffff
#define LIST_SIZE	1024

bool rdmt_parse_number(const char *text, __u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((__u8)*text) && !*end && !errno;
}

__u64 rdmt_option_number(const char *option, const char *text, __u64 min, __u64 max)
{
	__u64 value;

	if (!rdmt_parse_number(text, &value) || value < min || value > max)
		rdmt_usage_error("%s: '%s' is not a number from %llu to %llu (decimal or 0x hex)",
				 option, text, (unsigned long long)min, (unsigned long long)max);
	return value;
}

__u64 rdmt_option_size(const char *option, const char *text)
{
	static const struct {
		const char *name;
		double bytes;
	} units[] = {
		{ "", 1e6 }, { "k", 1e3 }, { "kB", 1e3 }, { "KiB", 1 << 10 }, { "M", 1e6 },
		{ "MB", 1e6 }, { "MiB", 1 << 20 }, { "G", 1e9 }, { "GB", 1e9 }, { "GiB", 1 << 30 },
	};
	char *unit;
	double count = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double bytes = count * units[i].bytes;

		if (!strcasecmp(unit, units[i].name) && bytes >= 1 && bytes < 1e18)
			return (__u64)bytes;
	}
	rdmt_usage_error("%s: '%s' is not a size, such as 100 (millions of bytes), 500k or 2G",
			 option, text);
}

unsigned int rdmt_option_choice(const char *option, const char *text, const char *const choices[])
{
	char list[LIST_SIZE] = "";

	for (unsigned int i = 0; choices[i]; i++) {
		if (!strcasecmp(text, choices[i]))
			return i;
		rdmt_list_add(list, sizeof(list), choices[i]);
	}
	rdmt_usage_error("%s: '%s' is not one of: %s", option, text, list);
}

static void add_number(struct rdmt_numbers *numbers, __u32 value)
{
	numbers->values = rdmt_realloc(numbers->values, numbers->count + 1, sizeof(value));
	numbers->values[numbers->count++] = value;
}

static void add_types(struct rdmt_filter *filter, const char *word)
{
	char groups[LIST_SIZE] = "", types[LIST_SIZE] = "";
	size_t len = strlen(word);
	__u64 named = 0;

	if (len > 2 && !strcmp(word + len - 2, ".*"))
		len -= 2;
	for (unsigned int type = 1; type < RDMATRACE_TYPE_END; type++) {
		const char *name = rdmt_type_name(type);

		if (!strcasecmp(word, "all") ||
		    (!strncasecmp(name, word, len) && (!name[len] || name[len] == '.')))
			named |= 1ULL << type;
		rdmt_list_add(types, sizeof(types), name);
	}
	filter->types |= named;
	if (named)
		return;
	for (unsigned int group = 0; group < RDMATRACE_GROUP_END; group++)
		rdmt_list_add(groups, sizeof(groups), rdmt_group_name(group));
	rdmt_usage_error("-e: '%s' is neither a group (%s, tracer) nor a type (%s)", word, groups,
			 types);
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
	char list[LIST_SIZE] = "";

	while (dir && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			rdmt_list_add(list, sizeof(list), entry->d_name);
	if (dir)
		closedir(dir);
	rdmt_usage_error("--netns: '%s' is not an inode number, a path or a name in %s (%s)", word,
			 NETNS_DIR, *list ? list : "there is none");
}

static __u32 netns_inode(const char *word)
{
	char text[sizeof(NETNS_DIR) + PATH_MAX];
	struct stat status;
	__u64 inode;

	snprintf(text, sizeof(text), "%s%s", strchr(word, '/') ? "" : NETNS_DIR "/", word);
	if (!stat(text, &status) && S_ISREG(status.st_mode))
		return status.st_ino;
	/* As readlink shows it: net:[4026531840]. */
	if (!strncmp(word, "net:[", strlen("net:["))) {
		word += strlen("net:[");
		snprintf(text, sizeof(text), "%.*s", (int)strcspn(word, "]"), word);
		word = text;
	}
	if (!rdmt_parse_number(word, &inode) || !inode || inode > UINT_MAX)
		unknown_netns(word);
	return inode;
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
		add_number(&filter->namespaces, netns_inode(word));
	}
}

void rdmt_filter_add(struct rdmt_filter *filter, enum rdmt_criterion criterion, const char *text)
{
	/* Blanks and line ends separate too, as in -p "$(pidof rping)". */
	static const char separators[] = ", \t\n";
	char word[PATH_MAX];

	filter->given |= criterion;
	if (criterion == RDMT_BY_SINCE) {
		filter->since_ns = option_time("--since", text).ns;
		return;
	}
	if (criterion == RDMT_BY_UNTIL) {
		filter->until_ns = option_time("--until", text).last_ns;
		return;
	}
	text += strspn(text, separators);
	do {
		size_t len = strcspn(text, separators);

		snprintf(word, sizeof(word), "%.*s", (int)len, text);
		add_word(filter, criterion, word);
		text += len + strspn(text + len, separators);
	} while (*text);
}
