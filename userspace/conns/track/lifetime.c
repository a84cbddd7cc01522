// SPDX-License-Identifier: GPL-2.0
#include "conns/track/lifetime.h"
#include "format.h"
#include "util/memory.h"

#define TIMEOUT_MAX	31

static void note_path(struct end *end, const struct rdmt_event *event)
{
	const struct rdmatrace_path path = rdmt_event_path(event);
	unsigned int tries = path.retry_count % 8 + 1;

	if (end->direct)
		rdmt_path_add(&end->direct->path, &path);
	if (rdmt_path_has(&path, RDMATRACE_QP_CQS)) {
		end->cqns[0] = le32_to_cpu(path.send_cqn);
		end->cqns[1] = le32_to_cpu(path.recv_cqn);
		end->has_cqns = true;
	}
	/* A time-out of 0 is for ever. */
	if (path.timeout && path.timeout <= TIMEOUT_MAX && rdmt_path_has(&path, RDMATRACE_QP_RETRY))
		end->patience_ms = rdmt_timeout_us(path.timeout) * tries / 1000;
	end->completions_traced |= rdmt_path_has(&path, RDMATRACE_QP_TRACED);
}

static void note_owner_ending(struct end *end, const struct rdmatrace_qp_destroy *destroy)
{
	end->taken_away = destroy->by_another;
	if (!destroy->exiting)
		return;
	if (rdmt_signal_asks_to_stop(destroy->signal))
		end->owner_ending = OWNER_STOPPED;
	else
		end->owner_ending = destroy->signal || destroy->exit_code ? OWNER_FAILED :
									    OWNER_FINISHED;
}

static bool is_past_use(const struct progress *then)
{
	return reached(then, RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED) ||
	       reached(then, RDMATRACE_DID_DESTROY) ||
	       (then->sent | then->received) & RDMT_MSG(DREQ);
}

/* Who began the close is known only if no record before this one is missing. */
static enum closer find_closer(const struct end *end, const struct progress *then)
{
	bool by_peer = then->received & RDMT_MSG(DREQ);
	bool by_owner = then->sent & RDMT_MSG(DREQ) ||
			reached(then, RDMATRACE_DID_DISCONNECT | RDMATRACE_DID_DESTROY);

	if (!by_owner && reached(then, RDMATRACE_DISCONNECTED))
		by_peer = end_is(end, RDMATRACE_CONN_IWARP) || by_peer;
	else if (!by_peer)
		by_owner = true;
	if (by_peer == by_owner)
		return CLOSER_UNKNOWN;
	return by_peer ? CLOSED_BY_PEER : CLOSED_LOCALLY;
}

void lifetime_note(struct end *end, const struct progress *then, const struct rdmt_event *event)
{
	uint64_t now = le64_to_cpu(event->header->mono_ns);
	const struct rdmatrace_qp_modify *modify = event->body;
	bool destroys_qp = event->type == RDMATRACE_QP_DESTROY;

	end->port = le16_to_cpu(event->header->dev_port) ?: end->port;
	if (end_is(end, RDMATRACE_CONN_DIRECT) && !end->direct) {
		end->direct = rdmt_alloc(1, sizeof(*end->direct));
		end->direct->end = end;
	}
	if (event->type == RDMATRACE_QP_MODIFY || event->type == RDMATRACE_QP_ERROR ||
	    event->type == RDMATRACE_CONN_OPEN || destroys_qp)
		note_path(end, event);
	if (end->direct && event->type == RDMATRACE_QP_MODIFY && !modify->ret)
		end->direct->is_ready |= modify->qp_state == RDMT_QP_STATE_RTS;
	if (destroys_qp)
		note_owner_ending(end, event->body);

	if (rdmt_event_is_snapshot(event) || (end->ended_ns && end->ended_ns <= now))
		return;
	if (is_past_use(then) || (destroys_qp && end_was_connected(end))) {
		end->ended_ns = now;
		end->closer = find_closer(end, then);
	}
}
