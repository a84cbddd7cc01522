// SPDX-License-Identifier: GPL-2.0
/*
 * Samples are made by a reader, so the module's history lacks them. The service keeps its latest
 * samples in a small file, where the actions that read the history find them.
 *
 * The file has a heading, and then records: the samples, and what watch/evidence.c adds to explain
 * them. A restarted service appends to it. When it is full it becomes FILE.old. Its writer holds a
 * lock on it, which tells that the sampling goes on.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/host.h"

#define VARIABLE	"RDMATRACE_SAMPLES"
#define USUAL_PATH	"/run/rdmatrace/samples"
#define OLD		"%s.old"
#define FILE_MAX	((size_t)2 << 20)

struct heading {
	char load[40];		/* the first line of the module's `namespaces` */
	__le64 since_ns;	/* monotonic: the file has every sample from then on */
};

/* Starts a heading for the loaded module. Returns false if that does not name its load. */
static bool name_load(struct heading *heading)
{
	FILE *file = fdopen(rdmt_debugfs_open_quietly("namespaces"), "r");
	bool named;

	*heading = (struct heading){};
	if (!file)
		return false;
	named = fgets(heading->load, sizeof(heading->load), file);
	fclose(file);
	return named;
}

static const char *given_path(void)
{
	const char *path = secure_getenv(VARIABLE);

	return path && *path ? path : NULL;
}

/* Reading */

struct reading {
	struct record_queue *samples;
	struct heading wanted;	/* the present load, and since when no sample is missing */
	bool goes_on;		/* the service is still sampling */
};

/* Keeps a record from covering a time whose samples are gone, or saying ON for a dead service. */
static void limit_claim(const struct reading *reading, struct rdmatrace_port_sampling *sampling)
{
	if (le64_to_cpu(sampling->since_ns) < le64_to_cpu(reading->wanted.since_ns))
		sampling->since_ns = reading->wanted.since_ns;
	if (sampling->state == RDMATRACE_SAMPLING_ON && !reading->goes_on)
		sampling->state = RDMATRACE_SAMPLING_OFF;
}

/* Returns the size of the record at @at, or 0 if there is no whole one. */
static size_t take_record(const struct reading *reading, __u8 *at, size_t left)
{
	const struct rdmatrace_header *header = (void *)at;
	size_t size = left < sizeof(*header) ? 0 : le16_to_cpu(header->size);
	struct rdmt_event event;

	if (!size || size > left || rdmt_event_parse(&event, at, size, NULL) != RDMT_PARSED)
		return 0;
	if (event.type == RDMATRACE_PORT_SAMPLING)
		limit_claim(reading, (void *)event.body);
	return size;
}

/* Returns false if the file has ended early, so that no later one follows on from it. */
static bool read_file(struct reading *reading, int fd)
{
	struct record_queue *samples = reading->samples;
	struct heading heading;
	ssize_t left;
	size_t size;

	if (read(fd, &heading, sizeof(heading)) != sizeof(heading) ||
	    memcmp(heading.load, reading->wanted.load, sizeof(heading.load)) != 0)
		return false;
	if (!reading->wanted.since_ns)
		reading->wanted.since_ns = heading.since_ns;
	left = read(fd, record_queue_reserve(samples, FILE_MAX), FILE_MAX);
	while (left > 0 && (size = take_record(reading, samples->bytes + samples->size, left))) {
		samples->size += size;
		left -= (ssize_t)size;
	}
	return !left;
}

static int open_to_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 && errno != ENOENT)
		rdmt_message("cannot read the service's samples in %s: %s", path, strerror(errno));
	return fd;
}

static bool is_same_file(int a, int b)
{
	struct stat x, y;

	return !fstat(a, &x) && !fstat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static int oldest_first(const void *left, const void *right)
{
	const struct rdmatrace_header *const *a = left, *const *b = right;

	return compare_numbers(le64_to_cpu((*a)->mono_ns), le64_to_cpu((*b)->mono_ns)) ?:
	       compare_numbers((uintptr_t)*a, (uintptr_t)*b);
}

/* The records that explain a sample are written just before it, but can be seconds older. */
static void copy_sorted(struct record_queue *to, struct record_queue *from)
{
	const void **records = rdmt_alloc(from->size / sizeof(struct rdmatrace_header),
					  sizeof(*records));
	struct rdmt_item item;
	size_t count = 0;

	while (record_queue_next(from, &item))
		records[count++] = item.event.header;
	qsort(records, count, sizeof(*records), oldest_first);
	for (size_t i = 0; i < count; i++)
		record_queue_copy(to, records[i]);
	free(records);
}

void rdmt_service_samples_read(struct record_queue *queue)
{
	const char *path = given_path() ?: USUAL_PATH;
	struct record_queue unsorted = {};
	struct reading reading = { .samples = &unsorted };
	char old_path[PATH_MAX];
	int new, old;

	if (!name_load(&reading.wanted))
		return;
	/* In this order, a file that becomes the old one meanwhile is seen twice, not missed. */
	snprintf(old_path, sizeof(old_path), OLD, path);
	new = open_to_read(path);
	old = open_to_read(old_path);
	reading.goes_on = new >= 0 && flock(new, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	if (old >= 0) {
		if (!is_same_file(old, new) && !read_file(&reading, old))
			reading.wanted.since_ns = 0;
		close(old);
	}
	if (new >= 0) {
		read_file(&reading, new);
		close(new);
	}
	copy_sorted(queue, &unsorted);
	record_queue_free(&unsorted);
}

/* Writing */

void rdmt_sample_store_close(struct rdmt_sample_store *store)
{
	if (store->path && store->fd >= 0)
		close(store->fd);
	store->path = NULL;
}

/* Stops keeping samples, since a later record would claim that the missing time was sampled. */
static void give_up(struct rdmt_sample_store *store, const char *why)
{
	rdmt_message("cannot keep samples in %s (%s), so conns will lack them", store->path, why);
	rdmt_sample_store_close(store);
}

static void append(struct rdmt_sample_store *store, const void *bytes, size_t size)
{
	ssize_t written = write(store->fd, bytes, size);

	store->size += size;
	if (written != (ssize_t)size)
		give_up(store, strerror(written < 0 ? errno : ENOSPC));
}

/* Renames the file to FILE.old. A file without samples is removed instead, to keep the old one. */
static void put_aside(const char *path)
{
	char aside[PATH_MAX];
	struct stat status;

	if (lstat(path, &status) || !S_ISREG(status.st_mode))
		return;
	snprintf(aside, sizeof(aside), OLD, path);
	if (status.st_size > (off_t)sizeof(struct heading))
		rename(path, aside);
	else
		unlink(path);
}

static void begin_file(struct rdmt_sample_store *store)
{
	struct heading heading;

	if (!name_load(&heading)) {
		give_up(store, "the loaded module is older than this reader");
		return;
	}
	heading.since_ns = cpu_to_le64(rdmt_monotonic_ns());
	put_aside(store->path);
	if (store->fd >= 0)
		close(store->fd);
	store->fd = open(store->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	store->size = 0;
	if (store->fd < 0 || flock(store->fd, LOCK_EX))
		give_up(store, strerror(errno));
	else
		append(store, &heading, sizeof(heading));
}

/* Returns true if the file is whole, is of the loaded module, and has no other writer. */
static bool continue_file(struct rdmt_sample_store *store)
{
	struct record_queue records = {};
	struct reading reading = { .samples = &records };
	bool usable;

	store->fd = open(store->path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	usable = store->fd >= 0 && !flock(store->fd, LOCK_EX | LOCK_NB) &&
		 name_load(&reading.wanted) && read_file(&reading, store->fd);
	store->size = sizeof(struct heading) + records.size;
	record_queue_free(&records);
	return usable;
}

void rdmt_sample_store_open(struct rdmt_sample_store *store)
{
	*store = (struct rdmt_sample_store){ .path = given_path(), .fd = -1 };
	if (store->path && !continue_file(store))
		begin_file(store);
}

void rdmt_sample_store_add(struct rdmt_sample_store *store, const struct rdmt_event *event)
{
	size_t size = le16_to_cpu(event->header->size);

	if (store->path && store->size + size > FILE_MAX)
		begin_file(store);
	if (store->path)
		append(store, event->header, size);
}
