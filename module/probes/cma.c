// SPDX-License-Identifier: GPL-2.0
/* rdma_cm's tracepoints: the events that it delivers, and the end of an id. */
#include <linux/netdevice.h>
#include <linux/ktime.h>

#include "probes.h"

#define FAILURES (BIT(RDMA_CM_EVENT_ADDR_ERROR) | BIT(RDMA_CM_EVENT_ROUTE_ERROR) | \
		  BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
		  BIT(RDMA_CM_EVENT_REJECTED) | BIT(RDMA_CM_EVENT_DEVICE_REMOVAL) | \
		  BIT(RDMA_CM_EVENT_MULTICAST_ERROR))

/* In the others, the same field can hold a kernel pointer. */
#define WITH_PRIVATE_DATA (BIT(RDMA_CM_EVENT_CONNECT_REQUEST) | \
			   BIT(RDMA_CM_EVENT_CONNECT_RESPONSE) | \
			   BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			   BIT(RDMA_CM_EVENT_REJECTED) | BIT(RDMA_CM_EVENT_ESTABLISHED))

static_assert(offsetof(struct rdma_conn_param, private_data_len) ==
	      offsetof(struct rdma_ud_param, private_data_len));

static bool is_among(const struct rdma_cm_event *event, unsigned long events)
{
	return event->event < BITS_PER_LONG && events & BIT(event->event);
}

static void end_resolution(struct rdmt_conn *conn)
{
	u64 us = (ktime_get_ns() - conn->resolve_start_ns) / NSEC_PER_USEC;

	if (rdmt_conn_reached(conn, RDMATRACE_DID_RESOLVE_ADDR | RDMATRACE_DID_RESOLVE_ROUTE) &&
	    us > le32_to_cpu(conn->info.resolve_us))
		conn->info.resolve_us = cpu_to_le32(min_t(u64, us, U32_MAX));
}

/* Returns whether the event belongs with the errors. */
static bool follow_event(struct rdmt_conn *conn, const struct rdma_cm_event *event)
{
	bool troubled = event->status || event->event == RDMA_CM_EVENT_ADDR_CHANGE;

	if (event->event <= RDMA_CM_EVENT_ROUTE_ERROR && !conn->info.tid)
		end_resolution(conn);
	if (is_among(event, FAILURES)) {
		rdmt_conn_reach(conn, RDMATRACE_FAILED);
		return true;
	}

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		rdmt_conn_reach(conn, RDMATRACE_GOT_ADDR);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		rdmt_conn_reach(conn, RDMATRACE_GOT_ROUTE);
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		rdmt_conn_reach(conn, RDMATRACE_GOT_REQUEST);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		troubled |= rdmt_conn_establish(conn);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		rdmt_conn_reach(conn, RDMATRACE_DISCONNECTED);
		break;
	default:
		break;
	}
	return troubled;
}

static void name_route(char name[RDMATRACE_NETDEV_LEN], const struct rdma_dev_addr *addr)
{
	struct net_device *netdev;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(addr->net, addr->bound_dev_if);
	if (netdev)
		strscpy(name, netdev->name, RDMATRACE_NETDEV_LEN);
	rcu_read_unlock();
}

static __cold void explain(struct rdmatrace_cma_event *body, const struct rdma_cm_id *id,
			   const struct rdma_cm_event *event)
{
	const struct work_struct *neighbour_work = rdmt_cm_id_net_work(id);

	name_route(body->netdev, &id->route.addr.dev_addr);
	body->neighbour_changed = neighbour_work && current_work() == neighbour_work;
	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		body->actor_pid = cpu_to_le32(current->tgid);
		memcpy(body->actor, current->group_leader->comm, sizeof(body->actor));
	}
}

static __always_inline void record_on_id(struct rdmt_conn *conn, const struct rdma_cm_id *id,
					 struct rdmt_record *record)
{
	const struct ib_device *device = READ_ONCE(id->device);

	record->dev = device ? device->name : NULL;
	record->port = conn->port;
	rdmt_conn_record_fast(conn, RDMATRACE_GROUP_CMA, *record);
}

static void on_event(void *unused, const struct rdma_id_private *private,
		     const struct rdma_cm_event *event)
{
	const struct rdma_cm_id *id = rdmt_public_id(private);
	bool request = event->event == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct rdmatrace_cma_event body = {
		.event = cpu_to_le32(event->event),
		.status = cpu_to_le32(event->status),
	};
	struct rdmt_record record = { .type = RDMATRACE_CMA_EVENT, RDMT_BODY(body) };
	struct rdmt_conn *conn, spare __uninitialized;

	/* A request to a wildcard listener is traced a second time, with the listener's id. */
	if (request ? !id->device : rdmt_cma_is_internal(id))
		return;

	if (is_among(event, FAILURES))
		explain(&body, id, event);
	if (is_among(event, WITH_PRIVATE_DATA) && event->param.conn.private_data) {
		record.data = event->param.conn.private_data;
		record.data_size = rdmt_unpadded_size(record.data,
						      event->param.conn.private_data_len);
	}

	conn = request ? rdmt_cma_lock_new_request(id, &spare) : rdmt_cma_lock(id, false, &spare);
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED || event->event == RDMA_CM_EVENT_ADDR_ERROR)
		rdmt_cma_refresh(conn, id);
	record.error = follow_event(conn, event);
	record_on_id(conn, id, &record);
	rdmt_conn_unlock(conn);
}

static noinline void record_refusal(const struct rdma_cm_id *id, int result)
{
	struct rdmt_conn spare;

	rdmt_record_refusal(rdmt_cma_lock(id, false, &spare), RDMATRACE_CMA_HANDLER, id->device,
			    result);
}

/* For other events, a result only asks rdma_cm to destroy the id. */
static void on_event_done(void *unused, const struct rdma_id_private *private,
			  const struct rdma_cm_event *event, int result)
{
	if (unlikely(result) && event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		record_refusal(rdmt_public_id(private), result);
}

static bool ends_badly(const struct rdmt_conn *conn, bool killed)
{
	if (rdmt_conn_reached(conn, RDMATRACE_FAILED | RDMATRACE_DISCONNECTED))
		return false;
	if (!rdmt_conn_reached(conn, RDMATRACE_ESTABLISHED))
		return rdmt_conn_reached(conn, RDMATRACE_DID_CONNECT | RDMATRACE_GOT_REQUEST);
	return killed && !rdmt_conn_reached(conn, RDMATRACE_DID_DISCONNECT) &&
	       !(conn->info.flags & RDMATRACE_CONN_DATAGRAM);
}

static void on_destroy(void *unused, const struct rdma_id_private *private)
{
	const struct rdma_cm_id *id = rdmt_public_id(private);
	struct rdmatrace_cma_call body = { .call = cpu_to_le16(RDMATRACE_CALL_DESTROY_ID) };
	struct rdmt_record record = { .type = RDMATRACE_CMA_CALL, RDMT_BODY(body) };
	struct rdmt_conn *conn = rdmt_conn_find(rdmt_address_key(id)), spare __uninitialized;

	if (!conn) {
		if (rdmt_cma_is_internal(id))
			return;
		conn = rdmt_cma_adopt(id, false, &spare);
	}

	if (current->flags & PF_EXITING &&
	    (!conn->info.pid || le32_to_cpu(conn->info.pid) == current->tgid) &&
	    !(current->flags & PF_KTHREAD)) {
		body.exiting = 1;
		body.signal = current->exit_code & 0x7f;
	}
	record.error = ends_badly(conn, body.signal);
	rdmt_conn_reach(conn, RDMATRACE_DID_DESTROY);
	record_on_id(conn, id, &record);

	/* Two CPUs that saw the id first at the same moment have each given it an entry. */
	do {
		rdmt_conn_unpin(conn);
		rdmt_conn_unlock(conn);
	} while ((conn = rdmt_conn_find(rdmt_address_key(id))));
}

struct rdmt_probe rdmt_cma_probes[] = {
	{ RDMT_RDMA_CM, "cm_id_destroy", "cma.call", .on_trace = on_destroy, .essential = true },
	{ RDMT_RDMA_CM, "cm_event_handler", "cma.event", .on_trace = on_event, .essential = true },
	{ RDMT_RDMA_CM, "cm_event_done", "cma.handler", .on_trace = on_event_done,
	  .essential = true },
	{}
};

/*
 * An entry may point at its id only while on_destroy() is there to clear it.
 * The answer holds for as long as the caller cannot be preempted.
 */
bool rdmt_cma_tracking(void)
{
	return READ_ONCE(rdmt_cma_probes[0].attached);
}
