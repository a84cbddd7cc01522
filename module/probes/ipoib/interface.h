/* SPDX-License-Identifier: GPL-2.0 */
/* The IPoIB interfaces of all namespaces, and what the files of this folder offer each other. */
#ifndef RDMT_INTERFACE_H
#define RDMT_INTERFACE_H

#include <linux/netdevice.h>
#include <linux/rculist.h>

#include "attach/attach.h"
#include "probes/ipoib/ipoib.h"

/* The functions of an adapter's driver through which IPoIB's packets pass. */
enum rdmt_driver_hook {
	RDMT_HOOK_POST_SEND,
	RDMT_HOOK_POST_RECV,
	RDMT_HOOK_POST_SRQ_RECV,
	RDMT_HOOK_OWN_SEND,	/* a driver that carries IPoIB without verbs */
	RDMT_HOOKS
};

struct rdmt_interface {
	struct list_head node;
	struct rcu_head rcu;
	const struct net_device *netdev;
	const struct ib_device *device;
	const void *context;	/* of its CQs; only compared, as is pd */
	const struct ib_pd *pd;	/* NULL until one of its QPs has been seen */
	struct rdmt_probe *hooks[RDMT_HOOKS];
	char name[RDMATRACE_NETDEV_LEN];
	u32 netns;
	u32 port;		/* 0: unknown */
	int ifindex;
	u32 ud_qpn;
	bool enhanced;		/* its driver carries datagrams without verbs */
};

/* Changed under rdmt_probes_lock. Interfaces are found, and stay valid, under RCU. */
extern struct list_head rdmt_interfaces;

#define rdmt_for_each_interface(interface)					\
	list_for_each_entry_rcu(interface, &rdmt_interfaces, node,		\
				lockdep_is_held(&rdmt_probes_lock))

/* interface.c */
struct rdmt_interface *rdmt_interface_of_netdev(const struct net_device *netdev);
struct rdmt_interface *rdmt_interface_of_qp(const struct ib_qp *qp);
struct rdmt_interface *rdmt_interface_of_pd(const struct ib_pd *pd);
struct rdmt_interface *rdmt_interface_of_context(const void *context);
struct rdmt_interface *rdmt_only_interface_of(const struct ib_device *device, u32 port);
bool rdmt_ipoib_any_enhanced(void);

/* link.c */
u32 rdmt_ipoib_link_qpn(const void *context);
void rdmt_ipoib_cache_link(const struct ib_qp *qp, const struct rdmt_interface *interface);
void rdmt_ipoib_show_links(struct seq_file *file);

struct rdmt_probe *rdmt_hook_driver(enum rdmt_driver_hook hook, void *function);
void rdmt_unhook_driver(enum rdmt_driver_hook hook, struct rdmt_probe *probe);

/* All that the present readers want together: bits of enum rdmt_packet_detail. */
extern unsigned int rdmt_packet_detail;

/* interface_status.c */
void rdmt_ipoib_show_qp(struct seq_file *file, u32 qpn, const char *netdev, const char *details);

#endif
