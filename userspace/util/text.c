// SPDX-License-Identifier: GPL-2.0
/* Text: messages on standard error, strings of names, times and bytes, and one-line files. */
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "util/util.h"

#define MESSAGE_MAX	2048
#define BYTES_SHOWN	64
#define NAME_SHOWN	80
/* Room for what one call adds to a strbuf. The longest is an escaped name. */
#define PIECE_MAX	(RDMT_ESCAPED_MAX(NAME_SHOWN) + RDMT_TEXT_SLACK)

/* Escapes control characters, and all other bytes beyond ASCII unless the message is UTF-8. */
static __attribute__((format(printf, 1, 0))) void print_message(const char *format, va_list args)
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

void rdmt_message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
}

void rdmt_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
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

bool rdmt_read_line(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error;
	ssize_t got;

	*text = '\0';
	if (fd < 0)
		return false;
	do
		got = read(fd, text, size - 1);
	while (got < 0 && errno == EINTR);
	error = errno;
	close(fd);
	errno = error;
	text[got > 0 ? got : 0] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return got >= 0;
}

bool rdmt_read_line_in(const char *directory, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return rdmt_read_line(path, text, size);
}

void buf_add_span(struct strbuf *buf, const char *text, size_t length)
{
	size_t room = sizeof(buf->text) - 1 - buf->length;

	if (length > room)
		length = room;
	memcpy(buf->text + buf->length, text, length);
	buf_truncate(buf, buf->length + length);
}

void buf_add(struct strbuf *buf, const char *text)
{
	buf_add_span(buf, text, strlen(text));
}

void buf_addf(struct strbuf *buf, const char *format, ...)
{
	char *at = buf->text + buf->length;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(at, sizeof(buf->text) - buf->length, format, arguments);
	va_end(arguments);
	buf->length += strlen(at);
}

void buf_add_name(struct strbuf *buf, const struct rdmt_names *names, uint32_t value)
{
	const char *name = rdmt_name(names, value);

	if (name)
		buf_add(buf, name);
	else
		buf_addf(buf, "%u", value);
}

void buf_add_coded(struct strbuf *buf, const struct rdmt_names *names, uint32_t value)
{
	buf_add_name(buf, names, value);
	if (rdmt_name(names, value))
		buf_addf(buf, "(%u)", value);
}

void buf_add_errno(struct strbuf *buf, int negative)
{
	const char *name = rdmt_name(&rdmt_errnos, -(uint32_t)negative);

	if (name)
		buf_add(buf, name);
	else
		buf_addf(buf, "error %d", negative);
}

void buf_add_duration(struct strbuf *buf, uint64_t ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
		uint64_t below;		/* from this many on, the next unit is used */
	} units[] = {
		{ "us", RDMT_NS_PER_US, 1000 },
		{ "ms", RDMT_NS_PER_MS, 1000 },
		{ "s", RDMT_NS_PER_SECOND, 1800 },
		{ "min", 60 * RDMT_NS_PER_SECOND, 180 },
		{ "h", 3600 * RDMT_NS_PER_SECOND, UINT64_MAX },
	};
	size_t i = 0;
	double value;
	int decimals;

	while (ns / units[i].ns >= units[i].below)
		i++;
	value = (double)ns / (double)units[i].ns;
	decimals = i > 0 && value < 100 ? 1 : 0;
	buf_addf(buf, "%.*f %s", decimals, value, units[i].name);
}

void buf_add_time(struct strbuf *buf, uint64_t real_ns)
{
	char piece[PIECE_MAX];
	const char *end = rdmt_text_time(piece, real_ns, /* nanoseconds= */ false);

	buf_add_span(buf, piece, end - piece - strlen("000Z"));
	buf_add(buf, "Z");
}

bool buf_add_word(struct strbuf *buf, const char *text, size_t size)
{
	char piece[PIECE_MAX];

	if (!size || !text[0])
		return false;
	buf_add_span(buf, piece,
		     rdmt_text_word(piece, text, size < NAME_SHOWN ? size : NAME_SHOWN) - piece);
	return true;
}

bool buf_add_process(struct strbuf *buf, const char *name, size_t size, uint32_t pid)
{
	if (!buf_add_word(buf, name, size))
		return false;
	if (pid)
		buf_addf(buf, "[%u]", pid);
	return true;
}

bool buf_add_bytes(struct strbuf *buf, struct rdmt_bytes bytes)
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
		buf_add(buf, "0x");
		end = rdmt_text_bytes(piece, shown);
	}
	buf_add_span(buf, piece, end - piece);
	if (shown.size < all.size)
		buf_add(buf, "...");
	return true;
}
