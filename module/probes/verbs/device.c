// SPDX-License-Identifier: GPL-2.0
/*
 * Records what happens to devices: the asynchronous events of devices, ports and queues, and
 * devices that are added, removed or renamed.
 */
#include <linux/hash.h>
#include <linux/seq_file.h>
#include <rdma/ib_verbs.h>

#include "attach/attach.h"
#include "conn/conn.h"
#include "format.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"

enum { PROBE_ALL_QPS };

#define FAILED_CQ_BITS	8

/* The events whose element is a port number. */
#define OF_A_PORT (BIT(IB_EVENT_PORT_ACTIVE) | BIT(IB_EVENT_PORT_ERR) | \
		   BIT(IB_EVENT_LID_CHANGE) | BIT(IB_EVENT_PKEY_CHANGE) | \
		   BIT(IB_EVENT_SM_CHANGE) | BIT(IB_EVENT_CLIENT_REREGISTER) | \
		   BIT(IB_EVENT_GID_CHANGE))

static u32 port_of(const struct ib_event *event)
{
	bool of_a_port = event->event < BITS_PER_LONG && OF_A_PORT & BIT(event->event);

	return of_a_port ? event->element.port_num : 0;
}

void rdmt_record_dev_event(struct rdmt_conn *conn, const char *dev, u32 port,
			   const struct rdmatrace_dev_event *body)
{
	struct rdmt_record record = {
		.type = RDMATRACE_DEV_EVENT,
		.error = rdmt_dev_event_is_error(le32_to_cpu(body->event)),
		.dev = dev,
		.port = port,
		RDMT_BODY(*body),
	};

	rdmt_conn_record(conn, RDMATRACE_GROUP_DEV, &record);
}

/*
 * Writes a dev.event record. The device's name is read with rdmt_peek(), because drivers fill in
 * the events, and two of the probed functions are internal to ib_core.
 */
static void record_body(struct rdmt_conn *conn, const struct ib_device *device, u32 port,
			const struct rdmatrace_dev_event *body)
{
	char name[RDMATRACE_DEV_LEN];

	rdmt_record_dev_event(conn, rdmt_peek(&name, &device->name) ? name : NULL, port, body);
}

/* Like record_body(), for a plain event. @port is 0 if it is not about one. */
static void record_event(struct rdmt_conn *conn, const struct ib_device *device, u32 port,
			 u32 event)
{
	struct rdmatrace_dev_event body = { .event = cpu_to_le32(rdmt_event_number(event)) };

	record_body(conn, device, port, &body);
}

static int on_event(struct kprobe *probe, struct pt_regs *regs)
{
	struct ib_event event;

	if (!rdmt_peek(&event, rdmt_argument(regs, 0)))
		return 0;
	record_event(NULL, event.device, port_of(&event), event.event);
	/* An error entry has no time, but these two scans show if it is from an outage. */
	if (event.event == IB_EVENT_PORT_ERR || event.event == IB_EVENT_PORT_ACTIVE)
		rdmt_qp_scan_soon();
	return 0;
}

void rdmt_qp_record_event(const struct rdmt_qp_info *qp, unsigned int event)
{
	const struct rdmatrace_dev_event body = {
		.event = cpu_to_le32(rdmt_event_number(event)),
		.qpn = cpu_to_le32(qp->qpn),
	};
	struct rdmatrace_qp_error failure = { .source = RDMATRACE_FROM_EVENT, .event = event };
	struct rdmt_conn spare __uninitialized, *conn = rdmt_qp_lock(qp, &spare);
	bool exiting = rdmt_process_is_exiting(qp->task);

	rdmt_state_qp_event(&conn->state, event, exiting);
	rdmt_record_dev_event(conn, qp->dev, qp->port, &body);
	rdmt_conn_unlock(conn);
	if (!exiting && rdmt_dev_event_breaks_qp(event))
		rdmt_qp_record_failure(rdmt_qp_track(qp, RDMT_QP_MAYBE_GONE), qp, &failure);
}

static int on_qp_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	struct rdmt_qp_info info;

	rdmt_describe_qp(&info, event->element.qp);
	rdmt_qp_record_event(&info, event->event);
	return 0;
}

/*
 * True unless this CQ's error has been recorded lately. A driver may report a full CQ again for
 * each completion that it drops. A new CQ can have an old one's address, so its number and owner
 * are part of its identity.
 */
static bool is_first_error(const struct ib_cq *cq)
{
	static u64 failed[BIT(FAILED_CQ_BITS)];
	u64 identity = (unsigned long)cq * GOLDEN_RATIO_64;

	identity = (identity + (unsigned long)cq->res.task) * GOLDEN_RATIO_64 + cq->res.id;
	return xchg(&failed[hash_64(identity, FAILED_CQ_BITS)], identity) != identity;
}

static int on_cq_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	const struct ib_cq *cq = event->element.cq;
	struct rdmatrace_dev_event body = {
		.event = cpu_to_le32(event->event),
		.cqn = cpu_to_le32(cq->res.id),
		.has_cqn = cq->res.valid,
	};
	struct rdmt_conn owner = {};

	if (event->event == IB_EVENT_CQ_ERR && !is_first_error(cq))
		return 0;
	rdmt_owner_from_resource(&owner.state.info, &cq->res);
	record_body(&owner, cq->device, 0, &body);
	return 0;
}

/*
 * Takes the owner from the SRQ's protection domain, because not every kernel
 * tracks that of an SRQ.
 */
static int on_srq_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	const struct ib_srq *srq = event->element.srq;
	struct rdmt_conn owner = {};

	if (srq->pd)
		rdmt_owner_from_resource(&owner.state.info, &srq->pd->res);
	record_event(&owner, srq->device, 0, event->event);
	return 0;
}

static int on_wq_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	const struct ib_wq *wq = event->element.wq;
	struct rdmt_conn owner = {};

	if (wq->pd)
		rdmt_owner_from_resource(&owner.state.info, &wq->pd->res);
	record_event(&owner, wq->device, 0, event->event);
	return 0;
}

/* Records that the current task adds or removes the device in the first argument. */
static int record_change(struct pt_regs *regs, enum rdmatrace_dev_change change)
{
	struct rdmt_conn actor = {};

	rdmt_owner_from_current(&actor.state.info);
	record_event(&actor, rdmt_argument(regs, 0), 0, change);
	return 0;
}

static int on_add(struct kprobe *probe, struct pt_regs *regs)
{
	return record_change(regs, RDMATRACE_DEVICE_ADD);
}

static int on_remove(struct kprobe *probe, struct pt_regs *regs)
{
	rdmt_device_name_forget(rdmt_argument(regs, 0));
	return record_change(regs, RDMATRACE_DEVICE_REMOVE);
}

struct pending_rename {
	const struct ib_device *device;	/* outlives the call: the caller has a reference */
	char old_name[RDMATRACE_DEV_LEN];
};

static int enter_rename(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct pending_rename *pending = (void *)instance->data;

	pending->device = rdmt_argument(regs, 0);
	return !rdmt_peek(&pending->old_name, &pending->device->name);
}

/* Compares the names, since the result does not tell: the call also succeeds for the same name. */
static int leave_rename(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct pending_rename *pending = (void *)instance->data;
	struct rdmatrace_dev_event body = { .event = cpu_to_le32(RDMATRACE_DEVICE_RENAME) };
	char name[RDMATRACE_DEV_LEN];
	struct rdmt_record record = { .type = RDMATRACE_DEV_EVENT, .dev = name, RDMT_BODY(body) };
	struct rdmt_conn actor = {};

	if (!rdmt_peek(&name, &pending->device->name) ||
	    !strncmp(name, pending->old_name, sizeof(name)))
		return 0;
	rdmt_device_name_save(pending->device);
	strscpy(body.old_dev, pending->old_name, sizeof(body.old_dev));
	rdmt_owner_from_current(&actor.state.info);
	rdmt_conn_record(&actor, RDMATRACE_GROUP_DEV, &record);
	return 0;
}

static struct rdmt_probe event_probes[] = {
	[PROBE_ALL_QPS] = { RDMT_IB_CORE, "__ib_qp_event_handler", "dev.event(all-qps)",
			    .on_call = on_qp_event, .optional = true },
	{ RDMT_IB_UVERBS, "ib_uverbs_qp_event_handler", "dev.event(user-qps)",
	  .on_call = on_qp_event, .instead_of = &event_probes[PROBE_ALL_QPS] },
	{ RDMT_IB_UVERBS, "ib_uverbs_cq_event_handler", "dev.event", .on_call = on_cq_event },
	{ RDMT_IB_UVERBS, "ib_uverbs_srq_event_handler", "dev.event", .on_call = on_srq_event },
	{ RDMT_IB_UVERBS, "ib_uverbs_wq_event_handler", "dev.event", .on_call = on_wq_event },
	/* Unlike ib_dispatch_event(), this sees RoCE's GID changes. */
	{ RDMT_IB_CORE, "ib_dispatch_event_clients", "dev.event", .on_call = on_event },
	/* Every way to register or unregister a device passes these, while it has its name. */
	{ RDMT_IB_CORE, "ib_cache_setup_one", "dev.event", .on_call = on_add },
	{ RDMT_IB_CORE, "ib_cache_cleanup_one", "dev.event", .on_call = on_remove },
	{ RDMT_IB_CORE, "ib_device_rename", "dev.event", .on_entry = enter_rename,
	  .on_return = leave_rename, .data_size = sizeof(struct pending_rename) },
};

static void show_unseen(struct seq_file *file)
{
	seq_puts(file, "unseen: a driver's own move of a QP to ERR, until somebody asks for its state\n");
	if (event_probes[PROBE_ALL_QPS].error)
		seq_puts(file, "unseen: events of kernel QPs; this kernel has no common hook for them\n");
	else
		seq_puts(file, "unseen: events of XRC target QPs\n");
}

const struct rdmt_layer rdmt_device_layer = {
	RDMT_PROBES(event_probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
