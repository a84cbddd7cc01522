/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Plays one end of a connection. Each action does what the module's probe does: it
 * reports to the module's own state machine, module/conn/state.c, and makes a record.
 */
#ifndef ACTOR_H
#define ACTOR_H

#include <stdint.h>

#include "conn/state.h"
#include "recording.h"

struct host {
	const struct rdmt_source *source;
	uint64_t clock_offset_ns;
	uint64_t seq[2];	/* of its routine and its error buffer */
	uint64_t sampled_ns;	/* when its counters were last read */
	const char *dev;
	uint8_t address;	/* 192.0.2.N */
};

struct actor {
	struct host *host;
	struct rdmt_state state;
	const char *cgroup;	/* the path for state.info.cgroup, or NULL */
	bool exiting;		/* its owner has begun to exit */
	bool overwritten;	/* its routine records are left out */
};

/* All records so far, unless a test takes them away. */
extern struct recording stage;
extern struct host alpha, beta;

struct host new_host(const char *name, uint8_t address, uint64_t clock_offset_ns);
void stage_reset(void);
void pass_ms(uint64_t ms);
/* Sets the time that the state machine reads. Each action does so for its own host. */
void set_clock(uint64_t ns);

/* An id that is about to resolve the other host's address. */
struct actor new_client(struct host *from, const struct host *to);
/* The passive end for the client's request, which it has just received. It has no id yet. */
struct actor new_server(struct host *host, const struct actor *client);

/* A QP that is about to be moved to RTR by hand. qp_actor.h has what it can do. */
struct actor new_qp(struct host *host, const struct host *peer, uint32_t qpn, uint32_t remote_qpn);

/* For actions that are defined elsewhere. */
uint64_t host_now_ns(const struct host *host);
struct rdmt_state *state_of(struct actor *actor);
void actor_record(struct actor *actor, struct rdmt_event event, bool error);

/* rdma_cm. A call has effects between its entry and its return; call() is both at once. */
struct rdmt_call enter(struct actor *actor, enum rdmatrace_call name);
void leave(struct actor *actor, struct rdmt_call call, int ret);
void call(struct actor *actor, enum rdmatrace_call name, int ret);
void recovers(struct actor *actor, enum rdmatrace_recovery recovery);
void destroy(struct actor *actor, int signal);
void event(struct actor *actor, unsigned int which, int status);
void neighbour_changes(struct actor *actor);
void fail_qp(struct actor *actor, int ret);
void qp_event(struct actor *actor, unsigned int which);
void refusal(struct actor *actor, enum rdmatrace_type type, int ret);

/* ib_cm */
void cm_event(struct actor *actor, unsigned int which);
void sends(struct actor *actor, enum rdmt_cm_attr message);
void receives(struct actor *actor, enum rdmt_cm_attr message);
/* A REJ. @type is RDMATRACE_CM_SEND or RDMATRACE_CM_RECV. */
void reject(struct actor *actor, enum rdmatrace_type type, unsigned int reason, const char *data);
/* Waits for the time-out before each. */
void resends(struct actor *actor, enum rdmt_cm_attr message, unsigned int times);
void completes(struct actor *actor, enum rdmt_cm_attr message, unsigned int wc_status);

/* The recorder */
void host_record(struct host *host, struct rdmt_event event, bool error);	/* of no end */
void is_open(struct actor *actor);	/* its record in a snapshot */
void lose(struct host *host, enum rdmatrace_lost_why why, uint64_t for_ms);
void record_groups(struct host *host, unsigned int groups);

#endif
