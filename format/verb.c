// SPDX-License-Identifier: GPL-2.0
/* The names and kinds of verbs calls, and the names of their arguments. */
#ifdef __KERNEL__
#include <rdma/ib_verbs.h>
#endif

#include "format.h"
#include "walk.h"

struct verb {
	struct rdmt_names names;	/* its own, alone */
	enum rdmt_verb_kind kind;
};

#define VERB(call, name, kind) \
	{ { &(const struct rdmt_name)OWN_NAME(name, call), 1, true }, RDMT_VERB_##kind }

/* The numbers are the kernel's ABI, spelled out because older headers lack some. */
static const struct verb commands[] = {
	VERB(RDMT_COMMAND(0), get_context, OPEN),
	VERB(RDMT_COMMAND(1), query_device, QUERY),
	VERB(RDMT_COMMAND(2), query_port, QUERY),
	VERB(RDMT_COMMAND(3), alloc_pd, NEEDED),
	VERB(RDMT_COMMAND(4), dealloc_pd, DESTROY),
	VERB(RDMT_COMMAND(5), create_ah, CREATE_AH),
	VERB(RDMT_COMMAND(6), modify_ah, NEEDED),
	VERB(RDMT_COMMAND(7), query_ah, QUERY),
	VERB(RDMT_COMMAND(8), destroy_ah, DESTROY),
	VERB(RDMT_COMMAND(9), reg_mr, REGISTER),
	VERB(RDMT_COMMAND(10), reg_smr, OPTIONAL),
	VERB(RDMT_COMMAND(11), rereg_mr, REGISTER),
	VERB(RDMT_COMMAND(12), query_mr, QUERY),
	VERB(RDMT_COMMAND(13), dereg_mr, DESTROY),
	VERB(RDMT_COMMAND(14), alloc_mw, NEEDED),
	VERB(RDMT_COMMAND(15), bind_mw, NEEDED),
	VERB(RDMT_COMMAND(16), dealloc_mw, DESTROY),
	VERB(RDMT_COMMAND(17), create_comp_channel, NEEDED),
	VERB(RDMT_COMMAND(18), create_cq, CREATE_CQ),
	VERB(RDMT_COMMAND(19), resize_cq, CREATE_CQ),
	VERB(RDMT_COMMAND(20), destroy_cq, DESTROY),
	VERB(RDMT_COMMAND(21), poll_cq, TRANSFER),
	VERB(RDMT_COMMAND(22), peek_cq, TRANSFER),
	VERB(RDMT_COMMAND(23), req_notify_cq, TRANSFER),
	VERB(RDMT_COMMAND(24), create_qp, CREATE_QP),
	VERB(RDMT_COMMAND(25), query_qp, QUERY),
	VERB(RDMT_COMMAND(26), modify_qp, MODIFY_QP),
	VERB(RDMT_COMMAND(27), destroy_qp, DESTROY),
	VERB(RDMT_COMMAND(28), post_send, TRANSFER),
	VERB(RDMT_COMMAND(29), post_recv, TRANSFER),
	VERB(RDMT_COMMAND(30), attach_mcast, NEEDED),
	VERB(RDMT_COMMAND(31), detach_mcast, DESTROY),
	VERB(RDMT_COMMAND(32), create_srq, CREATE_SRQ),
	VERB(RDMT_COMMAND(33), modify_srq, NEEDED),
	VERB(RDMT_COMMAND(34), query_srq, QUERY),
	VERB(RDMT_COMMAND(35), destroy_srq, DESTROY),
	VERB(RDMT_COMMAND(36), post_srq_recv, TRANSFER),
	VERB(RDMT_COMMAND(37), open_xrcd, NEEDED),
	VERB(RDMT_COMMAND(38), close_xrcd, DESTROY),
	VERB(RDMT_COMMAND(39), create_srq_ex, CREATE_SRQ),
	VERB(RDMT_COMMAND(40), open_qp, NEEDED),
	VERB(RDMT_COMMAND(50), create_flow, NEEDED),
	VERB(RDMT_COMMAND(51), destroy_flow, DESTROY),
	VERB(RDMT_COMMAND(52), create_wq, NEEDED),
	VERB(RDMT_COMMAND(53), modify_wq, NEEDED),
	VERB(RDMT_COMMAND(54), destroy_wq, DESTROY),
	VERB(RDMT_COMMAND(55), create_rwq_ind_table, NEEDED),
	VERB(RDMT_COMMAND(56), destroy_rwq_ind_table, DESTROY),
	VERB(RDMT_COMMAND(57), modify_cq, OPTIONAL),
};

static const struct verb methods[] = {
	VERB(RDMT_METHOD(0, 1), info_handles, QUERY),
	VERB(RDMT_METHOD(0, 2), query_port, QUERY),
	VERB(RDMT_METHOD(0, 3), get_context, OPEN),
	VERB(RDMT_METHOD(0, 4), query_context, QUERY),
	VERB(RDMT_METHOD(0, 5), query_gid_table, QUERY),
	VERB(RDMT_METHOD(0, 6), query_gid_entry, QUERY),
	VERB(RDMT_METHOD(0, 7), query_port_speed, QUERY),
	VERB(RDMT_METHOD(1, 0), dealloc_pd, DESTROY),
	VERB(RDMT_METHOD(3, 0), create_cq, CREATE_CQ),
	VERB(RDMT_METHOD(3, 1), destroy_cq, DESTROY),
	VERB(RDMT_METHOD(4, 0), create_qp, CREATE_QP),
	VERB(RDMT_METHOD(4, 1), destroy_qp, DESTROY),
	VERB(RDMT_METHOD(5, 0), create_srq, CREATE_SRQ),
	VERB(RDMT_METHOD(5, 1), destroy_srq, DESTROY),
	VERB(RDMT_METHOD(6, 0), destroy_ah, DESTROY),
	VERB(RDMT_METHOD(7, 0), reg_dm_mr, OPTIONAL),
	VERB(RDMT_METHOD(7, 1), dereg_mr, DESTROY),
	VERB(RDMT_METHOD(7, 2), advise_mr, OPTIONAL),
	VERB(RDMT_METHOD(7, 3), query_mr, QUERY),
	VERB(RDMT_METHOD(7, 4), reg_dmabuf_mr, REGISTER),
	VERB(RDMT_METHOD(7, 5), reg_mr, REGISTER),
	VERB(RDMT_METHOD(8, 0), dealloc_mw, DESTROY),
	VERB(RDMT_METHOD(9, 0), destroy_flow, DESTROY),
	VERB(RDMT_METHOD(10, 0), close_xrcd, DESTROY),
	VERB(RDMT_METHOD(11, 0), destroy_rwq_ind_table, DESTROY),
	VERB(RDMT_METHOD(12, 0), create_wq, NEEDED),
	VERB(RDMT_METHOD(12, 1), destroy_wq, DESTROY),
	VERB(RDMT_METHOD(13, 1), destroy_flow_action, DESTROY),
	VERB(RDMT_METHOD(14, 0), alloc_dm, OPTIONAL),
	VERB(RDMT_METHOD(14, 1), free_dm, DESTROY),
	VERB(RDMT_METHOD(15, 0), create_counters, OPTIONAL),
	VERB(RDMT_METHOD(15, 1), destroy_counters, DESTROY),
	VERB(RDMT_METHOD(15, 2), read_counters, QUERY),
	VERB(RDMT_METHOD(16, 0), alloc_async_event, NEEDED),
	VERB(RDMT_METHOD(17, 0), alloc_dmah, OPTIONAL),
	VERB(RDMT_METHOD(17, 1), dealloc_dmah, DESTROY),

	/* The driver's own, as mlx5 numbers them. */
	VERB(RDMT_METHOD(0x1000, 0x1000), devx_general_cmd, FIRMWARE),
	VERB(RDMT_METHOD(0x1000, 0x1001), devx_query_uar, QUERY),
	VERB(RDMT_METHOD(0x1000, 0x1002), devx_query_eqn, QUERY),
	VERB(RDMT_METHOD(0x1000, 0x1003), devx_subscribe_event, OPTIONAL),
	VERB(RDMT_METHOD(0x1001, 0x1000), devx_obj_create, FIRMWARE),
	VERB(RDMT_METHOD(0x1001, 0x1001), devx_obj_destroy, DESTROY),
	VERB(RDMT_METHOD(0x1001, 0x1002), devx_obj_modify, FIRMWARE),
	VERB(RDMT_METHOD(0x1001, 0x1003), devx_obj_query, FIRMWARE),
	VERB(RDMT_METHOD(0x1001, 0x1004), devx_obj_query_async, QUERY),
	VERB(RDMT_METHOD(0x1002, 0x1000), devx_umem_reg, REGISTER),
	VERB(RDMT_METHOD(0x1002, 0x1001), devx_umem_dereg, DESTROY),
	VERB(RDMT_METHOD(0x1003, 0x1000), create_flow_matcher, OPTIONAL),
	VERB(RDMT_METHOD(0x1003, 0x1001), destroy_flow_matcher, DESTROY),
	VERB(RDMT_METHOD(0x1004, 0x1000), devx_create_cmd_comp, OPTIONAL),
	VERB(RDMT_METHOD(0x1005, 0x1000), devx_create_event_channel, OPTIONAL),
	VERB(RDMT_METHOD(0x1006, 0x1000), alloc_var, OPTIONAL),
	VERB(RDMT_METHOD(0x1006, 0x1001), free_var, DESTROY),
	VERB(RDMT_METHOD(0x1007, 0x1000), pp_alloc, OPTIONAL),
	VERB(RDMT_METHOD(0x1007, 0x1001), pp_free, DESTROY),
	VERB(RDMT_METHOD(0x1008, 0x1000), alloc_uar, OPTIONAL),
	VERB(RDMT_METHOD(0x1008, 0x1001), free_uar, DESTROY),
	VERB(RDMT_METHOD(0, 0x1000), query_port, QUERY),
	VERB(RDMT_METHOD(0, 0x1001), get_data_direct_sysfs_path, QUERY),
	VERB(RDMT_METHOD(1, 0x1000), query_pd, QUERY),
	VERB(RDMT_METHOD(9, 0x1000), create_flow, OPTIONAL),
	VERB(RDMT_METHOD(9, 0x1001), destroy_flow, DESTROY),
};

static const struct verb *search(const struct verb *verbs, size_t count, __u32 call)
{
	size_t i;

	for (i = 0; i < count; i++)
		if (verbs[i].names.rows->value == call)
			return &verbs[i];
	return NULL;
}

/* Every call of a process comes here. One search of all would add 8% to recording a QP. */
static const struct verb *find_verb(__u32 call, __u32 driver_id)
{
	__u32 command = call - RDMT_COMMAND(0);

	if (command < ARRAY_SIZE(commands) && commands[command].names.rows->value == call)
		return &commands[command];
	if (call & RDMT_DRIVERS_OWN && driver_id != RDMT_DRIVER_MLX5)
		return NULL;
	return search(methods, ARRAY_SIZE(methods), call) ?:
	       search(commands, ARRAY_SIZE(commands), call);
}

/* For an unknown call any other's names will do, since they lack it. */
const struct rdmt_names *rdmt_verb_names(__u32 call, __u32 driver_id)
{
	const struct verb *verb = find_verb(call, driver_id);

	return verb ? &verb->names : &commands[0].names;
}

enum rdmt_verb_kind rdmt_verb_kind(__u32 call, __u32 driver_id)
{
	const struct verb *verb = find_verb(call, driver_id);

	return verb ? verb->kind : RDMT_VERB_OPTIONAL;
}

static const struct rdmt_name access_flags[] = {
	NAME(IB_ACCESS_, LOCAL_WRITE, BIT(0)),
	NAME(IB_ACCESS_, REMOTE_WRITE, BIT(1)),
	NAME(IB_ACCESS_, REMOTE_READ, BIT(2)),
	NAME(IB_ACCESS_, REMOTE_ATOMIC, BIT(3)),
	NAME(IB_ACCESS_, MW_BIND, BIT(4)),
	NAME(IB_, ZERO_BASED, BIT(5)),
	NAME(IB_ACCESS_, ON_DEMAND, BIT(6)),
	NAME(IB_ACCESS_, HUGETLB, BIT(7)),
	NAME(IB_ACCESS_, RELAXED_ORDERING, BIT(20)),
};

const struct rdmt_names rdmt_access_flags = NAMES(access_flags);

/* Those without which no connection is made. The policy rests on this list. */
static const struct rdmt_name firmware_commands[] = {
	OWN_NAME(CREATE_CQ, 0x400),
	OWN_NAME(CREATE_QP, 0x500),
	OWN_NAME(RST2INIT_QP, 0x502),
	OWN_NAME(INIT2RTR_QP, 0x503),
	OWN_NAME(RTR2RTS_QP, 0x504),
	OWN_NAME(CREATE_DCT, 0x710),
	OWN_NAME(CREATE_XRQ, 0x717),
	OWN_NAME(CREATE_RMP, 0x90c),
};

const struct rdmt_names rdmt_firmware_commands = HEX_NAMES(firmware_commands);
