/* SPDX-License-Identifier: GPL-2.0 */
/* The module's directory in debugfs. */
#ifndef RDMT_DEBUGFS_H
#define RDMT_DEBUGFS_H

#include "base/base.h"
#include "rdmatrace.h"

extern const struct rdmt_layer rdmt_files_layer;

/* What every binary file starts with: which host, and which load of the module, it is from. */

void rdmt_preamble_fill(struct rdmatrace_preamble *preamble);

/*
 * The `namespaces` file. Records name a network namespace by its inode number, which the kernel
 * gives out again. This says since when each number has stood for its present namespace.
 */

struct dentry;

extern const struct rdmt_layer rdmt_namespaces_layer;

struct dentry;

/* The debugfs files that give events, as text or as records. */

struct dentry;
struct rdmt_merge;

int rdmt_streams_create(struct dentry *dir, struct dentry *raw);
int rdmt_stream_open_history(struct rdmt_merge *merge);

/* The debugfs files that say how things stand now, as text or as records. */

struct dentry;

int rdmt_snapshots_create(struct dentry *dir, struct dentry *raw);

#endif
