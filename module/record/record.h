/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind the rings: one relay buffer per CPU, shared by one or two rings. */
#ifndef RDMT_RECORD_H
#define RDMT_RECORD_H

#include <linux/cache.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/string.h>
#include <linux/wait.h>

#include "base/base.h"
#include "rdmatrace.h"
#include "record/ring.h"

struct rdmt_cpu_rings {
	struct rdmt_ring routine;
	struct rdmt_ring errors;
} ____cacheline_aligned;

struct rdmt_buffers {
	struct rchan *channel;
	struct rdmt_cpu_rings __percpu *rings;
	u32 routine_blocks;
	u32 error_blocks;
};

bool rdmt_buffers_init_cpu(const struct rdmt_buffers *buffers);
size_t rdmt_buffers_memory(const struct rdmt_buffers *buffers);
u64 rdmt_buffers_count(const struct rdmt_buffers *buffers);

/* Writes records. It takes no lock, never sleeps and works in any context but NMI. */

#define RDMT_ALL_GROUPS	(BIT(RDMATRACE_GROUP_END) - 1)

/* A record before it is written: pointers to its parts, which rdmt_write() copies. */
struct rdmt_record {
	enum rdmatrace_type type;
	bool error;				/* it goes into the ring for errors, */
	bool repeat;				/* unless it is part of a storm */
	bool with_cgroup;			/* though routine, it gets the owner's path */
	const struct rdmatrace_conn *conn;	/* or NULL */
	const char *dev;			/* an array of RDMATRACE_DEV_LEN, or NULL */
	const void *body;
	const void *data;
	const char *cgroup;			/* the writer sets this, and cgroup_len */
	u64 start_ns;				/* if set, the body starts with the time since */
	u32 port;
	u32 body_size;
	u32 data_size;
	u32 cgroup_len;
};

#define RDMT_BODY(name)	.body = &(name), .body_size = sizeof(name)

extern const struct rdmt_layer rdmt_recorder_layer;
extern struct rdmt_buffers rdmt_history;
extern struct rdmt_buffers rdmt_packet_buffers;	/* open only while packets are read */
extern unsigned int rdmt_recorded_groups;

/*
 * Has writers call the function every few blocks, with interrupts off; it may write records.
 * @packets says which buffers are being filled. Set it before any probe is attached.
 */
void rdmt_recorder_poll_with(void (*function)(bool packets));

int rdmt_recorder_open_packets(void);
void rdmt_recorder_close_packets(void);

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record);
void rdmt_recorder_new_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring);
/* Call it under the lock of what it describes, so that its time fits among the other records. */
u32 rdmt_write_snapshot(void *to, const struct rdmt_record *record);
void rdmt_record_tracer(enum rdmatrace_tracer_event event, const char *target);
u32 rdmt_unpadded_size(const void *data, u32 size);

static inline bool rdmt_recording(enum rdmatrace_group group)
{
	return READ_ONCE(rdmt_recorded_groups) & BIT(group);
}

/* Wakes waiting readers: soon after a record, or at once when a ring is filling up. */

extern struct wait_queue_head rdmt_readers;
extern int rdmt_wake_wanted;

void rdmt_wake_request(void);
void rdmt_wake_soon(void);

/* The `events` parameter: which groups of events are recorded. */

#define RDMT_GROUPS_TEXT_MAX	64

extern const struct rdmt_layer rdmt_groups_layer;

/* The function is called after each change, and may sleep. Set it before this layer starts. */
void rdmt_groups_on_change(void (*function)(void));

/* Writes the recorded groups as a list with commas, and returns its length. */
int rdmt_groups_print(char text[RDMT_GROUPS_TEXT_MAX]);

/*
 * The cgroups of owners. A connection keeps only a number, which no two cgroups ever share, and
 * a small cache has the paths. None of this sleeps or takes a lock of the cgroup core.
 */

struct task_struct;

extern const struct rdmt_layer rdmt_cgroups_layer;

/* Returns the number of the task's cgroup, or 0, and keeps its path. The task may be gone. */
u32 rdmt_cgroup_remember(const struct task_struct *task);
/* Gives the path of the owner's cgroup, and returns its length, or 0 if it is not known. */
u32 rdmt_cgroup_lookup(char path[RDMATRACE_CGROUP_LEN], const struct rdmatrace_conn *conn);

/*
 * Keeps a failure that happens again and again, a storm, from overwriting all others.
 * Error records are counted by their signature. The first few of each go into the ring
 * for errors, and the rest among the routine records.
 */

/* How many signatures are counted at once. */
#define RDMT_STORM_ENTRIES	512

extern const struct rdmt_layer rdmt_storms_layer;

/*
 * Counts an error record that is about to be written, and sets its `repeat`. @settles says
 * that it is the one record by which its end is counted. Returns the storm's tag.
 */
u8 rdmt_storms_count(struct rdmt_record *record, bool counts_end);

/* Makes the snapshot's record for this place. Returns its size, or 0 if no storm is there. */
u32 rdmt_storms_describe(void *to, u32 nr);

/* Writes a record that belongs to no end in the table of connections. */
static inline void rdmt_record(enum rdmatrace_group group, struct rdmt_record *record)
{
	if (!rdmt_recording(group))
		return;
	if (record->error)
		rdmt_storms_count(record, false);
	rdmt_write(&rdmt_history, record);
}

/*
 * The inside of rdmt_write(), for the busiest probes to inline. Most of a record's sizes are
 * constants there, so that its parts are copied without loops or calls.
 *
 * That saves 18% of the cost of recording a connection, and 14% for an IPoIB packet. With
 * plain `inline` here, in ring.h and in conn_record.h, gcc makes calls, which adds 8% again.
 * docs/performance.md has the method.
 */

struct rdmt_unaligned_word {
	u64 value;
} __packed;

static __always_inline u64 rdmt_word(const void *words, long n)
{
	return ((const struct rdmt_unaligned_word *)words)[n].value;
}

/* The size without trailing words of zeros. Most of a MAD is zeros, which need not be kept. */
static __always_inline u32 rdmt_unpadded_words(const void *data, u32 size)
{
	const void *end = data + size;

	while (end >= data + 32 &&
	       !(rdmt_word(end, -1) | rdmt_word(end, -2) | rdmt_word(end, -3) | rdmt_word(end, -4)))
		end -= 32;
	while (end > data && !rdmt_word(end, -1))
		end -= 8;
	return end - data;
}

/*
 * The size of a device's name in whole words, up to the first word that ends in a NUL.
 * After its own NUL, a name's array holds only zeros or the rest of an earlier name.
 */
static __always_inline u32 rdmt_name_size(const char *name)
{
	u32 size = 8;

	while (unlikely(name[size - 1]) && size < RDMATRACE_DEV_LEN)
		size += 8;
	return size;
}

/* Copies a name of that size. Most fit into one word, and need no call. */
static __always_inline void rdmt_copy_name(u64 *to, const char *name, u32 size)
{
	*to = rdmt_word(name, 0);
	if (unlikely(size > 8))
		memcpy(to, name, size);
}

/* Pads the data with zeros to a whole word. */
static __always_inline void rdmt_copy_data(void *to, const void *from, u32 size)
{
	if (!size)
		return;
	*(u64 *)(to + round_down(size - 1, 8)) = 0;
	memcpy(to, from, size);
}

static __always_inline u32 rdmt_record_size(const struct rdmt_record *record, u32 conn_size,
					    u32 dev_size)
{
	return sizeof(struct rdmatrace_header) + conn_size + record->body_size + dev_size +
	       ALIGN(record->data_size, RDMATRACE_ALIGN) +
	       ALIGN(record->cgroup_len, RDMATRACE_ALIGN);
}

static __always_inline void rdmt_fill(struct rdmt_slot slot, const struct rdmt_record *record,
				      u32 size, u32 conn_size, u32 dev_size)
{
	struct rdmatrace_header *header = slot.header;
	void *at = header + 1, *data;
	ktime_t now;

	header->size = cpu_to_le16(size);
	header->type = cpu_to_le16(record->type);
	header->flags = cpu_to_le16((record->error ? RDMATRACE_ERROR : 0) |
				    (record->repeat ? RDMATRACE_REPEAT : 0) |
				    (record->cgroup_len ? RDMATRACE_HAS_CGROUP : 0));
	header->cpu = cpu_to_le16(smp_processor_id());
	header->seq = cpu_to_le64(slot.seq);
	header->dev_port = cpu_to_le16(record->port);
	header->dev_size = dev_size;
	header->conn_size = conn_size;
	header->body_size = cpu_to_le16(record->body_size);
	header->data_size = cpu_to_le16(record->data_size);

	if (conn_size)
		*(struct rdmatrace_conn *)at = *record->conn;
	at += conn_size;
	memcpy(at, record->body, record->body_size);
	if (record->dev)
		rdmt_copy_name(at + record->body_size, record->dev, dev_size);
	data = at + record->body_size + dev_size;
	rdmt_copy_data(data, record->data, record->data_size);
	rdmt_copy_data(data + ALIGN(record->data_size, RDMATRACE_ALIGN), record->cgroup,
		       record->cgroup_len);

	now = ktime_get();
	header->mono_ns = cpu_to_le64(now);
	if (record->start_ns)
		*(__le64 *)at = cpu_to_le64(now - record->start_ns);
	header->real_ns = cpu_to_le64(ktime_mono_to_real(now));
}

/*
 * Needs interrupts off. Callers bound their data, so that no record exceeds the format's limit.
 * They say whether it has a connection, because the compiler may not assume a pointer is set.
 */
static __always_inline void rdmt_write_to(const struct rdmt_buffers *buffers,
					  struct rdmt_ring *ring, const struct rdmt_record *record,
					  bool has_conn)
{
	u32 conn_size = has_conn ? sizeof(*record->conn) : 0;
	u32 dev_size = record->dev ? rdmt_name_size(record->dev) : 0;
	u32 size = rdmt_record_size(record, conn_size, dev_size);
	const struct rdmt_slot slot = rdmt_ring_reserve(ring, size);

	rdmt_fill(slot, record, size, conn_size, dev_size);
	rdmt_ring_commit(ring, slot);

	if (unlikely(READ_ONCE(rdmt_wake_wanted)))
		rdmt_wake_soon();
	if (unlikely(slot.new_block))
		rdmt_recorder_new_block(buffers, ring);
}

#endif
