/* SPDX-License-Identifier: GPL-2.0 */
/* The module's files in debugfs. docs/events.md describes them for users. */
#ifndef RDMT_DEBUGFS_H
#define RDMT_DEBUGFS_H

#include "base/base.h"
#include "rdmatrace.h"

struct rdmt_merge;

/* files.c: creates all files, and prints `status` and `namespaces` */

extern const struct rdmt_layer rdmt_files_layer;
extern const struct rdmt_layer rdmt_namespaces_layer;

/* Fills in the start of a binary file, which names the host and this load of the module. */
void rdmt_preamble_fill(struct rdmatrace_preamble *preamble);

/* stream.c: the files that give events */

/* Creates the text files in @dir, and the binary ones in @raw. */
int rdmt_streams_create(struct dentry *dir, struct dentry *raw);
/* Starts a merge at the history's oldest records. The caller frees it with rdmt_merge_free(). */
int rdmt_stream_open_history(struct rdmt_merge *merge);

/* snapshot.c: the files that list what is open now */

/* Creates the text file in @dir, and the binary one in @raw. */
int rdmt_snapshots_create(struct dentry *dir, struct dentry *raw);

#endif
