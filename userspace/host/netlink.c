// SPDX-License-Identifier: GPL-2.0
/* Asks the kernel for RDMA devices, rdma_cm ids, QPs, counters and routes, as iproute2 does. */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <unistd.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <rdma/rdma_netlink.h>
#include <rdma/rdma_user_cm.h>

#include "host/ports.h"

/* The kernel sends a list in parts of at most this size. */
#define BUFFER_SIZE	32768
/* Where `ip netns`, containerd, CRI-O, Podman and Docker keep their network namespaces. */
#define NAMESPACES	"/run/{,docker/}netns/*"

/* No header has rdma_cm's states, but netlink gives their numbers to every program. */
enum { STATE_CONNECT = 5, STATE_DISCONNECT = 6, STATE_LISTEN = 8 };
/* Of enum ib_qp_type. A driver's own types are mlx5's DC and EFA's SRD, which are reliable too. */
enum { TYPE_RC = 2, TYPE_UC = 3, TYPE_XRC_INI = 9, TYPE_XRC_TGT = 10, TYPE_DRIVER = 0xff };

/* As in rdma/ib.h, which is not among the kernel's headers for programs. */
struct ib_address {
	__u16 family;
	__be16 pkey;
	__be32 flow_info;
	__u8 gid[16];
	__be64 service_id;
};

/* The attributes of one device, id or QP, by RDMA_NLDEV_ATTR_*; NULL where it has none. */
struct object {
	const struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX];
};

/* One request, and what to do with each object in the answer. */
struct query {
	unsigned int command;			/* RDMA_NLDEV_CMD_* */
	const struct rdmt_kernel_device *device;	/* or NULL */
	unsigned int table;			/* the attribute that holds the device's objects */
	void (*take)(struct query *query, const struct object *object);
	enum rdmt_listed result;		/* take() ends the walk by changing this */
	const char *netns;			/* where to ask, if there is no device; or NULL */
	unsigned int port;			/* 0: all of the device's */
	bool is_single;				/* the answer is one message, and no dump */

	struct rdmt_kernel_objects *objects;	/* where devices and ids go */
	/* The arguments of rdmt_netlink_visit_qps() and rdmt_netlink_visit_counters(). */
	__u64 deadline_ns;
	bool (*visit_qp)(void *data, const struct rdmt_kernel_qp *qp);
	void (*visit_counter)(void *data, const char *name, __u64 number);
	void *data;
};

/* These two give 0 and "" for an attribute that is missing or malformed. */
static __u64 number_of(const struct object *object, unsigned int attr)
{
	const struct nlattr *value = object->attrs[attr];

	switch (value ? mnl_attr_get_payload_len(value) : 0) {
	case sizeof(__u8):
		return mnl_attr_get_u8(value);
	case sizeof(__u32):
		return mnl_attr_get_u32(value);
	case sizeof(__u64):
		return mnl_attr_get_u64(value);
	default:
		return 0;
	}
}

static const char *text_of(const struct object *object, unsigned int attr)
{
	const struct nlattr *value = object->attrs[attr];

	if (!value || mnl_attr_validate(value, MNL_TYPE_NUL_STRING))
		return "";
	return mnl_attr_get_str(value);
}

static int keep_attr(const struct nlattr *attr, void *data)
{
	struct object *object = data;

	if (mnl_attr_get_type(attr) < RDMA_NLDEV_ATTR_MAX)
		object->attrs[mnl_attr_get_type(attr)] = attr;
	return MNL_CB_OK;
}

static int take_entry(const struct nlattr *entry, void *data)
{
	struct query *query = data;
	struct object object = {};

	mnl_attr_parse_nested(entry, keep_attr, &object);
	query->take(query, &object);
	return query->result == RDMT_LISTED_ALL ? MNL_CB_OK : MNL_CB_STOP;
}

static int take_message(const struct nlmsghdr *message, void *data)
{
	struct query *query = data;
	struct object object = {};

	mnl_attr_parse(message, 0, keep_attr, &object);
	if (!query->device)
		query->take(query, &object);
	else if (object.attrs[query->table])
		mnl_attr_parse_nested(object.attrs[query->table], take_entry, query);
	return query->result == RDMT_LISTED_ALL ? MNL_CB_OK : MNL_CB_STOP;
}

/* Takes the last message. libmnl's own function overlooks the error of a dump that broke off. */
static int take_end(const struct nlmsghdr *message, void *data)
{
	const int *result = mnl_nlmsg_get_payload(message);

	(void)data;
	if (mnl_nlmsg_get_payload_len(message) < sizeof(*result) || *result >= 0)
		return MNL_CB_STOP;
	errno = -*result;
	return MNL_CB_ERROR;
}

/* A socket stays in the namespace in which it was made, so the process returns at once. */
static struct mnl_socket *open_socket_in(const char *netns)
{
	int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int away = open(netns, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error;
	struct mnl_socket *socket = NULL;

	/* The first call only proves that the way back is open. */
	if (home >= 0 && away >= 0 && !setns(home, CLONE_NEWNET) && !setns(away, CLONE_NEWNET)) {
		socket = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
		if (setns(home, CLONE_NEWNET)) {
			rdmt_message("cannot return from %s: %s", netns, strerror(errno));
			_exit(RDMT_EXIT_FAILED);
		}
	}
	error = errno;
	if (home >= 0)
		close(home);
	if (away >= 0)
		close(away);
	errno = error;
	return socket;
}

static struct mnl_socket *open_socket(const char *netns)
{
	/* Opening the socket would load ib_core on a machine that does without it. */
	if (access(SYSFS_DEVICES, F_OK))
		return NULL;
	if (netns && *netns)
		return open_socket_in(netns);
	return mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
}

/* Sends the query, and hands each object in the answer to its take(). */
static enum rdmt_listed walk(struct query *query)
{
	static mnl_cb_t ends[] = { [NLMSG_ERROR] = take_end, [NLMSG_DONE] = take_end };
	const char *netns = query->device ? query->device->netns : query->netns;
	struct mnl_socket *socket = open_socket(netns);
	__u32 buffer[BUFFER_SIZE / sizeof(__u32)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int result = MNL_CB_ERROR, error;

	if (!socket)
		return RDMT_LISTING_FAILED;
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, query->command);
	request->nlmsg_flags = NLM_F_REQUEST | (query->is_single ? NLM_F_ACK : NLM_F_DUMP);
	if (query->device)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, query->device->index);
	if (query->port)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, query->port);
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) > 0) {
		do {
			ssize_t size;

			rdmt_worker_progress();
			size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
			result = size < 0 ? MNL_CB_ERROR :
				 mnl_cb_run2(buffer, size, 0, 0, take_message, query, ends,
					     ARRAY_SIZE(ends));
		} while (result == MNL_CB_OK);
	}
	error = errno;
	mnl_socket_close(socket);
	errno = error;
	return result == MNL_CB_STOP ? query->result : RDMT_LISTING_FAILED;
}

/* Devices */

/* Returns how many resources of a kind, such as "qp", the device has. */
static __u32 count_of(const struct object *device, const char *kind)
{
	const struct nlattr *summary = device->attrs[RDMA_NLDEV_ATTR_RES_SUMMARY], *entry;

	if (!summary)
		return 0;
	mnl_attr_for_each_nested(entry, summary) {
		struct object row = {};

		mnl_attr_parse_nested(entry, keep_attr, &row);
		if (!strcmp(text_of(&row, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME), kind))
			return number_of(&row, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR);
	}
	return 0;
}

/* No two devices have the same name, even in different namespaces. */
static const struct rdmt_kernel_device *device_named(const struct rdmt_kernel_objects *objects,
						     const char *name)
{
	for (size_t i = 0; i < objects->device_count; i++)
		if (!strcmp(objects->devices[i].name, name))
			return &objects->devices[i];
	return NULL;
}

static void take_device(struct query *query, const struct object *object)
{
	const char *name = text_of(object, RDMA_NLDEV_ATTR_DEV_NAME);
	struct rdmt_kernel_objects *objects = query->objects;
	struct rdmt_kernel_device *device;

	/* One namespace can have several files. */
	if (device_named(objects, name))
		return;
	objects->devices = array_grow(objects->devices, objects->device_count, sizeof(*device));
	device = &objects->devices[objects->device_count++];
	strncpy(device->name, name, RDMATRACE_DEV_LEN);
	snprintf(device->netns, sizeof(device->netns), "%s", query->netns);
	device->index = number_of(object, RDMA_NLDEV_ATTR_DEV_INDEX);
	device->qp_count = count_of(object, "qp");
	device->context_count = count_of(object, "ctx");
}

static bool add_devices_of(struct rdmt_kernel_objects *objects, const char *netns)
{
	struct query query = {
		RDMA_NLDEV_CMD_RES_GET, .take = take_device, .netns = netns, .objects = objects,
	};

	return walk(&query) == RDMT_LISTED_ALL;
}

static void take_mode(struct query *query, const struct object *system)
{
	*(bool *)query->data = number_of(system, RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
}

bool rdmt_netlink_is_exclusive(void)
{
	bool shared = true;	/* every namespace shows every device */
	struct query query = {
		RDMA_NLDEV_CMD_SYS_GET, .take = take_mode, .is_single = true, .data = &shared,
	};

	walk(&query);
	return !shared;
}

void rdmt_netlink_add_pod_devices(struct rdmt_kernel_objects *objects)
{
	glob_t paths;

	if (!rdmt_netlink_is_exclusive() || glob(NAMESPACES, GLOB_BRACE, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		if (!add_devices_of(objects, paths.gl_pathv[i]))
			objects->netns_refused |= errno == EPERM;
	globfree(&paths);
}

bool rdmt_netlink_add_devices(struct rdmt_kernel_objects *objects)
{
	if (!add_devices_of(objects, ""))
		return errno == ENOENT;
	rdmt_netlink_add_pod_devices(objects);
	return true;
}

bool rdmt_netlink_find_device(const char *name, struct rdmt_kernel_device *device)
{
	struct rdmt_kernel_objects objects = {};
	const struct rdmt_kernel_device *found;
	int error = ENODEV;

	add_devices_of(&objects, device->netns);
	if (!device_named(&objects, name) && !rdmt_netlink_add_devices(&objects))
		error = errno;
	found = device_named(&objects, name);
	*device = found ? *found : (struct rdmt_kernel_device){};
	free(objects.devices);
	errno = objects.netns_refused ? EPERM : error;
	return *device->name;
}

/* rdma_cm ids */

/* Copies the address and port from a struct sockaddr_storage. Returns the family. */
static __u8 read_address(const struct nlattr *attr, __u8 bytes[16], __le16 *port)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct ib_address ib;
	} address;

	if (!attr || mnl_attr_get_payload_len(attr) < sizeof(address))
		return RDMATRACE_AF_UNKNOWN;
	memcpy(&address, mnl_attr_get_payload(attr), sizeof(address));
	switch (address.in.sin_family) {
	case AF_INET:
		memcpy(bytes, &address.in.sin_addr, sizeof(address.in.sin_addr));
		*port = cpu_to_le16(be16toh(address.in.sin_port));
		return RDMATRACE_AF_INET;
	case AF_INET6:
		memcpy(bytes, &address.in6.sin6_addr, sizeof(address.in6.sin6_addr));
		*port = cpu_to_le16(be16toh(address.in6.sin6_port));
		return RDMATRACE_AF_INET6;
	case AF_IB:
		memcpy(bytes, address.ib.gid, sizeof(address.ib.gid));
		*port = cpu_to_le16((__u16)be64toh(address.ib.service_id));
		return RDMATRACE_AF_IB;
	default:
		return RDMATRACE_AF_UNKNOWN;
	}
}

static void take_id(struct query *query, const struct object *id)
{
	struct rdmt_kernel_objects *objects = query->objects;
	__u32 state = number_of(id, RDMA_NLDEV_ATTR_RES_STATE);
	__u32 port_space = number_of(id, RDMA_NLDEV_ATTR_RES_PS);
	const char *module = text_of(id, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	struct rdmt_kernel_end *end;
	struct rdmatrace_conn *conn;

	if (state != STATE_CONNECT && state != STATE_DISCONNECT && state != STATE_LISTEN)
		return;
	objects->ends = array_grow(objects->ends, objects->end_count, sizeof(*end));
	end = &objects->ends[objects->end_count++];
	end->device = query->device;
	end->number = number_of(id, RDMA_NLDEV_ATTR_RES_CM_IDN);
	end->dev_port = number_of(id, RDMA_NLDEV_ATTR_PORT_INDEX);

	conn = &end->conn;
	conn->src_family = read_address(id->attrs[RDMA_NLDEV_ATTR_RES_SRC_ADDR], conn->src,
					&conn->sport);
	if (state != STATE_LISTEN)
		conn->dst_family = read_address(id->attrs[RDMA_NLDEV_ATTR_RES_DST_ADDR], conn->dst,
						&conn->dport);
	conn->qpn = cpu_to_le32(number_of(id, RDMA_NLDEV_ATTR_RES_LQPN));
	conn->pid = cpu_to_le32(number_of(id, RDMA_NLDEV_ATTR_RES_PID));
	memcpy(conn->owner, module, strnlen(module, sizeof(conn->owner)));
	conn->flags = RDMATRACE_CONN_PARTIAL;
	if (port_space == RDMA_PS_UDP || port_space == RDMA_PS_IPOIB)
		conn->flags |= RDMATRACE_CONN_DATAGRAM;
	if (state != STATE_CONNECT)
		conn->milestones = cpu_to_le32(state == STATE_LISTEN ? RDMATRACE_DID_LISTEN :
								       RDMATRACE_DISCONNECTED);
}

bool rdmt_netlink_add_ids(struct rdmt_kernel_objects *objects,
			  const struct rdmt_kernel_device *device)
{
	struct query query = {
		RDMA_NLDEV_CMD_RES_CM_ID_GET, device, RDMA_NLDEV_ATTR_RES_CM_ID, take_id,
		.objects = objects,
	};

	return walk(&query) == RDMT_LISTED_ALL;
}

/* QPs */

bool rdmt_qp_is_connected(unsigned int type, unsigned int state)
{
	bool is_xrc = type == TYPE_XRC_INI || type == TYPE_XRC_TGT;

	if (state < RDMT_QP_STATE_RTR || state >= RDMT_QP_STATE_ERR)
		return false;
	return type == TYPE_RC || type == TYPE_UC || type == TYPE_DRIVER || is_xrc;
}

static void take_qp(struct query *query, const struct object *object)
{
	const struct rdmt_kernel_qp qp = {
		.port = number_of(object, RDMA_NLDEV_ATTR_PORT_INDEX),
		.qpn = number_of(object, RDMA_NLDEV_ATTR_RES_LQPN),
		.remote_qpn = number_of(object, RDMA_NLDEV_ATTR_RES_RQPN),
		.pid = number_of(object, RDMA_NLDEV_ATTR_RES_PID),
		.type = number_of(object, RDMA_NLDEV_ATTR_RES_TYPE),
		.state = number_of(object, RDMA_NLDEV_ATTR_RES_STATE),
		.sq_psn = number_of(object, RDMA_NLDEV_ATTR_RES_SQ_PSN),
		.rq_psn = number_of(object, RDMA_NLDEV_ATTR_RES_RQ_PSN),
	};

	if (!query->visit_qp(query->data, &qp))
		query->result = RDMT_LISTED_ENOUGH;
	else if (rdmt_monotonic_ns() > query->deadline_ns)
		query->result = RDMT_LISTED_TOO_SLOWLY;
}

enum rdmt_listed rdmt_netlink_visit_qps(const struct rdmt_kernel_device *device, unsigned int port,
					__u64 deadline_ns,
					bool (*visit)(void *data, const struct rdmt_kernel_qp *qp),
					void *data)
{
	struct query query = {
		RDMA_NLDEV_CMD_RES_QP_GET, device, RDMA_NLDEV_ATTR_RES_QP, take_qp, .port = port,
		.deadline_ns = deadline_ns, .visit_qp = visit, .data = data,
	};

	return walk(&query);
}

/* Counters */

static void take_counter(struct query *query, const struct object *counter)
{
	query->visit_counter(query->data,
			     text_of(counter, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME),
			     number_of(counter, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE));
}

bool rdmt_netlink_visit_counters(const struct rdmt_kernel_device *device, unsigned int port,
				 void (*visit)(void *data, const char *name, __u64 number),
				 void *data)
{
	struct query query = {
		RDMA_NLDEV_CMD_STAT_GET, device, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, take_counter,
		.port = port, .is_single = true, .visit_counter = visit, .data = data,
	};

	return walk(&query) == RDMT_LISTED_ALL;
}

/* Routes */

static int take_route(const struct nlmsghdr *message, void *data)
{
	struct object route = {};

	mnl_attr_parse(message, sizeof(struct rtmsg), keep_attr, &route);
	*(unsigned int *)data = number_of(&route, RTA_OIF);
	return MNL_CB_STOP;
}

unsigned int rdmt_netlink_route(__be32 source, __be32 peer)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	__u32 buffer[BUFFER_SIZE / sizeof(__u32)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct rtmsg *route = mnl_nlmsg_put_extra_header(request, sizeof(*route));
	unsigned int index = 0;
	ssize_t size = -1;

	if (!socket)
		return 0;
	request->nlmsg_type = RTM_GETROUTE;
	request->nlmsg_flags = NLM_F_REQUEST;
	*route = (struct rtmsg){ .rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = 32 };
	mnl_attr_put(request, RTA_SRC, sizeof(source), &source);
	mnl_attr_put(request, RTA_DST, sizeof(peer), &peer);
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) > 0)
		size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
	if (size > 0)
		mnl_cb_run(buffer, size, 0, 0, take_route, &index);
	mnl_socket_close(socket);
	return index;
}
