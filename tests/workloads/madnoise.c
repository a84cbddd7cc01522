// SPDX-License-Identifier: GPL-2.0
/*
 * Sends random, truncated and oversized MADs between the two ports of softib.
 *
 *   madnoise SEED COUNT
 *
 * Prints how many writes the kernel took, and how many it refused.
 */
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

#define MAD_SIZE	256
#define LARGEST		3000

static const struct {
	uint8_t class, version, rmpp;
	uint16_t first_attr, attrs;
} kinds[] = {
	{ UMAD_CLASS_CM, 2, 0, 0x0f, 14 },
	{ UMAD_CLASS_CM, 2, 0, 0x10, 1 },
	{ UMAD_CLASS_SUBN_ADM, 2, 1, 0x30, 10 },
	{ UMAD_CLASS_PERF_MGMT, 1, 0, 0x10, 16 },
	{ UMAD_CLASS_SUBN_LID_ROUTED, 1, 0, 0x10, 18 },
	{ UMAD_CLASS_VENDOR_RANGE1_START, 1, 0, 0, 0xffff },
};

#define KINDS	((int)(sizeof(kinds) / sizeof(*kinds)))

static size_t random_size(void)
{
	switch (random() % 8) {
	case 0:
		return random() % MAD_SIZE;
	case 1:
		return MAD_SIZE + random() % (LARGEST - MAD_SIZE);
	default:
		return MAD_SIZE;
	}
}

/* Keeps just enough of the header sane for the MAD to get somewhere. */
static void make_mad(void *umad, int kind)
{
	struct umad_hdr *mad = umad_get_mad(umad);
	int smp = kinds[kind].class == UMAD_CLASS_SUBN_LID_ROUTED;
	uint8_t *bytes = (uint8_t *)mad;
	int i;

	memset(umad, 0, umad_size());
	umad_set_addr(umad, 1 + (int)(random() % 2), !smp, 0, smp ? 0 : UMAD_QKEY);
	for (i = 0; i < LARGEST; i++)
		bytes[i] = random() % 3 ? random() : 0;
	mad->base_version = UMAD_BASE_VERSION;
	mad->mgmt_class = kinds[kind].class;
	mad->class_version = kinds[kind].version;
	mad->attr_id = htobe16(kinds[kind].first_attr + random() % kinds[kind].attrs);
	if (random() % 8)
		mad->method = kinds[kind].class == UMAD_CLASS_CM ? UMAD_METHOD_SEND :
								   UMAD_METHOD_GET;
	/* A service id in rdma_cm's range makes the rest an IP header. */
	if (kinds[kind].attrs == 1)
		memcpy(bytes + 32, (uint8_t[]){ 0, 0, 0, 0, 0x01, 0x06 }, 6);
}

int main(int argc, char **argv)
{
	long taken = 0, refused = 0, i;
	int port, agents[KINDS], kind;
	void *umad;

	if (argc != 3)
		return 2;
	srandom(number(argv[1]));
	MUST(umad_init() < 0);
	port = umad_open_port("softib0", 1);
	MUST(port < 0);
	umad = malloc(umad_size() + LARGEST);
	MUST(!umad);
	for (kind = 0; kind < KINDS; kind++) {
		agents[kind] = umad_register(port, kinds[kind].class, kinds[kind].version,
					     kinds[kind].rmpp, NULL);
		MUST(agents[kind] < 0);
	}

	for (i = 0; i < number(argv[2]); i++) {
		int size = LARGEST;

		kind = (int)(random() % KINDS);
		make_mad(umad, kind);
		if (umad_send(port, agents[kind], umad, (int)random_size(), (int)(random() % 3), 0))
			refused++;
		else
			taken++;
		while (umad_recv(port, umad, &size, 0) >= 0)
			size = LARGEST;
	}
	printf("taken=%ld refused=%ld\n", taken, refused);
	free(umad);
	return 0;
}
