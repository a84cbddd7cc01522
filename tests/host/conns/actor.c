// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "actor.h"
#include "format.h"
#include "util/util.h"

#define RETRY_MS	4096
#define REJ_DATA_AT	108
#define REQ_DATA_AT	164

struct recording stage;
struct host alpha, beta;
static uint64_t now_ns, serials;
static uint64_t clock_ns;

static uint64_t clock_of(const struct host *host)
{
	return now_ns + host->clock_offset_ns;
}

__u64 rdmt_clock_ns(void)
{
	return clock_ns;
}

void set_clock(uint64_t ns)
{
	clock_ns = ns;
}

uint64_t host_now_ns(const struct host *host)
{
	return clock_of(host);
}

struct rdmt_state *state_of(struct actor *actor)
{
	set_clock(clock_of(actor->host));
	return &actor->state;
}

struct host new_host(const char *name, uint8_t address, uint64_t clock_offset_ns)
{
	struct rdmt_source source = {
		.major = RDMATRACE_FORMAT_MAJOR, .sees = RDMT_MODULE_SEES, .load_id = { address },
	};

	memcpy(source.host, name, strlen(name) + 1);
	memcpy(source.load_id + 4, name, strnlen(name, 4));
	return (struct host){
		rdmt_source_intern(&source), clock_offset_ns, .dev = "rxe0", .address = address,
	};
}

__attribute__((constructor)) void stage_reset(void)
{
	recording_free(&stage);
	now_ns = 100 * RDMT_NS_PER_SECOND;
	alpha = new_host("alpha", 1, 0);
	beta = new_host("beta", 2, 86400 * RDMT_NS_PER_SECOND);
}

void pass_ms(uint64_t ms)
{
	now_ns += ms * RDMT_NS_PER_MS;
}

/* Records */

#define RECORD(record_type, record_body) \
	((struct rdmt_event){ .type = (record_type), .body = (record_body) })

static void deliver(struct host *host, struct rdmt_event event, bool error)
{
	struct rdmatrace_header header = {
		.flags = cpu_to_le16((error ? RDMATRACE_ERROR : 0) |
				     (event.cgroup ? RDMATRACE_HAS_CGROUP : 0)),
		.seq = cpu_to_le64(rdmt_event_is_gap(&event) ? 0 : host->seq[error]++),
		.mono_ns = cpu_to_le64(clock_of(host)),
		.real_ns = cpu_to_le64(clock_of(host)),
		.dev_port = cpu_to_le16(1),
	};

	if (rdmt_type_is_sample(event.type)) {
		header.flags |= cpu_to_le16(RDMATRACE_SNAPSHOT);
		host->seq[error]--;
	}
	event.header = &header;
	recording_add(&stage, &(struct rdmt_item){ event, .source = host->source });
	now_ns += 10 * RDMT_NS_PER_US;
}

void host_record(struct host *host, struct rdmt_event event, bool error)
{
	event.dev = host->dev;
	event.dev_len = strlen(event.dev);
	deliver(host, event, error);
}

static void record(struct actor *actor, struct rdmt_event event, bool error)
{
	rdmt_state_before_record(&actor->state);
	event.conn = &actor->state.info;
	event.cgroup = actor->cgroup;
	event.cgroup_len = strlen(actor->cgroup ?: "");
	event.dev = actor->host->dev;
	event.dev_len = strlen(event.dev);
	if (error || !actor->overwritten)
		deliver(actor->host, event, error);
	rdmt_state_after_record(&actor->state);
}

void actor_record(struct actor *actor, struct rdmt_event event, bool error)
{
	record(actor, event, error);
}

/* New ends */

static struct actor new_actor(struct host *host, uint8_t peer, __le16 sport, __le16 dport)
{
	return (struct actor){ host, .state.info = {
		.serial = cpu_to_le64(++serials),
		.src = { 192, 0, 2, host->address },
		.dst = { 192, 0, 2, peer },
		.sport = sport,
		.dport = dport,
		.src_family = RDMATRACE_AF_INET,
		.dst_family = RDMATRACE_AF_INET,
	} };
}

static void give_id(struct actor *actor)
{
	rdmt_state_mark(&actor->state, RDMATRACE_CONN_HAS_ID);
	actor->state.info.pid = cpu_to_le32(42);
	memcpy(actor->state.info.owner, "app", sizeof("app"));
}

struct actor new_qp(struct host *host, const struct host *peer, uint32_t qpn, uint32_t remote_qpn)
{
	struct actor actor = new_actor(host, peer->address, 0, 0);

	actor.state.info.pid = cpu_to_le32(qpn);
	memcpy(actor.state.info.owner, "job", sizeof("job"));
	actor.state.info.qpn = cpu_to_le32(qpn);
	actor.state.info.remote_qpn = cpu_to_le32(remote_qpn);
	rdmt_state_direct_begin(&actor.state, clock_of(host));
	return actor;
}

struct actor new_client(struct host *from, const struct host *to)
{
	struct actor actor = new_actor(from, to->address, cpu_to_le16(40000 + serials % 20000),
				       cpu_to_le16(7471));

	give_id(&actor);
	return actor;
}

struct actor new_server(struct host *host, const struct actor *client)
{
	const struct rdmatrace_conn *request = &client->state.info;
	struct actor actor = new_actor(host, client->host->address, request->dport, request->sport);

	rdmt_state_begin(&actor.state, RDMATRACE_CONN_PASSIVE, clock_of(host));
	actor.state.info.tid = request->tid;
	actor.state.info.remote_id = request->local_id;
	receives(&actor, RDMT_CM_REQ);
	return actor;
}

/* rdma_cm */

struct rdmt_call enter(struct actor *actor, enum rdmatrace_call name)
{
	struct rdmt_call call = { clock_of(actor->host), .name = name };

	rdmt_state_call_entered(state_of(actor), &call);
	return call;
}

void leave(struct actor *actor, struct rdmt_call call, int ret)
{
	struct rdmatrace_cma_call body = {
		.ret = cpu_to_le32(ret), .arg = htole32(call.arg), .call = cpu_to_le16(call.name),
	};

	record(actor, RECORD(RDMATRACE_CMA_CALL, &body),
	       rdmt_state_call_returned(state_of(actor), &call, ret));
}

void call(struct actor *actor, enum rdmatrace_call name, int ret)
{
	leave(actor, enter(actor, name), ret);
}

void recovers(struct actor *actor, enum rdmatrace_recovery recovery)
{
	struct rdmt_call disconnect = enter(actor, RDMATRACE_CALL_DISCONNECT);

	disconnect.arg = recovery;
	leave(actor, disconnect, 0);
}

void destroy(struct actor *actor, int signal)
{
	struct rdmatrace_cma_call body = {
		.call = cpu_to_le16(RDMATRACE_CALL_DESTROY_ID),
		.exiting = !!signal,
		.signal = signal,
	};

	record(actor, RECORD(RDMATRACE_CMA_CALL, &body),
	       rdmt_state_destroyed(state_of(actor), signal));
}

static void raise_event(struct actor *actor, const struct rdmatrace_cma_event *body)
{
	unsigned int which = le32_to_cpu(body->event);

	if (which == RDMT_CMA_CONNECT_REQUEST)
		give_id(actor);
	record(actor, RECORD(RDMATRACE_CMA_EVENT, body),
	       rdmt_state_cma_event(state_of(actor), which, le32_to_cpu(body->status)));
}

void event(struct actor *actor, unsigned int which, int status)
{
	struct rdmatrace_cma_event body = { cpu_to_le32(which), .status = cpu_to_le32(status) };

	raise_event(actor, &body);
}

void neighbour_changes(struct actor *actor)
{
	struct rdmatrace_cma_event body = {
		cpu_to_le32(RDMT_CMA_UNREACHABLE), .neighbour_changed = 1,
	};

	raise_event(actor, &body);
}

void fail_qp(struct actor *actor, int ret)
{
	struct rdmatrace_qp_modify body = { .ret = cpu_to_le32(ret) };

	record(actor, RECORD(RDMATRACE_QP_MODIFY, &body), true);
}

void qp_event(struct actor *actor, unsigned int which)
{
	struct rdmatrace_dev_event body = { .event = cpu_to_le32(which) };

	rdmt_state_qp_event(state_of(actor), which, actor->exiting);
	record(actor, RECORD(RDMATRACE_DEV_EVENT, &body), rdmt_dev_event_is_error(which));
}

void refusal(struct actor *actor, enum rdmatrace_type type, int ret)
{
	struct rdmatrace_refusal body = { .ret = cpu_to_le32(ret) };

	rdmt_state_refused(state_of(actor), type);
	record(actor, RECORD(type, &body), true);
}

/* ib_cm */

static __le32 local_id_of(const struct actor *actor)
{
	return cpu_to_le32(le64_to_cpu(actor->state.info.serial));
}

static struct rdmatrace_cm_msg message_body(const struct actor *actor, unsigned int message)
{
	const struct rdmatrace_conn *info = &actor->state.info;

	return (struct rdmatrace_cm_msg){
		info->tid, info->local_id, info->remote_id, .attr_id = cpu_to_le16(message),
	};
}

/* A REQ as rdma_cm makes it: the port is in the service id, and the rest in the private data. */
static void make_request(__u8 mad[RDMATRACE_MAD_SIZE], const struct rdmatrace_conn *info)
{
	bool active = info->flags & RDMATRACE_CONN_ACTIVE;
	__be64 service_id = htobe64(0x01060000 | le16_to_cpu(active ? info->dport : info->sport));
	__be16 port = htobe16(le16_to_cpu(active ? info->sport : info->dport));

	mad[RDMT_MAD_CLASS] = RDMT_CLASS_CM;
	mad[RDMT_MAD_ATTR_ID + 1] = RDMT_CM_REQ;
	memcpy(mad + RDMT_REQ_SERVICE_ID, &service_id, sizeof(service_id));
	mad[REQ_DATA_AT + 1] = 4 << 4;
	memcpy(mad + REQ_DATA_AT + 2, &port, sizeof(port));
	memcpy(mad + REQ_DATA_AT + 16, active ? info->src : info->dst, 4);
	memcpy(mad + REQ_DATA_AT + 32, active ? info->dst : info->src, 4);
}

static void record_message(struct actor *actor, enum rdmatrace_type type,
			   const struct rdmatrace_cm_msg *body, const __u8 *mad, bool error)
{
	struct rdmt_event event = RECORD(type, body);
	__u8 request[RDMATRACE_MAD_SIZE] = {};

	if (le16_to_cpu(body->attr_id) == RDMT_CM_REQ && type != RDMATRACE_CM_SENT) {
		make_request(request, &actor->state.info);
		mad = request;
	}
	event.data = mad;
	event.data_size = mad ? RDMATRACE_MAD_SIZE : 0;
	record(actor, event, error);
}

void cm_event(struct actor *actor, unsigned int which)
{
	struct rdmatrace_cm_event body = { .event = cpu_to_le32(which) };

	if (which == RDMT_CM_EVENT_REQ_RECEIVED)
		rdmt_state_request_taken(state_of(actor));
	actor->state.info.local_id = local_id_of(actor);
	record(actor, RECORD(RDMATRACE_CM_EVENT, &body),
	       rdmt_state_cm_event(state_of(actor), which, true));
}

static void pass_message(struct actor *actor, enum rdmatrace_type type, unsigned int message,
			 const __u8 *rej)
{
	struct rdmatrace_cm_msg body = message_body(actor, message);
	unsigned int bit = RDMATRACE_MSG_BIT(message);
	unsigned int kind = type == RDMATRACE_CM_SEND ?
			    rdmt_state_sent(state_of(actor), bit, rej) :
			    rdmt_state_received(state_of(actor), bit, rej);

	body.duplicate = !!(kind & RDMT_MESSAGE_DUPLICATE);
	record_message(actor, type, &body, rej, kind & RDMT_MESSAGE_ERROR);
}

void sends(struct actor *actor, enum rdmt_cm_attr message)
{
	if (message == RDMT_CM_REQ) {
		actor->state.info.tid = cpu_to_le64(++serials);
		actor->state.info.local_id = local_id_of(actor);
	}
	pass_message(actor, RDMATRACE_CM_SEND, message, NULL);
}

void receives(struct actor *actor, enum rdmt_cm_attr message)
{
	pass_message(actor, RDMATRACE_CM_RECV, message, NULL);
}

void reject(struct actor *actor, enum rdmatrace_type type, unsigned int reason, const char *data)
{
	__u8 mad[RDMATRACE_MAD_SIZE] = {
		[RDMT_MAD_CLASS] = RDMT_CLASS_CM,
		[RDMT_MAD_ATTR_ID + 1] = RDMT_CM_REJ,
		[RDMT_REJ_REASON + 1] = reason,
	};

	memcpy(mad + REJ_DATA_AT, data, strlen(data) + 1);
	pass_message(actor, type, RDMT_CM_REJ, mad);
}

void resends(struct actor *actor, enum rdmt_cm_attr message, unsigned int times)
{
	struct rdmatrace_cm_msg body = message_body(actor, message);

	while (times--) {
		pass_ms(RETRY_MS);
		body.retries = le16_to_cpu(actor->state.info.retries) + 1;
		rdmt_state_resent(state_of(actor), RDMATRACE_MSG_BIT(message));
		record_message(actor, RDMATRACE_CM_RESEND, &body, NULL, true);
	}
}

void completes(struct actor *actor, enum rdmt_cm_attr message, unsigned int wc_status)
{
	struct rdmatrace_cm_msg body = message_body(actor, message);

	body.retries = le16_to_cpu(actor->state.info.retries);
	body.wc_status = wc_status;
	if (wc_status == RDMT_WC_RESP_TIMEOUT_ERR)
		pass_ms(RETRY_MS);
	record(actor, RECORD(RDMATRACE_CM_SENT, &body),
	       rdmt_state_send_done(state_of(actor), RDMATRACE_MSG_BIT(message), wc_status));
}

/* The recorder */

void is_open(struct actor *actor)
{
	const struct rdmatrace_open body = { .source = RDMATRACE_OPEN_FROM_TABLE };
	const struct rdmatrace_header header = {
		.flags = cpu_to_le16(RDMATRACE_SNAPSHOT),
		.mono_ns = cpu_to_le64(clock_of(actor->host)),
		.real_ns = cpu_to_le64(clock_of(actor->host)),
	};

	recording_add(&stage, &(struct rdmt_item){
		.event = { &header, &actor->state.info, &body, .type = RDMATRACE_CONN_OPEN },
		.source = actor->host->source,
	});
}

void lose(struct host *host, enum rdmatrace_lost_why why, uint64_t for_ms)
{
	struct rdmatrace_gap body = { .since_ns = cpu_to_le64(clock_of(host)), .why = why };

	pass_ms(for_ms);
	deliver(host, RECORD(RDMATRACE_LOST, &body), false);
}

void record_groups(struct host *host, unsigned int groups)
{
	struct rdmatrace_tracer body = {
		.event = cpu_to_le32(RDMATRACE_TRACER_EVENTS_CHANGED),
		.groups = cpu_to_le32(groups),
	};

	deliver(host, RECORD(RDMATRACE_TRACER_EVENT, &body), false);
}
