/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How probes write records. Writing takes no global lock, never sleeps, and works
 * in any context but NMI.
 */
#ifndef RDMT_RECORD_H
#define RDMT_RECORD_H

#include <linux/cache.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/siphash.h>
#include <linux/string.h>
#include <linux/wait.h>

#include "base/base.h"
#include "rdmatrace.h"
#include "record/ring.h"

/* recorder.c: the buffers */

/* One CPU's rings. Errors have their own, so that routine records cannot overwrite them. */
struct rdmt_cpu_rings {
	struct rdmt_ring routine;
	struct rdmt_ring errors;
} ____cacheline_aligned;

/* The memory behind the rings: one relay buffer for each CPU, which its two rings share. */
struct rdmt_buffers {
	struct rchan *channel;
	struct rdmt_cpu_rings __percpu *rings;
	u32 routine_blocks;
	u32 error_blocks;	/* 0 if all records go into the routine ring */
};

/* Gives this CPU's rings their memory, before its first record. Returns false if there is none. */
bool rdmt_buffers_init_cpu(const struct rdmt_buffers *buffers);
size_t rdmt_buffers_memory(const struct rdmt_buffers *buffers);
/* Returns how many records were ever written to the buffers, on all CPUs. */
u64 rdmt_buffers_count(const struct rdmt_buffers *buffers);

/* recorder.c: writing records */

#define RDMT_ALL_GROUPS	(BIT(RDMATRACE_GROUP_END) - 1)

/* A record before it is written: pointers to its parts, which rdmt_write() copies. */
struct rdmt_record {
	enum rdmatrace_type type;
	bool error;				/* it is an error, for the error ring */
	bool repeat;				/* an error, but for the routine ring */
	bool with_cgroup;			/* add the cgroup's path even if it is no error */
	const struct rdmatrace_conn *conn;	/* the state of its end, or NULL */
	const char *dev;			/* an array of RDMATRACE_DEV_LEN, or NULL */
	const void *body;			/* the struct that belongs to its type */
	const void *data;			/* bytes of varying length, such as a MAD */
	const char *cgroup;			/* if NULL, the writer looks it up */
	/* If this is not 0, the writer puts the time since then into the body's first field. */
	u64 start_ns;
	u32 port;
	u32 body_size;
	u32 data_size;
	u32 cgroup_len;
};

#define RDMT_BODY(name)	.body = &(name), .body_size = sizeof(name)

extern const struct rdmt_layer rdmt_recorder_layer;
/* The buffers for all events but the per-packet ones. */
extern struct rdmt_buffers rdmt_history;
extern struct rdmt_buffers rdmt_packet_buffers;	/* open only while packets are read */
/* The `events` parameter, with a bit for each enum rdmatrace_group. */
extern unsigned int rdmt_recorded_groups;

/*
 * Makes writers call @function every few blocks, with interrupts off. It may write records. Its
 * argument says which buffers are being filled. Set it before any probe is attached.
 */
void rdmt_recorder_poll_with(void (*function)(bool packets));

int rdmt_recorder_open_packets(void);
void rdmt_recorder_close_packets(void);

/*
 * Writes the record, with its cgroup's path if it needs one. It heeds neither `events` nor storms,
 * so most probes use rdmt_record() or rdmt_conn_record(), which call this.
 */
void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record);
void rdmt_recorder_new_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring);
/*
 * Makes a record of a snapshot in the buffer @to, and returns its size. Call it under the lock of
 * what it describes, so that its time fits among the other records about that.
 */
u32 rdmt_write_snapshot(void *to, const struct rdmt_record *record);
/* Records an event of the tracer itself, such as attaching to @target. */
void rdmt_record_tracer(enum rdmatrace_tracer_event event, const char *target);
/* Returns the size of the data without its trailing zeros. */
u32 rdmt_unpadded_size(const void *data, u32 size);

static inline bool rdmt_recording(enum rdmatrace_group group)
{
	return READ_ONCE(rdmt_recorded_groups) & BIT(group);
}

/* recorder.c: waking readers, soon after a record, or at once when a ring is filling up */

extern struct wait_queue_head rdmt_readers;
/* True while a reader waits and no wake-up is scheduled. Writers then call rdmt_wake_soon(). */
extern int rdmt_wake_wanted;

/* A reader calls this before it looks for records, if it will wait when there are none. */
void rdmt_wake_request(void);
void rdmt_wake_soon(void);

/* recorder.c: the `events` parameter, which says which groups of events are recorded */

#define RDMT_GROUPS_TEXT_MAX	64

extern const struct rdmt_layer rdmt_events_param_layer;

/* Has @function called after each change. It may sleep. Set it before this layer starts. */
void rdmt_groups_on_change(void (*function)(void));

/* Writes the recorded groups as a list with commas, and returns its length. */
int rdmt_groups_print(char text[RDMT_GROUPS_TEXT_MAX]);

/* jobs.c: which job an error belongs to, and a copy of each job's first errors */

/* What a cgroup's path says of its tasks. All is zero if the path is not known. */
struct rdmt_cgroup_key {
	u64 name;	/* a hash of the path, but of nothing below a job's own cgroup */
	u32 user;	/* a hash of the user in whose slice it lies, or 0 */
	bool is_job;	/* the path names a job */
};

/* Hashes that stand for a job and for its user. */
struct rdmt_job_key {
	u64 job;
	u64 user;
};

/* It is secret, so that nobody can make their failures look like somebody else's. */
extern siphash_key_t rdmt_hash_key;

int rdmt_jobs_init(void);
void rdmt_jobs_free(void);
size_t rdmt_jobs_memory(void);

struct rdmt_cgroup_key rdmt_cgroup_key_of(const char *path, u32 len);
/* @cgroup is for the record's owner. */
struct rdmt_job_key rdmt_job_key_of(const struct rdmt_record *record,
				    struct rdmt_cgroup_key cgroup);
/* True for an error that its owner may well get over, such as a retransmission. */
bool rdmt_error_is_minor(const struct rdmt_record *record);

/* Copies a record that was just @written to an error ring, if its job has room. */
void rdmt_jobs_copy(const struct rdmt_record *record, const struct rdmatrace_header *written);
/* Adds the copies of overwritten errors to a merge that has all its rings. Frees it on failure. */
int rdmt_jobs_add_to_merge(struct rdmt_merge *merge);

/* cgroups.c: the cgroups of owners */

struct task_struct;

extern const struct rdmt_layer rdmt_cgroups_layer;

/* Returns our number for the task's cgroup, or 0, and caches its path. The task may be exiting. */
u32 rdmt_cgroup_remember(const struct task_struct *task);
/* Copies the path of the cgroup of the end's owner. Returns its length, or 0 if it is not known. */
u32 rdmt_cgroup_lookup(char path[RDMATRACE_CGROUP_LEN], const struct rdmatrace_conn *conn);
struct rdmt_cgroup_key rdmt_cgroup_key_lookup(const struct rdmatrace_conn *conn);

/* storms.c: failures that happen again and again */

/* How many signatures are counted at once. */
#define RDMT_STORM_ENTRIES	512

extern const struct rdmt_layer rdmt_storms_layer;

/*
 * Counts an error record that is about to be written, and sets its `repeat` if it must stay out of
 * the error ring. @counts_end says that this is the one record by which its end is counted. Returns
 * the storm's tag, by which that end's later records refer to it. It takes any type of record, and
 * may be called from the function of rdmt_recorder_poll_with().
 */
u8 rdmt_storms_count(struct rdmt_record *record, bool counts_end);

/* Makes the snapshot's record for entry @nr. Returns its size, or 0 if there is none to report. */
u32 rdmt_storms_describe(void *to, u32 nr);

/* Writes a record that changes no end's state, unless its group is switched off. */
static inline void rdmt_record(enum rdmatrace_group group, struct rdmt_record *record)
{
	if (!rdmt_recording(group))
		return;
	if (record->error)
		rdmt_storms_count(record, /* counts_end= */ false);
	rdmt_write(&rdmt_history, record);
}

/*
 * The inside of rdmt_write(), for the busiest probes to inline. Most of a record's sizes are
 * constants there, so its parts are copied without loops or calls.
 *
 * That saves 18% of the cost of recording a connection, and 14% for an IPoIB packet. With plain
 * `inline` here, in ring.h and in rdmt_conn_record_inline(), gcc makes calls, which adds 8% again.
 * docs/performance.md has the method.
 */

struct rdmt_unaligned_word {
	u64 value;
} __packed;

/* Reads the 64-bit word with index @n, which may be negative. @words need not be aligned. */
static __always_inline u64 rdmt_word(const void *words, long n)
{
	return ((const struct rdmt_unaligned_word *)words)[n].value;
}

/*
 * Returns the size of the data without its trailing words of zeros. Most of a MAD is zeros, which
 * need not be kept. @size must be a multiple of 8.
 */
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
 * Returns the size of a device's name in bytes, up to and including the first word that ends in a
 * NUL. After its own NUL, a name's array holds only zeros or the rest of an earlier name.
 */
static __always_inline u32 rdmt_name_size(const char *name)
{
	u32 size = 8;

	while (unlikely(name[size - 1]) && size < RDMATRACE_DEV_LEN)
		size += 8;
	return size;
}

/* Copies a name, whose @size is from rdmt_name_size(). Most fit into one word, and need no call. */
static __always_inline void rdmt_copy_name(u64 *to, const char *name, u32 size)
{
	*to = rdmt_word(name, 0);
	if (unlikely(size > 8))
		memcpy(to, name, size);
}

/* Copies the data, and pads it with zeros to a whole word. */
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

/* Writes the header and all parts of the record into its slot, and stamps it with the time. */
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
 * Writes the record into one of this CPU's rings. Interrupts must be off, and the caller must have
 * bounded the data, so that the record is within the format's limit. @has_conn repeats whether
 * record->conn is set, so that the compiler can know it as a constant. Returns the record's place.
 */
static __always_inline const struct rdmatrace_header *
rdmt_write_to(const struct rdmt_buffers *buffers, struct rdmt_ring *ring,
	      const struct rdmt_record *record, bool has_conn)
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
	return slot.header;
}

#endif
