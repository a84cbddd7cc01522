/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMT_PROVENANCE_H
#define RDMT_PROVENANCE_H

struct module;

/* Says why the module (NULL: built-in code) may not match our headers, or returns NULL. */
const char *rdmt_provenance_mismatch(const struct module *module);

#endif
