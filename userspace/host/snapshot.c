// SPDX-License-Identifier: GPL-2.0
/*
 * Lists what is open now. The module's own snapshot has the ends in its table. Netlink adds the
 * ids and the connected QPs that are older than the module, or that found no room in the table.
 */
#include <unistd.h>

#include "host/sampler.h"

#define READ_SIZE		(1 << 20)

/* Serials for netlink's ends: beyond any that the module gives, and still exact in JSON. */
#define NETLINK_SERIALS		(1ULL << 52)
#define DEVICE_INDEX_SHIFT	32
#define DEVICE_INDEX_MASK	0xfffff
/* Sets a QP's number apart from the numbers of the device's ids. */
#define QP_NUMBERS		(1U << 31)

/* An id that the module's table holds, or a listener that netlink has shown already. */
struct known_id {
	struct hash_link link;
	bool is_followed;	/* false: the module met it late, and knows only that it exists */
};

struct snapshot {
	bool listeners_only;
	struct rdmt_kernel_objects kernel;	/* its ends are those that netlink adds */
	struct hash_table known_ids;
	struct hash_table known_qps;		/* those of the table, and of netlink's ids */
	struct hash_table device_counts;	/* how many known QPs each device has */

	/* In the worker that lists a device's QPs. */
	const struct rdmt_kernel_device *device;
	__u32 unknown_qps;			/* so many are still to come */
};

/* What the module knows */

static uint64_t hash_device(const char *dev)
{
	return hash_text(0, dev, RDMATRACE_DEV_LEN);
}

static void remember_qp(struct snapshot *snapshot, const char *dev, __le32 qpn)
{
	uint64_t hash = hash_device(dev);

	if (qpn && hash_set_add(&snapshot->known_qps, hash_number(hash, le32_to_cpu(qpn))))
		++*hash_counter(&snapshot->device_counts, hash);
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

static void remember_id(struct snapshot *snapshot, const struct rdmatrace_conn *conn)
{
	struct known_id *id = hash_get(&snapshot->known_ids, hash_id(conn), sizeof(*id));

	id->is_followed = !(conn->flags & RDMATRACE_CONN_PARTIAL) || conn->milestones;
}

bool rdmt_snapshot_read_module(struct record_queue *table)
{
	const struct rdmatrace_preamble *preamble;
	int fd = rdmt_debugfs_open_quietly("raw/snapshot");
	ssize_t got;

	if (fd < 0)
		return false;
	do {
		got = read(fd, record_queue_reserve(table, READ_SIZE), READ_SIZE);
		table->size += got > 0 ? got : 0;
	} while (got > 0 || (got < 0 && errno == EINTR));
	if (got < 0)
		rdmt_message("cannot read the module's snapshot: %s", strerror(errno));
	close(fd);
	if (got < 0 || table->size < RDMATRACE_MIN_SIZE_preamble)
		return false;
	preamble = (void *)table->bytes;
	table->at = le32_to_cpu(preamble->size);
	return table->at <= table->size && !(table->at % RDMATRACE_ALIGN);
}

/* Remembers the ends in the module's table, and copies its records to @copy unless that is NULL. */
static bool read_table(struct snapshot *snapshot, struct record_queue *copy)
{
	struct record_queue table = {};
	bool exists = rdmt_snapshot_read_module(&table);
	struct rdmt_item item;

	while (exists && record_queue_next(&table, &item)) {
		const struct rdmatrace_conn *conn = item.event.conn;

		if (copy)
			record_queue_copy(copy, item.event.header);
		if (item.event.type != RDMATRACE_CONN_OPEN || !conn)
			continue;
		if (!(conn->flags & RDMATRACE_CONN_DIRECT))
			remember_id(snapshot, conn);
		remember_qp(snapshot, rdmt_port_of(&item.event).dev, conn->qpn);
	}
	record_queue_free(&table);
	return exists;
}

/* What netlink adds */

static void warn_of_netlink(void)
{
	rdmt_message("cannot ask RDMA netlink (%s), so %s", strerror(errno),
		     "connections that are older than the module may be missing");
}

static void list_ids(struct rdmt_kernel_objects *kernel)
{
	if (!rdmt_netlink_add_devices(kernel))
		warn_of_netlink();
	for (size_t i = 0; i < kernel->device_count; i++)
		if (!rdmt_netlink_add_ids(kernel, &kernel->devices[i]))
			warn_of_netlink();
}

/* Leaves only the ids that add something to the module's records. */
static void drop_followed_ids(struct snapshot *snapshot)
{
	struct rdmt_kernel_objects *kernel = &snapshot->kernel;
	size_t kept = 0;

	for (size_t i = 0; i < kernel->end_count; i++) {
		const struct rdmt_kernel_end *end = &kernel->ends[i];
		const struct known_id *id = hash_first(&snapshot->known_ids, hash_id(&end->conn));
		bool listens = le32_to_cpu(end->conn.milestones) & RDMATRACE_DID_LISTEN;

		remember_qp(snapshot, end->device->name, end->conn.qpn);
		if ((id && id->is_followed) || (snapshot->listeners_only && !listens))
			continue;
		/* A listener on all addresses shows once on each device. */
		if (listens)
			remember_id(snapshot, &end->conn);
		kernel->ends[kept++] = *end;
	}
	kernel->end_count = kept;
}

static int by_device_and_qp(const void *left, const void *right)
{
	const struct rdmt_kernel_end *a = left, *b = right;

	return compare_numbers(a->device->index, b->device->index) ?:
	       compare_numbers(le32_to_cpu(a->conn.qpn), le32_to_cpu(b->conn.qpn));
}

/* Returns true for an id with a QP that is neither known to be connected, nor to be closed. */
static bool state_is_unknown(const struct rdmt_kernel_end *end)
{
	return end->conn.qpn && !end->conn.milestones;
}

static bool mark_if_established(void *data, const struct rdmt_kernel_qp *qp)
{
	const struct snapshot *snapshot = data;
	const struct rdmt_kernel_end wanted = {
		.conn.qpn = cpu_to_le32(qp->qpn), .device = snapshot->device,
	};
	struct rdmt_kernel_end *end = bsearch(&wanted, snapshot->kernel.ends,
					      snapshot->kernel.end_count, sizeof(*end),
					      by_device_and_qp);

	if (end && state_is_unknown(end) && qp->state == RDMT_QP_STATE_RTS) {
		end->conn.milestones = cpu_to_le32(RDMATRACE_ESTABLISHED);
		end->conn.remote_qpn = cpu_to_le32(qp->remote_qpn);
	}
	return true;
}

/*
 * Marks the device's ids whose QP is ready to send as established. rdma_cm cannot tell: it has one
 * state from the request until the close, even for an id that has failed. Returns false if the QPs
 * cannot be listed.
 */
static bool find_established_ids(struct snapshot *snapshot)
{
	const struct rdmt_kernel_objects *kernel = &snapshot->kernel;

	for (size_t i = 0; i < kernel->end_count; i++) {
		const struct rdmt_kernel_end *end = &kernel->ends[i];

		if (end->device == snapshot->device && state_is_unknown(end))
			return rdmt_netlink_visit_qps(end->device, /* port= */ 0, UINT64_MAX,
						      mark_if_established,
						      snapshot) != RDMT_LISTING_FAILED;
	}
	return true;
}

/*
 * Adds a process's connected QP as an end, unless it is known. Stops after the last unknown QP. The
 * kernel's own have the lowest numbers, so a device without old QPs is soon done.
 */
static bool add_if_unknown(void *data, const struct rdmt_kernel_qp *qp)
{
	struct snapshot *snapshot = data;
	struct rdmt_kernel_objects *kernel = &snapshot->kernel;
	struct rdmt_kernel_end *end;

	if (hash_first(&snapshot->known_qps,
		       hash_number(hash_device(snapshot->device->name), qp->qpn)))
		return true;
	if (rdmt_qp_is_connected(qp->type, qp->state) && qp->pid && qp->remote_qpn) {
		kernel->ends = array_grow(kernel->ends, kernel->end_count, sizeof(*end));
		end = &kernel->ends[kernel->end_count++];
		end->device = snapshot->device;
		end->number = QP_NUMBERS | qp->qpn;
		end->dev_port = qp->port;
		end->conn = (struct rdmatrace_conn){
			.flags = RDMATRACE_CONN_DIRECT | RDMATRACE_CONN_PARTIAL,
			.pid = cpu_to_le32(qp->pid),
			.milestones = cpu_to_le32(RDMATRACE_DID_CONNECT | RDMATRACE_ESTABLISHED),
			.qpn = cpu_to_le32(qp->qpn),
			.remote_qpn = cpu_to_le32(qp->remote_qpn),
		};
	}
	return --snapshot->unknown_qps;
}

/*
 * Adds, as direct ends, processes' connected QPs that neither an id nor the module accounts for.
 * Returns false if some may be missing.
 */
static bool add_old_qps(struct snapshot *snapshot)
{
	const struct rdmt_kernel_device *device = snapshot->device;
	uint64_t known = *hash_counter(&snapshot->device_counts, hash_device(device->name));
	enum rdmt_listed listed;

	if (!device->qp_count || snapshot->listeners_only)
		return true;
	snapshot->unknown_qps = device->qp_count;
	/* An id can outlive its QP, and then the counts prove nothing. */
	if (known < device->qp_count)
		snapshot->unknown_qps -= known;
	listed = rdmt_netlink_visit_qps(device, /* port= */ 0,
					rdmt_monotonic_ns() + RDMT_QP_LISTING_NS, add_if_unknown,
					snapshot);
	return listed == RDMT_LISTED_ALL || listed == RDMT_LISTED_ENOUGH;
}

static void add_open_record(struct record_queue *queue, struct rdmt_kernel_end *end)
{
	const struct rdmatrace_open body = { .source = RDMATRACE_OPEN_FROM_NETLINK };
	__u64 index = end->device->index & DEVICE_INDEX_MASK;
	struct rdmatrace_conn *conn = &end->conn;

	rdmt_worker_progress();
	conn->serial = cpu_to_le64(NETLINK_SERIALS | index << DEVICE_INDEX_SHIFT | end->number);
	/* Netlink gives the thread that made the id, but the module names the process. */
	rdmt_process_name(conn);
	record_queue_add(queue, &(struct record_parts){
		RDMATRACE_CONN_OPEN, .dev = end->dev_port ? end->device->name : "",
		.dev_port = end->dev_port, .conn = conn, .body = &body,
	});
}

/* Answers with a record for each end that netlink adds on the port's device. */
static int survey_ends(void *data, const struct rdmt_port_name *port, bool may_ask,
		       struct record_queue *answer)
{
	struct snapshot *snapshot = data;
	bool complete = true;

	snapshot->device = snapshot->kernel.devices;
	while (strcmp(snapshot->device->name, port->dev) != 0)
		snapshot->device++;
	if (may_ask)
		complete = find_established_ids(snapshot) && add_old_qps(snapshot);
	for (size_t i = 0; i < snapshot->kernel.end_count; i++)
		if (snapshot->kernel.ends[i].device == snapshot->device)
			add_open_record(answer, &snapshot->kernel.ends[i]);
	return complete ? 0 : EIO;
}

/* Runs the survey, whose ports it frees, and adds its records. Returns false if a device failed. */
static bool add_survey(struct record_queue *queue, const struct rdmt_survey *survey)
{
	struct record_queue answers = {};
	int error = rdmt_survey_run(survey, &answers);

	record_queue_move(queue, &answers);
	record_queue_free(&answers);
	free(survey->ports.all);
	return !error;
}

static void add_netlink_ends(struct record_queue *queue, const struct rdmt_input_request *request,
			     struct snapshot *snapshot)
{
	struct rdmt_kernel_objects *kernel = &snapshot->kernel;
	struct rdmt_port_name *devices = rdmt_alloc(kernel->device_count, sizeof(*devices));

	if (kernel->end_count)
		qsort(kernel->ends, kernel->end_count, sizeof(*kernel->ends), by_device_and_qp);
	for (size_t i = 0; i < kernel->device_count; i++)
		memcpy(devices[i].dev, kernel->devices[i].name, sizeof(devices[i].dev));
	if (!add_survey(queue, &(struct rdmt_survey){
			request, { devices, kernel->device_count }, survey_ends, snapshot }))
		rdmt_message("not all QPs could be listed, so %s",
			     "some that are older than the module may be missing");
}

/* The ports that are described */

/* A request for a listener can go to the wrong port, which only the ports' GIDs then show. */
bool rdmt_snapshot_needs_ports(const struct rdmt_event *event)
{
	return rdmt_event_needs_port(event) ||
	       (event->conn && le32_to_cpu(event->conn->milestones) & RDMATRACE_DID_LISTEN);
}

static int survey_description(void *data, const struct rdmt_port_name *port, bool may_ask,
			      struct record_queue *answer)
{
	(void)data;
	return may_ask ? rdmt_port_describe(port, answer) : 0;
}

/* Describes all ports, if that is @needed already or for a record in @queue. */
static void describe_ports(struct record_queue *queue, const struct rdmt_input_request *request,
			   bool needed)
{
	struct record_queue unread = *queue;
	struct rdmt_item item;

	while (!needed && record_queue_next(&unread, &item))
		needed = rdmt_snapshot_needs_ports(&item.event);
	if (needed)
		add_survey(queue, &(struct rdmt_survey){
			request, rdmt_sysfs_ports(), survey_description, NULL,
		});
}

/* Adds a record for each process that has an end in @queue, and whose main thread is held. */
static void add_holds(struct record_queue *queue)
{
	struct record_queue unread = *queue, holds = { .source = queue->source };
	struct hash_table seen = {};
	struct rdmt_item item;

	while (record_queue_next(&unread, &item)) {
		const struct rdmatrace_conn *conn = item.event.conn;
		struct rdmatrace_activity activity = {};
		struct rdmatrace_conn owner = {};
		struct rdmt_hold hold = {};

		if (item.event.type != RDMATRACE_CONN_OPEN || !conn || !conn->pid || !conn->qpn ||
		    !hash_set_add(&seen, rdmt_owner_key_of(conn)))
			continue;
		owner.pid = conn->pid;
		memcpy(owner.owner, conn->owner, sizeof(owner.owner));
		rdmt_process_look(&hold, le32_to_cpu(conn->pid), RDMT_LOOK_BACK);
		if (rdmt_hold_describe(&hold, &activity))
			rdmt_activity_add(&holds, &owner, &activity);
	}
	record_queue_move(queue, &holds);
	record_queue_free(&holds);
	hash_clear(&seen, free);
}

void rdmt_snapshot_take(struct record_queue *queue, const struct rdmt_input_request *request,
			bool with_ports)
{
	/* A listing of only new connections needs no old ones, but old listeners explain them. */
	bool listeners_only = request->snapshot == RDMT_SNAPSHOT_LAST && !request->history;
	struct snapshot snapshot = { .listeners_only = listeners_only };

	/* The table is read twice, so that an id that comes or goes meanwhile does not look old. */
	if (!read_table(&snapshot, /* copy= */ NULL))
		return;
	list_ids(&snapshot.kernel);
	read_table(&snapshot, listeners_only ? NULL : queue);

	drop_followed_ids(&snapshot);
	add_netlink_ends(queue, request, &snapshot);
	describe_ports(queue, request, with_ports);
	if (request->snapshot == RDMT_SNAPSHOT_LAST)
		add_holds(queue);

	free(snapshot.kernel.devices);
	free(snapshot.kernel.ends);
	hash_clear(&snapshot.known_ids, free);
	hash_clear(&snapshot.known_qps, free);
	hash_clear(&snapshot.device_counts, free);
}
