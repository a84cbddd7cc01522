/* SPDX-License-Identifier: GPL-2.0 */
/*
 * softib: a software InfiniBand adapter for tests, enough to carry ib_ipoib.
 * Load it only in a throw-away guest.
 *
 * Two devices of one port each (LID 1 and LID 2) are joined in memory.
 * Kernel verbs only: UD and RC SEND/RECV, SMI, GSI, SRQ, multicast.
 * Both ports are ACTIVE from the start, and process_mad stands in for the
 * management agents and the subnet administrator, so no SM is needed.
 *
 * Consumers post while they hold their own locks, so their CQ and QP handlers
 * are always called later.
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/interrupt.h>
#include <linux/slab.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_verbs.h>

#define NDEV		2
#define NPKEY		2
#define MAX_SGE		18
#define MAX_WR		8192
#define MAX_CQE		BIT(17)
#define SM_LID		1
#define MLID		0xc000	/* shared by all groups: delivery goes by MGID */
#define SECOND_PKEY	0x8001
#define GID_PREFIX	0xfe80000000000000ULL
#define GUID_BASE	0x0200000000000100ULL	/* + LID */
#define PORT_CAPS	(IB_PORT_CM_SUP | IB_PORT_SYS_IMAGE_GUID_SUP)
#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB

struct sib_dev {
	struct ib_device ib;
	u16 lid;
	bool down, lacks_second_pkey;
	u32 next_qpn;
	struct list_head qps, groups;
	u64 tx_packets, tx_bytes, rx_packets, rx_bytes;
};

struct sib_pd {
	struct ib_pd ib;
};

struct sib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

struct sib_cq {
	struct ib_cq ib;
	struct ib_wc *ring;
	u32 size, first, count;
	bool armed;
	struct tasklet_struct irq;
};

struct sib_recv {
	u64 wr_id;
	int num_sge;
	struct ib_sge sge[MAX_SGE];
};

struct sib_rq {
	struct sib_recv *ring;
	u32 size, first, count;
};

struct sib_srq {
	struct ib_srq ib;
	struct sib_rq rq;
};

struct sib_qp {
	struct ib_qp ib;
	struct list_head node;
	struct sib_rq rq;
	struct ib_qp_cap cap;
	enum ib_qp_state state;
	bool signal_all;
	u32 qkey, dest_qpn;
	u16 dlid, pkey_index;
	unsigned long pending_events;	/* a bit for each ib_event_type */
	struct work_struct event_work;
};

/* A QP's membership of a multicast group. */
struct sib_member {
	struct list_head node;
	union ib_gid mgid;
	struct sib_qp *qp;
};

#define to_sib_dev(p)	container_of(p, struct sib_dev, ib)
#define to_sib_ah(p)	container_of(p, struct sib_ah, ib)
#define to_sib_cq(p)	container_of(p, struct sib_cq, ib)
#define to_sib_srq(p)	container_of(p, struct sib_srq, ib)
#define to_sib_qp(p)	container_of(p, struct sib_qp, ib)

#include "compat.h"

extern spinlock_t sib_fabric;	/* guards all of the above, on both devices */
extern struct sib_dev *sib_devs[NDEV];

static inline struct sib_dev *sib_dev_by_lid(u32 lid)
{
	return lid >= 1 && lid <= NDEV ? sib_devs[lid - 1] : NULL;
}

static inline void sib_lid_to_gid(u16 lid, void *gid)
{
	put_unaligned_be64(GID_PREFIX, gid);
	put_unaligned_be64(GUID_BASE + lid, gid + 8);
}

/* 0 for an empty entry. */
static inline u16 sib_pkey(const struct sib_dev *dev, u16 index)
{
	if (index == 0)
		return IB_DEFAULT_PKEY_FULL;
	return index == 1 && !dev->lacks_second_pkey ? SECOND_PKEY : 0;
}

static inline enum ib_port_state sib_port_state(const struct sib_dev *dev)
{
	return dev->down ? IB_PORT_DOWN : IB_PORT_ACTIVE;
}

static inline u8 sib_phys_state(const struct sib_dev *dev)
{
	return dev->down ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_LINK_UP;
}

/* agents.c */
int sib_process_mad(struct ib_device *ibdev, int flags, sib_port_num port,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index);

/* cq.c */
void sib_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc);
void sib_cq_forget(struct ib_cq *ibcq, struct ib_qp *qp);
int sib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, sib_cq_user_data *udata);
int sib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int sib_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc);
int sib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how);

/* faults.c */
enum sib_conduct { SIB_ANSWER, SIB_IGNORE, SIB_REFUSE };

enum sib_conduct sib_sa_conduct(const struct ib_mad_hdr *request);
bool sib_send_must_fail(void);
void sib_allow_actions(bool allow);

/* qp.c */
extern struct mutex sib_qp_life;	/* while it is held, no QP comes or goes */

struct sib_qp *sib_find_qp(struct sib_dev *dev, u32 qpn);
void sib_qp_raise(struct sib_qp *qp, enum ib_event_type type);
void sib_qp_to_error(struct sib_qp *qp);
int sib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int sib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int sib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init);
int sib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
int sib_attach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 mlid);
int sib_detach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 mlid);

/* rq.c */
int sib_rq_init(struct sib_rq *rq, u32 max_wr, u32 max_sge);
int sib_rq_post(struct sib_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
struct sib_recv *sib_rq_take(struct sib_rq *rq);
int sib_create_srq(struct ib_srq *s, struct ib_srq_init_attr *init, struct ib_udata *udata);
int sib_destroy_srq(struct ib_srq *s, struct ib_udata *udata);
int sib_post_srq_recv(struct ib_srq *s, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);

/* sa.c */
u16 sib_answer_sa(struct ib_sa_mad *mad, u16 asker);

/* stray.c */
int sib_post_strays(struct sib_dev *dev);

/* wire.c */
int sib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);

#endif
