// SPDX-License-Identifier: GPL-2.0
/* Makes ib0 look like an interface of hfi1: it has a send function of its own, and verbs too. */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

static struct net_device *ib0;
static int (*verbs_send)(struct net_device *netdev, struct sk_buff *skb, struct ib_ah *ah, u32 qpn);

static int accelerated_send(struct net_device *netdev, struct sk_buff *skb, struct ib_ah *ah,
			    u32 qpn)
{
	return verbs_send(netdev, skb, ah, qpn);
}

static int __init accelerate(void)
{
	struct rdma_netdev *rdma;

	ib0 = dev_get_by_name(&init_net, "ib0");
	if (!ib0)
		return -ENODEV;
	rdma = netdev_priv(ib0);
	verbs_send = rdma->send;
	WRITE_ONCE(rdma->send, accelerated_send);
	return 0;
}

static void __exit restore(void)
{
	struct rdma_netdev *rdma = netdev_priv(ib0);

	WRITE_ONCE(rdma->send, verbs_send);
	synchronize_net();
	dev_put(ib0);
}

module_init(accelerate);
module_exit(restore);
MODULE_DESCRIPTION("Test-only mock of an accelerated IPoIB interface");
MODULE_LICENSE("GPL");
