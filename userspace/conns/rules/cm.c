// SPDX-License-Identifier: GPL-2.0
/* The rules for why a connection manager's handshake failed, in the order of its steps. */
#include "conns/rules/rules.h"

/* The end gave up, with nothing else wrong, before it had connected. */
#define GAVE_UP		(NEVER_CONNECTED | FIRST_FAILURE | NO_PROBE_MISSED)

/* Why an attempt ended before it sent a request. */

/* An owner may resolve again after a failure, so these two check that it never succeeded. */
static bool no_address(const struct rule_context *ctx)
{
	return !reached(ctx->now, RDMATRACE_GOT_ADDR) && reached(ctx->now, RDMATRACE_FAILED);
}

static bool no_path(const struct rule_context *ctx)
{
	return !reached(ctx->now, RDMATRACE_GOT_ROUTE) && reached(ctx->now, RDMATRACE_FAILED);
}

const struct rule resolution_rules[] = {
	RULE(NO_ROUTE,
	     ON(ADDR_FAILED, .when = no_address, .needs = NO_IP_ROUTE),
	     "{owner} has no IP route to {peer} ({error}).",
	     "Run `ip route get {peer}` in the owner's network namespace."),
	RULE(NO_RDMA_DEVICE,
	     ON(ADDR_FAILED, .codes.error = -ENODEV, .codes.call = RDMATRACE_CALL_RESOLVE_ADDR,
		.when = no_address),
	     "{owner} cannot reach {peer}: its source address[ {local}] is on no RDMA device.",
	     "Compare `ip address` with the interfaces in `rdma link`."),
	RULE(NO_RDMA_DEVICE,
	     ON(ADDR_FAILED, .codes.error = -ENODEV, .when = no_address),
	     "The route to {peer} uses an interface[, {netdev},] that has no RDMA device.",
	     "Compare `ip route get {peer}` with the interfaces in `rdma link`."),
	RULE(NEIGHBOUR_TIMEOUT,
	     ON(ADDR_FAILED, .codes.error = -ETIMEDOUT, .when = no_address),
	     "{peer} did not answer {arp}[ on {netdev}][ within {waited}].",
	     "Check that the peer is up and on this link: `ping {peer}`, then `ip neigh`."),
	RULE(CALL_FAILED,
	     ON(ADDR_FAILED, .codes.error = -EADDRNOTAVAIL, .when = no_address),
	     "rdma_resolve_addr for {peer} failed with {error}: the source address[ {local}] is not usable here, or no port is free.",
	     "Look for the source address in `ip address`, in the owner's network namespace."),
	RULE(CALL_FAILED,
	     ON(ADDR_FAILED, .when = no_address),
	     "rdma_resolve_addr for {peer} failed with {error}.",
	     "Check the addresses that {owner} passes, and `ip route get {peer}`."),
	RULE(PATH_QUERY_FAILED,
	     ON(ROUTE_FAILED, .codes.error = -ETIMEDOUT, .when = no_path),
	     "The subnet administrator did not answer the query for a path to {peer}[ from {dev}][ within {waited}].",
	     "Check that a subnet manager runs: `sminfo`."),
	RULE(PATH_QUERY_FAILED,
	     ON(ROUTE_FAILED, .when = no_path),
	     "The subnet administrator gave no path to {peer}[ from {dev}] ({error}).",
	     "`rdmatrace --dump -e sa --errors` shows its answer. Check that both ports are in the partition.",
	),
	RULE(ABANDONED,
	     ON(DESTROYED, .after = RDMATRACE_DID_RESOLVE_ADDR, .before = RDMATRACE_GOT_ADDR,
		.needs = GAVE_UP),
	     "{owner} {quit} after {waited}, while the address {peer} was still being resolved.",
	     "If that was long, check that the peer answers {arp}: `ip neigh`."),
	RULE(ABANDONED,
	     ON(DESTROYED, .after = RDMATRACE_DID_RESOLVE_ROUTE,
		.before = RDMATRACE_GOT_ROUTE | RDMATRACE_DID_CONNECT, .needs = GAVE_UP),
	     "{owner} {quit} after {waited}, while the path to {peer} was still being resolved.",
	     "If that was long, check the subnet manager with `sminfo`."),
	{}
};

/* Why this end turned a request, or a reply, away. */

/* False if the peer repeated its request, and a later copy reached rdma_cm or its consumer. */
static bool got_no_further(const struct rule_context *ctx)
{
	return !reached(ctx->now, RDMATRACE_GOT_REQUEST) && reached(ctx->now, RDMATRACE_FAILED) &&
	       !end_clue(ctx->end, CLUE_CMA_REFUSED);
}

static bool has_listeners(const struct rule_context *ctx)
{
	return got_no_further(ctx) && ctx->clue->listeners.count;
}

/* False if the consumer rejected only to clean up: after a failed accept, or as the peer left. */
static bool by_choice(const struct rule_context *ctx)
{
	return !(ctx->then->received & RDMT_MSG(REJ)) &&
	       !reached(ctx->then, RDMATRACE_DID_ACCEPT | RDMATRACE_TIMED_OUT);
}

/* False if the handler's error only passes on that of its own failed rdma_accept(). */
static bool by_handler(const struct rule_context *ctx)
{
	return !reached(ctx->then, RDMATRACE_DID_ACCEPT) || ctx->then->sent & RDMT_MSG(REP);
}

/* True if a user of plain ib_cm, such as IPoIB, refused what it had received. */
static bool without_rdma_cm(const struct rule_context *ctx)
{
	return !end_is(ctx->end, RDMATRACE_CONN_HAS_ID) && !(ctx->then->sent & RDMT_MSG(REP)) &&
	       ctx->then->received & (RDMT_MSG_REQUESTS | RDMT_MSG(REP));
}

const struct rule refusal_rules[] = {
	RULE(LISTENER_MISMATCH,
	     ON(NO_LISTENER, .when = has_listeners),
	     "{peer} asked for {local_port}[ on {dev}], where nothing listens; but {listeners}.",
	     "Connect to the listener's address, or let it listen on all addresses."),
	RULE(NO_LISTENER,
	     ON(NO_LISTENER, .when = got_no_further),
	     "{peer} asked for {local_port}[ on {dev}], where nothing listens.",
	     "Start the server, or compare the port with `rdma resource show cm_id`."),
	RULE(NO_RETURN_ROUTE,
	     ON(CMA_REFUSED, .codes.error = -EHOSTUNREACH),
	     "This kernel refused {peer}: it has no route back through the interface[ of {dev}] that took the request, or that interface is down.",
	     "Run `ip route get {peer} from {local}`; with several interfaces, also check rp_filter.",
	),
	RULE(LISTENER_MISMATCH,
	     ON(CMA_REFUSED, .codes.error = -EINVAL),
	     "This kernel refused {peer}: no listener on that port takes requests for {local_port}[ on {dev}][; {listeners}].",
	     "Compare the listener's address, network namespace and QP type with the request's."),
	RULE(LISTENER_MISMATCH,
	     ON(CMA_REFUSED, .codes.error = -ENODEV),
	     "This kernel refused {peer}: it found no interface[ on {dev}] for {local}[; {listeners}].",
	     "Check which interface has {local}, and its partition or VLAN."),
	RULE(REFUSED,
	     ON(CMA_REFUSED),
	     "This kernel refused {peer} with {error} before the listener on {local_port} saw the request.",
	     "ECONNABORTED means that the listener was closing; otherwise look in `dmesg`."),
	RULE(NEIGHBOUR_TIMEOUT,
	     ON(DROPPED, .codes.error = -ETIMEDOUT, .when = got_no_further),
	     "The request from {peer} was dropped without an answer, because {peer} did not answer {arp}.",
	     "Check the way back: `ping -I {local} {peer}`, then `ip neigh`."),
	RULE(NO_RETURN_ROUTE,
	     ON(DROPPED, .when = got_no_further, .needs = NO_IP_ROUTE),
	     "The request from {peer} was dropped without an answer: there is no route back ({error}).",
	     "Run `ip route get {peer} from {local}`."),
	RULE(CALL_FAILED,
	     ON(DROPPED, .when = got_no_further),
	     "The request from {peer} was dropped: addressing an answer failed with {error}.",
	     "Check that the GID table[ of {dev}] holds {local}. If another port's does, the wrong adapter answered {arp}: set arp_ignore=1.",
	),
	RULE(BACKLOG_FULL,
	     ON(CONSUMER_REFUSED, .codes.error = -ENOMEM, .needs = IS_PROCESS),
	     "The request from {peer} was dropped without an answer: the backlog[ ({backlog})] of {owner} on {local_port} was full.",
	     "Raise the backlog in rdma_listen, or find out why {owner} is slow to take requests."),
	RULE(REFUSED,
	     ON(REJECT_CALLED, .when = by_choice, .needs = NEVER_CONNECTED),
	     "{owner} refused {peer} by calling rdma_reject[ with {reason}][, saying {data}].",
	     "Look in the log of {owner} for why."),
	RULE(REFUSED,
	     ON(REJECT_SENT, .after = RDMATRACE_DID_REJECT, .when = by_choice,
		.needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "{owner} refused {peer} by calling rdma_reject[ with {reason}][, saying {data}].",
	     "Look in the log of {owner} for why."),
	RULE(REFUSED,
	     ON(CONSUMER_REFUSED, .when = by_handler, .needs = NEVER_CONNECTED),
	     "{owner} refused {peer}: its event handler returned {error}.",
	     "Look in `dmesg` for why."),
	RULE(STALE_CONNECTION,
	     ON(REJECT_SENT, .codes.reason = RDMT_REJ_STALE_CONN, .codes.message = RDMT_CM_REJ,
		.needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "This kernel refused {peer}, whose QP[ {remote_qpn}] it still knew from an earlier connection.",
	     "The peer probably restarted. The old connection is now closed, so its next try should work.",
	),
	RULE(NO_LISTENER,
	     ON(REJECT_SENT, .codes.reason = RDMT_REJ_INVALID_SERVICE_ID,
		.codes.message = RDMT_CM_REJ,
		.needs = IS_PASSIVE | NEVER_CONNECTED | FIRST_FAILURE),
	     "{peer} asked for {local_port}[ on {dev}], where nothing listens.",
	     "Start the server, or compare the port with `rdma resource show cm_id`."),
	RULE(REFUSED,
	     ON(REJECT_SENT, .codes.reason = RDMT_REJ_INVALID_GID, .codes.message = RDMT_CM_REJ,
		.needs = IS_PASSIVE | NEVER_CONNECTED | FIRST_FAILURE),
	     "This kernel refused {peer} with {reason}: it cannot use the path that the request names.",
	     "Check that the GID table[ of {dev}] holds {local}, and `ip route get {peer}`."),
	RULE(REFUSED,
	     ON(REJECT_SENT, .when = without_rdma_cm, .needs = GAVE_UP),
	     "{owner} refused {peer} with {reason}[, saying {data}].",
	     "Look in `dmesg` for why."),
	{}
};

/* Why a handshake did not finish, when this end did not refuse. */

/* False for a REJ that crossed this end's own, or came after it had given up or closed. */
static bool took_effect(const struct rule_context *ctx)
{
	return !(ctx->then->sent & RDMT_MSG(REJ)) &&
	       !reached(ctx->then, RDMATRACE_TIMED_OUT | RDMATRACE_DID_DESTROY |
				     RDMATRACE_DISCONNECTED);
}

/* True if the rejection answers this end's request, and no REP came before it. */
static bool answers_request(const struct rule_context *ctx)
{
	if (ctx->then->received & RDMT_MSG(REP) || reached(ctx->now, RDMATRACE_ESTABLISHED))
		return false;
	return took_effect(ctx) && ctx->end->role != ROLE_PASSIVE;
}

/* True if the private data is not all zeros. */
static bool has_data(const struct rule_context *ctx)
{
	struct rdmt_bytes data = ctx->clue->private_data;

	return rdmt_slice(data, 0, data.size).size;
}

/* A kernel sends this REJ, without data, both to refuse a request and to take back its own REP. */
static bool is_bare_reject(const struct rule_context *ctx)
{
	return ctx->clue->codes.message == RDMT_CM_REJ &&
	       ctx->clue->codes.reason == RDMT_REJ_CONSUMER_DEFINED && !has_data(ctx);
}

/* Which of the two a bare REJ means is known only if no REP can have gone unseen. */
static bool refuses(const struct rule_context *ctx)
{
	return took_effect(ctx) && (ctx->end->coverage.no_probe_missed || !is_bare_reject(ctx));
}

static bool refuses_without_data(const struct rule_context *ctx)
{
	return answers_request(ctx) && refuses(ctx) && !has_data(ctx);
}

/* True for the REJs that a kernel sends when an id is destroyed during its handshake. */
static bool withdraws(const struct rule_context *ctx)
{
	if (!took_effect(ctx))
		return false;
	return ctx->clue->codes.reason == RDMT_REJ_TIMEOUT ||
	       (is_bare_reject(ctx) && (ctx->then->sent | ctx->then->received) & RDMT_MSG(REP));
}

/* False if the peer had rejected already, or if the owner called again and got further. */
static bool call_was_fatal(const struct rule_context *ctx)
{
	if (ctx->then->received & RDMT_MSG(REJ) || !reached(ctx->now, RDMATRACE_FAILED))
		return false;
	if (ctx->clue->codes.call == RDMATRACE_CALL_RESOLVE_ROUTE)
		return !reached(ctx->now, RDMATRACE_GOT_ROUTE);
	return (ctx->now->sent & RDMT_MSG_REQUESTS) == (ctx->then->sent & RDMT_MSG_REQUESTS);
}

/* rdma_cm does not learn that a process failed to move its QP. The end then just stops sending. */
static bool modify_was_fatal(const struct rule_context *ctx)
{
	return reached(ctx->now, RDMATRACE_DID_DESTROY | RDMATRACE_FAILED) &&
	       (ctx->now->sent & ~RDMT_MSG(REJ)) == (ctx->then->sent & ~RDMT_MSG(REJ));
}

static bool had_sent_request(const struct rule_context *ctx)
{
	if (end_is(ctx->end, RDMATRACE_CONN_IWARP))
		return reached(ctx->then, RDMATRACE_DID_CONNECT);
	return ctx->then->sent & RDMT_MSG_REQUESTS;
}

static bool heard_nothing(const struct rule_context *ctx)
{
	return had_sent_request(ctx) && !ctx->then->received;
}

static bool heard_nothing_yet(const struct rule_context *ctx)
{
	return heard_nothing(ctx) && !ctx->then->retries;
}

static bool heard_only_mra(const struct rule_context *ctx)
{
	return had_sent_request(ctx) && ctx->then->received == RDMT_MSG(MRA);
}

static bool request_timed_out(const struct rule_context *ctx)
{
	return ctx->clue->codes.message != RDMT_CM_REP &&
	       ctx->clue->codes.message != RDMT_CM_DREQ;
}

/* Missed probes could hide an MRA, unless a completion names the state that timed out. */
static bool timed_out_unheard(const struct rule_context *ctx)
{
	if (!ctx->end->coverage.no_probe_missed && !ctx->clue->from_completion)
		return false;
	return request_timed_out(ctx) && heard_nothing(ctx) &&
	       ctx->clue->codes.cm_state != RDMT_CM_STATE_MRA_REQ_RCVD;
}

static bool timed_out_after_mra(const struct rule_context *ctx)
{
	return request_timed_out(ctx) &&
	       (heard_only_mra(ctx) || ctx->clue->codes.cm_state == RDMT_CM_STATE_MRA_REQ_RCVD);
}

static bool resent_reply(const struct rule_context *ctx)
{
	return ctx->then->sent & RDMT_MSG(REP) && ctx->then->retries;
}

static bool had_reply(const struct rule_context *ctx)
{
	return ctx->then->received & RDMT_MSG(REP);
}

#define SILENCE_DOUBT	"Either the requests or the replies were lost, or the peer dropped them."
#define SILENCE_HINT	"Run `rdmatrace conns` on {peer}; if it saw nothing, check {transport}."
#define MRA_HINT	"Find out why the server on {peer_port} does not call rdma_accept."
#define NO_RTU_DOUBT	"Either the REP or the RTU was lost, or the client never finished connecting."
#define NO_RTU_HINT	"Run `rdmatrace conns` on {peer} to see whether the REP arrived."

const struct rule handshake_rules[] = {
	RULE(NO_LISTENER,
	     ON(REJECTED, .codes.reason = RDMT_REJ_INVALID_SERVICE_ID, .codes.message = RDMT_CM_REJ,
		.when = answers_request),
	     "Nothing listens on {peer_port}: the peer answered with {reason}.",
	     "On the peer, look for the listener in `rdma resource show cm_id`.",
	     .doubt = "A listener on another of its devices would look the same."),
	RULE(NO_LISTENER,
	     ON(REJECTED, .codes.reason = RDMT_SIDR_UNSUPPORTED, .codes.message = RDMT_CM_SIDR_REP,
		.when = answers_request),
	     "No datagram service listens on {peer_port}: the peer answered with {reason}.",
	     "On the peer, look for the listener in `rdma resource show cm_id`.",
	     .doubt = "A listener on another of its devices would look the same."),
	RULE(STALE_CONNECTION,
	     ON(REJECTED, .codes.reason = RDMT_REJ_STALE_CONN, .codes.message = RDMT_CM_REJ,
		.when = took_effect),
	     "{peer} still knew this end's QP[ {qpn}] from an earlier connection, and rejected the new one.",
	     "Try again: the peer closes the old connection. If it recurs, look for two hosts with one GUID.",
	),
	RULE(PEER_GAVE_UP,
	     ON(REJECTED, .codes.message = RDMT_CM_REJ, .when = withdraws),
	     "{peer} withdrew[ after {waited}] with {reason}[, {handshake_state}].",
	     "Find out why the peer closed.[ If {waited} is long for it, look at what held up {owner}.]",
	),
	RULE(REJECTED,
	     ON(REJECTED, .needs = IS_IWARP, .when = refuses_without_data),
	     "{peer_port} rejected the connection with {error} and no data.",
	     "Run `rdmatrace conns` on {peer}: it shows the request only if a listener got it.",
	     .doubt = "Either nothing listens on that TCP port, or the server refused."),
	RULE(REJECTED,
	     ON(REJECTED, .codes.reason = RDMT_REJ_CONSUMER_DEFINED, .codes.message = RDMT_CM_REJ,
		.when = refuses_without_data),
	     "{peer_port} rejected the request with {reason} and no data.",
	     "Run `rdmatrace conns` on {peer}, which tells these apart.",
	     .doubt =
	     "That does not prove that its application refused: its kernel says the same when the listener is on another address, there is no route back, or rdma_accept fails.",
	),
	RULE(REJECTED,
	     ON(REJECTED, .codes.message = RDMT_CM_SIDR_REP, .when = refuses_without_data),
	     "{peer_port} rejected the lookup with {reason} and no data.",
	     "Run `rdmatrace conns` on {peer}, which tells these apart.",
	     .doubt = "Its application or its kernel may have refused."),
	RULE(REJECTED,
	     ON(REJECTED, .when = refuses),
	     "{peer_port} rejected the connection[ with {reason}][, saying {data}].",
	     "Look in the peer's log for why it refused."),
	RULE(NO_LISTENER,
	     ON(CALL_FAILED, .codes.error = -ECONNREFUSED, .codes.call = RDMATRACE_CALL_CONNECT,
		.needs = IS_IWARP | NEVER_CONNECTED, .when = call_was_fatal),
	     "Nothing listens on {peer_port}: the TCP connection was refused.",
	     "On the peer, look for the listener in `rdma resource show cm_id`.",
	     .doubt = "A firewall that rejects it would look the same."),
	RULE(NO_ANSWER,
	     ON(CALL_FAILED, .codes.error = -ETIMEDOUT, .codes.call = RDMATRACE_CALL_CONNECT,
		.needs = IS_IWARP | NEVER_CONNECTED, .when = call_was_fatal),
	     "{peer_port} did not answer the TCP connection[ in {waited}].",
	     "Check that the peer is up, and {transport}."),
	RULE(CALL_FAILED,
	     ON(CALL_FAILED, .needs = NEVER_CONNECTED, .when = call_was_fatal),
	     "{owner} called {call} for {peer_port}, which failed with {error}.",
	     "Check the call's arguments, such as the size of the private data, and `dmesg`."),
	RULE(CALL_FAILED,
	     ON(MODIFY_FAILED, .needs = NEVER_CONNECTED | FIRST_FAILURE, .when = modify_was_fatal),
	     "{owner} could not ready its QP for {peer_port}: modify_qp failed with {error}."
	     FIRMWARE_REFUSED,
	     "`rdmatrace --dump -v -e qp --errors` shows what it tried to set."),
	RULE(CALL_FAILED,
	     ON(CONNECT_ERROR, .needs = NEVER_CONNECTED),
	     "This kernel could not complete the connection to {peer_port}: {error}.",
	     "Look in `dmesg` for a message from the driver[ of {dev}]."),
	RULE(CALL_FAILED,
	     ON(SEND_FAILED, .needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "The device[ {dev}] could not send the {message} to {peer}: {wc_status}.",
	     "Check the port with `rdma link`, and look in `dmesg`."),
	RULE(PEER_NOT_ACCEPTING,
	     ON(TIMED_OUT, .when = timed_out_after_mra, .needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "The kernel at {peer_port} acknowledged the request (MRA), but its application did not accept[ in {waited}][, after {tries}].",
	     MRA_HINT),
	RULE(NO_ANSWER,
	     ON(TIMED_OUT, .when = timed_out_unheard, .unanswered = true,
		.needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "{peer_port} did not answer[ {tries}][ in {waited}].",
	     SILENCE_HINT,
	     .doubt = SILENCE_DOUBT),
	RULE(HALF_OPEN,
	     ON(TIMED_OUT, .codes.message = RDMT_CM_REP, .unanswered = true,
		.needs = NEVER_CONNECTED | FIRST_FAILURE),
	     "{owner} accepted {peer}, but no RTU came[ for {tries}][ in {waited}].",
	     NO_RTU_HINT,
	     .doubt = NO_RTU_DOUBT),
	RULE(HALF_OPEN,
	     ON(EARLY_DREQ, .needs = GAVE_UP, .unanswered = true),
	     "{owner} accepted {peer}, but no RTU came for {tries}; after {waited} the peer, which took itself for connected, disconnected.",
	     "Look for packet loss from {peer} to this host."),
	RULE(HALF_OPEN,
	     ON(DESTROYED, .when = resent_reply, .needs = GAVE_UP, .unanswered = true),
	     "{owner} accepted {peer}, got no RTU for {tries}, and {quit} after {waited}.",
	     NO_RTU_HINT,
	     .doubt = NO_RTU_DOUBT),
	RULE(PEER_NOT_ACCEPTING,
	     ON(DESTROYED, .when = heard_only_mra, .needs = GAVE_UP),
	     "{owner} {quit} after {waited}: the kernel at {peer_port} had acknowledged the request (MRA), but its application had not accepted.",
	     MRA_HINT),
	RULE(NO_ANSWER,
	     ON(DESTROYED, .when = heard_nothing_yet, .needs = GAVE_UP, .unanswered = true),
	     "{owner} {quit} after {waited}, with no answer from {peer_port} yet.",
	     SILENCE_HINT,
	     .doubt = "That was before any retry, so the peer may only have been slow."),
	RULE(NO_ANSWER,
	     ON(DESTROYED, .when = heard_nothing, .needs = GAVE_UP, .unanswered = true),
	     "{owner} {quit} after {waited}: {peer_port} had answered none of {tries}.",
	     SILENCE_HINT,
	     .doubt = SILENCE_DOUBT),
	/* Without rdma_cm no destroy_id is recorded, only the REJ that it sends. */
	RULE(PEER_NOT_ACCEPTING,
	     ON(REJECT_SENT, .codes.reason = RDMT_REJ_TIMEOUT, .codes.message = RDMT_CM_REJ,
		.when = heard_only_mra, .needs = GAVE_UP),
	     "{owner} gave up after {waited}: the kernel at {peer_port} had acknowledged the request (MRA), but its application had not accepted.",
	     MRA_HINT),
	RULE(NO_ANSWER,
	     ON(REJECT_SENT, .codes.reason = RDMT_REJ_TIMEOUT, .codes.message = RDMT_CM_REJ,
		.when = heard_nothing, .needs = GAVE_UP, .unanswered = true),
	     "{owner} gave up after {waited}: {peer_port} had not answered {tries}.",
	     SILENCE_HINT,
	     .doubt = SILENCE_DOUBT),
	RULE(ABANDONED,
	     ON(DESTROYED, .after = RDMATRACE_DID_ACCEPT, .needs = IS_PASSIVE | GAVE_UP),
	     "{owner} accepted {peer}, but {quit} after {waited}, before the peer had confirmed.",
	     "Find out why {owner} did not wait for ESTABLISHED."),
	RULE(ABANDONED,
	     ON(DESTROYED, .after = RDMATRACE_GOT_REQUEST, .before = RDMATRACE_DID_REJECT,
		.needs = IS_PASSIVE | GAVE_UP),
	     "{owner} left the request from {peer} unanswered, and {quit} after {waited}.",
	     "Look in the log of {owner}: it may have failed to set up a QP, or never taken the request.",
	),
	RULE(ABANDONED,
	     ON(DESTROYED, .when = had_reply, .needs = IS_ACTIVE | GAVE_UP),
	     "{peer_port} accepted, but {owner} never confirmed, and {quit} after {waited}.",
	     "A client without a QP on its id must call rdma_establish; look in the log of {owner}.",
	),
	{}
};
