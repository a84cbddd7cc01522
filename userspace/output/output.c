// SPDX-License-Identifier: GPL-2.0
/* Writes a buffer to a file or pipe, plain or with gzip, and remembers the first error. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "output/output.h"

/* After a signal to stop, the output is given up once a pipe has stayed full for this long. */
#define STALL_MS	2000

/* Opens a file for its owner alone, even an existing one: private data can hold memory keys. */
static int create_private(const char *path)
{
	int fd = rdmt_create_file(path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fd;
	if (S_ISREG(status.st_mode) && (status.st_mode & 077) && fchmod(fd, 0600))
		rdmt_message("others can read %s: %s", path, strerror(errno));
	return fd;
}

bool rdmt_output_create(struct rdmt_output *output, const char *path)
{
	bool is_stdout = !strcmp(path, "-");

	output->name = is_stdout ? "standard output" : path;
	output->fd = is_stdout ? STDOUT_FILENO : create_private(path);
	output->gzip = NULL;
	output->error = 0;
	output->written = 0;
	output->used = 0;
	if (output->fd >= 0)
		return true;
	output->error = errno;
	if (output->error != output->reported)
		rdmt_message("cannot create %s: %s", path, strerror(errno));
	output->reported = output->error;
	return false;
}

static bool wait_for_room(int fd)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLOUT };

	return poll(&pollfd, 1, rdmt_stop_requested() ? STALL_MS : -1) != 0;
}

/*
 * Returns 0 or an errno, which is EINTR if a pipe stalled after a signal to stop. No second signal
 * would interrupt a blocked write then, so it polls first and writes only what is sure to fit.
 */
static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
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

/* Writes one whole gzip member. Returns 0 or an errno. */
static int write_gzip(gzFile gzip, const char *data, size_t size)
{
	errno = 0;
	if (!gzwrite(gzip, data, size) || gzflush(gzip, Z_FINISH) != Z_OK)
		return errno ?: EIO;
	return 0;
}

static void keep_first_error(struct rdmt_output *output, int error)
{
	if (output->error || !error)
		return;
	output->error = error;
	if (rdmt_output_failed(output) && error != output->reported)
		rdmt_message("cannot write to %s: %s", output->name,
			     error == EINTR ? "its reader takes no more" : strerror(error));
	output->reported = error;
}

void rdmt_output_compress(struct rdmt_output *output)
{
	/* Level 6 would take twice as long as 5, and the reader must keep up with a storm. */
	output->gzip = gzdopen(output->fd, "wb5");
	if (!output->gzip)
		keep_first_error(output, ENOMEM);
}

/* Removes what a failed flush has written, so that the file is valid and can be continued. */
static void cut_back(struct rdmt_output *output)
{
	/* zlib cannot go on after an error, and closes the descriptor with its stream. */
	if (output->gzip) {
		output->fd = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
		gzclose(output->gzip);
		output->gzip = NULL;
	}
	if (!ftruncate(output->fd, output->written))
		lseek(output->fd, output->written, SEEK_SET);
}

bool rdmt_output_flush(struct rdmt_output *output)
{
	size_t size = output->used;

	output->used = 0;
	if (output->error || !size)
		return !output->error;
	keep_first_error(output, output->gzip ? write_gzip(output->gzip, output->buffer, size) :
						write_all(output->fd, output->buffer, size));
	if (output->error) {
		if (output->resumes)
			cut_back(output);
		return false;
	}
	output->written = output->gzip ? gzoffset(output->gzip) : output->written + (off_t)size;
	output->flushes++;
	output->reported = 0;
	return true;
}

void rdmt_output_resume(struct rdmt_output *output)
{
	output->error = 0;
	output->used = 0;
}

bool rdmt_output_close(struct rdmt_output *output)
{
	rdmt_output_flush(output);
	errno = 0;
	if (output->gzip ? gzclose(output->gzip) != Z_OK :
			   output->fd > STDERR_FILENO && close(output->fd))
		keep_first_error(output, errno ?: EIO);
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
