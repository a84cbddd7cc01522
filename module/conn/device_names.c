// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers the names of devices for the ends that have no id. Such an end keeps its device's
 * address, but that must not be dereferenced, because the device may be gone.
 */
#include <rdma/ib_verbs.h>

#include "base/base.h"
#include "conn/conn.h"

#define DEVICES	400

static struct rdmt_cache names;

void rdmt_device_name_save(const struct ib_device *device)
{
	char name[RDMATRACE_DEV_LEN];

	if (rdmt_peek(&name, &device->name))
		rdmt_cache_put(&names, device, name);
}

void rdmt_device_name_forget(const struct ib_device *device)
{
	rdmt_cache_forget(&names, device);
}

const char *rdmt_device_name_lookup(const struct ib_device *device, char name[RDMATRACE_DEV_LEN])
{
	return device && rdmt_cache_get(&names, device, name) ? name : NULL;
}

const struct rdmt_layer rdmt_device_names_layer = {
	RDMT_CACHE(names, DEVICES, RDMATRACE_DEV_LEN),
};
