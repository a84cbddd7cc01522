// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/host.h"
#include "host/ports.h"
#include "protocol.h"
#include "util/util.h"

#define OVER	(RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED | RDMATRACE_DID_DESTROY | \
		 RDMATRACE_FAILED)

/* Of enum ib_event_type. */
enum { EVENT_LID_CHANGE = 11, EVENT_PKEY_CHANGE = 12 };

enum news {
	NO_NEWS,
	QP_CONNECTED,
	QP_ENDED,	/* or failed */
	SOME_QP_ENDED,	/* which may never have been connected */
};

static struct rdmt_port *find(const struct rdmt_ports *ports, const struct rdmt_port_name *name)
{
	struct rdmt_port *port;

	rdmt_for_each_port(port, ports)
		if (!port->removed && port->name.number == name->number &&
		    !strcmp(port->name.dev, name->dev))
			return port;
	return NULL;
}

/* Returns NULL if there are too many. */
static struct rdmt_port *find_or_add(struct rdmt_ports *ports, const struct rdmt_port_name *name)
{
	struct rdmt_port *port = find(ports, name), *device;

	if (port || ports->count == RDMT_PORTS_MAX)
		return port;
	port = rdmt_alloc(1, sizeof(*port));
	port->name = *name;
	port->name.number = 0;
	device = find(ports, &port->name);
	port->name.number = name->number;
	port->spared = rdmt_request_spares(ports->request, name->dev);
	if (device) {
		port->spared |= device->spared;
		port->counters.from_zero = true;
		port->counters.read_ns = device->counters.read_ns;
	}
	ports->all = array_grow(ports->all, ports->count, sizeof(struct rdmt_port *));
	ports->all[ports->count++] = port;
	return port;
}

static void add_found(void *context, const struct rdmt_port_name *name)
{
	struct rdmt_port *port = find_or_add(context, name);

	if (port)
		port->unsure = true;
}

/* Adds those in sysfs. Any of them may have connected QPs. */
static void rdmt_ports_find(struct rdmt_ports *ports)
{
	rdmt_sysfs_visit_ports(add_found, ports);
	ports->search_owed = false;
}

/* The missing events may have been about any QP. */
static bool note_gap(struct rdmt_ports *ports)
{
	struct rdmt_port *port;

	ports->search_owed = true;
	rdmt_for_each_port(port, ports)
		port->states_owed |= port->busy;
	return true;
}

static void remove_device(struct rdmt_ports *ports, const char *dev)
{
	struct rdmt_port *port;

	rdmt_for_each_port(port, ports)
		port->removed |= !strcmp(port->name.dev, dev);
}

static bool note_device(struct rdmt_ports *ports, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *body = event->body;
	struct rdmt_port_name name = rdmt_port_of(event);
	struct rdmt_port *port;

	switch (le32_to_cpu(body->event)) {
	case RDMATRACE_DEVICE_ADD:
		remove_device(ports, name.dev);
		port = find_or_add(ports, &name);
		if (port)
			port->counters.read_ns = le64_to_cpu(event->header->mono_ns);
		return false;
	case RDMATRACE_DEVICE_REMOVE:
		remove_device(ports, name.dev);
		return true;
	case RDMATRACE_DEVICE_RENAME:
		rdmt_for_each_port(port, ports) {
			if (!port->removed)
				rdmt_port_follow_rename(&port->name, event);
			port->spared |= rdmt_request_spares(ports->request, port->name.dev);
		}
		return false;
	case EVENT_LID_CHANGE:
	case EVENT_PKEY_CHANGE:
		port = find(ports, &name);
		if (!port || !port->described)
			return false;
		port->description_owed = true;
		return true;
	default:
		return false;
	}
}

static enum news news_of(const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *modify = event->body;
	const struct rdmatrace_qp_error *error = event->body;
	const struct rdmatrace_conn *conn = event->conn;
	__u32 milestones = conn ? le32_to_cpu(conn->milestones) : 0;

	if (milestones & RDMATRACE_ESTABLISHED && !(conn->flags & RDMATRACE_CONN_DATAGRAM))
		return milestones & OVER ? QP_ENDED : QP_CONNECTED;
	switch (event->type) {
	case RDMATRACE_QP_MODIFY:
		if (modify->ret || !(le16_to_cpu(modify->fields) & RDMATRACE_QP_STATE))
			return NO_NEWS;
		if (rdmt_qp_is_connected(modify->qp_type, modify->qp_state))
			return QP_CONNECTED;
		if (modify->qp_state == RDMT_QP_STATE_ERR ||
		    modify->qp_state == RDMT_QP_STATE_RESET)
			return SOME_QP_ENDED;
		return NO_NEWS;
	case RDMATRACE_QP_ERROR:
		return rdmt_qp_is_connected(error->qp_type, RDMT_QP_STATE_RTS) ? QP_ENDED : NO_NEWS;
	case RDMATRACE_QP_DESTROY:
		return SOME_QP_ENDED;
	default:
		return NO_NEWS;
	}
}

static bool note_qp(struct rdmt_ports *ports, const struct rdmt_event *event)
{
	enum news news = news_of(event);
	struct rdmt_port_name name;
	struct rdmt_port *port;
	bool was_busy;

	if (news == NO_NEWS || !event->dev_len || !event->header->dev_port)
		return false;
	name = rdmt_port_of(event);
	port = find_or_add(ports, &name);
	if (!port || port->spared || (news == SOME_QP_ENDED && !port->busy))
		return false;
	was_busy = port->busy;
	port->busy = true;
	if (news == QP_CONNECTED)
		return !was_busy;
	port->qp_ended = true;
	port->states_owed = true;
	return true;
}

/* A call or a move to RTR that fails leaves no QP to sample, but its verdict needs the GIDs. */
static bool note_failed_try(struct rdmt_ports *ports, const struct rdmt_event *event)
{
	struct rdmt_port_name name = rdmt_port_of(event);
	struct rdmt_port *port;

	name.number = name.number ?: 1;
	port = find_or_add(ports, &name);
	if (!port || port->spared || port->described)
		return false;
	port->description_owed = true;
	return true;
}

/* Takes any event. Returns true if a sample should follow it soon. */
static bool rdmt_ports_note(struct rdmt_ports *ports, const struct rdmt_event *event)
{
	const struct rdmatrace_tracer *tracer = event->body;
	const struct rdmatrace_gap *gap = event->body;
	bool soon = false;

	if (event->type == RDMATRACE_LOST)
		return !gap->packets_only && note_gap(ports);
	if (event->type == RDMATRACE_TRACER_EVENT)
		return le32_to_cpu(tracer->event) == RDMATRACE_TRACER_EVENTS_CHANGED &&
		       note_gap(ports);
	if (event->type == RDMATRACE_DEV_EVENT)
		soon = note_device(ports, event);
	if (rdmt_event_failed(event) && rdmt_event_needs_port(event))
		soon |= note_failed_try(ports, event);
	return note_qp(ports, event) || soon;
}

static void rdmt_ports_forget_removed(struct rdmt_ports *ports)
{
	struct rdmt_port *port;
	size_t kept = 0;

	rdmt_for_each_port(port, ports) {
		if (port->removed)
			free(port);
		else
			ports->all[kept++] = port;
	}
	ports->count = kept;
}

static void rdmt_ports_free(struct rdmt_ports *ports)
{
	while (ports->count)
		free(ports->all[--ports->count]);
	free(ports->all);
}

/* A listing also fails when its device is being removed, so one failure proves nothing. */
#define FAILURES_MAX	3

struct round {
	struct rdmt_ports *ports;
	__u64 deadline_ns;
	bool for_peers;		/* the second pass, over the devices that nothing points at */
	bool any_owed;

	/* Of the device at hand. */
	const char *dev;
	bool every_qp;		/* or only until each port has shown a connected one */
	size_t unseen_ports;
	size_t qps;
};

static bool is_asked(const struct rdmt_port *port)
{
	return port->name.number && !port->spared && !port->removed;
}

static bool is_at_hand(const struct round *round, const struct rdmt_port *port)
{
	return is_asked(port) && !strcmp(port->name.dev, round->dev);
}

static bool rdmt_qp_states_wanted(const struct rdmt_ports *ports)
{
	const struct rdmt_port *port;

	rdmt_for_each_port(port, ports)
		if (is_asked(port) && (port->states_owed || port->unsure) &&
		    port->failed_listings < FAILURES_MAX)
			return true;
	return false;
}

static bool note_state(void *context, const struct rdmt_kernel_qp *qp)
{
	struct round *round = context;
	struct rdmt_port *port;

	round->qps++;
	if (!qp->connected || !round->unseen_ports)
		return true;
	rdmt_for_each_port(port, round->ports) {
		if (port->name.number == qp->port && !port->seen_connected &&
		    is_at_hand(round, port)) {
			port->seen_connected = true;
			round->unseen_ports--;
		}
	}
	return round->every_qp || round->unseen_ports;
}

static void conclude(const struct round *round, struct rdmt_port *port, enum rdmt_listed listed)
{
	if (listed == RDMT_LISTING_FAILED) {
		if (++port->failed_listings == FAILURES_MAX)
			rdmt_report("cannot list the QPs of %s (%s), so they are left alone",
				    round->dev, strerror(errno));
		return;
	}
	/* Other devices have used up the time, so its turn is still to come. */
	if (listed == RDMT_LISTED_TOO_SLOWLY && !round->qps)
		return;
	port->busy = port->seen_connected || listed != RDMT_LISTED_ALL;
	if (listed == RDMT_LISTED_ALL && round->every_qp)
		port->states_ns = rdmt_monotonic_ns();
	port->failed_listings = 0;
	port->states_owed = false;
	port->unsure = false;
}

static void ask_device(void *context, const struct rdmt_kernel_device *device)
{
	struct round *round = context;
	const struct rdmt_qp_visitor visitor = { note_state, round, round->deadline_ns };
	bool owed = false, unsure = false, busy = false;
	struct rdmt_port *port;
	enum rdmt_listed listed;

	round->dev = device->name;
	round->unseen_ports = 0;
	round->qps = 0;
	rdmt_for_each_port(port, round->ports) {
		if (!is_at_hand(round, port) || port->failed_listings >= FAILURES_MAX ||
		    port->listed)
			continue;
		owed |= port->states_owed;
		unsure |= port->unsure && !port->busy;
		busy |= port->busy;
		port->unsure &= !port->busy;
		port->seen_connected = false;
		round->unseen_ports++;
	}
	if (round->for_peers ? !busy : !owed && !unsure)
		return;
	round->any_owed |= owed;
	round->every_qp = owed || round->for_peers;
	listed = rdmt_kernel_qps_list(device->index, &visitor);
	rdmt_for_each_port(port, round->ports) {
		if (is_at_hand(round, port)) {
			conclude(round, port, listed);
			port->listed = true;
		}
	}
}

/* Takes at most RDMT_QP_LISTING_NS. Returns false, with errno set, if netlink does not answer. */
static bool rdmt_qp_states_ask(struct rdmt_ports *ports)
{
	struct round round = { ports, .deadline_ns = rdmt_monotonic_ns() + RDMT_QP_LISTING_NS };
	struct rdmt_port *port;
	bool others = false;

	rdmt_for_each_port(port, ports)
		port->listed = false;
	if (!rdmt_kernel_devices_list(ask_device, &round))
		return false;
	rdmt_for_each_port(port, ports) {
		if (!is_asked(port) || port->listed)
			continue;
		others |= port->busy;
		/* Netlink knows no such device. */
		port->failed_listings += port->states_owed || port->unsure;
	}
	/* The peer of a QP that has failed may be on another device of this host. */
	round.for_peers = true;
	return !round.any_owed || !others || rdmt_kernel_devices_list(ask_device, &round);
}

#define INTERVAL_NS	RDMT_NS_PER_SECOND
/* The kernel keeps a reading for 10 ms and up to a tick more, so an earlier one may be stale. */
#define CACHE_NS	(25 * RDMT_NS_PER_MS)
#define REMINDER_NS	(55 * RDMT_NS_PER_SECOND)
/* So much of the listings' savings is kept for when a counter shows a failure. */
#define RESERVE_NS	(2 * RDMT_NS_PER_SECOND)

struct rdmt_sampler {
	struct rdmt_ports ports;
	struct rdmt_made *made;
	struct rdmt_pace readings;
	struct rdmt_pace listings;
	__u64 start_ns;
	__u64 due_ns;
	__u64 fresh_ns;		/* from then on, a reading shows all that the events have told */
	bool without_netlink;
	bool finished;
};

static void tell_state(struct rdmt_sampler *sampler, struct rdmt_port *port,
		       enum rdmatrace_sampling_state state)
{
	struct rdmatrace_port_sampling body = { .state = state };

	port->told_ns = rdmt_monotonic_ns();
	port->covered = state == RDMATRACE_SAMPLING_ON;
	/* Nobody knows what happened since the last sample, so a failure vouches for no time. */
	body.since_ns = cpu_to_le64(state == RDMATRACE_SAMPLING_FAILED ? port->told_ns :
									 port->covered_since_ns);
	rdmt_made_add(sampler->made, &(struct rdmt_draft){
		RDMATRACE_PORT_SAMPLING, .dev = port->name.dev, .dev_port = port->name.number,
		.body = &body,
	});
}

/* A port that is not in sysfs gets time for the news of its new name or its removal to come. */
static void note_failed_read(struct rdmt_sampler *sampler, struct rdmt_port *port)
{
	__u64 now = rdmt_monotonic_ns();

	if (!rdmt_port_is_gone(errno)) {
		rdmt_report("cannot read the counters of %s/%u (%s), so it is no longer sampled",
			    port->name.dev, port->name.number, strerror(errno));
	} else if (!port->missed_ns || now - port->missed_ns < INTERVAL_NS) {
		port->missed_ns = port->missed_ns ?: now;
		return;
	}
	port->spared = true;
	tell_state(sampler, port, RDMATRACE_SAMPLING_FAILED);
}

static bool read_port(struct rdmt_sampler *sampler, struct rdmt_port *port,
		      enum rdmt_sample_kind kind)
{
	if (!rdmt_port_counters_read(&port->counters, &port->name, kind, &port->rises)) {
		note_failed_read(sampler, port);
		return false;
	}
	port->missed_ns = 0;
	return true;
}

struct rdmt_sampler *rdmt_sampler_start(const struct rdmt_input_request *request,
					struct rdmt_made *made)
{
	struct rdmt_sampler *sampler = rdmt_alloc(1, sizeof(*sampler));
	struct rdmt_port *port;

	*sampler = (struct rdmt_sampler){
		.ports.request = request,
		.made = made,
		/* In the long run: 10 a second, and a tenth of the time. */
		.readings = { 100 * RDMT_NS_PER_MS, 10, 3 * RDMT_NS_PER_SECOND, 0 },
		/* 2 a second, and a twentieth. */
		.listings = { 500 * RDMT_NS_PER_MS, 20, 10 * RDMT_NS_PER_SECOND, 0 },
		.start_ns = rdmt_monotonic_ns(),
	};
	rdmt_ports_find(&sampler->ports);
	rdmt_for_each_port(port, &sampler->ports)
		if (!port->spared && read_port(sampler, port, RDMT_SAMPLE_BASELINE))
			sampler->due_ns = sampler->start_ns;
	return sampler;
}

static void sample_by(struct rdmt_sampler *sampler, __u64 ns)
{
	if (!sampler->due_ns || ns < sampler->due_ns)
		sampler->due_ns = ns;
}

void rdmt_sampler_note(struct rdmt_sampler *sampler, const struct rdmt_event *event)
{
	__u64 ns = le64_to_cpu(event->header->mono_ns);

	if (ns < sampler->start_ns || !rdmt_ports_note(&sampler->ports, event))
		return;
	sample_by(sampler, ns + CACHE_NS);
	sampler->fresh_ns = ns + CACHE_NS;
}

__u64 rdmt_sampler_due_ns(const struct rdmt_sampler *sampler)
{
	if (!sampler->due_ns || sampler->finished)
		return 0;
	return sampler->due_ns > sampler->readings.paid_until_ns ? sampler->due_ns :
								   sampler->readings.paid_until_ns;
}

/* Returns true if a counter shows a failure. */
static bool read_counters(struct rdmt_sampler *sampler)
{
	__u64 begin_ns = rdmt_monotonic_ns();
	struct rdmt_port *port;
	bool failure = false;

	rdmt_for_each_port(port, &sampler->ports) {
		port->was_read = port->busy && !port->spared && !port->removed &&
				 read_port(sampler, port,
					   port->covered ? RDMT_SAMPLE_NEXT : RDMT_SAMPLE_FIRST);
		if (port->was_read && port->rises.error) {
			port->states_owed = true;
			failure = true;
		}
	}
	rdmt_pace_charge(&sampler->readings, begin_ns, rdmt_monotonic_ns());
	return failure;
}

static void ask_for_states(struct rdmt_sampler *sampler, bool urgent)
{
	__u64 begin_ns = rdmt_monotonic_ns();

	if (sampler->without_netlink || !rdmt_qp_states_wanted(&sampler->ports))
		return;
	if (!sampler->finished &&
	    begin_ns < sampler->listings.paid_until_ns + (urgent ? 0 : RESERVE_NS))
		return;
	sampler->without_netlink = !rdmt_qp_states_ask(&sampler->ports);
	if (sampler->without_netlink)
		rdmt_report("cannot ask RDMA netlink (%s), so only counters are sampled",
			    strerror(errno));
	rdmt_pace_charge(&sampler->listings, begin_ns, rdmt_monotonic_ns());
}

static void tell_rises(struct rdmt_sampler *sampler, const struct rdmt_port *port)
{
	const struct rdmt_rises *rises = &port->rises;
	const struct rdmatrace_port_counters body = {
		.since_ns = cpu_to_le64(rises->since_ns),
		.states_listed = port->states_ns > port->counters.read_ns,
	};

	rdmt_made_add(sampler->made, &(struct rdmt_draft){
		RDMATRACE_PORT_COUNTERS, rises->error, port->name.dev, port->name.number,
		.body = &body, .data = rises->counters,
		.data_size = rises->count * sizeof(*rises->counters),
	});
}

/* @stale: the latest event may not show in the sample yet. */
static void tell_sample(struct rdmt_sampler *sampler, struct rdmt_port *port, bool stale)
{
	bool counts = rdmt_port_has_hw_counters(&port->counters), begins = !port->covered;

	if (begins)
		port->covered_since_ns = port->rises.since_ns ?: port->counters.read_ns;
	if (port->rises.count)
		tell_rises(sampler, port);
	port->busy |= stale && port->qp_ended;
	if (counts && (begins || (port->qp_ended && !stale) ||
		       port->counters.read_ns > port->told_ns + REMINDER_NS))
		tell_state(sampler, port, RDMATRACE_SAMPLING_ON);
	if (counts && (!port->busy || sampler->finished))
		tell_state(sampler, port, RDMATRACE_SAMPLING_OFF);
	port->covered = port->busy && !sampler->finished;
	port->states_owed |= stale && port->qp_ended;
	port->qp_ended &= stale;
}

void rdmt_sampler_sample(struct rdmt_sampler *sampler)
{
	__u64 now = rdmt_monotonic_ns(), next_ns = now + INTERVAL_NS;
	bool stale = now < sampler->fresh_ns && !sampler->finished;
	struct rdmt_port *port;

	if (sampler->ports.search_owed)
		rdmt_ports_find(&sampler->ports);
	/* The states come first, so that a counter's record finds the failed QP known. */
	ask_for_states(sampler, read_counters(sampler));
	sampler->due_ns = stale ? sampler->fresh_ns : 0;
	rdmt_for_each_port(port, &sampler->ports) {
		bool dropped = port->spared || port->removed;

		if (port->covered && !port->was_read && (dropped || !port->busy) &&
		    rdmt_port_has_hw_counters(&port->counters))
			tell_state(sampler, port, RDMATRACE_SAMPLING_FAILED);
		if (dropped)
			continue;
		if (port->description_owed || (port->was_read && !port->described)) {
			rdmt_port_describe(&port->name, sampler->made);
			port->description_owed = false;
			port->described = true;
		}
		if (port->was_read)
			tell_sample(sampler, port, stale);
		/* A port that only the listing has shown to be busy is read at once. */
		if (port->busy)
			sample_by(sampler, port->was_read || port->missed_ns ? next_ns : now);
	}
	if (!sampler->without_netlink && rdmt_qp_states_wanted(&sampler->ports))
		sample_by(sampler, next_ns);
	rdmt_ports_forget_removed(&sampler->ports);
}

void rdmt_sampler_finish(struct rdmt_sampler *sampler)
{
	sampler->finished = true;
	rdmt_sampler_sample(sampler);
}

void rdmt_sampler_free(struct rdmt_sampler *sampler)
{
	if (sampler)
		rdmt_ports_free(&sampler->ports);
	free(sampler);
}
