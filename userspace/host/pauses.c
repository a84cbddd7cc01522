// SPDX-License-Identifier: GPL-2.0
/* Reads for how long a switch has paused a RoCE port. Only ethtool's statistics have that. */
#include <fnmatch.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "host/ports.h"

/* mlx5 has one of these, in microseconds, for global pauses or for each priority with PFC. */
#define PATTERN		"rx_*_pause_duration"
#define PRIORITIES	8
/* The kernel fills in as many statistics as there are by then, whatever the buffer's size. */
#define SPARE_STATS	16384

/* Where those are among the statistics. A worker has one port, and finds them once. */
static struct {
	__u32 total;
	__u32 at[PRIORITIES];
	size_t count;
} known;

static bool ask(int fd, struct ifreq *request, void *command)
{
	request->ifr_data = command;
	return !ioctl(fd, SIOCETHTOOL, request);
}

static void find_counters(int fd, struct ifreq *request, __u32 total)
{
	struct ethtool_gstrings *names = rdmt_alloc(total + SPARE_STATS, ETH_GSTRING_LEN);

	*names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS, total };
	known.count = 0;
	known.total = ask(fd, request, names) ? names->len : 0;
	for (__u32 i = 0; i < known.total && known.count < PRIORITIES; i++)
		if (!fnmatch(PATTERN, (char *)names->data + (size_t)i * ETH_GSTRING_LEN, 0))
			known.at[known.count++] = i;
	free(names);
}

static bool sum_counters(int fd, struct ifreq *request, __u64 *us)
{
	struct ethtool_stats *stats = rdmt_alloc(known.total + SPARE_STATS, sizeof(__u64));
	bool fine;

	*stats = (struct ethtool_stats){ ETHTOOL_GSTATS, known.total };
	fine = ask(fd, request, stats) && stats->n_stats == known.total;
	*us = 0;
	for (size_t i = 0; fine && i < known.count; i++)
		*us += stats->data[known.at[i]];
	free(stats);
	return fine;
}

bool rdmt_pauses_read(const struct rdmt_port_name *port, __u64 *us)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct ifreq request = {};
	char path[NAME_MAX];
	bool fine = false;
	int fd;

	if (!rdmt_sysfs_read(port, "gid_attrs/ndevs/0", request.ifr_name, sizeof(request.ifr_name)))
		return false;
	/* The name may be that of a pod's interface, and mean another one here. */
	snprintf(path, sizeof(path), "../../device/net/%s", request.ifr_name);
	if (!rdmt_sysfs_has(port, path))
		return false;
	/* Any socket will do, and the service may have no other kind. */
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return false;
	if (ask(fd, &request, &driver)) {
		if (driver.n_stats != known.total)
			find_counters(fd, &request, driver.n_stats);
		fine = known.count && sum_counters(fd, &request, us);
	}
	close(fd);
	return fine;
}
