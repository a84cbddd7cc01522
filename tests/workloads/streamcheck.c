// SPDX-License-Identifier: GPL-2.0
/*
 * Checks the binary stream, without any of the reader's code.
 *
 *   streamcheck FILE [READ_SIZE [PAUSE_US]]
 *
 * Reads to the end of the file or, after SIGTERM, until it has caught up. Fails
 * on a torn record, on time running backwards, and unless the gaps in the
 * sequence numbers are exactly those reported. Prints "open" once it has opened
 * the file, and at the end "seen=N lost=N overwritten=N total=N".
 */
#define _GNU_SOURCE
#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "rdmatrace.h"
#include "workload.h"

#define CPUS	256

static volatile sig_atomic_t stopping;
static uint64_t next_seq[CPUS][2], seen, skipped, lost, overwritten, last_ns;

static void stop(int signal)
{
	stopping = 1;
}

static void require(int holds, const char *what)
{
	if (!holds) {
		printf("after %lu records: %s\n", seen, what);
		exit(1);
	}
}

/* A message's TID stands in the body and, at the record's far end, in the MAD. */
static void check_message(const struct rdmatrace_header *header)
{
	const struct rdmatrace_cm_msg *msg = (const void *)(header + 1) + header->conn_size;
	const void *mad = (const void *)msg + le16toh(header->body_size) + header->dev_size;
	uint64_t tid;

	if (le16toh(header->data_size) < 16)
		return;
	memcpy(&tid, mad + 8, sizeof(tid));
	require(be64toh(tid) == le64toh(msg->tid), "a message's two TIDs differ");
}

static void check_record(const struct rdmatrace_header *header)
{
	const struct rdmatrace_gap *gap = (const void *)(header + 1);
	unsigned int type = le16toh(header->type), cpu = le16toh(header->cpu);
	uint64_t *next;

	require(type && type < RDMATRACE_TYPE_END && cpu < CPUS, "bad type or CPU");
	require(le16toh(header->size) == sizeof(*header) + header->conn_size + header->dev_size +
		le16toh(header->body_size) + (le16toh(header->data_size) + 7) / 8 * 8, "bad sizes");
	require(le64toh(header->mono_ns) >= last_ns, "time runs backwards");
	last_ns = le64toh(header->mono_ns);

	if (type == RDMATRACE_HORIZON) {
		overwritten += le64toh(gap->count);
		return;
	}
	if (type >= RDMATRACE_IPOIB_XMIT || (type == RDMATRACE_LOST && gap->packets_only))
		return;
	if (type == RDMATRACE_LOST && gap->why == RDMATRACE_LOST_OVERRUN) {
		lost += le64toh(gap->count);
		return;
	}
	if (type >= RDMATRACE_CM_SEND && type <= RDMATRACE_CM_RECV)
		check_message(header);

	next = &next_seq[cpu][le16toh(header->flags) & RDMATRACE_ERROR];
	require(le64toh(header->seq) >= *next, "a record came twice");
	skipped += le64toh(header->seq) - *next;
	*next = le64toh(header->seq) + 1;
	seen++;
}

/* Returns how many bytes it has used. */
static size_t check_records(const char *bytes, size_t size)
{
	static size_t preamble = sizeof(struct rdmatrace_preamble);
	const struct rdmatrace_header *header;
	size_t at = preamble;

	if (size < preamble)
		return 0;
	require(!preamble || !strcmp(bytes, RDMATRACE_MAGIC), "no preamble");
	preamble = 0;
	for (; at + sizeof(*header) <= size; at += le16toh(header->size)) {
		header = (const void *)bytes + at;
		require(le16toh(header->size) >= sizeof(*header) &&
			le16toh(header->size) <= RDMATRACE_RECORD_MAX, "bad size");
		if (at + le16toh(header->size) > size)
			break;
		check_record(header);
	}
	return at;
}

int main(int argc, char **argv)
{
	static uint64_t words[32 * 1024];
	size_t read_size = argc > 2 ? number(argv[2]) : 65536, filled = 0, used;
	long pause_us = argc > 3 ? number(argv[3]) : 0;
	struct sigaction action = { .sa_handler = stop };
	struct pollfd file = { .events = POLLIN };
	char *bytes = (char *)words;
	sigset_t term, none;

	if (argc < 2 || read_size > sizeof(words) / 2)
		return 2;
	sigemptyset(&none);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	MUST(sigaction(SIGTERM, &action, NULL));
	file.fd = open(argv[1], O_RDONLY | O_NONBLOCK);
	MUST(file.fd < 0);
	MUST(puts("open") < 0 || fflush(stdout));

	for (;;) {
		int last_round = stopping;
		ssize_t got = read(file.fd, bytes + filled, read_size);

		MUST(got < 0 && errno != EAGAIN && errno != EINTR);
		if (!got || (got < 0 && last_round))
			break;
		if (got < 0) {
			sigprocmask(SIG_BLOCK, &term, NULL);
			if (!stopping)
				ppoll(&file, 1, NULL, &none);
			sigprocmask(SIG_UNBLOCK, &term, NULL);
			continue;
		}
		filled += got;
		used = check_records(bytes, filled);
		filled -= used;
		if (used)
			memmove(bytes, bytes + used, filled);
		if (pause_us && !stopping)
			usleep(pause_us);
	}
	require(!filled, "the stream ends inside a record");
	/* A history that was overtaken while we read it can end with a loss. */
	require(stopping ? skipped == lost + overwritten : skipped <= lost + overwritten,
		"the gaps are not those reported");
	printf("seen=%lu lost=%lu overwritten=%lu total=%lu\n", seen, lost, overwritten,
	       seen + lost + overwritten);
	return 0;
}
