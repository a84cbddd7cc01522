// SPDX-License-Identifier: GPL-2.0
/* Hands the events of a device, a port or a CQ to each end that depends on it. */
#include "conns/track/track.h"

/* How long the removal of a device can take. */
#define REMOVAL_NS	(60 * RDMT_NS_PER_SECOND)

/* A connection can outlast many outages, so its clue keeps the last one before its QP failed. */
static void note_link(struct end *end, bool up, uint64_t now)
{
	const struct clue *earlier = end_clue(end, CLUE_PORT_DOWN);
	bool was_up = !earlier || earlier->link_up_ns;
	struct clue *clue;

	if (up == was_up || (!up && end_broke_ns(end)))
		return;
	clue = end_get_clue(end, CLUE_PORT_DOWN, now);
	if (!up)
		clue->mono_ns = now;
	clue->link_up_ns = up ? now : 0;
}

/* The record of a link's return is a routine one, and so can be missing where its loss is not. */
static struct span latest_outage(const struct load *load, const struct port *port, uint64_t now)
{
	uint64_t from_ns = port->down_since_ns;

	if (!from_ns)
		return port->outage;
	if (!load->has_routine || gaps_overlap(&load->lost, from_ns, now))
		return (struct span){ from_ns, from_ns };
	return (struct span){ from_ns, 0 };
}

/* Adds a dev.event to what is known of its device's health. */
static void note_health(struct dev_health *health, const struct rdmatrace_dev_event *body,
			uint64_t now)
{
	unsigned int which = le32_to_cpu(body->event), code = le16_to_cpu(body->code);

	if (which == RDMT_DEV_DEVICE_FATAL)
		health->failed_ns = now;
	/* A device that comes back after a reset has a new history. */
	if (which == RDMATRACE_DEVICE_ADD)
		*health = (struct dev_health){};
	if (!rdmt_dev_event_is_fault(which) || which == RDMATRACE_CABLE_UNPLUGGED)
		return;
	if (!health->first_ns || now > health->fault.last_ns + FAULT_LASTS_NS)
		*health = (struct dev_health){ .first_ns = now, .event = which, .code = code };
	health->fault.last_ns = now;
	health->fault.is_grave |= rdmt_fault_is_grave(which, code);
}

/* Gives the end its device's latest faults. Those that come after it has broken explain nothing. */
static bool take_faults(struct end *end)
{
	const struct dev_health *health = &end_dev(end)->health;
	struct clue *clue;

	if ((end_broke_ns(end) && end_broke_ns(end) < health->first_ns) ||
	    end_clue(end, CLUE_DEVICE_FAILED))
		return false;
	clue = end_get_clue(end, CLUE_ADAPTER_FAULT, health->first_ns);
	clue->mono_ns = health->first_ns;
	clue->codes.dev_event = health->event;
	clue->codes.reason = health->code;
	clue->fault = health->fault;
	return true;
}

/* Only the record of a failure, a kill or a close may be left of a connection that is hours old. */
void outages_catch_up(struct end *end)
{
	uint64_t from_ns = end_is(end, RDMATRACE_CONN_PARTIAL) ? 0 : end_connected_ns(end);
	const struct dev_name *dev = end_dev(end);
	const struct port *port = port_of_end(end);
	struct span outage;

	if (!dev || !end_was_connected(end))
		return;
	if (dev->health.fault.last_ns > from_ns)
		take_faults(end);
	/* The record of the device's return may be missing, so an end of unknown age needs more. */
	if (dev->health.failed_ns > from_ns &&
	    (from_ns || end->qp_destroyed_by_another || reached(&end->now, RDMATRACE_FAILED) ||
	     end->last_ns < dev->health.failed_ns + REMOVAL_NS))
		end_get_clue(end, CLUE_DEVICE_FAILED, dev->health.failed_ns);
	if (!port || !reached(&end->now, RDMATRACE_FAILED | RDMATRACE_OWNER_KILLED))
		return;
	outage = latest_outage(end->load, port, end->last_ns);
	if (outage.from_ns > from_ns)
		end_get_clue(end, CLUE_PORT_DOWN, outage.from_ns)->link_up_ns = outage.to_ns;
}

static bool uses_cq(const struct end *end, uint32_t cqn)
{
	return end->has_cqns && (end->cqns[0] == cqn || end->cqns[1] == cqn);
}

static bool uses_gid(const struct end *end, const struct rdmatrace_gid *entry)
{
	if (!end->direct || !rdmt_path_has(&end->direct->path, RDMATRACE_QP_SGID))
		return false;
	return end->direct->path.gid_index == le16_to_cpu(entry->index) &&
	       !memcmp(end->direct->path.sgid, entry->gid, sizeof(entry->gid));
}

/* Gives an end the clue of its port's event. Returns false if the event does not concern it. */
static bool apply_event(struct end *end, const struct port *port, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *body = event->body;
	unsigned int which = le32_to_cpu(body->event);
	uint64_t now = record_ns(event);

	if (end->ended_ns || (port && !end_is_on(end, port)))
		return false;
	/* A handshake has rules of its own, so only its time line shows that the link went down. */
	if (!end_was_connected(end))
		return which == RDMT_DEV_PORT_ERR && !end_is_over(end);
	if (which == RDMATRACE_CABLE_UNPLUGGED) {
		end_get_clue(end, CLUE_CABLE_UNPLUGGED, now)->mono_ns = now;
		return true;
	}
	if (rdmt_dev_event_is_fault(which))
		return take_faults(end);
	switch (which) {
	case RDMT_DEV_DEVICE_FATAL:
		return end_get_clue(end, CLUE_DEVICE_FAILED, now);
	case RDMT_DEV_CQ_ERR:
		return body->has_cqn && uses_cq(end, le32_to_cpu(body->cqn)) &&
		       end_get_clue(end, CLUE_CQ_ERROR, now);
	case RDMATRACE_GID_DELETE:
		return uses_gid(end, &body->gid) && end_get_clue(end, CLUE_GID_DELETED, now);
	default:	/* PORT_ERR or PORT_ACTIVE */
		note_link(end, /* up= */ which == RDMT_DEV_PORT_ACTIVE, now);
		return true;
	}
}

/*
 * The same for the removal of its device, which is recorded after it has destroyed the QPs of
 * processes. Only direct ends need this, because an rdma_cm id gets an event of its own.
 */
static bool apply_removal(struct end *end, const struct rdmt_event *event)
{
	struct clue *clue;

	if (!end->direct || !end->qp_destroyed_by_another ||
	    end->ended_ns + REMOVAL_NS < record_ns(event))
		return false;
	clue = end_get_clue(end, CLUE_DEVICE_REMOVED, end->ended_ns);
	if (event->conn) {
		clue->remover.pid = le32_to_cpu(event->conn->pid);
		memcpy(clue->remover.name, event->conn->owner, sizeof(clue->remover.name));
	}
	return true;
}

/* Moves the open ends and the ports of a device to the number of its new name. */
static void rename_device(struct load *load, const char *old_name, uint16_t dev)
{
	uint16_t old = load_dev(load, old_name, strnlen(old_name, RDMATRACE_DEV_LEN));
	struct port *port;

	if (!old || old == dev)
		return;
	load->devs[dev - 1].health = load->devs[old - 1].health;
	for (struct end *end = NULL; (end = load_next_end(load, end, load->last_ns));)
		if (end->dev == old && !end->ended_ns)
			end->dev = dev;
	/* An earlier device of the new name keeps its ports, because its ends may yet be judged. */
	for (port = load->ports; port; port = port->next)
		if (port->dev == dev)
			return;
	for (port = load->ports; port; port = port->next)
		if (port->dev == old)
			port->dev = dev;
}

void outages_note(struct tracker *tracker, struct load *load, const struct port *port,
		  const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *body = event->body;
	uint16_t dev = load_dev(load, event->dev, event->dev_len);
	bool removed = le32_to_cpu(body->event) == RDMATRACE_DEVICE_REMOVE;
	uint64_t since_ns = record_ns(event) - (removed ? REMOVAL_NS : 0);

	if (!dev)
		return;
	note_health(&load->devs[dev - 1].health, body, record_ns(event));
	switch (le32_to_cpu(body->event)) {
	case RDMATRACE_DEVICE_RENAME:
		rename_device(load, body->old_dev, dev);
		break;
	case RDMATRACE_DEVICE_REMOVE:
	case RDMATRACE_GID_DELETE:
	case RDMT_DEV_PORT_ERR:
	case RDMT_DEV_PORT_ACTIVE:
	case RDMT_DEV_DEVICE_FATAL:
	case RDMT_DEV_CQ_ERR:
	case RDMATRACE_FIRMWARE_FAULT ... RDMATRACE_PCIE_ERROR:
		for (struct end *end = NULL; (end = load_next_end(load, end, since_ns));) {
			if (end->dev != dev)
				continue;
			if (removed ? apply_removal(end, event) : apply_event(end, port, event)) {
				timeline_note_from_device(end, event);
				tracker->touched(tracker, end);
			}
		}
		break;
	default:
		break;
	}
}
