// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the LIDs of InfiniBand ports. A QP's record needs its port's, because that is how its peer
 * addresses it. We never call into a driver, so we cache what ib_query_port() tells others. The
 * owner of a QP that is connected by hand has to call that, and ib_core does when a LID changes.
 */
#include "probes/verbs/verbs.h"

#define PORTS	400

static struct rdmt_cache lids;

/* What enter_query() passes to leave_query(). */
struct query {
	const void *port;			/* from key_of() */
	const struct ib_port_attr *attr;	/* the caller keeps it until the return */
};

/*
 * Returns a port's key in the cache. The key is unique, because it is an address inside the
 * device's struct, which is larger than 256 bytes. @port has 8 bits, as on older kernels.
 */
static const void *key_of(const struct ib_device *device, u8 port)
{
	return (const u8 *)device + port;
}

u32 rdmt_path_set_lids(struct rdmatrace_path *path, const struct ib_device *device, u32 port,
		       u32 dlid, u8 path_bits)
{
	u32 lid;

	path->dlid = cpu_to_le32(dlid);
	/* The port's is not known if nobody has asked for it since we attached. */
	if (!rdmt_cache_get(&lids, key_of(device, port), &lid) || !lid)
		return RDMATRACE_QP_DLID;
	path->slid = cpu_to_le32(lid | path_bits);
	return RDMATRACE_QP_DLID | RDMATRACE_QP_SLID;
}

static int enter_query(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_device *device = rdmt_argument(regs, 0);
	u8 port = regs_get_kernel_argument(regs, 1);
	struct query *query = (void *)instance->data;

	query->port = key_of(device, port);
	query->attr = rdmt_argument(regs, 2);
	/* Follow the call only for a valid InfiniBand port: no other has a LID. */
	return !device->port_data || !rdma_is_port_valid(device, port) ||
	       !rdma_protocol_ib(device, port);
}

static int leave_query(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct query *query = (void *)instance->data;

	if (!(int)regs_return_value(regs))
		rdmt_cache_put(&lids, query->port, &query->attr->lid);
	return 0;
}

static struct rdmt_probe lid_probes[] = {
	{ RDMT_IB_CORE, "ib_query_port", "qp.modify(slid)", .on_entry = enter_query,
	  .on_return = leave_query, .data_size = sizeof(struct query), .calls_only = true },
};

const struct rdmt_layer rdmt_port_lids_layer = {
	RDMT_PROBES(lid_probes),
	RDMT_CACHE(lids, PORTS, sizeof_field(struct ib_port_attr, lid)),
};
