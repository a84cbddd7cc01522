/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on ib_cm, which exchanges the handshake's messages for rdma_cm, IPoIB and SRP. */
#ifndef RDMT_CM_H
#define RDMT_CM_H

#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "attach/attach.h"
#include "conn/conn.h"

extern const struct rdmt_layer rdmt_cm_msg_layer;
extern const struct rdmt_layer rdmt_cm_event_layer;
extern const struct rdmt_layer rdmt_cm_drop_layer;

/* cm_msg.c */
enum { RDMT_CM_RECV_HANDLER, RDMT_CM_SEND_HANDLER, RDMT_CM_HANDLERS };
extern struct rdmt_probe rdmt_cm_msg_probes[RDMT_CM_HANDLERS];
/* The probes on MADs report ib_cm's posts and retransmissions with these. */
void rdmt_cm_posted(const struct ib_mad_send_buf *buf);
void rdmt_cm_resent(const struct ib_mad_send_buf *buf);

/*
 * True if ib_cm sends this MAD. We know its agent by the handlers that we probe. The MAD's class
 * would not tell, because a process can send CM messages too.
 */
static inline bool rdmt_is_from_ib_cm(const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_agent *agent = buf->mad_agent;

	return rdmt_probe_is_at(&rdmt_cm_msg_probes[RDMT_CM_SEND_HANDLER], agent->send_handler) ||
	       rdmt_probe_is_at(&rdmt_cm_msg_probes[RDMT_CM_RECV_HANDLER], agent->recv_handler);
}

/* cm_request.c. The first three return the request's entry locked, or NULL. */
struct rdmt_conn *rdmt_request_find(const struct ib_device *device, u32 remote_id, __be64 tid);
struct rdmt_conn *rdmt_request_received(const struct ib_device *device, u32 port,
					struct ib_mad_hdr *mad);
struct rdmt_conn *rdmt_request_handled(const struct ib_cm_id *cm_id, bool datagram);
void rdmt_request_sent(struct rdmt_conn *conn, const struct ib_device *device,
		       struct ib_mad_hdr *mad);

/* cm_event.c */
void rdmt_cm_identify_consumer(const struct ib_cm_id *cm_id, struct rdmt_conn *conn);
bool rdmt_cm_is_ipoib(const struct ib_cm_id *cm_id);

#endif
