// SPDX-License-Identifier: GPL-2.0
/*
 * Which failed verbs calls are trouble. Libraries find out what a device can do by trying,
 * so healthy programs fail many calls.
 */
#include <linux/errno.h>

#include "format.h"

#define ON_DEMAND		BIT(6)
#define RESTART_SYSCALL		512	/* ERESTARTSYS, which user space has no name for */
#define NOT_SUPPORTED		524	/* ENOTSUPP, likewise */
#define EFA_TRIAL_MAX		(2 * 65536)
#define KIND(name)		BIT(RDMT_VERB_##name)

static bool is_over_memlock_limit(const struct rdmatrace_verbs_call *call)
{
	return rdmt_call_has(call, RDMATRACE_CALL_OVER_LIMIT);
}

static bool has_no_device(const struct rdmatrace_verbs_call *call)
{
	return !rdmt_call_has(call, RDMATRACE_CALL_ON_DEVICE);
}

static bool is_of_mlx5(const struct rdmatrace_verbs_call *call)
{
	return le32_to_cpu(call->driver_id) == RDMT_DRIVER_MLX5;
}

static bool has_no_dmabuf(const struct rdmatrace_verbs_call *call)
{
	return rdmt_call_has(call, RDMATRACE_CALL_DMABUF) && (__s32)le32_to_cpu(call->fd) < 0;
}

static bool is_one_byte_of_dmabuf(const struct rdmatrace_verbs_call *call)
{
	return rdmt_call_has(call, RDMATRACE_CALL_DMABUF) && le64_to_cpu(call->length) == 1;
}

static bool is_on_demand(const struct rdmatrace_verbs_call *call)
{
	return le32_to_cpu(call->access) & ON_DEMAND;
}

static bool is_all_memory(const struct rdmatrace_verbs_call *call)
{
	return is_on_demand(call) && le64_to_cpu(call->length) == ~0ULL;
}

static bool is_efa_trial(const struct rdmatrace_verbs_call *call)
{
	return le32_to_cpu(call->driver_id) == RDMT_DRIVER_EFA &&
	       le64_to_cpu(call->length) <= EFA_TRIAL_MAX;
}

static bool is_trial_qp(const struct rdmatrace_verbs_call *call)
{
	return rdmt_call_has(call, RDMATRACE_CALL_QP_SIZES) &&
	       le32_to_cpu(call->max_send_wr) <= 1 && le32_to_cpu(call->max_recv_wr) <= 1;
}

static bool is_trial_address(const struct rdmatrace_verbs_call *call)
{
	return le32_to_cpu(call->flow_label) == 1 && call->hop_limit == 255;
}

static bool builds_a_connection(const struct rdmatrace_verbs_call *call)
{
	return rdmt_name(&rdmt_firmware_commands, le16_to_cpu(call->opcode));
}

/* The first row that fits decides. A condition that is left zero fits everything. */
static const struct {
	enum rdmt_verb_weight weight;
	unsigned int kinds;
	int error;
	bool (*when)(const struct rdmatrace_verbs_call *call);
} policy[] = {
	/* libibverbs tries each newer interface first, and falls back by itself. */
	{ RDMT_VERB_DROPPED, .error = EPROTONOSUPPORT },
	/* At every open, it sends an empty query to see whether the kernel takes ioctls. */
	{ RDMT_VERB_DROPPED, KIND(QUERY), .error = ENOSPC },
	/* A walk through the GID table meets hundreds of empty slots. */
	{ RDMT_VERB_DROPPED, KIND(QUERY), .error = ENODATA },

	/* Whatever was tried: a trial that hits the limit makes a library give up the device. */
	{ RDMT_VERB_ERROR, .when = is_over_memlock_limit },

	/* This is how a program learns what a device lacks. */
	{ RDMT_VERB_ROUTINE, .error = EOPNOTSUPP },
	{ RDMT_VERB_ROUTINE, .error = NOT_SUPPORTED },
	/* A signal came. The call is repeated, or the process ends. */
	{ RDMT_VERB_ROUTINE, .error = EINTR },
	{ RDMT_VERB_ROUTINE, .error = RESTART_SYSCALL },
	/* The device was removed, which has a record of its own. From then on all calls fail. */
	{ RDMT_VERB_ROUTINE, .error = EIO, .when = has_no_device },
	/* Programs do without answers and extras, and clean up in any order (EBUSY). */
	{ RDMT_VERB_ROUTINE, .kinds = KIND(QUERY) | KIND(DESTROY) | KIND(OPTIONAL) },
	/* mlx5's provider asks for DEVX, and opens the device without it if that is refused. */
	{ RDMT_VERB_ROUTINE, KIND(OPEN), EINVAL, is_of_mlx5 },
	{ RDMT_VERB_ROUTINE, KIND(OPEN), EPERM, is_of_mlx5 },
	{ RDMT_VERB_ROUTINE, KIND(OPEN), EREMOTEIO, is_of_mlx5 },
	/* NCCL, UCX and libfabric register descriptor -1 to see whether dma-buf is supported. */
	{ RDMT_VERB_ROUTINE, KIND(REGISTER), .when = has_no_dmabuf },
	/* Through DEVX, UCX tries it with one byte of a real one. */
	{ RDMT_VERB_ROUTINE, KIND(REGISTER), .when = is_one_byte_of_dmabuf },
	/* UCX tries on-demand paging for the whole address space, and repeats what gets EAGAIN. */
	{ RDMT_VERB_ROUTINE, KIND(REGISTER), .when = is_all_memory },
	{ RDMT_VERB_ROUTINE, KIND(REGISTER), EAGAIN, is_on_demand },
	/* On EFA, libfabric registers two pages of a GPU to see whether the adapter reaches it. */
	{ RDMT_VERB_ROUTINE, KIND(REGISTER), EFAULT, is_efa_trial },
	/* The rdma cgroup's limit: no trial is after that answer. */
	{ RDMT_VERB_ERROR, KIND(CREATE_QP), .error = EAGAIN },
	/* With QPs of one entry, libfabric seeks the inline limit and UCX its transports. */
	{ RDMT_VERB_ROUTINE, KIND(CREATE_QP), .when = is_trial_qp },
	/* UCX tests each GID with an address handle that has these marks. */
	{ RDMT_VERB_ROUTINE, KIND(CREATE_AH), .when = is_trial_address },
	/* Through DEVX, UCX and mlx5's provider try capabilities, keys, counters and more. */
	{ RDMT_VERB_ERROR, KIND(FIRMWARE), .when = builds_a_connection },
	{ RDMT_VERB_ROUTINE, .kinds = KIND(FIRMWARE) },
};

enum rdmt_verb_weight rdmt_verb_weight(const struct rdmatrace_verbs_call *call)
{
	unsigned int kind = BIT(rdmt_kind_of_call(call)), i;
	__u32 error = -le32_to_cpu(call->ret);

	for (i = 0; i < ARRAY_SIZE(policy); i++)
		if ((!policy[i].kinds || policy[i].kinds & kind) &&
		    (!policy[i].error || (__u32)policy[i].error == error) &&
		    (!policy[i].when || policy[i].when(call)))
			return policy[i].weight;
	return RDMT_VERB_ERROR;
}
