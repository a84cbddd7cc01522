// SPDX-License-Identifier: GPL-2.0
/* Writes HTML in which a string can never become markup, and formats values for it. */
#include <inttypes.h>
#include <stdarg.h>

#include "report/report.h"

static void put_char(struct document *doc, char c)
{
	rdmt_output_add(doc->output, &c, 1);
	doc->size++;
}

void html_markup(struct document *doc, const char *markup)
{
	while (*markup)
		put_char(doc, *markup++);
}

/* Escapes what HTML gives a meaning, and replaces all that is not printable ASCII. */
static void put_text(struct document *doc, const char *text, size_t length)
{
	static const char *const entities['>' + 1] = {
		['"'] = "&#34;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
	};

	for (size_t i = 0; i < length; i++) {
		unsigned char c = text[i];

		if (c < ARRAY_SIZE(entities) && entities[c])
			html_markup(doc, entities[c]);
		else
			put_char(doc, c >= ' ' && c <= '~' ? text[i] : (char)'?');
	}
}

void html_put(struct document *doc, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	for (const char *at = format; *at; at++) {
		char piece[32] = "%";
		const char *text = piece;

		if (*at != '%') {
			put_char(doc, *at);
			continue;
		}
		at++;
		if (*at == 's')
			text = va_arg(values, const char *);
		else if (*at == 'u')
			snprintf(piece, sizeof(piece), "%u", va_arg(values, unsigned int));
		else if (*at == 'z')
			snprintf(piece, sizeof(piece), "%zu", va_arg(values, size_t));
		else if (*at == '.')
			snprintf(piece, sizeof(piece), "%.1f", va_arg(values, double));
		/* Go on to the last letter of %zu or %.1f. */
		at += strspn(at, "z.1");
		put_text(doc, text, strlen(text));
	}
	va_end(values);
}

void html_advice(struct document *doc, const char *text)
{
	const char *open, *close;

	while ((open = strchr(text, '`')) && (close = strchr(open + 1, '`'))) {
		put_text(doc, text, open - text);
		html_put(doc, "<code>");
		put_text(doc, open + 1, close - open - 1);
		html_put(doc, "</code>");
		text = close + 1;
	}
	html_put(doc, "%s", text);
}

struct strbuf number_text(uint64_t number)
{
	char digits[24];
	int count = snprintf(digits, sizeof(digits), "%" PRIu64, number);
	struct strbuf buf = {};

	for (int i = 0; i < count; i++)
		buf_addf(&buf, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits[i]);
	return buf;
}

struct strbuf count_text(uint64_t count, const char *noun)
{
	struct strbuf buf = number_text(count);

	buf_addf(&buf, " %s%s", noun, plural(count));
	return buf;
}

struct strbuf time_text(uint64_t real_ns)
{
	struct strbuf buf = {};

	buf_add_time(&buf, real_ns);
	buf.text[strlen("2026-12-25")] = ' ';
	buf_truncate(&buf, strlen("2026-12-25 07:30:01"));
	return buf;
}

struct strbuf duration_text(uint64_t ns)
{
	struct strbuf buf = {};

	buf_add_duration(&buf, ns);
	return buf;
}

struct strbuf word_text(const char *untrusted)
{
	struct strbuf buf = {};

	buf_add_word(&buf, untrusted, strlen(untrusted));
	return buf;
}

struct strbuf origin_text(const struct origin *origin)
{
	struct strbuf buf = {};

	buf_add_origin(&buf, origin);
	return buf;
}
