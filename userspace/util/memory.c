// SPDX-License-Identifier: GPL-2.0
/* Keeps things in memory: allocation that cannot fail, growing arrays, and hash tables. */
#include <search.h>
#include <sys/auxv.h>

#include "util/util.h"

#define FIRST_BUCKET_COUNT	64

static void *exit_if_null(void *memory)
{
	if (memory)
		return memory;
	rdmt_message("out of memory");
	exit(RDMT_EXIT_FAILED);
}

void *rdmt_alloc(size_t count, size_t size)
{
	return exit_if_null(calloc(count ? count : 1, size));
}

void *rdmt_realloc(void *old, size_t count, size_t size)
{
	return exit_if_null(reallocarray(old, count ? count : 1, size));
}

void *rdmt_copy(const void *original, size_t size)
{
	return memcpy(rdmt_realloc(NULL, 1, size), original, size);
}

/* An array's capacity is its count rounded up to a power of two, so it need not be stored. */
void *array_grow(void *array, size_t count, size_t item_size)
{
	if (!(count & (count - 1)))
		array = rdmt_realloc(array, count ? 2 * count : 1, item_size);
	memset((char *)array + count * item_size, 0, item_size);
	return array;
}

/* The seed is random in each run, so that nobody can craft a capture whose keys all collide. */
static uint64_t seed(void)
{
	static uint64_t value;

	if (!value)
		memcpy(&value, (const void *)getauxval(AT_RANDOM), sizeof(value));
	return value;
}

/* Without the first step, small pairs such as (2, 1) and (3, 0) would collide: 2 ^ 1 == 3 ^ 0. */
uint64_t hash_number(uint64_t hash, uint64_t number)
{
	hash = (hash ^ seed()) * 0xbf58476d1ce4e5b9;
	hash = (hash ^ number) * 0x9e3779b97f4a7c15;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	return hash ^ hash >> 32;
}

uint64_t hash_serial(uint64_t hash, uint64_t serial)
{
	const unsigned int neighbours = 16;

	return hash_number(hash, serial / neighbours) ^ serial % neighbours;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, (const char *)bytes + at,
		       size - at < sizeof(word) ? size - at : sizeof(word));
		hash = hash_number(hash, word);
	}
	return hash;
}

uint64_t hash_text(uint64_t hash, const char *text, size_t size)
{
	return hash_bytes(hash, text, strnlen(text, size));
}

uint64_t hash_pointer(const void *pointer)
{
	return hash_number(0, (uintptr_t)pointer);
}

static struct hash_link **bucket_of(const struct hash_table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->bucket_count - 1)];
}

static void put_in_bucket(struct hash_table *table, struct hash_link *link)
{
	struct hash_link **bucket = bucket_of(table, link->hash);

	link->next = *bucket;
	*bucket = link;
}

static void grow(struct hash_table *table)
{
	struct hash_table old = *table;

	table->bucket_count = old.bucket_count ? 2 * old.bucket_count : FIRST_BUCKET_COUNT;
	table->buckets = rdmt_alloc(table->bucket_count, sizeof(struct hash_link *));
	for (size_t i = 0; i < old.bucket_count; i++) {
		for (struct hash_link *link = old.buckets[i], *next; link; link = next) {
			next = link->next;
			put_in_bucket(table, link);
		}
	}
	free(old.buckets);
}

void hash_add(struct hash_table *table, struct hash_link *link, uint64_t hash)
{
	if (table->count++ == table->bucket_count)
		grow(table);
	link->hash = hash;
	put_in_bucket(table, link);
}

void hash_remove(struct hash_table *table, struct hash_link *link)
{
	struct hash_link **at = bucket_of(table, link->hash);

	while (*at != link)
		at = &(*at)->next;
	*at = link->next;
	table->count--;
}

static void *with_hash(struct hash_link *link, uint64_t hash)
{
	while (link && link->hash != hash)
		link = link->next;
	return link;
}

void *hash_first(const struct hash_table *table, uint64_t hash)
{
	return table->count ? with_hash(*bucket_of(table, hash), hash) : NULL;
}

void *hash_next(const struct hash_link *link)
{
	return with_hash(link->next, link->hash);
}

void *hash_any(const struct hash_table *table, size_t *cursor)
{
	while (*cursor < table->bucket_count && !table->buckets[*cursor])
		++*cursor;
	return *cursor < table->bucket_count ? table->buckets[*cursor] : NULL;
}

void hash_clear(struct hash_table *table, void (*release)(void *item))
{
	for (size_t i = 0; release && i < table->bucket_count; i++) {
		for (struct hash_link *link = table->buckets[i], *next; link; link = next) {
			next = link->next;
			release(link);
		}
	}
	free(table->buckets);
	*table = (struct hash_table){};
}

void *hash_get(struct hash_table *table, uint64_t hash, size_t size)
{
	struct hash_link *link = hash_first(table, hash);

	if (!link) {
		link = rdmt_alloc(1, size);
		hash_add(table, link, hash);
	}
	return link;
}

uint64_t *hash_counter(struct hash_table *table, uint64_t hash)
{
	struct {
		struct hash_link link;
		uint64_t number;
	} *item = hash_get(table, hash, sizeof(*item));

	return &item->number;
}

bool hash_set_add(struct hash_table *table, uint64_t hash)
{
	size_t count = table->count;

	hash_get(table, hash, sizeof(struct hash_link));
	return table->count > count;
}

/* Dated tables */

static int earlier_first(const void *left, const void *right)
{
	const struct dated *a = left, *b = right;

	return compare_numbers(a->ns, b->ns) ?: compare_numbers(a->serial, b->serial);
}

/* For tfind(). It never reports a match, so the search ends after passing both neighbours. */
static int note_neighbour(const void *wanted, const void *passed)
{
	struct dated_around *around = (struct dated_around *)wanted;
	struct dated *entry = (struct dated *)passed;

	if (entry->ns > around->ns) {
		around->after = entry;
		return -1;
	}
	around->before = entry;
	return 1;
}

struct dated_around dated_find(const struct hash_table *table, uint64_t key, uint64_t ns)
{
	const struct dated *first = hash_first(table, key);
	struct dated_around around = { .ns = ns };

	if (first && note_neighbour(&around, first) > 0)
		tfind(&around, &first->tree, note_neighbour);
	return around;
}

struct dated *dated_add(struct hash_table *table, uint64_t key, uint64_t ns, void *item)
{
	struct dated *entry = rdmt_realloc(NULL, 1, sizeof(*entry));
	struct dated_around around = dated_find(table, key, ns);
	struct dated *first = hash_first(table, key);
	static uint64_t serial;

	*entry = (struct dated){
		{ .hash = key }, NULL, around.before, around.after, ns, serial++, item,
	};
	if (entry->later)
		entry->later->earlier = entry;
	if (entry->earlier) {
		entry->earlier->later = entry;
		exit_if_null(tsearch(entry, &first->tree, earlier_first));
		return entry;
	}
	if (first) {
		hash_remove(table, &first->link);
		entry->tree = first->tree;
		exit_if_null(tsearch(first, &entry->tree, earlier_first));
	}
	hash_add(table, &entry->link, key);
	return entry;
}

void dated_remove(struct hash_table *table, struct dated **entry)
{
	struct dated *gone = *entry, *first;

	if (!gone)
		return;
	if (gone->later)
		gone->later->earlier = gone->earlier;
	if (gone->earlier) {
		gone->earlier->later = gone->later;
		first = hash_first(table, gone->link.hash);
		tdelete(gone, &first->tree, earlier_first);
	} else {
		hash_remove(table, &gone->link);
		first = gone->later;
		if (first) {
			first->tree = gone->tree;
			tdelete(first, &first->tree, earlier_first);
			hash_add(table, &first->link, gone->link.hash);
		}
	}
	free(gone);
	*entry = NULL;
}

void *dated_take_nearest(struct dated_around *around)
{
	const struct dated *before = around->before, *after = around->after;

	if (before && (!after || around->ns - before->ns <= after->ns - around->ns)) {
		around->before = before->earlier;
		return before->item;
	}
	if (!after)
		return NULL;
	around->after = after->later;
	return after->item;
}

void dated_clear(struct hash_table *table, void (*release)(void *item))
{
	struct dated *first;

	for (size_t cursor = 0; (first = hash_any(table, &cursor)); free(first)) {
		for (const struct dated *entry = first; release && entry; entry = entry->later)
			release(entry->item);
		tdestroy(first->tree, free);
		hash_remove(table, &first->link);
	}
	hash_clear(table, NULL);
}
