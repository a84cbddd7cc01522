// SPDX-License-Identifier: GPL-2.0
/*
 * rdmatrace records what the kernel's RDMA stack does, so that a failure can be explained
 * afterwards. This file lists the module's layers, and starts and stops them. docs/architecture.md
 * is the guide to the rest.
 */
#include <linux/mm.h>
#include <linux/module.h>

#include "attach/attach.h"
#include "base/base.h"
#include "conn/conn.h"
#include "cq/cq.h"
#include "debugfs/debugfs.h"
#include "probes/cm/cm.h"
#include "probes/cma/cma.h"
#include "probes/ipoib/ipoib.h"
#include "probes/mad/mad.h"
#include "probes/mlx5/mlx5.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"

/* The layers start in this order, and stop in the reverse order. */
static const struct rdmt_layer *const layers[] = {
	&rdmt_directory_layer,

	/* The buffers, tables and caches that the probes write to. */
	&rdmt_cgroups_layer,
	&rdmt_recorder_layer,
	&rdmt_conn_table_layer,
	&rdmt_qp_table_layer,
	&rdmt_cq_table_layer,
	&rdmt_storms_layer,
	&rdmt_shortage_layer,
	&rdmt_device_names_layer,
	&rdmt_crossing_layer,
	&rdmt_missed_layer,
	&rdmt_kprobe_switch_layer,
	&rdmt_probe_status_layer,
	/*
	 * Existing network namespaces count as created when this starts. No probe may record before
	 * that, or a reader would assign the record to an earlier namespace with the same number.
	 */
	&rdmt_namespaces_layer,

	/* The probes. None is attached yet, so each layer can set up what its handlers need. */
	&rdmt_signals_layer,
	&rdmt_cma_id_layer,
	&rdmt_cma_event_layer,
	&rdmt_cma_call_layer,
	&rdmt_mad_post_layer,
	&rdmt_cm_msg_layer,
	&rdmt_cm_event_layer,
	&rdmt_cm_drop_layer,
	&rdmt_umad_layer,
	&rdmt_sa_layer,
	&rdmt_port_lids_layer,
	&rdmt_qp_failure_layer,
	&rdmt_qp_destroy_layer,
	&rdmt_qp_modify_layer,
	&rdmt_qp_error_layer,
	&rdmt_completions_layer,
	&rdmt_device_layer,
	&rdmt_call_retry_layer,
	&rdmt_call_notes_layer,
	&rdmt_call_layer,
	&rdmt_gid_layer,
	&rdmt_mlx5_adapters_layer,
	&rdmt_mlx5_cq_layer,
	&rdmt_mlx5_command_layer,
	&rdmt_mlx5_health_layer,
	&rdmt_ipoib_link_layer,
	&rdmt_ipoib_packet_layer,
	&rdmt_ipoib_driver_layer,

	/* This attaches all the probes above. From here on, their handlers run. */
	&rdmt_attach_layer,
	/*
	 * This lists the IPoIB interfaces, but only if the layer above has found ib_ipoib usable.
	 * It can also attach to ib_ipoib, which is safe only while that layer watches for unloads.
	 */
	&rdmt_ipoib_netdev_layer,
	/* This finds the adapters that are older than we are. The probes see all later ones. */
	&rdmt_mlx5_search_layer,

	/* Users can reach the files and the `events` parameter, so these start last. */
	&rdmt_files_layer,
	&rdmt_events_param_layer,
	NULL
};

static int __init rdmatrace_init(void)
{
	struct rdmt_costs costs = {
		.ram = (u64)totalram_pages() * PAGE_SIZE,
		.cpus = num_present_cpus(),
		.per_id = RDMT_CONN_MEMORY,
		.per_qp = RDMT_QP_MEMORY + rdmt_cq_memory_per_qp(),
	};
	int err;

	err = rdmt_check_kernel_release();
	if (err)
		return err;

	rdmt_layers = layers;
	rdmt_probes_collect();
	costs.probes = rdmt_probes_memory_max();
	err = rdmt_budget_init(&costs);
	if (err)
		return err;
	return rdmt_layers_start();
}

static void __exit rdmatrace_exit(void)
{
	rdmt_layers_stop();
}

module_init(rdmatrace_init);
module_exit(rdmatrace_exit);
MODULE_DESCRIPTION("Flight recorder for RDMA connections, management datagrams and IPoIB");
MODULE_VERSION(RDMT_VERSION);
MODULE_LICENSE("GPL");
