// SPDX-License-Identifier: GPL-2.0
/* Names of management classes, and of their methods, attributes and statuses. */
#ifdef __KERNEL__
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_smi.h>
#endif

#include "format.h"
#include "walk.h"

static const struct rdmt_name mad_classes[] = {
	NAME(IB_MGMT_CLASS_, SUBN_LID_ROUTED, 0x01),
	NAME(IB_MGMT_CLASS_, SUBN_ADM, 0x03),
	NAME(IB_MGMT_CLASS_, PERF_MGMT, 0x04),
	NAME(IB_MGMT_CLASS_, BM, 0x05),
	NAME(IB_MGMT_CLASS_, DEVICE_MGMT, 0x06),
	NAME(IB_MGMT_CLASS_, CM, 0x07),
	NAME(IB_MGMT_CLASS_, SNMP, 0x08),
	NAME(IB_MGMT_CLASS_, DEVICE_ADM, 0x10),
	NAME(IB_MGMT_CLASS_, BOOT_MGMT, 0x11),
	NAME(IB_MGMT_CLASS_, BIS, 0x12),
	NAME(IB_MGMT_CLASS_, CONG_MGMT, 0x21),
	NAME(IB_MGMT_CLASS_, SUBN_DIRECTED_ROUTE, 0x81),
};

const struct rdmt_names rdmt_mad_classes = HEX_NAMES(mad_classes);

static const struct rdmt_name methods_rows[] = {
	NAME(IB_MGMT_METHOD_, GET, 0x01),
	NAME(IB_MGMT_METHOD_, SET, 0x02),
	NAME(IB_MGMT_METHOD_, SEND, 0x03),
	NAME(IB_MGMT_METHOD_, TRAP, 0x05),
	NAME(IB_MGMT_METHOD_, REPORT, 0x06),
	NAME(IB_MGMT_METHOD_, TRAP_REPRESS, 0x07),
	NAME(IB_MGMT_METHOD_, GET_RESP, 0x81),
	NAME(IB_MGMT_METHOD_, REPORT_RESP, 0x86),
};

static const struct rdmt_names methods = HEX_NAMES(methods_rows);

static const struct rdmt_name sa_methods_rows[] = {
	NAME(IB_SA_METHOD_, GET_TABLE, 0x12),
	NAME(IB_SA_METHOD_, GET_TRACE_TBL, 0x13),
	NAME(IB_SA_METHOD_, GET_MULTI, 0x14),
	NAME(IB_SA_METHOD_, DELETE, 0x15),
	NAME(IB_SA_METHOD_, GET_TABLE_RESP, 0x92),
	NAME(IB_SA_METHOD_, GET_MULTI_RESP, 0x94),
	NAME(IB_SA_METHOD_, DELETE_RESP, 0x95),
};

static const struct rdmt_names sa_methods = HEX_NAMES(sa_methods_rows);

static const struct rdmt_name attrs_rows[] = {
	OWN_NAME(CLASS_PORT_INFO, 0x0001),
	OWN_NAME(NOTICE, 0x0002),
	OWN_NAME(INFORM_INFO, 0x0003),
};

static const struct rdmt_names attrs = HEX_NAMES(attrs_rows);

static const struct rdmt_name sm_attrs_rows[] = {
	NAME_BE16(IB_SMP_ATTR_, NODE_DESC, 0x0010),
	NAME_BE16(IB_SMP_ATTR_, NODE_INFO, 0x0011),
	NAME_BE16(IB_SMP_ATTR_, SWITCH_INFO, 0x0012),
	NAME_BE16(IB_SMP_ATTR_, GUID_INFO, 0x0014),
	NAME_BE16(IB_SMP_ATTR_, PORT_INFO, 0x0015),
	NAME_BE16(IB_SMP_ATTR_, PKEY_TABLE, 0x0016),
	NAME_BE16(IB_SMP_ATTR_, SL_TO_VL_TABLE, 0x0017),
	NAME_BE16(IB_SMP_ATTR_, VL_ARB_TABLE, 0x0018),
	NAME_BE16(IB_SMP_ATTR_, LINEAR_FORWARD_TABLE, 0x0019),
	NAME_BE16(IB_SMP_ATTR_, RANDOM_FORWARD_TABLE, 0x001a),
	NAME_BE16(IB_SMP_ATTR_, MCAST_FORWARD_TABLE, 0x001b),
	OWN_NAME(LINK_SPD_WIDTH_TABLE, 0x001c),
	OWN_NAME(VENDOR_MADS_TABLE, 0x001d),
	OWN_NAME(HIERARCHY_INFO, 0x001e),
	NAME_BE16(IB_SMP_ATTR_, SM_INFO, 0x0020),
	NAME_BE16(IB_SMP_ATTR_, VENDOR_DIAG, 0x0030),
	NAME_BE16(IB_SMP_ATTR_, LED_INFO, 0x0031),
	OWN_NAME(CABLE_INFO, 0x0032),
	OWN_NAME(PORT_INFO_EXT, 0x0033),
	OWN_NAME(MLNX_EXT_PORT_INFO, 0xff90),
};

static const struct rdmt_names sm_attrs = HEX_NAMES(sm_attrs_rows);

static const struct rdmt_name sa_attrs_rows[] = {
	NAME(IB_SA_ATTR_, CLASS_PORTINFO, 0x0001),
	NAME(IB_SA_ATTR_, NODE_REC, 0x0011),
	NAME(IB_SA_ATTR_, PORT_INFO_REC, 0x0012),
	NAME(IB_SA_ATTR_, SL2VL_REC, 0x0013),
	NAME(IB_SA_ATTR_, SWITCH_REC, 0x0014),
	NAME(IB_SA_ATTR_, LINEAR_FDB_REC, 0x0015),
	NAME(IB_SA_ATTR_, RANDOM_FDB_REC, 0x0016),
	NAME(IB_SA_ATTR_, MCAST_FDB_REC, 0x0017),
	NAME(IB_SA_ATTR_, SM_INFO_REC, 0x0018),
	OWN_NAME(LINK_SPD_WIDTH_TABLE_REC, 0x0019),
	NAME(IB_SA_ATTR_, LINK_REC, 0x0020),
	NAME(IB_SA_ATTR_, GUID_INFO_REC, 0x0030),
	NAME(IB_SA_ATTR_, SERVICE_REC, 0x0031),
	NAME(IB_SA_ATTR_, PARTITION_REC, 0x0033),
	NAME(IB_SA_ATTR_, PATH_REC, 0x0035),
	NAME(IB_SA_ATTR_, VL_ARB_REC, 0x0036),
	NAME(IB_SA_ATTR_, MC_MEMBER_REC, 0x0038),
	NAME(IB_SA_ATTR_, TRACE_REC, 0x0039),
	NAME(IB_SA_ATTR_, MULTI_PATH_REC, 0x003a),
	NAME(IB_SA_ATTR_, SERVICE_ASSOC_REC, 0x003b),
	OWN_NAME(HIERARCHY_INFO_REC, 0x003c),
	OWN_NAME(CABLE_INFO_REC, 0x003d),
	OWN_NAME(PORT_INFO_EXT_REC, 0x003e),
	NAME(IB_SA_ATTR_, INFORM_INFO_REC, 0x00f3),
};

static const struct rdmt_names sa_attrs = HEX_NAMES(sa_attrs_rows);

static const struct rdmt_name pm_attrs_rows[] = {
	NAME_BE16(IB_PMA_, PORT_SAMPLES_CONTROL, 0x0010),
	NAME_BE16(IB_PMA_, PORT_SAMPLES_RESULT, 0x0011),
	NAME_BE16(IB_PMA_, PORT_COUNTERS, 0x0012),
	OWN_NAME(PORT_RCV_ERROR_DETAILS, 0x0015),
	OWN_NAME(PORT_XMIT_DISCARD_DETAILS, 0x0016),
	OWN_NAME(PORT_OP_RCV_COUNTERS, 0x0017),
	OWN_NAME(PORT_FLOW_CTL_COUNTERS, 0x0018),
	OWN_NAME(PORT_VL_OP_PACKETS, 0x0019),
	OWN_NAME(PORT_VL_OP_DATA, 0x001a),
	OWN_NAME(PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS, 0x001b),
	OWN_NAME(PORT_VL_XMIT_WAIT_COUNTERS, 0x001c),
	NAME_BE16(IB_PMA_, PORT_COUNTERS_EXT, 0x001d),
	NAME_BE16(IB_PMA_, PORT_SAMPLES_RESULT_EXT, 0x001e),
	OWN_NAME(PORT_EXT_SPEEDS_COUNTERS, 0x001f),
};

static const struct rdmt_names pm_attrs = HEX_NAMES(pm_attrs_rows);

static const struct rdmt_name statuses_rows[] = {
	NAME(IB_MGMT_MAD_STATUS_, SUCCESS, 0x0000),
	NAME(IB_MGMT_MAD_STATUS_, BUSY, 0x0001),
	NAME(IB_MGMT_MAD_STATUS_, REDIRECT_REQD, 0x0002),
	NAME(IB_MGMT_MAD_STATUS_, BAD_VERSION, 0x0004),
	NAME(IB_MGMT_MAD_STATUS_, UNSUPPORTED_METHOD, 0x0008),
	NAME(IB_MGMT_MAD_STATUS_, UNSUPPORTED_METHOD_ATTRIB, 0x000c),
	NAME(IB_MGMT_MAD_STATUS_, INVALID_ATTRIB_VALUE, 0x001c),
};

static const struct rdmt_names statuses = HEX_NAMES(statuses_rows);

/* As rdma-core calls them. */
static const struct rdmt_name sa_statuses_rows[] = {
	OWN_NAME(NO_RESOURCES, 0x0100),
	OWN_NAME(REQ_INVALID, 0x0200),
	OWN_NAME(NO_RECORDS, 0x0300),
	OWN_NAME(TOO_MANY_RECORDS, 0x0400),
	OWN_NAME(INVALID_GID, 0x0500),
	OWN_NAME(INSUF_COMPS, 0x0600),
	OWN_NAME(REQ_DENIED, 0x0700),
	OWN_NAME(PRI_SUGGESTED, 0x0800),
};

static const struct rdmt_names sa_statuses = HEX_NAMES(sa_statuses_rows);

const struct rdmt_names *rdmt_mad_methods(__u8 mgmt_class, __u8 method)
{
	if (mgmt_class == RDMT_CLASS_SA && rdmt_name_find(&sa_methods, method))
		return &sa_methods;
	return &methods;
}

static const struct rdmt_names *attrs_of_class(__u8 mgmt_class)
{
	switch (mgmt_class) {
	case RDMT_CLASS_SM:
	case RDMT_CLASS_SM_DIRECTED:
		return &sm_attrs;
	case RDMT_CLASS_SA:
		return &sa_attrs;
	case RDMT_CLASS_PM:
		return &pm_attrs;
	case RDMT_CLASS_CM:
		return &rdmt_cm_messages;
	default:
		return &attrs;
	}
}

const struct rdmt_names *rdmt_mad_attrs(__u8 mgmt_class, __u16 attr_id)
{
	const struct rdmt_names *names = attrs_of_class(mgmt_class);

	return rdmt_name_find(names, attr_id) ? names : &attrs;
}

const struct rdmt_names *rdmt_mad_statuses(__u8 mgmt_class, __u16 status)
{
	return mgmt_class == RDMT_CLASS_SA && status > 0xff ? &sa_statuses : &statuses;
}
