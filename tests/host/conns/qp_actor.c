// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>

#include "conns/print/print.h"
#include "qp_actor.h"

static struct rdmt_event with_data(enum rdmatrace_type type, const void *body, const void *data,
				   size_t size)
{
	return (struct rdmt_event){ .type = type, .body = body, .data = data, .data_size = size };
}

#define BARE(type, body)	with_data(type, body, NULL, 0)

struct rdmatrace_path usual_path(const struct host *host)
{
	return (struct rdmatrace_path){
		.fields = htole32(RDMATRACE_QP_GRH | RDMATRACE_QP_ROCE | RDMATRACE_QP_SGID |
				  RDMATRACE_QP_MTU | RDMATRACE_QP_TIMEOUT | RDMATRACE_QP_RETRY |
				  RDMATRACE_QP_RQ_PSN | RDMATRACE_QP_SQ_PSN | RDMATRACE_QP_CQS |
				  RDMATRACE_QP_PKEY_INDEX),
		.gid_index = 1,
		.gid_type = RDMATRACE_GID_ROCE_V2,
		.sgid = { [10] = 0xff, 0xff, 192, 0, 2, host->address },
		.netdev = "eth0",
		.netdev_mtu = htole16(1500),
		.mtu = 3,
		.timeout = 14,
		.retry_count = 7,
		.sq_psn = htole32(FIRST_PSN),
		.rq_psn = htole32(FIRST_PSN),
		.send_cqn = htole32(CQN),
		.recv_cqn = htole32(CQN),
	};
}

void changes(struct actor *qp, struct rdmatrace_qp_modify body, const struct rdmatrace_path *path)
{
	body.qpn = qp->state.info.qpn;
	body.fields = htole16(RDMATRACE_QP_STATE);
	if (rdmt_state_is_direct(&qp->state))
		rdmt_state_direct_moved(state_of(qp), body.qp_state, (int)le32toh(body.ret));
	actor_record(qp, with_data(RDMATRACE_QP_MODIFY, &body, path, sizeof(*path)), body.ret);
}

void moves(struct actor *qp, unsigned int state, const struct rdmatrace_path *path, int ret)
{
	const struct rdmatrace_qp_modify move = {
		.ret = htole32(ret), .fields = htole16(RDMATRACE_QP_STATE), .qp_state = state,
	};

	changes(qp, move, path);
}

struct actor ready_qp(struct host *host, const struct host *peer, uint32_t qpn, uint32_t remote_qpn,
		      const struct rdmatrace_path *path)
{
	const struct rdmatrace_path usual = usual_path(host);
	struct actor qp = new_qp(host, peer, qpn, remote_qpn);

	if (path && !(le32toh(path->fields) & RDMATRACE_QP_GRH)) {
		qp.state.info.src_family = 0;
		qp.state.info.dst_family = 0;
	}
	moves(&qp, RDMT_QP_STATE_RTR, path ?: &usual, 0);
	moves(&qp, RDMT_QP_STATE_RTS, path ?: &usual, 0);
	return qp;
}

static void fails(struct actor *end, struct rdmatrace_qp_error body)
{
	body.qpn = end->state.info.qpn;
	rdmt_state_qp_failed(state_of(end));
	/* As in the module, a QP that fails only as it closes makes no error. */
	actor_record(end, BARE(RDMATRACE_QP_ERROR, &body), end->state.qp_failed);
}

void completes_with(struct actor *end, unsigned int wc_status)
{
	fails(end, (struct rdmatrace_qp_error){
		.source = RDMATRACE_FROM_COMPLETION, .wc_status = wc_status,
	});
}

void has_entry(struct actor *end, struct rdmatrace_qp_error entry, uint64_t unscanned_ms)
{
	entry.source = RDMATRACE_FROM_RING;
	entry.qpn = end->state.info.qpn;
	entry.since_ns = htole64(host_now_ns(end->host) - unscanned_ms * RDMT_NS_PER_MS);
	rdmt_state_qp_failed(state_of(end));
	actor_record(end, BARE(RDMATRACE_QP_ERROR, &entry), true);
}

void is_found_in_err_at(struct actor *end, uint32_t rq_psn, uint32_t sq_psn)
{
	fails(end, (struct rdmatrace_qp_error){
		.source = RDMATRACE_FROM_QUERY, .rq_psn = htole32(rq_psn),
		.sq_psn = htole32(sq_psn),
	});
}

void is_found_in_err(struct actor *end, uint32_t rq_psn)
{
	is_found_in_err_at(end, rq_psn, FIRST_PSN + 1);
}

void end_qp(struct actor *end, struct rdmatrace_qp_destroy body)
{
	body.qpn = end->state.info.qpn;
	actor_record(end, BARE(RDMATRACE_QP_DESTROY, &body),
		     rdmt_state_destroyed(state_of(end), body.stop ? SIGTERM : body.signal));
}

void destroys_qp(struct actor *end)
{
	end_qp(end, (struct rdmatrace_qp_destroy){});
}

void loses_qp(struct actor *end)
{
	end_qp(end, (struct rdmatrace_qp_destroy){ .by_another = 1 });
}

void exits(struct actor *end, unsigned int signal, unsigned int exit_code)
{
	end_qp(end, (struct rdmatrace_qp_destroy){
		.exiting = 1, .signal = signal, .exit_code = exit_code,
	});
}

void port_event(struct host *host, unsigned int which)
{
	const struct rdmatrace_dev_event body = {
		.event = htole32(which), .cqn = htole32(CQN), .has_cqn = which == RDMT_DEV_CQ_ERR,
	};

	host_record(host, BARE(RDMATRACE_DEV_EVENT, &body), rdmt_dev_event_is_error(which));
}

void adapter_event(struct host *host, unsigned int which, uint16_t code)
{
	const struct rdmatrace_dev_event body = { .event = htole32(which), .code = htole16(code) };

	host_record(host, BARE(RDMATRACE_DEV_EVENT, &body), true);
}

void gid_event(struct host *host, unsigned int which, unsigned int index, uint8_t address)
{
	static const uint8_t link_local[16] = { 0xfe, 0x80, [15] = 1 };
	struct rdmatrace_dev_event body = {
		.event = htole32(which),
		.gid = { { [10] = 0xff, 0xff, 192, 0, 2, address }, "eth0", htole16(index),
			 .type = RDMATRACE_GID_ROCE_V2 },
	};

	if (!address)
		memcpy(body.gid.gid, link_local, sizeof(link_local));
	host_record(host, BARE(RDMATRACE_DEV_EVENT, &body), false);
}

void port_has(struct host *host, uint16_t lid, uint16_t pkey)
{
	const struct rdmatrace_port_info body = { .lid = htole32(lid) };
	const __le16 pkeys[] = { htole16(pkey) };

	host_record(host, with_data(RDMATRACE_PORT_INFO, &body, pkeys, sizeof(pkeys)), false);
}

void sampled(struct host *host)
{
	const struct rdmatrace_port_sampling body = { htole64(1), .state = RDMATRACE_SAMPLING_ON };

	host_record(host, BARE(RDMATRACE_PORT_SAMPLING, &body), false);
}

void sample(struct host *host, bool states_listed, const struct rdmatrace_counter *rises)
{
	uint64_t now = host_now_ns(host), since = now - RDMT_NS_PER_SECOND;
	const struct rdmatrace_port_counters body = {
		htole64(since > host->sampled_ns ? since : host->sampled_ns), states_listed,
		.until_ns = htole64(now),
	};
	size_t count = 0;

	while (rises[count].name[0])
		count++;
	host->sampled_ns = now;
	host_record(host, with_data(RDMATRACE_PORT_COUNTERS, &body, rises, count * sizeof(*rises)),
		    true);
}

static void sample_one(struct host *host, const char *counter, uint64_t increase, bool listed)
{
	struct rdmatrace_counter rises[2] = { { .increase = htole64(increase) } };

	memcpy(rises->name, counter, strlen(counter));
	sample(host, listed, rises);
}

void counts(struct host *host, const char *counter, uint64_t increase)
{
	sample_one(host, counter, increase, false);
}

void counts_and_lists(struct host *host, const char *counter)
{
	sample_one(host, counter, 1, true);
}

bool port_is_blamed_for(const char *cause)
{
	struct verdicts *verdicts = verdicts_of(&stage);
	const struct end *latest = NULL;
	bool as_expected;

	for (size_t i = 0; i < verdicts->count; i++)
		if (verdicts->ends[i]->role == ROLE_PORT &&
		    (!latest || verdicts->ends[i]->order > latest->order))
			latest = verdicts->ends[i];
	as_expected = !strcmp(latest ? cause_of(latest) : "", cause) &&
		      (!latest || latest->verdict.likely);
	if (latest && as_expected)
		note_win(latest->verdict.rule);
	verdicts_free(verdicts);
	return as_expected;
}

bool advises(const struct actor *actor, const char *text)
{
	struct strbuf buf;

	advise(&buf, judged(actor));
	return strstr(buf.text, text);
}
