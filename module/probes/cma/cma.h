/* SPDX-License-Identifier: GPL-2.0 */
/* The probes on rdma_cm ("cma"), which connects by IP address and port. */
#ifndef RDMT_CMA_H
#define RDMT_CMA_H

#include <rdma/rdma_cm.h>

#include "attach/attach.h"
#include "conn/conn.h"

struct rdma_id_private;

extern const struct rdmt_layer rdmt_cma_id_layer;
extern const struct rdmt_layer rdmt_cma_event_layer;
extern const struct rdmt_layer rdmt_cma_call_layer;

/* cma_id.c */
bool rdmt_cma_may_read_ids(void);
struct rdmt_conn *rdmt_cma_add_id(const struct rdma_cm_id *id, bool first_call,
				  struct rdmt_conn *spare);
struct rdmt_conn *rdmt_cma_lock_new_request(const struct rdma_cm_id *id, struct rdmt_conn *spare);

/* Also in cma_id.c: these copy addresses into the entry, the first from the id itself. */
void rdmt_cma_refresh(struct rdmt_conn *conn, const struct rdma_cm_id *id);
void rdmt_cma_set_src(struct rdmt_conn *conn, const struct sockaddr *addr);
void rdmt_cma_set_dst(struct rdmt_conn *conn, const struct sockaddr *addr);

/* cma_event.c */
void rdmt_record_refusal(struct rdmt_conn *conn, enum rdmatrace_type type,
			 const struct ib_device *device, int ret);

/* crossing.c: takes the end of a request that has arrived, and one whose id is being destroyed. */
extern const struct rdmt_layer rdmt_crossing_layer;

void rdmt_crossing_note_request(struct rdmt_conn *conn);
void rdmt_crossing_check(struct rdmt_conn *conn);

/* recovery.c: returns the error recovery that the current worker is running, if any. */
enum rdmatrace_recovery rdmt_current_recovery(void);

/* Returns the public id. rdma_cm's tracepoints pass its private struct, which starts with that. */
static inline const struct rdma_cm_id *rdmt_public_id(const struct rdma_id_private *id)
{
	return (const struct rdma_cm_id *)id;
}

/* Returns the id's entry locked. If it has none, rdmt_cma_add_id() makes one or fills in @spare. */
static inline struct rdmt_conn *rdmt_cma_lock(const struct rdma_cm_id *id, bool first_call,
					      struct rdmt_conn *spare)
{
	return rdmt_conn_find(rdmt_id_key(id)) ?: rdmt_cma_add_id(id, first_call, spare);
}

/* Gives a spare its owner before an error's record, so that the error counts for the right job. */
static inline void rdmt_cma_own_error(struct rdmt_conn *conn, const struct rdma_cm_id *id,
				      bool error)
{
	if (unlikely(error) && !rdmt_conn_in_table(conn))
		rdmt_owner_from_id(&conn->state.info, id);
}

/*
 * True for the hidden ids that rdma_cm makes on each device, for a listener on all addresses. They
 * are left out of the trace. They are the only ids that have a device but no port.
 */
static inline bool rdmt_cma_is_internal(const struct rdma_cm_id *id)
{
	return !id->port_num && id->device && !id->device->is_switch;
}

/* Returns the name of the id's device, or NULL. Another task can be binding the id just now. */
static inline const char *rdmt_cma_device_name(const struct rdma_cm_id *id)
{
	const struct ib_device *device = READ_ONCE(id->device);

	return device ? device->name : NULL;
}

#endif
