// SPDX-License-Identifier: GPL-2.0
/* What only mlx5 shows: error entries, which have no time; DEVX; and the adapter's faults. */
#include <errno.h>
#include <signal.h>

#include "qp_actor.h"

#define A_MINUTE_MS	60000
#define AN_HOUR_MS	3600000
/* A ConnectX gives up after this long, at the usual time-out. */
#define CONNECTX_MS	3700

#define ENTRY(status, ...) \
	((struct rdmatrace_qp_error){ .wc_status = (status), .wqe_index = htole16(9), __VA_ARGS__ })
#define AT_KILL		.entry_flags = RDMATRACE_ENTRY_AT_KILL

static struct rdmatrace_path path_with(const struct host *host, uint32_t flags)
{
	struct rdmatrace_path path = usual_path(host);

	path.fields |= htole32(flags);
	return path;
}

/* Both have worked for a minute, with CQs that the module reads. */
static struct actor scanned_pair(struct actor *peer)
{
	const struct rdmatrace_path here = path_with(&alpha, RDMATRACE_QP_SCANNED);
	const struct rdmatrace_path there = path_with(&beta, RDMATRACE_QP_SCANNED);
	struct actor qp;

	stage_reset();
	beta.clock_offset_ns = 0;
	qp = ready_qp(&alpha, &beta, 17, 18, &here);
	*peer = ready_qp(&beta, &alpha, 18, 17, &there);
	pass_ms(A_MINUTE_MS);
	return qp;
}

static bool is_proven(const struct actor *qp)
{
	return !judged(qp)->verdict.likely;
}

static void an_entry_proves_its_status(void)
{
	static const struct {
		uint8_t status, vendor_err;
		const char *cause, *text;
	} entries[] = {
		{ 12, 0x81, "retry-exceeded", "vendor error 0x81 (129: retries ran out)" },
		{ 13, 0x87, "receiver-not-ready", "its CQ held a completion with RNR_RETRY" },
		{ 10, 0x88, "remote-access", "a bad rkey or range" },
		{ 9, 0x8a, "invalid-request", "a request of job[17] as invalid (status 9)" },
		{ 11, 0x89, "invalid-request", "could not carry out a request" },
		{ 4, 0x52, "local-access", "could not use a buffer that job[17] gave its QP" },
		{ 4, 0x51, "local-access", "The adapter could not reach the memory of job[17]" },
		{ 1, 0xd7, "local-access", "A message was too long" },
		{ 2, 0x68, "qp-error", "(104). The request was not one that this QP can" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		struct actor peer, qp = scanned_pair(&peer);

		has_entry(&qp, ENTRY(entries[i].status,
				     .vendor_err = htole32(entries[i].vendor_err)), A_MINUTE_MS);
		exits(&qp, 0, 1);
		FAILS(&qp, entries[i].cause, entries[i].text);
		CHECK(is_proven(&qp));
	}
}

static void earlier_requests_show_that_the_path_has_worked(void)
{
	struct actor qp = ready_qp(&alpha, &beta, 17, 18, NULL);
	struct actor other = ready_qp(&alpha, &beta, 19, 20, NULL);

	pass_ms(CONNECTX_MS);
	has_entry(&qp, (struct rdmatrace_qp_error){ .wc_status = 12 }, CONNECTX_MS);
	has_entry(&other, ENTRY(12), CONNECTX_MS);
	FAILS(&qp, "retry-exceeded", "of connecting");
	CHECK(!says(&other, "of connecting"));
}

static void what_rests_on_the_time_of_an_entry_is_likely(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	exits(&peer, SIGKILL, 0);
	pass_ms(10000);
	has_entry(&qp, ENTRY(12), A_MINUTE_MS + 10000);
	FAILS(&qp, "peer-gone", "probably because");
	CHECK(!is_proven(&qp));

	/* A reader had it scanned a second before. */
	qp = scanned_pair(&peer);
	exits(&peer, SIGKILL, 0);
	pass_ms(10000);
	has_entry(&qp, ENTRY(12), 1000);
	FAILS(&qp, "peer-gone", "The network is not at fault");
	CHECK(is_proven(&qp));
}

/* The scheduler stops the peer, and kills this end's hung process after the grace period. */
static void a_peer_that_is_killed_with_a_hung_job_is_not_its_cause(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	pass_ms(AN_HOUR_MS);
	exits(&peer, SIGTERM, 0);
	pass_ms(30000);
	has_entry(&qp, ENTRY(12, AT_KILL), AN_HOUR_MS);
	exits(&qp, SIGKILL, 0);
	FAILS(&qp, "retry-exceeded", "(status 12)");

	qp = scanned_pair(&peer);
	exits(&peer, SIGSEGV, 0);
	pass_ms(AN_HOUR_MS);
	has_entry(&qp, ENTRY(12, AT_KILL), AN_HOUR_MS + A_MINUTE_MS);
	exits(&qp, SIGKILL, 0);
	FAILS(&qp, "peer-gone", "was killed by SIGSEGV");

	/* The launcher stops the others because that rank has died. */
	qp = scanned_pair(&peer);
	pass_ms(AN_HOUR_MS);
	exits(&peer, SIGKILL, 0);
	pass_ms(10000);
	has_entry(&qp, ENTRY(12, AT_KILL), AN_HOUR_MS);
	exits(&qp, SIGTERM, 0);
	FAILS(&qp, "peer-gone", "was killed by SIGKILL");
}

static void ranks_that_are_stopped_together_may_refuse_each_other(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	exits(&peer, SIGTERM, 0);
	has_entry(&qp, ENTRY(10, AT_KILL), A_MINUTE_MS);
	exits(&qp, SIGTERM, 0);
	CHECK(is(&qp, OUTCOME_CLOSED, ""));

	/* Without the peer's records, only the entry's age can tell. */
	for (int recent = 0; recent < 2; recent++) {
		stage_reset();
		qp = ready_qp(&alpha, &beta, 17, 18, NULL);
		pass_ms(A_MINUTE_MS);
		has_entry(&qp, ENTRY(10, AT_KILL), recent ? 1000 : A_MINUTE_MS);
		exits(&qp, SIGTERM, 0);
		CHECK(recent ? is(&qp, OUTCOME_CLOSED, "") :
			       says(&qp, "a peer that is killed with it") && !is_proven(&qp));
	}
}

static void an_entry_is_set_against_an_outage(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	/* The scan at the link's loss found nothing. */
	adapter_event(&alpha, RDMATRACE_CABLE_UNPLUGGED, 0);
	port_event(&alpha, RDMT_DEV_PORT_ERR);
	pass_ms(10000);
	port_event(&alpha, RDMT_DEV_PORT_ACTIVE);
	has_entry(&qp, ENTRY(12), 10000);
	FAILS(&qp, "port-down", "then failed. Its cable was unplugged.");
	CHECK(is_proven(&qp));

	/* The scan at its return found nothing either, or did not reach this CQ. */
	for (int scanned = 0; scanned < 2; scanned++) {
		qp = scanned_pair(&peer);
		port_event(&alpha, RDMT_DEV_PORT_ERR);
		pass_ms(10000);
		port_event(&alpha, RDMT_DEV_PORT_ACTIVE);
		pass_ms(AN_HOUR_MS);
		has_entry(&qp, ENTRY(12, AT_KILL), AN_HOUR_MS + (scanned ? -1 : 10000));
		CHECK(is(&qp, OUTCOME_FAILED, scanned ? "retry-exceeded" : "port-down"));
		CHECK(is_proven(&qp) == scanned);
	}

	/* Without that scan, the entry may be the older. */
	qp = scanned_pair(&peer);
	port_event(&alpha, RDMT_DEV_PORT_ERR);
	pass_ms(10000);
	has_entry(&qp, ENTRY(12), A_MINUTE_MS);
	FAILS(&qp, "port-down", "then failed. Evidence");
	CHECK(!is_proven(&qp));

	/* That scan found the entry, so it is the older. */
	qp = scanned_pair(&peer);
	port_event(&alpha, RDMT_DEV_PORT_ERR);
	pass_ms(5);
	has_entry(&qp, ENTRY(12), A_MINUTE_MS);
	FAILS(&qp, "retry-exceeded", "(status 12)");

	/* No QP fails of a flap that is shorter than its retries. */
	qp = scanned_pair(&peer);
	port_event(&alpha, RDMT_DEV_PORT_ERR);
	pass_ms(100);
	port_event(&alpha, RDMT_DEV_PORT_ACTIVE);
	pass_ms(AN_HOUR_MS);
	has_entry(&qp, ENTRY(12), AN_HOUR_MS);
	FAILS(&qp, "retry-exceeded", "(status 12)");
}

static void an_entry_after_a_deregistration_is_in_doubt(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	has_entry(&qp, ENTRY(4, .entry_flags = RDMATRACE_ENTRY_AFTER_DEREG), A_MINUTE_MS);
	FAILS(&qp, "local-access", "may be only a part of its ending");
	CHECK(!is_proven(&qp));
}

static void a_dying_peer_can_give_status_11(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	rdmt_state_qp_event(state_of(&peer), RDMT_DEV_QP_ACCESS_ERR, true);
	exits(&peer, SIGKILL, 0);
	has_entry(&qp, ENTRY(11), A_MINUTE_MS);
	FAILS(&qp, "peer-gone", "(status 11), because the process there was ending");
}

/* The ring of a CQ that was not followed is read only when the CQ goes, after its QPs. */
static void an_entry_can_come_after_the_qp_has_gone(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	exits(&qp, SIGKILL, 0);
	pass_ms(50);
	has_entry(&qp, ENTRY(13, AT_KILL), A_MINUTE_MS);
	FAILS(&qp, "receiver-not-ready", "(status 13)");
	CHECK(qp_failed_ns(judged(&qp)) == judged(&qp)->ended_ns);
}

static enum transfers transfers_after_close(uint32_t flags)
{
	const struct rdmatrace_path path = path_with(&alpha, flags);
	struct actor peer, qp = scanned_pair(&peer);

	moves(&qp, RDMT_QP_STATE_RESET, &path, 0);
	sampled(&alpha);
	return judged(&qp)->coverage.transfers;
}

static void finding_no_entry_proves_health_only_if_none_was_overwritten(void)
{
	const uint32_t scanned = RDMATRACE_QP_SCANNED;

	CHECK(transfers_after_close(scanned | RDMATRACE_QP_SCANNED_ALL) == TRANSFERS_TRACED);
	CHECK(transfers_after_close(scanned) == TRANSFERS_SAMPLED);
	CHECK(transfers_after_close(scanned | RDMATRACE_QP_UNCOUNTED) == TRANSFERS_UNSEEN);
	CHECK(transfers_after_close(RDMATRACE_QP_UNCOUNTED) == TRANSFERS_UNSEEN);
}

static void a_counter_is_not_put_down_to_a_qp_whose_cqs_are_clean(void)
{
	const struct rdmatrace_path path = path_with(&alpha, RDMATRACE_QP_SCANNED_ALL);
	struct actor peer, qp = scanned_pair(&peer);

	moves(&qp, RDMT_QP_STATE_RESET, &path, 0);
	counts_and_lists(&alpha, "req_transport_retries_exceeded");
	CHECK(is(&qp, OUTCOME_CLOSED, "") && port_is_blamed_for("retry-exceeded"));

	/* With an entry, the rise is explained, and gives the entry a time. */
	qp = scanned_pair(&peer);
	has_entry(&qp, ENTRY(12), A_MINUTE_MS);
	counts_and_lists(&alpha, "req_transport_retries_exceeded");
	CHECK(port_is_blamed_for("") && qp_failure_slack_ns(judged(&qp)) == SAMPLE_DELAY_NS);
}

static void a_listing_does_not_clear_a_devx_qp(void)
{
	struct actor qp = ready_qp(&alpha, &beta, 17, 18, NULL);

	rdmt_state_mark(state_of(&qp), RDMATRACE_CONN_DEVX);
	is_open(&qp);
	pass_ms(A_MINUTE_MS);
	counts_and_lists(&alpha, "req_transport_retries_exceeded");
	FAILS(&qp, "retry-exceeded", "this was its only QP");
}

static void a_dc_initiator_has_no_peer(void)
{
	const struct rdmatrace_path path = { .fields = htole32(RDMATRACE_QP_DC) };
	struct actor qp = ready_qp(&alpha, &beta, 17, 0, &path);

	has_entry(&qp, (struct rdmatrace_qp_error){ .wc_status = 12 }, 0);
	FAILS(&qp, "retry-exceeded", "no acknowledgment from a DC target (status 12), and its QP");
}

static void the_firmware_refuses_or_ignores_a_move(void)
{
	const struct rdmatrace_path path = usual_path(&alpha);
	struct rdmatrace_qp_modify move = {
		.qp_state = RDMT_QP_STATE_RTR, .ret = htole32(-ETIMEDOUT),
		.fw_opcode = htole16(0x503),
	};
	struct actor qp = new_qp(&alpha, &beta, 17, 18), other = new_qp(&alpha, &beta, 19, 20);

	/* Without the opcode, this errno would mean that ARP got no answer. */
	changes(&qp, move, &path);
	FAILS(&qp, "adapter-fault", "did not answer INIT2RTR_QP");
	move.ret = htole32(-EINVAL);
	move.fw_status = 3;
	changes(&other, move, &path);
	FAILS(&other, "call-failed", "The firmware refused INIT2RTR_QP with status 0x3");
}

static void a_refused_change_of_a_working_qp_is_listed_apart(void)
{
	const struct rdmatrace_path path = {};
	struct actor peer, qp = scanned_pair(&peer);
	struct verdicts *verdicts;
	size_t calls = 0;

	moves(&qp, RDMT_QP_STATE_RTS, &path, -EINVAL);
	destroys_qp(&qp);
	CHECK(is(&qp, OUTCOME_CLOSED, ""));
	verdicts = verdicts_of(&stage);
	for (size_t i = 0; i < verdicts->count; i++)
		calls += verdicts->ends[i]->role == ROLE_CALL &&
			 end_has_cause(verdicts->ends[i], CAUSE_CALL_FAILED);
	CHECK(calls == 1);
	verdicts_free(verdicts);
}

static void the_first_fault_explains_a_dead_adapter(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	adapter_event(&alpha, RDMATRACE_OVERHEATED, RDMATRACE_HOT_CHIP);
	pass_ms(A_MINUTE_MS);
	adapter_event(&alpha, RDMATRACE_FIRMWARE_FAULT, RDMATRACE_SENSOR(5));
	port_event(&alpha, RDMT_DEV_DEVICE_FATAL);
	loses_qp(&qp);
	pass_ms(CONNECTX_MS);
	has_entry(&peer, ENTRY(12), A_MINUTE_MS);
	FAILS(&qp, "adapter-fault", "Before that, it overheated (CHIP).");
	CHECK(is_proven(&qp));
	FAILS(&peer, "peer-gone", "lost it with its device");

	qp = scanned_pair(&peer);
	adapter_event(&alpha, RDMATRACE_OVERHEATED, RDMATRACE_HOT_CHIP);
	pass_ms(AN_HOUR_MS);
	port_event(&alpha, RDMT_DEV_DEVICE_FATAL);
	CHECK(is(&qp, OUTCOME_FAILED, "adapter-fault") && !says(&qp, "overheated"));
}

static void a_fault_is_a_cause_only_of_what_follows_it(void)
{
	struct actor peer, qp = scanned_pair(&peer);

	adapter_event(&alpha, RDMATRACE_FIRMWARE_FAULT, 1);
	adapter_event(&beta, RDMATRACE_OVERHEATED, RDMATRACE_HOT_CHIP);
	CHECK(is(&qp, OUTCOME_ESTABLISHED, ""));
	pass_ms(CONNECTX_MS);
	has_entry(&qp, ENTRY(12), CONNECTX_MS);
	has_entry(&peer, ENTRY(12), CONNECTX_MS);
	FAILS(&qp, "adapter-fault", "its firmware had a fault (FW_INTERNAL_ERR)");
	CHECK(!is_proven(&qp));
	/* A mere warning breaks nothing. */
	FAILS(&peer, "retry-exceeded", "(status 12)");

	qp = scanned_pair(&peer);
	adapter_event(&alpha, RDMATRACE_CABLE_ERROR, 6);
	port_event(&alpha, RDMT_DEV_PORT_ERR);
	pass_ms(CONNECTX_MS);
	has_entry(&qp, ENTRY(12), CONNECTX_MS);
	FAILS(&qp, "adapter-fault", "its cable or module had an error (HIGH_TEMPERATURE)");

	qp = scanned_pair(&peer);
	adapter_event(&alpha, RDMATRACE_COMMAND_TIMEOUT, 0x805);
	has_entry(&qp, ENTRY(10), 1000);
	FAILS(&qp, "remote-access", "(status 10)");

	qp = scanned_pair(&peer);
	adapter_event(&alpha, RDMATRACE_PCIE_ERROR, 2);
	pass_ms(AN_HOUR_MS);
	has_entry(&qp, ENTRY(12), 1000);
	FAILS(&qp, "retry-exceeded", "(status 12)");
}

static void a_connection_whose_start_was_overwritten_learns_of_the_fault(void)
{
	struct actor qp = new_qp(&alpha, &beta, 17, 18);
	const struct rdmatrace_path path = usual_path(&alpha);

	qp.overwritten = true;
	moves(&qp, RDMT_QP_STATE_RTR, &path, 0);
	pass_ms(AN_HOUR_MS);
	adapter_event(&alpha, RDMATRACE_PCIE_ERROR, RDMATRACE_SENSOR(1));
	port_event(&alpha, RDMT_DEV_DEVICE_FATAL);
	qp.overwritten = false;
	loses_qp(&qp);
	FAILS(&qp, "adapter-fault", "it had a PCIe error (UNREADABLE)");

	/* Here the record of the device's return is missing too. */
	qp = new_qp(&alpha, &beta, 19, 20);
	qp.overwritten = true;
	moves(&qp, RDMT_QP_STATE_RTR, &path, 0);
	pass_ms(AN_HOUR_MS);
	qp.overwritten = false;
	destroys_qp(&qp);
	CHECK(!judged(&qp)->verdict.rule);
}

const struct unit_case mlx5_stories[] = {
	CASE(an_entry_proves_its_status),
	CASE(earlier_requests_show_that_the_path_has_worked),
	CASE(what_rests_on_the_time_of_an_entry_is_likely),
	CASE(a_peer_that_is_killed_with_a_hung_job_is_not_its_cause),
	CASE(ranks_that_are_stopped_together_may_refuse_each_other),
	CASE(an_entry_is_set_against_an_outage),
	CASE(an_entry_after_a_deregistration_is_in_doubt),
	CASE(a_dying_peer_can_give_status_11),
	CASE(an_entry_can_come_after_the_qp_has_gone),
	CASE(finding_no_entry_proves_health_only_if_none_was_overwritten),
	CASE(a_counter_is_not_put_down_to_a_qp_whose_cqs_are_clean),
	CASE(a_listing_does_not_clear_a_devx_qp),
	CASE(a_dc_initiator_has_no_peer),
	CASE(the_firmware_refuses_or_ignores_a_move),
	CASE(a_refused_change_of_a_working_qp_is_listed_apart),
	CASE(the_first_fault_explains_a_dead_adapter),
	CASE(a_fault_is_a_cause_only_of_what_follows_it),
	CASE(a_connection_whose_start_was_overwritten_learns_of_the_fault),
	{ 0 }
};
