// SPDX-License-Identifier: GPL-2.0
/*
 * Follows IPoIB's connections in connected mode, which are called links here. IPoIB keeps each in a
 * private struct, which is the context of both its ib_cm id and its QP. ib_cm's events name neither
 * the QP nor the interface, so we cache those under that struct's address.
 */
#include <linux/seq_file.h>

#include "base/base.h"
#include "conn/conn.h"
#include "format.h"
#include "probes/ipoib/interface.h"
#include "probes/probes.h"

#define LINKS	7000

struct link {
	const void *interface;	/* the interface's context; only compared */
	u32 qpn;
	u8 rx_state;		/* IPoIB's state for a receiving link, as we infer it */
	bool receiving;		/* the peer has connected; IPoIB sends on another link */
	bool handler_closes;	/* IPoIB's ib_cm handler makes the next move to ERR */
};

static struct rdmt_cache links;

/* Copies the link with this context from the cache, or gives all zeros if it is not there. */
static void get_link(const void *context, struct link *link)
{
	if (!rdmt_cache_get(&links, context, link))
		memset(link, 0, sizeof(*link));
}

static void describe_qp(struct link *link, const struct ib_qp *qp,
			const struct rdmt_interface *interface)
{
	link->interface = interface->context;
	link->qpn = qp->qp_num;
	/* IPoIB gives a receiving link one CQ for both queues, and a sending link two. */
	link->receiving = qp->send_cq == qp->recv_cq;
}

u32 rdmt_ipoib_link_qpn(const void *context)
{
	struct link link;

	get_link(context, &link);
	return link.qpn;
}

/* Caches a link that is older than the probes, when one of its packets is seen. */
void rdmt_ipoib_cache_link(const struct ib_qp *qp, const struct rdmt_interface *interface)
{
	struct link link;

	get_link(qp->qp_context, &link);
	if (link.qpn)
		return;
	describe_qp(&link, qp, interface);
	rdmt_cache_put(&links, qp->qp_context, &link);
}

/*
 * Follows a change of state of a QP, if it is a link's. IPoIB's own state for a receiving link is
 * private, but can be inferred from these changes. It is LIVE from the start, and ERROR once
 * anything but IPoIB's ib_cm handler moves the QP to ERR.
 */
void rdmt_ipoib_qp_modified(const struct ib_qp *qp, enum ib_qp_state state)
{
	struct rdmt_interface *interface;
	struct link link = {};

	rcu_read_lock();
	interface = rdmt_interface_of_qp(qp);
	if (!interface || qp->qp_type != IB_QPT_RC)
		goto out;

	if (state == IB_QPS_INIT) {
		/*
		 * Until the REP is sent, only the ib_cm handler knows of the QP,
		 * and so can close it.
		 */
		link.handler_closes = true;
		link.rx_state = RDMATRACE_RX_LIVE;
	} else {
		get_link(qp->qp_context, &link);
	}
	describe_qp(&link, qp, interface);
	if (state == IB_QPS_ERR) {
		if (!link.handler_closes)
			link.rx_state = RDMATRACE_RX_ERROR;
		link.handler_closes = false;
	}
	rdmt_cache_put(&links, qp->qp_context, &link);
out:
	rcu_read_unlock();
}

/* Completes an ipoib.event record from the link and its interface, and writes it. */
static void record_event(struct rdmt_conn *conn, struct rdmt_record *record,
			 struct rdmatrace_ipoib_event *body, const struct link *link,
			 const struct ib_device *device)
{
	const struct rdmt_interface *interface;

	rcu_read_lock();
	interface = link->interface ? rdmt_interface_of_context(link->interface) :
				      rdmt_only_interface_of(device, record->port);
	if (interface) {
		memcpy(body->netdev, interface->name, sizeof(body->netdev));
		body->netns = cpu_to_le32(interface->netns);
		record->port = record->port ?: interface->port;
		if (conn)
			conn->state.info.netns = body->netns;
	}
	rcu_read_unlock();

	body->qpn = cpu_to_le32(link->qpn);
	body->receiving = link->receiving;
	body->rx_state = link->receiving ? link->rx_state : RDMATRACE_RX_UNKNOWN;
	record->type = RDMATRACE_IPOIB_EVENT;
	record->dev = device->name;
	record->body = body;
	record->body_size = sizeof(*body);
	rdmt_conn_record(conn, RDMATRACE_GROUP_IPOIB, record);
}

static struct rdmatrace_ipoib_event cm_body(enum rdmatrace_ipoib_kind kind,
					    const struct ib_cm_id *cm_id)
{
	return (struct rdmatrace_ipoib_event){
		.kind = kind,
		.local_id = cpu_to_le32(be32_to_cpu(cm_id->local_id)),
		.remote_id = cpu_to_le32(be32_to_cpu(cm_id->remote_id)),
		.cm_state = READ_ONCE(cm_id->state),
	};
}

void rdmt_ipoib_message_sent(struct rdmt_conn *conn, const struct ib_cm_id *cm_id, u32 port,
			     bool reply)
{
	struct rdmatrace_ipoib_event body = cm_body(reply ? RDMATRACE_IPOIB_REP_SENT :
							    RDMATRACE_IPOIB_REQ_SENT, cm_id);
	struct rdmt_record record = { .port = port };
	struct link link;

	get_link(cm_id->context, &link);
	link.receiving = reply;
	link.handler_closes = false;
	rdmt_cache_put(&links, cm_id->context, &link);
	record_event(conn, &record, &body, &link, cm_id->device);
}

void rdmt_ipoib_cm_event(struct rdmt_conn *conn, const struct ib_cm_id *cm_id,
			 const struct ib_cm_event *event, u32 port, bool error, bool receiving)
{
	struct rdmatrace_ipoib_event body = cm_body(RDMATRACE_IPOIB_CM_EVENT, cm_id);
	struct rdmt_record record = { .port = port, .error = error };
	const struct rdmt_interface *interface;
	struct link link = {};

	body.event = event->event;
	if (event->event == IB_CM_REQ_RECEIVED) {
		/* The id's context is still that of the listener, which is the network device. */
		rcu_read_lock();
		interface = rdmt_interface_of_netdev(cm_id->context);
		link.interface = interface ? interface->context : NULL;
		rcu_read_unlock();
	} else {
		get_link(cm_id->context, &link);
	}
	link.receiving = receiving;

	if (receiving &&
	    (event->event == IB_CM_DREQ_RECEIVED || event->event == IB_CM_REJ_RECEIVED)) {
		link.handler_closes = true;
		rdmt_cache_put(&links, cm_id->context, &link);
	}
	record_event(conn, &record, &body, &link, cm_id->device);
}

static int on_rx_qp_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_event *event = rdmt_argument(regs, 0);
	const struct ib_qp *qp = event->element.qp;
	struct rdmatrace_ipoib_event body = {
		.kind = RDMATRACE_IPOIB_QP_EVENT,
		.event = event->event,
	};
	struct rdmt_record record = { .error = rdmt_dev_event_is_error(event->event) };
	const struct rdmt_interface *interface;
	struct rdmt_conn spare __uninitialized, *conn;
	struct rdmt_qp_info info;
	struct link link;

	get_link(qp->qp_context, &link);
	rcu_read_lock();
	interface = rdmt_interface_of_qp(qp);
	if (interface)
		describe_qp(&link, qp, interface);
	rcu_read_unlock();

	rdmt_describe_qp(&info, qp);
	conn = rdmt_qp_lock(&info, &spare);
	body.local_id = conn->state.info.local_id;
	body.remote_id = conn->state.info.remote_id;
	record_event(conn, &record, &body, &link, qp->device);
	rdmt_conn_unlock(conn);

	if (event->event == IB_EVENT_QP_LAST_WQE_REACHED) {
		link.rx_state = RDMATRACE_RX_FLUSH;
		rdmt_cache_put(&links, qp->qp_context, &link);
	}
	return 0;
}

static int on_destroy_qp(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_qp *qp = rdmt_argument(regs, 0);

	if (qp->qp_type == IB_QPT_RC && qp->qp_context)
		rdmt_cache_forget(&links, qp->qp_context);
	return 0;
}

static struct rdmt_probe probes[] = {
	{ RDMT_IB_IPOIB, "ipoib_cm_rx_event_handler", "ipoib.event", .on_call = on_rx_qp_event },
	{ RDMT_IB_CORE, "ib_destroy_qp_user", "ipoib.event(qpn)", .on_call = on_destroy_qp },
};

const struct rdmt_layer rdmt_ipoib_link_layer = {
	RDMT_PROBES(probes),
	RDMT_CACHE(links, LINKS, sizeof(struct link)),
};

void rdmt_ipoib_show_links(struct seq_file *file)
{
	const struct rdmt_interface *interface;
	struct link link;
	u32 slot;

	for (slot = 0; slot < rdmt_cache_capacity(&links); slot++) {
		if (!rdmt_cache_get_slot(&links, slot, &link) || !link.qpn)
			continue;
		interface = rdmt_interface_of_context(link.interface);
		if (interface)
			rdmt_ipoib_show_qp(file, link.qpn, interface->name,
					   link.receiving ? "mode=CM side=rx" : "mode=CM side=tx");
	}
}
