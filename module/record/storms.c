// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a failure that happens again and again, a storm, from overwriting all others. Error records
 * are counted by their signature. The first few of each go into the error ring, and the rest into
 * the routine ring.
 *
 * There are two limits. One is for each signature. The other is for each kind of failure, which is
 * a signature without its addresses and private data, because a storm can also come from a thousand
 * clients. Only records that pass the first limit count against the second, so one peer's storm
 * takes no room from another peer.
 */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/siphash.h>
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
/* One kind of failure may put KIND_BURST records there at once, and then one in each period. */
#define KIND_BURST	16
#define KIND_PERIOD_NS	(900ULL * NSEC_PER_SEC)
/*
 * A handshake can send a message 16 times, so repeated messages get this multiple
 * of both limits.
 */
#define MESSAGE_FACTOR	4

/* The count of one signature. An entry that is all zeros is free. */
struct storm {
	u64 hash;			/* of the signature */
	struct rdmatrace_repeats counts;
	struct rdmatrace_conn conn;	/* from the latest record, as are the next three */
	char dev[RDMATRACE_DEV_LEN];
	u16 port;
	bool has_conn;
	bool reported;			/* the count must reach readers in a conn.repeats record */
};

/*
 * The rate limit of one kind of failure. Each record that is kept moves spent_until_ns on by one
 * period, and no more are kept while that is KIND_BURST periods ahead of the clock.
 */
struct kind_limit {
	u64 hash;
	u64 spent_until_ns;
};

/* A hash selects one set, and can take any of its entries. */
struct set {
	raw_spinlock_t lock;
	struct storm storms[WAYS];
	struct kind_limit limits[WAYS];
};

static struct set *sets __read_mostly;
/* The key is secret, so that no peer can make its failures look like somebody else's. */
static siphash_key_t hash_key __read_mostly;
/* The number of the newest storm. */
static atomic_t last_number;
/* How many reported storms have lost their entry before they had become quiet. */
static atomic_long_t evicted;

/* Mixes the bytes into the hash. */
static u64 hash_more(u64 hash, const void *bytes, size_t size)
{
	u64 word;

	/* This goes word by word, because siphash() needs aligned bytes. */
	while (size) {
		size_t part = min(size, sizeof(word));

		word = 0;
		memcpy(&word, bytes, part);
		hash = siphash_2u64(hash, word, &hash_key);
		bytes += part;
		size -= part;
	}
	return hash;
}

/*
 * Returns the hash of the record's whole signature, and sets @kind to that of its
 * kind of failure.
 */
static u64 hash_record(const struct rdmt_record *record, bool counts_end, u64 *kind)
{
	const struct rdmt_event event = {
		.type = record->type,
		.conn = record->conn,
		.body = record->body,
		.data = record->data,
		.data_size = record->data_size,
	};
	struct rdmt_signature signature;
	u64 hash = (u64)record->port << 1 | counts_end;

	rdmt_event_signature(&event, &signature);
	hash = hash_more(hash, &signature.kind, sizeof(signature.kind));
	if (record->dev)
		hash = hash_more(hash, record->dev, strnlen(record->dev, RDMATRACE_DEV_LEN));
	*kind = hash;
	hash = hash_more(hash, &signature.addresses, sizeof(signature.addresses));
	return hash_more(hash, signature.detail.data, signature.detail.size);
}

static bool is_quiet(const struct storm *storm, u64 now_ns)
{
	return now_ns - le64_to_cpu(storm->counts.last_ns) > QUIET_NS;
}

/*
 * Ranks an entry, and the lowest is reused first. Free and quiet entries come first, then those
 * within their BURST, and storms last. Among equals, the one with the oldest latest record is
 * first.
 */
static u64 eviction_order(const struct storm *storm, u64 now_ns)
{
	u64 rank = 0;

	if (storm->counts.count && !is_quiet(storm, now_ns))
		rank = le64_to_cpu(storm->counts.count) > BURST ? 2 : 1;
	return rank << 62 | le64_to_cpu(storm->counts.last_ns);
}

/* Returns the entry that has this hash, or else the one to reuse for it. */
static struct storm *find_entry(struct set *set, u64 hash, u64 now_ns)
{
	struct storm *storm, *least = set->storms;

	for (storm = set->storms; storm < set->storms + WAYS; storm++) {
		if (storm->hash == hash)
			return storm;
		if (eviction_order(storm, now_ns) < eviction_order(least, now_ns))
			least = storm;
	}
	return least;
}

/* Returns the conn.repeats record that gives a storm's count. */
static struct rdmt_record repeats_record(const struct storm *storm)
{
	return (struct rdmt_record){
		.type = RDMATRACE_CONN_REPEATS,
		.error = true,
		.conn = storm->has_conn ? &storm->conn : NULL,
		.dev = storm->dev[0] ? storm->dev : NULL,
		.port = storm->port,
		RDMT_BODY(storm->counts),
	};
}

/*
 * Starts a new count in the entry, for another signature or for the same one after a quiet time. If
 * the old count must be reported, that goes into the history.
 */
static void reuse_entry(struct storm *storm, u64 hash, u64 now_ns)
{
	u32 number = atomic_inc_return(&last_number);

	if (storm->reported) {
		struct rdmt_record report = repeats_record(storm);

		/* Evictions can come as fast as errors do, so they are a storm themselves. */
		report.repeat = !is_quiet(storm, now_ns);
		if (report.repeat)
			atomic_long_inc(&evicted);
		rdmt_write(&rdmt_history, &report);
	}
	*storm = (struct storm){
		.hash = hash,
		.counts.first_ns = cpu_to_le64(now_ns),
		.counts.number = cpu_to_le32(number),
	};
}

/* Returns the storm's number, folded into the range from 1 to 255. */
static u8 tag_of(const struct storm *storm)
{
	return le32_to_cpu(storm->counts.number) % U8_MAX + 1;
}

static void add_record(struct storm *storm, const struct rdmt_record *record, bool counts_end,
		       u64 now_ns)
{
	le64_add_cpu(&storm->counts.count, 1);
	storm->counts.last_ns = cpu_to_le64(now_ns);
	storm->counts.type = cpu_to_le16(record->type);
	storm->counts.tag = counts_end ? tag_of(storm) : 0;
	storm->has_conn = record->conn;
	if (record->conn)
		storm->conn = *record->conn;
	if (record->dev)
		strscpy(storm->dev, record->dev, sizeof(storm->dev));
	storm->port = record->port;
}

/* Returns the limit of this kind of failure. A new kind replaces the one that is least used up. */
static struct kind_limit *find_limit(struct set *set, u64 kind)
{
	struct kind_limit *limit, *least = set->limits;

	for (limit = set->limits; limit < set->limits + WAYS; limit++) {
		if (limit->hash == kind)
			return limit;
		if (limit->spent_until_ns < least->spent_until_ns)
			least = limit;
	}
	*least = (struct kind_limit){ .hash = kind };
	return least;
}

/* Charges one record to the limit. Returns false if the limit does not allow another just now. */
static bool charge(struct kind_limit *limit, u32 factor, u64 now_ns)
{
	u64 until_ns = max(limit->spent_until_ns, now_ns) + KIND_PERIOD_NS / factor;

	if (until_ns - now_ns > KIND_BURST * KIND_PERIOD_NS)
		return false;
	limit->spent_until_ns = until_ns;
	return true;
}

/* Returns the multiple of the limits that applies to this record. */
static u32 factor_of(const struct rdmt_record *record, bool counts_end)
{
	bool is_message = record->type >= RDMATRACE_CM_SEND && record->type <= RDMATRACE_CM_RECV;
	const struct rdmatrace_cm_msg *message = record->body;

	if (counts_end || !is_message)
		return 1;
	return record->type == RDMATRACE_CM_RESEND || message->duplicate ? MESSAGE_FACTOR : 1;
}

static bool kind_has_room(u64 kind, u32 factor)
{
	struct set *set = &sets[kind % SETS];
	bool has_room;

	raw_spin_lock(&set->lock);
	has_room = charge(find_limit(set, kind), factor, ktime_get_ns());
	raw_spin_unlock(&set->lock);
	return has_room;
}

/*
 * A storm's count is reported once one of its records has been left out of the error ring. An end
 * fails with several records, so only the count of the one that counts the end is reported. A
 * record that belongs to no end in a table stands alone, so its count is reported too.
 */
u8 rdmt_storms_count(struct rdmt_record *record, bool counts_end)
{
	u64 kind, hash = hash_record(record, counts_end, &kind), now_ns;
	bool reportable = counts_end || !record->conn || !record->conn->serial;
	u32 factor = factor_of(record, counts_end);
	struct set *set = &sets[hash % SETS];
	unsigned long flags;
	struct storm *storm;
	u8 tag;

	raw_spin_lock_irqsave(&set->lock, flags);
	now_ns = ktime_get_ns();
	storm = find_entry(set, hash, now_ns);
	if (storm->hash != hash || is_quiet(storm, now_ns))
		reuse_entry(storm, hash, now_ns);
	add_record(storm, record, counts_end, now_ns);
	record->repeat = le64_to_cpu(storm->counts.count) > BURST * factor;
	storm->reported |= record->repeat && reportable;
	tag = tag_of(storm);
	raw_spin_unlock(&set->lock);

	/* The kind's limit may be in another set, and only one set may be locked at a time. */
	if (!record->repeat && !kind_has_room(kind, factor)) {
		record->repeat = true;
		raw_spin_lock(&set->lock);
		storm->reported |= storm->hash == hash && reportable;
		raw_spin_unlock(&set->lock);
	}
	local_irq_restore(flags);
	return tag;
}

u32 rdmt_storms_describe(void *to, u32 nr)
{
	struct set *set = &sets[nr / WAYS];
	const struct storm *storm = &set->storms[nr % WAYS];
	unsigned long flags;
	u32 size = 0;

	raw_spin_lock_irqsave(&set->lock, flags);
	if (storm->reported) {
		struct rdmt_record report = repeats_record(storm);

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
	get_random_bytes(&hash_key, sizeof(hash_key));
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
