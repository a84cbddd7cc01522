// SPDX-License-Identifier: GPL-2.0
/* Changes to queue pairs, from the kernel and from user space. */
#include <linux/ktime.h>

#include "ipoib.h"
#include "probes.h"

#define CLAIMS_MAX	4	/* how many entries that name one QP are considered */

/* The QP and the attributes are the caller's to free as soon as the call returns. */
struct change {
	struct rdmatrace_qp_modify body;
	u64 start_ns;
	struct rdmt_conn_ref ref;
	struct rdmt_conn spare;
	char dev[RDMATRACE_DEV_LEN];
	u32 port;
};

static u16 read_address(struct rdmatrace_qp_modify *body, const struct rdma_ah_attr *address)
{
	u16 fields = 0;

	if (rdma_ah_get_ah_flags(address) & IB_AH_GRH) {
		memcpy(body->dgid, &address->grh.dgid, sizeof(body->dgid));
		body->gid_index = address->grh.sgid_index;
		fields |= RDMATRACE_QP_GRH;
	}
	if (address->type != RDMA_AH_ATTR_TYPE_ROCE) {
		body->dlid = cpu_to_le32(rdma_ah_get_dlid(address));
		fields |= RDMATRACE_QP_DLID;
	}
	return fields;
}

/* Callers leave the attributes that they do not set uninitialised. */
static void read_attributes(struct rdmatrace_qp_modify *body, const struct ib_qp_attr *attr,
			    u32 mask)
{
	u16 fields = mask & IB_QP_AV ? read_address(body, &attr->ah_attr) : 0;

	if (mask & IB_QP_STATE) {
		body->qp_state = attr->qp_state;
		fields |= RDMATRACE_QP_STATE;
	}
	if (mask & IB_QP_DEST_QPN) {
		body->remote_qpn = cpu_to_le32(attr->dest_qp_num);
		fields |= RDMATRACE_QP_REMOTE_QPN;
	}
	if (mask & IB_QP_PATH_MTU) {
		body->mtu = attr->path_mtu;
		fields |= RDMATRACE_QP_MTU;
	}
	if (mask & IB_QP_TIMEOUT) {
		body->timeout = attr->timeout;
		fields |= RDMATRACE_QP_TIMEOUT;
	}
	if (mask & IB_QP_RETRY_CNT) {
		body->retry_count = attr->retry_cnt;
		fields |= RDMATRACE_QP_RETRY;
	}
	if (mask & IB_QP_RNR_RETRY) {
		body->rnr_retry = attr->rnr_retry;
		fields |= RDMATRACE_QP_RNR_RETRY;
	}
	body->attr_mask = cpu_to_le32(mask);
	body->fields = cpu_to_le16(fields);
}

static u64 qp_key(const struct ib_qp *qp)
{
	return rdmt_device_key(RDMT_KEY_QP, qp->device, qp->qp_num);
}

/* Any process can put any QP number into a message. */
static bool owns(const struct rdmt_conn *conn, const struct ib_qp *qp)
{
	const struct task_struct *task = READ_ONCE(qp->res.task);
	pid_t tgid = 0;

	return (!task || rdmt_peek(&tgid, &task->tgid)) && le32_to_cpu(conn->info.pid) == tgid;
}

/* Returns the QP's connection locked, or else the spare with the QP's owner. */
struct rdmt_conn *rdmt_qp_lock(const struct ib_qp *qp, struct rdmt_conn *spare)
{
	struct rdmt_conn *conn;
	u32 n;

	for (n = 0; n < CLAIMS_MAX && (conn = rdmt_conn_find_nth(qp_key(qp), n)); n++) {
		if (owns(conn, qp))
			return conn;
		rdmt_conn_unlock(conn);
	}
	memset(spare, 0, sizeof(*spare));
	rdmt_owner_from_resource(&spare->info, &qp->res);
	return spare;
}

/* QP numbers are reused. Every new QP starts with INIT, which an old one needs only early on. */
static void forget_earlier_qp(const struct ib_qp *qp)
{
	u32 late = RDMATRACE_ESTABLISHED | RDMATRACE_FAILED | RDMATRACE_DID_DESTROY;
	struct rdmt_conn *conn;
	u32 n;

	for (n = CLAIMS_MAX; n--;) {
		conn = rdmt_conn_find_nth(qp_key(qp), n);
		if (conn && rdmt_conn_reached(conn, late))
			rdmt_conn_clear_key(conn, RDMT_KEY_QP);
		rdmt_conn_unlock(conn);
	}
}

/* A passive end connects its QP before the REP tells us which one that is. */
static void claim_for_request(const struct ib_qp *qp, const struct ib_qp_attr *attr)
{
	const struct rdma_ah_attr *peer = &attr->ah_attr;
	u64 address = rdma_ah_get_dlid(peer);
	struct rdmt_conn *conn;

	if (peer->type == RDMA_AH_ATTR_TYPE_ROCE)
		memcpy(&address, &peer->grh.dgid.global.interface_id, sizeof(address));
	conn = rdmt_conn_find(rdmt_peer_qp_key(qp->device, attr->dest_qp_num, address));
	if (conn && owns(conn, qp) && rdmt_conn_reached(conn, RDMATRACE_GOT_REQUEST) &&
	    !rdmt_conn_reached(conn, RDMATRACE_FAILED | RDMATRACE_DID_DESTROY)) {
		conn->info.qpn = cpu_to_le32(qp->qp_num);
		rdmt_conn_set_key(conn, qp_key(qp));
	}
	rdmt_conn_unlock(conn);
}

static void follow_state(const struct ib_qp *qp, const struct ib_qp_attr *attr, u32 mask)
{
	if (attr->qp_state == IB_QPS_INIT)
		forget_earlier_qp(qp);
	else if (attr->qp_state == IB_QPS_RTR && mask & IB_QP_AV && mask & IB_QP_DEST_QPN)
		claim_for_request(qp, attr);
	rdmt_ipoib_qp_modified(qp, attr->qp_state);
}

static int enter_modify(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_qp *given = rdmt_argument(regs, 0), *qp, *same;
	const struct ib_qp_attr *attr = rdmt_argument(regs, 1);
	u32 mask = regs_get_kernel_argument(regs, 2);
	struct change *change = (void *)instance->data;
	struct rdmt_conn *conn;

	/* A real QP points at itself, which also vouches for the arguments. */
	if (!rdmt_peek(&qp, &given->real_qp) || !rdmt_peek(&same, &qp->real_qp) || same != qp)
		return 1;

	change->body = (struct rdmatrace_qp_modify){
		.qpn = cpu_to_le32(qp->qp_num),
		.qp_type = qp->qp_type,
	};
	read_attributes(&change->body, attr, mask);
	memcpy(change->dev, qp->device->name, sizeof(change->dev));
	change->port = mask & IB_QP_PORT ? attr->port_num :
					   qp->port ?: rdmt_only_port(qp->device);
	if (mask & IB_QP_STATE)
		follow_state(qp, attr, mask);

	conn = rdmt_qp_lock(qp, &change->spare);
	change->ref = rdmt_conn_ref(conn);
	rdmt_conn_unlock(conn);
	change->start_ns = ktime_get_ns();
	return 0;
}

static int leave_modify(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct change *change = (void *)instance->data;
	int ret = regs_return_value(regs);
	struct rdmt_record record = {
		.type = RDMATRACE_QP_MODIFY,
		.error = ret,
		.start_ns = change->start_ns,
		.dev = change->dev,
		.port = change->port,
		RDMT_BODY(change->body),
	};
	struct rdmt_conn *conn;

	change->body.ret = cpu_to_le32(ret);
	conn = change->ref.serial ? rdmt_conn_relock(&change->ref) : &change->spare;
	rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	rdmt_conn_unlock(conn);
	return 0;
}

#define MODIFY(name, better) {								\
	RDMT_IB_CORE, name, "qp.modify", .on_entry = enter_modify,			\
	.on_return = leave_modify, .data_size = sizeof(struct change), .instead_of = (better)	\
}

struct rdmt_probe rdmt_qp_probes[] = {
	/* Static, so it may be inlined; but only it sees ib_drain_qp(). */
	MODIFY("_ib_modify_qp", NULL),
	MODIFY("ib_modify_qp", &rdmt_qp_probes[0]),
	MODIFY("ib_modify_qp_with_udata", &rdmt_qp_probes[0]),
	{}
};
