// SPDX-License-Identifier: GPL-2.0
/*
 * Stand-ins for addresses. Whether a bit is flipped is a secret function of the bits before it,
 * so two addresses share a prefix exactly as long as they did, and no two get the same stand-in.
 */
#include <string.h>

#include "format.h"
#include "redact/secret.h"
#include "redact/stand_ins.h"
#include "util/hash.h"

#define REMEMBERED	4096
#define MULTICAST	0xff
#define HALF		8	/* of a GID: the subnet's prefix, or the GUID */

/* An address stands in the upper bits of a word. */
struct prefix {
	__u64 bits;
	unsigned int length;
};

struct space {
	enum purpose purpose;
	unsigned int size;
	struct prefix special[6];	/* no address may enter or leave these */
};

#define IPV4(address, length)	{ (__u64)(address) << 32, length }

static const struct space ipv4 = { FOR_IPV4, 4, {
	IPV4(0, 32),			/* any */
	IPV4(0x7f000001, 32),		/* loopback */
	IPV4(0xa9fe0000, 16),		/* link-local */
	IPV4(0xe0000000, 4),		/* multicast */
	IPV4(0xffffffff, 32),		/* broadcast */
} };

static const struct space subnets = { FOR_SUBNET, HALF, {
	{ 0, 64 },
	{ 0xfe80000000000000, 64 },	/* link-local, and InfiniBand's default */
	{ (__u64)MULTICAST << 56, 8 },
} };

static const struct space guids = { .purpose = FOR_GUID, .size = HALF };

static __u64 first_bits(__u64 address, unsigned int count)
{
	return count ? address & ~0ULL << (64 - count) : 0;
}

static bool may_become_special(const struct space *space, __u64 address, unsigned int known)
{
	for (const struct prefix *prefix = space->special; prefix->length; prefix++)
		if (known < prefix->length && !first_bits(address ^ prefix->bits, known))
			return true;
	return false;
}

static __u64 flips_for(const struct space *space, __u64 address)
{
	__u64 flips = 0;

	for (unsigned int bit = 0; bit < 8 * space->size; bit++) {
		__u64 before = first_bits(address, bit);
		__u64 hash = secret_hash(space->purpose + bit, &before, sizeof(before));

		if (!may_become_special(space, address, bit))
			flips |= (hash & 1) << (63 - bit);
	}
	return flips;
}

/* A stand-in costs a hash for each bit, and most records repeat the addresses of others. */
static void permute(const struct space *space, __u8 *bytes)
{
	static struct memo {
		const struct space *space;
		__be64 address;
		__be64 stand_in;
	} memos[REMEMBERED];
	__be64 address = 0;
	struct memo *memo;

	memcpy(&address, bytes, space->size);
	memo = &memos[hash_number(space->purpose, be64toh(address)) % REMEMBERED];
	if (memo->space != space || memo->address != address)
		*memo = (struct memo){
			space, address, address ^ htobe64(flips_for(space, be64toh(address))),
		};
	memcpy(bytes, &memo->stand_in, space->size);
}

static bool is_zero(const __u8 *bytes, size_t size)
{
	return !rdmt_slice((struct rdmt_bytes){ bytes, size }, 0, size).size;
}

void redact_ipv4(__u8 address[4])
{
	permute(&ipv4, address);
}

void redact_guid(__u8 guid[8])
{
	if (!is_zero(guid, HALF))
		permute(&guids, guid);
}

/* A multicast GID can hold a subnet's prefix, or a part of a host's address. */
static void redact_group(__u8 mgid[16])
{
	static const __u8 broadcast[10] = { [6] = 0xff, 0xff, 0xff, 0xff };
	/* Its flags and scope, and IPoIB's signature and P_Key. */
	size_t kept = rdmt_mgid_is_ipoib(mgid) ? 6 : 2;
	__u64 hash = secret_hash(FOR_GROUP, mgid, 16);

	/* Every network has these, such as "all nodes". */
	if (is_zero(mgid + kept, 15 - kept) ||
	    (rdmt_mgid_is_ipoib(mgid) && !memcmp(mgid + kept, broadcast, sizeof(broadcast))))
		return;
	memset(mgid + kept, 0, HALF - kept);
	memcpy(mgid + HALF, &hash, sizeof(hash));
}

void redact_gid(__u8 gid[16])
{
	bool is_loopback = is_zero(gid, 15) && gid[15] == 1;

	if (rdmt_gid_is_ipv4(gid)) {
		redact_ipv4(gid + RDMT_GID_IPV4_AT);
	} else if (gid[0] == MULTICAST) {
		redact_group(gid);
	} else if (!is_loopback) {
		permute(&subnets, gid);
		redact_guid(gid + HALF);
	}
}

void redact_address(enum rdmatrace_family family, __u8 address[16])
{
	if (family == RDMATRACE_AF_INET) {
		redact_ipv4(address);
		memset(address + ipv4.size, 0, 16 - ipv4.size);
	} else if (family >= RDMATRACE_AF_INET6 && family <= RDMATRACE_AF_GID) {
		redact_gid(address);
	} else {
		memset(address, 0, 16);
	}
}
