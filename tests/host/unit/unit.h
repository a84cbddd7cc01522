/* SPDX-License-Identifier: GPL-2.0 */
/* Checks, and records to run them on. Each test file is a program with a list of cases. */
#ifndef UNIT_H
#define UNIT_H

#include "format.h"

struct unit_case {
	const char *name;
	void (*run)(void);
	const struct unit_case *group;	/* instead of `run`: a list of cases from another file */
};

#define CASE(function)	{ #function, function, NULL }
#define GROUP(list)	{ #list, NULL, list }

/* Ends with an empty case. */
extern const struct unit_case unit_cases[];

void check_at(const char *file, int line, bool holds, const char *what, const char *detail);
void check_text_at(const char *file, int line, const char *expected, const char *got, bool whole);

#define CHECK(holds)		check_at(__FILE__, __LINE__, holds, #holds, "")
#define CHECK_TEXT(want, got)	check_text_at(__FILE__, __LINE__, want, got, true)
#define CHECK_HAS(want, got)	check_text_at(__FILE__, __LINE__, want, got, false)

/* The same numbers in every run. */
__u64 unit_random(void);

struct draft {
	enum rdmatrace_type type;
	unsigned int flags;
	const char *dev;		/* NULL: rxe0 */
	const struct rdmatrace_conn *conn;
	const void *body;
	size_t body_size;
	const void *data;
	size_t data_size;
	const char *cgroup;		/* it is there whatever the flags say */
};

#define BODY(value)	.body = &(value), .body_size = sizeof(value)

/* Both are good until the next call. */
struct rdmt_event draft_event(struct draft draft);
const char *draft_text(struct draft draft, enum rdmt_style style);

/* id 17 of rping[412], from 192.0.2.1:40312 to 192.0.2.2:7174. */
struct rdmatrace_conn sample_conn(void);

#endif
