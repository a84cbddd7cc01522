// SPDX-License-Identifier: GPL-2.0
/*
 * usage: conns-input DIRECTORY HOSTS CONNECTIONS HEALTHY.pcapng FAILING.pcapng
 *
 * Writes one capture for each host of a ring, in which every host connects to
 * the next. Each connection is a copy of the real records in a model capture,
 * with both ends; every hundredth is the failing one. Prints how many records
 * it wrote.
 */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../host/conns/recording.h"
#include "pcapng/pcapng.h"
#include "util/util.h"

#define FAILING_EVERY	100
#define CPUS		2
#define SPACING_NS	RDMT_NS_PER_SECOND	/* longer than a model connection lasts */

struct host {
	struct rdmt_writer *writer;
	const struct rdmt_source *source;
	unsigned int number;
	uint64_t seq[CPUS][2];
};

static unsigned int hosts;
static unsigned long long records;

static void set_address(__u8 bytes[16], unsigned int host)
{
	const __u8 address[4] = { 10, 0, host >> 8, host };

	memcpy(bytes, address, sizeof(address));
}

static void shift(__le64 *ns, uint64_t by)
{
	*ns = cpu_to_le64(le64_to_cpu(*ns) + by);
}

static void write_record(struct host *host, const struct rdmt_event *model, uint64_t n, bool active)
{
	static _Alignas(RDMATRACE_ALIGN) char record[RDMATRACE_RECORD_MAX];
	struct rdmatrace_header *header = (void *)record;
	struct rdmatrace_conn *conn = (void *)(header + 1);
	unsigned int peer = (host->number + (active ? 1 : hosts - 1)) % hosts;
	unsigned int cpu = le16_to_cpu(model->header->cpu) % CPUS;
	uint64_t serial = 2 * n + active + 1;
	size_t size = le16_to_cpu(model->header->size);
	struct rdmt_item item = { .source = host->source };

	memcpy(record, model->header, size);
	header->seq = cpu_to_le64(host->seq[cpu][rdmt_event_failed(model)]++);
	shift(&header->mono_ns, serial * SPACING_NS);
	shift(&header->real_ns, serial * SPACING_NS);
	if (conn->start_ns)
		shift(&conn->start_ns, serial * SPACING_NS);
	if (conn->tid)
		conn->tid = cpu_to_le64((uint64_t)(active ? host->number : peer) << 32 | (n + 1));
	conn->serial = cpu_to_le64(serial);
	set_address(conn->src, host->number);
	set_address(conn->dst, peer);
	if (rdmt_event_parse(&item.event, record, size, NULL) != RDMT_PARSED ||
	    !rdmt_writer_add(host->writer, &item))
		exit(EXIT_FAILURE);
	records++;
}

static void write_end(struct host *host, const struct recording *model, uint64_t n,
		      enum rdmatrace_conn_flag role)
{
	for (size_t i = 0; i < model->count; i++) {
		const struct rdmt_event *event = &model->items[i].event;

		if (event->conn && event->conn->serial && event->conn->flags & role)
			write_record(host, event, n, role == RDMATRACE_CONN_ACTIVE);
	}
}

static void write_host(const char *directory, unsigned int number, uint64_t connections,
		       const struct recording models[2])
{
	struct rdmt_source source = *models->items->source;
	struct host host = { .number = number };
	char path[PATH_MAX];

	snprintf(source.host, sizeof(source.host), "host%u", number);
	memcpy(source.load_id, &number, sizeof(number));
	snprintf(path, sizeof(path), "%s/%s.pcapng", directory, source.host);
	host.source = rdmt_source_intern(&source);
	host.writer = rdmt_writer_open(path, NULL, NULL);
	if (!host.source || !host.writer)
		exit(EXIT_FAILURE);
	for (uint64_t n = 0; n < connections; n++) {
		write_end(&host, &models[n % FAILING_EVERY == 0], n, RDMATRACE_CONN_PASSIVE);
		write_end(&host, &models[n % FAILING_EVERY == 0], n, RDMATRACE_CONN_ACTIVE);
	}
	if (!rdmt_writer_close(host.writer))
		exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	struct recording models[2];

	hosts = argc == 6 ? strtoul(argv[2], NULL, 10) : 0;
	if (!hosts)
		rdmt_usage_error("conns-input DIRECTORY HOSTS CONNECTIONS HEALTHY FAILING");
	models[0] = recording_load(&argv[4], 1);
	models[1] = recording_load(&argv[5], 1);
	for (unsigned int number = 0; number < hosts; number++)
		write_host(argv[1], number, strtoull(argv[3], NULL, 10) / hosts, models);
	printf("%llu\n", records);
	recording_free(&models[0]);
	recording_free(&models[1]);
	return 0;
}
