/* SPDX-License-Identifier: GPL-2.0 */
/* A short text that is built piece by piece. It is always printable ASCII, and ends in a NUL. */
#ifndef RDMT_CONNS_PRINT_WORDS_H
#define RDMT_CONNS_PRINT_WORDS_H

#include "conns/track/end.h"
#include "format.h"
#include "util/report.h"

#define WORDS_MAX	4096

struct words {
	size_t length;
	char text[WORDS_MAX];
};

static inline void words_cut(struct words *words, size_t length)
{
	words->length = length;
	words->text[length] = '\0';
}

/* For the code with which a message says no. */
static inline const struct rdmt_names *refusal_names(unsigned int message)
{
	return message == RDMT_CM_SIDR_REP ? &rdmt_sidr_statuses : &rdmt_reject_reasons;
}

/* Our own text; what does not fit is dropped. */
void say_span(struct words *words, const char *text, size_t length);
void say(struct words *words, const char *text);
RDMT_PRINTF(2) void sayf(struct words *words, const char *format, ...);
void say_name(struct words *words, const struct rdmt_names *names, uint32_t value);
/* NAME(8) */
void say_coded(struct words *words, const struct rdmt_names *names, uint32_t value);
void say_errno(struct words *words, int negative);
void say_duration(struct words *words, uint64_t ns);
/* To the millisecond. */
void say_time(struct words *words, uint64_t real_ns);

/* These say nothing and return false for what is unknown. Untrusted text is escaped. */
bool say_word(struct words *words, const char *text, size_t size);
bool say_process(struct words *words, const char *name, size_t size, uint32_t pid);
bool say_address(struct words *words, const struct address *address, bool with_port);
/* "LID 7", for a direct end on InfiniBand: its @own, or its peer's. */
bool say_lid(struct words *words, const struct end *end, bool own);
/* Quoted if it is text, or else in hexadecimal. */
bool say_bytes(struct words *words, struct rdmt_bytes bytes);

#endif
