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

/* What we know of one IPoIB interface. */
struct rdmt_interface {
	struct list_head node;
	struct rcu_head rcu;
	const struct net_device *netdev;
	const struct ib_device *device;
	const void *context;			/* IPoIB's private struct; never dereferenced */
	const struct ib_pd *pd;			/* NULL until one of its QPs has been seen */
	struct rdmt_probe *hooks[RDMT_HOOKS];	/* the probes on its driver; each may be NULL */
	char name[RDMATRACE_NETDEV_LEN];
	u32 netns;
	u32 port;				/* 0 if unknown */
	int ifindex;
	u32 ud_qpn;				/* the number of its QP for datagrams */
	bool enhanced;				/* its driver carries datagrams without verbs */
};

/* The list is changed under rdmt_probes_lock. Interfaces are found, and stay valid, under RCU. */
extern struct list_head rdmt_interfaces;

#define rdmt_for_each_interface(interface)					\
	list_for_each_entry_rcu(interface, &rdmt_interfaces, node,		\
				lockdep_is_held(&rdmt_probes_lock))

/* interface.c. The lookups return NULL if there is no such interface. */
struct rdmt_interface *rdmt_interface_of_netdev(const struct net_device *netdev);
struct rdmt_interface *rdmt_interface_of_qp(const struct ib_qp *qp);
struct rdmt_interface *rdmt_interface_of_pd(const struct ib_pd *pd);
struct rdmt_interface *rdmt_interface_of_context(const void *context);
struct rdmt_interface *rdmt_only_interface_of(const struct ib_device *device, u32 port);
bool rdmt_ipoib_any_enhanced(void);
/* Prints the line in `status` for one of an interface's QPs. */
void rdmt_ipoib_show_qp(struct seq_file *file, u32 qpn, const char *netdev, const char *details);

/* link.c */
u32 rdmt_ipoib_link_qpn(const void *context);
void rdmt_ipoib_cache_link(const struct ib_qp *qp, const struct rdmt_interface *interface);
void rdmt_ipoib_show_links(struct seq_file *file);

/* packet.c. These need rdmt_probes_lock. */
struct rdmt_probe *rdmt_hook_driver(enum rdmt_driver_hook hook, void *function);
void rdmt_unhook_driver(enum rdmt_driver_hook hook, struct rdmt_probe *probe);

/* What all present readers want together, as bits of enum rdmt_packet_detail. */
extern unsigned int rdmt_packet_detail;

#endif
