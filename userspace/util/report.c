// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "util/report.h"

#define MESSAGE_MAX	2048

static __attribute__((format(printf, 1, 0))) void report(const char *format, va_list args)
{
	char message[MESSAGE_MAX], escaped[4 * MESSAGE_MAX], *at = escaped;
	struct rdmt_bytes bytes = { (const __u8 *)message, 0 };
	bool utf8;

	vsnprintf(message, sizeof(message), format, args);
	bytes.size = strlen(message);
	utf8 = rdmt_is_text(bytes);
	for (const __u8 *c = bytes.data; *c; c++) {
		if (*c >= ' ' && (*c <= '~' || utf8))
			*at++ = (char)*c;
		else
			at += snprintf(at, sizeof("\\xff"), "\\x%02x", *c);
	}
	fprintf(stderr, "rdmatrace: %.*s\n", (int)(at - escaped), escaped);
}

void rdmt_report(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
}

void rdmt_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
	exit(RDMT_EXIT_USAGE);
}

void rdmt_list_add(char *list, size_t size, const char *word)
{
	static const char more[] = ", ...";
	size_t used = strlen(list);

	if (used >= strlen(more) && !strcmp(list + used - strlen(more), more))
		return;
	if (used + strlen(", ") + strlen(word) + sizeof(more) > size)
		word = "...";
	snprintf(list + used, size - used, "%s%s", used ? ", " : "", word);
}
