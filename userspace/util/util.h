/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error, and exit statuses. */
#ifndef RDMT_UTIL_H
#define RDMT_UTIL_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "format.h"

enum rdmt_exit {
	RDMT_EXIT_OK,
	RDMT_EXIT_FAILED,
	RDMT_EXIT_USAGE,
	RDMT_EXIT_FOUND,	/* with --exit-code: a failure was listed */
};

/* The format is argument n, and its values follow. */
#define RDMT_PRINTF(n)	RDMT_PRINTF_##n
#define RDMT_PRINTF_1	__attribute__((format(printf, 1, 2)))
#define RDMT_PRINTF_2	__attribute__((format(printf, 2, 3)))

/* One line that starts with "rdmatrace: ". Control characters in it are escaped. */
RDMT_PRINTF(1) void rdmt_report(const char *format, ...);
/* The same, then exit with RDMT_EXIT_USAGE. */
RDMT_PRINTF(1) _Noreturn void rdmt_usage_error(const char *format, ...);

static inline void rdmt_refuse_if(bool wrong, const char *why)
{
	if (wrong)
		rdmt_usage_error("%s", why);
}

/* Adds a word to a list in a message: "a, b, c". What does not fit becomes "...". */
#define RDMT_LIST_SIZE	1024
void rdmt_list_add(char *list, size_t size, const char *word);

/* Allocation. When memory runs out, these say so and exit. */

/* Returns zeroed memory. */
void *rdmt_alloc(size_t count, size_t size);
void *rdmt_realloc(void *old, size_t count, size_t size);
void *rdmt_copy(const void *original, size_t size);
/* Returns the array with room for item number @count, which is zeroed. */
void *array_grow(void *array, size_t count, size_t item_size);

/* For qsort(): -1, 0 or 1. Chain several with "?:". */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* A hash table whose items hold their own links, so that adding one allocates nothing. */

/* An item starts with this, so that a pointer to it is a pointer to the item. */
struct hash_link {
	struct hash_link *next;
	uint64_t hash;
};

/* All zeros is an empty table. It knows only hashes: the caller compares the items. */
struct hash_table {
	struct hash_link **buckets;
	size_t bucket_count;
	size_t count;
};

uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
/* The text ends at a NUL, or after @size bytes. */
uint64_t hash_text(uint64_t hash, const char *text, size_t size);

void hash_add(struct hash_table *table, struct hash_link *link, uint64_t hash);
void hash_remove(struct hash_table *table, struct hash_link *link);
/* These two return an item that was added with this hash, or NULL. */
void *hash_first(const struct hash_table *table, uint64_t hash);
void *hash_next(const struct hash_link *link);
/* Returns the item with this hash, or else adds a zeroed one of @size; clear it with free(). */
void *hash_get(struct hash_table *table, uint64_t hash, size_t size);
/* For a table of bare hashes; clear it with free(). Returns false if it has this one already. */
bool hash_set_add(struct hash_table *table, uint64_t hash);
/* For removing items one by one: returns any, or NULL. Start with a cursor of 0. */
void *hash_any(const struct hash_table *table, size_t *cursor);
/* Empties the table. Each item goes to @release, unless that is NULL. */
void hash_clear(struct hash_table *table, void (*release)(void *item));

/* Signals only raise flags, which the input looks at whenever it reads. */

/* Turns a closed pipe and a file size limit into errors from write(). */
void rdmt_signals_init(void);
/* From now on, SIGINT, SIGTERM and SIGHUP ask to stop, and SIGUSR1 for the counts. */
void rdmt_signals_catch(void);

/* Like fork(). The child gets our first dispositions, and from now on our stop signals. */
pid_t rdmt_signals_fork(void);
void rdmt_signals_forget_child(void);

bool rdmt_stop_requested(void);
/* True once for each SIGUSR1. */
bool rdmt_take_counts_request(void);

/* Like poll(), but returns at once if a signal has come since it last returned. */
int rdmt_poll(struct pollfd *fds, nfds_t count, int timeout_ms);

/* Times as people type them. */

#define RDMT_NS_PER_US		1000ULL
#define RDMT_NS_PER_MS		1000000ULL
#define RDMT_NS_PER_SECOND	1000000000ULL
#define RDMT_NS_PER_DAY		(86400 * RDMT_NS_PER_SECOND)

#define RDMT_TIME_FORMS \
	"an age such as 30s, 10m, 1h30m or 2d; 07:30[:01]; 2026-12-25[T07:30:01.5][Z|+01:00]; " \
	"@SECONDS since 1970; now, today or yesterday"

enum rdmt_time_form {
	RDMT_TIME_DATED,
	RDMT_TIME_AGE,		/* `now` is one too */
	RDMT_TIME_OF_DAY,	/* it was put on the day of now_ns */
};

struct rdmt_moment {
	enum rdmt_time_form form;
	__u64 age_ns;
	__u64 ns;
	/* The last nanosecond that is printed in the same digits, if a fraction was given. */
	__u64 last_ns;
	bool zone_assumed;	/* it names no zone, and was taken as UTC */
};

/* In UTC. All zeros: it holds nothing yet. */
struct rdmt_period {
	__u64 first_ns;
	__u64 last_ns;
};

static inline void rdmt_period_include(struct rdmt_period *period, __u64 ns)
{
	if (!period->last_ns || ns < period->first_ns)
		period->first_ns = ns;
	if (ns > period->last_ns)
		period->last_ns = ns;
}

__u64 rdmt_now_ns(void);
__u64 rdmt_monotonic_ns(void);
bool rdmt_parse_time(const char *text, __u64 now_ns, struct rdmt_moment *entry);

/* Returns the earlier of two times, where 0 means never. */
static inline __u64 rdmt_earlier(__u64 a, __u64 b)
{
	return a && (!b || a < b) ? a : b;
}

/* The values of options, as people type them. A wrong one is a usage error. */

/* Decimal, or hexadecimal after "0x". */
bool rdmt_parse_number(const char *text, __u64 *value);
__u64 rdmt_option_number(const char *option, const char *text, __u64 min, __u64 max);
/* In millions of bytes, unless it has a unit. */
__u64 rdmt_option_size(const char *option, const char *text);
/* Returns the index of the choice, in a list that ends with NULL. */
unsigned int rdmt_option_choice(const char *option, const char *text, const char *const choices[]);

/* A short text that is built piece by piece. It is always printable ASCII, and ends in a NUL. */

#define STRBUF_MAX	4096

struct strbuf {
	size_t length;
	char text[STRBUF_MAX];
};

static inline void buf_truncate(struct strbuf *buf, size_t length)
{
	buf->length = length;
	buf->text[length] = '\0';
}

static inline void buf_clear(struct strbuf *buf)
{
	buf_truncate(buf, 0);
}

/* The ending of a noun that counts so many. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* These switch a terminal to red, for failures, and back. */
#define COLOR_RED	"\033[31m"
#define COLOR_PLAIN	"\033[0m"

/* Our own text; what does not fit is dropped. */
void buf_add_span(struct strbuf *buf, const char *text, size_t length);
void buf_add(struct strbuf *buf, const char *text);
RDMT_PRINTF(2) void buf_addf(struct strbuf *buf, const char *format, ...);
void buf_add_name(struct strbuf *buf, const struct rdmt_names *names, uint32_t value);
/* NAME(8) */
void buf_add_coded(struct strbuf *buf, const struct rdmt_names *names, uint32_t value);
void buf_add_errno(struct strbuf *buf, int negative);
void buf_add_duration(struct strbuf *buf, uint64_t ns);
/* To the millisecond. */
void buf_add_time(struct strbuf *buf, uint64_t real_ns);

/* These say nothing and return false for what is unknown. Untrusted text is escaped. */
bool buf_add_word(struct strbuf *buf, const char *text, size_t size);
bool buf_add_process(struct strbuf *buf, const char *name, size_t size, uint32_t pid);
/* Quoted if it is text, or else in hexadecimal. */
bool buf_add_bytes(struct strbuf *buf, struct rdmt_bytes bytes);

#endif
