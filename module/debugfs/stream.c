// SPDX-License-Identifier: GPL-2.0
/*
 * The files that give events, as text or as records. Each open file has its own position in the
 * rings, so readers take nothing away from each other. No file can be written, mapped or sent an
 * ioctl, so all can be opened under lockdown.
 *
 * A file is read in batches. A batch is all its unread records that are older than the moment at
 * which the batch begins, in time order. Opening begins the first. A file that follows begins
 * another when one is used up; any other file ends there.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "attach/attach.h"
#include "base/base.h"
#include "debugfs/debugfs.h"
#include "format.h"
#include "probes/ipoib/ipoib.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"
#include "record/ring.h"

#define OUTPUT_SIZE	SZ_32K

/* What one of the files gives. */
struct stream_file {
	const char *name;
	bool binary;		/* records instead of text; the file is in raw/ */
	bool follow;		/* a read waits for new events */
	bool history;		/* it starts with the events from before it was opened */
	unsigned int packets;	/* bits of enum rdmt_packet_detail; 0 for no packets */
};

#define PACKETS	RDMT_PACKET_EVENTS
#define SG	RDMT_PACKET_SG
#define BYTES	RDMT_PACKET_BYTES

/*
 * A file with packets gives all other events too. Its history holds only those other events, since
 * packets always start at the opening. The text `packets` has none, because cat could not skip it.
 * The binary files have it, because their reader can: see seek_stream().
 */
static const struct stream_file stream_files[] = {
	/* name			binary	follow	history	packets */
	{ "trace",		false,	false,	true },
	{ "trace_pipe",		false,	true,	true },
	{ "packets",		false,	true,	false,	PACKETS },
	{ "history",		true,	false,	true },
	{ "events",		true,	true,	true },
	{ "packets",		true,	true,	true,	PACKETS },
	{ "packets_sg",		true,	true,	true,	PACKETS | SG },
	{ "packets_bytes",	true,	true,	true,	PACKETS | BYTES },
	{ "packets_sg_bytes",	true,	true,	true,	PACKETS | SG | BYTES },
};

/* The state of one open file. */
struct stream {
	const struct stream_file *kind;
	struct mutex lock;	/* guards the rest; not held while waiting */
	struct rdmt_merge merge;
	bool started;		/* it has been read, so it can no longer seek */

	/*
	 * For text: records that wait to be formatted. `taken` bytes are here, and `formatted` of
	 * them are done.
	 */
	u32 taken;
	u32 formatted;
	u64 records[RDMATRACE_RECORD_MAX / sizeof(u64)];
	struct rdmt_second second;	/* the date and time of the last line, to reuse */

	/*
	 * What waits to be read. `filled` bytes are here, and `delivered` of them
	 * have been read.
	 */
	size_t filled;
	size_t delivered;
	char output[OUTPUT_SIZE] __aligned(RDMATRACE_ALIGN);
};

/* The merge gets room for three rings per CPU, so that the packet rings can be added. */
int rdmt_stream_open_history(struct rdmt_merge *merge)
{
	int cpu, err = rdmt_merge_init(merge, 3 * num_possible_cpus());

	if (err)
		return err;
	/*
	 * Write the `lost` records that are due, so that the reader gets them: for a time in which
	 * kprobes were switched off, and for hits that kprobes has skipped.
	 */
	rdmt_kprobe_switch_check();
	rdmt_missed_report(/* packets= */ false);
	for_each_possible_cpu(cpu) {
		const struct rdmt_cpu_rings *rings = per_cpu_ptr(rdmt_history.rings, cpu);

		rdmt_merge_add_history(merge, &rings->routine);
		rdmt_merge_add_history(merge, &rings->errors);
	}
	return rdmt_jobs_add_to_merge(merge);
}

/* The packet buffers have no error ring: all their records, even errors, are in `routine`. */
static void add_packet_rings(struct rdmt_merge *merge)
{
	struct rdmt_cpu_rings __percpu *rings = rdmt_packet_buffers.rings;
	int cpu;

	for_each_possible_cpu(cpu)
		rdmt_merge_add_packets(merge, &per_cpu_ptr(rings, cpu)->routine);
}

static int open_stream(struct inode *inode, struct file *file)
{
	const struct stream_file *kind = inode->i_private;
	struct stream *stream;
	int err;

	if (!rdmt_file_may_open(inode))
		return -EACCES;
	stream = kvzalloc(sizeof(*stream), GFP_KERNEL);
	if (!stream)
		return -ENOMEM;
	err = kind->packets ? rdmt_packets_get(kind->packets) : 0;
	if (err)
		goto free_stream;
	/* A job that hangs closes no QP, so its error entries must be looked for now. */
	rdmt_qp_scan_all(NULL);
	err = rdmt_stream_open_history(&stream->merge);
	if (err)
		goto put_packets;

	if (kind->packets)
		add_packet_rings(&stream->merge);
	if (!kind->history)
		rdmt_merge_skip_history(&stream->merge);
	rdmt_merge_begin_batch(&stream->merge);

	stream->kind = kind;
	mutex_init(&stream->lock);
	file->private_data = stream;
	if (!kind->binary)
		return nonseekable_open(inode, file);
	rdmt_preamble_fill((void *)stream->output);
	stream->filled = sizeof(struct rdmatrace_preamble);
	return 0;

put_packets:
	if (kind->packets)
		rdmt_packets_put(kind->packets);
free_stream:
	kvfree(stream);
	return err;
}

static int release_stream(struct inode *inode, struct file *file)
{
	struct stream *stream = file->private_data;

	if (stream->kind->packets)
		rdmt_packets_put(stream->kind->packets);
	rdmt_merge_free(&stream->merge);
	mutex_destroy(&stream->lock);
	kvfree(stream);
	return 0;
}

/*
 * Copies the batch's next records, and returns their size, or 0 at its end. The merge always gives
 * the first record, whatever size is wanted. So a file with packets asks for 0 bytes to get exactly
 * one, which it then strips of the data that only other readers asked for.
 */
static u32 take_records(struct stream *stream, void *to, size_t wanted)
{
	unsigned int packets = stream->kind->packets;
	u32 size = rdmt_merge_next(&stream->merge, to, packets ? 0 : wanted);

	return size && packets ? rdmt_packets_strip(to, packets) : size;
}

/* Appends records to the output. Returns false at the end of the batch. */
static bool produce_records(struct stream *stream, size_t wanted)
{
	u32 size = take_records(stream, stream->output + stream->filled, wanted);

	stream->filled += size;
	return size;
}

/*
 * Appends a line of text to the output. Returns false at the end of the batch. Taking several
 * records at once saves 7% of the cost of `cat trace_pipe`.
 */
static bool produce_line(struct stream *stream)
{
	const struct rdmatrace_header *record;
	struct rdmt_event event;
	u32 size;

	if (stream->formatted == stream->taken) {
		stream->formatted = 0;
		stream->taken = take_records(stream, stream->records, sizeof(stream->records));
		if (!stream->taken)
			return false;
	}
	record = (void *)stream->records + stream->formatted;
	size = min_t(u32, le16_to_cpu(record->size), stream->taken - stream->formatted);
	if (WARN_ON_ONCE(rdmt_event_parse(&event, record, size, NULL) != RDMT_PARSED)) {
		stream->formatted = stream->taken;
		return true;
	}
	stream->formatted += size;
	stream->filled += rdmt_format_next_line(&event, &stream->second,
						stream->output + stream->filled);
	return true;
}

/*
 * Refills the output from the current batch, with little more than @wanted bytes. Returns false if
 * the batch had nothing left.
 */
static bool produce(struct stream *stream, size_t wanted)
{
	bool more = true;

	BUILD_BUG_ON(RDMT_LINE_MAX > RDMATRACE_RECORD_MAX);

	/* The last record or line can end beyond @wanted, so leave room for the largest. */
	wanted = min_t(size_t, wanted, OUTPUT_SIZE - RDMATRACE_RECORD_MAX);
	stream->filled = 0;
	stream->delivered = 0;
	while (more && stream->filled < wanted) {
		if (stream->kind->binary)
			more = produce_records(stream, wanted - stream->filled);
		else
			more = produce_line(stream);
	}
	return stream->filled;
}

/* Like produce(), from a new batch. Losses are recorded first, so that the batch includes them. */
static bool produce_from_new_batch(struct stream *stream, size_t wanted)
{
	rdmt_kprobe_switch_check();
	rdmt_missed_report(/* packets= */ false);
	if (stream->kind->packets)
		rdmt_missed_report(/* packets= */ true);
	rdmt_merge_begin_batch(&stream->merge);
	return produce(stream, wanted);
}

/*
 * Copies output to the reader, and begins at most one new batch. Returns the bytes copied, which is
 * 0 if there is nothing to read just now.
 */
static ssize_t deliver(struct stream *stream, char __user *to, size_t count)
{
	bool may_start_batch = stream->kind->follow;
	size_t done = 0, len;

	stream->started = true;
	while (done < count && !(done && signal_pending(current))) {
		if (stream->delivered == stream->filled && !produce(stream, count - done)) {
			if (!may_start_batch || !produce_from_new_batch(stream, count - done))
				break;
			may_start_batch = false;
		}
		len = min(count - done, stream->filled - stream->delivered);
		if (copy_to_user(to + done, stream->output + stream->delivered, len))
			return done ?: -EFAULT;
		stream->delivered += len;
		done += len;
		cond_resched();
	}
	return done;
}

/* True if a read would not wait. If it would, this makes the next record wake rdmt_readers. */
static bool readable(const struct stream *stream)
{
	if (!stream->kind->follow || READ_ONCE(stream->delivered) != READ_ONCE(stream->filled) ||
	    READ_ONCE(stream->formatted) != READ_ONCE(stream->taken))
		return true;
	rdmt_wake_request();
	return rdmt_merge_pending(&stream->merge);
}

static ssize_t read_stream(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct stream *stream = file->private_data;
	ssize_t done;

	for (;;) {
		if (mutex_lock_interruptible(&stream->lock))
			return -ERESTARTSYS;
		done = deliver(stream, to, count);
		mutex_unlock(&stream->lock);
		if (done || !count || !stream->kind->follow)
			return done;

		/* readable() also arms the wake-up, which an edge-triggered epoll needs. */
		if (readable(stream))
			continue;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(rdmt_readers, readable(stream)))
			return -ERESTARTSYS;
	}
}

static __poll_t poll_stream(struct file *file, poll_table *table)
{
	poll_wait(file, &rdmt_readers, table);
	return readable(file->private_data) ? EPOLLIN | EPOLLRDNORM : 0;
}

/*
 * As with /dev/kmsg, seeking to the end skips the history. That works only on a binary file that
 * follows, before its first read, and the preamble still comes. Every other seek fails.
 */
static loff_t seek_stream(struct file *file, loff_t offset, int whence)
{
	struct stream *stream = file->private_data;
	bool to_end = whence == SEEK_END && !offset;
	loff_t ret = -ESPIPE;

	if (mutex_lock_interruptible(&stream->lock))
		return -ERESTARTSYS;
	if (to_end && stream->kind->follow && !stream->started) {
		rdmt_merge_skip_history(&stream->merge);
		ret = 0;
	}
	mutex_unlock(&stream->lock);
	return ret;
}

static const struct file_operations stream_fops = {
	.owner = THIS_MODULE,
	.open = open_stream,
	.release = release_stream,
	.read = read_stream,
	.poll = poll_stream,
	.llseek = seek_stream,
};

int rdmt_streams_create(struct dentry *dir, struct dentry *raw)
{
	int err = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(stream_files) && !err; i++) {
		const struct stream_file *kind = &stream_files[i];

		err = rdmt_file_create(kind->name, kind->binary ? raw : dir, kind, &stream_fops);
	}
	return err;
}
