// SPDX-License-Identifier: GPL-2.0
/* What events say about mlx5's firmware: its commands and answers, and the adapter's faults. */
#include "walk.h"

/* The commands that verbs and the driver's routine work send, named as in dmesg. */
static const struct rdmt_name firmware_commands[] = {
	OWN_NAME(QUERY_HCA_CAP, 0x100),
	OWN_NAME(MANAGE_PAGES, 0x108),
	OWN_NAME(CREATE_MKEY, 0x200),
	OWN_NAME(DESTROY_MKEY, 0x202),
	OWN_NAME(CREATE_CQ, 0x400),
	OWN_NAME(DESTROY_CQ, 0x401),
	OWN_NAME(MODIFY_CQ, 0x403),
	OWN_NAME(CREATE_QP, 0x500),
	OWN_NAME(DESTROY_QP, 0x501),
	OWN_NAME(RST2INIT_QP, 0x502),
	OWN_NAME(INIT2RTR_QP, 0x503),
	OWN_NAME(RTR2RTS_QP, 0x504),
	OWN_NAME(RTS2RTS_QP, 0x505),
	OWN_NAME(SQERR2RTS_QP, 0x506),
	OWN_NAME(2ERR_QP, 0x507),
	OWN_NAME(2RST_QP, 0x50a),
	OWN_NAME(QUERY_QP, 0x50b),
	OWN_NAME(INIT2INIT_QP, 0x50e),
	OWN_NAME(CREATE_SRQ, 0x700),
	OWN_NAME(CREATE_XRC_SRQ, 0x705),
	OWN_NAME(CREATE_DCT, 0x710),
	OWN_NAME(CREATE_XRQ, 0x717),
	OWN_NAME(QUERY_VPORT_COUNTER, 0x770),
	OWN_NAME(QUERY_Q_COUNTER, 0x773),
	OWN_NAME(ALLOC_PD, 0x800),
	OWN_NAME(DEALLOC_PD, 0x801),
	OWN_NAME(ALLOC_UAR, 0x802),
	OWN_NAME(ACCESS_REG, 0x805),
	OWN_NAME(ATTACH_TO_MCG, 0x806),
	OWN_NAME(ALLOC_XRCD, 0x80e),
	OWN_NAME(ALLOC_TRANSPORT_DOMAIN, 0x816),
	OWN_NAME(CREATE_RMP, 0x90c),
	OWN_NAME(CREATE_UCTX, 0xa04),
	OWN_NAME(CREATE_UMEM, 0xa08),
};

const struct rdmt_names rdmt_firmware_commands = HEX_NAMES(firmware_commands);

/* A DEVX call has its opcode even if the kernel refuses it, and the firmware never sees it. */
struct rdmt_firmware_answer rdmt_answer_of_call(const struct rdmatrace_verbs_call *call)
{
	if (!call->status && !rdmt_call_has(call, RDMATRACE_CALL_NO_ANSWER))
		return (struct rdmt_firmware_answer){};
	return (struct rdmt_firmware_answer){
		le32_to_cpu(call->syndrome), le32_to_cpu(call->fw_version),
		le16_to_cpu(call->opcode), call->status,
	};
}

struct rdmt_firmware_answer rdmt_answer_of_change(const struct rdmatrace_qp_modify *change)
{
	return (struct rdmt_firmware_answer){
		le32_to_cpu(change->syndrome), le32_to_cpu(change->fw_version),
		le16_to_cpu(change->fw_opcode), change->fw_status,
	};
}

char *rdmt_text_fw_version(char *at, __u32 version)
{
	at = rdmt_text_uint(at, version >> 24);
	*at++ = '.';
	at = rdmt_text_uint(at, version >> 16 & 0xff);
	*at++ = '.';
	return rdmt_text_uint(at, version & 0xffff);
}

void rdmt_put_firmware(struct rdmt_sink *sink, struct rdmt_firmware_answer answer)
{
	char version[sizeof("255.255.65535") + RDMT_TEXT_SLACK];

	if (!answer.opcode)
		return;
	rdmt_put_enum(sink, KEY("fw_command"), &rdmt_firmware_commands, answer.opcode);
	if (answer.status) {
		rdmt_put_hex(sink, KEY("fw_status"), answer.status);
		rdmt_put_hex(sink, KEY("syndrome"), answer.syndrome);
	} else {
		rdmt_put_bool(sink, KEY("fw_silent"), true);
	}
	if (answer.version)
		rdmt_put_name(sink, KEY("fw_version"), version,
			      rdmt_text_fw_version(version, answer.version) - version);
}

/* The firmware's health syndromes. With 0, it has only stopped counting up its health counter. */
static const struct rdmt_name firmware_faults[] = {
	OWN_NAME(NO_HEARTBEAT, 0x00),
	OWN_NAME(FW_INTERNAL_ERR, 0x01),
	OWN_NAME(DEAD_IRISC, 0x07),
	OWN_NAME(HW_FATAL_ERR, 0x08),
	OWN_NAME(FW_CRC_ERR, 0x09),
	OWN_NAME(ICM_FETCH_PCI_ERR, 0x0a),
	OWN_NAME(ICM_PAGE_ERR, 0x0b),
	OWN_NAME(ASYNC_EQ_OVERRUN, 0x0c),
	OWN_NAME(EQ_IN_ERR, 0x0d),
	OWN_NAME(EQ_INVALID, 0x0e),
	OWN_NAME(FFSER_ERR, 0x0f),
	OWN_NAME(ICM_PCI_POISONED, 0x12),
	OWN_NAME(NIC_DISABLED, RDMATRACE_SENSOR(3)),
	OWN_NAME(BEING_RESET, RDMATRACE_SENSOR(4)),
	OWN_NAME(NEEDS_RESET, RDMATRACE_SENSOR(5)),
};

static const struct rdmt_name cable_faults[] = {
	OWN_NAME(POWER_BUDGET_EXCEEDED, 0),
	OWN_NAME(LONG_RANGE_UNSUPPORTED, 1),
	OWN_NAME(BUS_STUCK, 2),
	OWN_NAME(NO_EEPROM, 3),
	OWN_NAME(PART_NUMBER_REFUSED, 4),
	OWN_NAME(UNKNOWN_IDENTIFIER, 5),
	OWN_NAME(HIGH_TEMPERATURE, 6),
	OWN_NAME(BAD_CABLE, 7),
	OWN_NAME(SLOT_POWER_EXCEEDED, 12),
};

static const struct rdmt_name hot_parts[] = {
	OWN_NAME(CHIP, RDMATRACE_HOT_CHIP),
	OWN_NAME(MODULE, RDMATRACE_HOT_MODULE),
	OWN_NAME(CRITICAL, RDMATRACE_HOT_FATAL),
};

static const struct rdmt_name pcie_faults[] = {
	OWN_NAME(NON_FATAL, 1),
	OWN_NAME(FROZEN, 2),
	OWN_NAME(PERMANENT, 3),
	OWN_NAME(UNREADABLE, RDMATRACE_SENSOR(1)),
	OWN_NAME(OFFLINE, RDMATRACE_SENSOR(2)),
};

const struct rdmt_names *rdmt_fault_names(unsigned int event)
{
	static const struct rdmt_names firmware = NAMES(firmware_faults);
	static const struct rdmt_names cable = NAMES(cable_faults);
	static const struct rdmt_names heat = NAMES(hot_parts);
	static const struct rdmt_names pcie = NAMES(pcie_faults);

	switch (event) {
	case RDMATRACE_FIRMWARE_FAULT:
		return &firmware;
	case RDMATRACE_COMMAND_TIMEOUT:
		return &rdmt_firmware_commands;
	case RDMATRACE_CABLE_ERROR:
		return &cable;
	case RDMATRACE_OVERHEATED:
		return &heat;
	case RDMATRACE_PCIE_ERROR:
		return &pcie;
	default:
		return NULL;
	}
}
