// SPDX-License-Identifier: GPL-2.0
/* Judges the ports' addresses in this network namespace: their GIDs, and the subnets they share. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <unistd.h>

#include "check/check.h"

/* The last bytes of a MAC address are also those of its interface's default GID. */
#define MAC_TAIL	3
#define STRICT		1	/* of rp_filter */

#define FOREIGN_GID	"of another network namespace, so ibv_modify_qp looks for the peers there, or is refused"
#define EMPTY_GID	"empty, so ibv_modify_qp fails"
#define ANSWERS_NONE	"answers no ARP, because rp_filter or arp_filter is on and the route back is another interface's"
#define ANSWERS_BOTH	"answers ARP for both, so a peer's packets can reach the wrong port"

/* The variables with which jobs choose a GID. */
static const char *const index_variables[] = {
	"NCCL_IB_GID_INDEX", "UCX_IB_GID_INDEX", "NVSHMEM_IB_GID_INDEX",
};

/* An IPv4 address of a port's interface. */
struct port_address {
	const struct node_port *port;
	char netdev[IF_NAMESIZE];
	in_addr_t address, mask;
};

struct addresses {
	struct inspection *inspection;
	struct ifaddrs *interfaces;
	struct port_address *all;
	size_t count;
};

/* An address's label can be its interface's name, a colon and more. */
static void name_netdev(char name[IF_NAMESIZE], const struct ifaddrs *entry)
{
	snprintf(name, IF_NAMESIZE, "%.*s", (int)strcspn(entry->ifa_name, ":"), entry->ifa_name);
}

static bool is_gid_of(const struct sockaddr *address, const __u8 gid[16])
{
	const struct sockaddr_in6 *ipv6 = (const void *)address;
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_ll *link = (const void *)address;

	if (address->sa_family == AF_INET)
		return rdmt_gid_is_ipv4(gid) &&
		       !memcmp(&ipv4->sin_addr, gid + RDMT_GID_IPV4_AT, sizeof(ipv4->sin_addr));
	if (address->sa_family == AF_INET6)
		return !memcmp(&ipv6->sin6_addr, gid, sizeof(ipv6->sin6_addr));
	return address->sa_family == AF_PACKET && gid_is_link_local(gid) &&
	       !memcmp(link->sll_addr + MAC_TAIL, gid + 16 - MAC_TAIL, MAC_TAIL);
}

/* The table has the GIDs of all namespaces, whose interfaces can have the same names. */
static const struct ifaddrs *interface_of(const struct addresses *addresses,
					  const struct rdmatrace_gid *gid)
{
	char name[IF_NAMESIZE];

	for (const struct ifaddrs *entry = addresses->interfaces; entry; entry = entry->ifa_next) {
		name_netdev(name, entry);
		if (entry->ifa_addr && !strncmp(name, gid->netdev, sizeof(gid->netdev)) &&
		    is_gid_of(entry->ifa_addr, gid->gid))
			return entry;
	}
	return NULL;
}

static void add_address(struct addresses *addresses, const struct node_port *port,
			const struct ifaddrs *entry)
{
	const struct sockaddr_in *address = (void *)entry->ifa_addr;
	const struct sockaddr_in *mask = (void *)entry->ifa_netmask;
	struct port_address *new;

	if (!address || address->sin_family != AF_INET)
		return;
	addresses->all = array_grow(addresses->all, addresses->count, sizeof(*new));
	new = &addresses->all[addresses->count++];
	*new = (struct port_address){ port, "", address->sin_addr.s_addr, mask->sin_addr.s_addr };
	name_netdev(new->netdev, entry);
}

/* GIDs */

/* A routable GID is better than a link-local one, then RoCE v2 than v1, then IPv4 than IPv6. */
static int gid_rank(const struct rdmatrace_gid *gid)
{
	if (!gid->type)
		return -1;
	return 4 * !gid_is_link_local(gid->gid) + 2 * (gid->type == RDMATRACE_GID_ROCE_V2) +
	       rdmt_gid_is_ipv4(gid->gid);
}

/* What a RoCE port's table holds for this namespace. */
struct gid_table {
	struct node_port *port;
	size_t size;
	bool has_wanted;
	struct rdmatrace_gid wanted;	/* the entry that the process asks for, of any namespace */
};

static struct gid_table read_table(struct addresses *addresses, struct node_port *port, long wanted)
{
	struct gid_table table = { .port = port };
	struct record_queue gids = {};
	struct rdmt_item item;

	rdmt_port_add_gids(&port->name, /* ethernet= */ true, /* past_gaps= */ true, &gids);
	for (; record_queue_next(&gids, &item); table.size++) {
		const struct rdmatrace_gid *gid = item.event.body;
		const struct ifaddrs *entry = interface_of(addresses, gid);

		if (le16_to_cpu(gid->index) == wanted) {
			table.wanted = *gid;
			table.has_wanted = entry;
		}
		if (!entry)
			continue;
		add_address(addresses, port, entry);
		if (gid_rank(gid) > gid_rank(&port->now.gid))
			port->now.gid = *gid;
	}
	record_queue_free(&gids);
	return table;
}

static void judge_table(struct inspection *inspection, const struct gid_table *table,
			const char *variable, long wanted, bool others_work)
{
	const struct rdmatrace_gid *best = &table->port->now.gid;
	enum severity severity = fail_unless(inspection, others_work);
	struct finding *finding;

	if (!best->type) {
		finding = add_finding(inspection, CHECK_GID, severity, table->port,
				      "None of the port's %zu GIDs is of an interface in this network namespace, so rdma_cm fails. QPs that are connected by hand go by the host's routes, or on MLNX_OFED fail too.",
				      table->size);
		add_hint(finding,
			 "Use the host's network (Docker: --network host; Kubernetes: hostNetwork), or add a macvlan or a virtual function of this port.");
	} else if (variable && !table->has_wanted) {
		finding = add_finding(inspection, CHECK_GID, severity, table->port,
				      "%s is %ld, but that GID is %s.", variable, wanted,
				      table->wanted.type ? FOREIGN_GID : EMPTY_GID);
		add_hint(finding, "Unset %s, or set it to %u.", variable, le16_to_cpu(best->index));
	} else if (gid_is_link_local(best->gid)) {
		finding = add_finding(inspection, CHECK_GID, SEVERITY_WARN, table->port,
				      "The port has only link-local GIDs here. Those pass no router, and rdma_cm needs an address.");
		add_hint(finding,
			 "Give %.*s an IP address, or keep jobs off the port with NCCL_IB_HCA or UCX_NET_DEVICES.",
			 (int)sizeof(best->netdev), best->netdev);
	}
}

/* Returns the index that the process's environment asks for, or -1. */
static long wanted_index(const struct process *process, const char **variable)
{
	__u64 index;

	for (size_t i = 0; process && i < ARRAY_SIZE(index_variables); i++) {
		*variable = index_variables[i];
		if (rdmt_parse_number(process_variable(process, *variable) ?: "", &index) &&
		    index <= UINT16_MAX)
			return (long)index;
	}
	*variable = NULL;
	return -1;
}

static void add_ipoib_addresses(struct addresses *addresses, const struct node_port *port)
{
	char name[IF_NAMESIZE];

	for (const struct ifaddrs *entry = addresses->interfaces; entry; entry = entry->ifa_next) {
		name_netdev(name, entry);
		if (rdmt_port_has_netdev(&port->name, name))
			add_address(addresses, port, entry);
	}
}

static void check_gids(struct addresses *addresses, const struct process *process)
{
	struct inspection *inspection = addresses->inspection;
	struct gid_table *tables = rdmt_alloc(inspection->port_count, sizeof(*tables));
	const char *variable;
	long wanted = wanted_index(process, &variable);
	struct node_port *port;
	size_t count = 0, working = 0, broken = 0;

	for_each_node_port(port, inspection) {
		if (!port->now.is_chosen || !port_is_active(port))
			continue;
		if (!port_fact_is(port, PORT_LAYER, "Ethernet")) {
			add_ipoib_addresses(addresses, port);
			working++;
		} else if (!rdmt_port_has_gids(&port->name)) {
			add_omission(inspection, BIT(CHECK_GID), "sysfs shows no GIDs", port);
		} else if (rdmt_port_is_roce(&port->name)) {
			tables[count] = read_table(addresses, port, wanted);
			if (variable ? tables[count].has_wanted : port->now.gid.type)
				working++;
			else if (port->now.gid.type)
				broken++;
			count++;
		}
	}
	/* An index that suits only a few of the ports, such as the management's, is wrong. */
	for (size_t i = 0; i < count; i++)
		judge_table(inspection, &tables[i], variable, wanted, working && working >= broken);
	inspection->made |= count ? BIT(CHECK_GID) : 0;
	free(tables);
}

/* Subnets */

/* Of an interface's setting and that for all, the greater holds. */
static unsigned long setting_of(const char *netdev, const char *name)
{
	char path[NAME_MAX], own[16], all[16];

	snprintf(path, sizeof(path), "/proc/sys/net/ipv4/conf/%s", netdev);
	rdmt_read_line_in(path, name, own, sizeof(own));
	rdmt_read_line_in("/proc/sys/net/ipv4/conf/all", name, all, sizeof(all));
	return later(strtoul(own, NULL, 10), strtoul(all, NULL, 10));
}

/* Returns an address in the subnet that is not ours, as a peer's would be. */
static in_addr_t peer_in_subnet(const struct addresses *addresses, const struct port_address *own)
{
	in_addr_t peer = htonl(ntohl(own->address & own->mask) + 1);

	for (size_t i = 0; i < addresses->count;) {
		if (addresses->all[i++].address != peer)
			continue;
		peer = htonl(ntohl(peer) + 1);
		i = 0;
	}
	return peer;
}

/*
 * Any interface answers ARP for any local address, unless it ignores the others' or filters by the
 * route back. A filter needs a route for each source address, or the interface answers for none.
 * Returns true if it has added a finding.
 */
static bool judge_subnet(const struct addresses *addresses, const struct port_address *own,
			 const struct port_address *other)
{
	bool filters = setting_of(own->netdev, "arp_filter") ||
		       setting_of(own->netdev, "rp_filter") == STRICT;
	char subnet[INET_ADDRSTRLEN], address[INET_ADDRSTRLEN], master[NAME_MAX];
	struct finding *finding;

	/* An interface with both an address and a master is in a VRF, which keeps it apart. */
	snprintf(master, sizeof(master), "/sys/class/net/%s/master", own->netdev);
	if (!access(master, F_OK))
		return false;
	if (filters ? rdmt_netlink_route(own->address, peer_in_subnet(addresses, own)) ==
		      if_nametoindex(own->netdev) : setting_of(own->netdev, "arp_ignore"))
		return false;
	inet_ntop(AF_INET, &(in_addr_t){ own->address & own->mask }, subnet, sizeof(subnet));
	inet_ntop(AF_INET, &own->address, address, sizeof(address));
	finding = add_finding(addresses->inspection, CHECK_SUBNET, SEVERITY_WARN, own->port,
			      "%s shares %s/%d with %s of %s, and %s.", own->netdev, subnet,
			      __builtin_popcount(own->mask), other->netdev, other->port->name.dev,
			      filters ? ANSWERS_NONE : ANSWERS_BOTH);
	if (filters)
		add_hint(finding,
			 "Route by source: `ip route add %s/%d dev %s table N; ip rule add from %s table N`.",
			 subnet, __builtin_popcount(own->mask), own->netdev, address);
	else
		add_hint(finding,
			 "Run `sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2`.");
	return true;
}

/* Each subnet gets at most one finding. */
static void check_subnets(const struct addresses *addresses)
{
	const struct port_address *first = addresses->all, *end = first + addresses->count;
	struct hash_table judged = {};

	if (!addresses->count)
		return;
	if (access("/proc/sys/net/ipv4", F_OK)) {
		add_omission(addresses->inspection, BIT(CHECK_SUBNET), "/proc/sys is missing",
			     NULL);
		return;
	}
	addresses->inspection->made |= BIT(CHECK_SUBNET);
	for (const struct port_address *own = first; own < end; own++) {
		uint64_t subnet = hash_number(own->mask, own->address & own->mask);
		const struct port_address *other = first;

		while (other < end &&
		       (other->port == own->port || !strcmp(other->netdev, own->netdev) ||
			(other->address ^ own->address) & own->mask))
			other++;
		if (other < end && !hash_first(&judged, subnet) &&
		    judge_subnet(addresses, own, other))
			hash_set_add(&judged, subnet);
	}
	hash_clear(&judged, free);
}

void check_addresses(struct inspection *inspection, const struct process *process)
{
	struct addresses addresses = { .inspection = inspection };

	if (getifaddrs(&addresses.interfaces)) {
		add_omission(inspection, BIT(CHECK_GID) | BIT(CHECK_SUBNET),
			     "the network interfaces cannot be listed", NULL);
		return;
	}
	check_gids(&addresses, process);
	check_subnets(&addresses);
	freeifaddrs(addresses.interfaces);
	free(addresses.all);
}
