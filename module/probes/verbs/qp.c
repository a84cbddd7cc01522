// SPDX-License-Identifier: GPL-2.0
/*
 * Records the changes to QPs and their destruction, from the kernel and from user space, and keeps
 * the table of QPs up to date with them.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "attach/attach.h"
#include "base/base.h"
#include "conn/conn.h"
#include "probes/ipoib/ipoib.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"

/*
 * The LIDs of InfiniBand ports. A QP's record needs its port's LID, because that is how its peer
 * addresses it. We never call into a driver, so we cache what ib_query_port() tells others. The
 * owner of a QP that is connected by hand has to call that, and ib_core does when a LID changes.
 */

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

/* Returns the base LID of an InfiniBand port, or 0 if nobody has asked for it since we attached. */
static u32 port_lid(const struct ib_device *device, u32 port)
{
	u32 lid;

	return rdmt_cache_get(&lids, key_of(device, port), &lid) ? lid : 0;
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

/* The destruction of a QP */

/*
 * Gives the exit status of the task's process, and returns false unless that has exited as a whole.
 * The QP's restrack entry keeps the task in memory.
 */
static bool read_group_exit(int *status, const struct task_struct *task)
{
	const struct signal_struct *group;
	unsigned int flags;

	if (!task || !rdmt_peek(&group, &task->signal) || !rdmt_peek(&flags, &group->flags))
		return false;
	return flags & SIGNAL_GROUP_EXIT && rdmt_peek(status, &group->group_exit_code);
}

/*
 * Adds how the QP's owner has exited, if that is why the QP is destroyed. A process's QPs are
 * destroyed when the last user of its device file closes it. That is nearly always the process as
 * it exits, but can be a child that it has forked, or a kernel thread.
 */
static void read_exit(struct rdmatrace_qp_destroy *body, const struct rdmt_qp_info *qp,
		      u32 owner_pid)
{
	int status;

	if (!qp->user || !(current->flags & (PF_EXITING | PF_KTHREAD)))
		return;
	if (owner_pid == current->tgid)
		status = current->exit_code;
	else if (!read_group_exit(&status, qp->task))
		return;
	body->exiting = 1;
	body->signal = status & 0x7f;
	body->exit_code = body->signal ? 0 : status >> 8;
}

/*
 * Records the destruction of the QP of an rdma_cm or ib_cm end, and unties the two. The record does
 * not count as a step of that end: readers that do not know its type would find a hole in every
 * healthy connection.
 */
static void record_for_cm_end(struct rdmt_conn *conn, struct rdmt_record *record)
{
	record->conn = &conn->state.info;
	rdmt_record(RDMATRACE_GROUP_QP, record);
	rdmt_conn_clear_key(conn, RDMT_KEY_QP);
}

/* Records the QP's destruction, which also ends a direct end, and unpins its entry. */
static void record_destroy(const struct rdmt_qp_info *qp)
{
	struct rdmatrace_qp_destroy body = {
		.qpn = cpu_to_le32(qp->qpn),
		.qp_type = qp->type,
	};
	struct rdmt_record record = {
		.type = RDMATRACE_QP_DESTROY,
		.dev = qp->device->name,
		.port = rdmt_qp_port(qp),
		RDMT_BODY(body),
	};
	struct rdmt_conn spare __uninitialized, *conn;
	struct rdmt_qp *entry;

	entry = rdmt_qp_track(qp, RDMT_QP_ALIVE);
	conn = rdmt_qp_lock_end(entry, qp, &spare);
	read_exit(&body, qp, le32_to_cpu(conn->state.info.pid));
	body.by_another = qp->user && !body.exiting &&
			  le32_to_cpu(conn->state.info.pid) != current->tgid;
	if (entry) {
		entry->life.closing = true;
		entry->life.destroyed = true;
		rdmt_qp_entry_pin(entry, false);
	} else {
		rdmt_shortage_no_qp();
		rdmt_qp_guess_direct(conn, qp, /* has_peer= */ qp->sgid_attr);
	}

	if (rdmt_state_is_direct(&conn->state)) {
		record.error = rdmt_state_destroyed(&conn->state, body.signal);
		if (entry)
			rdmt_record_path(&record, &entry->life.path);
		rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	} else if (rdmt_conn_in_table(conn)) {
		record_for_cm_end(conn, &record);
	} else {
		rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	}
	rdmt_qp_unlock_end(entry, conn);
}

/*
 * Sees ib_destroy_qp_user(qp, udata). It is no return probe, which could run out of instances: a
 * job's many processes can exit at once, and no destruction may be missed.
 */
static int on_destroy(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_qp *qp = rdmt_argument(regs, 0);
	struct rdmt_qp_info info __uninitialized;

	/* The call fails for a QP in use. A shared QP comes here again with its last handle. */
	if (atomic_read(&qp->usecnt) || qp->real_qp != qp)
		return 0;
	rdmt_describe_qp(&info, qp);
	record_destroy(&info);
	return 0;
}

/*
 * Unpins the entries of a removed device. It has no QPs left, but we have missed their destruction
 * if kprobes were off. Only then is the table searched, which can take milliseconds.
 */
static int on_device_removed(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_device *device = rdmt_argument(regs, 0);

	if (device && rdmt_kprobes_were_off())
		rdmt_qp_table_forget(device);
	return 0;
}

/* When ib_core is unloaded, no QP is left. */
static void on_module_going(const struct module *module)
{
	if (!strcmp(module->name, rdmt_targets[RDMT_IB_CORE].name))
		rdmt_qp_table_forget(NULL);
}

enum { PROBE_DESTROY };

static struct rdmt_probe destroy_probes[] = {
	[PROBE_DESTROY] = { RDMT_IB_CORE, "ib_destroy_qp_user", "qp.destroy",
			    .on_call = on_destroy },
	{ RDMT_IB_CORE, "ib_cache_cleanup_one", .on_call = on_device_removed },
};

/* True while destructions are probed. Without that, a pinned entry would stay so for ever. */
static bool destroy_is_probed(void)
{
	return READ_ONCE(destroy_probes[PROBE_DESTROY].attached);
}

const struct rdmt_layer rdmt_qp_destroy_layer = {
	RDMT_PROBES(destroy_probes),
	.module_going = on_module_going,
};

/* Applying a change to a QP. Nothing in this part needs a struct ib_qp. */

/* A change that is under way. It holds copies, as the QP may be freed before the call returns. */
struct change {
	struct rdmatrace_qp_modify body;
	struct rdmatrace_path path;	/* the attributes that it sets */
	const void *key;		/* of the QP's entry */
	const u8 *resolved_mac;		/* the caller's, which a call on RoCE fills in */
	u8 mac[ETH_ALEN];		/* a copy of that, once the call has succeeded */
	u64 start_ns;
	struct rdmt_conn_ref ref;	/* the QP's end of rdma_cm or ib_cm, if it has one */
	struct rdmt_conn spare;		/* describes the QP if it has no end */
	char dev[RDMATRACE_DEV_LEN];
	u32 port;
	u8 directness;			/* enum rdmt_qp_directness */
	bool rnr_timer_zero;		/* it sets min_rnr_timer to 0 */
};

static bool sets(const struct change *change, enum ib_qp_attr_mask attribute)
{
	return le32_to_cpu(change->body.attr_mask) & attribute;
}

static bool moves_to(const struct change *change, enum ib_qp_state state)
{
	return sets(change, IB_QP_STATE) && change->body.qp_state == state;
}

/* Pins the QP's entry, and returns false if it can have none. */
static bool pin_entry(const struct change *change, const struct rdmt_qp_info *qp)
{
	bool starts = moves_to(change, IB_QPS_INIT) || moves_to(change, IB_QPS_RESET);
	struct rdmt_qp *entry;

	if (!destroy_is_probed())
		return false;
	entry = rdmt_qp_track(qp, starts ? RDMT_QP_STARTING : RDMT_QP_ALIVE);
	if (!entry)
		return false;
	rdmt_qp_entry_pin(entry, true);
	/* Set this before the call, because others can see the new state before it returns. */
	entry->life.closing |= moves_to(change, IB_QPS_ERR) || moves_to(change, IB_QPS_RESET);
	rdmt_qp_entry_unlock(entry);
	return true;
}

static struct rdmt_qp_peer peer_of(const struct change *change)
{
	struct rdmt_qp_peer peer = {
		.address = le32_to_cpu(change->path.dlid),
		.qpn = le32_to_cpu(change->body.remote_qpn),
		.has_qpn = sets(change, IB_QP_DEST_QPN),
		.rnr_timer_zero = change->rnr_timer_zero,
	};

	if (rdmt_path_has(&change->path, RDMATRACE_QP_ROCE))
		memcpy(&peer.address, &change->body.dgid[8], sizeof(peer.address));
	return peer;
}

/*
 * Does what must be done before the QP changes: pins its entry, and finds its end or decides
 * whether it becomes a direct one. The caller has filled in the change's port and attributes.
 */
static void begin_change(struct change *change, const struct rdmt_qp_info *qp)
{
	struct rdmt_conn *conn;
	bool pinned;

	memcpy(change->dev, qp->device->name, sizeof(change->dev));
	change->body.qpn = cpu_to_le32(qp->qpn);
	change->body.qp_type = qp->type;
	change->key = qp->key;
	change->directness = RDMT_QP_NOT_DIRECT;
	if (moves_to(change, IB_QPS_INIT)) {
		rdmt_qp_before_init(qp);
	} else if (moves_to(change, IB_QPS_RTR) && sets(change, IB_QP_AV)) {
		struct rdmt_qp_peer peer = peer_of(change);

		change->directness = rdmt_qp_before_rtr(qp, &peer);
	}
	pinned = pin_entry(change, qp);

	conn = rdmt_qp_lock_cm_end(qp, &change->spare);
	change->ref = rdmt_conn_ref(conn);
	/*
	 * Without an entry we do not know how the QP was connected, and have to guess. A move to
	 * RTR needs no guess, since it has `directness`. A source GID shows that there is a peer.
	 */
	if (!pinned && !moves_to(change, IB_QPS_RTR))
		rdmt_qp_guess_direct(conn, qp, moves_to(change, IB_QPS_RTS) || qp->sgid_attr);
	rdmt_conn_unlock(conn);

	if (change->ref.serial)
		change->directness = RDMT_QP_NOT_DIRECT;
	if (change->directness != RDMT_QP_NOT_DIRECT)
		rdmt_device_name_save(qp->device);
	change->start_ns = ktime_get_ns();
}

static void set_addresses(struct rdmatrace_conn *info, const struct change *change)
{
	rdmt_path_to_src(info, &change->path);
	rdmt_path_to_dst(info, &change->path, change->body.dgid);
	rdmt_set_next_hop(info, change->mac);
	if (sets(change, IB_QP_DEST_QPN))
		info->remote_qpn = change->body.remote_qpn;
}

/*
 * Begins a direct end. The owner is read again, since it may have joined a job
 * after it made the QP.
 */
static void begin_direct(struct rdmt_state *state, const struct change *change)
{
	if (le32_to_cpu(state->info.pid) == current->tgid)
		rdmt_owner_from_current(&state->info);
	if (change->directness == RDMT_QP_LIKELY_DIRECT)
		rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
	rdmt_state_direct_begin(state, change->start_ns);
}

/* Applies the change to the QP's entry, and makes that a direct end if the change connects it. */
static void update_entry(struct rdmt_qp *entry, const struct change *change, int ret)
{
	struct rdmt_state *state = &entry->conn.state;
	bool connects = change->directness != RDMT_QP_NOT_DIRECT && !entry->life.working;

	/* A working QP cannot go to INIT, so this is a new one, and we missed the old one's end. */
	if (!ret && moves_to(change, IB_QPS_INIT) && entry->life.working)
		rdmt_qp_start_over(entry);

	if (connects && !rdmt_state_is_direct(state)) {
		state->info.serial = rdmt_next_serial();
		begin_direct(state, change);
	}
	/* A direct end that has failed to connect shows what its latest try asked for. */
	if (!ret || connects) {
		entry->conn.port = change->port;
		rdmt_path_add(&entry->life.path, &change->path);
		if (sets(change, IB_QP_AV))
			set_addresses(&state->info, change);
	}
	entry->life.working |= !ret && moves_to(change, IB_QPS_RTS);
}

/*
 * Returns the end that the change's record is about: the direct end in @entry, the end of a CM, or
 * the spare. The second is locked here, inside @entry, and is NULL if it has been recycled.
 */
static struct rdmt_conn *lock_end(struct rdmt_qp *entry, struct change *change)
{
	struct rdmt_state *spare = &change->spare.state;

	if (entry && rdmt_conn_in_table(&entry->conn))
		return &entry->conn;
	if (change->ref.serial)
		return rdmt_conn_relock(&change->ref);
	if (!entry && change->directness != RDMT_QP_NOT_DIRECT) {
		spare->info.qpn = change->body.qpn;
		begin_direct(spare, change);
		set_addresses(&spare->info, change);
	}
	return &change->spare;
}

/* begin_change() has pinned the entry, unless it could not or the QP is destroyed by now. */
static struct rdmt_qp *find_pinned_entry(const struct change *change)
{
	struct rdmt_qp *entry = rdmt_qp_entry_find(change->key);

	if (entry && entry->pinned)
		return entry;
	rdmt_qp_entry_unlock(entry);
	return NULL;
}

/* Applies the change to the QP's entry and to its end, and records it. @ret is its result. */
static void finish_change(struct change *change, int ret)
{
	struct rdmt_record record = {
		.type = RDMATRACE_QP_MODIFY,
		.error = ret,
		.start_ns = change->start_ns,
		.dev = change->dev,
		.port = change->port,
		RDMT_BODY(change->body),
	};
	struct rdmt_conn *conn;
	struct rdmt_qp *entry;

	change->body.ret = cpu_to_le32(ret);
	rdmt_record_path(&record, &change->path);

	entry = find_pinned_entry(change);
	if (entry)
		update_entry(entry, change, ret);
	else
		rdmt_shortage_no_qp();
	if (entry && !ret && moves_to(change, IB_QPS_RTR))
		entry->life.working = true;

	conn = lock_end(entry, change);
	if (conn && rdmt_state_is_direct(&conn->state) && sets(change, IB_QP_STATE))
		rdmt_state_direct_moved(&conn->state, change->body.qp_state, ret);
	rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	if (entry && !ret && moves_to(change, IB_QPS_RESET))
		rdmt_qp_start_over(entry);
	rdmt_qp_unlock_end(entry, conn);
}

/*
 * Applies a change whose result will not be seen. It gets no record, and its end counts as partly
 * seen. A move to RTR often fails, so only the move to RTS that follows shows that it has worked.
 */
static void assume_change(const struct change *change)
{
	struct rdmt_qp *entry = find_pinned_entry(change);
	struct rdmt_state *state;

	if (!entry)
		return;
	state = &entry->conn.state;
	update_entry(entry, change, /* ret= */ 0);
	if (rdmt_state_is_direct(state)) {
		rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
		if (sets(change, IB_QP_STATE) && !moves_to(change, IB_QPS_RTR))
			rdmt_state_direct_moved(state, change->body.qp_state, /* ret= */ 0);
	}
	if (moves_to(change, IB_QPS_RESET))
		rdmt_qp_start_over(entry);
	rdmt_qp_entry_unlock(entry);
}

/* Reading a change from the arguments of ib_modify_qp() */

#define PSN_MASK	0xffffff	/* ib_core drops the other bits too */

/*
 * Reads the peer's address. This and the next two return the bits of the fields
 * that they have set.
 */
static u32 read_address(struct change *change, const struct ib_qp *qp,
			const struct rdma_ah_attr *address)
{
	struct rdmatrace_path *path = &change->path;
	u32 fields = RDMATRACE_QP_SL, lid;

	path->sl = rdma_ah_get_sl(address);
	if (rdma_ah_get_ah_flags(address) & IB_AH_GRH) {
		memcpy(change->body.dgid, &address->grh.dgid, sizeof(change->body.dgid));
		path->gid_index = address->grh.sgid_index;
		path->traffic_class = address->grh.traffic_class;
		fields |= RDMATRACE_QP_GRH | RDMATRACE_QP_TCLASS;
	}
	if (address->type == RDMA_AH_ATTR_TYPE_ROCE)
		return fields | RDMATRACE_QP_ROCE;

	path->dlid = cpu_to_le32(rdma_ah_get_dlid(address));
	lid = port_lid(qp->device, change->port);
	if (!lid)
		return fields | RDMATRACE_QP_DLID;
	path->slid = cpu_to_le32(lid | rdma_ah_get_path_bits(address));
	return fields | RDMATRACE_QP_DLID | RDMATRACE_QP_SLID;
}

/*
 * Reads the numbers of the QP's CQs, because a CQ's error does not name its QPs. An XRC QP lacks
 * one of the two CQs, or both.
 */
static u32 read_cqs(struct rdmatrace_path *path, const struct ib_qp *qp)
{
	const struct ib_cq *send = qp->send_cq ?: qp->recv_cq, *receive = qp->recv_cq ?: send;

	if (!send)
		return 0;
	path->send_cqn = cpu_to_le32(send->res.id);
	path->recv_cqn = cpu_to_le32(receive->res.id);
	return RDMATRACE_QP_CQS | (rdmt_cqs_are_probed(qp) ? RDMATRACE_QP_TRACED : 0);
}

/* Reads only the attributes that are in @mask, because callers leave the others uninitialised. */
static u32 read_numbers(struct rdmatrace_path *path, const struct ib_qp_attr *attr, u32 mask)
{
	u32 fields = 0;

	if (mask & IB_QP_PKEY_INDEX) {
		path->pkey_index = cpu_to_le16(attr->pkey_index);
		fields |= RDMATRACE_QP_PKEY_INDEX;
	}
	if (mask & IB_QP_PATH_MTU) {
		path->mtu = attr->path_mtu;
		fields |= RDMATRACE_QP_MTU;
	}
	if (mask & IB_QP_RQ_PSN) {
		path->rq_psn = cpu_to_le32(attr->rq_psn & PSN_MASK);
		fields |= RDMATRACE_QP_RQ_PSN;
	}
	if (mask & IB_QP_SQ_PSN) {
		path->sq_psn = cpu_to_le32(attr->sq_psn & PSN_MASK);
		fields |= RDMATRACE_QP_SQ_PSN;
	}
	if (mask & IB_QP_TIMEOUT) {
		path->timeout = attr->timeout;
		fields |= RDMATRACE_QP_TIMEOUT;
	}
	if (mask & IB_QP_RETRY_CNT) {
		path->retry_count = attr->retry_cnt;
		fields |= RDMATRACE_QP_RETRY;
	}
	if (mask & IB_QP_RNR_RETRY) {
		path->rnr_retry = attr->rnr_retry;
		fields |= RDMATRACE_QP_RNR_RETRY;
	}
	return fields;
}

static void read_attributes(struct change *change, const struct ib_qp *qp,
			    const struct ib_qp_attr *attr, u32 mask)
{
	struct rdmatrace_qp_modify *body = &change->body;
	struct rdmatrace_path *path = &change->path;
	u32 fields;

	*body = (struct rdmatrace_qp_modify){ .attr_mask = cpu_to_le32(mask) };
	change->rnr_timer_zero = mask & IB_QP_MIN_RNR_TIMER && !attr->min_rnr_timer;
	*path = (struct rdmatrace_path){};
	fields = read_numbers(path, attr, mask);
	if (mask & IB_QP_AV)
		fields |= read_address(change, qp, &attr->ah_attr) | read_cqs(path, qp);
	path->fields = cpu_to_le32(fields);

	if (mask & IB_QP_STATE) {
		body->qp_state = attr->qp_state;
		fields |= RDMATRACE_QP_STATE;
	}
	if (mask & IB_QP_DEST_QPN) {
		body->remote_qpn = cpu_to_le32(attr->dest_qp_num);
		fields |= RDMATRACE_QP_REMOTE_QPN;
	}
	/* Older readers do not know the path, and look for these in the body. */
	body->fields = cpu_to_le16(fields & (RDMATRACE_QP_SGID - 1));
	body->dlid = path->dlid;
	body->gid_index = path->gid_index;
	body->mtu = path->mtu;
	body->timeout = path->timeout;
	body->retry_count = path->retry_count;
	body->rnr_retry = path->rnr_retry;
}

/*
 * Returns the QP behind this handle, or NULL if it is no QP: the compiler may have reordered the
 * arguments of a static function. A QP's real_qp leads to one whose real_qp is itself.
 */
static const struct ib_qp *real_qp_of(const struct ib_qp *handle)
{
	const struct ib_qp *qp, *again;

	if (!rdmt_peek(&qp, &handle->real_qp))
		return NULL;
	if (qp == handle)
		return qp;
	return rdmt_peek(&again, &qp->real_qp) && again == qp ? qp : NULL;
}

/* Reads the call's arguments, and begins the change. Returns the QP, or NULL if it is none. */
static const struct ib_qp *read_change(struct change *change, struct pt_regs *regs)
{
	const struct ib_qp *qp = real_qp_of(rdmt_argument(regs, 0));
	const struct ib_qp_attr *attr = rdmt_argument(regs, 1);
	u32 mask = regs_get_kernel_argument(regs, 2);
	struct rdmt_qp_info info __uninitialized;

	if (!qp)
		return NULL;
	rdmt_describe_qp(&info, qp);
	change->port = mask & IB_QP_PORT ? attr->port_num : rdmt_qp_port(&info);
	read_attributes(change, qp, attr, mask);
	change->resolved_mac = attr->ah_attr.roce.dmac;
	memset(change->mac, 0, sizeof(change->mac));
	if (mask & IB_QP_STATE)
		rdmt_ipoib_qp_modified(qp, attr->qp_state);
	begin_change(change, &info);
	return qp;
}

/* Looks up the source GID of a direct end whose change does not show it, for lack of success. */
static void look_up_source(struct change *change, const struct ib_qp *qp)
{
	const struct ib_device *device;
	struct ib_gid_attr gid;

	if (change->directness == RDMT_QP_NOT_DIRECT || !rdmt_peek(&device, &qp->device))
		return;
	if (!rdmt_path_has(&change->path, RDMATRACE_QP_GRH) ||
	    !rdmt_gid_find(&gid, device, change->port, change->path.gid_index))
		return;
	/* A RoCE entry without an interface has been deleted, and only waits for its last user. */
	if (rdmt_path_has(&change->path, RDMATRACE_QP_ROCE) && !rcu_access_pointer(gid.ndev))
		return;
	rdmt_path_read_source(&change->path, &gid);
	if (rdmt_gid_is_foreign(&gid))
		rdmt_path_mark(&change->path, RDMATRACE_QP_FOREIGN_GID);
}

/* True from enter_modify() until on_modify(), which runs right after it for the same call. */
static DEFINE_PER_CPU(bool, return_is_probed);

static int enter_modify(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	__this_cpu_write(return_is_probed, true);
	return !read_change((void *)instance->data, regs);
}

static int leave_modify(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct change *change = (void *)instance->data;
	const struct ib_qp *qp = change->key;	/* a verbs QP's key is its address */
	const struct ib_gid_attr *sgid_attr;
	int ret = regs_return_value(regs);

	/* A call that succeeds has chosen the source GID. The QP may have been freed since. */
	if (ret)
		look_up_source(change, qp);
	else if (rdmt_path_has(&change->path, RDMATRACE_QP_GRH) &&
		 rdmt_peek(&sgid_attr, &qp->av_sgid_attr))
		rdmt_path_read_source(&change->path, sgid_attr);
	if (!ret && rdmt_path_has(&change->path, RDMATRACE_QP_ROCE) && sets(change, IB_QP_AV))
		memcpy(change->mac, change->resolved_mac, sizeof(change->mac));
	finish_change(change, ret);
	if (ret)
		rdmt_call_note_failed_change();
	return 0;
}

static noinline void follow_without_result(struct pt_regs *regs)
{
	struct change change;
	const struct ib_qp *qp = read_change(&change, regs);

	if (!qp)
		return;
	look_up_source(&change, qp);
	assume_change(&change);
}

/*
 * Sees every change, also one for which the return probe has no instance left. A move to RTR waits
 * for ARP, so one process's threads can take them all. Another's QP must still be followed, or its
 * deliberate move to ERR would look like a failure, and a real failure would go unseen.
 */
static int on_modify(struct kprobe *probe, struct pt_regs *regs)
{
	/* The next row is the return probe. Until that is attached, no change is followed. */
	const struct rdmt_probe *partner = container_of(probe, struct rdmt_probe, rp.kp) + 1;

	if (unlikely(!__this_cpu_read(return_is_probed)) && READ_ONCE(partner->attached))
		follow_without_result(regs);
	__this_cpu_write(return_is_probed, false);
	return 0;
}

#define CALL(name, better)	{ RDMT_IB_CORE, name, .on_call = on_modify, .instead_of = (better) }
#define RETURN(name, better) {								\
	RDMT_IB_CORE, name, "qp.modify", .on_entry = enter_modify,			\
	.on_return = leave_modify, .data_size = sizeof(struct change), .instead_of = (better)	\
}

enum { CALL_INNER, PROBE_INNER, CALL_KERNEL, PROBE_KERNEL, CALL_USER, PROBE_USER };

/* Of the probes at one address, kprobes runs first the one that was attached last. */
static struct rdmt_probe modify_probes[] = {
	/* This one is static, so it may have been inlined. But only it sees ib_drain_qp(). */
	[CALL_INNER] = CALL("_ib_modify_qp", NULL),
	[PROBE_INNER] = RETURN("_ib_modify_qp", NULL),
	[CALL_KERNEL] = CALL("ib_modify_qp", &modify_probes[PROBE_INNER]),
	[PROBE_KERNEL] = RETURN("ib_modify_qp", &modify_probes[PROBE_INNER]),
	[CALL_USER] = CALL("ib_modify_qp_with_udata", &modify_probes[PROBE_INNER]),
	[PROBE_USER] = RETURN("ib_modify_qp_with_udata", &modify_probes[PROBE_INNER]),
};

bool rdmt_qp_modify_is_probed(void)
{
	if (READ_ONCE(modify_probes[PROBE_INNER].attached))
		return true;
	return READ_ONCE(modify_probes[PROBE_KERNEL].attached) &&
	       READ_ONCE(modify_probes[PROBE_USER].attached);
}

u32 rdmt_qp_modify_misses(void)
{
	const struct rdmt_probe *probe;
	u32 count = 0;

	for (probe = modify_probes; probe < modify_probes + ARRAY_SIZE(modify_probes); probe++)
		count += READ_ONCE(probe->rp.kp.nmissed) + READ_ONCE(probe->rp.nmissed);
	return count;
}

const struct rdmt_layer rdmt_qp_modify_layer = { RDMT_PROBES(modify_probes) };
