// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the table of sources, and converts what a capture says about a source to and from text:
 * the facts about its host, its description, and the note of the filters.
 */
#include "util/source.h"

#define FACTS_HEADING		"rdmatrace facts time="
#define FACTS_HEADING_MAX	48
#define DESCRIPTION_START	"rdmatrace format="
#define NOTES_MAX		1024
#define OMITS_ANYTHING		(RDMT_OMITS_CONNECTIONS | RDMT_OMITS_EVENTS)

static const char *const kind_names[RDMT_FACT_KIND_END] = {
	[RDMT_FACT_PORT] = "port",
	[RDMT_FACT_COUNTER] = "counter",
	[RDMT_FACT_STATUS] = "status",
};

/*
 * Copies as much of the text as fits in @size bytes with a NUL, and returns the copy's end. Bytes
 * outside @lowest to '~' become '?': pass ' ' to keep blanks, and '!' to get a single word.
 */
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
	char line[sizeof(struct rdmt_fact) + 16], *at = stpcpy(line, kind_names[kind]);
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

/* Copies the word at @at, and returns where the next one starts. */
static const char *take_word(char *word, size_t size, const char *at, const char *end)
{
	const char *blank = memchr(at, ' ', end - at);

	put_printable(word, size, at, (blank ?: end) - at, '!');
	return blank ? blank + 1 : end;
}

/* Parses "KIND [PORT] KEY VALUE". Returns false for an unknown kind, as of a later release. */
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

const char *const rdmt_missing_probe_keys[] = {
	RDMT_STATUS_MODULES_REFUSED, RDMT_STATUS_MODULES_SILENCED, RDMT_STATUS_PROBES_NOT_FOUND,
	RDMT_STATUS_PROBES_FAILED, NULL
};

bool rdmt_facts_lack_probes(const struct rdmt_facts *facts)
{
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);)
		for (const char *const *key = rdmt_missing_probe_keys; *key; key++)
			if (fact.kind == RDMT_FACT_STATUS && !strcmp(fact.key, *key))
				return true;
	return false;
}

void rdmt_facts_free(struct rdmt_facts *facts)
{
	free(facts->text);
	*facts = (struct rdmt_facts){};
}

size_t rdmt_facts_describe(const struct rdmt_facts *facts, char *text)
{
	char *at = stpcpy(rdmt_text_uint(stpcpy(text, FACTS_HEADING), facts->real_ns), "\n");

	return (char *)mempcpy(at, facts->text, facts->size) - text;
}

bool rdmt_facts_parse(struct rdmt_facts *facts, const char *text, size_t size)
{
	const char *newline = memchr(text, '\n', size);
	char heading[FACTS_HEADING_MAX];

	if (!newline)
		return false;
	put_printable(heading, sizeof(heading), text, newline - text, ' ');
	size -= newline + 1 - text;
	if (!starts_with(heading, FACTS_HEADING) || !size || size > RDMT_FACTS_MAX)
		return false;
	facts->real_ns = strtoull(heading + strlen(FACTS_HEADING), NULL, 10);
	facts->text = rdmt_copy(newline + 1, size);
	facts->size = size;
	return true;
}

void rdmt_note_append(struct rdmt_filter_note *note, const char *separator, const char *text)
{
	size_t used = strlen(note->text), room = sizeof(note->text) - used;

	if ((size_t)snprintf(note->text + used, room, "%s%s", used ? separator : "", text) >= room)
		memcpy(note->text + sizeof(note->text) - sizeof("..."), "...", sizeof("..."));
}

/* Returns the permanent copy of a note. Beyond NOTES_MAX, one note stands for all new ones. */
static const struct rdmt_filter_note *intern_note(const struct rdmt_filter_note *note)
{
	static const struct rdmt_filter_note too_many = { OMITS_ANYTHING, "..." };
	static struct rdmt_filter_note *kept[NOTES_MAX];
	static size_t count;

	for (size_t i = 0; i < count; i++)
		if (kept[i]->omissions == note->omissions && !strcmp(kept[i]->text, note->text))
			return kept[i];
	if (count == NOTES_MAX)
		return &too_many;
	kept[count] = rdmt_copy(note, sizeof(*note));
	return kept[count++];
}

const struct rdmt_filter_note *rdmt_note_join(const struct rdmt_filter_note *first,
					      const struct rdmt_filter_note *then)
{
	struct rdmt_filter_note both;

	if (!first || !then)
		return first || then ? intern_note(first ?: then) : NULL;
	both = *first;
	both.omissions |= then->omissions;
	rdmt_note_append(&both, "; ", then->text);
	return intern_note(&both);
}

static struct rdmt_source *sources[RDMT_SOURCES_MAX];
/* One more than each source's index, by its load id as it was read: --redact changes the copy's. */
static struct hash_table by_load_id;
static unsigned int source_count;
static const struct rdmt_redactor *redactor;

/* The module that is loaded on this host, and the function that reads its facts. */
static struct {
	const struct rdmt_source *source;
	void (*read)(const void *context, struct rdmt_facts *facts);
	const void *context;
} live;

const struct rdmt_source *rdmt_source_intern(const struct rdmt_source *source)
{
	/* Compare only load ids: a host that is renamed during a load keeps its first name. */
	uint64_t key = hash_bytes(0, source->load_id, sizeof(source->load_id));
	uint64_t *number = hash_counter(&by_load_id, key);
	struct rdmt_source *copy;

	if (*number)
		return sources[*number - 1];
	/* An answer from the loads that fit could blame a healthy host, so there is none. */
	if (source_count == RDMT_SOURCES_MAX) {
		rdmt_message("the captures hold more than %d loads of the module; %s",
			     RDMT_SOURCES_MAX, "name those of fewer days or fewer hosts");
		exit(RDMT_EXIT_FAILED);
	}
	copy = rdmt_copy(source, sizeof(*source));
	copy->index = source_count;
	sources[source_count++] = copy;
	*number = source_count;
	if (redactor)
		redactor->source(copy);
	return copy;
}

const struct rdmt_source *rdmt_source_at(unsigned int index)
{
	return index < source_count ? sources[index] : NULL;
}

unsigned int rdmt_source_count(void)
{
	return source_count;
}

void rdmt_sources_free(void)
{
	hash_clear(&by_load_id, free);
	while (source_count) {
		rdmt_facts_free(&sources[--source_count]->facts);
		free(sources[source_count]);
	}
	live.source = NULL;
}

static void replace_facts(const struct rdmt_source *source, struct rdmt_facts *facts)
{
	struct rdmt_facts *kept = &sources[source->index]->facts;

	if (redactor)
		redactor->facts(facts);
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
	struct rdmt_facts facts = {};

	if (!live.source)
		return;
	live.read(live.context, &facts);
	replace_facts(live.source, &facts);
}

void rdmt_sources_set_redactor(const struct rdmt_redactor *hooks)
{
	redactor = hooks;
}

size_t rdmt_source_describe(const struct rdmt_source *source, const struct rdmt_saved *saved,
			    char text[RDMT_DESCRIPTION_MAX])
{
	const struct rdmt_filter_note *note = saved->filters;
	const char *end = text + RDMT_DESCRIPTION_MAX;
	char *at = text;

	at += snprintf(at, end - at, DESCRIPTION_START "%u.%u load=", source->major, source->minor);
	at = rdmt_text_bytes(at, (struct rdmt_bytes){ source->load_id, sizeof(source->load_id) });
	at = rdmt_text_word(stpcpy(at, " host="), source->host, sizeof(source->host));
	at = rdmt_text_word(stpcpy(at, " kernel="), source->kernel, sizeof(source->kernel));
	at = rdmt_text_word(stpcpy(at, " release="), source->release, sizeof(source->release));
	if (source->redacted)
		at = stpcpy(at, " redacted=yes");
	if (saved->series)
		at += snprintf(at, end - at, " series=%016llx earlier=%llu",
			       (unsigned long long)saved->series,
			       (unsigned long long)saved->earlier);
	if (note)
		at += snprintf(at, end - at, " omits=%s filters=%s",
			       note->omissions & RDMT_OMITS_EVENTS ? "events" : "connections",
			       note->text);
	return at - text;
}

/* Returns the rest of the line after the key, or "" if the line lacks the key. */
static const char *value_of(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? at + strlen(key) : "";
}

/* Undoes rdmt_text_word(). @name must be zeroed. */
static void unescape_word(char *name, size_t size, const char *at)
{
	for (; *at && *at != ' ' && size > 1; name++, size--) {
		if (starts_with(at, "\\x") && rdmt_parse_hex(at + 2, (__u8 *)name, 1))
			at += strlen("\\xff");
		else
			*name = *at++;
	}
}

/*
 * Cuts the filters' options off a description, so that none is taken for a key. Returns the
 * options, or NULL if the description has none. The blank before them stays.
 */
static const char *cut_off_filters(char *line)
{
	char *filters = strstr(line, " filters=");

	if (!filters)
		return NULL;
	filters[1] = '\0';
	return filters + strlen(" filters=");
}

bool rdmt_source_parse(struct rdmt_source *source, const char *text, size_t size)
{
	char line[RDMT_DESCRIPTION_MAX] = "", *at;

	*source = (struct rdmt_source){ .sees = RDMT_MODULE_SEES };
	memcpy(line, text, size < sizeof(line) ? size : sizeof(line) - 1);
	if (!starts_with(line, DESCRIPTION_START))
		return false;
	source->major = strtoul(line + strlen(DESCRIPTION_START), &at, 10);
	if (*at != '.')
		return false;
	source->minor = strtoul(at + 1, NULL, 10);
	/* Another major version may describe itself in another way. */
	if (source->major != RDMATRACE_FORMAT_MAJOR)
		return true;

	cut_off_filters(line);
	unescape_word(source->host, sizeof(source->host), value_of(line, " host="));
	unescape_word(source->kernel, sizeof(source->kernel), value_of(line, " kernel="));
	unescape_word(source->release, sizeof(source->release), value_of(line, " release="));
	source->redacted = strstr(line, " redacted=yes");
	return rdmt_parse_hex(value_of(line, " load="), source->load_id, sizeof(source->load_id));
}

struct rdmt_saved rdmt_saved_parse(const char *text, size_t size)
{
	struct rdmt_filter_note note = { .omissions = OMITS_ANYTHING };
	char line[RDMT_DESCRIPTION_MAX];
	struct rdmt_saved saved = {};
	const char *filters;

	put_printable(line, sizeof(line), text, strnlen(text, size), ' ');
	filters = cut_off_filters(line);
	if (filters) {
		rdmt_note_append(&note, "", filters);
		if (strstr(line, " omits=connections "))
			note.omissions = RDMT_OMITS_CONNECTIONS;
		saved.filters = intern_note(&note);
	}
	saved.series = strtoull(value_of(line, " series="), NULL, 16);
	saved.earlier = strtoull(value_of(line, " earlier="), NULL, 10);
	return saved;
}
