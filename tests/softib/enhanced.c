// SPDX-License-Identifier: GPL-2.0
/*
 * A mock of an "enhanced" IPoIB interface, enh0 on softib0: it has a send
 * function of its own and no QP. Whatever it sends comes back to it.
 */
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <net/rtnetlink.h>
#include <rdma/ib_verbs.h>

#include "features.h"

#define IPOIB_HEADER_SIZE	4
#define REMOTE_QPN		0x77

struct enhanced {
	struct rdma_netdev rdma;
	struct napi_struct napi;
	struct sk_buff_head looped;
};

static struct rtnl_link_ops link_ops = { .kind = "ipoib" };

static int enhanced_send(struct net_device *netdev, struct sk_buff *skb, struct ib_ah *ah, u32 qpn)
{
	struct enhanced *enhanced = netdev_priv(netdev);

	skb_pull(skb, IPOIB_HEADER_SIZE);
	skb_orphan(skb);
	skb_dst_drop(skb);
	skb->pkt_type = PACKET_OTHERHOST;
	skb_queue_tail(&enhanced->looped, skb);
	napi_schedule(&enhanced->napi);
	return 0;
}

static netdev_tx_t start_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct enhanced *enhanced = netdev_priv(netdev);

	if (skb_cow_head(skb, IPOIB_HEADER_SIZE)) {
		dev_kfree_skb_any(skb);
		return NETDEV_TX_OK;
	}
	memset(skb_push(skb, IPOIB_HEADER_SIZE), 0, IPOIB_HEADER_SIZE);
	enhanced->rdma.send(netdev, skb, NULL, REMOTE_QPN);
	return NETDEV_TX_OK;
}

static int receive(struct napi_struct *napi, int budget)
{
	struct enhanced *enhanced = container_of(napi, struct enhanced, napi);
	struct sk_buff *skb;
	int done = 0;

	for (; done < budget && (skb = skb_dequeue(&enhanced->looped)); done++) {
		skb_reset_mac_header(skb);
		napi_gro_receive(napi, skb);
	}
	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

static const struct net_device_ops netdev_ops = { .ndo_start_xmit = start_xmit };

static void set_up(struct net_device *netdev)
{
	struct enhanced *enhanced = netdev_priv(netdev);

	netdev->netdev_ops = &netdev_ops;
	netdev->rtnl_link_ops = &link_ops;
	netdev->type = ARPHRD_INFINIBAND;
	netdev->flags = IFF_NOARP;
	netdev->addr_len = 20;
	netdev->mtu = 1200;	/* too small for IPv6, which would send unasked */
	netdev->needed_headroom = IPOIB_HEADER_SIZE;
	enhanced->rdma.clnt_priv = enhanced;
	enhanced->rdma.send = enhanced_send;
	skb_queue_head_init(&enhanced->looped);
}

static struct ib_client client;

static int add_device(struct ib_device *device)
{
	struct net_device *netdev;
	struct enhanced *enhanced;
	int err;

	if (strcmp(device->name, "softib0"))
		return -EOPNOTSUPP;
	netdev = alloc_netdev(sizeof(*enhanced), "enh0", NET_NAME_PREDICTABLE, set_up);
	if (!netdev)
		return -ENOMEM;
	enhanced = netdev_priv(netdev);
	enhanced->rdma.hca = device;
#ifdef HAVE_NAPI_DEFAULT_WEIGHT
	netif_napi_add(netdev, &enhanced->napi, receive);
#else
	netif_napi_add(netdev, &enhanced->napi, receive, NAPI_POLL_WEIGHT);
#endif
	napi_enable(&enhanced->napi);
	ib_set_client_data(device, &client, netdev);

	err = register_netdev(netdev);
	if (err) {
		napi_disable(&enhanced->napi);
		free_netdev(netdev);
	}
	return err;
}

static void remove_device(struct ib_device *device, void *netdev)
{
	struct enhanced *enhanced = netdev_priv(netdev);

	unregister_netdev(netdev);
	napi_disable(&enhanced->napi);
	skb_queue_purge(&enhanced->looped);
	free_netdev(netdev);
}

static struct ib_client client = { .name = "enhanced", .add = add_device, .remove = remove_device };

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("Test-only mock of an enhanced IPoIB interface");
MODULE_LICENSE("GPL");
