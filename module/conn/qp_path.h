/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a QP's addresses into its path, and gives them to its end. */
#ifndef RDMT_QP_PATH_H
#define RDMT_QP_PATH_H

#include "format.h"

struct ib_gid_attr;

/* Adds the source GID that a QP points at, with its type and interface. The QP may be gone. */
void rdmt_path_read_source(struct rdmatrace_path *path, const struct ib_gid_attr *const *pointer);

/* These give an end its GIDs as addresses, or none if the path has none. */
void rdmt_path_name_source(struct rdmatrace_conn *info, const struct rdmatrace_path *path);
void rdmt_path_name_peer(struct rdmatrace_conn *info, const struct rdmatrace_path *path,
			 const u8 dgid[16]);

#endif
