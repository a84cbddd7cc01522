// SPDX-License-Identifier: GPL-2.0
/* Records as lines and as JSON. */
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "unit.h"

#define START	"2026-12-25T07:30:01.120412Z rxe0/1 "
#define WHO	"id=17 owner=rping[412] src=192.0.2.1:40312 dst=192.0.2.2:7174"

static const char *cma_event(const struct rdmatrace_conn *conn, __u32 type, __s32 status,
			     struct rdmt_bytes data, enum rdmt_style style)
{
	struct rdmatrace_cma_event body = { .event = htole32(type), .status = htole32(status) };

	return draft_text((struct draft){ RDMATRACE_CMA_EVENT, status ? RDMATRACE_ERROR : 0,
					  .conn = conn, BODY(body), data.data, data.size }, style);
}

#define BYTES(literal)	((struct rdmt_bytes){ (const __u8 *)(literal), sizeof(literal) - 1 })

static void a_status_is_read_by_its_event(void)
{
	struct rdmatrace_conn conn = sample_conn();

	CHECK_TEXT(START "cma.event REJECTED " WHO " reason=INVALID_SERVICE_ID(8)\n",
		   cma_event(&conn, RDMT_CMA_REJECTED, 8, BYTES(""), RDMT_BRIEF));
	CHECK_HAS("\"status\":34,\"reason\":\"34\",\"reason_code\":34,",
		  cma_event(&conn, RDMT_CMA_REJECTED, 34, BYTES(""), RDMT_JSON));
	CHECK_HAS(WHO " status=-111 error=ECONNREFUSED\n",
		  cma_event(&conn, RDMT_CMA_REJECTED, -111, BYTES(""), RDMT_BRIEF));
	CHECK_HAS(WHO " status=2 sidr_status=REJECT\n",
		  cma_event(&conn, RDMT_CMA_UNREACHABLE, 2, BYTES(""), RDMT_BRIEF));
	CHECK_HAS("\"event\":\"99\"", cma_event(&conn, 99, 0, BYTES(""), RDMT_JSON));
}

static void what_is_unknown_is_left_out(void)
{
	struct rdmatrace_conn conn = { .serial = htole64(5) };

	CHECK_TEXT(START "cma.event ADDR_RESOLVED\n", cma_event(NULL, 0, 0, BYTES(""), RDMT_BRIEF));
	CHECK_HAS("\"event\":\"ADDR_RESOLVED\",\"status\":0,\"conn\":5}\n",
		  cma_event(&conn, 0, 0, BYTES(""), RDMT_JSON));
}

static void private_data_is_decoded(void)
{
	struct rdmatrace_conn conn = sample_conn();

	CHECK_HAS("(28) private_text=\"too busy\"\n",
		  cma_event(&conn, RDMT_CMA_REJECTED, 28, BYTES("too busy\0\0"), RDMT_BRIEF));
	CHECK_HAS("(28) private_data=1b5b324a\n",
		  cma_event(&conn, RDMT_CMA_REJECTED, 28, BYTES("\033[2J"), RDMT_BRIEF));
	CHECK_HAS("(28) private_data=000006\n",
		  cma_event(&conn, RDMT_CMA_REJECTED, 28, BYTES("\0\0\6\0"), RDMT_BRIEF));
	conn.dport = htole16(4420);
	CHECK_HAS("(28) nvme.sts=NO_RSC(6)\n",
		  cma_event(&conn, RDMT_CMA_REJECTED, 28, BYTES("\0\0\6\0"), RDMT_BRIEF));
	CHECK_HAS("private_text=\"not NVMe\"",
		  cma_event(&conn, RDMT_CMA_REJECTED, 28, BYTES("not NVMe"), RDMT_BRIEF));
	conn = (struct rdmatrace_conn){ .owner = "nvmet_rdma" };
	CHECK_HAS("\"nvme\":{\"qid\":1,\"hrqsize\":128,\"hsqsize\":127,\"cntlid\":0}",
		  cma_event(&conn, RDMT_CMA_CONNECT_REQUEST, 0, BYTES("\0\0\1\0\200\0\177"),
			    RDMT_JSON));
}

static const char *message(unsigned int attr_id, __u8 mad[RDMATRACE_MAD_SIZE])
{
	struct rdmatrace_cm_msg body = { .attr_id = htole16(attr_id) };

	mad[RDMT_MAD_ATTR_ID + 1] = attr_id;
	return strstr(draft_text((struct draft){ RDMATRACE_CM_RECV, BODY(body), mad,
						 RDMATRACE_MAD_SIZE }, RDMT_VERBOSE), " body.");
}

static void every_bit_that_is_not_reserved_shows(void)
{
	/* From REQ to APR, by the specification's tables. */
	static const unsigned int reserved_bits[] = { 63, 9, 7, 4, 0, 8, 0, 16, 0, 79, 16 };

	for (unsigned int i = 0; i < ARRAY_SIZE(reserved_bits); i++) {
		__u8 mad[RDMATRACE_MAD_SIZE] = { 0 };
		char *blank = strdup(message(RDMT_CM_REQ + i, mad));
		unsigned int unseen = 0;

		for (unsigned int bit = RDMATRACE_MAD_HDR_SIZE * 8; bit < sizeof(mad) * 8; bit++) {
			mad[bit / 8] = 1 << bit % 8;
			unseen += !strcmp(blank, message(RDMT_CM_REQ + i, mad));
			mad[bit / 8] = 0;
		}
		check_at(__FILE__, __LINE__, unseen == reserved_bits[i], "all bits to show",
			 rdmt_name(&rdmt_cm_messages, RDMT_CM_REQ + i));
		free(blank);
	}
}

/* Each byte of the message holds its own offset. */
static const char *counting_message(unsigned int attr_id)
{
	__u8 mad[RDMATRACE_MAD_SIZE] = { 0 };

	for (unsigned int i = RDMATRACE_MAD_HDR_SIZE; i < sizeof(mad); i++)
		mad[i] = i - RDMATRACE_MAD_HDR_SIZE;
	return message(attr_id, mad);
}

static void fields_that_tshark_lacks(void)
{
	CHECK_HAS("body.primary_flow_label=0x58595 body.primary_rate=27 ",
		  counting_message(RDMT_CM_REQ));
	CHECK_HAS("remote_comm_id=0x4050607 body.message_mraed=REQ body.service_timeout=1 ",
		  counting_message(RDMT_CM_MRA));
	CHECK_HAS("body.pkey=0x405 body.service_id=0x8090a0b0c0d0e0f ",
		  counting_message(RDMT_CM_SIDR_REQ));
	CHECK_HAS("body.sidr_status=REDIRECT body.info_length=5 body.service_qpn=526602 ",
		  counting_message(RDMT_CM_SIDR_REP));
	CHECK_HAS("body.vendor_id=0x6070b ", counting_message(RDMT_CM_SIDR_REP));
	CHECK_HAS("body.alternate_local_gid=1819:1a1b:1c1d:1e1f:2021:2223:2425:2627 ",
		  counting_message(RDMT_CM_LAP));
	CHECK_HAS("body.info_length=8 body.apr_status=INVALID_FLOW_LABEL body.info=0c0d",
		  counting_message(RDMT_CM_APR));
}

static void wrong_sizes_are_refused(void)
{
	struct {
		struct rdmatrace_header header;
		struct rdmatrace_gap body;
	} good = { .header = { .size = htole16(sizeof(good)), .type = htole16(RDMATRACE_LOST),
			       .body_size = htole16(sizeof(good.body)) } }, bad;
	struct rdmt_event event;

	CHECK(rdmt_event_parse(&event, &good, sizeof(good), NULL) == RDMT_PARSED);
	CHECK(rdmt_event_parse(&event, &good, sizeof(good) - 8, NULL) == RDMT_MALFORMED);
	bad = good;
	bad.header.data_size = htole16(1);
	CHECK(rdmt_event_parse(&event, &bad, sizeof(bad), NULL) == RDMT_MALFORMED);
	bad = good;
	bad.header.body_size = htole16(16);
	CHECK(rdmt_event_parse(&event, &bad, sizeof(bad), NULL) == RDMT_MALFORMED);
	bad = good;
	bad.header.type = htole16(RDMATRACE_TYPE_END);
	CHECK(rdmt_event_parse(&event, &bad, sizeof(bad), NULL) == RDMT_UNKNOWN_TYPE);
}

/* Records full of one byte make the longest names, numbers and lists. */
static void the_worst_records_fit(void)
{
	static const __u8 fillers[] = { 0xff, 0x7f, 0x01, '"', '\n' };
	char dev[RDMATRACE_DEV_LEN + 1] = "", line[RDMT_LINE_MAX];
	__u64 filled[RDMATRACE_SNAPLEN_MAX / 8];

	for (unsigned int i = 0; i < ARRAY_SIZE(fillers) * (RDMATRACE_TYPE_END - 1); i++) {
		struct draft draft = { 1 + i / ARRAY_SIZE(fillers), ~0U, dev, (void *)filled,
				       filled, RDMT_BODY_MAX, filled, sizeof(filled), NULL };
		struct rdmt_event event;

		memset(filled, fillers[i % ARRAY_SIZE(fillers)], sizeof(filled));
		memcpy(dev, filled, RDMATRACE_DEV_LEN);
		event = draft_event(draft);
		CHECK(line[rdmt_format_line(&event, line) - 1] == '\n');
		CHECK_HAS("\"before_horizon\":true}\n", draft_text(draft, RDMT_JSON));
		CHECK_HAS(" host=node1 cpu=0\n", draft_text(draft, RDMT_VERBOSE));
	}
}

static void the_table_gives_each_type_its_class(void)
{
	CHECK(rdmt_type_class(RDMATRACE_CM_RECV) == RDMT_TYPE_MODULE);
	CHECK(rdmt_type_class(RDMATRACE_HORIZON) == RDMT_TYPE_GAP);
	CHECK(rdmt_type_class(0) == RDMT_TYPE_UNKNOWN);
	CHECK(rdmt_type_class(RDMATRACE_TYPE_END) == RDMT_TYPE_UNKNOWN);

	/* The reader takes the body of any per-packet event for a struct rdmatrace_packet. */
	for (unsigned int type = 1; type < RDMATRACE_TYPE_END; type++) {
		CHECK(rdmt_type_class(type) != RDMT_TYPE_UNKNOWN);
		if (rdmt_type_is_packet(type))
			CHECK(rdmt_body_size(type) == sizeof(struct rdmatrace_packet));
	}
}

const struct unit_case unit_cases[] = {
	CASE(a_status_is_read_by_its_event),
	CASE(what_is_unknown_is_left_out),
	CASE(private_data_is_decoded),
	CASE(every_bit_that_is_not_reserved_shows),
	CASE(fields_that_tshark_lacks),
	CASE(wrong_sizes_are_refused),
	CASE(the_worst_records_fit),
	CASE(the_table_gives_each_type_its_class),
	{ 0 }
};
