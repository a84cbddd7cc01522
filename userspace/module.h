/* SPDX-License-Identifier: GPL-2.0 */
/* The loaded module's files. When one cannot be opened, these say what to do. */
#ifndef RDMT_MODULE_H
#define RDMT_MODULE_H

#include <stdio.h>

#include "options.h"

/* The binary stream that the options ask for, or -1. */
int rdmt_module_open_stream(const struct rdmt_options *options);
FILE *rdmt_module_open_status(void);

#endif
