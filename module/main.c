// SPDX-License-Identifier: GPL-2.0
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "budget.h"
#include "conn.h"
#include "missed.h"
#include "probes/ipoib.h"
#include "probes/probes.h"
#include "selftest.h"
#include "status.h"
#include "stream.h"

static unsigned int buffer_kb;
module_param(buffer_kb, uint, 0444);
MODULE_PARM_DESC(buffer_kb, "KiB of history per CPU (default: by RAM and CPUs)");

static unsigned int max_ids;
module_param(max_ids, uint, 0444);
MODULE_PARM_DESC(max_ids, "rdma_cm ids that can be followed at once (default: by RAM)");

static struct rdmt_probe *const probe_sets[] = {
	rdmt_selftest_probes,
	rdmt_cma_probes,
	rdmt_cma_call_probes,
	rdmt_mad_probes,
	rdmt_cm_msg_probes,
	rdmt_cm_event_probes,
	rdmt_refusal_probes,
	rdmt_umad_probes,
	rdmt_sa_probes,
	rdmt_qp_probes,
	rdmt_device_probes,
	rdmt_ipoib_event_probes,
	rdmt_ipoib_packet_probes,
	rdmt_ipoib_driver_probes,
};

static struct dentry *directory;

static bool __init in_bounds(const char *name, unsigned int value, unsigned int low,
			     unsigned int high)
{
	if (value >= low && value <= high)
		return true;
	pr_err("%s must be from %u to %u, not %u\n", name, low, high, value);
	return false;
}

static int __init settle_parameters(void)
{
	u64 ram = (u64)totalram_pages() * PAGE_SIZE;

	buffer_kb = buffer_kb ?:
		    rdmt_budget_buffer_kb(ram, num_present_cpus(), rdmt_probes_memory_max());
	max_ids = max_ids ?: rdmt_budget_ids(ram);
	if (!in_bounds("buffer_kb", buffer_kb, RDMT_BUFFER_KB_MIN, RDMT_BUFFER_KB_MAX) ||
	    !in_bounds("max_ids", max_ids, RDMT_IDS_MIN, RDMT_IDS_MAX))
		return -EINVAL;
	buffer_kb = round_down(buffer_kb, RDMT_BLOCK_SIZE / 1024);
	return 0;
}

static int __init create_files(void)
{
	int err;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = PTR_ERR_OR_ZERO(directory) ?: rdmt_status_create(directory) ?:
	      rdmt_streams_create(directory);
	if (err) {
		pr_err("cannot create the files in debugfs: %pe\n", ERR_PTR(err));
		debugfs_remove(directory);
	}
	return err;
}

static int __init rdmatrace_init(void)
{
	int err;

	rdmt_ipoib_driver_probes_init();
	rdmt_probes_init(probe_sets, ARRAY_SIZE(probe_sets));
	err = settle_parameters();
	if (err)
		return err;
	err = rdmt_recorder_init(buffer_kb);
	if (err)
		return err;
	err = rdmt_conns_init(max_ids);
	if (err)
		goto exit_recorder;
	err = rdmt_umad_init();
	if (err)
		goto exit_conns;
	err = rdmt_ipoib_links_init();
	if (err)
		goto exit_umad;
	rdmt_missed_init();
	err = rdmt_targets_init();
	if (err)
		goto exit_links;
	err = rdmt_ipoib_interfaces_init();
	if (err)
		goto exit_targets;
	err = create_files();
	if (err)
		goto exit_interfaces;
	rdmt_groups_announce_changes(true);
	return 0;

exit_interfaces:
	rdmt_ipoib_interfaces_exit();
exit_targets:
	rdmt_targets_exit();
exit_links:
	rdmt_ipoib_links_exit();
exit_umad:
	rdmt_umad_exit();
exit_conns:
	rdmt_conns_exit();
exit_recorder:
	rdmt_recorder_exit();
	return err;
}

static void __exit rdmatrace_exit(void)
{
	rdmt_groups_announce_changes(false);
	debugfs_remove(directory);
	rdmt_ipoib_interfaces_exit();
	rdmt_targets_exit();
	rdmt_ipoib_links_exit();
	rdmt_umad_exit();
	rdmt_conns_exit();
	rdmt_recorder_exit();
}

module_init(rdmatrace_init);
module_exit(rdmatrace_exit);
MODULE_DESCRIPTION("Flight recorder for RDMA connections, management datagrams and IPoIB");
MODULE_VERSION(RDMT_VERSION);
MODULE_LICENSE("GPL");
