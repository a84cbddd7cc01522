// SPDX-License-Identifier: GPL-2.0
/* QPs that are connected by hand: how they are paired, and what is wrong with their settings. */
#include <errno.h>
#include <signal.h>

#include "qp_actor.h"

#define GAVE_UP	"retry_exceeded_err"

static struct actor no_rtr(unsigned int gid_index, int ret)
{
	struct rdmatrace_path path = usual_path(&alpha);
	struct actor qp = new_qp(&alpha, &beta, 17, 18);

	path.fields &= ~htole32(RDMATRACE_QP_SGID);
	path.gid_index = gid_index;
	moves(&qp, RDMT_QP_STATE_RTR, &path, ret);
	return qp;
}

static void gids_of(struct host *host)
{
	gid_event(host, RDMATRACE_GID_ADD, 0, 0);
	gid_event(host, RDMATRACE_GID_ADD, 1, host->address);
}

static void a_failed_rtr_is_read_with_the_gid_table(void)
{
	const struct rdmatrace_path no_grh = { htole32(RDMATRACE_QP_ROCE), .mtu = 0 };
	struct actor qp = no_rtr(9, -EINVAL);

	FAILS(&qp, "call-failed", "to RTR, towards 192.0.2.2: modify_qp failed with EINVAL");
	gids_of(&alpha);
	qp = no_rtr(1, -ETIMEDOUT);
	FAILS(&qp, "neighbour-timeout", "192.0.2.2 did not answer ARP on eth0");
	qp = no_rtr(1, -ENETUNREACH);
	FAILS(&qp, "no-route", "no IP route to 192.0.2.2 through eth0");
	qp = no_rtr(0, -EINVAL);
	FAILS(&qp, "bad-gid", "One is IPv4 and the other is not");
	CHECK(advises(&qp, "GID index 1 (192.0.2.1) fits"));
	qp = no_rtr(9, -EINVAL);
	FAILS(&qp, "bad-gid", "GID index 9 of rxe0, which is empty");
	qp = new_qp(&alpha, &beta, 17, 18);
	moves(&qp, RDMT_QP_STATE_RTR, &no_grh, -EINVAL);
	FAILS(&qp, "bad-gid", "without a GRH");

	gid_event(&alpha, RDMATRACE_GID_DELETE, 1, alpha.address);
	gid_event(&alpha, RDMATRACE_GID_ADD, 2, alpha.address);
	qp = no_rtr(1, -ENODATA);
	/* What the table holds later has no say. */
	gid_event(&alpha, RDMATRACE_GID_DELETE, 2, alpha.address);
	FAILS(&qp, "bad-gid", "192.0.2.1 was removed, and came back at index 2");
}

static void a_second_try_takes_the_failure_back(void)
{
	const struct rdmatrace_path path = usual_path(&alpha);
	struct actor qp = no_rtr(1, -ETIMEDOUT);

	moves(&qp, RDMT_QP_STATE_RTR, &path, 0);
	CHECK(is(&qp, OUTCOME_ESTABLISHED, ""));
	moves(&qp, RDMT_QP_STATE_RTS, &path, -EINVAL);
	FAILS(&qp, "call-failed", "to RTS");
	moves(&qp, RDMT_QP_STATE_RTS, &path, 0);
	destroys_qp(&qp);
	CHECK(is(&qp, OUTCOME_CLOSED, ""));
}

static void an_owner_dies_or_is_told_to_stop(void)
{
	struct actor killed = ready_qp(&alpha, &beta, 17, 18, NULL);
	struct actor stopped = ready_qp(&alpha, &beta, 19, 20, NULL);

	exits(&killed, SIGKILL, 0);
	exits(&stopped, SIGTERM, 0);
	FAILS(&killed, "owner-died", "job[17] was killed by SIGKILL while connected to 192.0.2.2");
	CHECK(is(&stopped, OUTCOME_CLOSED, ""));

	/* Only a record that follows the kill is left. */
	killed = ready_qp(&alpha, &beta, 21, 22, NULL);
	rdmt_state_destroyed(&killed.state, SIGKILL);
	is_open(&killed);
	FAILS(&killed, "owner-died", "job[21] was killed by a signal");
}

static void reused_numbers_pair_by_time(void)
{
	struct actor ends[3][2];

	beta.clock_offset_ns = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		ends[i][0] = ready_qp(&alpha, &beta, 17, 18, NULL);
		/* The second job's other end is missing. */
		if (i != 1)
			ends[i][1] = ready_qp(&beta, &alpha, 18, 17, NULL);
		destroys_qp(&ends[i][0]);
		pass_ms(10000);
	}
	CHECK(judged(&ends[0][0])->peer->serial == le64toh(ends[0][1].state.info.serial));
	CHECK(!judged(&ends[1][0])->peer);
	CHECK(judged(&ends[2][0])->peer->serial == le64toh(ends[2][1].state.info.serial));
}

static void infiniband_pairs_by_lid(void)
{
	struct rdmatrace_path near = {
		htole32(RDMATRACE_QP_DLID | RDMATRACE_QP_SLID),
		.slid = htole32(4), .dlid = htole32(5),
	};
	/* Its own LID is known only from the port's sample. */
	struct rdmatrace_path far = { htole32(RDMATRACE_QP_DLID), .dlid = htole32(4) };
	struct actor qp = ready_qp(&alpha, &beta, 17, 17, &near), other;

	near.dlid = htole32(6);
	other = ready_qp(&alpha, &beta, 17, 17, &near);
	port_has(&beta, 5, 0xffff);
	ready_qp(&beta, &alpha, 17, 17, &far);
	CHECK(judged(&qp)->peer && !judged(&other)->peer);
	completes_with(&other, RDMT_WC_RETRY_EXC_ERR);
	CHECK(says(&other, "from LID 6"));
}

/* Returns alpha's end, which has given up. */
static struct actor fails_with(const struct rdmatrace_path *path, uint32_t remote_qpn)
{
	struct actor qp;

	stage_reset();
	beta.clock_offset_ns = 0;
	port_has(&alpha, 0, 0x7fff);
	port_has(&beta, 0, 0xffff);
	qp = ready_qp(&alpha, &beta, 17, remote_qpn, path);
	ready_qp(&beta, &alpha, 18, 17, NULL);
	pass_ms(RETRIES_MS);
	counts(&alpha, GAVE_UP, 1);
	return qp;
}

static void each_mismatch_is_named(void)
{
	struct rdmatrace_path path = usual_path(&alpha);
	struct actor qp = fails_with(&path, 18);

	/* A limited and a full member are in one partition. */
	FAILS(&qp, "retry-exceeded", "status 12");
	port_has(&alpha, 0, 0x8001);
	FAILS(&qp, "qp-mismatch", "its P_Key is 0x8001, and the peer's 0xffff");
	qp = fails_with(&path, 19);
	FAILS(&qp, "qp-mismatch", "QP 19, but the one there that is connected to it is 18");
	path.mtu = 2;
	qp = fails_with(&path, 18);
	FAILS(&qp, "qp-mismatch", "its path MTU is 512, and the peer's 1024");
	path.sq_psn = htole32(FIRST_PSN + 50);
	qp = fails_with(&path, 18);
	FAILS(&qp, "qp-mismatch", "its first PSN is 1050, but the peer expects 1000");
	CHECK(!judged(&qp)->verdict.likely && !judged(&qp)->peer->verdict.rule);
	path.gid_type = RDMATRACE_GID_ROCE_V1;
	qp = fails_with(&path, 18);
	FAILS(&qp, "qp-mismatch", "of type ROCE_V1, and the peer's of type ROCE_V2");
}

static void a_mismatch_that_did_no_harm_is_no_failure(void)
{
	struct rdmatrace_path path = usual_path(&alpha);
	struct actor qp;

	path.sq_psn = htole32(FIRST_PSN + 50);
	qp = ready_qp(&alpha, &beta, 17, 18, &path);
	ready_qp(&beta, &alpha, 18, 17, NULL);
	destroys_qp(&qp);
	CHECK(is(&qp, OUTCOME_FAILED, "qp-mismatch") && judged(&qp)->verdict.likely);
	sampled(&alpha);
	CHECK(is(&qp, OUTCOME_CLOSED, "") && judged(&qp)->coverage.transfers == TRANSFERS_SAMPLED);

	path = usual_path(&alpha);
	path.mtu = 2;
	qp = ready_qp(&alpha, &beta, 19, 20, &path);
	ready_qp(&beta, &alpha, 20, 19, NULL);
	completes_with(&qp, RDMT_WC_RNR_RETRY_EXC_ERR);
	CHECK(is(&qp, OUTCOME_FAILED, "receiver-not-ready"));
}

static struct actor gives_up_on(const struct rdmatrace_path *path, uint64_t after_ms)
{
	struct actor qp = ready_qp(&alpha, &beta, 17, 18, path);

	pass_ms(after_ms);
	destroys_qp(&qp);
	counts(&alpha, GAVE_UP, 1);
	pass_ms(5000);
	return qp;
}

static void a_wrong_path_is_pointed_at(void)
{
	struct rdmatrace_path path = usual_path(&alpha);
	struct actor qp;

	gids_of(&alpha);
	qp = gives_up_on(&path, RETRIES_MS);
	FAILS(&qp, "retry-exceeded", "of connecting");
	path.gid_index = 0;
	path.gid_type = RDMATRACE_GID_ROCE_V1;
	qp = gives_up_on(&path, RETRIES_MS);
	FAILS(&qp, "retry-exceeded", "GID index 0 is RoCE v1");
	path.sgid[0] = 0xfe;
	path.sgid[1] = 0x80;
	qp = gives_up_on(&path, RETRIES_MS);
	FAILS(&qp, "retry-exceeded", "GID index 0 is link-local");
	CHECK(advises(&qp, "GID index 1 (192.0.2.1)"));
	/* After an hour, the GID has evidently done its job. */
	qp = gives_up_on(&path, 3600 * 1000ULL);
	CHECK(is(&qp, OUTCOME_FAILED, "retry-exceeded") && !says(&qp, "link-local"));
	path.mtu = 5;
	qp = gives_up_on(&path, 3600 * 1000ULL);
	FAILS(&qp, "retry-exceeded", "path MTU, 4096, does not fit eth0, whose MTU is 1500");
}

static void the_psn_shows_whether_anything_arrived(void)
{
	struct actor deaf = ready_qp(&alpha, &beta, 17, 18, NULL);
	struct actor hearing = ready_qp(&alpha, &beta, 19, 20, NULL);

	pass_ms(RETRIES_MS);
	is_found_in_err(&deaf, FIRST_PSN);
	is_found_in_err(&hearing, FIRST_PSN + 1);
	counts(&alpha, GAVE_UP, 2);
	FAILS(&deaf, "retry-exceeded", "had never received a message");
	FAILS(&hearing, "retry-exceeded", "gave up");
}

static void a_qp_that_only_writes_has_a_working_path(void)
{
	struct actor busy = ready_qp(&alpha, &beta, 17, 18, NULL);
	struct actor slow = ready_qp(&alpha, &beta, 19, 20, NULL);

	pass_ms(5000);
	is_found_in_err_at(&busy, FIRST_PSN, FIRST_PSN + 1000000);
	counts(&alpha, GAVE_UP, 1);
	pass_ms(3600 * 1000ULL);
	is_found_in_err_at(&slow, FIRST_PSN, FIRST_PSN + 20);
	counts(&alpha, GAVE_UP, 1);
	FAILS(&busy, "retry-exceeded", "gave up");
	FAILS(&slow, "retry-exceeded", "gave up");
}

static void a_gid_of_another_namespace_is_a_bad_one(void)
{
	static const int errors[] = { -ETIMEDOUT, -ENETUNREACH, -ENODEV };
	struct rdmatrace_path path = usual_path(&alpha);

	path.fields |= htole32(RDMATRACE_QP_FOREIGN_GID);
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		struct actor qp = new_qp(&alpha, &beta, 17, 18);

		moves(&qp, RDMT_QP_STATE_RTR, &path, errors[i]);
		FAILS(&qp, "bad-gid", "eth0, is in another network namespace");
	}
}

const struct unit_case direct_stories[] = {
	CASE(a_failed_rtr_is_read_with_the_gid_table),
	CASE(a_second_try_takes_the_failure_back),
	CASE(an_owner_dies_or_is_told_to_stop),
	CASE(reused_numbers_pair_by_time),
	CASE(infiniband_pairs_by_lid),
	CASE(each_mismatch_is_named),
	CASE(a_mismatch_that_did_no_harm_is_no_failure),
	CASE(a_wrong_path_is_pointed_at),
	CASE(the_psn_shows_whether_anything_arrived),
	CASE(a_qp_that_only_writes_has_a_working_path),
	CASE(a_gid_of_another_namespace_is_a_bad_one),
	{ 0 }
};
