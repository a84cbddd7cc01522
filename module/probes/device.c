// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events of devices, ports and queues, and devices that come and go. */
#include <linux/seq_file.h>

#include "probes.h"

enum { PROBE_ALL_QPS };

#define ERRORS (BIT(IB_EVENT_CQ_ERR) | BIT(IB_EVENT_QP_FATAL) | BIT(IB_EVENT_QP_REQ_ERR) | \
		BIT(IB_EVENT_QP_ACCESS_ERR) | BIT(IB_EVENT_PATH_MIG_ERR) | \
		BIT(IB_EVENT_DEVICE_FATAL) | BIT(IB_EVENT_PORT_ERR) | BIT(IB_EVENT_SRQ_ERR) | \
		BIT(IB_EVENT_WQ_FATAL))

#define OF_A_PORT (BIT(IB_EVENT_PORT_ACTIVE) | BIT(IB_EVENT_PORT_ERR) | \
		   BIT(IB_EVENT_LID_CHANGE) | BIT(IB_EVENT_PKEY_CHANGE) | \
		   BIT(IB_EVENT_SM_CHANGE) | BIT(IB_EVENT_CLIENT_REREGISTER) | \
		   BIT(IB_EVENT_GID_CHANGE))

static bool is_among(u32 event, unsigned long events)
{
	return event < BITS_PER_LONG && events & BIT(event);
}

bool rdmt_device_event_is_error(u32 event)
{
	return is_among(event, ERRORS) || event == RDMATRACE_DEVICE_REMOVE;
}

/* Drivers fill in the events, and two of the probed functions are ib_core's own affair. */
static void record_event(struct rdmt_conn *conn, const struct ib_device *device, u32 port,
			 u32 event, u32 qpn)
{
	struct rdmatrace_dev_event body = { .event = cpu_to_le32(event), .qpn = cpu_to_le32(qpn) };
	char name[RDMATRACE_DEV_LEN];
	struct rdmt_record record = {
		.type = RDMATRACE_DEV_EVENT,
		.error = rdmt_device_event_is_error(event),
		.dev = rdmt_peek(&name, &device->name) ? name : NULL,
		.port = port,
		RDMT_BODY(body),
	};

	rdmt_conn_record(conn, RDMATRACE_GROUP_DEV, &record);
}

static int on_event(struct kprobe *probe, struct pt_regs *regs)
{
	struct ib_event event;

	if (rdmt_peek(&event, rdmt_argument(regs, 0)))
		record_event(NULL, event.device,
			     is_among(event.event, OF_A_PORT) ? event.element.port_num : 0,
			     event.event, 0);
	return 0;
}

static int on_qp_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	const struct ib_qp *qp = event->element.qp;
	struct rdmt_conn spare __uninitialized, *conn = rdmt_qp_lock(qp, &spare);

	record_event(conn, qp->device, qp->port, event->event, qp->qp_num);
	rdmt_conn_unlock(conn);
	return 0;
}

static int record_change(struct pt_regs *regs, enum rdmatrace_dev_change change)
{
	struct rdmt_conn actor = {};

	rdmt_owner_from_current(&actor.info);
	record_event(&actor, rdmt_argument(regs, 0), 0, change, 0);
	return 0;
}

static int on_add(struct kprobe *probe, struct pt_regs *regs)
{
	return record_change(regs, RDMATRACE_DEVICE_ADD);
}

static int on_remove(struct kprobe *probe, struct pt_regs *regs)
{
	return record_change(regs, RDMATRACE_DEVICE_REMOVE);
}

struct rdmt_probe rdmt_device_probes[] = {
	[PROBE_ALL_QPS] = { RDMT_IB_CORE, "__ib_qp_event_handler", "dev.event(all-qps)",
			    .on_call = on_qp_event, .optional = true },
	{ RDMT_IB_UVERBS, "ib_uverbs_qp_event_handler", "dev.event(user-qps)",
	  .on_call = on_qp_event, .instead_of = &rdmt_device_probes[PROBE_ALL_QPS] },
	{ RDMT_IB_UVERBS, "ib_uverbs_cq_event_handler", "dev.event", .on_call = on_event },
	{ RDMT_IB_UVERBS, "ib_uverbs_srq_event_handler", "dev.event", .on_call = on_event },
	/* Unlike ib_dispatch_event(), this sees RoCE's GID changes. */
	{ RDMT_IB_CORE, "ib_dispatch_event_clients", "dev.event", .on_call = on_event },
	/* Every way to register or unregister a device passes these, while it has its name. */
	{ RDMT_IB_CORE, "ib_cache_setup_one", "dev.event", .on_call = on_add },
	{ RDMT_IB_CORE, "ib_cache_cleanup_one", "dev.event", .on_call = on_remove },
	{}
};

void rdmt_device_show_unseen(struct seq_file *file)
{
	if (rdmt_device_probes[PROBE_ALL_QPS].error)
		seq_puts(file, "unseen: events of kernel QPs; this kernel has no common hook for them\n");
	else
		seq_puts(file, "unseen: events of XRC target QPs\n");
}
