// SPDX-License-Identifier: GPL-2.0
/*
 *   idhold N    binds N rdma_cm ids, prints "holding" and waits to be killed
 */
#include <rdma/rdma_cma.h>
#include <unistd.h>

#include "workload.h"

#define FIRST_PORT	10000

int main(int argc, char **argv)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct sockaddr_in any = { .sin_family = AF_INET };
	struct rdma_cm_id *id;
	long i;

	if (argc != 2)
		return 2;
	MUST(!channel);
	for (i = 0; i < number(argv[1]); i++) {
		any.sin_port = htons(FIRST_PORT + i);
		MUST(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
		MUST(rdma_bind_addr(id, (struct sockaddr *)&any));
	}
	MUST(puts("holding") < 0 || fflush(stdout));
	return pause();
}
