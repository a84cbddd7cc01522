// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the PCIe switches whose Access Control Services (ACS) send the traffic between an adapter
 * and a GPU up to the root complex. A device's real path in sysfs names all bridges above it.
 */
#include <fcntl.h>
#include <glob.h>
#include <linux/pci_regs.h>
#include <unistd.h>

#include "check/check.h"

#define REDIRECTS	(PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_EC)
#define CAPABILITIES_MAX	64

/* A display controller or an accelerator, of NVIDIA's or AMD's. */
static bool is_gpu(const char *directory)
{
	char class[16], vendor[16];

	rdmt_read_line_in(directory, "class", class, sizeof(class));
	if (!starts_with(class, "0x03") && !starts_with(class, "0x12"))
		return false;
	rdmt_read_line_in(directory, "vendor", vendor, sizeof(vendor));
	return !strcmp(vendor, "0x10de") || !strcmp(vendor, "0x1002");
}

/*
 * Returns the bridge's ACS control register, 0 if it has none, or -1 if it cannot be read: only
 * root gets more than the first 64 bytes. Each word is an access to the hardware, so few are read.
 */
static int acs_control(const char *directory)
{
	char path[PATH_MAX + 8];
	off_t at = PCI_CFG_SPACE_SIZE;
	__le32 words[2];
	int fd, control;

	snprintf(path, sizeof(path), "%s/config", directory);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	control = pread(fd, words, 1, at - 1) == 1 ? 0 : -1;
	for (int left = CAPABILITIES_MAX; left && at >= PCI_CFG_SPACE_SIZE; left--) {
		if (pread(fd, words, sizeof(words), at) != sizeof(words))
			break;
		if (PCI_EXT_CAP_ID(le32_to_cpu(words[0])) == PCI_EXT_CAP_ID_ACS) {
			control = (int)(le32_to_cpu(words[1]) >> 16);
			break;
		}
		at = PCI_EXT_CAP_NEXT(le32_to_cpu(words[0]));
	}
	close(fd);
	return control;
}

/* Returns the length of the path of the nearest switch above both, or 0. */
static size_t shared_switch(const char *a, const char *b)
{
	const char *root = strstr(a, "/pci");
	size_t length = 0, depth = 0;

	for (size_t i = 0; root && a[i] && a[i] == b[i]; i++) {
		if (a[i] != '/' || a + i <= root)
			continue;
		length = i;
		depth++;
	}
	/* The root complex and a root port come first. */
	return depth >= 3 ? length : 0;
}

/* Looks at the bridges between a device and the switch. Returns true once the port is judged. */
static bool judge_bridges(struct inspection *inspection, const struct node_port *port,
			  const char *device, size_t above, const char *gpu)
{
	char bridge[PATH_MAX];

	snprintf(bridge, sizeof(bridge), "%s", device);
	for (char *slash; (slash = strrchr(bridge, '/')) > bridge + above;) {
		int control;

		*slash = '\0';
		control = acs_control(bridge);
		if (control < 0) {
			add_omission(inspection, BIT(CHECK_ACS),
				     "only root may read the switch's settings", port);
			return true;
		}
		inspection->made |= BIT(CHECK_ACS);
		if (!(control & REDIRECTS))
			continue;
		add_hint(add_finding(inspection, CHECK_ACS, SEVERITY_WARN, port,
				     "ACS on the bridge %s (control %#06x) redirects its traffic with the GPU %s to the CPU. GPUDirect RDMA is then slow, or fails with status 4.",
				     basename(bridge), control, basename(gpu)),
			 "Unless virtual machines need it, switch ACS off in the BIOS, or with `setpci -s %s ECAP_ACS+6.w=0` on each such bridge.",
			 basename(bridge));
		return true;
	}
	return false;
}

static void judge_port(struct inspection *inspection, const struct node_port *port,
		       char *const *gpus, size_t gpu_count)
{
	char link[PATH_MAX], adapter[PATH_MAX];

	if (!realpath(rdmt_sysfs_path(link, &port->name, "../../device"), adapter))
		return;
	for (size_t i = 0; i < gpu_count; i++) {
		size_t above = shared_switch(adapter, gpus[i]);

		if (above && (judge_bridges(inspection, port, adapter, above, gpus[i]) ||
			      judge_bridges(inspection, port, gpus[i], above, gpus[i])))
			return;
	}
}

void check_acs(struct inspection *inspection)
{
	const struct node_port *port;
	size_t gpu_count = 0;
	glob_t paths;
	char **gpus;

	if (glob(SYSFS_PCI "*", 0, NULL, &paths))
		return;
	gpus = rdmt_alloc(paths.gl_pathc, sizeof(*gpus));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		gpus[gpu_count] =
			is_gpu(paths.gl_pathv[i]) ? realpath(paths.gl_pathv[i], NULL) : NULL;
		gpu_count += !!gpus[gpu_count];
	}
	for_each_node_port(port, inspection)
		if (gpu_count && port->now.is_chosen && port_is_active(port))
			judge_port(inspection, port, gpus, gpu_count);
	while (gpu_count)
		free(gpus[--gpu_count]);
	free(gpus);
	globfree(&paths);
}
