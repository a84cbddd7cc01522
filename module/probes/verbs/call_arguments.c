// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a verbs call from the memory of the process that makes it. That is the one place where all
 * kernels and drivers agree on its form. The process can put anything there, at any time, so what
 * is read only ever becomes a number in a record.
 */
#include <linux/uaccess.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_verbs.h>

#include "probes/verbs/verbs.h"

/* How many attributes are searched. No real call has that many. */
#define ATTRS_MAX	32

/* These methods are given by number, because older headers lack their names. */
#define REG_DMABUF_MR	RDMT_METHOD(UVERBS_OBJECT_MR, 4)
#define REG_MR		RDMT_METHOD(UVERBS_OBJECT_MR, 5)
#define DEVX_GENERAL	RDMT_METHOD(0x1000, 0x1000)

/*
 * The ids of the attributes of a method that registers memory.
 * Older headers lack their names too.
 */
struct range_attrs {
	u16 address, length, access, fd;
};

static const struct range_attrs dmabuf_attrs = { 4, 3, 6, 5 };
static const struct range_attrs mr_attrs = { 4, 5, 6, 7 };
static const struct range_attrs umem_attrs = { 0x1001, 0x1002, 0x1003, 0x1006 };	/* DEVX's */

static bool find_attr(const struct rdmt_ioctl *ioctl, u16 id, struct ib_uverbs_attr *attr)
{
	unsigned int i;

	for (i = 0; i < ioctl->attr_count; i++) {
		if (copy_from_user_nofault(attr, &ioctl->attrs[i], sizeof(*attr)))
			return false;
		if (attr->attr_id == id)
			return true;
	}
	return false;
}

/* Reads the start of an input attribute. One of up to 8 bytes lies in the attribute itself. */
static bool read_input(const struct rdmt_ioctl *ioctl, u16 id, void *to, size_t size)
{
	struct ib_uverbs_attr attr;

	if (!find_attr(ioctl, id, &attr) || attr.len < size)
		return false;
	if (attr.len > sizeof(attr.data))
		return !copy_from_user_nofault(to, u64_to_user_ptr(attr.data), size);
	memcpy(to, &attr.data, min(size, sizeof(attr.data)));
	return true;
}

/* Reads the start of an output attribute, if the kernel has written to it. */
static bool read_output(const struct rdmt_ioctl *ioctl, u16 id, void *to, size_t size)
{
	struct ib_uverbs_attr attr;

	if (!find_attr(ioctl, id, &attr) || !(attr.flags & UVERBS_ATTR_F_VALID_OUTPUT))
		return false;
	return attr.len >= size && !copy_from_user_nofault(to, u64_to_user_ptr(attr.data), size);
}

/* Reads the struct of a write() command that is sent through the ioctl. */
#define read_command(ioctl, to)	({					\
	__auto_type __to = (to);					\
	read_input(ioctl, UVERBS_ATTR_CORE_IN, __to, sizeof(*__to));	\
})

/* Returns an attribute that is a number of 32 or 64 bits or a descriptor, or 0 if it is absent. */
static u64 read_number(const struct rdmt_ioctl *ioctl, u16 id)
{
	struct ib_uverbs_attr attr;
	u32 half;

	if (!find_attr(ioctl, id, &attr))
		return 0;
	memcpy(&half, &attr.data, sizeof(half));
	return attr.len == sizeof(half) ? half : attr.data;
}

bool rdmt_ioctl_identify(struct rdmt_ioctl *ioctl, const struct ib_uverbs_ioctl_hdr __user *from)
{
	struct ib_uverbs_ioctl_hdr header;
	struct ib_uverbs_attr command;

	if (copy_from_user_nofault(&header, from, sizeof(header)))
		return false;
	ioctl->attrs = from->attrs;
	ioctl->attr_count = min_t(u16, header.num_attrs, ATTRS_MAX);
	ioctl->driver_id = header.driver_id;
	ioctl->call = RDMT_METHOD(header.object_id, header.method_id);
	ioctl->extended = false;
	if (ioctl->call == RDMT_METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE) &&
	    find_attr(ioctl, UVERBS_ATTR_WRITE_CMD, &command)) {
		ioctl->call = RDMT_COMMAND(command.data & IB_USER_VERBS_CMD_COMMAND_MASK);
		ioctl->extended = command.data & IB_USER_VERBS_CMD_FLAG_EXTENDED;
	}
	ioctl->kind = rdmt_verb_kind(ioctl->call, ioctl->driver_id);
	return true;
}

/* Registrations */

static void set_range(struct rdmt_call_draft *draft, u64 address, u64 length, u32 access)
{
	draft->address = address;
	draft->body.length = cpu_to_le64(length);
	draft->body.access = cpu_to_le32(access);
	rdmt_call_set(&draft->body, RDMATRACE_CALL_RANGE);
}

static void read_range(const struct rdmt_ioctl *ioctl, const struct range_attrs *ids,
		       struct rdmt_call_draft *draft)
{
	struct ib_uverbs_attr attr;

	if (!find_attr(ioctl, ids->length, &attr))
		return;
	set_range(draft, read_number(ioctl, ids->address), attr.data,
		  read_number(ioctl, ids->access));
	if (find_attr(ioctl, ids->fd, &attr)) {
		draft->body.fd = cpu_to_le32(read_number(ioctl, ids->fd));
		rdmt_call_set(&draft->body, RDMATRACE_CALL_DMABUF);
	}
}

static void read_registration(const struct rdmt_ioctl *ioctl, struct rdmt_call_draft *draft)
{
	struct ib_uverbs_rereg_mr rereg;
	struct ib_uverbs_reg_mr reg;

	switch (ioctl->call) {
	case RDMT_COMMAND(IB_USER_VERBS_CMD_REG_MR):
		if (read_command(ioctl, &reg))
			set_range(draft, reg.start, reg.length, reg.access_flags);
		break;
	case RDMT_COMMAND(IB_USER_VERBS_CMD_REREG_MR):
		if (read_command(ioctl, &rereg) && rereg.flags & IB_MR_REREG_TRANS)
			set_range(draft, rereg.start, rereg.length, rereg.access_flags);
		break;
	case REG_DMABUF_MR:
		read_range(ioctl, &dmabuf_attrs, draft);
		break;
	case REG_MR:
		read_range(ioctl, &mr_attrs, draft);
		break;
	default:
		read_range(ioctl, &umem_attrs, draft);
	}
}

/* Queues */

static void set_cq(struct rdmatrace_verbs_call *body, u32 cqe, u32 comp_vector)
{
	body->cqe = cpu_to_le32(cqe);
	body->comp_vector = cpu_to_le32(comp_vector);
	rdmt_call_set(body, RDMATRACE_CALL_CQ_SIZE);
}

/* Here and below, a call can come as a method, as a write() command, or as an extended command. */
static void read_cq(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	struct ib_uverbs_ex_create_cq extended;
	struct ib_uverbs_create_cq classic;
	struct ib_uverbs_resize_cq resize;
	u32 cqe;

	if (ioctl->call == RDMT_COMMAND(IB_USER_VERBS_CMD_RESIZE_CQ)) {
		if (read_command(ioctl, &resize))
			set_cq(body, resize.cqe, 0);
	} else if (ioctl->call != RDMT_COMMAND(IB_USER_VERBS_CMD_CREATE_CQ)) {
		if (read_input(ioctl, UVERBS_ATTR_CREATE_CQ_CQE, &cqe, sizeof(cqe)))
			set_cq(body, cqe, read_number(ioctl, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR));
	} else if (ioctl->extended) {
		if (read_command(ioctl, &extended))
			set_cq(body, extended.cqe, extended.comp_vector);
	} else if (read_command(ioctl, &classic)) {
		set_cq(body, classic.cqe, classic.comp_vector);
	}
}

static void set_srq(struct rdmatrace_verbs_call *body, u32 max_wr, u32 max_sge)
{
	body->max_recv_wr = cpu_to_le32(max_wr);
	body->max_recv_sge = cpu_to_le32(max_sge);
	rdmt_call_set(body, RDMATRACE_CALL_SRQ_SIZES);
}

static void read_srq(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	struct ib_uverbs_create_xsrq extended;
	struct ib_uverbs_create_srq classic;
	u32 max_wr;

	if (ioctl->call == RDMT_COMMAND(IB_USER_VERBS_CMD_CREATE_SRQ)) {
		if (read_command(ioctl, &classic))
			set_srq(body, classic.max_wr, classic.max_sge);
	} else if (ioctl->call == RDMT_COMMAND(IB_USER_VERBS_CMD_CREATE_XSRQ)) {
		if (read_command(ioctl, &extended))
			set_srq(body, extended.max_wr, extended.max_sge);
	} else if (read_input(ioctl, UVERBS_ATTR_CREATE_SRQ_MAX_WR, &max_wr, sizeof(max_wr))) {
		set_srq(body, max_wr, read_number(ioctl, UVERBS_ATTR_CREATE_SRQ_MAX_SGE));
	}
}

/* This is a macro because three different structs hold a QP's sizes, under the same names. */
#define set_qp(to, from, type) ({					\
	struct rdmatrace_verbs_call *__body = (to);			\
	__auto_type __sizes = (from);					\
									\
	__body->max_send_wr = cpu_to_le32(__sizes->max_send_wr);	\
	__body->max_recv_wr = cpu_to_le32(__sizes->max_recv_wr);	\
	__body->max_send_sge = cpu_to_le32(__sizes->max_send_sge);	\
	__body->max_recv_sge = cpu_to_le32(__sizes->max_recv_sge);	\
	__body->max_inline_data = cpu_to_le32(__sizes->max_inline_data);	\
	__body->qp_type = (type);					\
	rdmt_call_set(__body, RDMATRACE_CALL_QP_SIZES);			\
})

static void read_qp(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	struct ib_uverbs_ex_create_qp extended;
	struct ib_uverbs_create_qp classic;
	struct ib_uverbs_qp_cap cap;

	if (ioctl->call != RDMT_COMMAND(IB_USER_VERBS_CMD_CREATE_QP)) {
		if (read_input(ioctl, UVERBS_ATTR_CREATE_QP_CAP, &cap, sizeof(cap)))
			set_qp(body, &cap, read_number(ioctl, UVERBS_ATTR_CREATE_QP_TYPE));
	} else if (ioctl->extended) {
		if (read_command(ioctl, &extended))
			set_qp(body, &extended, extended.qp_type);
	} else if (read_command(ioctl, &classic)) {
		set_qp(body, &classic, classic.qp_type);
	}
}

/* Addresses */

static void set_address(struct rdmatrace_verbs_call *body, const struct ib_uverbs_qp_dest *dest)
{
	body->dlid = cpu_to_le16(dest->dlid);
	body->port_num = dest->port_num;
	rdmt_call_set(body, RDMATRACE_CALL_ADDRESS);
	if (!dest->is_global)
		return;
	memcpy(body->dgid, dest->dgid, sizeof(body->dgid));
	body->flow_label = cpu_to_le32(dest->flow_label);
	body->gid_index = dest->sgid_index;
	body->hop_limit = dest->hop_limit;
	rdmt_call_set(body, RDMATRACE_CALL_GRH);
}

static void read_ah(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	struct ib_uverbs_create_ah command;
	struct ib_uverbs_qp_dest dest;

	if (!read_command(ioctl, &command))
		return;
	dest = (struct ib_uverbs_qp_dest){
		.flow_label = command.attr.grh.flow_label,
		.dlid = command.attr.dlid,
		.sgid_index = command.attr.grh.sgid_index,
		.hop_limit = command.attr.grh.hop_limit,
		.is_global = command.attr.is_global,
		.port_num = command.attr.port_num,
	};
	memcpy(dest.dgid, command.attr.grh.dgid, sizeof(dest.dgid));
	set_address(body, &dest);
}

/* Reads the address or port that modify_qp sets. Its extended command starts like the plain one. */
static void read_change(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	struct ib_uverbs_modify_qp command;

	if (!read_command(ioctl, &command))
		return;
	if (command.attr_mask & IB_QP_AV)
		set_address(body, &command.dest);
	else if (command.attr_mask & IB_QP_PORT)
		set_address(body, &(struct ib_uverbs_qp_dest){ .port_num = command.port_num });
}

/*
 * Reads the opcode of a DEVX command, and the status and syndrome of the firmware's answer. The
 * rest of both is not read, because it can hold keys.
 */
static void read_firmware(const struct rdmt_ioctl *ioctl, struct rdmatrace_verbs_call *body)
{
	/* The command and the answer follow the object's handle, if there is one. */
	u16 command_id = RDMT_DRIVER_METHOD_BIT + (ioctl->call != DEVX_GENERAL);
	__be32 answer[2];
	__be16 opcode;

	if (read_input(ioctl, command_id, &opcode, sizeof(opcode)))
		body->opcode = cpu_to_le16(be16_to_cpu(opcode));
	if (read_output(ioctl, command_id + 1, answer, sizeof(answer))) {
		body->status = be32_to_cpu(answer[0]) >> 24;
		body->syndrome = cpu_to_le32(be32_to_cpu(answer[1]));
	}
}

void rdmt_ioctl_read_arguments(const struct rdmt_ioctl *ioctl, struct rdmt_call_draft *draft)
{
	switch (ioctl->kind) {
	case RDMT_VERB_REGISTER:
		read_registration(ioctl, draft);
		break;
	case RDMT_VERB_CREATE_CQ:
		read_cq(ioctl, &draft->body);
		break;
	case RDMT_VERB_CREATE_SRQ:
		read_srq(ioctl, &draft->body);
		break;
	case RDMT_VERB_CREATE_QP:
		read_qp(ioctl, &draft->body);
		break;
	case RDMT_VERB_MODIFY_QP:
		read_change(ioctl, &draft->body);
		break;
	case RDMT_VERB_CREATE_AH:
		read_ah(ioctl, &draft->body);
		break;
	case RDMT_VERB_FIRMWARE:
		read_firmware(ioctl, &draft->body);
		break;
	}
}
