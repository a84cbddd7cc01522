// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <netinet/in.h>
#include <rdma/rdma_user_cm.h>

#include "host/ports.h"
#include "protocol.h"
#include "util/util.h"

/* The kernel sends a list in parts of at most this size. */
#define BUFFER_SIZE	32768

/* These give 0 and "" for an attribute that is missing or malformed. */
static __u32 rdmt_nl_number(const struct rdmt_nl_object *object, unsigned int attr)
{
	const struct nlattr *value = object->attrs[attr];

	if (value && mnl_attr_get_payload_len(value) == sizeof(__u8))
		return mnl_attr_get_u8(value);
	return value && !mnl_attr_validate(value, MNL_TYPE_U32) ? mnl_attr_get_u32(value) : 0;
}

static const char *rdmt_nl_text(const struct rdmt_nl_object *object, unsigned int attr)
{
	const struct nlattr *value = object->attrs[attr];

	if (!value || mnl_attr_validate(value, MNL_TYPE_NUL_STRING))
		return "";
	return mnl_attr_get_str(value);
}

static int keep_attr(const struct nlattr *attr, void *data)
{
	struct rdmt_nl_object *object = data;

	if (mnl_attr_get_type(attr) < RDMA_NLDEV_ATTR_MAX)
		object->attrs[mnl_attr_get_type(attr)] = attr;
	return MNL_CB_OK;
}

/* Takes a device from RDMA_NLDEV_CMD_RES_GET, and a kind such as "qp". */
static __u32 rdmt_nl_resource_count(const struct rdmt_nl_object *device, const char *kind)
{
	const struct nlattr *summary = device->attrs[RDMA_NLDEV_ATTR_RES_SUMMARY], *entry;

	if (!summary)
		return 0;
	mnl_attr_for_each_nested(entry, summary) {
		struct rdmt_nl_object row = {};
		const struct nlattr *count;

		mnl_attr_parse_nested(entry, keep_attr, &row);
		count = row.attrs[RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR];
		if (count && !mnl_attr_validate(count, MNL_TYPE_U64) &&
		    !strcmp(rdmt_nl_text(&row, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME), kind))
			return mnl_attr_get_u64(count);
	}
	return 0;
}

static int visit_resource(const struct nlattr *entry, void *data)
{
	const struct rdmt_nl_query *query = data;
	struct rdmt_nl_object resource = {};

	mnl_attr_parse_nested(entry, keep_attr, &resource);
	query->visit(query->context, &resource);
	return MNL_CB_OK;
}

static int visit_message(const struct nlmsghdr *message, void *data)
{
	const struct rdmt_nl_query *query = data;
	struct rdmt_nl_object object = {};

	mnl_attr_parse(message, 0, keep_attr, &object);
	if (!query->table)
		query->visit(query->context, &object);
	else if (object.attrs[query->table])
		mnl_attr_parse_nested(object.attrs[query->table], visit_resource, data);
	return query->stop && *query->stop ? MNL_CB_STOP : MNL_CB_OK;
}

/* Visits each object. Returns false, with errno set, if the list is incomplete. */
static bool rdmt_nl_list(const struct rdmt_nl_query *query)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
	__u32 buffer[BUFFER_SIZE / sizeof(__u32)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int result = MNL_CB_ERROR, error;

	if (!socket)
		return false;
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, query->command);
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	if (query->table)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, query->device_index);
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) > 0) {
		do {
			ssize_t size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

			result = size < 0 ? MNL_CB_ERROR :
				 mnl_cb_run(buffer, size, 0, 0, visit_message, (void *)query);
		} while (result == MNL_CB_OK);
	}
	error = errno;
	mnl_socket_close(socket);
	errno = error;
	return result == MNL_CB_STOP;
}

/* Beyond any serial that the module gives, and still exact as a number in JSON. */
#define NETLINK_SERIALS		(1ULL << 52)
#define QP_SERIALS		(1ULL << 31)
#define DEVICE_INDEX_SHIFT	32
#define DEVICE_INDEX_MASK	0xfffff

/* No header has rdma_cm's states, but netlink gives their numbers to every program. */
enum { STATE_CONNECT = 5, STATE_DISCONNECT = 6, STATE_LISTEN = 8 };

/* As in rdma/ib.h, which is not among the kernel's headers for programs. */
struct ib_address {
	__u16 family;
	__be16 pkey;
	__be32 flow_info;
	__u8 gid[16];
	__be64 service_id;
};

struct listing {
	struct rdmt_kernel_ids *ids;
	__u32 device_index;
	const char *device_name;
};

static __u64 serial_of(__u32 device_index, __u32 number)
{
	return NETLINK_SERIALS | (__u64)(device_index & DEVICE_INDEX_MASK) << DEVICE_INDEX_SHIFT |
	       number;
}

__u64 rdmt_kernel_qp_serial(__u32 device_index, __u32 qpn)
{
	return serial_of(device_index, QP_SERIALS | qpn);
}

/* Returns the family. */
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

static void add_id(void *context, const struct rdmt_nl_object *object)
{
	const struct listing *listing = context;
	struct rdmt_kernel_ids *ids = listing->ids;
	__u32 state = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_STATE);
	__u32 port_space = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_PS);
	const char *module = rdmt_nl_text(object, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	__u32 number = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_CM_IDN);
	struct rdmatrace_conn *conn;
	struct rdmt_kernel_id *id;

	if (state != STATE_CONNECT && state != STATE_DISCONNECT && state != STATE_LISTEN)
		return;
	ids->ids = array_grow(ids->ids, ids->count, sizeof(*id));
	id = &ids->ids[ids->count++];
	id->dev_port = rdmt_nl_number(object, RDMA_NLDEV_ATTR_PORT_INDEX);
	/* A listener on all addresses shows once on each device, without a port. */
	if (id->dev_port)
		snprintf(id->dev, sizeof(id->dev), "%s", listing->device_name);

	conn = &id->conn;
	conn->serial = cpu_to_le64(serial_of(listing->device_index, number));
	conn->src_family = read_address(object->attrs[RDMA_NLDEV_ATTR_RES_SRC_ADDR], conn->src,
					&conn->sport);
	if (state != STATE_LISTEN)
		conn->dst_family = read_address(object->attrs[RDMA_NLDEV_ATTR_RES_DST_ADDR],
						conn->dst, &conn->dport);
	conn->qpn = cpu_to_le32(rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_LQPN));
	conn->pid = cpu_to_le32(rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_PID));
	memcpy(conn->owner, module, strnlen(module, sizeof(conn->owner)));
	conn->flags = RDMATRACE_CONN_PARTIAL;
	if (port_space == RDMA_PS_UDP || port_space == RDMA_PS_IPOIB)
		conn->flags |= RDMATRACE_CONN_DATAGRAM;
	if (state != STATE_CONNECT)
		conn->milestones = cpu_to_le32(state == STATE_LISTEN ? RDMATRACE_DID_LISTEN :
								       RDMATRACE_DISCONNECTED);
}

static void list_or_warn(const struct rdmt_nl_query *query)
{
	if (!rdmt_nl_list(query))
		rdmt_report("cannot ask RDMA netlink (%s), so %s", strerror(errno),
			    "connections that are older than the module may be missing");
}

static void add_ids_of_device(void *context, const struct rdmt_nl_object *device)
{
	struct listing listing = {
		context, rdmt_nl_number(device, RDMA_NLDEV_ATTR_DEV_INDEX),
		rdmt_nl_text(device, RDMA_NLDEV_ATTR_DEV_NAME),
	};

	list_or_warn(&(struct rdmt_nl_query){
		RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID, listing.device_index,
		add_id, &listing, NULL,
	});
}

struct rdmt_kernel_ids rdmt_kernel_ids_list(void)
{
	struct rdmt_kernel_ids ids = {};

	/* Opening the socket would load ib_core on a machine that does without it. */
	if (!access("/sys/class/infiniband", F_OK))
		list_or_warn(&(struct rdmt_nl_query){
			RDMA_NLDEV_CMD_GET, .visit = add_ids_of_device, .context = &ids,
		});
	return ids;
}

/* QPs */

static __u32 device_of(const struct rdmt_kernel_id *id)
{
	return le64_to_cpu(id->conn.serial) >> DEVICE_INDEX_SHIFT & DEVICE_INDEX_MASK;
}

static int by_device_and_qp(const void *left, const void *right)
{
	const struct rdmt_kernel_id *a = left, *b = right;
	__u64 x = (__u64)device_of(a) << 32 | le32_to_cpu(a->conn.qpn);
	__u64 y = (__u64)device_of(b) << 32 | le32_to_cpu(b->conn.qpn);

	return (x > y) - (x < y);
}

static void note_qp(void *context, const struct rdmt_nl_object *qp)
{
	const struct listing *listing = context;
	struct rdmt_kernel_id *id, wanted = { .conn = {
		.serial = cpu_to_le64((__u64)listing->device_index << DEVICE_INDEX_SHIFT),
		.qpn = cpu_to_le32(rdmt_nl_number(qp, RDMA_NLDEV_ATTR_RES_LQPN)),
	} };

	id = bsearch(&wanted, listing->ids->ids, listing->ids->count, sizeof(*id),
		     by_device_and_qp);
	if (!id || !id->conn.qpn || id->conn.milestones ||
	    rdmt_nl_number(qp, RDMA_NLDEV_ATTR_RES_STATE) != RDMT_QP_STATE_RTS)
		return;
	id->conn.milestones = cpu_to_le32(RDMATRACE_ESTABLISHED);
	id->conn.remote_qpn = cpu_to_le32(rdmt_nl_number(qp, RDMA_NLDEV_ATTR_RES_RQPN));
}

/* rdma_cm has one state from the request until the close, even for an id that has failed. */
void rdmt_kernel_ids_check_qps(struct rdmt_kernel_ids *ids,
			       const struct rdmt_input_request *request)
{
	struct listing listing = { ids, .device_index = UINT32_MAX };

	if (ids->count)
		qsort(ids->ids, ids->count, sizeof(*ids->ids), by_device_and_qp);
	for (const struct rdmt_kernel_id *id = ids->ids; id != ids->ids + ids->count; id++) {
		if (!id->conn.qpn || id->conn.milestones || device_of(id) == listing.device_index ||
		    rdmt_request_spares(request, id->dev))
			continue;
		listing.device_index = device_of(id);
		list_or_warn(&(struct rdmt_nl_query){
			RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP, listing.device_index,
			note_qp, &listing, NULL,
		});
	}
}

/* Owners */

/* Reads the rest of the file's first line that begins with @start. */
static bool read_proc(__u32 pid, const char *file, const char *start, char *value, size_t size)
{
	char text[256];
	bool found = false;
	FILE *stream;

	snprintf(text, sizeof(text), "/proc/%u/%s", pid, file);
	stream = fopen(text, "re");
	if (!stream)
		return false;
	while (!found && fgets(text, sizeof(text), stream))
		found = !strncmp(text, start, strlen(start));
	fclose(stream);
	if (found)
		snprintf(value, size, "%.*s", (int)strcspn(text + strlen(start), "\n"),
			 text + strlen(start));
	return found;
}

void rdmt_kernel_id_name_owner(struct rdmt_kernel_id *id)
{
	char leader[16];

	/* Netlink gives the thread that made the id. */
	if (!id->conn.pid ||
	    !read_proc(le32_to_cpu(id->conn.pid), "status", "Tgid:", leader, sizeof(leader)))
		return;
	id->conn.pid = cpu_to_le32(strtoul(leader, NULL, 10));
	read_proc(le32_to_cpu(id->conn.pid), "comm", "", id->conn.owner, sizeof(id->conn.owner));
}

/* Of enum ib_qp_type. A driver's own are mlx5's DC and EFA's SRD, which are reliable too. */
enum { TYPE_RC = 2, TYPE_UC = 3, TYPE_XRC_INI = 9, TYPE_XRC_TGT = 10, TYPE_DRIVER = 0xff };

struct device_listing {
	void (*visit)(void *context, const struct rdmt_kernel_device *device);
	void *context;
};

struct qp_listing {
	const struct rdmt_qp_visitor *visitor;
	enum rdmt_listed result;
	bool stop;
};

bool rdmt_qp_is_connected(unsigned int type, unsigned int state)
{
	return (type == TYPE_RC || type == TYPE_UC || type == TYPE_XRC_INI ||
		type == TYPE_XRC_TGT || type == TYPE_DRIVER) &&
	       state >= RDMT_QP_STATE_RTR && state < RDMT_QP_STATE_ERR;
}

static void visit_device(void *context, const struct rdmt_nl_object *object)
{
	const struct device_listing *listing = context;

	listing->visit(listing->context, &(struct rdmt_kernel_device){
		rdmt_nl_number(object, RDMA_NLDEV_ATTR_DEV_INDEX),
		rdmt_nl_text(object, RDMA_NLDEV_ATTR_DEV_NAME),
		rdmt_nl_resource_count(object, "qp"),
	});
}

bool rdmt_kernel_devices_list(void (*visit)(void *context, const struct rdmt_kernel_device *device),
			      void *context)
{
	struct device_listing listing = { visit, context };

	/* Opening the socket would load ib_core on a machine that does without it. */
	if (access("/sys/class/infiniband", F_OK))
		return true;
	return rdmt_nl_list(&(struct rdmt_nl_query){
		RDMA_NLDEV_CMD_RES_GET, .visit = visit_device, .context = &listing,
	});
}

static void visit_qp(void *context, const struct rdmt_nl_object *object)
{
	struct qp_listing *listing = context;
	const struct rdmt_qp_visitor *visitor = listing->visitor;
	__u32 type = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_TYPE);
	__u32 state = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_STATE);
	const struct rdmt_kernel_qp qp = {
		.port = rdmt_nl_number(object, RDMA_NLDEV_ATTR_PORT_INDEX),
		.qpn = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_LQPN),
		.remote_qpn = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_RQPN),
		.pid = rdmt_nl_number(object, RDMA_NLDEV_ATTR_RES_PID),
		.connected = rdmt_qp_is_connected(type, state),
	};

	if (listing->stop)
		return;
	if (!visitor->visit(visitor->context, &qp))
		listing->result = RDMT_LISTED_ENOUGH;
	else if (rdmt_monotonic_ns() > visitor->deadline_ns)
		listing->result = RDMT_LISTED_TOO_SLOWLY;
	listing->stop = listing->result != RDMT_LISTED_ALL;
}

enum rdmt_listed rdmt_kernel_qps_list(__u32 device_index, const struct rdmt_qp_visitor *visitor)
{
	struct qp_listing listing = { .visitor = visitor };
	const struct rdmt_nl_query query = {
		RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP, device_index, visit_qp, &listing,
		&listing.stop,
	};

	if (rdmt_monotonic_ns() > visitor->deadline_ns)
		return RDMT_LISTED_TOO_SLOWLY;
	return rdmt_nl_list(&query) ? listing.result : RDMT_LISTING_FAILED;
}
