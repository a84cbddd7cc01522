// SPDX-License-Identifier: GPL-2.0
/* Hands the events of a device, a port or a CQ to each connection that depends on it. */
#include <string.h>

#include "conns/track/track.h"

/* How long the removal of a device can take. */
#define REMOVAL_NS	(60 * RDMT_NS_PER_SECOND)

/* A connection can outlast many outages. The last one before it fails is the one that counts. */
static void note_link(struct end *end, bool up, uint64_t now)
{
	const struct clue *earlier = end_clue(end, CLUE_PORT_DOWN);
	bool was_down = earlier && !earlier->link_up_ns;
	struct clue *clue;

	if (up != was_down || (!up && qp_failed_ns(end)))
		return;
	clue = end_get_clue(end, CLUE_PORT_DOWN, now);
	if (!up)
		clue->mono_ns = now;
	clue->link_up_ns = up ? now : 0;
}

static bool uses_cq(const struct end *end, const struct rdmatrace_dev_event *body)
{
	uint32_t cqn = le32_to_cpu(body->cqn);

	return body->has_cqn && end->has_cqns && (end->cqns[0] == cqn || end->cqns[1] == cqn);
}

static bool uses_gid(const struct end *end, const struct rdmatrace_dev_event *body)
{
	return end->direct && rdmt_path_has(&end->direct->path, RDMATRACE_QP_SGID) &&
	       end->direct->path.gid_index == le16_to_cpu(body->gid.index) &&
	       !memcmp(end->direct->path.sgid, body->gid.gid, sizeof(body->gid.gid));
}

/* Returns false if the event does not concern this end. */
static bool befall(struct end *end, const struct rdmatrace_dev_event *body, uint64_t now)
{
	switch (le32_to_cpu(body->event)) {
	case RDMT_DEV_PORT_ERR:
		note_link(end, false, now);
		return true;
	case RDMT_DEV_PORT_ACTIVE:
		note_link(end, true, now);
		return true;
	case RDMT_DEV_DEVICE_FATAL:
		end_get_clue(end, CLUE_DEVICE_FAILED, now);
		return true;
	case RDMT_DEV_CQ_ERR:
		return uses_cq(end, body) && end_get_clue(end, CLUE_CQ_ERROR, now);
	default:
		return uses_gid(end, body) && end_get_clue(end, CLUE_GID_DELETED, now);
	}
}

/* A device that goes first destroys the QPs of processes. Ids get an event of their own. */
static void remove_device(struct tracker *tracker, const struct load *load, uint16_t dev,
			  const struct rdmt_event *event)
{
	uint64_t now = le64_to_cpu(event->header->mono_ns);
	struct end *end;

	for_each_end_of(end, load) {
		struct clue *clue;

		if (end->dev != dev || !end->direct || !end->qp_destroyed_by_another ||
		    end->ended_ns + REMOVAL_NS < now)
			continue;
		clue = end_get_clue(end, CLUE_DEVICE_REMOVED, end->ended_ns);
		if (event->conn) {
			clue->remover.pid = le32_to_cpu(event->conn->pid);
			memcpy(clue->remover.name, event->conn->owner, sizeof(clue->remover.name));
		}
		timeline_note_outside(end, event);
		tracker_touch(tracker, end);
	}
}

static void rename_device(struct load *load, const char *old_name, uint16_t dev)
{
	uint16_t old = load_dev(load, old_name, strnlen(old_name, RDMATRACE_DEV_LEN));
	struct port **place = &load->ports, *port;
	struct end *end;

	if (!old || old == dev)
		return;
	for_each_end_of(end, load)
		if (end->dev == old && !end->ended_ns)
			end->dev = dev;
	/* An earlier device of the new name is gone, but its ends may still be judged. */
	for (; (port = *place); place = &port->next)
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
	uint16_t dev = event->dev_len ? load_dev(load, event->dev, event->dev_len) : 0;
	uint64_t now = le64_to_cpu(event->header->mono_ns);
	unsigned int which = le32_to_cpu(body->event);
	struct end *end;

	if (dev && which == RDMATRACE_DEVICE_RENAME)
		rename_device(load, body->old_dev, dev);
	if (dev && which == RDMATRACE_DEVICE_REMOVE)
		remove_device(tracker, load, dev, event);
	if (!dev || (which != RDMT_DEV_PORT_ERR && which != RDMT_DEV_PORT_ACTIVE &&
		     which != RDMT_DEV_DEVICE_FATAL && which != RDMT_DEV_CQ_ERR &&
		     which != RDMATRACE_GID_DELETE))
		return;
	for_each_end_of(end, load) {
		if (end->dev != dev || end->ended_ns ||
		    (port && !end_is_on(end, load, port)))
			continue;
		/* One that is still connecting has rules of its own, but its time line shows it. */
		if (end_was_connected(end) ? !befall(end, body, now) :
		    which != RDMT_DEV_PORT_ERR || end_is_over(end))
			continue;
		timeline_note_outside(end, event);
		tracker_touch(tracker, end);
	}
}
