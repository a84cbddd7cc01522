// SPDX-License-Identifier: GPL-2.0
/* Failed verbs calls and multicast joins. */
#include <errno.h>
#include <string.h>

#include "conns/print/print.h"
#include "format.h"
#include "story.h"

#define ALLOC_PD	RDMT_COMMAND(3)
#define CREATE_AH	RDMT_COMMAND(5)
#define REG_MR		RDMT_COMMAND(9)
#define MODIFY_QP	RDMT_COMMAND(26)
#define CREATE_CQ	RDMT_METHOD(3, 0)
#define CREATE_QP	RDMT_METHOD(4, 0)
#define REG_DMABUF_MR	RDMT_METHOD(7, 4)
#define DEVX_MODIFY	RDMT_METHOD(0x1001, 0x1002)

#define F(name)		RDMATRACE_CALL_##name
#define HAS(bits)	.fields = htole32(bits)
#define TO_A_GID	(F(ADDRESS) | F(ROCE) | F(GRH))
#define IPV4(last)	{ [10] = 0xff, 0xff, 192, 0, 2, last }
#define MIB(count)	htole64((uint64_t)(count) << 20)

#define SEND_ONLY	8
#define NO_ANSWER	(-1)

static void verb(struct rdmatrace_verbs_call body, bool error)
{
	const struct rdmatrace_conn caller = { .pid = htole32(42), .owner = "app" };
	struct rdmt_event event = { .type = RDMATRACE_VERBS_CALL, .conn = &caller, .body = &body };

	body.thread = body.thread ?: caller.pid;
	host_record(&alpha, event, error);
}

#define BODY_OF(number, error, ...) \
	((struct rdmatrace_verbs_call){ .call = htole32(number), .ret = htole32(-(error)), \
					__VA_ARGS__ })
#define CALL(...)	verb(BODY_OF(__VA_ARGS__), true)

static void join(int status, uint8_t join_state)
{
	const struct rdmatrace_sa body = {
		.answered = status != NO_ANSWER,
		.wc_status = status == NO_ANSWER ? RDMT_WC_RESP_TIMEOUT_ERR : 0,
		.join_state = join_state,
		.pkey = htole16(0x8001),
		.mgid = { 0xff, 0x12, 0x40, 0x1b, 0x80, 0x01, [12] = 0xff, 0xff, 0xff, 0xff },
		.netdev = "ib0.8001",
	};
	const uint8_t mad[8] = { [RDMT_MAD_STATUS] = status > 0 ? status >> 8 : 0 };
	const struct rdmt_event event = {
		.type = RDMATRACE_SA_REPLY, .body = &body, .data = mad, .data_size = sizeof(mad),
	};

	host_record(&alpha, event, status);
}

/* Returns how many ends `conns` would list. @last lasts until the next call. */
static size_t listed(const struct end **last)
{
	static struct verdicts *verdicts;
	size_t count = 0;

	verdicts_free(verdicts);
	verdicts = verdicts_of(&stage);
	for (size_t i = 0; i < verdicts->count; i++) {
		if (end_is_attempt(verdicts->ends[i])) {
			*last = verdicts->ends[i];
			count++;
		}
	}
	return count;
}

/* The records so far must make one end. The stage is then cleared for the next. */
static void gives_at(int line, const char *cause, const char *text)
{
	const struct end *end = NULL;
	struct strbuf buf;

	check_at(__FILE__, line, listed(&end) == 1 && end->verdict.outcome == OUTCOME_FAILED,
		 "one end", "");
	if (end) {
		check_text_at(__FILE__, line, cause, cause_of(end), true);
		explain(&buf, end, false);
		check_text_at(__FILE__, line, text, buf.text, false);
		check_at(__FILE__, line, !strstr(buf.text, "(unknown)"), "all facts", buf.text);
		note_win(end->verdict.rule);
	}
	stage_reset();
}

#define GIVES(cause, text)	gives_at(__LINE__, cause, text)

static void registrations(void)
{
	CALL(REG_MR, ENOMEM, HAS(F(RANGE) | F(PINNED) | F(LIMITED) | F(OVER_LIMIT)),
	     .length = MIB(16), .memlock_limit = MIB(8));
	GIVES("memlock-limit",
	      "16 MiB of locked memory, and the process's RLIMIT_MEMLOCK is 8 MiB");
	CALL(CREATE_CQ, ENOMEM, HAS(F(CQ_SIZE) | F(PINNED) | F(LIMITED) | F(OVER_LIMIT)),
	     .length = MIB(1), .pinned = htole64(1536), .memlock_limit = MIB(1));
	GIVES("memlock-limit",
	      "ibv_create_cq of app[42] failed with ENOMEM (Cannot allocate memory): it needs 1 MiB of locked memory on top of 1.5 KiB");
	CALL(REG_MR, ENOMEM, HAS(F(RANGE) | F(PINNED) | F(LIMITED) | F(OVER_LIMIT)),
	     .length = MIB(8), .memlock_limit = MIB(8));
	GIVES("memlock-limit", "8 MiB of locked memory, rounded out to whole pages, and");
	CALL(REG_MR, ENOMEM, HAS(F(RANGE) | F(PINNED)), .length = MIB(2048));
	GIVES("call-failed", "for 2 GiB. No limit on locked memory applies");
	CALL(REG_MR, ENOMEM, HAS(F(RANGE) | F(PINNED) | F(LIMITED)), .memlock_limit = MIB(64));
	GIVES("call-failed", "It has locked 0 bytes of the 64 MiB");
	CALL(REG_MR, EFAULT, HAS(F(RANGE)), .length = MIB(2));
	GIVES("memory-not-pinnable", "a range of 2 MiB");
	CALL(REG_DMABUF_MR, EFAULT, HAS(F(RANGE) | F(DMABUF)), .length = MIB(2));
	GIVES("call-failed", "2 MiB of a dma-buf");
	CALL(REG_MR, EINVAL, HAS(F(RANGE)), .access = htole32(BIT(1)));
	GIVES("call-failed", "no local writes");
}

static void queues(void)
{
	CALL(CREATE_CQ, EINVAL, HAS(F(CQ_SIZE)), .cqe = htole32(9),
	     .device_max_entries = htole32(8));
	GIVES("resource-limit", "cqe=9, and the device allows 8");
	CALL(CREATE_QP, EINVAL, HAS(F(QP_SIZES)), .qp_type = 2, .max_inline_data = htole32(1000));
	GIVES("call-failed", "a QP of type RC with max_inline_data=1000");
	CALL(MODIFY_QP, EINVAL, HAS(F(ADDRESS) | F(NO_SUCH_PORT)));
	GIVES("call-failed", "port 0, which the device rxe0 does not have");
	CALL(MODIFY_QP, EINVAL, HAS(F(ADDRESS)), .port_num = 2);
	GIVES("call-failed", "before it reached the QP; it names port 2");
	CALL(DEVX_MODIFY, EREMOTEIO, .driver_id = htole32(RDMT_DRIVER_MLX5),
	     .opcode = htole16(0x503), .status = 3, .syndrome = htole32(0xabc));
	GIVES("call-failed",
	      "mlx5dv_devx_obj_modify of app[42] failed with EREMOTEIO (Remote I/O error). The firmware refused INIT2RTR_QP with status 0x3 (bad parameter), syndrome 0xabc.");
	CALL(ALLOC_PD, EAGAIN);
	GIVES("call-failed", "rdma cgroup");
	CALL(ALLOC_PD, EPERM);
	GIVES("call-failed",
	      "ibv_alloc_pd of app[42] failed with EPERM (Operation not permitted).");
}

#define RESOURCE(name)	.resource = RDMATRACE_RESOURCE_##name

static void limits_and_firmware(void)
{
	CALL(RDMT_COMMAND(17), EMFILE, RESOURCE(DESCRIPTORS), .resource_limit = htole64(1024));
	GIVES("resource-limit", "it has all 1024 files open that its RLIMIT_NOFILE allows");
	CALL(ALLOC_PD, EAGAIN, RESOURCE(RDMA_CGROUP));
	GIVES("resource-limit", "its rdma cgroup allows no further hca_object on rxe0");
	CALL(RDMT_METHOD(0, 3), EAGAIN, RESOURCE(RDMA_CGROUP));
	GIVES("resource-limit", "no further hca_handle");
	CALL(CREATE_QP, ENOMEM, RESOURCE(DEVICE), .resource_limit = htole64(131072),
	     .opcode = htole16(0x500), .status = 8, .syndrome = htole32(0x65b500),
	     .fw_version = htole32(RDMATRACE_FW_VERSION(28, 39, 1002)));
	GIVES("resource-limit",
	      "at most 131072. The firmware refused CREATE_QP with status 0x8 (limits exceeded), syndrome 0x65b500, in version 28.39.1002.");
	/* Inline data is only a guess, so the firmware's own answer comes first. */
	CALL(CREATE_QP, EINVAL, HAS(F(QP_SIZES)), .max_inline_data = htole32(64),
	     .opcode = htole16(0x500), .status = 5, .syndrome = htole32(1));
	GIVES("call-failed", "status 0x5 (bad resource)");
	CALL(ALLOC_PD, ETIMEDOUT, HAS(F(NO_ANSWER)), .opcode = htole16(0x800));
	GIVES("adapter-fault", "the firmware of rxe0 did not answer ALLOC_PD");
}

static void change(struct rdmatrace_qp_modify body)
{
	const struct rdmatrace_conn caller = { .pid = htole32(42), .owner = "app" };

	body.qpn = htole32(17);
	body.fields = htole16(RDMATRACE_QP_STATE);
	host_record(&alpha, (struct rdmt_event){
		.type = RDMATRACE_QP_MODIFY, .conn = &caller, .body = &body,
	}, true);
}

#define CHANGE(state, error, ...) change((struct rdmatrace_qp_modify){ \
	.qp_state = RDMT_QP_STATE_##state, .ret = htole32(-(error)), __VA_ARGS__ })

static void refused_changes(void)
{
	const struct end *end;

	for (int i = 0; i < 3; i++)
		CHANGE(INIT, EINVAL, .fw_opcode = htole16(0x502), .fw_status = 3,
		       .syndrome = htole32(0x177405));
	CHECK(listed(&end) == 1 && end->now.retries == 2);
	GIVES("call-failed",
	      "app[42] could not change its QP 17: modify_qp to INIT failed with EINVAL. The firmware refused RST2INIT_QP");
	CHANGE(INIT, ETIMEDOUT, .fw_opcode = htole16(0x502));
	GIVES("adapter-fault", "did not answer RST2INIT_QP");
	CHANGE(ERR, EINVAL, .fw_opcode = htole16(0x507), .fw_status = 9);
	GIVES("call-failed", "refused 2ERR_QP");
	CHANGE(ERR, EIO);
	CHECK(!listed(&end));
}

static void address_handles(void)
{
	CALL(CREATE_AH, ENETUNREACH, HAS(TO_A_GID | F(SGID)), .sgid = IPV4(1), .dgid = IPV4(2),
	     .gid_index = 3, .netdev = "eth2");
	GIVES("no-route", "to 192.0.2.2 from GID 3, 192.0.2.1 on eth2");
	CALL(CREATE_AH, ETIMEDOUT, HAS(TO_A_GID), .dgid = IPV4(2));
	GIVES("neighbour-timeout", "did not answer ARP");
	CALL(CREATE_AH, ENODEV, HAS(TO_A_GID | F(FOREIGN_GID)), .dgid = IPV4(2));
	GIVES("bad-gid", "is in another network namespace");
	CALL(CREATE_AH, ENODATA, HAS(TO_A_GID), .gid_index = 3);
	GIVES("bad-gid", "index 3 of rxe0 is empty");
	CALL(CREATE_AH, EINVAL, HAS(TO_A_GID | F(NO_SUCH_GID)), .gid_index = 255);
	GIVES("bad-gid", "255 is beyond the table");
	CALL(CREATE_AH, EINVAL, HAS(F(ADDRESS) | F(ROCE)));
	GIVES("bad-gid", "no GRH");
	CALL(CREATE_AH, EINVAL, HAS(TO_A_GID | F(SGID)), .sgid = { 0xfe, 0x80 }, .dgid = IPV4(2));
	GIVES("bad-gid", "GID 0, fe80::, and the peer's, 192.0.2.2");
	/* InfiniBand needs no GRH. */
	CALL(CREATE_AH, EINVAL, HAS(F(ADDRESS)));
	GIVES("call-failed", "EINVAL");
}

static void a_retry_that_works_takes_its_failures_back(void)
{
	const struct end *end;

	verb(BODY_OF(CREATE_QP, EOPNOTSUPP), false);
	CALL(REG_DMABUF_MR, EINVAL, HAS(F(RANGE) | F(DMABUF)));
	CALL(REG_MR, ENOMEM, HAS(F(RANGE)), .retries = htole16(1));
	CALL(REG_MR, 0, .retries = htole16(2));
	CHECK(!listed(&end));

	/* Of several tries, the program reports the last. */
	CALL(REG_DMABUF_MR, EINVAL, HAS(F(RANGE) | F(DMABUF)));
	CALL(REG_MR, EFAULT, HAS(F(RANGE)), .retries = htole16(1));
	GIVES("memory-not-pinnable", "ibv_reg_mr");
}

static void a_retry_takes_no_other_failure_back(void)
{
	const struct end *end;

	CALL(CREATE_QP, EINVAL);
	CALL(CREATE_QP, 0, .retries = htole16(1), .thread = htole32(43));
	pass_ms(5000);
	/* The failure before this one was not saved. */
	CALL(CREATE_QP, 0, .retries = htole16(1));
	CALL(CREATE_QP, EINVAL);
	CALL(CREATE_QP, 0, .retries = htole16(1));
	CHECK(listed(&end) == 1 && !end->now.retries && end->coverage.complete);
	GIVES("call-failed", "ibv_create_qp");
}

static void repeats_share_an_end(void)
{
	const struct end *end;

	for (int i = 0; i < 23; i++) {
		CALL(CREATE_AH, ETIMEDOUT, HAS(TO_A_GID), .dgid = IPV4(2));
		pass_ms(60000);
	}
	CHECK(listed(&end) == 1 && end->now.retries == 22);
	CALL(CREATE_AH, ETIMEDOUT, HAS(TO_A_GID), .dgid = IPV4(3));
	CHECK(listed(&end) == 2);
}

static void missed_calls_cast_doubt_only_on_calls(void)
{
	const struct rdmatrace_gap gap = { .why = RDMATRACE_LOST_MISSED, .calls_only = true };
	struct actor client = connected(NULL);
	const struct end *end;

	host_record(&alpha, (struct rdmt_event){ .type = RDMATRACE_LOST, .body = &gap }, true);
	CHECK(is(&client, OUTCOME_ESTABLISHED, "") && judged(&client)->coverage.complete);
	stage_reset();
	CALL(ALLOC_PD, EPERM);
	host_record(&alpha, (struct rdmt_event){ .type = RDMATRACE_LOST, .body = &gap }, true);
	CHECK(listed(&end) == 1 && end->verdict.outcome == OUTCOME_FAILED &&
	      !end->coverage.complete);
}

static void joins(void)
{
	const struct end *end;

	join(0, RDMT_JOIN_FULL_MEMBER);
	join(0x200, SEND_ONLY);
	CHECK(!listed(&end));

	for (int i = 0; i < 23; i++) {
		join(0x200, RDMT_JOIN_FULL_MEMBER);
		pass_ms(16000);
	}
	GIVES("join-failed",
	      "ib0.8001 join the broadcast group ff12:401b:8001::ffff:ffff of P_Key 0x8001, with REQ_INVALID, 23 times in 352 s. Without that group");
	join(0x100, RDMT_JOIN_FULL_MEMBER);
	GIVES("join-failed", "had no room");
	join(NO_ANSWER, RDMT_JOIN_FULL_MEMBER);
	pass_ms(2000);
	join(0, RDMT_JOIN_FULL_MEMBER);
	GIVES("join-failed", "0x8001. The join was granted 2.0 s after");
}

const struct unit_case call_stories[] = {
	CASE(registrations),
	CASE(queues),
	CASE(limits_and_firmware),
	CASE(refused_changes),
	CASE(address_handles),
	CASE(a_retry_that_works_takes_its_failures_back),
	CASE(a_retry_takes_no_other_failure_back),
	CASE(repeats_share_an_end),
	CASE(missed_calls_cast_doubt_only_on_calls),
	CASE(joins),
	{ 0 }
};
