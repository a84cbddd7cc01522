// SPDX-License-Identifier: GPL-2.0
/*
 * Records the events that rdma_cm delivers to its consumers, and the requests that
 * this host refuses.
 */
#include <linux/if_arp.h>
#include <linux/netdevice.h>

#include "format.h"
#include "probes/cma/cma.h"
#include "probes/probes.h"

/*
 * Refused requests. On the wire they all look alike, so the record says who refused or dropped the
 * request, and what was listening on its port.
 */

static void describe_listener(struct rdmatrace_listener *listener, const struct rdmt_conn *conn)
{
	const struct ib_device *device;
	char name[RDMATRACE_DEV_LEN];

	*listener = (struct rdmatrace_listener){
		.id = conn->state.info.serial,
		.pid = conn->state.info.pid,
		.netns = conn->state.info.netns,
		.backlog = cpu_to_le32(conn->state.backlog),
		.port = conn->state.info.sport,
		.family = conn->state.info.src_family,
	};
	memcpy(listener->addr, conn->state.info.src, sizeof(listener->addr));
	memcpy(listener->owner, conn->state.info.owner, sizeof(listener->owner));
	if (rdmt_peek(&device, &conn->id->device) && device && rdmt_peek(&name, &device->name))
		strscpy(listener->dev, name, sizeof(listener->dev));
}

/* Describes up to RDMATRACE_LISTENERS_MAX listeners with this key, and returns their number. */
static u32 find_listeners(struct rdmatrace_listener *listeners, u64 key)
{
	struct rdmt_conn *conn;
	u32 n, found = 0;

	for (n = 0; n < RDMATRACE_LISTENERS_MAX; n++) {
		conn = rdmt_conn_find_nth(key, n);
		if (conn && conn->id && rdmt_cma_may_read_ids())
			describe_listener(&listeners[found++], conn);
		rdmt_conn_unlock(conn);
	}
	return found;
}

/* Records that a request was refused or dropped. @conn is locked or NULL, and is unlocked here. */
void rdmt_record_refusal(struct rdmt_conn *conn, enum rdmatrace_type type,
			 const struct ib_device *device, int ret)
{
	struct rdmatrace_listener listeners[RDMATRACE_LISTENERS_MAX];
	bool by_consumer = type == RDMATRACE_CMA_HANDLER;
	struct rdmatrace_refusal body = {
		.ret = cpu_to_le32(ret),
		.event = cpu_to_le32(by_consumer ? RDMA_CM_EVENT_CONNECT_REQUEST : 0),
	};
	struct rdmt_record record = {
		.type = type,
		.error = true,
		.dev = device ? device->name : NULL,
		.port = conn ? conn->port : 0,
		.data = listeners,
		RDMT_BODY(body),
	};

	/*
	 * Only a request for rdma_cm has a port. A drop has nothing to do with who listens there.
	 */
	if (conn && conn->port_space && type != RDMATRACE_CM_DROP) {
		u16 port = le16_to_cpu(conn->state.info.sport);
		u64 key = rdmt_listener_key(conn->port_space, port);
		struct rdmt_conn_ref ref = rdmt_conn_ref(conn);

		/* Only one entry may be locked at a time. */
		rdmt_conn_unlock(conn);
		record.data_size = find_listeners(listeners, key) * sizeof(*listeners);
		if (ref.serial)
			conn = rdmt_conn_relock(&ref);
	}
	if (conn)
		rdmt_state_refused(&conn->state, type);
	rdmt_conn_record(conn, by_consumer ? RDMATRACE_GROUP_CMA : RDMATRACE_GROUP_CM, &record);
	rdmt_conn_unlock(conn);
}

/* Events */

/* The events that have private data. In others, that field can hold a kernel pointer. */
#define WITH_PRIVATE_DATA (BIT(RDMA_CM_EVENT_CONNECT_REQUEST) | \
			   BIT(RDMA_CM_EVENT_CONNECT_RESPONSE) | \
			   BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			   BIT(RDMA_CM_EVENT_REJECTED) | BIT(RDMA_CM_EVENT_ESTABLISHED))

static_assert(offsetof(struct rdma_conn_param, private_data_len) ==
	      offsetof(struct rdma_ud_param, private_data_len));

static bool has_private_data(const struct rdma_cm_event *event)
{
	return event->event < BITS_PER_LONG && WITH_PRIVATE_DATA & BIT(event->event) &&
	       event->param.conn.private_data;
}

/* Copies the name of the interface that the id's route goes through, if it has one. */
static void read_netdev_name(char name[RDMATRACE_NETDEV_LEN], const struct rdma_dev_addr *addr)
{
	struct net_device *netdev;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(addr->net, addr->bound_dev_if);
	if (netdev)
		strscpy(name, netdev->name, RDMATRACE_NETDEV_LEN);
	rcu_read_unlock();
}

/* Adds what may explain a failure: the interface, a changed neighbour, who removed the device. */
static __cold void add_failure_details(struct rdmatrace_cma_event *body,
				       const struct rdma_cm_id *id,
				       const struct rdma_cm_event *event)
{
	const struct work_struct *neighbour_work = rdmt_cm_id_net_work(id);

	read_netdev_name(body->netdev, &id->route.addr.dev_addr);
	body->neighbour_changed = neighbour_work && current_work() == neighbour_work;
	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		body->actor_pid = cpu_to_le32(current->tgid);
		memcpy(body->actor, current->group_leader->comm, sizeof(body->actor));
	}
}

static void on_event(void *unused, const struct rdma_id_private *private,
		     const struct rdma_cm_event *event)
{
	const struct rdma_cm_id *id = rdmt_public_id(private);
	const struct rdma_dev_addr *addr = &id->route.addr.dev_addr;
	bool request = event->event == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct rdmatrace_cma_event body = {
		.event = cpu_to_le32(event->event),
		.status = cpu_to_le32(event->status),
	};
	struct rdmt_record record = { .type = RDMATRACE_CMA_EVENT, RDMT_BODY(body) };
	struct rdmt_conn *conn, spare __uninitialized;

	/*
	 * rdma_cm traces a request to a wildcard listener twice. Skip the one with the listener's
	 * id, which has no device. Of other events, skip those of rdma_cm's hidden ids.
	 */
	if (request ? !id->device : rdmt_cma_is_internal(id))
		return;

	if (rdmt_cma_event_is_failure(event->event))
		add_failure_details(&body, id, event);
	if (has_private_data(event)) {
		record.data = event->param.conn.private_data;
		record.data_size = rdmt_unpadded_size(record.data,
						      event->param.conn.private_data_len);
	}

	conn = request ? rdmt_cma_lock_new_request(id, &spare) :
			 rdmt_cma_lock(id, /* first_call= */ false, &spare);
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED || event->event == RDMA_CM_EVENT_ADDR_ERROR)
		rdmt_cma_refresh(conn, id);
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && addr->dev_type == ARPHRD_ETHER &&
	    addr->bound_dev_if)
		rdmt_set_next_hop(&conn->state.info, addr->dst_dev_addr);
	record.error = rdmt_state_cma_event(&conn->state, event->event, event->status);
	rdmt_cma_own_error(conn, id, record.error);
	if (request)
		rdmt_crossing_note_request(conn);
	/* A passive end's earlier records had no owner yet, so this one gets the cgroup's path. */
	record.with_cgroup = request;
	record.dev = rdmt_cma_device_name(id);
	record.port = conn->port;
	rdmt_conn_record_inline(conn, RDMATRACE_GROUP_CMA, record);
	rdmt_conn_unlock(conn);
}

static noinline void record_refusal(const struct rdma_cm_id *id, int result)
{
	struct rdmt_conn spare;

	rdmt_record_refusal(rdmt_cma_lock(id, /* first_call= */ false, &spare),
			    RDMATRACE_CMA_HANDLER, id->device, result);
}

/*
 * Sees a consumer's handler return. An error from it refuses a request. After any other event, an
 * error only makes rdma_cm destroy the id.
 */
static void on_event_done(void *unused, const struct rdma_id_private *private,
			  const struct rdma_cm_event *event, int result)
{
	if (unlikely(result) && event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		record_refusal(rdmt_public_id(private), result);
}

static struct rdmt_probe probes[] = {
	{ RDMT_RDMA_CM, "cm_event_handler", "cma.event", .on_trace = on_event, .essential = true },
	{ RDMT_RDMA_CM, "cm_event_done", "cma.handler", .on_trace = on_event_done,
	  .essential = true },
};

const struct rdmt_layer rdmt_cma_event_layer = { RDMT_PROBES(probes) };
