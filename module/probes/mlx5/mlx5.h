/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probes on the mlx5 driver. They see what the verbs layer cannot: the firmware's commands and
 * answers, the QPs that processes make with those through DEVX, the memory of their CQs, and the
 * adapter's health. Each command's layout is the firmware's, from <linux/mlx5/mlx5_ifc.h>.
 */
#ifndef RDMT_MLX5_H
#define RDMT_MLX5_H

#include "probes/verbs/verbs.h"

/* adapter.c: which RDMA device each adapter has */

extern const struct rdmt_layer rdmt_mlx5_adapters_layer;
extern const struct rdmt_layer rdmt_mlx5_search_layer;

/* A PCI function or a subfunction. The pointers may be stale, so they serve only as names. */
struct rdmt_adapter {
	const struct device *function;
	const struct ib_device *device;
	const void *events;	/* mlx5_core's private struct that holds its notifiers, or NULL */
	u32 fw_version;		/* made by RDMATRACE_FW_VERSION() */
	u32 only_port;		/* as rdmt_only_port() gives it */
	u32 roce_ports;		/* a bit for each port's number */
};

/* Notes a live mlx5 device that a process is using. */
void rdmt_adapter_note(const struct ib_device *device);
/* These two return false if the adapter is not known, or has no RDMA device. */
bool rdmt_adapter_find(struct rdmt_adapter *adapter, const struct device *function);
/* This one is slow. */
bool rdmt_adapter_find_by_notifier(struct rdmt_adapter *adapter, const void *notifier);

/* command.c: the firmware's commands */

extern const struct rdmt_layer rdmt_mlx5_command_layer;

bool rdmt_mlx5_commands_are_probed(void);

/* A command that is under way. Its sender keeps both buffers until it returns. */
struct rdmt_command {
	const struct device *function;
	const void *in;
	const void *out;
	u32 in_size;
	u32 out_size;
	u16 opcode;
};

/* True if the buffers are as large as these layouts. With DEVX, a process chooses their sizes. */
#define rdmt_command_holds(command, in_type, out_type)	({			\
	const struct rdmt_command *__command = (command);			\
	__command->in_size >= MLX5_ST_SZ_BYTES(in_type) &&			\
	__command->out_size >= MLX5_ST_SZ_BYTES(out_type);			\
})

/* cq.c: the CQs of processes, and their memory. Each function takes a command of that name. */

extern const struct rdmt_layer rdmt_mlx5_cq_layer;

/* These are called after the command has succeeded, or for the last, failed. */
void rdmt_mlx5_umem_created(const struct rdmt_command *command);
void rdmt_mlx5_cq_created(const struct rdmt_command *command);
void rdmt_mlx5_cq_modified(const struct rdmt_command *command);
void rdmt_mlx5_cq_not_destroyed(void);
/* This is called before the command is sent. */
void rdmt_mlx5_cq_destroying(const struct rdmt_command *command);

/* devx.c: the QPs of processes, as the firmware is told of them */

void rdmt_mlx5_qp_created(const struct rdmt_command *command);
void rdmt_mlx5_qp_destroying(const struct rdmt_command *command);
/* Begins the change, and returns true, if the command is a move of a QP through DEVX. */
bool rdmt_devx_begin_change(struct rdmt_change *change, const struct rdmt_command *command);
/* Records an enum ib_event_type of the QP, if that was made through DEVX. */
void rdmt_devx_record_event(const struct device *function, u32 qpn, unsigned int event);

/* health.c: the adapter's events and faults */

extern const struct rdmt_layer rdmt_mlx5_health_layer;

/* Records an event for which rdmt_dev_event_is_fault() holds, if the adapter is known. */
void rdmt_mlx5_record_fault(const struct device *function, enum rdmatrace_dev_change event,
			    u16 code);

#endif
