// SPDX-License-Identifier: GPL-2.0
/* The status as one JSON object. A key that a later module adds comes out too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/status.h"
#include "format.h"
#include "util/memory.h"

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

void status_print_json(const struct status *status)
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
