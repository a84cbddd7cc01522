// SPDX-License-Identifier: GPL-2.0
/* Times as people type them, and what filters remember. */
#include "filter/filter.h"
#include "format.h"
#include "unit.h"
#include "util/util.h"

#define NOW_NS	(1798183801 * RDMT_NS_PER_SECOND)	/* 2026-12-25T07:30:01Z */

enum { QP_INIT = 1, QP_RTR, QP_RTS };

static const char *parsed(const char *typed)
{
	static char text[RDMT_VALUE_MAX];
	struct rdmt_typed_time time;

	if (!rdmt_parse_time(typed, NOW_NS, &time))
		return "wrong";
	*rdmt_text_time(text, time.ns, false) = '\0';
	return text;
}

static void times_are_understood(void)
{
	static const char *const forms[] = {
		"10m", "-10m", "10 min ago", "10 Minutes", "600s", "9m60s", "07:20:01", "7:20:01Z",
		"2026-12-25T07:20:01Z", "2026-12-25 07:20:01", "2026-12-25t07:20:01.000 utc",
		"2026-12-25T08:20:01+01:00", "2026-12-24 23:20:01 -0800", "@1798183201",
	};
	static const char *const wrong[] = {
		"", "10", "m", "10 parsecs", "25:00", "2026-02-30", "12/25/2026", "1969-12-31",
		"07:30 CEST", "@", "@-1", "@99999999999999999999", "1e3s", "2026-12-25T07",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		CHECK_TEXT("2026-12-25T07:20:01.000000Z", parsed(forms[i]));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		CHECK_TEXT("wrong", parsed(wrong[i]));
	CHECK_TEXT("2026-12-24T00:00:00.000000Z", parsed("yesterday"));
	CHECK_TEXT("2026-12-01T00:00:00.000000Z", parsed("2026-12-01"));
	CHECK_TEXT("2026-12-25T06:00:01.000000Z", parsed("1.5h"));
	CHECK_TEXT("2026-12-25T07:30:01.120412Z", parsed("07:30:01.120412"));
	CHECK_TEXT("1970-01-01T00:00:00.000000Z", parsed("99999999w"));
}

static struct rdmt_filter *new_filter(enum rdmt_criterion criterion, const char *value)
{
	struct rdmt_filter *filter = rdmt_alloc(1, sizeof(*filter));

	rdmt_filter_add(filter, criterion, value);
	return filter;
}

static bool selects(struct rdmt_filter *filter, struct draft draft)
{
	static const struct rdmt_source source;
	struct rdmt_item item = { draft_event(draft), .source = &source };

	return rdmt_filter_selects(filter, &item);
}

static bool selects_change(struct rdmt_filter *filter, const struct rdmatrace_conn *conn, __u32 qpn,
			   __u8 state)
{
	struct rdmatrace_qp_modify body = {
		.qpn = htole32(qpn),
		.dgid = { [10] = 0xff, 0xff, 192, 0, 2, 130 },
		.fields = htole16(RDMATRACE_QP_STATE | (state == QP_RTR ? RDMATRACE_QP_GRH : 0)),
		.qp_state = state,
	};

	return selects(filter, (struct draft){ RDMATRACE_QP_MODIFY, .conn = conn, BODY(body) });
}

static bool selects_error(struct rdmt_filter *filter, const char *dev, __u32 qpn)
{
	struct rdmatrace_dev_event body = { .event = htole32(1), .qpn = htole32(qpn) };

	return selects(filter, (struct draft){ RDMATRACE_DEV_EVENT, .dev = dev, BODY(body) });
}

static void a_qp_without_rdma_cm_is_followed(void)
{
	struct rdmt_filter *filter = new_filter(RDMT_BY_ADDR, "192.0.2.128/25");

	CHECK(!selects_change(filter, NULL, 18, QP_INIT));
	CHECK(selects_change(filter, NULL, 18, QP_RTR));
	CHECK(selects_change(filter, NULL, 18, QP_RTS));
	CHECK(selects_error(filter, "rxe0", 18));
	CHECK(!selects_error(filter, "rxe1", 18));
	CHECK(!selects_error(filter, "rxe0", 19));
	CHECK(!selects_change(filter, NULL, 18, QP_INIT));
	CHECK(!selects_error(filter, "rxe0", 18));
	rdmt_filter_free(filter);
}

static void a_reused_qp_number_is_not(void)
{
	struct rdmt_filter *filter = new_filter(RDMT_BY_PORT, "7174");
	struct rdmatrace_conn conn = sample_conn();

	conn.qpn = htole32(18);
	CHECK(selects_change(filter, &conn, 18, QP_RTS));
	CHECK(selects_error(filter, "rxe0", 18));
	conn.dport = htole16(1);
	CHECK(!selects_change(filter, &conn, 18, QP_RTS));
	CHECK(!selects_error(filter, "rxe0", 18));
	rdmt_filter_free(filter);
}

static void the_oldest_qps_are_forgotten(void)
{
	struct rdmt_filter *filter = new_filter(RDMT_BY_ADDR, "::ffff:192.0.2.130");

	for (__u32 qpn = 1; qpn <= 4 * RDMT_QP_MATCHES_MAX; qpn++) {
		selects_change(filter, NULL, qpn, QP_RTR);
		if (qpn == RDMT_QP_MATCHES_MAX / 2)
			CHECK(selects_error(filter, "rxe0", 1));
	}
	CHECK(!selects_error(filter, "rxe0", 1));
	CHECK(selects_error(filter, "rxe0", 4 * RDMT_QP_MATCHES_MAX));
	rdmt_filter_free(filter);
}

const struct unit_case unit_cases[] = {
	CASE(times_are_understood),
	CASE(a_qp_without_rdma_cm_is_followed),
	CASE(a_reused_qp_number_is_not),
	CASE(the_oldest_qps_are_forgotten),
	{ 0 }
};
