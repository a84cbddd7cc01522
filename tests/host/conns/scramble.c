// SPDX-License-Identifier: GPL-2.0
/*
 * usage: scramble OUTPUT CAPTURE...
 *
 * Writes the captures many times over, as ever new connections, with random
 * bytes changed inside the records. The result is well framed, and nonsense.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "pcapng/pcapng.h"
#include "recording.h"

#define ROUNDS		30
#define CHANGES_MAX	4

static unsigned short state[3] = { 1, 2, 3 };

static bool write_scrambled(struct rdmt_writer *writer, struct rdmt_item item, uint64_t round)
{
	static _Alignas(RDMATRACE_ALIGN) unsigned char record[RDMATRACE_RECORD_MAX];
	const size_t header_size = sizeof(struct rdmatrace_header);
	size_t size = le16_to_cpu(item.event.header->size);
	struct rdmatrace_header *header = (void *)record;
	struct rdmatrace_conn *conn = (void *)(record + header_size);

	memcpy(record, item.event.header, size);
	/* Or else the reader would drop every round but the first, as repeats. */
	header->seq = cpu_to_le64(le64_to_cpu(header->seq) + (round << 32));
	if (item.event.conn && conn->serial)
		conn->serial = cpu_to_le64(le64_to_cpu(conn->serial) + (round << 16));
	for (long n = nrand48(state) % CHANGES_MAX; n; n--)
		record[header_size + nrand48(state) % (size - header_size)] = nrand48(state);
	return rdmt_event_parse(&item.event, record, size, NULL) != RDMT_PARSED ||
	       rdmt_writer_add(writer, &item);
}

int main(int argc, char **argv)
{
	struct recording recording;
	struct rdmt_writer *writer;
	bool written = true;

	if (argc < 3)
		return 2;
	recording = recording_load(argv + 2, argc - 2);
	writer = rdmt_writer_open(argv[1], NULL, NULL);
	for (uint64_t round = 0; writer && round < ROUNDS; round++)
		for (size_t i = 0; i < recording.count; i++)
			written &= write_scrambled(writer, recording.items[i], round);
	recording_free(&recording);
	return !writer || !rdmt_writer_close(writer) || !written;
}
