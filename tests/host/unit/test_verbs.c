// SPDX-License-Identifier: GPL-2.0
/* Failed verbs calls: their names, and which of them count as trouble. */
#include <errno.h>

#include "format.h"
#include "unit.h"

#define QUERY_DEVICE	RDMT_COMMAND(1)
#define DEALLOC_PD	RDMT_COMMAND(4)
#define CREATE_AH	RDMT_COMMAND(5)
#define REG_MR		RDMT_COMMAND(9)
#define GET_CONTEXT	RDMT_METHOD(0, 3)
#define QUERY_GID	RDMT_METHOD(0, 6)
#define CREATE_QP	RDMT_METHOD(4, 0)
#define REG_DMABUF_MR	RDMT_METHOD(7, 4)
#define ALLOC_DM	RDMT_METHOD(14, 0)
#define DEVX_CREATE	RDMT_METHOD(0x1001, 0x1000)
#define DEVX_UMEM_REG	RDMT_METHOD(0x1002, 0x1000)

#define MLX5		.driver_id = htole32(RDMT_DRIVER_MLX5)
#define EFA		.driver_id = htole32(RDMT_DRIVER_EFA)
#define HAS(field)	.fields = htole32(RDMATRACE_CALL_##field)
#define ON_DEMAND	.access = htole32(BIT(6))

#define FAILURE(number, error, ...) \
	((struct rdmatrace_verbs_call){ .call = htole32(number), .ret = htole32(-(error)), \
					__VA_ARGS__ })
#define WEIGHS(class, ...) \
	CHECK(rdmt_verb_severity(&FAILURE(__VA_ARGS__)) == RDMT_VERB_##class)

static void what_every_program_fails_is_dropped(void)
{
	WEIGHS(DROPPED, QUERY_DEVICE, ENOSPC);
	WEIGHS(DROPPED, QUERY_GID, ENODATA);
	WEIGHS(DROPPED, CREATE_QP, EPROTONOSUPPORT);
	WEIGHS(ERROR, CREATE_AH, ENODATA);
}

/* Each trial stands beside the real failure that is most like it. */
static void trials_are_no_errors(void)
{
	WEIGHS(ROUTINE, CREATE_QP, EOPNOTSUPP);
	WEIGHS(ROUTINE, DEALLOC_PD, EBUSY);
	WEIGHS(ROUTINE, ALLOC_DM, ENOMEM);
	WEIGHS(ROUTINE, REG_MR, EINTR);
	WEIGHS(ROUTINE, CREATE_QP, EIO);
	WEIGHS(ERROR, CREATE_QP, EIO, HAS(ON_DEVICE));
	WEIGHS(ROUTINE, GET_CONTEXT, EINVAL, MLX5);
	WEIGHS(ERROR, GET_CONTEXT, ENOMEM, MLX5);
	WEIGHS(ROUTINE, REG_DMABUF_MR, EBADF, HAS(DMABUF), .fd = htole32(-1));
	WEIGHS(ERROR, REG_DMABUF_MR, EBADF, HAS(DMABUF), .fd = htole32(23));
	WEIGHS(ROUTINE, DEVX_UMEM_REG, EINVAL, MLX5, HAS(DMABUF), .length = htole64(1));
	WEIGHS(ERROR, DEVX_UMEM_REG, EINVAL, MLX5, HAS(DMABUF), .length = htole64(4096));
	WEIGHS(ROUTINE, REG_MR, EINVAL, ON_DEMAND, .length = ~0ULL);
	WEIGHS(ROUTINE, REG_MR, EAGAIN, ON_DEMAND);
	WEIGHS(ERROR, REG_MR, EAGAIN);
	WEIGHS(ROUTINE, REG_MR, EFAULT, EFA, .length = htole64(8192));
	WEIGHS(ERROR, REG_MR, EFAULT, MLX5, .length = htole64(8192));
	WEIGHS(ROUTINE, CREATE_QP, EINVAL, HAS(QP_SIZES), .max_send_wr = htole32(1));
	WEIGHS(ERROR, CREATE_QP, EINVAL, HAS(QP_SIZES), .max_recv_wr = htole32(500));
	WEIGHS(ERROR, CREATE_QP, EAGAIN, HAS(QP_SIZES));
	WEIGHS(ROUTINE, CREATE_AH, ENETUNREACH, .flow_label = htole32(1), .hop_limit = 255);
	WEIGHS(ERROR, CREATE_AH, ENETUNREACH, .hop_limit = 255);
	WEIGHS(ROUTINE, DEVX_CREATE, EREMOTEIO, MLX5, .opcode = htole16(0x200));
	WEIGHS(ERROR, DEVX_CREATE, EREMOTEIO, MLX5, .opcode = htole16(0x500));
}

static void the_memlock_limit_is_never_a_trial(void)
{
	WEIGHS(ERROR, CREATE_QP, ENOMEM,
	       .fields = htole32(RDMATRACE_CALL_QP_SIZES | RDMATRACE_CALL_OVER_LIMIT));
}

static const char *line(struct rdmatrace_verbs_call call)
{
	return draft_text((struct draft){ RDMATRACE_VERBS_CALL, BODY(call) }, RDMT_BRIEF);
}

static void a_drivers_call_is_named_only_for_that_driver(void)
{
	CHECK_HAS("EREMOTEIO fw_command=CREATE_QP fw_status=0x3 syndrome=0x2c8154\n",
		  line(FAILURE(DEVX_CREATE, EREMOTEIO, MLX5, .opcode = htole16(0x500), .status = 3,
			       .syndrome = htole32(0x2c8154))));
	CHECK_HAS("verbs.call devx_obj_create ", line(FAILURE(DEVX_CREATE, EINVAL, MLX5)));
	CHECK_HAS("verbs.call 0x10011000 ret=-22 ", line(FAILURE(DEVX_CREATE, EINVAL, EFA)));
	CHECK_HAS("verbs.call reg_mr ret=-22 ", line(FAILURE(REG_MR, EINVAL, MLX5)));
}

const struct unit_case unit_cases[] = {
	CASE(what_every_program_fails_is_dropped),
	CASE(trials_are_no_errors),
	CASE(the_memlock_limit_is_never_a_trial),
	CASE(a_drivers_call_is_named_only_for_that_driver),
	{ 0 }
};
