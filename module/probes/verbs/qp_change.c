// SPDX-License-Identifier: GPL-2.0
/*
 * Applies the changes to a QP, and its destruction, to the table of QPs, and records them. Nothing
 * here needs a struct ib_qp, so it serves the verbs layer and DEVX alike.
 */
#include <linux/ktime.h>

#include "probes/verbs/verbs.h"
#include "record/record.h"

/* The destruction of a QP */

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

/* A program that waits for its peer's address gives up after seconds, and within minutes. */
#define WIRE_UP_MIN	(5 * HZ)
#define WIRE_UP_MAX	(900 * HZ)

static void read_exit(struct rdmatrace_qp_destroy *body, const struct rdmt_qp_info *qp, u32 pid)
{
	struct rdmt_exit exit;
	int status;

	if (rdmt_qp_owner_exits(&status, qp, pid)) {
		body->exiting = 1;
		body->signal = status & 0x7f;
		body->exit_code = body->signal ? 0 : status >> 8;
	}
	body->by_another = !body->exiting && pid != current->tgid;
	exit = rdmt_exit_of(pid, qp->task, body->signal);
	body->killed_by = exit.killed_by;
	body->stop = exit.stop;
	body->killer_pid = cpu_to_le32(exit.killer_pid);
	memcpy(body->killer, exit.killer, sizeof(body->killer));
}

/* Makes a direct end of a QP whose owner has given up before it could begin to connect it. */
static void note_failed_wire_up(struct rdmt_qp *entry, const struct rdmatrace_qp_destroy *body)
{
	struct rdmt_state *state = &entry->conn.state;
	u32 age = (u32)jiffies - entry->life.made;

	if (body->stop || !(body->exit_code || body->signal == SIGABRT))
		return;
	if (entry->life.working || entry->life.closing || age < WIRE_UP_MIN || age > WIRE_UP_MAX ||
	    state->info.flags & (RDMATRACE_CONN_PARTIAL | RDMATRACE_CONN_DIRECT))
		return;
	state->info.serial = rdmt_next_serial();
	rdmt_state_direct_begin(state, ktime_get_ns() - jiffies_to_nsecs(age));
}

void rdmt_qp_record_destroy(const struct rdmt_qp_info *qp)
{
	struct rdmatrace_qp_destroy body = {
		.qpn = cpu_to_le32(qp->qpn),
		.qp_type = qp->type,
	};
	struct rdmt_record record = {
		.type = RDMATRACE_QP_DESTROY,
		.dev = qp->dev,
		.port = qp->port,
		RDMT_BODY(body),
	};
	struct rdmt_conn spare __uninitialized, *conn;
	struct rdmt_qp *entry;

	rdmt_qp_scan(qp);
	entry = rdmt_qp_track(qp, RDMT_QP_ALIVE);
	conn = rdmt_qp_lock_end(entry, qp, &spare);
	if (qp->user)
		read_exit(&body, qp, le32_to_cpu(conn->state.info.pid));
	if (entry && conn == &entry->conn && qp->can_be_direct && qp->type == IB_QPT_RC)
		note_failed_wire_up(entry, &body);
	if (entry) {
		entry->life.closing = true;
		entry->life.destroyed = true;
		rdmt_qp_entry_pin(entry, false);
	} else {
		rdmt_shortage_no_qp();
		rdmt_qp_guess_direct(conn, qp, /* has_peer= */ qp->sgid_attr);
	}

	if (entry && (rdmt_state_is_direct(&conn->state) ||
		      rdmt_path_has(&entry->life.path, RDMATRACE_QP_SCANNED)))
		rdmt_record_path(&record, &entry->life.path);
	if (rdmt_state_is_direct(&conn->state)) {
		/* A device's removal cuts off its QPs, and nothing else may be left of them. */
		record.error = body.by_another && qp->task && !rdmt_state_is_closing(&conn->state);
		record.error |= rdmt_state_destroyed(&conn->state,
						     body.exiting && body.stop ? SIGTERM :
										 body.signal);
		rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	} else if (rdmt_conn_in_table(conn)) {
		record_for_cm_end(conn, &record);
	} else {
		rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	}
	rdmt_qp_unlock_end(entry, conn);
}

/* Changes */

static bool moves_to(const struct rdmt_change *change, enum ib_qp_state state)
{
	return rdmt_change_sets(change, IB_QP_STATE) && change->body.qp_state == state;
}

static bool closes(const struct rdmt_change *change)
{
	return moves_to(change, IB_QPS_ERR) || moves_to(change, IB_QPS_RESET);
}

/* Pins the QP's entry, and returns false if it can have none. */
static bool pin_entry(struct rdmt_change *change, const struct rdmt_qp_info *qp)
{
	bool starts = moves_to(change, IB_QPS_INIT) || moves_to(change, IB_QPS_RESET);
	struct rdmt_qp *entry;

	if (!change->may_pin)
		return false;
	entry = rdmt_qp_track(qp, starts ? RDMT_QP_STARTING : RDMT_QP_ALIVE);
	if (!entry)
		return false;
	rdmt_qp_entry_pin(entry, true);
	/* Set this before the call, because others can see the new state before it returns. */
	entry->life.closing |= closes(change);
	entry->origin.in_verb = change->is_verb;
	/* A DC initiator names no peer, so no connection manager connects it. */
	if (entry->origin.dc && moves_to(change, IB_QPS_RTR))
		change->directness = RDMT_QP_DIRECT;
	rdmt_qp_entry_unlock(entry);
	return true;
}

static struct rdmt_qp_peer peer_of(const struct rdmt_change *change)
{
	struct rdmt_qp_peer peer = {
		.address = le32_to_cpu(change->path.dlid),
		.qpn = le32_to_cpu(change->body.remote_qpn),
		.has_qpn = rdmt_change_sets(change, IB_QP_DEST_QPN),
		.rnr_timer_zero = rdmt_change_sets(change, IB_QP_MIN_RNR_TIMER) &&
				  !change->path.min_rnr_timer,
	};

	if (rdmt_path_has(&change->path, RDMATRACE_QP_ROCE))
		memcpy(&peer.address, &change->body.dgid[8], sizeof(peer.address));
	return peer;
}

void rdmt_change_begin(struct rdmt_change *change, const struct rdmt_qp_info *qp)
{
	struct rdmt_conn *conn;
	bool pinned;

	memcpy(change->dev, qp->dev, sizeof(change->dev));
	change->body.qpn = cpu_to_le32(qp->qpn);
	change->body.qp_type = qp->type;
	change->key = qp->key;
	change->device = qp->device;
	change->directness = RDMT_QP_NOT_DIRECT;
	if (moves_to(change, IB_QPS_INIT)) {
		rdmt_qp_before_init(qp);
	} else if (moves_to(change, IB_QPS_RTR) && rdmt_change_sets(change, IB_QP_AV)) {
		struct rdmt_qp_peer peer = peer_of(change);

		change->directness = rdmt_qp_before_rtr(qp, &peer);
	}
	/* The scan at RTR passes over the errors of earlier QPs that had this number. */
	if (closes(change) || moves_to(change, IB_QPS_RTR))
		rdmt_qp_scan(qp);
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
	if (change->directness != RDMT_QP_NOT_DIRECT && change->is_verb)
		rdmt_device_name_save(qp->device);
	change->start_ns = ktime_get_ns();
}

static void set_addresses(struct rdmatrace_conn *info, const struct rdmt_change *change)
{
	rdmt_path_to_src(info, &change->path);
	rdmt_path_to_dst(info, &change->path, change->body.dgid);
	rdmt_set_next_hop(info, change->mac);
	if (rdmt_change_sets(change, IB_QP_DEST_QPN))
		info->remote_qpn = change->body.remote_qpn;
}

/*
 * Begins a direct end. The owner is read again, since it may have joined a job
 * after it made the QP.
 */
static void begin_direct(struct rdmt_state *state, const struct rdmt_change *change)
{
	if (le32_to_cpu(state->info.pid) == current->tgid)
		rdmt_owner_from_current(&state->info);
	if (change->directness == RDMT_QP_LIKELY_DIRECT)
		rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
	rdmt_state_direct_begin(state, change->start_ns);
}

/* Applies the change to the QP's entry, and makes that a direct end if the change connects it. */
static void update_entry(struct rdmt_qp *entry, const struct rdmt_change *change, int ret)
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
		if (rdmt_change_sets(change, IB_QP_AV))
			set_addresses(&state->info, change);
	}
	entry->life.working |= !ret && moves_to(change, IB_QPS_RTS);
}

/*
 * Returns the end that the change's record is about: the direct end in @entry, the end of a CM, or
 * the spare. The second is locked here, inside @entry, and is NULL if it has been recycled.
 */
static struct rdmt_conn *lock_end(struct rdmt_qp *entry, struct rdmt_change *change)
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

/* rdmt_change_begin() has pinned the entry, unless it could not or the QP is destroyed by now. */
static struct rdmt_qp *find_pinned_entry(const struct rdmt_change *change)
{
	struct rdmt_qp *entry = rdmt_qp_entry_find(change->key);

	if (entry && entry->pinned)
		return entry;
	rdmt_qp_entry_unlock(entry);
	return NULL;
}

/* Adds to the change's record what only the QP's entry knows. */
static void add_from_entry(struct rdmt_change *change, struct rdmt_qp *entry)
{
	const u32 flags = RDMATRACE_QP_SCANNED | RDMATRACE_QP_SCANNED_ALL | RDMATRACE_QP_DC;

	entry->origin.in_verb = false;
	change->path.fields |= entry->life.path.fields & cpu_to_le32(flags);
	if (entry->origin.devx)
		rdmt_state_mark(&change->spare.state, RDMATRACE_CONN_DEVX);
}

void rdmt_change_set_answer(struct rdmt_change *change, const struct rdmt_firmware_answer *answer)
{
	change->body.fw_opcode = cpu_to_le16(answer->opcode);
	change->body.fw_status = answer->status;
	change->body.syndrome = cpu_to_le32(answer->syndrome);
	change->body.fw_version = cpu_to_le32(answer->version);
}

void rdmt_change_finish(struct rdmt_change *change, int ret)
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
	entry = find_pinned_entry(change);
	if (entry) {
		update_entry(entry, change, ret);
		entry->life.working |= !ret && moves_to(change, IB_QPS_RTR);
		add_from_entry(change, entry);
	} else {
		rdmt_shortage_no_qp();
	}
	rdmt_record_path(&record, &change->path);

	conn = lock_end(entry, change);
	if (conn && rdmt_state_is_direct(&conn->state) && rdmt_change_sets(change, IB_QP_STATE))
		rdmt_state_direct_moved(&conn->state, change->body.qp_state, ret);
	rdmt_conn_record(conn, RDMATRACE_GROUP_QP, &record);
	if (entry && !ret && moves_to(change, IB_QPS_RESET))
		rdmt_qp_start_over(entry);
	rdmt_qp_unlock_end(entry, conn);
	if (ret)
		rdmt_note_failed_change();
}

/* A move to RTR often fails, so only the move to RTS that follows shows that it has worked. */
void rdmt_change_assume(const struct rdmt_change *change)
{
	struct rdmt_qp *entry = find_pinned_entry(change);
	struct rdmt_state *state;

	if (!entry)
		return;
	state = &entry->conn.state;
	entry->origin.in_verb = false;
	update_entry(entry, change, /* ret= */ 0);
	if (rdmt_state_is_direct(state)) {
		rdmt_state_mark(state, RDMATRACE_CONN_PARTIAL);
		if (rdmt_change_sets(change, IB_QP_STATE) && !moves_to(change, IB_QPS_RTR))
			rdmt_state_direct_moved(state, change->body.qp_state, /* ret= */ 0);
	}
	if (moves_to(change, IB_QPS_RESET))
		rdmt_qp_start_over(entry);
	rdmt_qp_entry_unlock(entry);
}

void rdmt_change_set_fields(struct rdmt_change *change, u32 fields)
{
	struct rdmatrace_qp_modify *body = &change->body;
	struct rdmatrace_path *path = &change->path;

	path->fields = cpu_to_le32(fields);
	if (rdmt_change_sets(change, IB_QP_STATE))
		fields |= RDMATRACE_QP_STATE;
	if (rdmt_change_sets(change, IB_QP_DEST_QPN))
		fields |= RDMATRACE_QP_REMOTE_QPN;
	/* Older readers do not know the path, and look for these in the body. */
	body->fields = cpu_to_le16(fields & (RDMATRACE_QP_SGID - 1));
	body->dlid = path->dlid;
	body->gid_index = path->gid_index;
	body->mtu = path->mtu;
	body->timeout = path->timeout;
	body->retry_count = path->retry_count;
	body->rnr_retry = path->rnr_retry;
}

void rdmt_change_look_up_source(struct rdmt_change *change)
{
	struct ib_gid_attr gid;

	if (change->directness == RDMT_QP_NOT_DIRECT ||
	    !rdmt_path_has(&change->path, RDMATRACE_QP_GRH) ||
	    !rdmt_gid_find(&gid, change->device, change->port, change->path.gid_index))
		return;
	/* A RoCE entry without an interface has been deleted, and only waits for its last user. */
	if (rdmt_path_has(&change->path, RDMATRACE_QP_ROCE) && !rcu_access_pointer(gid.ndev))
		return;
	rdmt_path_read_source(&change->path, &gid);
	if (rdmt_gid_is_foreign(&gid))
		rdmt_path_mark(&change->path, RDMATRACE_QP_FOREIGN_GID);
}
