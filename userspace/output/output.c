// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "output/output.h"
#include "util/util.h"

/* After a signal to stop, how long a consumer may take no data. */
#define STALL_MS	2000

void rdmt_output_init(struct rdmt_output *output, int fd, const char *name)
{
	output->name = name;
	output->fd = fd;
	output->gzip = NULL;
	output->error = 0;
	output->used = 0;
}

/* Private data can hold memory keys, so a file that was there before loses its mode too. */
static int create_private(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) && (status.st_mode & 077) &&
	    fchmod(fd, 0600))
		rdmt_report("others can read %s: %s", path, strerror(errno));
	return fd;
}

bool rdmt_output_create(struct rdmt_output *output, const char *path)
{
	if (!strcmp(path, "-"))
		rdmt_output_init(output, STDOUT_FILENO, "standard output");
	else
		rdmt_output_init(output, create_private(path), path);
	if (output->fd >= 0)
		return true;
	output->error = errno;
	rdmt_report("cannot create %s: %s", path, strerror(errno));
	return false;
}

static bool wait_for_room(int fd)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLOUT };

	return poll(&pollfd, 1, rdmt_stop_requested() ? STALL_MS : -1) != 0;
}

static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		/* No further signal will end a write that blocks, so take none that can. */
		bool stopping = rdmt_stop_requested();
		ssize_t written;

		if (stopping && !wait_for_room(fd))
			return EINTR;
		written = write(fd, data, stopping && size > PIPE_BUF ? PIPE_BUF : size);
		if (written < 0 && errno != EINTR && errno != EAGAIN)
			return errno;
		if (written > 0) {
			data += written;
			size -= written;
		}
		if (size && !stopping && !wait_for_room(fd))
			return EINTR;
	}
	return 0;
}

static int write_member(gzFile gzip, const char *data, size_t size)
{
	errno = 0;
	if (size && (!gzwrite(gzip, data, size) || gzflush(gzip, Z_FINISH) != Z_OK))
		return errno ?: EIO;
	return 0;
}

static void note_result(struct rdmt_output *output, int error)
{
	if (output->error)
		return;
	output->error = error;
	if (rdmt_output_failed(output))
		rdmt_report("cannot write to %s: %s", output->name,
			    error == EINTR ? "its reader takes no more" : strerror(error));
}

void rdmt_output_compress(struct rdmt_output *output)
{
	/* The next level would take twice the time, and the reader must keep up with a storm. */
	output->gzip = gzdopen(output->fd, "wb5");
	if (!output->gzip)
		note_result(output, ENOMEM);
}

bool rdmt_output_flush(struct rdmt_output *output)
{
	if (!output->error && output->gzip)
		note_result(output, write_member(output->gzip, output->buffer, output->used));
	else if (!output->error)
		note_result(output, write_all(output->fd, output->buffer, output->used));
	output->used = 0;
	return !output->error;
}

bool rdmt_output_close(struct rdmt_output *output)
{
	rdmt_output_flush(output);
	errno = 0;
	if (output->gzip ? gzclose(output->gzip) != Z_OK :
			   output->fd > STDERR_FILENO && close(output->fd))
		note_result(output, errno ?: EIO);
	output->gzip = NULL;
	output->fd = -1;
	return !rdmt_output_failed(output);
}

bool rdmt_output_failed(const struct rdmt_output *output)
{
	return output->error && output->error != EPIPE;
}

void rdmt_output_add(struct rdmt_output *output, const void *bytes, size_t size)
{
	memcpy(rdmt_output_reserve(output, size), bytes, size);
	output->used += size;
}
