// SPDX-License-Identifier: GPL-2.0
/* The two devices: what they say about themselves, and their life cycle. */
#include <linux/module.h>

#include "softib.h"

static bool srq = true;
module_param(srq, bool, 0444);
MODULE_PARM_DESC(srq, "offer shared receive queues (default: yes)");

DEFINE_SPINLOCK(sib_fabric);
struct sib_dev *sib_devs[NDEV];

static int sib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			    struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid, SIB_LOCAL_DMA_LKEY,
		.max_qp = 1024, .max_cq = 1024, .max_pd = 1024, .max_ah = 1024,
		.max_qp_wr = MAX_WR, .max_send_sge = MAX_SGE, .max_recv_sge = MAX_SGE,
		.max_srq = srq ? 1024 : 0, .max_srq_wr = MAX_WR, .max_srq_sge = MAX_SGE,
		.max_cqe = MAX_CQE, .max_mcast_grp = 1024, .max_pkeys = NPKEY,
	};
	return 0;
}

static int sib_query_port(struct ib_device *ibdev, sib_port_num port, struct ib_port_attr *attr)
{
	struct sib_dev *dev = to_sib_dev(ibdev);

	*attr = (struct ib_port_attr){
		.state = sib_port_state(dev), .phys_state = sib_phys_state(dev),
		.lid = dev->lid, .sm_lid = SM_LID, .subnet_prefix = GID_PREFIX,
		.max_mtu = IB_MTU_4096, .active_mtu = IB_MTU_4096, .max_msg_sz = 1 << 20,
		.gid_tbl_len = 1, .pkey_tbl_len = NPKEY, .max_vl_num = 1,
		.port_cap_flags = PORT_CAPS,
		.active_width = IB_WIDTH_4X, .active_speed = IB_SPEED_SDR,
	};
	return 0;
}

static int sib_port_immutable(struct ib_device *ibdev, sib_port_num port,
			      struct ib_port_immutable *imm)
{
	imm->gid_tbl_len = 1;
	imm->pkey_tbl_len = NPKEY;
	imm->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	imm->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int sib_query_gid(struct ib_device *ibdev, sib_port_num port, int index, union ib_gid *gid)
{
	sib_lid_to_gid(to_sib_dev(ibdev)->lid, gid);
	return 0;
}

static int sib_query_pkey(struct ib_device *ibdev, sib_port_num port, u16 index, u16 *pkey)
{
	*pkey = sib_pkey(to_sib_dev(ibdev), index);
	return 0;
}

static int sib_modify_port(struct ib_device *ibdev, sib_port_num port, int mask,
			   struct ib_port_modify *m)
{
	return 0;	/* ib_cm skips a port on which it cannot set IsCMSupported */
}

static int sib_create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	to_sib_ah(ah)->attr = *init->ah_attr;
	return 0;
}

static int sib_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = to_sib_ah(ah)->attr;
	attr->grh.sgid_attr = NULL;	/* we hold no reference to hand out */
	return 0;
}

static int sib_destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static int sib_pd_nop(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

/* Never used, but without all three no kernel client is offered the device. */
static struct ib_mr *sib_get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int sib_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return 0;
}

static struct ib_mr *sib_reg_user_mr(struct ib_pd *pd, u64 start, u64 len, u64 iova,
				     int access, SIB_REG_MR_USER_DATA)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static const struct ib_device_ops sib_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.query_device = sib_query_device, .get_port_immutable = sib_port_immutable,
	.query_port = sib_query_port, .modify_port = sib_modify_port,
	.query_gid = sib_query_gid, .query_pkey = sib_query_pkey,
	.process_mad = sib_process_mad,
	.alloc_pd = sib_pd_nop, .dealloc_pd = sib_pd_nop,
	.get_dma_mr = sib_get_dma_mr, .reg_user_mr = sib_reg_user_mr, .dereg_mr = sib_dereg_mr,
	.create_ah = sib_create_ah, .query_ah = sib_query_ah, .destroy_ah = sib_destroy_ah,
	.create_cq = sib_create_cq, .destroy_cq = sib_destroy_cq,
	.poll_cq = sib_poll_cq, .req_notify_cq = sib_req_notify_cq,
	.create_srq = sib_create_srq, .destroy_srq = sib_destroy_srq,
	.post_srq_recv = sib_post_srq_recv,
	.create_qp = sib_compat_create_qp, .destroy_qp = sib_destroy_qp,
	.modify_qp = sib_modify_qp, .query_qp = sib_query_qp,
	.post_send = sib_post_send, .post_recv = sib_post_recv,
	.attach_mcast = sib_attach_mcast, .detach_mcast = sib_detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_pd, sib_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, sib_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, sib_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, sib_srq, ib),
	SIB_QP_OBJ_SIZE
};

static struct device *parent;	/* ib_ipoib hangs its netdev below this */

/* Device 0 holds the SA, so it comes first and goes last. */
static void teardown(int registered)
{
	int i;

	while (registered--)
		ib_unregister_device(&sib_devs[registered]->ib);
	for (i = 0; i < NDEV && sib_devs[i]; i++)
		ib_dealloc_device(&sib_devs[i]->ib);
	root_device_unregister(parent);
}

static int __init softib_init(void)
{
	int i, err;

	parent = __root_device_register("softib", NULL);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	for (i = 0; i < NDEV; i++) {
		struct sib_dev *dev = ib_alloc_device(sib_dev, ib);

		if (!dev) {
			teardown(0);
			return -ENOMEM;
		}
		sib_devs[i] = dev;
		dev->lid = i + 1;
		dev->next_qpn = 0x10000 * dev->lid;	/* a number names one QP of the fabric */
		INIT_LIST_HEAD(&dev->qps);
		INIT_LIST_HEAD(&dev->groups);
		dev->ib.node_type = RDMA_NODE_IB_CA;
		dev->ib.node_guid = cpu_to_be64(GUID_BASE + dev->lid);
		dev->ib.phys_port_cnt = 1;
		dev->ib.num_comp_vectors = 1;
		dev->ib.dev.parent = parent;
		snprintf(dev->ib.node_desc, sizeof(dev->ib.node_desc), "softib%d", i);
		ib_set_device_ops(&dev->ib, &sib_ops);
	}
	for (i = 0; i < NDEV; i++) {
		err = ib_register_device(&sib_devs[i]->ib, "softib%d", NULL);
		if (err) {
			teardown(i);
			return err;
		}
	}
	sib_allow_actions(true);
	return 0;
}

static void __exit softib_exit(void)
{
	sib_allow_actions(false);
	teardown(NDEV);
}
module_init(softib_init);
module_exit(softib_exit);
MODULE_DESCRIPTION("Test-only software InfiniBand HCA pair");
MODULE_LICENSE("GPL");
