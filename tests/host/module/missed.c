// SPDX-License-Identifier: GPL-2.0
/* From kprobes' counters to `lost` records. */
#include "../unit/unit.h"
#include "attach/attach.h"
#include "kernel.h"
#include "record/record.h"

static struct rdmt_probe probe;
struct rdmt_probe *rdmt_probes = &probe;

/* In place of the recorder. */
struct rdmt_buffers rdmt_history, rdmt_packet_buffers;
static const struct rdmt_buffers *noted_in;
static struct rdmatrace_gap noted;
static unsigned int kept;
static void (*poll)(bool packets);

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	noted_in = buffers;
	kept += !record->repeat;
	noted = *(const struct rdmatrace_gap *)record->body;
}

void rdmt_recorder_poll_with(void (*function)(bool packets))
{
	poll = function;
}

/* Polls as the recorder does, and returns how many misses that reported. */
static u64 poll_count(bool packets)
{
	noted.count = 0;
	poll(packets);
	return le64_to_cpu(noted.count);
}

static void each_miss_is_reported_once(void)
{
	rdmt_missed_layer.init();
	probe.rp.kp.nmissed = 2;
	probe.rp.nmissed = 3;
	CHECK(poll_count(true) == 0);
	CHECK(poll_count(false) == 5);
	CHECK(poll_count(false) == 0);

	probe.rp.nmissed++;
	rdmt_missed_flush(&probe);
	CHECK(le64_to_cpu(noted.count) == 1);
	CHECK(poll_count(false) == 0);
	CHECK(rdmt_missed_total() == 6);
}

static void missed_verbs_calls_are_marked(void)
{
	rdmt_missed_layer.init();
	probe.rp.nmissed = 1;
	CHECK(poll_count(false) == 1 && !noted.calls_only);
	probe.calls_only = true;
	probe.rp.nmissed = 3;
	CHECK(poll_count(false) == 2 && noted.calls_only);
}

static void misses_do_not_fill_the_error_ring(void)
{
	rdmt_missed_layer.init();
	for (probe.rp.nmissed = 1; probe.rp.nmissed < 100; probe.rp.nmissed++)
		CHECK(poll_count(false) == 1);
	CHECK(kept == 1);
}

static void a_gap_reaches_back_to_the_last_poll(void)
{
	u64 before, after;

	rdmt_missed_layer.init();
	before = ktime_get_ns();
	poll_count(false);
	after = ktime_get_ns();
	probe.rp.nmissed++;
	CHECK(poll_count(false) == 1);
	CHECK(le64_to_cpu(noted.since_ns) >= before);
	CHECK(le64_to_cpu(noted.since_ns) <= after);
}

static void a_counter_that_is_set_back_is_no_loss(void)
{
	rdmt_missed_layer.init();
	probe.rp.nmissed = 7;
	CHECK(poll_count(false) == 7);
	probe.rp.nmissed = 6;
	CHECK(poll_count(false) == 0);
	CHECK(rdmt_missed_total() == 7);
}

static void missed_packets_stay_out_of_the_history(void)
{
	rdmt_missed_layer.init();
	probe.demand = RDMT_FOR_PACKETS;
	probe.rp.kp.nmissed = 3;
	CHECK(poll_count(false) == 0);
	CHECK(poll_count(true) == 3);
	CHECK(noted_in == &rdmt_packet_buffers && noted.packets_only);
}

const struct unit_case unit_cases[] = {
	CASE(each_miss_is_reported_once),
	CASE(missed_verbs_calls_are_marked),
	CASE(misses_do_not_fill_the_error_ring),
	CASE(a_gap_reaches_back_to_the_last_poll),
	CASE(a_counter_that_is_set_back_is_no_loss),
	CASE(missed_packets_stay_out_of_the_history),
	{}
};
