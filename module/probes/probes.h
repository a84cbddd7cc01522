/* SPDX-License-Identifier: GPL-2.0 */
/* What the probe files offer to each other and to the rest of the module. */
#ifndef RDMT_PROBES_H
#define RDMT_PROBES_H

#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>
#include <rdma/rdma_cm.h>

#include "conn.h"
#include "probe.h"

struct rdma_id_private;

#define RDMT_MSG(name)	RDMATRACE_MSG_BIT(be16_to_cpu(CM_##name##_ATTR_ID))

static_assert(IB_DEVICE_NAME_MAX == RDMATRACE_DEV_LEN);

/* The tracepoints of rdma_cm pass its private struct, which starts with the public one. */
static inline const struct rdma_cm_id *rdmt_public_id(const struct rdma_id_private *id)
{
	return (const struct rdma_cm_id *)id;
}

/* 0 if the device has several. */
static inline u32 rdmt_only_port(const struct ib_device *device)
{
	return device->phys_port_cnt == 1 ? rdma_start_port(device) : 0;
}

static inline u64 rdmt_local_id_key(u32 local_id)
{
	return rdmt_key(RDMT_KEY_LOCAL_ID, local_id);
}

static inline void rdmt_conn_set_local_id(struct rdmt_conn *conn, u32 local_id)
{
	conn->info.local_id = cpu_to_le32(local_id);
	rdmt_conn_set_key(conn, rdmt_local_id_key(local_id));
}

/* cma.c */
extern struct rdmt_probe rdmt_cma_probes[];
bool rdmt_cma_tracking(void);

/* cma_calls.c */
extern struct rdmt_probe rdmt_cma_call_probes[];

/* cma_id.c */
struct rdmt_conn *rdmt_cma_adopt(const struct rdma_cm_id *id, bool unused, struct rdmt_conn *spare);
struct rdmt_conn *rdmt_cma_lock_new_request(const struct rdma_cm_id *id, struct rdmt_conn *spare);
void rdmt_cma_refresh(struct rdmt_conn *conn, const struct rdma_cm_id *id);
void rdmt_cma_set_src(struct rdmt_conn *conn, const struct sockaddr *addr);
void rdmt_cma_set_dst(struct rdmt_conn *conn, const struct sockaddr *addr);
unsigned long rdmt_cma_untracked(void);

/* Returns the id's entry locked, or else the spare, filled in. */
static inline struct rdmt_conn *rdmt_cma_lock(const struct rdma_cm_id *id, bool unused,
					      struct rdmt_conn *spare)
{
	return rdmt_conn_find(rdmt_address_key(id)) ?: rdmt_cma_adopt(id, unused, spare);
}

/* A wildcard listener has a hidden id on each device. Only those have a device but no port. */
static inline bool rdmt_cma_is_internal(const struct rdma_cm_id *id)
{
	return !id->port_num && id->device && !id->device->is_switch;
}

/* owner.c */
void rdmt_owner_from_current(struct rdmatrace_conn *info);
void rdmt_owner_from_resource(struct rdmatrace_conn *info, const struct rdma_restrack_entry *res);
bool rdmt_owner_from_id(struct rdmatrace_conn *info, const struct rdma_cm_id *id);

/* mad.c */
extern struct rdmt_probe rdmt_mad_probes[];

/* cm_msg.c */
enum { RDMT_CM_RECV_HANDLER, RDMT_CM_SEND_HANDLER };
extern struct rdmt_probe rdmt_cm_msg_probes[];
void rdmt_cm_posted(const struct ib_mad_send_buf *buf);
void rdmt_cm_resent(const struct ib_mad_send_buf *buf);

/* cm_request.c */
u64 rdmt_request_key(const struct ib_device *device, u32 remote_id);
u64 rdmt_peer_qp_key(const struct ib_device *device, u32 qpn, u64 address);
struct rdmt_conn *rdmt_request_find(const struct ib_device *device, u32 remote_id, __be64 tid);
struct rdmt_conn *rdmt_request_received(const struct ib_device *device, u32 port,
					struct ib_mad_hdr *mad);
struct rdmt_conn *rdmt_request_handled(const struct ib_cm_id *cm_id, bool datagram);
void rdmt_request_sent(struct rdmt_conn *conn, const struct ib_device *device,
		       struct ib_mad_hdr *mad);

/* cm_event.c */
extern struct rdmt_probe rdmt_cm_event_probes[];
void rdmt_cm_note_consumer(const struct ib_cm_id *cm_id, struct rdmt_conn *conn);
bool rdmt_cm_is_ipoib(const struct ib_cm_id *cm_id);
void rdmt_cm_forget_consumers(const struct module *module);
void rdmt_cm_show_unseen(struct seq_file *file);

/* refusal.c */
extern struct rdmt_probe rdmt_refusal_probes[];
void rdmt_record_refusal(struct rdmt_conn *conn, enum rdmatrace_type type,
			 const struct ib_device *device, int ret);
void rdmt_record_no_listener(struct rdmt_conn *conn, const struct ib_device *device);

/* umad.c */
extern struct rdmt_probe rdmt_umad_probes[];
int rdmt_umad_init(void);
void rdmt_umad_exit(void);
size_t rdmt_umad_memory(void);
bool rdmt_umad_posted(const struct ib_mad_send_buf *buf);

/* sa.c */
extern struct rdmt_probe rdmt_sa_probes[];
void rdmt_sa_posted(const struct ib_mad_send_buf *buf);

/* qp.c */
extern struct rdmt_probe rdmt_qp_probes[];
struct rdmt_conn *rdmt_qp_lock(const struct ib_qp *qp, struct rdmt_conn *spare);

/* device.c */
extern struct rdmt_probe rdmt_device_probes[];
bool rdmt_device_event_is_error(u32 event);
void rdmt_device_show_unseen(struct seq_file *file);

#endif
