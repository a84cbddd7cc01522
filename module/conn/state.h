/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one end of a connection, and the rules by which it changes.
 *
 * Probes report here what they saw, and get back whether its record is an error. Only this file and
 * state.c set a milestone, a role or a counter, because readers depend on their exact meaning.
 * Others fill in the ids, addresses and owner, and empty the state when they reuse an entry.
 *
 * state.c needs nothing from the kernel but a clock, so the reader and its tests run this very
 * code. docs/architecture.md has a diagram.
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

/* A state that is all zeros is that of an end to which nothing has happened. */
struct rdmt_state {
	struct rdmatrace_conn info;	/* every record gets a copy */
	__u64 resolve_start_ns;		/* when its last call to resolve or connect began */
	__u32 backlog;			/* of a listener */
	bool close_retried;		/* a DREQ had to be sent again */
	bool connect_succeeded;		/* rdma_connect() has returned 0 */
	bool qp_failed;			/* its QP has failed, so no later move clears FAILED */
};

/* A call into rdma_cm, between its entry and its return. */
struct rdmt_call {
	__u64 start_ns;
	__u32 arg;		/* as in struct rdmatrace_cma_call */
	__u16 name;		/* enum rdmatrace_call */
	bool may_end_attempt;	/* if the call fails, the attempt to connect has failed */
};

/*
 * What the state says about a CM message: whether its record is an error, and
 * whether it repeats one.
 */
enum rdmt_message_kind {
	RDMT_MESSAGE_ERROR	= 1 << 0,
	RDMT_MESSAGE_DUPLICATE	= 1 << 1,
};

/* Makes the end an attempt to connect in this role, unless it has a role already. */
void rdmt_state_begin(struct rdmt_state *state, enum rdmatrace_conn_flag role, __u64 now_ns);

/*
 * These report rdma_cm's calls and events, and the destruction of an id. Here and below, a returned
 * bool says whether the record is an error. Where a state may be NULL, that stands for an end which
 * has no entry.
 */
void rdmt_state_call_entered(struct rdmt_state *state, struct rdmt_call *call);
bool rdmt_state_call_returned(struct rdmt_state *state /* or NULL */, const struct rdmt_call *call,
			      int ret);
bool rdmt_state_cma_event(struct rdmt_state *state, unsigned int event, int status);
bool rdmt_state_destroyed(struct rdmt_state *state, unsigned int signal);

/*
 * These report ib_cm's messages and events. @message is an RDMT_MSG() bit. @refusal is true for a
 * REJ, and for a SIDR_REP with an error status. The first two return bits of enum
 * rdmt_message_kind.
 */
unsigned int rdmt_state_sent(struct rdmt_state *state /* or NULL */, __u16 message, bool refusal);
unsigned int rdmt_state_received(struct rdmt_state *state /* or NULL */, __u16 message,
				 bool refusal);
void rdmt_state_resent(struct rdmt_state *state, __u16 message);
bool rdmt_state_send_done(struct rdmt_state *state /* or NULL */, __u16 message,
			  unsigned int wc_status);
/* @for_rdma_cm says that the event goes to rdma_cm, which may or may not pass it on. */
bool rdmt_state_cm_event(struct rdmt_state *state /* or NULL */, unsigned int event,
			 bool for_rdma_cm);

/* Reports the private data of a REJ, before the call that sends it or the message itself. */
void rdmt_state_reject_data(struct rdmt_state *state, struct rdmt_bytes data);
/* Reports that the owner destroys a connecting id, and the end of its latest incoming @request. */
void rdmt_state_withdrawn(struct rdmt_state *state, const struct rdmatrace_conn *request);

/* These report an event of the end's QP, an enum ib_event_type, and the failure of that QP. */
void rdmt_state_qp_event(struct rdmt_state *state, unsigned int event, bool owner_is_exiting);
void rdmt_state_qp_failed(struct rdmt_state *state);

/*
 * A direct end is a QP that its owner connects by hand. It begins with the first try to move
 * the QP to RTR. That try and each later one to change the QP's state, an enum ib_qp_state,
 * is then reported with its result. The end is over after a move to RESET, or when the QP is
 * destroyed, which is reported with rdmt_state_destroyed().
 */
void rdmt_state_direct_begin(struct rdmt_state *state, __u64 start_ns);
void rdmt_state_direct_moved(struct rdmt_state *state, unsigned int qp_state, int ret);

/* This host has turned a request away, and the record's @type says where. It is always an error. */
void rdmt_state_refused(struct rdmt_state *state, enum rdmatrace_type type);
/* ib_cm hands a request to a listener, perhaps after an earlier copy of it had failed. */
void rdmt_state_request_taken(struct rdmt_state *state);
/*
 * Starts a new end for a repeated request, with the addresses of its @earlier end,
 * which is over.
 */
void rdmt_state_request_repeated(struct rdmt_state *state, const struct rdmatrace_conn *earlier,
				 bool datagram);

/* Sets a flag that says what kind of end it is, such as IWARP or PARTIAL. None is ever cleared. */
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
					 RDMATRACE_DID_DESTROY | RDMATRACE_BROKE_IN_EXIT);
}

/*
 * True if an end that has no id is connecting or connected. We do not see such an end destroyed. So
 * it counts as over once it has failed or begun to close, or if it is a datagram service's lookup
 * (SIDR) that has been answered.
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

/*
 * True once the end has sent its request. On iWARP no message shows that, only the
 * call's result.
 */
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
 * True if the error record that is about to be written is the one by which the end is counted in a
 * storm. That is its first error record once its attempt has an outcome.
 */
static inline bool rdmt_state_shows_outcome(const struct rdmt_state *state)
{
	return !state->info.storm_tag &&
	       rdmt_state_reached(state, RDMATRACE_FAILED | RDMATRACE_ESTABLISHED |
					 RDMATRACE_DID_DESTROY);
}

/* Notes that the end has been counted, in the storm with this tag. */
static inline void rdmt_state_counted(struct rdmt_state *state, __u8 storm_tag)
{
	state->info.storm_tag = storm_tag;
}

/* Call these two before and after each record of the end, even one that `events` leaves out. */
static inline void rdmt_state_before_record(struct rdmt_state *state)
{
	rdmt_state_count(&state->info.step);
}

void rdmt_state_after_record(struct rdmt_state *state);

#endif
