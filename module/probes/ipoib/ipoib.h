/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on IPoIB, as far as other folders need them. IPoIB's own structs are all private. */
#ifndef RDMT_IPOIB_H
#define RDMT_IPOIB_H

#include <linux/types.h>
#include <rdma/ib_cm.h>

#include "conn/conn.h"

extern const struct rdmt_layer rdmt_ipoib_link_layer;
extern const struct rdmt_layer rdmt_ipoib_packet_layer;
extern const struct rdmt_layer rdmt_ipoib_driver_layer;
extern const struct rdmt_layer rdmt_ipoib_netdev_layer;

/* link.c. The probes on verbs and ib_cm call these with what may concern IPoIB's connections. */
void rdmt_ipoib_qp_modified(const struct ib_qp *qp, enum ib_qp_state state);
void rdmt_ipoib_message_sent(struct rdmt_conn *conn, const struct ib_cm_id *cm_id, u32 port,
			     bool reply);
void rdmt_ipoib_cm_event(struct rdmt_conn *conn, const struct ib_cm_id *cm_id,
			 const struct ib_cm_event *event, u32 port, bool error, bool receiving);

/* Names the interface that a multicast join is for: the one on this port with the group's P_Key. */
void rdmt_ipoib_describe_join(struct rdmatrace_sa *join, const struct ib_device *device, u32 port);

/* packet.c: the per-packet probes, which are attached only while somebody reads their events */

/* What a reader of packets asks for. */
enum rdmt_packet_detail {
	RDMT_PACKET_EVENTS	= 1 << 0,
	RDMT_PACKET_SG		= 1 << 1,	/* the scatter/gather lists of work requests */
	RDMT_PACKET_BYTES	= 1 << 2,	/* the first bytes of each packet */
};

/* These add and remove a reader. @detail has bits of enum rdmt_packet_detail. */
int rdmt_packets_get(unsigned int detail);
void rdmt_packets_put(unsigned int detail);
int rdmt_packets_update(void);
u32 rdmt_packets_strip(struct rdmatrace_header *record, unsigned int detail);

#endif
