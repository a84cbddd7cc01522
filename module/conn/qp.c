// SPDX-License-Identifier: GPL-2.0
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "base/base.h"
#include "conn/conn.h"
#include "conn/qp.h"

static void read_interface(struct rdmatrace_path *path, const struct net_device *netdev)
{
	char name[IFNAMSIZ];
	unsigned int mtu;

	if (!rdmt_peek(&name, &netdev->name) || !rdmt_peek(&mtu, &netdev->mtu))
		return;
	memcpy(path->netdev, name, strnlen(name, sizeof(name)));
	path->netdev_mtu = cpu_to_le16(min_t(unsigned int, mtu, U16_MAX));
}

/* A QP keeps its GID's entry alive, but the entry loses its interface when the address goes. */
void rdmt_path_read_source(struct rdmatrace_path *path, const struct ib_gid_attr *const *pointer)
{
	const struct ib_gid_attr *entry;
	struct ib_gid_attr gid;

	rcu_read_lock();
	if (rdmt_peek(&entry, pointer) && entry && rdmt_peek(&gid, entry)) {
		memcpy(path->sgid, &gid.gid, sizeof(path->sgid));
		if (gid.gid_type == IB_GID_TYPE_IB) {
			path->gid_type = RDMATRACE_GID_IB;
		} else {
			path->gid_type = gid.gid_type == IB_GID_TYPE_ROCE ? RDMATRACE_GID_ROCE_V1 :
									    RDMATRACE_GID_ROCE_V2;
			rdmt_path_mark(path, RDMATRACE_QP_ROCE);
		}
		if (rcu_access_pointer(gid.ndev))
			read_interface(path, rcu_dereference(gid.ndev));
		rdmt_path_mark(path, RDMATRACE_QP_SGID);
	}
	rcu_read_unlock();
}

/* Returns the family. On RoCE a GID is an IP address. */
static u8 copy_gid(u8 address[16], const u8 gid[16], const struct rdmatrace_path *path, u32 field)
{
	bool roce = rdmt_path_has(path, RDMATRACE_QP_ROCE);

	memset(address, 0, 16);
	if (!rdmt_path_has(path, field))
		return RDMATRACE_AF_UNKNOWN;
	if (roce && rdmt_gid_is_ipv4(gid)) {
		memcpy(address, gid + RDMT_GID_IPV4_AT, 4);
		return RDMATRACE_AF_INET;
	}
	memcpy(address, gid, 16);
	return roce ? RDMATRACE_AF_INET6 : RDMATRACE_AF_GID;
}

void rdmt_path_name_source(struct rdmatrace_conn *info, const struct rdmatrace_path *path)
{
	info->src_family = copy_gid(info->src, path->sgid, path, RDMATRACE_QP_SGID);
}

void rdmt_path_name_peer(struct rdmatrace_conn *info, const struct rdmatrace_path *path,
			 const u8 dgid[16])
{
	info->dst_family = copy_gid(info->dst, dgid, path, RDMATRACE_QP_GRH);
}

#define CLAIMS_MAX	4	/* how many entries that name one QP are considered */
#define NO_QPN		U32_MAX	/* real ones have 24 bits */

/* Some XRC QPs name no task. Whoever changes or destroys one has it open, and so stands in. */
static const struct task_struct *task_of(const struct ib_qp *qp, bool in_call)
{
	return READ_ONCE(qp->res.task) ?: in_call && rdmt_qp_is_users(qp) ? current : NULL;
}

static void name_owner(struct rdmatrace_conn *info, const struct ib_qp *qp, bool in_call)
{
	if (task_of(qp, in_call) == current && in_call)
		rdmt_owner_from_current(info);
	else
		rdmt_owner_from_resource(info, &qp->res);
}

/* rdma_cm makes most kernel consumers' QPs in its own name. Their PDs say whose they are. */
static bool name_consumer(struct rdmatrace_conn *info, const struct ib_qp *qp)
{
	struct rdma_restrack_entry res;

	if (rdmt_qp_is_users(qp) || !qp->pd || !rdmt_peek(&res, &qp->pd->res) ||
	    res.type != RDMA_RESTRACK_PD || res.task || !res.kern_name)
		return false;
	rdmt_owner_from_resource(info, &res);
	return true;
}

/* True if the QP and the connection have one owner. Any process can name any QP in a message. */
static bool owns(const struct rdmt_conn *conn, const struct ib_qp *qp)
{
	const struct task_struct *task = task_of(qp, true);
	pid_t tgid = 0;

	if (task && !rdmt_peek(&tgid, &task->tgid))
		return false;
	return le32_to_cpu(conn->state.info.pid) == tgid;
}

static struct rdmt_conn *find_claimant(const struct ib_qp *qp)
{
	u64 key = rdmt_qp_key(qp->device, qp->qp_num);
	struct rdmt_conn *conn;
	u32 n;

	for (n = 0; n < CLAIMS_MAX && (conn = rdmt_conn_find_nth(key, n)); n++) {
		if (owns(conn, qp))
			return conn;
		rdmt_conn_unlock(conn);
	}
	return NULL;
}

static struct rdmt_conn *fill_spare(struct rdmt_conn *spare, const struct ib_qp *qp, bool in_call)
{
	memset(spare, 0, sizeof(*spare));
	name_owner(&spare->state.info, qp, in_call);
	return spare;
}

struct rdmt_conn *rdmt_qp_lock_claimant(const struct ib_qp *qp, struct rdmt_conn *spare)
{
	return find_claimant(qp) ?: fill_spare(spare, qp, true);
}

/* An entry outlives its QP, whose address another can get. */
static bool describes(const struct rdmt_qp *entry, const struct ib_qp *qp)
{
	return entry->conn.device == qp->device &&
	       le32_to_cpu(entry->conn.state.info.qpn) == qp->qp_num;
}

struct rdmt_conn *rdmt_qp_lock(const struct ib_qp *qp, struct rdmt_conn *spare)
{
	struct rdmt_qp *entry = rdmt_qp_entry_find(qp->real_qp);

	/* A direct end has a serial, so rdmt_conn_unlock() unlocks its entry. */
	if (entry && describes(entry, qp) && rdmt_conn_in_table(&entry->conn))
		return &entry->conn;
	rdmt_qp_entry_unlock(entry);
	return find_claimant(qp) ?: fill_spare(spare, qp, false);
}

struct rdmt_qp *rdmt_qp_sight(const struct ib_qp *qp, enum rdmt_qp_sighting sighting)
{
	struct rdmt_qp *entry = rdmt_qp_entry_get(qp->real_qp);
	bool in_call = sighting != RDMT_QP_MAYBE_GONE;

	if (!entry || (describes(entry, qp) && !(entry->life.destroyed && in_call)))
		return entry;

	rdmt_qp_entry_clear(entry);
	WRITE_ONCE(entry->conn.device, qp->device);
	entry->conn.port = qp->port;
	entry->conn.state.info.qpn = cpu_to_le32(qp->qp_num);
	if (!name_consumer(&entry->conn.state.info, qp))
		name_owner(&entry->conn.state.info, qp, in_call);
	if (sighting != RDMT_QP_STARTING) {
		rdmt_state_mark(&entry->conn.state, RDMATRACE_CONN_PARTIAL);
		rdmt_path_read_source(&entry->life.path, &qp->av_sgid_attr);
		rdmt_path_name_source(&entry->conn.state.info, &entry->life.path);
	}
	return entry;
}

void rdmt_qp_start_over(struct rdmt_qp *entry)
{
	const struct ib_device *device = entry->conn.device;

	rdmt_qp_entry_clear(entry);
	WRITE_ONCE(entry->conn.device, device);
	entry->conn.state.info.qpn = cpu_to_le32(NO_QPN);
}

struct rdmt_conn *rdmt_qp_lock_end(struct rdmt_qp *entry, const struct ib_qp *qp,
				   struct rdmt_conn *spare)
{
	if (entry && rdmt_conn_in_table(&entry->conn))
		return &entry->conn;
	return find_claimant(qp) ?: entry ? &entry->conn : fill_spare(spare, qp, false);
}

void rdmt_qp_unlock_end(struct rdmt_qp *entry, struct rdmt_conn *conn)
{
	if (!entry || conn != &entry->conn)
		rdmt_conn_unlock(conn);
	rdmt_qp_entry_unlock(entry);
}

/*
 * QP numbers are reused, and every new QP starts with a move to INIT. A connection makes
 * that move only during its handshake, so one that is past it had an earlier QP.
 */
static void forget_earlier_qp(const struct ib_qp *qp)
{
	u32 late = RDMATRACE_ESTABLISHED | RDMATRACE_FAILED | RDMATRACE_DID_DESTROY;
	u64 key = rdmt_qp_key(qp->device, qp->qp_num);
	struct rdmt_conn *conn;
	u32 n;

	for (n = CLAIMS_MAX; n--;) {
		conn = rdmt_conn_find_nth(key, n);
		if (conn && rdmt_state_reached(&conn->state, late))
			rdmt_conn_clear_key(conn, RDMT_KEY_QP);
		rdmt_conn_unlock(conn);
	}
}

/*
 * A passive end connects its QP before the REP tells us which one that is. Returns true if
 * a request has come from the peer's QP, even one that cannot have this QP.
 */
static bool claim_for_request(const struct ib_qp *qp, const struct ib_qp_attr *attr)
{
	const struct rdma_ah_attr *peer = &attr->ah_attr;
	u64 address = rdma_ah_get_dlid(peer);
	struct rdmt_conn *conn;

	if (peer->type == RDMA_AH_ATTR_TYPE_ROCE)
		memcpy(&address, &peer->grh.dgid.global.interface_id, sizeof(address));
	conn = rdmt_conn_find(rdmt_peer_qp_key(qp->device, attr->dest_qp_num, address));
	if (conn && owns(conn, qp) && rdmt_state_reached(&conn->state, RDMATRACE_GOT_REQUEST) &&
	    !rdmt_state_reached(&conn->state, RDMATRACE_FAILED | RDMATRACE_DID_DESTROY))
		rdmt_conn_set_qp(conn, qp->device, qp->qp_num);
	rdmt_conn_unlock(conn);
	return conn;
}

static bool is_named_in_a_message(const struct ib_qp *qp)
{
	struct rdmt_conn *conn = rdmt_conn_find(rdmt_qp_key(qp->device, qp->qp_num));

	rdmt_conn_unlock(conn);
	return conn;
}

/*
 * A QP of rdma_cm can go unclaimed: its id may lack an entry, be older than the probes, or be
 * another process's. But ib_cm asks for the longest RNR delay, 655 ms, which programs that
 * connect by hand avoid. That and a reason to miss a claim each leave a doubt; both settle it.
 */
static enum rdmt_qp_making judge(const struct ib_qp *qp, const struct ib_qp_attr *attr, u32 mask,
				 bool requested)
{
	bool as_ib_cm_would = mask & IB_QP_MIN_RNR_TIMER && !attr->min_rnr_timer;
	bool may_be_missed;

	if (!rdmt_qp_can_be_direct(qp))
		return RDMT_QP_NOT_DIRECT;
	may_be_missed = requested || is_named_in_a_message(qp) || rdmt_table_is_full();
	if (as_ib_cm_would && may_be_missed)
		return RDMT_QP_NOT_DIRECT;
	return as_ib_cm_would || may_be_missed ? RDMT_QP_LIKELY_DIRECT : RDMT_QP_DIRECT;
}

enum rdmt_qp_making rdmt_qp_changing(const struct ib_qp *qp, const struct ib_qp_attr *attr,
				     u32 mask)
{
	if (attr->qp_state == IB_QPS_INIT)
		forget_earlier_qp(qp);
	else if (attr->qp_state == IB_QPS_RTR && mask & IB_QP_AV)
		return judge(qp, attr, mask, mask & IB_QP_DEST_QPN && claim_for_request(qp, attr));
	return RDMT_QP_NOT_DIRECT;
}
