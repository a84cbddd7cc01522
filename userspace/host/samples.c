// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/host.h"
#include "redact/redact.h"
#include "util/util.h"

static size_t padded(size_t size)
{
	return (size + RDMATRACE_ALIGN - 1) / RDMATRACE_ALIGN * RDMATRACE_ALIGN;
}

void *rdmt_made_reserve(struct rdmt_made *made, size_t size)
{
	if (made->at == made->size) {
		made->at = 0;
		made->size = 0;
	}
	if (made->size + size > made->capacity) {
		made->capacity = 2 * made->size + size;
		made->bytes = rdmt_realloc(made->bytes, made->capacity, 1);
	}
	return made->bytes + made->size;
}

void rdmt_made_copy(struct rdmt_made *made, const struct rdmatrace_header *record)
{
	size_t size = le16_to_cpu(record->size);

	memcpy(rdmt_made_reserve(made, size), record, size);
	made->size += size;
}

void rdmt_made_add(struct rdmt_made *made, const struct rdmt_draft *draft)
{
	size_t conn_size = draft->conn ? sizeof(*draft->conn) : 0;
	size_t body_size = rdmt_body_size(draft->type);
	size_t dev_len = strnlen(draft->dev, RDMATRACE_DEV_LEN);
	size_t size = sizeof(struct rdmatrace_header) + conn_size + body_size + padded(dev_len) +
		      padded(draft->data_size);
	const struct rdmatrace_header header = {
		.size = cpu_to_le16(size),
		.type = cpu_to_le16(draft->type),
		.flags = cpu_to_le16(RDMATRACE_SNAPSHOT | (draft->error ? RDMATRACE_ERROR : 0)),
		.mono_ns = cpu_to_le64(rdmt_monotonic_ns()),
		.real_ns = cpu_to_le64(rdmt_now_ns()),
		.dev_port = cpu_to_le16(draft->dev_port),
		.dev_size = padded(dev_len),
		.conn_size = conn_size,
		.body_size = cpu_to_le16(body_size),
		.data_size = cpu_to_le16(draft->data_size),
	};
	__u8 *at = memset(rdmt_made_reserve(made, size), 0, size);

	at = mempcpy(at, &header, sizeof(header));
	if (draft->conn)
		at = mempcpy(at, draft->conn, conn_size);
	at = mempcpy(at, draft->body, body_size);
	memcpy(at, draft->dev, dev_len);
	if (draft->data_size)
		memcpy(at + padded(dev_len), draft->data, draft->data_size);
	made->size += size;
}

bool rdmt_made_take(struct rdmt_made *made, struct rdmt_item *item)
{
	const struct rdmatrace_header *header;

	while ((header = rdmt_made_peek(made))) {
		size_t size = le16_to_cpu(header->size);
		enum rdmt_parse_result result;

		if (size > made->size - made->at)
			break;
		/* The module is the only source when it is read. */
		*item = (struct rdmt_item){ .source = rdmt_source_at(0) };
		result = rdmt_event_parse(&item->event, header, size, &made->widened);
		if (result == RDMT_MALFORMED)
			break;
		made->at += size;
		if (result == RDMT_PARSED)
			return true;
	}
	made->at = made->size;
	return false;
}

bool rdmt_made_next(struct rdmt_made *made, struct rdmt_item *item)
{
	while (rdmt_made_take(made, item))
		if (rdmt_redact(item))
			return true;
	return false;
}

void rdmt_made_free(struct rdmt_made *made)
{
	free(made->bytes);
	*made = (struct rdmt_made){};
}

/*
 * The file has a heading, and then records. When it is full, or the service starts again, it
 * becomes FILE.old. Its writer holds a lock on it, which tells that the sampling goes on.
 */

#define VARIABLE	"RDMATRACE_SAMPLES"
#define USUAL_PATH	"/run/rdmatrace/samples"
#define OLD		"%s.old"
#define FILE_MAX	((size_t)2 << 20)

struct heading {
	char load[40];		/* the first line of the module's `namespaces` */
	__le64 since_ns;	/* monotonic: the file has every sample from then on */
};

/* Returns false if the module does not say which load it is. */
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

/* Writing */

void rdmt_sample_store_close(struct rdmt_sample_store *store)
{
	if (store->path && store->fd >= 0)
		close(store->fd);
	store->path = NULL;
}

/* A later record would vouch for the time of one that is missing, so none may follow. */
static void give_up(struct rdmt_sample_store *store, const char *why)
{
	rdmt_report("cannot keep samples in %s (%s), so conns will lack them", store->path, why);
	rdmt_sample_store_close(store);
}

static void append(struct rdmt_sample_store *store, const void *bytes, size_t size)
{
	ssize_t written = write(store->fd, bytes, size);

	store->size += size;
	if (written != (ssize_t)size)
		give_up(store, strerror(written < 0 ? errno : ENOSPC));
}

/* A file without samples must not push out one that has some. */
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

static void begin_file(struct rdmt_sample_store *store, __u64 since_ns)
{
	struct heading heading;

	if (!name_load(&heading)) {
		give_up(store, "the loaded module is older than this reader");
		return;
	}
	heading.since_ns = cpu_to_le64(since_ns);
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

void rdmt_sample_store_open(struct rdmt_sample_store *store)
{
	*store = (struct rdmt_sample_store){ .path = given_path(), .fd = -1 };
	if (store->path)
		begin_file(store, rdmt_monotonic_ns());
}

void rdmt_sample_store_add(struct rdmt_sample_store *store, const struct rdmt_event *event)
{
	size_t size = le16_to_cpu(event->header->size);

	if (!rdmt_type_is_sample(event->type))
		return;
	if (store->path && store->size + size > FILE_MAX)
		begin_file(store, le64_to_cpu(event->header->mono_ns));
	if (store->path)
		append(store, event->header, size);
}

/* Reading */

struct reading {
	struct rdmt_made *samples;
	struct heading wanted;	/* its time is that of the oldest file that was read */
	bool goes_on;
};

/* A record must not vouch for a time whose samples are gone, nor say ON once the service died. */
static void limit_claim(const struct reading *reading, struct rdmatrace_port_sampling *sampling)
{
	if (le64_to_cpu(sampling->since_ns) < le64_to_cpu(reading->wanted.since_ns))
		sampling->since_ns = reading->wanted.since_ns;
	if (sampling->state == RDMATRACE_SAMPLING_ON && !reading->goes_on)
		sampling->state = RDMATRACE_SAMPLING_OFF;
}

/* Returns the size of the sample at @at, or 0 if there is no whole one. */
static size_t take_sample(const struct reading *reading, __u8 *at, size_t left)
{
	const struct rdmatrace_header *header = (void *)at;
	size_t size = left < sizeof(*header) ? 0 : le16_to_cpu(header->size);
	struct rdmt_event event;

	if (!size || size > left || rdmt_event_parse(&event, at, size, NULL) != RDMT_PARSED ||
	    !rdmt_type_is_sample(event.type))
		return 0;
	if (event.type == RDMATRACE_PORT_SAMPLING)
		limit_claim(reading, (void *)event.body);
	return size;
}

/* Returns false if the file has ended early, so that no later one follows on from it. */
static bool read_file(struct reading *reading, int fd)
{
	struct rdmt_made *samples = reading->samples;
	struct heading heading;
	ssize_t left;
	size_t size;

	if (read(fd, &heading, sizeof(heading)) != sizeof(heading) ||
	    memcmp(heading.load, reading->wanted.load, sizeof(heading.load)) != 0)
		return false;
	if (!reading->wanted.since_ns)
		reading->wanted.since_ns = heading.since_ns;
	left = read(fd, rdmt_made_reserve(samples, FILE_MAX), FILE_MAX);
	while (left > 0 && (size = take_sample(reading, samples->bytes + samples->size, left))) {
		samples->size += size;
		left -= (ssize_t)size;
	}
	return !left;
}

static int open_to_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 && errno != ENOENT)
		rdmt_report("cannot read the service's samples in %s: %s", path, strerror(errno));
	return fd;
}

static bool is_same_file(int a, int b)
{
	struct stat x, y;

	return !fstat(a, &x) && !fstat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

void rdmt_service_samples_read(struct rdmt_made *samples)
{
	const char *path = given_path() ?: USUAL_PATH;
	struct reading reading = { .samples = samples };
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
}
