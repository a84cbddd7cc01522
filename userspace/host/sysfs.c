// SPDX-License-Identifier: GPL-2.0
/* Finds the ports in sysfs, and reads their files. */
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "host/ports.h"

/* From a port's directory to each leg of the bond that its interface is in. */
#define BOND_LEGS	"../../device/net/*/master/bonding/../lower_*"

struct rdmt_port_name rdmt_port_of(const struct rdmt_event *event)
{
	struct rdmt_port_name port = { .number = le16_to_cpu(event->header->dev_port) };

	memcpy(port.dev, event->dev, event->dev_len);
	return port;
}

void rdmt_port_follow_rename(struct rdmt_port_name *port, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *change = event->body;

	if (event->type == RDMATRACE_DEV_EVENT &&
	    le32_to_cpu(change->event) == RDMATRACE_DEVICE_RENAME &&
	    !strncmp(port->dev, change->old_dev, sizeof(change->old_dev)))
		memcpy(port->dev, rdmt_port_of(event).dev, sizeof(port->dev));
}

struct rdmt_port_list rdmt_sysfs_ports(void)
{
	struct rdmt_port_list ports = {};
	glob_t paths;

	if (glob(SYSFS_DEVICES "*/ports/[1-9]*", 0, NULL, &paths))
		return ports;
	ports.all = rdmt_alloc(paths.gl_pathc, sizeof(*ports.all));
	while (ports.count < paths.gl_pathc) {
		const char *dev = paths.gl_pathv[ports.count] + strlen(SYSFS_DEVICES);
		struct rdmt_port_name *port = &ports.all[ports.count++];

		snprintf(port->dev, sizeof(port->dev), "%.*s", (int)strcspn(dev, "/"), dev);
		port->number = strtoul(strrchr(dev, '/') + 1, NULL, 10);
	}
	globfree(&paths);
	return ports;
}

const char *rdmt_sysfs_path(char whole[PATH_MAX], const struct rdmt_port_name *port,
			    const char *path)
{
	snprintf(whole, PATH_MAX, SYSFS_DEVICES "%s/ports/%u/%s", port->dev, port->number, path);
	return whole;
}

bool rdmt_sysfs_has(const struct rdmt_port_name *port, const char *path)
{
	char whole[PATH_MAX];

	return !access(rdmt_sysfs_path(whole, port, path), F_OK);
}

DIR *rdmt_sysfs_open_dir(const struct rdmt_port_name *port, const char *path)
{
	char whole[PATH_MAX];

	return opendir(rdmt_sysfs_path(whole, port, path));
}

bool rdmt_sysfs_read(const struct rdmt_port_name *port, const char *path, char *text, size_t size)
{
	char whole[PATH_MAX];

	rdmt_worker_progress();
	return rdmt_read_line(rdmt_sysfs_path(whole, port, path), text, size);
}

bool rdmt_sysfs_read_link(const struct rdmt_port_name *port, const char *path, char *text,
			  size_t size)
{
	char whole[PATH_MAX];
	ssize_t got = readlink(rdmt_sysfs_path(whole, port, path), text, size - 1);

	text[got > 0 ? got : 0] = '\0';
	return got > 0;
}

bool rdmt_sysfs_read_number(const struct rdmt_port_name *port, const char *path, __u64 *number)
{
	char text[32];

	if (!rdmt_sysfs_read(port, path, text, sizeof(text)))
		return false;
	/* Older kernels write "N/A (no PMA)" where newer ones fail. */
	if (!isdigit((__u8)*text)) {
		errno = EOPNOTSUPP;
		return false;
	}
	*number = strtoull(text, NULL, 0);
	return true;
}

/* A subfunction is virtual too. A representor stands for one in a switch, and has no GIDs. */
const char *rdmt_port_function(const struct rdmt_port_name *port)
{
	if (rdmt_sysfs_has(port, "../../device/physfn") ||
	    rdmt_sysfs_has(port, "../../device/sfnum"))
		return "virtual";
	if (port->number > 1 && rdmt_sysfs_has(port, "gids") && !rdmt_port_has_gids(port))
		return "representor";
	return NULL;
}

bool rdmt_port_has_netdev(const struct rdmt_port_name *port, const char *netdev)
{
	char path[NAME_MAX];
	__u64 index;

	snprintf(path, sizeof(path), "../../device/net/%s/dev_port", netdev);
	return rdmt_sysfs_read_number(port, path, &index) && index + 1 == port->number;
}

bool rdmt_port_is_roce(const struct rdmt_port_name *port)
{
	char type[32];

	rdmt_sysfs_read(port, "../../node_type", type, sizeof(type));
	return strstr(type, ": CA");
}

bool rdmt_port_sum_legs(const struct rdmt_port_name *port, const char *name, __u64 *sum,
			__u64 *count)
{
	char path[PATH_MAX], text[32];
	glob_t legs;

	/* Drivers put this in the name of a device that stands for all legs, and udev keeps it. */
	if (!strstr(port->dev, "bond") ||
	    glob(rdmt_sysfs_path(path, port, BOND_LEGS), 0, NULL, &legs))
		return false;
	*sum = 0;
	for (*count = 0; *count < legs.gl_pathc; ++*count)
		if (rdmt_read_line_in(legs.gl_pathv[*count], name, text, sizeof(text)))
			*sum += strtoull(text, NULL, 10);
	globfree(&legs);
	return true;
}
