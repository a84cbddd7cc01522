// SPDX-License-Identifier: GPL-2.0
/* Management keys, at the offsets that the InfiniBand specification gives them. */
#include "../unit/unit.h"
#include "kernel.h"
#include "probes/mad/mad.h"

#define FILLER	0xa5

/* Expects `size` bytes of the MAD to be kept, with eight zeros at each offset that is not 0. */
static void expect_kept(u8 class, u16 attr, u16 size, u32 key, u32 other_key)
{
	u8 mad[256], kept[RDMATRACE_MAD_SIZE], start[36], zeros[8] = {};

	memset(mad, FILLER, sizeof(mad));
	mad[0] = 1;			/* BaseVersion */
	mad[1] = class;
	mad[2] = class == 0x03 ? 2 : 1;	/* ClassVersion */
	mad[16] = attr >> 8;
	mad[17] = attr & 0xff;

	CHECK(rdmt_copy_mad(kept, mad, sizeof(mad)) == size);
	CHECK(!memcmp(kept, mad, RDMATRACE_MAD_HDR_SIZE));
	CHECK(kept[size - 1] == FILLER);
	CHECK(!key || !memcmp(kept + key, zeros, sizeof(zeros)));
	CHECK(!other_key || !memcmp(kept + other_key, zeros, sizeof(zeros)));

	memcpy(start, mad, sizeof(start));
	CHECK(rdmt_copy_mad(kept, start, sizeof(start)) == RDMATRACE_MAD_HDR_SIZE);
	mad[0] = 0x80;			/* Omni-Path */
	CHECK(rdmt_copy_mad(kept, mad, sizeof(mad)) == RDMATRACE_MAD_HDR_SIZE);
}

static void keys_are_zeroed(void)
{
	expect_kept(0x01, 0x11, 256, 24, 0);	/* NodeInfo: M_Key */
	expect_kept(0x81, 0x15, 256, 24, 64);	/* PortInfo: M_Key, twice */
	expect_kept(0x01, 0x20, 256, 24, 72);	/* SMInfo: M_Key, SM_Key */
	expect_kept(0x03, 0x35, 256, 36, 0);	/* PathRecord: SM_Key */
	expect_kept(0x04, 0x12, 256, 24, 0);	/* PortCounters: PM_Key */
}

static void unlisted_attributes_keep_only_their_header(void)
{
	expect_kept(0x01, 0x02, 24, 0, 0);	/* a Notice can quote a bad M_Key */
	expect_kept(0x03, 0x12, 24, 0, 0);	/* PortInfoRecord */
	expect_kept(0x03, 0x18, 24, 0, 0);	/* SMInfoRecord */
	expect_kept(0x03, 0x31, 24, 0, 0);	/* ServiceRecord */
	expect_kept(0x21, 0x11, 24, 0, 0);	/* congestion control */
	expect_kept(0x0a, 0x11, 24, 0, 0);	/* a vendor's class */
}

const struct unit_case unit_cases[] = {
	CASE(keys_are_zeroed),
	CASE(unlisted_attributes_keep_only_their_header),
	{}
};
