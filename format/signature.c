// SPDX-License-Identifier: GPL-2.0
#include "format.h"

/* The start of an SA record holds a path's service and destination, or a group's GID. */
#define SA_RECORD_OFFSET	56
#define SA_TARGET_SIZE		24

static void sign_conn(struct rdmt_signature *signature, const struct rdmatrace_conn *conn)
{
	struct rdmt_trouble *trouble = &signature->trouble;
	struct rdmt_parties *parties = &signature->parties;
	unsigned int i;

	trouble->milestones = le32_to_cpu(conn->milestones);
	trouble->netns = le32_to_cpu(conn->netns);
	trouble->sent = le16_to_cpu(conn->sent);
	trouble->received = le16_to_cpu(conn->received);
	trouble->flags = conn->flags;
	/* What follows the NUL can be left from a process's earlier name. */
	for (i = 0; i < sizeof(conn->owner) && conn->owner[i]; i++)
		trouble->owner[i] = conn->owner[i];

	__builtin_memcpy(parties->src, conn->src, sizeof(parties->src));
	__builtin_memcpy(parties->dst, conn->dst, sizeof(parties->dst));
	/* Of an end that has a peer but no role, we cannot tell which port is the service's. */
	if (conn->flags & RDMATRACE_CONN_ACTIVE)
		parties->service_port = le16_to_cpu(conn->dport);
	else if (conn->flags & RDMATRACE_CONN_PASSIVE || !conn->dport)
		parties->service_port = le16_to_cpu(conn->sport);
}

static void sign(struct rdmt_signature *signature, __u32 subject, __u32 code, __u32 status)
{
	signature->trouble.subject = subject;
	signature->trouble.code = code;
	signature->trouble.status = status;
}

static void sign_cma_event(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_event *body = event->body;
	__u32 name = le32_to_cpu(body->event);

	sign(signature, name, le32_to_cpu(body->status), body->neighbour_changed);
	if (name == RDMT_CMA_REJECTED || name == RDMT_CMA_UNREACHABLE)
		signature->detail = rdmt_event_data(event);
}

static void sign_cma_call(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cma_call *body = event->body;

	sign(signature, le16_to_cpu(body->call), le32_to_cpu(body->ret),
	     body->signal ?: le32_to_cpu(body->arg));
	signature->detail = rdmt_event_data(event);
}

static void sign_message(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *body = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);
	__u32 message = le16_to_cpu(body->attr_id), code = 0;

	if (message == RDMT_CM_REJ)
		code = rdmt_be16(mad, RDMT_REJ_REASON);
	else if (message == RDMT_CM_SIDR_REP)
		code = rdmt_byte(mad, RDMT_SIDR_REP_STATUS);
	sign(signature, message, code, body->wc_status);
	if (code)
		signature->detail = rdmt_cm_private_data(mad);
}

static void sign_mad(struct rdmt_signature *signature, struct rdmt_bytes mad, __u32 status)
{
	sign(signature, rdmt_byte(mad, RDMT_MAD_CLASS) << 16 | rdmt_be16(mad, RDMT_MAD_ATTR_ID),
	     rdmt_be16(mad, RDMT_MAD_STATUS), status);
}

static void sign_umad(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_umad *body = event->body;

	sign_mad(signature, rdmt_event_data(event), le32_to_cpu(body->ret ?: body->status));
	__builtin_memcpy(signature->parties.dst, body->gid, sizeof(body->gid));
	signature->parties.service_port = le16_to_cpu(body->lid);
}

/* Sizes are left out, since a program can run through any number of them. */
static void sign_verbs_call(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_verbs_call *body = event->body;

	sign(signature, le32_to_cpu(body->call), le32_to_cpu(body->ret),
	     le32_to_cpu(body->fields) << 16 | le16_to_cpu(body->opcode));
	__builtin_memcpy(signature->parties.dst, body->dgid, sizeof(body->dgid));
	/* Many jobs run a program of one name, and each has limits of its own. */
	if (event->conn)
		signature->detail = (struct rdmt_bytes){ (const __u8 *)&event->conn->cgroup,
							 sizeof(event->conn->cgroup) };
}

static void sign_body(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_ipoib_event *ipoib = event->body;
	const struct rdmatrace_cm_event *cm_event = event->body;
	const struct rdmatrace_refusal *refusal = event->body;
	const struct rdmatrace_dev_event *dev = event->body;
	const struct rdmatrace_qp_destroy *destroy = event->body;
	const struct rdmatrace_qp_error *error = event->body;
	const struct rdmatrace_qp_modify *qp = event->body;
	const struct rdmatrace_sa *sa = event->body;

	switch (event->type) {
	case RDMATRACE_CMA_EVENT:
		sign_cma_event(signature, event);
		break;
	case RDMATRACE_CMA_CALL:
		sign_cma_call(signature, event);
		break;
	case RDMATRACE_CM_SEND ... RDMATRACE_CM_SENT:
		sign_message(signature, event);
		break;
	case RDMATRACE_CM_EVENT:
		sign(signature, le32_to_cpu(cm_event->event), 0, 0);
		break;
	case RDMATRACE_CMA_HANDLER:
	case RDMATRACE_CM_HANDLER ... RDMATRACE_CM_DROP:
		sign(signature, 0, le32_to_cpu(refusal->ret), 0);
		break;
	case RDMATRACE_UMAD_WRITE ... RDMATRACE_UMAD_READ_SEND:
		sign_umad(signature, event);
		break;
	case RDMATRACE_QP_MODIFY:
		sign(signature, qp->qp_state, le32_to_cpu(qp->ret), le32_to_cpu(qp->attr_mask));
		break;
	case RDMATRACE_QP_DESTROY:
		sign(signature, 0, destroy->signal, 0);
		break;
	case RDMATRACE_QP_ERROR:
		sign(signature, error->source, error->wc_status, error->event);
		break;
	case RDMATRACE_DEV_EVENT:
		sign(signature, le32_to_cpu(dev->event), 0, 0);
		break;
	case RDMATRACE_SA_REPLY:
		sign_mad(signature, rdmt_event_data(event), sa->wc_status);
		signature->detail = rdmt_slice(rdmt_event_data(event), SA_RECORD_OFFSET,
					       SA_TARGET_SIZE);
		break;
	case RDMATRACE_VERBS_CALL:
		sign_verbs_call(signature, event);
		break;
	case RDMATRACE_IPOIB_EVENT:
		sign(signature, ipoib->event, ipoib->kind, ipoib->receiving);
		break;
	default:
		break;
	}
}

void rdmt_event_signature(const struct rdmt_event *event, struct rdmt_signature *signature)
{
	*signature = (struct rdmt_signature){ .trouble.type = event->type };
	if (event->conn)
		sign_conn(signature, event->conn);
	sign_body(signature, event);
}
