// SPDX-License-Identifier: GPL-2.0
/*
 * Which error records are kept with the errors, which of them outlive a storm, and what is counted.
 * The host has one CPU with the smallest rings, and a clock of our own.
 */
#include <pthread.h>

#include "kernel.h"
#include "../unit/unit.h"

static u64 clock_ns = 1;
static atomic_long_t locks_taken;

#define ktime_get_ns()		clock_ns
#define raw_spin_lock(lock)	(atomic_long_inc(&locks_taken), (raw_spin_lock)(lock))
/* Included, so that they read that clock. */
#include "record/jobs.c"	/* NOLINT(bugprone-suspicious-include) */
#include "record/ring.c"	/* NOLINT(bugprone-suspicious-include) */
#include "record/storms.c"	/* NOLINT(bugprone-suspicious-include) */

#define SECONDS(n)	((u64)(n) * NSEC_PER_SEC)
#define VICTIMS		100
#define VICTIM_ENDS	7
#define THREADS		4

/* Whose end fails. A cgroup's path has "%u" in place of the number. */
struct end {
	const char *cgroup;
	u32 number;
	u32 uid;
	u32 name;
	u32 dev;
	u32 peer;
	bool in_kernel;
	bool retrying;
	const char *text;
};

/* In place of the recorder and the cgroups */

struct rdmt_budget rdmt_budget = { .job_size = 5632 };	/* as with 2 GiB */
struct rdmt_buffers rdmt_history;
int rdmt_wake_wanted;
static struct rdmt_cpu_rings rings;
static __thread char owner_path[RDMATRACE_CGROUP_LEN];
/* The last count that was reported, and whether as a repeat. */
static struct rdmatrace_repeats reported;
static bool reported_as_repeat;
static void (*on_write)(void);

void rdmt_wake_soon(void)
{
}

void rdmt_recorder_new_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring)
{
}

u32 rdmt_cgroup_lookup(char path[RDMATRACE_CGROUP_LEN], const struct rdmatrace_conn *conn)
{
	return strscpy(path, owner_path, RDMATRACE_CGROUP_LEN);
}

struct rdmt_cgroup_key rdmt_cgroup_key_lookup(const struct rdmatrace_conn *conn)
{
	return rdmt_cgroup_key_of(owner_path, strlen(owner_path));
}

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	if (record->type == RDMATRACE_CONN_REPEATS) {
		reported = *(const struct rdmatrace_repeats *)record->body;
		reported_as_repeat = record->repeat;
	}
	if (record->repeat)
		rdmt_write_to(buffers, &rings.routine, record, record->conn);
	else
		rdmt_jobs_copy(record, rdmt_write_to(buffers, &rings.errors, record, record->conn));
	if (on_write)
		on_write();
}

u32 rdmt_write_snapshot(void *to, const struct rdmt_record *record)
{
	struct rdmt_slot slot = { .header = to };
	u32 conn_size = record->conn ? sizeof(*record->conn) : 0;
	u32 dev_size = record->dev ? rdmt_name_size(record->dev) : 0;
	u32 size = rdmt_record_size(record, conn_size, dev_size);

	rdmt_fill(slot, record, size, conn_size, dev_size);
	return size;
}

static void set_up(void)
{
	static u64 blocks[2][RDMT_BLOCKS_MIN][RDMT_BLOCK_SIZE / sizeof(u64)];

	rdmt_ring_init(&rings.routine, blocks[0], RDMT_BLOCKS_MIN);
	rdmt_ring_init(&rings.errors, blocks[1], RDMT_BLOCKS_MIN);
	CHECK(!rdmt_jobs_init() && !rdmt_storms_layer.init());
}

/* Errors */

/* Counts the record of an end's owner, and if @writes, writes it. Returns true if it is kept. */
static bool submit(struct end end, struct rdmt_record record, bool writes)
{
	static atomic_t tries;
	u32 try = atomic_inc_return(&tries);
	char dev[RDMATRACE_DEV_LEN] = {};
	struct rdmatrace_conn conn = {
		.serial = cpu_to_le64(try),
		.pid = cpu_to_le32(end.in_kernel ? 0 : try),
		.uid_plus_one = cpu_to_le32(end.in_kernel ? 0 : end.uid + 1),
		.local_id = cpu_to_le32(try),
		.qpn = cpu_to_le32(try),
		.sport = cpu_to_le16(try),
		.dport = cpu_to_le16(4420),
		.dst_family = RDMATRACE_AF_INET,
		.flags = RDMATRACE_CONN_ACTIVE,
		.milestones = cpu_to_le32(end.retrying ? 0 : RDMATRACE_FAILED),
	};

	memcpy(conn.dst, &end.peer, sizeof(end.peer));
	snprintf(conn.owner, sizeof(conn.owner), "rank%u", end.name);
	snprintf(dev, sizeof(dev), "mlx5_%u", end.dev);
	record.cgroup_len = snprintf(owner_path, sizeof(owner_path), end.cgroup ?: "", end.number);
	record.cgroup = owner_path;
	record.conn = &conn;
	record.dev = dev;
	record.error = true;
	rdmt_storms_count(&record, !end.retrying);
	if (writes)
		rdmt_write(&rdmt_history, &record);
	return !record.repeat;
}

static const struct rdmatrace_cma_event rejection = { .event = RDMT_CMA_REJECTED };

static bool fails(struct end end)
{
	return submit(end, (struct rdmt_record){
		.type = RDMATRACE_CMA_EVENT,
		.data = end.text,
		.data_size = strlen(end.text ?: ""),
		RDMT_BODY(rejection),
	}, true);
}

static bool rejected(u32 peer, const char *text)
{
	return fails((struct end){ .peer = peer, .text = text });
}

static struct end victim(u32 nr)
{
	return (struct end){ "/slurm/job_%u/step_0", nr, .peer = 1 };
}

/* What a reader finds */

static struct {
	u64 highest_count;	/* in the snapshot */
	u32 ends[VICTIMS];	/* of each victim, in the history */
	u64 counts[VICTIMS];	/* of each victim, in the history or the snapshot */
	u32 of_type[RDMATRACE_TYPE_END];
	u32 of_peer[3];		/* a kernel consumer's ends */
	u32 with_text;
	u64 accounted;
} found;

static void find_in(const struct rdmatrace_header *header)
{
	const struct rdmatrace_repeats *repeats;
	char job[RDMT_JOB_SIZE];
	struct rdmt_event event;
	unsigned long nr;
	u32 peer;

	CHECK(rdmt_event_parse(&event, header, le16_to_cpu(header->size), NULL) == RDMT_PARSED);
	found.of_type[event.type]++;
	found.with_text += !!event.data_size;
	repeats = event.type == RDMATRACE_CONN_REPEATS ? event.body : NULL;
	if (repeats)
		found.highest_count = max_t(u64, found.highest_count, le64_to_cpu(repeats->count));
	if (event.conn && !event.conn->pid && !repeats) {
		memcpy(&peer, event.conn->dst, sizeof(peer));
		found.of_peer[min(peer, 2U)]++;
	}
	if (!rdmt_job_of(job, event.cgroup, event.cgroup_len) || event.cgroup[1] != 's')
		return;
	nr = strtoul(job, NULL, 10);
	if (nr < VICTIMS && repeats)
		found.counts[nr] += le64_to_cpu(repeats->count);
	else if (nr < VICTIMS && rdmt_record_in_error_ring(header))
		found.ends[nr]++;
}

static u64 buffer[RDMATRACE_RECORD_MAX / sizeof(u64)];

static u64 highest_count(void)
{
	memset(&found, 0, sizeof(found));
	for (u32 nr = 0; nr < RDMT_STORM_ENTRIES; nr++)
		if (rdmt_storms_describe(buffer, nr))
			find_in((void *)buffer);
	return found.highest_count;
}

/* Reads the snapshot and the history, in which each record must be once, or counted, in order. */
static void read_all(void)
{
	const struct rdmatrace_header *header;
	u64 last_ns = 0, next_seq = 0;
	struct rdmt_merge merge;
	u32 size;

	highest_count();
	CHECK(!rdmt_merge_init(&merge, 2));
	rdmt_merge_add_history(&merge, &rings.routine);
	rdmt_merge_add_history(&merge, &rings.errors);
	CHECK(!rdmt_jobs_add_to_merge(&merge));
	found.accounted = merge.overwritten;
	rdmt_merge_begin_batch(&merge);
	while ((size = rdmt_merge_next(&merge, (void *)buffer, sizeof(buffer)))) {
		for (u32 at = 0; at < size; at += le16_to_cpu(header->size)) {
			header = (void *)buffer + at;
			CHECK(le64_to_cpu(header->mono_ns) >= last_ns);
			last_ns = le64_to_cpu(header->mono_ns);
			if (rdmt_record_in_error_ring(header)) {
				CHECK(le64_to_cpu(header->seq) >= next_seq);
				next_seq = le64_to_cpu(header->seq) + 1;
			}
			found.accounted += le16_to_cpu(header->type) != RDMATRACE_HORIZON;
			find_in(header);
		}
	}
	CHECK(found.accounted == rdmt_ring_count(&rings.routine) + rdmt_ring_count(&rings.errors));
	rdmt_merge_free(&merge);
}

/* One job */

static void a_night_of_retries_takes_one_burst(void)
{
	int i, kept = 0;

	set_up();
	for (i = 0; i < 4320; i++) {
		kept += rejected(1, "busy");
		clock_ns += SECONDS(10);
	}
	CHECK(kept == BURST);
	CHECK(highest_count() == 4320);
	CHECK(rejected(2, "busy"));
	CHECK(rejected(1, "bad version"));
}

static void a_few_failures_are_no_storm(void)
{
	int i;

	set_up();
	for (i = 0; i < BURST; i++)
		CHECK(rejected(1, ""));
	CHECK(highest_count() == 0);
}

static void a_quiet_storm_leaves_its_count_and_starts_afresh(void)
{
	int i;

	set_up();
	for (i = 0; i < 100; i++)
		rejected(1, "");
	clock_ns += QUIET_NS + 1;
	CHECK(rejected(1, ""));
	CHECK(le64_to_cpu(reported.count) == 100 && !reported_as_repeat);
	CHECK(highest_count() == 0);
	CHECK(atomic_long_read(&evicted) == 0);
}

static void many_peers_share_one_allowance_and_evict_no_storm(void)
{
	int i, kept = 0;

	set_up();
	for (i = 0; i < 100; i++)
		kept += rejected(0, "");
	for (i = 1; i < 10 * RDMT_STORM_ENTRIES; i++)
		kept += rejected(i, "");
	CHECK(kept == rates[KIND].burst);
	CHECK(highest_count() == 100);
	CHECK(atomic_long_read(&evicted) > 0 && reported_as_repeat);
	/* Another job of the same program has an allowance of its own. */
	CHECK(fails(victim(0)));

	clock_ns += rates[KIND].period_ns;
	CHECK(rejected(i, ""));
	CHECK(!rejected(i + 1, ""));
}

static void *count_many(void *unused)
{
	const struct rdmt_record record = { .type = RDMATRACE_CMA_EVENT, RDMT_BODY(rejection) };

	for (int i = 0; i < 10000; i++)
		submit(victim(0), record, false);
	return NULL;
}

static void a_storm_on_many_cpus_is_counted_exactly_without_locks(void)
{
	pthread_t threads[THREADS];

	set_up();
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, count_many, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	CHECK(locks_taken <= BURST + THREADS);
	CHECK(highest_count() == THREADS * 10000ULL);
}

static void count_a_gap(void)
{
	const struct rdmatrace_gap gap = { .why = RDMATRACE_LOST_MISSED };
	struct rdmt_record record = { .type = RDMATRACE_LOST, .error = true, RDMT_BODY(gap) };

	for (int i = 0; i < SETS; i++)
		CHECK(!sets[i].lock);
	rdmt_storms_count(&record, false);
}

static void any_write_may_count_a_record_without_an_end(void)
{
	set_up();
	on_write = count_a_gap;
	for (int i = 0; i < 2 * RDMT_STORM_ENTRIES; i++)
		rejected(i, "");
	CHECK(atomic_long_read(&evicted) > 0);
	CHECK(highest_count() == rdmt_ring_count(&rings.routine) + rdmt_ring_count(&rings.errors));
}

/* Many jobs */

/* Overwrites the error ring several times. */
static void bury(void)
{
	for (u32 i = 0; i < 300; i++)
		fails((struct end){ "/noise", .uid = 9, .name = i });
}

static void victims_fail(u32 from, u32 to)
{
	for (u32 nr = from; nr < to; nr++)
		for (int i = 0; i < VICTIM_ENDS; i++, clock_ns++)
			fails(victim(nr));
}

/* Root's jobs fail before and during a storm, in which the nth end is @stormer(n). */
static void victims_outlive(struct end (*stormer)(u32 n), u64 period_ns)
{
	set_up();
	for (u32 n = 0; n < 20000; n++) {
		if (n % 10000 == 0)
			victims_fail(n ? VICTIMS / 2 : 0, n ? VICTIMS : VICTIMS / 2);
		fails(stormer(n));
		clock_ns += period_ns;
	}
	bury();
	read_all();
	for (u32 nr = 0; nr < VICTIMS; nr++)
		CHECK(found.ends[nr] == BURST && found.counts[nr] == VICTIM_ENDS);
}

#define OUTLIVE(storm, period_ns, ...)						\
	static struct end end_of_##storm(u32 n)					\
	{									\
		return (struct end){ __VA_ARGS__ };				\
	}									\
	static void jobs_outlive_##storm(void)					\
	{									\
		victims_outlive(end_of_##storm, period_ns);			\
	}

OUTLIVE(many_names, 1, "/slurm/job_%u", VICTIMS, .name = n)
OUTLIVE(many_devices, 1, "/slurm/job_%u", VICTIMS, .dev = n / 16, .peer = n)
OUTLIVE(many_peers, 1, "/slurm/job_%u", VICTIMS, .peer = n % 2000)
OUTLIVE(a_year_of_new_failures, SECONDS(1600), "/slurm/job_%u", VICTIMS, .name = n)
OUTLIVE(many_cgroups_and_uids_in_a_job, 1, "/slurm/job_100/task_%u", n, .uid = n)
OUTLIVE(many_services_of_root, 1, "/system.slice/run-%u.scope", n)
OUTLIVE(many_jobs_of_a_user, 1, "/slurm/job_%u", VICTIMS + n / 8, .uid = 1000)
OUTLIVE(many_uids_of_a_user, 1, "/user.slice/user-1000.slice/slurm/job_%u", n, .uid = n)
OUTLIVE(a_kernel_consumer, 1, .in_kernel = true, .peer = n % 2000)

static void a_peer_outlives_the_storm_of_another(void)
{
	set_up();
	for (u32 n = 0; n < 2000; n++) {
		fails((struct end){ .in_kernel = true, .peer = 2, .dev = n });
		if (n == 1000)
			fails((struct end){ .in_kernel = true, .peer = 1, .dev = n });
	}
	bury();
	read_all();
	CHECK(found.of_peer[1] == 1);
}

static void a_peer_outlives_many_later_peers(void)
{
	set_up();
	for (u32 n = 1; n < 2000; n++, clock_ns++)
		fails((struct end){ .in_kernel = true, .peer = n });
	bury();
	read_all();
	CHECK(found.of_peer[1] == 1);
}

static void stray_messages_leave_room_for_a_link_that_goes_down(void)
{
	const struct rdmatrace_dev_event down = { .event = cpu_to_le32(RDMT_DEV_PORT_ERR) };
	struct rdmt_record link = { .type = RDMATRACE_DEV_EVENT, .error = true, RDMT_BODY(down) };
	const struct rdmatrace_refusal refusal = {};

	set_up();
	for (u32 n = 0; n < 2000; n++) {
		struct rdmt_record stray = {
			.type = RDMATRACE_CM_DROP, .error = true, .port = n, RDMT_BODY(refusal),
		};

		rdmt_storms_count(&stray, false);
	}
	rdmt_storms_count(&link, false);
	CHECK(!link.repeat);
}

static void a_failure_finds_room_after_many_retries(void)
{
	struct end end = victim(0);

	set_up();
	end.retrying = true;
	for (end.name = 0; end.name < 1000; end.name++)
		fails(end);
	end.retrying = false;
	end.text = "busy";
	CHECK(fails(end));
	bury();
	read_all();
	CHECK(found.with_text == 1);
}

static void a_daemon_keeps_its_first_and_a_later_failure(void)
{
	struct end end = victim(0);

	set_up();
	for (end.name = 0; end.name <= 100; end.name++) {
		end.text = end.name % 100 ? NULL : "busy";
		clock_ns += end.text ? RESTART_NS : 0;
		fails(end);
	}
	bury();
	read_all();
	CHECK(found.with_text == 2);
}

static void a_failed_call_does_not_outlive_its_successful_retry(void)
{
	struct rdmatrace_verbs_call call = { .ret = cpu_to_le32(-ENOMEM) };
	const struct rdmt_record record = { .type = RDMATRACE_VERBS_CALL, RDMT_BODY(call) };
	struct end end = victim(0);

	set_up();
	end.retrying = true;
	end.text = "busy";
	fails(end);
	end.retrying = false;
	for (end.name = 0; end.name < 20; end.name++)
		submit(end, record, true);
	call.ret = 0;
	submit(end, record, true);
	bury();
	read_all();
	CHECK(found.of_type[RDMATRACE_VERBS_CALL] == 1 && found.with_text == 1);
}

const struct unit_case unit_cases[] = {
	CASE(a_night_of_retries_takes_one_burst),
	CASE(a_few_failures_are_no_storm),
	CASE(a_quiet_storm_leaves_its_count_and_starts_afresh),
	CASE(many_peers_share_one_allowance_and_evict_no_storm),
	CASE(a_storm_on_many_cpus_is_counted_exactly_without_locks),
	CASE(any_write_may_count_a_record_without_an_end),
	CASE(jobs_outlive_many_names),
	CASE(jobs_outlive_many_devices),
	CASE(jobs_outlive_many_peers),
	CASE(jobs_outlive_a_year_of_new_failures),
	CASE(jobs_outlive_many_cgroups_and_uids_in_a_job),
	CASE(jobs_outlive_many_services_of_root),
	CASE(jobs_outlive_many_jobs_of_a_user),
	CASE(jobs_outlive_many_uids_of_a_user),
	CASE(jobs_outlive_a_kernel_consumer),
	CASE(a_peer_outlives_the_storm_of_another),
	CASE(a_peer_outlives_many_later_peers),
	CASE(stray_messages_leave_room_for_a_link_that_goes_down),
	CASE(a_failure_finds_room_after_many_retries),
	CASE(a_daemon_keeps_its_first_and_a_later_failure),
	CASE(a_failed_call_does_not_outlive_its_successful_retry),
	{}
};
