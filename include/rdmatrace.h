/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record format: the one contract between the module and user space.
 *
 * A binary stream is one preamble followed by records. A record is
 *
 *	header | conn | body | device name | data | cgroup path
 *
 * The header gives the size of each part but the last. The cgroup path is there only with
 * RDMATRACE_HAS_CGROUP. It runs from the first aligned byte after the data to a NUL, or to the end
 * of the record. Numbers are little-endian.
 *
 * Structs grow only at their end, and no number is ever given a new meaning. So a reader skips
 * what it does not know, and takes what is missing as unknown.
 *
 * An "end" is one side of a connection, and a "load" is one load of the module on one host.
 * docs/glossary.md explains these words and others.
 */
#ifndef RDMATRACE_H
#define RDMATRACE_H

#include <linux/types.h>

#define RDMATRACE_MAGIC		"RDMATRC"
/* Raise this when an older reader would misread a record. */
#define RDMATRACE_FORMAT_MAJOR	1
/* Raise this when a type, field or flag is added. */
#define RDMATRACE_FORMAT_MINOR	2

#define RDMATRACE_ALIGN		8
#define RDMATRACE_RECORD_MAX	5120
#define RDMATRACE_SNAPLEN_MAX	4096
#define RDMATRACE_SGE_MAX	32
#define RDMATRACE_LISTENERS_MAX	4
#define RDMATRACE_MAD_SIZE	256
#define RDMATRACE_MAD_HDR_SIZE	24

/* A name ends at its first NUL. One that fills its array has none. */
#define RDMATRACE_DEV_LEN	64
#define RDMATRACE_OWNER_LEN	20
#define RDMATRACE_NETDEV_LEN	16
#define RDMATRACE_CGROUP_LEN	256
#define RDMATRACE_COUNTER_LEN	40

struct rdmatrace_preamble {
	char magic[8];
	__le16 major;
	__le16 minor;
	__le32 size;		/* of this struct; the records follow it */
	__u8 load_id[16];	/* random; identifies this load of the module */
	char host[72];
	char kernel[72];
	char release[32];	/* the module's version */
};

/* The comment on each type names its body, a struct rdmatrace_*, and after "+" its data. */
enum rdmatrace_type {
	RDMATRACE_LOST			= 1,	/* gap */
	RDMATRACE_HORIZON		= 2,	/* gap */
	RDMATRACE_TRACER_EVENT		= 3,	/* tracer */
	RDMATRACE_CMA_EVENT		= 4,	/* cma_event + private data */
	RDMATRACE_CMA_CALL		= 5,	/* cma_call + private data, for reject */
	RDMATRACE_CMA_HANDLER		= 6,	/* refusal + listeners */
	RDMATRACE_CM_SEND		= 7,	/* cm_msg + MAD */
	RDMATRACE_CM_RESEND		= 8,	/* cm_msg + MAD */
	RDMATRACE_CM_RECV		= 9,	/* cm_msg + MAD */
	RDMATRACE_CM_SENT		= 10,	/* cm_msg */
	RDMATRACE_CM_EVENT		= 11,	/* cm_event */
	RDMATRACE_CM_HANDLER		= 12,	/* refusal + listeners */
	RDMATRACE_CM_NO_LISTENER	= 13,	/* refusal + listeners */
	RDMATRACE_CM_DROP		= 14,	/* refusal */
	RDMATRACE_UMAD_WRITE		= 15,	/* umad + MAD */
	RDMATRACE_UMAD_READ_RECV	= 16,	/* umad + MAD */
	RDMATRACE_UMAD_READ_SEND	= 17,	/* umad + MAD */
	RDMATRACE_QP_MODIFY		= 18,	/* qp_modify + path */
	RDMATRACE_DEV_EVENT		= 19,	/* dev_event */
	RDMATRACE_SA_QUERY		= 20,	/* sa + MAD */
	RDMATRACE_SA_REPLY		= 21,	/* sa + MAD: the answer, or else the query */
	RDMATRACE_IPOIB_EVENT		= 22,	/* ipoib_event */
	RDMATRACE_IPOIB_XMIT		= 23,	/* packet + bytes */
	RDMATRACE_IPOIB_POST_SEND	= 24,	/* packet + SGEs */
	RDMATRACE_IPOIB_POST_RECV	= 25,	/* packet + SGEs */
	RDMATRACE_IPOIB_SEND_DONE	= 26,	/* packet */
	RDMATRACE_IPOIB_RECV_DONE	= 27,	/* packet + bytes */
	RDMATRACE_CONN_OPEN		= 28,	/* open + path, for a direct end */
	RDMATRACE_CONN_REPEATS		= 29,	/* repeats */
	RDMATRACE_CONN_EVICTED		= 30,	/* evicted */
	RDMATRACE_QP_DESTROY		= 31,	/* qp_destroy + path, for a direct end */
	RDMATRACE_QP_ERROR		= 32,	/* qp_error + path, for a direct end */
	RDMATRACE_VERBS_CALL		= 33,	/* verbs_call */
	/* The reader makes the rest itself, from sysfs, netlink and /proc. */
	RDMATRACE_PORT_COUNTERS		= 34,	/* port_counters + counters */
	RDMATRACE_PORT_SAMPLING		= 35,	/* port_sampling */
	RDMATRACE_PORT_INFO		= 36,	/* port_info + P_Keys, a __le16 for each index */
	RDMATRACE_PORT_GID		= 37,	/* gid */
	RDMATRACE_OWNER_ACTIVITY	= 38,	/* activity */
	RDMATRACE_PORT_TOTALS		= 39,	/* port_counters, without times */
	RDMATRACE_TYPE_END
};

/* The groups of events that the `events` parameter switches, as bit numbers. */
enum rdmatrace_group {
	RDMATRACE_GROUP_CMA,
	RDMATRACE_GROUP_CM,
	RDMATRACE_GROUP_UMAD,
	RDMATRACE_GROUP_QP,
	RDMATRACE_GROUP_DEV,
	RDMATRACE_GROUP_SA,
	RDMATRACE_GROUP_IPOIB,
	RDMATRACE_GROUP_VERBS,
	RDMATRACE_GROUP_CQ,
	RDMATRACE_GROUP_END
};

/* The `flags` of a record's header. */
enum rdmatrace_flag {
	RDMATRACE_ERROR			= 1 << 0,	/* a failure or a retry */
	RDMATRACE_BEFORE_HORIZON	= 1 << 1,	/* records around it may be overwritten */
	RDMATRACE_SNAPSHOT		= 1 << 2,	/* made on reading; has no seq or step */
	RDMATRACE_REPEAT		= 1 << 3,	/* a repeated error, in the routine ring */
	RDMATRACE_HAS_CGROUP		= 1 << 4,	/* a cgroup path follows the data */
};

struct rdmatrace_header {
	__le16 size;		/* of the whole record, padded to RDMATRACE_ALIGN */
	__le16 type;
	__le16 flags;
	__le16 cpu;
	__le64 seq;		/* numbers the records of one ring; a jump shows a loss */
	__le64 mono_ns;		/* CLOCK_MONOTONIC; a stream is in this order */
	__le64 real_ns;		/* UTC */
	__le16 dev_port;	/* 0: unknown */
	__u8 dev_size;		/* this and the next two are multiples of RDMATRACE_ALIGN */
	__u8 conn_size;
	__le16 body_size;
	__le16 data_size;	/* MADs and private data lack their trailing zeros */
};

enum rdmatrace_family {
	RDMATRACE_AF_UNKNOWN,
	RDMATRACE_AF_INET,	/* the address is in the first four of the 16 bytes */
	RDMATRACE_AF_INET6,
	RDMATRACE_AF_IB,	/* a GID and a port */
	RDMATRACE_AF_GID,	/* a GID alone: ib_cm used without rdma_cm */
};

enum rdmatrace_conn_flag {
	RDMATRACE_CONN_HAS_ID	= 1 << 0,	/* serial is the `id` of an rdma_cm id */
	RDMATRACE_CONN_ACTIVE	= 1 << 1,	/* it connects; a listener has neither role */
	RDMATRACE_CONN_PASSIVE	= 1 << 2,	/* a request arrived for it */
	RDMATRACE_CONN_DATAGRAM	= 1 << 3,
	RDMATRACE_CONN_IWARP	= 1 << 4,	/* there are no CM messages */
	RDMATRACE_CONN_PARTIAL	= 1 << 5,	/* the probes may have missed some of its steps */
	RDMATRACE_CONN_DIRECT	= 1 << 6,	/* a QP that was connected without any CM */
	RDMATRACE_CONN_DEVX	= 1 << 7,	/* its QP was made through mlx5's DEVX */
};

/*
 * What has happened to an end. DID_* is a call of its consumer, and is set when the call begins,
 * not when it returns. GOT_* is an event that the consumer was given.
 */
enum rdmatrace_milestone {
	RDMATRACE_DID_RESOLVE_ADDR	= 1 << 0,
	RDMATRACE_GOT_ADDR		= 1 << 1,
	RDMATRACE_DID_RESOLVE_ROUTE	= 1 << 2,
	RDMATRACE_GOT_ROUTE		= 1 << 3,
	RDMATRACE_DID_CONNECT		= 1 << 4,
	RDMATRACE_DID_LISTEN		= 1 << 5,
	RDMATRACE_GOT_REQUEST		= 1 << 6,	/* a request reached the consumer */
	RDMATRACE_DID_ACCEPT		= 1 << 7,
	RDMATRACE_DID_REJECT		= 1 << 8,
	RDMATRACE_ESTABLISHED		= 1 << 9,	/* also: a SIDR request was answered */
	RDMATRACE_DID_DISCONNECT	= 1 << 10,
	RDMATRACE_DISCONNECTED		= 1 << 11,
	RDMATRACE_DID_DESTROY		= 1 << 12,
	RDMATRACE_DID_JOIN		= 1 << 13,
	RDMATRACE_TIMED_OUT		= 1 << 14,	/* a message ran out of retries */
	RDMATRACE_FAILED		= 1 << 15,	/* in this record or an earlier one */
	RDMATRACE_FAILED_EARLIER	= 1 << 16,	/* in an earlier record */
	RDMATRACE_TOLD_TO_STOP		= 1 << 17,	/* the owner exits because it was */
	/* Another signal killed the owner before the connection began to close. */
	RDMATRACE_OWNER_KILLED		= 1 << 18,
	/* Its QP broke while the kernel was freeing what its exiting owner had held. */
	RDMATRACE_BROKE_IN_EXIT		= 1 << 19,
	/* Its request was rejected or withdrawn, and one in the other direction is kept instead. */
	RDMATRACE_CROSSED		= 1 << 20,
};

/* The bit in `sent` and `received` for a CM attribute id, REQ (0x10) to APR (0x1a). */
#define RDMATRACE_MSG_BIT(attr_id)	(1U << ((attr_id) - 0x10))

/*
 * The "conn part" of a record: whom the record concerns, and all that has happened to this end of
 * the connection, up to and including this record. Every record repeats it, so that a failure can
 * be explained when the records around it have been overwritten. In any field, zero means unknown.
 */
struct rdmatrace_conn {
	__le64 serial;		/* unique in one load; 0: not a tracked connection */
	__le64 start_ns;	/* monotonic; when the attempt began */
	__le64 tid;		/* the request's transaction id: the same at both ends */
	__u8 src[16];
	__u8 dst[16];
	__le16 sport;
	__le16 dport;
	__u8 src_family;
	__u8 dst_family;
	__u8 flags;
	__u8 storm_tag;		/* the `tag` of the rdmatrace_repeats that counts this end */
	__le32 pid;		/* 0: the owner is a kernel module */
	__le32 netns;
	char owner[RDMATRACE_OWNER_LEN];
	__le32 milestones;
	__le16 sent;
	__le16 received;
	__le16 step;		/* numbers this serial's records from 1; stops at 65535 */
	__le16 retries;		/* messages that this end retransmitted */
	__le32 local_id;
	__le32 remote_id;
	__le32 qpn;
	__le32 remote_qpn;
	__le32 setup_us;	/* from start_ns to RDMATRACE_ESTABLISHED */
	__le32 resolve_us;	/* the slower of address and route resolution */
	__le32 uid_plus_one;	/* the owner's real uid, as the host sees it */
	__le32 cgroup;		/* a number that stands for one cgroup path in this load */
	/* On RoCE, the MAC address that `dst` resolved to, as in a link-local GID. */
	__u8 next_hop[8];
};

enum rdmatrace_lost_why {
	RDMATRACE_LOST_OVERRUN		= 1,
	/* Probes missed hits, so the milestones of later records may be incomplete too. */
	RDMATRACE_LOST_MISSED		= 2,
};

/* After one RDMATRACE_LOST_MISSED, those of this long a time go into the routine ring. */
#define RDMATRACE_MISSED_PERIOD_NS	(900 * 1000000000ULL)

/*
 * Records are missing. `lost` stands for records that a reader did not get, or that were never
 * made. `horizon` marks the time from which nothing has been overwritten.
 */
struct rdmatrace_gap {
	__le64 count;
	__le64 since_ns;	/* monotonic; the gap lies between this and the record */
	__u8 why;		/* enum rdmatrace_lost_why; 0 for a horizon */
	__u8 packets_only;	/* only per-packet events are missing */
	__u8 kprobes_off;	/* kprobes were, or may have been, off; count is unknown */
	__u8 calls_only;	/* only verbs.call events, or their details, are missing */
	__u8 reserved[4];
};

enum rdmatrace_tracer_event {
	RDMATRACE_TRACER_ATTACHED	= 1,
	RDMATRACE_TRACER_DETACHED	= 2,
	RDMATRACE_TRACER_REFUSED	= 3,	/* not the module that rdmatrace was built for */
	RDMATRACE_TRACER_EVENTS_CHANGED	= 4,
};

/* rdmatrace has attached its probes to a target or detached them, or its groups have changed. */
struct rdmatrace_tracer {
	__le32 event;
	__le32 groups;
	char target[16];	/* a module's name, or "packets" */
};

struct rdmatrace_cma_event {
	__le32 event;		/* enum rdma_cm_event_type */
	__le32 status;		/* signed */
	__le32 actor_pid;	/* DEVICE_REMOVAL: the task that removes it */
	__u8 neighbour_changed;	/* UNREACHABLE: the peer's MAC changed */
	__u8 reserved[3];
	char actor[16];
	char netdev[RDMATRACE_NETDEV_LEN];	/* errors: the interface towards the peer */
};

enum rdmatrace_call {
	RDMATRACE_CALL_BIND_ADDR	= 1,
	RDMATRACE_CALL_RESOLVE_ADDR	= 2,
	RDMATRACE_CALL_RESOLVE_ROUTE	= 3,
	RDMATRACE_CALL_LISTEN		= 4,
	RDMATRACE_CALL_CONNECT		= 5,
	RDMATRACE_CALL_ACCEPT		= 6,
	RDMATRACE_CALL_REJECT		= 7,
	RDMATRACE_CALL_DISCONNECT	= 8,
	RDMATRACE_CALL_JOIN_MULTICAST	= 9,
	RDMATRACE_CALL_DESTROY_ID	= 10,	/* recorded at entry, so it has no duration */
};

/* The error recovery in which a kernel consumer disconnects. */
enum rdmatrace_recovery {
	RDMATRACE_RECOVERY_NONE,
	RDMATRACE_RECOVERY_RESET	= 1,	/* a client gives up all queues to its server */
	RDMATRACE_RECOVERY_TIMEOUT	= 2,	/* a request on this queue has timed out */
	RDMATRACE_RECOVERY_UNANSWERED	= 3,	/* it closes while requests await replies */
	RDMATRACE_RECOVERY_FATAL	= 4,	/* a server gives up all queues of a client */
	RDMATRACE_RECOVERY_RECONNECT	= 5,	/* an attempt to come back has failed */
};

/* Where the signal came from that killed a process. */
enum rdmatrace_killed_by {
	RDMATRACE_KILLED_BY_OOM		= 1,
	RDMATRACE_KILLED_BY_SELF	= 2,	/* as by abort() */
	RDMATRACE_KILLED_BY_FAULT	= 3,	/* the kernel's SIGSEGV and the like */
	RDMATRACE_KILLED_BY_PROCESS	= 4,
};

/* How a process was told to stop, however it then ended. */
enum rdmatrace_stop {
	RDMATRACE_STOP_SIGNAL	= 1,	/* it got SIGTERM or SIGINT in the last minutes */
	RDMATRACE_STOP_CGROUP	= 2,	/* its whole cgroup was killed */
};

struct rdmatrace_cma_call {
	__le64 duration_ns;
	__le32 ret;		/* signed */
	/* resolve_*: timeout_ms; listen: backlog; reject: reason; disconnect: the recovery */
	__le32 arg;
	__le16 call;
	__u8 exiting;		/* destroy_id: it is called because the owner is exiting */
	__u8 signal;		/* with exiting: the signal that killed the owner, or 0 */
	__u8 killed_by;		/* with signal: enum rdmatrace_killed_by */
	__u8 reserved[3];
};

/*
 * A connection request was refused or dropped. The type says by whom:
 *
 *	cma.handler	the consumer's handler returned ret
 *	cm.handler	rdma_cm's handler returned ret, before any consumer saw the request
 *	cm.no_listener	ib_cm has no listener for the service on this device
 *	cm.drop		ib_cm found no way to address an answer, and sends none
 */
struct rdmatrace_refusal {
	__le32 ret;		/* signed; 0 for cm.no_listener */
	__le32 event;		/* cma.handler: enum rdma_cm_event_type */
};

/*
 * A listener on the port that a refused request asked for. Those that began to listen before the
 * probes were attached are not known.
 */
struct rdmatrace_listener {
	__le64 id;
	__u8 addr[16];
	__le32 pid;
	__le32 netns;
	__le32 backlog;
	char owner[RDMATRACE_OWNER_LEN];
	__le16 port;
	__u8 family;
	__u8 reserved[5];
	char dev[RDMATRACE_DEV_LEN];	/* empty: all devices */
};

/* Who found the open end: the module in its table, or the reader through netlink. */
enum rdmatrace_open_source {
	RDMATRACE_OPEN_FROM_TABLE	= 1,
	RDMATRACE_OPEN_FROM_NETLINK	= 2,
};

/* An end or a listener that exists at this moment. The conn part describes it. */
struct rdmatrace_open {
	__le32 backlog;		/* of a listener */
	__u8 source;
	__u8 reserved[3];
};

/*
 * A storm: how often one error has been recorded. The conn part and the device are those of a
 * late occurrence. If `tag` is 0, `count` is of records. Otherwise it is of ends, each counted
 * once, and the later records of those ends have the tag in their `storm_tag`.
 */
struct rdmatrace_repeats {
	__le64 count;
	__le64 first_ns;	/* monotonic, like last_ns */
	__le64 last_ns;
	__le32 number;		/* identifies the storm; a later count replaces an earlier */
	__le16 type;		/* the type of the records that repeat */
	__u8 tag;
	__u8 reserved;
};

/* The module stops following an end that is still open, because its table is full. */
struct rdmatrace_evicted {
	__le32 max_ids;
	__u8 reserved[4];
};

struct rdmatrace_cm_msg {
	__le64 tid;
	__le32 local_id;	/* both ids are 0 unless the message holds them */
	__le32 remote_id;
	__le32 timeout_ms;	/* cm.send, cm.resend: for each try; 0: needs no answer */
	__le16 attr_id;
	__u8 retries;		/* cm.send: the limit; cm.resend, cm.sent: so far */
	__u8 wc_status;		/* cm.recv, cm.sent: enum ib_wc_status */
	__u8 cm_state;		/* cm.sent: enum ib_cm_state; IDLE if it awaited no answer */
	__u8 duplicate;		/* this end has had such a message before */
	__u8 reserved[6];
};

struct rdmatrace_cm_event {
	__le32 local_id;
	__le32 remote_id;
	__le32 event;		/* enum ib_cm_event_type */
	__le32 cm_state;	/* enum ib_cm_state */
};

/*
 * A MAD that a process wrote to or read from a umad device. Most fields are those of struct
 * ib_user_mad_hdr. The conn part names the process.
 */
struct rdmatrace_umad {
	__le32 agent_id;
	__le32 status;
	__le32 timeout_ms;
	__le32 retries;
	__le32 length;
	__le32 remote_qpn;
	__le32 qkey;
	__le32 flow_label;
	__u8 gid[16];
	__le16 lid;
	__le16 pkey_index;
	__u8 sl;
	__u8 path_bits;
	__u8 grh_present;
	__u8 gid_index;
	__u8 hop_limit;
	__u8 traffic_class;
	__le16 mad_size;	/* RDMATRACE_MAD_SIZE, or only RDMATRACE_MAD_HDR_SIZE */
	__le32 ret;		/* signed; umad.write: 0, or why the write failed */
};

/*
 * Bits for `fields`. In struct rdmatrace_qp_modify they say which fields the call set, and in
 * struct rdmatrace_path which are known.
 */
enum rdmatrace_qp_field {
	RDMATRACE_QP_STATE	= 1 << 0,
	RDMATRACE_QP_REMOTE_QPN	= 1 << 1,
	RDMATRACE_QP_GRH	= 1 << 2,	/* dgid and gid_index */
	RDMATRACE_QP_DLID	= 1 << 3,
	RDMATRACE_QP_MTU	= 1 << 4,
	RDMATRACE_QP_TIMEOUT	= 1 << 5,
	RDMATRACE_QP_RETRY	= 1 << 6,
	RDMATRACE_QP_RNR_RETRY	= 1 << 7,
	/* The rest are only in a path. */
	RDMATRACE_QP_SGID	= 1 << 8,	/* sgid, gid_type, and any netdev and its MTU */
	RDMATRACE_QP_SLID	= 1 << 9,
	RDMATRACE_QP_RQ_PSN	= 1 << 10,
	RDMATRACE_QP_SQ_PSN	= 1 << 11,
	RDMATRACE_QP_PKEY_INDEX	= 1 << 12,
	RDMATRACE_QP_SL		= 1 << 13,
	RDMATRACE_QP_TCLASS	= 1 << 14,
	RDMATRACE_QP_CQS	= 1 << 15,
	RDMATRACE_QP_ROCE	= 1 << 16,	/* a flag: the address was set on a RoCE port */
	RDMATRACE_QP_TRACED	= 1 << 17,	/* a flag: the group `cq` sees its completions */
	/* A flag: the source GID's interface is in another network namespace than the caller. */
	RDMATRACE_QP_FOREIGN_GID = 1 << 18,
	/* The next four are flags too, and only for a process's QP on mlx5. */
	RDMATRACE_QP_SCANNED	= 1 << 19,	/* its CQs were searched for error entries */
	RDMATRACE_QP_SCANNED_ALL = 1 << 20,	/* and none can have been overwritten before */
	RDMATRACE_QP_UNCOUNTED	= 1 << 21,	/* it raises none of its port's counters */
	RDMATRACE_QP_DC		= 1 << 22,	/* a DC initiator: each request names a peer */
	RDMATRACE_QP_RNR_TIMER	= 1 << 23,	/* for any QP: min_rnr_timer is known */
};

enum rdmatrace_gid_type {
	RDMATRACE_GID_UNKNOWN,
	RDMATRACE_GID_IB,
	RDMATRACE_GID_ROCE_V1,
	RDMATRACE_GID_ROCE_V2,
};

/*
 * A QP's path: its local address and transport settings. In qp.modify it has only what that call
 * set or revealed; in other records, all that is known. It is a record's data, so it may be
 * shorter than this struct, or missing.
 */
struct rdmatrace_path {
	__le32 fields;
	__le16 pkey_index;
	__le16 netdev_mtu;
	__u8 gid_index;		/* with RDMATRACE_QP_GRH */
	__u8 gid_type;
	__u8 mtu;		/* enum ib_mtu */
	__u8 sl;
	__u8 traffic_class;
	__u8 timeout;
	__u8 retry_count;
	__u8 rnr_retry;
	__le32 sq_psn;		/* this and rq_psn are the starting PSNs, not the current */
	__le32 rq_psn;
	__le32 send_cqn;	/* as `rdma resource show cq` numbers them */
	__le32 recv_cqn;
	__le32 slid;		/* the port's own LID */
	__le32 dlid;
	__u8 sgid[16];
	char netdev[RDMATRACE_NETDEV_LEN];
	__u8 min_rnr_timer;	/* enum ib_rnr_timeout: how long its peer waits for a receive */
	__u8 reserved[7];
};

/* The version of mlx5's firmware, as one number. */
#define RDMATRACE_FW_VERSION(major, minor, sub)	((__u32)(major) << 24 | (minor) << 16 | (sub))

/*
 * A call of ib_modify_qp(), or such a change through DEVX. If the QP belongs to no connection, the
 * conn part names its owner.
 */
struct rdmatrace_qp_modify {
	__le64 duration_ns;
	__le32 ret;		/* signed */
	__le32 qpn;
	__le32 remote_qpn;
	__le32 dlid;
	__u8 dgid[16];
	__le32 attr_mask;	/* enum ib_qp_attr_mask, as passed */
	__le16 fields;
	__u8 qp_type;		/* enum ib_qp_type */
	__u8 qp_state;		/* enum ib_qp_state */
	__u8 gid_index;
	__u8 mtu;		/* enum ib_mtu */
	__u8 timeout;		/* the exponent, as passed */
	__u8 retry_count;
	__u8 rnr_retry;
	/* The rest is the mlx5 command that failed. Without a status, it got no answer. */
	__u8 fw_status;
	__le16 fw_opcode;
	__le32 syndrome;
	__le32 fw_version;
};

struct rdmatrace_qp_destroy {
	__le32 qpn;
	__u8 qp_type;		/* enum ib_qp_type */
	__u8 exiting;		/* it is destroyed because its owner is exiting */
	__u8 signal;		/* with exiting: the signal that killed the owner, or 0 */
	__u8 exit_code;		/* with exiting and no signal: the owner's exit status */
	__u8 by_another;	/* another task destroys it, as when its device is removed */
	__u8 killed_by;		/* with signal: enum rdmatrace_killed_by */
	__u8 stop;		/* enum rdmatrace_stop */
	__u8 reserved;
	__le32 killer_pid;	/* who sent the signal; or without one, told the owner to stop */
	char killer[16];
};

enum rdmatrace_qp_error_source {
	RDMATRACE_FROM_COMPLETION	= 1,
	RDMATRACE_FROM_EVENT		= 2,
	RDMATRACE_FROM_QUERY		= 3,
	RDMATRACE_FROM_RING		= 4,	/* an error entry in the CQ of a process */
};

/* What is known about an error entry, besides its status. */
enum rdmatrace_entry_flag {
	RDMATRACE_ENTRY_RESPONDER	= 1 << 0,	/* a receive failed, and not a request */
	/* It was found only as a signal from outside ended the owner, which may have hung. */
	RDMATRACE_ENTRY_AT_KILL		= 1 << 1,
	/* Its status is about local memory, and the owner had just deregistered some. */
	RDMATRACE_ENTRY_AFTER_DEREG	= 1 << 2,
};

/* The first sign that a QP has failed. `source` says how it was found, and which fields apply. */
struct rdmatrace_qp_error {
	__le32 qpn;
	__le32 vendor_err;	/* from a completion or a ring, as is wc_status */
	__le32 sq_psn;		/* from a query, as is rq_psn: the queue's next PSN */
	__le32 rq_psn;
	__u8 source;
	__u8 qp_type;		/* enum ib_qp_type */
	__u8 wc_status;
	__u8 event;		/* from an event: enum ib_event_type */
	/* The rest is from a ring. An entry has no time of its own. */
	__le16 wqe_index;	/* counts the queue's requests from 0, and wraps */
	__u8 hw_syndrome;
	__u8 entry_flags;	/* enum rdmatrace_entry_flag */
	__le64 since_ns;	/* monotonic; it was written after this. 0: unknown */
};

/*
 * Bits for `fields` of struct rdmatrace_verbs_call. A comment that names fields means that they
 * are known; the other bits state a finding.
 */
enum rdmatrace_call_field {
	RDMATRACE_CALL_ON_DEVICE	= 1 << 0,	/* the device was open and not removed */
	RDMATRACE_CALL_RANGE		= 1 << 1,	/* length and access */
	RDMATRACE_CALL_DMABUF		= 1 << 2,	/* fd */
	RDMATRACE_CALL_PINNED		= 1 << 3,	/* pinned, and whether LIMITED holds */
	RDMATRACE_CALL_LIMITED		= 1 << 4,	/* memlock_limit; the limit applies */
	RDMATRACE_CALL_OVER_LIMIT	= 1 << 5,	/* length; it did not fit under the limit */
	RDMATRACE_CALL_CQ_SIZE		= 1 << 6,	/* cqe and comp_vector */
	RDMATRACE_CALL_SRQ_SIZES	= 1 << 7,	/* max_recv_wr and max_recv_sge */
	RDMATRACE_CALL_QP_SIZES		= 1 << 8,	/* qp_type and the five max_ fields */
	RDMATRACE_CALL_ADDRESS		= 1 << 9,	/* port_num and dlid */
	RDMATRACE_CALL_GRH		= 1 << 10,	/* dgid, gid_index, flow_label, hop_limit */
	RDMATRACE_CALL_SGID		= 1 << 11,	/* sgid and netdev */
	RDMATRACE_CALL_ROCE		= 1 << 12,	/* port_num is a RoCE port */
	RDMATRACE_CALL_NO_SUCH_PORT	= 1 << 13,
	RDMATRACE_CALL_NO_SUCH_GID	= 1 << 14,	/* gid_index is beyond the table */
	RDMATRACE_CALL_FOREIGN_GID	= 1 << 15,	/* like RDMATRACE_QP_FOREIGN_GID */
	RDMATRACE_CALL_NO_ANSWER	= 1 << 16,	/* opcode; the firmware gave no answer */
};

/* What a failed call has run out of. */
enum rdmatrace_resource {
	RDMATRACE_RESOURCE_DESCRIPTORS	= 1,	/* the limit is RLIMIT_NOFILE */
	RDMATRACE_RESOURCE_RDMA_CGROUP	= 2,	/* the limit is not known */
	RDMATRACE_RESOURCE_DEVICE	= 3,	/* the limit is the device's for such objects */
};

/*
 * The object number in `call` for a command of the write() interface, which has no objects. The
 * method number is then an enum ib_uverbs_write_cmds.
 */
#define RDMATRACE_CLASSIC_OBJECT	0xffff

/*
 * A verbs call of a process has failed; or, if `ret` is 0, it has succeeded after `retries` recent
 * failures. The conn part names the process.
 */
struct rdmatrace_verbs_call {
	__le64 duration_ns;
	__le64 length;		/* bytes of memory to register or to pin */
	__le64 memlock_limit;
	__le64 pinned;		/* bytes that the process had pinned before this call */
	__u8 dgid[16];
	__u8 sgid[16];
	char netdev[RDMATRACE_NETDEV_LEN];
	__le32 ret;		/* signed */
	__le32 call;		/* the ioctl's object << 16 | its method */
	__le32 driver_id;	/* enum rdma_driver_id, as the process gave it */
	__le32 thread;
	__le32 fields;
	__le32 access;		/* enum ib_access_flags */
	__le32 fd;		/* signed */
	__le32 cqe;
	__le32 comp_vector;
	__le32 max_send_wr;
	__le32 max_recv_wr;
	__le32 max_send_sge;
	__le32 max_recv_sge;
	__le32 max_inline_data;
	__le32 device_max_entries;	/* this and the next two: the device's limits */
	__le32 device_max_send_sge;
	__le32 device_max_recv_sge;
	__le32 flow_label;
	__le32 syndrome;	/* mlx5: this, opcode and status are the firmware command's */
	__le16 opcode;
	__le16 retries;
	__le16 earlier_error;	/* with retries: the errno of the try before */
	__le16 dlid;
	__u8 status;
	__u8 qp_type;		/* enum ib_qp_type */
	__u8 gid_index;
	__u8 hop_limit;
	__u8 port_num;
	__u8 resource;		/* enum rdmatrace_resource, or 0 */
	__u8 reserved[2];
	__le32 fw_version;
	__le64 resource_limit;
};

/* One entry of a port's GID table. */
struct rdmatrace_gid {
	__u8 gid[16];
	char netdev[RDMATRACE_NETDEV_LEN];
	__le16 index;
	__u8 type;
	__u8 reserved[5];
};

/* Error counters of a port rose between two samples. */
struct rdmatrace_port_counters {
	__le64 since_ns;	/* monotonic; the time of the previous sample */
	__u8 states_listed;	/* after the rise, the reader queried the state of every QP */
	__u8 reserved[7];
	__le64 until_ns;	/* monotonic; the time of this sample, just before the record's */
};

struct rdmatrace_counter {
	char name[RDMATRACE_COUNTER_LEN];	/* as the driver calls it */
	__le64 increase;
};

enum rdmatrace_sampling_state {
	RDMATRACE_SAMPLING_ON		= 1,
	RDMATRACE_SAMPLING_OFF		= 2,
	RDMATRACE_SAMPLING_FAILED	= 3,	/* the port is unreadable for now */
};

/*
 * Says for which time the port's counters were watched: every rise from since_ns until this record
 * has been recorded.
 */
struct rdmatrace_port_sampling {
	__le64 since_ns;	/* monotonic */
	__u8 state;		/* enum rdmatrace_sampling_state, from this record on */
	__u8 reserved[7];
};

struct rdmatrace_port_info {
	__le32 lid;		/* 0 on Ethernet */
	__u8 lmc;
	__u8 state;		/* enum ib_port_state */
	__u8 ethernet;
	__u8 reserved;
};

enum rdmatrace_motion {
	RDMATRACE_MOTION_UNSEEN,
	RDMATRACE_MOVING,
	RDMATRACE_STILL,
	RDMATRACE_GONE,		/* the owner has exited, or has no connected QP any more */
};

/* How an owner's queues are watched. */
enum rdmatrace_watched_by {
	RDMATRACE_BY_RINGS	= 1 << 0,	/* new entries in its CQs: QPs that are SCANNED */
	RDMATRACE_BY_PSNS	= 1 << 1,	/* listings of its QPs: all but those of DEVX */
};

/* What keeps a thread from running. */
enum rdmatrace_hold {
	RDMATRACE_HOLD_STOPPED	= 1,	/* by a signal */
	RDMATRACE_HOLD_TRACED	= 2,	/* by a debugger */
	RDMATRACE_HOLD_FROZEN	= 3,	/* with its cgroup */
	RDMATRACE_HOLD_BLOCKED	= 4,	/* in one long uninterruptible sleep */
};

/*
 * Whether an owner's queues move, and whether something holds it. The conn part has only the
 * process, or else the kernel consumer and its peer. Times are monotonic, and 0 if unknown.
 */
struct rdmatrace_activity {
	__le64 moved_ns;	/* they have moved after this */
	__le64 still_ns;	/* they have not moved from this time to the next */
	__le64 looked_ns;
	__le64 held_ns;		/* the thread has not run since then */
	__le32 thread;
	__u8 motion;		/* enum rdmatrace_motion */
	__u8 watched_by;	/* enum rdmatrace_watched_by */
	__u8 hold;		/* enum rdmatrace_hold, or 0 */
	__u8 reserved;
	char wchan[48];		/* the kernel's function in which a blocked thread sleeps */
};

/* Events of a device for which enum ib_event_type has no value. */
enum rdmatrace_dev_change {
	RDMATRACE_DEVICE_ADD	= 0x100,
	RDMATRACE_DEVICE_REMOVE	= 0x101,
	RDMATRACE_DEVICE_RENAME	= 0x102,
	RDMATRACE_GID_ADD	= 0x103,
	RDMATRACE_GID_DELETE	= 0x104,
	RDMATRACE_XRQ_QP_ERR	= 0x105,	/* MLNX_OFED's event 20 */
	/* The rest are mlx5's. Each comment says what the event's `code` is. */
	RDMATRACE_FIRMWARE_FAULT	= 0x106,	/* a health syndrome, or a sensor */
	RDMATRACE_COMMAND_TIMEOUT	= 0x107,	/* the command's opcode */
	RDMATRACE_CABLE_UNPLUGGED	= 0x108,
	RDMATRACE_CABLE_ERROR		= 0x109,	/* the adapter's reason */
	RDMATRACE_OVERHEATED		= 0x10a,	/* enum rdmatrace_hot_part */
	RDMATRACE_PCIE_ERROR		= 0x10b,	/* a pci_channel_state_t, or a sensor */
};

/* The code for one of the driver's health sensors. dmesg has its number as "Fatal error N". */
#define RDMATRACE_SENSOR(number)	(0x100 + (number))

enum rdmatrace_hot_part {
	RDMATRACE_HOT_CHIP	= 1,
	RDMATRACE_HOT_MODULE	= 2,	/* the cable's, or another sensor on the board */
	RDMATRACE_HOT_FATAL	= 3,	/* the firmware reports the heat as a fault */
};

/*
 * An asynchronous event of a device, port or queue. The conn part names the QP's owner, or the
 * task that adds, renames or removes the device.
 */
struct rdmatrace_dev_event {
	__le32 event;		/* enum ib_event_type or enum rdmatrace_dev_change */
	__le32 qpn;		/* 0: not a QP's event */
	char old_dev[RDMATRACE_DEV_LEN];	/* DEVICE_RENAME: the record has the new name */
	struct rdmatrace_gid gid;		/* GID_ADD, GID_DELETE */
	__le32 cqn;		/* CQ_ERR: numbered like send_cqn of struct rdmatrace_path */
	__u8 has_cqn;
	__u8 reserved;
	__le16 code;
};

/* The kernel's query to the subnet administrator, or its outcome. */
struct rdmatrace_sa {
	__le32 timeout_ms;	/* for each try */
	__le32 retries;		/* sa.query: the limit; sa.reply: how many were made */
	__le16 mad_size;	/* RDMATRACE_MAD_SIZE, or only RDMATRACE_MAD_HDR_SIZE */
	__u8 wc_status;		/* sa.reply: enum ib_wc_status */
	__u8 answered;		/* sa.reply: the MAD is the answer */
	/*
	 * The rest describes a multicast join. It is taken from the query, because a refusal need
	 * not repeat it.
	 */
	__le16 pkey;
	__u8 join_state;	/* 0: it is no join */
	__u8 reserved;
	char netdev[RDMATRACE_NETDEV_LEN];	/* the IPoIB interface that asks to join */
	__u8 mgid[16];
	__le32 netns;		/* of that interface */
	__u8 reserved2[4];
};

enum rdmatrace_ipoib_kind {
	RDMATRACE_IPOIB_CM_EVENT	= 1,	/* event is an enum ib_cm_event_type */
	RDMATRACE_IPOIB_QP_EVENT	= 2,	/* event is an enum ib_event_type */
	RDMATRACE_IPOIB_REQ_SENT	= 3,
	RDMATRACE_IPOIB_REP_SENT	= 4,
};

/* The state of a receiving QP in IPoIB's connected mode, like its enum ipoib_cm_state. */
enum rdmatrace_rx_state {
	RDMATRACE_RX_UNKNOWN,
	RDMATRACE_RX_LIVE,
	RDMATRACE_RX_ERROR,
	RDMATRACE_RX_FLUSH,
};

struct rdmatrace_ipoib_event {
	char netdev[RDMATRACE_NETDEV_LEN];
	__le32 netns;
	__le32 qpn;
	__le32 local_id;
	__le32 remote_id;
	__u8 kind;
	__u8 event;
	__u8 cm_state;		/* RDMATRACE_IPOIB_CM_EVENT: enum ib_cm_state */
	__u8 rx_state;		/* before IPoIB handles the event */
	__u8 receiving;		/* it concerns the receiving QP, which is the passive side */
	__u8 reserved[3];
};

/* Which fields of struct rdmatrace_packet are known, and how to read them. */
enum rdmatrace_packet_flag {
	RDMATRACE_PACKET_CONNECTED	= 1 << 0,	/* connected mode, or else datagram mode */
	RDMATRACE_PACKET_WR_ID		= 1 << 1,
	RDMATRACE_PACKET_OPCODE		= 1 << 2,	/* opcode and op_flags */
	RDMATRACE_PACKET_STATUS		= 1 << 3,
	RDMATRACE_PACKET_LENGTH		= 1 << 4,
	RDMATRACE_PACKET_SRQ		= 1 << 5,	/* posted to a shared receive queue */
	RDMATRACE_PACKET_SG		= 1 << 6,	/* data is struct rdmatrace_sge[] */
	RDMATRACE_PACKET_SG_ADDR	= 1 << 7,	/* and their addresses are kept */
	RDMATRACE_PACKET_BYTES		= 1 << 8,	/* data starts at the network header */
};

struct rdmatrace_packet {
	char netdev[RDMATRACE_NETDEV_LEN];
	__le64 wr_id;		/* without IPoIB's flag bits; 0xffffffff marks a drain */
	__le32 netns;
	__le32 qpn;
	__le32 remote_qpn;
	__le32 length;		/* as the skb, work request or completion gives it */
	__le32 full_size;	/* RDMATRACE_PACKET_BYTES: data_size, had it not been cut */
	__le32 op_flags;	/* post_send: enum ib_send_flags; *_done: enum ib_wc_flags */
	__le16 flags;
	__le16 protocol;	/* the EtherType; 0: unknown */
	__u8 opcode;		/* post_send: enum ib_wr_opcode; *_done: enum ib_wc_opcode */
	__u8 wc_status;
	__u8 reserved[2];
};

struct rdmatrace_sge {
	__le64 addr;
	__le32 length;
	__le32 lkey;
};

/*
 * Declares a struct that may grow, with its size when it first appeared and its size today. A
 * record may hold any size from the first on. Fields that it lacks read as zero, so in a new field
 * zero must mean "unknown".
 */
#define RDMATRACE_SIZES(name, first, today)					\
	_Static_assert(sizeof(struct rdmatrace_##name) == (today) &&		\
		       sizeof(struct rdmatrace_##name) % RDMATRACE_ALIGN == 0,	\
		       "wrong size or padding");				\
	enum rdmatrace_min_size_##name { RDMATRACE_MIN_SIZE_##name = (first) }

RDMATRACE_SIZES(preamble, 208, 208);
RDMATRACE_SIZES(conn, 128, 144);
RDMATRACE_SIZES(gap, 24, 24);
RDMATRACE_SIZES(tracer, 24, 24);
RDMATRACE_SIZES(cma_event, 48, 48);
RDMATRACE_SIZES(cma_call, 24, 24);
RDMATRACE_SIZES(refusal, 8, 8);
RDMATRACE_SIZES(open, 8, 8);
RDMATRACE_SIZES(repeats, 32, 32);
RDMATRACE_SIZES(evicted, 8, 8);
RDMATRACE_SIZES(cm_msg, 32, 32);
RDMATRACE_SIZES(cm_event, 16, 16);
RDMATRACE_SIZES(umad, 64, 64);
RDMATRACE_SIZES(qp_modify, 56, 64);
RDMATRACE_SIZES(qp_destroy, 8, 32);
RDMATRACE_SIZES(qp_error, 24, 32);
RDMATRACE_SIZES(path, 0, 80);
RDMATRACE_SIZES(verbs_call, 176, 184);
RDMATRACE_SIZES(dev_event, 8, 120);
RDMATRACE_SIZES(port_counters, 8, 24);
RDMATRACE_SIZES(port_sampling, 16, 16);
RDMATRACE_SIZES(port_info, 8, 8);
RDMATRACE_SIZES(activity, 88, 88);
RDMATRACE_SIZES(sa, 16, 56);
RDMATRACE_SIZES(ipoib_event, 40, 40);
RDMATRACE_SIZES(packet, 56, 56);

enum rdmatrace_min_size_gid { RDMATRACE_MIN_SIZE_gid = sizeof(struct rdmatrace_gid) };

/* A record does not give the size of these structs, so they can never grow. */
_Static_assert(sizeof(struct rdmatrace_header) == 40, "the size is fixed");
_Static_assert(sizeof(struct rdmatrace_listener) == 128, "the size is fixed");
_Static_assert(sizeof(struct rdmatrace_gid) == 40, "it lies inside another struct");
_Static_assert(sizeof(struct rdmatrace_counter) == 48, "the size is fixed");
_Static_assert(sizeof(struct rdmatrace_sge) == 16, "the size is fixed");

_Static_assert(sizeof(struct rdmatrace_conn) < 256, "the header's conn_size has 8 bits");

#endif
