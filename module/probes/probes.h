/* SPDX-License-Identifier: GPL-2.0 */
/* What all probes need to name the device and port of an event. */
#ifndef RDMT_PROBES_H
#define RDMT_PROBES_H

#include <rdma/ib_verbs.h>

#include "rdmatrace.h"

static_assert(IB_DEVICE_NAME_MAX == RDMATRACE_DEV_LEN);

/* The number of the device's port if it has only one, or else 0, which means unknown. */
static inline u32 rdmt_only_port(const struct ib_device *device)
{
	return device->phys_port_cnt == 1 ? rdma_start_port(device) : 0;
}

#endif
