// SPDX-License-Identifier: GPL-2.0
/* What the other end adds to a verdict. */
#include <errno.h>

#include "story.h"

static void a_bare_reject_is_settled_by_the_peer(void)
{
	struct actor client = asking(), server;

	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_CONSUMER_DEFINED, "");
	CHECK(says(&client, "does not prove"));
	server = new_server(&beta, &client);
	refusal(&server, RDMATRACE_CM_HANDLER, -EHOSTUNREACH);
	CHECK(!says(&client, "does not prove") && says(&client, "At beta: This kernel refused"));
}

static void equal_transaction_ids_do_not_pair(void)
{
	struct actor client = asking(), other = client;

	other.state.info.sport = cpu_to_le16(39999);
	asked(&other);
	other = client;
	other.host = &beta;
	asked(&other);
	CHECK(!judged(&client)->peer);
}

static void a_lost_request_needs_a_peer_that_was_recording(void)
{
	struct actor client;

	connected(NULL);
	pass_ms(1000);
	client = asking();
	gives_up(&client);
	CHECK(!judged(&client)->verdict.lost_message && says(&client, "nothing proves"));
	connected(NULL);
	CHECK(judged(&client)->verdict.lost_message == RDMT_CM_REQ);
	CHECK(says(&client, "never arrived at beta"));

	client = asking();
	lose(&beta, RDMATRACE_LOST_OVERRUN, 5);
	gives_up(&client);
	connected(NULL);
	CHECK(!judged(&client)->verdict.lost_message);
}

static void a_late_reply_is_not_a_lost_one(void)
{
	struct actor client = asking(), server = asked(&client);

	pass_ms(1000);
	destroy(&client, 0);
	pass_ms(1000);
	sends(&server, RDMT_CM_REP);
	CHECK(!judged(&client)->verdict.lost_message && says(&client, "did arrive at beta"));

	client = asking();
	accepting(&client);
	gives_up(&client);
	CHECK(judged(&client)->verdict.lost_message == RDMT_CM_REP);
}

const struct unit_case peer_stories[] = {
	CASE(a_bare_reject_is_settled_by_the_peer),
	CASE(equal_transaction_ids_do_not_pair),
	CASE(a_lost_request_needs_a_peer_that_was_recording),
	CASE(a_late_reply_is_not_a_lost_one),
	{ 0 }
};
