/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the folders of probes share: naming the port of an event, and describing a QP.
 *
 * In the probes that every connection passes, helpers are __always_inline and rare work is
 * noinline, so that values stay in registers. Together that saves 6% of the cost of recording a
 * connection, most of it in cm/cm_msg.c. docs/performance.md has the method.
 */
#ifndef RDMT_PROBES_H
#define RDMT_PROBES_H

#include <net/addrconf.h>
#include <rdma/ib_verbs.h>

#include "conn/conn.h"

static_assert(IB_DEVICE_NAME_MAX == RDMATRACE_DEV_LEN);

/* Returns the number of the device's port if it has only one, or else 0, which means unknown. */
static inline u32 rdmt_only_port(const struct ib_device *device)
{
	return device->phys_port_cnt == 1 ? rdma_start_port(device) : 0;
}

/* Notes the MAC address to which the end sends, in the form that a port's default GID has it. */
static inline void rdmt_set_next_hop(struct rdmatrace_conn *info, const u8 mac[ETH_ALEN])
{
	if (memchr_inv(mac, 0, ETH_ALEN))
		addrconf_addr_eui48(info->next_hop, (const char *)mac);
}

static inline bool rdmt_qp_is_connected_type(const struct ib_qp *qp)
{
	switch (qp->qp_type) {
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return true;
	default:
		return false;
	}
}

static inline bool rdmt_qp_is_iwarp(const struct ib_qp *qp)
{
	return qp->device->node_type == RDMA_NODE_RNIC;
}

/*
 * Returns the adapter of a process's QP on mlx5, or NULL. Such a QP is known by its number, which
 * is all that firmware commands and error entries say. Only these types have a unique one.
 */
static inline const struct device *rdmt_adapter_of_qp(const struct ib_qp *qp)
{
	if (!qp->uobject || qp->device->ops.driver_id != RDMA_DRIVER_MLX5 || !qp->qp_num)
		return NULL;
	if (qp->qp_type != IB_QPT_RC && qp->qp_type != IB_QPT_UC && qp->qp_type < IB_QPT_DRIVER)
		return NULL;
	return qp->device->dev.parent;
}

/* Describes a verbs QP for the table of QPs. @qp may be a copy of the kernel's struct. */
static inline void rdmt_describe_qp(struct rdmt_qp_info *info, const struct ib_qp *qp)
{
	info->adapter = rdmt_adapter_of_qp(qp);
	info->key = info->adapter ? rdmt_on_adapter(info->adapter, qp->qp_num) :
				    (unsigned long)qp->real_qp;
	info->device = qp->device;
	info->dev = qp->device->name;
	info->qpn = qp->qp_num;
	info->port = qp->port ?: rdmt_only_port(qp->device);
	/* Drivers' private types do not fit into a byte, and would pass for standard ones. */
	info->type = min_t(u32, qp->qp_type, IB_QPT_DRIVER);
	/* An XRC target has no uobject, as ib_core holds it for the processes that share it. */
	info->user = qp->uobject || qp->qp_type == IB_QPT_XRC_TGT;
	info->can_be_direct = info->user && rdmt_qp_is_connected_type(qp) && !rdmt_qp_is_iwarp(qp);
	info->task = READ_ONCE(qp->res.task);
	info->kern_name = qp->res.kern_name;
	info->pd_res = qp->pd ? &qp->pd->res : NULL;
	info->sgid_attr = READ_ONCE(qp->av_sgid_attr);
}

#endif
