// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a failure that happens again and again, a storm, from overwriting all others. Error records
 * are counted by their job and signature. The first few of each go into the error ring, and the
 * rest into the routine ring.
 *
 * A storm can also have a thousand signatures, so those first few must pass three further limits:
 * for their kind of failure, which is the signature without its addresses and private data; for
 * their job; and for its user. A record that one limit refuses takes nothing from the others.
 */
#include <linux/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "format.h"
#include "record/record.h"

#define WAYS		8
#define SETS		(RDMT_STORM_ENTRIES / WAYS)

/*
 * The first BURST records of a signature go into the error ring. Its count starts again when it has
 * had no record for QUIET_NS.
 */
#define BURST		4
#define QUIET_NS	(3600ULL * NSEC_PER_SEC)
/*
 * A handshake can send a message 16 times, so repeated messages get this multiple of the limits for
 * their signature and kind.
 */
#define MESSAGE_FACTOR	4
/* Once a record is left out of the error ring, its storm is counted without a lock this long. */
#define UNLOCKED_NS	(NSEC_PER_SEC / 100)
#define TAG_SHIFT	56

enum level { USER, JOB, KIND, LEVELS };

/* So many records may go into the error ring at once, and then one in each period. */
static const struct rate {
	u32 burst;
	u64 period_ns;
} rates[LEVELS] = {
	[USER]	= { 128 * 256, 10ULL * NSEC_PER_SEC },
	[JOB]	= { 256, 60ULL * NSEC_PER_SEC },
	[KIND]	= { 16, 900ULL * NSEC_PER_SEC },
};

/* All that the records of one storm have in common. It is hashed as bytes. */
struct identity {
	u64 cgroup;
	u32 uid_plus_one;
	u16 port;
	bool counts_end;
	bool reportable;
	struct rdmt_failure_kind kind;
	u64 detail;
	struct rdmt_failure_addresses addresses;
	char dev[RDMATRACE_DEV_LEN];
};

/*
 * The count of one signature. An entry that is all zeros is free. count_unlocked() uses the first
 * four members without the lock.
 */
struct storm {
	u64 hash;			/* of its identity */
	u64 tag_and_count;		/* in one word, so that no count goes to a later storm */
	u64 last_ns;
	u64 unlocked_until_ns;
	u64 first_ns;
	struct rdmt_job_key key;
	u32 number;
	u16 type;
	bool counts_ends;
	bool reported;			/* the count must reach readers in a conn.repeats record */

	/* These are from the latest record that was counted under the lock, if it is reported. */
	struct rdmatrace_conn conn;
	char dev[RDMATRACE_DEV_LEN];
	char cgroup[RDMATRACE_CGROUP_LEN];
	u16 cgroup_len;
	u16 port;
	bool has_conn;
};

/*
 * The limit of one kind, job or user. Each record that is kept moves spent_until_ns on by one
 * period, and no more are kept while that is a whole burst ahead of the clock. Limits have no lock:
 * CPUs that race for one may keep a few records too many.
 */
struct limit {
	u64 hash;
	u64 spent_until_ns;
};

/* A hash selects one set, and can take any of its entries. */
struct set {
	raw_spinlock_t lock;		/* guards the storms */
	struct storm storms[WAYS];
	struct limit limits[LEVELS][WAYS];
};

static struct set *sets __read_mostly;
/* The number of the newest storm. */
static atomic_t last_number;
/* How many reported storms have lost their entry before they had become quiet. */
static atomic_long_t evicted;

/* Identities */

/*
 * An end fails with several records, so only the count of the one that counts the end is reported.
 * A record that belongs to no end in a table stands alone, so its count is reported too.
 */
static void identify(struct identity *identity, const struct rdmt_record *record, bool counts_end,
		     u64 cgroup)
{
	const struct rdmt_event event = {
		.type = record->type,
		.conn = record->conn,
		.body = record->body,
		.data = record->data,
		.data_size = record->data_size,
	};
	struct rdmt_signature signature __uninitialized;

	rdmt_event_signature(&event, &signature);
	memset(identity, 0, sizeof(*identity));
	identity->cgroup = cgroup;
	identity->uid_plus_one = record->conn ? le32_to_cpu(record->conn->uid_plus_one) : 0;
	identity->port = record->port;
	identity->counts_end = counts_end;
	identity->reportable = counts_end || !record->conn || !record->conn->serial;
	identity->kind = signature.kind;
	identity->addresses = signature.addresses;
	if (signature.detail.size)
		identity->detail = siphash(signature.detail.data, signature.detail.size,
					   &rdmt_hash_key);
	if (record->dev)
		strscpy(identity->dev, record->dev, sizeof(identity->dev));
}

static u64 hash_identity(const struct identity *identity)
{
	return siphash(identity, offsetof(struct identity, dev) + strlen(identity->dev),
		       &rdmt_hash_key);
}

/* Returns the hash of the job's kind of failure. It overwrites what else the identity has. */
static u64 reduce_to_kind(struct identity *identity, u64 job)
{
	identity->detail = job;
	memset(&identity->addresses, 0, sizeof(identity->addresses));
	return hash_identity(identity);
}

/* Limits */

/* Returns the limit with this hash. A new one replaces the one that is least used up. */
static struct limit *find_limit(enum level level, u64 hash)
{
	struct limit *limits = sets[hash % SETS].limits[level], *limit, *least = limits;

	for (limit = limits; limit < limits + WAYS; limit++) {
		if (READ_ONCE(limit->hash) == hash)
			return limit;
		if (READ_ONCE(limit->spent_until_ns) < READ_ONCE(least->spent_until_ns))
			least = limit;
	}
	WRITE_ONCE(least->spent_until_ns, 0);
	WRITE_ONCE(least->hash, hash);
	return least;
}

/* Returns the multiple of the limits for a signature and a kind that applies to this record. */
static u32 factor_of(const struct rdmt_record *record, bool counts_end)
{
	bool is_message = record->type >= RDMATRACE_CM_SEND && record->type <= RDMATRACE_CM_RECV;
	const struct rdmatrace_cm_msg *message = record->body;

	if (counts_end || !is_message)
		return 1;
	return record->type == RDMATRACE_CM_RESEND || message->duplicate ? MESSAGE_FACTOR : 1;
}

/*
 * Charges the record to all its limits, or returns false if one does not allow it just now. Minor
 * errors have limits of their own, so that they leave room for the failure that may follow them.
 */
static bool charge(const struct rdmt_record *record, struct rdmt_job_key key, u64 kind, u32 factor,
		   u64 now_ns)
{
	const bool minor = rdmt_error_is_minor(record);
	const u64 hashes[] = { [USER] = key.user + minor, [JOB] = key.job + minor, [KIND] = kind };
	struct limit *limits[LEVELS];
	u64 until_ns[LEVELS];
	int level;

	for (level = 0; level < LEVELS; level++) {
		const struct rate *rate = &rates[level];

		limits[level] = find_limit(level, hashes[level]);
		until_ns[level] = max_t(u64, READ_ONCE(limits[level]->spent_until_ns), now_ns) +
				  rate->period_ns / (level == KIND ? factor : 1);
		if (until_ns[level] - now_ns > rate->burst * rate->period_ns)
			return false;
	}
	for (level = 0; level < LEVELS; level++)
		WRITE_ONCE(limits[level]->spent_until_ns, until_ns[level]);
	return true;
}

/* Counts */

static u64 count_in(u64 tag_and_count)
{
	return tag_and_count & (BIT(TAG_SHIFT) - 1);
}

static bool is_quiet(const struct storm *storm, u64 now_ns)
{
	return now_ns > READ_ONCE(storm->last_ns) + QUIET_NS;
}

/*
 * Ranks an entry, and the lowest is reused first. Free and quiet entries come first. Then come
 * those of the user, and then of the job, that has most of the set, so that a storm with many
 * signatures pushes out its own counts. Among equals, those without a count to report are first,
 * then those within their BURST, and then the one with the oldest latest record.
 */
static u64 eviction_order(const struct set *set, const struct storm *storm, u64 now_ns)
{
	u64 count = count_in(READ_ONCE(storm->tag_and_count)), other_users = 0, other_jobs = 0;
	u64 last_us = READ_ONCE(storm->last_ns) >> 10, rank;
	const struct storm *other;

	if (!count || is_quiet(storm, now_ns))
		return last_us;
	for (other = set->storms; other < set->storms + WAYS; other++) {
		other_users += other->key.user != storm->key.user;
		other_jobs += other->key.job != storm->key.job;
	}
	rank = (other_users + 1) * WAYS + other_jobs;
	rank = rank << 2 | storm->reported << 1 | (count > BURST);
	return rank << 54 | last_us;
}

static struct storm *choose_entry(struct set *set, u64 now_ns)
{
	struct storm *storm, *least = set->storms;
	u64 order, lowest = ~0ULL;

	for (storm = set->storms; storm < set->storms + WAYS; storm++) {
		order = eviction_order(set, storm, now_ns);
		if (order < lowest) {
			least = storm;
			lowest = order;
		}
	}
	return least;
}

/* Returns the entry that has this hash, or NULL. It needs no lock. */
static struct storm *find_entry(struct set *set, u64 hash)
{
	struct storm *storm;

	for (storm = set->storms; storm < set->storms + WAYS; storm++)
		if (READ_ONCE(storm->hash) == hash)
			return storm;
	return NULL;
}

/*
 * Starts a new count in the entry, for another signature or for the same one after a quiet time.
 * Returns the last tag_and_count of the old one.
 */
static u64 reuse_entry(struct storm *storm, u64 hash, struct rdmt_job_key key, u64 now_ns)
{
	u32 number = atomic_inc_return(&last_number);
	u64 tag = number % U8_MAX + 1, old;

	/* The exchange orders these three for count_unlocked(). */
	WRITE_ONCE(storm->unlocked_until_ns, 0);
	old = xchg(&storm->tag_and_count, tag << TAG_SHIFT);
	WRITE_ONCE(storm->hash, hash);
	storm->first_ns = now_ns;
	storm->key = key;
	storm->number = number;
	storm->reported = false;
	return old;
}

/* Adds a record to the count, unless that is no longer @old. */
static bool try_to_add(struct storm *storm, u64 old, u64 now_ns)
{
	if (cmpxchg(&storm->tag_and_count, old, old + 1) != old)
		return false;
	WRITE_ONCE(storm->last_ns, now_ns);
	return true;
}

/* Counts a record if its storm needs no lock just now. Returns the storm's tag, or else 0. */
static u8 count_unlocked(struct set *set, u64 hash, u64 now_ns)
{
	struct storm *storm = find_entry(set, hash);
	u64 old;

	if (!storm)
		return 0;
	do {
		/* Pairs with reuse_entry(). If that runs after this load, the adding fails. */
		old = smp_load_acquire(&storm->tag_and_count);
		if (READ_ONCE(storm->hash) != hash || now_ns >= READ_ONCE(storm->unlocked_until_ns))
			return 0;
	} while (!try_to_add(storm, old, now_ns));
	return old >> TAG_SHIFT;
}

/* Notes what a conn.repeats record says of the storm. The owner may be gone when that is made. */
static void note_example(struct storm *storm, const struct rdmt_record *record, bool counts_end)
{
	const struct rdmatrace_conn *conn = record->conn;

	storm->reported = true;
	storm->type = record->type;
	storm->counts_ends = counts_end;
	storm->has_conn = conn;
	if (conn)
		storm->conn = *conn;
	storm->cgroup_len = conn ? rdmt_cgroup_lookup(storm->cgroup, conn) : 0;
	strscpy(storm->dev, record->dev ?: "", sizeof(storm->dev));
	storm->port = record->port;
}

/* Returns the conn.repeats record that gives a storm's count, and fills in its @body. */
static struct rdmt_record repeats_record(const struct storm *storm, struct rdmatrace_repeats *body)
{
	u64 tag_and_count = READ_ONCE(storm->tag_and_count);

	*body = (struct rdmatrace_repeats){
		.count = cpu_to_le64(count_in(tag_and_count)),
		.first_ns = cpu_to_le64(storm->first_ns),
		/* CPUs note their times in any order. */
		.last_ns = cpu_to_le64(max_t(u64, READ_ONCE(storm->last_ns), storm->first_ns)),
		.number = cpu_to_le32(storm->number),
		.type = cpu_to_le16(storm->type),
		.tag = storm->counts_ends ? tag_and_count >> TAG_SHIFT : 0,
	};
	return (struct rdmt_record){
		.type = RDMATRACE_CONN_REPEATS,
		.error = true,
		.conn = storm->has_conn ? &storm->conn : NULL,
		.dev = storm->dev[0] ? storm->dev : NULL,
		.port = storm->port,
		.cgroup = storm->cgroup,
		.cgroup_len = storm->cgroup_len,
		RDMT_BODY(*body),
	};
}

/*
 * Writes a count that has lost its entry to a signature of @job into the history. That can happen
 * as fast as errors do, so these records have limits too, and a job that pushes out its own count
 * gets no room for that.
 */
static void report_ended(const struct storm *storm, u64 job, u64 now_ns)
{
	struct rdmatrace_repeats body;
	struct rdmt_record report = repeats_record(storm, &body);

	if (!is_quiet(storm, now_ns)) {
		atomic_long_inc(&evicted);
		report.repeat = storm->key.job == job ||
				!charge(&report, storm->key, storm->key.job, 1, now_ns);
	}
	rdmt_write(&rdmt_history, &report);
}

/* This is not inlined, so that most records of a storm do not pay for its space on the stack. */
static noinline u8 count_locked(struct rdmt_record *record, struct identity *identity, u64 hash,
				struct rdmt_job_key key, u64 now_ns)
{
	u32 factor = factor_of(record, identity->counts_end);
	struct storm ended __uninitialized, *storm;
	struct set *set = &sets[hash % SETS];
	bool has_ended = false;
	unsigned long flags;
	u64 old;

	raw_spin_lock_irqsave(&set->lock, flags);
	storm = find_entry(set, hash) ?: choose_entry(set, now_ns);
	if (storm->hash != hash || is_quiet(storm, now_ns)) {
		has_ended = storm->reported;
		if (has_ended)
			ended = *storm;
		ended.tag_and_count = reuse_entry(storm, hash, key, now_ns);
	}
	do
		old = READ_ONCE(storm->tag_and_count);
	while (!try_to_add(storm, old, now_ns));

	record->repeat = count_in(old) >= BURST * factor ||
			 !charge(record, key, reduce_to_kind(identity, key.job), factor, now_ns);
	if (record->repeat) {
		if (identity->reportable)
			note_example(storm, record, identity->counts_end);
		WRITE_ONCE(storm->unlocked_until_ns, now_ns + UNLOCKED_NS);
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);

	/* Writing can poll for missed hits, whose records may be counted here. */
	if (has_ended)
		report_ended(&ended, key.job, now_ns);
	return old >> TAG_SHIFT;
}

u8 rdmt_storms_count(struct rdmt_record *record, bool counts_end)
{
	struct identity identity __uninitialized;
	struct rdmt_cgroup_key cgroup = {};
	u64 hash, now_ns = ktime_get_ns();
	u8 tag;

	if (record->conn)
		cgroup = rdmt_cgroup_key_lookup(record->conn);
	identify(&identity, record, counts_end, cgroup.name);
	hash = hash_identity(&identity);
	tag = count_unlocked(&sets[hash % SETS], hash, now_ns);
	record->repeat = tag;
	return tag ?: count_locked(record, &identity, hash, rdmt_job_key_of(record, cgroup),
				   now_ns);
}

u32 rdmt_storms_describe(void *to, u32 nr)
{
	struct set *set = &sets[nr / WAYS];
	const struct storm *storm = &set->storms[nr % WAYS];
	unsigned long flags;
	u32 size = 0;

	raw_spin_lock_irqsave(&set->lock, flags);
	if (storm->reported) {
		struct rdmatrace_repeats body;
		struct rdmt_record report = repeats_record(storm, &body);

		size = rdmt_write_snapshot(to, &report);
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return size;
}

static int make_sets(void)
{
	unsigned int i;

	sets = kvcalloc(SETS, sizeof(*sets), GFP_KERNEL);
	if (!sets)
		return -ENOMEM;
	for (i = 0; i < SETS; i++)
		raw_spin_lock_init(&sets[i].lock);
	return 0;
}

static void free_sets(void)
{
	kvfree(sets);
}

static size_t sets_memory(void)
{
	return SETS * sizeof(*sets);
}

static void show_counters(struct seq_file *file)
{
	seq_printf(file, "storms_evicted: %ld\n", atomic_long_read(&evicted));
}

const struct rdmt_layer rdmt_storms_layer = {
	.init = make_sets,
	.exit = free_sets,
	.memory = sets_memory,
	.show[RDMT_SHOW_COUNTERS] = show_counters,
};
