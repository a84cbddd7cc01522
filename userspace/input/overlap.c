// SPDX-License-Identifier: GPL-2.0
/*
 * Each of the module's rings numbers its records, so what was read of one is a few runs of
 * numbers: a single run, unless records were lost or filtered out.
 */
#include <stdlib.h>
#include <string.h>

#include "input/file.h"
#include "util/util.h"

#define RUNS_MAX	1024
#define RINGS_MAX	(1 << 20)
#define UNNUMBERED_MAX	(1 << 18)

/* The times matter too, because the packet rings count from 0 whenever they are made anew. */
struct rdmt_run {
	__u64 first_seq;
	__u64 last_seq;
	__u64 first_ns;
	__u64 last_ns;
};

struct ring {
	struct hash_link link;
	__u64 key;
	struct rdmt_run *runs;	/* oldest first */
	size_t count;
};

static __u64 key_of_ring(const struct rdmt_item *item)
{
	const struct rdmatrace_header *header = item->event.header;

	return (__u64)item->source->index << 32 | (__u64)le16_to_cpu(header->cpu) << 2 |
	       rdmt_type_is_packet(item->event.type) << 1 | rdmt_record_in_error_ring(header);
}

static struct ring *ring_of(struct rdmt_repeats *repeats, __u64 key)
{
	__u64 hash = hash_number(0, key);
	struct ring *ring = hash_first(&repeats->rings, hash);

	while (ring && ring->key != key)
		ring = hash_next(&ring->link);
	if (ring || repeats->rings.count == RINGS_MAX)
		return ring;
	ring = rdmt_alloc(1, sizeof(*ring));
	ring->key = key;
	hash_add(&repeats->rings, &ring->link, hash);
	return ring;
}

/* Returns how many runs begin with this record or before it. Usually all do. */
static size_t runs_before(const struct ring *ring, __u64 seq, __u64 ns)
{
	size_t count = ring->count;

	for (; count; count--) {
		const struct rdmt_run *run = &ring->runs[count - 1];

		if (run->first_ns < ns || (run->first_ns == ns && run->first_seq <= seq))
			break;
	}
	return count;
}

static void insert_run(struct ring *ring, size_t at, struct rdmt_run run)
{
	ring->runs = array_grow(ring->runs, ring->count, sizeof(run));
	memmove(ring->runs + at + 1, ring->runs + at, (ring->count++ - at) * sizeof(run));
	ring->runs[at] = run;
	/* Captures are merged by time, so the oldest runs are the least likely to be needed. */
	if (ring->count == RUNS_MAX) {
		ring->count /= 2;
		memmove(ring->runs, ring->runs + ring->count, ring->count * sizeof(run));
	}
}

static bool repeats_in_ring(struct ring *ring, __u64 seq, __u64 ns)
{
	size_t before = runs_before(ring, seq, ns);
	struct rdmt_run *run = before ? &ring->runs[before - 1] : NULL;

	if (run && ns <= run->last_ns && seq >= run->first_seq && seq <= run->last_seq)
		return true;
	if (run && ns >= run->last_ns && seq == run->last_seq + 1) {
		run->last_seq = seq;
		run->last_ns = ns;
	} else {
		insert_run(ring, before, (struct rdmt_run){ seq, seq, ns, ns });
	}
	return false;
}

/* Its UTC time is left out, since `editcap -t` may have moved that in one copy. */
static bool repeats_unnumbered(struct rdmt_repeats *repeats, const struct rdmt_item *item)
{
	const struct rdmatrace_header *header = item->event.header;
	__u64 hash = hash_number(0, (__u64)item->source->index << 32 |
				    (__u64)le16_to_cpu(header->cpu) << 16 | item->event.type);

	hash = hash_number(hash, le64_to_cpu(header->mono_ns));
	hash = hash_bytes(hash, header + 1, le16_to_cpu(header->size) - sizeof(*header));
	if (repeats->unnumbered.count == UNNUMBERED_MAX)
		hash_clear(&repeats->unnumbered, free);
	return !hash_set_add(&repeats->unnumbered, hash);
}

static bool repeats_numbered(struct rdmt_repeats *repeats, __u64 key, __u64 seq, __u64 ns)
{
	struct rdmt_newest_run *newest = &repeats->newest[key % RDMT_NEWEST_RUNS];
	struct rdmt_run *run = newest->run;
	struct ring *ring;
	bool is_repeat;

	/* Nearly every record extends the newest run. Not searching for it saves `conns` 3%. */
	if (run && newest->ring_key == key && seq == run->last_seq + 1 && ns > run->last_ns) {
		run->last_seq = seq;
		run->last_ns = ns;
		return false;
	}
	ring = ring_of(repeats, key);
	if (!ring)
		return false;
	is_repeat = repeats_in_ring(ring, seq, ns);
	*newest = (struct rdmt_newest_run){ key, &ring->runs[ring->count - 1] };
	return is_repeat;
}

bool rdmt_is_repeat(struct rdmt_repeats *repeats, const struct rdmt_item *item)
{
	const struct rdmatrace_header *header = item->event.header;

	if (rdmt_event_is_gap(&item->event) || rdmt_event_is_snapshot(&item->event))
		return repeats_unnumbered(repeats, item);
	return repeats_numbered(repeats, key_of_ring(item), le64_to_cpu(header->seq),
				le64_to_cpu(header->mono_ns));
}

static void free_ring(void *item)
{
	struct ring *ring = item;

	free(ring->runs);
	free(ring);
}

void rdmt_repeats_free(struct rdmt_repeats *repeats)
{
	hash_clear(&repeats->rings, free_ring);
	hash_clear(&repeats->unnumbered, free);
}

#define SERIES_MAX	65536

/* The files of one rotation. */
struct series {
	struct hash_link link;	/* the hash is the number that they share */
	__u64 reached;		/* so many of its records were read, or reported as gone */
};

/* Moves the series on to @count records, and returns by how many. */
static __u64 reach(struct rdmt_horizons *horizons, __u64 number, __u64 count)
{
	struct series *series = hash_first(&horizons->series, number);
	__u64 step;

	if (!series) {
		if (horizons->series.count == SERIES_MAX)
			return count;
		series = rdmt_alloc(1, sizeof(*series));
		hash_add(&horizons->series, &series->link, number);
	}
	step = count > series->reached ? count - series->reached : 0;
	series->reached += step;
	return step;
}

bool rdmt_horizon_before(struct rdmt_horizons *horizons, struct rdmt_file *file,
			 struct rdmt_item *item)
{
	const struct rdmatrace_header *next = file->item.event.header;
	struct rdmt_interface *interface = file->interface;
	__u64 gone;

	if (!interface || !interface->saved.series)
		return false;
	gone = reach(horizons, interface->saved.series, interface->saved.earlier);
	reach(horizons, interface->saved.series, interface->saved.earlier + interface->records);
	if (!gone)
		return false;

	horizons->made.header = (struct rdmatrace_header){
		.size = cpu_to_le16(sizeof(horizons->made)),
		.type = cpu_to_le16(RDMATRACE_HORIZON),
		.cpu = next->cpu,
		.mono_ns = next->mono_ns,
		.real_ns = next->real_ns,
		.body_size = cpu_to_le16(sizeof(horizons->made.gap)),
	};
	horizons->made.gap.count = cpu_to_le64(gone);
	*item = file->item;
	rdmt_event_parse(&item->event, &horizons->made, sizeof(horizons->made), NULL);
	return true;
}

/* A file's last records may be of an unknown type. They were skipped, but they are not gone. */
void rdmt_horizons_note_end(struct rdmt_horizons *horizons, const struct rdmt_file *file)
{
	const struct rdmt_interface *interface = file->interface;

	if (interface && interface->saved.series && file->has_begun)
		reach(horizons, interface->saved.series,
		      interface->saved.earlier + interface->records);
}

static bool is_before_horizon(const struct rdmt_item *item)
{
	return le16_to_cpu(item->event.header->flags) & RDMATRACE_BEFORE_HORIZON;
}

static __u64 series_of(const struct rdmt_file *file)
{
	return file->interface ? file->interface->saved.series : 0;
}

/* Whether the file's turn in its rotation has come, because the one before it was read. */
static bool continues(const struct rdmt_horizons *horizons, const struct rdmt_file *file)
{
	const struct series *series = hash_first(&horizons->series, series_of(file));

	return series && series->reached >= file->interface->saved.earlier;
}

/*
 * Whether the file was recording all that the horizon's own capture wanted, and goes on beyond
 * it. Older captures name no filters, so only a routine record shows that --errors was not one.
 */
static bool covers(const struct rdmt_horizons *horizons, const struct rdmt_file *file,
		   const struct rdmt_file *own)
{
	const struct rdmt_item *next = &file->item;

	if (next->source != own->item.source || is_before_horizon(next) ||
	    rdmt_event_is_gap(&next->event) ||
	    (series_of(file) && series_of(file) == series_of(own)) ||
	    (next->filters && next->filters != own->item.filters))
		return false;
	return (next->filters ? file->has_begun : file->has_routine) || continues(horizons, file);
}

bool rdmt_horizon_is_covered(struct rdmt_horizons *horizons, const struct rdmt_item *item,
			     struct rdmt_file *const *files, size_t count)
{
	bool *due = &horizons->due[item->source->index];

	if (item->event.type != RDMATRACE_HORIZON) {
		*due |= is_before_horizon(item);
		return false;
	}
	for (size_t i = 1; !*due && i < count; i++)
		if (covers(horizons, files[i], files[0]))
			return true;
	*due = false;
	return false;
}

void rdmt_horizons_free(struct rdmt_horizons *horizons)
{
	hash_clear(&horizons->series, free);
}
