// SPDX-License-Identifier: GPL-2.0
/* Builds short texts for people: names, durations, times, and escaped bytes of others. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/util.h"

#define BYTES_SHOWN	64
#define NAME_SHOWN	80
#define PIECE_MAX	(RDMT_ESCAPED_MAX(NAME_SHOWN) + RDMT_TEXT_SLACK)

void say_span(struct words *words, const char *text, size_t length)
{
	size_t room = sizeof(words->text) - 1 - words->length;

	if (length > room)
		length = room;
	memcpy(words->text + words->length, text, length);
	words_cut(words, words->length + length);
}

void say(struct words *words, const char *text)
{
	say_span(words, text, strlen(text));
}

void sayf(struct words *words, const char *format, ...)
{
	char piece[PIECE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(piece, sizeof(piece), format, arguments);
	va_end(arguments);
	say(words, piece);
}

void say_name(struct words *words, const struct rdmt_names *names, uint32_t value)
{
	const char *name = rdmt_name(names, value);

	if (name)
		say(words, name);
	else
		sayf(words, "%u", value);
}

void say_coded(struct words *words, const struct rdmt_names *names, uint32_t value)
{
	say_name(words, names, value);
	if (rdmt_name(names, value))
		sayf(words, "(%u)", value);
}

void say_errno(struct words *words, int negative)
{
	const char *name = rdmt_name(&rdmt_errnos, -(uint32_t)negative);

	if (name)
		say(words, name);
	else
		sayf(words, "error %d", negative);
}

void say_duration(struct words *words, uint64_t ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
		uint64_t below;
	} units[] = {
		{ "us", RDMT_NS_PER_US, 1000 },
		{ "ms", RDMT_NS_PER_MS, 1000 },
		{ "s", RDMT_NS_PER_SECOND, 1800 },
		{ "min", 60 * RDMT_NS_PER_SECOND, 180 },
		{ "h", 3600 * RDMT_NS_PER_SECOND, UINT64_MAX },
	};
	size_t i = 0;
	double value;

	while (ns / units[i].ns >= units[i].below)
		i++;
	value = (double)ns / (double)units[i].ns;
	sayf(words, "%.*f %s", i && value < 100, value, units[i].name);
}

void say_time(struct words *words, uint64_t real_ns)
{
	char piece[PIECE_MAX];

	say_span(words, piece, rdmt_text_time(piece, real_ns, false) - piece - strlen("000Z"));
	say(words, "Z");
}

bool say_word(struct words *words, const char *text, size_t size)
{
	char piece[PIECE_MAX];

	if (!size || !text[0])
		return false;
	say_span(words, piece,
		 rdmt_text_word(piece, text, size < NAME_SHOWN ? size : NAME_SHOWN) - piece);
	return true;
}

bool say_process(struct words *words, const char *name, size_t size, uint32_t pid)
{
	if (!say_word(words, name, size))
		return false;
	if (pid)
		sayf(words, "[%u]", pid);
	return true;
}

bool say_bytes(struct words *words, struct rdmt_bytes bytes)
{
	struct rdmt_bytes all = rdmt_slice(bytes, 0, bytes.size);
	struct rdmt_bytes shown = { all.data, all.size < BYTES_SHOWN ? all.size : BYTES_SHOWN };
	char piece[PIECE_MAX];
	const char *end;

	if (!all.size)
		return false;
	if (rdmt_is_text(all)) {
		end = rdmt_text_quoted(piece, (const char *)shown.data, shown.size);
	} else {
		say(words, "0x");
		end = rdmt_text_bytes(piece, shown);
	}
	say_span(words, piece, end - piece);
	if (shown.size < all.size)
		say(words, "...");
	return true;
}
