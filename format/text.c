// SPDX-License-Identifier: GPL-2.0
/* Numbers, times, addresses and untrusted names as text, without printf. */
#include "format.h"

#define BILLION			1000000000U
#define SECONDS_PER_DAY		86400U
#define REPLACEMENT_CHARACTER	0xfffd

static const char hex_digits[] = "0123456789abcdef";

static const char digit_pairs[] = {
	'0', '0', '0', '1', '0', '2', '0', '3', '0', '4', '0', '5', '0', '6', '0', '7',
	'0', '8', '0', '9', '1', '0', '1', '1', '1', '2', '1', '3', '1', '4', '1', '5',
	'1', '6', '1', '7', '1', '8', '1', '9', '2', '0', '2', '1', '2', '2', '2', '3',
	'2', '4', '2', '5', '2', '6', '2', '7', '2', '8', '2', '9', '3', '0', '3', '1',
	'3', '2', '3', '3', '3', '4', '3', '5', '3', '6', '3', '7', '3', '8', '3', '9',
	'4', '0', '4', '1', '4', '2', '4', '3', '4', '4', '4', '5', '4', '6', '4', '7',
	'4', '8', '4', '9', '5', '0', '5', '1', '5', '2', '5', '3', '5', '4', '5', '5',
	'5', '6', '5', '7', '5', '8', '5', '9', '6', '0', '6', '1', '6', '2', '6', '3',
	'6', '4', '6', '5', '6', '6', '6', '7', '6', '8', '6', '9', '7', '0', '7', '1',
	'7', '2', '7', '3', '7', '4', '7', '5', '7', '6', '7', '7', '7', '8', '7', '9',
	'8', '0', '8', '1', '8', '2', '8', '3', '8', '4', '8', '5', '8', '6', '8', '7',
	'8', '8', '8', '9', '9', '0', '9', '1', '9', '2', '9', '3', '9', '4', '9', '5',
	'9', '6', '9', '7', '9', '8', '9', '9',
};

static inline char *two_digits(char *at, __u32 value)
{
	__builtin_memcpy(at, &digit_pairs[(size_t)value * 2], 2);
	return at + 2;
}

static inline char *four_digits(char *at, __u32 value)
{
	return two_digits(two_digits(at, value / 100), value % 100);
}

static inline char *up_to_four_digits(char *at, __u32 value)
{
	if (value < 10) {
		*at = (char)('0' + value);
		return at + 1;
	}
	if (value < 100)
		return two_digits(at, value);
	if (value >= 1000)
		return four_digits(at, value);
	*at = (char)('0' + value / 100);
	return two_digits(at + 1, value % 100);
}

static char *many_digits(char *at, __u64 value)
{
	__u32 groups[4];
	unsigned int count = 0;

	while (value >= 10000)
		value = div_u64_rem(value, 10000, &groups[count++]);
	at = up_to_four_digits(at, value);
	while (count)
		at = four_digits(at, groups[--count]);
	return at;
}

char *rdmt_text_uint(char *at, __u64 value)
{
	__u32 low = value;

	if (value < 10000)
		return up_to_four_digits(at, low);
	if (value < 100000000)
		return four_digits(up_to_four_digits(at, low / 10000), low % 10000);
	return many_digits(at, value);
}

char *rdmt_text_int(char *at, __s32 value)
{
	if (value >= 0)
		return rdmt_text_uint(at, value);
	*at = '-';
	return rdmt_text_uint(at + 1, -(__s64)value);
}

static inline char *fixed_hex(char *at, __u64 value, unsigned int digits)
{
	char *end = at + digits, *digit = end;

	do {
		*--digit = hex_digits[value & 15];
		value >>= 4;
	} while (digit != at);
	return end;
}

static inline char *shortest_hex(char *at, __u64 value)
{
	return fixed_hex(at, value, (fls64(value | 1) + 3) / 4);
}

char *rdmt_text_hex(char *at, __u64 value)
{
	return shortest_hex(rdmt_text_str(at, RDMT_STR("0x")), value);
}

char *rdmt_text_bytes(char *at, struct rdmt_bytes bytes)
{
	unsigned int i;

	for (i = 0; i < bytes.size; i++)
		at = fixed_hex(at, bytes.data[i], 2);
	return at;
}

/*
 * Writes the date as YYYY-MM-DD. It counts days from 1 March 1600, so that a leap day is always
 * the last day of its year and of its 400-year cycle. 400 years have 146097 days, four years 1461,
 * and five months from March on 153.
 */
static inline char *date(char *at, __u32 days_since_1970)
{
	__u32 quarter_days = 4 * (days_since_1970 + 135080) + 3;
	__u32 century = quarter_days / 146097;
	__u32 in_century = quarter_days % 146097 | 3;
	__u32 year = 1600 + 100 * century + in_century / 1461;
	__u32 fifth_days = 5 * (in_century % 1461 / 4) + 2;
	__u32 month = fifth_days / 153 + 3;

	if (month > 12) {
		month -= 12;
		year++;
	}
	at = four_digits(at, year);
	*at++ = '-';
	at = two_digits(at, month);
	*at++ = '-';
	return two_digits(at, fifth_days % 153 / 5 + 1);
}

static char *whole_second(char *at, __u64 seconds)
{
	__u32 second;

	at = date(at, div_u64_rem(seconds, SECONDS_PER_DAY, &second));
	*at++ = 'T';
	at = two_digits(at, second / 3600);
	*at++ = ':';
	at = two_digits(at, second % 3600 / 60);
	*at++ = ':';
	at = two_digits(at, second % 60);
	*at++ = '.';
	return at;
}

static inline char *microseconds(char *at, __u32 ns)
{
	return four_digits(two_digits(at, ns / 10000000), ns % 10000000 / 1000);
}

char *rdmt_text_time(char *at, __u64 real_ns, bool nanoseconds)
{
	__u32 ns;

	at = whole_second(at, div_u64_rem(real_ns, BILLION, &ns));
	at = microseconds(at, ns);
	if (nanoseconds) {
		*at++ = (char)('0' + ns % 1000 / 100);
		at = two_digits(at, ns % 100);
	}
	*at++ = 'Z';
	return at;
}

char *rdmt_text_next_time(char *at, __u64 real_ns, struct rdmt_second *last)
{
	__u32 ns;
	__u64 seconds = div_u64_rem(real_ns, BILLION, &ns);

	if (seconds != last->number || !last->text[0]) {
		last->number = seconds;
		whole_second(last->text, seconds);
	}
	__builtin_memcpy(at, last->text, sizeof(last->text));
	at = microseconds(at + sizeof(last->text), ns);
	*at++ = 'Z';
	return at;
}

static char *ipv4(char *at, const __u8 addr[4])
{
	unsigned int i;

	for (i = 0; i < 4; i++) {
		at = up_to_four_digits(at, addr[i]);
		*at++ = '.';
	}
	return at - 1;
}

/* Follows RFC 5952: the first of the longest runs of two or more zero groups becomes "::". */
static char *ipv6(char *at, const __u8 addr[16])
{
	size_t i, run = 0, gap = 8, gap_len = 1;

	for (i = 0; i < 8; i++) {
		run = addr[2 * i] | addr[2 * i + 1] ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}
	if (gap == 0 && gap_len == 5 && (addr[10] & addr[11]) == 0xff)
		return ipv4(rdmt_text_str(at, RDMT_STR("::ffff:")), addr + 12);

	for (i = 0; i < 8; i++) {
		if (i == gap) {
			at = rdmt_text_str(at, RDMT_STR("::"));
			i += gap_len - 1;
			continue;
		}
		if (i && i != gap + gap_len)
			*at++ = ':';
		at = shortest_hex(at, addr[2 * i] << 8 | addr[2 * i + 1]);
	}
	return at;
}

char *rdmt_text_addr(char *at, enum rdmatrace_family family, const __u8 addr[16])
{
	return family == RDMATRACE_AF_INET ? ipv4(at, addr) : ipv6(at, addr);
}

char *rdmt_text_endpoint(char *at, enum rdmatrace_family family, const __u8 addr[16], __u16 port)
{
	if (!port)
		return rdmt_text_addr(at, family, addr);
	if (family == RDMATRACE_AF_INET) {
		at = ipv4(at, addr);
	} else {
		*at = '[';
		at = ipv6(at + 1, addr);
		*at++ = ']';
	}
	*at++ = ':';
	return rdmt_text_uint(at, port);
}

/* Returns true if the byte needs no escape. @lowest is ' ' if a blank needs none, or else '!'. */
static inline bool is_plain(__u8 c, __u8 lowest)
{
	/* Most bytes are lower-case letters, so test for their range first. */
	if (c > '\\' && c <= '~')
		return true;
	return c >= lowest && c < '\\' && c != '"';
}

/* Copies text up to its NUL, and writes \xNN for each byte that is not plain. */
static inline char *escape(char *at, const char *text, size_t size, __u8 lowest_plain)
{
	const __u8 *byte = (const __u8 *)text, *end = byte + size;

	for (; byte != end; byte++) {
		__u8 c = *byte;

		if (is_plain(c, lowest_plain))
			*at++ = (char)c;
		else if (c)
			at = fixed_hex(rdmt_text_str(at, RDMT_STR("\\x")), c, 2);
		else
			break;
	}
	return at;
}

char *rdmt_text_word(char *at, const char *text, size_t size)
{
	return escape(at, text, size, '!');
}

char *rdmt_text_quoted(char *at, const char *text, size_t size)
{
	*at = '"';
	at = escape(at + 1, text, size, ' ');
	*at = '"';
	return at + 1;
}

/* Returns how many bytes the first character takes, or 0 if they are not UTF-8. */
static size_t decode_utf8(const __u8 *text, size_t size, __u32 *character)
{
	static const __u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t i, len = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	__u32 c = text[0] & (0x7f >> len);

	if (text[0] < 0x80) {
		*character = text[0];
		return 1;
	}
	if (text[0] < 0xc0 || text[0] > 0xf4 || len > size)
		return 0;
	for (i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (text[i] & 0x3f);
	}
	/* UTF-8 forbids overlong forms, values beyond Unicode, and UTF-16's surrogates. */
	if (c < lowest[len] || c > 0x10ffff)
		return 0;
	if (c >= 0xd800 && c <= 0xdfff)
		return 0;
	*character = c;
	return len;
}

static char *json_escape(char *at, __u32 unit)
{
	return fixed_hex(rdmt_text_str(at, RDMT_STR("\\u")), unit, 4);
}

char *rdmt_text_json(char *at, const char *text, size_t size)
{
	size_t i, len;

	*at++ = '"';
	for (i = 0; i < size && text[i]; i += len ? len : 1) {
		__u32 c = REPLACEMENT_CHARACTER;

		len = decode_utf8((const __u8 *)text + i, size - i, &c);
		if (c == '"' || c == '\\')
			*at++ = '\\';
		if (c >= ' ' && c <= '~') {
			*at++ = (char)c;
		} else if (c < 0x10000) {
			at = json_escape(at, c);
		} else {
			at = json_escape(at, 0xd800 | (c - 0x10000) >> 10);
			at = json_escape(at, 0xdc00 | (c & 0x3ff));
		}
	}
	*at++ = '"';
	return at;
}

/* Returns true for a control character other than a tab or a line end. */
static bool is_control(__u32 c)
{
	if (c == '\t' || c == '\n' || c == '\r')
		return false;
	return c < ' ' || (c >= 0x7f && c < 0xa0);
}

bool rdmt_is_text(struct rdmt_bytes bytes)
{
	size_t i, len;
	__u32 c;

	for (i = 0; i < bytes.size; i += len) {
		len = decode_utf8(bytes.data + i, bytes.size - i, &c);
		if (!len || is_control(c))
			return false;
	}
	/* A single printable byte is more likely a status code than text. */
	return bytes.size > 1;
}
