// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "util/memory.h"
#include "util/source.h"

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

	memset(source, 0, sizeof(*source));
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
