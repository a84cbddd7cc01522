// SPDX-License-Identifier: GPL-2.0
/*
 * Records what goes wrong with an adapter itself: its firmware, its PCIe link, its cable and its
 * temperature. Its events also tell of the QPs that were made through DEVX.
 */
#include <linux/mlx5/driver.h>
#include <linux/pci.h>

#include "probes/mlx5/mlx5.h"

/* The driver keeps these out of its public headers. */
enum { MODULE_UNPLUGGED = 2, MODULE_ERROR = 3, MODULE_FIELD_MASK = 0xf };
enum { SENSOR_PCI_UNREADABLE = 1, SENSOR_PCI_OFFLINE = 2 };

void rdmt_mlx5_record_fault(const struct device *function, enum rdmatrace_dev_change event,
			    u16 code)
{
	const struct rdmatrace_dev_event body = {
		.event = cpu_to_le32(event), .code = cpu_to_le16(code),
	};
	char dev[RDMATRACE_DEV_LEN];
	struct rdmt_adapter adapter;

	if (rdmt_adapter_find(&adapter, function))
		rdmt_record_dev_event(NULL, rdmt_device_name_lookup(adapter.device, dev), 0, &body);
}

/* The adapter's events. mlx5_core has a notifier for each kind, called as (notifier, type, eqe). */

static void record_fault_at(const void *notifier, enum rdmatrace_dev_change event, u16 code)
{
	struct rdmt_adapter adapter;

	if (rdmt_adapter_find_by_notifier(&adapter, notifier))
		rdmt_mlx5_record_fault(adapter.function, event, code);
}

/* Returns the enum ib_event_type for an event that breaks a QP, or else 0. */
static unsigned int qp_error_of(const struct mlx5_eqe *eqe)
{
	/* Receive and send queues of their own get these events too, and have other numbers. */
	if (eqe->data.qp_srq.type != MLX5_EVENT_QUEUE_TYPE_QP)
		return 0;
	switch (eqe->type) {
	case MLX5_EVENT_TYPE_WQ_CATAS_ERROR:
		return IB_EVENT_QP_FATAL;
	case MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR:
		return IB_EVENT_QP_REQ_ERR;
	case MLX5_EVENT_TYPE_WQ_ACCESS_ERROR:
		return IB_EVENT_QP_ACCESS_ERR;
	default:
		return 0;
	}
}

static int on_queue_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct mlx5_eqe *eqe = rdmt_argument(regs, 2);
	unsigned int event = qp_error_of(eqe);
	struct rdmt_adapter adapter;

	if (event && rdmt_adapter_find_by_notifier(&adapter, rdmt_argument(regs, 0)))
		rdmt_devx_record_event(adapter.function,
				       be32_to_cpu(eqe->data.qp_srq.qp_srq_n) & 0xffffff, event);
	return 0;
}

static int on_cable_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct mlx5_eqe *eqe = rdmt_argument(regs, 2);
	u8 status = eqe->data.port_module.module_status & MODULE_FIELD_MASK;

	if (status == MODULE_UNPLUGGED)
		record_fault_at(rdmt_argument(regs, 0), RDMATRACE_CABLE_UNPLUGGED, 0);
	else if (status == MODULE_ERROR)
		record_fault_at(rdmt_argument(regs, 0), RDMATRACE_CABLE_ERROR,
				eqe->data.port_module.error_type & MODULE_FIELD_MASK);
	return 0;
}

static int on_heat_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct mlx5_eqe *eqe = rdmt_argument(regs, 2);
	bool is_of_chip = be64_to_cpu(eqe->data.temp_warning.sensor_warning_lsb) & 1;

	record_fault_at(rdmt_argument(regs, 0), RDMATRACE_OVERHEATED,
			is_of_chip ? RDMATRACE_HOT_CHIP : RDMATRACE_HOT_MODULE);
	return 0;
}

/*
 * The driver's health poll. It hands what it finds to one of two work items. A vendor's options can
 * move those within the adapter's struct; then we read no known function, and record nothing.
 */

static void record_health(const struct mlx5_core_health *health, u32 sensor)
{
	const struct mlx5_core_dev *dev = container_of(health, struct mlx5_core_dev, priv.health);
	const struct device *function;
	u8 syndrome;

	if (!rdmt_peek(&function, &dev->device) || !rdmt_peek(&syndrome, &health->synd))
		return;
	/* Whatever is read from an adapter that has left the bus is all ones. */
	if (sensor == SENSOR_PCI_UNREADABLE || sensor == SENSOR_PCI_OFFLINE || syndrome == U8_MAX)
		rdmt_mlx5_record_fault(function, RDMATRACE_PCIE_ERROR,
				       RDMATRACE_SENSOR(sensor ?: SENSOR_PCI_UNREADABLE));
	else if (syndrome == MLX5_INITIAL_SEG_HEALTH_SYNDROME_HIGH_TEMP_ERR)
		rdmt_mlx5_record_fault(function, RDMATRACE_OVERHEATED, RDMATRACE_HOT_FATAL);
	else
		rdmt_mlx5_record_fault(function, RDMATRACE_FIRMWARE_FAULT,
				       syndrome || !sensor ? syndrome : RDMATRACE_SENSOR(sensor));
}

/* The firmware reports a syndrome, or has stopped counting. The adapter may still work. */
static int on_report(struct kprobe *probe, struct pt_regs *regs)
{
	const struct work_struct *work = rdmt_argument(regs, 0);

	record_health(container_of(work, struct mlx5_core_health, report_work), /* sensor= */ 0);
	return 0;
}

/* The driver is about to give the adapter up, and to reset it if it can. */
static int on_fatal_report(struct kprobe *probe, struct pt_regs *regs)
{
	const struct work_struct *work = rdmt_argument(regs, 0);
	const struct mlx5_core_health *health = container_of(work, struct mlx5_core_health,
							     fatal_report_work);
	u32 sensor;

	if (rdmt_peek(&sensor, &health->fatal_error))
		record_health(health, sensor);
	return 0;
}

/*
 * Sees mlx5_pci_err_detected(pci_dev, state). The PCI core calls that for an uncorrected error of
 * the adapter, or of any bridge above it.
 */
static int on_pci_error(struct kprobe *probe, struct pt_regs *regs)
{
	const struct pci_dev *function = rdmt_argument(regs, 0);

	rdmt_mlx5_record_fault(&function->dev, RDMATRACE_PCIE_ERROR,
			       regs_get_kernel_argument(regs, 1));
	return 0;
}

#define NEAR_EVENTS	.neighbour = "mlx5_events_init"

/* All of these are static, but their addresses are taken, so they keep their arguments. */
static struct rdmt_probe health_probes[] = {
	/* Closing a QP with an SRQ raises an event too, often while that close's probe runs. */
	{ RDMT_MLX5_CORE, "forward_event", "dev.event(devx-qps)", .on_call = on_queue_event,
	  .misses_are_routine = true, NEAR_EVENTS },
	{ RDMT_MLX5_CORE, "port_module", "dev.event(cable)", .on_call = on_cable_event,
	  NEAR_EVENTS },
	{ RDMT_MLX5_CORE, "temp_warn", "dev.event(heat)", .on_call = on_heat_event, NEAR_EVENTS },
	{ RDMT_MLX5_CORE, "mlx5_fw_reporter_err_work", "dev.event(firmware)",
	  .on_call = on_report },
	{ RDMT_MLX5_CORE, "mlx5_fw_fatal_reporter_err_work", "dev.event(firmware)",
	  .on_call = on_fatal_report },
	{ RDMT_MLX5_CORE, "mlx5_pci_err_detected", "dev.event(pcie)", .on_call = on_pci_error },
};

const struct rdmt_layer rdmt_mlx5_health_layer = { RDMT_PROBES(health_probes) };
