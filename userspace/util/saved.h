/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture says about how it was saved: with which filters, and after which other files. */
#ifndef RDMT_UTIL_SAVED_H
#define RDMT_UTIL_SAVED_H

#include "format.h"

#define RDMT_FILTERS_MAX	512

/* The filters that records have passed through. */
struct rdmt_filters {
	unsigned int omissions;		/* enum rdmt_omission */
	char text[RDMT_FILTERS_MAX];	/* the options, in printable ASCII; it is only for people */
};

struct rdmt_saved {
	const struct rdmt_filters *filters;	/* NULL: none */
	__u64 series;		/* the same in all files of one rotation; 0: it was not rotated */
	__u64 earlier;		/* how many records the series had before these */
};

/* Adds to the text. What does not fit becomes "...". */
void rdmt_filters_append(struct rdmt_filters *filters, const char *separator, const char *text);
/* Returns a lasting copy of both together. Either may be NULL, and so is the result if both are. */
const struct rdmt_filters *rdmt_filters_join(const struct rdmt_filters *first,
					     const struct rdmt_filters *then);

/* A capture keeps this text at the end of its source's description. */
#define RDMT_SAVED_MAX	(RDMT_FILTERS_MAX + 128)
size_t rdmt_saved_describe(const struct rdmt_saved *saved, char text[RDMT_SAVED_MAX]);
/* Takes the whole description, which is untrusted. */
struct rdmt_saved rdmt_saved_parse(const char *text, size_t size);

#endif
