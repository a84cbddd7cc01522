/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the kernel for its RDMA devices, ids and QPs, as `rdma resource` does. */
#ifndef RDMT_HOST_PORTS_H
#define RDMT_HOST_PORTS_H

#include <stdbool.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "format.h"
#include "host/host.h"
#include "util/util.h"

/* One object's attributes, by RDMA_NLDEV_ATTR_*; NULL where it has none. */
struct rdmt_nl_object {
	const struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX];
};

struct rdmt_nl_query {
	unsigned int command;		/* RDMA_NLDEV_CMD_* */
	unsigned int table;		/* the attribute that lists resources; 0 for devices */
	__u32 device_index;		/* whose resources */
	void (*visit)(void *context, const struct rdmt_nl_object *object);
	void *context;
	const bool *stop;		/* once this is true, no more is asked for; or NULL */
};

/* The rdma_cm ids that exist now, according to netlink, described as the module would. */

struct rdmt_kernel_id {
	struct rdmatrace_conn conn;
	char dev[RDMATRACE_DEV_LEN];
	__u16 dev_port;
};

struct rdmt_kernel_ids {
	struct rdmt_kernel_id *ids;	/* the caller frees them */
	size_t count;
};

/* Lists the listeners, and the ids that have asked or been asked for a connection. */
struct rdmt_kernel_ids rdmt_kernel_ids_list(void);
/* Marks those of the ids as established whose QP is ready to send. It asks the drivers. */
void rdmt_kernel_ids_check_qps(struct rdmt_kernel_ids *ids,
			       const struct rdmt_input_request *request);
/* The serial for a QP without an id. No id that is listed here has it. */
__u64 rdmt_kernel_qp_serial(__u32 device_index, __u32 qpn);
/* Names the owning process as the module would: by its leader's id and name. */
void rdmt_kernel_id_name_owner(struct rdmt_kernel_id *id);

/*
 * The QPs that exist now, according to netlink. The kernel asks the driver for each one's state,
 * which on an adapter is a command to its firmware. The module sees the answers too.
 */

/* The reader takes no events while it lists QPs, so it gives up after this time. */
#define RDMT_QP_LISTING_NS	(2 * RDMT_NS_PER_SECOND)

struct rdmt_kernel_device {
	__u32 index;
	const char *name;
	__u32 qp_count;
};

struct rdmt_kernel_qp {
	__u32 port;
	__u32 qpn;
	__u32 remote_qpn;
	__u32 pid;		/* 0: the kernel's, or of a process that we cannot see */
	bool connected;		/* to another QP, and ready to receive */
};

struct rdmt_qp_visitor {
	/* Returns false if it has seen enough. */
	bool (*visit)(void *context, const struct rdmt_kernel_qp *qp);
	void *context;
	__u64 deadline_ns;	/* monotonic */
};

enum rdmt_listed {
	RDMT_LISTED_ALL,
	RDMT_LISTED_ENOUGH,
	RDMT_LISTED_TOO_SLOWLY,
	RDMT_LISTING_FAILED,	/* errno says why */
};

/* This asks no driver. Returns false, with errno set, if the list is incomplete. */
bool rdmt_kernel_devices_list(void (*visit)(void *context, const struct rdmt_kernel_device *device),
			      void *context);
enum rdmt_listed rdmt_kernel_qps_list(__u32 device_index, const struct rdmt_qp_visitor *visitor);

/* Takes an enum ib_qp_type and an enum ib_qp_state. */
bool rdmt_qp_is_connected(unsigned int type, unsigned int state);

/* Processes' connected QPs that belong to no id, and that the module has never met. */

/* The QPs that are accounted for. All zeros is empty. */
struct rdmt_known_qps {
	struct hash_table qps;
	struct hash_table devices;	/* how many each has */
};

/* A token bucket for work that may be slow. It bounds both the rate and the share of time. */

/* Each run is paid for with time, of which some can be saved up. All times are monotonic. */
struct rdmt_pace {
	__u64 least_cost_ns;
	unsigned int cost_factor;	/* a slow run costs so many times its duration */
	__u64 savings_ns;		/* at most */
	__u64 paid_until_ns;		/* a run may begin from then on */
};

static inline void rdmt_pace_charge(struct rdmt_pace *pace, __u64 begin_ns, __u64 end_ns)
{
	__u64 cost_ns = (end_ns - begin_ns) * pace->cost_factor;

	if (pace->paid_until_ns + pace->savings_ns < begin_ns)
		pace->paid_until_ns = begin_ns - pace->savings_ns;
	pace->paid_until_ns += cost_ns > pace->least_cost_ns ? cost_ns : pace->least_cost_ns;
}

/* Reads one port's error counters, and tells how far they have risen. */

#define RDMT_PORT_COUNTERS_MAX	64

struct rdmt_port_counter {
	const struct rdmt_counter_kind *kind;
	bool standard;		/* it is in counters/, not in hw_counters/ */
	bool has_value;
	__u64 value;		/* at the last sample */
	__u64 latest;		/* in this one */
};

/* All zeros: nothing has been read yet. */
struct rdmt_port_counters {
	struct rdmt_port_counter all[RDMT_PORT_COUNTERS_MAX];	/* the standard ones last */
	size_t count;
	bool listed;
	bool unsettled;		/* totals and flushes were not read at one moment */
	bool from_zero;		/* the device is new, so the first sample counts in full */
	__u64 read_ns;		/* monotonic; when the last sample began */
};

/* What goes into a port.counters record. */
struct rdmt_rises {
	struct rdmatrace_counter counters[RDMT_PORT_COUNTERS_MAX];
	size_t count;		/* 0: nothing worth a record */
	__u64 since_ns;
	bool error;
};

enum rdmt_sample_kind {
	RDMT_SAMPLE_BASELINE,
	RDMT_SAMPLE_FIRST,	/* after a time without QPs, whose link errors concern nobody */
	RDMT_SAMPLE_NEXT,
};

/* Returns false, with errno set, if the driver's counters cannot be read. */
bool rdmt_port_counters_read(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
			     enum rdmt_sample_kind kind, struct rdmt_rises *rises);

/* Without these, nothing shows that a transfer has failed. */
static inline bool rdmt_port_has_hw_counters(const struct rdmt_port_counters *counters)
{
	return counters->count && !counters->all[0].standard;
}

/* Of the errno of a failed read: the port may only have been renamed or removed. */
bool rdmt_port_is_gone(int error);

/* The ports that the sampler knows, and what the module's events ask it to do about each. */

/* All times are monotonic. */
struct rdmt_port {
	struct rdmt_port_name name;	/* number 0 stands for a device that we saw being added */
	struct rdmt_port_counters counters;

	/* From events. */
	bool spared;		/* it is asked nothing: by the user's wish, or after a failure */
	bool removed;		/* the name is no longer its own */
	bool busy;		/* it had a connected QP, and no listing says otherwise */
	bool unsure;		/* it may have one that we never heard of */
	bool qp_ended;		/* since the last sample */
	__u64 states_ns;	/* when all its QPs were last listed */
	bool states_owed;	/* a QP has ended or a counter rose since the last listing */
	bool description_owed;

	/* The sampler's own. */
	struct rdmt_rises rises;	/* of the sample at hand */
	bool was_read;		/* likewise */
	bool covered;		/* its last port.sampling said ON */
	bool described;
	bool listed;		/* in the round of listings at hand */
	bool seen_connected;	/* likewise */
	unsigned int failed_listings;
	__u64 covered_since_ns;
	__u64 told_ns;		/* its last port.sampling */
	__u64 missed_ns;	/* since when it is not in sysfs; 0: it is */
};

struct rdmt_ports {
	const struct rdmt_input_request *request;
	struct rdmt_port **all;
	size_t count;
	bool search_owed;	/* events are missing, so call rdmt_ports_find() again */
};

/* Returns NULL beyond the last. */
static inline struct rdmt_port *rdmt_port_at(const struct rdmt_ports *ports, size_t i)
{
	return i < ports->count ? ports->all[i] : NULL;
}

#define rdmt_for_each_port(port, ports) \
	for (size_t i_ = 0; ((port) = rdmt_port_at(ports, i_)); i_++)

/*
 * Has the kernel ask for the states of QPs. The module records those that have failed, and the
 * sampler learns which ports still have a connected one.
 */

#endif
