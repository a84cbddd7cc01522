// SPDX-License-Identifier: GPL-2.0
/* Reads how fast an adapter's PCIe link runs, and how fast it could. */
#include <libgen.h>

#include "host/ports.h"

/* @which is "current" or "max". The speed is 0 if sysfs does not know it. */
static struct rdmt_pcie_link read_link(const char *directory, const char *which)
{
	char name[32], speed[32], width[16];

	snprintf(name, sizeof(name), "%s_link_speed", which);
	rdmt_read_line_in(directory, name, speed, sizeof(speed));
	snprintf(name, sizeof(name), "%s_link_width", which);
	rdmt_read_line_in(directory, name, width, sizeof(width));
	return (struct rdmt_pcie_link){ strtod(speed, NULL), strtoul(width, NULL, 10) };
}

/* Each link joins a device, or a switch's upstream port, to the port whose directory holds it. */
bool rdmt_pcie_link_read(const struct rdmt_port_name *port, struct rdmt_pcie_link *now,
			 struct rdmt_pcie_link *possible)
{
	char link[PATH_MAX], path[PATH_MAX];
	bool found = false;

	if (!realpath(rdmt_sysfs_path(link, port, "../../device"), path))
		return false;
	for (;;) {
		struct rdmt_pcie_link current = read_link(path, "current"), own, above;

		own = read_link(path, "max");
		above = read_link(dirname(path), "max");
		if (!current.speed || !current.width || !own.speed || !above.speed || !above.width)
			return found;
		own.speed = above.speed < own.speed ? above.speed : own.speed;
		own.width = above.width < own.width ? above.width : own.width;
		if (current.speed < own.speed || current.width < own.width) {
			*now = current;
			*possible = own;
			return true;
		}
		if (!found)
			*now = *possible = current;
		found = true;
		dirname(path);
	}
}
