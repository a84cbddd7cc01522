// SPDX-License-Identifier: GPL-2.0
/* The subnet administrator's path and multicast member records. */
#include "walk.h"

#define FIELD(key, kind, byte, bit, bits) \
	{ RDMT_STR_INIT(key), NULL, PLACE(byte, bit, bits), RDMT_FIELD_##kind }
#define RATE(byte, bit, bits) \
	{ RDMT_STR_INIT("rate"), &rdmt_rates, PLACE(byte, bit, bits), RDMT_FIELD_ENUM }

static const struct rdmt_field path_fields[] = {
	FIELD("service_id", HEX64, 0, 0, 64),
	FIELD("dgid", GID, 8, 0, 128),
	FIELD("sgid", GID, 24, 0, 128),
	FIELD("dlid", UINT, 40, 0, 16),
	FIELD("slid", UINT, 42, 0, 16),
	FIELD("raw_traffic", UINT, 44, 0, 1),
	FIELD("flow_label", HEX, 44, 4, 20),
	FIELD("hop_limit", UINT, 47, 0, 8),
	FIELD("traffic_class", UINT, 48, 0, 8),
	FIELD("reversible", UINT, 49, 0, 1),
	FIELD("numb_path", UINT, 49, 1, 7),
	FIELD("pkey", HEX, 50, 0, 16),
	FIELD("qos_class", UINT, 52, 0, 12),
	FIELD("sl", UINT, 53, 4, 4),
	FIELD("mtu_selector", UINT, 54, 0, 2),
	FIELD("mtu_code", UINT, 54, 2, 6),
	FIELD("mtu", MTU, 54, 2, 6),
	FIELD("rate_selector", UINT, 55, 0, 2),
	RATE(55, 2, 6),
	FIELD("packet_life_time_selector", UINT, 56, 0, 2),
	FIELD("packet_life_time", UINT, 56, 2, 6),
	FIELD("packet_life_time_us", US, 56, 2, 6),
	FIELD("preference", UINT, 57, 0, 8),
};

static const struct rdmt_field member_fields[] = {
	FIELD("mgid", GID, 0, 0, 128),
	FIELD("port_gid", GID, 16, 0, 128),
	FIELD("qkey", HEX, 32, 0, 32),
	FIELD("mlid", HEX, 36, 0, 16),
	FIELD("mtu_selector", UINT, 38, 0, 2),
	FIELD("mtu_code", UINT, 38, 2, 6),
	FIELD("mtu", MTU, 38, 2, 6),
	FIELD("traffic_class", UINT, 39, 0, 8),
	FIELD("pkey", HEX, 40, 0, 16),
	FIELD("rate_selector", UINT, 42, 0, 2),
	RATE(42, 2, 6),
	FIELD("packet_life_time_selector", UINT, 43, 0, 2),
	FIELD("packet_life_time", UINT, 43, 2, 6),
	FIELD("packet_life_time_us", US, 43, 2, 6),
	FIELD("sl", UINT, 44, 0, 4),
	FIELD("flow_label", HEX, 44, 4, 20),
	FIELD("hop_limit", UINT, 47, 0, 8),
	FIELD("scope", UINT, 48, 0, 4),
	FIELD("join_state", HEX, 48, 4, 4),
	FIELD("proxy_join", UINT, 49, 0, 1),
};

static const struct rdmt_layout_table path = LAYOUT(path_fields);
static const struct rdmt_layout_table member = LAYOUT(member_fields);

void rdmt_put_sa_body(struct rdmt_sink *sink, struct rdmt_bytes mad)
{
	unsigned int attr_id = rdmt_be16(mad, RDMT_MAD_ATTR_ID);
	const struct rdmt_layout_table *layout;

	if (attr_id == RDMT_SA_MC_MEMBER_REC)
		layout = &member;
	else if (attr_id == RDMT_SA_PATH_REC &&
		 rdmt_byte(mad, RDMT_MAD_CLASS_VERSION) != RDMT_SA_VERSION_OPA)
		layout = &path;
	else
		return;
	rdmt_open_object(sink, KEY("body"));
	rdmt_put_hex64(sink, KEY("comp_mask"), rdmt_be64(mad, RDMT_SA_COMP_MASK));
	rdmt_put_fields(sink, layout, rdmt_slice(mad, RDMT_SA_RECORD, RDMATRACE_MAD_SIZE));
	rdmt_close_object(sink);
}
