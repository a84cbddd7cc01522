// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "util/source.h"
#include "util/util.h"

#define HEADING_START	"rdmatrace facts time="
#define FACT_LINE_MAX	(sizeof(struct rdmt_fact) + 16)

static const char *const kind_names[RDMT_FACT_KIND_END] = {
	[RDMT_FACT_PORT] = "port",
	[RDMT_FACT_COUNTER] = "counter",
	[RDMT_FACT_STATUS] = "status",
};

/* Copies what fits of the text into a field of @size, and returns the copy's end. */
static char *put_printable(char *at, size_t size, const char *text, size_t length, char lowest)
{
	for (size_t i = 0; i < length && i < size - 1; i++)
		*at++ = text[i] >= lowest && text[i] <= '~' ? text[i] : (char)'?';
	*at = '\0';
	return at;
}

void rdmt_facts_add(struct rdmt_facts *facts, enum rdmt_fact_kind kind, const char *port,
		    const char *key, const char *value)
{
	char line[FACT_LINE_MAX], *at = stpcpy(line, kind_names[kind]);
	struct rdmt_fact fact;
	size_t length;

	if (kind != RDMT_FACT_STATUS)
		at = put_printable(stpcpy(at, " "), sizeof(fact.port), port, strlen(port), '!');
	at = put_printable(stpcpy(at, " "), sizeof(fact.key), key, strlen(key), '!');
	at = put_printable(stpcpy(at, " "), sizeof(fact.value), value, strlen(value), ' ');
	length = stpcpy(at, "\n") - line;
	if (facts->size + length > RDMT_FACTS_MAX)
		return;
	facts->text = rdmt_realloc(facts->text, facts->size + length, 1);
	memcpy(facts->text + facts->size, line, length);
	facts->size += length;
}

/* Returns where the next word starts. */
static const char *take_word(char *word, size_t size, const char *at, const char *end)
{
	const char *blank = memchr(at, ' ', end - at);

	put_printable(word, size, at, (blank ?: end) - at, '!');
	return blank ? blank + 1 : end;
}

static bool parse_line(struct rdmt_fact *fact, const char *at, const char *end)
{
	char kind[16];

	at = take_word(kind, sizeof(kind), at, end);
	for (fact->kind = 0; fact->kind < RDMT_FACT_KIND_END; fact->kind++)
		if (!strcmp(kind, kind_names[fact->kind]))
			break;
	fact->port[0] = '\0';
	if (fact->kind != RDMT_FACT_STATUS)
		at = take_word(fact->port, sizeof(fact->port), at, end);
	at = take_word(fact->key, sizeof(fact->key), at, end);
	put_printable(fact->value, sizeof(fact->value), at, end - at, ' ');
	return fact->kind != RDMT_FACT_KIND_END && fact->key[0];
}

/* A later release may add kinds, which are passed over. */
bool rdmt_facts_next(const struct rdmt_facts *facts, size_t *cursor, struct rdmt_fact *fact)
{
	while (*cursor < facts->size) {
		const char *line = facts->text + *cursor, *limit = facts->text + facts->size;
		const char *end = memchr(line, '\n', limit - line) ?: limit;

		*cursor += end - line + 1;
		if (parse_line(fact, line, end))
			return true;
	}
	return false;
}

unsigned int rdmt_facts_missing_probes(const struct rdmt_facts *facts)
{
	static const char *const keys[] = {
		RDMT_STATUS_MODULES_REFUSED, RDMT_STATUS_MODULES_SILENCED,
		RDMT_STATUS_PROBES_NOT_FOUND, RDMT_STATUS_PROBES_FAILED,
	};
	struct rdmt_fact fact;
	unsigned int count = 0;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);)
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			if (fact.kind == RDMT_FACT_STATUS && !strcmp(fact.key, keys[i]))
				for (const char *at = fact.value; at; at = strchr(at + 1, ','))
					count++;
	return count;
}

void rdmt_facts_free(struct rdmt_facts *facts)
{
	free(facts->text);
	*facts = (struct rdmt_facts){ 0 };
}

size_t rdmt_facts_heading(const struct rdmt_facts *facts, char text[RDMT_FACTS_HEADING_MAX])
{
	return snprintf(text, RDMT_FACTS_HEADING_MAX, HEADING_START "%llu\n",
			(unsigned long long)facts->real_ns);
}

bool rdmt_facts_parse(struct rdmt_facts *facts, const char *text, size_t size)
{
	const char *newline = memchr(text, '\n', size);
	char heading[RDMT_FACTS_HEADING_MAX];

	if (!newline)
		return false;
	put_printable(heading, sizeof(heading), text, newline - text, ' ');
	size -= newline + 1 - text;
	if (strncmp(heading, HEADING_START, strlen(HEADING_START)) != 0 || !size ||
	    size > RDMT_FACTS_MAX)
		return false;
	facts->real_ns = strtoull(heading + strlen(HEADING_START), NULL, 10);
	facts->text = memcpy(rdmt_alloc(size, 1), newline + 1, size);
	facts->size = size;
	return true;
}

#define KEPT_MAX	1024
#define OMITS_ANYTHING	(RDMT_OMITS_CONNECTIONS | RDMT_OMITS_EVENTS)

#define SERIES_KEY	" series="
#define EARLIER_KEY	" earlier="
#define OMITS_KEY	" omits="
#define FILTERS_KEY	" filters="

void rdmt_filters_append(struct rdmt_filters *filters, const char *separator, const char *text)
{
	size_t used = strlen(filters->text), room = sizeof(filters->text) - used;

	if ((size_t)snprintf(filters->text + used, room, "%s%s", used ? separator : "",
			     text) >= room)
		memcpy(filters->text + sizeof(filters->text) - sizeof("..."), "...", sizeof("..."));
}

/* Equal filters share one copy, so that their addresses can be compared. */
static const struct rdmt_filters *intern(const struct rdmt_filters *filters)
{
	static const struct rdmt_filters too_many = { OMITS_ANYTHING, "..." };
	static struct rdmt_filters *kept[KEPT_MAX];
	static size_t count;

	for (size_t i = 0; i < count; i++)
		if (kept[i]->omissions == filters->omissions &&
		    !strcmp(kept[i]->text, filters->text))
			return kept[i];
	if (count == KEPT_MAX)
		return &too_many;
	kept[count] = memcpy(rdmt_alloc(1, sizeof(*filters)), filters, sizeof(*filters));
	return kept[count++];
}

const struct rdmt_filters *rdmt_filters_join(const struct rdmt_filters *first,
					     const struct rdmt_filters *then)
{
	struct rdmt_filters both;

	if (!first || !then)
		return first || then ? intern(first ?: then) : NULL;
	both = *first;
	both.omissions |= then->omissions;
	rdmt_filters_append(&both, "; ", then->text);
	return intern(&both);
}

size_t rdmt_saved_describe(const struct rdmt_saved *saved, char text[RDMT_SAVED_MAX])
{
	const struct rdmt_filters *filters = saved->filters;
	size_t used = 0;

	if (saved->series)
		used = snprintf(text, RDMT_SAVED_MAX, SERIES_KEY "%016llx" EARLIER_KEY "%llu",
				(unsigned long long)saved->series,
				(unsigned long long)saved->earlier);
	if (filters)
		used += snprintf(text + used, RDMT_SAVED_MAX - used,
				 OMITS_KEY "%s" FILTERS_KEY "%s",
				 filters->omissions & RDMT_OMITS_EVENTS ? "events" : "connections",
				 filters->text);
	return used;
}

static __u64 number_after(const char *line, const char *key, int base)
{
	const char *at = strstr(line, key);

	return at ? strtoull(at + strlen(key), NULL, base) : 0;
}

struct rdmt_saved rdmt_saved_parse(const char *text, size_t size)
{
	char line[RDMT_DESCRIPTION_MAX + RDMT_SAVED_MAX] = "", *at;
	struct rdmt_filters filters = { .omissions = OMITS_ANYTHING };
	struct rdmt_saved saved = { 0 };

	for (size_t i = 0; i < size && i < sizeof(line) - 1 && text[i]; i++)
		line[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : (char)'?';
	at = strstr(line, FILTERS_KEY);
	if (at) {
		rdmt_filters_append(&filters, "", at + strlen(FILTERS_KEY));
		/* The options run to the end of the line, and must not be taken for keys. */
		at[1] = '\0';
		if (strstr(line, OMITS_KEY "connections "))
			filters.omissions = RDMT_OMITS_CONNECTIONS;
		saved.filters = intern(&filters);
	}
	saved.series = number_after(line, SERIES_KEY, 16);
	saved.earlier = number_after(line, EARLIER_KEY, 10);
	return saved;
}

#define REDACTED		" redacted=yes"
#define DESCRIPTION_START	"rdmatrace format="

static struct rdmt_source *sources[RDMT_SOURCES_MAX];
/* As the input has them: a disguise changes those in the sources. */
static __u8 load_ids[RDMT_SOURCES_MAX][sizeof(sources[0]->load_id)];
static unsigned int source_count;
static const struct rdmt_disguise *disguised;

static struct {
	const struct rdmt_source *source;
	void (*read)(const void *context, struct rdmt_facts *facts);
	const void *context;
} live;

const struct rdmt_source *rdmt_source_intern(const struct rdmt_source *source)
{
	struct rdmt_source *copy;

	/* A host can be renamed while the module is loaded; its first name stands. */
	for (unsigned int i = 0; i < source_count; i++)
		if (!memcmp(load_ids[i], source->load_id, sizeof(source->load_id)))
			return sources[i];
	if (source_count == RDMT_SOURCES_MAX)
		return NULL;
	copy = rdmt_alloc(1, sizeof(*copy));
	*copy = *source;
	copy->index = source_count;
	memcpy(load_ids[source_count], source->load_id, sizeof(source->load_id));
	sources[source_count++] = copy;
	if (disguised)
		disguised->source(copy);
	return copy;
}

const struct rdmt_source *rdmt_source_at(unsigned int index)
{
	return index < source_count ? sources[index] : NULL;
}

void rdmt_sources_free(void)
{
	while (source_count) {
		rdmt_facts_free(&sources[--source_count]->facts);
		free(sources[source_count]);
	}
	live.source = NULL;
}

static void replace_facts(const struct rdmt_source *source, struct rdmt_facts *facts)
{
	struct rdmt_facts *kept = &sources[source->index]->facts;

	if (disguised)
		disguised->facts(facts);
	rdmt_facts_free(kept);
	*kept = *facts;
}

void rdmt_source_learn(const struct rdmt_source *source, struct rdmt_facts *facts)
{
	if (facts->real_ns >= source->facts.real_ns)
		replace_facts(source, facts);
	else
		rdmt_facts_free(facts);
}

void rdmt_source_set_live(const struct rdmt_source *source,
			  void (*read)(const void *context, struct rdmt_facts *facts),
			  const void *context)
{
	live.source = source;
	live.read = read;
	live.context = context;
}

void rdmt_live_source_refresh(void)
{
	struct rdmt_facts facts = { 0 };

	if (!live.source)
		return;
	live.read(live.context, &facts);
	replace_facts(live.source, &facts);
}

void rdmt_sources_disguise(const struct rdmt_disguise *disguise)
{
	disguised = disguise;
}

size_t rdmt_source_describe(const struct rdmt_source *source, char text[RDMT_DESCRIPTION_MAX])
{
	struct rdmt_bytes load_id = { source->load_id, sizeof(source->load_id) };
	char *at = text + snprintf(text, RDMT_DESCRIPTION_MAX, DESCRIPTION_START "%u.%u load=",
				   source->major, source->minor);

	at = rdmt_text_bytes(at, load_id);
	at = rdmt_text_word(stpcpy(at, " host="), source->host, sizeof(source->host));
	at = rdmt_text_word(stpcpy(at, " kernel="), source->kernel, sizeof(source->kernel));
	at = rdmt_text_word(stpcpy(at, " release="), source->release, sizeof(source->release));
	if (source->redacted)
		at = stpcpy(at, REDACTED);
	return at - text;
}

static bool parse_hex_byte(const char *text, __u8 *byte)
{
	char digits[3] = { text[0] };

	if (!isxdigit((__u8)text[0]) || !isxdigit((__u8)text[1]))
		return false;
	digits[1] = text[1];
	*byte = strtoul(digits, NULL, 16);
	return true;
}

/* Undoes rdmt_text_word(). */
static void parse_name(const char *line, const char *key, char *name, size_t size)
{
	const char *at = strstr(line, key);
	__u8 byte;

	if (!at)
		return;
	for (at += strlen(key); *at && *at != ' ' && size > 1; size--) {
		if (!strncmp(at, "\\x", 2) && parse_hex_byte(at + 2, &byte))
			at += 4;
		else
			byte = *at++;
		*name++ = (char)byte;
	}
}

bool rdmt_source_parse(struct rdmt_source *source, const char *text, size_t size)
{
	char line[RDMT_DESCRIPTION_MAX] = "", *at;

	*source = (struct rdmt_source){ .sees = RDMT_MODULE_SEES };
	memcpy(line, text, size < sizeof(line) ? size : sizeof(line) - 1);
	if (strncmp(line, DESCRIPTION_START, strlen(DESCRIPTION_START)) != 0)
		return false;
	source->major = strtoul(line + strlen(DESCRIPTION_START), &at, 10);
	if (*at != '.')
		return false;
	source->minor = strtoul(at + 1, NULL, 10);
	/* Another major version may describe itself in another way. */
	if (source->major != RDMATRACE_FORMAT_MAJOR)
		return true;

	at = strstr(line, " load=");
	if (!at)
		return false;
	at += strlen(" load=");
	for (size_t i = 0; i < sizeof(source->load_id); i++)
		if (!parse_hex_byte(at + 2 * i, &source->load_id[i]))
			return false;
	parse_name(line, " host=", source->host, sizeof(source->host));
	parse_name(line, " kernel=", source->kernel, sizeof(source->kernel));
	parse_name(line, " release=", source->release, sizeof(source->release));
	source->redacted = strstr(line, REDACTED);
	return true;
}
