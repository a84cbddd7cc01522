// SPDX-License-Identifier: GPL-2.0
/* A list of what may be kept, so that an attribute which we do not know stays out. */
#include <linux/string.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_smi.h>

#include "secrets.h"

#define KEY_SIZE		8
#define SM_INFO_KEY_OFFSET	8

static bool clean_smp(struct ib_smp *smp)
{
	smp->mkey = 0;

	switch (smp->attr_id) {
	case IB_SMP_ATTR_PORT_INFO:
		memset(smp->data + offsetof(struct ib_port_info, mkey), 0, KEY_SIZE);
		return true;
	case IB_SMP_ATTR_SM_INFO:
		memset(smp->data + SM_INFO_KEY_OFFSET, 0, KEY_SIZE);
		return true;
	case IB_SMP_ATTR_NODE_DESC:
	case IB_SMP_ATTR_NODE_INFO:
	case IB_SMP_ATTR_SWITCH_INFO:
	case IB_SMP_ATTR_GUID_INFO:
	case IB_SMP_ATTR_PKEY_TABLE:
	case IB_SMP_ATTR_SL_TO_VL_TABLE:
	case IB_SMP_ATTR_VL_ARB_TABLE:
	case IB_SMP_ATTR_LINEAR_FORWARD_TABLE:
	case IB_SMP_ATTR_MCAST_FORWARD_TABLE:
		return true;
	default:
		return false;
	}
}

static bool clean_sa(struct ib_sa_mad *mad)
{
	mad->sa_hdr.sm_key = 0;

	switch (be16_to_cpu(mad->mad_hdr.attr_id)) {
	case IB_SA_ATTR_CLASS_PORTINFO:
	case IB_SA_ATTR_NODE_REC:
	case IB_SA_ATTR_LINK_REC:
	case IB_SA_ATTR_GUID_INFO_REC:
	case IB_SA_ATTR_PARTITION_REC:
	case IB_SA_ATTR_PATH_REC:
	case IB_SA_ATTR_MC_MEMBER_REC:
		return true;
	default:
		return false;
	}
}

static bool clean_performance(struct ib_pma_mad *mad)
{
	/* Where newer fabrics carry the PM_Key. */
	memset(mad->reserved, 0, sizeof(mad->reserved));

	return mad->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO ||
	       mad->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS ||
	       mad->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT;
}

/* Returns whether the MAD may be kept now. */
static bool clean(struct ib_mad_hdr *mad)
{
	/* Omni-Path lays its MADs out differently. */
	if (mad->base_version != IB_MGMT_BASE_VERSION)
		return false;

	switch (mad->mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return mad->class_version == 1 && clean_smp((void *)mad);
	case IB_MGMT_CLASS_SUBN_ADM:
		return mad->class_version == IB_SA_CLASS_VERSION && clean_sa((void *)mad);
	case IB_MGMT_CLASS_PERF_MGMT:
		return clean_performance((void *)mad);
	case IB_MGMT_CLASS_CM:
		return true;
	default:
		return false;
	}
}

__u16 rdmt_copy_mad(__u8 to[RDMATRACE_MAD_SIZE], const void *mad, __u32 size)
{
	if (size < RDMATRACE_MAD_SIZE) {
		memcpy(to, mad, RDMATRACE_MAD_HDR_SIZE);
		return RDMATRACE_MAD_HDR_SIZE;
	}
	memcpy(to, mad, RDMATRACE_MAD_SIZE);
	return clean((void *)to) ? RDMATRACE_MAD_SIZE : RDMATRACE_MAD_HDR_SIZE;
}
