// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/util.h"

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
	char list[RDMT_LIST_SIZE] = "";

	for (unsigned int i = 0; choices[i]; i++) {
		if (!strcasecmp(text, choices[i]))
			return i;
		rdmt_list_add(list, sizeof(list), choices[i]);
	}
	rdmt_usage_error("%s: '%s' is not one of: %s", option, text, list);
}

#define MINUTE		(60 * RDMT_NS_PER_SECOND)
#define HOUR		(60 * MINUTE)
#define DAY		RDMT_NS_PER_DAY
/* 2500-01-01, well within what 64 bits of nanoseconds hold. */
#define SECONDS_MAX	16725225600LL

static const struct {
	const char *names;
	__u64 ns;
} units[] = {
	{ " ms msec millisecond milliseconds ", RDMT_NS_PER_MS },
	{ " s sec secs second seconds ", RDMT_NS_PER_SECOND },
	{ " m min mins minute minutes ", MINUTE },
	{ " h hr hrs hour hours ", HOUR },
	{ " d day days ", DAY },
	{ " w week weeks ", 7 * DAY },
};

static __u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * RDMT_NS_PER_SECOND + now.tv_nsec;
}

__u64 rdmt_now_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

__u64 rdmt_monotonic_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

static __u64 parse_unit(const char **at)
{
	char word[16] = " ";
	size_t len = 1;

	while (isalpha((__u8)**at) && len < sizeof(word) - 2)
		word[len++] = (char)tolower((__u8)*(*at)++);
	word[len] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strstr(units[i].names, word))
			return units[i].ns;
	return 0;
}

static bool parse_age(const char *at, __u64 now_ns, __u64 *ns)
{
	double age = 0;

	at += *at == '-';
	do {
		const char *end = at + strspn(at, "0123456789.");
		char *parsed;
		double count = strtod(at, &parsed);
		__u64 unit;

		if (end == at || parsed != end)
			return false;
		at = skip_blanks(end);
		unit = parse_unit(&at);
		if (!unit)
			return false;
		age += count * (double)unit;
		at = skip_blanks(at);
	} while (*at && strcasecmp(at, "ago") != 0);
	*ns = age < (double)now_ns ? now_ns - (__u64)age : 0;
	return true;
}

static const char *add_fraction(const char *at, struct rdmt_moment *moment)
{
	__u64 unit = RDMT_NS_PER_SECOND;

	moment->last_ns = moment->ns;
	if ((*at != '.' && *at != ',') || !isdigit((__u8)at[1]))
		return at;
	for (at++; isdigit((__u8)*at); at++) {
		unit /= 10;
		moment->ns += unit * (*at - '0');
	}
	moment->last_ns = moment->ns + (unit && unit <= RDMT_NS_PER_MS ? unit - 1 : 0);
	return at;
}

static bool parse_epoch(const char *at, struct rdmt_moment *moment)
{
	char *end;
	long long seconds = strtoll(at, &end, 10);

	if (!isdigit((__u8)*at) || seconds > SECONDS_MAX)
		return false;
	moment->ns = seconds * RDMT_NS_PER_SECOND;
	return !*add_fraction(end, moment);
}

static bool apply_zone(const char *at, struct rdmt_moment *moment)
{
	struct tm zone = { 0 };
	__s64 ahead;

	moment->zone_assumed = !*at;
	if (!*at || !strcasecmp(at, "Z") || !strcasecmp(at, "UTC") || !strcasecmp(at, "GMT"))
		return true;
	at = strptime(at, "%z", &zone);
	ahead = zone.tm_gmtoff * (__s64)RDMT_NS_PER_SECOND;
	if (!at || *at || (ahead > 0 && (__u64)ahead > moment->ns))
		return false;
	moment->ns -= ahead;
	moment->last_ns -= ahead;
	return true;
}

/* Returns NULL if the text starts with no date, or with one that does not exist. */
static const char *parse_date(const char *text, __u64 *ns)
{
	struct tm date = { 0 };
	const char *end = strptime(text, "%Y-%m-%d", &date);
	int day = date.tm_mday;
	long long seconds = timegm(&date);

	if (!end || date.tm_mday != day || seconds < 0 || seconds > SECONDS_MAX)
		return NULL;
	*ns = seconds * RDMT_NS_PER_SECOND;
	return end;
}

static bool parse_clock(const char *text, __u64 now_ns, struct rdmt_moment *moment)
{
	const char *at = parse_date(text, &moment->ns), *end;
	struct tm clock = { 0 };

	if (at) {
		at = skip_blanks(at + (*at == 'T' || *at == 't' || *at == '_'));
	} else {
		at = text;
		moment->form = RDMT_TIME_OF_DAY;
		moment->ns = now_ns - now_ns % DAY;
	}
	moment->last_ns = moment->ns;
	end = strptime(at, "%H:%M", &clock);
	if (!end)
		return at != text && apply_zone(at, moment);
	moment->ns += clock.tm_hour * HOUR + clock.tm_min * MINUTE;
	moment->last_ns = moment->ns;
	at = strptime(end, ":%S", &clock);
	if (at) {
		moment->ns += clock.tm_sec * RDMT_NS_PER_SECOND;
		end = add_fraction(at, moment);
	}
	return apply_zone(skip_blanks(end), moment);
}

bool rdmt_parse_time(const char *text, __u64 now_ns, struct rdmt_moment *moment)
{
	*moment = (struct rdmt_moment){ .ns = now_ns };
	text = skip_blanks(text);
	if (*text == '@')
		return parse_epoch(text + 1, moment);
	if (!strcasecmp(text, "today") || !strcasecmp(text, "yesterday")) {
		moment->ns -= now_ns % DAY + (strcasecmp(text, "today") ? DAY : 0);
		moment->zone_assumed = true;
	} else if (!strcasecmp(text, "now") || parse_age(text, now_ns, &moment->ns)) {
		moment->form = RDMT_TIME_AGE;
		moment->age_ns = now_ns - moment->ns;
	} else {
		return parse_clock(text, now_ns, moment);
	}
	moment->last_ns = moment->ns;
	return true;
}
