/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every cause. A file defines CAUSE() to pick the columns that it needs, and includes this list.
 * The columns are:
 *
 *  1. Its constant.
 *  2. Its name. Scripts match on it, so it may never change.
 *  3. FATAL, or SURVIVABLE if a connection with this cause has worked.
 *  4. Whose fault it points at; see enum fault_side. A rule may override this.
 *  5. ONE_HOST if it happens to one end alone, or BOTH_HOSTS if it concerns both ends.
 *  6. What an incident says of a service that turns its clients away with this cause. NULL stands
 *     for "refused requests".
 */
#define PHRASE_NO_LISTENER	"had no listener for its clients"
#define PHRASE_LOOP		"took connections that were closed again at once"

CAUSE(NO_ROUTE, "no-route", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(NO_RDMA_DEVICE, "no-rdma-device", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(NEIGHBOUR_TIMEOUT, "neighbour-timeout", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(CALL_FAILED, "call-failed", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(PATH_QUERY_FAILED, "path-query-failed", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(ABANDONED, "abandoned", FATAL, OWN, BOTH_HOSTS, "did not accept requests")
CAUSE(LISTENER_MISMATCH, "listener-mismatch", FATAL, OWN, BOTH_HOSTS, PHRASE_NO_LISTENER)
CAUSE(NO_LISTENER, "no-listener", FATAL, SERVER, BOTH_HOSTS, PHRASE_NO_LISTENER)
CAUSE(NO_RETURN_ROUTE, "no-return-route", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(REFUSED, "refused", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(BACKLOG_FULL, "backlog-full", FATAL, OWN, BOTH_HOSTS, "did not accept requests")
CAUSE(STALE_CONNECTION, "stale-connection", FATAL, SERVER, BOTH_HOSTS, NULL)
CAUSE(PEER_GAVE_UP, "peer-gave-up", FATAL, EFFECT, BOTH_HOSTS, NULL)
CAUSE(REJECTED, "rejected", FATAL, PEER, BOTH_HOSTS, NULL)
CAUSE(NO_ANSWER, "no-answer", FATAL, UNANSWERED, BOTH_HOSTS, NULL)
CAUSE(PEER_NOT_ACCEPTING, "peer-not-accepting", FATAL, PEER, BOTH_HOSTS, "did not accept requests")
CAUSE(HALF_OPEN, "half-open", FATAL, UNANSWERED, BOTH_HOSTS, NULL)
CAUSE(QP_ERROR, "qp-error", FATAL, OWN, ONE_HOST, NULL)
CAUSE(DEVICE_REMOVED, "device-removed", FATAL, PORT, ONE_HOST, NULL)
CAUSE(NEIGHBOUR_CHANGED, "neighbour-changed", FATAL, OWN, ONE_HOST, NULL)
CAUSE(OWNER_DIED, "owner-died", FATAL, OWN, ONE_HOST, NULL)
CAUSE(MEMLOCK_LIMIT, "memlock-limit", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(MEMORY_NOT_PINNABLE, "memory-not-pinnable", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(JOIN_FAILED, "join-failed", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(BAD_GID, "bad-gid", FATAL, OWN, ONE_HOST, NULL)
CAUSE(QP_MISMATCH, "qp-mismatch", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(PEER_GONE, "peer-gone", FATAL, EFFECT, ONE_HOST, NULL)
CAUSE(PORT_DOWN, "port-down", FATAL, PORT, ONE_HOST, NULL)
CAUSE(RETRY_EXCEEDED, "retry-exceeded", FATAL, UNANSWERED, ONE_HOST, NULL)
CAUSE(RECEIVER_NOT_READY, "receiver-not-ready", FATAL, PEER, ONE_HOST, "had no receives posted")
CAUSE(REMOTE_ACCESS, "remote-access", FATAL, PEER, ONE_HOST, "denied access to its memory")
CAUSE(CQ_OVERRUN, "cq-overrun", FATAL, OWN, ONE_HOST, NULL)
CAUSE(TRANSFER_STALLED, "transfer-stalled", FATAL, UNANSWERED, BOTH_HOSTS, "posts no receives")
CAUSE(RECONNECT_LOOP, "reconnect-loop", FATAL, PEER, BOTH_HOSTS, PHRASE_LOOP)
CAUSE(ERROR_RECOVERY, "error-recovery", FATAL, UNANSWERED, BOTH_HOSTS, NULL)
CAUSE(ADAPTER_FAULT, "adapter-fault", FATAL, PORT, ONE_HOST, NULL)
CAUSE(LOCAL_ACCESS, "local-access", FATAL, OWN, ONE_HOST, NULL)
CAUSE(INVALID_REQUEST, "invalid-request", FATAL, PEER, ONE_HOST, "refused an operation")
CAUSE(RESOURCE_LIMIT, "resource-limit", FATAL, OWN, BOTH_HOSTS, NULL)
CAUSE(WIRE_UP_FAILED, "wire-up-failed", FATAL, UNANSWERED, BOTH_HOSTS, NULL)
CAUSE(CLOSE_UNANSWERED, "close-unanswered", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(RETRANSMITTED, "retransmitted", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(SLOW_RESOLUTION, "slow-resolution", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(OWNER_STOPPED, "owner-stopped", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(PACKET_LOSS, "packet-loss", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(RECEIVER_SLOW, "receiver-slow", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
CAUSE(CONGESTION, "congestion", SURVIVABLE, OWN, BOTH_HOSTS, NULL)
