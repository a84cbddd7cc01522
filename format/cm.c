// SPDX-License-Identifier: GPL-2.0
/*
 * The events of ib_cm: its messages, their send completions, and what it tells its consumers.
 *
 * The layouts of the eleven messages come from chapter 12 of the InfiniBand specification.
 * Building the module checks each field's place against the kernel's definition.
 */
#ifdef __KERNEL__
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

/* Redefine the kernel's macros, so that each CM_* field expands to a PLACE() for AT() to check. */
#undef CM_FIELD_BLOC
#undef CM_FIELD8_LOC
#undef CM_FIELD16_LOC
#undef CM_FIELD32_LOC
#undef CM_FIELD64_LOC
#undef CM_FIELD_MLOC
#define CM_FIELD_BLOC(msg, byte, bit, bits) \
	(sizeof(msg) == RDMATRACE_MAD_SIZE ? PLACE(byte, bit, bits) : 0)
#define CM_FIELD_MLOC(msg, byte, bits, ...)	CM_FIELD_BLOC(msg, byte, 0, bits)
#define CM_FIELD8_LOC(msg, byte, bits)		CM_FIELD_BLOC(msg, byte, 0, bits)
#define CM_FIELD16_LOC(msg, byte, bits)		CM_FIELD_BLOC(msg, byte, 0, bits)
#define CM_FIELD32_LOC(msg, byte, bits)		CM_FIELD_BLOC(msg, byte, 0, bits)
#define CM_FIELD64_LOC(msg, byte)		CM_FIELD_BLOC(msg, byte, 0, 64)
#endif

#include "walk.h"

static const struct rdmt_name cm_messages[] = {
	OWN_NAME(REQ, RDMT_CM_REQ),
	OWN_NAME(MRA, RDMT_CM_MRA),
	OWN_NAME(REJ, RDMT_CM_REJ),
	OWN_NAME(REP, RDMT_CM_REP),
	OWN_NAME(RTU, RDMT_CM_RTU),
	OWN_NAME(DREQ, RDMT_CM_DREQ),
	OWN_NAME(DREP, RDMT_CM_DREP),
	OWN_NAME(SIDR_REQ, RDMT_CM_SIDR_REQ),
	OWN_NAME(SIDR_REP, RDMT_CM_SIDR_REP),
	OWN_NAME(LAP, RDMT_CM_LAP),
	OWN_NAME(APR, RDMT_CM_APR),
	OWN_NAME(SAP, 0x1b),
	OWN_NAME(SPR, 0x1c),
};

const struct rdmt_names rdmt_cm_messages = HEX_NAMES(cm_messages);

static const struct rdmt_name cm_states[] = {
	NAME(IB_CM_, IDLE, 0),
	NAME(IB_CM_, LISTEN, 1),
	NAME(IB_CM_, REQ_SENT, 2),
	NAME(IB_CM_, REQ_RCVD, 3),
	NAME(IB_CM_, MRA_REQ_SENT, 4),
	NAME(IB_CM_, MRA_REQ_RCVD, 5),
	NAME(IB_CM_, REP_SENT, 6),
	NAME(IB_CM_, REP_RCVD, 7),
	NAME(IB_CM_, MRA_REP_SENT, 8),
	NAME(IB_CM_, MRA_REP_RCVD, 9),
	NAME(IB_CM_, ESTABLISHED, 10),
	NAME(IB_CM_, DREQ_SENT, 11),
	NAME(IB_CM_, DREQ_RCVD, 12),
	NAME(IB_CM_, TIMEWAIT, 13),
	NAME(IB_CM_, SIDR_REQ_SENT, 14),
	NAME(IB_CM_, SIDR_REQ_RCVD, 15),
};

const struct rdmt_names rdmt_cm_states = NAMES(cm_states);

static const struct rdmt_name cm_events[] = {
	NAME(IB_CM_, REQ_ERROR, 0),
	NAME(IB_CM_, REQ_RECEIVED, 1),
	NAME(IB_CM_, REP_ERROR, 2),
	NAME(IB_CM_, REP_RECEIVED, 3),
	NAME(IB_CM_, RTU_RECEIVED, 4),
	NAME(IB_CM_, USER_ESTABLISHED, 5),
	NAME(IB_CM_, DREQ_ERROR, 6),
	NAME(IB_CM_, DREQ_RECEIVED, 7),
	NAME(IB_CM_, DREP_RECEIVED, 8),
	NAME(IB_CM_, TIMEWAIT_EXIT, 9),
	NAME(IB_CM_, MRA_RECEIVED, 10),
	NAME(IB_CM_, REJ_RECEIVED, 11),
	NAME(IB_CM_, LAP_ERROR, 12),
	NAME(IB_CM_, LAP_RECEIVED, 13),
	NAME(IB_CM_, APR_RECEIVED, 14),
	NAME(IB_CM_, SIDR_REQ_ERROR, 15),
	NAME(IB_CM_, SIDR_REQ_RECEIVED, 16),
	NAME(IB_CM_, SIDR_REP_RECEIVED, 17),
};

const struct rdmt_names rdmt_cm_events = NAMES(cm_events);

static const struct rdmt_name reject_reasons[] = {
	NAME(IB_CM_REJ_, NO_QP, 1),
	NAME(IB_CM_REJ_, NO_EEC, 2),
	NAME(IB_CM_REJ_, NO_RESOURCES, 3),
	NAME(IB_CM_REJ_, TIMEOUT, 4),
	NAME(IB_CM_REJ_, UNSUPPORTED, 5),
	NAME(IB_CM_REJ_, INVALID_COMM_ID, 6),
	NAME(IB_CM_REJ_, INVALID_COMM_INSTANCE, 7),
	NAME(IB_CM_REJ_, INVALID_SERVICE_ID, 8),
	NAME(IB_CM_REJ_, INVALID_TRANSPORT_TYPE, 9),
	NAME(IB_CM_REJ_, STALE_CONN, 10),
	NAME(IB_CM_REJ_, RDC_NOT_EXIST, 11),
	NAME(IB_CM_REJ_, INVALID_GID, 12),
	NAME(IB_CM_REJ_, INVALID_LID, 13),
	NAME(IB_CM_REJ_, INVALID_SL, 14),
	NAME(IB_CM_REJ_, INVALID_TRAFFIC_CLASS, 15),
	NAME(IB_CM_REJ_, INVALID_HOP_LIMIT, 16),
	NAME(IB_CM_REJ_, INVALID_PACKET_RATE, 17),
	NAME(IB_CM_REJ_, INVALID_ALT_GID, 18),
	NAME(IB_CM_REJ_, INVALID_ALT_LID, 19),
	NAME(IB_CM_REJ_, INVALID_ALT_SL, 20),
	NAME(IB_CM_REJ_, INVALID_ALT_TRAFFIC_CLASS, 21),
	NAME(IB_CM_REJ_, INVALID_ALT_HOP_LIMIT, 22),
	NAME(IB_CM_REJ_, INVALID_ALT_PACKET_RATE, 23),
	NAME(IB_CM_REJ_, PORT_CM_REDIRECT, 24),
	NAME(IB_CM_REJ_, PORT_REDIRECT, 25),
	NAME(IB_CM_REJ_, INVALID_MTU, 26),
	NAME(IB_CM_REJ_, INSUFFICIENT_RESP_RESOURCES, 27),
	NAME(IB_CM_REJ_, CONSUMER_DEFINED, 28),
	NAME(IB_CM_REJ_, INVALID_RNR_RETRY, 29),
	NAME(IB_CM_REJ_, DUPLICATE_LOCAL_COMM_ID, 30),
	NAME(IB_CM_REJ_, INVALID_CLASS_VERSION, 31),
	NAME(IB_CM_REJ_, INVALID_FLOW_LABEL, 32),
	NAME(IB_CM_REJ_, INVALID_ALT_FLOW_LABEL, 33),
	NAME(IB_CM_REJ_, VENDOR_OPTION_NOT_SUPPORTED, 35),
};

const struct rdmt_names rdmt_reject_reasons = NAMES(reject_reasons);

static const struct rdmt_name sidr_statuses[] = {
	NAME(IB_SIDR_, SUCCESS, 0),
	NAME(IB_SIDR_, UNSUPPORTED, 1),
	NAME(IB_SIDR_, REJECT, 2),
	NAME(IB_SIDR_, NO_QP, 3),
	NAME(IB_SIDR_, REDIRECT, 4),
	NAME(IB_SIDR_, UNSUPPORTED_VERSION, 5),
};

const struct rdmt_names rdmt_sidr_statuses = NAMES(sidr_statuses);

static const struct rdmt_name apr_status_rows[] = {
	NAME(IB_CM_APR_, SUCCESS, 0),
	NAME(IB_CM_APR_, INVALID_COMM_ID, 1),
	NAME(IB_CM_APR_, UNSUPPORTED, 2),
	NAME(IB_CM_APR_, REJECT, 3),
	NAME(IB_CM_APR_, REDIRECT, 4),
	NAME(IB_CM_APR_, IS_CURRENT, 5),
	NAME(IB_CM_APR_, INVALID_QPN_EECN, 6),
	NAME(IB_CM_APR_, INVALID_LID, 7),
	NAME(IB_CM_APR_, INVALID_GID, 8),
	NAME(IB_CM_APR_, INVALID_FLOW_LABEL, 9),
	NAME(IB_CM_APR_, INVALID_TCLASS, 10),
	NAME(IB_CM_APR_, INVALID_HOP_LIMIT, 11),
	NAME(IB_CM_APR_, INVALID_PACKET_RATE, 12),
	NAME(IB_CM_APR_, INVALID_SL, 13),
};

static const struct rdmt_names apr_statuses = NAMES(apr_status_rows);

/* The layout of each message. */

/* The place of the kernel's field CM_@name. Bytes count from the end of the MAD's common header. */
#define AT(name, byte, bit, bits)	CHECKED(PLACE(byte, bit, bits), CM_##name)
#define FIELD(key, kind, name, byte, bit, bits) \
	{ RDMT_STR_INIT(key), NULL, AT(name, byte, bit, bits), RDMT_FIELD_##kind }
#define ENUM(key, names, name, byte, bit, bits) \
	{ RDMT_STR_INIT(key), &(names), AT(name, byte, bit, bits), RDMT_FIELD_ENUM }

/* Offsets in the IP header that rdma_cm puts before a request's private data; see annex A11. */
enum {
	IP_CM_VERSION		= 0,
	IP_CM_IP_VERSION	= 1,	/* the upper 4 bits */
	IP_CM_SPORT		= 2,
	IP_CM_SRC		= 4,
	IP_CM_DST		= 20,
	IP_CM_SIZE		= 36,
	IP_CM_IPV4_PADDING	= 12,
};

/* A request has that header if its service id is 0x0000000001, an IP protocol and a port. */
#define IP_CM_SERVICE_PREFIX	0x01
/* A request in the port space RDMA_PS_IPOIB has it too, though its service id lacks that prefix. */
#define IPOIB_PORT_SPACE	0x0002

static const struct rdmt_name transport_rows[] = {
	OWN_NAME(RC, 0), OWN_NAME(UC, 1), OWN_NAME(RD, 2), OWN_NAME(EXTENDED, 3),
};

static const struct rdmt_names transports = NAMES(transport_rows);

static const struct rdmt_name mra_subject_rows[] = {
	OWN_NAME(REQ, 0), OWN_NAME(REP, 1), OWN_NAME(LAP, 2),
};

static const struct rdmt_names mra_subjects = NAMES(mra_subject_rows);

static const struct rdmt_name rej_subject_rows[] = {
	OWN_NAME(REQ, 0), OWN_NAME(REP, 1), OWN_NAME(OTHER, 2),
};

static const struct rdmt_names rej_subjects = NAMES(rej_subject_rows);

static const struct rdmt_field req[] = {
	FIELD("local_comm_id", HEX, REQ_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("vendor_id", HEX, REQ_VENDOR_ID, 5, 0, 24),
	FIELD("service_id", HEX64, REQ_SERVICE_ID, 8, 0, 64),
	FIELD("local_ca_guid", HEX64, REQ_LOCAL_CA_GUID, 16, 0, 64),
	FIELD("local_qkey", HEX, REQ_LOCAL_Q_KEY, 28, 0, 32),
	FIELD("local_qpn", UINT, REQ_LOCAL_QPN, 32, 0, 24),
	FIELD("responder_resources", UINT, REQ_RESPONDER_RESOURCES, 35, 0, 8),
	FIELD("local_eecn", UINT, REQ_LOCAL_EECN, 36, 0, 24),
	FIELD("initiator_depth", UINT, REQ_INITIATOR_DEPTH, 39, 0, 8),
	FIELD("remote_eecn", UINT, REQ_REMOTE_EECN, 40, 0, 24),
	FIELD("remote_response_timeout", UINT, REQ_REMOTE_CM_RESPONSE_TIMEOUT, 43, 0, 5),
	FIELD("remote_response_timeout_us", US, REQ_REMOTE_CM_RESPONSE_TIMEOUT, 43, 0, 5),
	ENUM("transport", transports, REQ_TRANSPORT_SERVICE_TYPE, 43, 5, 2),
	FIELD("flow_control", UINT, REQ_END_TO_END_FLOW_CONTROL, 43, 7, 1),
	FIELD("starting_psn", HEX, REQ_STARTING_PSN, 44, 0, 24),
	FIELD("local_response_timeout", UINT, REQ_LOCAL_CM_RESPONSE_TIMEOUT, 47, 0, 5),
	FIELD("local_response_timeout_us", US, REQ_LOCAL_CM_RESPONSE_TIMEOUT, 47, 0, 5),
	FIELD("retry_count", UINT, REQ_RETRY_COUNT, 47, 5, 3),
	FIELD("pkey", HEX, REQ_PARTITION_KEY, 48, 0, 16),
	FIELD("mtu_code", UINT, REQ_PATH_PACKET_PAYLOAD_MTU, 50, 0, 4),
	FIELD("mtu", MTU, REQ_PATH_PACKET_PAYLOAD_MTU, 50, 0, 4),
	FIELD("rdc_exists", UINT, REQ_RDC_EXISTS, 50, 4, 1),
	FIELD("rnr_retry_count", UINT, REQ_RNR_RETRY_COUNT, 50, 5, 3),
	FIELD("max_cm_retries", UINT, REQ_MAX_CM_RETRIES, 51, 0, 4),
	FIELD("srq", UINT, REQ_SRQ, 51, 4, 1),
	FIELD("extended_transport", UINT, REQ_EXTENDED_TRANSPORT_TYPE, 51, 5, 3),
	FIELD("primary_local_lid", UINT, REQ_PRIMARY_LOCAL_PORT_LID, 52, 0, 16),
	FIELD("primary_remote_lid", UINT, REQ_PRIMARY_REMOTE_PORT_LID, 54, 0, 16),
	FIELD("primary_local_gid", GID, REQ_PRIMARY_LOCAL_PORT_GID, 56, 0, 128),
	FIELD("primary_remote_gid", GID, REQ_PRIMARY_REMOTE_PORT_GID, 72, 0, 128),
	FIELD("primary_flow_label", HEX, REQ_PRIMARY_FLOW_LABEL, 88, 0, 20),
	ENUM("primary_rate", rdmt_rates, REQ_PRIMARY_PACKET_RATE, 91, 2, 6),
	FIELD("primary_traffic_class", UINT, REQ_PRIMARY_TRAFFIC_CLASS, 92, 0, 8),
	FIELD("primary_hop_limit", UINT, REQ_PRIMARY_HOP_LIMIT, 93, 0, 8),
	FIELD("primary_sl", UINT, REQ_PRIMARY_SL, 94, 0, 4),
	FIELD("primary_subnet_local", UINT, REQ_PRIMARY_SUBNET_LOCAL, 94, 4, 1),
	FIELD("primary_ack_timeout", UINT, REQ_PRIMARY_LOCAL_ACK_TIMEOUT, 95, 0, 5),
	FIELD("primary_ack_timeout_us", ACK_US, REQ_PRIMARY_LOCAL_ACK_TIMEOUT, 95, 0, 5),
	FIELD("alternate_local_lid", UINT, REQ_ALTERNATE_LOCAL_PORT_LID, 96, 0, 16),
	FIELD("alternate_remote_lid", UINT, REQ_ALTERNATE_REMOTE_PORT_LID, 98, 0, 16),
	FIELD("alternate_local_gid", GID, REQ_ALTERNATE_LOCAL_PORT_GID, 100, 0, 128),
	FIELD("alternate_remote_gid", GID, REQ_ALTERNATE_REMOTE_PORT_GID, 116, 0, 128),
	FIELD("alternate_flow_label", HEX, REQ_ALTERNATE_FLOW_LABEL, 132, 0, 20),
	ENUM("alternate_rate", rdmt_rates, REQ_ALTERNATE_PACKET_RATE, 135, 2, 6),
	FIELD("alternate_traffic_class", UINT, REQ_ALTERNATE_TRAFFIC_CLASS, 136, 0, 8),
	FIELD("alternate_hop_limit", UINT, REQ_ALTERNATE_HOP_LIMIT, 137, 0, 8),
	FIELD("alternate_sl", UINT, REQ_ALTERNATE_SL, 138, 0, 4),
	FIELD("alternate_subnet_local", UINT, REQ_ALTERNATE_SUBNET_LOCAL, 138, 4, 1),
	FIELD("alternate_ack_timeout", UINT, REQ_ALTERNATE_LOCAL_ACK_TIMEOUT, 139, 0, 5),
	FIELD("alternate_ack_timeout_us", ACK_US, REQ_ALTERNATE_LOCAL_ACK_TIMEOUT, 139, 0, 5),
	FIELD("sap_supported", UINT, REQ_SAP_SUPPORTED, 139, 5, 1),
};

static const struct rdmt_field mra[] = {
	FIELD("local_comm_id", HEX, MRA_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, MRA_REMOTE_COMM_ID, 4, 0, 32),
	ENUM("message_mraed", mra_subjects, MRA_MESSAGE_MRAED, 8, 0, 2),
	FIELD("service_timeout", UINT, MRA_SERVICE_TIMEOUT, 9, 0, 5),
	FIELD("service_timeout_us", US, MRA_SERVICE_TIMEOUT, 9, 0, 5),
};

static const struct rdmt_field rej[] = {
	FIELD("local_comm_id", HEX, REJ_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, REJ_REMOTE_COMM_ID, 4, 0, 32),
	ENUM("message_rejected", rej_subjects, REJ_MESSAGE_REJECTED, 8, 0, 2),
	FIELD("info_length", UINT, REJ_REJECTED_INFO_LENGTH, 9, 0, 7),
	ENUM("reason", rdmt_reject_reasons, REJ_REASON, 10, 0, 16),
	FIELD("reason_code", UINT, REJ_REASON, 10, 0, 16),
	FIELD("ari", BYTES, REJ_ARI, 12, 0, 576),
};

static const struct rdmt_field rep[] = {
	FIELD("local_comm_id", HEX, REP_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, REP_REMOTE_COMM_ID, 4, 0, 32),
	FIELD("local_qkey", HEX, REP_LOCAL_Q_KEY, 8, 0, 32),
	FIELD("local_qpn", UINT, REP_LOCAL_QPN, 12, 0, 24),
	FIELD("local_eecn", UINT, REP_LOCAL_EE_CONTEXT_NUMBER, 16, 0, 24),
	FIELD("starting_psn", HEX, REP_STARTING_PSN, 20, 0, 24),
	FIELD("responder_resources", UINT, REP_RESPONDER_RESOURCES, 24, 0, 8),
	FIELD("initiator_depth", UINT, REP_INITIATOR_DEPTH, 25, 0, 8),
	FIELD("target_ack_delay", UINT, REP_TARGET_ACK_DELAY, 26, 0, 5),
	FIELD("target_ack_delay_us", US, REP_TARGET_ACK_DELAY, 26, 0, 5),
	FIELD("failover_accepted", UINT, REP_FAILOVER_ACCEPTED, 26, 5, 2),
	FIELD("flow_control", UINT, REP_END_TO_END_FLOW_CONTROL, 26, 7, 1),
	FIELD("rnr_retry_count", UINT, REP_RNR_RETRY_COUNT, 27, 0, 3),
	FIELD("srq", UINT, REP_SRQ, 27, 3, 1),
	FIELD("local_ca_guid", HEX64, REP_LOCAL_CA_GUID, 28, 0, 64),
};

static const struct rdmt_field rtu[] = {
	FIELD("local_comm_id", HEX, RTU_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, RTU_REMOTE_COMM_ID, 4, 0, 32),
};

static const struct rdmt_field dreq[] = {
	FIELD("local_comm_id", HEX, DREQ_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, DREQ_REMOTE_COMM_ID, 4, 0, 32),
	FIELD("remote_qpn_eecn", UINT, DREQ_REMOTE_QPN_EECN, 8, 0, 24),
};

static const struct rdmt_field drep[] = {
	FIELD("local_comm_id", HEX, DREP_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, DREP_REMOTE_COMM_ID, 4, 0, 32),
};

static const struct rdmt_field sidr_req[] = {
	FIELD("request_id", HEX, SIDR_REQ_REQUESTID, 0, 0, 32),
	FIELD("pkey", HEX, SIDR_REQ_PARTITION_KEY, 4, 0, 16),
	FIELD("service_id", HEX64, SIDR_REQ_SERVICEID, 8, 0, 64),
};

static const struct rdmt_field sidr_rep[] = {
	FIELD("request_id", HEX, SIDR_REP_REQUESTID, 0, 0, 32),
	ENUM("sidr_status", rdmt_sidr_statuses, SIDR_REP_STATUS, 4, 0, 8),
	FIELD("info_length", UINT, SIDR_REP_ADDITIONAL_INFORMATION_LENGTH, 5, 0, 8),
	FIELD("service_qpn", UINT, SIDR_REP_QPN, 8, 0, 24),
	FIELD("service_id", HEX64, SIDR_REP_SERVICEID, 12, 0, 64),
	FIELD("qkey", HEX, SIDR_REP_Q_KEY, 20, 0, 32),
	FIELD("info", BYTES, SIDR_REP_ADDITIONAL_INFORMATION, 24, 0, 576),
};

static const struct rdmt_field lap[] = {
	FIELD("local_comm_id", HEX, LAP_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, LAP_REMOTE_COMM_ID, 4, 0, 32),
	FIELD("remote_qpn_eecn", UINT, LAP_REMOTE_QPN_EECN, 12, 0, 24),
	FIELD("remote_response_timeout", UINT, LAP_REMOTE_CM_RESPONSE_TIMEOUT, 15, 0, 5),
	FIELD("remote_response_timeout_us", US, LAP_REMOTE_CM_RESPONSE_TIMEOUT, 15, 0, 5),
	FIELD("alternate_local_lid", UINT, LAP_ALTERNATE_LOCAL_PORT_LID, 20, 0, 16),
	FIELD("alternate_remote_lid", UINT, LAP_ALTERNATE_REMOTE_PORT_LID, 22, 0, 16),
	FIELD("alternate_local_gid", GID, LAP_ALTERNATE_LOCAL_PORT_GID, 24, 0, 128),
	FIELD("alternate_remote_gid", GID, LAP_ALTERNATE_REMOTE_PORT_GID, 40, 0, 128),
	FIELD("alternate_flow_label", HEX, LAP_ALTERNATE_FLOW_LABEL, 56, 0, 20),
	FIELD("alternate_traffic_class", UINT, LAP_ALTERNATE_TRAFFIC_CLASS, 59, 0, 8),
	FIELD("alternate_hop_limit", UINT, LAP_ALTERNATE_HOP_LIMIT, 60, 0, 8),
	ENUM("alternate_rate", rdmt_rates, LAP_ALTERNATE_PACKET_RATE, 61, 2, 6),
	FIELD("alternate_sl", UINT, LAP_ALTERNATE_SL, 62, 0, 4),
	FIELD("alternate_subnet_local", UINT, LAP_ALTERNATE_SUBNET_LOCAL, 62, 4, 1),
	FIELD("alternate_ack_timeout", UINT, LAP_ALTERNATE_LOCAL_ACK_TIMEOUT, 63, 0, 5),
	FIELD("alternate_ack_timeout_us", ACK_US, LAP_ALTERNATE_LOCAL_ACK_TIMEOUT, 63, 0, 5),
};

static const struct rdmt_field apr[] = {
	FIELD("local_comm_id", HEX, APR_LOCAL_COMM_ID, 0, 0, 32),
	FIELD("remote_comm_id", HEX, APR_REMOTE_COMM_ID, 4, 0, 32),
	FIELD("info_length", UINT, APR_ADDITIONAL_INFORMATION_LENGTH, 8, 0, 8),
	ENUM("apr_status", apr_statuses, APR_AR_STATUS, 9, 0, 8),
	FIELD("info", BYTES, APR_ADDITIONAL_INFORMATION, 12, 0, 576),
};

struct message {
	struct rdmt_layout_table layout;
	__u32 private_data;	/* its PLACE(); it runs to the end of the MAD */
};

#define MESSAGE(fields, name, byte, size) \
	{ LAYOUT(fields), AT(name##_PRIVATE_DATA, byte, 0, (size) * 8) }

/* The rows are in the order of the messages' attribute ids. */
static const struct message messages[] = {
	MESSAGE(req, REQ, 140, 92),
	MESSAGE(mra, MRA, 10, 222),
	MESSAGE(rej, REJ, 84, 148),
	MESSAGE(rep, REP, 36, 196),
	MESSAGE(rtu, RTU, 8, 224),
	MESSAGE(dreq, DREQ, 12, 220),
	MESSAGE(drep, DREP, 8, 224),
	MESSAGE(sidr_req, SIDR_REQ, 16, 216),
	MESSAGE(sidr_rep, SIDR_REP, 96, 136),
	MESSAGE(lap, LAP, 64, 168),
	MESSAGE(apr, APR, 84, 148),
};

static const struct message *message_of(struct rdmt_bytes mad)
{
	unsigned int index = rdmt_be16(mad, RDMT_MAD_ATTR_ID) - RDMT_CM_REQ;

	return index < ARRAY_SIZE(messages) ? &messages[index] : NULL;
}

static struct rdmt_bytes rest_of_mad(struct rdmt_bytes mad, unsigned int offset)
{
	return rdmt_slice(mad, offset, RDMATRACE_MAD_SIZE - offset);
}

static struct rdmt_bytes whole_private_data(const struct message *message, struct rdmt_bytes mad)
{
	return rest_of_mad(mad, RDMATRACE_MAD_HDR_SIZE + PLACE_BYTE(message->private_data));
}

/*
 * Returns true if the private data begins with rdma_cm's IP header. The service id alone does not
 * tell, because AF_IB uses the same ids without the header; so check the header's two versions
 * too.
 */
static bool has_ip_header(struct rdmt_bytes mad, struct rdmt_bytes private_data)
{
	unsigned int attr_id = rdmt_be16(mad, RDMT_MAD_ATTR_ID);
	__u64 service_id = rdmt_be64(mad, RDMT_REQ_SERVICE_ID);
	__u8 ip_version = rdmt_byte(private_data, IP_CM_IP_VERSION) >> 4;

	if (attr_id != RDMT_CM_REQ && attr_id != RDMT_CM_SIDR_REQ)
		return false;
	if (service_id >> 24 != IP_CM_SERVICE_PREFIX && service_id >> 16 != IPOIB_PORT_SPACE)
		return false;
	return !rdmt_byte(private_data, IP_CM_VERSION) && (ip_version == 4 || ip_version == 6);
}

struct rdmt_bytes rdmt_cm_private_data(struct rdmt_bytes mad)
{
	const struct message *message = message_of(mad);
	struct rdmt_bytes data;

	if (!message)
		return rdmt_slice(mad, 0, 0);
	data = whole_private_data(message, mad);
	return has_ip_header(mad, data) ? rdmt_slice(data, IP_CM_SIZE, data.size) : data;
}

#ifndef __KERNEL__
void rdmt_cm_request_addresses(struct rdmatrace_conn *conn, struct rdmt_bytes mad, bool received)
{
	const struct message *message = message_of(mad);
	struct rdmt_bytes header = message ? whole_private_data(message, mad) : mad;
	__u8 *from = received ? conn->dst : conn->src, *to = received ? conn->src : conn->dst;

	if (message && has_ip_header(mad, header)) {
		bool ipv4 = rdmt_byte(header, IP_CM_IP_VERSION) >> 4 == 4;
		unsigned int padding = ipv4 ? IP_CM_IPV4_PADDING : 0;
		__le16 from_port = cpu_to_le16(rdmt_be16(header, IP_CM_SPORT));
		__le16 to_port = cpu_to_le16(rdmt_be64(mad, RDMT_REQ_SERVICE_ID) & 0xffff);

		rdmt_copy_gid(from, rdmt_slice(header, IP_CM_SRC + padding, 16 - padding), 0);
		rdmt_copy_gid(to, rdmt_slice(header, IP_CM_DST + padding, 16 - padding), 0);
		conn->sport = received ? to_port : from_port;
		conn->dport = received ? from_port : to_port;
		conn->src_family = ipv4 ? RDMATRACE_AF_INET : RDMATRACE_AF_INET6;
	} else if (rdmt_be16(mad, RDMT_MAD_ATTR_ID) == RDMT_CM_REQ) {
		rdmt_copy_gid(from, mad, RDMT_REQ_LOCAL_GID);
		rdmt_copy_gid(to, mad, RDMT_REQ_REMOTE_GID);
		conn->src_family = RDMATRACE_AF_GID;
	}
	conn->dst_family = conn->src_family;
}
#endif

static void put_ip_header(struct rdmt_sink *sink, struct rdmt_bytes mad, struct rdmt_bytes header)
{
	__u8 ip_version = rdmt_byte(header, IP_CM_IP_VERSION) >> 4;
	enum rdmatrace_family family = ip_version == 4 ? RDMATRACE_AF_INET : RDMATRACE_AF_INET6;
	unsigned int padding = ip_version == 4 ? IP_CM_IPV4_PADDING : 0;
	__u8 addr[16];

	rdmt_put_uint(sink, KEY("ip_version"), ip_version);
	rdmt_copy_gid(addr, header, IP_CM_SRC + padding);
	rdmt_put_addr(sink, KEY("ip_src"), family, addr);
	rdmt_put_uint(sink, KEY("ip_sport"), rdmt_be16(header, IP_CM_SPORT));
	rdmt_copy_gid(addr, header, IP_CM_DST + padding);
	rdmt_put_addr(sink, KEY("ip_dst"), family, addr);
	rdmt_put_uint(sink, KEY("ip_dport"), rdmt_be64(mad, RDMT_REQ_SERVICE_ID) & 0xffff);
	rdmt_put_hex(sink, KEY("port_space"), rdmt_be64(mad, RDMT_REQ_SERVICE_ID) >> 16);
}

/*
 * In a REP or SIDR_REP the vendor id is split over several reserved bytes, so no row can hold it.
 */
static void put_split_vendor_id(struct rdmt_sink *sink, unsigned int attr_id,
				struct rdmt_bytes body)
{
	if (attr_id == RDMT_CM_REP)
		rdmt_put_hex(sink, KEY("vendor_id"),
			     rdmt_byte(body, PLACE_BYTE(AT(REP_VENDOR_ID_H, 15, 0, 8))) << 16 |
			     rdmt_byte(body, PLACE_BYTE(AT(REP_VENDOR_ID_M, 19, 0, 8))) << 8 |
			     rdmt_byte(body, PLACE_BYTE(AT(REP_VENDOR_ID_L, 23, 0, 8))));
	else if (attr_id == RDMT_CM_SIDR_REP)
		rdmt_put_hex(sink, KEY("vendor_id"),
			     rdmt_be16(body, PLACE_BYTE(AT(SIDR_REP_VENDOR_ID_H, 6, 0, 16))) << 8 |
			     rdmt_byte(body, PLACE_BYTE(AT(SIDR_REP_VENDOR_ID_L, 11, 0, 8))));
}

void rdmt_put_cm_body(struct rdmt_sink *sink, struct rdmt_bytes mad)
{
	struct rdmt_bytes data, body = rest_of_mad(mad, RDMATRACE_MAD_HDR_SIZE);
	const struct message *message = message_of(mad);

	if (!message)
		return;
	rdmt_open_object(sink, KEY("body"));
	rdmt_put_fields(sink, &message->layout, body);
	put_split_vendor_id(sink, rdmt_be16(mad, RDMT_MAD_ATTR_ID), body);
	rdmt_put_hex(sink, KEY("attr_mod"), rdmt_be32(mad, RDMT_MAD_ATTR_MOD));
	data = whole_private_data(message, mad);
	if (has_ip_header(mad, data))
		put_ip_header(sink, mad, data);
	data = rdmt_cm_private_data(mad);
	if (data.size)
		rdmt_put_bytes(sink, KEY("private_data"), data);
	rdmt_close_object(sink);
}

/* The events. */

/* Puts the fields with which the lines of all messages and of their completions begin. */
static void put_common_fields(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int attr_id = le16_to_cpu(msg->attr_id);
	bool request = attr_id == RDMT_CM_REQ || attr_id == RDMT_CM_SIDR_REQ;

	rdmt_put_main(sink, KEY("msg"), &rdmt_cm_messages, attr_id);
	/* An arriving request has no rdma_cm id yet, so show its addresses. */
	if (request && event->type == RDMATRACE_CM_RECV)
		rdmt_put_who(sink, event, RDMT_PUT_WHO);
	else
		rdmt_put_subject(sink, event);
	rdmt_put_comm_ids(sink, le32_to_cpu(msg->local_id), le32_to_cpu(msg->remote_id));
	/* A request's transaction id is how people find it in the peer's trace. */
	if (rdmt_wants_all(sink) || request)
		rdmt_put_hex64(sink, KEY("tid"), le64_to_cpu(msg->tid));
}

static void put_senders_qpn(struct rdmt_sink *sink, const struct rdmt_event *event,
			    unsigned int offset)
{
	__u32 qpn = rdmt_be32(rdmt_event_data(event), offset) >> 8;

	if (event->type == RDMATRACE_CM_RECV)
		rdmt_put_remote_qpn(sink, qpn);
	else
		rdmt_put_qpn(sink, qpn);
}

/* Puts the few fields of a message that a brief line shows. */
static void put_brief_fields(struct rdmt_sink *sink, const struct rdmt_event *event,
			     unsigned int attr_id)
{
	struct rdmt_bytes mad = rdmt_event_data(event);

	switch (attr_id) {
	case RDMT_CM_REQ:
		put_senders_qpn(sink, event, RDMT_REQ_QPN);
		rdmt_put_mtu(sink, rdmt_byte(mad, RDMT_REQ_MTU) >> 4);
		break;
	case RDMT_CM_REP:
		put_senders_qpn(sink, event, RDMT_REP_QPN);
		break;
	case RDMT_CM_MRA:
		rdmt_put_uint(sink, KEY("service_timeout_us"),
			      rdmt_timeout_us(rdmt_byte(mad, RDMT_MRA_TIMEOUT) >> 3));
		break;
	case RDMT_CM_REJ:
		rdmt_put_reason(sink, rdmt_be16(mad, RDMT_REJ_REASON));
		break;
	case RDMT_CM_SIDR_REP:
		rdmt_put_enum(sink, KEY("sidr_status"), &rdmt_sidr_statuses,
			      rdmt_byte(mad, RDMT_SIDR_REP_STATUS));
		break;
	default:
		break;
	}
}

void rdmt_walk_cm_msg(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;
	unsigned int attr_id = le16_to_cpu(msg->attr_id);
	struct rdmt_bytes mad = rdmt_event_data(event);

	put_common_fields(sink, event);
	/* Without its MAD, a record knows nothing of what the message said. */
	if (mad.size)
		put_brief_fields(sink, event, attr_id);
	if (event->type == RDMATRACE_CM_RESEND)
		rdmt_put_retries(sink, msg->retries);
	if (msg->duplicate)
		rdmt_put_bool(sink, KEY("duplicate"), true);
	if (event->type == RDMATRACE_CM_RECV && (msg->wc_status || rdmt_wants_all(sink)))
		rdmt_put_enum(sink, KEY("wc_status"), &rdmt_wc_statuses, msg->wc_status);
	if (rdmt_wants_all(sink) || attr_id == RDMT_CM_REJ)
		rdmt_put_private_data(sink, event->conn, attr_id, rdmt_cm_private_data(mad));
	if (!rdmt_wants_all(sink))
		return;

	if (msg->timeout_ms) {
		rdmt_put_uint(sink, KEY("timeout_ms"), le32_to_cpu(msg->timeout_ms));
		if (event->type == RDMATRACE_CM_SEND)
			rdmt_put_uint(sink, KEY("max_retries"), msg->retries);
	}
	rdmt_put_cm_body(sink, mad);
}

void rdmt_walk_cm_sent(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *msg = event->body;

	put_common_fields(sink, event);
	rdmt_put_enum(sink, KEY("wc_status"), &rdmt_wc_statuses, msg->wc_status);
	if (msg->cm_state || rdmt_wants_all(sink))
		rdmt_put_enum(sink, KEY("cm_state"), &rdmt_cm_states, msg->cm_state);
	if (msg->retries || rdmt_wants_all(sink))
		rdmt_put_retries(sink, msg->retries);
}

void rdmt_sign_cm_msg(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_msg *body = event->body;
	struct rdmt_bytes mad = rdmt_event_data(event);
	__u32 message = le16_to_cpu(body->attr_id), code = 0;

	if (message == RDMT_CM_REJ)
		code = rdmt_be16(mad, RDMT_REJ_REASON);
	else if (message == RDMT_CM_SIDR_REP)
		code = rdmt_byte(mad, RDMT_SIDR_REP_STATUS);
	rdmt_sign(signature, message, code, body->wc_status);
	if (code)
		signature->detail = rdmt_cm_private_data(mad);
}

void rdmt_walk_cm_event(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_event *cm = event->body;

	rdmt_put_main(sink, KEY("event"), &rdmt_cm_events, le32_to_cpu(cm->event));
	rdmt_put_subject(sink, event);
	rdmt_put_comm_ids(sink, le32_to_cpu(cm->local_id), le32_to_cpu(cm->remote_id));
	rdmt_put_enum(sink, KEY("cm_state"), &rdmt_cm_states, le32_to_cpu(cm->cm_state));
}

void rdmt_sign_cm_event(struct rdmt_signature *signature, const struct rdmt_event *event)
{
	const struct rdmatrace_cm_event *cm = event->body;

	rdmt_sign(signature, le32_to_cpu(cm->event), 0, 0);
}
