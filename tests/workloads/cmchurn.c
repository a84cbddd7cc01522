// SPDX-License-Identifier: GPL-2.0
/*
 * A connection-manager load with an exactly known number of events.
 *
 *   cmchurn resolve ADDR N   N x (address resolved, route resolved): 2 events each
 *   cmchurn connect ADDR N   N connections to its own listener, each closed again: 7 events each
 *   cmchurn trickle ADDR N   the same, with three seconds' rest after each
 *
 * Prints "events=E ns=T", where T is the time of the loop alone.
 */
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static long events;

static struct rdma_cm_id *expect(struct rdma_event_channel *ch, enum rdma_cm_event_type want)
{
	struct rdma_cm_event *ev;
	struct rdma_cm_id *id;

	MUST(rdma_get_cm_event(ch, &ev));
	if (ev->event != want) {
		fprintf(stderr, "wanted %s, got %s (%d)\n", rdma_event_str(want),
			rdma_event_str(ev->event), ev->status);
		exit(1);
	}
	id = ev->id;
	rdma_ack_cm_event(ev);
	events++;
	return id;
}

static long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv)
{
	struct rdma_event_channel *cch, *sch;
	struct rdma_cm_id *listener, *c, *s;
	struct addrinfo *ai, hints = { .ai_flags = AI_NUMERICHOST };
	int connecting, trickling, first_qpn;
	long long t0;
	long n;

	if (argc < 4)
		return 2;
	trickling = !strcmp(argv[1], "trickle");
	connecting = trickling || !strcmp(argv[1], "connect");
	n = number(argv[3]);
	/* Runs on different ports must not look like each other's stale connections. */
	first_qpn = ((argc > 4 ? number(argv[4]) : 0) % 32 + 1) * 0x40000;
	MUST(getaddrinfo(argv[2], argc > 4 ? argv[4] : "7471", &hints, &ai));
	MUST(!(cch = rdma_create_event_channel()) || !(sch = rdma_create_event_channel()));
	/* Also keeps the device open, so that the loop does not reopen it. */
	MUST(rdma_create_id(sch, &listener, NULL, RDMA_PS_TCP));
	MUST(rdma_bind_addr(listener, ai->ai_addr));
	MUST(rdma_listen(listener, 64));

	t0 = now();
	for (long i = 0; i < n; i++) {
		struct rdma_conn_param p = { .retry_count = 7 };

		MUST(rdma_create_id(cch, &c, NULL, RDMA_PS_TCP));
		MUST(rdma_resolve_addr(c, NULL, ai->ai_addr, 2000));
		expect(cch, RDMA_CM_EVENT_ADDR_RESOLVED);
		MUST(rdma_resolve_route(c, 2000));
		expect(cch, RDMA_CM_EVENT_ROUTE_RESOLVED);
		if (connecting) {
			p.qp_num = first_qpn + 2 * i;
			MUST(rdma_connect(c, &p));
			s = expect(sch, RDMA_CM_EVENT_CONNECT_REQUEST);
			p.qp_num++;
			MUST(rdma_accept(s, &p));
			expect(cch, RDMA_CM_EVENT_CONNECT_RESPONSE);
			MUST(rdma_establish(c));
			expect(sch, RDMA_CM_EVENT_ESTABLISHED);
			MUST(rdma_disconnect(c));
			expect(sch, RDMA_CM_EVENT_DISCONNECTED);
			MUST(rdma_disconnect(s));
			expect(cch, RDMA_CM_EVENT_DISCONNECTED);
			rdma_destroy_id(s);
		}
		rdma_destroy_id(c);
		if (trickling)
			sleep(3);
	}
	printf("events=%ld ns=%lld\n", events, now() - t0);
	return 0;
}
