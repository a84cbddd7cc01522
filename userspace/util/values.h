/* SPDX-License-Identifier: GPL-2.0 */
/* The values of options, as people type them. A wrong one is a usage error. */
#ifndef RDMT_UTIL_VALUES_H
#define RDMT_UTIL_VALUES_H

#include "format.h"

/* Decimal, or hexadecimal after "0x". */
bool rdmt_parse_number(const char *text, __u64 *value);
__u64 rdmt_option_number(const char *option, const char *text, __u64 min, __u64 max);
/* In millions of bytes, unless it has a unit. */
__u64 rdmt_option_size(const char *option, const char *text);
/* Returns the index of the choice, in a list that ends with NULL. */
unsigned int rdmt_option_choice(const char *option, const char *text, const char *const choices[]);

#endif
