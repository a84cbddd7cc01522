// SPDX-License-Identifier: GPL-2.0
/* Values as text, with the C library as the witness. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "format.h"
#include "unit.h"
#include "util/util.h"

#define ROUNDS	100000

static char text[256], expected[256];

static const char *ended(char *end)
{
	*end = '\0';
	return text;
}

static void check_number(unsigned long long value)
{
	snprintf(expected, sizeof(expected), "%llu", value);
	CHECK_TEXT(expected, ended(rdmt_text_uint(text, value)));
	snprintf(expected, sizeof(expected), "0x%llx", value);
	CHECK_TEXT(expected, ended(rdmt_text_hex(text, value)));
	snprintf(expected, sizeof(expected), "%d", (int)value);
	CHECK_TEXT(expected, ended(rdmt_text_int(text, (int)value)));
}

static void numbers_match_printf(void)
{
	for (__u64 power = 1, i = 0; i < 20; power *= 10, i++) {
		check_number(power - 1);
		check_number(power);
	}
	check_number(0x80000000);
	check_number(~0ULL);
	for (int i = 0; i < ROUNDS; i++)
		check_number(unit_random() >> i % 64);
}

static void every_day_matches_gmtime(void)
{
	for (__u64 day = 0; day < ~0ULL / 1000000000 / 86400; day++) {
		time_t seconds = (time_t)(day * 86400 + unit_random() % 86400);
		unsigned int ns = unit_random() % 1000000000;
		size_t len = strftime(expected, sizeof(expected), "%FT%T", gmtime(&seconds));
		__u64 real_ns = seconds * 1000000000ULL + ns;

		snprintf(expected + len, sizeof(expected) - len, ".%09uZ", ns);
		CHECK_TEXT(expected, ended(rdmt_text_time(text, real_ns, true)));
		snprintf(expected + len, sizeof(expected) - len, ".%06uZ", ns / 1000);
		CHECK_TEXT(expected, ended(rdmt_text_time(text, real_ns, false)));
	}
}

static void the_last_second_is_reused_only_within_itself(void)
{
	struct rdmt_second last = {};
	__u64 real_ns = 0;

	/* It starts in 1970's first second, steps both ways, and wraps around. */
	for (unsigned int i = 0; i < ROUNDS; i++) {
		*rdmt_text_time(expected, real_ns, false) = '\0';
		CHECK_TEXT(expected, ended(rdmt_text_next_time(text, real_ns, &last)));
		real_ns += unit_random() % 1000000000 - 500000000;
	}
}

static void addresses_match_inet_ntop(void)
{
	static const __u8 mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2, 1 }, one[16] = { [15] = 1 };

	for (unsigned int i = 0; i < ROUNDS; i++) {
		__u16 groups[8];

		for (unsigned int g = 0; g < 8; g++)
			groups[g] = i >> g & 1 ? htons(unit_random() >> (48 + i % 13) | 1) : 0;
		inet_ntop(AF_INET, groups, expected, sizeof(expected));
		CHECK_TEXT(expected,
			   ended(rdmt_text_addr(text, RDMATRACE_AF_INET, (void *)groups)));
		/* glibc still writes the deprecated ::a.b.c.d. */
		if (!strchr(inet_ntop(AF_INET6, groups, expected, sizeof(expected)), '.'))
			CHECK_TEXT(expected,
				   ended(rdmt_text_addr(text, RDMATRACE_AF_INET6, (void *)groups)));
	}
	CHECK_TEXT("::ffff:192.0.2.1", ended(rdmt_text_addr(text, RDMATRACE_AF_GID, mapped)));
	CHECK_TEXT("[::1]:80", ended(rdmt_text_endpoint(text, RDMATRACE_AF_INET6, one, 80)));
	CHECK_TEXT("::1", ended(rdmt_text_endpoint(text, RDMATRACE_AF_INET6, one, 0)));
}

static void words_are_harmless(void)
{
	for (int c = 1; c < 256; c++) {
		char byte = (char)c;
		bool plain = c > ' ' && c <= '~' && c != '"' && c != '\\';

		snprintf(expected, sizeof(expected), plain ? "%c" : "\\x%02x", c);
		CHECK_TEXT(expected, ended(rdmt_text_word(text, &byte, 1)));
	}
	CHECK_TEXT("ab", ended(rdmt_text_word(text, "ab\0cd", 5)));
	CHECK_TEXT("\"a b\\x22\\x0a\"", ended(rdmt_text_quoted(text, "a b\"\n", 5)));
}

static const char *json(const char *input)
{
	return ended(rdmt_text_json(text, input, strlen(input)));
}

static void json_is_valid_ascii(void)
{
	CHECK_TEXT("\"\\\"\\\\\\u000a\\u001b\\u007f\"", json("\"\\\n\033\177"));
	CHECK_TEXT("\"\\u00e9\\u20ac\\ud83d\\ude00\"",
		   json("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"));
	CHECK_TEXT("\"\\ufffd\\ufffd\"", json("\xc0\xaf"));			/* overlong */
	CHECK_TEXT("\"\\ufffd\\ufffd\\ufffd\"", json("\xed\xa0\x80"));		/* a surrogate */
	CHECK_TEXT("\"x\\ufffd\\ufffd\"", json("x\xe2\x82"));			/* cut short */
	CHECK_TEXT("\"\\ufffd\\ufffd\\ufffd\\ufffd\"", json("\xf4\x90\x80\x80")); /* too high */
}

static void a_formatted_text_is_cut_only_where_the_buffer_ends(void)
{
	struct strbuf buf = {};

	buf_addf(&buf, "%3000s", "x");
	CHECK(buf.length == 3000);
	buf_addf(&buf, "%3000s", "x");
	CHECK(buf.length == sizeof(buf.text) - 1 && !buf.text[buf.length]);
}

const struct unit_case unit_cases[] = {
	CASE(numbers_match_printf),
	CASE(every_day_matches_gmtime),
	CASE(the_last_second_is_reused_only_within_itself),
	CASE(addresses_match_inet_ntop),
	CASE(words_are_harmless),
	CASE(json_is_valid_ascii),
	CASE(a_formatted_text_is_cut_only_where_the_buffer_ends),
	{ 0 }
};
