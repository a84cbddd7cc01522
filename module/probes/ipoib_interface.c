// SPDX-License-Identifier: GPL-2.0
/* The IPoIB interfaces of all namespaces, and the driver functions that carry their packets. */
#include <linux/ctype.h>
#include <linux/if_arp.h>
#include <linux/kallsyms.h>
#include <linux/rculist.h>
#include <linux/seq_file.h>
#include <net/rtnetlink.h>

#include "ipoib.h"
#include "packets.h"

#define ADDRESS_CAN_CONNECT	0x80	/* RFC 4755's RC flag */

/* Changed under rdmt_probes_lock. */
static LIST_HEAD(interfaces);
static unsigned int left_out;

#define for_each_interface(interface) \
	list_for_each_entry_rcu(interface, &interfaces, node, lockdep_is_held(&rdmt_probes_lock))

struct rdmt_interface *rdmt_interface_of_netdev(const struct net_device *netdev)
{
	struct rdmt_interface *interface;

	for_each_interface(interface)
		if (interface->netdev == netdev)
			return interface;
	return NULL;
}

struct rdmt_interface *rdmt_interface_of_context(const void *context)
{
	struct rdmt_interface *interface;

	for_each_interface(interface)
		if (interface->context == context)
			return interface;
	return NULL;
}

/* Takes any QP, also a driver's internal one, which may have no CQ. */
struct rdmt_interface *rdmt_interface_of_qp(const struct ib_qp *qp)
{
	struct rdmt_interface *interface;

	if (!qp || !qp->recv_cq)
		return NULL;
	interface = rdmt_interface_of_context(qp->recv_cq->cq_context);
	if (!interface || interface->device != qp->device)
		return NULL;
	if (READ_ONCE(interface->pd) != qp->pd)
		WRITE_ONCE(interface->pd, qp->pd);
	return interface;
}

/* Each interface has a PD of its own, which is all that leads to it from its SRQ. */
struct rdmt_interface *rdmt_interface_of_pd(const struct ib_pd *pd)
{
	struct rdmt_interface *interface;

	for_each_interface(interface)
		if (pd && READ_ONCE(interface->pd) == pd)
			return interface;
	return NULL;
}

/* Port 0 stands for any. */
struct rdmt_interface *rdmt_only_interface_of(const struct ib_device *device, u32 port)
{
	struct rdmt_interface *interface, *only = NULL;

	for_each_interface(interface) {
		if (interface->device != device ||
		    (port && interface->port && interface->port != port))
			continue;
		if (only)
			return NULL;
		only = interface;
	}
	return READ_ONCE(left_out) ? NULL : only;
}

bool rdmt_ipoib_any_enhanced(void)
{
	struct rdmt_interface *interface;

	for_each_interface(interface)
		if (interface->enhanced)
			return true;
	return false;
}

/* Interfaces of one driver share its probe. Returns NULL if all are taken. */
static struct rdmt_probe *hook_driver(enum rdmt_driver_hook hook, void *function)
{
	struct rdmt_probe *probes = &rdmt_ipoib_driver_probes[hook * RDMT_DRIVERS_MAX];
	struct rdmt_probe *spare = NULL;
	int i;

	for (i = 0; function && i < RDMT_DRIVERS_MAX; i++) {
		if (probes[i].address == function)
			return &probes[i];
		if (!probes[i].address)
			spare = &probes[i];
	}
	if (spare)
		rdmt_probe_aim(spare, function);
	return spare;
}

static void unhook_driver(enum rdmt_driver_hook hook, struct rdmt_probe *probe)
{
	struct rdmt_interface *interface;

	for_each_interface(interface)
		if (interface->hooks[hook] == probe)
			return;
	if (probe)
		rdmt_probe_aim(probe, NULL);
}

static bool sends_through_verbs(const struct rdma_netdev *rdma)
{
	static char name[KSYM_SYMBOL_LEN];

	lockdep_assert_held(&rdmt_probes_lock);
	sprint_symbol_no_offset(name, (unsigned long)rdma->send);
	return str_has_prefix(name, "ipoib_send");
}

/* A P_Key child does not say, but its parent does. Returns 0 if that is not known. */
static u32 port_of(const struct net_device *netdev, const struct ib_device *device)
{
	int parent = dev_get_iflink(netdev);
	struct rdmt_interface *interface;
	u32 port = 0;

	if (device->phys_port_cnt == 1)
		return 1;
	if (parent == netdev->ifindex)
		return netdev->dev_port + 1;
	/* An ifindex is unique only within its namespace. */
	for_each_interface(interface) {
		if (interface->device != device || interface->ifindex != parent)
			continue;
		if (port && port != interface->port)
			return 0;
		port = interface->port;
	}
	return port;
}

static void add_interface(const struct net_device *netdev)
{
	const struct rdma_netdev *rdma = netdev_priv(netdev);
	struct rdmt_interface *interface = kzalloc(sizeof(*interface), GFP_KERNEL);
	const u8 *address = netdev->dev_addr;
	const struct ib_device_ops *ops;

	if (!interface || !rdma->hca || !rdma->clnt_priv) {
		WRITE_ONCE(left_out, left_out + 1);
		kfree(interface);
		return;
	}
	interface->netdev = netdev;
	interface->device = rdma->hca;
	interface->context = rdma->clnt_priv;
	interface->netns = dev_net(netdev)->ns.inum;
	interface->port = port_of(netdev, rdma->hca);
	interface->ifindex = netdev->ifindex;
	interface->ud_qpn = address[1] << 16 | address[2] << 8 | address[3];
	interface->enhanced = !sends_through_verbs(rdma);
	strscpy(interface->name, netdev->name, sizeof(interface->name));

	ops = &rdma->hca->ops;
	if (interface->enhanced)
		interface->hooks[RDMT_HOOK_OWN_SEND] = hook_driver(RDMT_HOOK_OWN_SEND, rdma->send);
	/* hfi1 has its own way only for datagrams. */
	if (!interface->enhanced || address[0] & ADDRESS_CAN_CONNECT) {
		interface->hooks[RDMT_HOOK_POST_SEND] =
			hook_driver(RDMT_HOOK_POST_SEND, ops->post_send);
		interface->hooks[RDMT_HOOK_POST_RECV] =
			hook_driver(RDMT_HOOK_POST_RECV, ops->post_recv);
		interface->hooks[RDMT_HOOK_POST_SRQ_RECV] =
			hook_driver(RDMT_HOOK_POST_SRQ_RECV, ops->post_srq_recv);
	}
	list_add_tail_rcu(&interface->node, &interfaces);
	rdmt_packets_update();
}

/* A driver cannot be unloaded before its interfaces are gone, so its probes go in time. */
static void remove_interface(struct rdmt_interface *interface)
{
	enum rdmt_driver_hook hook;

	list_del_rcu(&interface->node);
	for (hook = 0; hook < RDMT_HOOKS; hook++)
		unhook_driver(hook, interface->hooks[hook]);
	rdmt_packets_update();
	kfree_rcu(interface, rcu);
}

static int on_netdev(struct notifier_block *block, unsigned long event, void *info)
{
	const struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct rdmt_interface *interface;

	if (netdev->type != ARPHRD_INFINIBAND || !netdev->rtnl_link_ops ||
	    strcmp(netdev->rtnl_link_ops->kind, "ipoib") ||
	    (event != NETDEV_REGISTER && event != NETDEV_UNREGISTER && event != NETDEV_CHANGENAME))
		return NOTIFY_DONE;

	mutex_lock(&rdmt_probes_lock);
	/* If ib_ipoib began to load just as we did, this is the first that we hear of it. */
	if (event == NETDEV_REGISTER)
		rdmt_target_look_for(RDMT_IB_IPOIB);
	interface = rdmt_interface_of_netdev(netdev);
	if (event == NETDEV_REGISTER && !interface && rdmt_target_usable(RDMT_IB_IPOIB))
		add_interface(netdev);
	else if (event == NETDEV_UNREGISTER && interface)
		remove_interface(interface);
	else if (event == NETDEV_CHANGENAME && interface)
		strscpy_pad(interface->name, netdev->name, sizeof(interface->name));
	mutex_unlock(&rdmt_probes_lock);
	return NOTIFY_DONE;
}

/* Registering replays the interfaces that exist, and unregistering replays their end. */
static struct notifier_block netdev_notifier = { .notifier_call = on_netdev };

int rdmt_ipoib_interfaces_init(void)
{
	return register_netdevice_notifier(&netdev_notifier);
}

void rdmt_ipoib_interfaces_exit(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
}

/* Names are their givers' choice, and must not be able to forge a line. */
static void show_name(struct seq_file *file, const char *name)
{
	for (; *name; name++)
		if (isascii(*name) && isgraph(*name) && *name != '\\')
			seq_putc(file, *name);
		else
			seq_printf(file, "\\x%02x", (u8)*name);
}

void rdmt_ipoib_show_qp(struct seq_file *file, u32 qpn, const char *netdev, const char *details)
{
	seq_printf(file, "qp %u: netdev=", qpn);
	show_name(file, netdev);
	seq_printf(file, " %s\n", details);
}

void rdmt_ipoib_show_interfaces(struct seq_file *file)
{
	struct rdmt_interface *interface;

	for_each_interface(interface) {
		seq_puts(file, "interface ");
		show_name(file, interface->name);
		seq_puts(file, ": dev=");
		show_name(file, interface->device->name);
		seq_printf(file, "/%u netns=%u path=%s\n", interface->port, interface->netns,
			   interface->enhanced ? "enhanced" : "verbs");
		rdmt_ipoib_show_qp(file, interface->ud_qpn, interface->name, "mode=UD");
	}
}

void rdmt_ipoib_show_unseen(struct seq_file *file)
{
	struct rdmt_interface *interface;

	for_each_interface(interface) {
		bool posts_seen = interface->hooks[RDMT_HOOK_POST_SEND];

		if (!interface->enhanced && posts_seen)
			continue;
		seq_printf(file, "unseen: %s of ", interface->enhanced ?
			   "work requests and completions" : "work requests");
		show_name(file, interface->name);
		if (interface->enhanced)
			seq_printf(file, "; its driver bypasses verbs%s\n",
				   posts_seen ? " in datagram mode" : "");
		else
			seq_puts(file, "; too many drivers\n");
	}
	if (left_out)
		seq_printf(file, "unseen: %u IPoIB interfaces that could not be examined\n",
			   left_out);
}
