// SPDX-License-Identifier: GPL-2.0
/*
 * A port's management agents. Each function edits a copy of the request into the
 * reply and returns the MAD status. Offsets are those of the IBA's attribute layouts.
 */
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>

#include "softib.h"

static u16 answer_smp(struct sib_dev *dev, struct ib_smp *smp)
{
	u8 *d = memset(smp->data, 0, sizeof(smp->data));
	int i;

	if (smp->method != IB_MGMT_METHOD_GET)
		return UNSUPPORTED;
	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(d, dev->ib.node_desc, IB_DEVICE_NODE_DESC_MAX);
		return 0;
	case IB_SMP_ATTR_NODE_INFO:
		memset(d, 1, 4);			/* versions, a CA, one port */
		put_unaligned(dev->ib.node_guid, (__be64 *)(d + 4));	/* system */
		put_unaligned(dev->ib.node_guid, (__be64 *)(d + 12));	/* node */
		put_unaligned(dev->ib.node_guid, (__be64 *)(d + 20));	/* port */
		d[29] = NPKEY;
		d[36] = 1;				/* arrived on port 1 */
		return 0;
	case IB_SMP_ATTR_PKEY_TABLE:
		for (i = 0; i < NPKEY && !smp->attr_mod; i++)
			put_unaligned_be16(sib_pkey(dev, i), d + 2 * i);
		return 0;
	case IB_SMP_ATTR_PORT_INFO:
		*(struct ib_port_info *)d = (struct ib_port_info){
			.gid_prefix = cpu_to_be64(GID_PREFIX),
			.lid = cpu_to_be16(dev->lid), .sm_lid = cpu_to_be16(SM_LID),
			.cap_mask = cpu_to_be32(PORT_CAPS), .local_port_num = 1,
			.link_width_enabled = IB_WIDTH_4X, .link_width_supported = IB_WIDTH_4X,
			.link_width_active = IB_WIDTH_4X, .linkspeedactive_enabled = 0x11,
			.linkspeed_portstate = 0x10 | sib_port_state(dev),
			.portphysstate_linkdown = sib_phys_state(dev) << 4 | 2,
			.neighbormtu_mastersmsl = IB_MTU_4096 << 4, .vlcap_inittype = 0x10,
			.inittypereply_mtucap = IB_MTU_4096, .guid_cap = 1,
		};
		return 0;
	}
	return UNSUPPORTED;
}

static u16 answer_pma(struct sib_dev *dev, struct ib_pma_mad *mad)
{
	struct ib_pma_portcounters *c = memset(mad->data, 0, sizeof(mad->data));

	if (mad->mad_hdr.method != IB_MGMT_METHOD_GET)
		return UNSUPPORTED;
	switch (mad->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		memset(mad->data, 1, 2);		/* versions */
		return 0;
	case IB_PMA_PORT_COUNTERS:
		c->port_select = 1;
		c->port_xmit_data = cpu_to_be32(dev->tx_bytes / 4);
		c->port_rcv_data = cpu_to_be32(dev->rx_bytes / 4);
		c->port_xmit_packets = cpu_to_be32(dev->tx_packets);
		c->port_rcv_packets = cpu_to_be32(dev->rx_packets);
		return 0;
	}
	return UNSUPPORTED;
}

int sib_process_mad(struct ib_device *ibdev, int flags, sib_port_num port,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index)
{
	const struct ib_rmpp_hdr *rmpp = &((const struct ib_sa_mad *)in)->rmpp_hdr;
	struct sib_dev *dev = to_sib_dev(ibdev);
	struct ib_mad_hdr *hdr = &out->mad_hdr;

	/* Replies and CM messages come by here too: leave them to their agents. */
	if (in->mad_hdr.method & IB_MGMT_METHOD_RESP)
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	switch (hdr->mgmt_class) {
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		hdr->status = cpu_to_be16(answer_smp(dev, (void *)out)) | IB_SMP_DIRECTION;
		break;
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
		hdr->status = cpu_to_be16(answer_smp(dev, (void *)out));
		break;
	case IB_MGMT_CLASS_PERF_MGMT:
		hdr->status = cpu_to_be16(answer_pma(dev, (void *)out));
		break;
	case IB_MGMT_CLASS_SUBN_ADM:
		if (rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE)	/* a table's ACK */
			return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
		if (sib_sa_conduct(hdr) == SIB_IGNORE)
			return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
		hdr->status = cpu_to_be16(sib_answer_sa((void *)out, wc ? wc->slid : dev->lid));
		break;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
	hdr->method = hdr->method == IB_MGMT_METHOD_SET ? IB_MGMT_METHOD_GET_RESP :
							  hdr->method | IB_MGMT_METHOD_RESP;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
