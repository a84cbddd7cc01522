// SPDX-License-Identifier: GPL-2.0
/* The state changes of a connection: which milestones they set, and which of them are errors. */
#include "../unit/unit.h"
#include "conn/state.h"
#include "format.h"

#define US	1000ULL

static struct rdmt_state end;
static __u64 now_ns = 1;

__u64 rdmt_clock_ns(void)
{
	return now_ns;
}

static bool reached(__u32 milestone)
{
	return rdmt_state_reached(&end, milestone);
}

/* These return whether the record belongs with the errors. */
static bool call(enum rdmatrace_call name, int ret)
{
	struct rdmt_call pending = { .start_ns = now_ns, .name = name };

	rdmt_state_call_entered(&end, &pending);
	return rdmt_state_call_returned(&end, &pending, ret);
}

static bool event(unsigned int type)
{
	return rdmt_state_cma_event(&end, type, 0);
}

static unsigned int sent(__u16 message)
{
	return rdmt_state_sent(&end, message, message == RDMT_MSG(REJ));
}

static unsigned int received(__u16 message)
{
	return rdmt_state_received(&end, message, message == RDMT_MSG(REJ));
}

/* An active end up to its request. Resolving its address takes so long, and its route 3 us. */
static void ask(__u64 resolve_us)
{
	CHECK(!call(RDMATRACE_CALL_RESOLVE_ADDR, 0));
	now_ns += resolve_us * US;
	CHECK(!event(RDMT_CMA_ADDR_RESOLVED) && !call(RDMATRACE_CALL_RESOLVE_ROUTE, 0));
	now_ns += 3 * US;
	CHECK(!event(RDMT_CMA_ROUTE_RESOLVED));
	CHECK(!sent(RDMT_MSG(REQ)) && !call(RDMATRACE_CALL_CONNECT, 0));
}

/* A passive end up to its reply. */
static void answer(void)
{
	rdmt_state_begin(&end, RDMATRACE_CONN_PASSIVE, now_ns);
	CHECK(!received(RDMT_MSG(REQ)) && !event(RDMT_CMA_CONNECT_REQUEST));
	CHECK(!sent(RDMT_MSG(REP)) && !call(RDMATRACE_CALL_ACCEPT, 0));
}

static void a_healthy_connection_has_no_error(void)
{
	ask(20);
	now_ns += 100 * US;
	CHECK(!received(RDMT_MSG(REP)) && !sent(RDMT_MSG(RTU)) && !event(RDMT_CMA_ESTABLISHED));
	CHECK(end.info.flags == RDMATRACE_CONN_ACTIVE && reached(RDMATRACE_ESTABLISHED));
	CHECK(le32_to_cpu(end.info.resolve_us) == 20 && le32_to_cpu(end.info.setup_us) == 123);
	CHECK(!sent(RDMT_MSG(DREQ)) && !reached(RDMATRACE_DISCONNECTED));
	CHECK(!received(RDMT_MSG(DREP)) && reached(RDMATRACE_DISCONNECTED));
	CHECK(!rdmt_state_destroyed(&end, SIGKILL) && !reached(RDMATRACE_FAILED));
}

static void a_slow_resolution_makes_the_outcome_an_error(void)
{
	ask(RDMT_SLOW_RESOLUTION_US);
	CHECK(sent(RDMT_MSG(RTU)) == RDMT_MESSAGE_ERROR);
	CHECK(!event(RDMT_CMA_ESTABLISHED));
}

static void retries_make_the_outcome_an_error(void)
{
	answer();
	rdmt_state_resent(&end, RDMT_MSG(REP));
	CHECK(received(RDMT_MSG(RTU)) == RDMT_MESSAGE_ERROR && !sent(RDMT_MSG(DREQ)));
	rdmt_state_resent(&end, RDMT_MSG(DREQ));
	CHECK(received(RDMT_MSG(DREP)) == RDMT_MESSAGE_ERROR);
	CHECK(le16_to_cpu(end.info.retries) == 2 && !reached(RDMATRACE_FAILED));
}

static void a_second_copy_is_a_duplicate_unless_it_is_an_mra(void)
{
	answer();
	CHECK(received(RDMT_MSG(REQ)) == (RDMT_MESSAGE_ERROR | RDMT_MESSAGE_DUPLICATE));
	CHECK(!sent(RDMT_MSG(MRA)));
	CHECK(!sent(RDMT_MSG(MRA)));
}

static void a_new_try_clears_a_failure_until_the_request_has_left(void)
{
	CHECK(call(RDMATRACE_CALL_RESOLVE_ADDR, -1) && reached(RDMATRACE_FAILED));
	rdmt_state_after_record(&end);
	CHECK(reached(RDMATRACE_FAILED_EARLIER));
	ask(1);
	CHECK(!reached(RDMATRACE_FAILED | RDMATRACE_FAILED_EARLIER));

	CHECK(call(RDMATRACE_CALL_CONNECT, -1) && !reached(RDMATRACE_FAILED));
	CHECK(received(RDMT_MSG(REJ)) == RDMT_MESSAGE_ERROR && reached(RDMATRACE_FAILED));
	CHECK(call(RDMATRACE_CALL_CONNECT, -1) && reached(RDMATRACE_FAILED));
}

static void a_flush_is_no_error_but_a_timeout_is(void)
{
	ask(1);
	CHECK(!rdmt_state_send_done(&end, RDMT_MSG(REQ), RDMT_WC_WR_FLUSH_ERR));
	CHECK(!reached(RDMATRACE_TIMED_OUT));
	CHECK(rdmt_state_send_done(&end, RDMT_MSG(REQ), RDMT_WC_RESP_TIMEOUT_ERR));
	CHECK(reached(RDMATRACE_TIMED_OUT) && !reached(RDMATRACE_FAILED));
	CHECK(rdmt_state_cm_event(&end, RDMT_CM_EVENT_REQ_ERROR, true));
	CHECK(reached(RDMATRACE_FAILED));
}

static void ending_in_mid_handshake_or_by_a_signal_is_an_error(void)
{
	struct rdmt_state copy;

	answer();
	copy = end;
	CHECK(rdmt_state_destroyed(&copy, 0));
	CHECK(!received(RDMT_MSG(RTU)));
	copy = end;
	CHECK(!rdmt_state_destroyed(&copy, 0) && rdmt_state_destroyed(&end, SIGKILL));
}

static void a_dropped_repeat_does_not_fail_a_taken_request(void)
{
	rdmt_state_refused(&end, RDMATRACE_CM_DROP);
	CHECK(reached(RDMATRACE_FAILED));
	rdmt_state_request_taken(&end);
	end.info.local_id = cpu_to_le32(1);
	rdmt_state_refused(&end, RDMATRACE_CM_DROP);
	CHECK(!reached(RDMATRACE_FAILED));
}

static void counters_and_durations_stop_at_their_highest(void)
{
	answer();
	for (int i = 0; i < 70000; i++)
		rdmt_state_resent(&end, RDMT_MSG(REP));
	now_ns += (1ULL << 33) * US;
	received(RDMT_MSG(RTU));
	CHECK(le16_to_cpu(end.info.retries) == 0xffff);
	CHECK(le32_to_cpu(end.info.setup_us) == 0xffffffff);
}

static void errors_need_no_entry(void)
{
	struct rdmt_call reject = { .name = RDMATRACE_CALL_REJECT };

	CHECK(rdmt_state_call_returned(NULL, &reject, 0));
	CHECK(rdmt_state_sent(NULL, RDMT_MSG(REJ), true) == RDMT_MESSAGE_ERROR);
	CHECK(!rdmt_state_received(NULL, RDMT_MSG(RTU), false));
	CHECK(rdmt_state_send_done(NULL, RDMT_MSG(DREQ), RDMT_WC_RESP_TIMEOUT_ERR));
	CHECK(rdmt_state_cm_event(NULL, RDMT_CM_EVENT_REP_ERROR, false));
	CHECK(!rdmt_state_cm_event(NULL, RDMT_CM_EVENT_USER_ESTABLISHED, false));
}

/* Its numbers go beyond the known events, as those of a newer kernel could. */
static void random_step(void)
{
	unsigned int n = unit_random() % 64;

	now_ns += unit_random() % (1000 * US);
	switch (unit_random() % 6) {
	case 0:
		call(n % RDMATRACE_CALL_DESTROY_ID, -(int)(unit_random() % 2));
		break;
	case 1:
		event(n);
		break;
	case 2:
		sent(BIT(n % 16));
		break;
	case 3:
		received(BIT(n % 16));
		break;
	case 4:
		rdmt_state_send_done(&end, BIT(unit_random() % 16), n);
		break;
	default:
		rdmt_state_cm_event(&end, n, unit_random() % 2);
	}
	rdmt_state_after_record(&end);
}

static void in_any_order_only_a_failure_is_taken_back(void)
{
	__le32 failures = cpu_to_le32(RDMATRACE_FAILED | RDMATRACE_FAILED_EARLIER);

	for (int i = 0; i < 100000; i++) {
		struct rdmatrace_conn was;

		if (i % 20 == 0)
			end = (struct rdmt_state){};
		was = end.info;
		random_step();
		CHECK(!(was.milestones & ~end.info.milestones & ~failures));
		CHECK(!was.start_ns || end.info.start_ns == was.start_ns);
		CHECK(!was.setup_us || end.info.setup_us == was.setup_us);
		CHECK(reached(RDMATRACE_FAILED) == reached(RDMATRACE_FAILED_EARLIER));
	}
}

static void a_direct_end_recovers_from_a_failed_try_but_not_from_a_failed_qp(void)
{
	rdmt_state_direct_begin(&end, now_ns);
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RTR, -110);
	CHECK(reached(RDMATRACE_FAILED) && !reached(RDMATRACE_ESTABLISHED));
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RTR, 0);
	CHECK(!reached(RDMATRACE_FAILED) && reached(RDMATRACE_ESTABLISHED));
	rdmt_state_qp_failed(&end);
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RTS, 0);
	CHECK(reached(RDMATRACE_FAILED));
	CHECK(!rdmt_state_destroyed(&end, SIGKILL));
}

static void a_direct_end_that_is_closing_cannot_fail(void)
{
	rdmt_state_direct_begin(&end, now_ns);
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RTR, 0);
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_ERR, 0);
	rdmt_state_qp_failed(&end);
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RTS, -22);
	CHECK(!reached(RDMATRACE_FAILED | RDMATRACE_DID_DESTROY));
	rdmt_state_direct_moved(&end, RDMT_QP_STATE_RESET, 0);
	CHECK(reached(RDMATRACE_DID_DESTROY));
}

/* Returns true if process 7's request to port 80 of host 2 gives way to this incoming one. */
static bool gives_way_to(struct rdmatrace_conn request, __u16 retries)
{
	end = (struct rdmt_state){
		.info = { .pid = 7, .src = { 1 }, .dst = { 2 }, .dport = 80, .retries = retries },
	};
	sent(RDMT_MSG(REQ));
	request.flags = RDMATRACE_CONN_PASSIVE;
	rdmt_state_withdrawn(&end, &request);
	return reached(RDMATRACE_CROSSED);
}

#define REQUEST(...)	((struct rdmatrace_conn){ __VA_ARGS__ })

static void a_request_gives_way_only_to_one_that_waits_from_its_peer(void)
{
	CHECK(gives_way_to(REQUEST(.pid = 7, .src = { 1 }, .dst = { 2 }, .sport = 80), 0));
	CHECK(!gives_way_to(REQUEST(.pid = 7, .dst = { 2 }), 1));
	CHECK(!gives_way_to(REQUEST(.pid = 8, .dst = { 2 }), 0));
	CHECK(!gives_way_to(REQUEST(.pid = 7, .dst = { 3 }), 0));
	CHECK(!gives_way_to(REQUEST(.pid = 7, .dst = { 2 }, .milestones = RDMATRACE_DID_ACCEPT),
			    0));
	/* This is its own request, at its own listener. */
	CHECK(!gives_way_to(REQUEST(.pid = 7, .src = { 2 }, .dst = { 2 }, .sport = 80), 0));
}

static void an_attempt_can_give_way_before_its_request_is_sent(void)
{
	const struct rdmatrace_conn request = {
		.pid = 7, .flags = RDMATRACE_CONN_PASSIVE, .sport = 1,
	};

	end = (struct rdmt_state){ .info = { .pid = 7, .milestones = RDMATRACE_DID_RESOLVE_ADDR } };
	rdmt_state_withdrawn(&end, &request);
	CHECK(!reached(RDMATRACE_CROSSED));
	end.info.milestones |= RDMATRACE_GOT_ADDR;
	rdmt_state_withdrawn(&end, &request);
	CHECK(reached(RDMATRACE_CROSSED));
}

static void crossing_data_counts_only_in_the_handshake_of_a_process(void)
{
	const struct rdmt_bytes data = { (const void *)"\2\1\2", 3 };

	end = (struct rdmt_state){};
	rdmt_state_reject_data(&end, data);
	CHECK(!reached(RDMATRACE_CROSSED));
	end.info = REQUEST(.pid = 7, .milestones = RDMATRACE_ESTABLISHED);
	rdmt_state_reject_data(&end, data);
	CHECK(!reached(RDMATRACE_CROSSED));
	end.info = REQUEST(.pid = 7);
	rdmt_state_reject_data(&end, data);
	CHECK(reached(RDMATRACE_CROSSED));
}

const struct unit_case unit_cases[] = {
	CASE(a_request_gives_way_only_to_one_that_waits_from_its_peer),
	CASE(an_attempt_can_give_way_before_its_request_is_sent),
	CASE(crossing_data_counts_only_in_the_handshake_of_a_process),
	CASE(a_healthy_connection_has_no_error),
	CASE(a_slow_resolution_makes_the_outcome_an_error),
	CASE(retries_make_the_outcome_an_error),
	CASE(a_second_copy_is_a_duplicate_unless_it_is_an_mra),
	CASE(a_new_try_clears_a_failure_until_the_request_has_left),
	CASE(a_flush_is_no_error_but_a_timeout_is),
	CASE(ending_in_mid_handshake_or_by_a_signal_is_an_error),
	CASE(a_dropped_repeat_does_not_fail_a_taken_request),
	CASE(a_direct_end_recovers_from_a_failed_try_but_not_from_a_failed_qp),
	CASE(a_direct_end_that_is_closing_cannot_fail),
	CASE(counters_and_durations_stop_at_their_highest),
	CASE(errors_need_no_entry),
	CASE(in_any_order_only_a_failure_is_taken_back),
	{}
};
