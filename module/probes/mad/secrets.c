// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps management keys out of records. It lists the attributes that may be recorded, so that one
 * which we do not know stays out. The tests build this file in user space.
 */
#include "format.h"
#include "probes/mad/mad.h"

#define KEY_SIZE	8

static void erase(__u8 *mad, unsigned int offset, unsigned int size)
{
	__builtin_memset(mad + offset, 0, size);
}

/*
 * Each clean_*() erases the keys in a MAD of its class, and returns true if the
 * rest may be kept.
 */
static bool clean_subnet_management(__u8 *mad, unsigned int attr_id)
{
	erase(mad, RDMT_SMP_M_KEY, KEY_SIZE);

	switch (attr_id) {
	case RDMT_SM_PORT_INFO:
		erase(mad, RDMT_PORT_INFO_M_KEY, KEY_SIZE);
		return true;
	case RDMT_SM_SM_INFO:
		erase(mad, RDMT_SM_INFO_SM_KEY, KEY_SIZE);
		return true;
	case RDMT_SM_NODE_DESC:
	case RDMT_SM_NODE_INFO:
	case RDMT_SM_SWITCH_INFO:
	case RDMT_SM_GUID_INFO:
	case RDMT_SM_PKEY_TABLE:
	case RDMT_SM_SL_TO_VL_TABLE:
	case RDMT_SM_VL_ARB_TABLE:
	case RDMT_SM_LINEAR_FORWARD_TABLE:
	case RDMT_SM_MCAST_FORWARD_TABLE:
		return true;
	default:
		return false;
	}
}

static bool clean_administration(__u8 *mad, unsigned int attr_id)
{
	erase(mad, RDMT_SA_SM_KEY, KEY_SIZE);

	switch (attr_id) {
	case RDMT_SA_CLASS_PORT_INFO:
	case RDMT_SA_NODE_REC:
	case RDMT_SA_LINK_REC:
	case RDMT_SA_GUID_INFO_REC:
	case RDMT_SA_PARTITION_REC:
	case RDMT_SA_PATH_REC:
	case RDMT_SA_MC_MEMBER_REC:
		return true;
	default:
		return false;
	}
}

static bool clean_performance(__u8 *mad, unsigned int attr_id)
{
	/* Newer fabrics carry the PM_Key in these reserved bytes. */
	erase(mad, RDMT_PM_RESERVED, RDMT_PM_DATA - RDMT_PM_RESERVED);

	return attr_id == RDMT_PM_CLASS_PORT_INFO || attr_id == RDMT_PM_PORT_COUNTERS ||
	       attr_id == RDMT_PM_PORT_COUNTERS_EXT;
}

static bool clean(__u8 *mad)
{
	struct rdmt_bytes header = { mad, RDMATRACE_MAD_HDR_SIZE };
	unsigned int attr_id = rdmt_be16(header, RDMT_MAD_ATTR_ID);
	unsigned int version = mad[RDMT_MAD_CLASS_VERSION];

	/* Omni-Path has another base version, and lays its MADs out differently. */
	if (mad[RDMT_MAD_BASE_VERSION] != RDMT_MAD_VERSION)
		return false;

	switch (mad[RDMT_MAD_CLASS]) {
	case RDMT_CLASS_SM:
	case RDMT_CLASS_SM_DIRECTED:
		return version == 1 && clean_subnet_management(mad, attr_id);
	case RDMT_CLASS_SA:
		return version == RDMT_SA_VERSION && clean_administration(mad, attr_id);
	case RDMT_CLASS_PM:
		return clean_performance(mad, attr_id);
	case RDMT_CLASS_CM:
		return true;
	default:
		return false;
	}
}

__u16 rdmt_copy_mad(__u8 to[RDMATRACE_MAD_SIZE], const void *mad, __u32 size)
{
	if (size < RDMATRACE_MAD_SIZE) {
		__builtin_memcpy(to, mad, RDMATRACE_MAD_HDR_SIZE);
		return RDMATRACE_MAD_HDR_SIZE;
	}
	__builtin_memcpy(to, mad, RDMATRACE_MAD_SIZE);
	return clean(to) ? RDMATRACE_MAD_SIZE : RDMATRACE_MAD_HDR_SIZE;
}
