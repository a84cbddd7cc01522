// SPDX-License-Identifier: GPL-2.0
/* Finds the devices that are visible in this network namespace, or says why there is none. */
#include <glob.h>
#include <unistd.h>

#include "check/check.h"

#define MOVE_HERE	"Move one here, with the RDMA CNI plugin or `rdma dev set DEVICE netns NAME`; or use the host's network."

/* Finds an InfiniBand controller or an adapter of Mellanox's, and the name of its driver. */
static bool find_adapter(char address[NAME_MAX], char driver[NAME_MAX])
{
	char path[PATH_MAX], class[16], vendor[16], link[PATH_MAX] = "";
	bool found = false;
	glob_t paths;

	if (glob(SYSFS_PCI "*", 0, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
		rdmt_read_line_in(paths.gl_pathv[i], "class", class, sizeof(class));
		rdmt_read_line_in(paths.gl_pathv[i], "vendor", vendor, sizeof(vendor));
		found = starts_with(class, "0x0207") ||
			(starts_with(class, "0x0200") && !strcmp(vendor, "0x15b3"));
		snprintf(address, NAME_MAX, "%s", basename(paths.gl_pathv[i]));
	}
	globfree(&paths);
	snprintf(path, sizeof(path), SYSFS_PCI "%s/driver", address);
	snprintf(driver, NAME_MAX, "%.64s",
		 readlink(path, link, sizeof(link) - 1) > 0 ? basename(link) : "none");
	return found;
}

/* sysfs shows these in every namespace. */
static bool has_uverbs_devices(void)
{
	glob_t paths;

	if (glob(SYSFS_UVERBS "uverbs*", 0, NULL, &paths))
		return false;
	globfree(&paths);
	return true;
}

static void explain_no_device(struct inspection *inspection, bool is_exclusive, bool has_sysfs)
{
	char address[NAME_MAX], driver[NAME_MAX];
	struct strbuf why = {};
	const char *hint;

	if (!has_sysfs) {
		buf_add(&why, "is visible, because sysfs is not mounted");
		hint = "Run `mount -t sysfs none /sys`, or give the container /sys.";
	} else if (is_exclusive && has_uverbs_devices()) {
		buf_add(&why, "is in this network namespace, and `rdma system` says exclusive");
		hint = MOVE_HERE;
	} else if (find_adapter(address, driver)) {
		buf_addf(&why, "exists, although %s is an adapter (its driver: %s)", address,
			 driver);
		hint = "Load its RDMA driver, as with `modprobe mlx5_ib`, and read `dmesg`.";
	} else {
		buf_add(&why, "exists, and no ConnectX or InfiniBand adapter is on the PCI bus");
		hint = "Look for the adapter in `lspci`, and for its driver's errors in `dmesg`.";
	}
	add_hint(add_finding(inspection, CHECK_NO_DEVICE, SEVERITY_FAIL, NULL,
			     "No RDMA device %s. NCCL and UCX then fall back to TCP.", why.text),
		 "%s", hint);
}

static bool is_in_own_namespace(const struct rdmt_kernel_objects *objects, const char *dev)
{
	for (size_t i = 0; i < objects->device_count; i++)
		if (!strcmp(objects->devices[i].name, dev))
			return !*objects->devices[i].netns;
	return false;
}

/* sysfs shows the namespace in which it was mounted, but libibverbs goes by the process's own. */
void check_visible(struct inspection *inspection, const struct process *process, bool has_sysfs)
{
	struct rdmt_port_list list = rdmt_sysfs_ports();
	bool is_exclusive = rdmt_netlink_is_exclusive(), any = false;
	struct rdmt_kernel_objects objects = {};

	if (is_exclusive)
		rdmt_netlink_add_devices(&objects);
	for (size_t i = 0; has_sysfs && i < list.count; i++) {
		struct node_port *port;

		if (is_exclusive && !is_in_own_namespace(&objects, list.all[i].dev))
			continue;
		port = port_named(inspection, node_of(inspection, NULL), &list.all[i]);
		port->now.exists = true;
		port->device->now.exists = true;
		snprintf(port->now.facts[PORT_FUNCTION], sizeof(*port->now.facts), "%s",
			 rdmt_port_function(&port->name) ?: "");
		any = true;
	}
	inspection->made |= BIT(CHECK_NO_DEVICE);
	/* Nothing is wrong with a node whose pods have taken all its devices. */
	if (!any && (process || !objects.device_count))
		explain_no_device(inspection, is_exclusive, has_sysfs);
	free(objects.devices);
	free(list.all);
}
