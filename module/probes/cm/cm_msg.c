// SPDX-License-Identifier: GPL-2.0
/*
 * Records ib_cm's messages as they are posted, retransmitted, completed and received, and reports
 * each to the state of its end.
 */
#include "conn/conn.h"
#include "probes/cm/cm.h"
#include "probes/cma/cma.h"
#include "probes/ipoib/ipoib.h"

/* A CM message, as seen from this host. */
struct message {
	struct ib_mad_hdr *mad;
	const struct ib_mad_agent *agent;
	u16 bit;	/* its RDMT_MSG() bit, or 0 if its attribute id is unknown */
	u32 local_id;	/* this end's communication id, or 0 if the message has none */
	u32 remote_id;	/* the peer's, or 0 */
	u32 timeout_ms;
	u8 retries;
	u8 wc_status;
	u8 cm_state;
};

/* The messages to which ib_cm expects an answer. */
#define AWAIT_ANSWER	(RDMT_MSG_REQUESTS | RDMT_MSG(REP) | RDMT_MSG(DREQ))
#define REJECTED_REQ	0	/* in CM_REJ_MESSAGE_REJECTED */

/*
 * True if ib_cm made this REJ itself, for a REQ that got no id. The field for the sender's id then
 * holds a copy of the REQ's second word. That need not be 0: librdmacm puts the vendor's id there
 * for an adapter with ECE, such as mlx5.
 */
static noinline bool has_no_sender(struct cm_rej_msg *rej)
{
	u16 reason = IBA_GET(CM_REJ_REASON, rej);

	return IBA_GET(CM_REJ_MESSAGE_REJECTED, rej) == REJECTED_REQ &&
	       (reason == IB_CM_REJ_INVALID_SERVICE_ID || reason == IB_CM_REJ_STALE_CONN);
}

/* Reads the message's kind and communication ids. probes/probes.h says what the inlining saves. */
static __always_inline struct message read_message(const struct ib_mad_agent *agent,
						   struct ib_mad_hdr *mad, bool outgoing)
{
	/*
	 * Like an RTU, every message starts with the sender's id, and most have
	 * the receiver's next.
	 */
	struct cm_rtu_msg *ids = (void *)mad;
	u32 sender = IBA_GET(CM_RTU_LOCAL_COMM_ID, ids);
	u32 receiver = IBA_GET(CM_RTU_REMOTE_COMM_ID, ids);
	u16 attr_id = be16_to_cpu(mad->attr_id);
	struct message msg = { .mad = mad, .agent = agent };

	if (attr_id < be16_to_cpu(CM_REQ_ATTR_ID) || attr_id > be16_to_cpu(CM_APR_ATTR_ID))
		return msg;

	msg.bit = RDMATRACE_MSG_BIT(attr_id);
	if (msg.bit & RDMT_MSG_REQUESTS) {
		receiver = 0;
	} else if (msg.bit == RDMT_MSG(SIDR_REP)) {
		/* Its one id is that of the request which it answers. */
		receiver = sender;
		sender = 0;
	} else if (msg.bit == RDMT_MSG(REJ) && has_no_sender((void *)mad)) {
		sender = 0;
	}
	msg.local_id = outgoing ? sender : receiver;
	msg.remote_id = outgoing ? receiver : sender;
	return msg;
}

/* False if the message and the end both name the peer's communication id, and disagree. */
static __always_inline bool has_same_peer(const struct rdmt_conn *conn, const struct message *msg)
{
	return !msg->remote_id || !conn->state.info.remote_id ||
	       le32_to_cpu(conn->state.info.remote_id) == msg->remote_id;
}

/* Returns the entry of the end that the message belongs to, locked, or NULL. */
static __always_inline struct rdmt_conn *find_conn(const struct message *msg)
{
	const struct ib_device *device = msg->agent->device;
	struct rdmt_conn *conn;

	conn = msg->local_id ? rdmt_conn_find(rdmt_local_id_key(msg->local_id)) : NULL;
	if (conn && has_same_peer(conn, msg))
		return conn;
	rdmt_conn_unlock(conn);

	/* Until it has sent its REP, a passive end is known only by the id of the request. */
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

/* True if the message tells a requester that nobody listens for its service. */
static __always_inline bool says_no_listener(const struct message *msg)
{
	if (msg->bit == RDMT_MSG(REJ))
		return IBA_GET(CM_REJ_REASON, (struct cm_rej_msg *)msg->mad) ==
		       IB_CM_REJ_INVALID_SERVICE_ID;
	return msg->bit == RDMT_MSG(SIDR_REP) &&
	       IBA_GET(CM_SIDR_REP_STATUS, (struct cm_sidr_rep_msg *)msg->mad) ==
	       IB_SIDR_UNSUPPORTED;
}

/*
 * Records the message, and releases a held entry if that ends it. @kind has bits of enum
 * rdmt_message_kind.
 */
static __always_inline void record_message(struct rdmt_conn *conn, enum rdmatrace_type type,
					   const struct message *msg, unsigned int kind)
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
		.duplicate = !!(kind & RDMT_MESSAGE_DUPLICATE),
	};
	struct rdmt_record record = {
		.type = type,
		.error = kind & RDMT_MESSAGE_ERROR,
		.dev = msg->agent->device->name,
		.port = msg->agent->port_num,
		.data = msg->mad,
		RDMT_BODY(body),
	};

	/*
	 * cm.sent has no MAD, since cm.send had it. Of an unknown message only the header is kept.
	 */
	if (type != RDMATRACE_CM_SENT)
		record.data_size = likely(msg->bit) ?
			rdmt_unpadded_words(msg->mad, RDMATRACE_MAD_SIZE) : RDMATRACE_MAD_HDR_SIZE;
	rdmt_conn_record_inline(conn, RDMATRACE_GROUP_CM, record);
	if (unlikely(conn && conn->held))
		rdmt_conn_release_if_over(conn);
}

/*
 * Copies the ib_cm id that sends this buffer, and returns false if it cannot be found. ib_cm puts
 * it into the buffer's context only if the message awaits an answer.
 */
static bool read_sender(struct ib_cm_id *cm_id, const struct ib_mad_send_buf *buf, u32 local_id)
{
	if (!buf->context[1] || !rdmt_peek(cm_id, buf->context[0]))
		return false;
	return be32_to_cpu(cm_id->local_id) == local_id && cm_id->device == buf->mad_agent->device;
}

/*
 * Returns a locked entry, or NULL, for an ib_cm id whose local id we do not know yet. That is the
 * entry of its rdma_cm id, or for a request without one, a new entry.
 */
static noinline struct rdmt_conn *entry_for_sender(const struct ib_mad_send_buf *buf, u32 local_id,
						   u32 remote_id, bool request)
{
	struct rdmt_conn *conn = NULL;
	struct ib_cm_id cm_id;

	if (read_sender(&cm_id, buf, local_id))
		conn = rdmt_conn_find(rdmt_id_key(cm_id.context));
	if (!conn && request)
		conn = rdmt_conn_new();
	if (conn) {
		rdmt_conn_set_local_id(conn, local_id);
		conn->state.info.remote_id = cpu_to_le32(remote_id);
		conn->port = buf->mad_agent->port_num;
	}
	return conn;
}

static u32 qpn_in_reply(const struct message *msg)
{
	return IBA_GET(CM_REP_LOCAL_QPN, (struct cm_rep_msg *)msg->mad);
}

/*
 * Records that no listener got a request, which ib_cm is now refusing. If the end has a local id, a
 * listener did get it, and this only answers a repeat. Unlocks @conn.
 */
static noinline void record_no_listener(struct rdmt_conn *conn, const struct ib_device *device)
{
	if (conn && conn->state.info.local_id)
		rdmt_conn_unlock(conn);
	else
		rdmt_record_refusal(conn, RDMATRACE_CM_NO_LISTENER, device, /* ret= */ 0);
}

/*
 * Handles a REQ or REP of a consumer other than rdma_cm: holds its entry, names its owner, and
 * passes it on to the IPoIB probes if it is IPoIB's.
 */
static noinline void follow_other_consumer(struct rdmt_conn *conn,
					   const struct ib_mad_send_buf *buf, u32 local_id,
					   bool reply)
{
	struct ib_cm_id cm_id;

	if (conn) {
		rdmt_device_name_save(buf->mad_agent->device);
		rdmt_conn_hold(conn, buf->mad_agent->device);
	}
	if (!read_sender(&cm_id, buf, local_id))
		return;
	rdmt_cm_identify_consumer(&cm_id, conn);
	if (rdmt_cm_is_ipoib(&cm_id))
		rdmt_ipoib_message_sent(conn, &cm_id, buf->mad_agent->port_num, reply);
}

void rdmt_cm_posted(const struct ib_mad_send_buf *buf)
{
	struct message msg = read_message(buf->mad_agent, buf->mad, /* outgoing= */ true);
	const struct ib_device *device = msg.agent->device;
	bool request = msg.bit & RDMT_MSG_REQUESTS, reply = msg.bit == RDMT_MSG(REP);
	struct rdmt_conn *conn = NULL;
	unsigned int kind;
	bool has_id;

	msg.timeout_ms = buf->timeout_ms;
	msg.retries = buf->timeout_ms ? buf->retries : 0;

	if (unlikely(says_no_listener(&msg)) && !msg.local_id)
		record_no_listener(find_conn(&msg), device);
	if (!request)
		conn = find_conn(&msg);
	if (!conn && msg.bit & AWAIT_ANSWER)
		conn = entry_for_sender(buf, msg.local_id, msg.remote_id, request);

	if (conn && request)
		rdmt_request_sent(conn, device, msg.mad);
	else if (conn && reply)
		rdmt_conn_set_qp(conn, device, qpn_in_reply(&msg));
	kind = rdmt_state_sent(rdmt_conn_state(conn), msg.bit, is_refusal(&msg));
	has_id = conn && conn->id;
	if ((request || reply) && !has_id)
		follow_other_consumer(conn, buf, msg.local_id, reply);
	record_message(conn, RDMATRACE_CM_SEND, &msg, kind);
	rdmt_conn_unlock(conn);
}

void rdmt_cm_resent(const struct ib_mad_send_buf *buf)
{
	struct message msg = read_message(buf->mad_agent, buf->mad, /* outgoing= */ true);
	struct rdmt_conn *conn = find_conn(&msg);

	msg.timeout_ms = buf->timeout_ms;
	msg.retries = buf->retries;

	if (conn)
		rdmt_state_resent(&conn->state, msg.bit);
	record_message(conn, RDMATRACE_CM_RESEND, &msg, RDMT_MESSAGE_ERROR);
	rdmt_conn_unlock(conn);
}

/* Sees cm_send_handler(agent, send_wc): a message was sent, was answered or has timed out. */
static int on_send_done(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_wc *wc = rdmt_argument(regs, 1);
	const struct ib_mad_send_buf *buf = wc->send_buf;
	/* For a message that awaits an answer, ib_cm keeps the state in which it sent it. */
	unsigned long cm_state = (unsigned long)buf->context[1];
	struct message msg = read_message(rdmt_argument(regs, 0), buf->mad, /* outgoing= */ true);
	struct rdmt_conn *conn = find_conn(&msg);
	bool error = rdmt_state_send_done(rdmt_conn_state(conn), msg.bit, wc->status);

	msg.retries = buf->retries;
	msg.wc_status = wc->status;
	msg.cm_state = cm_state <= IB_CM_SIDR_REQ_RCVD ? cm_state : IB_CM_IDLE;
	record_message(conn, RDMATRACE_CM_SENT, &msg, error ? RDMT_MESSAGE_ERROR : 0);
	rdmt_conn_unlock(conn);
	return 0;
}

/* Sees cm_recv_handler(agent, send_buf, recv_wc), which gets every CM message that arrives. */
static int on_receive(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_agent *agent = rdmt_argument(regs, 0);
	const struct ib_mad_recv_wc *wc = rdmt_argument(regs, 2);
	struct message msg = read_message(agent, &wc->recv_buf.mad->mad_hdr, /* outgoing= */ false);
	struct rdmt_conn *conn;
	unsigned int kind;

	msg.wc_status = wc->wc->status;

	if (msg.bit & RDMT_MSG_REQUESTS)
		conn = rdmt_request_received(agent->device, agent->port_num, msg.mad);
	else
		conn = find_conn(&msg);
	if (conn && msg.bit == RDMT_MSG(REP) && !conn->state.info.remote_id) {
		conn->state.info.remote_id = cpu_to_le32(msg.remote_id);
		conn->state.info.remote_qpn = cpu_to_le32(qpn_in_reply(&msg));
	}
	if (conn && unlikely(msg.bit == RDMT_MSG(REJ)) &&
	    IBA_GET(CM_REJ_REASON, (struct cm_rej_msg *)msg.mad) == IB_CM_REJ_CONSUMER_DEFINED)
		rdmt_state_reject_data(&conn->state, (struct rdmt_bytes){
			IBA_GET_MEM_PTR(CM_REJ_PRIVATE_DATA, (struct cm_rej_msg *)msg.mad),
			IB_CM_REJ_PRIVATE_DATA_SIZE,
		});
	kind = rdmt_state_received(rdmt_conn_state(conn), msg.bit, is_refusal(&msg));
	record_message(conn, RDMATRACE_CM_RECV, &msg, kind);
	rdmt_conn_unlock(conn);
	return 0;
}

struct rdmt_probe rdmt_cm_msg_probes[RDMT_CM_HANDLERS] = {
	[RDMT_CM_RECV_HANDLER] = { RDMT_IB_CM, "cm_recv_handler", "cm.recv",
				   .on_call = on_receive, .essential = true },
	[RDMT_CM_SEND_HANDLER] = { RDMT_IB_CM, "cm_send_handler", "cm.sent",
				   .on_call = on_send_done, .essential = true },
};

const struct rdmt_layer rdmt_cm_msg_layer = { RDMT_PROBES(rdmt_cm_msg_probes) };
