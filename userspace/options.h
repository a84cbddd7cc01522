/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, checked. */
#ifndef RDMT_OPTIONS_H
#define RDMT_OPTIONS_H

#include "filter.h"

enum rdmt_action {
	RDMT_ACTION_TRACE,
	RDMT_ACTION_CONNS,
	RDMT_ACTION_STATUS,
};

enum rdmt_layout {
	RDMT_LAYOUT_OWN,
	RDMT_LAYOUT_RDMAUCMA,
	RDMT_LAYOUT_MAD_D,
};

struct rdmt_rotation {
	__u64 file_size;	/* 0: one file, of any size */
	__u32 files;		/* 0: keep all */
};

struct rdmt_options {
	enum rdmt_action action;

	/* What to read: captures if there are any, or else the module. */
	const char **captures;
	size_t capture_count;
	bool history;		/* start with the history */
	bool follow;		/* go on with new events */
	char **command;		/* or NULL */
	bool packets;
	bool sg;
	__u32 snaplen;		/* 0: not given */
	bool snaplen_all;	/* as much as the module keeps */

	struct rdmt_filter *filter;
	__u64 count;		/* 0: no limit */

	bool print;
	bool json;
	bool verbose;
	bool color;
	enum rdmt_layout layout;
	const char *save_path;	/* or NULL */
	struct rdmt_rotation rotation;
};

/* Exits after --help, --version and wrong usage. */
void rdmt_options_parse(struct rdmt_options *options, int argc, char **argv);
void rdmt_options_free(struct rdmt_options *options);

/* The actions. Each returns the exit status. */
int rdmt_trace_main(const struct rdmt_options *options);
int rdmt_conns_main(const struct rdmt_options *options);
int rdmt_status_main(void);

void rdmt_print_help(void);

#endif
