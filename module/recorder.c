// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/ktime.h>

#include "missed.h"
#include "recorder.h"
#include "wake.h"

#define ERROR_SHARE		8	/* an eighth of the history is for errors */
#define PACKET_BLOCKS_MAX	(SZ_4M / RDMT_BLOCK_SIZE)

struct rdmt_buffers rdmt_history __read_mostly;
struct rdmt_buffers rdmt_packet_buffers __read_mostly;

int rdmt_recorder_init(unsigned int buffer_kb)
{
	u32 blocks = buffer_kb / (RDMT_BLOCK_SIZE / 1024);
	u32 errors = max_t(u32, blocks / ERROR_SHARE, RDMT_BLOCKS_MIN);

	return rdmt_buffers_open(&rdmt_history, blocks - errors, errors);
}

void rdmt_recorder_exit(void)
{
	rdmt_wake_exit();
	rdmt_buffers_close(&rdmt_history);
}

int rdmt_recorder_open_packets(void)
{
	u32 blocks = min_t(u32, rdmt_history.routine_blocks, PACKET_BLOCKS_MAX);

	return rdmt_buffers_open(&rdmt_packet_buffers, blocks, 0);
}

void rdmt_recorder_close_packets(void)
{
	rdmt_buffers_close(&rdmt_packet_buffers);
}

/* Most of a MAD is zeros, which would take the room of other records. */
u32 rdmt_unpadded_size(const void *data, u32 size)
{
	const u8 *bytes = data;
	u64 words[4];

	for (; size >= sizeof(words); size -= sizeof(words)) {
		memcpy(words, bytes + size - sizeof(words), sizeof(words));
		if (words[0] | words[1] | words[2] | words[3])
			break;
	}
	for (; size >= sizeof(*words); size -= sizeof(*words)) {
		memcpy(words, bytes + size - sizeof(*words), sizeof(*words));
		if (*words)
			break;
	}
	while (size && !bytes[size - 1])
		size--;
	return size;
}

/* In whole words, up to the one that holds the NUL. */
static u32 name_size(const char *name)
{
	u32 size = 0;
	u64 word;

	do {
		memcpy(&word, name + size, sizeof(word));
		size += sizeof(word);
	} while (size < RDMATRACE_DEV_LEN &&
		 !((word - REPEAT_BYTE(0x01)) & ~word & REPEAT_BYTE(0x80)));
	return size;
}

/* The parts are a few words long, for which a string instruction is slow to start. */
static __always_inline void *append(void *to, const void *from, u32 size)
{
	void *end = to + size;
	u64 word;

	for (; to < end; to += sizeof(word), from += sizeof(word)) {
		memcpy(&word, from, sizeof(word));
		WRITE_ONCE(*(u64 *)to, word);
	}
	return end;
}

static void append_data(void *to, const void *from, u32 size)
{
	u32 whole = round_down(size, RDMATRACE_ALIGN);
	u8 *tail = append(to, from, whole);
	u32 i;

	if (whole == size)
		return;
	*(u64 *)tail = 0;
	for (i = whole; i < size; i++)
		WRITE_ONCE(*tail++, ((const u8 *)from)[i]);
}

static void fill(struct rdmatrace_header *header, const struct rdmt_record *record, u32 dev_size)
{
	ktime_t now = ktime_get();
	void *at = header + 1;

	header->type = cpu_to_le16(record->type);
	header->flags = cpu_to_le16(record->error ? RDMATRACE_ERROR : 0);
	header->cpu = cpu_to_le16(smp_processor_id());
	header->mono_ns = cpu_to_le64(now);
	header->real_ns = cpu_to_le64(ktime_mono_to_real(now));
	header->dev_port = cpu_to_le16(record->port);
	header->dev_size = dev_size;
	header->conn_size = record->conn ? sizeof(*record->conn) : 0;
	header->body_size = cpu_to_le16(record->body_size);
	header->data_size = cpu_to_le16(record->data_size);

	if (record->conn) {
		*(struct rdmatrace_conn *)at = *record->conn;
		at += sizeof(*record->conn);
	}
	at = append(at, record->body, record->body_size);
	at = append(at, record->dev, dev_size);
	append_data(at, record->data, record->data_size);
}

/* Chores that are too dear for every record. */
static void after_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring)
{
	if (ring->block % max(ring->blocks / 4, 1U) == 0)
		rdmt_wake_now();
	rdmt_missed_report(buffers == &rdmt_packet_buffers);
}

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	u32 dev_size = record->dev ? name_size(record->dev) : 0;
	u32 size = sizeof(struct rdmatrace_header) + (record->conn ? sizeof(*record->conn) : 0) +
		   record->body_size + dev_size + ALIGN(record->data_size, RDMATRACE_ALIGN);
	struct rdmatrace_header *header;
	struct rdmt_cpu_rings *rings;
	struct rdmt_ring *ring;
	unsigned long flags;
	u64 block;

	if (WARN_ON_ONCE(size > RDMATRACE_RECORD_MAX))
		return;

	local_irq_save(flags);
	rings = this_cpu_ptr(buffers->rings);
	ring = record->error && buffers->error_blocks ? &rings->errors : &rings->routine;
	if (likely(ring->base) || rdmt_buffers_claim(buffers)) {
		block = ring->block;
		header = rdmt_ring_reserve(ring, size);
		fill(header, record, dev_size);
		rdmt_ring_commit(ring, header, size);

		if (unlikely(READ_ONCE(rdmt_wake_wanted)))
			rdmt_wake_soon();
		if (unlikely(ring->block != block))
			after_block(buffers, ring);
	}
	local_irq_restore(flags);
}

void rdmt_record_tracer(enum rdmatrace_tracer_event event, const char *target)
{
	struct rdmatrace_tracer body = {
		.event = cpu_to_le32(event),
		.groups = cpu_to_le32(READ_ONCE(rdmt_recorded_groups)),
	};
	struct rdmt_record record = { .type = RDMATRACE_TRACER_EVENT, RDMT_BODY(body) };

	strscpy(body.target, target, sizeof(body.target));
	rdmt_write(&rdmt_history, &record);
}
