/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out whether kprobes fire. An administrator can switch them off, and they stay attached. */
#ifndef RDMT_SELFTEST_H
#define RDMT_SELFTEST_H

#include "probe.h"

extern struct rdmt_probe rdmt_selftest_probes[];

bool rdmt_kprobes_switched_off(void);

#endif
