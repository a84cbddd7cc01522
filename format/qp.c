// SPDX-License-Identifier: GPL-2.0
/* The events of a QP (qp.modify, qp.error and qp.destroy), and the path that they carry. */
#ifdef __KERNEL__
#include <rdma/ib_verbs.h>
#endif

#include "walk.h"

static const struct rdmt_name qp_states[] = {
	NAME(IB_QPS_, RESET, 0),
	NAME(IB_QPS_, INIT, 1),
	NAME(IB_QPS_, RTR, 2),
	NAME(IB_QPS_, RTS, 3),
	NAME(IB_QPS_, SQD, 4),
	NAME(IB_QPS_, SQE, 5),
	NAME(IB_QPS_, ERR, 6),
};

const struct rdmt_names rdmt_qp_states = NAMES(qp_states);

static const struct rdmt_name qp_types[] = {
	NAME(IB_QPT_, SMI, 0),
	NAME(IB_QPT_, GSI, 1),
	NAME(IB_QPT_, RC, 2),
	NAME(IB_QPT_, UC, 3),
	NAME(IB_QPT_, UD, 4),
	NAME(IB_QPT_, RAW_IPV6, 5),
	NAME(IB_QPT_, RAW_ETHERTYPE, 6),
	NAME(IB_QPT_, RAW_PACKET, 8),
	NAME(IB_QPT_, XRC_INI, 9),
	NAME(IB_QPT_, XRC_TGT, 10),
	NAME(IB_QPT_, DRIVER, 255),
};

const struct rdmt_names rdmt_qp_types = NAMES(qp_types);

static const struct rdmt_name qp_attr_rows[] = {
	NAME(IB_QP_, STATE, BIT(0)),
	NAME(IB_QP_, CUR_STATE, BIT(1)),
	NAME(IB_QP_, EN_SQD_ASYNC_NOTIFY, BIT(2)),
	NAME(IB_QP_, ACCESS_FLAGS, BIT(3)),
	NAME(IB_QP_, PKEY_INDEX, BIT(4)),
	NAME(IB_QP_, PORT, BIT(5)),
	NAME(IB_QP_, QKEY, BIT(6)),
	NAME(IB_QP_, AV, BIT(7)),
	NAME(IB_QP_, PATH_MTU, BIT(8)),
	NAME(IB_QP_, TIMEOUT, BIT(9)),
	NAME(IB_QP_, RETRY_CNT, BIT(10)),
	NAME(IB_QP_, RNR_RETRY, BIT(11)),
	NAME(IB_QP_, RQ_PSN, BIT(12)),
	NAME(IB_QP_, MAX_QP_RD_ATOMIC, BIT(13)),
	NAME(IB_QP_, ALT_PATH, BIT(14)),
	NAME(IB_QP_, MIN_RNR_TIMER, BIT(15)),
	NAME(IB_QP_, SQ_PSN, BIT(16)),
	NAME(IB_QP_, MAX_DEST_RD_ATOMIC, BIT(17)),
	NAME(IB_QP_, PATH_MIG_STATE, BIT(18)),
	NAME(IB_QP_, CAP, BIT(19)),
	NAME(IB_QP_, DEST_QPN, BIT(20)),
	NAME(IB_QP_, RATE_LIMIT, BIT(25)),
};

static const struct rdmt_names qp_attrs = NAMES(qp_attr_rows);

static const struct rdmt_name error_source_rows[] = {
	OWN_NAME(completion, RDMATRACE_FROM_COMPLETION),
	OWN_NAME(event, RDMATRACE_FROM_EVENT),
	OWN_NAME(query, RDMATRACE_FROM_QUERY),
	OWN_NAME(ring, RDMATRACE_FROM_RING),
};

static const struct rdmt_names error_sources = NAMES(error_source_rows);

static const struct rdmt_name stop_rows[] = {
	OWN_NAME(signal, RDMATRACE_STOP_SIGNAL),
	OWN_NAME(cgroup, RDMATRACE_STOP_CGROUP),
};

static const struct rdmt_names stops = NAMES(stop_rows);

/* Puts those fields of a path that the body of qp.modify has too. */
static void put_settings(struct rdmt_sink *sink, const struct rdmatrace_path *path)
{
	__u32 fields = le32_to_cpu(path->fields);

	if (fields & RDMATRACE_QP_GRH)
		rdmt_put_uint(sink, KEY("gid_index"), path->gid_index);
	if (fields & RDMATRACE_QP_DLID)
		rdmt_put_uint(sink, KEY("dlid"), le32_to_cpu(path->dlid));
	if (fields & RDMATRACE_QP_MTU)
		rdmt_put_mtu(sink, path->mtu);
	if (fields & RDMATRACE_QP_TIMEOUT) {
		rdmt_put_uint(sink, KEY("timeout"), path->timeout);
		/* 0 means that the QP waits for ever. */
		if (rdmt_wants_all(sink) && path->timeout && path->timeout < 32)
			rdmt_put_uint(sink, KEY("timeout_us"), rdmt_timeout_us(path->timeout));
	}
	if (fields & RDMATRACE_QP_RETRY)
		rdmt_put_uint(sink, KEY("retry_count"), path->retry_count);
	if (fields & RDMATRACE_QP_RNR_RETRY)
		rdmt_put_uint(sink, KEY("rnr_retry"), path->rnr_retry);
}

/* Puts the local address from which the QP sends. */
static void put_source(struct rdmt_sink *sink, const struct rdmatrace_path *path)
{
	__u32 fields = le32_to_cpu(path->fields);

	if (fields & RDMATRACE_QP_SGID) {
		rdmt_put_addr(sink, KEY("sgid"), RDMATRACE_AF_GID, path->sgid);
		rdmt_put_enum(sink, KEY("gid_type"), &rdmt_gid_types, path->gid_type);
		rdmt_put_name(sink, KEY("netdev"), path->netdev, sizeof(path->netdev));
		if (path->netdev_mtu && rdmt_wants_all(sink))
			rdmt_put_uint(sink, KEY("netdev_mtu"), le16_to_cpu(path->netdev_mtu));
	}
	if (fields & RDMATRACE_QP_FOREIGN_GID)
		rdmt_put_bool(sink, KEY("foreign_gid"), true);
	if (fields & RDMATRACE_QP_SLID)
		rdmt_put_uint(sink, KEY("slid"), le32_to_cpu(path->slid));
}

/* Puts the fields of a path that no brief line shows. */
static void put_verbose_fields(struct rdmt_sink *sink, const struct rdmatrace_path *path)
{
	__u32 fields = le32_to_cpu(path->fields);

	if (fields & RDMATRACE_QP_RQ_PSN)
		rdmt_put_hex(sink, KEY("rq_psn"), le32_to_cpu(path->rq_psn));
	if (fields & RDMATRACE_QP_SQ_PSN)
		rdmt_put_hex(sink, KEY("sq_psn"), le32_to_cpu(path->sq_psn));
	if (fields & RDMATRACE_QP_RNR_TIMER)
		rdmt_put_uint(sink, KEY("min_rnr_timer"), path->min_rnr_timer);
	if (fields & RDMATRACE_QP_PKEY_INDEX)
		rdmt_put_uint(sink, KEY("pkey_index"), le16_to_cpu(path->pkey_index));
	if (fields & RDMATRACE_QP_SL)
		rdmt_put_uint(sink, KEY("sl"), path->sl);
	if (fields & RDMATRACE_QP_TCLASS)
		rdmt_put_uint(sink, KEY("traffic_class"), path->traffic_class);
	if (fields & RDMATRACE_QP_CQS) {
		rdmt_put_uint(sink, KEY("send_cqn"), le32_to_cpu(path->send_cqn));
		rdmt_put_uint(sink, KEY("recv_cqn"), le32_to_cpu(path->recv_cqn));
	}
	if (fields & RDMATRACE_QP_SCANNED)
		rdmt_put_str(sink, KEY("scanned"),
			     fields & RDMATRACE_QP_SCANNED_ALL ? RDMT_STR("all") :
								 RDMT_STR("newest"));
	if (fields & RDMATRACE_QP_UNCOUNTED)
		rdmt_put_bool(sink, KEY("uncounted"), true);
	if (fields & RDMATRACE_QP_DC)
		rdmt_put_bool(sink, KEY("dc"), true);
}

void rdmt_put_path(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_path path = rdmt_event_path(event);

	put_settings(sink, &path);
	put_source(sink, &path);
	put_verbose_fields(sink, &path);
}

/* Puts the QP's number, after its rdma_cm id, or after its owner if it has no id. */
static void put_qp(struct rdmt_sink *sink, const struct rdmt_event *event, __le32 qpn)
{
	rdmt_put_subject(sink, event);
	if (event->conn && !(event->conn->flags & RDMATRACE_CONN_HAS_ID))
		rdmt_put_who(sink, event, RDMT_PUT_OWNER);
	/* rdmt_put_qpn() would leave out 0, but QP 0 exists too. */
	sink->keys_written |= RDMT_PUT_QPN;
	rdmt_put_uint(sink, KEY("qpn"), le32_to_cpu(qpn));
	if (event->conn && event->conn->flags & RDMATRACE_CONN_DEVX)
		rdmt_put_bool(sink, KEY("devx"), true);
}

/*
 * Returns the settings in the body as a path. The record's own path will not do, because records
 * of older releases have none.
 */
static struct rdmatrace_path settings_of(const struct rdmatrace_qp_modify *qp)
{
	return (struct rdmatrace_path){
		.fields = cpu_to_le32(le16_to_cpu(qp->fields)),
		.gid_index = qp->gid_index,
		.dlid = qp->dlid,
		.mtu = qp->mtu,
		.timeout = qp->timeout,
		.retry_count = qp->retry_count,
		.rnr_retry = qp->rnr_retry,
	};
}

void rdmt_walk_qp_modify(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;
	const struct rdmatrace_path settings = settings_of(qp), path = rdmt_event_path(event);
	unsigned int fields = le16_to_cpu(qp->fields);

	if (fields & RDMATRACE_QP_STATE)
		rdmt_put_main(sink, KEY("qp_state"), &rdmt_qp_states, qp->qp_state);
	else
		rdmt_put_no_main(sink);
	put_qp(sink, event, qp->qpn);
	if (fields & RDMATRACE_QP_REMOTE_QPN) {
		sink->keys_written |= RDMT_PUT_REMOTE_QPN;
		rdmt_put_uint(sink, KEY("remote_qpn"), le32_to_cpu(qp->remote_qpn));
	}
	if (fields & RDMATRACE_QP_GRH)
		rdmt_put_addr(sink, KEY("dgid"), RDMATRACE_AF_GID, qp->dgid);
	put_settings(sink, &settings);
	rdmt_put_ret(sink, qp->ret);
	if (qp->fw_opcode)
		rdmt_put_firmware(sink, rdmt_answer_of_change(qp));
	/* A missing attribute is the usual reason for EINVAL. */
	if (rdmt_wants_all(sink) || qp->ret) {
		rdmt_put_enum(sink, KEY("qp_type"), &rdmt_qp_types, qp->qp_type);
		rdmt_put_flags(sink, KEY("attr_mask"), &qp_attrs, le32_to_cpu(qp->attr_mask));
	}
	/* A direct end has no cma.* events to show its source address, so show it here. */
	if (rdmt_wants_all(sink) || (event->conn && event->conn->flags & RDMATRACE_CONN_DIRECT))
		put_source(sink, &path);
	if (!rdmt_wants_all(sink))
		return;
	put_verbose_fields(sink, &path);
	rdmt_put_uint(sink, KEY("duration_ns"), le64_to_cpu(qp->duration_ns));
}

void rdmt_scope_qp_modify(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;

	scope->qpn = le32_to_cpu(qp->qpn);
	if (le16_to_cpu(qp->fields) & RDMATRACE_QP_GRH)
		__builtin_memcpy(scope->gids[scope->gid_count++], qp->dgid, sizeof(qp->dgid));
}

void rdmt_sign_qp_modify(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_modify *qp = event->body;

	rdmt_sign(signature, qp->qp_state, le32_to_cpu(qp->ret), le32_to_cpu(qp->attr_mask));
}

void rdmt_walk_qp_destroy(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_destroy *qp = event->body;

	rdmt_put_no_main(sink);
	put_qp(sink, event, qp->qpn);
	if (qp->exiting || rdmt_wants_all(sink))
		rdmt_put_bool(sink, KEY("exiting"), qp->exiting);
	if (qp->signal)
		rdmt_put_coded(sink, KEY("signal"), KEY("signal_code"), &rdmt_signals, qp->signal);
	else if (qp->exiting)
		rdmt_put_uint(sink, KEY("exit_code"), qp->exit_code);
	rdmt_put_killer(sink, qp->killed_by, qp->killer, le32_to_cpu(qp->killer_pid));
	if (qp->stop)
		rdmt_put_enum(sink, KEY("stop"), &stops, qp->stop);
	if (qp->by_another)
		rdmt_put_bool(sink, KEY("by_another"), true);
	if (!rdmt_wants_all(sink))
		return;
	rdmt_put_enum(sink, KEY("qp_type"), &rdmt_qp_types, qp->qp_type);
	rdmt_put_path(sink, event);
}

void rdmt_scope_qp_destroy(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_destroy *qp = event->body;

	scope->qpn = le32_to_cpu(qp->qpn);
}

void rdmt_sign_qp_destroy(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_destroy *qp = event->body;

	rdmt_sign(signature, 0, qp->signal, qp->killed_by);
}

/* Puts what only an error entry in a ring has. */
static void put_entry(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *qp = event->body;

	if (qp->entry_flags & RDMATRACE_ENTRY_RESPONDER)
		rdmt_put_bool(sink, KEY("responder"), true);
	if (qp->entry_flags & RDMATRACE_ENTRY_AFTER_DEREG)
		rdmt_put_bool(sink, KEY("after_dereg"), true);
	if (qp->since_ns)
		rdmt_put_earlier_time(sink, KEY("since"), event->header, qp->since_ns);
	if (!rdmt_wants_all(sink))
		return;
	if (qp->entry_flags & RDMATRACE_ENTRY_AT_KILL)
		rdmt_put_bool(sink, KEY("at_kill"), true);
	rdmt_put_uint(sink, KEY("wqe_index"), le16_to_cpu(qp->wqe_index));
	rdmt_put_hex(sink, KEY("hw_syndrome"), qp->hw_syndrome);
}

void rdmt_walk_qp_error(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *qp = event->body;

	rdmt_put_main(sink, KEY("source"), &error_sources, qp->source);
	put_qp(sink, event, qp->qpn);
	switch (qp->source) {
	case RDMATRACE_FROM_COMPLETION:
	case RDMATRACE_FROM_RING:
		rdmt_put_enum(sink, KEY("wc_status"), &rdmt_wc_statuses, qp->wc_status);
		rdmt_put_hex(sink, KEY("vendor_err"), le32_to_cpu(qp->vendor_err));
		if (qp->source == RDMATRACE_FROM_RING)
			put_entry(sink, event);
		break;
	case RDMATRACE_FROM_EVENT:
		rdmt_put_enum(sink, KEY("event"), &rdmt_dev_events, qp->event);
		break;
	case RDMATRACE_FROM_QUERY:
		rdmt_put_hex(sink, KEY("next_sq_psn"), le32_to_cpu(qp->sq_psn));
		rdmt_put_hex(sink, KEY("next_rq_psn"), le32_to_cpu(qp->rq_psn));
		break;
	default:
		break;
	}
	if (!rdmt_wants_all(sink))
		return;
	rdmt_put_enum(sink, KEY("qp_type"), &rdmt_qp_types, qp->qp_type);
	rdmt_put_path(sink, event);
}

void rdmt_scope_qp_error(struct rdmt_scope *scope, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *qp = event->body;

	scope->qpn = le32_to_cpu(qp->qpn);
}

void rdmt_sign_qp_error(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_qp_error *qp = event->body;

	rdmt_sign(signature, qp->source, qp->wc_status, qp->event);
}

#define ADDRESS_FIELDS	(RDMATRACE_QP_GRH | RDMATRACE_QP_DLID | RDMATRACE_QP_SGID | \
			 RDMATRACE_QP_SLID | RDMATRACE_QP_SL | RDMATRACE_QP_TCLASS | \
			 RDMATRACE_QP_ROCE | RDMATRACE_QP_FOREIGN_GID)

static void replace_address(struct rdmatrace_path *known, const struct rdmatrace_path *set)
{
	known->fields &= ~cpu_to_le32(ADDRESS_FIELDS);
	known->gid_index = set->gid_index;
	known->gid_type = set->gid_type;
	known->sl = set->sl;
	known->traffic_class = set->traffic_class;
	known->slid = set->slid;
	known->dlid = set->dlid;
	known->netdev_mtu = set->netdev_mtu;
	__builtin_memcpy(known->sgid, set->sgid, sizeof(known->sgid));
	__builtin_memcpy(known->netdev, set->netdev, sizeof(known->netdev));
}

void rdmt_path_add(struct rdmatrace_path *known, const struct rdmatrace_path *set)
{
	if (rdmt_path_has(set, ADDRESS_FIELDS))
		replace_address(known, set);
	if (rdmt_path_has(set, RDMATRACE_QP_PKEY_INDEX))
		known->pkey_index = set->pkey_index;
	if (rdmt_path_has(set, RDMATRACE_QP_MTU))
		known->mtu = set->mtu;
	if (rdmt_path_has(set, RDMATRACE_QP_TIMEOUT))
		known->timeout = set->timeout;
	if (rdmt_path_has(set, RDMATRACE_QP_RETRY))
		known->retry_count = set->retry_count;
	if (rdmt_path_has(set, RDMATRACE_QP_RNR_RETRY))
		known->rnr_retry = set->rnr_retry;
	if (rdmt_path_has(set, RDMATRACE_QP_RNR_TIMER))
		known->min_rnr_timer = set->min_rnr_timer;
	if (rdmt_path_has(set, RDMATRACE_QP_SQ_PSN))
		known->sq_psn = set->sq_psn;
	if (rdmt_path_has(set, RDMATRACE_QP_RQ_PSN))
		known->rq_psn = set->rq_psn;
	if (rdmt_path_has(set, RDMATRACE_QP_CQS)) {
		known->send_cqn = set->send_cqn;
		known->recv_cqn = set->recv_cqn;
	}
	known->fields |= set->fields;
}
