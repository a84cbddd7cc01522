// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the list of IPoIB interfaces: follows them as they come and go, has their drivers'
 * functions probed, finds the one that a QP belongs to, and shows them in `status`.
 */
#include <linux/ctype.h>
#include <linux/if_arp.h>
#include <linux/kallsyms.h>
#include <linux/seq_file.h>
#include <net/rtnetlink.h>

#include "attach/attach.h"
#include "probes/ipoib/interface.h"
#include "probes/ipoib/ipoib.h"

LIST_HEAD(rdmt_interfaces);
/* How many interfaces could not be examined, and so are not in the list. */
static unsigned int interfaces_left_out;

/* Finding an interface */

struct rdmt_interface *rdmt_interface_of_netdev(const struct net_device *netdev)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface)
		if (interface->netdev == netdev)
			return interface;
	return NULL;
}

struct rdmt_interface *rdmt_interface_of_context(const void *context)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface)
		if (interface->context == context)
			return interface;
	return NULL;
}

/*
 * Finds the interface by the context of the QP's CQ, and saves its protection domain (PD). It takes
 * any QP, even a driver's internal one, which may have no CQ.
 */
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

/*
 * Finds the interface of a shared receive queue by its PD, the only link.
 * Each interface has its own.
 */
struct rdmt_interface *rdmt_interface_of_pd(const struct ib_pd *pd)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface)
		if (pd && READ_ONCE(interface->pd) == pd)
			return interface;
	return NULL;
}

/* True if the interface is on this port, or is on this device and its port is unknown. */
static bool may_be_on(const struct rdmt_interface *interface, const struct ib_device *device,
		      u32 port)
{
	return interface->device == device && (!interface->port || interface->port == port);
}

/*
 * Returns the interface on this port, if there is certainly only one.
 * Port 0 stands for any port.
 */
struct rdmt_interface *rdmt_only_interface_of(const struct ib_device *device, u32 port)
{
	struct rdmt_interface *interface, *only = NULL;

	rdmt_for_each_interface(interface) {
		if (!may_be_on(interface, device, port ?: interface->port))
			continue;
		if (only)
			return NULL;
		only = interface;
	}
	return READ_ONCE(interfaces_left_out) ? NULL : only;
}

/*
 * An interface's broadcast address is a QP number followed by a group's GID, which holds the P_Key.
 * It is read each time, because a parent's P_Key can change. Child interfaces with one P_Key share
 * their groups, so the first of them is named.
 */
void rdmt_ipoib_describe_join(struct rdmatrace_sa *join, const struct ib_device *device, u32 port)
{
	struct rdmt_interface *interface;
	u8 pkey[2];

	rdmt_for_each_interface(interface) {
		if (!may_be_on(interface, device, port))
			continue;
		if (!rdmt_peek(&pkey, &interface->netdev->broadcast[8]) ||
		    memcmp(pkey, &join->mgid[4], sizeof(pkey)))
			continue;
		memcpy(join->netdev, interface->name, sizeof(join->netdev));
		join->netns = cpu_to_le32(interface->netns);
		return;
	}
}

bool rdmt_ipoib_any_enhanced(void)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface)
		if (interface->enhanced)
			return true;
	return false;
}

/* The lines in `status` */

/*
 * Prints a name with escapes. A user has chosen it, and must not be able to forge
 * a line with it.
 */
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

static void show_interfaces(struct seq_file *file)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface) {
		seq_puts(file, "interface ");
		show_name(file, interface->name);
		seq_puts(file, ": dev=");
		show_name(file, interface->device->name);
		seq_printf(file, "/%u netns=%u path=%s\n", interface->port, interface->netns,
			   interface->enhanced ? "enhanced" : "verbs");
		rdmt_ipoib_show_qp(file, interface->ud_qpn, interface->name, "mode=UD");
	}
}

static void show_unseen(struct seq_file *file)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface) {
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
	if (interfaces_left_out)
		seq_printf(file, "unseen: %u IPoIB interfaces that could not be examined\n",
			   interfaces_left_out);
}

/* Following interfaces as they come and go */

#define ADDRESS_CAN_CONNECT	0x80	/* RFC 4755's RC flag */

/* True if the interface sends with IPoIB's own function, and not with one of its driver's. */
static bool sends_through_verbs(const struct rdma_netdev *rdma)
{
	static char name[KSYM_SYMBOL_LEN];

	lockdep_assert_held(&rdmt_probes_lock);
	sprint_symbol_no_offset(name, (unsigned long)rdma->send);
	return str_has_prefix(name, "ipoib_send");
}

/*
 * Returns the interface's port, or 0 if unknown.
 * A P_Key child has no dev_port, and gets its parent's.
 */
static u32 port_of(const struct net_device *netdev, const struct ib_device *device)
{
	int parent = dev_get_iflink(netdev);
	struct rdmt_interface *interface;
	u32 port = 0;

	if (device->phys_port_cnt == 1)
		return 1;
	if (parent == netdev->ifindex)
		return netdev->dev_port + 1;
	/* An ifindex is unique only within a namespace, so several may match. They must agree. */
	rdmt_for_each_interface(interface) {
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
		WRITE_ONCE(interfaces_left_out, interfaces_left_out + 1);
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
		interface->hooks[RDMT_HOOK_OWN_SEND] =
			rdmt_hook_driver(RDMT_HOOK_OWN_SEND, rdma->send);
	/* hfi1 bypasses verbs only for datagrams; its connected mode uses them. */
	if (!interface->enhanced || address[0] & ADDRESS_CAN_CONNECT) {
		interface->hooks[RDMT_HOOK_POST_SEND] =
			rdmt_hook_driver(RDMT_HOOK_POST_SEND, ops->post_send);
		interface->hooks[RDMT_HOOK_POST_RECV] =
			rdmt_hook_driver(RDMT_HOOK_POST_RECV, ops->post_recv);
		interface->hooks[RDMT_HOOK_POST_SRQ_RECV] =
			rdmt_hook_driver(RDMT_HOOK_POST_SRQ_RECV, ops->post_srq_recv);
	}
	list_add_tail_rcu(&interface->node, &rdmt_interfaces);
	rdmt_packets_update();
}

/*
 * Also detaches its driver's probes. That is in time: a driver with interfaces
 * cannot be unloaded.
 */
static void remove_interface(struct rdmt_interface *interface)
{
	enum rdmt_driver_hook hook;

	list_del_rcu(&interface->node);
	for (hook = 0; hook < RDMT_HOOKS; hook++)
		rdmt_unhook_driver(hook, interface->hooks[hook]);
	rdmt_packets_update();
	kfree_rcu(interface, rcu);
}

static bool is_ipoib(const struct net_device *netdev)
{
	return netdev->type == ARPHRD_INFINIBAND && netdev->rtnl_link_ops &&
	       !strcmp(netdev->rtnl_link_ops->kind, "ipoib");
}

static int on_netdev(struct notifier_block *block, unsigned long event, void *info)
{
	const struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct rdmt_interface *interface;

	if (!is_ipoib(netdev))
		return NOTIFY_DONE;
	if (event != NETDEV_REGISTER && event != NETDEV_UNREGISTER && event != NETDEV_CHANGENAME)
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

/* Registering this reports each interface that exists as new, and unregistering it as gone. */
static struct notifier_block netdev_notifier = { .notifier_call = on_netdev };

static int start_watching(void)
{
	return register_netdevice_notifier(&netdev_notifier);
}

static void stop_watching(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
}

static void show_objects(struct seq_file *file)
{
	show_interfaces(file);
	rdmt_ipoib_show_links(file);
}

const struct rdmt_layer rdmt_ipoib_netdev_layer = {
	.init = start_watching,
	.exit = stop_watching,
	.show[RDMT_SHOW_OBJECTS] = show_objects,
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
