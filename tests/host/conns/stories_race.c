// SPDX-License-Identifier: GPL-2.0
/* Which of several things that happened to one end is its cause. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "story.h"

#define WC_LOC_QP_OP	2

static bool waits_for(const struct actor *actor, const char *what)
{
	return is(actor, OUTCOME_CONNECTING, "") && !strcmp(judged(actor)->verdict.waiting, what);
}

static void each_stage_says_what_it_waits_for(void)
{
	struct actor client = new_client(&alpha, &beta), server;

	call(&client, RDMATRACE_CALL_RESOLVE_ADDR, 0);
	CHECK(waits_for(&client, "ADDR_RESOLVED"));
	event(&client, RDMT_CMA_ADDR_RESOLVED, 0);
	CHECK(waits_for(&client, "rdma_resolve_route"));
	call(&client, RDMATRACE_CALL_RESOLVE_ROUTE, 0);
	CHECK(waits_for(&client, "ROUTE_RESOLVED"));
	sends(&client, RDMT_CM_REQ);
	resends(&client, RDMT_CM_REQ, 1);
	CHECK(waits_for(&client, "REP"));
	server = asked(&client);
	CHECK(waits_for(&server, "rdma_accept"));
	sends(&server, RDMT_CM_REP);
	CHECK(waits_for(&server, "RTU"));
	receives(&client, RDMT_CM_REP);
	CHECK(waits_for(&client, "rdma_establish"));
}

static void a_failure_that_was_overcome_is_no_cause(void)
{
	struct actor client = new_client(&alpha, &beta);

	client.overwritten = true;
	call(&client, RDMATRACE_CALL_RESOLVE_ADDR, 0);
	event(&client, RDMT_CMA_ADDR_ERROR, -ETIMEDOUT);
	CHECK(is(&client, OUTCOME_FAILED, "neighbour-timeout"));
	resolve(&client);
	call(&client, RDMATRACE_CALL_CONNECT, -EINVAL);
	CHECK(is(&client, OUTCOME_FAILED, "call-failed") && says(&client, "rdma_connect"));
	call(&client, RDMATRACE_CALL_CONNECT, 0);
	sends(&client, RDMT_CM_REQ);
	gives_up(&client);
	CHECK(is(&client, OUTCOME_FAILED, "no-answer"));
}

static void a_harmless_failed_call_is_no_cause(void)
{
	struct actor client = connected(NULL);

	call(&client, RDMATRACE_CALL_CONNECT, -EINVAL);
	CHECK(is(&client, OUTCOME_ESTABLISHED, ""));
}

static void resolving_alone_is_no_failure(void)
{
	struct actor client = new_client(&alpha, &beta), hasty = new_client(&alpha, &beta);

	resolve(&client);
	destroy(&client, 0);
	CHECK(is(&client, OUTCOME_CLOSED, ""));
	call(&hasty, RDMATRACE_CALL_RESOLVE_ADDR, 0);
	destroy(&hasty, SIGKILL);
	CHECK(is(&hasty, OUTCOME_FAILED, "abandoned") && says(&hasty, "killed by SIGKILL"));
}

static void what_comes_after_the_end_changes_nothing(void)
{
	struct actor client = asking(), closed = connected(NULL);

	gives_up(&client);
	receives(&client, RDMT_CM_REP);
	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_CONSUMER_DEFINED, "late");
	CHECK(is(&client, OUTCOME_FAILED, "no-answer"));

	receives(&closed, RDMT_CM_DREQ);
	reject(&closed, RDMATRACE_CM_RECV, RDMT_REJ_STALE_CONN, "");
	neighbour_changes(&closed);
	event(&closed, RDMT_CMA_DEVICE_REMOVAL, 0);
	destroy(&closed, SIGKILL);
	CHECK(is(&closed, OUTCOME_CLOSED, ""));
}

static void the_first_failure_is_the_cause(void)
{
	struct actor client = connected(NULL), late = asking(), server = asked(&late);

	neighbour_changes(&client);
	event(&client, RDMT_CMA_DEVICE_REMOVAL, 0);
	destroy(&client, SIGKILL);
	CHECK(is(&client, OUTCOME_FAILED, "neighbour-changed"));

	reject(&server, RDMATRACE_CM_RECV, RDMT_REJ_TIMEOUT, "");
	fail_qp(&server, -EINVAL);
	call(&server, RDMATRACE_CALL_ACCEPT, -EINVAL);
	call(&server, RDMATRACE_CALL_REJECT, -EINVAL);
	destroy(&server, 0);
	CHECK(is(&server, OUTCOME_FAILED, "peer-gave-up"));
}

static void a_failed_qp_or_send_is_named(void)
{
	struct actor client = asking(), unsent = asking();

	receives(&client, RDMT_CM_REP);
	fail_qp(&client, -ETIMEDOUT);
	destroy(&client, 0);
	CHECK(is(&client, OUTCOME_FAILED, "call-failed") && says(&client, "modify_qp failed"));

	completes(&unsent, RDMT_CM_REQ, WC_LOC_QP_OP);
	event(&unsent, RDMT_CMA_UNREACHABLE, -ETIMEDOUT);
	CHECK(is(&unsent, OUTCOME_FAILED, "call-failed") && says(&unsent, "LOC_QP_OP_ERR"));
}

static void only_a_process_has_a_backlog(void)
{
	struct actor client = asking(), server = asked(&client);

	server.state.info.pid = 0;
	refusal(&server, RDMATRACE_CMA_HANDLER, -ENOMEM);
	CHECK(is(&server, OUTCOME_FAILED, "refused"));
}

static void a_request_without_a_way_back(void)
{
	struct actor client = asking(), server = new_server(&beta, &client);

	refusal(&server, RDMATRACE_CM_DROP, -ENETUNREACH);
	CHECK(is(&server, OUTCOME_FAILED, "no-return-route"));
}

static void a_close_that_is_given_up(void)
{
	struct actor client = connected(NULL), hasty = connected(NULL), slow = connected(NULL);

	sends(&hasty, RDMT_CM_DREQ);
	destroy(&hasty, 0);
	CHECK(is(&hasty, OUTCOME_CLOSED, ""));
	sends(&client, RDMT_CM_DREQ);
	resends(&client, RDMT_CM_DREQ, 2);
	destroy(&client, 0);
	CHECK(is(&client, OUTCOME_CLOSED, "close-unanswered") && says(&client, "3 DREQs"));
	sends(&slow, RDMT_CM_DREQ);
	resends(&slow, RDMT_CM_DREQ, 1);
	receives(&slow, RDMT_CM_DREP);
	destroy(&slow, 0);
	CHECK(is(&slow, OUTCOME_CLOSED, "retransmitted"));
}

static void a_consumer_without_rdma_cm(void)
{
	struct actor client = asking(), server = new_server(&beta, &client);

	client.state.info.flags = RDMATRACE_CONN_ACTIVE;
	server.state.info.flags = RDMATRACE_CONN_PASSIVE;
	reject(&server, RDMATRACE_CM_SEND, RDMT_REJ_CONSUMER_DEFINED, "");
	CHECK(is(&server, OUTCOME_FAILED, "refused"));
	pass_ms(1000);
	reject(&client, RDMATRACE_CM_SEND, RDMT_REJ_TIMEOUT, "");
	CHECK(is(&client, OUTCOME_FAILED, "no-answer"));
	CHECK(judged(&client)->verdict.lost_message == RDMT_CM_REJ);
}

static void a_broken_qp_comes_before_what_it_leads_to(void)
{
	struct actor client = connected(NULL), closing = connected(NULL);
	struct actor migrated = connected(NULL);

	qp_event(&client, RDMT_DEV_QP_REQ_ERR);
	destroy(&client, SIGABRT);
	FAILS(&client, "qp-error", "reported QP_REQ_ERR");

	receives(&closing, RDMT_CM_DREQ);
	qp_event(&closing, RDMT_DEV_QP_FATAL);
	CHECK(is(&closing, OUTCOME_CLOSED, ""));
	qp_event(&migrated, RDMT_DEV_PATH_MIG_ERR);
	CHECK(is(&migrated, OUTCOME_ESTABLISHED, ""));
}

static void an_owner_that_is_told_to_stop_has_not_failed(void)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP };
	struct actor client;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		client = connected(NULL);
		destroy(&client, signals[i]);
		CHECK(!rdmt_event_failed(&stage.items[stage.count - 1].event));
		CHECK(is(&client, OUTCOME_CLOSED, ""));
	}

	/* But its requests had gone unanswered before that. */
	client = asking();
	resends(&client, RDMT_CM_REQ, 1);
	destroy(&client, SIGINT);
	FAILS(&client, "no-answer", "was killed by SIGINT");
}

static void a_verdict_uses_the_latest_name_of_the_device(void)
{
	struct actor client = connected(NULL);

	alpha.dev = "storage0";
	qp_event(&client, RDMT_DEV_QP_FATAL);
	FAILS(&client, "qp-error", "The device storage0 reported");
}

static void hostile_text_stays_text(void)
{
	struct actor client = asking();

	memcpy(client.state.info.owner, "\033[2J\n{peer}]", sizeof("\033[2J\n{peer}]"));
	call(&client, RDMATRACE_CALL_ACCEPT, -EINVAL);
	CHECK(says(&client, "\\x1b[2J\\x0a{peer}][42]"));
	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_CONSUMER_DEFINED, "");
	client = asking();
	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_CONSUMER_DEFINED, "\033]0;x\a");
	CHECK(says(&client, "saying 0x1b5d303b7807."));
}

static void connects(struct host *from, struct host *to)
{
	struct actor client = new_client(from, to), server;

	resolve(&client);
	call(&client, RDMATRACE_CALL_CONNECT, 0);
	sends(&client, RDMT_CM_REQ);
	server = new_server(to, &client);
	event(&server, RDMT_CMA_CONNECT_REQUEST, 0);
	event(&server, RDMT_CMA_ESTABLISHED, 0);
	event(&client, RDMT_CMA_ESTABLISHED, 0);
}

/* Returns true if neither end of a request that beta's owner now rejects has failed in the end. */
static bool rejection_is_harmless(void (*afterwards)(struct host *from, struct host *to))
{
	struct actor client = asking(), server = asked(&client);

	call(&server, RDMATRACE_CALL_REJECT, 0);
	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_CONSUMER_DEFINED, "");
	if (afterwards)
		afterwards(&beta, &alpha);
	return !end_failed(judged(&client)) && !end_failed(judged(&server));
}

static void requests_that_cross_are_no_failure(void)
{
	CHECK(rejection_is_harmless(connects));
	/* One connection excuses one rejection, before or after it. */
	CHECK(!rejection_is_harmless(NULL));
	pass_ms(2000);
	connects(&beta, &alpha);
	CHECK(rejection_is_harmless(NULL));
	connects(&beta, &alpha);
	pass_ms(2000);
	CHECK(!rejection_is_harmless(NULL));
	/* A connection in the same direction does not make a request needless. */
	connects(&alpha, &beta);
	CHECK(!rejection_is_harmless(NULL));
}

const struct unit_case race_stories[] = {
	CASE(requests_that_cross_are_no_failure),
	CASE(each_stage_says_what_it_waits_for),
	CASE(a_failure_that_was_overcome_is_no_cause),
	CASE(a_harmless_failed_call_is_no_cause),
	CASE(resolving_alone_is_no_failure),
	CASE(what_comes_after_the_end_changes_nothing),
	CASE(the_first_failure_is_the_cause),
	CASE(a_failed_qp_or_send_is_named),
	CASE(only_a_process_has_a_backlog),
	CASE(a_request_without_a_way_back),
	CASE(a_close_that_is_given_up),
	CASE(a_consumer_without_rdma_cm),
	CASE(a_broken_qp_comes_before_what_it_leads_to),
	CASE(an_owner_that_is_told_to_stop_has_not_failed),
	CASE(a_verdict_uses_the_latest_name_of_the_device),
	CASE(hostile_text_stays_text),
	{ 0 }
};
