// SPDX-License-Identifier: GPL-2.0
/* Short stories on two hosts, whose clocks are a day apart, and the origins that they must get. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "incidents/incidents.h"
#include "qp_actor.h"

#define RETRY_EXCEEDED	"req_transport_retries_exceeded"
#define DAY_MS		86400000ULL
#define LOCAL_PROTECTION_ERROR	4

static struct incidents found;
static struct verdicts *verdicts;

static int by_order(const void *left, const void *right)
{
	const struct end *a = *(const struct end *const *)left;
	const struct end *b = *(const struct end *const *)right;

	return (a->order > b->order) - (a->order < b->order);
}

/* Returns a line for each incident, and leaves them in `found`. */
static const char *inquire(void)
{
	static struct strbuf all;
	struct strbuf buf;

	verdicts = verdicts_of(&stage);
	qsort(verdicts->ends, verdicts->count, sizeof(const struct end *), by_order);
	incidents_find(&found, verdicts->ends, verdicts->count);
	for (size_t i = 0; i < found.count; i++) {
		buf_add(&all, found.all[i].likely ? "likely: " : "proven: ");
		incident_explain(&buf, &found.all[i]);
		buf_add(&all, buf.text);
		buf_add(&all, "\n");
	}
	return all.text;
}

static const char *evidence(void)
{
	static struct strbuf buf;

	incident_evidence(&buf, found.all);
	return buf.text;
}

/* The owner's pid is the QP's number: N on alpha, and N + 1 on beta. */
struct pair {
	struct actor a, b;
};

static struct pair pair_up(uint32_t number)
{
	struct pair pair = { .a = ready_qp(&alpha, &beta, number, number + 1, NULL) };

	pair.b = ready_qp(&beta, &alpha, number + 1, number, NULL);
	pass_ms(20000);
	return pair;
}

static void gets_no_answer(struct actor *qp)
{
	pass_ms(RETRIES_MS + 100);
	is_found_in_err(qp, FIRST_PSN + 5);
	counts_and_lists(qp->host, RETRY_EXCEEDED);
}

static void a_kill_that_the_peer_notices_is_proven(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, SIGKILL, 0);
	gets_no_answer(&pair.a);
	pass_ms(100);
	exits(&pair.a, SIGABRT, 0);
	CHECK_TEXT("proven: job[11] on beta was killed by SIGKILL. 2 ends failed, on 2 hosts.\n",
		   inquire());
}

/* The memory of a killed process goes before its QPs, so its peer's write is refused. */
static void a_kill_is_the_origin_of_status_10(void)
{
	struct pair pair = pair_up(10);

	pair.b.exiting = true;
	qp_event(&pair.b, RDMT_DEV_QP_ACCESS_ERR);
	completes_with(&pair.a, RDMT_WC_REM_ACCESS_ERR);
	pass_ms(30);
	exits(&pair.b, SIGKILL, 0);
	exits(&pair.a, 0, 1);
	CHECK_HAS("job[11] on beta was killed by SIGKILL. 2 ends failed, on 2 hosts.", inquire());
	CHECK(found.count == 1 && incident_has_origin(found.all));
}

static void kills_within_the_skew_are_candidates(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, SIGKILL, 0);
	pass_ms(3000);
	exits(&pair.a, SIGKILL, 0);
	CHECK_HAS("likely: The origin is one of 2 candidates: job[11] on beta", inquire());
	CHECK(found.count == 1);
	CHECK_HAS("Only their order could decide, and they lie within 3.0 s", evidence());
}

static void order_beyond_the_skew_is_only_likely(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, SIGKILL, 0);
	pass_ms(8000);
	exits(&pair.a, SIGKILL, 0);
	CHECK_TEXT("likely: job[11] on beta was killed by SIGKILL. 2 ends failed, on 2 hosts.\n",
		   inquire());
	CHECK_HAS("The next suspect came 8.0 s later.", evidence());
}

static void a_crash_counts_for_more_than_order(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, SIGKILL, 0);
	pass_ms(300);
	exits(&pair.a, SIGSEGV, 0);
	CHECK_TEXT("likely: job[10] on alpha was killed by SIGSEGV. 2 ends failed, on 2 hosts.\n",
		   inquire());
}

static void a_lost_link_counts_for_more_than_order(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.a, SIGKILL, 0);
	port_event(&beta, RDMT_DEV_PORT_ERR);
	gets_no_answer(&pair.b);
	exits(&pair.b, 0, 1);
	CHECK_TEXT("proven: rxe0/1 on beta lost its link. 2 ends failed, on 2 hosts.\n", inquire());
}

static void a_port_that_sent_nothing_is_still_the_origin(void)
{
	struct pair pair = pair_up(10);

	port_event(&beta, RDMT_DEV_PORT_ERR);
	gets_no_answer(&pair.a);
	CHECK_TEXT("likely: rxe0/1 on beta lost its link. 2 ends failed, on 2 hosts.\n", inquire());
}

static void a_rank_that_finishes_early_is_an_origin(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, 0, 0);
	gets_no_answer(&pair.a);
	CHECK_TEXT("likely: job[11] on beta exited while its QPs were in use. 1 end failed.\n",
		   inquire());
}

static void two_jobs_on_the_same_hosts_are_two_incidents(void)
{
	struct pair first = pair_up(10), second = pair_up(20);

	exits(&first.b, SIGKILL, 0);
	exits(&second.a, SIGSEGV, 0);
	gets_no_answer(&first.a);
	gets_no_answer(&second.b);
	CHECK_HAS("job[11] on beta was killed by SIGKILL. 2 ends failed", inquire());
	CHECK(found.count == 2);
	CHECK(found.all[0].origins->pid + found.all[1].origins->pid == 11 + 20);
}

static void a_broken_path_between_two_has_two_candidates(void)
{
	struct pair pair = pair_up(10);

	gets_no_answer(&pair.a);
	gets_no_answer(&pair.b);
	CHECK_HAS("likely: The origin is one of 2 candidates", inquire());
	CHECK(found.count == 1);
}

static void of_two_that_disagree_neither_is_named(void)
{
	struct rdmatrace_path v1 = usual_path(&alpha);
	struct actor qp;

	v1.gid_type = RDMATRACE_GID_ROCE_V1;
	qp = ready_qp(&alpha, &beta, 10, 11, &v1);
	ready_qp(&beta, &alpha, 11, 10, NULL);
	gets_no_answer(&qp);
	CHECK_HAS("likely: The origin is one of 2 candidates", inquire());
	CHECK(found.count == 1);
}

static void refusals_after_a_servers_death_are_its_effects(void)
{
	struct actor server, client;

	connected(&server);
	destroy(&server, SIGKILL);
	sends(&server, RDMT_CM_DREQ);
	pass_ms(2000);
	client = asking();
	reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_INVALID_SERVICE_ID, "");
	CHECK_HAS("app[42] on beta was killed by SIGKILL. 2 ends failed, on 2 hosts.", inquire());
	CHECK(found.count == 1);
}

static void failures_far_apart_are_two_incidents(void)
{
	for (int i = 0; i < 3; i++) {
		struct actor client = asking();

		reject(&client, RDMATRACE_CM_RECV, RDMT_REJ_INVALID_SERVICE_ID, "");
		pass_ms(i ? 3600000 : 60000);
	}
	CHECK_TEXT("proven: 192.0.2.2:7471 had no listener for its clients. 2 ends failed.\n"
		   "proven: 192.0.2.2:7471 had no listener for its clients. 1 end failed.\n",
		   inquire());
}

static void restart(struct host *host)
{
	struct rdmt_source source = *host->source;

	source.load_id[1]++;
	*host = (struct host){
		rdmt_source_intern(&source), host->clock_offset_ns, .dev = host->dev,
		.address = host->address,
	};
}

static void a_dead_port_explains_nothing_after_a_restart(void)
{
	struct pair pair = pair_up(10);
	struct actor later;

	port_event(&beta, RDMT_DEV_PORT_ERR);
	gets_no_answer(&pair.b);
	exits(&pair.b, 0, 1);
	exits(&pair.a, SIGTERM, 0);
	pass_ms(3 * DAY_MS);
	restart(&beta);
	later = ready_qp(&alpha, &beta, 20, 21, NULL);
	gets_no_answer(&later);
	CHECK_HAS("proven: rxe0/1 on beta lost its link. 1 end failed.", inquire());
	CHECK(found.count == 2 && found.all[1].origins->kind == ORIGIN_UNREACHABLE);
}

static void a_request_that_the_peer_refuses_is_not_blamed_on_its_sender(void)
{
	struct actor first = ready_qp(&alpha, &beta, 10, 11, NULL);
	struct actor second = ready_qp(&alpha, &beta, 20, 21, NULL);

	completes_with(&first, RDMT_WC_REM_OP_ERR);
	completes_with(&second, RDMT_WC_REM_INV_REQ_ERR);
	CHECK_TEXT("likely: 192.0.2.2 refused an operation. 2 ends failed.\n", inquire());
}

static void a_subnet_without_an_administrator_is_one_incident(void)
{
	struct actor clients[2];

	/* No connection relates the two clocks. */
	beta.clock_offset_ns = 0;
	clients[0] = new_client(&alpha, &beta);
	clients[1] = new_client(&beta, &alpha);
	memcpy(clients[1].state.info.owner, "other", sizeof("other"));
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		call(&clients[i], RDMATRACE_CALL_RESOLVE_ADDR, 0);
		event(&clients[i], RDMT_CMA_ADDR_RESOLVED, 0);
		call(&clients[i], RDMATRACE_CALL_RESOLVE_ROUTE, 0);
		event(&clients[i], RDMT_CMA_ROUTE_ERROR, -ETIMEDOUT);
	}
	CHECK_HAS("likely: several programs failed with path-query-failed.", inquire());
	CHECK(found.count == 1 && found.all->host_count == 2);
}

static void a_crash_long_after_a_fault_is_not_its_effect(void)
{
	struct pair pair = pair_up(10);

	completes_with(&pair.a, LOCAL_PROTECTION_ERROR);
	exits(&pair.a, 0, 1);
	pass_ms(25 * 60000ULL);
	exits(&pair.b, SIGSEGV, 0);
	CHECK_HAS("job[11] on beta was killed by SIGSEGV.", inquire());
	CHECK(found.count == 2);
}

/* With NCCL's time-outs, a QP retries for half a minute. */
static void an_exit_is_the_origin_if_the_job_is_stopped_before_any_qp_fails(void)
{
	struct pair pair = pair_up(10);

	exits(&pair.b, 0, 1);
	pass_ms(200);
	exits(&pair.a, SIGTERM, 0);
	CHECK_HAS("job[11] on beta exited with status 1. No QP was seen to fail.", inquire());
	CHECK(found.count == 1 && found.all->origins->cause == CAUSE_OWNER_DIED);
}

/* Long histories */

/* Lets the two clocks agree, and returns a third host with @like's address. */
static struct host successor_of(const struct host *like)
{
	struct rdmt_source source = *like->source;
	struct host host = { .dev = like->dev, .address = like->address };

	beta.clock_offset_ns = 0;
	source.load_id[2]++;
	memcpy(source.host, "gamma", sizeof("gamma"));
	host.source = rdmt_source_intern(&source);
	return host;
}

/* Both ranks have the same pids and QP numbers in every run. */
static void every_run_of_a_failing_job_is_an_incident(void)
{
	beta.clock_offset_ns = 0;
	for (int run = 0; run < 70; run++) {
		struct pair pair = pair_up(10);

		exits(&pair.b, SIGKILL, 0);
		gets_no_answer(&pair.a);
		exits(&pair.a, 0, 1);
		pass_ms(run % 2 ? 3600000 : 15000);
	}
	inquire();
	CHECK(found.count == 70);
	for (size_t i = 0; i < found.count; i++)
		CHECK(!found.all[i].likely && found.all[i].failures == 2 &&
		      found.all[i].origins->pid == 11);
}

/* Makes a connection that ends well, so that both hosts are seen to have their addresses. */
static void works_with(struct host *peer)
{
	struct actor a = ready_qp(&alpha, peer, 10, 11, NULL);
	struct actor b = ready_qp(peer, &alpha, 11, 10, NULL);

	exits(&a, 0, 0);
	exits(&b, 0, 0);
}

/* Alpha gets no answer from beta's address, whose owner records no end for that. */
static void calls_in_vain(void)
{
	struct actor qp = ready_qp(&alpha, &beta, 20, 21, NULL);

	gets_no_answer(&qp);
	exits(&qp, 0, 1);
}

static void an_address_is_not_that_of_an_earlier_owner(void)
{
	beta.clock_offset_ns = 0;
	works_with(&beta);
	pass_ms(600000);
	calls_in_vain();
	CHECK_TEXT("likely: 192.0.2.2 could no longer be reached. 1 end failed.\n", inquire());
}

static void an_address_is_not_that_of_a_later_owner(void)
{
	beta.clock_offset_ns = 0;
	calls_in_vain();
	pass_ms(600000);
	works_with(&beta);
	CHECK_TEXT("likely: 192.0.2.2 could no longer be reached. 1 end failed.\n", inquire());
}

static void a_request_is_not_looked_for_at_an_earlier_owner(void)
{
	struct actor client;

	connected(NULL);
	pass_ms(DAY_MS);
	client = asking();
	gives_up(&client);
	CHECK(!judged(&client)->peer_load);
}

static void an_address_moves_between_hosts_that_keep_running(void)
{
	struct host later = successor_of(&beta);

	works_with(&beta);
	gid_event(&beta, RDMATRACE_GID_DELETE, 1, beta.address);
	pass_ms(600000);
	gid_event(&later, RDMATRACE_GID_ADD, 1, beta.address);
	works_with(&later);
	calls_in_vain();
	sampled(&beta);
	sampled(&later);
	CHECK_HAS("on gamma could no longer be reached.", inquire());
}

static void a_host_keeps_its_address_while_it_restarts(void)
{
	beta.clock_offset_ns = 0;
	works_with(&beta);
	pass_ms(600000);
	calls_in_vain();
	pass_ms(600000);
	restart(&beta);
	works_with(&beta);
	CHECK_HAS("on beta could no longer be reached.", inquire());
}

static void attempts_to_reach_a_crashed_host_are_one_incident(void)
{
	struct pair pair = pair_up(10);

	gets_no_answer(&pair.a);
	for (int i = 0; i < 5; i++) {
		struct actor client = asking();

		gives_up(&client);
		pass_ms(60000);
	}
	CHECK_TEXT("likely: rxe0/1 on beta could no longer be reached. 6 ends failed.\n",
		   inquire());
}

/* A missing route is the host's own fault, unless other hosts lack one too. */
static void a_host_that_loads_the_module_again_has_one_vote(void)
{
	for (int load = 0; load < 3; load++) {
		struct actor client;

		restart(&alpha);
		client = new_client(&alpha, &beta);
		call(&client, RDMATRACE_CALL_RESOLVE_ADDR, 0);
		event(&client, RDMT_CMA_ADDR_ERROR, -ENETUNREACH);
		pass_ms(20000);
	}
	CHECK_TEXT("proven: app[42] on alpha failed with no-route. 3 ends failed.\n", inquire());
}

const struct unit_case unit_cases[] = {
	CASE(a_kill_that_the_peer_notices_is_proven),
	CASE(a_kill_is_the_origin_of_status_10),
	CASE(kills_within_the_skew_are_candidates),
	CASE(order_beyond_the_skew_is_only_likely),
	CASE(a_crash_counts_for_more_than_order),
	CASE(a_lost_link_counts_for_more_than_order),
	CASE(a_port_that_sent_nothing_is_still_the_origin),
	CASE(a_rank_that_finishes_early_is_an_origin),
	CASE(two_jobs_on_the_same_hosts_are_two_incidents),
	CASE(a_broken_path_between_two_has_two_candidates),
	CASE(of_two_that_disagree_neither_is_named),
	CASE(refusals_after_a_servers_death_are_its_effects),
	CASE(failures_far_apart_are_two_incidents),
	CASE(a_dead_port_explains_nothing_after_a_restart),
	CASE(a_request_that_the_peer_refuses_is_not_blamed_on_its_sender),
	CASE(a_subnet_without_an_administrator_is_one_incident),
	CASE(a_crash_long_after_a_fault_is_not_its_effect),
	CASE(an_exit_is_the_origin_if_the_job_is_stopped_before_any_qp_fails),
	CASE(every_run_of_a_failing_job_is_an_incident),
	CASE(an_address_is_not_that_of_an_earlier_owner),
	CASE(an_address_is_not_that_of_a_later_owner),
	CASE(a_request_is_not_looked_for_at_an_earlier_owner),
	CASE(an_address_moves_between_hosts_that_keep_running),
	CASE(a_host_keeps_its_address_while_it_restarts),
	CASE(attempts_to_reach_a_crashed_host_are_one_incident),
	CASE(a_host_that_loads_the_module_again_has_one_vote),
	{}
};
