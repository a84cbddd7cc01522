/* SPDX-License-Identifier: GPL-2.0 */
/* The private header of host/: how the sampler and the snapshot ask sysfs and netlink. */
#ifndef RDMT_HOST_PORTS_H
#define RDMT_HOST_PORTS_H

#include <dirent.h>

#include "host/host.h"

/* Ports, their files and their error counters: sysfs.c */

/* The sampler and the snapshot follow no more ports than this. */
#define RDMT_PORTS_MAX		1024
#define RDMT_PORT_COUNTERS_MAX	64

/* Gives the port its device's new name, if the event renames that device. */
void rdmt_port_follow_rename(struct rdmt_port_name *port, const struct rdmt_event *event);
struct rdmt_port_list rdmt_sysfs_ports(void);

/* These take a path below the port's directory, and set errno when they fail. */
DIR *rdmt_sysfs_open_dir(const struct rdmt_port_name *port, const char *path);
/* Gives the first line, without its newline. */
bool rdmt_sysfs_read(const struct rdmt_port_name *port, const char *path, char *text, size_t size);
/* The line must begin with a number, decimal or with 0x. */
bool rdmt_sysfs_read_number(const struct rdmt_port_name *port, const char *path, __u64 *number);
bool rdmt_sysfs_read_link(const struct rdmt_port_name *port, const char *path, char *text,
			  size_t size);

/* Returns true if the read that has just failed may only have met a renamed or removed port. */
static inline bool rdmt_port_is_gone(void)
{
	return errno == ENOENT || errno == ENODEV;
}

struct rdmt_port_counter {
	const struct rdmt_counter_kind *kind;
	bool standard;		/* it is in counters/, not in hw_counters/ */
	bool has_previous;
	__u64 previous;		/* its value in the sample before */
	__u64 latest;		/* its value in the sample at hand */
};

/* All zeros: nothing has been read yet. */
struct rdmt_port_counters {
	struct rdmt_port_counter all[RDMT_PORT_COUNTERS_MAX];	/* the standard ones last */
	size_t count;
	bool listed;		/* `all` has been filled from the port's directories */
	bool unsettled;		/* the totals of errors and flushes moved while they were read */
	bool from_zero;		/* the device is new, so the first sample counts in full */
	__u64 read_ns;		/* monotonic; when the last sample began */
};

/* What goes into a port.counters record. */
struct rdmt_rises {
	struct rdmatrace_counter counters[RDMT_PORT_COUNTERS_MAX];
	size_t count;		/* 0: nothing is worth a record */
	__u64 since_ns;
	bool error;
};

enum rdmt_sample_kind {
	RDMT_SAMPLE_BASELINE,	/* at the start, only to have values to compare with */
	RDMT_SAMPLE_FIRST,	/* after a time without QPs, whose link errors concern nobody */
	RDMT_SAMPLE_NEXT,
};

/* Returns false, with errno set, if the driver's counters cannot be read. */
bool rdmt_port_counters_read(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
			     enum rdmt_sample_kind kind, struct rdmt_rises *rises);

/* A port's LID, P_Keys and GIDs: facts.c */

/* Adds port.info, and a port.gid for each GID. Adds nothing if the port cannot be read. */
void rdmt_port_describe(const struct rdmt_port_name *port, struct record_queue *queue);

/* Returns true if the event's verdict may need its port's description. */
static inline bool rdmt_event_needs_port(const struct rdmt_event *event)
{
	bool is_direct = event->conn && event->conn->flags & RDMATRACE_CONN_DIRECT;

	return event->dev_len && (is_direct || event->type == RDMATRACE_VERBS_CALL);
}

/* The kernel's devices, rdma_cm ids and QPs: netlink.c */

/* The reader takes no events while it lists QPs, so it gives up after this time. */
#define RDMT_QP_LISTING_NS	(2 * RDMT_NS_PER_SECOND)

struct rdmt_kernel_device {
	char name[RDMATRACE_DEV_LEN + 1];
	__u32 index;
	__u32 qp_count;
};

/* A connection's end or a listener, described as the module would describe it. */
struct rdmt_kernel_end {
	struct rdmatrace_conn conn;		/* without its serial */
	const struct rdmt_kernel_device *device;
	__u32 number;				/* unique on the device */
	__u16 dev_port;				/* 0: it listens on all devices */
};

/* The owner frees both arrays. */
struct rdmt_kernel_objects {
	struct rdmt_kernel_device *devices;
	size_t device_count;
	struct rdmt_kernel_end *ends;
	size_t end_count;
};

struct rdmt_kernel_qp {
	__u32 port;
	__u32 qpn;
	__u32 remote_qpn;
	__u32 pid;		/* 0: the kernel's, or of a process that we cannot see */
	unsigned int type;	/* enum ib_qp_type */
	unsigned int state;	/* enum ib_qp_state */
};

enum rdmt_listed {
	RDMT_LISTED_ALL,
	RDMT_LISTED_ENOUGH,
	RDMT_LISTED_TOO_SLOWLY,
	RDMT_LISTING_FAILED,	/* errno says why */
};

/* These two ask no driver. They return false, with errno set, if their list is incomplete. */
bool rdmt_netlink_add_devices(struct rdmt_kernel_objects *objects);
/* Adds the device's listeners, and its ids that have asked or been asked for a connection. */
bool rdmt_netlink_add_ids(struct rdmt_kernel_objects *objects,
			  const struct rdmt_kernel_device *device);
/*
 * Visits the device's QPs until @visit returns false, or the monotonic deadline passes. The kernel
 * asks the driver for each QP's state, which on an adapter is a command to its firmware. The
 * module sees the answers too.
 */
enum rdmt_listed rdmt_netlink_visit_qps(const struct rdmt_kernel_device *device, __u64 deadline_ns,
					bool (*visit)(void *data, const struct rdmt_kernel_qp *qp),
					void *data);
/* Returns true if a QP of this type has a peer, and can receive from it in this state. */
bool rdmt_qp_is_connected(unsigned int type, unsigned int state);

/* A token bucket that bounds how often slow work runs, and its share of time. For sampler.c. */

/* Each run is paid for with waiting time, of which some can be saved up. Times are monotonic. */
struct rdmt_pace {
	__u64 least_cost_ns;
	unsigned int cost_factor;	/* a slow run costs so many times its duration */
	__u64 savings_ns;		/* the most that can be saved up */
	__u64 paid_until_ns;		/* the next run may begin at this time */
};

static inline void rdmt_pace_charge(struct rdmt_pace *pace, __u64 begin_ns, __u64 end_ns)
{
	__u64 cost_ns = (end_ns - begin_ns) * pace->cost_factor;

	if (pace->paid_until_ns + pace->savings_ns < begin_ns)
		pace->paid_until_ns = begin_ns - pace->savings_ns;
	pace->paid_until_ns += cost_ns > pace->least_cost_ns ? cost_ns : pace->least_cost_ns;
}

#endif
