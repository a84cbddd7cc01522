// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the life of an rdma_cm id: gives it an entry when it is first seen, copies its addresses
 * there, and records its destruction.
 */
#include <net/ipv6.h>
#include <rdma/ib.h>

#include "conn/conn.h"
#include "probes/cma/cma.h"

/* Addresses */

union address {
	struct sockaddr any;
	struct sockaddr_in ip4;
	struct sockaddr_in6 ip6;
	struct sockaddr_ib ib;
};

/* Returns the port of an AF_IB address, which is the lowest 16 bits of its service id. */
static u16 ib_port(const struct sockaddr_ib *ib)
{
	return be64_to_cpu(ib->sib_sid & ib->sib_sid_mask);
}

/* True if the socket address has neither an address nor a port. */
static inline bool is_blank(const union address *addr)
{
	switch (addr->any.sa_family) {
	case AF_INET:
		return !addr->ip4.sin_addr.s_addr && !addr->ip4.sin_port;
	case AF_INET6:
		return ipv6_addr_any(&addr->ip6.sin6_addr) && !addr->ip6.sin6_port;
	case AF_IB:
		return ib_addr_any(&addr->ib.sib_addr) && !ib_port(&addr->ib);
	default:
		return true;
	}
}

/*
 * Copies the address and the port, and returns their family, or 0 for an unknown one.
 * probes/probes.h says what the inlining saves.
 */
static __always_inline u8 copy_address(u8 bytes[16], __le16 *port, const union address *addr)
{
	memset(bytes, 0, 16);
	switch (addr->any.sa_family) {
	case AF_INET:
		memcpy(bytes, &addr->ip4.sin_addr, 4);
		*port = cpu_to_le16(be16_to_cpu(addr->ip4.sin_port));
		return RDMATRACE_AF_INET;
	case AF_INET6:
		memcpy(bytes, &addr->ip6.sin6_addr, 16);
		*port = cpu_to_le16(be16_to_cpu(addr->ip6.sin6_port));
		return RDMATRACE_AF_INET6;
	case AF_IB:
		memcpy(bytes, &addr->ib.sib_addr, 16);
		*port = cpu_to_le16(ib_port(&addr->ib));
		return RDMATRACE_AF_IB;
	default:
		*port = 0;
		return 0;
	}
}

/*
 * A blank address does not replace a known one. rdma_cm blanks an id's address when a call fails,
 * and the record of that failure needs it.
 */
void rdmt_cma_set_src(struct rdmt_conn *conn, const struct sockaddr *addr)
{
	struct rdmatrace_conn *info = &conn->state.info;

	if (!info->src_family || !is_blank((const void *)addr))
		info->src_family = copy_address(info->src, &info->sport, (const void *)addr);
}

void rdmt_cma_set_dst(struct rdmt_conn *conn, const struct sockaddr *addr)
{
	struct rdmatrace_conn *info = &conn->state.info;

	if (!is_blank((const void *)addr))
		info->dst_family = copy_address(info->dst, &info->dport, (const void *)addr);
}

void rdmt_cma_refresh(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	const struct ib_device *device;

	rdmt_cma_set_src(conn, (const struct sockaddr *)&id->route.addr.src_addr);
	rdmt_cma_set_dst(conn, (const struct sockaddr *)&id->route.addr.dst_addr);
	device = READ_ONCE(id->device);
	conn->port = device ? id->port_num : 0;
	if (device && device->node_type == RDMA_NODE_RNIC)
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_IWARP);
}

/* Entries */

static struct rdmt_probe destroy_probe;

/*
 * True if an entry's pointer to its id may be set and followed. That is safe only while
 * on_destroy() is attached, because it clears the pointer. The answer holds until the caller can be
 * preempted.
 */
bool rdmt_cma_may_read_ids(void)
{
	return READ_ONCE(destroy_probe.attached);
}

static void describe(struct rdmt_conn *conn, const struct rdma_cm_id *id)
{
	conn->port_space = id->ps;
	conn->state.info.netns = cpu_to_le32(id->route.addr.dev_addr.net->ns.inum);
	if (id->qp_type == IB_QPT_UD)
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_DATAGRAM);
	if (!READ_ONCE(rdmt_probes_complete))
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
	rdmt_cma_refresh(conn, id);
}

/*
 * Fills in the entry from the id, and pins it. If @conn is NULL, this fills in and returns @spare,
 * which describes the id for one event.
 */
static struct rdmt_conn *fill_entry(struct rdmt_conn *conn, const struct rdma_cm_id *id,
				    struct rdmt_conn *spare)
{
	if (!conn) {
		rdmt_shortage_no_id();
		memset(spare, 0, sizeof(*spare));
		describe(spare, id);
		return spare;
	}
	describe(conn, id);
	rdmt_owner_from_id(&conn->state.info, id);
	rdmt_conn_pin(conn, id);
	return conn;
}

/*
 * Gives an id its entry, and returns that locked, or else @spare. @first_call says that the present
 * call can be the first on an id. Otherwise the id has a past that we did not see, and is marked as
 * partly seen.
 */
struct rdmt_conn *rdmt_cma_add_id(const struct rdma_cm_id *id, bool first_call,
				  struct rdmt_conn *spare)
{
	struct rdmt_conn *conn = rdmt_cma_may_read_ids() ? rdmt_conn_new() : NULL;

	conn = fill_entry(conn, id, spare);
	if (!first_call)
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
	return conn;
}

/*
 * Like rdmt_cma_add_id(), for the new id that comes with CONNECT_REQUEST. Its request has had an
 * entry since it arrived, to which the probe on ib_cm's event has just given the current task as a
 * key.
 */
struct rdmt_conn *rdmt_cma_lock_new_request(const struct rdma_cm_id *id, struct rdmt_conn *spare)
{
	struct rdmt_conn *conn = NULL;
	bool request_seen = false;

	if (rdmt_cma_may_read_ids()) {
		conn = rdmt_conn_find(rdmt_task_key(current));
		request_seen = conn;
		conn = conn ?: rdmt_conn_new();
	}
	conn = fill_entry(conn, id, spare);
	if (request_seen)
		return conn;

	rdmt_state_begin(&conn->state, RDMATRACE_CONN_PASSIVE, ktime_get_ns());
	/* iWARP's requests do not pass ib_cm, so there we have missed nothing. */
	if (!(conn->state.info.flags & RDMATRACE_CONN_IWARP))
		rdmt_state_mark(&conn->state, RDMATRACE_CONN_PARTIAL);
	return conn;
}

/*
 * True if the id is destroyed because its owner exits. If the owner is unknown, any process that
 * exits is taken for it. The exit code then holds any fatal signal.
 */
static bool owner_is_exiting(const struct rdmt_conn *conn)
{
	u32 pid = le32_to_cpu(conn->state.info.pid);

	if (!(current->flags & PF_EXITING) || current->flags & PF_KTHREAD)
		return false;
	return !pid || pid == current->tgid;
}

/* Returns the signal to judge the exit by. Whatever follows a request to stop counts as that. */
static noinline unsigned int read_exit(struct rdmatrace_cma_call *body)
{
	struct rdmt_exit exit = rdmt_exit_of(current->tgid, current, current->exit_code & 0x7f);

	body->exiting = 1;
	body->signal = current->exit_code & 0x7f;
	body->killed_by = exit.killed_by;
	return exit.stop ? SIGTERM : body->signal;
}

static void on_destroy(void *unused, const struct rdma_id_private *private)
{
	const struct rdma_cm_id *id = rdmt_public_id(private);
	struct rdmatrace_cma_call body = { .call = cpu_to_le16(RDMATRACE_CALL_DESTROY_ID) };
	struct rdmt_record record = { .type = RDMATRACE_CMA_CALL, RDMT_BODY(body) };
	struct rdmt_conn *conn = rdmt_conn_find(rdmt_id_key(id)), spare __uninitialized;
	unsigned int signal = 0;

	if (!conn) {
		if (rdmt_cma_is_internal(id))
			return;
		conn = rdmt_cma_add_id(id, /* first_call= */ false, &spare);
	}

	if (owner_is_exiting(conn))
		signal = read_exit(&body);
	else if (!rdmt_state_reached(&conn->state, RDMATRACE_ESTABLISHED | RDMATRACE_FAILED))
		rdmt_crossing_check(conn);
	record.error = rdmt_state_destroyed(&conn->state, signal);
	rdmt_cma_own_error(conn, id, record.error);
	record.dev = rdmt_cma_device_name(id);
	record.port = conn->port;
	rdmt_conn_record_inline(conn, RDMATRACE_GROUP_CMA, record);

	/* The id can have two entries, if two CPUs saw it for the first time at the same moment. */
	do {
		rdmt_conn_unpin(conn);
		rdmt_conn_unlock(conn);
	} while ((conn = rdmt_conn_find(rdmt_id_key(id))));
}

static struct rdmt_probe destroy_probe = {
	RDMT_RDMA_CM, "cm_id_destroy", "cma.call", .on_trace = on_destroy, .essential = true,
};

const struct rdmt_layer rdmt_cma_id_layer = {
	.probes = &destroy_probe,
	.probe_count = 1,
};
