// SPDX-License-Identifier: GPL-2.0
/*
 * Tells a kernel consumer's error recovery from a close on purpose. Both end in rdma_disconnect(),
 * and look the same on the wire. But recovery runs as a work item of its own, and the name of that
 * item's function says why it closes. So no probe on the consumer is needed.
 */
#include <linux/sunrpc/xprt.h>
#include <linux/workqueue.h>

#include "probes/cma/cma.h"

static const struct {
	const char *function;
	enum rdmatrace_recovery recovery;
} recoveries[] = {
	{ "nvme_rdma_error_recovery_work", RDMATRACE_RECOVERY_RESET },
	{ "nvme_rdma_reconnect_ctrl_work", RDMATRACE_RECOVERY_RECONNECT },
	{ "nvmet_fatal_error_handler", RDMATRACE_RECOVERY_FATAL },
	/* An NVMe command times out while its controller is being set up or shut down. */
	{ "blk_mq_timeout_work", RDMATRACE_RECOVERY_TIMEOUT },
	{ "iscsi_cleanup_conn_work_fn", RDMATRACE_RECOVERY_RESET },
	{ "xprt_autoclose", RDMATRACE_RECOVERY_UNANSWERED },
};

/* NFS closes an idle transport from the same work item, but only if no RPC awaits its reply. */
static bool has_unanswered_rpcs(const struct work_struct *work)
{
	const struct rpc_xprt *xprt = container_of(work, struct rpc_xprt, task_cleanup);
	struct rb_root waiting;

	return rdmt_peek(&waiting, &xprt->recv_queue) && !RB_EMPTY_ROOT(&waiting);
}

/* A work item may have freed itself by now, so it is read with rdmt_peek(). */
enum rdmatrace_recovery rdmt_current_recovery(void)
{
	const struct work_struct *work = current_work();
	enum rdmatrace_recovery recovery = RDMATRACE_RECOVERY_NONE;
	work_func_t function;
	char name[48];
	size_t i;

	if (!work || !rdmt_peek(&function, &work->func))
		return RDMATRACE_RECOVERY_NONE;
	/* The name can be followed by a compiler's suffix, and by that of its module. */
	snprintf(name, sizeof(name), "%ps", function);
	for (i = 0; i < ARRAY_SIZE(recoveries); i++)
		if (str_has_prefix(name, recoveries[i].function))
			recovery = recoveries[i].recovery;
	if (recovery == RDMATRACE_RECOVERY_UNANSWERED && !has_unanswered_rpcs(work))
		return RDMATRACE_RECOVERY_NONE;
	return recovery;
}
