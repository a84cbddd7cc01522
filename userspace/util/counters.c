// SPDX-License-Identifier: GPL-2.0
/* Translates the drivers' error counters into symptoms that mean the same on every adapter. */
#include "util/source.h"

/* A 32-bit counter that fell has wrapped if that means a rise up to this; else it was reset. */
#define WRAP_MAX	(1U << 20)

/* A name that several drivers use is listed once, since it means the same in all of them. */
static const struct rdmt_counter_kind kinds[] = {
	/* soft-RoCE */
	{ "retry_exceeded_err", RDMT_RETRY_EXCEEDED },
	{ "retry_rnr_exceeded_err", RDMT_RNR_RETRY_EXCEEDED },
	{ "completer_retry_err", RDMT_RETRANSMITTED },
	{ "rcvd_rnr_err", RDMT_RNR_RETRIED },
	{ "send_rnr_err", RDMT_NO_RECEIVE },
	{ "out_of_seq_request", RDMT_OUT_OF_ORDER },
	{ "rcvd_seq_err", RDMT_OUT_OF_ORDER },

	/* mlx5. Older kernels lack the first two. */
	{ "req_transport_retries_exceeded", RDMT_RETRY_EXCEEDED },
	{ "req_rnr_retries_exceeded", RDMT_RNR_RETRY_EXCEEDED },
	{ "req_remote_access_errors", RDMT_ACCESS_DENIED },
	{ "req_remote_invalid_request", RDMT_REQUEST_FAILED },
	{ "resp_remote_access_errors", RDMT_RESPONSE_FAILED },
	{ "resp_local_length_error", RDMT_RESPONSE_FAILED },
	{ "req_cqe_error", RDMT_REQUEST_TOTAL },
	{ "req_cqe_flush_error", RDMT_REQUEST_FLUSHED },
	{ "resp_cqe_error", RDMT_RESPONSE_TOTAL },
	{ "resp_cqe_flush_error", RDMT_RESPONSE_FLUSHED },
	/* Despite their names, these two count each try, whether or not the QP then fails. */
	{ "local_ack_timeout_err", RDMT_RETRANSMITTED },
	{ "rnr_nak_retry_err", RDMT_RNR_RETRIED },
	/* Adaptive retransmissions come before any time-out; a busy fabric has them all day. */
	{ "roce_adp_retrans", RDMT_RESENT_EARLY },
	{ "out_of_buffer", RDMT_NO_RECEIVE },
	{ "out_of_sequence", RDMT_OUT_OF_ORDER },
	{ "packet_seq_err", RDMT_OUT_OF_ORDER },
	{ "implied_nak_seq_err", RDMT_OUT_OF_ORDER },
	{ "duplicate_request", RDMT_OUT_OF_ORDER },
	{ "rx_icrc_encapsulated", RDMT_LINK_ERRORS },
	{ "rp_cnp_handled", RDMT_NOTIFIED },
	/* The reader's name for the sum of ethtool's rx_*_pause_duration. */
	{ "rx_pause_duration", RDMT_PAUSED },

	/* bnxt_re */
	{ "max_retry_exceeded", RDMT_RETRY_EXCEEDED },
	{ "remote_access_err", RDMT_ACCESS_DENIED },
	{ "remote_invalid_req_err", RDMT_REQUEST_FAILED },
	{ "remote_op_err", RDMT_REQUEST_FAILED },
	{ "bad_resp_err", RDMT_REQUEST_FAILED },
	{ "local_qp_op_err", RDMT_REQUEST_FAILED },
	{ "local_protection_err", RDMT_REQUEST_FAILED },
	{ "mem_mgmt_op_err", RDMT_REQUEST_FAILED },
	{ "res_exceed_max", RDMT_RESPONSE_FAILED },
	{ "res_length_mismatch", RDMT_RESPONSE_FAILED },
	{ "res_exceeds_wqe", RDMT_RESPONSE_FAILED },
	{ "res_opcode_err", RDMT_RESPONSE_FAILED },
	{ "res_rx_invalid_rkey", RDMT_RESPONSE_FAILED },
	{ "res_rx_domain_err", RDMT_RESPONSE_FAILED },
	{ "res_rx_no_perm", RDMT_RESPONSE_FAILED },
	{ "res_rx_range_err", RDMT_RESPONSE_FAILED },
	{ "res_tx_invalid_rkey", RDMT_RESPONSE_FAILED },
	{ "res_tx_domain_err", RDMT_RESPONSE_FAILED },
	{ "res_tx_no_perm", RDMT_RESPONSE_FAILED },
	{ "res_tx_range_err", RDMT_RESPONSE_FAILED },
	{ "to_retransmits", RDMT_RETRANSMITTED },
	{ "rnr_naks_rcvd", RDMT_RNR_RETRIED },
	{ "rx_out_of_buffer", RDMT_NO_RECEIVE },
	{ "seq_err_naks_rcvd", RDMT_OUT_OF_ORDER },
	{ "missing_resp", RDMT_OUT_OF_ORDER },
	{ "oos_drop_count", RDMT_OUT_OF_ORDER },
	{ "dup_req", RDMT_OUT_OF_ORDER },
	{ "rx_roce_discards", RDMT_DROPPED },
	{ "tx_roce_discards", RDMT_DROPPED },

	/* irdma has no counter for a failed QP. */
	{ "tcpRetransSegs", RDMT_RETRANSMITTED },
	{ "RetransSegs", RDMT_RETRANSMITTED },
	{ "ip4InDiscards", RDMT_DROPPED },
	{ "ip6InDiscards", RDMT_DROPPED },

	/* efa. Its QPs outlive a failed work request. */
	{ "retrans_timeout_events", RDMT_RETRANSMITTED },
	{ "unresponsive_remote_events", RDMT_RETRANSMITTED },
	{ "rdma_read_wr_err", RDMT_DROPPED },
	{ "rdma_write_wr_err", RDMT_DROPPED },
	{ "rx_drops", RDMT_DROPPED },

	/* InfiniBand's standard counters, in counters/. Each read costs a firmware command. */
	{ "link_downed", RDMT_LINK_DOWNED },
	{ "link_error_recovery", RDMT_LINK_ERRORS },
	{ "symbol_error", RDMT_LINK_ERRORS },
	{ "port_rcv_errors", RDMT_LINK_ERRORS },
	{ "port_xmit_wait", RDMT_WAITED },
	/* Of a RoCE port's interface, and only in the facts and totals. */
	{ "rx_crc_errors", RDMT_LINK_ERRORS },
};

/* docs/jobs.md gives the reasons. */
const uint32_t rdmt_symptom_delay_ns[RDMT_SYMPTOM_END] = {
	[RDMT_RETRANSMITTED]	= 67 * RDMT_NS_PER_MS,
	[RDMT_RNR_RETRIED]	= 640 * RDMT_NS_PER_US,
	[RDMT_NO_RECEIVE]	= 640 * RDMT_NS_PER_US,
	[RDMT_RESENT_EARLY]	= RDMT_NS_PER_MS,
	[RDMT_OUT_OF_ORDER]	= 100 * RDMT_NS_PER_US,
	[RDMT_PAUSED]		= RDMT_NS_PER_US,
	[RDMT_NOTIFIED]		= 10 * RDMT_NS_PER_US,
	[RDMT_WAITED]		= 1,
};

bool rdmt_rise_is_routine(const struct rdmt_counter_kind *kind, uint64_t increase, uint64_t ns)
{
	return kind->meaning >= RDMT_PAUSED && kind->meaning <= RDMT_WAITED &&
	       increase < ns / RDMT_SLOW_SHARE / rdmt_symptom_delay_ns[kind->meaning];
}

/* For each meaning: the sum of the increases, and the largest one with the name of its counter. */
struct tally {
	uint64_t sum[RDMT_MEANING_END];
	uint64_t most[RDMT_MEANING_END];
	const char *name[RDMT_MEANING_END];
};

const struct rdmt_counter_kind *rdmt_counter_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(kinds[i].name, name, RDMATRACE_COUNTER_LEN))
			return &kinds[i];
	return NULL;
}

uint64_t rdmt_counter_increase(uint64_t before, uint64_t now)
{
	if (now >= before)
		return now - before;
	if (before <= UINT32_MAX && (uint32_t)(now - before) <= WRAP_MAX)
		return (uint32_t)(now - before);
	return now;
}

static void add(struct tally *tally, unsigned int meaning, const char *name, uint64_t increase)
{
	if (__builtin_add_overflow(tally->sum[meaning], increase, &tally->sum[meaning]))
		tally->sum[meaning] = UINT64_MAX;
	if (increase >= tally->most[meaning]) {
		tally->most[meaning] = increase;
		tally->name[meaning] = name;
	}
}

static uint64_t minus_or_zero(uint64_t number, uint64_t taken)
{
	return number > taken ? number - taken : 0;
}

/* Counts what is left of each total after flushes and failures with own counters. */
static void add_rest_of_totals(struct tally *tally)
{
	const uint64_t *sum = tally->sum;
	uint64_t requests = minus_or_zero(sum[RDMT_REQUEST_TOTAL], sum[RDMT_REQUEST_FLUSHED]);
	uint64_t responses = minus_or_zero(sum[RDMT_RESPONSE_TOTAL], sum[RDMT_RESPONSE_FLUSHED]);

	for (unsigned int meaning = RDMT_RETRY_EXCEEDED; meaning <= RDMT_REQUEST_FAILED; meaning++)
		requests = minus_or_zero(requests, sum[meaning]);
	responses = minus_or_zero(responses, sum[RDMT_RESPONSE_FAILED]);
	if (requests)
		add(tally, RDMT_REQUEST_ERROR, tally->name[RDMT_REQUEST_TOTAL], requests);
	if (responses)
		add(tally, RDMT_RESPONSE_ERROR, tally->name[RDMT_RESPONSE_TOTAL], responses);
}

void rdmt_symptoms_of(struct rdmt_symptoms *symptoms, const struct rdmt_event *event)
{
	const struct rdmatrace_counter *counters = (const void *)event->data;
	struct tally tally = {};

	for (size_t i = 0; i < event->data_size / sizeof(*counters); i++) {
		const struct rdmt_counter_kind *kind = rdmt_counter_named(counters[i].name);

		if (kind)
			add(&tally, kind->meaning, kind->name, le64_to_cpu(counters[i].increase));
	}
	add_rest_of_totals(&tally);

	/* A record lists this counter whenever the port has it, even with no increase. */
	*symptoms = (struct rdmt_symptoms){ .counts_retries = tally.name[RDMT_RETRY_EXCEEDED] };
	for (unsigned int i = 0; i < RDMT_SYMPTOM_END; i++) {
		/* A failed QP raises one counter, but one lost packet can raise several. */
		symptoms->count[i] = i <= RDMT_RESPONSE_ERROR ? tally.sum[i] : tally.most[i];
		if (symptoms->count[i])
			memcpy(symptoms->counter[i], tally.name[i], strlen(tally.name[i]));
	}
}

bool rdmt_symptoms_are_errors(const struct rdmt_symptoms *symptoms)
{
	for (unsigned int i = 0; i <= RDMT_RESPONSE_FAILED; i++)
		if (symptoms->count[i])
			return true;
	return symptoms->count[RDMT_LINK_DOWNED] || symptoms->count[RDMT_LINK_ERRORS];
}

bool rdmt_symptoms_may_be_errors(const struct rdmt_symptoms *symptoms)
{
	return rdmt_symptoms_are_errors(symptoms) || symptoms->count[RDMT_REQUEST_ERROR] ||
	       symptoms->count[RDMT_RESPONSE_ERROR];
}
