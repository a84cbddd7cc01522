// SPDX-License-Identifier: GPL-2.0
/*
 * A transfer that fails in a process leaves two traces: its port's error counters, and the state
 * of its QP. The sampler reads the counters. It also lists the QPs through netlink, which makes
 * the kernel query their states, and the module records those that have failed.
 *
 * The sampler follows the module's events, so that it leaves ports without a connected QP alone.
 * All times in this file are monotonic.
 */
#include <sys/queue.h>

#include "host/ports.h"

#define INTERVAL_NS	RDMT_NS_PER_SECOND
/* The kernel caches counters for 10 ms and up to a tick more, so an earlier read may be stale. */
#define CACHE_NS	(25 * RDMT_NS_PER_MS)
/* port.sampling is repeated so often while a port is sampled. */
#define REMINDER_NS	(55 * RDMT_NS_PER_SECOND)
/* So much of the listings' saved time is kept for when a counter shows a failure. */
#define RESERVE_NS	(2 * RDMT_NS_PER_SECOND)
/* A listing also fails when its device is being removed, so one failure proves nothing. */
#define FAILURES_MAX	3

#define ENDED_MILESTONES	(RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED | \
				 RDMATRACE_DID_DESTROY | RDMATRACE_FAILED)

/* Of enum ib_event_type. */
enum { EVENT_LID_CHANGE = 11, EVENT_PKEY_CHANGE = 12 };

struct port {
	TAILQ_ENTRY(port) link;
	struct rdmt_port_name name;	/* number 0 stands for a device that we saw being added */
	bool not_sampled;		/* because of --no-sample, or after a failed read */
	bool removed;			/* its device has gone; a new one may have the name */

	/* What is known of its QPs. */
	bool busy;			/* it had a connected QP, and no listing says otherwise */
	bool unsure;			/* it may have a connected QP that no event has shown */
	bool qp_ended;			/* since the last sample */
	bool listing_wanted;		/* a QP has ended or a counter rose since the last one */
	__u64 listed_ns;		/* when all its QPs were last listed */
	unsigned int failed_listings;	/* in a row */
	bool listed;			/* in the round of listings at hand */
	bool seen_connected;		/* likewise */

	/* Its counters. */
	struct rdmt_port_counters counters;
	struct rdmt_rises rises;	/* in the sample at hand */
	bool was_read;			/* likewise */
	__u64 missing_ns;		/* since when it is not in sysfs; 0: it is there */

	/* What has been recorded about it. */
	bool covered;			/* sampled without a break since covered_since_ns */
	__u64 covered_since_ns;
	__u64 state_recorded_ns;	/* the time of its last port.sampling */
	bool described;			/* by port.info */
	bool description_wanted;
};

struct rdmt_sampler {
	const struct rdmt_input_request *request;
	struct record_queue *queue;

	TAILQ_HEAD(, port) ports;
	size_t port_count;
	bool search_wanted;		/* events are missing, so look for ports in sysfs again */
	struct rdmt_pace readings;	/* of counters */
	struct rdmt_pace listings;	/* of QPs */
	__u64 start_ns;
	__u64 due_ns;			/* of the next sample; 0: none is planned */
	__u64 fresh_ns;			/* from then on, counters show all that events have told */
	bool without_netlink;
	bool finished;
};

#define for_each_port(port, sampler)	TAILQ_FOREACH(port, &(sampler)->ports, link)

/* The list of ports */

static struct port *find(const struct rdmt_sampler *sampler, const char *dev, unsigned int number)
{
	struct port *port;

	for_each_port(port, sampler)
		if (!port->removed && port->name.number == number && !strcmp(port->name.dev, dev))
			return port;
	return NULL;
}

/* Returns NULL if there are too many ports. */
static struct port *find_or_add(struct rdmt_sampler *sampler, const struct rdmt_port_name *name)
{
	struct port *port = find(sampler, name->dev, name->number), *new_device;

	if (port || sampler->port_count == RDMT_PORTS_MAX)
		return port;
	port = rdmt_alloc(1, sizeof(*port));
	port->name = *name;
	port->not_sampled = !rdmt_may_sample(sampler->request, name->dev);
	new_device = find(sampler, name->dev, 0);
	if (new_device) {
		port->not_sampled |= new_device->not_sampled;
		port->counters.from_zero = true;
		port->counters.read_ns = new_device->counters.read_ns;
	}
	TAILQ_INSERT_TAIL(&sampler->ports, port, link);
	sampler->port_count++;
	return port;
}

/* Adds the ports in sysfs. Any of them may have connected QPs. */
static void search_ports(struct rdmt_sampler *sampler)
{
	struct rdmt_port_list found = rdmt_sysfs_ports();

	for (size_t i = 0; i < found.count; i++) {
		struct port *port = find_or_add(sampler, &found.all[i]);

		if (port)
			port->unsure = true;
	}
	free(found.all);
	sampler->search_wanted = false;
}

/* Frees the ports that have been removed, or @all. */
static void forget_ports(struct rdmt_sampler *sampler, bool all)
{
	for (struct port *port = TAILQ_FIRST(&sampler->ports), *next; port; port = next) {
		next = TAILQ_NEXT(port, link);
		if (all || port->removed) {
			TAILQ_REMOVE(&sampler->ports, port, link);
			sampler->port_count--;
			free(port);
		}
	}
}

static bool is_sampled(const struct port *port)
{
	return port->name.number && !port->not_sampled && !port->removed;
}

/* Following events. Each note_*() returns true if a sample should follow the event soon. */

/* The missing events may have been about any port or QP. */
static bool note_gap(struct rdmt_sampler *sampler)
{
	struct port *port;

	sampler->search_wanted = true;
	for_each_port(port, sampler)
		port->listing_wanted |= port->busy;
	return true;
}

static void remove_device(struct rdmt_sampler *sampler, const char *dev)
{
	struct port *port;

	for_each_port(port, sampler)
		port->removed |= !strcmp(port->name.dev, dev);
}

static bool note_device(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *body = event->body;
	struct rdmt_port_name name = rdmt_port_of(event);
	struct port *port;

	switch (le32_to_cpu(body->event)) {
	case RDMATRACE_DEVICE_ADD:
		remove_device(sampler, name.dev);
		port = find_or_add(sampler, &name);
		if (port)
			port->counters.read_ns = record_ns(event);
		return false;
	case RDMATRACE_DEVICE_REMOVE:
		remove_device(sampler, name.dev);
		return true;
	case RDMATRACE_DEVICE_RENAME:
		for_each_port(port, sampler) {
			if (!port->removed)
				rdmt_port_follow_rename(&port->name, event);
			port->not_sampled |= !rdmt_may_sample(sampler->request, port->name.dev);
		}
		return false;
	case EVENT_LID_CHANGE:
	case EVENT_PKEY_CHANGE:
		port = find(sampler, name.dev, name.number);
		if (!port || !port->described)
			return false;
		port->description_wanted = true;
		return true;
	default:
		return false;
	}
}

enum qp_change {
	NO_CHANGE,
	QP_CONNECTED,
	QP_ENDED,	/* a connected QP was closed, or has failed */
	SOME_QP_ENDED,	/* the QP may never have been connected */
};

static enum qp_change qp_change_of(const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *modify = event->body;
	const struct rdmatrace_qp_error *error = event->body;
	const struct rdmatrace_conn *conn = event->conn;
	__u32 milestones = conn ? le32_to_cpu(conn->milestones) : 0;

	if (milestones & RDMATRACE_ESTABLISHED && !(conn->flags & RDMATRACE_CONN_DATAGRAM))
		return milestones & ENDED_MILESTONES ? QP_ENDED : QP_CONNECTED;
	switch (event->type) {
	case RDMATRACE_QP_MODIFY:
		if (modify->ret || !(le16_to_cpu(modify->fields) & RDMATRACE_QP_STATE))
			return NO_CHANGE;
		if (rdmt_qp_is_connected(modify->qp_type, modify->qp_state))
			return QP_CONNECTED;
		if (modify->qp_state == RDMT_QP_STATE_ERR ||
		    modify->qp_state == RDMT_QP_STATE_RESET)
			return SOME_QP_ENDED;
		return NO_CHANGE;
	case RDMATRACE_QP_ERROR:
		return rdmt_qp_is_connected(error->qp_type, RDMT_QP_STATE_RTS) ? QP_ENDED :
										 NO_CHANGE;
	case RDMATRACE_QP_DESTROY:
		return SOME_QP_ENDED;
	default:
		return NO_CHANGE;
	}
}

static bool note_qp(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	enum qp_change change = qp_change_of(event);
	struct rdmt_port_name name;
	struct port *port;
	bool was_busy;

	if (change == NO_CHANGE || !event->dev_len || !event->header->dev_port)
		return false;
	name = rdmt_port_of(event);
	port = find_or_add(sampler, &name);
	if (!port || port->not_sampled)
		return false;
	was_busy = port->busy;
	if (change == SOME_QP_ENDED && !was_busy)
		return false;
	port->busy = true;
	if (change == QP_CONNECTED)
		return !was_busy;
	port->qp_ended = true;
	port->listing_wanted = true;
	return true;
}

/* A call or a move to RTR that fails leaves no QP to sample, but its verdict needs the GIDs. */
static bool note_failed_call(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	struct rdmt_port_name name = rdmt_port_of(event);
	struct port *port;

	name.number = name.number ?: 1;
	port = find_or_add(sampler, &name);
	if (!port || port->not_sampled || port->described)
		return false;
	port->description_wanted = true;
	return true;
}

static bool note_event(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	const struct rdmatrace_tracer *tracer = event->body;
	const struct rdmatrace_gap *gap = event->body;
	bool soon = false;

	if (event->type == RDMATRACE_LOST)
		return !gap->packets_only && note_gap(sampler);
	if (event->type == RDMATRACE_TRACER_EVENT)
		return le32_to_cpu(tracer->event) == RDMATRACE_TRACER_EVENTS_CHANGED &&
		       note_gap(sampler);
	if (event->type == RDMATRACE_DEV_EVENT)
		soon = note_device(sampler, event);
	if (rdmt_event_failed(event) && rdmt_event_needs_port(event))
		soon |= note_failed_call(sampler, event);
	return note_qp(sampler, event) || soon;
}

static void sample_by(struct rdmt_sampler *sampler, __u64 ns)
{
	sampler->due_ns = rdmt_earlier(sampler->due_ns, ns);
}

void rdmt_sampler_note(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	__u64 ns = record_ns(event);

	if (ns < sampler->start_ns || !note_event(sampler, event))
		return;
	sampler->fresh_ns = ns + CACHE_NS;
	sample_by(sampler, sampler->fresh_ns);
}

/* Listing QPs */

/* The listing of one device's QPs. */
struct listing {
	struct rdmt_sampler *sampler;
	const char *dev;
	bool every_qp;		/* false: only until each port has shown a connected QP */
	size_t unseen_ports;	/* so many have yet to show one */
	size_t qp_count;
};

static bool is_listed_by(const struct listing *listing, const struct port *port)
{
	return is_sampled(port) && !strcmp(port->name.dev, listing->dev);
}

static bool listing_is_wanted(const struct rdmt_sampler *sampler)
{
	const struct port *port;

	for_each_port(port, sampler)
		if (is_sampled(port) && port->failed_listings < FAILURES_MAX &&
		    (port->listing_wanted || port->unsure))
			return !sampler->without_netlink;
	return false;
}

static bool visit_qp(void *data, const struct rdmt_kernel_qp *qp)
{
	struct listing *listing = data;
	struct port *port;

	listing->qp_count++;
	if (!rdmt_qp_is_connected(qp->type, qp->state) || !listing->unseen_ports)
		return true;
	port = find(listing->sampler, listing->dev, qp->port);
	if (port && is_sampled(port) && !port->seen_connected) {
		port->seen_connected = true;
		listing->unseen_ports--;
	}
	return listing->every_qp || listing->unseen_ports;
}

/* Updates a port by the result of its device's listing. */
static void conclude(const struct listing *listing, struct port *port, enum rdmt_listed listed)
{
	port->listed = true;
	if (listed == RDMT_LISTING_FAILED) {
		if (++port->failed_listings == FAILURES_MAX)
			rdmt_message("cannot list the QPs of %s (%s), so they are left alone",
				     listing->dev, strerror(errno));
		return;
	}
	/* Other devices have used up the time, so this one stays due. */
	if (listed == RDMT_LISTED_TOO_SLOWLY && !listing->qp_count)
		return;
	port->busy = port->seen_connected || listed != RDMT_LISTED_ALL;
	if (listed == RDMT_LISTED_ALL && listing->every_qp)
		port->listed_ns = rdmt_monotonic_ns();
	port->failed_listings = 0;
	port->listing_wanted = false;
	port->unsure = false;
}

/*
 * Lists the device's QPs if one of its ports needs that; @for_peers: if one is busy. Returns true
 * if the reason was a QP that has ended or a counter that rose.
 */
static bool list_device(struct rdmt_sampler *sampler, const struct rdmt_kernel_device *device,
			__u64 deadline_ns, bool for_peers)
{
	struct listing listing = { sampler, .dev = device->name };
	bool wanted = false, unsure = false, busy = false;
	enum rdmt_listed listed;
	struct port *port;

	for_each_port(port, sampler) {
		if (!is_listed_by(&listing, port) || port->failed_listings >= FAILURES_MAX ||
		    port->listed)
			continue;
		port->unsure &= !port->busy;
		port->seen_connected = false;
		wanted |= port->listing_wanted;
		unsure |= port->unsure;
		busy |= port->busy;
		listing.unseen_ports++;
	}
	if (for_peers ? !busy : !wanted && !unsure)
		return false;
	listing.every_qp = wanted || for_peers;
	listed = rdmt_netlink_visit_qps(device, deadline_ns, visit_qp, &listing);
	for_each_port(port, sampler)
		if (is_listed_by(&listing, port))
			conclude(&listing, port, listed);
	return wanted;
}

/* Does one round of listings, which takes at most RDMT_QP_LISTING_NS. */
static void list_devices(struct rdmt_sampler *sampler, const struct rdmt_kernel_objects *kernel)
{
	__u64 deadline_ns = rdmt_monotonic_ns() + RDMT_QP_LISTING_NS;
	bool may_have_failed = false;
	struct port *port;

	for_each_port(port, sampler)
		port->listed = false;
	for (size_t i = 0; i < kernel->device_count; i++)
		may_have_failed |= list_device(sampler, &kernel->devices[i], deadline_ns,
					       /* for_peers= */ false);
	/* A port that still waits for its listing is on a device that netlink does not know. */
	for_each_port(port, sampler)
		if (is_sampled(port) && !port->listed)
			port->failed_listings += port->listing_wanted || port->unsure;
	/* The peer of a QP that has failed may be on another device of this host. */
	for (size_t i = 0; may_have_failed && i < kernel->device_count; i++)
		list_device(sampler, &kernel->devices[i], deadline_ns, /* for_peers= */ true);
}

/* Lists QPs if that is wanted and the pace allows it. @urgent: a counter shows a failure. */
static void list_qps(struct rdmt_sampler *sampler, bool urgent)
{
	__u64 allowed_ns = sampler->listings.paid_until_ns + (urgent ? 0 : RESERVE_NS);
	__u64 begin_ns = rdmt_monotonic_ns();
	struct rdmt_kernel_objects kernel = {};

	if (!listing_is_wanted(sampler) || (begin_ns < allowed_ns && !sampler->finished))
		return;
	sampler->without_netlink = !rdmt_netlink_add_devices(&kernel);
	if (sampler->without_netlink)
		rdmt_message("cannot ask RDMA netlink (%s), so only counters are sampled",
			     strerror(errno));
	else
		list_devices(sampler, &kernel);
	free(kernel.devices);
	rdmt_pace_charge(&sampler->listings, begin_ns, rdmt_monotonic_ns());
}

/* Reading counters, and recording samples */

/* Only a driver's own counters show that a transfer has failed. */
static bool has_hw_counters(const struct port *port)
{
	return port->counters.count && !port->counters.all[0].standard;
}

/* Adds a port.sampling record. */
static void record_state(struct rdmt_sampler *sampler, struct port *port,
			 enum rdmatrace_sampling_state state)
{
	__u64 now = rdmt_monotonic_ns();
	/* Nobody knows what happened since the last sample, so a failure covers no time. */
	__u64 since_ns = state == RDMATRACE_SAMPLING_FAILED ? now : port->covered_since_ns;
	struct rdmatrace_port_sampling body = { .state = state, .since_ns = cpu_to_le64(since_ns) };

	port->state_recorded_ns = now;
	port->covered = state == RDMATRACE_SAMPLING_ON;
	record_queue_add(sampler->queue, &(struct record_parts){
		RDMATRACE_PORT_SAMPLING, now, .dev = port->name.dev, .dev_port = port->name.number,
		.body = &body,
	});
}

/* Adds a port.counters record. */
static void record_rises(struct rdmt_sampler *sampler, const struct port *port)
{
	const struct rdmt_rises *rises = &port->rises;
	const struct rdmatrace_port_counters body = {
		.since_ns = cpu_to_le64(rises->since_ns),
		.states_listed = port->listed_ns > port->counters.read_ns,
	};

	record_queue_add(sampler->queue, &(struct record_parts){
		RDMATRACE_PORT_COUNTERS, .error = rises->error, .dev = port->name.dev,
		.dev_port = port->name.number, .body = &body, .data = rises->counters,
		.data_size = rises->count * sizeof(*rises->counters),
	});
}

/* Returns false if the counters cannot be read. That ends the port's sampling, if it lasts. */
static bool read_port(struct rdmt_sampler *sampler, struct port *port, enum rdmt_sample_kind kind)
{
	if (rdmt_port_counters_read(&port->counters, &port->name, kind, &port->rises)) {
		port->missing_ns = 0;
		return true;
	}
	if (rdmt_port_is_gone()) {
		/* Wait one interval for the event that tells of its new name or its removal. */
		port->missing_ns = port->missing_ns ?: rdmt_monotonic_ns();
		if (rdmt_monotonic_ns() - port->missing_ns < INTERVAL_NS)
			return false;
	} else {
		rdmt_message("cannot read the counters of %s/%u (%s), so it is no longer sampled",
			     port->name.dev, port->name.number, strerror(errno));
	}
	port->not_sampled = true;
	record_state(sampler, port, RDMATRACE_SAMPLING_FAILED);
	return false;
}

/* Reads the counters of the busy ports. Returns true if one shows a failure. */
static bool read_counters(struct rdmt_sampler *sampler)
{
	__u64 begin_ns = rdmt_monotonic_ns();
	bool failure = false;
	struct port *port;

	for_each_port(port, sampler) {
		enum rdmt_sample_kind kind = port->covered ? RDMT_SAMPLE_NEXT : RDMT_SAMPLE_FIRST;

		port->was_read = port->busy && is_sampled(port) && read_port(sampler, port, kind);
		if (port->was_read && port->rises.error) {
			port->listing_wanted = true;
			failure = true;
		}
	}
	rdmt_pace_charge(&sampler->readings, begin_ns, rdmt_monotonic_ns());
	return failure;
}

/* Records what was read of a port. @stale: the counters may not show the latest event yet. */
static void record_sample(struct rdmt_sampler *sampler, struct port *port, bool stale)
{
	bool needs_reminder = port->counters.read_ns > port->state_recorded_ns + REMINDER_NS;
	bool shows_ending = port->qp_ended && !stale;
	bool begins = !port->covered, goes_on;

	if (begins)
		port->covered_since_ns = port->rises.since_ns ?: port->counters.read_ns;
	if (port->rises.count)
		record_rises(sampler, port);
	/* If a QP's ending may not show yet, the port is read and listed once more. */
	port->qp_ended &= stale;
	port->busy |= port->qp_ended;
	port->listing_wanted |= port->qp_ended;
	goes_on = port->busy && !sampler->finished;
	if (has_hw_counters(port)) {
		if (begins || shows_ending || needs_reminder)
			record_state(sampler, port, RDMATRACE_SAMPLING_ON);
		if (!goes_on)
			record_state(sampler, port, RDMATRACE_SAMPLING_OFF);
	}
	port->covered = goes_on;
}

/* Returns true if the port was being sampled, and that has ended without a last reading. */
static bool sampling_broke_off(const struct port *port)
{
	if (!port->covered || port->was_read || !has_hw_counters(port))
		return false;
	return !is_sampled(port) || !port->busy;
}

void rdmt_sampler_sample(struct rdmt_sampler *sampler)
{
	__u64 now = rdmt_monotonic_ns(), next_ns = now + INTERVAL_NS;
	bool stale = now < sampler->fresh_ns && !sampler->finished;
	struct port *port;

	if (sampler->search_wanted)
		search_ports(sampler);
	/* QPs are listed before counters are recorded, so that the failed QP is known by then. */
	list_qps(sampler, read_counters(sampler));
	sampler->due_ns = stale ? sampler->fresh_ns : 0;
	for_each_port(port, sampler) {
		if (sampling_broke_off(port))
			record_state(sampler, port, RDMATRACE_SAMPLING_FAILED);
		if (!is_sampled(port))
			continue;
		if (port->description_wanted || (port->was_read && !port->described)) {
			rdmt_port_describe(&port->name, sampler->queue);
			port->description_wanted = false;
			port->described = true;
		}
		if (port->was_read)
			record_sample(sampler, port, stale);
		/* A busy port is due in an interval, or at once if only the listing showed it. */
		if (port->busy)
			sample_by(sampler, port->was_read || port->missing_ns ? next_ns : now);
	}
	if (listing_is_wanted(sampler))
		sample_by(sampler, next_ns);
	forget_ports(sampler, /* all= */ false);
}

struct rdmt_sampler *rdmt_sampler_start(const struct rdmt_input_request *request,
					struct record_queue *queue)
{
	struct rdmt_sampler *sampler = rdmt_alloc(1, sizeof(*sampler));
	struct port *port;

	*sampler = (struct rdmt_sampler){
		.request = request,
		.queue = queue,
		.ports = TAILQ_HEAD_INITIALIZER(sampler->ports),
		/* In the long run at most 10 readings a second, in a tenth of the time. */
		.readings = { 100 * RDMT_NS_PER_MS, 10, 3 * RDMT_NS_PER_SECOND, 0 },
		/* At most 2 listings a second, in a twentieth of the time. */
		.listings = { 500 * RDMT_NS_PER_MS, 20, 10 * RDMT_NS_PER_SECOND, 0 },
		.start_ns = rdmt_monotonic_ns(),
	};
	search_ports(sampler);
	for_each_port(port, sampler)
		if (is_sampled(port) && read_port(sampler, port, RDMT_SAMPLE_BASELINE))
			sampler->due_ns = sampler->start_ns;
	return sampler;
}

__u64 rdmt_sampler_due_ns(const struct rdmt_sampler *sampler)
{
	__u64 allowed_ns = sampler->readings.paid_until_ns;

	if (!sampler->due_ns || sampler->finished)
		return 0;
	return sampler->due_ns > allowed_ns ? sampler->due_ns : allowed_ns;
}

void rdmt_sampler_finish(struct rdmt_sampler *sampler)
{
	sampler->finished = true;
	rdmt_sampler_sample(sampler);
}

void rdmt_sampler_free(struct rdmt_sampler *sampler)
{
	if (sampler)
		forget_ports(sampler, /* all= */ true);
	free(sampler);
}
