/* SPDX-License-Identifier: GPL-2.0 */
/* IPoIB, as far as public structs show it. */
#ifndef RDMT_IPOIB_H
#define RDMT_IPOIB_H

#include <linux/netdevice.h>

#include "probes.h"

enum rdmt_driver_hook {
	RDMT_HOOK_POST_SEND,
	RDMT_HOOK_POST_RECV,
	RDMT_HOOK_POST_SRQ_RECV,
	RDMT_HOOK_OWN_SEND,	/* a driver that carries IPoIB without verbs */
	RDMT_HOOKS
};

#define RDMT_DRIVERS_MAX	4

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
	bool enhanced;
};

/* ipoib_interface.c. Interfaces are found, and stay valid, under RCU. */
int rdmt_ipoib_interfaces_init(void);
void rdmt_ipoib_interfaces_exit(void);
struct rdmt_interface *rdmt_interface_of_netdev(const struct net_device *netdev);
struct rdmt_interface *rdmt_interface_of_qp(const struct ib_qp *qp);
struct rdmt_interface *rdmt_interface_of_pd(const struct ib_pd *pd);
struct rdmt_interface *rdmt_interface_of_context(const void *context);
struct rdmt_interface *rdmt_only_interface_of(const struct ib_device *device, u32 port);
bool rdmt_ipoib_any_enhanced(void);
void rdmt_ipoib_show_qp(struct seq_file *file, u32 qpn, const char *netdev, const char *details);
void rdmt_ipoib_show_interfaces(struct seq_file *file);
void rdmt_ipoib_show_unseen(struct seq_file *file);

/* ipoib_event.c */
extern struct rdmt_probe rdmt_ipoib_event_probes[];
int rdmt_ipoib_links_init(void);
void rdmt_ipoib_links_exit(void);
size_t rdmt_ipoib_memory(void);
void rdmt_ipoib_show_links(struct seq_file *file);
u32 rdmt_ipoib_link_qpn(const void *context);
void rdmt_ipoib_note_qp(const struct ib_qp *qp, const struct rdmt_interface *interface);
void rdmt_ipoib_qp_modified(const struct ib_qp *qp, enum ib_qp_state state);
void rdmt_ipoib_message_sent(struct rdmt_conn *conn, const struct ib_cm_id *cm_id, u32 port,
			     bool reply);
void rdmt_ipoib_cm_event(struct rdmt_conn *conn, const struct ib_cm_id *cm_id,
			 const struct ib_cm_event *event, u32 port, bool error, bool receiving);

/* ipoib_packet.c */
extern struct rdmt_probe rdmt_ipoib_packet_probes[];
extern struct rdmt_probe rdmt_ipoib_driver_probes[RDMT_HOOKS * RDMT_DRIVERS_MAX + 1];
void rdmt_ipoib_driver_probes_init(void);
int rdmt_ipoib_packets_start(void);
void rdmt_ipoib_packets_stop(void);

#endif
