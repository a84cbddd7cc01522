/* SPDX-License-Identifier: GPL-2.0 */
/* Plays what happens to QPs and ports, as actor.h does for handshakes. Each host has one port. */
#ifndef QP_ACTOR_H
#define QP_ACTOR_H

#include "story.h"

#define FIRST_PSN	1000
#define CQN		7
/* With the usual path, a QP gives up after 8 tries of 67 ms. */
#define RETRIES_MS	540

/* RoCE v2 with the host's IPv4 address at index 1, and an MTU of 1024. */
struct rdmatrace_path usual_path(const struct host *host);
void changes(struct actor *qp, struct rdmatrace_qp_modify body, const struct rdmatrace_path *path);
void moves(struct actor *qp, unsigned int state, const struct rdmatrace_path *path, int ret);
/* Takes a new QP to RTS. @path may be NULL for the usual one. */
struct actor ready_qp(struct host *host, const struct host *peer, uint32_t qpn, uint32_t remote_qpn,
		      const struct rdmatrace_path *path);

void completes_with(struct actor *end, unsigned int wc_status);
/* A scan finds the entry. The scan before it was so long ago. */
void has_entry(struct actor *end, struct rdmatrace_qp_error entry, uint64_t unscanned_ms);
void is_found_in_err(struct actor *end, uint32_t rq_psn);
void is_found_in_err_at(struct actor *end, uint32_t rq_psn, uint32_t sq_psn);
void end_qp(struct actor *end, struct rdmatrace_qp_destroy body);
void destroys_qp(struct actor *end);
void loses_qp(struct actor *end);	/* another task destroys it */
void exits(struct actor *end, unsigned int signal, unsigned int exit_code);

void port_event(struct host *host, unsigned int which);
void adapter_event(struct host *host, unsigned int which, uint16_t code);
/* @address: the last byte of an IPv4 address, or 0 for a link-local one. */
void gid_event(struct host *host, unsigned int which, unsigned int index, uint8_t address);
void port_has(struct host *host, uint16_t lid, uint16_t pkey);
/* Sampling has gone on from the start until now. */
void sampled(struct host *host);
/* Counters rose in the last second, or since the last sample. The list ends with an empty one. */
void sample(struct host *host, bool states_listed, const struct rdmatrace_counter *rises);
void counts(struct host *host, const char *counter, uint64_t increase);
/* It rose by one, and no further QP was found in ERR. */
void counts_and_lists(struct host *host, const char *counter);

/* True if the latest end of role `port` has this cause; "" if there is to be no such end. */
bool port_is_blamed_for(const char *cause);
bool advises(const struct actor *actor, const char *text);

#endif
