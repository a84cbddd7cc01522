// SPDX-License-Identifier: GPL-2.0
/* The subnet administrator. It keeps no state: it edits a request into the reply. */
#include "softib.h"

#define SA_REQ_INVALID	0x0200
#define SA_NO_RECORDS	0x0300
#define EXACTLY(v)	(IB_SA_EQ << 6 | (v))

static u16 gid_to_lid(const void *gid)
{
	u64 lid = get_unaligned_be64(gid + 8) - GUID_BASE;

	return get_unaligned_be64(gid) == GID_PREFIX && lid <= NDEV ? lid : 0;
}

static u16 answer_path(struct ib_sa_mad *mad, u16 asker)
{
	ib_sa_comp_mask has = mad->sa_hdr.comp_mask;
	u8 *d = mad->data;
	u16 dlid = has & IB_SA_PATH_REC_DGID ? gid_to_lid(d + 8) : get_unaligned_be16(d + 40);
	u16 slid = has & IB_SA_PATH_REC_SGID ? gid_to_lid(d + 24) :
		   has & IB_SA_PATH_REC_SLID ? get_unaligned_be16(d + 42) : asker;
	u16 pkey = has & IB_SA_PATH_REC_PKEY ? get_unaligned_be16(d + 50) : IB_DEFAULT_PKEY_FULL;

	if (!sib_dev_by_lid(dlid) || !sib_dev_by_lid(slid) ||
	    sib_sa_conduct(&mad->mad_hdr) == SIB_REFUSE)
		return SA_NO_RECORDS;
	memset(d + 8, 0, 56);
	sib_lid_to_gid(dlid, d + 8);
	sib_lid_to_gid(slid, d + 24);
	put_unaligned_be16(dlid, d + 40);
	put_unaligned_be16(slid, d + 42);
	d[49] = 0x80;				/* reversible */
	put_unaligned_be16(pkey, d + 50);
	d[54] = EXACTLY(IB_MTU_4096);
	d[55] = EXACTLY(IB_RATE_10_GBPS);
	d[56] = EXACTLY(14);			/* packet lifetime, 67 ms */
	mad->sa_hdr.attr_offset = cpu_to_be16(64 / 8);
	return 0;
}

u16 sib_answer_sa(struct ib_sa_mad *mad, u16 asker)
{
	u8 method = mad->mad_hdr.method, *d = mad->data;
	u16 status;

	switch (be16_to_cpu(mad->mad_hdr.attr_id)) {
	case IB_SA_ATTR_CLASS_PORTINFO:
		memset(d, 0, sizeof(mad->data));
		d[0] = 1;
		d[1] = IB_SA_CLASS_VERSION;
		/* CapabilityMask2 bit 12 (send-only full members), response time */
		put_unaligned_be32(BIT(12) << 5 | 16, d + 4);
		return 0;
	case IB_SA_ATTR_PATH_REC:
		status = answer_path(mad, asker);
		if (method != IB_SA_METHOD_GET_TABLE)
			return status;
		/* A table of no or one record: a transfer of one RMPP segment. */
		mad->rmpp_hdr = (struct ib_rmpp_hdr){
			.rmpp_version = IB_MGMT_RMPP_VERSION, .rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
			.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE | IB_MGMT_RMPP_FLAG_FIRST |
					    IB_MGMT_RMPP_FLAG_LAST,
			.seg_num = cpu_to_be32(1),
			.paylen_newwin = cpu_to_be32(sizeof(mad->sa_hdr) + (status ? 0 : 64)),
		};
		return 0;
	case IB_SA_ATTR_MC_MEMBER_REC:
		if (method != IB_MGMT_METHOD_SET && method != IB_SA_METHOD_DELETE)
			break;
		if (sib_sa_conduct(&mad->mad_hdr) == SIB_REFUSE)
			return SA_REQ_INVALID;
		if (!(mad->sa_hdr.comp_mask & IB_SA_MCMEMBER_REC_QKEY))
			put_unaligned_be32(0x0b1b, d + 32);
		put_unaligned_be16(MLID, d + 36);
		d[38] = EXACTLY(IB_MTU_2048);
		d[42] = EXACTLY(IB_RATE_10_GBPS);
		d[43] = EXACTLY(14);
		d[48] = (d[1] & 0xf) << 4 | (d[48] & 0xf);	/* the MGID's scope */
		return 0;
	}
	return UNSUPPORTED;
}
