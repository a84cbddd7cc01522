// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the QPs of processes through the firmware's commands. With DEVX a process writes those
 * itself, and the verbs layer never hears of its QP. UCX makes its RC and DC QPs that way. Of a
 * verbs QP, only the commands show which CQs it completes on.
 */
#include <linux/mlx5/driver.h>

#include "cq/cq.h"
#include "probes/mlx5/mlx5.h"

/* A field of a QP's context, or of the primary path in it. */
#define QPC(context, field)	MLX5_GET(qpc, context, field)
#define PATH(context, field)	MLX5_GET(qpc, context, primary_address_path.field)

/* Returns the enum ib_qp_type of a QP that can be a direct end, or else 0. */
static u8 connected_type(const void *context)
{
	switch (QPC(context, st)) {
	case MLX5_QPC_ST_RC:
		return IB_QPT_RC;
	case MLX5_QPC_ST_UC:
		return IB_QPT_UC;
	case MLX5_QPC_ST_DCI:
		return IB_QPT_DRIVER;
	default:
		return 0;
	}
}

/* Takes a CREATE_QP that is long enough. */
static void note_creation(const struct rdmt_command *command)
{
	const void *context = MLX5_ADDR_OF(create_qp_in, command->in, qpc);
	const struct rdmt_qp_origin origin = {
		.adapter = command->function,
		/* The process, since UCX connects a QP in another thread than the creator. */
		.pid = current->tgid,
		.send_cqn = QPC(context, cqn_snd),
		/* A DC initiator receives nothing. */
		.recv_cqn = QPC(context, st) == MLX5_QPC_ST_DCI ? QPC(context, cqn_snd) :
								  QPC(context, cqn_rcv),
		/* The kernel sets this bit in every command that comes through DEVX. */
		.devx = MLX5_GET(create_qp_in, command->in, wq_umem_valid),
		.dc = QPC(context, st) == MLX5_QPC_ST_DCI,
	};
	struct rdmt_qp_info qp = {
		.qpn = MLX5_GET(create_qp_out, command->out, qpn),
		.type = connected_type(context),
		.user = true,
	};
	bool has_followed_cq = rdmt_cq_add_qp(origin.adapter, origin.send_cqn, qp.type);
	struct rdmt_adapter adapter;

	if (origin.recv_cqn != origin.send_cqn)
		has_followed_cq |= rdmt_cq_add_qp(origin.adapter, origin.recv_cqn, qp.type);
	/* Any other QP may be the kernel's. If it is a process's, the verbs layer will show it. */
	if (!qp.type || (!origin.devx && !has_followed_cq) ||
	    !rdmt_adapter_find(&adapter, origin.adapter))
		return;
	qp.key = rdmt_on_adapter(origin.adapter, qp.qpn);
	qp.device = adapter.device;
	qp.port = adapter.only_port;
	rdmt_qp_created(&qp, &origin);
}

void rdmt_mlx5_qp_created(const struct rdmt_command *command)
{
	if (rdmt_command_holds(command, create_qp_in, create_qp_out))
		note_creation(command);
}

/* A QP as its entry describes it. */
struct known_qp {
	struct rdmt_qp_info info;
	struct rdmt_qp_origin origin;
	char dev[RDMATRACE_DEV_LEN];
};

/* Returns false unless the QP's creation was seen, and its destruction was not. It needs RCU. */
static bool find_qp(struct known_qp *qp, const struct device *function, u32 qpn)
{
	struct rdmt_qp *entry = rdmt_qp_entry_find(rdmt_on_adapter(function, qpn));
	bool found = entry && entry->origin.adapter;

	if (found) {
		qp->origin = entry->origin;
		rdmt_qp_describe_entry(&qp->info, entry, function, qpn, qp->dev);
	}
	rdmt_qp_entry_unlock(entry);
	return found;
}

/* The verbs layer has recorded the destruction of its QPs by now, unless their creation failed. */
void rdmt_mlx5_qp_destroying(const struct rdmt_command *command)
{
	struct known_qp qp;

	if (command->in_size < MLX5_ST_SZ_BYTES(destroy_qp_in))
		return;
	rcu_read_lock();
	if (find_qp(&qp, command->function, MLX5_GET(destroy_qp_in, command->in, qpn)))
		rdmt_qp_record_destroy(&qp.info);
	rcu_read_unlock();
}

void rdmt_devx_record_event(const struct device *function, u32 qpn, unsigned int event)
{
	struct known_qp qp;

	rcu_read_lock();
	if (find_qp(&qp, function, qpn) && qp.origin.devx)
		rdmt_qp_record_event(&qp.info, event);
	rcu_read_unlock();
}

/*
 * Changes. Each of these three reads what one move sets, as ib_modify_qp() would have been told it.
 * They return the bits of the path's fields.
 */

static void add_attributes(struct rdmt_change *change, u32 mask)
{
	change->body.attr_mask |= cpu_to_le32(mask);
}

static u32 read_init(struct rdmt_change *change, const void *context)
{
	add_attributes(change, IB_QP_PORT | IB_QP_PKEY_INDEX);
	change->port = PATH(context, vhca_port_num);
	change->path.pkey_index = cpu_to_le16(PATH(context, pkey_index));
	return RDMATRACE_QP_PKEY_INDEX |
	       (QPC(context, counter_set_id) ? 0 : RDMATRACE_QP_UNCOUNTED);
}

static u32 read_rtr(struct rdmt_change *change, const void *context, const struct known_qp *qp)
{
	u32 fields = RDMATRACE_QP_MTU | RDMATRACE_QP_RQ_PSN | RDMATRACE_QP_RNR_TIMER;
	struct rdmatrace_path *path = &change->path;
	struct rdmt_adapter adapter;
	bool is_roce = rdmt_adapter_find(&adapter, qp->origin.adapter) &&
		       change->port < BITS_PER_TYPE(adapter.roce_ports) &&
		       adapter.roce_ports & BIT(change->port);

	add_attributes(change, IB_QP_PATH_MTU);
	path->mtu = QPC(context, mtu);
	if (qp->origin.dc)
		return RDMATRACE_QP_MTU;

	add_attributes(change, IB_QP_AV | IB_QP_DEST_QPN | IB_QP_RQ_PSN | IB_QP_MIN_RNR_TIMER);
	change->body.remote_qpn = cpu_to_le32(QPC(context, remote_qpn));
	path->min_rnr_timer = QPC(context, min_rnr_nak);
	path->rq_psn = cpu_to_le32(QPC(context, next_rcv_psn));
	if (is_roce || PATH(context, grh)) {
		memcpy(change->body.dgid, MLX5_ADDR_OF(qpc, context, primary_address_path.rgid_rip),
		       sizeof(change->body.dgid));
		path->gid_index = PATH(context, src_addr_index);
		path->traffic_class = is_roce ? PATH(context, dscp) << 2 : PATH(context, tclass);
		fields |= RDMATRACE_QP_GRH | RDMATRACE_QP_TCLASS;
	}
	if (is_roce) {
		memcpy(change->mac, MLX5_ADDR_OF(qpc, context, primary_address_path.rmac_47_32),
		       sizeof(change->mac));
		return fields | RDMATRACE_QP_ROCE;
	}
	path->sl = PATH(context, sl);
	return fields | RDMATRACE_QP_SL |
	       rdmt_path_set_lids(path, qp->info.device, change->port, PATH(context, rlid),
				  PATH(context, mlid));
}

static u32 read_rts(struct rdmt_change *change, const void *context)
{
	struct rdmatrace_path *path = &change->path;

	add_attributes(change, IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY);
	path->sq_psn = cpu_to_le32(QPC(context, next_send_psn));
	path->timeout = PATH(context, ack_timeout);
	path->retry_count = QPC(context, retry_count);
	path->rnr_retry = QPC(context, rnr_retry);
	return RDMATRACE_QP_SQ_PSN | RDMATRACE_QP_TIMEOUT | RDMATRACE_QP_RETRY |
	       RDMATRACE_QP_RNR_RETRY;
}

/* Returns the state to which the command moves a QP, or -1 if it is no such move, or too short. */
static int state_of(const struct rdmt_command *command)
{
	bool has_context = command->in_size >= MLX5_BYTE_OFF(rst2init_qp_in, qpc) +
					       MLX5_ST_SZ_BYTES(qpc);

	if (command->in_size < MLX5_ST_SZ_BYTES(qp_2err_in))
		return -1;
	switch (command->opcode) {
	case MLX5_CMD_OP_RST2INIT_QP:
		return has_context ? IB_QPS_INIT : -1;
	case MLX5_CMD_OP_INIT2RTR_QP:
		return has_context ? IB_QPS_RTR : -1;
	case MLX5_CMD_OP_RTR2RTS_QP:
		return has_context ? IB_QPS_RTS : -1;
	case MLX5_CMD_OP_2ERR_QP:
		return IB_QPS_ERR;
	case MLX5_CMD_OP_2RST_QP:
		return IB_QPS_RESET;
	default:
		return -1;
	}
}

static void begin(struct rdmt_change *change, const struct known_qp *qp, int state,
		  const void *context)
{
	u32 fields = 0;

	*change = (struct rdmt_change){
		.body = { .attr_mask = cpu_to_le32(IB_QP_STATE), .qp_state = state },
		.port = qp->info.port,
		.may_pin = true,
	};
	if (state == IB_QPS_INIT)
		fields = read_init(change, context);
	else if (state == IB_QPS_RTR)
		fields = read_rtr(change, context, qp);
	else if (state == IB_QPS_RTS)
		fields = read_rts(change, context);
	rdmt_change_set_fields(change, fields);
	rdmt_change_begin(change, &qp->info);
	rdmt_change_look_up_source(change);
}

/* The kernel has checked that the QP is the caller's. All of these commands begin alike. */
bool rdmt_devx_begin_change(struct rdmt_change *change, const struct rdmt_command *command)
{
	int state = state_of(command);
	struct known_qp qp;
	bool follows;

	if (state < 0)
		return false;
	rcu_read_lock();
	follows = find_qp(&qp, command->function, MLX5_GET(qp_2err_in, command->in, qpn)) &&
		  !qp.origin.in_verb;
	if (follows)
		begin(change, &qp, state, MLX5_ADDR_OF(rst2init_qp_in, command->in, qpc));
	rcu_read_unlock();
	return follows;
}
