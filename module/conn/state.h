/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one end of a connection, and everything that can change it.
 *
 * Probes report here what they saw, and get back whether its record belongs with
 * the errors. No other file sets a milestone, a role or a counter, because readers
 * depend on their exact meaning. state.c needs nothing from the kernel but a clock,
 * so the reader's tests run this very code. docs/architecture.md has a diagram.
 */
#ifndef RDMT_STATE_H
#define RDMT_STATE_H

#include "format.h"
#include "protocol.h"

#ifdef __KERNEL__
#include <linux/ktime.h>
#define rdmt_clock_ns	ktime_get_ns
#else
__u64 rdmt_clock_ns(void);
#endif

/* All zeros is an end to which nothing has happened. */
struct rdmt_state {
	struct rdmatrace_conn info;	/* every record gets a copy */
	__u64 resolve_start_ns;
	__u32 backlog;			/* of a listener */
	bool close_retried;		/* a DREQ had to be sent again */
	bool connect_succeeded;
	bool qp_failed;			/* so no later try takes FAILED back */
};

/* A call into rdma_cm, between its entry and its return. */
struct rdmt_call {
	__u64 start_ns;
	__u32 arg;			/* as in struct rdmatrace_cma_call */
	__u16 name;			/* enum rdmatrace_call */
	bool may_end_attempt;		/* if the call fails, so has the attempt */
};

/* What a CM message turns out to be. */
enum rdmt_message_kind {
	RDMT_MESSAGE_ERROR	= 1 << 0,
	RDMT_MESSAGE_DUPLICATE	= 1 << 1,
};

/* Makes the end an attempt to connect in this role, unless it has a role already. */
void rdmt_state_begin(struct rdmt_state *state, enum rdmatrace_conn_flag role, __u64 now_ns);

/*
 * rdma_cm. Those that return a bool say whether the record belongs with the errors.
 * From here on, a state marked "or NULL" is that of a connection which has no entry.
 */
void rdmt_state_call_entered(struct rdmt_state *state, struct rdmt_call *call);
bool rdmt_state_call_returned(struct rdmt_state *state /* or NULL */, const struct rdmt_call *call,
			      int ret);
bool rdmt_state_cma_event(struct rdmt_state *state, unsigned int event, int status);
bool rdmt_state_destroyed(struct rdmt_state *state, unsigned int signal);

/*
 * ib_cm. A message is named by its RDMT_MSG() bit, and is a refusal if it is a REJ or
 * a SIDR_REP that says no. The first two return bits of enum rdmt_message_kind.
 */
unsigned int rdmt_state_sent(struct rdmt_state *state /* or NULL */, __u16 message, bool refusal);
unsigned int rdmt_state_received(struct rdmt_state *state /* or NULL */, __u16 message,
				 bool refusal);
void rdmt_state_resent(struct rdmt_state *state, __u16 message);
bool rdmt_state_send_done(struct rdmt_state *state /* or NULL */, __u16 message,
			  unsigned int wc_status);
/* @for_rdma_cm: the event goes to rdma_cm, which may or may not pass it on to a consumer. */
bool rdmt_state_cm_event(struct rdmt_state *state /* or NULL */, unsigned int event,
			 bool for_rdma_cm);

/* The QP of any kind of end. The first takes an enum ib_event_type, the second is a qp.error. */
void rdmt_state_qp_event(struct rdmt_state *state, unsigned int event);
void rdmt_state_qp_failed(struct rdmt_state *state);

/*
 * A direct end is a QP that its owner connects by hand. It begins with the first try to move
 * the QP to RTR. That try and each later one to change the QP's state, an enum ib_qp_state,
 * is then reported with its result. The end is over after a move to RESET, or when the QP is
 * destroyed, which is reported with rdmt_state_destroyed().
 */
void rdmt_state_direct_begin(struct rdmt_state *state, __u64 start_ns);
void rdmt_state_direct_moved(struct rdmt_state *state, unsigned int qp_state, int ret);

/* This host has turned a request away; the record's type says where. It is always an error. */
void rdmt_state_refused(struct rdmt_state *state, enum rdmatrace_type type);
/* ib_cm hands a request to a listener, perhaps after an earlier copy of it had failed. */
void rdmt_state_request_taken(struct rdmt_state *state);
/* Starts a new end for the repeat of a request whose first end, @earlier, is done with. */
void rdmt_state_request_repeated(struct rdmt_state *state, const struct rdmatrace_conn *earlier,
				 bool datagram);

/* Says what kind of end it is: HAS_ID, DATAGRAM, IWARP or PARTIAL. No flag is ever taken back. */
static inline void rdmt_state_mark(struct rdmt_state *state, enum rdmatrace_conn_flag flag)
{
	state->info.flags |= flag;
}

/* True if the connection has reached at least one of these milestones. */
static inline bool rdmt_state_reached(const struct rdmt_state *state, __u32 milestones)
{
	return state->info.milestones & cpu_to_le32(milestones);
}

static inline bool rdmt_state_is_direct(const struct rdmt_state *state)
{
	return state->info.flags & RDMATRACE_CONN_DIRECT;
}

/* True once either side has begun to close. What its QP does from then on is no failure. */
static inline bool rdmt_state_is_closing(const struct rdmt_state *state)
{
	return rdmt_state_reached(state, RDMATRACE_DID_DISCONNECT | RDMATRACE_DISCONNECTED |
					 RDMATRACE_DID_DESTROY);
}

/*
 * True for an end without an id that is connecting or connected. Its destruction is not seen,
 * so it is over once it has failed, has begun to close, or is a lookup that was answered.
 */
static inline bool rdmt_state_is_open(const struct rdmt_state *state)
{
	const struct rdmatrace_conn *info = &state->info;

	if (rdmt_state_reached(state, RDMATRACE_DID_DESTROY | RDMATRACE_DISCONNECTED |
				      RDMATRACE_FAILED | RDMATRACE_TIMED_OUT) ||
	    info->sent & cpu_to_le16(RDMT_MSG(DREQ)))
		return false;
	if (info->flags & RDMATRACE_CONN_DATAGRAM &&
	    (info->sent | info->received) & cpu_to_le16(RDMT_MSG(SIDR_REP)))
		return false;
	return info->flags & (RDMATRACE_CONN_ACTIVE | RDMATRACE_CONN_PASSIVE);
}

/* True once the request has left. iWARP has no message that would show it, only the call. */
static inline bool rdmt_state_has_requested(const struct rdmt_state *state)
{
	return state->info.tid || state->connect_succeeded;
}

/* Adds one to a counter of the state, which stops at its highest value. */
static inline void rdmt_state_count(__le16 *counter)
{
	if (le16_to_cpu(*counter) != 0xffff)
		*counter = cpu_to_le16(le16_to_cpu(*counter) + 1);
}

/*
 * An end is counted in one storm, by the first of its error records that shows how its attempt
 * came out. This says whether the error that is about to be recorded is that one.
 */
static inline bool rdmt_state_shows_outcome(const struct rdmt_state *state)
{
	return !state->info.storm_tag &&
	       rdmt_state_reached(state, RDMATRACE_FAILED | RDMATRACE_ESTABLISHED |
					 RDMATRACE_DID_DESTROY);
}

static inline void rdmt_state_counted(struct rdmt_state *state, __u8 storm_tag)
{
	state->info.storm_tag = storm_tag;
}

/* These two go around the writing of each record, even one that `events` leaves out. */
static inline void rdmt_state_before_record(struct rdmt_state *state)
{
	rdmt_state_count(&state->info.step);
}

void rdmt_state_after_record(struct rdmt_state *state);

#endif
