/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hands an input's bytes to zlib. gzread() cannot be used: it waits until its buffer is full,
 * which would hold back the events of a pipe, and it needs a file to stay open.
 */
#ifndef RDMT_INPUT_FILE_H
#define RDMT_INPUT_FILE_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <zlib.h>

#include "host/host.h"
#include "input/input.h"
#include "util/source.h"
#include "util/util.h"

struct rdmt_gunzip {
	z_stream stream;
	bool hungry;		/* zlib has given all that it can without more input */
	bool in_member;		/* so the file must not end here */
	const char *damage;	/* in zlib's words, or NULL */
	size_t capacity;
	unsigned char packed[];
};

struct rdmt_gunzip *rdmt_gunzip_new(size_t capacity);
void rdmt_gunzip_free(struct rdmt_gunzip *gunzip);
/* Takes so many bytes that were put at the start of `packed`. */
void rdmt_gunzip_feed(struct rdmt_gunzip *gunzip, size_t size);
/* Returns how many bytes it has unpacked, which may be none. */
size_t rdmt_gunzip_take(struct rdmt_gunzip *gunzip, void *to, size_t room);

/* One input, a stream from the module or a capture, and its decoders. They never wait. */

#define RDMT_BUFFER_SIZE	65536
#define RDMT_BLOCK_MAX		(1024 * 1024)
#define RDMT_INTERFACES_MAX	65536

enum rdmt_step {
	RDMT_STEP_EVENT,	/* it is in `item` */
	RDMT_STEP_SKIP,		/* only between a decoder and rdmt_file_next() */
	RDMT_STEP_MORE,		/* call rdmt_file_fill() first */
	RDMT_STEP_END,		/* `problem` says why, if it is early */
};

struct rdmt_interface {
	const struct rdmt_source *source;	/* NULL: its packets are not records */
	struct rdmt_saved saved;
	__u64 records;				/* read so far */
	bool nanoseconds;
};

struct rdmt_file {
	const char *name;
	int fd;			/* -1: it is opened for each read, and must still be this file: */
	dev_t device;
	ino_t inode;
	__u64 bytes_read;
	struct rdmt_gunzip *gunzip;	/* NULL: it is not compressed */
	bool is_module;
	bool is_foreign;	/* `problem` is that it never was a capture */
	bool at_eof;

	__u8 *buffer;
	size_t capacity;
	size_t start;		/* of what is not yet decoded */
	size_t end;
	size_t needed;		/* bytes from start on */
	__u64 offset;		/* of start, in the file once it is unpacked */

	enum rdmt_step (*decode)(struct rdmt_file *file);
	const struct rdmt_source *source;	/* the latest one named */
	struct rdmt_item item;
	struct rdmt_widened widened;		/* for item, if an older release wrote it */
	__u64 unknown_records;
	char problem[256];

	/* What the events before `item` have shown. */
	bool has_begun;
	bool has_routine;

	/* What a capture holds beside records. */
	bool has_records;
	bool has_copies;	/* an interface for the copies that Wireshark dissects */
	bool has_network;	/* an interface that another program has captured from */

	/* The current section of a capture. */
	bool swapped;
	struct rdmt_interface *interfaces;
	size_t interface_count;
	struct rdmt_interface *interface;	/* that of `item`, or NULL */
};

void rdmt_file_init(struct rdmt_file *file, int fd, const char *name, size_t buffer_size);
/* Gives up the file descriptor of a regular file, for when there are too few of them. */
void rdmt_file_keep_closed(struct rdmt_file *file, const struct stat *status);
/* Its name and its problem stay. It may be called twice. */
void rdmt_file_free(struct rdmt_file *file);
enum rdmt_step rdmt_file_next(struct rdmt_file *file);
/* One read(). Returns false if there is nothing to read just now. */
bool rdmt_file_fill(struct rdmt_file *file);
/* Whether rdmt_file_fill() has something to unpack, and so will not read. */
bool rdmt_file_has_packed(const struct rdmt_file *file);

/* The decoders, and what they share. */
enum rdmt_step rdmt_decode_first_bytes(struct rdmt_file *file);
/* Says why a file that has ended without a record is not just an empty capture, if it is not. */
enum rdmt_step rdmt_explain_no_records(struct rdmt_file *file);
/* Takes what is in the buffer, and all that follows, as gzip. */
void rdmt_file_unpack(struct rdmt_file *file);
/* Refuses the file and returns true if its gzip data has ended badly. */
bool rdmt_file_refuse_bad_gzip(struct rdmt_file *file);
enum rdmt_step rdmt_decode_stream(struct rdmt_file *file);
enum rdmt_step rdmt_decode_pcapng(struct rdmt_file *file);

/* Returns the next size bytes, or NULL if they have not been read yet. */
static inline __u8 *rdmt_file_peek(struct rdmt_file *file, size_t size)
{
	file->needed = size;
	return file->end - file->start >= size ? file->buffer + file->start : NULL;
}

static inline void rdmt_file_consume(struct rdmt_file *file, size_t size)
{
	file->start += size;
	file->offset += size;
}

/* Both return RDMT_STEP_END. The second names the offset. */
RDMT_PRINTF(2) enum rdmt_step rdmt_file_refuse(struct rdmt_file *file, const char *format, ...);
enum rdmt_step rdmt_file_damaged(struct rdmt_file *file, const char *what);

/* Makes it the file's source, or refuses the file and returns false. */
bool rdmt_file_take_source(struct rdmt_file *file, const struct rdmt_source *source);
enum rdmt_step rdmt_file_take_record(struct rdmt_file *file, const void *record, size_t size);

/* All files of an input: opening any number of them, and saying what was wrong with each. */

struct rdmt_files {
	struct rdmt_file *all;
	size_t count;
	bool has_pipe;		/* or anything else that may wait, and can be read only once */
	struct rdmt_captures captures;
};

/* These two return false once they have said why. Close the files even then. */
bool rdmt_files_open_captures(struct rdmt_files *files, const struct rdmt_input_request *request);
bool rdmt_files_open_module(struct rdmt_files *files, const struct rdmt_input_request *request);

/* Reports damage and whatever was skipped. Returns false if something could not be read. */
bool rdmt_files_report(const struct rdmt_files *files);
void rdmt_files_close(struct rdmt_files *files);

/*
 * Makes `horizon` lines true of all captures together. One is added where the earlier files of a
 * rotation are gone, and one is left out where another capture has what it says is missing.
 */

/* All zeros: nothing has been read yet. */
struct rdmt_horizons {
	struct hash_table series;
	/* For each load: a record from before a horizon was handed out, and that horizon is due. */
	bool due[RDMT_SOURCES_MAX];
	struct {
		struct rdmatrace_header header;
		struct rdmatrace_gap gap;
	} made;
};

/* Returns true, once, if a horizon belongs before the file's event, and puts it in @item. */
bool rdmt_horizon_before(struct rdmt_horizons *horizons, struct rdmt_file *file,
			 struct rdmt_item *item);
/* Call it when a file has ended. */
void rdmt_horizons_note_end(struct rdmt_horizons *horizons, const struct rdmt_file *file);

/* Takes each item that is about to be handed out, and the files still open, its own first. */
bool rdmt_horizon_is_covered(struct rdmt_horizons *horizons, const struct rdmt_item *item,
			     struct rdmt_file *const *files, size_t count);
void rdmt_horizons_free(struct rdmt_horizons *horizons);

/* Tells a record that has been read before, from a capture that overlaps this one. */

#define RDMT_NEWEST_RUNS	256

/* All zeros: nothing has been read yet. */
struct rdmt_repeats {
	struct hash_table rings;
	struct rdmt_newest_run {
		__u64 ring_key;
		struct rdmt_run *run;
	} newest[RDMT_NEWEST_RUNS];	/* of rings that were seen lately */
	struct hash_table unnumbered;	/* a hash of each record that has no seq */
};

/* Remembers the record. Memory is bounded: it may miss a repeat, but it never invents one. */
bool rdmt_is_repeat(struct rdmt_repeats *repeats, const struct rdmt_item *item);
void rdmt_repeats_free(struct rdmt_repeats *repeats);

/* The program after "--", which runs while we trace. */

struct rdmt_child {
	char **argv;		/* NULL: there is none, or it has been started */
	bool keep_stdout;	/* send its standard output to standard error */
	pid_t pid;		/* 0: not running */
	int status;		/* as a shell would give it */
};

bool rdmt_child_start(struct rdmt_child *child);
bool rdmt_child_running(struct rdmt_child *child);
void rdmt_child_wait(struct rdmt_child *child);

/* Following the module: when to wait for it, when to sample the ports, and when to stop. */

struct rdmt_live {
	struct rdmt_child child;
	struct rdmt_sampler *sampler;	/* or NULL */
	__u64 stop_ns;		/* UTC; 0: no end in sight */
	bool stopping;		/* stop_ns has passed */
	bool draining;		/* and the last sample has been taken */
	__u64 draining_since;	/* monotonic, as are the next two */
	__u64 wake_ns;		/* the caller wants no wait beyond this; 0: any */
	__u64 dry_ns;		/* every event before this has been read */
	bool watch_stdout;
};

/* Reads more, or takes a sample. Returns false when the module has nothing more to give. */
bool rdmt_live_fill(struct rdmt_live *live, struct rdmt_file *file);
/* Reads what the module has, without waiting. Returns false if it has nothing. */
bool rdmt_live_read(struct rdmt_live *live, struct rdmt_file *file);

/*
 * Under a flood the stream never runs dry, so the first event after the end stops it. Its UTC time
 * alone cannot tell: if the clock was set back, old events seem to lie in the future.
 */
static inline bool rdmt_live_is_over(const struct rdmt_live *live, const struct rdmt_event *event)
{
	return live->draining && le64_to_cpu(event->header->real_ns) > live->stop_ns &&
	       le64_to_cpu(event->header->mono_ns) > live->draining_since &&
	       !rdmt_event_is_gap(event);
}

#endif
