/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output to a file or pipe, and the line formats of two older tools. */
#ifndef RDMT_OUTPUT_H
#define RDMT_OUTPUT_H

#include "util/util.h"

/* output.c: a buffer that callers format their text into directly. */

#define RDMT_OUTPUT_SIZE	(128 * 1024)

struct rdmt_output {
	const char *name;	/* for messages */
	int fd;
	struct gzFile_s *gzip;	/* NULL: the bytes are written as they are */
	int error;		/* the errno of the first failed write; later output is dropped */
	size_t used;
	char buffer[RDMT_OUTPUT_SIZE];
};

/* Creates a file of mode 0600, or takes standard output for "-". Prints why if it returns false. */
bool rdmt_output_create(struct rdmt_output *output, const char *path);
/* From now on each flush writes a whole gzip member, so a killed reader leaves a valid file. */
void rdmt_output_compress(struct rdmt_output *output);

/* Copies at most RDMT_OUTPUT_SIZE bytes into the buffer. */
void rdmt_output_add(struct rdmt_output *output, const void *bytes, size_t size);
/* Returns false if any write has failed. Prints the first error, unless it is a closed pipe. */
bool rdmt_output_flush(struct rdmt_output *output);

/* Returns room for @size bytes in the buffer. Add to `used` the number that were written there. */
static inline char *rdmt_output_reserve(struct rdmt_output *output, size_t size)
{
	if (size > RDMT_OUTPUT_SIZE - output->used)
		rdmt_output_flush(output);
	return output->buffer + output->used;
}

/* Returns true if a write has failed, for any reason but a closed pipe. */
bool rdmt_output_failed(const struct rdmt_output *output);
/* Flushes, and closes the file unless it is a standard stream. Returns !rdmt_output_failed(). */
bool rdmt_output_close(struct rdmt_output *output);

/* predecessors.c: each returns the length of its text, or 0 for an event that the tool omits. */

size_t rdmt_rdmaucma_heading(char text[RDMT_LINE_MAX]);
size_t rdmt_rdmaucma_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX]);
size_t rdmt_mad_d_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX]);

#endif
