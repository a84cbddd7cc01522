/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the hits that kprobes skipped into `lost` records. */
#ifndef RDMT_MISSED_H
#define RDMT_MISSED_H

#include <linux/types.h>

struct rdmt_probe;

void rdmt_missed_init(void);
void rdmt_missed_report(bool packets);
void rdmt_missed_retire(struct rdmt_probe *probe);
u64 rdmt_missed_total(void);

#endif
