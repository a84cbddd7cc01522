/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on management datagrams (MADs): all that are sent, and those of umad and the SA. */
#ifndef RDMT_MAD_H
#define RDMT_MAD_H

#include "attach/attach.h"
#include "rdmatrace.h"

struct ib_mad_send_buf;

extern const struct rdmt_layer rdmt_mad_post_layer;
extern const struct rdmt_layer rdmt_umad_layer;
extern const struct rdmt_layer rdmt_sa_layer;

/*
 * post.c offers each MAD that is not ib_cm's to these.
 * The first returns true if the MAD is a process's.
 */
bool rdmt_umad_posted(const struct ib_mad_send_buf *buf);
void rdmt_sa_posted(const struct ib_mad_send_buf *buf);

/*
 * Copies as much of a MAD as can be recorded without a management key: all of it with its keys
 * erased, or only its common header. @size bytes of @mad can be read, at least that header. Returns
 * how many bytes of @to are valid.
 */
__u16 rdmt_copy_mad(__u8 to[RDMATRACE_MAD_SIZE], const void *mad, __u32 size);

#endif
