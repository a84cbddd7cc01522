// SPDX-License-Identifier: GPL-2.0
/* Writes HTML in which a string can never become markup. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "conns/print/print.h"
#include "report/report.h"

static void put_char(struct html *html, char c)
{
	*rdmt_output_reserve(html->output, 1) = c;
	html->output->used++;
	html->size++;
}

void html_markup(struct html *html, const char *markup)
{
	while (*markup)
		put_char(html, *markup++);
}

static void put_text(struct html *html, const char *text, size_t length)
{
	static const char *const entities['>' + 1] = {
		['"'] = "&#34;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
	};

	for (size_t i = 0; i < length; i++) {
		unsigned char c = text[i];

		if (c < ARRAY_SIZE(entities) && entities[c])
			html_markup(html, entities[c]);
		else
			put_char(html, c >= ' ' && c <= '~' ? text[i] : (char)'?');
	}
}

void html_put(struct html *html, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	for (const char *at = format; *at; at++) {
		char piece[32] = "%";
		const char *text = piece;

		if (*at != '%') {
			put_char(html, *at);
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
		at += strspn(at, "z.1");
		put_text(html, text, strlen(text));
	}
	va_end(values);
}

void html_advice(struct html *html, const char *text)
{
	const char *open, *close;

	while ((open = strchr(text, '`')) && (close = strchr(open + 1, '`'))) {
		put_text(html, text, open - text);
		html_put(html, "<code>");
		put_text(html, open + 1, close - open - 1);
		html_put(html, "</code>");
		text = close + 1;
	}
	html_put(html, "%s", text);
}

void html_number(struct html *html, uint64_t number)
{
	char digits[24];
	int count = snprintf(digits, sizeof(digits), "%llu", (unsigned long long)number);

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			put_char(html, ',');
		put_char(html, digits[i]);
	}
}

void html_count(struct html *html, uint64_t count, const char *noun)
{
	html_number(html, count);
	html_put(html, " %s%s", noun, count == 1 ? "" : "s");
}

void html_time(struct html *html, uint64_t real_ns)
{
	struct strbuf time;

	buf_clear(&time);
	buf_add_time(&time, real_ns);
	time.text[strlen("2026-12-25")] = ' ';
	put_text(html, time.text, strlen("2026-12-25 07:30:01"));
}

void html_duration(struct html *html, uint64_t ns)
{
	struct strbuf duration;

	buf_clear(&duration);
	buf_add_duration(&duration, ns);
	html_put(html, "%s", duration.text);
}
