/* SPDX-License-Identifier: GPL-2.0 */
/* Writes records. It takes no lock, never sleeps and works in any context but NMI. */
#ifndef RDMT_RECORDER_H
#define RDMT_RECORDER_H

#include "buffers.h"
#include "groups.h"

struct rdmt_record {
	enum rdmatrace_type type;
	bool error;
	const struct rdmatrace_conn *conn;	/* or NULL */
	const char *dev;			/* an array of RDMATRACE_DEV_LEN, or NULL */
	const void *body;
	const void *data;
	u64 start_ns;				/* if set, the body starts with a duration */
	u32 port;
	u32 body_size;
	u32 data_size;
};

#define RDMT_BODY(name)	.body = &(name), .body_size = sizeof(name)

extern struct rdmt_buffers rdmt_history;
extern struct rdmt_buffers rdmt_packet_buffers;

int rdmt_recorder_init(unsigned int buffer_kb);
void rdmt_recorder_exit(void);
int rdmt_recorder_open_packets(void);
void rdmt_recorder_close_packets(void);

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record);
void rdmt_recorder_new_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring);
void rdmt_record_tracer(enum rdmatrace_tracer_event event, const char *target);
u32 rdmt_unpadded_size(const void *data, u32 size);

static inline void rdmt_record(enum rdmatrace_group group, const struct rdmt_record *record)
{
	if (rdmt_recording(group))
		rdmt_write(&rdmt_history, record);
}

#endif
