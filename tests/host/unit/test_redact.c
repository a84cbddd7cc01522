// SPDX-License-Identifier: GPL-2.0
/* Stand-ins, and what the kept captures do not have. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "format.h"
#include "redact/parts.h"
#include "unit.h"

#define ROUNDS	500

/* From the appendix of the paper that defines it. */
static void siphash_gives_the_published_value(void)
{
	const __u64 key[2] = { 0x0706050403020100, 0x0f0e0d0c0b0a0908 };
	const __u8 message[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 };

	CHECK(siphash(key, message, sizeof(message)) == 0xa129ca6149be45e5);
}

static __u32 ipv4_stand_in(__u32 address)
{
	__be32 bytes = htobe32(address);

	redact_ipv4((__u8 *)&bytes);
	return be32toh(bytes);
}

static void common_prefixes_keep_their_length(void)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		__u32 a = unit_random(), b = a ^ (__u32)unit_random() >> round % 32;

		CHECK(fls64(a ^ b) == fls64(ipv4_stand_in(a) ^ ipv4_stand_in(b)));
		CHECK(IN_MULTICAST(a) == IN_MULTICAST(ipv4_stand_in(a)));
	}
	CHECK(ipv4_stand_in(0xa9fe0102) >> 16 == 0xa9fe);
}

static const char *gid_stand_in(const char *text)
{
	static char stand_in[INET6_ADDRSTRLEN];
	__u8 gid[16];

	CHECK(inet_pton(AF_INET6, text, gid) == 1);
	redact_gid(gid);
	return inet_ntop(AF_INET6, gid, stand_in, sizeof(stand_in));
}

static void gids_keep_their_kind(void)
{
	static const char *const kept[] = {
		"::", "::1", "fe80::", "ff02::1", "ff12:401b:8001::ffff:ffff", "::ffff:127.0.0.1",
	};
	static const char *const changed[][2] = {
		{ "fe80::2:c903:a1:b2c3", "fe80::" },
		{ "::ffff:10.1.2.3", "::ffff:" },
		{ "ff12:601b:ffff::1:ffa1:b2c3", "ff12:601b:ffff:0:" },
		{ "ff3e:40:2001:db8::7", "ff3e::" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		CHECK_TEXT(kept[i], gid_stand_in(kept[i]));
	for (size_t i = 0; i < ARRAY_SIZE(changed); i++) {
		CHECK_HAS(changed[i][1], gid_stand_in(changed[i][0]));
		CHECK(strcmp(changed[i][0], gid_stand_in(changed[i][0])) != 0);
	}
}

static void a_guid_is_the_same_inside_a_gid(void)
{
	__u8 gid[16] = { 0x20, 0x01, [9] = 2, 0xc9, 3, 0, 0xa1, 0xb2, 0xc3 }, guid[8];

	redact_guid(memcpy(guid, gid + sizeof(guid), sizeof(guid)));
	redact_gid(gid);
	CHECK(!memcmp(guid, gid + sizeof(guid), sizeof(guid)));
}

static void a_device_loses_only_its_address(void)
{
	char usual[16] = "ens1f0np0\0stale", mac[16] = "enx0c42a1b2c3d4";
	char guid[] = "rocex0c42a10300b2c3d4";

	redact_device(usual, sizeof(usual));
	redact_device(mac, sizeof(mac));
	redact_device(guid, sizeof(guid));
	CHECK(!memcmp(usual, "ens1f0np0\0\0\0\0\0\0", sizeof(usual)));
	CHECK(!strncmp(mac, "enx", 3) && !strstr(mac, "b2c3d4"));
	CHECK(!strncmp(guid, "rocex", 5) && !strstr(guid, "b2c3d4"));
}

static void job_stand_in(char id[RDMT_JOB_SIZE], const char *path)
{
	char stand_in[RDMATRACE_CGROUP_LEN];

	rdmt_job_of(id, stand_in, redact_cgroup(stand_in, path, strlen(path)));
	CHECK(!strstr(stand_in, "acme") && (!*id || !strstr(path, id)));
}

#define HEX32	"5f1e0c9a7b3d5f1e0c9a7b3d5f1e0c9a"

static void a_job_stays_one_job(void)
{
	static const struct {
		const char *paths[2];
		size_t len;
	} jobs[] = {
		{ { "/slurm_acme/uid_7/job_4711/step_0", "/acme_slurmstepd.scope/job_4711" }, 10 },
		{ { "/slurm/s5K1KKYAYG5D00/step_0", "/slurm/s5K1KKYAYG5D00/acme" }, 10 },
		{ { "/kubepods/pod5f1e0c9a-7b3d-5f1e-0c9a-7b3d5f1e0c9a/acme",
		    "/kubepods-pod5f1e0c9a_7b3d_5f1e_0c9a_7b3d5f1e0c9a.slice" }, 36 },
		{ { "/kubepods/pod" HEX32, "/acme/pod" HEX32 "/x" }, 32 },
		{ { "/docker/" HEX32 HEX32, "/acme/libpod-" HEX32 HEX32 ".scope" }, 64 },
		{ { "/system.slice/acme.service", "/" }, 0 },
	};
	char first[RDMT_JOB_SIZE], second[RDMT_JOB_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		job_stand_in(first, jobs[i].paths[0]);
		job_stand_in(second, jobs[i].paths[1]);
		CHECK_TEXT(first, second);
		CHECK(strlen(first) == jobs[i].len);
	}
}

/* If this fails, list the new field in event_list.h unless it is a number. Raise the size. */
static void every_field_has_been_looked_at(void)
{
	for (enum rdmatrace_type type = 1; type < RDMATRACE_TYPE_END; type++)
		check_at(__FILE__, __LINE__, body_shapes[type].size == rdmt_body_size(type),
			 "the size in event_list.h", rdmt_type_name(type));
	CHECK(conn_shape.size == sizeof(struct rdmatrace_conn));
	CHECK(path_shape.size == sizeof(struct rdmatrace_path));
}

static bool survives(struct draft draft, const void *secret, size_t size, struct unknowns *unknowns)
{
	static struct redacted_record record;
	struct rdmt_event event = draft_event(draft);

	CHECK(memmem(event.header, le16_to_cpu(event.header->size), secret, size));
	return memmem(&record, redact_record(&record, &event, unknowns), secret, size);
}

static void hidden_bytes_do_not_get_across(void)
{
	struct rdmatrace_conn conn = { .owner = "srp\0acme", .src = "acme", .dst = "1234acme",
				       .dst_family = RDMATRACE_AF_INET };
	struct rdmatrace_open body = { .reserved = { 'a', 'c', 'm' } };
	const char path[sizeof(struct rdmatrace_path) + 4] = { [72] = 'a', 'c', 'm' };
	struct draft draft = { RDMATRACE_CONN_OPEN, .conn = &conn, BODY(body), .data = path,
			       .data_size = sizeof(path), .cgroup = "acme" };
	struct unknowns unknowns = {};

	CHECK(!survives(draft, "acm", 3, &unknowns));
	CHECK(unknowns.tails == 2);
}

static void packets_lose_their_addresses_and_payload(void)
{
	static const struct {
		__u16 protocol;
		char bytes[64];
	} packets[] = {
		{ 0x0800, "\x46___________acmeacmeacmeacme" },
		{ 0x86dd, "\x60_______acme____acme____acme____acme____acme" },
		{ 0x0806, "____\x14\x04______acme____acme____acme____acme____acme____acmeacme" },
		{ 0x0806, "____\x06\x04__acme" },
		{ 0x88cc, "acme" },
	};
	struct rdmatrace_packet body = { .flags = cpu_to_le16(RDMATRACE_PACKET_BYTES) };
	struct draft draft = { RDMATRACE_IPOIB_XMIT, BODY(body), .data_size = 64 };
	struct unknowns unknowns = {};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++) {
		body.protocol = cpu_to_le16(packets[i].protocol);
		draft.data = packets[i].bytes;
		CHECK(!survives(draft, "acme", 4, &unknowns));
	}
}

static void only_known_facts_are_kept(void)
{
	struct unknowns unknowns = {};
	struct rdmt_facts facts = {};
	char text[256];

	rdmt_facts_add(&facts, RDMT_FACT_PORT, "mlx5_0/1", "firmware", "20.31.1014");
	rdmt_facts_add(&facts, RDMT_FACT_PORT, "mlx5_0/1", "serial", "20310077");
	rdmt_facts_add(&facts, RDMT_FACT_STATUS, "", "recorded", "1000000000000");
	rdmt_facts_add(&facts, RDMT_FACT_STATUS, "", "site", "acme");
	rdmt_facts_add(&facts, RDMT_FACT_COUNTER, "ibx0c42a10300b2c3d4/1", "out_of_buffer", "7");
	redact_facts(&facts, &unknowns);
	snprintf(text, sizeof(text), "%.*s", (int)facts.size, facts.text);
	CHECK_HAS("mlx5_0/1 firmware 20.31.1014\nstatus recorded 1000000000000\ncounter ibx", text);
	CHECK(!strstr(text, "b2c3d4") && unknowns.facts == 2);
	rdmt_facts_free(&facts);
}

const struct unit_case unit_cases[] = {
	CASE(siphash_gives_the_published_value),
	CASE(common_prefixes_keep_their_length),
	CASE(gids_keep_their_kind),
	CASE(a_guid_is_the_same_inside_a_gid),
	CASE(a_device_loses_only_its_address),
	CASE(a_job_stays_one_job),
	CASE(every_field_has_been_looked_at),
	CASE(hidden_bytes_do_not_get_across),
	CASE(packets_lose_their_addresses_and_payload),
	CASE(only_known_facts_are_kept),
	{}
};
