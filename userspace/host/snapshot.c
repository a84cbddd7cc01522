// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/host.h"
#include "host/ports.h"
#include "util/util.h"

struct device_count {
	struct hash_link link;
	__u32 qps;
};

struct search {
	struct rdmt_kernel_ids *ends;
	const struct rdmt_known_qps *known;
	const struct rdmt_input_request *request;
	const struct rdmt_kernel_device *device;
	__u32 unknown;		/* of its QPs, so many are still to come */
	__u64 deadline_ns;
	bool incomplete;
};

static uint64_t hash_device(const char *dev)
{
	return hash_bytes(0, dev, strnlen(dev, RDMATRACE_DEV_LEN));
}

static void rdmt_known_qps_add(struct rdmt_known_qps *known, const char *dev, __u32 qpn)
{
	uint64_t hash = hash_device(dev);
	struct device_count *count = hash_first(&known->devices, hash);

	if (!qpn || !hash_set_add(&known->qps, hash_number(hash, qpn)))
		return;
	if (!count) {
		count = rdmt_alloc(1, sizeof(*count));
		hash_add(&known->devices, &count->link, hash);
	}
	count->qps++;
}

static void rdmt_known_qps_free(struct rdmt_known_qps *known)
{
	hash_clear(&known->qps, free);
	hash_clear(&known->devices, free);
}

/* The kernel's own QPs have the lowest numbers, so a device without old ones is soon done. */
static bool add_if_unknown(void *context, const struct rdmt_kernel_qp *qp)
{
	struct search *search = context;
	const struct rdmt_kernel_device *device = search->device;
	struct rdmt_kernel_ids *ends = search->ends;
	struct rdmt_kernel_id *end;

	if (hash_first(&search->known->qps, hash_number(hash_device(device->name), qp->qpn)))
		return true;
	if (qp->connected && qp->pid && qp->remote_qpn) {
		ends->ids = array_grow(ends->ids, ends->count, sizeof(*end));
		end = &ends->ids[ends->count++];
		snprintf(end->dev, sizeof(end->dev), "%s", device->name);
		end->dev_port = qp->port;
		end->conn = (struct rdmatrace_conn){
			.serial = cpu_to_le64(rdmt_kernel_qp_serial(device->index, qp->qpn)),
			.flags = RDMATRACE_CONN_DIRECT | RDMATRACE_CONN_PARTIAL,
			.pid = cpu_to_le32(qp->pid),
			.milestones = cpu_to_le32(RDMATRACE_DID_CONNECT | RDMATRACE_ESTABLISHED),
			.qpn = cpu_to_le32(qp->qpn),
			.remote_qpn = cpu_to_le32(qp->remote_qpn),
		};
	}
	return --search->unknown;
}

static void search_device(void *context, const struct rdmt_kernel_device *device)
{
	struct search *search = context;
	const struct device_count *known = hash_first(&search->known->devices,
						      hash_device(device->name));
	const struct rdmt_qp_visitor visitor = { add_if_unknown, search, search->deadline_ns };
	enum rdmt_listed listed;

	if (!device->qp_count || rdmt_request_spares(search->request, device->name))
		return;
	search->device = device;
	search->unknown = device->qp_count;
	/* An id can outlive its QP, and then the counts prove nothing. */
	if (known && known->qps < device->qp_count)
		search->unknown -= known->qps;
	listed = rdmt_kernel_qps_list(device->index, &visitor);
	search->incomplete |= listed == RDMT_LISTED_TOO_SLOWLY || listed == RDMT_LISTING_FAILED;
}

/* Adds the others to @ends, as direct ends. It asks the drivers. */
static void rdmt_old_qps_list(struct rdmt_kernel_ids *ends, const struct rdmt_known_qps *known,
			      const struct rdmt_input_request *request)
{
	struct search search = {
		ends, known, request, .deadline_ns = rdmt_monotonic_ns() + RDMT_QP_LISTING_NS,
	};

	/* If netlink cannot be asked at all, the search for ids has said so. */
	if (rdmt_kernel_devices_list(search_device, &search) && search.incomplete)
		rdmt_report("not all QPs could be listed, so %s",
			    "some that are older than the module may be missing");
}

#define READ_SIZE	(1 << 20)

/* An id that the module's table holds, or that has been added to the snapshot. */
struct known_id {
	struct hash_link link;
	struct rdmatrace_conn conn;
};

/* What the module's table holds. */
struct known {
	struct hash_table ids;
	struct rdmt_known_qps qps;
};

/* Returns false if the module has no snapshot. */
static bool read_module(struct rdmt_made *snapshot)
{
	const struct rdmatrace_preamble *preamble;
	int fd = rdmt_debugfs_open_quietly("raw/snapshot");
	ssize_t got;

	*snapshot = (struct rdmt_made){};
	if (fd < 0)
		return false;
	do {
		got = read(fd, rdmt_made_reserve(snapshot, READ_SIZE), READ_SIZE);
		snapshot->size += got > 0 ? got : 0;
	} while (got > 0 || (got < 0 && errno == EINTR));
	if (got < 0)
		rdmt_report("cannot read the module's snapshot: %s", strerror(errno));
	close(fd);

	preamble = (void *)snapshot->bytes;
	if (got < 0 || snapshot->size < RDMATRACE_MIN_SIZE_preamble ||
	    le32_to_cpu(preamble->size) > snapshot->size ||
	    le32_to_cpu(preamble->size) % RDMATRACE_ALIGN) {
		rdmt_made_free(snapshot);
		return false;
	}
	snapshot->at = le32_to_cpu(preamble->size);
	return true;
}

static bool listens(const struct rdmatrace_conn *conn)
{
	return le32_to_cpu(conn->milestones) & RDMATRACE_DID_LISTEN;
}

/* The module and netlink have no name for an id in common, so its addresses stand for it. */
static uint64_t hash_id(const struct rdmatrace_conn *conn)
{
	uint64_t hash = hash_number(le16_to_cpu(conn->sport) << 8 |
				    (conn->flags & RDMATRACE_CONN_DATAGRAM),
				    (uint64_t)le16_to_cpu(conn->dport) << 32);

	return hash_bytes(hash_bytes(hash, conn->src, sizeof(conn->src)), conn->dst,
			  sizeof(conn->dst));
}

static void remember(struct hash_table *known, const struct rdmatrace_conn *conn)
{
	struct known_id *id = hash_first(known, hash_id(conn));

	if (!id) {
		id = rdmt_alloc(1, sizeof(*id));
		hash_add(known, &id->link, hash_id(conn));
	}
	id->conn = *conn;
}

static void note_open(struct known *known, const struct rdmt_event *event)
{
	if (!(event->conn->flags & RDMATRACE_CONN_DIRECT))
		remember(&known->ids, event->conn);
	rdmt_known_qps_add(&known->qps, rdmt_port_of(event).dev, le32_to_cpu(event->conn->qpn));
}

/* Notes the ends in the module's table, and copies its records to @copy unless that is NULL. */
static bool read_table(struct known *known, struct rdmt_made *copy)
{
	struct rdmt_made table;
	struct rdmt_item item;

	if (!read_module(&table))
		return false;
	while (rdmt_made_take(&table, &item)) {
		if (item.event.type == RDMATRACE_CONN_OPEN && item.event.conn)
			note_open(known, &item.event);
		if (copy)
			rdmt_made_copy(copy, item.event.header);
	}
	rdmt_made_free(&table);
	return true;
}

/* False for an id that the module met late, and of which it knows only that it exists. */
static bool is_followed(const struct known_id *id)
{
	return id && (!(id->conn.flags & RDMATRACE_CONN_PARTIAL) || id->conn.milestones);
}

static void add_id(struct rdmt_made *snapshot, const struct rdmt_kernel_id *id)
{
	const struct rdmatrace_open body = { .source = RDMATRACE_OPEN_FROM_NETLINK };

	rdmt_made_add(snapshot, &(struct rdmt_draft){
		RDMATRACE_CONN_OPEN, .dev = id->dev, .dev_port = id->dev_port, .conn = &id->conn,
		.body = &body,
	});
}

/* Leaves only the ids that would add something to the module's records. */
static void drop_followed(struct rdmt_kernel_ids *ids, struct hash_table *known,
			  bool listeners_only)
{
	size_t kept = 0;

	for (size_t i = 0; i < ids->count; i++) {
		const struct rdmt_kernel_id *id = &ids->ids[i];

		if (is_followed(hash_first(known, hash_id(&id->conn))) ||
		    (listeners_only && !listens(&id->conn)))
			continue;
		if (listens(&id->conn))
			remember(known, &id->conn);
		ids->ids[kept++] = *id;
	}
	ids->count = kept;
}

struct description {
	const struct rdmt_noted_ports *noted;
	const struct rdmt_input_request *request;
	struct rdmt_made *made;
};

/* True if @port is @wanted, or one of those that it stands for. */
static bool rdmt_port_is(const struct rdmt_port_name *port, const struct rdmt_port_name *wanted)
{
	return (!wanted->number || port->number == wanted->number) &&
	       !strcmp(port->dev, wanted->dev);
}

static bool is_noted(const struct rdmt_noted_ports *noted, const struct rdmt_port_name *port)
{
	for (size_t i = 0; i < noted->count; i++)
		if (rdmt_port_is(port, &noted->all[i]))
			return true;
	return false;
}

void rdmt_noted_ports_note(struct rdmt_noted_ports *noted, const struct rdmt_event *event)
{
	struct rdmt_port_name port;

	for (size_t i = 0; event->type == RDMATRACE_DEV_EVENT && i < noted->count; i++)
		rdmt_port_follow_rename(&noted->all[i], event);
	if (!rdmt_event_needs_port(event) || noted->count == RDMT_PORTS_MAX)
		return;
	port = rdmt_port_of(event);
	if (is_noted(noted, &port))
		return;
	noted->all = array_grow(noted->all, noted->count, sizeof(port));
	noted->all[noted->count++] = port;
}

static void describe_if_noted(void *context, const struct rdmt_port_name *port)
{
	const struct description *description = context;

	if (is_noted(description->noted, port) &&
	    !rdmt_request_spares(description->request, port->dev))
		rdmt_port_describe(port, description->made);
}

void rdmt_noted_ports_describe(const struct rdmt_noted_ports *noted,
			       const struct rdmt_input_request *request, struct rdmt_made *made)
{
	if (noted->count)
		rdmt_sysfs_visit_ports(describe_if_noted,
				       &(struct description){ noted, request, made });
}

void rdmt_noted_ports_free(struct rdmt_noted_ports *noted)
{
	free(noted->all);
}

bool rdmt_snapshot_take(struct rdmt_made *snapshot, const struct rdmt_input_request *request,
			bool listeners_only)
{
	struct known known = {};
	struct rdmt_kernel_ids ids;

	/* The table is read twice, so that an id that comes or goes meanwhile does not look old. */
	if (!read_table(&known, NULL))
		return false;
	ids = rdmt_kernel_ids_list();
	read_table(&known, listeners_only ? NULL : snapshot);

	for (size_t i = 0; i < ids.count; i++)
		rdmt_known_qps_add(&known.qps, ids.ids[i].dev, le32_to_cpu(ids.ids[i].conn.qpn));
	drop_followed(&ids, &known.ids, listeners_only);
	rdmt_kernel_ids_check_qps(&ids, request);
	if (!listeners_only)
		rdmt_old_qps_list(&ids, &known.qps, request);
	for (size_t i = 0; i < ids.count; i++) {
		rdmt_kernel_id_name_owner(&ids.ids[i]);
		add_id(snapshot, &ids.ids[i]);
	}
	free(ids.ids);
	hash_clear(&known.ids, free);
	rdmt_known_qps_free(&known.qps);
	return true;
}
