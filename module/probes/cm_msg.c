// SPDX-License-Identifier: GPL-2.0
/* ib_cm's messages: posted, retransmitted, completed and received. */
#include "ipoib.h"
#include "probes.h"

struct message {
	struct ib_mad_hdr *mad;
	const struct ib_mad_agent *agent;
	u16 bit;		/* 0: no CM message has this attribute id */
	u32 local_id;
	u32 remote_id;
	u32 timeout_ms;
	u8 retries;
	u8 wc_status;
	u8 cm_state;
	bool duplicate;
};

#define REQUESTS	(RDMT_MSG(REQ) | RDMT_MSG(SIDR_REQ))
#define AWAIT_ANSWER	(REQUESTS | RDMT_MSG(REP) | RDMT_MSG(DREQ))

static __always_inline struct message read_message(const struct ib_mad_agent *agent,
						   struct ib_mad_hdr *mad, bool outgoing)
{
	/* Every message starts as this one does, with one id or both. */
	struct cm_rtu_msg *ids = (void *)mad;
	u32 sender = IBA_GET(CM_RTU_LOCAL_COMM_ID, ids);
	u32 receiver = IBA_GET(CM_RTU_REMOTE_COMM_ID, ids);
	u16 attr_id = be16_to_cpu(mad->attr_id);
	struct message msg = { .mad = mad, .agent = agent };

	if (attr_id < be16_to_cpu(CM_REQ_ATTR_ID) || attr_id > be16_to_cpu(CM_APR_ATTR_ID))
		return msg;

	msg.bit = RDMATRACE_MSG_BIT(attr_id);
	if (msg.bit & REQUESTS) {
		receiver = 0;
	} else if (msg.bit == RDMT_MSG(SIDR_REP)) {
		receiver = sender;
		sender = 0;
	}
	msg.local_id = outgoing ? sender : receiver;
	msg.remote_id = outgoing ? receiver : sender;
	return msg;
}

static __always_inline struct rdmt_conn *find_conn(const struct message *msg)
{
	const struct ib_device *device = msg->agent->device;
	struct rdmt_conn *conn;

	conn = msg->local_id ? rdmt_conn_find(rdmt_local_id_key(msg->local_id)) : NULL;
	if (conn && (!msg->remote_id || !conn->info.remote_id ||
		     le32_to_cpu(conn->info.remote_id) == msg->remote_id))
		return conn;
	rdmt_conn_unlock(conn);

	/* What is said about a request before its REP may lack the passive end's id. */
	if (msg->bit == RDMT_MSG(REJ) && !msg->local_id)
		return rdmt_conn_find(rdmt_request_key(device, msg->remote_id));
	if (msg->bit & (RDMT_MSG(REJ) | RDMT_MSG(MRA) | RDMT_MSG(SIDR_REP)))
		return rdmt_request_find(device, msg->remote_id, msg->mad->tid);
	return NULL;
}

static __always_inline bool is_refusal(const struct message *msg)
{
	return msg->bit == RDMT_MSG(REJ) ||
	       (msg->bit == RDMT_MSG(SIDR_REP) &&
		IBA_GET(CM_SIDR_REP_STATUS, (struct cm_sidr_rep_msg *)msg->mad) != IB_SIDR_SUCCESS);
}

static __always_inline bool says_no_listener(const struct message *msg)
{
	if (msg->bit == RDMT_MSG(REJ))
		return IBA_GET(CM_REJ_REASON, (struct cm_rej_msg *)msg->mad) ==
		       IB_CM_REJ_INVALID_SERVICE_ID;
	return msg->bit == RDMT_MSG(SIDR_REP) &&
	       IBA_GET(CM_SIDR_REP_STATUS, (struct cm_sidr_rep_msg *)msg->mad) ==
	       IB_SIDR_UNSUPPORTED;
}

static __always_inline void note_message(struct message *msg, __le16 *seen)
{
	u16 may_repeat = RDMT_MSG(LAP) | RDMT_MSG(APR) | RDMT_MSG(MRA);

	msg->duplicate = *seen & cpu_to_le16(msg->bit & ~may_repeat);
	*seen |= cpu_to_le16(msg->bit);
}

static __always_inline void record_message(struct rdmt_conn *conn, enum rdmatrace_type type,
					   const struct message *msg, bool error)
{
	struct rdmatrace_cm_msg body = {
		.tid = cpu_to_le64(be64_to_cpu(msg->mad->tid)),
		.local_id = cpu_to_le32(msg->local_id),
		.remote_id = cpu_to_le32(msg->remote_id),
		.timeout_ms = cpu_to_le32(msg->timeout_ms),
		.attr_id = cpu_to_le16(be16_to_cpu(msg->mad->attr_id)),
		.retries = msg->retries,
		.wc_status = msg->wc_status,
		.cm_state = msg->cm_state,
		.duplicate = msg->duplicate,
	};
	struct rdmt_record record = {
		.type = type,
		.error = error || msg->duplicate,
		.dev = msg->agent->device->name,
		.port = msg->agent->port_num,
		.data = msg->mad,
		RDMT_BODY(body),
	};

	if (type != RDMATRACE_CM_SENT)
		record.data_size = likely(msg->bit) ?
			rdmt_unpadded_words(msg->mad, RDMATRACE_MAD_SIZE) : RDMATRACE_MAD_HDR_SIZE;
	rdmt_conn_record_fast(conn, RDMATRACE_GROUP_CM, record);
}

/* ib_cm keeps its id in the buffer's context, for messages that await an answer. */
static bool read_sender(struct ib_cm_id *cm_id, const struct ib_mad_send_buf *buf, u32 local_id)
{
	return buf->context[1] && rdmt_peek(cm_id, buf->context[0]) &&
	       be32_to_cpu(cm_id->local_id) == local_id && cm_id->device == buf->mad_agent->device;
}

/* For the first message of an ib_cm id that we see. */
static noinline struct rdmt_conn *link_sender(const struct ib_mad_send_buf *buf, u32 local_id,
					      u32 remote_id, bool request)
{
	struct rdmt_conn *conn = NULL;
	struct ib_cm_id cm_id;

	if (read_sender(&cm_id, buf, local_id))
		conn = rdmt_conn_find(rdmt_address_key(cm_id.context));
	if (!conn && request)
		conn = rdmt_conn_new();
	if (conn) {
		rdmt_conn_set_local_id(conn, local_id);
		conn->info.remote_id = cpu_to_le32(remote_id);
		conn->port = buf->mad_agent->port_num;
	}
	return conn;
}

/* These two return whether the message belongs with the errors. */
static __always_inline bool follow_sent(struct rdmt_conn *conn, struct message *msg)
{
	const struct ib_device *device = msg->agent->device;
	u32 qpn;

	note_message(msg, &conn->info.sent);
	if (msg->bit & REQUESTS) {
		rdmt_request_sent(conn, device, msg->mad);
	} else if (msg->bit == RDMT_MSG(REP)) {
		qpn = IBA_GET(CM_REP_LOCAL_QPN, (struct cm_rep_msg *)msg->mad);
		conn->info.qpn = cpu_to_le32(qpn);
		rdmt_conn_set_key(conn, rdmt_device_key(RDMT_KEY_QP, device, qpn));
	} else if (is_refusal(msg)) {
		rdmt_conn_reach(conn, RDMATRACE_FAILED);
	} else if (msg->bit & (RDMT_MSG(RTU) | RDMT_MSG(SIDR_REP))) {
		return rdmt_conn_establish(conn);
	} else if (msg->bit == RDMT_MSG(DREP)) {
		rdmt_conn_reach(conn, RDMATRACE_DISCONNECTED);
	}
	return false;
}

static __always_inline bool follow_received(struct rdmt_conn *conn, struct message *msg)
{
	bool unconfirmed = rdmt_conn_sent(conn, RDMT_MSG(REP)) &&
			   !rdmt_conn_reached(conn, RDMATRACE_ESTABLISHED | RDMATRACE_FAILED);

	note_message(msg, &conn->info.received);
	if (msg->bit == RDMT_MSG(REP) && !conn->info.remote_id) {
		conn->info.remote_id = cpu_to_le32(msg->remote_id);
		conn->info.remote_qpn = cpu_to_le32(IBA_GET(CM_REP_LOCAL_QPN,
							    (struct cm_rep_msg *)msg->mad));
	} else if (is_refusal(msg)) {
		rdmt_conn_reach(conn, RDMATRACE_FAILED);
	} else if (msg->bit == RDMT_MSG(RTU) && unconfirmed) {
		return rdmt_conn_establish(conn);
	} else if (msg->bit == RDMT_MSG(DREQ)) {
		rdmt_conn_reach(conn, RDMATRACE_DISCONNECTED);
		return unconfirmed;
	} else if (msg->bit == RDMT_MSG(DREP) && rdmt_conn_sent(conn, RDMT_MSG(DREQ))) {
		rdmt_conn_reach(conn, RDMATRACE_DISCONNECTED);
		return conn->close_retried;
	}
	return false;
}

/* For the REQs and REPs of consumers other than rdma_cm. */
static noinline void note_other_consumer(struct rdmt_conn *conn, const struct ib_mad_send_buf *buf,
					 u32 local_id, bool reply)
{
	struct ib_cm_id cm_id;

	if (!read_sender(&cm_id, buf, local_id))
		return;
	rdmt_cm_note_consumer(&cm_id, conn);
	if (rdmt_cm_is_ipoib(&cm_id))
		rdmt_ipoib_message_sent(conn, &cm_id, buf->mad_agent->port_num, reply);
}

void rdmt_cm_posted(const struct ib_mad_send_buf *buf)
{
	struct rdmt_conn *conn = NULL;
	struct message msg = read_message(buf->mad_agent, buf->mad, true);
	bool error;

	msg.timeout_ms = buf->timeout_ms;
	msg.retries = buf->timeout_ms ? buf->retries : 0;

	if (unlikely(says_no_listener(&msg)) && !msg.local_id)
		rdmt_record_no_listener(find_conn(&msg), msg.agent->device);
	if (!(msg.bit & REQUESTS))
		conn = find_conn(&msg);
	if (!conn && msg.bit & AWAIT_ANSWER)
		conn = link_sender(buf, msg.local_id, msg.remote_id, msg.bit & REQUESTS);

	error = conn && follow_sent(conn, &msg);
	if (msg.bit & (REQUESTS | RDMT_MSG(REP)) && !(conn && conn->id))
		note_other_consumer(conn, buf, msg.local_id, msg.bit == RDMT_MSG(REP));
	record_message(conn, RDMATRACE_CM_SEND, &msg, error || is_refusal(&msg));
	rdmt_conn_unlock(conn);
}

void rdmt_cm_resent(const struct ib_mad_send_buf *buf)
{
	struct rdmt_conn *conn;
	struct message msg = read_message(buf->mad_agent, buf->mad, true);

	msg.timeout_ms = buf->timeout_ms;
	msg.retries = buf->retries;

	conn = find_conn(&msg);
	if (conn) {
		rdmt_saturating_inc(&conn->info.retries);
		conn->close_retried |= msg.bit == RDMT_MSG(DREQ);
	}
	record_message(conn, RDMATRACE_CM_RESEND, &msg, true);
	rdmt_conn_unlock(conn);
}

static int on_send_done(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_wc *wc = rdmt_argument(regs, 1);
	const struct ib_mad_send_buf *buf = wc->send_buf;
	/* An answer cancels the wait for it, which reads as a flush. */
	bool error = wc->status != IB_WC_SUCCESS && wc->status != IB_WC_WR_FLUSH_ERR;
	unsigned long state = (unsigned long)buf->context[1];
	struct rdmt_conn *conn;
	struct message msg = read_message(rdmt_argument(regs, 0), buf->mad, true);

	msg.retries = buf->retries;
	msg.wc_status = wc->status;
	msg.cm_state = state <= IB_CM_SIDR_REQ_RCVD ? state : IB_CM_IDLE;

	conn = find_conn(&msg);
	if (conn && wc->status == IB_WC_RESP_TIMEOUT_ERR)
		rdmt_conn_reach(conn, RDMATRACE_TIMED_OUT);
	if (conn && error && msg.bit == RDMT_MSG(DREQ))
		rdmt_conn_reach(conn, RDMATRACE_DISCONNECTED);
	record_message(conn, RDMATRACE_CM_SENT, &msg, error);
	rdmt_conn_unlock(conn);
	return 0;
}

static int on_receive(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_agent *agent = rdmt_argument(regs, 0);
	const struct ib_mad_recv_wc *wc = rdmt_argument(regs, 2);
	struct rdmt_conn *conn;
	struct message msg = read_message(agent, &wc->recv_buf.mad->mad_hdr, false);
	bool error;

	msg.wc_status = wc->wc->status;

	if (msg.bit & REQUESTS)
		conn = rdmt_request_received(agent->device, agent->port_num, msg.mad);
	else
		conn = find_conn(&msg);
	error = conn && follow_received(conn, &msg);
	record_message(conn, RDMATRACE_CM_RECV, &msg, error || is_refusal(&msg));
	rdmt_conn_unlock(conn);
	return 0;
}

struct rdmt_probe rdmt_cm_msg_probes[] = {
	[RDMT_CM_RECV_HANDLER] = { RDMT_IB_CM, "cm_recv_handler", "cm.recv",
				   .on_call = on_receive, .essential = true },
	[RDMT_CM_SEND_HANDLER] = { RDMT_IB_CM, "cm_send_handler", "cm.sent",
				   .on_call = on_send_done, .essential = true },
	{}
};
