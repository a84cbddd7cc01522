/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output that is written in place. */
#ifndef RDMT_OUTPUT_H
#define RDMT_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "format.h"

#define RDMT_OUTPUT_SIZE	(128 * 1024)

struct rdmt_output {
	const char *name;
	int fd;
	struct gzFile_s *gzip;	/* NULL: the bytes are written as they are */
	int error;	/* the errno of the first write that failed; the rest is dropped */
	size_t used;
	char buffer[RDMT_OUTPUT_SIZE];
};

void rdmt_output_init(struct rdmt_output *output, int fd, const char *name);
/* Opens a file of mode 0600, or standard output for "-". Returns false once it has said why. */
bool rdmt_output_create(struct rdmt_output *output, const char *path);

/* From here on each flush writes a whole gzip member, so the file is valid whenever we die. */
void rdmt_output_compress(struct rdmt_output *output);
/* Flushes, and closes the file unless it is a standard one. Returns false if a write failed. */
bool rdmt_output_close(struct rdmt_output *output);

/* Copies at most RDMT_OUTPUT_SIZE bytes into the buffer. */
void rdmt_output_add(struct rdmt_output *output, const void *bytes, size_t size);
/* Reports an error once, and a closed pipe never. */
bool rdmt_output_flush(struct rdmt_output *output);

/* Returns where size bytes may go. Add to `used` what went there. */
static inline char *rdmt_output_reserve(struct rdmt_output *output, size_t size)
{
	if (size > RDMT_OUTPUT_SIZE - output->used)
		rdmt_output_flush(output);
	return output->buffer + output->used;
}

/* Whether a write failed for another reason than that nobody reads any more. */
bool rdmt_output_failed(const struct rdmt_output *output);

/* The layouts of bcc's rdmaucma and of the DTrace script mad.d. */

/* Each returns the length of its text: 0 for an event that the tool did not show. */
size_t rdmt_rdmaucma_heading(char text[RDMT_LINE_MAX]);
size_t rdmt_rdmaucma_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX]);
size_t rdmt_mad_d_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX]);

#endif
