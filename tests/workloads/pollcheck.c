// SPDX-License-Identifier: GPL-2.0
/*
 * Checks O_NONBLOCK, poll and edge-triggered epoll on a file that follows the trace.
 *
 *   pollcheck FILE
 *
 * The machine must be idle; the events are changes to the `events` parameter.
 */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define PATIENCE_MS	30000

static void drain(int fd)
{
	char text[4096];

	while (read(fd, text, sizeof(text)) > 0)
		;
	MUST(errno != EAGAIN);
}

static void make_event(void)
{
	static int odd;
	const char *groups = (odd ^= 1) ? "cma" : "all";
	int fd = open("/sys/module/rdmatrace/parameters/events", O_WRONLY);

	MUST(fd < 0 || write(fd, groups, strlen(groups)) < 0 || close(fd));
}

int main(int argc, char **argv)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct pollfd file = { .events = POLLIN };
	int epoll = epoll_create1(0), round;
	char byte;

	if (argc != 2)
		return 2;
	file.fd = open(argv[1], O_RDONLY | O_NONBLOCK);
	MUST(file.fd < 0 || epoll < 0);

	drain(file.fd);
	MUST(poll(&file, 1, 0) != 0);
	make_event();
	MUST(poll(&file, 1, PATIENCE_MS) != 1);
	MUST(read(file.fd, &byte, 0) != 0);
	MUST(read(file.fd, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1) != -1 ||
	     errno != EFAULT);
	/* The rest of a line is as readable as a new one. */
	MUST(read(file.fd, &byte, 1) != 1 || byte != '2');
	MUST(poll(&file, 1, 0) != 1);
	drain(file.fd);

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, file.fd, &event));
	for (round = 0; round < 3; round++) {
		MUST(epoll_wait(epoll, &event, 1, 0) != 0);
		make_event();
		MUST(epoll_wait(epoll, &event, 1, PATIENCE_MS) != 1);
		drain(file.fd);
	}
	return 0;
}
