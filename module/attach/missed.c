// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the hits that kprobes has skipped into `lost` records.
 *
 * kprobes skips a hit inside another probe's handler, and a call for which it has no free return
 * instance. It only counts these, so the counters are polled: by writers every few blocks, and by
 * readers before each batch.
 */
#include <linux/ktime.h>

#include "attach/attach.h"
#include "record/record.h"

/* The lock guards `total` and each probe's missed_reported. */
static DEFINE_RAW_SPINLOCK(lock);
static u64 total;
/* Until this time, no further record of misses goes into the error ring. */
static u64 kept_until_ns;

/* When this CPU last polled the ordinary probes, [false], and the per-packet ones, [true]. */
static DEFINE_PER_CPU(u64, polled_ns[2]);

/*
 * Returns how many of the probe's missed hits have no record yet. CPUs add to the counters without
 * a lock, so a slow CPU can set one back; the result is then 0.
 */
static u32 unreported(const struct rdmt_probe *probe)
{
	s32 count = READ_ONCE(probe->rp.kp.nmissed) + READ_ONCE(probe->rp.nmissed) -
		    READ_ONCE(probe->missed_reported);

	return probe->misses_are_routine ? 0 : max(count, 0);
}

/*
 * Returns the time of the latest poll on any CPU. All unreported hits were missed after it. Call
 * this before collect(): from then on, other CPUs find nothing to report and note a later time.
 */
static u64 last_polled_ns(bool packets)
{
	u64 ns = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		ns = max(ns, READ_ONCE(per_cpu(polled_ns[packets], cpu)));
	return ns;
}

/*
 * True if a record of misses may go into the error ring now. Any process can make us miss calls at
 * will, and must not push failures out with that. Readers take each record that is kept to cover
 * the whole period after it, once the routine ones are gone.
 */
static bool may_keep(void)
{
	u64 until_ns = READ_ONCE(kept_until_ns), now = ktime_get_ns();

	return now >= until_ns &&
	       cmpxchg(&kept_until_ns, until_ns, now + RDMATRACE_MISSED_PERIOD_NS) == until_ns;
}

static void record_missed(u32 count, u64 since_ns, bool packets, bool calls_only)
{
	struct rdmatrace_gap gap = {
		.count = cpu_to_le64(count),
		.since_ns = cpu_to_le64(since_ns),
		.why = RDMATRACE_LOST_MISSED,
		.packets_only = packets,
		.calls_only = calls_only,
	};
	struct rdmt_record record = { .type = RDMATRACE_LOST, .error = true, RDMT_BODY(gap) };

	if (!count)
		return;
	record.repeat = calls_only || (!packets && !may_keep());
	rdmt_write(packets ? &rdmt_packet_buffers : &rdmt_history, &record);
}

/*
 * Marks the probe's unreported hits as reported, and returns their number.
 * @reset zeroes its counters.
 */
static u32 collect(struct rdmt_probe *probe, bool reset)
{
	unsigned long flags;
	u32 count;

	raw_spin_lock_irqsave(&lock, flags);
	count = unreported(probe);
	total += count;
	WRITE_ONCE(probe->missed_reported, reset ? 0 : probe->missed_reported + count);
	if (reset) {
		WRITE_ONCE(probe->rp.kp.nmissed, 0);
		WRITE_ONCE(probe->rp.nmissed, 0);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return count;
}

/*
 * Records the missed hits of the ordinary probes, or with @packets those of the per-packet probes.
 * For the latter, the caller must keep the packet buffers open.
 */
void rdmt_missed_report(bool packets)
{
	u64 now = ktime_get_ns(), since_ns = 0;
	struct rdmt_probe *probe;
	u32 counts[2] = {};	/* indexed by the probes' calls_only */

	for (probe = rdmt_probes; probe; probe = probe->next) {
		if (likely(!unreported(probe)) || rdmt_probe_is_per_packet(probe) != packets)
			continue;
		if (!counts[false] && !counts[true])
			since_ns = last_polled_ns(packets);
		counts[probe->calls_only] += collect(probe, /* reset= */ false);
	}
	record_missed(counts[false], since_ns, packets, /* calls_only= */ false);
	record_missed(counts[true], since_ns, packets, /* calls_only= */ true);
	this_cpu_write(polled_ns[packets], now);
}

/* Reports the last misses of a probe that has just been unregistered, and resets its counters. */
void rdmt_missed_flush(struct rdmt_probe *probe)
{
	bool packets = rdmt_probe_is_per_packet(probe);
	u64 since_ns = last_polled_ns(packets);

	record_missed(collect(probe, /* reset= */ true), since_ns, packets, probe->calls_only);
}

u64 rdmt_missed_total(void)
{
	return READ_ONCE(total);
}

static int start_polling(void)
{
	this_cpu_write(polled_ns[false], ktime_get_ns());
	this_cpu_write(polled_ns[true], ktime_get_ns());
	rdmt_recorder_poll_with(rdmt_missed_report);
	return 0;
}

const struct rdmt_layer rdmt_missed_layer = { .init = start_polling };
