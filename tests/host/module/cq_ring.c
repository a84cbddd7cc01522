// SPDX-License-Identifier: GPL-2.0
/* The search of a CQ's ring for error entries: real ones, forged ones, and random bytes. */
#include <sanitizer/asan_interface.h>

#include "../unit/unit.h"
#include "cq/cq.h"
#include "kernel.h"

#define TAIL		12
#define REPORTS_MAX	4096

enum { GOOD = 0, REQUESTER_ERROR = 13, RESPONDER_ERROR = 14, UNWRITTEN = 15 };
enum { FLUSH = 0x05, RETRY_EXCEEDED = 0x15, ABORTED = 0x22 };

static struct rdmt_cq_ring ring;
static u8 *memory;
static u32 written, pages_read, report_count;
static struct rdmt_cq_error reports[REPORTS_MAX];
static struct rdmt_cq_scan result;

static u32 ring_size(void)
{
	return ring.offset + ring.entries * ring.entry_size;
}

static u8 *tail_of(u32 index)
{
	return memory + ring.offset + (size_t)(index + 1) * ring.entry_size - TAIL;
}

/*
 * ASan fails any read of the bytes that can hold a message. It works in steps of 8, so the 4 before
 * each tail stay open.
 */
static void make_ring(u32 entries, u32 entry_size, u32 offset)
{
	free(memory);
	ring = (struct rdmt_cq_ring){ offset, entries, entry_size };
	memory = calloc(1, ring_size());
	ASAN_POISON_MEMORY_REGION(memory, ring_size());
	for (u32 i = 0; i < entries; i++) {
		ASAN_UNPOISON_MEMORY_REGION(tail_of(i), TAIL);
		tail_of(i)[TAIL - 1] = UNWRITTEN << 4;
	}
	written = 0;
}

/* Writes the next entry as the adapter does. A good one has its time where an error has codes. */
static u8 *post(u8 opcode, u8 syndrome, u32 qpn)
{
	u8 *tail = tail_of(written % ring.entries);
	const __be32 words[] = {
		htobe32(opcode == GOOD ? written * 1000 + syndrome : 0x8100U | syndrome),
		htobe32(qpn),
		htobe32(written << 16 | opcode << 4 | (written / ring.entries & 1)),
	};

	memcpy(tail, words, TAIL);
	written++;
	return tail;
}

static void post_good(u32 count)
{
	while (count--)
		post(GOOD, RETRY_EXCEEDED, 1);
}

static const void *page_at(struct rdmt_cq_scan *scan, u32 nr)
{
	CHECK(nr < DIV_ROUND_UP(ring_size(), PAGE_SIZE));
	pages_read++;
	return memory + nr * PAGE_SIZE;
}

static bool take(const struct rdmt_cq_scan *scan, const struct rdmt_cq_error *error)
{
	reports[report_count++ % REPORTS_MAX] = *error;
	return true;
}

/* Returns how many errors the scan has reported. */
static u32 scan_for(u32 qpn)
{
	result = (struct rdmt_cq_scan){ .page_at = page_at, .report = take, .qpn = qpn };
	report_count = 0;
	pages_read = 0;
	rdmt_cq_ring_scan(&ring, &result);
	return report_count;
}

/* These ends of entries were posted to the linux-rdma, linux-nfs and linux-cifs lists. */
static void entries_of_real_adapters_are_read(void)
{
	static const struct {
		u32 words[3];
		u8 status, vendor_err, hw_syndrome;	/* status 0: a flush */
		bool responder;
	} real[] = {
		{ { 0x01006802, 0x010008f4, 0xde1459d2 }, 2, 0x68, 0x01, false },
		{ { 0x93013204, 0x00000000, 0x0000bfe0 }, 4, 0x32, 0x93, true },
		{ { 0x93003204, 0x00000000, 0x0000dae1 }, 4, 0x32, 0x93, true },
		{ { 0xa9005604, 0x000000ed, 0x0ddaffe2 }, 4, 0x56, 0xa9, true },
		{ { 0xa9005604, 0x000001e9, 0x0054e8e2 }, 4, 0x56, 0xa9, true },
		{ { 0x0100f905, 0x010008f4, 0xde15cfd2 }, 0, 0xf9, 0x01, false },
		{ { 0x0f007806, 0x25000058, 0x00daacd2 }, 6, 0x78, 0x0f, false },
		{ { 0x00008813, 0x080361b3, 0x1ea142d3 }, 10, 0x88, 0x00, false },
		{ { 0x00008813, 0x08000113, 0x074767d2 }, 10, 0x88, 0x00, false },
		{ { 0x00008813, 0x08000146, 0xf2930bd3 }, 10, 0x88, 0x00, false },
		{ { 0x00008813, 0x08000108, 0x6bd2b9d3 }, 10, 0x88, 0x00, false },
		{ { 0x93005204, 0x0a0001bd, 0x45c8e0d2 }, 4, 0x52, 0x93, false },
		{ { 0x0f007806, 0x2500002a, 0x14a527d0 }, 6, 0x78, 0x0f, false },
		{ { 0x02005104, 0x00000316, 0xa71710e3 }, 4, 0x51, 0x02, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(real); i++) {
		__be32 words[3];

		for (size_t n = 0; n < ARRAY_SIZE(words); n++)
			words[n] = htobe32(real[i].words[n]);
		make_ring(64, i % 2 ? 128 : 64, 0);
		post_good(real[i].words[2] & 1 ? 70 : 6);
		memcpy(post(GOOD, 0, 0), words, TAIL);
		CHECK(scan_for(0) == !!real[i].status);
		if (!real[i].status)
			continue;
		CHECK(reports->wc_status == real[i].status);
		CHECK(reports->responder == real[i].responder);
		CHECK(reports->vendor_err == real[i].vendor_err);
		CHECK(reports->hw_syndrome == real[i].hw_syndrome);
		CHECK(reports->qpn == (real[i].words[1] & 0xffffff));
		CHECK(reports->wqe_index == real[i].words[2] >> 16);
	}
}

static void what_is_no_failure_is_passed_over(void)
{
	make_ring(64, 64, 0);
	CHECK(!scan_for(7) && !result.has_gap);
	post(REQUESTER_ERROR, FLUSH, 7);
	post(RESPONDER_ERROR, 0x7f, 7);
	post(RESPONDER_ERROR, 0, 7);
	post(RESPONDER_ERROR, ABORTED, 7)[2] = 0x93;
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 7)[TAIL - 1] |= 0x0c;
	post(GOOD, RETRY_EXCEEDED, 7);
	CHECK(!scan_for(7));
	post(RESPONDER_ERROR, ABORTED, 7);
	CHECK(scan_for(7) == 1 && reports->wc_status == 16 && result.ends_in_error);
}

/* Each error is found exactly once, wherever it lies and however the ring lies in its pages. */
static void each_scan_reads_what_is_new(void)
{
	for (u32 round = 0; round < 200; round++) {
		make_ring(1U << unit_random() % 9, 64U << round % 2, unit_random() % 64 * 64);
		for (u32 step = 0; step < 50; step++) {
			u32 count = unit_random() % ring.entries;
			u32 before = unit_random() % (count + 1), failed = before < count;

			post_good(before);
			if (failed)
				post(REQUESTER_ERROR, RETRY_EXCEEDED, step);
			post_good(count - before - failed);
			CHECK(scan_for(0) == failed && (!failed || reports->qpn == step));
			CHECK(!result.has_gap || written == count);
		}
	}
}

static void an_unchanged_ring_costs_only_the_search_for_its_head(void)
{
	make_ring(4096, 128, 0);
	post_good(10000);
	CHECK(!scan_for(0) && result.has_gap && pages_read > 128);
	CHECK(!scan_for(0) && !result.has_gap && pages_read <= 16);
}

/* After two laps the place and the owner bit are the same again. */
static void whole_laps_are_noticed(void)
{
	make_ring(64, 64, 0);
	post_good(10);
	CHECK(!scan_for(0) && !result.has_gap);
	post_good(100);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 7);
	post_good(27);
	CHECK(scan_for(0) == 1 && result.has_gap);
}

/* When it destroys a QP, libmlx5 moves the unpolled entries of others over that QP's. */
static void cleaning_does_not_bring_an_old_error_back(void)
{
	u8 *older, *newest;

	make_ring(64, 64, 0);
	post_good(70);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 7);
	older = post(GOOD, 0, 8);
	newest = post(REQUESTER_ERROR, FLUSH, 7);
	CHECK(scan_for(7) == 1);
	memcpy(newest, older, TAIL);
	post_good(3);
	CHECK(!scan_for(7));
}

static void a_resized_ring_begins_in_the_middle(void)
{
	make_ring(64, 64, 0);
	ring.resized = true;
	written = 64 + 40;
	CHECK(!scan_for(0));
	post_good(3);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 7);
	CHECK(scan_for(0) == 1 && !scan_for(0));
	post_good(5);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 8);
	post_good(20);
	CHECK(scan_for(0) == 1 && reports->qpn == 8 && !scan_for(0));
}

static void only_the_newest_entries_of_a_large_ring_are_read(void)
{
	make_ring(65536, 64, 0);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 7);
	post(REQUESTER_ERROR, RETRY_EXCEEDED, 8);
	post_good(RDMT_SCAN_ENTRIES - 1);
	CHECK(scan_for(0) == 1 && reports->qpn == 8 && result.has_gap);
}

static void many_errors_take_several_scans_but_the_closing_qp_does_not_wait(void)
{
	u32 next = RDMT_SCAN_ERRORS + 1;

	make_ring(4096, 128, 0);
	for (u32 qpn = 1; qpn <= 1000; qpn++) {
		post(REQUESTER_ERROR, RETRY_EXCEEDED, qpn);
		post(REQUESTER_ERROR, FLUSH, qpn);
	}
	CHECK(scan_for(900) == RDMT_SCAN_ERRORS + 1 && reports[RDMT_SCAN_ERRORS].qpn == 900);
	while (result.unfinished) {
		u32 count = scan_for(0);

		for (u32 i = 0; i < count; i++)
			CHECK(reports[i].qpn == next++);
	}
	CHECK(next == 1001 && !scan_for(0));
}

/* Whatever a process writes, a scan stays inside the tails, and within its limits. */
static void random_bytes_do_no_harm(void)
{
	for (u32 round = 0; round < 300; round++) {
		if (round % 3 == 0)
			make_ring(1U << unit_random() % 15, 64U << round % 2,
				  unit_random() % 64 * 64);
		ring.resized = round % 5 == 0;
		for (u32 i = 0; i < ring.entries; i++) {
			u64 bytes[2] = { unit_random(), unit_random() };

			memcpy(tail_of(i), bytes, TAIL);
			tail_of(i)[3] %= round % 4 ? 0x23 : 0xff;
		}
		CHECK(scan_for(round) <= RDMT_SCAN_ERRORS + 1);
		CHECK(pages_read <= RDMT_SCAN_ENTRIES * 128 / PAGE_SIZE + RDMT_SCAN_ERRORS + 24);
		for (u32 i = 0; i < report_count; i++)
			CHECK(reports[i].wc_status && reports[i].wc_status != 5);
	}
}

const struct unit_case unit_cases[] = {
	CASE(entries_of_real_adapters_are_read),
	CASE(what_is_no_failure_is_passed_over),
	CASE(each_scan_reads_what_is_new),
	CASE(an_unchanged_ring_costs_only_the_search_for_its_head),
	CASE(whole_laps_are_noticed),
	CASE(cleaning_does_not_bring_an_old_error_back),
	CASE(a_resized_ring_begins_in_the_middle),
	CASE(only_the_newest_entries_of_a_large_ring_are_read),
	CASE(many_errors_take_several_scans_but_the_closing_qp_does_not_wait),
	CASE(random_bytes_do_no_harm),
	{ 0 }
};
